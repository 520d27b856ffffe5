"""Where the page's links lead, and how addresses are shown."""

import re
from urllib.parse import unquote, urlencode

from kesou.search.web.parameters import PageSearch


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def link_to(path: str, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value})
    return f"{path}?{query}" if query else path


def page_link(url: str, q: str = "") -> str:
    """The page itself if a browser can fetch it, else its stored text."""
    return url if is_web(url) else link_to("/stored", url=url, q=q)


def search_link(search: PageSearch, **changes: object) -> str:
    """This search with some changes, from its first page unless they name another."""
    return link_to("/search", **search.model_dump(exclude={"page"}, exclude_defaults=True) | changes)


def click_link(search: PageSearch, url: str, rank: int) -> str:
    return link_to("/api/click", q=search.q, **search.filters(), url=url, rank=rank)


def source_name(url: str) -> str:
    """A web page's host, or an imported file's name without the folders that it lay in."""
    return re.split("[/?#]", url)[2].rpartition("@")[2] if is_web(url) else file_name(url)


def file_name(url: str) -> str:
    return unquote(url.rstrip("/").rpartition("/")[2])
