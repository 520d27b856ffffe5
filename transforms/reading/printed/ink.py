"""Each connected piece of a page's ink goes to one line or figure, and so to one passage or to none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from kesou.transforms.reading.blocks import Box
from kesou.transforms.reading.pdf.graphics import clusters
from kesou.transforms.reading.printed.columns import Columns
from kesou.transforms.reading.printed.model import INK, NOBODY, Part, Sheet, Text
from kesou.transforms.reading.printed.paper import Paper, Window

_PAPER, _MARGIN = 0, 1  # the first two units


@dataclass(slots=True)
class Unit:
    """A stretch of a line, or a figure or table, with all its ink. In pixels of the overview."""

    box: Box
    owner: int
    text: Text | None = None  # None for a figure
    host: int | None = None  # the figure or table that it is written in


class _Piece(NamedTuple):
    number: int
    box: Box


class Ink:
    def __init__(self, paper: Paper, sheet: Sheet, parts: Mapping[int, Part]) -> None:
        self._em, self._parts, self._is_scan = paper.em, parts, paper.is_scan
        self._page = Box(0, 0, *paper.pieces.shape[::-1])
        texts = [replace(text, box=text.box.scaled(paper.scale)) for text in sheet.texts]
        # The box of a huge character says little of where its ink is, which is placed as a figure's is.
        texts = [text for text in texts if text.box.size * paper.scale < INK.huge * self._em]
        self._texts = dict(enumerate(texts, 2))
        self.columns = Columns(texts, sheet.before, parts, self._em)
        self.units = [Unit(Box(0, 0, 0, 0), NOBODY) for _ in range(2)] + [Unit(t.box, t.owner, t) for t in texts]
        boxes = [box.scaled(paper.scale) for box in sheet.boxes]
        self._written = self._map_of_lines([box for box in boxes if box.kind == "margin"])
        self._pieces, self._sides = paper.pieces, paper.sides
        width, height = (paper.sides[:, 2:] - paper.sides[:, :2]).T
        # Large ink may touch several lines, as a table's rules do, and is then cut at their boxes.
        self._is_large = np.minimum(width, height) > INK.glyph * self._em
        self._unit_of = self._written[paper.middles[:, 1], paper.middles[:, 0]]
        is_loose = self._is_large & (self._unit_of != _MARGIN)
        self._unit_of[is_loose | (height > 2 * INK.inline_height * self._em)] = _PAPER
        self._unit_of[0], self._is_large[0] = _PAPER, False
        loose = [_Piece(n, Box(*self._sides[n].tolist())) for n in np.flatnonzero(self._unit_of == _PAPER)[1:].tolist()]
        self._place(loose, [box for box in boxes if box.kind == "figure"])
        owned = ((n, unit) for n, unit in enumerate(self.units) if unit.owner >= 0 and parts[unit.owner].is_shown)
        self.shown = [n for n, unit in owned if not (unit.text and unit.text.is_left_out)]

    def extent(self, units: Sequence[int]) -> Window:
        """Of the units' ink, with room for its pale edges."""
        sides = np.vstack(
            [self._sides[self._chosen(units)[self._unit_of] > 0], [self.units[unit].box[:4] for unit in units]]
        )
        return _window(
            Box(*(sides[:, :2].min(axis=0) - 2).tolist(), *(sides[:, 2:].max(axis=0) + 2).tolist()), self._page
        )

    def mask(self, units: Sequence[int], window: Window) -> NDArray[np.uint8]:
        """Where the window may be shown: around these units' ink, in their boxes, and nowhere near other ink."""
        left, top, right, bottom = window
        pieces, is_own = self._pieces[top:bottom, left:right], self._chosen(units)
        own = is_own[self._unit_of].take(pieces)
        for number in np.flatnonzero(self._is_large):
            x0, y0, x1, y1 = np.maximum(self._sides[number] - (left, top, left, top), 0)
            written = self._written[top:bottom, left:right][y0:y1, x0:x1]
            in_a_line = (pieces[y0:y1, x0:x1] == number) & (written > _MARGIN)
            own[y0:y1, x0:x1][in_a_line] = is_own[written[in_a_line]]
        near = cv2.dilate(own, np.ones((5, 5), np.uint8))
        for unit in units:
            x0, y0, x1, y1 = _window(self.units[unit].box, self._page)
            near[max(y0 - top, 0) : y1 - top, max(x0 - left, 0) : x1 - left] = 1
        foreign = cv2.dilate(((pieces > 0) & (own == 0)).view(np.uint8), np.ones((3, 3), np.uint8))
        return np.asarray(own | (near > foreign), np.uint8)

    def _chosen(self, units: Sequence[int]) -> NDArray[np.uint8]:
        """For every unit, whether it is one of these."""
        is_chosen = np.zeros(len(self.units), np.uint8)
        is_chosen[list(units)] = 1
        return is_chosen

    def _map_of_lines(self, margins: list[Box]) -> NDArray[np.int32]:
        """The unit that is written at each place. Where tall lines overlap, each keeps its middle."""
        written = np.zeros((int(self._page.bottom), int(self._page.right)), np.int32)

        def area(box: Box, inset: float = 0) -> NDArray[np.int32]:
            rows = slice(max(round(box.top + inset), 0), max(round(box.bottom - inset), 0))
            return written[rows, max(round(box.left), 0) : max(round(box.right), 0)]

        for box in margins:
            area(box)[:] = _MARGIN
        for share in (0, 0.2):
            for unit, text in self._texts.items():
                area(text.box, share * min(text.box.height, 2 * self._em))[:] = unit
        return written

    def _place(self, loose: list[_Piece], known: list[Box]) -> None:
        """`known` are the figures that the reader found. They hold together, and apart, whatever their gaps."""
        known = sorted(known, key=lambda box: box.width * box.height)
        groups: dict[Box, list[Box]] = {box: [] for box in known}
        rest: list[Box] = []
        for number, box in loose:
            # `start` carries the piece's number through the clustering.
            box = box._replace(start=number)
            if self._is_large[number] and self._take_as_frame(box):
                continue
            home = next((figure for figure in known if _holds(figure, box, self._em / 2)), None)
            (groups[home] if home else rest).append(box)
        for members in filter(None, groups.values()):
            self._add_figure(members[0].union(*members), members)
        for hull, members in clusters(rest, INK.figure_gap * self._em):
            # Handwriting or a dotted rule may string together what belongs to several passages.
            is_sprawling = len(self._owners_under(hull)) > 1
            for part, own in ((box, [box]) for box in members) if is_sprawling else [(hull, members)]:
                if (unit := self._line_of(part)) is not None:
                    self._unit_of[[box.start for box in own]] = unit
                elif not (self._is_stray(part) or (is_sprawling and len(self._owners_under(part)) > 1)):
                    self._add_figure(part, own)

    def _owners_under(self, box: Box) -> set[int]:
        prose = (text for text in self._texts.values() if not text.is_label)
        return {text.owner for text in prose if max(box.gaps_to(text.box)) < -self._em / 2}

    def _take_as_frame(self, box: Box) -> bool:
        """Rules around prose are shown only if all of that prose is."""
        inside = [unit for unit, text in self._texts.items() if _holds(box, text.box, self._em / 2)]
        owners = {self._texts[unit].owner for unit in inside if not self._texts[unit].is_label}
        if len(owners) > 1 and not all(owner >= 0 and self._parts[owner].is_shown for owner in owners):
            return True
        if owners:
            self._add_figure(box, [box], min(owners))
        return bool(owners)

    def _add_figure(self, hull: Box, members: list[Box], owner: int | None = None) -> None:
        owner = self.columns.owner_of(hull) if owner is None else owner
        self._unit_of[[box.start for box in members]] = host = len(self.units)
        for unit, text in self._texts.items():
            is_letter = len(text.box.steps) <= 2 and max(hull.gaps_to(text.box)) < self._em
            if _holds(hull, text.box, self._em / 2) or (
                text.is_label and (is_letter or hull.holds_middle_of(text.box))
            ):
                self.units[unit].host = host
                self.units[unit].owner = owner if text.is_label and not text.is_caption else text.owner
        self.units.append(Unit(hull, owner))

    def _line_of(self, box: Box) -> int | None:
        """The line that a formula, a blank, an underline or pinyin is part of."""
        if box.height > INK.inline_height * self._em:
            return None
        choices = []
        for unit, text in self._texts.items():
            across, down = (gap / self._em for gap in box.gaps_to(text.box))
            is_accent = box.height < INK.accent * self._em and across < INK.inline_gap and down < INK.accent_gap
            if is_accent or (across < INK.inline_gap and -down * self._em > min(box.height, self._em) / 2):
                # An underline is nearer to the next line than it seems, since a box is higher than its letters.
                choices.append((max(down, -0.8) + max(across, 0) / 4, unit))
        return min(choices)[1] if choices else None

    def _is_stray(self, box: Box) -> bool:
        """A speck, a rule between columns, or something in the page's margin."""
        page, em = self._page, self._em
        if max(box.width, box.height) < (INK.scanned_speck if self._is_scan else INK.speck) * em:
            return True
        if box.height > INK.long_line * max(em, box.width):
            return True
        across, down = INK.page_margin * min(page.width, page.height), INK.page_margin * page.height
        return max(box.gaps_to(Box(across, down, page.right - across, page.bottom - down))) > 0


def _holds(outer: Box, inner: Box, slack: float) -> bool:
    across = outer.left - slack <= inner.left and inner.right <= outer.right + slack
    return across and outer.top - slack <= inner.top and inner.bottom <= outer.bottom + slack


def _window(box: Box, page: Box) -> Window:
    left, right = (round(min(max(x, 0), page.right)) for x in (box.left, box.right))
    top, bottom = (round(min(max(y, 0), page.bottom)) for y in (box.top, box.bottom))
    return left, top, right, bottom
