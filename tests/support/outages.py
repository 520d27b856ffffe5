"""What a site in trouble answers for every page, as functions of the request."""

import itertools
from urllib.parse import quote

from support.school import Reply, moved, page

JUNK_WORD = "zzjunk"
_requests = itertools.count(481_516)


def maintenance(_):
    return page("系统维护", f"网站正在升级维护，预计明早恢复，给您带来不便敬请谅解。{JUNK_WORD}")


def login(asked):
    if asked.path.startswith("/login"):
        return page("统一身份认证", f"请使用校园账号登录后继续访问。{JUNK_WORD}", ["/login/help"])
    return moved(f"/login?next={quote(asked.path, safe='')}", 302)


def parked(_):
    offer = "这个域名已经过期，正在公开出售。我们提供注册、续费、过户、备案和企业邮箱等服务，欢迎来电洽谈。"
    return page("域名出售", f"{offer * 4}{JUNK_WORD}", [("/offer?q=1", "我要报价")])


def firewall(asked):
    number = next(_requests)
    return page("访问受限", f"您对 {asked.path} 的请求过于频繁，已被拦截。事件编号 {number}，请联系管理员。{JUNK_WORD}")


def script(_):
    return f"<html><body><script>var k={next(_requests)};window.check&&check(k)</script></body></html>"


def all_home(asked):
    return page("首页", "") if asked.path == "/" else moved("/")


OUTAGES = {
    "maintenance": maintenance,
    "login": login,
    "parked": parked,
    "firewall": firewall,
    "script": script,
    "blank": lambda _: Reply(),
    "404": lambda _: Reply(status=404),
    "301 home": all_home,
    "403": lambda _: Reply(status=403),
    "500": lambda _: Reply(status=500),
}
