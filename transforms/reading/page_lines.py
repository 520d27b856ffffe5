"""Lines of text with their places on a page, as both a PDF's text layer and OCR give them."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

from kesou.transforms.reading.blocks import Box
from kesou.transforms.reading.layout_params import LAYOUT
from kesou.transforms.text.problem_patterns import OPTION

WORD = re.compile("[一-鿿]{2}|[A-Za-z]{4}")
IDEOGRAPH = re.compile("[一-鿿]")
_BULLET = re.compile(r"[(（]?\w{1,4}[.．、)）]|\W|[①-⑳]|⟦字符⟧")


class Piece(NamedTuple):
    """Text with no wide gap in it. Its ends are measured along the text, whichever way that runs."""

    text: str
    left: float
    right: float
    box: Box | None = None  # with a step for each character

    def cut(self, start: int, end: int) -> "Piece":
        box = self.box and self.box.cut(start, end)._replace(start=0)
        return self._replace(text=self.text[start:end], box=box)


@dataclass(slots=True)
class Line:
    """A line of text or, with a `figure`, the place of one among the lines."""

    pieces: list[Piece]
    y: float  # from the top of the page
    size: float
    figure: Box | None = None
    picture: str | None = None  # the figure's name, if it is a bitmap
    cells: list[str] | None = None  # in a table's row
    carried: Piece | None = None  # the rest of its last word, from the next page

    @property
    def text(self) -> str:
        return "\t".join(self.cells) if self.cells else " ".join(piece.text for piece in self.pieces)

    @property
    def left(self) -> float:
        return self.pieces[0].left

    @property
    def right(self) -> float:
        return self.pieces[-1].right


@dataclass(slots=True)
class Page:
    number: int | None
    height: float
    lines: list[Line]  # in reading order
    left_out: list[Piece] = field(default_factory=list)  # what is no part of its text

    def __post_init__(self) -> None:
        _find_rows([line for line in self.lines if len(line.pieces) > 1])

    def remove(self, pieces: Iterable[Piece]) -> None:
        gone = set(map(id, pieces))
        for line in self.lines if gone else ():
            if len(kept := [piece for piece in line.pieces if id(piece) not in gone]) < len(line.pieces):
                line.pieces = kept
                line.cells = _cells(line) if line.cells and kept[1:] else None
        self.lines = [line for line in self.lines if line.pieces]


def usual_size(pages: Sequence[Page]) -> float:
    sizes: Counter[float] = Counter()
    for page in pages:
        for line in page.lines:
            sizes[round(line.size * 2) / 2] += sum(len(piece.text) for piece in line.pieces)
    return sizes.most_common(1)[0][0] if sizes else 0


def with_steps(box: Box, text: str, known: Iterable[tuple[int, float]] = ()) -> Box:
    """`known` has the left edges of some characters, in order. Between them, a Chinese one is as wide as two others."""
    widths = [0, *accumulate(1 + (character >= "⺀") for character in text)]
    edges_at = {**dict(known), 0: box.left, len(text): box.right}
    edges = [0]
    for start, end in pairwise(sorted(edges_at)):
        left, scale = edges_at[start] - box.left, (edges_at[end] - edges_at[start]) / (widths[end] - widths[start])
        edges += [round(left + scale * (width - widths[start])) for width in widths[start + 1 : end + 1]]
    return box._replace(steps=tuple(right - left for left, right in pairwise(accumulate(edges, max))))


class BoxIndex:
    """Boxes by their height on the page, so that finding neighbours is not quadratic."""

    def __init__(self, boxes: Iterable[Box]) -> None:
        self._boxes = sorted(boxes, key=lambda box: box.top)
        self._tops = [box.top for box in self._boxes]

    def with_top_between(self, top: float, bottom: float) -> list[Box]:
        return self._boxes[bisect_right(self._tops, top) : bisect_right(self._tops, bottom)]


def _find_rows(lines: list[Line]) -> None:
    """A line is a row if most of its pieces line up with those of a line next to it."""
    lines = [line for line in lines if not _is_listed(line) and not _is_prose(line)]
    for above, below in pairwise(lines):
        fewest, slack = min(len(above.pieces), len(below.pieces)), LAYOUT.alignment * above.size
        if 0 < below.y - above.y < LAYOUT.max_row_pitch * above.size and fewest <= LAYOUT.max_columns:
            aligned = sum(any(_align(a, b, slack) for b in below.pieces) for a in above.pieces)
            if aligned >= max(2, fewest / 2):
                above.cells, below.cells = _cells(above), _cells(below)


def _is_listed(line: Line) -> bool:
    """A problem's options, or an item whose label hangs."""
    first, second, *others = line.pieces
    return bool(OPTION.match(first.text) or OPTION.match(second.text) or (not others and _BULLET.fullmatch(first.text)))


def _is_prose(line: Line) -> bool:
    """Long pieces with short gaps, as where a blank is left or a font's widths are wrong."""
    inked = sum(piece.right - piece.left for piece in line.pieces)
    return inked > LAYOUT.max_row_ink * (line.right - line.left) and inked > 5 * line.size * len(line.pieces)


def _align(one: Piece, other: Piece, slack: float) -> bool:
    left, right = one.left - other.left, one.right - other.right
    return min(abs(left), abs(right), abs(left + right) / 2) < slack


def _cells(line: Line) -> list[str]:
    cells = [line.pieces[0].text]
    for before, piece in pairwise(line.pieces):
        # A name of two characters is spread to the width of three.
        is_spread = IDEOGRAPH.fullmatch(cells[-1]) and IDEOGRAPH.fullmatch(piece.text)
        if is_spread and piece.left - before.right < 1.3 * line.size:
            cells[-1] += piece.text
        else:
            cells.append(piece.text)
    return cells
