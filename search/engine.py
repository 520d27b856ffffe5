"""Search over one snapshot."""

from datetime import date
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING
from weakref import proxy

import msgspec
from msgspec.structs import replace
from tantivy import Query

from kesou.inputs.word_lists import Lexicon
from kesou.search.likeness import like
from kesou.search.marks import Targets
from kesou.search.matching import all_of
from kesou.search.ordering import SORTS, Ordering
from kesou.search.presenting import present
from kesou.search.query import Filter, parse
from kesou.search.reader import Reader
from kesou.search.results import Chapter, Course, Directory, FacetValue, LinkAnalysis, Results, StoredPage
from kesou.search.retrieval import ENOUGH, Retriever
from kesou.search.suggestions import Suggester
from kesou.search.wording import Interpreter
from kesou.storage.deny import deny_rules
from kesou.storage.errors import KesouError
from kesou.storage.snapshots import Snapshot
from kesou.storage.workspace import Workspace
from kesou.transforms.index.layout import FACETS, read_vocabulary
from kesou.transforms.text.analyser import load_analyser

if TYPE_CHECKING:
    from kesou.search.neighbourhood import LinkGraph

MAX_CACHED_HITS = 100
MAX_CORRECTED_LENGTH = 20
MAX_FACET_VALUES = 30
MAX_CHAPTERS = 10_000


class Engine:
    """Safe to share between threads. Pages that match `crawl.deny` are absent from every answer."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self.workspace = workspace
        self.snapshot = snapshot
        self._reader = Reader(snapshot.index, deny_rules(workspace).patterns)
        self.analyser = load_analyser(msgspec.json.decode(snapshot.lexicon.read_bytes(), type=Lexicon))
        self._interpreter = Interpreter(self.analyser, self._reader.roster.synonyms)
        self._retriever = Retriever(self._reader, self._interpreter)
        self._ordering = Ordering(self._reader)
        # The cache must not keep the engine alive, or a replaced snapshot would stay pinned.
        self._cached_search = lru_cache(workspace.settings.search.cache_size)(partial(Engine._search, proxy(self)))

    def search(
        self,
        query: str = "",
        *,
        limit: int = 10,
        offset: int = 0,
        sort: str = "relevance",
        facets: bool = False,
        explain: bool = False,
        course: str | None = None,
        chapter: str | None = None,
        kind: str | None = None,
        grade: str | None = None,
        edition: str | None = None,
        site: str | None = None,
        filetype: str | None = None,
        after: date | str | None = None,
        before: date | str | None = None,
    ) -> Results:
        """Find pages. With no text, browse those that pass the filters. `after` includes its day; `before` does not."""
        if sort not in SORTS:
            raise KesouError(f"Cannot sort by {sort}. Choose one of {', '.join(SORTS)}.")
        if limit < 0 or offset < 0:
            raise KesouError("The limit and the offset cannot be negative.")
        values = (course, chapter, kind, grade, edition, site, filetype, after, before)
        named = zip((*FACETS, "after", "before"), values, strict=True)
        filters = tuple(Filter(name, str(value), exact=True) for name, value in named if value)
        search = self._cached_search if limit <= MAX_CACHED_HITS else self._search
        results = search(query, filters, sort, offset, limit, facets, explain)
        return replace(results, hits=list(results.hits))  # callers sort and trim their lists

    def suggest(self, prefix: str, limit: int = 10) -> list[str]:
        """Words and titles that begin with the prefix, which may be pinyin or its initials."""
        return self._suggester.complete(prefix, max(limit, 0))

    def similar(self, url: str, limit: int = 10) -> Results:
        """The pages most like this one; none if it is not in the library."""
        if (row := self._reader.row_of(url)) is None or not (page := self.stored(url)) or limit < 1:
            return Results(total=0, hits=[])
        query = all_of([like(page, self._reader, self.analyser)], but=[self._reader.among([row])])
        hits = present(self._reader, self._reader.search(query, limit, count=False)[0], Targets([], [], []))
        return Results(total=len(hits), hits=hits)

    def hits(self, query: str, limit: int = 10) -> LinkAnalysis:
        """The authorities and hubs among the query's best pages and the pages linked with them."""
        roots = self._retriever.find(parse(query)).best
        urls = (self._reader.roster.urls[row] for row in roots.rows.tolist())
        return self._graph.analyse(dict(zip(urls, roots.scores.tolist(), strict=True)), max(limit, 0))

    def stored(self, url: str) -> StoredPage | None:
        """The stored text of an indexed page, or of its original if it is a copy."""
        if (row := self._reader.row_of(url)) is None:
            return None
        found, _ = self._reader.search(self._reader.among([row]), 1)
        return self._reader.page(found.addresses[0]) if found.addresses else None

    def directory(self) -> Directory:
        """The courses and chapters that have pages, the fullest first."""
        return self._directory

    @cached_property
    def _directory(self) -> Directory:
        counts = self._reader.tally(Query.all_query(), ("course", "chapter"), MAX_CHAPTERS)
        courses = {name: Course(name, count, []) for name, count in counts["course"]}
        for path, count in counts["chapter"]:
            course, _, name = path.partition("/")
            courses[course].chapters.append(Chapter(name, count))
        return Directory(self._reader.count(all_of([])), list(courses.values()))

    @cached_property
    def _suggester(self) -> Suggester:
        reader, holding = self._reader, self._retriever.matcher.holding
        return Suggester(read_vocabulary(self.snapshot.index), lambda text: reader.count(holding(text)), reader.is_rare)

    @cached_property
    def _graph(self) -> "LinkGraph":
        from kesou.search.neighbourhood import LinkGraph  # pyarrow and SciPy take longer to load than a search may

        return LinkGraph(self.snapshot, self._reader.deny)

    def _search(
        self, query: str, filters: tuple[Filter, ...], sort: str, offset: int, limit: int, facets: bool, explain: bool
    ) -> Results:
        parsed = parse(query)
        parsed.required += ([each] for each in filters)
        matches = self._retriever.find(parsed)
        counts = self._reader.tally(matches.query, FACETS, MAX_FACET_VALUES) if facets else {}
        found = self._ordering.page(matches, sort, offset, limit)
        explanations = self._ordering.explain(matches, found) if explain else None
        typed = sum(map(len, matches.wording.runs))
        is_doubtful = (matches.partial or matches.total < ENOUGH) and 1 < typed <= MAX_CORRECTED_LENGTH
        return Results(
            total=matches.total,
            hits=present(self._reader, found, Targets.of(matches.wording), explanations),
            partial=matches.partial,
            facets={name: [FacetValue(*pair) for pair in pairs] for name, pairs in counts.items()},
            did_you_mean=self._suggester.correct(query) if is_doubtful else None,
        )
