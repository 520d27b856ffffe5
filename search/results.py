"""What a search returns."""

from collections.abc import Iterator
from datetime import date
from html import escape
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    import pandas

# Where the query's words stand in a text: (start, end) in code points, in order and never overlapping.
Marks = tuple[tuple[int, int], ...]


class Page(msgspec.Struct, frozen=True, kw_only=True):
    url: str
    title: str
    site: str
    published: date | None = None
    kind: str | None = None
    grade: str | None = None
    edition: str | None = None
    filetype: str | None = None
    course: str | None = None
    chapter: str | None = None
    duplicates: tuple[str, ...] = ()  # the addresses of its copies


class Hit(Page, frozen=True, kw_only=True):
    snippet: str
    score: float
    title_marks: Marks = ()
    snippet_marks: Marks = ()
    explanation: dict[str, float] | None = None  # the parts that add up to the score


class StoredPage(Page, frozen=True, kw_only=True):
    text: str


class FacetValue(msgspec.Struct, frozen=True):
    value: str  # as the filter of the same name takes it; a chapter is COURSE/CHAPTER
    count: int


class Results(msgspec.Struct, frozen=True, kw_only=True):
    total: int
    hits: list[Hit]
    # True if few pages hold all the words, so that the closest of those that hold some are included.
    partial: bool = False
    facets: dict[str, list[FacetValue]] = {}
    did_you_mean: str | None = None

    def df(self) -> "pandas.DataFrame":
        import pandas

        columns = [name for name in Hit.__struct_fields__ if not name.endswith("_marks")]
        return pandas.DataFrame([[getattr(hit, name) for name in columns] for hit in self.hits], columns=columns)

    def _repr_html_(self) -> str:
        return f"<p>{self.total} pages</p><ol>{''.join(map(_list_item, self.hits))}</ol>"


class LinkedPage(msgspec.Struct, frozen=True):
    url: str
    title: str
    site: str
    score: float
    indexed: bool  # a hub is often a list page, which has no stored view


class LinkAnalysis(msgspec.Struct, frozen=True):
    authorities: list[LinkedPage]
    hubs: list[LinkedPage]


class Chapter(msgspec.Struct, frozen=True):
    name: str
    count: int


class Course(msgspec.Struct, frozen=True):
    name: str
    count: int
    chapters: list[Chapter]


class Directory(msgspec.Struct, frozen=True):
    total: int  # all searchable pages, with or without a chapter
    courses: list[Course]


def split_at_marks(text: str, marks: Marks) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it is marked."""
    place = 0
    for start, end in marks:
        yield text[place:start], False
        yield text[start:end], True
        place = end
    yield text[place:], False


def _list_item(hit: Hit) -> str:
    title = _marked_html(hit.title, hit.title_marks) or escape(hit.url)
    if hit.url.startswith(("http://", "https://")):
        title = f'<a href="{escape(hit.url)}" rel="noreferrer">{title}</a>'
    facts = escape(" · ".join(str(fact) for fact in (hit.site, hit.published, hit.kind, hit.chapter) if fact))
    return f"<li><b>{title}</b><br>{_marked_html(hit.snippet, hit.snippet_marks)}<br><small>{facts}</small></li>"


def _marked_html(text: str, marks: Marks) -> str:
    pieces = split_at_marks(text, marks)
    return "".join(f"<mark>{escape(piece)}</mark>" if marked else escape(piece) for piece, marked in pieces)
