"""The revisit policy: what earlier requests say of each address, and what a run therefore starts with."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kesou.crawl_policy.page_states import Replay
from kesou.crawl_policy.site_health import DAY, Version
from kesou.crawl_policy.sketches import Sketch
from kesou.spiders.focus import Focus
from kesou.spiders.frontier import FAR, FETCHED, REFUSED, WAITING
from kesou.spiders.ranking import LAST, REVISIT, SEED
from kesou.spiders.scope import TRAPPED
from kesou.storage import schemas
from kesou.storage.headers import header
from kesou.storage.outcomes import IS_EMPTY, is_one_of
from kesou.storage.raw import raw_pages, requested_revisits
from kesou.storage.reasons import Reason
from kesou.storage.sql import new_connection, relation
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.document import Link
from kesou.transforms.urls import normalise_url, site_of


@dataclass(frozen=True)
class RevisitPolicy:
    """When a stored page is asked for again. Times are in seconds."""

    shortest_interval: float = 0.8 * DAY  # a nightly run that starts a little early still finds the page due
    longest_interval: float = 30 * DAY
    assumed_age: float = 6 * DAY  # what a page is taken to have lasted before it was first seen
    hub_speedup: int = 8  # the best hubs are revisited this many times as often
    revisit_share: float = 0.5  # of the budget, for revisits that nobody asked for, while there are new links
    max_not_modified: int = 3  # answers of 304 after which it is asked for whole, since a validator may be stuck


REVISITS = RevisitPolicy()

_UNUSABLE = (Reason.NOT_A_DOCUMENT, Reason.REDIRECT_LOOP, Reason.TOO_MANY_REDIRECTS)
_VISITS = f"""
WITH history AS (
    SELECT *, epoch(fetched_at) AS moment,
        -- An empty answer tells nothing, and an unusable one does not tell what has become of a stored page.
        coalesce({IS_EMPTY} OR (live IS NOT NULL AND {is_one_of("error", *_UNUSABLE)}), false) AS is_void,
        NOT is_void AND coalesce(status < 500 AND status NOT IN (408, 429),
            {is_one_of("error", Reason.DOWNLOAD_TOO_LARGE)}) AS is_answered,
        coalesce(max(position) FILTER (is_alive) OVER page, 0) AS last_alive,
        max(position) FILTER (is_alive AND status != 304) OVER page AS last_whole,
        min(position) FILTER (key = states.live) OVER page AS live_position
    FROM requests LEFT JOIN (SELECT url, key AS live FROM states) AS states USING (url)
    WINDOW page AS (PARTITION BY url)
), visits AS (
    SELECT url, arg_max(key, position) AS key, count(key) AS versions, min(moment) AS first_asked,
        arg_max(moment, position) AS last_asked,
        coalesce(arg_max(moment, position) FILTER (is_answered AND origin = 'crawl'), 0) AS last_answered,
        arg_max(is_alive, position) FILTER (is_answered) AS is_alive,
        count(*) FILTER (is_missing AND position > last_alive AND last_alive > 0) AS misses,
        arg_min(moment, position) FILTER (position > last_alive) AS failing_since,
        arg_max(status IN (401, 403, 412) OR {is_one_of("error", Reason.CHALLENGE, Reason.CAPTCHA)}, position)
            AS is_refused,
        arg_max_null(location, position) AS location, any_value(live) IS NOT NULL AS is_live,
        coalesce(arg_max(is_html, position) FILTER (position = live_position), false) AS is_html,
        arg_max(run, position) AS run, any_value(last_whole) AS last_whole,
        count(*) FILTER (status = 304 AND position > last_whole) AS not_modified,
        any_value(moment) FILTER (position = last_whole) AS whole_at, any_value(live_position) AS live_position
    FROM history GROUP BY url
)
SELECT visits.* EXCLUDE (last_whole, not_modified, whole_at, live_position),
    if(not_modified < $most AND whole_at BETWEEN $now - $longest AND $now, whole.headers, NULL) AS headers,
    live.key AS live_key, live.sketch, live.size
FROM visits LEFT JOIN requests AS live ON live.position = live_position
LEFT JOIN (SELECT row_number() OVER () AS position, headers FROM {{raw}}) AS whole ON whole.position = last_whole
"""
_PAUSES = """
SELECT split_part(url, '/', 3), epoch(max(fetched_at)), arg_max(headers, fetched_at)
FROM {raw} WHERE status IN (429, 503) AND origin = 'crawl' AND epoch(fetched_at) <= $now GROUP BY 1
"""


class Visit(NamedTuple):
    key: int | None  # of the newest stored body
    versions: int
    first_asked: float
    last_asked: float
    last_answered: float  # 0 if the site has never said what is there
    is_alive: bool  # by its last answer
    misses: int  # answers of 404 or 410 since it was last alive
    failing_since: float | None  # its first request since then
    is_refused: bool  # to robots, or without a login
    location: str | None
    is_live: bool  # by `page_states`
    is_html: bool
    is_doubted: bool
    is_urgent: bool  # whether the next run must look at it
    conditions: dict[str, str]  # the headers that ask "has it changed?"
    row: int  # in the history's table of live versions

    def due_at(self, hub: float) -> float:
        """After half the time that a version of the page has lasted so far. `hub` is from 0 to 1."""
        # The first hop of a redirect loop is an answer, but the library still holds the page.
        is_unanswered = (self.is_alive or self.is_live) and self.last_asked > self.last_answered
        if self.is_urgent or self.misses == 1 or is_unanswered:
            return 0
        lifetime = (self.last_answered - self.first_asked + REVISITS.assumed_age) / max(self.versions, 1)
        interval, least = lifetime / 2 if self.is_alive else lifetime, REVISITS.shortest_interval
        # What has just gone wrong may soon come right: wait as long again as it has lasted.
        if self.is_doubted:
            interval, least = self.last_answered - self.first_asked, 0
        elif self.failing_since and (self.misses or self.is_refused):
            interval, least = self.last_answered - self.failing_since, least if self.misses else 0
        return self.last_answered + max(
            min(interval, REVISITS.longest_interval) / (1 + (REVISITS.hub_speedup - 1) * hub), least
        )


class History:
    def __init__(self, workspace: Workspace) -> None:
        files, now, requested = raw_pages(workspace).files(), time.time(), requested_revisits(workspace)
        raw = relation(files, schemas.RAW)
        with new_connection() as connection:
            replay = Replay(files, connection)
            connection.register("states", replay.states())
            # Each site's latest answer that may have asked for a pause: when it came, and its headers.
            self.pauses: list[tuple[str, float, bytes]] = connection.execute(
                _PAUSES.format(raw=raw), {"now": now}
            ).fetchall()
            limits = {"now": now, "most": REVISITS.max_not_modified, "longest": REVISITS.longest_interval}
            table = connection.sql(_VISITS.format(raw=raw), params=limits).to_arrow_table()
        self.sites, self.doubts = replay.sites, replay.troubles().doubts
        self.visits: dict[str, Visit] = {}
        self._live = table.select(["live_key", "sketch", "size", "is_html"])
        for batch in table.drop_columns(["live_key", "sketch", "size"]).to_batches(10_000):
            for url, *facts, run, headers in zip(*batch.to_pydict().values(), strict=True):
                is_doubted = url in self.doubts
                conditions = {} if is_doubted else _conditions(headers)
                visit = Visit._make([*facts, is_doubted, False, conditions, len(self.visits)])
                # A time that is still to come was written by a wrong clock.
                is_urgent = (is_doubted and visit.is_live) or url in requested or visit.last_asked > now + 3600
                if is_urgent or ((site_of(url), run) in replay.bad_runs and (is_doubted or not visit.is_alive)):
                    visit = visit._replace(is_urgent=True, conditions={})
                self.visits[url] = visit

    def live(self, url: str) -> Version | None:
        """The version that the library holds."""
        if not ((visit := self.visits.get(url)) and visit.is_live):
            return None
        key, sketch, size, is_html = (column[visit.row].as_py() for column in self._live.columns)
        return Version(key, Sketch(**sketch) if sketch else None, size or 0, is_html)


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
    starts = _add_seeds(focus, history, seeds)
    if refresh:
        # Imported pages too, and all of them if the frontier was deleted.
        strays = [url for url, visit in history.visits.items() if visit.key and url not in frontier.numbers]
        focus.offer([Link(url, "") for url in sorted(strays) if normalise_url(url) == url], -1, 1, 0)
    # The settings or robots.txt may have changed.
    reconsider_refusals(focus)
    _reconcile(focus, history)
    _plan_revisits(focus, history, max_pages, refresh)
    for number in starts:
        if frontier["state"][number] != REFUSED:
            # Every run looks at its seeds, but one that is not due waits until the links are used up.
            is_due = frontier["state"][number] == WAITING and not frontier["pin"][number] < 0
            frontier.pin(number, SEED if is_due else LAST)


def reconsider_refusals(focus: Focus) -> None:
    frontier = focus.frontier
    for number, reason in list(frontier.reasons.items()):
        if reason not in TRAPPED:
            refusal = focus.refusal(number)
            state = FETCHED if number in frontier.links else WAITING
            if refusal != reason:
                frontier.set_state(number, REFUSED if refusal else state, refusal)


def _add_seeds(focus: Focus, history: History, seeds: Sequence[str]) -> list[int]:
    """The seeds, and the addresses that they are known to lead to."""
    frontier = focus.frontier
    frontier.demote_seeds()
    starts = focus.offer([Link(seed, "") for seed in seeds], -1, 0, 0).tolist()
    for number in starts:
        target = int(frontier["forwards_to"][number])
        if target < 0 or target in starts or not (visit := history.visits.get(frontier.urls[number])):
            continue
        # A kill can leave the frontier with a redirect that the record has not seen, and so not judged.
        live = history.live(frontier.urls[number])
        is_recorded = visit.location or not live or not live.sketch or live.sketch.forwards_to
        if is_recorded and not (visit.is_doubted or frontier.urls[target] in history.doubts):
            focus.scope.widen(frontier.urls[target])
            frontier.reach(np.array([target]), 0, 0)
            starts.append(target)
    return list(starts)


def _reconcile(focus: Focus, history: History) -> None:
    """The raw pages are the record. A kill can leave the frontier a step ahead of them."""
    frontier = focus.frontier
    for number in frontier.in_state(FETCHED).tolist():
        visit = history.visits.get(frontier.urls[number])
        # An unchanged page's body may have been in a part that is lost.
        lacks_body = visit and visit.is_alive and not (visit.key or visit.location) and frontier["depth"][number] < FAR
        if lacks_body or not (visit and visit.last_answered):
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
            due.append((not visit.is_urgent, not visit.is_alive, (visit.last_asked - now) * (1 + 10 * hub), number))
    ahead = len(due) if refresh else max(1, int(REVISITS.revisit_share * max_pages))
    for place, (*_, number) in enumerate(sorted(due)):
        frontier.pin(number, (REVISIT if place < ahead else LAST) + REVISIT * (1 - place / len(due)) / 2)
    if refresh:
        for number in frontier.in_state(WAITING).tolist():
            stored = history.visits.get(frontier.urls[number])
            if stored and stored.key and np.isnan(frontier["pin"][number]):
                frontier.pin(number, REVISIT)
