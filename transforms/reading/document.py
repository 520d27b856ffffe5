"""What reading one file gives."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import NamedTuple

import msgspec
import xxhash

from kesou.storage.pictures import PictureFile
from kesou.transforms.reading.blocks import UNREAD, Block
from kesou.transforms.reading.shape import Shape, Span, flatten


class UnreadableError(Exception):
    """A file cannot be read. The message is the reason that its row will carry."""


class TimedOutError(UnreadableError):
    """Reading took too long, which may be the machine's fault and not the file's."""


def picture_name(picture: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(picture)


class Link(msgspec.Struct, gc=False):
    target: str
    anchor: str


class Medium(msgspec.Struct):
    type: str
    url: str
    caption: str


class Document(msgspec.Struct):
    """A row of `schemas.DOCUMENTS`, without its key and address."""

    title: str = ""
    filetype: str | None = None
    published: date | None = None
    breadcrumb: str = ""
    text: str = ""
    headings: list[str] = []
    spans: list[Span] = []
    shape: str = ""
    author: str | None = None
    media: list[Medium] = []
    links: list[Link] = []
    length: int = 0
    unread: int = 0
    pagers: list[str] = []
    script_pager: str | None = None
    attachments: list[str] = []
    embedded: list[str] = []
    unshown_text: str = ""  # for screening, and not stored: menus, running heads, hidden and deleted parts
    pictures: dict[str, PictureFile] = {}  # those that are ready to be shown, which go to the picture store
    encloses_nothing: bool = False  # its reader knows that `enclosures` would find no picture and no file in it
    forwards_to: str | None = None
    state: str | None = None
    reason: str | None = None
    redacted: bool = False
    released: bool = False
    digest: str | None = None
    deferred_at: datetime | None = None

    def set_blocks(self, blocks: Iterable[Block]) -> None:
        """Derive the text from the blocks, with its shape, spans and headings and the count of its unread marks."""
        self.text, self.shape, self.spans = flatten(blocks)
        self.headings = [self.text[span.start : span.end] for span in self.spans if span.type == "heading"]
        self.unread = len(UNREAD.findall(self.text))

    def blocks(self) -> list[Block]:
        return Shape(self.text, self.shape).blocks()


class Source(msgspec.Struct, array_like=True):
    """A file as it was fetched or imported."""

    body: bytes
    content_type: str
    url: str
    headers: bytes
    origin: str
    is_released: bool = False  # by `kesou allow`, so it is not screened


class File(NamedTuple):
    source: Source
    filetype: str | None
