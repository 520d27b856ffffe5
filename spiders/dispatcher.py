"""The crawl's loop: it hands the best address of a site that is ready to the downloader, until a budget is spent."""

import asyncio
import heapq
import math
import threading
import time
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

import numpy as np

from kesou.inputs.word_lists import read_lexicon
from kesou.spiders.addresses import PRIVATE
from kesou.spiders.agenda import draw_up
from kesou.spiders.answers import Answer, Download
from kesou.spiders.focus import Focus
from kesou.spiders.frontier import WAITING, Frontier
from kesou.spiders.history import History
from kesou.spiders.link_scorer import LinkScorer
from kesou.spiders.outcomes import Outcomes
from kesou.spiders.politeness import Host, Hosts, retry_after
from kesou.spiders.process import CrawlProgress, Job
from kesou.spiders.ranking import URGENT
from kesou.spiders.recorder import Recorder
from kesou.spiders.robots import DISALLOWED, fetch_robots
from kesou.storage.sites import next_step
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.html.parsing import ROBOT_NAME
from kesou.transforms.text.analyser import load_analyser
from kesou.transforms.urls import normalise_url, site_of

TICK_SECONDS = 0.1
REPORT_SECONDS = 0.25


class Dispatcher:
    def __init__(self, job: Job, stop: threading.Event, report: Callable[[CrawlProgress], None]) -> None:
        self.settings, self._seeds, self._stop, self._report = job.settings.crawl, job.seeds, stop, report
        self._workspace = workspace = Workspace(Path(job.root), job.settings)
        self._frontier, history = Frontier.load(workspace), History(workspace)
        analyser = load_analyser(read_lexicon(workspace))
        self._focus = Focus(
            self._frontier, LinkScorer.load(workspace), job.training_set, analyser, job.settings, job.seeds
        )
        draw_up(self._focus, history, job.seeds, self.settings.max_pages, job.refresh)
        self._recorder = Recorder(workspace, self._frontier, job.run)
        self._outcomes = Outcomes(self._focus, history, self._recorder, len(job.seeds))
        self._progress = self._outcomes.progress
        self._hosts = Hosts(self.settings, set(map(site_of, job.seeds)))
        for site, answered_at, headers in history.pauses:
            if (left := answered_at + retry_after(headers, answered_at) - time.time()) > 0:
                self._hosts[site].wait(left)
                self._outcomes.note_problem(f"http://{site}/", f"its Retry-After asks for {left:.0f} s more")
        self._tasks: set[asyncio.Task[None]] = set()
        self._unprobed = {"/".join(seed.split("/")[:3]) + "/sitemap.xml" for seed in job.seeds}
        self._rank_all()

    async def run(self, download: Download) -> None:
        self._download = download
        deadline, reported = time.monotonic() + 60 * self.settings.max_minutes, -math.inf
        while not (stopped_by := self._interruption(deadline)):
            if time.monotonic() - reported > REPORT_SECONDS:
                reported = time.monotonic()
                self._tell()
            self._recorder.save_if_due()
            wake_at = self._start_requests()
            if not self._tasks and wake_at == math.inf:
                stopped_by = self._exhaustion()
                break
            seconds = min(max(wake_at - time.monotonic(), 0.001), TICK_SECONDS)
            if not self._tasks:
                await asyncio.sleep(seconds)
                continue
            done, _ = await asyncio.wait(self._tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            self._tasks -= done
            for task in done:
                task.result()
        self._finish(stopped_by)

    def _interruption(self, deadline: float) -> str | None:
        return "an interruption" if self._stop.is_set() else "the time budget" if time.monotonic() > deadline else None

    def _exhaustion(self) -> str:
        if not self._focus.ranking.queues.heads():
            return "the end of the links"
        return "the page budget" if self._progress.fetched >= self.settings.max_pages else "the sites' limits or faults"

    def _start_requests(self) -> float:
        """Start all that may start now. Returns when something else may, or infinity if only an answer can tell."""
        outcomes, now = self._outcomes, time.monotonic()
        while outcomes.second_tries and outcomes.second_tries[0][0] <= now:
            number = heapq.heappop(outcomes.second_tries)[1]
            outcomes.paid.add(number)
            self._focus.ranking.pin(number, URGENT + 1)
        self._wake_at = outcomes.second_tries[0][0] if outcomes.second_tries else math.inf
        while len(self._tasks) < self.settings.concurrency and (self._start_feed(now) or self._start_page(now)):
            pass
        if not self._tasks and self._wake_at == math.inf and self._unprobed:
            # A guess is worth a request only when the links have run out.
            for url in sorted(self._unprobed):
                outcomes.add_feed(url)
            self._unprobed.clear()
            return now
        return self._wake_at

    def _start_page(self, now: float) -> bool:
        """Deal with the best address whose site is ready. Returns whether there was one."""
        frontier, paid = self._frontier, self._outcomes.paid
        better_is_coming = False
        for number in self._focus.ranking.queues.heads():
            url = frontier.urls[number]
            host = self._hosts[site_of(url)]
            if not host.is_open(now) or not (number in paid or self._has_budget(host)):
                continue
            # Without this, politeness would share a small budget equally between good sites and bad.
            is_worth_it = frontier["priority"][number] >= self._least_priority
            if better_is_coming and not is_worth_it:
                break
            if not self._is_ready(host, now):
                better_is_coming |= is_worth_it and host.is_prompt(now)
                continue
            if reason := self._focus.refusal(number) or self._robots_refusal(url, host):
                self._focus.refuse(number, reason)
            elif not self._start_robots(url, host):
                if number not in paid:
                    self._progress.fetched += 1
                    host.pages += 1
                paid.discard(number)
                self._focus.take(number)
                self._start(host, self._fetch_page(number, host))
            return True
        return False

    def _start_feed(self, now: float) -> bool:
        for site, urls in list(self._outcomes.feeds.items()):
            host = self._hosts[site]
            if not urls or not host.is_open(now) or not self._has_budget(host):
                del self._outcomes.feeds[site]
            elif self._is_ready(host, now):
                if self._robots_refusal(urls[0], host):
                    urls.popleft()
                elif not self._start_robots(urls[0], host):
                    self._start(host, self._fetch_feed(urls.popleft(), host))
                return True
        return False

    def _has_budget(self, host: Host) -> bool:
        return self._progress.fetched < self.settings.max_pages and host.pages < host.max_pages

    def _is_ready(self, host: Host, now: float) -> bool:
        if not self._hosts.has_room(host):
            return False
        if (free_at := host.free_at()) > now:
            self._wake_at = min(self._wake_at, free_at)
        return free_at <= now

    def _robots_refusal(self, url: str, host: Host) -> str | None:
        rules = host.robots.get(url.partition(":")[0])
        if isinstance(rules, str):
            return rules
        return DISALLOWED if rules and not rules.can_fetch(url, ROBOT_NAME) else None

    def _start_robots(self, url: str, host: Host) -> bool:
        scheme = url.partition(":")[0]
        if is_needed := scheme not in host.robots:
            host.awaits_robots = True
            self._start(host, self._fetch_robots(scheme, host))
        return is_needed

    def _start(self, host: Host, work: Coroutine[Any, Any, None]) -> None:
        async def run() -> None:
            await work
            host.busy -= 1

        host.busy += 1
        host.note_request()
        self._tasks.add(asyncio.create_task(run()))

    async def _ask(self, url: str, host: Host, conditions: dict[str, str] | None = None) -> Answer:
        answer = await self._download(url, host, conditions or {})
        host.note_answer(answer)
        return answer

    async def _fetch_page(self, number: int, host: Host) -> None:
        answer = await self._ask(self._frontier.urls[number], host, self._outcomes.conditions(number))
        if answer.error == PRIVATE:
            self._focus.refuse(number, PRIVATE)
            return
        await self._outcomes.page(number, answer)
        if self._focus.ranking.note_fetch():
            self._rank_all(in_haste=True)

    async def _fetch_feed(self, url: str, host: Host) -> None:
        answer = await self._ask(url, host)
        self._recorder.note(answer)
        self._outcomes.feed(answer)

    async def _fetch_robots(self, scheme: str, host: Host) -> None:
        async def ask(url: str) -> Answer | None:
            other = self._hosts[site_of(url)]
            if not other.is_open(time.monotonic()) or (other is not host and self._focus.scope.prohibition(url)):
                return None
            await self._hosts.take_turn(other, url.partition(":")[0])
            answer = await self._ask(url, other)
            if answer.error != PRIVATE:
                self._recorder.note(answer)
            return answer

        origin = f"{scheme}://{host.site}"
        rules = await fetch_robots(origin, ask)
        host.awaits_robots = False
        if isinstance(rules, str):
            self._outcomes.note_problem(f"{origin}/", rules)
            # A stray link by the other scheme, which the site may not serve at all, must not stop the rest.
            if rules != PRIVATE and not host.robots and self._is_main_scheme(origin):
                host.put_off = rules
            host.robots[scheme] = rules if rules == PRIVATE else f"put off until the next run: {rules}"
            host.failures = 0
        else:
            host.robots[scheme] = rules
            host.crawl_delay = max(host.crawl_delay, rules.crawl_delay(ROBOT_NAME) or 0)
            host.wait(host.crawl_delay)
            for url in filter(None, (normalise_url(sitemap, origin) for sitemap in rules.sitemaps)):
                self._outcomes.add_feed(url)

    def _is_main_scheme(self, origin: str) -> bool:
        own_seeds = [seed for seed in self._seeds if site_of(seed) == site_of(origin)]
        return all(seed.startswith(origin) for seed in own_seeds)

    def _rank_all(self, in_haste: bool = False) -> None:
        """Also finds the least priority that the rest of the budget would reach, were all the sites always ready."""
        priorities = self._frontier["priority"][self._focus.ranking.rank_all(in_haste)]
        left = max(self.settings.max_pages - self._progress.fetched, 1)
        self._least_priority = np.partition(priorities, -left)[-left] if len(priorities) > left else -math.inf

    def _tell(self) -> None:
        self._progress.queued = int(((self._frontier["state"] == WAITING) & ~self._frontier["was_fetched"]).sum())
        self._report(self._progress)

    def _finish(self, stopped_by: str) -> None:
        for task in self._tasks:
            task.cancel()
        self._recorder.close()
        self._focus.scorer.save(self._workspace)
        self._frontier["pin"][:] = np.nan
        self._focus.ranking.rank_all()
        self._frontier.save(self._workspace)
        self._progress.stopped_by = stopped_by
        if not self._outcomes.answered and not self._stop.is_set():
            self._progress.error = self._failure()
        self._tell()

    def _failure(self) -> str | None:
        refusals = ((seed, self._frontier.reasons.get(self._frontier.numbers[seed])) for seed in self._seeds)
        url, problem = self._outcomes.first_problem or next((pair for pair in refusals if pair[1]), ("", None))
        return problem and f"Nothing could be fetched. {url}: {problem}. {next_step(problem, site_of(url))}"
