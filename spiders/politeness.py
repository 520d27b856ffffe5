"""When each site may next be asked: delays by host and by server address, robots.txt, and backing off."""

import asyncio
import math
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from string import punctuation
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

from protego import Protego

from kesou.settings import Crawl, Render
from kesou.spiders.fetch import Fetch
from kesou.storage.headers import retry_after
from kesou.storage.reasons import Reason
from kesou.transforms.reading.html.parsing import ROBOT_NAME
from kesou.transforms.urls import host_name, is_private
from kesou.user_files import decode


@dataclass(frozen=True)
class Patience:
    """How long a run bears with a slow or failing site."""

    max_wait_seconds: float = 300  # a site that asks for a longer wait does not keep a run from ending
    max_failures: int = 8  # in a row, after which a site is left until the next run
    page_fault: float = 0.2  # what a 500 counts as, since it is usually one page's fault
    slow_seconds: float = 2  # an answer that takes longer has no budget saved for its site


PATIENCE = Patience()

MAX_ROBOTS_BYTES = 512 << 10

_ROBOT_VERSION = re.compile(rf"(?im)^([ \t]*user-agent[ \t]*:[ \t]*{ROBOT_NAME})/.*")
_CHINESE_RULE = re.compile(r"(?im)^[ \t]*(?:dis)?allow[ \t]*:[ -~]*[^\x00-\x7f][^\r\n]*")


@dataclass(slots=True)
class Server:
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
    render: Render
    is_private: bool  # by its name, or by an address that was connected to
    server: Server | None = None  # many schools share a district's
    # For each scheme: the rules of robots.txt, why they could not be had, or None while they are being fetched.
    robots: dict[str, Protego | str | None] = field(default_factory=dict)
    crawl_delay: float = 0
    ready_at: float = 0
    asked_at: float = 0
    busy: int = 0
    assembling: int = 0  # its pages that are being drawn or paged through
    pages: int = 0
    failures: float = 0
    put_off: str | None = None  # why it is left until the next run

    def free_at(self) -> float:
        return max(self.ready_at, self.server.ready_at if self.server else 0)

    def is_open(self, now: float) -> bool:
        return not self.put_off and self.ready_at - now <= max(PATIENCE.max_wait_seconds, self.delay)

    def is_prompt(self, now: float) -> bool:
        """Whether it will soon take another request, so that the budget can be saved for it."""
        is_late = self.busy and now - self.asked_at > PATIENCE.slow_seconds
        return not is_late and not self.failures and self.ready_at - now <= self.delay

    def robots_refusal(self, url: str) -> str | None:
        rules = self.robots.get(url.partition(":")[0])
        if isinstance(rules, str):
            return rules
        return Reason.DISALLOWED if rules and not rules.can_fetch(url, ROBOT_NAME) else None

    def obey(self, scheme: str, robots_txt: bytes) -> Protego:
        text = _ROBOT_VERSION.sub(r"\1", decode(robots_txt[:MAX_ROBOTS_BYTES]))
        # An address is escaped in UTF-8 or in GBK, whichever the file is in, so a rule in Chinese is read both ways.
        text = _CHINESE_RULE.sub(lambda rule: f"{rule[0]}\n{quote(rule[0], punctuation + ' ', 'gb18030')}", text)
        rules = self.robots[scheme] = Protego.parse(text)
        self.crawl_delay = max(self.crawl_delay, rules.crawl_delay(ROBOT_NAME) or 0)
        # No run waits that long, so counting from robots.txt would leave the site without a page in every run.
        self.wait(0 if self.is_slow() else self.crawl_delay)
        return rules

    def is_slow(self) -> bool:
        """Whether its Crawl-delay is longer than a run will wait."""
        return self.crawl_delay > max(PATIENCE.max_wait_seconds, self.delay)

    def wait(self, seconds: float) -> None:
        self.ready_at = max(self.ready_at, time.monotonic() + seconds)

    def note_request(self) -> None:
        self.asked_at = time.monotonic()
        if self.server:
            self.server.ready_at = self.asked_at + self.delay

    def note_answer(self, fetch: Fetch) -> None:
        # Counting from the answer gives a slow server more rest.
        self.wait(max(self.delay, self.crawl_delay))
        if not fetch.is_transient:
            self.failures = 0
            return
        self.failures += PATIENCE.page_fault if fetch.status == 500 else 1
        if fetch.status != 500:
            self.wait(retry_after(fetch.headers, time.time()) or min(max(self.delay, 0.05) * 2**self.failures, 30))
        if self.failures >= PATIENCE.max_failures:
            self.put_off = fetch.problem


class Hosts(dict[str, Host]):
    """Each site's state, made when it is first needed, and the requests in flight."""

    def __init__(self, settings: Crawl, seed_sites: set[str]) -> None:
        self._settings, self._seed_sites = settings, seed_sites
        self._servers: dict[str, Server] = {}
        self.in_flight: dict[int, Host] = {}  # by the request's id, from when it is sent until its callback returns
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
            own.render or crawl.render,
            is_private(host_name(site)),
        )
        return self[site]

    def has_room(self, host: Host) -> bool:
        """A throttled site takes one request at a time. Others take a share, which grows as the site proves well."""
        if host.delay or host.crawl_delay or host.failures:
            return not host.busy
        share = self._settings.concurrency // min(len(self), 4)
        # Few at first, since what the first pages say decides how a small budget is best spent.
        return host.busy < max(1, min(share, host.pages // 8))

    def acquire(self, request_id: int, host: Host) -> None:
        self.in_flight[request_id] = host
        host.busy += 1
        host.note_request()

    def release(self, request_id: int) -> None:
        if host := self.in_flight.pop(request_id, None):
            host.busy -= 1

    async def join_server(self, host: Host) -> None:
        """Find the server that a host shares with others, and wait for its delay."""
        with suppress(OSError, UnicodeError):
            found = await asyncio.get_running_loop().getaddrinfo(host_name(host.site), None)
            host.server = self._servers.setdefault(min(str(address[4][0]) for address in found), Server())
        while (seconds := host.free_at() - time.monotonic()) > 0:
            await asyncio.sleep(seconds)
        host.note_request()
