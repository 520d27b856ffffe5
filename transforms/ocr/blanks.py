"""The ruled blanks of a scan, which the networks take for white space."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from kesou.transforms.ocr.model import TextBox
from kesou.transforms.reading.blocks import Blank


class Geometry(NamedTuple):
    """What tells a blank from other strokes. Lengths are in heights of a line."""

    min_length: float = 1.0
    max_thickness: float = 0.2
    max_slope: float = 0.02  # a photo's lines sag
    depth: tuple[float, float] = (0.17, 0.7)  # below its line's middle, where a dash or a fraction bar is not
    max_gap: float = 1.5  # to the text beside it
    clear_above: tuple[float, float] = (0.15, 0.55)  # the band in which an underline has its words
    max_ink_above: float = 0.02  # as a share of that band
    contrast: int = 25  # how much darker ink is than the paper around it, of 255


GEOMETRY = Geometry()


def find_blanks(grey: NDArray[np.uint8], lines: Sequence[TextBox]) -> list[TextBox]:
    """In an upright picture, each level with its line. A table's rules touch each other, and so are not thin."""
    usual = median(line.height for line in lines)
    window = 2 * round(usual) + 3
    ink = cv2.adaptiveThreshold(grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, window, GEOMETRY.contrast)
    strokes = cv2.connectedComponentsWithStats(ink)[2][1:, :4]
    lengths, thicknesses = strokes[:, 2], strokes[:, 3]
    is_thin = thicknesses <= GEOMETRY.max_thickness * usual + GEOMETRY.max_slope * lengths
    blanks = []
    for left, top, length, thickness in strokes[is_thin & (lengths >= GEOMETRY.min_length * usual)].tolist():
        near, far = (max(0, round(top - share * usual)) for share in GEOMETRY.clear_above)
        above = ink[far:near, left : left + length]
        if above.sum() > GEOMETRY.max_ink_above * above.size:
            continue
        blank = TextBox(Blank.text, left, left + length, top + thickness / 2, usual)
        if line := next((line for line in lines if _is_on(line, blank)), None):
            blanks.append(blank._replace(y=line.y, height=line.height))
    return blanks


def between_blanks(line: TextBox, blanks: Sequence[TextBox]) -> list[tuple[float, float]]:
    """The left and right of each stretch of a line that its blanks leave, if it is wide enough for a character."""
    own = sorted(
        (blank.left, blank.right)
        for blank in blanks
        if abs(blank.y - line.y) < line.height / 3 and blank.left < line.right and blank.right > line.left
    )
    edges = [line.left, *(edge for blank in own for edge in blank), line.right]
    stretches = zip(edges[::2], edges[1::2], strict=True)
    return [(left, right) for left, right in stretches if not own or right - left > line.height / 2]


def _is_on(line: TextBox, stroke: TextBox) -> bool:
    gap = max(line.left, stroke.left) - min(line.right, stroke.right)
    least, most = GEOMETRY.depth
    return gap < GEOMETRY.max_gap * stroke.height and least < (stroke.y - line.y) / line.height < most
