"""Pagers: the links, written or scripted, to the other pages of one list or article."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import urlencode

from kesou.transforms.reading.html import cms
from kesou.transforms.urls import site_of

MAX_LABEL_CHARACTERS = 12
PAGES_AHEAD = 10  # of a scripted pager, as a written one shows
MAX_RECORD_GROUPS = 500
PAGES_IN_A_GROUP = 3  # as JCMS's own script asks for them

_NEXT = r"[下后後]一?[页頁]|next(?: page)?|older posts"
_OTHER = r"[上前]一?[页頁]|[尾末][页頁]|最[后後]一[页頁]|prev(?:ious)?(?: page)?|last"
_LABEL = re.compile(
    rf"\W*(?:(?P<next>{_NEXT})|(?P<other>{_OTHER})|第? ?(?P<number>\d{{1,4}}) ?[页頁]?)\W*|(?P<arrow>[>›»]{{1,2}})",
    re.I,
)
_PAGE_NUMBER = re.compile(
    r"[?&](?:page\w*|p|pn|pg|cp|start)=(\d+)(?=&|$)"
    r"|(?<=\d)-(\d{1,3})-\d+(?=\.html$)"  # Discuz: thread-88-2-1.html
    r"|(?:[_-]p?|(?<=/page)|(?<=/list))(\d{1,3})(?=\.\w+$)"
    r"|(?<=/)(?:page/)?(\d{1,3})/?$",
    re.I,
)
_CALL = re.compile(r"\b(?!void\b)(\w+)\(\s*([^()]*)\)")
_JOINED_ADDRESS = r"""function\s+{}\s*\(\s*(\w+)\s*\)[^}}]*?location(?:\.href)?\s*=\s*["']([^"']*)["']\s*\+\s*\1\b"""
_ADDRESS_END = r"""(?:\s*\+\s*["']([^"']*)["'])?\s*[;}\n]"""
_PARAMETER = re.compile(r"""(\w+)\s*:\s*["']?([^"',]*)""")


def label_type(text: str) -> str | None:
    """next, other, number or arrow, if a link's text is that of a pager's control."""
    match = _LABEL.fullmatch(text)
    return match.lastgroup if match else None


def page_number(url: str) -> tuple[str, int | None]:
    """The address without its page number, and that number: 88_2.html is page 2 of 88.html."""
    if match := _PAGE_NUMBER.search(url):
        before, after = url[: match.start()], url[match.end() :]
        return before + ("?" + after[1:] if after and match[0][0] == "?" else after), int(match[match.lastindex or 0])
    return url, None


def written_pagers(url: str, controls: Iterable[tuple[str, str]]) -> list[str]:
    """The pagers among the links that are labelled like one, given as the label's type and the target."""
    controls = [(label, target) for label, target in controls if site_of(target) == site_of(url)]
    # Manuals label the next chapter "next" too, but its address differs by more than a number.
    own = {url, page_number(url)[0]}
    folder = url.partition("?")[0].rpartition("/")[0]
    patterns = {
        _without_numbers(target)
        for label, target in controls
        if label != "number" and target.startswith(folder) and _is_numbered(target, url)
    }
    return list(
        dict.fromkeys(
            target
            for _, target in controls
            if _without_numbers(target) in patterns or not own.isdisjoint((target, page_number(target)[0]))
        )
    )


def _without_numbers(url: str) -> str:
    return re.sub(r"\d+", "0", url)


def _is_numbered(target: str, url: str) -> bool:
    is_sibling = _without_numbers(target) == _without_numbers(url)
    return is_sibling or page_number(target)[1] is not None or re.search(r"[/=]\d+(?:\.\w+|&.*)?$", target) is not None


def is_call(code: str) -> bool:
    return _CALL.search(code) is not None


def called_address(code: str, scripts: Iterable[str]) -> str | None:
    """The address of a control such as goPage(2), if the function only puts the number into an address."""
    if not (call := _CALL.search(code)) or not (number := call[2].strip("\"' ")).isdecimal():
        return None
    definition = re.compile(_JOINED_ADDRESS.format(call[1]) + _ADDRESS_END)
    found = next(filter(None, map(definition.search, scripts)), None)
    return found and f"{found[2]}{number}{found[3] or ''}"


def scripted_pagers(url: str, scripts: Iterable[str]) -> Iterator[str]:
    """The addresses that a content management system's script would write as a pager."""
    for code in scripts:
        if "createPageHTML" in code and (call := cms.PAGER_CALL.search(code)):
            yield from _numbered_pages(url, call.groupdict())
        elif "countPage" in code and (variables := _variables(cms.PAGER_VARIABLES, code)):
            yield from _numbered_pages(url, variables)


def unread_pager(scripts: Iterable[str]) -> str | None:
    """A call that writes a pager whose addresses `scripted_pagers` cannot tell."""
    calls = (cms.OTHER_PAGER_CALL.search(code) for code in scripts if not cms.PAGER_CALL.search(code))
    return next((call[0] for call in calls if call), None)


def record_groups(scripts: Iterable[str], shown: int) -> Iterator[str]:
    """The addresses of a JCMS list's entries after the `shown` ones."""
    if variables := _variables(cms.PROXY_VARIABLES, "\n".join(scripts)):
        size = PAGES_IN_A_GROUP * int(variables["size"])
        for start in range(shown + 1, int(variables["count"]) + 1, size)[:MAX_RECORD_GROUPS]:
            records = {"startrecord": start, "endrecord": start + size - 1, "perpage": variables["size"]}
            yield f"{variables['proxy']}?{urlencode(records | dict(_PARAMETER.findall(variables['parameters'])))}"


def _variables(patterns: Iterable[re.Pattern[str]], code: str) -> dict[str, str]:
    """The named groups of all the patterns, or nothing if one is not found."""
    variables: dict[str, str] = {}
    for pattern in patterns:
        if not (match := pattern.search(code)):
            return {}
        variables |= match.groupdict()
    return variables


def _numbered_pages(url: str, pager: dict[str, str]) -> Iterator[str]:
    name, extension, count, current = pager["name"], pager["extension"], int(pager["count"]), int(pager["current"])
    is_first = f"/{name}_{current}." not in url
    base = 1 if pager.get("element") or (is_first and current == 1) else 0
    last = count - 1 + base
    if not is_first:
        yield f"{name}.{extension}"
    for number in (*range(current + 1, last)[:PAGES_AHEAD], last):
        if number > current:
            yield f"{name}_{number}.{extension}"
