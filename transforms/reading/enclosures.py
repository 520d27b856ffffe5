"""What a file encloses beside the text that is read from it: pictures and attached files, and theirs in turn."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from kesou.transforms.reading.archives import MAX_DEPTH, MAX_MEMBER_BYTES, unpack_here
from kesou.transforms.reading.data_pictures import data_pictures
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.formats import ARCHIVE_TYPES, BINARY_TYPES, PICTURE_TYPES, sniff

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_ICON_BYTES = 1200
PICTURE_FILE = re.compile(r"(?<!/thumbnail)\.(?:png|jpe?g|gif|bmp|webp|tiff?)$", re.I)


class Enclosure(NamedTuple):
    """A picture, under the name that its block would have."""

    name: str
    load: Callable[[], "Image | None"]


def may_enclose(body: bytes) -> bool:
    """A test that is quick and safe enough to run outside a child process."""
    return sniff(body, "", "") in BINARY_TYPES or any(_inline_pictures(body))


def enclosures(body: bytes, depth: int = 0) -> Iterator[Enclosure | bytes]:
    """Pictures, and files that have text. A picture file encloses its own pages; one that cannot be opened, nothing."""
    with suppress(UnreadableError):
        for found in _enclosed(body, sniff(body, "", "")):
            if isinstance(found, Enclosure):
                yield found
            elif depth <= MAX_DEPTH:
                if sniff(found, "", "") not in PICTURE_TYPES | ARCHIVE_TYPES:
                    yield found
                yield from enclosures(found, depth + 1)


def _enclosed(body: bytes, filetype: str | None) -> Iterator[Enclosure | bytes]:
    from kesou.transforms.reading.picture_files import picture_pixels, read_picture_file

    if filetype in PICTURE_TYPES:
        for span in read_picture_file(body).spans:
            if span.picture:
                yield Enclosure(span.picture, partial(picture_pixels, body, span.page))
    elif filetype in ARCHIVE_TYPES:
        yield from (member.body for member in unpack_here(body) if member.body)
    elif filetype == "epub":
        yield from zipped_pictures(body)
    elif filetype == "pdf":
        yield from _pdf_enclosures(body)
    elif filetype in BINARY_TYPES:
        from kesou.transforms.reading.office.office_file import office_attachments, office_pictures

        yield from (Enclosure(name, partial(_office_pixels, body, name)) for name in office_pictures(body))
        yield from office_attachments(body)
    else:
        yield from _inline_pictures(body)


def _office_pixels(body: bytes, name: str) -> "Image | None":
    from kesou.transforms.reading.office.office_file import office_picture
    from kesou.transforms.reading.picture_files import picture_pixels

    return picture_pixels(bitmap) if (bitmap := office_picture(body, name)) else None


def _inline_pictures(body: bytes) -> Iterator[bytes]:
    return (picture for picture in data_pictures(body) if len(picture) >= MAX_ICON_BYTES)


def zipped_pictures(body: bytes) -> Iterator[bytes]:
    package = zipfile.ZipFile(io.BytesIO(body))
    for name in filter(PICTURE_FILE.search, package.namelist()):
        with suppress(zipfile.BadZipFile, zlib.error, EOFError), package.open(name) as file:
            yield file.read(MAX_MEMBER_BYTES)


def _pdf_enclosures(body: bytes) -> Iterator[Enclosure | bytes]:
    from kesou.transforms.reading.pdf.attachments import attached_files
    from kesou.transforms.reading.pdf.figures import open_pdf, pdf_image
    from kesou.transforms.reading.pdf.reader import unread_parts

    with open_pdf(body) as pdf:
        yield from attached_files(pdf)
        for page, pictures, text in unread_parts(pdf):
            yield from (Enclosure(name, partial(pdf_image, body, name, page)) for name in pictures)
            if text:
                yield text.encode(errors="replace")
