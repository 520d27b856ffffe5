"""Texts as tantivy is given them: in normal form, and cut into characters or bigrams a whole batch at a time."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from kesou.transforms.index.layout import FORMULA_EDGE
from kesou.transforms.text.folding import CodePoints, code_points, fold_with_offsets, from_code_points
from kesou.transforms.text.normal_form import NormalForms, is_han

END = "\x01"  # follows the last character, so that every character begins a bigram; folded text never holds it
OPERATORS = "=<>≤≥≠≈+-±/^_√∈∩∪⊆⊂⊥∥∠△"
_PUNCTUATION = ",;:?!。、"
FORMULA_BREAKS = re.compile(rf"[{_PUNCTUATION}]|\.(?!\d)")

_BETWEEN = "\n。"  # no formula or run of spaces reaches across it
_OPERATOR, _BREAK = 1, 2
_ROLES = np.zeros(0x110000, np.uint8)
_ROLES[code_points(OPERATORS)] = _OPERATOR
_ROLES[code_points(_PUNCTUATION)] = _BREAK


class Stream:
    """Characters, each of which knows where in a batch's texts it came from."""

    def __init__(self, points: CodePoints, sources: NDArray[np.intp], starts: list[int]) -> None:
        self._text, self._sources, self._starts = from_code_points(points), sources, starts

    def whole(self) -> list[str]:
        lengths = (end - start - len(_BETWEEN) for start, end in pairwise(self._starts))
        return self.cut((row, 0, length) for row, length in enumerate(lengths))

    def cut(self, ranges: Iterable[tuple[int, int, int]]) -> list[str]:
        """What stems from each (text, start, end)."""
        edges = [self._starts[row] + edge for row, start, end in ranges for edge in (start, end)]
        places = self._sources.searchsorted(edges).tolist()
        return [self._text[start:end] for start, end in zip(places[::2], places[1::2], strict=True)]


class Normalised:
    """The normal forms of a batch of texts, made in one pass."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._starts = list(accumulate((len(text) + len(_BETWEEN) for text in texts), initial=0))
        folded, self._sources = fold_with_offsets(_BETWEEN.join([*texts, ""]))
        self._forms = NormalForms(folded)
        self._loose = self._forms.loose()
        self.loose = self._stream(*self._loose)

    @cached_property
    def exact(self) -> Stream:
        return self._stream(*self._exact)

    def chinese(self) -> Stream:
        kept = is_han(self._loose.points)
        return self._stream(self._loose.points[kept], self._loose.offsets[kept])

    def formulas(self) -> Stream:
        """The exact form of each stretch without Chinese or punctuation that holds an operator, with an edge after."""
        points, offsets = self._exact
        roles = _ROLES.take(points)
        is_break = (roles == _BREAK) | is_han(points)
        is_break[:-1] |= (points[:-1] == ord(".")) & ((points[1:] < ord("0")) | (points[1:] > ord("9")))
        stretches = np.cumsum(is_break) - is_break  # each takes the break that ends it
        is_formula = np.zeros(len(points) + 1, bool)
        is_formula[stretches[roles == _OPERATOR]] = True
        kept = np.flatnonzero(is_formula.take(stretches))
        return self._stream(np.where(is_break[kept], np.uint32(ord(FORMULA_EDGE)), points[kept]), offsets[kept])

    @cached_property
    def _exact(self) -> tuple[CodePoints, NDArray[np.intp]]:
        return self._forms.exact()

    def _stream(self, points: CodePoints, offsets: NDArray[np.intp]) -> Stream:
        return Stream(points, self._sources.take(offsets), self._starts)


def ngrams(texts: Sequence[str], size: int) -> list[str]:
    """For each text, its characters (1) or overlapping bigrams (2), joined by spaces."""
    points = code_points(END.join([*texts, ""]))
    cells = np.full((len(points), size + 1), ord(" "), np.uint32)
    for shift in range(size):
        cells[: len(points) - shift, shift] = points[shift:]
    joined = from_code_points(cells.ravel())
    starts = accumulate(((len(text) + 1) * (size + 1) for text in texts), initial=0)
    return [joined[start : end - size - 1] for start, end in pairwise(starts)]


def without_chinese(texts: Sequence[str]) -> list[str]:
    points = code_points(END.join(texts))
    return from_code_points(points[~is_han(points)]).split(END)


def bigrams_of(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def whole_title(loose: str) -> str:
    """What a title and a query must share to be the same: their letters and digits."""
    return "".join(filter(str.isalnum, loose))
