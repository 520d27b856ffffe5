"""A passage that is shown whole: as it is printed if it is from a PDF or a scan, and otherwise from its blocks."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Literal, NamedTuple

from msgspec.structs import replace

from kesou.search.printed import PRINTED_TYPES, printed
from kesou.search.results import ANSWER, STEM, Hit, StoredPage, StoredPassage, StoredRange
from kesou.search.web.layout import Element, Layout
from kesou.search.web.links import link_to
from kesou.search.web.public import PublicEngine
from kesou.transforms.reading.shape import Shape
from kesou.transforms.text.problem_patterns import FIGURE_REFERENCE

NARROW_WIDTH = 22  # characters in a line on a phone
PIXELS_PER_EM = 16

Part = Literal["stem", "answer"] | int  # a number is that of one of the passage's ranges


class Printing(NamedTuple):
    """The addresses of a part's picture."""

    plain: str
    marked: str  # with the query's words marked
    narrow: str  # the same for a phone
    text: str
    height: int  # roughly
    has_figure: Callable[[], bool]


class Excerpt(NamedTuple):
    """A stem or an answer."""

    document: StoredPage  # an answer may be another file's
    text: str
    elements: list[Element]
    printed: Printing | None
    has_match: bool
    lacks_figure: bool  # it refers to one

    @property
    def missing(self) -> int:
        return 0 if self.printed else sum(element.missing for element in self.elements)

    @property
    def is_recovered(self) -> bool:
        """Whether text that was read from a page has to stand for its ink."""
        return not self.printed and self.document.filetype in PRINTED_TYPES


class Card(NamedTuple):
    passage: StoredPassage
    stem: Excerpt
    answer: Excerpt | None
    scan: list[Element]  # its whole page, if that is a scan, which may be cut wrongly


def ranges_of(
    library: PublicEngine, page: StoredPage, passage: StoredPassage, part: Part
) -> tuple[StoredPage, tuple[StoredRange, ...]]:
    """The file that has a part of a passage, and the part's ranges of that file's text."""
    if isinstance(part, int):
        return page, passage.ranges[part : part + 1]
    own = tuple(each for each in passage.ranges if each.role in (STEM if part == "stem" else ANSWER))
    if not own and (joined := passage.joined_answer):
        return library.stored(joined.url), joined.ranges
    return page, own


class Source:
    """A document whose passages are shown for a query."""

    def __init__(self, library: PublicEngine, document: StoredPage, query: str = "") -> None:
        self._library, self._document, self._query = library, document, query
        self._is_withheld = library.is_withheld(document.url)

    def card(self, number: int) -> Card:
        passage = self._document.passages[number - 1]
        stem = self._excerpt(passage, "stem")
        scan = [] if self._is_withheld else Layout(self._document).scan_of(passage)
        return Card(passage, stem._replace(lacks_figure=stem.lacks_figure and not scan), self.answer(passage), scan)

    def answer(self, passage: StoredPassage) -> Excerpt | None:
        has_answer = passage.joined_answer or any(part.role in ANSWER for part in passage.ranges)
        return self._excerpt(passage, "answer") if has_answer else None

    def printing(self, passage: StoredPassage, part: Part) -> Printing | None:
        page, ranges = ranges_of(self._library, self._document, passage, part)
        if page.filetype not in PRINTED_TYPES or self._library.is_withheld(page.url):
            return None
        if not (found := printed(page, ranges, self._shape if page is self._document else None)):
            return None
        which = {"id": passage.id, "range" if isinstance(part, int) else "part": str(part)}
        plain, marked = link_to("/printed", **which), link_to("/printed", **which, q=self._query)
        narrow = link_to("/printed", **which, q=self._query, width=NARROW_WIDTH)
        return Printing(
            plain, marked, narrow, _text(page, ranges), round(found.height * PIXELS_PER_EM), found.has_figure
        )

    @cached_property
    def _shape(self) -> Shape:
        return Shape(self._document.text, self._document.shape)

    def _excerpt(self, passage: StoredPassage, part: Part) -> Excerpt:
        page, ranges = ranges_of(self._library, self._document, passage, part)
        number = passage.number if page is self._document else None
        marks = self._library.engine.highlights(self._query, page, number) if self._query else ()
        printing = self.printing(passage, part)
        with_pictures = not self._library.is_withheld(page.url)
        layout = Layout(page, marks, with_pictures, self._library.engine.originals.has_figure)
        elements = layout.of_passage(replace(passage, ranges=ranges), *STEM, *ANSWER)
        # The picture has the figures already.
        elements = [each for each in elements if not (printing and each.kind == "figures")]
        has_match = any(each.start <= start < each.end for each in ranges for start, _ in marks)
        text = _text(page, ranges)
        lacks_figure = part == "stem" and bool(FIGURE_REFERENCE.search(text))
        lacks_figure = lacks_figure and not (printing.has_figure() if printing else any(e.figures for e in elements))
        return Excerpt(page, text, elements, printing, has_match, lacks_figure)


def cards_of(library: PublicEngine, hits: list[Hit], query: str = "") -> list[Card]:
    source_at = cache(lambda url: Source(library, library.stored(url), query))
    return [source_at(hit.url).card(hit.passage) for hit in hits]


def _text(page: StoredPage, ranges: tuple[StoredRange, ...]) -> str:
    return "\n".join(page.text[part.start : part.end] for part in ranges)
