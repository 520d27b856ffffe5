"""Where the page's links lead, and how addresses and places are shown."""

import re
from urllib.parse import parse_qsl, urlencode

from kesou.numerals import NUMERALS
from kesou.search.results import Hit, Page
from kesou.transforms.text.school import DECKS
from kesou.transforms.urls import step_name
from kesou.web.parameters import PageSearch

_NUMBER = re.compile(rf"[\d.]+|[{NUMERALS}]+")
_WORKBOOKS = ("xls", "xlsx")


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def is_file(page: Page) -> bool:
    return page.filetype != "html" or page.url.startswith("file:")


def link_to(path: str, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value})
    return f"{path}?{query}" if query else path


def stored_link(url: str, passage: int | None = None, search: PageSearch | None = None) -> str:
    """The stored view, at a passage, with the search that it marks and leads back to."""
    q, back = (search.q, urlencode({"page": search.page} | search.options())) if search else ("", "")
    return link_to("/stored", url=url, passage=passage, q=q, back=back) + (f"#p{passage}" if passage else "")


def back_link(q: str, back: str) -> str:
    return f"/search?{urlencode([('q', q), *parse_qsl(back)])}"


def page_link(url: str) -> str:
    """The page itself if a browser can fetch it, else its stored view."""
    return url if is_web(url) else stored_link(url)


def search_link(search: PageSearch, **changes: object) -> str:
    changed = search.changed(**changes)
    return link_to("/search", q=changed.q, **changed.options())


def click_link(search: PageSearch, url: str, rank: int) -> str:
    return link_to("/api/click", q=search.q, **search.filters(), url=url, rank=rank)


def source_name(url: str) -> str:
    """A web page's host, or an imported file's path under its imported folder."""
    if is_web(url):
        return re.split("[/?#]", url)[2].rpartition("@")[2]
    # A file that was imported alone has a hash in place of a folder.
    return "/".join(map(step_name, re.sub("^file:///(?:~[0-9a-f]{8}/)?", "", url).split("/")))


def file_name(url: str) -> str:
    return step_name(url.rstrip("/").rpartition("/")[2])


def problem_name(label: str | None) -> str:
    return f"第{label}题" if label and _NUMBER.fullmatch(label.replace("-", "")) else label or ""


def group_name(first: str | None, last: str | None) -> str:
    return problem_name(f"{first}-{last}") if first and last else ""


def page_name(filetype: str | None, page: int) -> str:
    return f"第{page}{'张幻灯片' if filetype in DECKS else '张工作表' if filetype in _WORKBOOKS else '页'}"


def place_name(hit: Hit) -> str:
    """Where in its document a hit is, if the document has a name for that place."""
    if hit.passage_type == "problem":
        return problem_name(hit.passage_label)
    if hit.passage_page:
        return page_name(hit.filetype, hit.passage_page)
    label = hit.passage_label or ""
    return f"第{label}节" if _NUMBER.fullmatch(label) else label
