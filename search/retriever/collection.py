"""One snapshot's indexes, opened for reading, without what deny rules have taken down since."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from tantivy import DocAddress, Occur, Query

from kesou.search.query_terms import has_han
from kesou.storage.errors import DamagedError
from kesou.storage.takedowns import Takedown
from kesou.transforms.index import layout
from kesou.transforms.index.layout import NUMBER_BITS, DocValues, Ids

Rows = NDArray[np.intp]
Scores = NDArray[np.float64]

FEW_TERMS = 50  # for a set of terms tantivy builds an automaton, which costs as much as looking up so many


def any_of(queries: Iterable[Query]) -> Query:
    clauses = [(Occur.Should, query) for query in queries]
    return clauses[0][1] if len(clauses) == 1 else Query.boolean_query(clauses)


def at_least(count: int, queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries], count)


def all_of(queries: Iterable[Query], but: Iterable[Query] = ()) -> Query:
    wanted = [(Occur.Must, query) for query in queries] or [(Occur.Must, Query.all_query())]
    clauses = [*wanted, *((Occur.MustNot, query) for query in but)]
    return clauses[0][1] if len(clauses) == 1 else Query.boolean_query(clauses)


class Found(NamedTuple):
    """Entries of one collection, in some order."""

    addresses: list[DocAddress]
    rows: Rows  # of their documents, in the doc values
    scores: Scores

    def take(self, places: Rows) -> "Found":
        return Found([self.addresses[place] for place in places.tolist()], self.rows[places], self.scores[places])

    def followed_by(self, other: "Found") -> "Found":
        rows, scores = np.concatenate([self.rows, other.rows]), np.concatenate([self.scores, other.scores])
        return Found(self.addresses + other.addresses, rows, scores)


NOTHING = Found([], np.empty(0, np.intp), np.empty(0))


class DocTable:
    """The doc values as arrays, and the way between a document's URL, row and id."""

    def __init__(self, folder: Path, takedown: Takedown) -> None:
        values = layout.read_side_file(folder, DocValues)
        self.takedown, self.identities = takedown, values.identities
        self.urls, self.copies, self.synonyms, self._fits = values.urls, values.copies, values.synonyms, values.fits
        self.priors = np.frombuffer(values.priors, np.float32)
        self.authorities = np.frombuffer(values.authorities, np.float32)
        self.days = np.frombuffer(values.days, np.int32)
        self.ids = np.frombuffer(values.ids, "<i8")
        self._by_id = np.argsort(self.ids)
        self._sorted_ids = self.ids[self._by_id]

    def row_of(self, url: str) -> int | None:
        """The row of a visible document, or of its original if it is a copy."""
        row = None if url in self.takedown.denied else self._rows.get(url)
        return None if row is None or self.urls[row] in self.takedown.denied else row

    def rows_of_ids(self, ids: Ids) -> Rows:
        return self._by_id[self._sorted_ids.searchsorted(ids)]

    def rows_matching(self, regex: str) -> Rows:
        """Imported files never match, or a client could find out the server's paths by trying patterns."""
        matches = re.compile(regex).match
        return np.flatnonzero([not url.startswith("file:") and bool(matches(url)) for url in self.urls])

    def taken_down(self) -> dict[str | None, list[int]]:
        """The rows that are hidden wholly (None), or of which one part is."""
        denied, anchors, titles = self.takedown
        own = {url for url in denied if url in self._rows and self.urls[self._rows[url]] == url}
        # A copy's name and text are in its original's anchor part.
        urls = {None: own, "anchor": anchors | titles | denied - own, "title": titles}
        return {part: rows for part, some in urls.items() if (rows := [self._rows[u] for u in some if u in self._rows])}

    def fits(self, chapters: Iterable[str], keys: Ids) -> Scores:
        """How well each entry fits the best of these chapters."""
        best = np.zeros(len(keys))
        for own_keys, fits in (self._fits[chapter] for chapter in chapters if chapter in self._fits):
            known = np.frombuffer(own_keys, np.int64)
            order = np.argsort(known)
            places = order[known.searchsorted(keys, sorter=order).clip(max=len(known) - 1)]
            best = np.maximum(best, np.frombuffer(fits, np.float32)[places] * (known[places] == keys))
        return best

    @cached_property
    def _rows(self) -> dict[str, int]:
        rows = {url: row for row, url in enumerate(self.urls)}
        copies = self.copies.items()
        return rows | {url: rows[original] for original, urls in copies if original in rows for url in urls}


class Collection:
    """The documents or the passages. A field's name begins with its part: title, body, anchor and so on."""

    def __init__(self, folder: Path, table: DocTable) -> None:
        self._folder, self.table = folder, table
        self.of_passages = folder.name == layout.PASSAGES
        with self._reading():
            self.schema, self._searcher = layout.open_for_reading(folder)
        self.size: int = self._searcher.num_docs
        hidden = table.taken_down() if any(table.takedown) else {}
        self._hidden = {part: self.among(rows) for part, rows in hidden.items()}
        self.values = cache(self._values)

    def among(self, rows: Rows | Sequence[int]) -> Query:
        """These documents, or their passages."""
        return self.with_any("id", self.table.ids.take(rows).tolist())

    def with_any(self, field: str, values: Sequence[int]) -> Query:
        if len(values) > FEW_TERMS:
            return Query.term_set_query(self.schema, field, list(values))
        return any_of(Query.term_query(self.schema, field, value, "basic") for value in values)

    def term(self, field: str, term: str, index_option: str = "basic") -> Query:
        return self._visible(Query.term_query(self.schema, field, term, index_option), field)

    def run(self, part: str, run: str, index_option: str = "basic") -> Query:
        """The entries that hold a run of text in loose form."""
        if not self.of_passages and not (len(run) == 1 and has_han(run)):
            return self.bigram_run(f"{part}_bigrams", run, index_option)
        field = f"{part}_characters"
        return self.phrase(field, list(run)) if len(run) > 1 else self.term(field, run, index_option)

    def word(self, part: str, word: str, index_option: str = "basic") -> Query:
        """The entries that hold a word. The body of a document has its Chinese words only as runs."""
        if part == "body" and not self.of_passages and has_han(word):
            return self.run(part, word, index_option)
        return self.term(f"{part}_words", word, index_option)

    def bigram_run(self, field: str, run: str, index_option: str = "basic") -> Query:
        if len(run) > 2:
            # Every second bigram is enough to pin down every character.
            starts = sorted({*range(0, len(run) - 1, 2), len(run) - 2})
            return self.phrase(field, [(start, run[start : start + 2]) for start in starts])
        if len(run) == 2:
            return self.term(field, run, index_option)
        return self._visible(Query.regex_query(self.schema, field, f"\\x{{{ord(run):x}}}."), field)

    def phrase(self, field: str, terms: list[str | tuple[int, str]], slop: int = 0) -> Query:
        return self._visible(Query.phrase_query(self.schema, field, terms, slop), field)

    def count(self, query: Query) -> int:
        return self.search(query, 1, scored=False, count=True)[1]

    def search(
        self, query: Query, limit: int, offset: int = 0, *, scored: bool = True, count: bool = False
    ) -> tuple[Found, int]:
        """The best entries, or any if they are not scored, and on request how many match in all."""
        # tantivy sets aside room for all that is asked for.
        limit, offset = max(1, min(limit, self.size)), min(offset, self.size)
        with self._reading():
            result: Any = self._searcher.search(self._visible(query), limit, count, None if scored else "id", offset)
        scores, addresses = zip(*hits, strict=True) if (hits := result.hits) else ((), ())
        rows = self.table.rows_of_ids(self.column("id", list(addresses)))
        found = Found(list(addresses), rows, np.array(scores, np.float64) if scored else np.zeros(len(rows)))
        return found, result.count or 0

    def column(self, field: str, addresses: list[DocAddress]) -> Ids:
        with self._reading():
            return np.array(self._searcher.fast_field_values(field, addresses), np.int64)

    def keys(self, found: Found) -> Ids:
        """What the doc values know the entries by. Their order is that of the URLs, then of the passages."""
        keys = found.rows.astype(np.int64) << NUMBER_BITS
        return keys | self.column("number", found.addresses) if self.of_passages else keys

    def aggregate(self, query: Query, aggregations: Mapping[str, Any]) -> dict[str, list[dict[str, Any]]]:
        """The buckets of each."""
        with self._reading():
            answer = self._searcher.aggregate(self._visible(query), dict(aggregations))
        return {name: answer[name]["buckets"] for name in aggregations}

    def frequency(self, field: str, term: str) -> int:
        return self._searcher.doc_freq(field, term)

    def commonest(self, field: str, prefix: str, limit: int) -> list[str]:
        with self._reading():
            return [term for term, _ in self._searcher.terms_with_prefix(field, prefix, limit=limit)]

    def stored(self, address: DocAddress) -> bytes:
        with self._reading():
            return cast(bytes, self._searcher.doc(address).get_first("stored"))

    def _values(self, field: str) -> list[str]:
        with self._reading():
            return [value for value, _ in self._searcher.terms_with_prefix(field, "")]

    def _visible(self, query: Query, field: str | None = None) -> Query:
        hidden = self._hidden and self._hidden.get(field and field.partition("_")[0])
        return all_of([query], but=[hidden]) if hidden else query

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            # A panic in tantivy is no Exception, and its class cannot be imported.
            if isinstance(error, ValueError | FileNotFoundError) or type(error).__name__ == "PanicException":
                raise DamagedError(self._folder) from error
            raise
