"""Search over one snapshot."""

from datetime import date
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace
from tantivy import Query

from kesou.search.likeness import like
from kesou.search.marks import Targets, find_marks
from kesou.search.matching import all_of
from kesou.search.ordering import SORTS, Ordering
from kesou.search.query import Filter, parse
from kesou.search.reader import Found, Reader
from kesou.search.results import (
    Chapter,
    Course,
    Directory,
    FacetValue,
    Hit,
    LinkAnalysis,
    Page,
    Results,
    StoredPage,
)
from kesou.search.retrieval import ENOUGH, Retriever
from kesou.search.snippets import Snipper
from kesou.search.suggestions import Suggester
from kesou.search.wording import Interpreter, Wording
from kesou.storage.errors import KesouError
from kesou.storage.snapshots import Snapshot
from kesou.storage.word_lists import Lexicon
from kesou.storage.workspace import Workspace
from kesou.transforms.index.layout import FACETS, read_vocabulary
from kesou.transforms.words.analyser import load_analyser

if TYPE_CHECKING:
    from kesou.search.neighbourhood import LinkGraph

MAX_CORRECTED_LENGTH = 20
MAX_FACET_VALUES = 30
MAX_CHAPTERS = 10_000


class Engine:
    """Safe to share between threads. Pages that match `crawl.deny` are absent from every answer."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self.workspace = workspace
        self.snapshot = snapshot
        self._reader = Reader(snapshot.index, workspace.settings.crawl.deny)
        analyser = load_analyser(msgspec.json.decode(snapshot.lexicon.read_bytes(), type=Lexicon))
        self._interpreter = Interpreter(analyser, self._reader.roster.synonyms)
        self._retriever = Retriever(self._reader, self._interpreter)
        self._ordering = Ordering(self._reader)
        self._cached_search = lru_cache(workspace.settings.search.cache_size)(self._search)
        self._cached_analysis = lru_cache(workspace.settings.search.cache_size)(self._analyse)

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
        return self._cached_search(query, filters, sort, offset, limit, facets, explain)

    def suggest(self, prefix: str, limit: int = 10) -> list[str]:
        """Words and titles that begin with the prefix, which may be pinyin or its initials."""
        return self._suggester.complete(prefix, max(limit, 0))

    def similar(self, url: str, limit: int = 10) -> Results:
        """The pages most like this one; none if it is not in the library."""
        if (row := self._reader.row_of(url)) is None or not (page := self.stored(url)) or limit < 1:
            return Results(total=0, hits=[])
        query = all_of([like(page, self._reader, self._interpreter.analyser)], but=[self._reader.among([row])])
        hits = self._hits(self._reader.search(query, limit, count=False)[0], self._interpreter.read(""))
        return Results(total=len(hits), hits=hits)

    def hits(self, query: str, limit: int = 10) -> LinkAnalysis:
        """The authorities and hubs among the query's best pages and the pages linked with them."""
        return self._cached_analysis(query, max(limit, 0))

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

    def _analyse(self, query: str, limit: int) -> LinkAnalysis:
        roots = self._retriever.find(parse(query)).best
        urls = (self._reader.roster.urls[row] for row in roots.rows.tolist())
        return self._graph.analyse(dict(zip(urls, roots.scores.tolist(), strict=True)), limit)

    def _search(
        self, query: str, filters: tuple[Filter, ...], sort: str, offset: int, limit: int, facets: bool, explain: bool
    ) -> Results:
        parsed = parse(query)
        parsed.required += ([each] for each in filters)
        matches = self._retriever.find(parsed)
        counts = self._reader.tally(matches.query, FACETS, MAX_FACET_VALUES) if facets else {}
        found = self._ordering.page(matches, sort, offset, limit)
        hits = self._hits(found, matches.wording)
        if explain:
            explanations = self._ordering.explain(matches, found)
            hits = [replace(hit, explanation=parts) for hit, parts in zip(hits, explanations, strict=True)]
        typed = sum(map(len, matches.wording.runs))
        is_doubtful = (matches.partial or matches.total < ENOUGH) and 1 < typed <= MAX_CORRECTED_LENGTH
        return Results(
            total=matches.total,
            hits=hits,
            partial=matches.partial,
            facets={name: [FacetValue(*pair) for pair in pairs] for name, pairs in counts.items()},
            did_you_mean=self._suggester.correct(query) if is_doubtful else None,
        )

    def _hits(self, found: Found, wording: Wording) -> list[Hit]:
        pages = list(map(self._reader.page, found.addresses))
        targets = Targets.of(wording)
        snippets = list(map(Snipper(targets).snippet, (page.text for page in pages)))
        marks = find_marks([*snippets, *(page.title for page in pages)], targets)
        return [
            Hit(
                **{name: getattr(page, name) for name in Page.__struct_fields__},
                snippet=snippets[number],
                score=found.scores.item(number),
                snippet_marks=marks[number],
                title_marks=marks[len(pages) + number],
            )
            for number, page in enumerate(pages)
        ]
