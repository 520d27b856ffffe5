"""What a search returns."""

from collections.abc import Container, Iterator
from datetime import date
from html import escape
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    import pandas

# Where the query's words stand in a text: (start, end) in code points, in order and never overlapping.
Highlights = tuple[tuple[int, int], ...]

# The roles of a passage's ranges.
STEM, ANSWER = ("context", "body"), ("answer",)
ROLES = STEM + ANSWER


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
    subject: str | None = None
    year: int | None = None
    region: str | None = None
    exam: str | None = None
    folder: str | None = None  # an imported file's, from the imported folder down
    duplicates: tuple[str, ...] = ()  # the addresses of its copies
    unread: int = 0  # formulas, objects, characters and pages that are only a mark such as ⟦公式⟧


class Occurrence(msgspec.Struct, frozen=True):
    """Where a problem stands."""

    url: str
    title: str
    passage: int
    label: str | None


class StoredRange(msgspec.Struct, frozen=True):
    role: str  # context (which several problems share), body or answer
    start: int
    end: int


class JoinedAnswer(msgspec.Struct, frozen=True):
    """A problem's answer that stands in another file."""

    url: str
    title: str
    text: str
    ranges: tuple[StoredRange, ...]  # of that file's text


class Hit(Page, frozen=True, kw_only=True):
    snippet: str
    score: float
    id: str = ""  # of the passage that the snippet is from
    title_marks: Highlights = ()
    snippet_marks: Highlights = ()
    explanation: dict[str, float] | None = None  # the parts that add up to the score
    passage: int = 1  # the number of the passage that the snippet is from
    passage_type: str = "section"  # problem, slide, page or section
    passage_label: str | None = None  # the number that the document shows
    passage_page: int | None = None
    found_in: str | None = None  # its own address, if it is a copy that is shown in place of its original
    # A hit that is a passage has its own subject, course, chapter, year, region and exam, and these.
    text: str | None = None  # without its answer
    answer: str | None = None
    section: str | None = None
    problem_type: str | None = None
    difficulty: str | None = None
    place: str | None = None  # 压轴题
    joined_answer: JoinedAnswer | None = None  # if the answer is from another file
    group: tuple[int, ...] = ()  # the numbers of the passages that share its text, its own among them
    also_in: tuple[Occurrence, ...] = ()  # the same problem in other papers


class StoredSpan(msgspec.Struct, frozen=True):
    start: int
    end: int
    type: str  # paragraph, heading, row or picture
    page: int | None
    picture: str | None


class StoredPassage(msgspec.Struct, frozen=True):
    number: int
    type: str
    label: str | None
    page: int | None
    ranges: tuple[StoredRange, ...]  # of the page's text, in reading order
    course: str | None
    chapter: str | None
    id: str = ""
    joined_answer: JoinedAnswer | None = None
    section: str | None = None
    problem_type: str | None = None
    difficulty: str | None = None
    place: str | None = None
    subject: str | None = None
    year: int | None = None
    region: str | None = None
    exam: str | None = None
    is_doubtful: bool | None = None  # whether a problem's cut may be wrong

    def text_in(self, text: str, roles: Container[str] = ROLES) -> str:
        return "\n".join(text[part.start : part.end] for part in self.ranges if part.role in roles)

    def stem_in(self, text: str) -> str:
        return self.text_in(text, STEM)

    def answer_in(self, text: str) -> str | None:
        return self.text_in(text, ANSWER) or None


class StoredPage(Page, frozen=True, kw_only=True):
    text: str
    spans: tuple[StoredSpan, ...] = ()
    shape: str = ""  # for `reading.shape.Shape`; its form may change between releases
    passages: tuple[StoredPassage, ...] = ()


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


def split_at_highlights(text: str, highlights: Highlights) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it is highlighted."""
    place = 0
    for start, end in highlights:
        yield text[place:start], False
        yield text[start:end], True
        place = end
    yield text[place:], False


def _list_item(hit: Hit) -> str:
    title = _highlighted(hit.title, hit.title_marks) or escape(hit.url)
    if hit.url.startswith(("http://", "https://")):
        title = f'<a href="{escape(hit.url)}" rel="noreferrer">{title}</a>'
    facts = escape(" · ".join(str(fact) for fact in (hit.site, hit.published, hit.kind, hit.chapter) if fact))
    return f"<li><b>{title}</b><br>{_highlighted(hit.snippet, hit.snippet_marks)}<br><small>{facts}</small></li>"


def _highlighted(text: str, highlights: Highlights) -> str:
    pieces = split_at_highlights(text, highlights)
    return "".join(f"<mark>{escape(piece)}</mark>" if marked else escape(piece) for piece, marked in pieces)
