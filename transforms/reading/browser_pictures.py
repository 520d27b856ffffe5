"""A file's picture, by the name in its picture block, in a form that a browser can show safely."""

import io
from typing import NamedTuple

from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.formats import BINARY_TYPES, PICTURE_TYPES, sniff
from kesou.transforms.reading.isolation import run_isolated

MAX_PIXELS = 100_000_000

# By Pillow's names. None of these can hold a script.
_SHOWN_AS_IS = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "GIF": "image/gif", "WEBP": "image/webp"}
_DECODERS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP", "DIB")


class Picture(NamedTuple):
    body: bytes
    media_type: str


def browser_picture(file: bytes, name: str, page: int | None = None) -> Picture | None:
    """None if the file has no such picture, or only a drawing that needs Office. The page saves time in a PDF."""
    try:
        return run_isolated(find_picture, file, name, page)
    except UnreadableError:
        return None


def find_picture(file: bytes, name: str, page: int | None) -> Picture | None:
    """The same in this process, for a caller that is isolated already."""
    try:
        return _find(file, name, page)
    except Exception:  # a damaged file or picture raises anything
        return None


def _find(file: bytes, name: str, page: int | None) -> Picture | None:
    filetype = sniff(file, "", "")
    if filetype in PICTURE_TYPES:
        from kesou.transforms.reading.picture_files import picture_pixels

        # Made anew, so that any browser shows it, and without the place where a photo was taken.
        picture_pixels(file, page).save(stream := io.BytesIO(), "JPEG", quality=85)
        return Picture(stream.getvalue(), "image/jpeg")
    if filetype == "pdf":
        from kesou.transforms.reading.pdf.figures import pdf_picture

        return Picture(png, "image/png") if (png := pdf_picture(file, name, page)) else None
    from kesou.transforms.reading.office.office_file import office_picture

    return _for_browsers(bitmap) if filetype in BINARY_TYPES and (bitmap := office_picture(file, name)) else None


def _for_browsers(picture: bytes) -> Picture | None:
    from PIL import Image

    image = Image.open(io.BytesIO(picture), formats=_DECODERS)
    if image.width * image.height > MAX_PIXELS:
        return None
    if image.format in _SHOWN_AS_IS:
        return Picture(picture, _SHOWN_AS_IS[image.format])
    converted = image if image.mode in ("1", "L", "P", "RGB", "RGBA") else image.convert("RGB")
    converted.save(stream := io.BytesIO(), "PNG", compress_level=1)
    return Picture(stream.getvalue(), "image/png")
