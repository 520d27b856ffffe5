"""A problem as ranges of its document's text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

from kesou.transforms.segment.papers.extents import without_trailers
from kesou.transforms.segment.papers.marks import Mark, split_at_answer
from kesou.transforms.segment.papers.outline import Paper, Place, Section
from kesou.transforms.text import problem_patterns as patterns
from kesou.transforms.text.problem_patterns import Asking


@dataclass
class Problem:
    label: str | None
    body: list[Place]  # in several ranges if a key or a part's answer stands in it
    answers: list[Place] = field(default_factory=list)
    context: Place | None = None
    section: Section | None = None
    mark: Mark | None = None

    @classmethod
    def between(cls, paper: Paper, start: int, end: int, label: str | None, mark: Mark | None = None) -> Self:
        """The problem in a stretch of text, parted from the answer that it holds."""
        (_, middle, stop), *later = _stems_and_answers(paper, start, end)
        stem = without_trailers(paper, start, middle) or (start, middle)
        body, answers = [stem], [without_trailers(paper, middle, stop)]
        if key := _filled_in(paper.text, *stem) or (_shown_apart(paper, *stem) if paper.slides else None):
            body = list(filter(None, (paper.trimmed(stem[0], key[0]), paper.trimmed(key[1], stem[1]))))
            answers.insert(0, key)
        body += filter(None, (without_trailers(paper, left, middle) for left, middle, _ in later))
        answers += (without_trailers(paper, middle, right) for _, middle, right in later)
        return cls(label, body, list(filter(None, answers)), None, paper.section_at(start), mark)

    @property
    def numbers(self) -> range:
        return range(self.mark.number, self.mark.last + 1) if self.mark and self.mark.number else range(0)


def _stems_and_answers(paper: Paper, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Where each stem starts, where its answer does, and where that ends. A part may have its answer to itself."""
    middle = start + len(split_at_answer(paper.text[start:end])[0])
    lines = list(paper.lines(middle, end))
    first = patterns.ANSWER_MARK.match(lines[0][1]) if lines else None
    marked = [place for place, line in lines if first and first[0].startswith("【") and line.startswith(first[0])]
    for earlier, later in pairwise(marked):
        parts = [place for place, line in lines if earlier < place < later and patterns.MAIN_PART.match(line)]
        # The solution has numbered parts too, but those that the stem has already.
        new = (
            own[0]
            for own in pairwise([*parts, later])
            if _is_new_part(paper.text[slice(*own)], paper.text[start:middle])
        )
        if (part := next(new, None)) and patterns.asks(paper.text[part:later], Asking.PERHAPS):
            yield start, middle, part
            start, middle = part, later - 1
    yield start, middle, end


def _is_new_part(part: str, stem: str) -> bool:
    line = part.partition("\n")[0]
    number = patterns.MAIN_PART.match(line)
    return bool((number and number[0] not in stem) or "__" in part) or patterns.asks(line, Asking.SURELY)


def _filled_in(text: str, start: int, end: int) -> Place | None:
    """The key in a question's own brackets or blank. A letter is one only if options follow that have it."""
    if len(found := list(patterns.FILLED_IN.finditer(text[start:end]))) != 1:
        return None
    key = found[0]
    letters = re.sub("[ 、,，]", "", key[key.lastgroup or ""])
    options = {option["letter"] for option in patterns.OPTION.finditer(text, start + key.end(), end)}
    if set(letters) <= set(patterns.OPTION_LETTERS) - {"F"} and not (set(letters) <= options and "A" in options):
        return None
    # Brackets inside a sentence stay, since they show where the answer goes.
    left, right = key.span("inner") if key["inner"] else key.span()
    if key["inner"] and text[start + key.end() : start + key.end() + 1] in "\n":
        left, right = key.span()
    return start + left, start + right


def _shown_apart(paper: Paper, start: int, end: int) -> Place | None:
    """A slide shows the key in a box of its own, which may be read anywhere among the options."""
    keys = [(place, place + len(line)) for place, line in paper.lines(start, end) if patterns.KEY.fullmatch(line)]
    return keys[0] if len(keys) == 1 and patterns.CHOICES.search(paper.text, start, end) else None
