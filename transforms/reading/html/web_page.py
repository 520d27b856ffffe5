"""An HTML page as a document."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kesou.transforms.reading.byline import find_author, find_date
from kesou.transforms.reading.description import describe_title
from kesou.transforms.reading.document import CALENDAR, Document, Source
from kesou.transforms.reading.html.layout import Layout, lay_out, plain
from kesou.transforms.reading.html.main_text import MainText, find_main_text, whole_text
from kesou.transforms.reading.html.media import read_media
from kesou.transforms.reading.html.outlinks import read_links
from kesou.transforms.reading.html.page_types import declares_archive, is_calendar, is_list, says_missing
from kesou.transforms.reading.html.parsing import parse_html
from kesou.transforms.reading.titles import page_title

BYLINE_LINES = 8
MAX_BREADCRUMB_CHARACTERS = 120

_BREADCRUMB = re.compile("[>»›→＞]|位置")


def read_web_page(source: Source) -> Document:
    page = parse_html(source.body, source.content_type, source.url, source.headers)
    document = Document(links=read_links(page), canonical=page.canonical, forwards_to=page.forwards_to)
    stated, metadata = _read_head(page.tree)
    body = page.tree.body
    # An imported page without a single link is someone's own text in a wrapper: all of it is meant.
    is_bare = source.origin == "import" and not document.links and page.tree.css_first("a[href]") is None
    if body is not None and is_bare:
        _keep_line_breaks(body)
    is_archive = not is_bare and declares_archive(source.url, stated, metadata)
    layout = Layout() if body is None or is_archive else lay_out(body)

    title, title_line = page_title(stated, layout.lines, layout.headings, metadata.get("og:site_name", ""))
    document.title = plain([stated if is_bare and stated and title_line is None else title])
    main = whole_text(layout) if is_bare else find_main_text(layout, title_line)
    document.text = plain([layout.lines[number] for number in main.kept])
    document.headings = [plain([layout.lines[number]]) for number in main.kept if number in layout.headings]
    document.media = read_media(page, layout, main)
    bylines = _bylines(layout, main, title_line)
    document.published = find_date(metadata, bylines, source.url)
    document.author = find_author(metadata, bylines)
    document.kind, document.grade, document.edition = describe_title(_breadcrumb(layout, main, title_line), "html")

    if page.forwards_to:
        document.state, document.reason = "redirect", f"forwards to {page.forwards_to}"
    elif page.noindex:
        document.state, document.reason = "noindex", "the site marks it noindex"
    elif is_bare:
        pass
    elif is_archive:
        document.state, document.reason = "list_page", "is a tag or archive page"
    elif says_missing(document, layout, title_line):
        document.state, document.reason = "error_page", "says that there is no such page"
    elif body is None and document.links:
        document.state, document.reason = "list_page", "only holds frames"
    elif is_calendar(document, layout):
        document.state, document.reason = "list_page", CALENDAR
    elif is_list(document, layout, main, title_line, source.url):
        document.state, document.reason = "list_page", "mostly lists other pages"
    return document


def _read_head(tree: LexborHTMLParser) -> tuple[str, dict[str, str]]:
    """The stated title, and the `meta` elements by lower-case name."""
    metadata: dict[str, str] = {}
    title = None
    for node in tree.head.iter() if tree.head else ():
        if node.tag == "meta":
            get = node.attributes.get
            if (name := get("name") or get("property") or get("itemprop")) and (content := get("content")):
                metadata.setdefault(name.lower(), content.strip())
        elif node.tag == "title":
            title = title or node
    # Stray text before the head pushes the title into the body.
    title = title or tree.css_first("title:not(svg title)")
    stated = metadata.get("articletitle") or (title.text().strip() if title else "") or metadata.get("og:title", "")
    return stated, metadata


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
