"""The chapters and sections that a folder, a file's name, a title, a heading or a tag names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kesou.inputs.training_set import TrainingSet
from kesou.numerals import NUMERALS
from kesou.transforms.text.folding import fold
from kesou.transforms.text.school import SUBJECTS, joined_topics

# A shorter part of a heading, such as 应用, names it only if it is one of the course's terms.
LEAST_PART = 4

# A word of two characters may end the name of what no chapter teaches, as 函数 does 生成函数. So before it may stand no
# Chinese but a joint, a number, or the end of a word such as 专题, 单元 or 数学.
_UNQUALIFIED = f"(?<![^\\W\\da-z_与和及{NUMERALS}章节讲题元学理]..)"
_SUBJECT_NAMES = " ".join([*SUBJECTS, "道德与法治", "思想政治"])


class Named(NamedTuple):
    chapters: NDArray[np.bool]  # passages by the course's chapters
    sections: NDArray[np.bool]


class ChapterNames:
    def __init__(self, course: str, training_set: TrainingSet) -> None:
        chapters, sections = training_set.courses()[course], training_set.sections(course)
        terms = {fold(term.word): term.chapter for term in training_set.terms if term.course == course}
        self._chapters, self._width = len(chapters), len(chapters) + len(sections)
        headings = [(name, {column}) for column, name in enumerate(chapters)]
        headings += [(name, {chapters.index(own), len(chapters) + n}) for n, (own, name) in enumerate(sections)]
        named: dict[str, set[int]] = {}
        for name, columns in headings:
            parts = [part for part in joined_topics(fold(name)) if len(part) >= LEAST_PART or part in terms]
            for phrase in {fold(name), *parts}:
                if len(phrase) > 1 and not phrase.isascii() and phrase not in _SUBJECT_NAMES:
                    named.setdefault(phrase, set()).update(columns)
        # A term that holds a heading's name is the longer match, and names its own chapter: 正弦函数 is not of 函数.
        self._columns = dict(named)
        for term, chapter in terms.items():
            if chapter and (held := [columns for phrase, columns in named.items() if phrase in term]):
                own = chapters.index(chapter)
                self._columns.setdefault(term, {own}.union(*(columns for columns in held if own in columns)))
        phrases = sorted(self._columns, key=len, reverse=True)
        self._phrases = re.compile("|".join(re.escape(p) + _UNQUALIFIED * (len(p) == 2) for p in phrases) or "(?!)")
        self._named = lru_cache(1 << 12)(self._named_by)

    def find(self, names: Sequence[str]) -> Named:
        """Each passage has its names a line apiece, folded. The first that names anything decides."""
        found = np.zeros((len(names), self._width), bool)
        for row, own in enumerate(names):
            if columns := next(filter(None, map(self._named, own.split("\n"))), None):
                found[row, columns] = True
        return Named(found[:, : self._chapters], found[:, self._chapters :])

    def _named_by(self, name: str) -> list[int]:
        return [column for phrase in self._phrases.findall(name) for column in self._columns[phrase]]
