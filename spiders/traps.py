"""Links that go on for ever: those of "no such page" pages, calendars, and paths that grow at each step."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import date

import xxhash

from kesou.transforms.reading.document import CALENDAR, Document
from kesou.transforms.reading.html.outlinks import Link
from kesou.transforms.urls import site_of

# A refusal that begins so stands until an ordinary page links to the address.
TRAP = "linked only from"
MAX_SEGMENTS = 30
MAX_REPEATS = 3
MAX_PARAMETERS = 30
# How many addresses may give the very same page before its links are no longer followed.
MAX_ALIASES = 3
MAX_CALENDAR_CHARACTERS = 400
MAX_STEP_CHARACTERS = 4

_DIGITS = re.compile(r"\d+")
_DATE = re.compile(r"(?i)(?<!\d)(?:19|20)\d\d[-/_]\d\d?(?!\d)|[?&](?:year|month|date|day|week|ym|y)=\d|calendar|rili")
_YEAR = re.compile(r"(?i)[?&](?:year|date|month|ym)=(2\d\d\d)")
_NAME = re.compile(r"[^/]+(?=\.\w+$)|[^/.]+/?$")


def shape_of(url: str) -> str:
    """What addresses made by one template share: the folder, the suffix and the parameters' names."""
    site = site_of(url)
    path, _, query = url.partition(site)[2].partition("?")
    if query:
        return f"{site}{_DIGITS.sub('0', path)}?{re.sub('=[^&]*', '', _DIGITS.sub('0', query))}"
    return site + _DIGITS.sub("0", _NAME.sub("*", path[-200:], 1))


def endless_address(url: str) -> str | None:
    path, _, query = url.partition("?")
    # Numbers repeat in honest paths, as in /1/1/1/1.html.
    names = [segment for segment in path.split("/")[3:] if not segment.isdecimal()]
    is_looping = len(names) - len(set(names)) >= MAX_REPEATS and max(Counter(names).values()) > MAX_REPEATS
    if is_looping or path.count("/") - 2 > MAX_SEGMENTS or query.count("&") > MAX_PARAMETERS:
        return "an address that grows without end"
    if query and (year := _YEAR.search(url)) and int(year[1]) > date.today().year + 3:
        return "a calendar's far future"
    return None


class Traps:
    """Remembers what this run's pages looked like."""

    def __init__(self) -> None:
        self._copies: Counter[int] = Counter()
        self._outlines: set[int] = set()

    def inspect(self, url: str, document: Document) -> tuple[str, Callable[[Link], bool]] | None:
        """If the page is a trap: why, and a test for the links that lead further in."""
        if document.state == "error_page":
            return f'{TRAP} a "no such page" page', lambda _: True
        content = "\n".join([document.title, document.text, *(link.anchor for link in document.links)])
        fingerprint = _hash(site_of(url) + content)
        self._copies[fingerprint] += 1
        # Frames, picture pages and pages that a script fills all look alike, but do not lead below themselves.
        if self._copies[fingerprint] > MAX_ALIASES:
            folder = url.partition("?")[0].rpartition("/")[0]
            steps = {link.target for link in document.links if _goes_deeper(link.target, url, folder)}
            if steps:
                return f"{TRAP} a page that many addresses repeat", lambda link: link.target in steps
        if document.reason == CALENDAR or self._only_dates_differ(url, document, content):
            return f"{TRAP} a calendar", lambda link: _is_calendar_step(link, url)
        return None

    def _only_dates_differ(self, url: str, document: Document, content: str) -> bool:
        if len(document.text) > MAX_CALENDAR_CHARACTERS or not _DATE.search(url):
            return False
        outline = _hash(shape_of(url) + re.sub(r"[\d\s]+", "", content))
        is_known = outline in self._outlines
        self._outlines.add(outline)
        return is_known


def _goes_deeper(target: str, url: str, folder: str) -> bool:
    is_same_script = "?" in target and target.partition("?")[0] == url.partition("?")[0]
    return is_same_script or (target.startswith(folder) and target.count("/") > url.count("/") > 3)


def _is_calendar_step(link: Link, url: str) -> bool:
    if _DIGITS.sub("0", link.target) == _DIGITS.sub("0", url):
        return True
    is_bare = len(re.sub(r"[\d\W]|next|prev\w*|month|year", "", link.anchor.lower())) <= MAX_STEP_CHARACTERS
    return is_bare and _DATE.search(link.target) is not None


def _hash(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode(errors="replace"))
