"""Folded text as overlapping pairs of characters, which find any literal run however the segmenter cut it.

Text is squeezed first, so that `a^{2} + b^{2}` and `a^2+b^2` are the same run: braces, dollar signs and quotation
marks go, and white space stays only between two Chinese or two Latin characters. Whether a character stays depends
on its neighbours alone, so a run of a text is still a run of the squeezed text.
"""

import numpy as np
from numpy.typing import NDArray

from kesou.transforms.text.folding import CodePoints, code_points, from_code_points

GAP = "␣"  # white space that stayed
END = "\x01"  # follows the last character, so that every character begins a pair; folded text never holds it

_SYMBOL, _LATIN, _HAN, _SPACE, _IGNORED = range(5)
_CLASSES = np.zeros(0x110000, np.uint8)
_CLASSES[code_points("abcdefghijklmnopqrstuvwxyz0123456789")] = _LATIN
_CLASSES[0x3400:0xA000] = _CLASSES[0x20000:0x32400] = _HAN
_CLASSES[code_points(" \n")] = _SPACE
_CLASSES[code_points('{}$"“”')] = _IGNORED


def squeeze(folded: str) -> str:
    return folded if folded.isalnum() else squeeze_with_offsets(folded)[0]


def squeeze_with_offsets(folded: str) -> tuple[str, NDArray[np.intp]]:
    """The squeezed text and, for each of its characters, its index in `folded`."""
    points, offsets = _squeeze(code_points(folded))
    return from_code_points(points), offsets


def pairs_of(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def spell_out(texts: list[str]) -> tuple[list[str], list[str]]:
    """For each folded text, its pairs joined by spaces, and its Chinese characters."""
    points, _ = _squeeze(code_points(END.join([*texts, ""])))
    ends = np.flatnonzero(points == ord(END)).tolist()
    cells = np.full((len(points), 3), ord(" "), np.uint32)
    cells[:, 0], cells[:-1, 1] = points, points[1:]
    pairs = [from_code_points(cells[start + 1 : end].ravel()) for start, end in zip([-1, *ends], ends, strict=False)]
    han = points[(_CLASSES.take(points) == _HAN) | (points == ord(END))]
    return pairs, from_code_points(han).split(END)[:-1]


def _squeeze(points: CodePoints) -> tuple[CodePoints, NDArray[np.intp]]:
    classes = _CLASSES.take(points)
    offsets = np.flatnonzero(classes < _SPACE)
    solid = classes.take(offsets)
    spaces = np.flatnonzero(classes == _SPACE)
    # Each stretch of white space is known by the solid character that follows it.
    follower = np.searchsorted(offsets, spaces)
    inside = (follower > 0) & (follower < len(offsets))
    inside[1:] &= follower[1:] != follower[:-1]
    spaces, follower = spaces[inside], follower[inside]
    gaps = spaces[(solid[follower] == solid[follower - 1]) & (solid[follower] != _SYMBOL)]
    kept = classes < _SPACE
    kept[gaps] = True
    points = points.copy()
    points[gaps] = ord(GAP)
    offsets = np.flatnonzero(kept)
    return points.take(offsets), offsets
