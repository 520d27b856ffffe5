"""The part of a picture that its file shows."""

import io

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import Crop
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.isolation import run_isolated


def cropped(picture: bytes, crop: Crop) -> bytes:
    """A PNG, from a picture that is ready for a browser. Raises `UnreadableError` if it is damaged."""
    return run_isolated(crop_here, picture, *crop)


def crop_here(picture: bytes, left: float, top: float, right: float, bottom: float, degrees: float) -> bytes:
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(picture), formats=("PNG", "JPEG", "GIF", "WEBP")).convert("RGBA")
    except (OSError, ValueError, SyntaxError):
        raise UnreadableError(Reason.CORRUPT) from None
    x, y = int(left * image.width), int(top * image.height)
    box = x, y, max(round((1 - right) * image.width), x + 1), max(round((1 - bottom) * image.height), y + 1)
    part = image.crop(box).rotate(-degrees, Image.Resampling.BICUBIC, expand=True)
    part.save(stream := io.BytesIO(), "PNG", compress_level=1)
    return stream.getvalue()
