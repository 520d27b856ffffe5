"""Pictures for paper. Each is drawn anew from the pixels that are shown, so it carries nothing else of its file."""

import io
import zlib
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import POINTS_PER_EM, SHAPES_DPI, Picture
from kesou.transforms.reading.cropping import crop_here
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.isolation import run_isolated
from kesou.transforms.reading.printed.model import INK
from kesou.worksheets.paper import Image

MAX_PIXELS = 2000  # along a side: 300 dots an inch across the page
SCREEN_DPI = 96
MAX_UNSIZED_HEIGHT = 170  # points, of a picture whose file gives no size
SLICE_HEIGHT = 8  # ems, after which ink is cut at the next gap, so that a page may end there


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
    return _saved(paper, kind), kind, *shown.size


def slices(png: bytes, width: float, least_scale: float) -> list[Image]:
    """A problem as it is printed, at the size of the text: its first line, to follow a number, and then the rest.

    There are none if it would have to shrink below `least_scale` to be `width` ems wide.
    """
    whole = Pillow.open(io.BytesIO(png))
    if (shrunk := min(width * INK.pixels_per_em / whole.width, 1)) < least_scale:
        return []
    is_ink = np.asarray(whole.convert("L")) < INK.paper
    rows, em = np.flatnonzero(is_ink.any(axis=1)), INK.pixels_per_em
    if not len(rows):
        return []
    cuts, gaps = [0], np.flatnonzero(np.diff(rows) > em // 4).tolist()
    for before, gap in pairwise([-1, *gaps]):
        is_figure = rows[gap] - rows[before + 1] > INK.huge * em  # whose caption may follow
        if rows[gap] - cuts[-1] > (SLICE_HEIGHT * em * (1 + 2 * is_figure) if len(cuts) > 1 else em):
            cuts.append(int(rows[gap] + rows[gap + 1]) // 2)
    images, scale = [], shrunk * POINTS_PER_EM / em
    for top, bottom in pairwise([*cuts, whole.height]):
        columns = np.flatnonzero(is_ink[top:bottom].any(axis=0))
        left = np.flatnonzero(is_ink[cuts[1] :].any(axis=0))[0] if top else columns[0]
        part = whole.crop((max(int(left) - 1, 0), top, min(int(columns[-1]) + 2, whole.width), bottom))
        rise = 0 if top else max(bottom - _baseline(is_ink[:bottom]), 0)
        images.append(Image(_saved(part, "png"), "png", part.width * scale, part.height * scale, rise * scale))
    return images


def _baseline(is_ink: NDArray[np.bool]) -> float:
    """Of the first character, which is the leftmost near the top."""
    em, top = INK.pixels_per_em, int(is_ink.any(axis=1).argmax())
    left = int(is_ink[top : top + round(1.4 * em)].any(axis=0).argmax())
    rows = np.flatnonzero(is_ink[: top + round(2.2 * em), left : left + em].any(axis=1))
    own = np.split(rows, np.flatnonzero(np.diff(rows) > em / 4) + 1)[0]
    return float(own[0] + min(own[-1], own[0] + em)) / 2 + 0.36 * em


def _saved(picture: Pillow.Image, kind: str) -> bytes:
    picture.save(stream := io.BytesIO(), kind, quality=92, compress_type=zlib.Z_RLE)
    return stream.getvalue()
