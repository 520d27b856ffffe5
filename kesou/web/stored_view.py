"""One sheet of a stored document, opened at a passage."""

from bisect import bisect_right
from collections import Counter
from typing import NamedTuple

from fastapi import HTTPException

from kesou.search.results import StoredPage, StoredPassage, StoredRange
from kesou.transforms.reading.blocks import UNREAD
from kesou.web.cards import Excerpt, Printing, Source
from kesou.web.layout import Element, Layout, sheets_of
from kesou.web.public import PublicEngine

TRIED_PASSAGES = 20  # if none of the first can be drawn, the file is shown as text


class Placed(NamedTuple):
    element: Element
    anchors: list[str]  # p12 for the start of passage 12, and a12 for that of its answer
    is_current: bool  # part of the passage that was asked for


class Cutting(NamedTuple):
    """One range of a PDF or scan. A problem's answer stands with it, wherever the file has it."""

    page: int | None
    printed: Printing | None
    elements: list[Element]  # if it cannot be drawn
    anchor: int | None  # the passage that begins here
    answer: Excerpt | None
    is_current: bool


class StoredView:
    def __init__(
        self, library: PublicEngine, url: str, query: str, passage: int | None, sheet: int | None, as_text: bool = False
    ) -> None:
        self.document = document = library.stored(url)
        self.is_withheld = library.is_withheld(document.url)
        # After a new build, an old link may name a passage that is gone.
        self.passage = next((each for each in document.passages if each.number == passage), None)
        self.unread = Counter(mark[1:-1] for mark in UNREAD.findall(document.text))
        self.has_pages = len({span.page for span in document.spans}) > 1
        self._sheets = sheets_of(document.text)
        self.last_sheet = len(self._sheets)
        self.sheet = sheet or (self.sheet_of(self.passage) if self.passage else 1)
        if self.sheet > self.last_sheet:
            raise HTTPException(404)
        # The words that found a document may stand in its title alone, or in other passages.
        highlights = library.engine.highlights
        marks = query and (highlights(query, document, passage) or highlights(query, document))
        self._layout = Layout(document, marks or (), not self.is_withheld, library.engine.originals.has_figure)
        self._source, self.as_text = Source(library, document, query), as_text
        self.can_print = any(self._source.printing(each, "stem") for each in document.passages[:TRIED_PASSAGES])

    def sheet_of(self, passage: StoredPassage, role: str = "body") -> int:
        part = _first(passage, role) or passage.ranges[0]
        return sum(start <= part.start for start, _ in self._sheets)

    def is_answer_apart(self) -> bool:
        """Whether other text stands between the passage and its answer."""
        if self.can_print and not self.as_text:
            return False
        body, answer = (self.passage and _first(self.passage, role) for role in ("body", "answer"))
        return bool(body and answer and self.document.text[body.end : answer.start].strip())

    def contents(self) -> list[StoredPassage]:
        """The numbered problems, slides or pages."""
        return [each for each in self.document.passages if each.label and each.type != "section"]

    def elements(self) -> list[Placed]:
        start, end = self._sheets[self.sheet - 1]
        # The title is shown above the text.
        title = f"{self.document.title}\n"
        skipped = len(title) if not start and self.document.text.startswith(title) else 0
        pending = sorted((each for each in _anchors(self.document) if start <= each[0] < end), reverse=True)
        placed = []
        for element in self._layout.between(start, end):
            if element.start < element.end < skipped:
                continue
            anchors = []
            while pending and pending[-1][0] < element.end:
                anchors.append(pending.pop()[1])
            placed.append(Placed(element, anchors, self._is_current(element)))
        return placed

    def cuttings(self) -> list[Cutting]:
        start, end = self._sheets[self.sheet - 1]
        # A shared text is drawn once, for the first problem that has it.
        parts = {
            (part.start, part.end): (passage, number)
            for passage in reversed(self.document.passages)
            for number, part in enumerate(passage.ranges)
            if part.role != "answer" and start <= part.start < end
        }
        spans = [span for span in self.document.spans if span.end > span.start]
        current = {(part.start, part.end) for part in self.passage.ranges} if self.passage else set()
        cuttings = []
        for place, (passage, number) in sorted(parts.items(), key=lambda item: item[0]):
            printing = self._source.printing(passage, number)
            is_first = passage.ranges[number] == _first(passage, "body")
            cuttings.append(
                Cutting(
                    spans[bisect_right(spans, place[0], key=lambda span: span.start) - 1].page,
                    printing,
                    [] if printing else self._layout.between(*place),
                    passage.number if is_first else None,
                    self._source.answer(passage) if is_first else None,
                    place in current and len(self.document.passages) > 1,
                )
            )
        return cuttings

    def _is_current(self, element: Element) -> bool:
        if not self.passage or len(self.document.passages) == 1 or element.kind == "scan":
            return False
        if self.passage.type in ("slide", "page"):
            return element.page == self.passage.page
        return any(part.start < element.end and element.start <= part.end for part in self.passage.ranges)


def _first(passage: StoredPassage, role: str) -> StoredRange | None:
    return next((part for part in passage.ranges if part.role == role), None)


def _anchors(document: StoredPage) -> list[tuple[int, str]]:
    return [
        (part.start, f"{letter}{passage.number}")
        for passage in document.passages
        for letter, part in (("p", _first(passage, "body")), ("a", _first(passage, "answer")))
        if part
    ]
