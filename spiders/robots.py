"""What the answer for robots.txt means. By RFC 9309 a missing file allows all, and an unreachable one nothing."""

import time
from dataclasses import dataclass

from kesou.spiders.fetch import Fetch
from kesou.spiders.focus import Focus
from kesou.spiders.politeness import Hosts
from kesou.spiders.ranking import LAST
from kesou.spiders.revisits import History
from kesou.storage.reasons import Reason
from kesou.storage.wordings import worded
from kesou.transforms.urls import normalise_url, site_of

MAX_REDIRECTS = 5
# A longer Crawl-delay could be broken by starting another run.
MAX_RESTART_SECONDS = 5


@dataclass(frozen=True)
class Robots:
    """An origin is a scheme and a site, as in `https://school.example`."""

    hosts: Hosts
    focus: Focus
    history: History
    seeds: list[str]
    problems: dict[str, str]  # a reason, by what it concerns; added to

    def begin(self, url: str) -> str | None:
        """The address's origin, the first time that its file is needed."""
        scheme, host = url.partition(":")[0], self.hosts[site_of(url)]
        if scheme in host.robots:
            return None
        host.robots[scheme] = None
        return f"{scheme}://{host.site}"

    def next_hop(self, origin: str, fetch: Fetch, hops: int) -> str | None:
        if not (target := fetch.location) or hops >= MAX_REDIRECTS:
            return None
        is_allowed = site_of(target) == site_of(origin) or not self.focus.scope.prohibition(target)
        return target if is_allowed and self._is_open(target) else None

    def may_retry(self, fetch: Fetch) -> bool:
        return fetch.deserves_retry and self._is_open(fetch.url)

    def settle(self, origin: str, fetch: Fetch) -> list[str]:
        """Take this as the last answer. Returns the sitemaps to ask for."""
        if fetch.status and not fetch.is_transient:
            return self._obey(origin, fetch)
        self._put_off(origin, fetch)
        return []

    def _is_open(self, url: str) -> bool:
        return self.hosts[site_of(url)].is_open(time.monotonic())

    def _obey(self, origin: str, fetch: Fetch) -> list[str]:
        host, frontier = self.hosts[site_of(origin)], self.focus.frontier
        sitemaps = host.obey(origin.partition(":")[0], fetch.body if fetch.has_body else b"").sitemaps
        if host.crawl_delay > MAX_RESTART_SECONDS:
            asked = (visit.last_asked for url, visit in self.history.visits.items() if _is_page_of(url, host.site))
            host.wait(min(max(asked, default=0) - time.time(), 0) + host.crawl_delay)
        if not host.is_slow():
            return list(filter(None, (normalise_url(url, origin) for url in sitemaps)))
        fetch.error = self.problems[f"{origin}/"] = Reason.CRAWL_DELAY.of(f"{host.crawl_delay:g}")
        # Its one request a run should not go to the same seed every time.
        for seed in self.seeds:
            if site_of(seed) == host.site and frontier["was_fetched"][number := frontier.numbers[seed]]:
                self.focus.ranking.pin(number, LAST)
        return []

    def _put_off(self, origin: str, fetch: Fetch) -> None:
        host, reason = self.hosts[site_of(origin)], fetch.problem
        self.problems[f"{origin}/robots.txt" if fetch.status else f"{origin}/"] = reason
        if reason != Reason.PRIVATE_ADDRESS:
            # A stray link by the other scheme, which the site may not serve at all, must not stop the rest.
            seeds = (seed for seed in self.seeds if site_of(seed) == host.site)
            if len(host.robots) == 1 and all(seed.startswith(origin) for seed in seeds):
                host.put_off = reason
            reason = Reason.PUT_OFF.of(worded(reason) + (" for robots.txt" if fetch.status else ""))
        host.robots[origin.partition(":")[0]], host.failures = reason, 0


def _is_page_of(url: str, site: str) -> bool:
    return site_of(url) == site and not url.endswith("/robots.txt")
