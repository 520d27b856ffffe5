"""What the record of requests says of each URL today: the one definition of a live page.

A page leaves only on evidence. Errors never displace a stored body, and neither does an answer that `site_health`
doubts, until it has been confirmed. Rows count in the order in which they were stored, whatever the clock said.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from kesou.crawl_policy.site_health import (
    HEALTH,
    Answer,
    Run,
    SiteHealth,
    Streak,
    Verdict,
    Version,
    is_elsewhere,
    judge_site,
)
from kesou.crawl_policy.sketches import LIKENESS, SLOTS, Sketch
from kesou.storage import schemas
from kesou.storage.outcomes import IS_ALIVE, IS_MISSING, NOT_A_PAGE, OUTCOME, status_reason
from kesou.storage.parts import read_part
from kesou.storage.raw import raw_pages
from kesou.storage.reasons import Reason
from kesou.storage.sql import literal, new_connection, relation
from kesou.storage.troubles import Troubles
from kesou.storage.url_patterns import site_of
from kesou.storage.wordings import worded
from kesou.storage.workspace import Workspace

STATES = pa.schema(
    [
        *(schemas.CATALOG.field(name) for name in ("url", "key", "state", "reason", "redirects_to")),
        *(schemas.CATALOG.field(name) for name in ("first_stored", "changed_at")),
        ("first_key", schemas.KEY),
    ]
)

# Most URLs only ever give themselves, or errors, and SQL settles those. The rest are `to_judge`, run by run.
_TABLES = f"""
CREATE TABLE requests AS
SELECT row_number() OVER () AS position, url, fetched_at, status, location, error, origin, run, key, sketch, size,
    contains(lower(content_type), 'html') AS is_html, coalesce({IS_ALIVE}, false) AS is_alive,
    coalesce({IS_MISSING}, false) AS is_missing, {OUTCOME} AS outcome,
    origin = 'import' AND (octet_length(headers) > 0 OR location IS NOT NULL) AS is_archived
FROM RAW_PAGES;

-- A web archive's record has a date of its own, and does not displace what is newer.
DELETE FROM requests WHERE position IN (
    SELECT position FROM requests WHERE url IN (SELECT url FROM requests WHERE is_archived)
    QUALIFY is_archived AND fetched_at < max(fetched_at) FILTER (key IS NOT NULL OR location IS NOT NULL)
        OVER (PARTITION BY url ORDER BY position)
);

-- An import may store its rows in the middle of a crawl's, and counts as coming after it.
CREATE TABLE runs AS SELECT run, min(position) AS start FROM requests GROUP BY run;

CREATE TABLE urls AS
SELECT url, split_part(url, '/', 3) AS site, count(key) AS versions, bool_or(is_alive) AS has_answered,
    min(position) FILTER (key IS NOT NULL) AS first, max(position) FILTER (key IS NOT NULL) AS stored,
    max(position) AS last, bool_or(is_missing) AS was_missing, bool_or(location IS NOT NULL) AS has_redirected
FROM requests GROUP BY url;

CREATE TABLE to_judge AS
WITH texts AS (
    SELECT url, split_part(url, '/', 3) AS site, position, key, sketch.* FROM requests WHERE sketch IS NOT NULL
)
SELECT url FROM urls WHERE has_redirected OR (was_missing AND versions > 0)
UNION SELECT location FROM requests
UNION SELECT unnest([url, forwards_to]) FROM texts WHERE forwards_to IS NOT NULL OR key IS NULL
UNION (
    SELECT url FROM (
        SELECT url, sketch, row_number() OVER versions AS number, lag(sketch) OVER versions AS old FROM requests
        WHERE key IS NOT NULL AND url IN (SELECT url FROM urls WHERE versions > 1)
        WINDOW versions AS (PARTITION BY url ORDER BY position)
    )
    WHERE number > 1 AND sketch IS NOT NULL AND NOT coalesce(
        old.title = sketch.title AND hamming(old.minhash, sketch.minhash) <= {(1 - LIKENESS.related) * SLOTS}
        AND (old.is_noindex OR sketch.is_noindex IS NOT TRUE), false)
)
UNION SELECT url FROM texts SEMI JOIN (
    SELECT site, title FROM texts GROUP BY site, title, if(words > {LIKENESS.short}, digest, if(is_list, 0, links))
    HAVING count(DISTINCT url) > 1
) USING (site, title)
UNION SELECT url FROM texts WHERE words <= {LIKENESS.short} AND site IN (SELECT site FROM texts WHERE key IS NULL)
UNION SELECT url FROM texts WHERE digest IN (SELECT digest FROM texts JOIN urls USING (url) WHERE was_missing);

-- The pages that a site first gave in a run in which it gave another text for a page may be parts of that text.
INSERT INTO to_judge
SELECT urls.url FROM urls JOIN requests ON position = first
SEMI JOIN (
    SELECT site, run FROM requests JOIN urls USING (url)
    WHERE position > first AND is_alive GROUP BY ALL HAVING bool_and(url IN (FROM to_judge))
) AS replaced ON replaced.site = urls.site AND replaced.run = requests.run
WHERE sketch IS NOT NULL AND urls.url NOT IN (SELECT url FROM to_judge WHERE url IS NOT NULL);
DELETE FROM to_judge WHERE url IS NULL;
"""
_EVENTS = """
SELECT coalesce(start, position), run, url, epoch_us(fetched_at), status, location, origin, is_alive, key, sketch, size,
    is_html
FROM requests SEMI JOIN to_judge USING (url) LEFT JOIN runs USING (run)
WHERE is_alive OR is_missing OR location IS NOT NULL ORDER BY 1, position
"""
_COUNTS = """
SELECT min(coalesce(start, request.position)), request.run, site,
    count(DISTINCT urls.first) FILTER (request.run IS DISTINCT FROM original.run),
    count(*) FILTER (request.position = urls.first)
FROM requests AS request JOIN urls USING (url) JOIN requests AS original ON original.position = urls.first
LEFT JOIN runs ON runs.run = request.run
WHERE request.is_alive AND request.position >= urls.first AND urls.url NOT IN (FROM to_judge)
GROUP BY ALL ORDER BY 1
"""
_STATES = f"""
SELECT urls.url, current.key, if(versions > 0, NULL, if(latest.location IS NULL, 'failed', 'redirect')) AS state,
    CASE state
        WHEN 'failed' THEN latest.outcome
        WHEN 'redirect' THEN {literal(Reason.REDIRECTS.of(""))} || latest.location
    END AS reason,
    if(state = 'redirect', latest.location, NULL) AS redirects_to,
    original.fetched_at AS first_stored, current.fetched_at AS changed_at, original.key AS first_key
FROM urls JOIN requests AS latest ON latest.position = last
LEFT JOIN requests AS original ON original.position = first LEFT JOIN requests AS current ON current.position = stored
WHERE if(versions > 0, urls.url NOT IN (FROM to_judge),
    NOT (has_answered OR regexp_matches(urls.url, {literal(NOT_A_PAGE.pattern)})))
UNION ALL BY NAME FROM judged ORDER BY url
"""


class _Event(NamedTuple):
    start: int  # of its run, in the record
    run: str | None
    url: str
    at: int  # microseconds
    status: int
    location: str | None
    origin: str
    is_alive: bool
    key: int | None
    sketch: dict[str, Any] | None
    size: int | None
    is_html: bool | None


class _Count(NamedTuple):
    """A site's answers in one run that need no judging."""

    start: int
    run: str | None
    site: str
    unchanged: int
    added: int


@dataclass(slots=True)
class _Page:
    stored: tuple[Version, int] | None = None  # the newest body and its time, believed or not
    first: tuple[Version, int] | None = None
    current: tuple[Version, int] | None = None
    confirmed_in: int = 0  # the number of the last run in which it gave that version
    misses: int = 0
    has_redirected: bool = False
    gone: str | None = None
    moved_to: str | None = None
    is_diverted: bool = False  # by a temporary redirect to another site, whose page does not replace it
    doubt: str | None = None
    doubted_text: Sketch | None = None
    doubted: Streak = field(default_factory=Streak)

    @property
    def live(self) -> Version | None:
        return self.current[0] if self.current and not (self.gone or self.moved_to) else None


class Replay:
    """Goes through the record run by run. It adds the tables `requests` and `urls` to the connection."""

    def __init__(self, files: Sequence[Path], connection: duckdb.DuckDBPyConnection) -> None:
        self.sites: defaultdict[str, SiteHealth] = defaultdict(SiteHealth)
        self.bad_runs: set[tuple[str, str | None]] = set()  # each with its site
        self._junk_runs: dict[str, list[str]] = {}
        self._connection = connection
        self._pages: defaultdict[str, _Page] = defaultdict(_Page)
        self._arrivals: dict[int, int] = {}  # by a text's digest, the last run in which it came at a new address
        self._number = 0
        try:
            connection.execute(_TABLES.replace("RAW_PAGES", relation(files, schemas.RAW)))
        except duckdb.Error:
            # DuckDB's error may not name the damaged part, and ours does.
            for file in files:
                read_part(file)
            raise
        counts = [_Count(*row) for row in connection.execute(_COUNTS).fetchall()]
        events = (_Event(*row) for row in connection.sql(_EVENTS).iter_rows())
        rows: Iterable[_Event | _Count] = heapq.merge(events, counts, key=attrgetter("start"))
        for run, group in groupby(rows, attrgetter("run")):
            self._number += 1
            self._replay_run(run, group)

    def states(self) -> pa.Table:
        rows = [self._state(url, page) for url, page in self._pages.items() if page.stored]
        self._connection.register("judged", pa.Table.from_pylist(rows, STATES))
        return self._connection.sql(_STATES).to_arrow_table().cast(STATES)

    def troubles(self) -> Troubles:
        sites = {site: health.problem for site, health in self.sites.items() if health.problem}
        return Troubles(sites, {url: page.doubt for url, page in self._pages.items() if page.doubt}, self._junk_runs)

    def _replay_run(self, run_id: str | None, rows: Iterable[_Event | _Count]) -> None:
        answers: dict[str, Answer] = {}
        counts: dict[str, _Count] = {}
        moment = 0.0
        for row in rows:
            if isinstance(row, _Count):
                counts[row.site] = row
            elif answer := self._note(row):
                if row.origin == "crawl" and run_id:
                    answers[row.url], moment = answer, row.at / 1e6
                else:
                    self._believe(row.url, answer, is_final=row.origin == "import")
        urls: dict[str, list[str]] = {site: [] for site in counts}
        for url, answer in answers.items():
            urls.setdefault(site_of(url), []).append(url)
            if answer.version and answer.version.sketch and not self._pages[url].first:
                self._arrivals[answer.version.sketch.digest] = self._number
        run = Run(answers, self._live, self._has_moved)
        verdicts = {
            site: judge_site(self.sites[site], run, own, *(counts[site][3:] if site in counts else ()))
            for site, own in urls.items()
        }
        doubts: dict[str, str] = {}
        for site, verdict in verdicts.items():
            self._record(site, verdict, run_id, moment)
            self.sites[site].pages += counts[site].added if site in counts else 0
            doubts |= self._doubts(self.sites[site], verdict, run, urls[site], moment)
        for url, answer in answers.items():
            page = self._pages[url]
            if url in doubts:
                page.doubt = doubts[url]
            elif (verdict := verdicts[site_of(url)]).losses.get(url) and url in verdict.junk and not answer.location:
                self._remove(url, gone=Reason.REPLACED.of(worded(verdict.losses[url])))
            else:
                self._believe(url, answer, is_final=page.doubted.has_lasted or self._has_lasted(url, verdict))

    def _note(self, event: _Event) -> Answer | None:
        page = self._pages[event.url]
        if not event.is_alive:
            page.misses += event.location is None
            page.has_redirected |= event.location is not None
            return Answer(event.status, location=event.location)
        page.misses = 0
        sketch = Sketch(**event.sketch) if event.sketch else None
        if event.key is not None:
            page.stored = Version(event.key, sketch, event.size or 0, bool(event.is_html)), event.at
        elif sketch and page.stored:
            # The same body, read again because it was doubted.
            page.stored = page.stored[0]._replace(sketch=sketch), page.stored[1]
        # An answer with no body repeats the newest that is stored.
        version = page.stored[0] if page.stored else Version(None, sketch) if sketch else None
        return Answer(event.status, version) if version else None

    def _record(self, site: str, verdict: Verdict, run_id: str | None, moment: float) -> None:
        health = self.sites[site]
        for sketch in verdict.texts:
            if not any(map(sketch.is_copy_of, health.junk)):
                health.junk = [*health.junk, sketch][-HEALTH.max_compared :]
        if verdict.problem:
            health.problem = verdict.problem
            self.bad_runs.add((site, run_id))
        elif verdict.healthy and (verdict.is_well or not verdict.losses):
            health.problem, health.trouble = None, Streak()
        if verdict.healthy:
            self._junk_runs.pop(site, None)
        elif run_id and (verdict.losses or verdict.junk):
            self._junk_runs.setdefault(site, []).append(run_id)
        if verdict.is_in_trouble:
            health.trouble.extend(moment)

    def _doubts(self, health: SiteHealth, verdict: Verdict, run: Run, urls: list[str], moment: float) -> dict[str, str]:
        """The answers that are not believed yet, and the new pages that they lead to."""
        doubts: dict[str, str] = {}
        for url in urls:
            page, answer, loss = self._pages[url], run.answers[url], verdict.losses.get(url)
            if not loss:
                if url in verdict.junk:
                    doubts[url] = Reason.SAME_TEXT
                elif page.is_diverted and answer.is_temporary:
                    doubts[run.follow(url)[0]] = Reason.REDIRECT_TARGET.of(url)
                continue
            last, page.doubted_text = page.doubted_text, answer.version.sketch if answer.version else None
            is_repeated = bool(page.doubt and last and page.doubted_text and page.doubted_text.is_same_notice(last))
            # An outage that is over confirms nothing that the page gives now.
            if verdict.is_well and loss != page.doubt:
                page.doubted = Streak()
            page.doubted.extend(moment)
            has_lasted = page.doubted.has_lasted or self._has_lasted(url, verdict)
            is_plain = is_repeated or not answer.version or loss == Reason.NEWLY_NOINDEX
            is_confirmed = verdict.is_well and url not in verdict.junk and is_plain
            if not (has_lasted or (is_confirmed and not answer.is_temporary)):
                doubts[url] = loss
            end = run.follow(url)[0]
            if end != url and not run.live(end) and (url in doubts or answer.is_temporary):
                doubts[end] = Reason.REDIRECT_TARGET.of(url)
        return {url: doubt for url, doubt in doubts.items() if url in verdict.losses or not run.live(url)}

    def _has_lasted(self, url: str, verdict: Verdict) -> bool:
        return url in verdict.losses and verdict.is_in_trouble and self.sites[site_of(url)].trouble.has_lasted

    def _believe(self, url: str, answer: Answer, is_final: bool) -> None:
        """`is_final` if the answer needs no second 404, and no permanent redirect to a stored page."""
        page = self._pages[url]
        if answer.version and page.stored:
            self.sites[site_of(url)].pages += not page.live
            if not page.current or page.current[0].key != answer.version.key:
                page.current = page.stored
            page.first = page.first or page.stored
            page.gone = page.moved_to = None
            page.doubt, page.doubted, page.confirmed_in, page.is_diverted = None, Streak(), self._number, False
        elif answer.location:
            target = self._pages.get(answer.location)
            is_known = target is not None and bool(target.stored or target.has_redirected)
            if answer.location != url and (is_final or not page.live or (is_known and not answer.is_temporary)):
                page.is_diverted = bool(page.current) and answer.is_temporary and is_elsewhere(url, answer.location)
                self._remove(url, moved_to=answer.location)
        elif not answer.version and (is_final or page.misses >= HEALTH.misses):
            self._remove(url, gone=status_reason(answer.status))

    def _remove(self, url: str, gone: str | None = None, moved_to: str | None = None) -> None:
        page = self._pages[url]
        self.sites[site_of(url)].pages -= bool(page.live)
        page.gone, page.moved_to, page.doubt, page.doubted = gone, moved_to, None, Streak()

    def _live(self, url: str) -> Version | None:
        return page.live if (page := self._pages.get(url)) else None

    def _has_moved(self, url: str) -> bool:
        page = self._pages[url]
        sketch = page.live.sketch if page.live else None
        return sketch is not None and self._arrivals.get(sketch.digest, 0) > page.confirmed_in

    def _state(self, url: str, page: _Page) -> dict[str, Any]:
        row: dict[str, Any] = {"url": url}
        if page.first and page.current:
            row |= {"first_key": page.first[0].key, "first_stored": page.first[1], "changed_at": page.current[1]}
        if page.live:
            return row | {"key": page.live.key}
        if page.moved_to:
            return row | {
                "state": "redirect",
                "reason": Reason.REDIRECTS.of(page.moved_to),
                "redirects_to": page.moved_to,
            }
        return row | {
            "state": "gone" if page.current else "failed",
            "reason": page.gone or Reason.DOUBTED.of(worded(page.doubt or "")),
        }


def page_states(workspace: Workspace) -> pa.Table:
    """One row a URL, sorted. A live page has its current `key` and no `state`; `first_key` is its first version."""
    return _replayed(tuple(raw_pages(workspace).files()))[0]


def troubles(workspace: Workspace) -> Troubles:
    return _replayed(tuple(raw_pages(workspace).files()))[1]


# Parts never change, and a run asks several times.
@lru_cache(1)
def _replayed(files: tuple[Path, ...]) -> tuple[pa.Table, Troubles]:
    with new_connection() as connection:
        replay = Replay(files, connection)
        return replay.states(), replay.troubles()
