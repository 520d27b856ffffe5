"""Search over one snapshot."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cache, cached_property, lru_cache, partial
from itertools import islice
from typing import TYPE_CHECKING
from weakref import proxy

import msgspec
import numpy as np
from msgspec.structs import replace

from kesou.inputs.word_lists import Lexicon
from kesou.messages import Message
from kesou.search.highlights import Targets, highlight
from kesou.search.named_values import NamedValues
from kesou.search.presenting import Presenter
from kesou.search.query import Filter, ParsedQuery, parse
from kesou.search.query_terms import QueryAnalyser, is_all_han
from kesou.search.results import (
    Chapter,
    Course,
    Directory,
    FacetValue,
    Highlights,
    Hit,
    LinkAnalysis,
    Results,
    StoredPage,
    StoredPassage,
)
from kesou.search.retriever.counting import count_by_value
from kesou.search.retriever.index import Index
from kesou.search.retriever.ranking import SORTS, Ranker
from kesou.search.retriever.retrieval import MATCHING, UNITS, Matches, Retriever
from kesou.search.retriever.scope import Scope
from kesou.search.retriever.similarity import is_retyped
from kesou.search.spelling import SPELLING, Speller
from kesou.search.suggestions import Trie, complete
from kesou.storage.errors import DamagedError, KesouError
from kesou.storage.passage_ids import DIGITS, is_id
from kesou.storage.snapshots import Snapshot
from kesou.storage.takedowns import Takedown, takedown
from kesou.storage.workspace import Workspace
from kesou.transforms.index.facets import FACETS, FILTERS
from kesou.transforms.text.analyser import load_analyser
from kesou.transforms.text.folding import fold

if TYPE_CHECKING:
    from kesou.search.neighbourhood import LinkGraph
    from kesou.search.originals import Originals

MAX_CACHED_HITS = 100
MAX_SCOPES = 64  # narrower ones that are kept, each with its caches
ROOT_SET = 100  # the pages that HITS starts from
# More-like-this reads so many characters of a page, and counts its title so many times.
SIMILAR_TEXT, SIMILAR_TITLE_REPEATS = 5000, 3
SIMILAR_CANDIDATES = 3  # for each problem that is wanted

FilterValue = date | str | int | bool | None


class Engine:
    """One viewer's search. It is safe to share between threads.

    What is outside its scope is absent from every answer. Deny rules that are newer than the snapshot always are.
    """

    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        snapshot.require_todays_format("Run `kesou build`, which makes a new one from the same pages.")
        self.workspace, self.snapshot = workspace, snapshot
        try:
            self.analyser = load_analyser(msgspec.json.decode(snapshot.lexicon.read_bytes(), type=Lexicon))
        except (FileNotFoundError, ValueError):
            raise DamagedError(snapshot.lexicon) from None
        self._index = index = Index(snapshot.index)
        named = NamedValues(self.analyser, lambda facet: index.facets["pages", facet].values, index.values.terms)
        self._queries = QueryAnalyser(self.analyser, index.values.synonyms, named)
        self._all_originals = cache(partial(_originals, workspace, snapshot))
        self._enter(takedown(workspace, snapshot))

    def without(self, hidden: Takedown) -> "Engine":
        """The engine of a viewer who may not see these pages either. It shares only what no scope changes."""
        return self._narrower(hidden) if any(hidden) else self

    def _enter(self, hidden: Takedown) -> None:
        """Make all that depends on the scope."""
        self._scope = scope = Scope(self._index, hidden)
        self._retriever = Retriever(scope, self._queries)
        self._ranker, self._presenter = Ranker(scope), Presenter(scope)
        self._trie = cache(partial(Trie, scope.pages))
        self._speller = Speller(self._retriever, self._trie)
        # The caches must not keep the engine alive, or a replaced snapshot would stay pinned.
        self._cached_search = lru_cache(self.workspace.settings.search.cache_size)(partial(Engine._search, proxy(self)))
        self._narrower = lru_cache(MAX_SCOPES)(partial(Engine._narrowed, proxy(self)))

    def _narrowed(self, hidden: Takedown) -> "Engine":
        engine = Engine.__new__(Engine)
        engine.workspace, engine.snapshot, engine.analyser = self.workspace, self.snapshot, self.analyser
        engine._index, engine._queries, engine._all_originals = self._index, self._queries, self._all_originals
        engine._enter(Takedown(*(ours | theirs for ours, theirs in zip(self._scope.hidden, hidden, strict=True))))
        return engine

    def search(
        self,
        query: str = "",
        *,
        limit: int = 10,
        offset: int = 0,
        sort: str = "relevance",
        unit: str = "document",
        facets: bool = False,
        explain: bool = False,
        leaving_out: frozenset[str] = frozenset(),
        **filters: FilterValue,
    ) -> Results:
        """Find documents, passages or problems. With no text, browse those that pass the filters.

        Problems that ask the same as those with the ids `leaving_out` are not found.
        """
        if sort not in SORTS:
            raise KesouError(Message("Cannot sort by {0}. Choose one of {1}.", sort, ", ".join(SORTS)))
        if unit not in UNITS:
            raise KesouError(Message("There is no unit {0}. Choose one of {1}.", unit, ", ".join(UNITS)))
        if limit < 0 or offset < 0:
            raise KesouError("The limit and the offset cannot be negative.")
        search = self._cached_search if limit <= MAX_CACHED_HITS else self._search
        results = search(query, _chosen(filters), sort, unit, offset, limit, facets, explain, leaving_out)
        return replace(results, hits=list(results.hits))  # callers sort and trim their lists

    def suggest(self, prefix: str, limit: int = 10) -> list[str]:
        """Words and titles that begin with the prefix, which may be pinyin or its initials."""
        return complete(prefix, max(limit, 0), self._trie(), self._speller.count)

    def similar(self, url: str, limit: int = 10, passage: int | None = None) -> Results:
        """The pages most like this one, or the problems most like one of its passages; none if there is no such."""
        row = self._scope.row_of(url)
        page = None if row is None else self._presenter.page(row)
        if row is None or not page or not (passage is None or 1 <= passage <= len(page.passages)):
            return Results(total=0, hits=[])
        text = f"{page.title}。" * SIMILAR_TITLE_REPEATS + page.text
        text = page.passages[passage - 1].stem_in(page.text) if passage else text
        words = self._queries.words(fold(text[:SIMILAR_TEXT]))
        matches = self._retriever.more_like(text[:SIMILAR_TEXT], words, row, passage)
        ranked = self._ranker.page(matches, "relevance", 0, limit * (SIMILAR_CANDIDATES if passage else 1))
        hits = self._presenter.hits(ranked, matches.unit, Targets([], [], []))
        hits = list(islice(self._distinct(hits, words), limit)) if passage else hits
        return Results(total=len(hits), hits=hits)

    def _distinct(self, hits: list[Hit], own: Counter[str]) -> Iterator[Hit]:
        """Without other transcriptions of the problem itself or of an earlier hit, nor other questions on its text."""
        seen = [own]
        for hit in hits:
            words = self._queries.words(fold((hit.text or "")[:SIMILAR_TEXT]))
            if not any(is_retyped(words, each) for each in seen):
                seen.append(words)
                yield hit

    def hits(self, query: str, limit: int = 10, **filters: FilterValue) -> LinkAnalysis:
        """The authorities and hubs among the query's best pages and the pages linked with them."""
        matches, scope = self._retriever.find(_parsed(query, _chosen(filters))), self._scope
        # Links to a copy count for its original.
        best = self._ranker.best_pages(matches, ROOT_SET)
        roots = {scope.addresses(row)[0]: score for row, score in best.items()}
        subject = list(map(scope.url, matches.found.nonzero()[0].tolist())) if matches.chapters else None
        return self._graph.analyse(roots, max(limit, 0), subject)

    def stored(self, url: str) -> StoredPage | None:
        """The stored text of a searchable page. A later page of an article gives the whole, and a viewer its file."""
        return None if (row := self._scope.row_of(url)) is None else self._presenter.page(row)

    def passage(self, passage_id: str) -> tuple[StoredPage, StoredPassage] | None:
        """The passage with this id, and its page; None if it has been edited, deleted or hidden."""
        rows = self._scope.rows_with_identity(int(passage_id[:DIGITS], 16)) if is_id(passage_id) else ()
        pages = map(self._presenter.page, rows)
        return next(((page, each) for page in pages for each in page.passages if each.id == passage_id), None)

    def wordings(self, ids: frozenset[str]) -> dict[str, int]:
        """For each of these passages that is in the scope, a number that it shares with those that ask the same."""
        return {each: self._index.groups["problem"].copies.item(entry) for each, entry in self._entries(ids).items()}

    def alike(self, ids: frozenset[str]) -> list[str]:
        """The ids of all the passages in the scope that ask the same as one of these."""
        wordings = self._index.groups["problem"].copies
        is_alike = np.isin(wordings, list(self.wordings(ids).values())) & self._scope.passages.visible
        return list(map(self._presenter.id_of, np.flatnonzero(is_alike).tolist()))

    def _entries(self, ids: frozenset[str]) -> dict[str, int]:
        identities = {int(each[:DIGITS], 16) for each in ids if is_id(each)}
        rows = (row for identity in identities for row in self._scope.rows_with_identity(identity))
        return {each: entry for row in rows for each, entry in self._presenter.ids(row).items() if each in ids}

    def highlights(self, query: str, page: StoredPage, passage: int | None = None) -> Highlights:
        """Where the query stands in one passage of a page, or in all of it, as offsets into the page's text."""
        ranges = [(0, len(page.text))]
        if passage is not None:
            ranges = sorted(
                (part.start, part.end) for each in page.passages if each.number == passage for part in each.ranges
            )
        targets = Targets.of(self._retriever.analyser.analyse("。".join(parse(query).texts())))
        found = highlight([page.text[start:end] for start, end in ranges], targets)
        return tuple((start + a, start + b) for (start, _), own in zip(ranges, found, strict=True) for a, b in own)

    def directory(self) -> Directory:
        """The courses and chapters that have pages, the fullest first."""
        return self._directory

    @cached_property
    def originals(self) -> "Originals":
        return self._all_originals().within(self._scope.hidden)

    @cached_property
    def _directory(self) -> Directory:
        results = self.search(limit=0, facets=True)
        courses = {each.value: Course(each.value, each.count, []) for each in results.facets["course"]}
        for each in results.facets["chapter"]:
            course, _, name = each.value.partition("/")
            courses[course].chapters.append(Chapter(name, each.count))
        return Directory(results.total, list(courses.values()))

    @cached_property
    def _graph(self) -> "LinkGraph":
        from kesou.search.neighbourhood import LinkGraph  # pyarrow and SciPy take longer to load than a search may

        return LinkGraph(self.snapshot, self._scope.hidden)

    def _search(
        self,
        query: str,
        filters: tuple[Filter, ...],
        sort: str,
        unit: str,
        offset: int,
        limit: int,
        facets: bool,
        explain: bool,
        leaving_out: frozenset[str],
    ) -> Results:
        parsed = _parsed(query, filters)
        parsed.left_out = list(self._entries(leaving_out).values())
        matches = self._retriever.find(parsed, unit, only_close=sort != "relevance")
        counted = FACETS if facets else ()
        counts = {name: count_by_value(matches.collection, matches.found, matches.groups, name) for name in counted}
        ranked = self._ranker.page(matches, sort, offset, limit, explain)
        return Results(
            total=matches.total,
            hits=self._presenter.hits(ranked, unit, Targets.of(matches.terms)),
            partial=matches.partial,
            facets={name: _facet_values(name, counts, parsed) for name in counts},
            did_you_mean=self._correction(query, matches),
        )

    def _correction(self, query: str, matches: Matches) -> str | None:
        runs = matches.terms.runs
        if len(typed := "".join(runs)) < 2 or len(typed.encode("utf-8", "replace")) > SPELLING.max_bytes:
            return None
        is_few = matches.partial or matches.total < MATCHING.enough
        is_doubtful = is_few or any(map(self._speller.has_rare_bigram, filter(is_all_han, runs)))
        return self._speller.correct(query) if is_doubtful else None


def _originals(workspace: Workspace, snapshot: Snapshot) -> "Originals":
    from kesou.search.originals import Originals  # the readers take longer to load than a search may

    return Originals(workspace, snapshot)


def _chosen(filters: Mapping[str, FilterValue]) -> tuple[Filter, ...]:
    if unknown := [name for name in filters if name not in FILTERS]:
        raise KesouError(f"There is no filter {min(unknown)}. Choose among {', '.join(FILTERS)}.")
    return tuple(
        Filter(name, str(value), exact=True) for name, value in sorted(filters.items()) if value not in (None, "")
    )


def _parsed(query: str, filters: tuple[Filter, ...]) -> ParsedQuery:
    parsed = parse(query)
    parsed.required += ([each] for each in filters)
    return parsed


def _facet_values(name: str, counts: Mapping[str, Mapping[str, int]], parsed: ParsedQuery) -> list[FacetValue]:
    """The commonest first. Once a course is chosen, only its own chapters are offered."""
    facet = FACETS[name]
    chosen = [[each.value for each in parsed.filters() if each.name == outer] for outer in facet.within]
    paths = next((own for outer, own in zip(facet.within, chosen, strict=True) if counts[outer].keys() & own), [])
    within = tuple(f"{path}/" for path in paths) or ""
    values = (pair for pair in counts[name].items() if pair[0] not in facet.unlisted and pair[0].startswith(within))
    return [FacetValue(*pair) for pair in sorted(values, key=lambda pair: (-pair[1], pair[0]))]
