"""The spider: its callbacks say what each answer means for the frontier and for the raw pages."""

import asyncio
import threading
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import msgspec
import numpy as np
from scrapy import Request, Spider
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from kesou.crawl_policy.site_health import MAX_REDIRECTS
from kesou.inputs.word_lists import read_lexicon
from kesou.spiders.dynamic_pages import DynamicPages, Unfinished
from kesou.spiders.failures import reason_for
from kesou.spiders.feeds import Entry, advertised_feeds, read_feed
from kesou.spiders.fetch import Fetch
from kesou.spiders.figures import FIGURES, Figure, Figures
from kesou.spiders.focus import Focus
from kesou.spiders.frontier import FETCHED, WAITING, Frontier
from kesou.spiders.link_scorer import LinkScorer
from kesou.spiders.page_scorer import PageScorer
from kesou.spiders.politeness import Host, Hosts
from kesou.spiders.process import CrawlProgress, Job
from kesou.spiders.ranking import REVISIT, URGENT
from kesou.spiders.revisits import History, plan_run
from kesou.spiders.robots import Robots
from kesou.spiders.scope import Scope
from kesou.spiders.site_monitor import SiteMonitor, sketch_of
from kesou.storage.deny import deny_file, deny_rules
from kesou.storage.headers import retry_after
from kesou.storage.raw import page_key
from kesou.storage.reasons import Reason, code_of
from kesou.storage.workspace import Workspace
from kesou.transforms.extract.documents import Read
from kesou.transforms.reading.document import Document, Link, Source
from kesou.transforms.reading.extract import read_source
from kesou.transforms.reading.formats import sniff
from kesou.transforms.reading.html.parsing import parse_html
from kesou.transforms.text.analyser import load_analyser
from kesou.transforms.urls import site_of

MAX_SITE_FEEDS = 200
RETRY_SECONDS = 1.5

Output = list[Fetch | Request]


class FocusedSpider(Spider):
    """Each callback is its requests' errback too, since a failure is recorded like an answer."""

    name = "kesou"

    def __init__(self, job: Job, stop: threading.Event, report: Callable[[CrawlProgress], None]) -> None:
        super().__init__()
        self.job, self.stop, self.report, self.progress = job, stop, report, CrawlProgress()
        crawl = job.settings.crawl
        self.workspace = workspace = Workspace(Path(job.root), job.settings)
        self.frontier, self.history = Frontier.load(workspace), History(workspace)
        pages = PageScorer(job.training_set, load_analyser(read_lexicon(workspace)), job.settings.topic)
        self.focus = Focus(self.frontier, LinkScorer.load(workspace), pages, Scope(crawl, job.seeds), crawl)
        self.hosts = Hosts(crawl, set(map(site_of, job.seeds)))
        self.monitor = SiteMonitor(self.focus, self.hosts, self.history, job.run)
        self._deny_stamp: int | None = -1
        self.follow_deny_rules()
        self.fault: BaseException | None = None
        self._answered = 0
        self._problems: dict[str, str] = {}  # a reason, by what it concerns
        self._robots = Robots(self.hosts, self.focus, self.history, job.seeds, self._problems)
        self._feeds: defaultdict[str, set[str]] = defaultdict(set)
        self._asked: Counter[int] = Counter()
        self._failing: set[int] = set()
        self._hops: dict[int, int] = {}
        # Pages are read in a process of their own. Waiting for it in a thread lets it use a second core.
        self._reader = ThreadPoolExecutor(1)
        plan_run(self.focus, self.history, job.seeds, crawl.max_pages, job.refresh)
        self.dynamic, self.figures = DynamicPages(self), Figures(workspace)
        for site, answered_at, headers in self.history.pauses:
            if (left := answered_at + retry_after(headers, answered_at) - time.time()) > 0:
                self.hosts[site].wait(left)
                self._problems[f"http://{site}/"] = Reason.RETRY_AFTER.of(round(left))

    @property
    def user_agent(self) -> str:
        return str(self.settings["USER_AGENT"])

    def follow_deny_rules(self) -> None:
        """`kesou deny` may add a rule during the run."""
        file = deny_file(self.workspace)
        if (stamp := file.stat().st_mtime_ns if file.exists() else None) != self._deny_stamp:
            self._deny_stamp, self.focus.scope.deny = stamp, deny_rules(self.workspace)

    async def start(self) -> AsyncIterator[Request]:
        """The seeds themselves wait in the frontier, behind their sites' robots.txt."""
        for seed in self.job.seeds:
            if self.focus.scope.covers(seed) and (request := self.robots_request(seed)):
                yield request
        for figure in self.figures.wanted(self.focus.scope, self.hosts):
            yield self._figure_request(figure)

    def request(self, url: str, callback: Callable[..., Any], **meta: Any) -> Request:
        return Request(url, callback, errback=callback, meta={"verbatim_url": True, **meta})

    def page_request(self, number: int, **meta: Any) -> Request:
        self.focus.take(number)
        frontier = self.frontier
        if frontier["depth"][number] and (parent := frontier["parent_number"][number]) >= 0:
            meta.setdefault("referrer", frontier.urls[parent])
        is_attachment = frontier["is_attachment"][number] or not frontier["depth"][number]
        return self.request(frontier.urls[number], self.parse, number=number, is_attachment=is_attachment, **meta)

    async def download(self, url: str, page: str, method: str, headers: dict[str, str], body: bytes) -> Fetch:
        """One request on a page's behalf. It takes its turn in the scheduler, and is not stored."""
        if reason := self.focus.scope.prohibition(url):
            return Fetch(url, error=reason)
        answer: asyncio.Future[Fetch] = asyncio.get_running_loop().create_future()
        is_cross_site = site_of(url) != site_of(page)
        request = self.request(url, self.parse_part, referrer=page, answer=answer, is_cross_site=is_cross_site)
        self.crawler.engine.crawl(request.replace(method=method, headers=headers, body=body))
        return await answer

    def budget_left(self, host: Host) -> int:
        return int(min(self.job.settings.crawl.max_pages - self.progress.fetched, host.max_pages - host.pages))

    def robots_request(self, url: str) -> Request | None:
        """None if it has been made."""
        origin = self._robots.begin(url)
        return self.request(f"{origin}/robots.txt", self.parse_robots, robots_of=origin, hops=0) if origin else None

    async def parse(self, result: Response | Failure, **_: Any) -> Output:
        with self._outcome(result) as (request, fetch):
            if (number := request.meta.get("number")) is None or code_of(fetch.error) in (
                Reason.PRIVATE_ADDRESS,
                Reason.DROPPED,
            ):
                self.refuse(request, fetch.problem)
                return []
            self._asked[number] += 1
            self._failing.discard(number)
            visit, requests = self.history.visits.get(fetch.url), []
            if fetch.has_body:
                try:
                    requests = await self._read(request, fetch)
                except Unfinished:
                    return []
            elif fetch.location:
                requests = self._redirect(request, fetch, fetch.location)
            elif fetch.status == 304 and visit and visit.key:
                self.focus.settle(number)
                self.progress.unchanged += 1
                self._answered += 1
            else:
                requests = self._retry(request, fetch, is_stored=bool(visit and visit.key and visit.misses < 2))
            self.monitor.note(fetch)
            self.follow_deny_rules()
            self.progress.failed = len(self._failing)
            self.focus.ranking.note_fetch()
            return [fetch, *requests]

    def parse_part(self, result: Response | Failure) -> None:
        with self._outcome(result) as (request, fetch):
            self.answer(request, fetch)

    async def parse_figure(self, result: Response | Failure) -> Output:
        with self._outcome(result) as (request, fetch):
            figure: Figure = request.meta["figure"]
            if fetch.location and figure.redirects < FIGURES.redirects:
                return [self._figure_request(figure._replace(address=fetch.location, redirects=figure.redirects + 1))]
            await self.figures.keep(figure, fetch)
            return []

    def _figure_request(self, figure: Figure) -> Request:
        meta = {"figure": figure, "referrer": figure.page, "is_attachment": True}
        return self.request(
            figure.address, self.parse_figure, is_cross_site=site_of(figure.address) != site_of(figure.page), **meta
        )

    async def parse_feed(self, result: Response | Failure) -> Output:
        with self._outcome(result) as (_, fetch):
            if fetch.location:
                return [fetch, *self._feed_requests([fetch.location])]
            is_text = "html" in fetch.content_type or "text/plain" in fetch.content_type
            if fetch.has_body and is_text and not self.history.sites[site_of(fetch.url)].pages:
                # A site that gives its only page for a sitemap too may give that for any address.
                await self.document(fetch)
            return [fetch, *self._add_entries(fetch.url, (fetch.has_body and read_feed(fetch.body, fetch.url)) or [])]

    def parse_robots(self, result: Response | Failure) -> Output:
        with self._outcome(result) as (request, fetch):
            meta, origin = request.meta, request.meta["robots_of"]
            # A host that only serves a page's scripts is not one of the library's sites.
            is_recorded = self.frontier.has_site(site_of(origin)) and fetch.error != Reason.PRIVATE_ADDRESS
            if target := self._robots.next_hop(origin, fetch, meta["hops"]):
                requests = [self.request(target, self.parse_robots, robots_of=origin, hops=meta["hops"] + 1)]
            elif self._robots.may_retry(fetch) and "is_retry" not in meta:
                requests = [request.replace(meta=meta | {"is_retry": True})]
            else:
                requests = self._feed_requests(self._robots.settle(origin, fetch))
            return [fetch, *requests] if is_recorded else [*requests]

    def guess_sitemaps(self) -> None:
        """A guess is worth a request only when the links have run out."""
        guesses = self._feed_requests("/".join(seed.split("/")[:3]) + "/sitemap.xml" for seed in self.job.seeds)
        for request in guesses:
            self.crawler.engine.crawl(request)
        if guesses:
            raise DontCloseSpider

    def answer(self, request: Request, fetch: Fetch) -> None:
        """Gives a `download` its result."""
        if (answer := request.meta.get("answer")) and not answer.done():
            answer.set_result(fetch)

    def refuse(self, request: Request, reason: str) -> None:
        self.answer(request, Fetch(request.url, error=reason))
        if (figure := request.meta.get("figure")) and reason != Reason.NO_BUDGET:
            self.figures.give_up(figure)
        if (number := request.meta.get("number")) is not None:
            self.focus.refuse(number, reason)
            self._problems[request.url] = reason

    def fail(self, error: BaseException) -> None:
        self.fault = self.fault or error
        self.stop.set()

    def failed_fetch(self, request: Request, error: BaseException) -> Fetch:
        timeout = request.meta.get("download_timeout", 0)
        return Fetch(request.url, error=reason_for(error, timeout, self.job.settings.crawl.max_megabytes))

    async def closed(self, reason: str) -> None:
        await self.dynamic.close()
        if not self._answered and not self.stop.is_set():
            refusals = ((seed, self.frontier.reasons.get(self.frontier.numbers[seed])) for seed in self.job.seeds)
            url, problem = next((pair for pair in (*self._problems.items(), *refusals) if pair[1]), ("", None))
            if problem:
                self.progress.unfetched = url, problem

    @contextmanager
    def _outcome(self, result: Response | Failure) -> Iterator[tuple[Request, Fetch]]:
        """A request stays in flight until its page has been read, so that the next choice knows that page's links."""
        request: Request = cast("Any", result).request
        if isinstance(result, Response):
            fetch = Fetch.of(request.url, result)
            fetch.error = request.meta.get("obstacle")
        else:
            fetch = self.failed_fetch(request, cast("BaseException", result.value))
        if "number" in request.meta:
            fetch.url = self.frontier.urls[request.meta["number"]]
        try:
            yield request, fetch
        finally:
            self.hosts.release(request.id)

    async def _read(self, request: Request, fetch: Fetch) -> list[Request]:
        number = request.meta["number"]
        self._answered += 1
        filetype = sniff(fetch.body, fetch.content_type, fetch.url) if fetch.body else None
        if filetype is None and (fetch.body or "html" not in fetch.content_type):
            if (entries := read_feed(fetch.body, fetch.url)) is None:
                fetch.error = Reason.NOT_A_DOCUMENT.of(fetch.content_type or "no type")
            self.focus.settle(number, None if entries else 0)
            return self._add_entries(fetch.url, entries or [])
        fetch.is_page = True
        if filetype not in ("html", "txt", "md"):
            # Reading an attachment can take seconds. The build does, and its feedback says how good it was.
            self.focus.settle(number)
            return []
        feeds, document = [], await self.document(fetch)
        if filetype == "html" and not document.forwards_to:
            document = await self.dynamic.complete(request.id, number, fetch, document)
        if fetch.error:
            self._failing.add(number)
            self.focus.settle(number)
            return []
        if document.forwards_to:
            if (target := self._forward(number, fetch, document.forwards_to)) is not None:
                self.focus.ranking.pin(target, URGENT)
            return []
        if not self.frontier["depth"][number]:
            self.focus.pages.add_seed(fetch.url, document, len(self.job.seeds))
            feeds = advertised_feeds(parse_html(fetch.body, fetch.url, fetch.headers)) if filetype == "html" else []
        self.progress.on_topic += self.focus.read(number, document)
        return self._feed_requests(feeds)

    async def document(self, fetch: Fetch) -> Document:
        source = Source(fetch.body, fetch.content_type, fetch.url, fetch.headers, "crawl")
        fields = await asyncio.wrap_future(self._reader.submit(read_source, source))
        fetch.read = Read(page_key(fetch.url, fetch.content_type, fetch.body, fetch.headers), source, fields)
        document = msgspec.convert(fields, Document)
        number = self.frontier.numbers.get(fetch.url)
        fetch.sketch = sketch_of(document, "" if number is None else self.frontier.anchors[number].decode())
        return document

    def _redirect(self, request: Request, fetch: Fetch, location: str) -> list[Request]:
        number, known = request.meta["number"], self.frontier.numbers.get(location, -1)
        # A site may send a visitor round once, to set a cookie.
        is_loop = self._asked[known] > 1 and (known == number or self.frontier["forwards_to"][known] >= 0)
        if is_loop or self._hops.get(number, 0) >= MAX_REDIRECTS:
            fetch.location = None
            fetch.error = Reason.REDIRECT_LOOP if is_loop else Reason.TOO_MANY_REDIRECTS.of(MAX_REDIRECTS)
            return self._retry(request, fetch, is_stored=False)
        target = self._forward(number, fetch, location, may_repeat=True)
        return [] if target is None else [self.page_request(target, referrer=request.meta.get("referrer"))]

    def _forward(self, number: int, fetch: Fetch, url: str, may_repeat: bool = False) -> int | None:
        """The number of the address that a page leads to, if it is to be fetched now."""
        if not self.monitor.note_redirect(number, url):
            fetch.is_page, fetch.sketch, fetch.location = False, None, None
            fetch.error = self._problems[fetch.url] = Reason.SEED_LEADS_AWAY.of(site_of(url))
            self._failing.add(number)
            self.focus.settle(number)
            return None
        frontier, target = self.frontier, self.focus.forward(number, url)
        state, self._hops[target] = frontier["state"][target], self._hops.get(number, 0) + 1
        if self._hops[target] > MAX_REDIRECTS and state == WAITING:
            self.focus.refuse(target, Reason.TOO_MANY_REDIRECTS.of(MAX_REDIRECTS))
        elif state == WAITING or (may_repeat and state == FETCHED and frontier["forwards_to"][target] >= 0):
            return target
        elif reason := frontier.reasons.get(target):
            self._problems[f"{fetch.url}: it leads to {url}"] = reason
        return None

    def _retry(self, request: Request, fetch: Fetch, is_stored: bool) -> list[Request]:
        number = request.meta["number"]
        self._problems.setdefault(fetch.url, fetch.problem)
        self._failing.add(number)
        # One 404 may be a slip of the server's, and a stored page leaves the library only on the second.
        deserves_retry = (fetch.is_missing and is_stored) or fetch.deserves_retry
        if deserves_retry and self._asked[number] < (4 if fetch.status == 429 else 2):
            return [request.replace(meta=request.meta | {"not_before": time.monotonic() + RETRY_SECONDS})]
        self.focus.settle(number, None if fetch.is_transient or (is_stored and not fetch.is_missing) else 0)
        self._answered += fetch.is_missing and (is_stored or bool(self.frontier["depth"][number]))
        return []

    def _feed_requests(self, urls: Iterable[str]) -> list[Request]:
        requests = []
        for url in urls:
            known = self._feeds[site_of(url)]
            if url not in known and len(known) < MAX_SITE_FEEDS and self.focus.scope.covers(url):
                known.add(url)
                requests.append(self.request(url, self.parse_feed))
        return requests

    def _add_entries(self, url: str, entries: list[Entry]) -> list[Request]:
        frontier, now = self.frontier, time.time()
        if pages := {entry.url: entry for entry in entries if not entry.is_sitemap}:
            source = frontier.add(url)
            frontier.set_state(source, FETCHED)
            numbers = self.focus.offer([Link(page.url, page.title) for page in pages.values()], source, 1, 1)
            for number, page in zip(numbers.tolist(), pages.values(), strict=True):
                visit = self.history.visits.get(page.url)
                is_idle = frontier["state"][number] == FETCHED and not self._asked[number]
                if visit and is_idle and visit.last_asked < page.changed_at <= now:
                    self.focus.ranking.pin(number, REVISIT)
            self.focus.ranking.rank(np.unique(numbers))
        return self._feed_requests(entry.url for entry in entries if entry.is_sitemap)
