"""What each kind of answer means for the record and for the frontier."""

import asyncio
import heapq
import time
from collections import Counter, defaultdict, deque
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from kesou.spiders.answers import Answer
from kesou.spiders.feeds import Entry, advertised_feeds, read_feed
from kesou.spiders.focus import Focus
from kesou.spiders.frontier import FETCHED, WAITING
from kesou.spiders.history import History
from kesou.spiders.process import CrawlProgress
from kesou.spiders.ranking import REVISIT, URGENT
from kesou.spiders.recorder import Recorder
from kesou.transforms.reading.document import Document
from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.formats import sniff
from kesou.transforms.reading.html.outlinks import Link
from kesou.transforms.reading.html.parsing import parse_html
from kesou.transforms.urls import site_of

MAX_REDIRECTS = 10
MAX_SITE_FEEDS = 200
SECOND_TRY_SECONDS = 1.5


class Outcomes:
    def __init__(self, focus: Focus, history: History, recorder: Recorder, seeds: int) -> None:
        self._focus, self._frontier, self._history, self._recorder = focus, focus.frontier, history, recorder
        self._seeds = seeds
        self.progress = CrawlProgress()
        self.answered = 0
        self.first_problem: tuple[str, str] | None = None
        # Addresses that finish a fetch that the budget has paid for: redirects' targets and second tries.
        self.paid: set[int] = set()
        self.second_tries: list[tuple[float, int]] = []
        self.feeds: defaultdict[str, deque[str]] = defaultdict(deque)
        self._known_feeds: defaultdict[str, set[str]] = defaultdict(set)
        self._asked: Counter[int] = Counter()
        self._failing: set[int] = set()
        self._hops: dict[int, int] = {}
        # Pages are read in a process of their own. Waiting for it in a thread lets it use a second core.
        self._reader = ThreadPoolExecutor(1)

    def conditions(self, number: int) -> dict[str, str]:
        """A 304 has no links, so a page is asked for whole until the frontier has read it."""
        visit = self._history.visits.get(self._frontier.urls[number])
        return visit.conditions if visit and visit.key and self._frontier["was_fetched"][number] else {}

    async def page(self, number: int, answer: Answer) -> None:
        self._asked[number] += 1
        self._failing.discard(number)
        visit = self._history.visits.get(answer.url)
        if answer.has_body:
            await self._body(number, answer, visit.key if visit else None)
        elif answer.location:
            self._redirect(number, answer, answer.location)
        elif answer.status == 304 and visit and visit.key:
            self._recorder.note(answer)
            self._focus.settle(number)
            self.progress.unchanged += 1
            self.answered += 1
        else:
            self._failure(number, answer, is_stored=bool(visit and visit.key and visit.misses < 2))
        self.progress.failed = len(self._failing)

    def add_feed(self, url: str) -> None:
        known = self._known_feeds[site_of(url)]
        if url not in known and len(known) < MAX_SITE_FEEDS and self._focus.scope.covers(url):
            known.add(url)
            self.feeds[site_of(url)].append(url)

    def feed(self, answer: Answer) -> None:
        if answer.location:
            self.add_feed(answer.location)
        elif answer.has_body and (entries := read_feed(answer.body, answer.url)):
            self._list(answer.url, entries)

    async def _body(self, number: int, answer: Answer, stored_key: int | None) -> None:
        self.answered += 1
        filetype = sniff(answer.body, answer.content_type, answer.url) if answer.body else None
        if filetype is None and (answer.body or "html" not in answer.content_type):
            if (entries := read_feed(answer.body, answer.url)) is None:
                answer.error = f"not a document that Kesou reads ({answer.content_type or 'no type'})"
            self._recorder.note(answer)
            self._focus.settle(number, None if entries else 0)
            self._list(answer.url, entries or [])
            return
        if filetype in ("html", "txt", "md"):
            page = (answer.body, answer.content_type, answer.url, answer.headers)
            self._text(number, answer, await asyncio.wrap_future(self._reader.submit(read_document, *page)))
        else:
            # Reading an attachment can take seconds. The build does, and its feedback says how good it was.
            self._focus.settle(number)
        is_new = self._recorder.store(answer, stored_key)
        self.progress.stored += is_new
        self.progress.unchanged += not is_new

    def _text(self, number: int, answer: Answer, document: Document) -> None:
        if document.forwards_to:
            self._follow(number, document.forwards_to, is_paid=False)
            return
        if not self._frontier["depth"][number]:
            self._focus.judge.meet_seed(answer.url, document, self._seeds)
            if document.filetype == "html":
                for url in advertised_feeds(parse_html(answer.body, answer.content_type, answer.url, answer.headers)):
                    self.add_feed(url)
        self.progress.on_topic += self._focus.read(number, document)

    def _redirect(self, number: int, answer: Answer, location: str) -> None:
        hops = self._hops.get(number, 0)
        # A site may send a visitor round once, to set a cookie.
        target = self._frontier.numbers.get(location, -1)
        is_loop = self._asked[target] > 1 and (target == number or self._frontier["forwards_to"][target] >= 0)
        if hops >= MAX_REDIRECTS or is_loop:
            answer.location, answer.error = None, "a redirect loop" if is_loop else f"over {MAX_REDIRECTS} redirects"
            self._failure(number, answer, is_stored=False)
        else:
            self._recorder.note(answer)
            self._follow(number, location, is_paid=True)

    def _follow(self, number: int, url: str, is_paid: bool) -> None:
        frontier, hops = self._frontier, self._hops.get(number, 0) + 1
        target = self._focus.forward(number, url)
        state = frontier["state"][target]
        comes_round = state == FETCHED and is_paid and self._asked[target] == 1 and frontier["forwards_to"][target] >= 0
        if hops > MAX_REDIRECTS and state == WAITING:
            self._focus.refuse(target, f"over {MAX_REDIRECTS} redirects lead to it")
        elif state == WAITING or comes_round:
            self._hops[target] = hops
            self._focus.ranking.pin(target, URGENT + is_paid)
            if is_paid:
                self.paid.add(target)
        elif reason := frontier.reasons.get(target):
            self.note_problem(frontier.urls[number], f"it leads to {url}: {reason}")

    def _failure(self, number: int, answer: Answer, is_stored: bool) -> None:
        self._recorder.note(answer)
        self.note_problem(answer.url, answer.problem)
        self._failing.add(number)
        # One 404 may be a slip of the server's, and a stored page leaves the library only on the second.
        deserves_retry = (answer.is_missing and is_stored) or (answer.may_pass and "timed out" not in answer.problem)
        if deserves_retry and self._asked[number] < (4 if answer.status == 429 else 2):
            heapq.heappush(self.second_tries, (time.monotonic() + SECOND_TRY_SECONDS, number))
            return
        self._focus.settle(number, None if answer.may_pass or (is_stored and not answer.is_missing) else 0)
        self.answered += answer.is_missing and (is_stored or bool(self._frontier["depth"][number]))

    def note_problem(self, url: str, problem: str) -> None:
        self.first_problem = self.first_problem or (url, problem)

    def _list(self, url: str, entries: list[Entry]) -> None:
        frontier, now = self._frontier, time.time()
        pages = {entry.url: entry for entry in entries if not entry.is_sitemap}
        for entry in entries:
            if entry.is_sitemap:
                self.add_feed(entry.url)
        if not pages:
            return
        source = frontier.add(url)
        frontier.set_state(source, FETCHED)
        numbers = self._focus.offer([Link(page.url, page.title) for page in pages.values()], source, 1, 1)
        for number, page in zip(numbers.tolist(), pages.values(), strict=True):
            visit = self._history.visits.get(page.url)
            is_idle = frontier["state"][number] == FETCHED and not self._asked[number]
            if visit and is_idle and visit.last_asked < page.changed_at <= now:
                self._focus.ranking.pin(number, REVISIT)
        self._focus.ranking.rank(np.unique(numbers))
