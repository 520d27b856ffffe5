"""A problem as ranges of its document's text."""

from dataclasses import dataclass, field
from typing import Self

from kesou.transforms.segment.papers.extents import without_trailers
from kesou.transforms.segment.papers.marks import Mark, split_at_answer
from kesou.transforms.segment.papers.outline import Paper, Place, Section
from kesou.transforms.text import problem_patterns as patterns


@dataclass
class Problem:
    label: str | None
    body: list[Place]  # in several ranges if a key is written into it
    answers: list[Place] = field(default_factory=list)
    context: Place | None = None
    section: Section | None = None
    mark: Mark | None = None

    @classmethod
    def between(cls, paper: Paper, start: int, end: int, label: str | None, mark: Mark | None = None) -> Self:
        """The problem in a stretch of text, parted from the answer that it holds."""
        middle = start + len(split_at_answer(paper.text[start:end])[0])
        stem = without_trailers(paper, start, middle) or (start, middle)
        body, answers = [stem], [without_trailers(paper, middle, end)]
        if key := _filled_in(paper.text, *stem) or (_shown_apart(paper, *stem) if paper.slides else None):
            body = list(filter(None, (paper.trimmed(stem[0], key[0]), paper.trimmed(key[1], stem[1]))))
            answers.insert(0, key)
        return cls(label, body, list(filter(None, answers)), None, paper.section_at(start), mark)

    @property
    def numbers(self) -> range:
        return range(self.mark.number, self.mark.last + 1) if self.mark and self.mark.number else range(0)


def _filled_in(text: str, start: int, end: int) -> Place | None:
    """The key in a question's own brackets or blank. A letter is one only if options follow that have it."""
    if len(found := list(patterns.FILLED_IN.finditer(text[start:end]))) != 1:
        return None
    key = found[0]
    letters = key[key.lastgroup or ""]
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
