"""The scheduler: it gives Scrapy the best address whose site is ready, until a budget is spent."""

import asyncio
import heapq
import math
import time
from collections import defaultdict

import numpy as np
from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from kesou.spiders.component import TICK, Component
from kesou.spiders.fetch import Fetch
from kesou.spiders.frontier import BUSY, WAITING
from kesou.spiders.politeness import Host
from kesou.storage.reasons import Reason
from kesou.transforms.urls import site_of

TICK_SECONDS = 0.1
REPORT_SECONDS = 0.25


class FrontierScheduler(Component, BaseScheduler):
    """A page's request is built only when its address leaves the frontier.

    Requests that callbacks make go before their site's pages. Those for a browser, a pager or a figure count against
    the budget; robots.txt, feeds, redirects and retries do not.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._crawler, self._settings = crawler, self.spider.job.settings.crawl
        self._focus, self._hosts, self._progress = self.spider.focus, self.spider.hosts, self.spider.progress
        # For each site, a heap of the earliest time, the id and the request.
        self._queued: defaultdict[str, list[tuple[float, int, Request]]] = defaultdict(list)
        self._alarm = Request("about:blank")
        # When a request may next be ready; infinity if only an answer can make one so.
        self._wake_at = 0.0
        self._rank_all()

    def open(self, spider: Spider) -> None:
        self._clock = asyncio.create_task(self._keep_time())

    def has_pending_requests(self) -> bool:
        return self._wake_at < math.inf

    def enqueue_request(self, request: Request) -> bool:
        if request is not self._alarm:
            # A middleware may have returned it in place of one in flight, whose callback then never runs.
            self._hosts.release(request.parent_id or -1)
            not_before = -1 if "robots_of" in request.meta else request.meta.get("not_before", 0)
            heapq.heappush(self._queued[site_of(request.url)], (not_before, request.id, request))
            self._wake_at = 0
        return True

    def next_request(self) -> Request | None:
        request, self._wake_at = None, math.inf
        if len(self._hosts.in_flight) >= self._settings.concurrency:
            return None
        try:
            if self._focus.ranking.is_stale():
                self._rank_all(partly=True)
            now = time.monotonic()
            request = self._next_queued(now) or self._next_page(now)
        except Exception as error:
            # The engine would log this and ask again for ever.
            self.spider.fail(error)
        if request:
            self._hosts.acquire(request.id, self._hosts[site_of(request.url)])
        return request

    def close(self, reason: str) -> None:
        if reason == "finished":
            is_left = self._focus.ranking.queues.heads() or len(self._focus.frontier.in_state(BUSY))
            is_spent = self._progress.fetched >= self._settings.max_pages
            limit = "the page budget" if is_spent else "the sites' limits or faults"
            reason = limit if is_left else "the end of the links"
        elif self.spider.stop.is_set():
            # Requests count when they are sent, and those that were cut off will be made again.
            cut_off = len(self._focus.frontier.in_state(BUSY))
            self._progress.fetched = max(self._progress.fetched - cut_off, self._progress.stored)
        self._count()
        self._focus.scorer.save(self.spider.workspace)
        # After an interruption time is short, and the journal already holds everything.
        if not self.spider.stop.is_set():
            self._focus.frontier.unpin_all()
            self._focus.ranking.rank_all()
            self._focus.frontier.save(self.spider.workspace)
        self._progress.stopped_by = reason

    async def _keep_time(self) -> None:
        deadline, reported, engine = time.monotonic() + 60 * self._settings.max_minutes, 0.0, self._crawler.engine
        while not self._progress.stopped_by:
            now = time.monotonic()
            if self.spider.stop.is_set() or now > deadline:
                reason = "an interruption" if self.spider.stop.is_set() else "the time budget"
                self.spider.dynamic.abandon()
                await engine.close_spider_async(reason=reason, mode="fast")
                return
            if now - reported > REPORT_SECONDS:
                reported = now
                self._count()
                self.spider.report(self._progress)
            self._crawler.signals.send_catch_log(TICK)
            # The engine asks by itself only every five seconds, or when it is given a request.
            if self._wake_at <= now and engine.running:
                engine.crawl(self._alarm)
                await asyncio.sleep(0.001)
            await asyncio.sleep(min(self._wake_at - time.monotonic(), TICK_SECONDS))

    def _next_queued(self, now: float) -> Request | None:
        for site, heap in list(self._queued.items()):
            host = self._hosts[site]
            if not host.is_open(now):
                closure = host.put_off or Reason.RETRY_AFTER.of(round(host.ready_at - now))
                for *_, request in heap:
                    self.spider.answer(request, Fetch(request.url, error=closure))
            while heap and host.is_open(now) and self._is_ready(host, now, heap[0][0]):
                request = heap[0][2]
                if "robots_of" in request.meta:
                    return heapq.heappop(heap)[2]
                if robots := self.spider.robots_request(request.url):
                    return robots
                if host.robots[request.url.partition(":")[0]] is None:
                    break
                heapq.heappop(heap)
                if reason := self._focus.scope.prohibition(request.url) or host.robots_refusal(request.url):
                    self.spider.refuse(request, reason)
                elif "answer" not in request.meta and "figure" not in request.meta:
                    if request.callback != self.spider.parse_feed or self._has_budget(host):
                        return request
                elif not self._has_budget(host):
                    self.spider.refuse(request, Reason.NO_BUDGET)
                elif "figure" in request.meta or not request.meta["answer"].done():
                    self._spend(host)
                    return request
            if not heap:
                del self._queued[site]
        return None

    def _next_page(self, now: float) -> Request | None:
        focus, frontier = self._focus, self._focus.frontier
        while (number := self._best_ready(now)) is not None:
            url = frontier.urls[number]
            host = self._hosts[site_of(url)]
            if reason := focus.refusal(number) or host.robots_refusal(url):
                focus.refuse(number, reason)
            elif robots := self.spider.robots_request(url):
                return robots
            else:
                self._spend(host)
                return self.spider.page_request(number)
        return None

    def _best_ready(self, now: float) -> int | None:
        frontier, better_is_coming = self._focus.frontier, False
        for number in self._focus.ranking.queues.heads():
            host = self._hosts[site_of(frontier.urls[number])]
            if not host.is_open(now) or not self._has_budget(host):
                continue
            # Without this, politeness would share a small budget equally between good sites and bad.
            is_worth_it = frontier["priority"][number] >= self._least_priority
            if better_is_coming and not is_worth_it:
                break
            is_held = None in host.robots.values() or host.assembling >= (1 if host.delay else 2)
            if not is_held and self._is_ready(host, now):
                return number
            better_is_coming |= is_worth_it and host.is_prompt(now)
        return None

    def _has_budget(self, host: Host) -> bool:
        return self.spider.budget_left(host) > 0

    def _spend(self, host: Host) -> None:
        self._progress.fetched += 1
        host.pages += 1

    def _is_ready(self, host: Host, now: float, not_before: float = 0) -> bool:
        if not self._hosts.has_room(host):
            return False
        if (free_at := max(host.free_at(), not_before)) > now:
            self._wake_at = min(self._wake_at, free_at)
        return free_at <= now

    def _rank_all(self, partly: bool = False) -> None:
        """Also finds the least priority that the rest of the budget would reach, were all the sites always ready."""
        priorities = self._focus.frontier["priority"][self._focus.ranking.rank_all(partly)]
        left = max(self._settings.max_pages - self._progress.fetched, 1)
        self._least_priority = np.partition(priorities, -left)[-left] if len(priorities) > left else -math.inf

    def _count(self) -> None:
        is_waiting, progress = self._focus.frontier["state"] == WAITING, self._progress
        progress.queued = int((is_waiting & ~self._focus.frontier["was_fetched"]).sum())
        progress.expected = min(progress.fetched + int(is_waiting.sum()), self._settings.max_pages)
