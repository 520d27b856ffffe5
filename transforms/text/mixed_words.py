"""Finding dictionary words that are not all Chinese characters, such as α粒子, 人教A版 and Node.js."""

import re
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from kesou.transforms.text.atoms import HAN, cut_atoms
from kesou.transforms.text.dictionary import Dictionary
from kesou.transforms.text.folding import CodePoints, code_points
from kesou.transforms.text.tex import GREEK_COMMANDS

_JUNCTION = re.compile(f"(?<=[{HAN}])(?=[^{HAN}])|(?<=[^{HAN}])(?=[{HAN}])")
_HAN_RUN = re.compile(f"[{HAN}]+")
_NOT_HAN = re.compile(f"[^{HAN}]+")
_MARK = re.compile(r"(?<=.)[^a-z ]")
_INSIDE_ATOM = re.compile(r"(?<=[a-z\\])[a-z]|(?<=[a-z\d])\d|(?<=\d\.)\d|(?<=\d)\.\d|(?<=[_^]).")
_SLOTS = 1 << 18
_CONTEXT = 6  # characters on each side that may claim the word's own


class MixedWords:
    """Each word is known by one rare pair of its characters, so that a single NumPy pass finds where it may be."""

    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        self._by_pair: dict[str, list[tuple[int, str, str]]] = {}
        self._pairs = np.zeros(_SLOTS, bool)
        for word in sorted(dictionary.mixed):
            # A word holds no space, and one that is a single atom is whole already.
            if " " not in word and (_HAN_RUN.search(word) or len(cut_atoms(word)) > 1):
                for spelling in _spellings(word):
                    rare = _JUNCTION.search(spelling) or _MARK.search(spelling)
                    offset = rare.start() - 1 if rare else 0
                    self._by_pair.setdefault(spelling[offset : offset + 2], []).append((offset, spelling, word))
        self._pairs[_slots(code_points("".join(self._by_pair)))[::2]] = True

    def find(self, folded: str) -> Iterator[tuple[int, int, str]]:
        """The start, end and dictionary form of each word: leftmost first, then longest, without overlaps."""
        matches = [
            (place - offset, place - offset + len(spelling), word)
            for place in np.flatnonzero(self._pairs.take(_slots(code_points(folded)))).tolist()
            for offset, spelling, word in self._by_pair.get(folded[place : place + 2], ())
            if place >= offset and folded.startswith(spelling, place - offset)
        ]
        taken = 0
        for start, end, word in sorted(matches, key=lambda match: (match[0], -match[1])):
            if start >= taken and all(self._can_cut(folded, edge, word) for edge in (start, end)):
                yield start, end, word
                taken = end

    def _can_cut(self, folded: str, edge: int, word: str) -> bool:
        if _INSIDE_ATOM.match(folded, edge):
            return False
        # The user's words always win. The base list's yield to their neighbours: b超过a holds no B超.
        if word not in self._dictionary.own:
            for run in _HAN_RUN.finditer(folded, max(edge - _CONTEXT, 0), edge + _CONTEXT):
                if run.start() < edge < run.end():
                    return edge - run.start() in accumulate(map(len, self._dictionary.cut(run[0])))
        return True


def _spellings(word: str) -> list[str]:
    """As written, and as pages set it: `α 粒子`, `$\\alpha$粒子`."""
    as_tex = _NOT_HAN.sub(lambda part: f"${GREEK_COMMANDS.get(part[0], part[0])}$", word)
    return sorted({spelling for form in (word, as_tex) for spelling in (form, _JUNCTION.sub(" ", form))})


def _slots(points: CodePoints) -> CodePoints:
    return (points[:-1] * np.uint32(40503) + points[1:]) & np.uint32(_SLOTS - 1)
