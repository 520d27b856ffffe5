"""The chapters and sections that a folder, a file's name, a title, a heading or a tag names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kesou.inputs.training_set import TrainingSet
from kesou.transforms.text.folding import fold
from kesou.transforms.text.school import SUBJECTS

# A shorter part of a heading, such as 应用, names it only if it is one of the course's terms.
LEAST_PART = 4

_JOINTS = re.compile("及其|[与和及、,:]")
# A single word may be the end of another chapter's term, as 函数 is of 正弦型函数. It counts only where a name starts.
_STARTS = "(?<![^\\W\\da-z_章节讲题元与和及一二三四五六七八九十学理])"
_SUBJECT_NAMES = " ".join([*SUBJECTS, "道德与法治", "思想政治"])


class Named(NamedTuple):
    chapters: NDArray[np.bool]  # passages by the course's chapters
    sections: NDArray[np.bool]


class ChapterNames:
    def __init__(self, course: str, training_set: TrainingSet) -> None:
        chapters, sections = training_set.courses()[course], training_set.sections(course)
        terms = {term.word for term in training_set.terms if term.course == course}
        self._chapters, self._width = len(chapters), len(chapters) + len(sections)
        self._columns: dict[str, set[int]] = {}
        headings = [(name, {column}) for column, name in enumerate(chapters)]
        headings += [(name, {chapters.index(own), len(chapters) + n}) for n, (own, name) in enumerate(sections)]
        for name, columns in headings:
            parts = [part for part in _JOINTS.split(fold(name)) if len(part) >= LEAST_PART or part in terms]
            for phrase in {fold(name), *parts}:
                if len(phrase) > 1 and not phrase.isascii() and phrase not in _SUBJECT_NAMES:
                    self._columns.setdefault(phrase, set()).update(columns)
        # The longest first, so that 三角函数 does not name 函数.
        phrases = sorted(self._columns, key=len, reverse=True)
        self._phrases = re.compile("|".join(_STARTS * (len(each) == 2) + re.escape(each) for each in phrases) or "(?!)")
        self._named = lru_cache(1 << 12)(self._named_by)

    def find(self, names: Sequence[str]) -> Named:
        """Each passage has its names a line apiece, folded. The first that names anything decides."""
        found = np.zeros((len(names), self._width), bool)
        for row, own in enumerate(names):
            if columns := self._named(own):
                found[row, columns] = True
        return Named(found[:, : self._chapters], found[:, self._chapters :])

    def _named_by(self, names: str) -> list[int]:
        phrases = next(filter(None, map(self._phrases.findall, names.split("\n"))), [])
        return [column for phrase in phrases for column in self._columns[phrase]]
