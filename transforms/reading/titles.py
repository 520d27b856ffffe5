"""A file's title, from the best of its sources."""

import re
from email.errors import HeaderParseError
from email.header import decode_header
from itertools import chain
from urllib.parse import unquote_to_bytes

from kesou.numerals import NUMERALS
from kesou.transforms.reading.formats import BINARY_TYPES, OTHER_ENDINGS
from kesou.user_files import decode_name

MAX_FILE_TITLE_CHARACTERS = 60

_ENDINGS = sorted({*BINARY_TYPES, *OTHER_ENDINGS, *chain(*OTHER_ENDINGS.values()), "html", "htm", "tex", "dvi"})
_EXTENSION = re.compile(rf"(?:\.(?:{'|'.join(_ENDINGS)}))+$", re.I)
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
_SECTION = re.compile(rf"[{NUMERALS}]、|\d+[、．)）]|\d+\.(?!\d)|[(（]\w[)）]|.*(?:姓 ?名|学 ?号)[ _:：]")
_FILE_NAME = re.compile(rb"""filename(\*?)\s*=\s*(?:"([^"]*)"|([^;]*))""", re.I)


def is_meaningless(title: str) -> bool:
    return _MEANINGLESS.fullmatch(title) is not None


def credible_title(text: str) -> str:
    """The text if it could be a file's title, else nothing."""
    title = " ".join(text.split())
    is_sentence = len(title) > MAX_FILE_TITLE_CHARACTERS or "。" in title or title.endswith(("，", "：", ":", "；"))
    return "" if is_sentence or len(title) < 2 or _MEANINGLESS.fullmatch(title) or _SECTION.match(title) else title


def file_names(disposition: bytes, url: str) -> list[str]:
    """The names that a file is sent under, and last the one in its address."""
    stated = ((is_extended, quoted or bare.strip()) for is_extended, quoted, bare in _FILE_NAME.findall(disposition))
    sent = [name.split(b"'", 2)[-1] if is_extended else name for is_extended, name in sorted(stated, reverse=True)]
    return list(map(_decoded_name, [*sent, re.split("[?#]", url)[0].rpartition("/")[2].encode()]))


def file_title(disposition: bytes, url: str) -> str:
    """The name that a file is sent under, else a name in its address that means something, else nothing."""
    *sent, name = file_names(disposition, url)
    if title := next(filter(None, map(_title_of_name, sent)), ""):
        return title
    title = "" if _SCRIPT_NAME.search(name) else _title_of_name(name)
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


def _decoded_name(name: bytes) -> str:
    name = _from_encoded_words(name) if name.startswith(b"=?") else name
    return re.split(r"[/\\]", decode_name(unquote_to_bytes(name)))[-1]


def _title_of_name(name: str) -> str:
    title = _EXTENSION.sub("", name).strip()
    return "" if _MEANINGLESS.fullmatch(title) else title
