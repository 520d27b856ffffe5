"""Pages that are not documents: lists of other pages, calendars, and "no such page" sent with status 200."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from kesou.transforms.reading.document import Document
from kesou.transforms.reading.html import cms
from kesou.transforms.reading.html.boilerplate import is_byline, is_prose
from kesou.transforms.reading.html.layout import Layout
from kesou.transforms.reading.html.main_text import MainText


class PageTypeRules(NamedTuple):
    """Lengths are in characters."""

    message_length: int = 200  # the most of an error page, a calendar or a download page
    message_preamble: int = 30  # an error page says so this near to its start
    entries: int = 5  # the fewest links of a list
    excerpts: int = 3  # the fewest entries of a blog's index
    entry_lines: int = 6  # the most of an entry with its date and summary
    entry_length: int = 6  # the least of such an entry's link
    headline_length: int = 8  # a shorter link is a menu's
    list_prose: int = 150  # more than this, in sentences, is the page's own content
    introduction: int = 400  # the most that stands above a list
    introduction_sentences: int = 3  # a folder's page with this many is an introduction


PAGE_TYPES = PageTypeRules()


_MISSING = re.compile(
    r"(?:[页頁]面|[网網][页頁]|文章|文档|新闻|主题|帖子|记录|[内內]容|文件|信息|[资資]源|[栏欄]目|[链鏈]接|地址)(?:可能)?(?:已经?|并)?"
    r"(?:不存在|未找到|没有?找到|找不到|走丢|被?[删刪]除|撤稿|未经?审核|下线)"
    r"|(?:找不到|未找到|没有找到|无法找到).{0,7}(?:[页頁]面|[网網][页頁]|文件|文章|文档|栏目|信息|记录)"
    r"|\b(?:page|file|404)\W{0,3}not found|^not found$|^(?:error |错误 ?)?404(?: ?(?:错误|error|页面))?$",
    re.I | re.M,
)
_ERROR_TITLE = re.compile(r"(?:系统|错误|温馨|信息)?提示(?:信息|页面)?|出错[了啦]?\W*|错误|error|", re.I)
_ALERT = re.compile(r"alert\(([^)]*)")
_ABOUT_ERRORS = re.compile("怎么|如何|原因|解决|处理")
_INDEX_FILE = r"(?:/|/index\.html?)?$"
_ARCHIVE_ADDRESS = re.compile(
    rf"/(?:tags?|categor(?:y|ies))(?:/[^.?]*)?{_INDEX_FILE}|/tags?/[^/]+\.html$|/archives?(?:/(?:19|20)\d\d(?:/\d\d)?)?{_INDEX_FILE}"
    rf"|/page/?\d+/(?:index\.html?)?$|\?(?:tag|cat|paged)=[^&]*$",
    re.I,
)
_TAXONOMY = re.compile("/(?:tags|categories|archives)/")
_ARCHIVE_TITLE = re.compile(r"(?:标签|標籤|归档|歸檔|tags?|categor(?:y|ies)|archives?)(?:$|\s*[:：])", re.I)
_LIST_ADDRESS = re.compile(
    r"/(?:list[_-]?\d*(?:_\d+)?|index[_-]\d+)(?:\.\w+|/|$)|^\w+://[^/]+/(?:(?:index|default)\.\w+)?$", re.I
)
_READ_MORE = re.compile(
    r"\W*(?:[阅閱][读讀](?:全文|更多)|查看全文|[继繼][续續][阅閱][读讀]|read more|continue reading)\W*", re.I
)
# Each alternative begins with a literal, which lets the search skip ahead.
_CREDIT = re.compile("发[表布佈][于於]|發[表布佈][于於]|Posted on|发布(?:时间|日期)[:：]|作者[:：]|来源[:：]")
_YEAR = re.compile(r"(?:19|20)\d\d")
_OWN_CONTENT = re.compile(f"[。？$=]|{_CREDIT.pattern}")
_ATTACHMENT = re.compile(r"\.(?:pdf|docx?|pptx?|xlsx?|zip|rar)\b|download", re.I)
_PAGE_NAME = re.compile(r"/[^./]*$|\.s?html?$")
_DAYS = " ".join(map(str, range(1, 29)))
_MONTH = re.compile(r"\d{4} ?[-/年] ?\d|日 ?一 ?二 ?三|[日月]历|calendar", re.I)
_MONTH_LINK = re.compile(r"[上下]一?个?月|(?:next|prev\w*) month", re.I)


def says_missing(document: Document, layout: Layout, title_line: int | None, scripts: list[str]) -> bool:
    """Whether the page's whole message is that there is no such page, or that it may not be seen."""
    title = document.title
    if len(document.text) > PAGE_TYPES.message_length:
        return False
    if cms.MESSAGE_TITLE.fullmatch(title):
        # A message that leads on may be one of success. DedeCMS writes its messages by script.
        return not document.forwards_to or _MISSING.search("\n".join([*layout.lines, *scripts])) is not None
    if not layout.lines and any(_MISSING.search(alert) for code in scripts for alert in _ALERT.findall(code)):
        return True
    if match := _MISSING.search(title):
        return len(title) <= 3 * len(match[0]) and not _ABOUT_ERRORS.search(title)
    if not (match := _MISSING.search(document.text or "\n".join(layout.lines))):
        return False
    # A short lesson may mention the words; an error page opens with them, under no title of its own.
    return match.start() < PAGE_TYPES.message_preamble and (
        title_line is None or _ERROR_TITLE.fullmatch(title) is not None
    )


def only_download(document: Document, url: str) -> str | None:
    """The file that a download script's page is only there to lead to."""
    return document.attachments[0] if len(document.attachments) == 1 and _is_download_page(document, url) else None


def _is_download_page(document: Document, url: str) -> bool:
    is_bare = bool(document.attachments) and len(document.text) < PAGE_TYPES.message_length
    return is_bare and cms.DOWNLOAD_SCRIPT.search(url) is not None


def declares_archive(url: str, stated_title: str, metadata: Mapping[str, str]) -> bool:
    """Whether both the address and the head say that it is a tag or archive page, so that it need not be read."""
    is_declared = metadata.get("og:type") in ("website", "blog") or _ARCHIVE_TITLE.match(stated_title) is not None
    return is_declared and _TAXONOMY.search(url) is not None and _ARCHIVE_ADDRESS.search(url) is not None


def is_calendar(document: Document, layout: Layout) -> bool:
    if len(document.text) > PAGE_TYPES.message_length or "。" in document.text:
        return False
    text = document.text.replace("\n", " ").replace("\t", " ")
    if not _MONTH.search(f"{document.title} {text}"):
        return False
    return _DAYS in text or any(_MONTH_LINK.search(layout.lines[n]) for n in layout.targets if layout.linked[n] < 30)


def is_list(document: Document, layout: Layout, main: MainText, title_line: int | None, url: str) -> bool:
    """Whether the page is there for its links. Short text alone never makes it so."""
    lines, linked = layout.lines, layout.linked
    has_byline = _has_byline(layout, title_line)
    excerpts = _excerpts(layout, main) or ([] if has_byline else _summarised(layout, main))
    prose = sum([len(lines[n]) - linked[n] for n in main.kept if 3 * linked[n] < len(lines[n])])
    has_paragraphs = prose > PAGE_TYPES.list_prose and document.text.count("。") > 1
    if document.links and (_ARCHIVE_ADDRESS.search(url) or _ARCHIVE_TITLE.match(document.title)):
        # Some sites file their articles under such addresses too.
        if title_line is None or linked[title_line] or len(excerpts) > 1:
            return True
        return not (has_paragraphs or any(map(_CREDIT.search, lines[title_line + 1 : title_line + 2])))

    is_list_address = _LIST_ADDRESS.search(url) is not None
    if _is_blog_index(layout, main, excerpts, title_line, is_list_address):
        return True
    if _is_download_page(document, url):
        return True
    if not is_list_address and (has_byline or (document.embedded and title_line is not None)):
        return False
    if _lists_its_folder(document, layout, url):
        return True
    if (has_paragraphs or prose > PAGE_TYPES.introduction) and not is_list_address:
        return False
    return _is_mostly_links(document, layout, main, title_line, prose, is_list_address)


def _has_byline(layout: Layout, title_line: int | None) -> bool:
    """Whether the title has its own date under it. Such a page is a post, though it may be one of links."""
    if title_line is None or layout.linked[title_line]:
        return False
    lines = layout.lines
    under_title = lines[title_line + 1 : title_line + 3]
    if not any(_CREDIT.search(line) and is_byline(line) and _YEAR.search(line) for line in under_title):
        return False
    # A list has one for each entry.
    return len(_CREDIT.findall("\n".join(lines[title_line + 3 :]))) < PAGE_TYPES.excerpts


def _is_blog_index(
    layout: Layout, main: MainText, excerpts: list[int], title_line: int | None, is_list_address: bool
) -> bool:
    if len(excerpts) < PAGE_TYPES.excerpts or main.start > excerpts[-1] + PAGE_TYPES.excerpts:
        return False
    above = [number for number in main.kept if number < excerpts[0]]
    introduction = sum(len(layout.lines[number]) for number in above)
    if is_list_address:
        return introduction < PAGE_TYPES.introduction
    is_untitled = title_line is None and layout.headings.keys().isdisjoint(above)
    return introduction < PAGE_TYPES.list_prose and (
        is_untitled or title_line in excerpts or _are_dated(layout, excerpts)
    )


def _is_mostly_links(
    document: Document, layout: Layout, main: MainText, title_line: int | None, prose: int, is_list_address: bool
) -> bool:
    lines, linked = layout.lines, layout.linked
    first = 0 if title_line is None or is_list_address else title_line + 1
    entries = [n for n in layout.targets if n >= first and not main.discounted[n] and 3 * linked[n] >= len(lines[n])]
    entries = [n for n in entries if not layout.href(n).startswith(("#", "javascript:"))]
    link_text = sum([linked[n] for n in entries])
    if is_list_address:
        return len(entries) >= PAGE_TYPES.excerpts and prose < link_text
    dated = sum(any(map(is_byline, lines[n : n + 2])) for n in entries) if document.pagers else 0
    if dated >= PAGE_TYPES.entries and not any(map(is_prose, (lines[n] for n in main.kept if not linked[n]))):
        return True
    if title_line is not None and entries and _opens_with_content(document, layout, title_line, entries[0]):
        return False
    is_brief = title_line is not None and prose < PAGE_TYPES.list_prose
    if is_brief and sum(is_byline(lines[n]) for n in entries) >= PAGE_TYPES.excerpts:
        return True
    headlines = sum([len(lines[n]) >= PAGE_TYPES.headline_length for n in entries])
    is_long = headlines >= PAGE_TYPES.entries or (title_line is not None and len(entries) >= 2 * PAGE_TYPES.entries)
    return is_long and 2 * prose < link_text


def _excerpts(layout: Layout, main: MainText) -> list[int]:
    """The lines that mark the entries of a blog's index: headings that are links, or "read more"."""
    headings = [number for number in layout.linked_headings() if not main.discounted[number]]
    short = (n for n in layout.targets if layout.linked[n] < 20 and len(layout.lines[n]) < 20)
    return max(headings, [n for n in short if _READ_MORE.fullmatch(layout.lines[n])], key=len)


def _summarised(layout: Layout, main: MainText) -> list[int]:
    """The lines that are links with a summary under them, if they are many and run through the text."""
    lines, linked = layout.lines, layout.linked
    links = [n for n in layout.targets if main.start - 2 <= n < main.end and linked[n] >= PAGE_TYPES.entry_length]
    if len(links) < PAGE_TYPES.entries:
        return []
    summarised = [
        n
        for n, following in pairwise([*links, main.end])
        if following - n <= PAGE_TYPES.entry_lines
        and any(map(is_byline, lines[n:following]))
        and any(is_prose(line) for line in lines[n + 1 : following])
    ]
    return summarised if len(summarised) >= PAGE_TYPES.entries else []


def _are_dated(layout: Layout, excerpts: list[int]) -> bool:
    """A blog's entries have dates; the sections of a lesson, whose headings may be links too, have none."""
    return 2 * sum(map(is_byline, layout.lines[excerpts[0] : excerpts[-1]])) >= len(excerpts)


def _lists_its_folder(document: Document, layout: Layout, url: str) -> bool:
    folder, _, name = url.rpartition("/")
    if name and not name.startswith("index."):
        return False
    folder += "/"
    below = [link for link in document.links if link.target.startswith(folder) and link.target != url]
    anchors = [link.anchor for link in below if _PAGE_NAME.search(link.target)]
    if len(anchors) < PAGE_TYPES.entries or len(document.text) >= max(PAGE_TYPES.list_prose, 2 * len("".join(anchors))):
        return False
    # The links may all be in a menu, beside a short introduction.
    is_introduction = document.text.count("。") + document.text.count("．") >= PAGE_TYPES.introduction_sentences
    shown = "\n".join([layout.lines[number] for number in layout.targets])
    return not is_introduction or 2 * sum(anchor in shown for anchor in anchors[:100]) > len(anchors[:100])


def _opens_with_content(document: Document, layout: Layout, title_line: int, first_link: int) -> bool:
    """What stands between the title and the first link is the page's own, however short. So is one attachment."""
    if document.media and any(title_line < line <= first_link for line, _ in layout.media):
        return True
    attachments = sum(bool(_ATTACHMENT.search(layout.href(n))) for n in layout.targets)
    if _ATTACHMENT.search(layout.href(first_link)) and attachments < PAGE_TYPES.entries:
        return True
    return any(map(_OWN_CONTENT.search, layout.lines[title_line + 1 : first_link]))
