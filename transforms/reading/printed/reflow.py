"""A passage's ink for a narrower screen or page: lines are broken between words, and figures and tables stay whole."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from kesou.transforms.reading.blocks import Box
from kesou.transforms.reading.printed.model import INK, Text
from kesou.transforms.reading.printed.paper import ZOOM, Pixels, grey
from kesou.transforms.reading.printed.strips import Region, Strip

_EM = INK.pixels_per_em
_DARK = 160


class _Word(NamedTuple):
    pixels: Pixels
    middle: int  # the row by which it lines up with others
    space: int = 0  # before it
    room: int = 0  # that it needs, if it opens an option which should stay on one line


class _Band(NamedTuple):
    units: list[int]
    strip: Strip
    is_float: bool = False
    is_joined: bool = False  # it is not broken, and shrinks if it is too wide


def reflowed(region: Region, limit: int) -> Iterator[Strip]:
    """Strips of at most `limit` pixels across."""
    lines: list[_Band] = []
    floats: list[Strip] = []  # figures that wait for the end of the paragraph beside them
    paragraph, is_full = None, False
    margin = max(region.ink.units[unit].box.right for unit in _prose(region, region.units) or region.units)
    for band, strip, is_float, is_joined in _cut_bands(region, limit):
        if is_float:
            floats.append(Strip(_fitted(strip.pixels, limit)))
            continue
        texts = [] if is_joined else line_in(region, band)
        # The reader parts the lines of a paragraph where a formula or a picture has moved them.
        if lines and not (texts and (texts[0].paragraph == paragraph or (is_full and not texts[0].opens_item))):
            yield from (*_paragraph(region, lines, limit), *floats)
            lines, floats = [], []
        if texts:
            lines.append(_Band(band, strip))
            paragraph, is_full = texts[-1].paragraph, strip.left + strip.width > ZOOM * margin - INK.full_line * _EM
        else:
            yield Strip(_fitted(strip.pixels, limit))
    yield from (*_paragraph(region, lines, limit), *floats)


def _cut_bands(region: Region, limit: int) -> list[_Band]:
    """Bands that cannot be parted safely are joined, unless they would then have to shrink too much.

    A numerator may be a band of its own. And where a tall line touches the next, an arrow or a denominator between
    them may have been given to the wrong one.
    """

    def has_words(units: list[int]) -> bool:
        return any((text := region.ink.units[unit].text) and text.has_words for unit in units)

    def are_bound(above: _Band, below: _Band) -> bool:
        gap = (below.strip.top - above.strip.top - len(above.strip.pixels)) / _EM
        if has_words(above.units) and has_words(below.units):
            return gap < INK.touching and max(len(each.strip.pixels) for each in (above, below)) > INK.glyph * _EM
        return gap < INK.fraction_gap

    found: list[_Band] = []
    for units, is_float in bands(region, region.units):
        if not (strip := region.strip(units)):
            continue
        band = _Band(units, strip, is_float)
        if found and not (is_float or found[-1].is_float) and are_bound(found[-1], band):
            both = region.strip(units := found[-1].units + units)
            if both and both.width * INK.min_scale < limit:
                found[-1] = _Band(units, both, is_joined=True)
                continue
        found.append(band)
    return found


def line_in(region: Region, band: list[int]) -> list[Text]:
    """Its words, if it is one line of them. A table with no rules is not, since its cells must stay in columns."""
    texts = [text for unit in _prose(region, band) if (text := region.ink.units[unit].text)]
    are_labels = (len(texts) > 2 or len(texts) < len(band)) and all(text.is_label for text in texts)
    overlaps = (-one.box.gaps_to(other.box)[0] for one, other in combinations(texts, 2))
    return [] if are_labels or max(overlaps, default=0) > INK.long_line * _EM / ZOOM else texts


def _prose(region: Region, units: list[int]) -> list[int]:
    """Those that are text, and are in no figure or table."""
    return [unit for unit in units if region.ink.units[unit].text and not region.ink.units[unit].host]


def _paragraph(region: Region, lines: list[_Band], limit: int) -> Iterator[Strip]:
    words = [word for line in lines for word in _words(region, line.units, line.strip, limit)]
    indent = lines[0].strip.left - lines[1].strip.left if len(lines) > 1 else 0
    if words:
        yield from _lines([words[0]._replace(space=indent if _EM < indent < 3 * _EM else 0), *words[1:]], limit)


def bands(region: Region, units: list[int]) -> Iterator[tuple[list[int], bool]]:
    """Units that stand side by side, from the top down, and whether they are a figure that text flows around."""
    every, em = region.ink.units, _EM / ZOOM
    found: list[tuple[Box, list[int]]] = []
    for unit in sorted(units, key=lambda unit: every[unit].box.top):
        box, text = every[unit].box, every[unit].text
        # A figure keeps the letters under it.
        is_caption = found and text and text.is_label and not all(every[each].text for each in found[-1][1])
        overlap = -INK.caption_gap * em / 2 if is_caption else min(box.height, em) / 2
        if found and found[-1][0].bottom - box.top > overlap:
            found[-1] = found[-1][0].union(box), [*found[-1][1], unit]
        else:
            found.append((box, [unit]))
    for _, band in found:
        prose = _prose(region, band)
        figures = [unit for unit in band if unit not in prose]
        if prose and figures and max(every[unit].box.width for unit in prose) > INK.long_line * em / 2:
            hull = every[figures[0]].box.union(*(every[unit].box for unit in figures))
            first, *rest = bands(region, prose)
            # A low figure, or one beside a single line, is one of that line's words.
            is_beside = rest and hull.height > INK.inline_height * em
            if is_beside and not any(hull.holds_middle_of(every[unit].box) for unit in prose):
                yield from (first, (figures, True), *rest)
                continue
        yield sorted(band, key=lambda unit: every[unit].box.left), False


def _words(region: Region, band: list[int], strip: Strip, limit: int) -> Iterator[_Word]:
    dark = grey(strip.pixels) < _DARK
    weights, middle = np.count_nonzero(dark, axis=0), region.middle_of(strip, line_in(region, band))
    # A line may be broken through an underline, but not through a fraction's bar.
    low = dark[middle + _EM // 3 :].view(np.uint8)
    underlines = (
        cv2.morphologyEx(low, cv2.MORPH_OPEN, np.ones((1, 2 * _EM + 1), np.uint8)).sum(axis=0) if len(low) else 0
    )
    is_gap = weights == underlines
    gaps = np.flatnonzero(np.diff(is_gap, prepend=False, append=False)).reshape(-1, 2)
    cuts, starts, ends = {0: 0}, gaps[:, 0].tolist(), gaps[:, 1].tolist()
    for unit in (region.ink.units[number] for number in band):
        if unit.host or (unit.text and unit.text.is_label):
            continue
        left, width = ZOOM * unit.box.left - strip.left, ZOOM * unit.box.width
        for share in (0, *unit.text.breaks) if unit.text else (0, 1):
            # A character's place is known roughly, and the gaps inside one are narrower than those beside it.
            x = left + share * width
            near = range(bisect_right(ends, x - _EM / 3), bisect_left(starts, x + _EM / 3))
            if near and (cut := ends[max(near, key=lambda n: ends[n] - starts[n])]) > _EM / 2:
                cuts.setdefault(cut, round(width) if not share and width <= limit else 0)
    last_inked = np.maximum.accumulate(np.where(weights, np.arange(len(weights)), -1)).tolist()
    space, max_space = _EM // 6, 2 * _EM if strip.width > limit else limit
    for left, right in pairwise([*sorted(cuts), strip.width]):
        end = min(last_inked[right - 1] + 2, right) if left < right and last_inked[right - 1] >= left else left
        if end > left:
            yield _Word(strip.pixels[:, left:end], middle, min(space, max_space), cuts[left])
        space = right - end + space * (end == left)


def _lines(words: list[_Word], limit: int) -> Iterator[Strip]:
    line: list[_Word] = []
    used = 0
    for word in words:
        if line and used + word.space + max(word.pixels.shape[1], word.room) > limit:
            yield _joined(line, limit)
            line, used, word = [], 0, word._replace(space=0)
        line.append(word)
        used += word.space + word.pixels.shape[1]
    yield _joined(line, limit)


def _joined(line: list[_Word], limit: int) -> Strip:
    above, below = max(word.middle for word in line), max(len(word.pixels) - word.middle for word in line)
    width = sum(word.space + word.pixels.shape[1] for word in line)
    pixels = np.full((above + below, width, line[0].pixels.shape[2]), 255, np.uint8)
    right = 0
    for word in line:
        top, right = above - word.middle, right + word.space + word.pixels.shape[1]
        pixels[top : top + len(word.pixels), right - word.pixels.shape[1] : right] = word.pixels
    rows = np.flatnonzero(pixels.reshape(len(pixels), -1).min(axis=1) < _DARK)
    top = max(int(rows[0]) - 1, 0)
    return Strip(_fitted(pixels[top : rows[-1] + 2], limit), middle=round((above - top) * min(limit / right, 1)))


def _fitted(pixels: Pixels, limit: int) -> Pixels:
    height, width = pixels.shape[:2]
    if width <= limit:
        return pixels
    smaller = cv2.resize(pixels, (limit, max(height * limit // width, 1)), interpolation=cv2.INTER_AREA)
    return np.atleast_3d(np.asarray(smaller, np.uint8))
