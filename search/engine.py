"""Search over one snapshot."""

from datetime import date
from functools import cached_property, lru_cache

import msgspec
from tantivy import Query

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
    HubsAndAuthorities,
    Page,
    Results,
    StoredPage,
)
from kesou.search.retrieval import Matches, Retriever
from kesou.search.snippets import Highlighter
from kesou.search.wording import Interpreter
from kesou.storage.errors import KesouError
from kesou.storage.snapshots import Snapshot
from kesou.storage.word_lists import Lexicon
from kesou.storage.workspace import Workspace
from kesou.transforms.index.layout import FACETS
from kesou.transforms.words.analyser import load_analyser

MAX_FACET_VALUES = 30
MAX_CHAPTERS = 10_000


class Engine:
    """Safe to share between threads. Pages that match `crawl.deny` are absent from every answer."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self.workspace = workspace
        self.snapshot = snapshot
        self._reader = Reader(snapshot.index, workspace.settings.crawl.deny)
        analyser = load_analyser(msgspec.json.decode(snapshot.lexicon.read_bytes(), type=Lexicon))
        self._retriever = Retriever(self._reader, Interpreter(analyser, self._reader.roster.synonyms))
        self._ordering = Ordering(self._reader)
        self._cached_search = lru_cache(workspace.settings.search.cache_size)(self._search)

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
        return []

    def similar(self, url: str, limit: int = 10) -> list[Hit]:
        return []

    def hits(self, query: str, limit: int = 10) -> HubsAndAuthorities:
        return HubsAndAuthorities([], [])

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

    def _search(
        self, query: str, filters: tuple[Filter, ...], sort: str, offset: int, limit: int, facets: bool, explain: bool
    ) -> Results:
        parsed = parse(query)
        parsed.required += ([each] for each in filters)
        matches = self._retriever.find(parsed)
        counts = self._reader.tally(matches.query, FACETS, MAX_FACET_VALUES) if facets else {}
        return Results(
            total=matches.total,
            hits=self._hits(matches, self._ordering.page(matches, sort, offset, limit), explain),
            partial=matches.partial,
            facets={name: [FacetValue(*pair) for pair in pairs] for name, pairs in counts.items()},
        )

    def _hits(self, matches: Matches, found: Found, explain: bool) -> list[Hit]:
        pages = list(map(self._reader.page, found.addresses))
        highlighter = Highlighter(matches.wording)
        snippets = [highlighter.snippet(page.text) for page in pages]
        marks = highlighter.marks([*snippets, *(page.title for page in pages)])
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
