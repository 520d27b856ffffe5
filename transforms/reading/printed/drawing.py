"""One picture of the ink that a plan shows. This runs in a reader's process."""

import io
import zlib
from collections.abc import Iterator
from itertools import groupby

import cv2
import msgspec
import numpy as np
import pypdfium2
from PIL import Image

from kesou.storage.reasons import Reason
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.printed.ink import Ink
from kesou.transforms.reading.printed.model import INK, Plan, Sheet
from kesou.transforms.reading.printed.paper import ZOOM, Paper, Pixels, Window, opened
from kesou.transforms.reading.printed.reflow import reflowed
from kesou.transforms.reading.printed.strips import Region, Strip

HIGHLIGHT = (255, 232, 130)


def answer(request: bytes) -> bytes:
    """A file and a `Plan` in MessagePack, to a PNG file. Empty if it cannot be drawn."""
    if not request:
        return b""
    body, plan = msgspec.msgpack.decode(request)
    try:
        return draw(body, msgspec.msgpack.decode(plan, type=Plan))
    except (UnreadableError, pypdfium2.PdfiumError):
        return b""


def draw(body: bytes, plan: Plan) -> bytes:
    strips = [strip for page in inked_pages(body, plan) for strip in _strips(*page, plan.width)]
    return _png(_stacked(strips)) if strips else b""


def inked_pages(body: bytes, plan: Plan) -> Iterator[tuple[Sheet, Paper, Ink, list[int]]]:
    """Each page while it is open, with its ink and the units that are shown."""
    for sheet in plan.sheets:
        with opened(body, sheet) as paper:
            ink = Ink(paper, sheet, plan.parts)
            shown = [n for n, unit in enumerate(ink.units) if unit.owner >= 0 and plan.parts[unit.owner].is_shown]
            yield sheet, paper, ink, shown


def _strips(sheet: Sheet, paper: Paper, ink: Ink, shown: list[int], width: float | None) -> Iterator[Strip]:
    """One for each column that has some of the ink."""

    def column_of(number: int) -> int:
        return ink.columns.of(ink.units[ink.units[number].host or number].box)

    for column, members in groupby(sorted(shown, key=column_of), column_of):
        units = list(members)
        left, top, right, bottom = window = ink.extent(units)
        if left >= right or top >= bottom:
            continue
        region = Region(ink, units, window, _marked(paper, window, sheet))
        edge = ink.columns.left_of(column)
        if not (whole := region.strip(units, left if edge is None else edge)):
            continue
        limit = round((width or 0) * INK.pixels_per_em)
        yield from reflowed(region, limit) if 0 < limit < whole.indent + whole.width else [whole]


def _marked(paper: Paper, window: Window, sheet: Sheet) -> Pixels:
    pixels = paper.pixels(window)
    for mark in (box.scaled(paper.scale) for box in sheet.marks):
        left, top, right, bottom = (
            max(round(ZOOM * (a - b)), 0) for a, b in zip(mark[:4], window[:2] * 2, strict=True)
        )
        # A line with a fraction is higher than its words.
        if len(rows := np.flatnonzero((pixels[top:bottom, left:right] < INK.scanned_paper).any(axis=(1, 2)))):
            spare = max(INK.pixels_per_em + 2 - (rows[-1] - rows[0]), 0) // 2
            area = pixels[max(top + rows[0] - spare, top) : min(top + rows[-1] + spare, bottom), left:right]
            np.minimum(area, np.array(HIGHLIGHT, np.uint8), out=area)
    return pixels


def _stacked(strips: list[Strip]) -> Pixels:
    padding = round(INK.padding * INK.pixels_per_em)
    left = min(strip.indent for strip in strips) - padding
    width = max(strip.indent + strip.width for strip in strips) - left + padding
    height = sum(strip.pixels.shape[0] + 2 * padding for strip in strips)
    if width * height > INK.max_picture_pixels:
        raise UnreadableError(Reason.TOO_MANY_PIXELS.of(INK.max_picture_pixels // 10**6))
    picture, top = np.full((height, width, 3), 255, np.uint8), padding
    for pixels, indent, _ in strips:
        picture[top : top + pixels.shape[0], indent - left : indent - left + pixels.shape[1]] = pixels
        top += pixels.shape[0] + 2 * padding
    return picture


def _png(pixels: Pixels) -> bytes:
    red, green, blue = cv2.split(pixels)
    has_colour = max(cv2.absdiff(red, green).max(), cv2.absdiff(blue, green).max()) > 24
    dots = INK.pixels_per_em * 72 / 10.5  # so that an editor gives its text the size of a paper's
    Image.fromarray(pixels if has_colour else green).save(
        stream := io.BytesIO(), "PNG", compress_type=zlib.Z_RLE, dpi=(dots, dots)
    )
    return stream.getvalue()
