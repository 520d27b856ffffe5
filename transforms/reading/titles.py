"""Titles: a page's without its site's name, and a file's from the best of its sources."""

import re
from collections.abc import Sequence
from email.errors import HeaderParseError
from email.header import decode_header
from urllib.parse import unquote_to_bytes

from kesou.user_files import decode

MIN_SHOWN_CHARACTERS = 2
MIN_LIKENESS = 0.6
MAX_FILE_TITLE_CHARACTERS = 60

# A bare hyphen or underscore separates only beside Chinese, and never in 1-2, a_n or K-均值.
_SEPARATOR = re.compile(
    r"\s*[|｜丨»]\s*|\s+(?:[-–—·•_/]+|::|<<|>>)\s+|(?<=[一-鿿）)》”？！】])\s*(?:_+|-+|－)\s*(?![\d\s{])"
    r"|(?<=\w\w)(?:_+|-+)(?=[一-鿿]{2})"
)
_SITE_NAME = re.compile(
    r"(?:网|網|站|中学|中學|小学|学校|學校|大学|学院|[一二三四五六七八九十附]中|博客|教育局|教研室|[Bb]log|Wiki)$"
)
_SCHOOL_NAME = re.compile(r"\w{2,12}(?:中学|小学|学校|学院|教育网)")
_SLUG = re.compile(r"[a-z\d_.-]+|[A-Za-z]+[\d_-]+")
_EXTENSION = re.compile(
    r"\.(?:pdf|docx?|pptx?|ppsx?|xlsx?|wps|dps|et|rtf|txt|md|markdown|html?|tex|dvi"
    r"|epub|zip|7z|rar|jpe?g|png|gif|bmp|tiff?|webp|hei[cf])$",
    re.I,
)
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


def page_title(stated: str, lines: Sequence[str], headings: dict[int, int], site_name: str) -> tuple[str, int | None]:
    """The title, and the line that shows it: what the `title` element and the page's own text agree on."""
    stated = " ".join(stated.split())
    top = min(headings, key=lambda number: (headings[number], number), default=None)
    if not stated or _MEANINGLESS.fullmatch(stated):
        return (lines[top], top) if top is not None else (stated, None)
    pieces = [piece for piece in _SEPARATOR.split(stated) if piece] or [stated]
    is_site = [piece == site_name or _SITE_NAME.search(piece) is not None for piece in pieces]
    suffix = pieces[-1] if len(pieces) > 1 and not (is_site[0] and not is_site[-1]) else None
    if len(pieces) == 1 and _SCHOOL_NAME.fullmatch(stated):
        suffix = stated

    shown = [
        (len(line), -headings.get(number, 9), -number)
        for number, line in enumerate(lines)
        if line in stated and len(line) >= MIN_SHOWN_CHARACTERS and line not in (site_name, suffix)
    ]
    for _, _, place in sorted(shown, reverse=True):
        line = lines[-place]
        start = stated.index(line)
        end = start + len(line)
        opens = start == 0 or (is_site[0] and start > len(pieces[0]))
        closes = end == len(stated) or _SEPARATOR.match(stated, end) or (-place in headings and stated[end] in " -_—")
        if opens and closes and not (len(pieces) > 1 and is_site[0] and line == pieces[0]):
            return line, -place

    if len(pieces) == 1:
        # Many sites give every page the site's name as its title, and some the file's.
        leading = (number for number, level in headings.items() if level <= 2 and lines[number] != stated)
        if (is_site[0] or _SLUG.fullmatch(stated)) and (number := next(leading, None)) is not None:
            return lines[number], number
    title = stated if len(pieces) == 1 else _without_site(stated, pieces, is_site)
    return title, next((number for number in headings if _are_alike(title, lines[number])), None)


def _are_alike(title: str, heading: str) -> bool:
    ours, theirs = set(title), set(heading)
    return title in heading or (not title.isascii() and len(ours & theirs) > MIN_LIKENESS * len(ours | theirs))


def _without_site(stated: str, pieces: list[str], is_site: list[bool]) -> str:
    if is_site[0] and not is_site[-1]:
        return stated[stated.index(pieces[1], len(pieces[0])) :]
    # The last piece is the site. Short pieces after the longest are its sections.
    longest = max(range(len(pieces) - 1), key=lambda index: len(pieces[index]))
    return stated[: list(_SEPARATOR.finditer(stated))[longest].start()] or stated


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
