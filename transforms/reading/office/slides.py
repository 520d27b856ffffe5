"""A slide's shapes in reading order, for both of PowerPoint's formats.

An equation cannot stand in a slide's text. It floats over a gap of spaces, which a rough layout of the text finds.
"""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from operator import itemgetter
from typing import NamedTuple

from kesou.transforms.reading.blocks import UNREAD_FORMULA, UNREAD_PAGE, Block, Crop, Formula, Picture, Unread
from kesou.transforms.reading.office import libreoffice
from kesou.transforms.reading.office.composer import MAX_LABEL_CHARACTERS, Composer, Frame, transcripts
from kesou.transforms.reading.office.paragraphs import PLAIN, Format, Layout
from kesou.transforms.reading.office.tables import Merge
from kesou.transforms.text.problem_patterns import OPTION

DEFAULT_SIZE = 18
LINE_HEIGHT = 1.2
PICTURE_SCALE = 0.5  # a slide's text is about twice as large as a paper's, beside which pictures have their sizes
# In points: shapes whose tops are this close stand side by side.
ROW_TOLERANCE = 12
# How far the rough layout may be out, in font sizes. A line's height is known less well than a character's width.
MAX_GAP_DISTANCE = 12
# A line that fills this much of its box, and breaks between two Chinese characters, was only wrapped by hand.
FULL_LINE = 0.85
MIN_LABELS = MIN_STROKES = 3
MAX_PART_AREA = 60_000  # square points of a label or a rectangle in a figure; a larger one is a backdrop

_PIECES = re.compile(r"\n|[^\S\n]+|\S+")
_HAN = re.compile("[一-鿿]")


class Box(NamedTuple):
    left: float = 0
    top: float = 0
    width: float = 0
    height: float = 0

    @property
    def middle(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    @property
    def far_corner(self) -> tuple[float, float]:
        return self.left + self.width, self.top + self.height

    def touches(self, other: "Box", margin: float) -> bool:
        across, down = (abs(a - b) for a, b in zip(self.middle, other.middle, strict=True))
        return across <= (self.width + other.width) / 2 + margin and down <= (self.height + other.height) / 2 + margin

    def union(self, other: "Box") -> "Box":
        left, top = min(self.left, other.left), min(self.top, other.top)
        right, bottom = map(max, self.far_corner, other.far_corner)
        return Box(left, top, right - left, bottom - top)

    def frame(self, crop: Crop | None = None) -> Frame:
        return Frame(self.width * PICTURE_SCALE, self.height * PICTURE_SCALE, crop)

    def holds(self, x: float, y: float, margin: float) -> bool:
        return -margin <= x - self.left <= self.width + margin and -margin <= y - self.top <= self.height + margin

    def mapped(self, inner: "Box", outer: "Box") -> "Box":
        """From a group's own coordinates, in which it is `inner`, to those in which it is `outer`."""
        across, down = outer.width / (inner.width or 1), outer.height / (inner.height or 1)
        left, top = outer.left + (self.left - inner.left) * across, outer.top + (self.top - inner.top) * down
        return Box(left, top, self.width * across, self.height * down)


@dataclass(slots=True)
class Run:
    text: str
    format: Format
    size: float = DEFAULT_SIZE
    tracking: float = 0  # points added to each character
    inline: Formula | Picture | Unread | None = None  # what the text spells, if it is not typed text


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
    merge: Merge = field(default_factory=Merge)  # of a cell
    is_stroke: bool = False  # a line or an outline that is drawn for its own sake
    is_in_figure: bool = False


class _Gap(NamedTuple):
    run: Run
    box: Box


class Deck:
    """A presentation, which LibreOffice draws once for all the figures that are cut from its slides."""

    def __init__(self, file: Callable[[], bytes], ending: str, slides: int) -> None:
        self._file, self._ending, self._slides = file, ending, slides

    def picture(self, page: int, box: Box) -> bytes:
        return libreoffice.page_picture(self._pdf, page - 1, self._slides, (*box[:2], *box.far_corner))

    @cached_property
    def _pdf(self) -> bytes:
        return libreoffice.converted(self._file(), self._ending, libreoffice.SLIDES_AS_PDF)


def write_slide(shapes: list[Shape], notes: Sequence[Shape], composer: Composer, deck: Deck) -> None:
    everything = list(_flattened(shapes))
    _fill_gaps([shape for shape in everything if shape.paragraphs], list(filter(_formula_in, everything)))
    shapes = [*shapes, *_figures(everything, composer, deck)]
    with composer.story() as blocks:
        in_rows = _with_pictures_before_labels(_in_rows(list(_with_diagrams_grouped(shapes)), lambda box: box.top))
        for shape in sorted(in_rows, key=lambda shape: not shape.is_title):
            write_shape(shape, composer)
    if blocks and not any(block.text for block in blocks):
        blocks.insert(0, Block((Unread(UNREAD_PAGE),), page=composer.page))
    composer.add_blocks(blocks)
    for shape in notes:
        write_shape(shape, composer)


def write_shape(shape: Shape, composer: Composer) -> None:
    if shape.is_in_figure:
        with composer.story() as labels:
            write_shape(replace(shape, is_in_figure=False), composer)
        composer.add_blocks(transcripts(labels))
        return
    for paragraph in shape.paragraphs:
        for run in paragraph.runs:
            if run.inline:
                composer.insert(run.inline)
            else:
                composer.write(run.text.replace("\n", " ") if shape.is_title else run.text, run.format)
        composer.end_paragraph(paragraph.label, Layout(shape.is_title))
    composer.end_table()
    for row in shape.rows:
        cells = []
        for cell in row:
            with composer.story() as blocks:
                write_shape(cell, composer)
            cells.append(blocks)
        composer.add_row(cells, [cell.merge for cell in row])
    for member in shape.members:
        write_shape(member, composer)
    composer.add_blocks(shape.blocks)


def _figures(shapes: list[Shape], composer: Composer, deck: Deck) -> Iterator[Shape]:
    """Strokes that touch each other or the same labels are a figure. Its labels stay in the text, where they were."""
    if sum(shape.is_stroke for shape in shapes) < MIN_STROKES:
        return
    clusters: list[tuple[Box, list[Shape]]] = []
    for shape in shapes:
        is_small = shape.box.width * shape.box.height <= MAX_PART_AREA
        if not shape.members and (shape.is_stroke or (is_small and _is_label(shape))):
            box, members = shape.box, [shape]
            while near := next((each for each in clusters if each[0].touches(box, ROW_TOLERANCE)), None):
                clusters = [each for each in clusters if each is not near]
                box, members = box.union(near[0]), near[1] + members
            clusters.append((box, members))
    for box, members in clusters:
        if sum(shape.is_stroke for shape in members) >= MIN_STROKES and min(box.width, box.height) > ROW_TOLERANCE:
            # All that shows in that part of the slide.
            identity = repr([(each.box, each.paragraphs, each.blocks) for each in shapes if each.box.touches(box, 0)])
            with composer.story() as blocks:
                composer.add_figure(
                    identity.encode(), partial(deck.picture, composer.page or 1, box), [], frame=box.frame()
                )
            for shape in members:
                shape.is_in_figure = True
            yield Shape(box, blocks=blocks)


def _flattened(shapes: list[Shape]) -> Iterator[Shape]:
    for shape in shapes:
        yield shape
        for inner in filter(None, (shape.members, *shape.rows)):
            yield from _flattened(inner)


def _with_diagrams_grouped(shapes: list[Shape]) -> Iterator[Shape]:
    """Labels that were drawn one after another are a diagram, which reads best in the order of drawing."""
    for is_diagram, group in itertools.groupby(filter(_shows_anything, shapes), _is_label):
        members = list(group)
        if is_diagram and len(members) >= MIN_LABELS:
            left, top = min(label.box.left for label in members), min(label.box.top for label in members)
            yield Shape(Box(left, top), members=members)
        else:
            yield from members


def _with_pictures_before_labels(shapes: list[Shape]) -> list[Shape]:
    """An answer's letter floats over its question, and must not part the question from its figure."""
    ordered: list[Shape] = []
    for shape in shapes:
        at = len(ordered)
        if not _length(shape) and shape.blocks and all(block.picture for block in shape.blocks):
            while at and _is_label(ordered[at - 1]):
                at -= 1
        ordered.insert(at, shape)
    return ordered


def _shows_anything(shape: Shape) -> bool:
    return any(part.blocks or _length(part) for part in _flattened([shape]))


def _is_label(shape: Shape) -> bool:
    is_more = shape.is_title or shape.rows or shape.blocks or _length(shape) > MAX_LABEL_CHARACTERS
    return not is_more and all(map(_is_label, shape.members))


def _length(shape: Shape) -> int:
    return sum(len(run.text) for paragraph in shape.paragraphs for run in paragraph.runs)


def _in_rows(shapes: list[Shape], level: Callable[[Box], float]) -> list[Shape]:
    """From the top down, and from left to right among those on about one level."""
    rows: list[list[Shape]] = []
    for shape in sorted(shapes, key=lambda shape: level(shape.box)):
        if not rows or level(shape.box) - level(rows[-1][0].box) > ROW_TOLERANCE:
            rows.append([])
        rows[-1].append(shape)
    return [shape for row in rows for shape in sorted(row, key=lambda shape: shape.box.left)]


def _formula_in(shape: Shape) -> Formula | Picture | Unread | None:
    match [inline for block in shape.blocks if block.text for inline in block.inlines]:
        case [Formula() | Picture() | Unread() as only] if isinstance(only, Formula) or only.text == UNREAD_FORMULA:
            return only
    return None


def _fill_gaps(texts: list[Shape], formulas: list[Shape]) -> None:
    gaps = {number: _gaps(shape) for number, shape in enumerate(texts) if _has_breaks(shape)}
    claimed: dict[int, list[Shape]] = {}
    for formula in _in_rows(formulas, lambda box: box.middle[1]):
        x, y = formula.box.middle
        below = [number for number, shape in enumerate(texts) if shape.box.holds(x, y, ROW_TOLERANCE)]
        gaps |= {number: _gaps(texts[number]) for number in below if number not in gaps}
        if near := [(_distance(formula.box, gap), number) for number in below for gap in gaps[number]]:
            claimed.setdefault(min(near)[1], []).append(formula)
    for number, over in claimed.items():
        for formula, gap in _aligned(over, gaps[number]):
            gap.run.text, gap.run.inline = "".join(block.text for block in formula.blocks), _formula_in(formula)
            formula.blocks = [block for block in formula.blocks if not block.text]


def _has_breaks(shape: Shape) -> bool:
    return any("\n" in run.text for paragraph in shape.paragraphs for run in paragraph.runs)


def _distance(formula: Box, gap: _Gap) -> float:
    (x, y), (left, top, width, height) = formula.middle, gap.box
    across = max(left - x, x - left - width, 0) + abs(formula.width - width) / 2
    return (across + 2 * abs(top + height / 2 - y)) / min(max(gap.run.size, DEFAULT_SIZE), 2 * DEFAULT_SIZE)


def _aligned(formulas: list[Shape], gaps: list[_Gap]) -> tuple[tuple[Shape, _Gap], ...]:
    """The closest pairing that keeps both in their order, as in Needleman and Wunsch's alignment."""
    best: list[tuple[float, tuple[tuple[Shape, _Gap], ...]]] = [(0, ())] * (len(gaps) + 1)
    for formula in formulas:
        row = [best[0]]
        for number, gap in enumerate(gaps):
            score, pairs = best[number]
            paired = (score + MAX_GAP_DISTANCE - _distance(formula.box, gap), (*pairs, (formula, gap)))
            row.append(max(row[-1], best[number + 1], paired, key=itemgetter(0)))
        best = row
    return best[-1][1]


def text_height(shape: Shape) -> float:
    return _lay_out(shape)[1]


def _gaps(shape: Shape) -> list[_Gap]:
    gaps, height = _lay_out(shape)
    # A box is usually as tall as its text, which corrects the estimate.
    scale = shape.box.height / height if height and 0.6 < shape.box.height / height < 1.4 else 1
    return [_Gap(run, at._replace(top=shape.box.top + at.top * scale, height=at.height * scale)) for run, at in gaps]


def _lay_out(shape: Shape) -> tuple[list[_Gap], float]:
    """The gaps and the text's height. Makes each gap a run of its own, and removes the line breaks that only wrap."""
    gaps: list[_Gap] = []
    box, top = shape.box, 0.0
    for paragraph in shape.paragraphs:
        paragraph.runs[:] = runs = list(_split(paragraph.runs))
        x, line, size = 0.0, list[tuple[Run, float, float]](), 0.0
        for number, run in enumerate([*runs, Run("\n", PLAIN, runs[-1].size if runs else DEFAULT_SIZE)]):
            width, is_break = _width(run), run.text == "\n"
            is_wide = run.text.isspace() and width >= 0.45 * run.size and (run.text != " " or run.tracking)
            # The spaces before an option only set it apart.
            if is_wide and not OPTION.match("".join(following.text for following in runs[number + 1 : number + 3])):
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
    return gaps, top


def _split(runs: list[Run]) -> Iterator[Run]:
    """Into words, line breaks and gaps. A gap may have been typed as several runs. An underlined part is a blank."""
    gap = None
    for run in runs:
        for piece in [run.text] if run.inline else _PIECES.findall(run.text):
            is_gap = piece.isspace() and piece != "\n"
            if is_gap and gap and not (gap.tracking or run.tracking) and gap.format.underline == run.format.underline:
                gap.text += piece
                continue
            yield (part := Run(piece, run.format, run.size, run.tracking, run.inline))
            gap = part if is_gap else None


def _width(run: Run) -> float:
    if run.text == "\n":
        return 0
    ems = sum([1 if character > "\u2000" else 3 if character == "\t" else 0.5 for character in run.text])
    scale = 0.4 if run.inline else 0.66 if run.format.script else 1
    return max(0, ems * run.size * scale + run.tracking * len(run.text))
