"""Which addresses the crawl may ask for, by the settings and the address alone."""

import re
from collections.abc import Iterable

from kesou.settings import Crawl
from kesou.spiders.addresses import PRIVATE, host_name, is_private
from kesou.spiders.traps import endless_address
from kesou.storage.url_patterns import pattern_regex
from kesou.transforms.urls import site_of

_NOT_READ = re.compile(
    r"\.(?:png|jpe?g|gif|bmp|webp|svg|ico|tiff?|avif|psd|mp[34g]|mpeg|m4[av]|wav|wm[av]|og[gv]|flac|aac|avi|mov|mkv"
    r"|flv|webm|rmvb|rm|m3u8|swf|zip|rar|7z|tar|t?gz|bz2|xz|iso|exe|msi|apk|dmg|css|js|woff2?|ttf|otf|eot)$",
    re.I,
)


class Scope:
    def __init__(self, settings: Crawl, seeds: Iterable[str]) -> None:
        self._settings = settings
        self._named = set(map(site_of, seeds))
        self._sites = {site.removeprefix("www.") for site in self._named}
        self._allow, self._deny = (re.compile(pattern_regex(p) or "(?!)") for p in (settings.allow, settings.deny))
        self._verdicts: dict[str, tuple[str | None, int | None]] = {}

    def widen(self, url: str) -> None:
        """Take in the site that a seed has moved to. That never opens a private address."""
        self._sites.add(site_of(url).removeprefix("www."))
        self._verdicts.clear()

    def refusal(self, url: str, depth: int) -> str | None:
        """Why a page may not be fetched, if it may not."""
        site_refusal, max_depth = self._verdict(site_of(url))
        if reason := site_refusal or self.prohibition(url):
            return reason
        # The seeds are the way in, even when only a part of their sites is wanted.
        if not depth:
            return None
        if self._settings.allow and not self._allow.match(url):
            return "matches nothing in crawl.allow"
        if "?" not in url and _NOT_READ.search(url):
            return "an image, sound, video, archive or program"
        if max_depth is not None and depth > max_depth:
            return f"more than {max_depth} links from a seed (crawl.max_depth)"
        return endless_address(url)

    def prohibition(self, url: str) -> str | None:
        """Why no request of any kind may go there."""
        if self._verdict(site_of(url))[0] == PRIVATE:
            return PRIVATE
        return "matches crawl.deny" if self._deny.match(url) else None

    def covers(self, url: str) -> bool:
        return not (self._verdict(site_of(url))[0] or self.prohibition(url))

    def _verdict(self, site: str) -> tuple[str | None, int | None]:
        if site not in self._verdicts:
            max_depth = self._settings.for_site(site).max_depth
            self._verdicts[site] = self._refusal_of(site), self._settings.max_depth if max_depth is None else max_depth
        return self._verdicts[site]

    def _refusal_of(self, site: str) -> str | None:
        scope = self._settings.scope
        if is_private(host_name(site)) and site not in self._named and not self._settings.allow_private:
            return PRIVATE
        if scope == "web" or site.removeprefix("www.") in self._sites:
            return None
        if scope == "domains" and site.endswith(tuple(f".{seed}" for seed in self._sites)):
            return None
        return "outside the seeds' sites (crawl.scope)"
