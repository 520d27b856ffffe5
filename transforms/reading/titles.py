"""A file's title, from the best of its sources."""

import re
from email.errors import HeaderParseError
from email.header import decode_header
from urllib.parse import unquote_to_bytes

from kesou.user_files import decode

MAX_FILE_TITLE_CHARACTERS = 60

_EXTENSION = re.compile(
    r"(?:\.(?:pdf|docx?|pptx?|ppsx?|xlsx?|wps|dps|et|rtf|txt|md|markdown|html?|tex|dvi"
    r"|epub|zip|7z|rar|jpe?g|png|gif|bmp|tiff?|webp|hei[cf]))+$",
    re.I,
)
_AROUND_NAME = re.compile(r"^附件 ?\d* ?[:：.．、]\s*|\s*[(（][\d. ]+[KMG]i?B?[)）]$", re.I)
_SCRIPT_NAME = re.compile(r"\.(?:aspx?|ashx|jspx?|php|do|action|cgi|vsb)$", re.I)
_MEANINGLESS = re.compile(
    r"(?:新建.*(?:文档|文稿|工作表)|(?:PowerPoint ?)?演示文稿|幻灯片|文档|工作簿|附件"
    r"|(?:微信|QQ|企业微信)?(?:图片|截图)|照片|屏幕截图|扫描件?|IMG|DSC[NF]?|image|screenshot|scan|mmexport"
    r"|无标题.*|未命名.*|下载|导航|菜单|搜索|目 ?录|(?:机密|绝密).*"
    r"|untitled.*|(?:PowerPoint )?presentation|slide|document|doc|book|sheet|download|file|attachment|index|main)?"
    r"[\W\d_]*|[\da-f_-]{16,}|[a-z]{0,3}[\d_-]{6,}[a-z]{0,3}|<.*>|.*\ufffd.*",
    re.I,
)
_SECTION = re.compile(r"[一二三四五六七八九十]、|\d+[、．)）]|\d+\.(?!\d)|[(（]\w[)）]|.*(?:姓 ?名|学 ?号)[ _:：]")
_FILE_NAME = re.compile(rb"""filename(\*?)\s*=\s*(?:"([^"]*)"|([^;]*))""", re.I)


def is_meaningless(title: str) -> bool:
    return _MEANINGLESS.fullmatch(title) is not None


def credible_title(text: str) -> str:
    """The text if it could be a file's title, else nothing."""
    title = " ".join(text.split())
    is_sentence = len(title) > MAX_FILE_TITLE_CHARACTERS or "。" in title or title.endswith(("，", "：", ":", "；"))
    return "" if is_sentence or len(title) < 2 or _MEANINGLESS.fullmatch(title) or _SECTION.match(title) else title


def file_title(disposition: bytes, url: str) -> str:
    """The name that a file is sent under, else a name in its address that means something, else nothing."""
    for is_extended, quoted, bare in sorted(_FILE_NAME.findall(disposition), reverse=True):
        name = quoted or bare.strip()
        if title := _title_of_name(name.split(b"'", 2)[-1] if is_extended else name):
            return title
    name = re.split("[?#]", url)[0].rpartition("/")[2]
    title = "" if _SCRIPT_NAME.search(name) else _title_of_name(name.encode())
    # On the web, names such as jxsj2.doc and download.jsp say less than the link's text.
    is_words = not title.isascii() or re.search(r"[A-Za-z]{3}[ _-][A-Za-z]{3}", title)
    return title if is_words or url.startswith("file:") else ""


def link_title(anchor: str) -> str:
    """A file's title from the text of its link, such as 附件1：函数学案.doc(24 KB)."""
    return _EXTENSION.sub("", _AROUND_NAME.sub("", anchor)).strip()


def _from_encoded_words(name: bytes) -> bytes:
    """RFC 2047, as in =?UTF-8?B?…?=. Java's servers send it, and browsers accept it."""
    try:
        words = decode_header(name.decode("latin-1"))
    except HeaderParseError:
        return b""
    return b"".join(word for word, _ in words if isinstance(word, bytes))


def _title_of_name(name: bytes) -> str:
    if name.startswith(b"=?"):
        name = _from_encoded_words(name)
    title = _EXTENSION.sub("", re.split(r"[/\\]", decode(unquote_to_bytes(name), "utf-8"))[-1]).strip()
    return "" if _MEANINGLESS.fullmatch(title) else title
