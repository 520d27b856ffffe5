"""The revisit policy: what earlier requests say of each address, and what a run therefore starts with."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kesou.spiders.focus import Focus
from kesou.spiders.frontier import FAR, FETCHED, REFUSED, WAITING
from kesou.spiders.ranking import LAST, REVISIT, SEED
from kesou.spiders.scope import TRAP
from kesou.storage import schemas
from kesou.storage.headers import header
from kesou.storage.page_states import IS_ALIVE, IS_MISSING
from kesou.storage.raw import raw_pages
from kesou.storage.sql import new_connection, relation
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.html.outlinks import Link
from kesou.transforms.urls import normalise_url

DAY = 86_400
# Under a day, so that a nightly run that starts a little early still finds the page due.
SHORTEST_INTERVAL = 0.8 * DAY
LONGEST_INTERVAL = 30 * DAY
# What a page is taken to have lasted before it was first seen.
ASSUMED_AGE = 6 * DAY
# The best hubs are revisited this many times as often.
HUB_SPEEDUP = 8
# While there are new links, revisits that nobody asked for get at most this share of the budget.
REVISIT_SHARE = 0.5

_VISITS = f"""
WITH requests AS (
    SELECT url, epoch(fetched_at) AS moment, status, key, origin, {IS_ALIVE} AS alive,
        coalesce(status < 500 AND status NOT IN (408, 429), starts_with(error, 'larger')) AS answered,
        if(status != 304, headers, NULL) AS headers,
        max(epoch(fetched_at)) FILTER ({IS_ALIVE}) OVER (PARTITION BY url) AS last_alive
    FROM {{raw}}
)
SELECT url, arg_max(key, moment), arg_max(headers, moment) FILTER (alive), count(key), min(moment), max(moment),
    coalesce(max(moment) FILTER (answered AND origin = 'crawl'), 0), arg_max(alive, moment) FILTER (answered),
    count(*) FILTER ({IS_MISSING} AND moment > last_alive)
FROM requests GROUP BY url
"""
_PAUSES = """
SELECT split_part(url, '/', 3), epoch(max(fetched_at)), arg_max(headers, fetched_at)
FROM {raw} WHERE status IN (429, 503) AND origin = 'crawl' GROUP BY 1
"""


class Visit(NamedTuple):
    key: int | None  # of the stored body
    conditions: dict[str, str]  # the headers that ask "has it changed?"
    versions: int
    first_asked: float
    last_asked: float
    last_answered: float  # 0 if the site has never said what is there
    is_alive: bool
    misses: int  # answers of 404 or 410 since it was last alive

    def due_at(self, hub: float) -> float:
        """After half the time that a version of the page has lasted so far. `hub` is from 0 to 1."""
        if self.misses == 1 or (self.is_alive and self.last_asked > self.last_answered):
            return 0
        lifetime = (self.last_answered - self.first_asked + ASSUMED_AGE) / max(self.versions, 1)
        interval = min(lifetime / 2 if self.is_alive else lifetime, LONGEST_INTERVAL) / (1 + (HUB_SPEEDUP - 1) * hub)
        return self.last_answered + max(interval, SHORTEST_INTERVAL)


class History:
    def __init__(self, workspace: Workspace) -> None:
        self.visits: dict[str, Visit] = {}
        # Each site's latest answer that may have asked for a pause: when it came, and its headers.
        self.pauses: list[tuple[str, float, bytes]] = []
        if files := raw_pages(workspace).files():
            raw = relation(files, schemas.RAW)
            with new_connection() as connection:
                self.pauses = connection.execute(_PAUSES.format(raw=raw)).fetchall()
                connection.execute(_VISITS.format(raw=raw))
                while rows := connection.fetchmany(10_000):
                    for url, key, headers, *counts in rows:
                        self.visits[url] = Visit(key, _conditions(headers), *counts)


def _conditions(headers: bytes | None) -> dict[str, str]:
    pairs = {"If-None-Match": header(headers, b"etag"), "If-Modified-Since": header(headers, b"last-modified")}
    return {
        name: value.decode()
        for name, value in pairs.items()
        if value.isascii() and value.decode().isprintable() and value
    }


def plan_run(focus: Focus, history: History, seeds: Sequence[str], max_pages: int, refresh: bool) -> None:
    """Queue the seeds, the links that earlier runs left, and the pages that are due for a revisit."""
    frontier = focus.frontier
    starts = _add_seeds(focus, seeds)
    if refresh:
        # Imported pages too, and all of them if the frontier was deleted.
        strays = [url for url, visit in history.visits.items() if visit.key and url not in frontier.numbers]
        focus.offer([Link(url, "") for url in sorted(strays) if normalise_url(url) == url], -1, 1, 0)
    # The settings or robots.txt may have changed.
    for number, reason in list(frontier.reasons.items()):
        if not reason.startswith(TRAP):
            refusal = focus.refusal(number)
            state = FETCHED if number in frontier.links else WAITING
            if refusal != reason:
                frontier.set_state(number, REFUSED if refusal else state, refusal)
    _reconcile(focus, history)
    _plan_revisits(focus, history, max_pages, refresh)
    for number in starts:
        if frontier["state"][number] != REFUSED:
            # Every run looks at its seeds, but one that is not due waits until the links are used up.
            is_due = frontier["state"][number] == WAITING and not frontier["pin"][number] < 0
            frontier.pin(number, SEED if is_due else LAST)


def _add_seeds(focus: Focus, seeds: Sequence[str]) -> list[int]:
    """The seeds, and the addresses that they are known to lead to."""
    frontier = focus.frontier
    frontier.demote_seeds()
    starts = focus.offer([Link(seed, "") for seed in seeds], -1, 0, 0).tolist()
    for number in starts:
        if (target := int(frontier["forwards_to"][number])) >= 0 and target not in starts:
            focus.scope.widen(frontier.urls[target])
            frontier.reach(np.array([target]), 0, 0)
            starts.append(target)
    return list(starts)


def _reconcile(focus: Focus, history: History) -> None:
    """The raw pages are the record. A kill can leave the frontier a step ahead of them."""
    frontier = focus.frontier
    for number in frontier.in_state(FETCHED).tolist():
        visit = history.visits.get(frontier.urls[number])
        if not (visit and visit.last_answered):
            frontier.forget_fetch(number)
            if visit and visit.last_asked - visit.first_asked > 3600 and frontier["depth"][number]:
                # It has failed in more than one run, and must not keep the others from their turn.
                frontier.pin(number, LAST)


def _plan_revisits(focus: Focus, history: History, max_pages: int, refresh: bool) -> None:
    frontier, now, due = focus.frontier, time.time(), []
    hubs = np.where(frontier["depth"] == 0, 1, frontier["hub"])
    for number in frontier.in_state(FETCHED).tolist():
        visit, hub = history.visits[frontier.urls[number]], float(hubs[number])
        # Sitemaps and feeds have no depth, and are read in every run anyway.
        if frontier["depth"][number] < FAR and (refresh or visit.due_at(hub) <= now):
            # Good hubs first, since they lead to what is new; but no page waits for ever behind them.
            due.append((not visit.is_alive, (visit.last_asked - now) * (1 + 10 * hub), number))
    ahead = len(due) if refresh else max(1, int(REVISIT_SHARE * max_pages))
    for place, (*_, number) in enumerate(sorted(due)):
        frontier.pin(number, (REVISIT if place < ahead else LAST) + REVISIT * (1 - place / len(due)) / 2)
    if refresh:
        for number in frontier.in_state(WAITING).tolist():
            stored = history.visits.get(frontier.urls[number])
            if stored and stored.key and np.isnan(frontier["pin"][number]):
                frontier.pin(number, REVISIT)
