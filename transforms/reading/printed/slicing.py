"""Stacked ink as PNG files: whole for a card, or for a worksheet in slices, between which a page may end."""

import struct
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from isal import isal_zlib

from kesou.transforms.reading.blocks import POINTS_PER_EM
from kesou.transforms.reading.printed.model import INK, Slice
from kesou.transforms.reading.printed.paper import ZOOM, Pixels, grey, with_fewest_channels
from kesou.transforms.reading.printed.reflow import bands, line_in
from kesou.transforms.reading.printed.strips import Region, Strip

_EM = INK.pixels_per_em
_GAP = _EM // 4  # white rows that part two lines
_MIDDLE = round(0.6 * _EM)  # of a number, below the top of its line
_BASELINE = 0.36 * _EM  # below the middle of a character
_PIXELS_PER_METRE = round(_EM / POINTS_PER_EM * 72 / 0.0254)  # so that an editor gives it the size of its text


def with_first_line(region: Region, whole: Strip) -> Strip | None:
    """Knowing where that line is, for a number to stand by. None if a figure beside it begins higher up."""
    every, found = region.ink.units, list(bands(region, region.units))
    place = next(n for n, (band, _) in enumerate(found) if min(region.units) in band)  # units are in reading order
    if not ((texts := line_in(region, found[place][0])) and (line := region.strip(found[place][0]))):
        return whole
    middle = region.middle_of(line, texts)
    whole = whole._replace(middle=line.top - whole.top + middle)
    if not any(is_float for _, is_float in found[place + 1 : place + 2]):
        return whole
    if line.top - whole.top > _EM:
        return None
    # The foot of a tall line may hold ink of the next, which must not be moved with it.
    if len(line.pixels) > INK.glyph * _EM:
        return whole
    return _outdented(whole, line, round(ZOOM * min(every[unit].box.left for unit in found[place + 2][0])))


def _outdented(whole: Strip, line: Strip, margin: int) -> Strip:
    """With its first line moved left to the margin, over the place of its old number and marks."""
    rows, pixels = slice(line.top - whole.top, line.top - whole.top + len(line.pixels)), whole.pixels.copy()
    old, new = (pixels[rows, max(x - whole.left, 0) :][:, : line.width] for x in (line.left, min(margin, line.left)))
    if old.shape != line.pixels.shape:
        return whole
    old[line.pixels < 255] = 255
    np.minimum(new, line.pixels, out=new)
    return whole._replace(pixels=pixels)


def slices(picture: Pixels, middle: int) -> Iterator[Slice]:
    """`middle` is that of the first line, after which the first slice ends if it can."""
    is_ink = grey(picture) < INK.paper
    if not len(rows := np.flatnonzero(is_ink.any(axis=1))):
        return
    cuts, gaps = [0], np.flatnonzero(np.diff(rows) > _GAP).tolist()
    for before, gap in pairwise([-1, *gaps]):
        is_figure = rows[gap] - rows[before + 1] > INK.huge * _EM  # whose caption may follow
        if rows[gap] > (cuts[-1] + INK.slice_height * _EM * (1 + 2 * is_figure) if len(cuts) > 1 else middle):
            cuts.append(int(rows[gap] + rows[gap + 1]) // 2)
    inked = [np.flatnonzero(is_ink[top:bottom].any(axis=0)) for top, bottom in pairwise([*cuts, len(picture)])]
    edge = min((columns[0] for columns in inked[1:]), default=0)
    for (top, bottom), columns in zip(pairwise([*cuts, len(picture)]), inked, strict=True):
        pixels = picture[top:bottom, max((edge if top else columns[0]) - 1, 0) : columns[-1] + 2]
        yield whole_picture(pixels) if top else _first_slice(pixels, middle)


def _first_slice(pixels: Pixels, middle: int) -> Slice:
    """Word and LibreOffice agree on setting a number by a picture's middle or its top, and on nothing between.

    So it is padded until its first line is in its middle, unless that line is at its top or much is below it.
    """
    below = len(pixels) - middle
    if below - middle > (_EM if middle < _EM else INK.inline_height * _EM):
        spare = int((grey(pixels) < INK.paper).any(axis=1).argmax())
        return whole_picture(pixels[min(max(middle - _MIDDLE, 0), spare) :], below - _BASELINE)
    half = max(middle, below)
    padded = np.pad(pixels, ((half - middle, half - below), (0, 0), (0, 0)), constant_values=255)
    return whole_picture(padded, half - _BASELINE)


def whole_picture(pixels: Pixels, rise: float = 0) -> Slice:
    """The PNG is written here, with no filter: Pillow takes longer to write it than PDFium takes to draw it."""
    height, width, channels = (pixels := with_fewest_channels(pixels)).shape
    rows = np.zeros((height, 1 + width * channels), np.uint8)  # each begins with its filter's number
    rows[:, 1:] = pixels.reshape(height, -1)
    chunks = (
        b"IHDR" + struct.pack(">IIBBxxx", width, height, 8, 2 if channels == 3 else 0),
        b"pHYs" + struct.pack(">IIB", _PIXELS_PER_METRE, _PIXELS_PER_METRE, 1),
        b"IDAT" + isal_zlib.compress(rows.data),
        b"IEND",
    )
    framed = ((len(chunk) - 4).to_bytes(4) + chunk + isal_zlib.crc32(chunk).to_bytes(4) for chunk in chunks)
    return Slice(b"\x89PNG\r\n\x1a\n" + b"".join(framed), width, height, rise)
