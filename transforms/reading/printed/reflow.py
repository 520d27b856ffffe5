"""A passage's ink for a narrow screen: lines are broken between words, and figures and tables stay whole."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from kesou.transforms.reading.blocks import Box
from kesou.transforms.reading.printed.model import INK
from kesou.transforms.reading.printed.paper import ZOOM, Pixels
from kesou.transforms.reading.printed.strips import Region, Strip

_EM = INK.pixels_per_em
_DARK = 160


class _Word(NamedTuple):
    pixels: Pixels
    middle: int  # the row by which it lines up with others
    space: int = 0  # before it
    room: int = 0  # that it needs, if it opens an option which should stay on one line


def reflowed(region: Region, limit: int) -> Iterator[Strip]:
    """Strips of at most `limit` pixels across."""
    words: list[_Word] = []
    floats: list[Strip] = []  # figures that wait for the end of the paragraph beside them
    paragraph = None
    for band, is_float in _bands(region, region.units):
        if not (strip := region.strip(band)):
            continue
        if is_float:
            floats.append(Strip(_fitted(strip.pixels, limit)))
            continue
        texts = [text for unit in band if (text := region.ink.units[unit].text)]
        # The cells of a table with no rules stay under each other.
        is_line = len(texts) == len(band) and (len(texts) < 3 or not all(text.is_label for text in texts))
        if words and not (is_line and texts[0].paragraph == paragraph):
            yield from _lines(words, limit)
            words = []
            yield from floats
            floats = []
        if is_line:
            words += _words(region, band, strip, limit)
            paragraph = texts[-1].paragraph
        else:
            yield Strip(_fitted(strip.pixels, limit))
    yield from _lines(words, limit)
    yield from floats


def _bands(region: Region, units: list[int]) -> Iterator[tuple[list[int], bool]]:
    """Units that stand side by side, from the top down, and whether they are a figure that text flows around."""
    every, em = region.ink.units, _EM / ZOOM
    bands: list[tuple[Box, list[int]]] = []
    for unit in sorted(units, key=lambda unit: every[unit].box.top):
        box, text = every[unit].box, every[unit].text
        # A figure keeps the letters under it.
        is_caption = bands and text and text.is_label and not all(every[each].text for each in bands[-1][1])
        overlap = -INK.caption_gap * em / 2 if is_caption else min(box.height, em) / 2
        if bands and bands[-1][0].bottom - box.top > overlap:
            bands[-1] = bands[-1][0].union(box), [*bands[-1][1], unit]
        else:
            bands.append((box, [unit]))
    for _, band in bands:
        prose = [unit for unit in band if every[unit].text and not every[unit].host]
        figures = [unit for unit in band if unit not in prose]
        if prose and figures and max(every[unit].box.width for unit in prose) > INK.long_line * em / 2:
            hull = every[figures[0]].box.union(*(every[unit].box for unit in figures))
            if not any(hull.holds_middle_of(every[unit].box) for unit in prose):
                first, *rest = _bands(region, prose)
                yield from (first, (figures, True), *rest)
                continue
        yield sorted(band, key=lambda unit: every[unit].box.left), False


def _words(region: Region, band: list[int], strip: Strip, limit: int) -> Iterator[_Word]:
    dark = cv2.cvtColor(strip.pixels, cv2.COLOR_RGB2GRAY) < _DARK
    weights, rows = dark.sum(axis=0), dark.sum(axis=1).cumsum()
    middle = int(rows.searchsorted(rows[-1] / 2))
    # A line may be broken through an underline, but not through a fraction's bar.
    low = dark[middle + _EM // 3 :].view(np.uint8)
    underlines = (
        cv2.morphologyEx(low, cv2.MORPH_OPEN, np.ones((1, 2 * _EM + 1), np.uint8)).sum(axis=0) if len(low) else 0
    )
    is_gap = weights == underlines
    gaps = np.flatnonzero(np.diff(is_gap, prepend=False, append=False)).reshape(-1, 2)
    cuts = {0: 0}
    for unit in (region.ink.units[number] for number in band):
        left, width = ZOOM * unit.box.left - strip.left, ZOOM * unit.box.width
        for share in (0, *unit.text.breaks) if unit.text and not unit.text.is_label else ():
            # A character's place is known roughly, and the gaps inside one are narrower than those beside it.
            near = gaps[(gaps[:, 0] - _EM / 3 < left + share * width) & (left + share * width < gaps[:, 1] + _EM / 3)]
            if len(near) and (x := int(near[np.diff(near).argmax(), 1])) > _EM / 2:
                cuts.setdefault(x, round(width) if not share and width <= limit else 0)
    space = _EM // 6
    for left, right in pairwise([*sorted(cuts), strip.width]):
        inked = np.flatnonzero(weights[left:right])
        end = min(left + int(inked[-1]) + 2, right) if len(inked) else left
        if end > left:
            yield _Word(strip.pixels[:, left:end], middle, min(space, 2 * _EM), cuts[left])
        space = right - end + space * (end == left)


def _lines(words: list[_Word], limit: int) -> Iterator[Strip]:
    line: list[_Word] = []
    used = 0
    for word in words:
        if line and used + word.space + max(word.pixels.shape[1], word.room) > limit:
            yield _joined(line, limit)
            line, used = [], 0
        line.append(word if line else word._replace(space=0))
        used += line[-1].space + word.pixels.shape[1]
    if line:
        yield _joined(line, limit)


def _joined(line: list[_Word], limit: int) -> Strip:
    above, below = max(word.middle for word in line), max(len(word.pixels) - word.middle for word in line)
    pixels = np.full((above + below, sum(word.space + word.pixels.shape[1] for word in line), 3), 255, np.uint8)
    right = 0
    for word in line:
        top, right = above - word.middle, right + word.space + word.pixels.shape[1]
        pixels[top : top + len(word.pixels), right - word.pixels.shape[1] : right] = word.pixels
    rows = np.flatnonzero(pixels.min(axis=(1, 2)) < _DARK)
    return Strip(_fitted(pixels[max(rows[0] - 1, 0) : rows[-1] + 2], limit))


def _fitted(pixels: Pixels, limit: int) -> Pixels:
    height, width = pixels.shape[:2]
    if width <= limit:
        return pixels
    return np.asarray(
        cv2.resize(pixels, (limit, max(height * limit // width, 1)), interpolation=cv2.INTER_AREA), np.uint8
    )
