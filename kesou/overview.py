"""The tables that the report and the notebooks share: what a library holds, lacks and fails at."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import cached_property

import msgspec
from duckdb import DuckDBPyRelation

from kesou.messages import Message
from kesou.samples import read_training_set
from kesou.search.results import Results
from kesou.search.syllabus import TeachingOrder
from kesou.search.usage import read_usage
from kesou.storage.errors import KesouError
from kesou.storage.schemas import RELEVANCE
from kesou.storage.snapshots import Snapshot
from kesou.storage.sql import Row, records, relation
from kesou.storage.views import Views
from kesou.transforms.text.school import DIFFICULTIES, PROBLEM_TYPES, SUBJECTS

KINDS = ("教案", "课件", "试题", "讲义", "视频", "其他")
# A chapter without one of these has a gap.
NEEDED_KINDS = KINDS[:3]
QUERY_DAYS = 90
MAX_QUERIES = 200  # of the commonest that led nowhere, which are tried again
MAX_TRIED_HITS = 10  # of a search for what seems to be lacking
FACTS = ("problem_type", "year", "region", "exam", "difficulty")  # by which problems are counted

_BETWEEN_TOPICS = re.compile("、|(?<=..)(?:[与和]|及(?!其))(?=..)")

_BY_KIND = ", ".join(f"count(url) FILTER (kind = '{kind}') AS {kind}" for kind in KINDS[:-1])
_HOLDINGS = f"""
    WITH known AS (
        SELECT course, chapter, row_number() OVER () AS place FROM (SELECT unnest($courses::TEXT[]) AS course,
            unnest($chapters::TEXT[]) AS chapter)
    ), filed AS (SELECT unnest(chapters) AS path, url, kind FROM pages WHERE state = 'indexed'),
    problems AS (
        SELECT course, chapter, count(*) AS problems FROM passages WHERE type = 'problem' GROUP BY ALL
    )
    SELECT course, chapter, count(url) AS documents, {_BY_KIND},
        documents - ({" + ".join(KINDS[:-1])}) AS {KINDS[-1]}, coalesce(any_value(problems), 0) AS problems
    FROM known LEFT JOIN filed ON path = course || '/' || chapter LEFT JOIN problems USING (course, chapter)
    GROUP BY course, chapter, place ORDER BY place"""
_PROBLEMS = """
    SELECT subject, {by} AS value, count(*) AS problems, count(*) FILTER (has_answer) AS answered
    FROM passages WHERE type = 'problem' GROUP BY subject, value
    ORDER BY list_position($subjects, subject), subject, list_position($values, value::TEXT), value"""
_ADDITIONS = """
    SELECT url, title, folder, kind, course, chapter, first_stored, chapters FROM pages
    WHERE state = 'indexed' AND first_stored >= $start AND first_stored < $end
    ORDER BY chapter IS NULL, kind = '其他', first_stored DESC, url"""
_FAILING_SITES = """
    SELECT site, last_success, problem, next_step, problem_code FROM sites
    WHERE problem IS NOT NULL AND NOT _denied('http://' || site || '/') ORDER BY site"""
_MISMATCHES = """
    SELECT url, folder, list({'type': type, 'section': section, 'expected': expected, 'found': found}
        ORDER BY type, expected, section) AS mismatches
    FROM mismatches JOIN _catalog USING (url) GROUP BY url, folder ORDER BY NOT starts_with(url, 'file:'), url"""
_UNREAD = """
    SELECT url, folder, filetype, state = 'indexed' AS searchable, reason, unread, first_stored FROM pages
    WHERE state = 'unreadable' OR (state = 'indexed' AND filetype != 'html' AND (reason IS NOT NULL OR unread > 0))
    ORDER BY searchable, reason IS NULL, starts_with(url, 'http'), unread DESC, url"""


class Overview:
    """Each table is a DuckDB relation: call `.df()` or `.fetchall()` on it."""

    def __init__(self, views: Views, snapshot: Snapshot, search: Callable[..., Results]) -> None:
        self.views, self.snapshot, self._search = views, snapshot, search

    def through(self, views: Views) -> "Overview":
        """The tables of narrower views. A query still counts as answered if the whole library answers it."""
        return Overview(views, self.snapshot, self._search)

    def holdings(self) -> DuckDBPyRelation:
        """Each chapter, in teaching order, with its documents by kind and its problems.

        A document counts under each of its chapters, as on the search page.
        """
        return self.views.sql(_HOLDINGS, self._chapters)

    def problems(self, by: str = "problem_type") -> DuckDBPyRelation:
        """For each subject and each `value` of one of `FACTS`, the problems, and those that have an answer."""
        if by not in FACTS:
            raise KesouError(Message("Cannot count problems by {0}. Choose one of {1}.", by, ", ".join(FACTS)))
        orders = {"subjects": list(SUBJECTS), "values": [*PROBLEM_TYPES, *DIFFICULTIES]}
        return self.views.sql(_PROBLEMS.format(by=by), orders)

    def gaps(self) -> DuckDBPyRelation:
        """The chapters that lack lesson plans, slides, exercises or a section of the syllabus, empty ones first.

        Nothing is lacking that a search for its name finds. For a chapter with nothing filed, `documents` are those.
        """
        filled = {path for (path,) in self.views.sql("SELECT DISTINCT unnest(sections) FROM pages").fetchall()}
        rows: list[Row] = []
        for row in records(self.holdings()):
            chapter, path = row["chapter"], f"{row['course']}/{row['chapter']}/"
            empty = (each.removeprefix(path) for each in self._order.places if each.startswith(path))
            sections = [name for name in empty if path + name not in filled and not self._found(name)]
            documents = row["documents"] or self._found(chapter)
            lacks = [kind for kind in NEEDED_KINDS if not (row[kind] or (documents and self._found(chapter, kind)))]
            if lacks or sections:
                rows.append(row | {"documents": documents, "lacks": lacks, "empty_sections": sections})
        rows.sort(key=lambda row: (row["documents"] > 0, -len(row["lacks"])))
        columns = "course TEXT, chapter TEXT, documents BIGINT, lacks TEXT[], empty_sections TEXT[]"
        return self._table(columns, rows)

    def additions(self, month: str | None = None) -> DuckDBPyRelation:
        """The searchable documents that were first stored in a month, such as "2026-09"; by default, this one."""
        start, end = month_bounds(month)
        return self.views.sql(_ADDITIONS, {"start": start, "end": end})

    def failing_sites(self) -> DuckDBPyRelation:
        return self.views.sql(_FAILING_SITES)

    def unread(self) -> DuckDBPyRelation:
        """The files that could not be read, then those that are `searchable` but lack their text or some of it."""
        return self.views.sql(_UNREAD)

    def mismatches(self) -> DuckDBPyRelation:
        """The papers whose cut disagrees with their own count or skips a number, imported files first."""
        return self.views.sql(_MISMATCHES)

    def searches(self, days: int = QUERY_DAYS, limit: int = 15) -> DuckDBPyRelation:
        """The commonest queries, with their clicks and their last number of results."""
        top = msgspec.to_builtins(read_usage(self.views, days, limit).top)
        return self._table("query TEXT, searches BIGINT, clicks BIGINT, results BIGINT", top)

    def unanswered(self, days: int = QUERY_DAYS) -> DuckDBPyRelation:
        """The queries that led to no click and that still find nothing, or only `partial` matches, commonest first."""
        usage = read_usage(self.views, days, MAX_QUERIES)
        tried = [(tally, self._search(tally.query, limit=0)) for tally in (*usage.no_result, *usage.no_click)]
        rows = [
            {"query": tally.query, "searches": tally.searches, "partial": bool(found.total)}
            for tally, found in tried
            if found.partial or not found.total
        ]
        return self._table("query TEXT, searches BIGINT, partial BOOL", rows).order("searches DESC, query")

    def topic_thresholds(self) -> list[float]:
        """The least relevance that is kept, then the higher one for near misses; none if the topic is empty."""
        scores = relation(self.snapshot.parts("relevance"), RELEVANCE, are_alike=True)
        own = self.views.sql(f"SELECT DISTINCT threshold FROM {scores} WHERE threshold > 0 ORDER BY 1").fetchall()
        chosen = self.views.workspace.settings.topic.threshold
        return [chosen] if own and chosen is not None else [threshold for (threshold,) in own]

    def _found(self, heading: str, kind: str | None = None) -> int:
        """How many of the first documents for a heading, or for one of its topics, match in full and are in view."""
        name = heading.split()[-1]
        for topic in dict.fromkeys([name, *(each for each in _BETWEEN_TOPICS.split(name) if len(each) > 2)]):
            # A group of alternatives has no partial matches.
            found = self._search(f'{topic} OR "{topic}"', kind=kind, limit=MAX_TRIED_HITS)
            if count := sum(hit.url in self._urls for hit in found.hits):
                return count
        return 0

    @cached_property
    def _urls(self) -> set[str]:
        return {url for (url,) in self.views.sql("SELECT url FROM pages WHERE state = 'indexed'").fetchall()}

    def _table(self, columns: str, rows: list[Row]) -> DuckDBPyRelation:
        return self.views.sql(f"SELECT unnest(?::STRUCT({columns})[], recursive := true)", [rows])

    @cached_property
    def _order(self) -> TeachingOrder:
        return TeachingOrder(self.views.workspace, self.snapshot)

    @cached_property
    def _chapters(self) -> dict[str, list[str]]:
        """Those of the courses as they are today, and any others that the snapshot has filed pages under."""
        courses = read_training_set(self.views.workspace).courses()
        filed = self.views.sql("SELECT DISTINCT unnest(chapters) FROM pages WHERE state = 'indexed'").fetchall()
        known = {(course, chapter) for course, chapters in courses.items() for chapter in chapters}
        known |= {path.partition("/")[::2] for (path,) in filed}
        ordered = sorted(known, key=lambda pair: (pair[0], self._order.key(*pair)))
        return {"courses": [course for course, _ in ordered], "chapters": [chapter for _, chapter in ordered]}


def month_bounds(month: str | None) -> tuple[datetime, datetime]:
    """A month's first moment and the next one's, in local time."""
    try:
        start = datetime.strptime(month or f"{datetime.now():%Y-%m}", "%Y-%m")
        end = start.replace(year=start.year + start.month // 12, month=start.month % 12 + 1)
        return start.astimezone(), end.astimezone()
    except (ValueError, OverflowError):
        raise KesouError(Message("{0} is not a month. Write it as in 2026-09.", month)) from None
