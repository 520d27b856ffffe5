"""Cutting a document into passages."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal

import msgspec

from kesou.transforms.reading.document import Span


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
    passages = []
    for page, group in groupby((span for span in spans if span.end > span.start), lambda span: span.page):
        own = list(group)
        kind: Literal["slide", "page"] = "slide" if filetype in ("ppt", "pptx") else "page"
        ranges = [Range("body", own[0].start, own[-1].end)]
        passages.append(Passage(kind, str(page), page, ranges) if page else Passage("section", None, None, ranges))
    return passages or [Passage("section", None, None, [Range("body", 0, len(text))])]
