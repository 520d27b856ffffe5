"""Which addresses the crawl may ask for: the scope that the settings give, and spider traps."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date

import xxhash

from kesou.settings import Crawl
from kesou.storage.reasons import Reason
from kesou.storage.url_patterns import UrlPatterns
from kesou.transforms.reading.document import Document, Link
from kesou.transforms.urls import host_name, is_private, site_of

_NOT_READ = re.compile(
    r"\.(?:gif|svg|ico|avif|psd|mp[34g]|mpeg|m4[av]|wav|wm[av]|og[gv]|flac|aac|avi|mov|mkv"
    r"|flv|webm|rmvb|rm|m3u8|swf|tar|t?gz|bz2|xz|iso|exe|msi|apk|dmg|css|js|woff2?|ttf|otf|eot)$",
    re.I,
)
_PICTURE = re.compile(r"\.(?:png|jpe?g|bmp|webp|tiff?)$", re.I)

# These refusals stand until an ordinary page links to the address.
TRAPPED = (Reason.LINKED_FROM_SOFT_404, Reason.LINKED_FROM_REPEAT, Reason.LINKED_FROM_CALENDAR)


@dataclass(frozen=True)
class TrapLimits:
    """Past these, an address or a page is taken for a spider trap."""

    max_segments: int = 30  # of a path
    max_repeats: int = 3  # of one name in it
    max_parameters: int = 30
    max_aliases: int = 3  # addresses that may give the very same page before its links are no longer followed
    max_calendar_characters: int = 400  # of a calendar page's text
    max_step_characters: int = 4  # of the text of a link to another date


TRAPS = TrapLimits()

_DIGITS = re.compile(r"\d+")
_DATE = re.compile(r"(?i)(?<!\d)(?:19|20)\d\d[-/_]\d\d?(?!\d)|[?&](?:year|month|date|day|week|ym|y)=\d|calendar|rili")
_YEAR = re.compile(r"(?i)[?&](?:year|date|month|ym)=(2\d\d\d)")
_NAME = re.compile(r"[^/]+(?=\.\w+$)|[^/.]+/?$")
# Why a page is a trap, and a test for the links that lead further in.
Trap = tuple[str, Callable[[Link], bool]]


class Scope:
    def __init__(self, settings: Crawl, seeds: Iterable[str]) -> None:
        self._settings = settings
        self._named = set(map(site_of, seeds))
        self._sites = {site.removeprefix("www.") for site in self._named}
        self._allow, self.deny = UrlPatterns(settings.allow), UrlPatterns(settings.deny)
        self._admitted: set[str] = set()
        self._site_rules: dict[str, tuple[str | None, int | None]] = {}

    def widen(self, url: str) -> None:
        """Take in the site that a seed has moved to. That never opens a private address."""
        self._sites.add(site_of(url).removeprefix("www."))
        self._site_rules.clear()

    def admit(self, url: str) -> None:
        """Take in one address, and not its site."""
        self._admitted.add(url)

    def refusal(self, url: str, depth: int, is_attachment: bool = False) -> str | None:
        """Why a page may not be fetched, if it may not."""
        site_refusal, max_depth = self._rules(site_of(url))
        if reason := (None if url in self._admitted else site_refusal) or self.prohibition(url):
            return reason
        # The seeds are the way in, even when only a part of their sites is wanted.
        if not depth:
            return None
        if self._allow and not self._allow.covers(url):
            return Reason.NOT_ALLOWED
        if "?" not in url and (_NOT_READ.search(url) or (not is_attachment and _PICTURE.search(url))):
            return Reason.MEDIA_FILE
        if max_depth is not None and depth > max_depth:
            return Reason.TOO_FAR.of(max_depth)
        return endless_address(url)

    def prohibition(self, url: str) -> str | None:
        """Why no request of any kind may go there."""
        if self._rules(site_of(url))[0] == Reason.PRIVATE_ADDRESS:
            return Reason.PRIVATE_ADDRESS
        return Reason.DENIED if self.deny.covers(url) else None

    def covers(self, url: str) -> bool:
        return not (self._rules(site_of(url))[0] or self.prohibition(url))

    def _rules(self, site: str) -> tuple[str | None, int | None]:
        if site not in self._site_rules:
            max_depth = self._settings.for_site(site).max_depth
            self._site_rules[site] = (
                self._refusal_of(site),
                self._settings.max_depth if max_depth is None else max_depth,
            )
        return self._site_rules[site]

    def _refusal_of(self, site: str) -> str | None:
        scope = self._settings.scope
        if is_private(host_name(site)) and site not in self._named and not self._settings.allow_private:
            return Reason.PRIVATE_ADDRESS
        if scope == "web" or site.removeprefix("www.") in self._sites:
            return None
        if scope == "domains" and site.endswith(tuple(f".{seed}" for seed in self._sites)):
            return None
        return Reason.OUT_OF_SCOPE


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
    is_looping = len(names) - len(set(names)) >= TRAPS.max_repeats and max(Counter(names).values()) > TRAPS.max_repeats
    if is_looping or path.count("/") - 2 > TRAPS.max_segments or query.count("&") > TRAPS.max_parameters:
        return Reason.ENDLESS_ADDRESS
    if query and (year := _YEAR.search(url)) and int(year[1]) > date.today().year + 3:
        return Reason.FAR_FUTURE
    return None


class Traps:
    """Finds links that go on for ever: those of "no such page" pages, calendars, and paths that grow."""

    def __init__(self) -> None:
        self._copies: Counter[int] = Counter()
        self._outlines: set[int] = set()

    def inspect(self, url: str, document: Document) -> Trap | None:
        if document.state == "error_page":
            return Reason.LINKED_FROM_SOFT_404, lambda _: True
        content = "\n".join([document.title, document.text, *(link.anchor for link in document.links)])
        fingerprint = _hash(site_of(url) + content)
        self._copies[fingerprint] += 1
        # Frames, picture pages and pages that a script fills all look alike, but do not lead below themselves.
        if self._copies[fingerprint] > TRAPS.max_aliases:
            folder = url.partition("?")[0].rpartition("/")[0]
            steps = {link.target for link in document.links if _goes_deeper(link.target, url, folder)}
            if steps:
                return Reason.LINKED_FROM_REPEAT, lambda link: link.target in steps
        if document.reason == Reason.CALENDAR or self._only_dates_differ(url, document, content):
            return Reason.LINKED_FROM_CALENDAR, lambda link: _is_calendar_step(link, url)
        return None

    def _only_dates_differ(self, url: str, document: Document, content: str) -> bool:
        if len(document.text) > TRAPS.max_calendar_characters or not _DATE.search(url):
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
    is_bare = len(re.sub(r"[\d\W]|next|prev\w*|month|year", "", link.anchor.lower())) <= TRAPS.max_step_characters
    return is_bare and _DATE.search(link.target) is not None


def _hash(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode(errors="replace"))
