"""The characters that count when pages are compared, for many pages in one pass."""

import string
import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kesou.transforms.dedup.wording import TASK
from kesou.transforms.text.folding import CodePoints, code_points

# A character's kind. Those up to BREAK are dropped, and those from VARIABLE on are the figures of a text.
IGNORED, BREAK, PROSE, LETTER, VARIABLE, NUMERAL, MARK, DIGIT, SIGN, OPERATOR = range(10)

MAX_FIELD = 30

Mask = NDArray[np.bool_]
Places = NDArray[np.intp]


class Characters(NamedTuple):
    points: CodePoints
    kinds: NDArray[np.uint8]
    pages: Places  # where each page starts, and where the last ends
    sentences: Places  # likewise; none is empty
    is_task: Mask  # for each sentence, whether it asks or answers


def read_characters(wordings: list[str]) -> Characters:
    text = "\n" + "\n".join(wordings) + "\n"
    points = code_points(text)
    kinds = _kinds().take(points, mode="clip")

    is_letter = kinds == LETTER
    kinds[1:-1][is_letter[1:-1] & ~is_letter[:-2] & ~is_letter[2:]] = VARIABLE
    full_stops = np.flatnonzero(points == ord("."))
    kinds[full_stops[points[full_stops + 1] == ord(" ")]] = BREAK
    # Without what parts them, 1.5 would be 15, and (1, 23) would be (12, 3).
    kept = np.flatnonzero(kinds > BREAK)
    digits = np.flatnonzero(kinds[kept] == DIGIT)
    left = digits[:-1][np.diff(digits) == 1]
    gaps = kept[left][kept[left + 1] - kept[left] > 1] + 1
    breaks = np.flatnonzero(kinds == BREAK)
    _mark_values(points, kinds, breaks)
    points = points.copy()
    points[gaps] = np.where((points[gaps] == ord(".")) & (kinds[gaps + 1] == DIGIT), ord("."), ord(","))
    page_starts = np.cumsum([1, *(len(wording) + 1 for wording in wordings)])
    # A gap that reaches into the next page parts nothing.
    next_kept = kept[np.searchsorted(kept, gaps)]
    kinds[gaps[np.searchsorted(page_starts, gaps, "right") == np.searchsorted(page_starts, next_kept, "right")]] = MARK

    kept = np.flatnonzero(kinds > BREAK)
    bounds = np.searchsorted(kept, breaks + 1)
    cues = np.fromiter((cue.start() for cue in TASK.finditer(text)), np.intp)
    is_task = np.zeros(len(breaks) - 1, bool)
    is_task[np.searchsorted(breaks, cues) - 1] = True
    filled = np.diff(bounds) > 0
    sentences = np.append(bounds[:-1][filled], len(kept))
    return Characters(points[kept], kinds[kept], np.searchsorted(kept, page_starts), sentences, is_task[filled])


def _mark_values(points: CodePoints, kinds: NDArray[np.uint8], breaks: Places) -> None:
    """In a short line such as 课题：椭圆, what follows the colon is what the page is for: count it as a figure."""
    colons = np.flatnonzero(points == ord(":"))
    following = np.searchsorted(breaks, colons)
    is_short = breaks[following] - breaks[following - 1] <= MAX_FIELD
    colons = colons[is_short]
    lengths = breaks[following[is_short]] - colons
    places = np.repeat(colons - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    kinds[places[np.isin(kinds[places], (PROSE, LETTER))]] = MARK


def hash_spans(points: CodePoints, chosen: Mask, bounds: Places) -> NDArray[np.uint64]:
    """A hash of the chosen characters, in order, between each two bounds; 0 where there are none."""
    places = np.flatnonzero(chosen)
    bounds = np.searchsorted(places, bounds)
    ranks = np.arange(len(places)) - np.repeat(bounds[:-1], np.diff(bounds))
    sums = np.zeros(len(places) + 1, np.uint64)
    np.cumsum(mix((ranks << 21 | points[places]).view(np.uint64)), out=sums[1:])
    return np.diff(sums[bounds])


def mix(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Scramble in place, so that every bit depends on all the others."""
    values *= np.uint64(0x9E3779B97F4A7C15)
    values ^= values >> np.uint64(32)
    values *= np.uint64(0xD6E8FEB86659FD93)
    return values


@cache
def _kinds() -> NDArray[np.uint8]:
    kinds = np.full(0x10001, PROSE, np.uint8)
    by_category = {"P": IGNORED, "Z": IGNORED, "C": IGNORED, "S": MARK}
    for point in (*range(0x3400), *range(0xFE00, 0x10000)):
        category = unicodedata.category(chr(point))
        kinds[point] = OPERATOR if category == "Sm" else by_category.get(category[0], PROSE)
    for kind, characters in (
        (IGNORED, "$`~"),
        (BREAK, "\n。?"),
        (LETTER, string.ascii_lowercase),
        (VARIABLE, "".join(map(chr, range(ord("α"), ord("ω") + 1)))),
        (NUMERAL, "零〇一二两三四五六七八九十百千万亿"),
        (MARK, "()[]|/*%'!"),
        (DIGIT, string.digits),
        (SIGN, "-"),
        (OPERATOR, "^"),
    ):
        kinds[code_points(characters)] = kind
    return kinds
