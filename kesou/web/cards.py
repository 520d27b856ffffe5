"""A passage that is shown whole: as it is printed if it is from a PDF or a scan, and otherwise from its blocks."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from msgspec.structs import replace

from kesou.search.elements import Part, ranges_of
from kesou.search.printed import PRINTED_TYPES, printed
from kesou.search.results import ANSWER, STEM, Hit, StoredPage, StoredPassage, StoredRange
from kesou.transforms.reading.shape import Shape
from kesou.transforms.text.problem_patterns import FIGURE_REFERENCE
from kesou.web.layout import Element, Layout
from kesou.web.links import link_to
from kesou.web.public import PublicEngine

NARROW_WIDTH = 22  # characters in a line on a phone
PIXELS_PER_EM = 16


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
    lacks_figure: bool = False  # it refers to one

    @property
    def has_figure(self) -> bool:
        return self.printed.has_figure() if self.printed else any(element.figures for element in self.elements)

    @property
    def missing(self) -> int:
        return 0 if self.printed else sum(element.missing for element in self.elements)

    @property
    def is_recovered(self) -> bool:
        """Whether text that was read from a page has to stand for its ink."""
        return not self.printed and self.document.filetype in PRINTED_TYPES


class Question(NamedTuple):
    """One of a group, without the text that they share."""

    passage: StoredPassage
    parts: list[Excerpt]
    answer: Excerpt | None


class Card(NamedTuple):
    passage: StoredPassage
    stem: Excerpt
    answer: Excerpt | None
    scan: list[Element]  # its whole page, if that is a scan, which may be cut wrongly
    questions: Sequence[Question] = ()  # of a group, whose `stem` is their shared text
    lacks_answer: bool = False  # though its file has answers

    @property
    def is_doubtful(self) -> bool:
        return any(each.is_doubtful for each in (self.passage, *(question.passage for question in self.questions)))


class Source:
    """A document whose passages are shown for a query."""

    def __init__(self, library: PublicEngine, document: StoredPage, query: str = "") -> None:
        self._library, self._document, self._query = library, document, query
        self._is_withheld = library.is_withheld(document.url)

    def card(self, number: int, group: Sequence[int] = ()) -> Card:
        """`group` has the numbers of the passages that share its text."""
        passage = self._document.passages[number - 1]
        stem = self._excerpt(passage, 0 if group else "stem")
        scan = [] if self._is_withheld else Layout(self._document).scan_of(passage)
        questions = [self._question(self._document.passages[each - 1]) for each in group]
        # The figure that one part of a group speaks of may stand in any other.
        parts = [stem, *(part for question in questions for part in question.parts)]
        is_mentioned = any(FIGURE_REFERENCE.search(part.text) for part in parts)
        stem = stem._replace(lacks_figure=is_mentioned and not (scan or any(part.has_figure for part in parts)))
        answer = None if group else self.answer(passage)
        is_answered = all(question.answer for question in questions) if group else bool(answer)
        lacks_answer = passage.type == "problem" and not is_answered and self._has_answers
        return Card(passage, stem, answer, scan, questions, lacks_answer)

    def answer(self, passage: StoredPassage) -> Excerpt | None:
        has_answer = passage.joined_answer or any(part.role in ANSWER for part in passage.ranges)
        return self._excerpt(passage, "answer") if has_answer else None

    def printing(self, passage: StoredPassage, part: Part) -> Printing | None:
        page, ranges = ranges_of(self._library.stored, self._document, passage, part)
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

    @cached_property
    def _has_answers(self) -> bool:
        """Whether it has a key or solves most of its problems. A handout solves its examples alone."""
        problems = [each.ranges for each in self._document.passages if each.type == "problem"]
        answers = [ranges[-1].start for ranges in problems if ranges[-1].role in ANSWER]
        return bool(answers) and (2 * len(answers) > len(problems) or answers[0] > problems[-1][0].start)

    def _question(self, passage: StoredPassage) -> Question:
        parts = [self._excerpt(passage, n) for n, part in enumerate(passage.ranges) if part.role == "body"]
        return Question(passage, parts, self.answer(passage))

    def _excerpt(self, passage: StoredPassage, part: Part) -> Excerpt:
        page, ranges = ranges_of(self._library.stored, self._document, passage, part)
        number = passage.number if page is self._document else None
        marks = self._library.engine.highlights(self._query, page, number) if self._query else ()
        printing = self.printing(passage, part)
        with_pictures = not self._library.is_withheld(page.url)
        layout = Layout(page, marks, with_pictures, self._library.engine.originals.has_figure)
        elements = layout.of_passage(replace(passage, ranges=ranges), *STEM, *ANSWER)
        # The picture has the figures already.
        elements = [each for each in elements if not (printing and each.kind == "figures")]
        has_match = any(each.start <= start < each.end for each in ranges for start, _ in marks)
        return Excerpt(page, _text(page, ranges), elements, printing, has_match)


def cards_of(library: PublicEngine, hits: list[Hit], query: str = "") -> list[Card]:
    source_at = cache(lambda url: Source(library, library.stored(url), query))
    return [source_at(hit.url).card(hit.passage, hit.group) for hit in hits]


def _text(page: StoredPage, ranges: tuple[StoredRange, ...]) -> str:
    return "\n".join(page.text[part.start : part.end] for part in ranges)
