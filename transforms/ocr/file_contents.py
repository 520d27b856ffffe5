"""Finding and reading what a file shows as pictures. These functions run in a child process."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from kesou.storage.reasons import Reason
from kesou.transforms.ocr.model import Reading
from kesou.transforms.reading.browser_pictures import find_picture
from kesou.transforms.reading.document import Document, Source, UnreadableError, picture_name
from kesou.transforms.reading.enclosures import Enclosure, enclosures
from kesou.transforms.reading.formats import PICTURE_TYPES, sniff
from kesou.transforms.reading.personal_data import source_has_personal_data

if TYPE_CHECKING:
    from PIL.Image import Image


class Listing(NamedTuple):
    pictures: list[str]
    redacted: bool  # whether the text of an attached file or of a drawing holds personal data


def list_enclosures(body: bytes) -> Listing:
    """Text is screened at once, since it needs no OCR."""
    pictures, files = _enclosed(body)
    return Listing(list(pictures), any(map(_holds_personal_data, files)))


def content_names(body: bytes) -> list[str]:
    """Every name that a result may be stored under. Format 2 gave each attached file a verdict of its own."""
    pictures, files = _enclosed(body)
    return [*pictures, *(f"text of {picture_name(file)}" for file in files)]


def read_picture(body: bytes, name: str, page: int | None, is_figure: bool) -> Reading:
    from kesou.transforms.ocr.recogniser import recognise, recognise_figure

    return (recognise_figure if is_figure else recognise)(_pixels(body, name, page))


@lru_cache(1)
def _enclosed(body: bytes) -> tuple[dict[str, Enclosure], set[bytes]]:
    """A file's pictures are read one after another."""
    found = list(enclosures(body))
    pictures = {each.name: each for each in found if isinstance(each, Enclosure)}
    return pictures, {each for each in found if isinstance(each, bytes)}


def _holds_personal_data(file: bytes) -> bool:
    from kesou.transforms.reading.readers import read_here

    answer = read_here(Source(file, "", "", b"", "import"), sniff(file, "", ""))
    document = msgspec.json.decode(answer, type=Document)
    return document.redacted or (document.filetype == "html" and source_has_personal_data(file))


def _pixels(body: bytes, name: str, page: int | None) -> "Image":
    """A picture that a block names comes with its page, if it has one. Any other is among the enclosures."""
    from kesou.transforms.reading.pdf.figures import pdf_image
    from kesou.transforms.reading.picture_files import picture_pixels

    filetype = sniff(body, "", "")
    try:
        if page is None and (enclosure := _enclosed(body)[0].get(name)):
            image = enclosure.load()
        elif filetype in PICTURE_TYPES:
            image = picture_pixels(body, page)
        elif filetype == "pdf":
            image = pdf_image(body, name, page)
        else:
            picture = find_picture(body, name, page)
            image = picture_pixels(picture.body) if picture else None
    except (UnreadableError, MemoryError):
        raise
    except Exception:  # a damaged picture raises anything
        raise UnreadableError(Reason.CORRUPT) from None
    if image is None:
        raise UnreadableError(Reason.UNKNOWN_TYPE)
    return image.convert("RGB")
