"""A stored text in the shape of its document: headings, paragraphs, options, tables and pictures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from markupsafe import Markup

from kesou.search.results import Highlights, StoredPage, StoredPassage, StoredSpan
from kesou.search.web.links import link_to
from kesou.search.web.typesetting import marks_within, typeset
from kesou.transforms.reading.blocks import UNREAD_PICTURE
from kesou.transforms.reading.formats import PICTURE_TYPES
from kesou.transforms.text.tex import replace_formulas

SHEET_LENGTH = 30_000  # characters of stored text. A whole book's formulas would hold up server and browser.
LONGEST_OPTIONS = 400  # characters of a line of options; a longer one explains them

_OPTION = re.compile(r"[(（]([A-G])[)）]|(?<![A-Za-z\\{_^∠△])([A-G]) ?[.．、]")

Place = tuple[int, int]


@dataclass
class Element:
    kind: Literal["heading", "paragraph", "options", "table", "figures", "scan"]
    start: int
    end: int
    page: int | None
    rows: list[list[Markup]] = field(default_factory=list)  # the cells of each row; a paragraph is one cell
    pictures: list[str] = field(default_factory=list)  # their addresses
    is_formula: bool = False  # a paragraph that is one formula


@dataclass
class _Line:
    start: int
    end: int
    type: str
    page: int | None
    pictures: list[str] = field(default_factory=list)  # of a picture block, or those that stand inside the text


class Layout:
    def __init__(self, document: StoredPage, marks: Highlights = (), with_pictures: bool = True) -> None:
        self._document, self._text, self._marks, self._with_pictures = document, document.text, marks, with_pictures
        self._scans = _scanned_pages(document) if with_pictures else {}

    def between(self, start: int, end: int, page: int | None = None) -> list[Element]:
        """The elements of a stretch of the text; with `page`, only those on that page or slide."""
        elements: list[Element] = []
        for line in self._with_inline_pictures(self._lines(start, end, page)):
            element, last = self._element(line), elements[-1] if elements else None
            if last and last.kind in ("table", "figures") and (last.kind, last.page) == (element.kind, element.page):
                last.end = element.end
                last.rows += element.rows
                last.pictures += element.pictures
            else:
                elements.append(element)
        return elements

    def of_passage(self, passage: StoredPassage, *roles: str) -> list[Element]:
        # A picture that opens a slide stands at the same place in the text as one that closes the slide before.
        is_paged = passage.type in ("slide", "page")
        return [
            element
            for part in passage.ranges
            if part.role in roles
            for element in self.between(part.start - is_paged, part.end, passage.page if is_paged else None)
            if element.kind != "scan"
        ]

    def scan_of(self, passage: StoredPassage) -> list[Element]:
        """The page that a passage was read from by OCR, which alone shows its figures."""
        span = self._scans.get(passage.page)
        return [self._element(self._picture(span))] if span else []

    def _lines(self, start: int, end: int, page: int | None) -> Iterator[_Line]:
        for span in self._document.spans or [StoredSpan(0, len(self._text), "paragraph", None, None)]:
            if span.end < start or span.start > end or page not in (None, span.page):
                continue
            if not span.picture:
                for left, right in self._split("\n", max(span.start, start), min(span.end, end)):
                    if self._text[left:right].strip():
                        yield _Line(left, right, span.type, span.page)
            elif self._with_pictures:
                yield self._picture(span)

    def _picture(self, span: StoredSpan) -> _Line:
        address = link_to("/picture", url=self._document.url, name=span.picture)
        return _Line(
            span.start, span.end, "scan" if self._scans.get(span.page) is span else "picture", span.page, [address]
        )

    def _with_inline_pictures(self, lines: Iterator[_Line]) -> list[_Line]:
        """Pictures follow their paragraph. If it has a mark for each, they take the marks' places."""
        placed: list[_Line] = []
        marked: list[tuple[_Line, int]] = []
        pictures: list[_Line] = []

        def place() -> None:
            while sum(count for _, count in marked) > len(pictures):
                del marked[0]  # a picture that is only linked has a mark and no block
            if sum(count for _, count in marked) == len(pictures):
                for line, count in marked:
                    line.pictures = [pictures.pop(0).pictures[0] for _ in range(count)]
            placed.extend(pictures)
            marked.clear()
            pictures.clear()

        for line in lines:
            if line.type == "picture":
                pictures.append(line)
                continue
            if pictures:
                place()
            placed.append(line)
            if count := self._text.count(UNREAD_PICTURE, line.start, line.end):
                marked.append((line, count))
        place()
        return placed

    def _element(self, line: _Line) -> Element:
        element = Element("heading" if line.type == "heading" else "paragraph", line.start, line.end, line.page)
        if line.type in ("picture", "scan"):
            element.kind = "scan" if line.type == "scan" else "figures"
            element.pictures = line.pictures
            return element
        cells = [(line.start, line.end)]
        if options := self._options(line):
            element.kind, cells = "options", options
        elif line.type == "row":
            element.kind, cells = "table", self._split("\t", line.start, line.end)
        element.is_formula = not self._without_formulas(line.start, line.end).strip("$ ")
        pictures = iter(line.pictures)
        element.rows = [[typeset(self._text[a:b], marks_within(self._marks, a, b), pictures) for a, b in cells]]
        return element

    def _options(self, line: _Line) -> list[Place]:
        """The options of a line that holds nothing else, whether tabs, spaces or nothing stand between them."""
        text = self._text[line.start : line.end]
        if len(text) > LONGEST_OPTIONS or not (first := _OPTION.match(text.lstrip())):
            return []
        starts, letter = [line.start], first[1] or first[2]
        for label in _OPTION.finditer(self._without_formulas(line.start, line.end)):
            if ord(label[1] or label[2]) == ord(letter) + 1 and label[0][-1] == first[0][-1]:
                starts.append(line.start + label.start())
                letter = label[1] or label[2]
        if line.type == "row" and len(starts) == 1:
            return []
        return [(start, start + len(self._text[start:end].rstrip())) for start, end in pairwise([*starts, line.end])]

    def _split(self, separator: str, start: int, end: int) -> list[Place]:
        """A formula may run over several lines."""
        cuts = [start + found.start() for found in re.finditer(separator, self._without_formulas(start, end))]
        return [(left + 1, right) for left, right in pairwise([start - 1, *cuts, end])]

    def _without_formulas(self, start: int, end: int) -> str:
        return replace_formulas(self._text[start:end], lambda formula: "$" * (formula.end - formula.start))


def _scanned_pages(document: StoredPage) -> dict[int | None, StoredSpan]:
    """A scanned page opens with its own picture. Where few pages open with one, those are figures."""
    first = {span.page: span for span in reversed(document.spans)}
    scans = {page: span for page, span in first.items() if span.picture}
    return scans if document.filetype in ("pdf", *PICTURE_TYPES) and 2 * len(scans) > len(first) else {}


def sheets_of(text: str) -> list[Place]:
    """The stretches that a long text is shown in, cut between lines."""
    sheets, start = [], 0
    while len(text) - start > SHEET_LENGTH:
        limit = start + SHEET_LENGTH
        end = text.rfind("\n", start + SHEET_LENGTH // 2, limit)
        sheets.append((start, limit if end < 0 else end))
        start = end + 1 or limit
    return [*sheets, (start, len(text))]
