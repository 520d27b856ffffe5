"""One snapshot's index, opened for reading. It holds every row, dead or hidden: answers go through a `Scope`."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from msgspec.msgpack import Decoder

from kesou.search.retriever.postings import NONE, FieldReader, Locator, Postings
from kesou.storage.arrays import Array, map_arrays
from kesou.storage.errors import DamagedError
from kesou.transforms.index.facets import FACETS, Facet
from kesou.transforms.index.fields import Field
from kesou.transforms.index.layout import Column, DocValues, Rows, Vocabulary, read_side_file, spread, starts_of

Entries = Literal["pages", "passages"]
Key = TypeVar("Key")
Value = TypeVar("Value")


class Lazy(dict[Key, Value]):
    """A mapping that makes each value when it is first asked for."""

    def __init__(self, make: Callable[[Key], Value]) -> None:
        self._make = make

    def __missing__(self, key: Key) -> Value:
        return self.setdefault(key, self._make(key))


class Cells(NamedTuple):
    distinct: list[Any]
    codes: Array

    @classmethod
    def of(cls, column: Column) -> "Cells":
        return cls(column.cells, np.frombuffer(column.codes, np.int32))

    def at(self, entry: int) -> Any:
        return self.distinct[self.codes.item(entry)]


class FacetPostings(NamedTuple):
    values: list[str]
    postings: Postings


class Groups(NamedTuple):
    """For each entry, the number of the entries that are its copies, and of those that are one result with it."""

    copies: Rows
    results: Rows
    is_shared: Array  # whether its result has other entries

    @classmethod
    def of(cls, copies: Rows, results: Rows) -> "Groups":
        return cls(copies, results, np.bincount(results).take(results) > 1)


class Index:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.values = values = read_side_file(folder, DocValues)
        self._segments = [map_arrays(folder / name) for name in values.segments]
        self.arrays = Lazy[str, Array](lambda name: _joined([segment[name] for segment in self._segments]))
        self.fields = Lazy[Field, FieldReader](lambda field: FieldReader(field, self._segments))
        self.facets = Lazy[tuple[Entries, str], FacetPostings](self._facet)
        self.groups = Lazy[str, Groups](self._groups)
        self._locators = Lazy[tuple[Field, str], Locator](lambda key: Locator(self.bounds(*key)))
        self._records = Lazy[str, list[tuple[memoryview, memoryview]]](
            lambda entries: [
                (each[f"{entries}.records"].data, each[f"{entries}.record_starts"].data) for each in self._segments
            ]
        )
        self.places, self.originals, self.copy_ranks, self.days = (
            np.frombuffer(each, np.int32) for each in (values.places, values.originals, values.copy_ranks, values.days)
        )
        self.priors, self.authorities = (
            np.frombuffer(each, np.float32) for each in (values.priors, values.authorities)
        )
        self.identities = np.frombuffer(values.identities, np.uint32)
        self.columns = {
            "pages": {name: Cells.of(column) for name, column in values.page_columns.items()},
            "passages": {name: Cells.of(column) for name, column in values.passage_columns.items()},
        }
        self.first_passages = starts_of(self.arrays["pages.passages"])
        self.first_pieces = starts_of(self.arrays["pages.pieces"])
        self.owners = np.arange(len(values.urls)).repeat(self.arrays["pages.passages"])  # of the passages

    @cached_property
    def rows(self) -> dict[str, int]:
        """By address. One with no text of its own gives the row that has its text."""
        return {url: row for row, url in enumerate(self.values.urls) if url} | self.values.aliases

    @cached_property
    def addresses(self) -> dict[int, list[str]]:
        """For each original that has copies or aliases, all their addresses, its own first."""
        urls, addresses = self.values.urls, dict[int, list[str]]()
        copies = np.flatnonzero(self.copy_ranks)
        others = [(urls[row] or "", row) for row in copies[np.argsort(self.copy_ranks[copies])].tolist()]
        for url, row in (*others, *self.values.aliases.items()):
            original = self.originals.item(row)
            addresses.setdefault(original, [urls[original] or ""]).append(url)
        return addresses

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return read_side_file(self._folder, Vocabulary)

    def record(self, entries: str, number: int, decoder: "Decoder[Value]") -> Value:
        """What is stored of one of the pages, passages or pieces."""
        for records, starts in self._records[entries]:
            if number < len(starts) - 1:
                try:
                    return decoder.decode(records[starts[number] : starts[number + 1]])
                except ValueError:
                    break
            number -= len(starts) - 1
        raise DamagedError(self._folder)

    def holders(self, field: Field, terms: Sequence[str], entries: Entries) -> Postings:
        """The pages or the passages that hold each term, whichever of them the field is made of. A page may repeat."""
        found = self.fields[field].find(terms)
        if not len(found.entries):
            return found
        if field.entries == "pieces" and entries == "passages":
            return self._in_passages(found, self._locators[field, "pieces"], list(map(len, terms)))
        if field.terms == "bigrams":
            found = Postings(found.starts, self._locators[field, "pages"](found.entries))
            return self._converted(found, "pages", entries)
        return self._converted(found, field.entries, entries)

    def in_stems(self, field: Field, terms: Sequence[str]) -> Postings:
        """The passages that hold each run outside their answers."""
        found, piece_of = self.fields[field].find(terms), self._locators[field, "pieces"]
        if len(found.entries):
            found = found.take((~self.arrays["pieces.is_answer"].take(piece_of(found.entries))).nonzero()[0])
        return self._in_passages(found, piece_of, list(map(len, terms))) if len(found.entries) else found

    def _converted(self, found: Postings, source: str, entries: Entries) -> Postings:
        """A page has what its passages have, and a passage what its page has."""
        if source == entries:
            return found
        if entries == "pages":
            return Postings(found.starts, self.owners.take(found.entries), found.counts)
        return found.summed().spread(self.first_passages)

    def bounds(self, field: Field, entries: str) -> Rows:
        """The running total of the field's length over the pages or, if it is of the body, the passages or pieces."""
        reader = self.fields[field]
        if field.entries == entries:
            return reader.bounds
        if entries == "pages":
            return reader.bounds.take(self.first_pieces if field.entries == "pieces" else self.first_passages)
        return starts_of(reader.lengths.take(self._pieces)).take(starts_of(self.arrays["passages.pieces"]))

    def facet_postings(self, facet: Facet, cells: Cells, source: Entries, entries: Entries) -> FacetPostings:
        listed = [list(facet.values(cell)) if cell not in (None, "") else [] for cell in cells.distinct]
        values = sorted({value for own in listed for value in own})
        number_of = {value: number for number, value in enumerate(values)}
        numbers = np.array([number_of[value] for own in listed for value in own], np.intp)
        places, sizes = spread(starts_of(list(map(len, listed))), cells.codes)
        found = Postings.of_pairs(numbers.take(places), np.arange(len(sizes)).repeat(sizes), len(values), len(sizes))
        return FacetPostings(values, self._converted(found, source, entries).summed())

    def _facet(self, key: tuple[Entries, str]) -> FacetPostings:
        entries, facet = key[0], FACETS[key[1]]
        other: Entries = "passages" if entries == "pages" else "pages"
        source = "passages" if facet.of_passages else entries if facet.column in self.columns[entries] else other
        return self.facet_postings(facet, self.columns[source].get(facet.column, Cells([], NONE)), source, entries)

    def _in_passages(self, found: Postings, piece_of: Locator, lengths: list[int]) -> Postings:
        """A run must lie within one piece, which several passages may share."""
        pieces = piece_of(found.entries)
        is_inside = found.entries + np.array(lengths).repeat(found.sizes()) <= piece_of.ends.take(pieces)
        starts, passages = self._sharers
        shared = Postings(found.starts, pieces).take(is_inside.nonzero()[0]).spread(starts)
        return Postings.of_pairs(shared.terms(), passages.take(shared.entries), len(lengths), len(self.owners))

    @cached_property
    def _pieces(self) -> Rows:
        """Those of each passage in turn."""
        pages = self.owners.repeat(self.arrays["passages.pieces"])
        return np.asarray(self.first_pieces.take(pages) + self.arrays["passages.own_pieces"])

    @cached_property
    def _sharers(self) -> tuple[Rows, Rows]:
        """The passages of each piece in turn, after where each piece's begin."""
        passages = np.arange(len(self.owners)).repeat(self.arrays["passages.pieces"])
        starts = starts_of(np.bincount(self._pieces, minlength=self.first_pieces[-1]))
        return starts, passages.take(np.argsort(self._pieces, kind="stable"))

    def _groups(self, unit: str) -> Groups:
        """Passages are copies if their pages are, and problems if they ask the same. A `group_id` is one result."""
        if unit == "document":
            return Groups.of(self.originals.astype(np.intp), self.originals.astype(np.intp))
        originals = self.originals.take(self.owners)
        copies = _numbered(originals, self.arrays["passages.digests"])
        if unit == "problem":
            problems = self.arrays["passages.problems"]
            copies, originals = _numbered(problems, copies * (problems == 0)), np.zeros_like(originals)
        if not (shared := self.columns["passages"].get("group_id")):
            return Groups.of(copies, copies)
        is_alone = np.array([cell is None for cell in shared.distinct], bool).take(shared.codes)
        results = _numbered(np.where(is_alone, -1, originals), np.where(is_alone, copies, shared.codes))
        return Groups.of(_numbered(results, copies), results)


def _joined(arrays: list[Array]) -> Array:
    return np.concatenate(arrays) if arrays else NONE


def _numbered(first: Array, second: Array) -> Rows:
    """A number for each distinct pair."""
    ranks = [np.unique(each, return_inverse=True)[1] for each in (first, second)]
    return np.unique(ranks[0] * len(first) + ranks[1], return_inverse=True)[1]
