"""What reading one file gives."""

from datetime import date
from typing import NamedTuple

import msgspec

from kesou.transforms.reading.links import Link

# The reason that a calendar is given, by which the spider knows one.
CALENDAR = "is a calendar"


class UnreadableError(Exception):
    """A file cannot be read. The message is the reason that its row will carry."""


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
    author: str | None = None
    media: list[Medium] = []
    links: list[Link] = []
    length: int = 0
    canonical: str | None = None
    forwards_to: str | None = None
    state: str | None = None
    reason: str | None = None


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
