"""Picture files as documents, and as pixels."""

import io
import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, ImageOps

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import UNREAD_PAGE, Block, Picture, Unread
from kesou.transforms.reading.document import Document, UnreadableError, picture_name

# Over a phone's 108 million, and an A3 scan at 600 dots an inch.
MAX_PIXELS = 120_000_000
# Larger pictures are scaled down to this, at which a photo of a page still has 40 pixels to a character.
KEPT_PIXELS = 13_000_000
MAX_FRAMES = 1000
# Smaller pictures are icons and rules.
MIN_SHORT_SIDE, MIN_LONG_SIDE = 20, 150

# Pillow knows many more, and runs Ghostscript for one of them.
_FORMATS = ["JPEG", "PNG", "GIF", "BMP", "DIB", "TIFF", "WEBP"]


def read_picture_file(body: bytes) -> Document:
    """A mark for each page, until OCR has read it. Only a TIFF's frames are pages."""
    with _opened(body) as image:
        if min(image.size) < MIN_SHORT_SIDE or max(image.size) < MIN_LONG_SIDE:
            return Document(state="empty", reason=Reason.ICON)
        frames = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    if frames > MAX_FRAMES:
        raise UnreadableError(Reason.TOO_MANY_PAGES.of(f"{MAX_FRAMES:,}"))
    name = picture_name(body)
    pages = {None: name} if frames == 1 else {page: f"{name}-{page}" for page in range(1, frames + 1)}
    document = Document()
    document.set_blocks(
        block
        for page, name in pages.items()
        for block in (Block.of_picture(Picture(name), page), Block((Unread(UNREAD_PAGE),), page=page))
    )
    return document


def picture_pixels(body: bytes, page: int | None = None) -> Image.Image:
    """Upright, in RGB on white, and of at most `KEPT_PIXELS`."""
    with _opened(body) as image:
        image.seek(page - 1 if page else 0)
        return _flattened(image)


@contextmanager
def _opened(body: bytes) -> Iterator[Image.Image]:
    formats = _FORMATS
    if body[4:8] == b"ftyp":
        import pi_heif

        pi_heif.register_heif_opener(thumbnails=False)
        formats = ["HEIF"]
    try:
        # Pillow warns at its own limit, and refuses at twice that.
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(body), formats=formats) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise UnreadableError(Reason.TOO_MANY_PIXELS.of(MAX_PIXELS // 10**6)) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error):
        raise UnreadableError(Reason.CORRUPT) from None


def _flattened(image: Image.Image) -> Image.Image:
    scale = math.sqrt(KEPT_PIXELS / (image.width * image.height))
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda level: level / 256).convert("L")
    elif image.mode in ("1", "P"):  # these are scaled by dropping pixels, which breaks thin strokes
        image = image.convert("L" if image.mode == "1" else "RGBA")
    if scale < 1:
        image.thumbnail((max(1, image.width * scale), max(1, image.height * scale)), Image.Resampling.BOX)
    ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
