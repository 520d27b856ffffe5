"""Looking terms up in one field of all segments. Many go in one call, since NumPy's calls cost more than its work."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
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
        return [end - start for start, end in pairwise(self.starts)]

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

    def summed(self, owners: Rows) -> "Postings":
        """With each posting's owner in its place, once. Owners must rise as the entries do."""
        is_first = np.empty(len(owners) + 1, bool)
        np.not_equal(owners[1:], owners[:-1], out=is_first[1:-1])
        is_first[self.starts] = True
        edges = is_first.nonzero()[0]
        firsts = edges[:-1]
        counts = edges[1:] - firsts if self.counts is None else np.add.reduceat(self.counts, firsts, dtype=np.intp)
        return Postings(edges.searchsorted(self.starts).tolist(), owners.take(firsts), counts)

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
    counts: Array
    base: int  # what its postings are short of those of the whole index


class FieldReader:
    """`find` gives positions for a field of bigrams, and else entries with their counts."""

    def __init__(self, field: Field, segments: Sequence[Mapping[str, Array]]) -> None:
        self._terms = field.terms
        lengths = [segment[f"{field.name}.lengths"] for segment in segments]
        bases = accumulate((int(own.sum()) if field.terms == "bigrams" else len(own) for own in lengths), initial=0)
        self._segments = [
            _Segment(*(each.get(f"{field.name}.{name}", NONE) for name in _Segment._fields[:-1]), base)  # type: ignore[call-arg]
            for each, base in zip(segments, bases, strict=False)
        ]
        self.lengths = np.concatenate([NONE, *lengths])
        self.bounds = starts_of(self.lengths)  # each entry's first position

    def find(self, terms: Sequence[str]) -> Postings:
        if self._terms == "bigrams":
            return self._runs(terms)
        keys = map(word_key if self._terms == "words" else _character_key, terms)
        probes = np.array([edge for key in keys for edge in (key, key + 1)], np.uint64)
        edges = [_edges(segment, probes) for segment in self._segments]
        spans = [
            (segment, own[place], own[place + 1])
            for place in range(0, len(probes), 2)
            for segment, own in zip(self._segments, edges, strict=True)
        ]
        found = self._joined([segment.postings[start:end] for segment, start, end in spans], len(terms))
        if not len(found.entries):
            return found
        return Postings(*found[:2], np.concatenate([segment.counts[start:end] for segment, start, end in spans]))

    def characters(self, after: str = "") -> list[str]:
        """The field's characters or, in a field of bigrams, those that follow a character."""
        first = _character_key(after) << CHARACTER_BITS if after else 0
        probes = np.array([first, first + LAST_CHARACTER + 1], np.uint64)
        keys = (each.keys[slice(*each.keys.searchsorted(probes))].tolist() for each in self._segments)
        return sorted({chr(key - first) for own in keys for key in own})

    def totals(self, keys: Keys, wanted: Mask) -> Rows:
        """For each of very many keys, the sum of its counts in these entries."""
        totals = np.zeros(len(keys), np.intp)
        for each in self._segments:
            sums = starts_of(each.counts * wanted[each.base :].take(each.postings)).take(each.starts)
            totals += sums.take(each.keys.searchsorted(keys, "right")) - sums.take(each.keys.searchsorted(keys))
        return totals

    def _runs(self, runs: Sequence[str]) -> Postings:
        probes, shifts = [], []
        for run in runs:
            keys = list(map(_character_key, run))
            # Every second bigram is enough to pin down every character.
            shifts.append([*range(0, len(run) - 2, 2), max(len(run) - 2, 0)])
            for shift in shifts[-1]:
                first = keys[shift] << CHARACTER_BITS | (keys[shift + 1] if len(run) > 1 else 0)
                probes += first, first + (1 if len(run) > 1 else LAST_CHARACTER + 1)
        sought = np.array(probes, np.uint64)
        edges = [(segment.postings, iter(_edges(segment, sought))) for segment in self._segments]
        found = []
        for run, own in zip(runs, shifts, strict=True):
            for postings, edge in edges:
                if len(own) > 1:
                    found.append(_in_sequence([(postings[next(edge) : next(edge)], shift) for shift in own]))
                else:
                    positions = postings[next(edge) : next(edge)]
                    found.append(positions if len(run) > 1 else np.sort(positions))
        return self._joined(found, len(runs))

    def _joined(self, found: list[Array], terms: int) -> Postings:
        """`found` has an array for each term and segment."""
        sizes = list(map(len, found))
        if not any(sizes):
            return Postings([0] * (terms + 1), NONE, NONE)
        entries = np.concatenate(found, dtype=np.intp)
        if len(self._segments) > 1:
            entries += np.array([segment.base for segment in self._segments] * terms).repeat(sizes)
        return Postings(list(accumulate(sizes, initial=0))[:: len(self._segments)], entries)


def _character_key(character: str) -> int:
    return min(ord(character), LAST_CHARACTER)


def _edges(segment: _Segment, probes: Keys) -> list[int]:
    """For each key, where the postings of the keys from it on begin."""
    return list(segment.starts.take(segment.keys.searchsorted(probes)).tolist())


def _in_sequence(bigrams: list[tuple[Array, int]]) -> Array:
    """Where a run starts, from the positions of its bigrams and each one's place in it."""
    (starts, shift), *others = sorted(bigrams, key=lambda bigram: len(bigram[0]))
    starts = starts[starts >= shift] - shift if len(starts) else starts
    for positions, shift in others:
        if not len(starts):
            break
        wanted = starts + shift
        starts = starts[positions.take(positions.searchsorted(wanted), mode="clip") == wanted]
    return starts
