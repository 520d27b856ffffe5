"""Watching each site during a run: gathering the evidence that `site_health` needs, and leaving a site in trouble."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from kesou.crawl_policy.site_health import (
    HEALTH,
    Answer,
    Run,
    Version,
    has_shrunk,
    is_newly_noindex,
    is_unchanged,
    judge_site,
)
from kesou.crawl_policy.sketches import LIKENESS, Sketch, sketch_file, sketch_text
from kesou.spiders.fetch import Fetch
from kesou.spiders.focus import Focus
from kesou.spiders.frontier import FETCHED, REFUSED, WAITING
from kesou.spiders.politeness import Hosts
from kesou.spiders.ranking import URGENT
from kesou.spiders.revisits import History, reconsider_refusals
from kesou.storage.raw import page_key
from kesou.storage.reasons import Reason
from kesou.transforms.reading.document import Document
from kesou.transforms.text.problem_patterns import QUESTION_MARK, asks
from kesou.transforms.text.tex import find_formulas
from kesou.transforms.urls import site_of


@dataclass(frozen=True)
class MonitorRules:
    """When a run leaves a site, by its bad answers in a row; and which pages are no notices."""

    max_bad_revisits: int = 8  # after these, a site in trouble is asked for no more stored pages
    max_bad_links_in_trouble: int = 4  # new links, once the revisits have stopped
    max_bad_links: int = 16  # on a site that is mostly junk
    max_bad_links_at_all: int = 64  # on any other
    links_a_witness: int = 4  # bad links for each stored page that is asked for to check on the site
    least_anchor: int = 4  # characters of a link's text that, found in the page's title, announce that page
    problem_characters: int = 300  # of a text, searched for signs of a problem


MONITOR = MonitorRules()


@dataclass(slots=True)
class _Site:
    urls: list[str] = field(default_factory=list)  # that have answered
    healthy: int = 0  # stored pages
    bad_revisits: int = 0  # in a row
    bad_links: int = 0
    last_text: Sketch | None = None  # the last that was not a stored page's own
    last_place: str | None = None  # of a redirect
    witnesses: list[int] | None = None
    has_stopped_revisits: bool = False


def sketch_of(document: Document, anchor: str) -> Sketch:
    """`anchor` is the text of the link that led to it."""
    is_list = document.state == "list_page"
    anchors = [link.anchor for link in document.links] if is_list else []
    links = [*(link.target for link in document.links), *(medium.url for medium in document.media)]
    sketch = sketch_text(document.title, " ".join([document.text, *anchors]), links, is_list, document.forwards_to)
    is_announced = len(anchor := anchor.rstrip(".… ")) >= MONITOR.least_anchor and anchor in document.title
    # A login page may well end in a question.
    start = document.text[: MONITOR.problem_characters]
    is_content = not document.state and (
        is_announced or any(find_formulas(start)) or asks(re.sub(QUESTION_MARK, "", start))
    )
    return sketch._replace(is_noindex=document.state == "noindex", is_content=is_content)


class SiteMonitor:
    """For each stored page that answers badly, two more are asked for as witnesses, picked at random.

    If most of the site is well, they show it. If it is not, each brings two more, until the trouble is plain.
    """

    def __init__(self, focus: Focus, hosts: Hosts, history: History, run: str) -> None:
        self._focus, self._frontier, self._hosts, self._history = focus, focus.frontier, hosts, history
        self._random = random.Random(run)
        self._sites: defaultdict[str, _Site] = defaultdict(_Site)
        self._answers: dict[str, Answer] = {}
        self._asked: set[str] = set()
        # Addresses on a site that a seed has begun to lead to, each with the stored page that leads there.
        self._on_trial: dict[str, str] = {}
        self._trial_sites: set[str] = set()

    def note_redirect(self, number: int, target: str) -> bool:
        """False if a seed that has no page leads to another site, which may be a parked domain's.

        If the seed had a page, its new site comes into scope once it has shown a page of the old.
        """
        frontier, scope, history = self._frontier, self._focus.scope, self._history
        url, is_seed = frontier.urls[number], not frontier["depth"][number]
        if scope.covers(target) or scope.prohibition(target):
            return True
        visit = history.visits.get(url)
        was_page = visit and (visit.is_live or (visit.key and target in history.doubts))
        if url in self._on_trial or (was_page and (is_seed or site_of(target) in self._trial_sites)):
            self._on_trial[target] = self._on_trial.get(url, url)
            self._trial_sites.add(site_of(target))
            scope.admit(target)
            known = frontier.numbers.get(target)
            if known is not None and frontier["state"][known] != WAITING and target not in self._asked:
                frontier.set_state(known, WAITING)
        elif is_seed:
            if not site_of(target).endswith("." + site_of(url).removeprefix("www.")):
                return False
            scope.widen(target)
        return True

    def note(self, fetch: Fetch) -> None:
        name, old = site_of(fetch.url), self._history.live(fetch.url)
        site, is_first = self._sites[name], fetch.url not in self._asked
        self._asked.add(fetch.url)
        if fetch.is_page and not (fetch.body and fetch.sketch):
            fetch.sketch = sketch_file(fetch.body) if fetch.body else sketch_text("", "")
        if answer := self._answer(fetch, old):
            if fetch.url not in self._answers:
                site.urls.append(fetch.url)
            self._answers[fetch.url] = answer
        self._end_trial(fetch)
        if is_first and old:
            self._note_revisit(name, site, fetch, old, answer)
        elif is_first:
            self._note_link(name, site, fetch)

    def _answer(self, fetch: Fetch, old: Version | None) -> Answer | None:
        if fetch.is_page:
            # Only a stored page's key is ever compared.
            key = page_key(fetch.url, fetch.content_type, fetch.body, fetch.headers) if old else 1
            return Answer(200, Version(key, fetch.sketch, len(fetch.body), "html" in fetch.content_type.lower()))
        if fetch.status == 304 and old:
            return Answer(304, old)
        return Answer(fetch.status or 0, location=fetch.location) if fetch.location or fetch.is_missing else None

    def _note_revisit(self, name: str, site: _Site, fetch: Fetch, old: Version, answer: Answer | None) -> None:
        is_as_before = fetch.location and fetch.location == self._history.visits[fetch.url].location
        if fetch.is_transient or (is_as_before and fetch.url not in self._history.doubts):
            return
        version = answer.version if answer and not answer.target else None
        if answer and is_unchanged(old, answer):
            site.healthy += 1
        elif version and not (self._repeats(site, fetch) or has_shrunk(old, version) or is_newly_noindex(old, version)):
            self._ask_witnesses(name, site, HEALTH.witnesses - site.healthy)
            site.healthy += 1
        else:
            site.bad_revisits += 1
            if self._is_due(site.bad_revisits, MONITOR.max_bad_revisits) and (not answer or self._judge(name, site)[0]):
                self._stop_revisits(name, site)
            # An error displaces nothing, so it needs witnesses only to tell whether to stop.
            self._ask_witnesses(name, site, HEALTH.witnesses if answer else 1)
            return
        site.bad_revisits = site.bad_links = 0

    def _note_link(self, name: str, site: _Site, fetch: Fetch) -> None:
        if not self._repeats(site, fetch) and (fetch.is_page or fetch.location or not site.has_stopped_revisits):
            if fetch.is_page:
                site.bad_links = 0
            return
        site.bad_links += 1
        if site.has_stopped_revisits and site.bad_links >= MONITOR.max_bad_links_in_trouble:
            self._hosts[name].put_off = Reason.IN_TROUBLE
        elif self._is_due(site.bad_links, MONITOR.max_bad_links):
            is_in_trouble, has_junk = self._judge(name, site)
            if is_in_trouble or (has_junk and site.bad_links >= MONITOR.max_bad_links_at_all):
                self._hosts[name].put_off = Reason.IN_TROUBLE
        # The order of the links keeps alike ones together, so try others before judging the site by these.
        if site.bad_links >= MONITOR.links_a_witness:
            self._ask_witnesses(name, site, int(site.bad_links % MONITOR.links_a_witness == 0))
            if site.bad_links <= MONITOR.max_bad_links_at_all and len(waiting := self._numbers(name, WAITING)):
                self._focus.ranking.pin(int(self._random.choice(waiting)), URGENT)

    def _repeats(self, site: _Site, fetch: Fetch) -> bool:
        """Whether an answer is the last one over again."""
        if fetch.location:
            last, site.last_place = site.last_place, fetch.location.partition("?")[0]
            return last == site.last_place
        if not (sketch := fetch.sketch):
            return False
        text, site.last_text = site.last_text, sketch
        is_same = sketch.is_same_notice if self._history.live(fetch.url) else sketch.is_same_page
        return text is not None and (is_same(text) or sketch.is_same_menu(text))

    def _judge(self, name: str, site: _Site) -> tuple[bool, bool]:
        """Whether the site is in trouble that is not yet believed, and whether it has given any junk."""
        health = self._history.sites[name]
        verdict = judge_site(health, Run(self._answers, self._history.live), site.urls)
        return bool(verdict.problem) and not health.trouble.has_lasted, bool(verdict.junk)

    def _is_due(self, count: int, first: int) -> bool:
        """Judging reads all of a site's answers, so it is done at doubling intervals."""
        return count >= first and count.bit_count() == 1

    def _ask_witnesses(self, name: str, site: _Site, count: int) -> None:
        if count <= 0 or site.has_stopped_revisits:
            return
        frontier, history = self._frontier, self._history
        if site.witnesses is None:
            numbers = [int(number) for state in (FETCHED, WAITING) for number in self._numbers(name, state)]
            visits = ((number, history.visits.get(frontier.urls[number])) for number in numbers)
            # Attachments come last: they are large, and often served while the pages are not.
            ranks = {n: (visit.is_html, self._random.random()) for n, visit in visits if visit and visit.is_live}
            site.witnesses = sorted(ranks, key=ranks.__getitem__)
        while count and site.witnesses:
            number = site.witnesses.pop()
            if frontier.urls[number] not in self._asked and frontier["state"][number] in (FETCHED, WAITING):
                self._focus.ranking.pin(number, URGENT)
                count -= 1

    def _stop_revisits(self, name: str, site: _Site) -> None:
        site.has_stopped_revisits = True
        for number in self._numbers(name, WAITING).tolist():
            # The home page of a site that has been rebuilt leads to its new pages.
            if self._frontier["was_fetched"][number] and self._frontier["depth"][number]:
                self._frontier.set_state(number, FETCHED)
                self._focus.ranking.queues.discard(number)

    def _end_trial(self, fetch: Fetch) -> None:
        old = self._history.live(self._on_trial.get(fetch.url, ""))
        if old and old.sketch and fetch.sketch and fetch.sketch.similarity(old.sketch) >= LIKENESS.related:
            self._on_trial.clear()
            self._focus.scope.widen(fetch.url)
            refused = self._frontier.in_state(REFUSED)
            reconsider_refusals(self._focus)
            self._focus.ranking.rank(refused)

    def _numbers(self, name: str, state: int) -> NDArray[np.intp]:
        frontier = self._frontier
        return np.flatnonzero((frontier["site_number"] == frontier.sites.index(name)) & (frontier["state"] == state))
