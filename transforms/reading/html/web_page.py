"""An HTML page as a document."""

import re

from selectolax.lexbor import LexborNode

from kesou.storage.reasons import Reason
from kesou.transforms.reading.byline import find_author, find_date
from kesou.transforms.reading.description import describe_title
from kesou.transforms.reading.document import Document, Source
from kesou.transforms.reading.html.headline import page_title
from kesou.transforms.reading.html.layout import Layout, lay_out, plain, to_blocks, visible_text
from kesou.transforms.reading.html.main_text import MainText, find_main_text, whole_text
from kesou.transforms.reading.html.media import read_media
from kesou.transforms.reading.html.outlinks import read_links
from kesou.transforms.reading.html.page_types import declares_archive, is_calendar, is_list, only_download, says_missing
from kesou.transforms.reading.html.pagination import unread_pager
from kesou.transforms.reading.html.parsing import HtmlPage, parse_html
from kesou.transforms.reading.html.tex_source import notation_of
from kesou.transforms.reading.html.threads import is_forum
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
        unshown_text="\n".join(text for text in page.unshown if not text.isascii()),
    )
    stated, metadata = _stated_title(page), page.metadata
    body = page.tree.body
    # An imported page without a single link is someone's own text in a wrapper: all of it is meant.
    # One with headers is from a web archive.
    is_own = source.origin == "import" and not source.headers
    is_bare = is_own and not document.links and page.tree.css_first("a[href]") is None
    if body is not None and is_bare:
        _keep_line_breaks(body)
    is_archive = not is_bare and declares_archive(source.url, stated, metadata)
    layout = Layout() if body is None else Layout(menus=[body]) if is_archive else lay_out(body)

    title, title_line = page_title(stated, layout, metadata.get("og:site_name", ""), body)
    document.title = plain([stated if is_bare and stated and title_line is None else title])
    on_forum = is_forum(source.url, f"{stated.replace(title, '')} {metadata.get('generator')}")
    main = whole_text(layout) if is_bare else find_main_text(layout, title_line, on_forum)
    document.visible_text = visible_text(layout)
    notation = notation_of(document.visible_text, [*page.scripts, *page.script_sources])
    document.set_blocks(to_blocks(layout, main.kept, page.resolve, notation))
    document.media = read_media(page, layout, main)
    bylines = _bylines(layout, main, title_line)
    document.published = find_date(metadata, bylines, source.url)
    document.author = find_author(metadata, bylines)
    document.kind, document.grade, document.edition = describe_title(_breadcrumb(layout, main, title_line), "html")

    if is_bare and not (page.forwards_to or page.noindex):
        return unless_garbled(document)
    if not is_archive and not is_bare and says_missing(document, layout, title_line, page.scripts):
        document.state, document.reason, document.forwards_to = "error_page", Reason.SOFT_404, None
    elif target := page.forwards_to or only_download(document, source.url):
        document.state, document.reason, document.forwards_to = "redirect", Reason.FORWARDS.of(target), target
    elif page.noindex:
        document.state, document.reason = "noindex", Reason.NOINDEX
    elif is_archive:
        document.state, document.reason = "list_page", Reason.TAG_PAGE
    elif page.has_datastore and not stated:
        document.state, document.reason = "list_page", Reason.LIST_CONTINUED
    elif body is None and document.links:
        document.state, document.reason = "list_page", Reason.FRAMESET
    elif is_calendar(document, layout):
        document.state, document.reason = "list_page", Reason.CALENDAR
    elif not main.is_thread and is_list(document, layout, main, title_line, source.url):
        document.state, document.reason = "list_page", Reason.LIST_PAGE
        if not (document.pagers or document.script_pager or page.nofollow or page.has_datastore):
            document.script_pager = unread_pager(page.scripts)
    elif len(files := document.attachments) == 1 and not found.anchors[files[0]]:
        # A file that no link names is one that a script shows.
        document.embedded = files
    return unless_garbled(document)


def _stated_title(page: HtmlPage) -> str:
    head = page.tree.head
    # Stray text before the head pushes the title into the body.
    title = (head and head.css_first("title")) or page.tree.css_first("title:not(svg title)")
    return (
        page.metadata.get("articletitle")
        or (title.text().strip() if title else "")
        or page.metadata.get("og:title", "")
    )


def _keep_line_breaks(body: LexborNode) -> None:
    """Text that is pasted into one element has only its line breaks for paragraphs."""
    holders = [node for node in body.css(":not(h1, script, style)") if node.text(deep=False).strip()]
    if len(holders) == 1 and holders[0].tag != "pre" and holders[0].css_first("br") is None:
        holder = holders[0]
        holder.inner_html = (holder.inner_html or "").replace("\n", "<br>")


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
