"""A slide's shapes in reading order, for both of PowerPoint's formats.

An equation cannot stand in a slide's text. It floats over a gap of spaces, which a rough layout of the text finds.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kesou.transforms.reading.document import UNREAD_FORMULA, UNREAD_PAGE, Block
from kesou.transforms.reading.office.composer import FINISHED, Composer, Format

DEFAULT_SIZE = 18
LINE_HEIGHT = 1.2
# In points: shapes whose tops are this close stand side by side.
ROW_TOLERANCE = 12
# How far the rough layout may be out, in font sizes. A line's height is known less well than a character's width.
MAX_GAP_DISTANCE = 8
# A line that fills this much of its box, and breaks between two Chinese characters, was only wrapped by hand.
FULL_LINE = 0.85

_PIECES = re.compile(r"\n|[^\S\n]+|\S+")
_HAN = re.compile("[一-鿿]")


class Box(NamedTuple):
    left: float = 0
    top: float = 0
    width: float = 0
    height: float = 0

    def holds(self, x: float, y: float, margin: float) -> bool:
        return -margin <= x - self.left <= self.width + margin and -margin <= y - self.top <= self.height + margin

    def mapped(self, inner: "Box", outer: "Box") -> "Box":
        """From a group's own coordinates, in which it is `inner`, to those in which it is `outer`."""
        across, down = outer.width / (inner.width or 1), outer.height / (inner.height or 1)
        left, top = outer.left + (self.left - inner.left) * across, outer.top + (self.top - inner.top) * down
        return Box(left, top, self.width * across, self.height * down)


@dataclass
class Run:
    text: str
    format: Format
    size: float = DEFAULT_SIZE
    tracking: float = 0  # points added to each character


class Paragraph(NamedTuple):
    runs: list[Run]
    label: str = ""
    line_spacing: float = 1


@dataclass
class Shape:
    box: Box
    paragraphs: list[Paragraph] = field(default_factory=list)
    is_title: bool = False
    rows: list[list["Shape"]] = field(default_factory=list)  # of a table
    members: list["Shape"] = field(default_factory=list)  # of a group
    blocks: list[Block] = field(default_factory=list)  # of a picture, an object or a chart


class _Gap(NamedTuple):
    run: Run
    box: Box


def write_slide(shapes: list[Shape], notes: Sequence[Shape], composer: Composer) -> None:
    everything = list(_flattened(shapes))
    _fill_gaps([shape for shape in everything if shape.paragraphs], list(filter(_is_formula, everything)))
    with composer.story() as blocks:
        for shape in _in_reading_order(shapes):
            write_shape(shape, composer)
    if blocks and not any(block.text for block in blocks):
        blocks.insert(0, Block(UNREAD_PAGE, page=composer.page))
    composer.add_blocks(blocks)
    for shape in notes:
        write_shape(shape, composer)


def write_shape(shape: Shape, composer: Composer) -> None:
    for paragraph in shape.paragraphs:
        for run in paragraph.runs:
            composer.write(run.text.replace("\n", " ") if shape.is_title else run.text, run.format)
        composer.end_paragraph(paragraph.label, is_heading=shape.is_title)
    for row in shape.rows:
        cells = []
        for cell in row:
            with composer.story() as blocks:
                write_shape(cell, composer)
            cells.append(blocks)
        composer.add_row(cells)
    for member in shape.members:
        write_shape(member, composer)
    composer.add_blocks(shape.blocks)


def _flattened(shapes: list[Shape]) -> Iterator[Shape]:
    for shape in shapes:
        yield shape
        yield from _flattened([*shape.members, *(cell for row in shape.rows for cell in row)])


def _in_reading_order(shapes: list[Shape]) -> list[Shape]:
    rows: list[list[Shape]] = []
    for shape in sorted(shapes, key=lambda shape: shape.box.top):
        if not rows or shape.box.top - rows[-1][0].box.top > ROW_TOLERANCE:
            rows.append([])
        rows[-1].append(shape)
    ordered = (shape for row in rows for shape in sorted(row, key=lambda shape: shape.box.left))
    return sorted(ordered, key=lambda shape: not shape.is_title)


def _is_formula(shape: Shape) -> bool:
    texts = [block.text for block in shape.blocks if block.text]
    return len(texts) == 1 and (texts[0] == UNREAD_FORMULA or texts[0][0] == texts[0][-1] == "$")


def _fill_gaps(texts: list[Shape], formulas: list[Shape]) -> None:
    """The closest pairs of a formula and a gap first."""
    pairs = []
    for shape in texts:
        if not formulas and not any("\n" in run.text for paragraph in shape.paragraphs for run in paragraph.runs):
            continue
        gaps = _lay_out(shape)
        for formula in formulas:
            x, y = formula.box.left + formula.box.width / 2, formula.box.top + formula.box.height / 2
            for run, box in gaps if shape.box.holds(x, y, ROW_TOLERANCE) else ():
                across = max(box.left - x, x - box.left - box.width, 0) + max(formula.box.width / 2 - box.width, 0)
                distance = (across + 2 * abs(box.top + box.height / 2 - y)) / min(run.size, 2 * DEFAULT_SIZE)
                if distance <= MAX_GAP_DISTANCE:
                    pairs.append((distance, run, formula))
    for _, run, formula in sorted(pairs, key=lambda pair: pair[0]):
        if run.format is not FINISHED and _is_formula(formula):
            run.text, run.format = next(block.text for block in formula.blocks if block.text), FINISHED
            formula.blocks = [block for block in formula.blocks if not block.text]


def _lay_out(shape: Shape) -> list[_Gap]:
    """Makes each gap a run of its own, and removes the line breaks that only wrap."""
    gaps: list[_Gap] = []
    box, top = shape.box, 0.0
    for paragraph in shape.paragraphs:
        paragraph.runs[:] = runs = list(_split(paragraph.runs))
        x, line, size = 0.0, list[tuple[Run, float, float]](), 0.0
        for number, run in enumerate([*runs, Run("\n", FINISHED, runs[-1].size if runs else DEFAULT_SIZE)]):
            width, is_break = _width(run), run.text == "\n"
            if run.text.isspace() and width >= 0.45 * run.size and (run.text != " " or run.tracking):
                line.append((run, x, width))
            size = max(size, run.size) if not is_break or not size else size
            if is_break and 0 < number < len(runs) - 1 and x >= FULL_LINE * box.width > 0:
                run.text = "" if _HAN.match(runs[number - 1].text[-1:]) and _HAN.match(runs[number + 1].text) else "\n"
            x += width
            while is_break or x > box.width * 1.02 > DEFAULT_SIZE:
                height = size * LINE_HEIGHT * paragraph.line_spacing
                gaps += (_Gap(gap, Box(box.left + left, top, wide, height)) for gap, left, wide in line)
                top, line, size = top + height, [], 0 if is_break else run.size
                x, is_break = 0 if is_break else x - box.width, False
    # A box is usually as tall as its text, which corrects the estimate.
    scale = box.height / top if top and 0.6 < box.height / top < 1.4 else 1
    return [_Gap(run, Box(at.left, box.top + at.top * scale, at.width, at.height * scale)) for run, at in gaps]


def _split(runs: list[Run]) -> Iterator[Run]:
    for run in runs:
        pieces = [run.text] if run.format.is_finished else _PIECES.findall(run.text)
        yield from (Run(piece, run.format, run.size, run.tracking) for piece in pieces)


def _width(run: Run) -> float:
    if run.text == "\n":
        return 0
    ems = sum(1 if character > "\u2000" else 3 if character == "\t" else 0.5 for character in run.text)
    scale = 0.4 if run.format.is_finished else 0.66 if run.format.script else 1
    return max(0, ems * run.size * scale + run.tracking * len(run.text))
