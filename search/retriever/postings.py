"""Looking terms up in one field of all segments. Many go in one call, since NumPy's calls cost more than its work."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from operator import sub
from typing import NamedTuple

import numpy as np

from kesou.storage.arrays import Array
from kesou.transforms.index.fields import Field
from kesou.transforms.index.layout import CHARACTER_BITS, LAST_CHARACTER, Keys, Mask, Rows, spread, starts_of, word_key

NONE = np.empty(0, np.intp)


class Postings(NamedTuple):
    """For each of some terms in turn, the entries or positions that have it, in order."""

    starts: list[int]  # of each term's, and then the end
    entries: Rows
    counts: Array | None = None  # None where each stands for one occurrence

    def sizes(self) -> list[int]:
        return list(map(sub, self.starts[1:], self.starts))

    def each(self) -> Iterator[Rows]:
        return (self.entries[start:end] for start, end in pairwise(self.starts))

    def terms(self) -> Rows:
        """The number of each posting's term."""
        return np.arange(len(self.starts) - 1).repeat(self.sizes())

    def take(self, places: Rows) -> "Postings":
        counts = None if self.counts is None else self.counts.take(places)
        return Postings(places.searchsorted(self.starts).tolist(), self.entries.take(places), counts)

    def among(self, wanted: Mask) -> "Postings":
        return self.take(wanted.take(self.entries).nonzero()[0])

    def summed(self) -> "Postings":
        """With an entry that repeats made one."""
        entries, is_first = self.entries, np.empty(len(self.entries) + 1, bool)
        np.not_equal(entries[1:], entries[:-1], out=is_first[1:-1])
        is_first.put(self.starts, True)
        edges = is_first.nonzero()[0]
        firsts = edges[:-1]
        counts = edges[1:] - firsts if self.counts is None else np.add.reduceat(self.counts, firsts, dtype=np.intp)
        return Postings(edges.searchsorted(self.starts).tolist(), entries.take(firsts), counts)

    def spread(self, starts: Rows) -> "Postings":
        """With each entry's range of `starts` in its place, as a page's passages."""
        entries, sizes = spread(starts, self.entries)
        counts = None if self.counts is None else self.counts.repeat(sizes)
        return Postings(starts_of(sizes).take(self.starts).tolist(), entries, counts)

    @classmethod
    def of_pairs(cls, terms: Rows, entries: Rows, term_count: int, entry_count: int) -> "Postings":
        """From occurrences in any order."""
        pairs, counts = np.unique(terms * entry_count + entries, return_counts=True)
        starts = pairs.searchsorted(np.arange(term_count + 1) * entry_count)
        return cls(starts.tolist(), pairs % max(entry_count, 1), counts)


class _Segment(NamedTuple):
    keys: Keys
    starts: Array
    postings: Array
    counts: Array  # empty in a field of bigrams


class _Probes(NamedTuple):
    """The ranges of keys that some terms ask for: one for a word, and one for each bigram that is needed of a run."""

    edges: Keys  # the start and the end of each
    shifts: list[list[int]]  # for each term, the places of those bigrams in it


class FieldReader:
    """`find` gives positions for a field of bigrams, and else entries with their counts."""

    def __init__(self, field: Field, segments: Sequence[Mapping[str, Array]]) -> None:
        self._terms = field.terms
        self._segments = [
            _Segment._make(each.get(f"{field.name}.{name}", NONE) for name in _Segment._fields) for each in segments
        ]
        lengths = [segment[f"{field.name}.lengths"] for segment in segments]
        # Each segment numbers its own positions or entries from 0.
        self._bases = starts_of([int(own.sum()) if field.terms == "bigrams" else len(own) for own in lengths])[:-1]
        self.lengths = np.concatenate([NONE, *lengths])
        self.bounds = starts_of(self.lengths)  # each entry's first position

    def find(self, terms: Sequence[str]) -> Postings:
        probes, found, counts = _probes(self._terms, *terms), [], []
        for keys, starts, postings, own_counts in self._segments:
            edges = starts.take(keys.searchsorted(probes.edges)).tolist()
            ranges = list(map(slice, edges[::2], edges[1::2]))
            own = list(map(postings.__getitem__, ranges))
            if self._terms != "bigrams":
                counts.append(map(own_counts.__getitem__, ranges))
            elif len(own) > len(terms) or 1 in map(len, terms):
                own = _runs(terms, own, probes.shifts)
            found.append(own)
        by_term = list(chain.from_iterable(zip(*found, strict=True)))
        sizes = list(map(len, by_term))
        if not any(sizes):
            return Postings([0] * (len(terms) + 1), NONE, NONE)
        entries = np.concatenate(by_term, dtype=np.intp)
        if len(found) > 1:
            entries += np.tile(self._bases, len(terms)).repeat(sizes)
        joined = np.concatenate(list(chain.from_iterable(zip(*counts, strict=True)))) if counts else None
        return Postings(list(accumulate(sizes, initial=0))[:: len(found)], entries, joined)

    def characters(self, after: str = "") -> list[str]:
        """The field's characters or, in a field of bigrams, those that follow a character."""
        first = _character_key(after) << CHARACTER_BITS if after else 0
        edges = np.array([first, first + LAST_CHARACTER + 1], np.uint64)
        keys = (each.keys[slice(*each.keys.searchsorted(edges))].tolist() for each in self._segments)
        return sorted({chr(key - first) for own in keys for key in own})

    def totals(self, keys: Keys, wanted: Mask) -> Rows:
        """For each of very many keys, the sum of its counts in these entries."""
        totals = np.zeros(len(keys), np.intp)
        for each, base in zip(self._segments, self._bases, strict=True):
            sums = starts_of(each.counts * wanted[base:].take(each.postings)).take(each.starts)
            totals += sums.take(each.keys.searchsorted(keys, "right")) - sums.take(each.keys.searchsorted(keys))
        return totals


class Locator:
    """Which of some neighbouring ranges each position lies in. A table by blocks spares most of them a search."""

    BLOCK_BITS = 6

    def __init__(self, bounds: Rows) -> None:
        self.ends = bounds[1:].copy()
        self._by_block = self.ends.searchsorted(np.arange(0, bounds[-1], 1 << self.BLOCK_BITS), "right")

    def __call__(self, positions: Rows) -> Rows:
        if len(positions) < 1 << self.BLOCK_BITS:
            return self.ends.searchsorted(positions, "right")
        found = self._by_block.take(positions >> self.BLOCK_BITS)
        late = (positions >= self.ends.take(found)).nonzero()[0]
        found[late] = self.ends.searchsorted(positions.take(late), "right")
        return found


@lru_cache(16)  # a query asks several fields for the same terms
def _probes(kind: str, *terms: str) -> _Probes:
    edges: list[int] = []
    if kind != "bigrams":
        for key in map(word_key if kind == "words" else _character_key, terms):
            edges += key, key + 1
        return _Probes(np.array(edges, np.uint64), [])
    # Every second bigram is enough to pin down every character. A single one stands for all that it begins.
    shifts = [[*range(0, len(run) - 2, 2), max(len(run) - 2, 0)] for run in terms]
    for run, own in zip(terms, shifts, strict=True):
        for shift in own:
            key = _character_key(run[shift]) << CHARACTER_BITS
            if len(run) > 1:
                key |= _character_key(run[shift + 1])
            edges += key, key + (1 if len(run) > 1 else LAST_CHARACTER + 1)
    return _Probes(np.array(edges, np.uint64), shifts)


def _character_key(character: str) -> int:
    return point if (point := ord(character)) < LAST_CHARACTER else LAST_CHARACTER


def _runs(runs: Sequence[str], bigrams: list[Array], shifts: list[list[int]]) -> list[Array]:
    """Where each run starts, from the positions of its bigrams."""
    found, done = [], 0
    for run, own in zip(runs, shifts, strict=True):
        if len(own) > 1:
            found.append(_in_sequence(bigrams[done : done + len(own)], own))
        else:
            found.append(bigrams[done] if len(run) > 1 else np.sort(bigrams[done]))
        done += len(own)
    return found


def _in_sequence(bigrams: list[Array], shifts: list[int]) -> Array:
    """The rarest bigram proposes, and each other strikes out."""
    sizes = list(map(len, bigrams))
    if not min(sizes):
        return bigrams[0][:0]
    rarest, *others = sorted(range(len(sizes)), key=sizes.__getitem__)
    starts = bigrams[rarest] - shifts[rarest]  # one before the text's start wraps around, and the first bigram lacks it
    for other in others:
        wanted = starts + shifts[other]
        starts = starts[bigrams[other].take(bigrams[other].searchsorted(wanted), mode="clip") == wanted]
        if not len(starts):
            break
    return starts
