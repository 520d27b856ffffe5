"""A stored document's blocks, grouped as they are set: paragraphs, lines of options, tables and figures."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from kesou.search.printed import PRINTED_TYPES
from kesou.search.results import ANSWER, STEM, StoredPage, StoredPassage, StoredRange
from kesou.transforms.reading.blocks import Alignment, Block, Cell, Formula, Picture
from kesou.transforms.reading.formats import BINARY_TYPES
from kesou.transforms.reading.office import libreoffice
from kesou.transforms.reading.shape import Placed, Shape
from kesou.transforms.text.problem_patterns import NUMBER, OPTION

LONGEST_OPTIONS = 400  # characters of a line of options; a longer one explains them
MIN_NUMBERED_OPTIONS = 3

Place = tuple[int, int]
Kind = Literal["heading", "paragraph", "options", "table", "figures", "scan"]
Part = Literal["stem", "answer"] | int  # a number is that of one of the passage's ranges


@dataclass
class Group:
    """A block, or the rows of a table, or figures that stand side by side."""

    kind: Kind
    start: int
    end: int
    page: int | None
    align: Alignment
    blocks: list[Placed]


class Slot(NamedTuple):
    """A cell in its table's grid."""

    cell: Cell
    start: int  # of its text
    column: int
    rows: int


def ranges_of(
    stored: Callable[[str], StoredPage | None], page: StoredPage, passage: StoredPassage, part: Part
) -> tuple[StoredPage, tuple[StoredRange, ...]]:
    """The file that has a part of a passage, and the part's ranges of that file's text."""
    if isinstance(part, int):
        return page, passage.ranges[part : part + 1]
    own = tuple(each for each in passage.ranges if each.role in (STEM if part == "stem" else ANSWER))
    if not own and (joined := passage.joined_answer) and (other := stored(joined.url)):
        return other, joined.ranges
    return page, own


class Grouper:
    def __init__(
        self, document: StoredPage, with_pictures: bool = True, is_fetched: Callable[[str], bool] = lambda name: False
    ) -> None:
        self.document, self.with_pictures, self._is_fetched = document, with_pictures, is_fetched
        self.shape = Shape(document.text, document.shape)

    def between(self, start: int, end: int) -> list[Group]:
        return self._groups(self.shape.between(start, end))

    def of_passage(self, passage: StoredPassage, ranges: Iterable[StoredRange]) -> list[Group]:
        # A picture that opens a slide stands at the same place in the text as one that closes the slide before.
        is_paged = passage.type in ("slide", "page")
        return self._groups(
            placed
            for part in ranges
            for placed in self.shape.between(max(part.start - is_paged, 0), part.end)
            if (placed.block.page == passage.page or not is_paged) and not self._is_scan(placed.block)
        )

    def scan_of(self, passage: StoredPassage) -> list[Group]:
        """The page that a passage was read from by OCR, which alone shows its figures."""
        blocks = self.shape.on_pages({passage.page}) if self.document.filetype in PRINTED_TYPES else ()
        return self._groups(placed for placed in blocks if self._is_scan(placed.block))

    def options(self, line: Placed) -> list[Placed]:
        parts = (part for place in _options(line) for part in self.shape.between(*place))
        return [part for part in parts if part.block.text]

    def can_show(self, picture: Picture) -> bool:
        is_here = not picture.address or self._is_fetched(picture.name)
        return self.with_pictures and is_here and (not picture.is_shapes or bool(libreoffice.program()))

    def _groups(self, blocks: Iterable[Placed]) -> list[Group]:
        groups: list[Group] = []
        for placed in blocks:
            start, block = placed
            if block.type == "drawing" or (block.type == "transcript" and self.with_pictures):
                continue
            group = Group(self._kind(placed), start, start + len(block.text), block.page, self._align(block), [placed])
            if groups and self._goes_on(groups[-1], group, block):
                groups[-1].end = group.end
                groups[-1].blocks.append(placed)
            else:
                groups.append(group)
        return groups

    def _kind(self, placed: Placed) -> Kind:
        start, block = placed
        if block.type == "picture":
            return "scan" if self._is_scan(block) else "figures"
        if len(_options(placed)) > bool(block.cells):
            return "options"
        end, text = start + len(block.text), self.document.text
        # Some cells of a row, such as one answer of a key, make no table.
        if block.cells and (start == end or not (text[start - 1 : start] + text[end : end + 1]).strip("\n")):
            return "table"
        return "heading" if block.type == "heading" else "paragraph"

    def _align(self, block: Block) -> Alignment:
        # A web page or a LaTeX source sets such a formula apart, and an Office file says where it stands.
        is_formula = [type(inline) for inline in block.inlines] == [Formula]
        return "center" if is_formula and self.document.filetype not in BINARY_TYPES else block.align

    def _goes_on(self, last: Group, group: Group, block: Block) -> bool:
        if (last.kind, last.page) != (group.kind, group.page):
            return False
        if group.kind == "paragraph":  # the rest of a line, of which an answer was left out
            between = self.document.text[last.end : group.start]
            return not block.cells and "\n" not in between and last.end <= group.start
        return group.kind in ("table", "figures") and not block.opens_table and group.start - last.end <= 1

    def _is_scan(self, block: Block) -> bool:
        is_page = block.type == "picture" and all(box.kind == "scan" for box in block.boxes)
        return is_page and self.with_pictures and self.document.filetype in PRINTED_TYPES


def cells_of(row: Placed) -> Iterator[tuple[int, Cell]]:
    """Each with the start of its text."""
    start = row.start
    for cell in row.block.cells:
        yield start, cell
        start += len(cell.text) + 1


def grid(rows: Sequence[Placed]) -> list[list[Slot]]:
    """A covered place is an empty cell if the cell that covers it is out of range, and a short row is filled up."""
    filled: list[list[Place]] = [[] for _ in rows]  # each row's columns that cells have taken
    slots: list[list[Slot]] = [[] for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for start, cell in cells_of(row):
            if cell.columns and (cell.rows or not any(left <= column < right for left, right in filled[number])):
                height = min(max(cell.rows, 1), len(rows) - number)
                for taken in filled[number : number + height]:
                    taken.append((column, column + cell.columns))
                slots[number].append(Slot(cell, start, column, height))
            column += cell.columns
    widths = [sum(right - left for left, right in taken) for taken in filled]
    widest = max(widths)
    for own, width in zip(slots, widths, strict=True):
        own += [Slot(Cell(columns=widest - width), 0, width, 1)] * (width < widest)
    return slots


def _options(placed: Placed) -> list[Place]:
    """The options of a line that holds nothing else, whether tabs, spaces or nothing stand between them."""
    start, block = placed
    text = block.text
    # A cloze question is only its number and its options.
    number = NUMBER.match(f"\n{text}")
    first = len(text) - len(text[number.end() - 1 :].lstrip()) if number else 0
    if len(text) > LONGEST_OPTIONS or not (last := OPTION.match(text, first)):
        return []
    formulas = [inline.text for inline in block.inlines if isinstance(inline, Formula)]
    for formula in formulas:
        text = text.replace(formula, "$" * len(formula), 1)
    starts = [0]
    for label in OPTION.finditer(text, first):
        if ord(label["letter"]) == ord(last["letter"]) + 1 and (label[0][-1] in ")）") == (last[0][-1] in ")）"):
            starts.append((last := label).start())
    if first and len(starts) < MIN_NUMBERED_OPTIONS:
        return []
    return [(start + left, start + len(text[:right].rstrip())) for left, right in pairwise([*starts, len(text)])]
