"""When each site may next be asked: delays by host and by server address, robots.txt, and backing off."""

import asyncio
import math
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from urllib.request import getproxies, proxy_bypass

from protego import Protego

from kesou.settings import Crawl
from kesou.spiders.addresses import host_name
from kesou.spiders.answers import Answer
from kesou.storage.headers import header

# A site that asks for a longer wait than this does not keep a run from ending.
MAX_WAIT_SECONDS = 300
MAX_RETRY_AFTER_SECONDS = 7 * 86_400
# Failures in a row after which a site is left until the next run. A 500 is usually one page's fault, and counts less.
MAX_FAILURES = 8
PAGE_FAULT = 0.2
SLOW_SECONDS = 2


@dataclass(slots=True)
class Server:
    """One address. Many schools share a district's server."""

    ready_at: float = 0


@dataclass(slots=True)
class Host:
    site: str
    delay: float
    timeout: float
    max_pages: float
    verifies_certificate: bool
    may_be_private: bool
    proxies: dict[str, str]
    server: Server | None = None
    # For each scheme, the rules or why they could not be had.
    robots: dict[str, Protego | str] = field(default_factory=dict)
    awaits_robots: bool = False
    crawl_delay: float = 0
    ready_at: float = 0
    asked_at: float = 0
    busy: int = 0
    pages: int = 0
    failures: float = 0
    # Why it is left until the next run.
    put_off: str | None = None

    def free_at(self) -> float:
        return max(self.ready_at, self.server.ready_at if self.server else 0)

    def is_open(self, now: float) -> bool:
        return not self.put_off and self.ready_at - now <= max(MAX_WAIT_SECONDS, self.delay)

    def is_prompt(self, now: float) -> bool:
        """Whether it will soon take another request, so that the budget can be saved for it."""
        is_late = self.busy and now - self.asked_at > SLOW_SECONDS
        return not is_late and not self.failures and self.ready_at - now <= self.delay

    def wait(self, seconds: float) -> None:
        self.ready_at = max(self.ready_at, time.monotonic() + seconds)

    def note_request(self) -> None:
        self.asked_at = time.monotonic()
        if self.server:
            self.server.ready_at = self.asked_at + self.delay

    def note_answer(self, answer: Answer) -> None:
        # Counting from the answer gives a slow server more rest.
        self.wait(max(self.delay, self.crawl_delay))
        if not answer.may_pass:
            self.failures = 0
            return
        self.failures += PAGE_FAULT if answer.status == 500 else 1
        if answer.status != 500:
            self.wait(retry_after(answer.headers, time.time()) or min(max(self.delay, 0.05) * 2**self.failures, 30))
        if self.failures >= MAX_FAILURES:
            self.put_off = answer.problem


class Hosts(dict[str, Host]):
    """Each site's manners, made when it is first needed."""

    def __init__(self, settings: Crawl, seed_sites: set[str]) -> None:
        self._settings, self._seed_sites = settings, seed_sites
        self._servers: dict[str, Server] = {}
        proxies = getproxies()
        self._proxies = {s: p if "://" in p else f"http://{p}" for s in ("http", "https") if (p := proxies.get(s))}

    def __missing__(self, site: str) -> Host:
        crawl, own = self._settings, self._settings.for_site(site)
        max_pages = crawl.max_site_pages if own.max_pages is None else own.max_pages
        self[site] = Host(
            site,
            crawl.delay if own.delay is None else own.delay,
            own.timeout or crawl.timeout,
            math.inf if max_pages is None else max_pages,
            own.verify_certificate,
            crawl.allow_private or site in self._seed_sites,
            {} if not self._proxies or proxy_bypass(site) else self._proxies,
        )
        return self[site]

    def has_room(self, host: Host) -> bool:
        """A throttled site takes one request at a time. Others take a share, which grows as the site proves well."""
        if host.delay or host.crawl_delay or host.failures or host.awaits_robots:
            return not host.busy
        share = self._settings.concurrency // min(len(self), 4)
        # Few at first, since what the first pages say decides how a small budget is best spent.
        return host.busy < max(1, min(share, host.pages // 8))

    async def take_turn(self, host: Host, scheme: str) -> None:
        """Wait until a request that no queue holds, such as the first for robots.txt, may go."""
        await self._locate(host, scheme)
        while (seconds := host.free_at() - time.monotonic()) > 0:
            await asyncio.sleep(seconds)
        host.note_request()

    async def _locate(self, host: Host, scheme: str) -> None:
        """Find the server that a host shares with others. Behind a proxy nothing is looked up."""
        if host.server or not host.delay or scheme in host.proxies:
            return
        with suppress(OSError, UnicodeError):
            found = await asyncio.get_running_loop().getaddrinfo(host_name(host.site), None)
            host.server = self._servers.setdefault(min(str(address[4][0]) for address in found), Server())


def retry_after(headers: bytes, answered_at: float) -> float:
    """The seconds that Retry-After asks for, given as a number or a date; 0 if there is none."""
    value = header(headers, b"retry-after").decode("latin-1").strip()
    try:
        seconds = int(value) if value.isdecimal() else parsedate_to_datetime(value).timestamp() - answered_at
    except (ValueError, OverflowError):
        return 0
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)
