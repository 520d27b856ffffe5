"""Pages that are not documents: lists of other pages, and "no such page" sent with status 200."""

import re

from kesou.transforms.reading.document import Document
from kesou.transforms.reading.layout import Layout
from kesou.transforms.reading.main_text import MainText

MAX_ERROR_CHARACTERS = 200
MIN_ENTRIES = 5
MIN_EXCERPTS = 3
MIN_HEADLINE_CHARACTERS = 8
MAX_EXCERPT_CHARACTERS = 1500
MAX_LIST_PROSE = 150

_MISSING = re.compile(
    r"(?:[页頁]面|[网網][页頁]|文章|[内內]容|文件|信息|[资資]源|[栏欄]目|[链鏈]接|地址)(?:可能)?(?:已经?|并)?(?:不存在|未找到|没有?找到|找不到|走丢|被?[删刪]除)"
    r"|(?:找不到|未找到|没有找到|无法找到)(?:该|此|您|你|这个)?.{0,6}(?:[页頁]面|[网網][页頁]|文件)"
    r"|\b(?:page|file|404)\W{0,3}not found|^not found$|^(?:error |错误 ?)?404(?: ?(?:错误|error|页面))?$",
    re.I | re.M,
)
_ERROR_TITLE = re.compile(r"(?:系统|错误|温馨|信息)?提示(?:信息|页面)?|出错[了啦]?\W*|错误|error|", re.I)
_LIST_ADDRESS = re.compile(
    r"/(?:tags?|categor(?:y|ies)|archives?)(?:/|/index\.html?|\.html?)?$|/(?:tags?|categor(?:y|ies))/[^.]*(?:index\.html?)?$"
    r"|/archives?/\d{4}(?:/\d\d)?/(?:index\.html?)?$|/page/?\d+/(?:index\.html?)?$|/(?:list|index)[_-]?\d*\.\w+(?:\?.*)?$"
    r"|/list(?:/|$)|^\w+://[^/]+/$",
    re.I,
)
_TAXONOMY_ADDRESS = re.compile(r"/(?:tags?|categor(?:y|ies)|archives?)\b", re.I)
_LIST_TITLE = re.compile(r"(?:标签|標籤|分类|分類|归档|歸檔|tags?|categor(?:y|ies)|archives?)(?:$|\s*[:：])", re.I)
_READ_MORE = re.compile(
    r"\W*(?:[阅閱][读讀](?:全文|更多)|查看(?:全文|详情)|[继繼][续續][阅閱][读讀]|read more|continue reading|more)\W*",
    re.I,
)
_CALENDAR = re.compile(r"\b1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28\b")
_MONTH_LINK = re.compile(r"[上下]一?个?月|(?:next|prev\w*) month", re.I)


def says_missing(document: Document, layout: Layout, title_line: int | None) -> bool:
    """Whether the page's whole message is that there is no such page."""
    if len(document.text) > MAX_ERROR_CHARACTERS:
        return False
    if match := _MISSING.search(document.title):
        return len(document.title) - len(match[0]) <= 12 and not re.search("怎么|如何|原因|解决", document.title)
    text = document.text or "\n".join(layout.lines[:5])
    if not (match := _MISSING.search(text)):
        return False
    # A short lesson may mention the words; an error page opens with them, under no title of its own.
    return match.start() < 30 and (title_line is None or _ERROR_TITLE.fullmatch(document.title) is not None)


def is_calendar(document: Document, layout: Layout) -> bool:
    if len(document.text) > MAX_ERROR_CHARACTERS or "。" in document.text:
        return False
    has_days = _CALENDAR.search(document.text.replace("\n", " ")) is not None
    return has_days or any(_MONTH_LINK.search(layout.lines[number]) for number in layout.targets)


def is_list(document: Document, layout: Layout, main: MainText, title_line: int | None, url: str) -> bool:
    """Whether the page is there for its links. Short text alone never makes it so."""
    lines, linked = layout.lines, layout.linked
    entries = [n for n in layout.targets if not main.discounted[n] and 3 * linked[n] >= len(lines[n])]
    is_listed_as = _LIST_ADDRESS.search(url) is not None
    is_taxonomy = is_listed_as and _TAXONOMY_ADDRESS.search(url) is not None
    prose = sum(
        len(lines[n]) - linked[n] for n in main.kept if n not in layout.targets or 3 * linked[n] < len(lines[n])
    )
    if _has_excerpts(layout, main, entries, title_line, is_listed_as):
        return True
    if is_taxonomy or _LIST_TITLE.match(document.title):
        return (
            bool(document.links) and prose < max(MAX_LIST_PROSE, 40 * len(entries)) and (is_taxonomy or bool(entries))
        )

    own = [n for n in entries if title_line is None or n > title_line]
    own = [n for n in own if not layout.targets[n].attrs.sget("href").startswith(("#", "javascript:"))]
    headlines = [n for n in own if len(lines[n]) >= MIN_HEADLINE_CHARACTERS]
    link_text = sum(linked[n] for n in own)
    if is_listed_as:
        return len(own) >= MIN_EXCERPTS and prose < max(MAX_LIST_PROSE / 3, link_text)
    if title_line is not None and own:
        # What stands between the title and the first link is the page's own content, however short.
        between = lines[title_line + 1 : own[0]]
        has_medium = any(title_line < line <= own[0] for line, _ in layout.media) and bool(document.media)
        if has_medium or any(re.search("[。？$=]", line) for line in between):
            return len(own) >= 4 * MIN_ENTRIES and 5 * prose < link_text
    enough = len(headlines) >= MIN_ENTRIES or (title_line is not None and len(own) >= 2 * MIN_ENTRIES)
    return enough and 2 * prose < link_text


def _has_excerpts(
    layout: Layout, main: MainText, entries: list[int], title_line: int | None, is_listed_as: bool
) -> bool:
    """A blog's index: headings that link to other pages, each over the start of its article."""
    heads = [n for n in entries if n in layout.headings and "#" not in layout.targets[n].attrs.sget("href")]
    heads = [n for n in heads if n != title_line and layout.linked[n] * 1.25 >= len(layout.lines[n])]
    more = [n for n in entries if _READ_MORE.fullmatch(layout.lines[n])]
    marks = max(heads, more, key=len)
    if len(marks) < (2 if is_listed_as else MIN_EXCERPTS):
        return False
    level = min(layout.headings.get(n, 9) for n in marks)
    rivals = [
        n for n in main.kept if layout.headings.get(n, 9) <= level and n in layout.headings and not layout.linked[n]
    ]
    before = sum(len(layout.lines[n]) for n in main.kept if n < marks[0])
    if is_listed_as:
        return before < MAX_EXCERPT_CHARACTERS or main.start > marks[0]
    after_all = main.start > marks[-1] + 3
    return before < MAX_LIST_PROSE and not after_all and len(rivals) < len(marks) - 1 and title_line is None
