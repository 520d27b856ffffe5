"""A batch of texts folded and normalised in one pass, from which any range of any text can be cut in each form."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from kesou.transforms.text.folding import code_points, fold_with_offsets, from_code_points
from kesou.transforms.text.normal_form import BETWEEN, NormalForms, is_han

END = "\x01"  # follows each text in the index, so that no run spans two; folded text never holds it
FORMULA_EDGE = "¦"  # stands before and after each formula
OPERATORS = "=<>≤≥≠≈+-±/^_√∈∩∪⊆⊂⊥∥∠△"
_PUNCTUATION = ",;:?!。、"
FORMULA_BREAKS = re.compile(rf"[{_PUNCTUATION}]|\.(?!\d)")

_OPERATOR, _BREAK = 1, 2
_ROLES = np.zeros(0x110000, np.uint8)
_ROLES[code_points(OPERATORS)] = _OPERATOR
_ROLES[code_points(_PUNCTUATION)] = _BREAK


class Stream:
    """Characters, each of which knows where in a batch's texts it came from."""

    def __init__(self, text: str, sources: NDArray[np.intp], starts: list[int]) -> None:
        self._text, self._sources, self._starts = text, sources, starts

    def whole(self) -> list[str]:
        lengths = (end - start - len(BETWEEN) for start, end in pairwise(self._starts))
        return self.cut((row, 0, length) for row, length in enumerate(lengths))

    def cut(self, ranges: Iterable[tuple[int, int, int]]) -> list[str]:
        """What stems from each (text, start, end)."""
        edges = [self._starts[row] + edge for row, start, end in ranges for edge in (start, end)]
        places = self._sources.searchsorted(edges).tolist()
        return [self._text[start:end] for start, end in zip(places[::2], places[1::2], strict=True)]


class Normalised:
    def __init__(self, texts: Sequence[str]) -> None:
        self._starts = list(accumulate((len(text) + len(BETWEEN) for text in texts), initial=0))
        folded, self._sources = fold_with_offsets(BETWEEN.join([*texts, ""]))
        self._forms = NormalForms(folded)
        self.folded = Stream(folded, self._sources, self._starts)

    def loose(self) -> Stream:
        form = self._forms.loose()
        return Stream(form.text, self._sources.take(form.offsets), self._starts)

    def formulas(self) -> Stream:
        """The exact form of each stretch without Chinese or punctuation that holds an operator, with an edge after."""
        points, offsets = self._forms.exact()
        roles = _ROLES.take(points)
        is_break = (roles == _BREAK) | is_han(points)
        is_break[:-1] |= (points[:-1] == ord(".")) & ((points[1:] < ord("0")) | (points[1:] > ord("9")))
        stretches = np.cumsum(is_break) - is_break  # each takes the break that ends it
        is_formula = np.zeros(len(points) + 1, bool)
        is_formula[stretches[roles == _OPERATOR]] = True
        kept = np.flatnonzero(is_formula.take(stretches))
        text = from_code_points(np.where(is_break[kept], np.uint32(ord(FORMULA_EDGE)), points[kept]))
        return Stream(text, self._sources.take(offsets[kept]), self._starts)


def bigrams_of(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def whole_title(loose: str) -> str:
    """What a title and a query must share to be the same: their letters and digits."""
    return "".join(filter(str.isalnum, loose))
