"""Some of a column's ink, cut out and with all other ink made white."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from kesou.transforms.reading.printed.ink import Ink
from kesou.transforms.reading.printed.model import INK, Text
from kesou.transforms.reading.printed.paper import ZOOM, Pixels, Window, grey

_WHITE = 250


class Strip(NamedTuple):
    pixels: Pixels
    indent: int = 0  # from its column's left edge
    left: int = 0  # on its page
    top: int = 0
    middle: int = INK.pixels_per_em // 2  # the row in the middle of its first line's characters

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])


class Region(NamedTuple):
    """The window of a page that holds the shown units of one column."""

    ink: Ink
    units: list[int]
    window: Window
    pixels: Pixels

    def strip(self, units: Sequence[int], edge: float = 0) -> Strip | None:
        """Without white edges, and without the gaps that writing space and other passages leave."""
        window = self.ink.extent(units)
        left, top, right, bottom = (ZOOM * (a - b) for a, b in zip(window, self.window[:2] * 2, strict=True))
        if left >= right or top >= bottom:
            return None
        hidden = cv2.resize(self.ink.mask(units, window) - 1, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_NEAREST)
        masked = cv2.max(self.pixels[top:bottom, left:right], cv2.merge([hidden] * self.pixels.shape[2]))
        pixels = np.atleast_3d(np.asarray(masked, np.uint8))
        inked = grey(pixels) < _WHITE
        rows, columns = np.flatnonzero(inked.any(axis=1)), np.flatnonzero(inked.any(axis=0))
        if not len(rows):
            return None
        every = np.arange(rows[0], rows[-1] + 1)
        kept = every[every - rows[rows.searchsorted(every, "right") - 1] <= INK.max_gap * INK.pixels_per_em]
        left, top = ZOOM * window[0] + int(columns[0]), ZOOM * window[1] + int(rows[0])
        return Strip(pixels[kept, columns[0] : columns[-1] + 1], left - round(ZOOM * edge), left, top)

    def middle_of(self, line: Strip, texts: Sequence[Text]) -> int:
        """The middle row of a line's characters: where these texts' ink is densest, whatever is above or below."""
        em, boxes = INK.pixels_per_em, (text.box.scaled(ZOOM) for text in texts)
        parts = (
            line.pixels[:, max(round(box.left) - line.left, 0) : max(round(box.right) - line.left, 0)] for box in boxes
        )
        weights = np.count_nonzero(grey(np.hstack([*parts, line.pixels[:, :1]])) < INK.paper, axis=1)
        top = int(np.convolve(weights, np.ones(min(em, len(weights))), "valid").argmax())
        densest = weights[top : top + em].cumsum()
        return top + int(densest.searchsorted(densest[-1] / 2))
