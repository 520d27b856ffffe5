"""A file's picture, by the name in its picture block, in a form that a browser can show safely."""

import io
from collections.abc import Iterable
from contextlib import suppress

from kesou.storage.pictures import PictureFile
from kesou.transforms.reading.data_pictures import data_pictures
from kesou.transforms.reading.document import UnreadableError, picture_name
from kesou.transforms.reading.enclosures import zipped_pictures
from kesou.transforms.reading.formats import BINARY_TYPES, PICTURE_TYPES, sniff
from kesou.transforms.reading.isolation import run_isolated

MAX_PIXELS = 100_000_000
# Of one file. They travel with its document, within the reader's memory.
MAX_READY_BYTES = 32 << 20

# By Pillow's names. None of these can hold a script.
_SHOWN_AS_IS = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "GIF": "image/gif", "WEBP": "image/webp"}
_DECODERS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP", "DIB")


def ready_pictures(pictures: Iterable[bytes]) -> dict[str, PictureFile]:
    """By name, those of a file's pictures that need no drawing or converting, which could use up its reader's time."""
    ready, room = {}, MAX_READY_BYTES
    for picture in sorted(set(pictures), key=len):
        if len(picture) <= room and (found := _as_it_is(picture)):
            ready[picture_name(picture)], room = found, room - len(picture)
    return ready


def browser_picture(file: bytes, name: str, page: int | None = None) -> PictureFile | None:
    """None if the file has no such picture, or only a drawing that needs Office. The page saves time in a PDF."""
    try:
        return run_isolated(find_picture, file, name, page)
    except UnreadableError:
        return None


def checked_picture(body: bytes) -> PictureFile | None:
    """A picture from the web; None if it is no bitmap. SVG is none, and may hold scripts."""
    with suppress(UnreadableError):
        return run_isolated(_for_browsers, body)
    return None


def find_picture(file: bytes, name: str, page: int | None) -> PictureFile | None:
    """`browser_picture` in this process, for a caller that is isolated already."""
    try:
        return _find(file, name, page)
    except Exception:  # a damaged file or picture raises anything
        return None


def _find(file: bytes, name: str, page: int | None) -> PictureFile | None:
    filetype = sniff(file, "", "")
    if filetype in PICTURE_TYPES:
        from kesou.transforms.reading.picture_files import picture_pixels

        # Made anew, so that any browser shows it, and without the place where a photo was taken.
        picture_pixels(file, page).save(stream := io.BytesIO(), "JPEG", quality=85)
        return PictureFile(stream.getvalue(), "image/jpeg")
    if filetype == "pdf":
        from kesou.transforms.reading.pdf.figures import pdf_picture

        return PictureFile(png, "image/png") if (png := pdf_picture(file, name, page)) else None
    if filetype not in BINARY_TYPES - {"epub"}:
        held = zipped_pictures(file) if filetype == "epub" else data_pictures(file)
        return next((_for_browsers(each) for each in held if picture_name(each) == name), None)
    from kesou.transforms.reading.office.office_file import office_picture

    return _for_browsers(bitmap) if (bitmap := office_picture(file, name)) else None


def _as_it_is(picture: bytes) -> PictureFile | None:
    from PIL import Image

    with suppress(Exception), Image.open(io.BytesIO(picture), formats=_DECODERS) as image:  # only its header is read
        if image.format in _SHOWN_AS_IS and image.width * image.height <= MAX_PIXELS:
            return PictureFile(picture, _SHOWN_AS_IS[image.format])
    return None


def _for_browsers(picture: bytes) -> PictureFile | None:
    from PIL import Image

    if ready := _as_it_is(picture):
        return ready
    with suppress(Exception):  # a damaged picture raises anything
        image = Image.open(io.BytesIO(picture), formats=_DECODERS)
        if image.width * image.height <= MAX_PIXELS:
            converted = image if image.mode in ("1", "L", "P", "RGB", "RGBA") else image.convert("RGB")
            converted.save(stream := io.BytesIO(), "PNG", compress_level=1)
            return PictureFile(stream.getvalue(), "image/png")
    return None
