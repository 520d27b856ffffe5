"""Why a site fails or a file is unread, in Chinese. The original messages may hold addresses, so none is shown."""

import re
from typing import NamedTuple


class Cause(NamedTuple):
    what: str
    advice: str


_ASK_ADMINISTRATOR = "请管理员运行 kesou status，按提示处理"
_SAVE_AGAIN = "重新保存或下载后再导入"

# By a pattern of the message; the first that matches counts.
_SITE_CAUSES = {
    "stored pages .* now give": Cause(
        "原有页面变成了别的内容，可能在维护或已改版", "已收录的资料暂时保留；若已搬迁，请告知新网址"
    ),
    "addresses give": Cause("各个网址都显示同一个页面", "网站可能已关闭，或需要登录"),
    "challenge|captcha": Cause("被防火墙或验证码挡住", "请对方放行，或直接索取文件"),
    "Chromium": Cause("页面需要浏览器才能显示", "请管理员安装 Chromium"),
    "Crawl-delay|HTTP 429|Retry-After": Cause("网站限制了访问频率", "请管理员放慢对它的抓取"),
    "certificate|TLS": Cause("安全证书或加密连接有问题", _ASK_ADMINISTRATOR),
    "disallow": Cause("网站不允许抓取（robots.txt）", "请对方放行，或直接索取文件"),
    "host name": Cause("找不到这个域名", "核对网址；网站可能已停用"),
    "timed out": Cause("网站长时间没有响应", "下次运行会再试"),
    "HTTP 40[137]": Cause("网站拒绝访问，或需要登录", "请对方放行，或直接索取文件"),
    "HTTP 4": Cause("网址不存在", "核对网址"),
    "HTTP 5": Cause("网站的服务器出错", "下次运行会再试"),
    "connect": Cause("连接不上", "下次运行会再试"),
    "": Cause("抓取失败", _ASK_ADMINISTRATOR),
}
_FILE_CAUSES = {
    "encrypted": Cause("设有密码", "去掉密码后再导入"),
    "corrupt|nonsense": Cause("文件损坏或是乱码", _SAVE_AGAIN),
    "Word 95": Cause("格式太旧", "另存为 docx"),
    "not a type": Cause("不支持这种格式", "另存为 Word 或 PDF"),
    "volumes|packed by|archives deep": Cause("压缩包无法解开", "解压后再导入"),
    "seconds": Cause("读取超时", "下次运行会再试"),
    "large|more than": Cause("文件太大", "拆分后再导入"),
    "OCR": Cause("扫描件，文字尚未识别", "以后的运行会继续识别"),
    "no text": Cause("没有可读的文字", "目前只能按标题搜到"),
    "": Cause("无法读取", _SAVE_AGAIN),
}


def site_cause(problem: str) -> Cause:
    return _first_match(_SITE_CAUSES, problem)


def file_cause(reason: str | None, unread: int | None) -> Cause:
    if not reason and unread:
        return Cause(f"有 {unread:,} 处公式、插图或页面未读出", "其余内容可以搜到")
    return _first_match(_FILE_CAUSES, reason or "")


def _first_match(causes: dict[str, Cause], message: str) -> Cause:
    return next(cause for pattern, cause in causes.items() if re.search(pattern, message))
