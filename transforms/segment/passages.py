"""Cutting a document into passages: a paper's problems, a deck's slides, and otherwise pages or sections."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Literal

import msgspec

from kesou.numerals import NUMERALS
from kesou.transforms.reading.shape import Span
from kesou.transforms.segment.papers.problems import Place, find_problems
from kesou.transforms.text.school import DECKS

# In characters. A heading does not begin a section while the one before is shorter than the least.
LEAST_SECTION, MAX_SECTION = 400, 2000
PAGED = ("pdf", "tif", "tiff")

_SECTION_NUMBER = re.compile(rf"\d+(?:\.\d+)*(?=[ .．、])|[{NUMERALS}]+(?=、)|第[\d{NUMERALS}]+[章节课讲]")


class Range(msgspec.Struct, frozen=True):
    """A part of a passage: text that several problems share, the passage's own text, or a problem's answer."""

    role: Literal["context", "body", "answer"]
    start: int
    end: int


class Passage(msgspec.Struct):
    type: Literal["problem", "slide", "page", "section"]
    label: str | None  # the number that the document shows
    page: int | None
    ranges: list[Range]  # in reading order


def cut_passages(text: str, spans: Sequence[Span], filetype: str | None) -> list[Passage]:
    """At least one passage. Their ranges cover the text, and two ranges either are the same or do not overlap."""
    pages = [
        (page, next(own).start) for page, own in groupby((s for s in spans if s.end > s.start), lambda span: span.page)
    ] or [(None, 0)]
    page_starts = [0, *(start for _, start in pages[1:])]
    headings = [span.start for span in spans if span.type == "heading"]

    def page_at(place: int) -> int | None:
        return pages[bisect_right(page_starts, place) - 1][0]

    passages: list[Passage] = []
    for problem in () if filetype in DECKS else find_problems(text, headings):
        ranges = [Range("context", *problem.context)] if problem.context else []
        ranges += Range("body", *problem.body), *(Range("answer", *answer) for answer in problem.answers)
        passages.append(Passage("problem", problem.label, page_at(problem.body[0]), ranges))

    taken = sorted({(part.start, part.end) for passage in passages for part in passage.ranges})
    by_page = (filetype in DECKS or filetype in PAGED) and pages[0][0] is not None and not passages
    rest: list[Passage] = []
    for (_, start), (end, _) in pairwise([(0, 0), *taken, (len(text), 0)]):
        cuts = page_starts[1:] if by_page else _section_starts(text, start, end, headings)
        for left, right in filter(None, (_trimmed(text, *place) for place in pairwise([start, *cuts, end]))):
            page, body = page_at(left), Range("body", left, right)
            if by_page:
                rest.append(Passage("slide" if filetype in DECKS else "page", str(page), page, [body]))
            elif passages and rest and right - left < LEAST_SECTION:
                # The headings between a paper's problems are not worth a passage each.
                rest[-1].ranges.append(body)
            else:
                number = _SECTION_NUMBER.match(text, left) if left in headings else None
                rest.append(Passage("section", number[0] if number else None, page, [body]))
    ordered = sorted(passages + rest, key=lambda each: next(r.start for r in each.ranges if r.role == "body"))
    return ordered or [Passage("section", None, None, [Range("body", 0, len(text))])]


def _section_starts(text: str, start: int, end: int, headings: Sequence[int]) -> Iterator[int]:
    """At headings and, where there is none for long, between lines or sentences."""
    while end - start > 2 * LEAST_SECTION:
        low, high = start + LEAST_SECTION, min(start + MAX_SECTION, end - LEAST_SECTION // 2)
        following = bisect_left(headings, low)
        if following < len(headings) and headings[following] <= high:
            start = headings[following]
        elif end - start <= MAX_SECTION:
            return
        else:
            start = text.rfind("\n", low, high) + 1 or text.rfind("。", low, high) + 1 or text.find("\n", high, end) + 1
            if not start:
                return
        yield start


def _trimmed(text: str, start: int, end: int) -> Place | None:
    stretch = text[start:end]
    return (start + len(stretch) - len(stretch.lstrip()), start + len(stretch.rstrip())) if stretch.strip() else None
