"""Looking terms up in one field of all segments. Many go in one call, since NumPy's calls cost more than its work."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from operator import sub
from typing import NamedTuple

import msgspec
import numpy as np

from kesou.storage.arrays import Array
from kesou.transforms.index.fields import Field
from kesou.transforms.index.layout import CHARACTER_BITS, LAST_CHARACTER, Keys, Mask, Rows, spread, starts_of, word_key

NONE = np.empty(0, np.intp)


class Postings(msgspec.Struct, frozen=True):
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
        (pairs := terms * entry_count + entries).sort()
        starts = pairs.searchsorted(np.arange(term_count + 1) * entry_count)
        return cls(starts.tolist(), pairs % max(entry_count, 1)).summed()


class _Segment(NamedTuple):
    keys: Keys
    starts: Array
    postings: Array
    counts: Array  # empty in a field of bigrams


class _Probes(NamedTuple):
    """The ranges of keys that some terms ask for: one for a word, and one for each bigram that is needed of a run."""

    edges: Keys  # the start and the end of each
    shifts: list[list[int]]  # for each term, the places of those bigrams in it; empty if each term is one key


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
        (probes, shifts), step = _probes(self._terms, *terms), len(self._segments)
        # For each term in turn, what each segment has of it.
        found: list[Array] = [NONE] * (len(terms) * step)
        counts = None if self._terms == "bigrams" else found.copy()
        for number, (keys, starts, postings, own_counts) in enumerate(self._segments):
            edges = starts.take(keys.searchsorted(probes)).tolist()
            if (firsts := edges[::2]) != (ends := edges[1::2]):
                ranges = list(map(slice, firsts, ends))
                own = [postings[each] for each in ranges]
                found[number::step] = _runs(terms, own, shifts) if shifts else own
                if counts:
                    counts[number::step] = [own_counts[each] for each in ranges]
        bounds = [0, *accumulate(map(len, found))]
        if not bounds[-1]:
            return Postings([0] * (len(terms) + 1), NONE, NONE)
        entries = np.concatenate(found, dtype=np.intp)
        if step > 1:
            entries += np.tile(self._bases, len(terms)).repeat(list(map(len, found)))
        return Postings(bounds[::step], entries, np.concatenate(counts) if counts else None)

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
    SHORT = 1 << 18  # up to so many positions, as all titles have, each is a block of its own

    def __init__(self, bounds: Rows) -> None:
        self.ends, self._bits = bounds[1:].copy(), self.BLOCK_BITS if bounds[-1] > self.SHORT else 0
        self._by_block = self.ends.searchsorted(np.arange(0, bounds[-1], 1 << self._bits), "right")

    def __call__(self, positions: Rows) -> Rows:
        if not self._bits:
            return self._by_block.take(positions)
        if len(positions) < 1 << self._bits:
            return self.ends.searchsorted(positions, "right")
        found = self._by_block.take(positions >> self._bits)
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
    shifts = [[*range(0, len(run) - 2, 2), len(run) - 2] if len(run) > 2 else [0] for run in terms]
    for run, own in zip(terms, shifts, strict=True):
        for shift in own:
            key = _character_key(run[shift]) << CHARACTER_BITS
            if len(run) > 1:
                key |= _character_key(run[shift + 1])
            edges += key, key + (1 if len(run) > 1 else LAST_CHARACTER + 1)
    return _Probes(np.array(edges, np.uint64), [] if set(map(len, terms)) == {2} else shifts)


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
    (_, shift, rarest), *others = sorted(zip(map(len, bigrams), shifts, bigrams, strict=True))
    starts = rarest - shift if shift else rarest  # one before the text's start wraps around, and is struck out
    for _, shift, positions in others:
        if not len(starts):
            break
        wanted = starts + shift
        starts = starts[positions.take(positions.searchsorted(wanted), mode="clip") == wanted]
    return starts
