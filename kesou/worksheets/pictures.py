"""Pictures for paper. Each is drawn anew from the pixels that are shown, so it carries nothing else of its file."""

import io
import zlib

from PIL import Image as Pillow

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import POINTS_PER_EM, SHAPES_DPI, Picture
from kesou.transforms.reading.cropping import crop_here
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.isolation import run_isolated
from kesou.transforms.reading.printed.model import INK, Slice
from kesou.worksheets.paper import Image

MAX_PIXELS = 2000  # along a side: 300 dots an inch across the page
SCREEN_DPI = 96
MAX_UNSIZED_HEIGHT = 170  # points, of a picture whose file gives no size


def figure(body: bytes, picture: Picture) -> Image:
    """Raises `UnreadableError` if it is damaged."""
    body, kind, width, height = run_isolated(redrawn, body, picture.crop)
    if picture.width > 0 and picture.height > 0:
        return Image(body, kind, picture.width, picture.height)
    scale = 72 / SHAPES_DPI if picture.is_shapes else min(72 / SCREEN_DPI, MAX_UNSIZED_HEIGHT / height)
    scale = picture.width / width or picture.height / height or scale
    return Image(body, kind, width * scale, height * scale)


def redrawn(body: bytes, crop: list[float] | None) -> tuple[bytes, str, int, int]:
    """Its file, format and first size. This runs in a reader's process."""
    try:
        source = Pillow.open(
            io.BytesIO(crop_here(body, *crop) if crop else body), formats=("PNG", "JPEG", "GIF", "WEBP")
        )
        shown = source.convert("RGBA")
    except (OSError, ValueError, SyntaxError):
        raise UnreadableError(Reason.CORRUPT) from None
    paper = Pillow.new("RGB", shown.size, "white")
    paper.paste(shown, mask=shown)
    paper.thumbnail((MAX_PIXELS, MAX_PIXELS))
    kind = "jpeg" if body.startswith(b"\xff\xd8") else "png"
    paper.save(stream := io.BytesIO(), kind, quality=92, compress_type=zlib.Z_RLE)
    return stream.getvalue(), kind, *shown.size


def ink(it: Slice) -> Image:
    """At the size of the text."""
    scale = POINTS_PER_EM / INK.pixels_per_em
    return Image(it.png, "png", it.width * scale, it.height * scale, it.rise * scale)
