"""Cutting a document into passages: a paper's problems, a deck's slides, and otherwise pages or sections."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

import msgspec

from kesou.numerals import NUMERALS
from kesou.transforms.reading.formats import PICTURE_TYPES
from kesou.transforms.reading.shape import Span
from kesou.transforms.segment.papers.answers import Entry
from kesou.transforms.segment.papers.checks import Mismatch, mismatches
from kesou.transforms.segment.papers.model import Problem
from kesou.transforms.segment.papers.outline import Paper, Place
from kesou.transforms.segment.papers.problems import find_problems
from kesou.transforms.text.problem_patterns import KEY_HEADING
from kesou.transforms.text.school import DECKS

# In characters. A heading does not begin a section while the one before is shorter than the least.
LEAST_SECTION, MAX_SECTION = 400, 2000
PAGED = ("pdf", "tif", "tiff")

# A table at the very end that says what each problem tests. Its rows begin with their numbers, and are no answers.
_SPECIFICATION = re.compile(r"细目表(?:\n[^\t\n]*\t[^\n]*+)++\Z")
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
    ranges: list[Range]  # its shared text, its own, and its answer
    headings: list[Place] = []  # of a problem's section and of those around that, each with its instructions


class Cutting(NamedTuple):
    passages: list[Passage]
    keys: list[Entry]  # of a file of answers
    mismatches: list[Mismatch]


def cut_document(text: str, spans: Sequence[Span], filetype: str | None, title: str = "") -> Cutting:
    """At least one passage. Their ranges cover the text, and two ranges either are the same or do not overlap."""
    pages = [
        (page, next(own).start) for page, own in groupby((s for s in spans if s.end > s.start), lambda span: span.page)
    ] or [(None, 0)]
    page_starts = [0, *(start for _, start in pages[1:])]
    headings = [span.start for span in spans if span.type == "heading"]

    def page_at(place: int) -> int | None:
        return pages[bisect_right(page_starts, place) - 1][0]

    is_deck, is_photo = filetype in DECKS, filetype in PICTURE_TYPES
    slides, is_key = page_starts[1:] if is_deck else [], bool(KEY_HEADING.match(title))
    paper = Paper(text, headings, slides, is_photo or filetype == "pdf", is_photo, is_key)
    table = _SPECIFICATION.search(text)
    asked = text[: max(text.rfind("\n", 0, table.start()), 0)] if table else text
    problems, keys = find_problems(replace(paper, text=asked) if table else paper)
    passages = [_passage(problem, page_at(problem.body[0][0])) for problem in problems]

    taken = sorted({(part.start, part.end) for passage in passages for part in passage.ranges})
    by_page = pages[0][0] is not None and (is_deck or (filetype in PAGED and not passages))
    rest: list[Passage] = []
    for (_, start), (end, _) in pairwise([(0, 0), *taken, (len(text), 0)]):
        own_pages = page_starts[bisect_right(page_starts, start) : bisect_left(page_starts, end)]
        cuts = own_pages if by_page else _section_starts(text, start, end, headings)
        for left, right in filter(None, (paper.trimmed(*place) for place in pairwise([start, *cuts, end]))):
            page, body = page_at(left), Range("body", left, right)
            # The headings between a paper's problems are not worth a passage each.
            if rest and (rest[-1].page == page if by_page else passages and right - left < LEAST_SECTION):
                rest[-1].ranges.append(body)
            elif by_page:
                rest.append(Passage("slide" if is_deck else "page", str(page), page, [body]))
            else:
                number = _SECTION_NUMBER.match(text, left) if paper.is_heading(left) else None
                rest.append(Passage("section", number[0] if number else None, page, [body]))
    ordered = sorted(passages + rest, key=lambda each: next(r.start for r in each.ranges if r.role == "body"))
    whole = Passage("section", None, None, [Range("body", 0, len(text))])
    return Cutting(ordered or [whole], keys, list(mismatches(paper, problems)))


def _passage(problem: Problem, page: int | None) -> Passage:
    ranges = [Range("context", *problem.context)] if problem.context else []
    ranges += (Range("body", *place) for place in problem.body)
    ranges += (Range("answer", *place) for place in problem.answers)
    headings = [(each.start, each.end) for each in problem.section.path()] if problem.section else []
    return Passage("problem", problem.label, page, ranges, headings)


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
