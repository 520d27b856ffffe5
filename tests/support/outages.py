"""What a site in trouble answers for every page, as functions of the request."""

import itertools
import random
import re
from pathlib import Path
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


def adverts(_):
    """A parked page whose links are new each time, and never end."""
    rng = random.Random(next(_requests))
    words = rng.sample(re.findall("..", "贷款保险旅游酒店机票理财装修租车留学招聘手机游戏婚纱健身宠物鲜花"), 8)
    return page("域名停放", JUNK_WORD, [(f"/search?k={rng.random()}", f"{word}推荐") for word in words])


def picture(_):
    return Reply(Path(__file__).with_name("cone_problem.png").read_bytes(), 200, (("Content-Type", "image/png"),))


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
    "adverts": adverts,
    "picture": picture,
    "firewall": firewall,
    "script": script,
    "blank": lambda _: Reply(),
    "204": lambda _: Reply(status=204),
    "loop": lambda asked: moved(asked.path, 302),
    "404": lambda _: Reply(status=404),
    "301 home": all_home,
    "403": lambda _: Reply(status=403),
    "500": lambda _: Reply(status=500),
}
