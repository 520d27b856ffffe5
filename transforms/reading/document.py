"""What reading one file gives."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from typing import Literal, NamedTuple

import msgspec
import xxhash

from kesou.transforms.reading.html.outlinks import Link

# The reason that a calendar is given, by which the spider knows one.
CALENDAR = "is a calendar"

# What a file shows and a reader cannot read leaves one of these marks in its place in the text.
UNREAD_FORMULA = "⟦公式⟧"
UNREAD_OBJECT = "⟦对象⟧"  # an embedded object or a part of the file
UNREAD_CHARACTER = "⟦字符⟧"  # a character that only its font knows
UNREAD_PICTURE = "⟦图⟧"  # a picture inside a sentence, where it stands for words or a formula
UNREAD_PAGE = "⟦页面⟧"  # a page or slide that is only a picture, until OCR has read it
UNREAD = re.compile("|".join((UNREAD_FORMULA, UNREAD_OBJECT, UNREAD_CHARACTER, UNREAD_PICTURE, UNREAD_PAGE)))


class UnreadableError(Exception):
    """A file cannot be read. The message is the reason that its row will carry."""


class TimedOutError(UnreadableError):
    """Reading took too long, which may be the machine's fault and not the file's."""


BlockType = Literal["paragraph", "heading", "row", "picture"]


class Block(NamedTuple):
    """A piece of a document, with its place."""

    text: str  # a table's row has a tab between its cells; a picture has no text
    type: BlockType = "paragraph"
    page: int | None = None  # the page, slide or sheet, from 1
    picture: str | None = None  # a hash of the picture's bytes, by which it is found in the file again


def picture_name(picture: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(picture)


class Span(msgspec.Struct):
    """Blocks as they are stored: a range of the document's text. Neighbouring paragraphs or rows share one."""

    start: int
    end: int
    type: BlockType = "paragraph"
    page: int | None = None
    picture: str | None = None


class Medium(msgspec.Struct):
    type: str
    url: str
    caption: str


class Document(msgspec.Struct):
    """A row of `schemas.DOCUMENTS`, without its key and address."""

    title: str = ""
    filetype: str | None = None
    published: date | None = None
    kind: str = "其他"
    grade: str | None = None
    edition: str | None = None
    text: str = ""
    headings: list[str] = []
    spans: list[Span] = []
    author: str | None = None
    media: list[Medium] = []
    links: list[Link] = []
    length: int = 0
    unread: int = 0
    pagers: list[str] = []
    script_pager: str | None = None
    attachments: list[str] = []
    embedded: list[str] = []
    visible_text: str = ""  # all of a web page, with its menus and side columns, for screening; it is not stored
    unshown_text: str = ""  # likewise, what a file holds beside its text: running heads, hidden and deleted parts
    forwards_to: str | None = None
    state: str | None = None
    reason: str | None = None
    redacted: bool = False
    deferred_at: datetime | None = None

    def set_blocks(self, blocks: Iterable[Block]) -> None:
        """Make the text, a block a line, with its headings, its spans and the count of its unread marks."""
        lines: list[str] = []
        self.headings, self.spans, start = [], [], 0
        for text, kind, page, picture in blocks:
            if picture:
                self.spans.append(Span(max(start - 1, 0), max(start - 1, 0), "picture", page, picture))
            if not text:
                continue
            last = self.spans[-1] if self.spans else None
            if last and kind != "heading" and (last.type, last.page) == (kind, page):
                last.end = start + len(text)
            else:
                self.spans.append(Span(start, start + len(text), kind, page))
            if kind == "heading":
                self.headings.append(text)
            lines.append(text)
            start += len(text) + 1
        self.text = "\n".join(lines)
        self.unread = len(UNREAD.findall(self.text))


def blocks_of(text: str, spans: Iterable[Span]) -> Iterator[Block]:
    """The blocks that `Document.set_blocks` was given, a line each."""
    for span in spans:
        yield from (Block(line, span.type, span.page, span.picture) for line in text[span.start : span.end].split("\n"))


class Source(msgspec.Struct, array_like=True):
    """A file as it was fetched or imported."""

    body: bytes
    content_type: str
    url: str
    headers: bytes
    origin: str


class File(NamedTuple):
    source: Source
    filetype: str | None
