"""An HTML page as a document."""

import re
from itertools import filterfalse

from turbohtml import Element, Text

from kesou.storage.reasons import Reason
from kesou.transforms.reading.byline import find_author, find_date
from kesou.transforms.reading.document import Document, Source
from kesou.transforms.reading.html.content import plain, to_blocks
from kesou.transforms.reading.html.headline import page_title
from kesou.transforms.reading.html.layout import Layout
from kesou.transforms.reading.html.main_text import MainText, find_main_text, whole_text
from kesou.transforms.reading.html.media import read_media
from kesou.transforms.reading.html.outlinks import read_links
from kesou.transforms.reading.html.page_types import declares_archive, is_calendar, is_list, only_download, says_missing
from kesou.transforms.reading.html.pagination import unread_pager
from kesou.transforms.reading.html.parsing import HtmlPage, parse_html
from kesou.transforms.reading.html.tex_source import notation_of, unshielded
from kesou.transforms.reading.html.threads import is_forum
from kesou.transforms.reading.html.walking import collapsed, lay_out
from kesou.transforms.reading.mojibake import unless_garbled

BYLINE_LINES = 8
MAX_BREADCRUMB_CHARACTERS = 120

_BREADCRUMB = re.compile("[>»›→＞]|位置")


def read_web_page(source: Source) -> Document:
    page = parse_html(source.body, source.url, source.headers)
    found = read_links(page)
    document = Document(
        links=found.links(),
        pagers=found.pagers,
        script_pager=found.script_pager,
        attachments=found.attachments,
        embedded=found.embedded,
        forwards_to=page.forwards_to,
    )
    metadata, body = page.metadata, page.body
    stated = collapsed(metadata.get("articletitle") or page.title or metadata.get("og:title", ""))
    # An imported page without a single link is someone's own text in a wrapper: all of it is meant.
    # One with headers is from a web archive.
    is_own = source.origin == "import" and not source.headers
    is_bare = is_own and not document.links and page.tree.select_one("a[href]") is None
    if body is not None and is_bare:
        _keep_line_breaks(body)
    is_own_file = source.url.startswith("file:")
    is_archive = not (is_bare or is_own_file) and declares_archive(source.url, stated, metadata)
    layout = Layout() if body is None else Layout(menus=[body]) if is_archive else lay_out(body)

    title, title_line = page_title(stated, layout, metadata.get("og:site_name", ""), body)
    document.title = plain(stated if is_bare and stated and title_line is None else title)
    on_forum = is_forum(source.url, f"{stated.replace(title, '')} {metadata.get('generator')}")
    main = whole_text(layout) if is_bare else find_main_text(layout, title_line, on_forum)
    # Plain lines are enough to tell the page's type by, and are all that is kept of a page that is no document.
    document.text = unshielded("\n".join([layout.lines[number] for number in main.kept]))
    document.media, pictures = read_media(layout, main, page.resolve)
    bylines = _bylines(layout, main, title_line)
    document.published = find_date(metadata, bylines, source.url)
    document.author = find_author(metadata, bylines)
    document.breadcrumb = _breadcrumb(layout, main, title_line)

    if not is_bare or page.forwards_to or page.noindex:
        state, reason = _kept_out(page, document, layout, main, title_line, is_archive)
        if is_own_file:
            # The school's own files are the library, whatever they would be on a site.
            main, document.forwards_to = whole_text(layout) if state else main, None
        else:
            document.state, document.reason = state, reason
    lines, in_text = layout.all_lines(), {layout.lines[number] for number in main.kept}
    others = [*filterfalse(in_text.__contains__, lines), *filterfalse(str.isascii, page.unshown)]
    document.unshown_text = "\n".join(others)
    if document.state == "error_page":
        document.forwards_to = None
    elif document.state == "redirect":
        document.forwards_to = page.forwards_to or document.attachments[0]
    elif document.reason == Reason.LIST_PAGE:
        if not (document.pagers or document.script_pager or page.nofollow or page.has_datastore):
            document.script_pager = unread_pager(page.scripts)
    elif document.state is None:
        if len(files := document.attachments) == 1 and not found.anchors[files[0]]:
            document.embedded = files  # a file that no link names is one that a script shows
        notation = notation_of("\n".join(lines), [*page.scripts, *page.script_sources])
        document.set_blocks(to_blocks(layout, main.kept, notation, pictures))
    return unless_garbled(document)


def _kept_out(
    page: HtmlPage, document: Document, layout: Layout, main: MainText, title_line: int | None, is_archive: bool
) -> tuple[str | None, str | None]:
    """The state and the reason of a page that is no document."""
    if not is_archive and says_missing(document, layout, title_line, page.scripts):
        return "error_page", Reason.SOFT_404
    if target := page.forwards_to or only_download(document, page.url):
        return "redirect", Reason.FORWARDS.of(target)
    if page.noindex:
        return "noindex", Reason.NOINDEX
    if is_archive:
        return "list_page", Reason.TAG_PAGE
    if page.has_datastore and not page.title:
        return "list_page", Reason.LIST_CONTINUED
    if document.links and not layout.lines and page.body is None:
        return "list_page", Reason.FRAMESET
    if is_calendar(document, layout):
        return "list_page", Reason.CALENDAR
    if not main.is_thread and is_list(document, layout, main, title_line, page.url):
        return "list_page", Reason.LIST_PAGE
    return None, None


def _keep_line_breaks(body: Element) -> None:
    """Text that is pasted into one element has only its line breaks for paragraphs."""
    parents = {node.parent for node in body.descendants if isinstance(node, Text) and node.data.strip()}
    holders = [node for node in parents if isinstance(node, Element) and node.tag not in ("h1", "script", "style")]
    if len(holders) == 1 and holders[0].tag != "pre" and holders[0].find("br") is None:
        holders[0].set_inner_html(holders[0].inner_html.replace("\n", "<br>"))


def _breadcrumb(layout: Layout, main: MainText, title_line: int | None) -> str:
    top = main.start if title_line is None else title_line
    above = (layout.lines[number] for number in range(top - 1, top - BYLINE_LINES, -1) if number in layout.targets)
    return next((line for line in above if len(line) < MAX_BREADCRUMB_CHARACTERS and _BREADCRUMB.search(line)), "")


def _bylines(layout: Layout, main: MainText, title_line: int | None) -> list[str]:
    """The lines where a date and an author are stated, likeliest first."""
    top = main.start if title_line is None else title_line
    spans = (
        range(top + (title_line is not None), top + BYLINE_LINES),
        range(top - 1, top - 4, -1),
        range(main.end - 3, main.end + 4),
    )
    numbers = dict.fromkeys(number for span in spans for number in span if 0 <= number < len(layout.lines))
    return [layout.lines[number] for number in numbers]
