"""A worksheet with its content, ready to be set: what the Word file and the page for printing are both made from."""

from collections.abc import Iterable
from typing import Literal, NamedTuple
from unicodedata import east_asian_width

from kesou.transforms.reading.blocks import POINTS_PER_EM, Alignment, Blank, Break, Formula, Run, Space, Tab
from kesou.worksheets.equations import formula_width

# In ems. The page is A4 with margins of 2 cm, and a problem's number hangs before its text.
PAGE_WIDTH, PAGE_HEIGHT, NUMBER_WIDTH = 45.8, 62, 2.4
TEXT_WIDTH = PAGE_WIDTH - NUMBER_WIDTH
CELL_PADDING = 1.1
CELL_SLACK = 1.1  # for the gaps that Word sets between Chinese and digits
SHORT_CELL = 6  # a column is not made narrower than this, or than its content
SHORT_TABLE = 12  # rows

# These name the styles in styles.xml and the classes in handout.css. Ink is a slice of a problem as it was printed.
Role = Literal[
    "Title", "Subtitle", "Heading1", "Material", "Problem", "Options", "Figure", "Ink", "Room", "Answer", "Note"
]


class Image(NamedTuple):
    body: bytes
    format: str  # png or jpeg
    width: float  # in points
    height: float
    rise: float = 0  # of ink, from its bottom to the baseline of its first line

    def fitted(self, width: float) -> "Image":
        """No larger than a page, nor wider than so many ems."""
        scale = min(1, width * POINTS_PER_EM / self.width, PAGE_HEIGHT * POINTS_PER_EM / self.height)
        return self._replace(width=self.width * scale, height=self.height * scale, rise=self.rise * scale)


Piece = str | Run | Formula | Blank | Space | Tab | Break | Image


class Paragraph(NamedTuple):
    role: Role
    pieces: tuple[Piece, ...] = ()
    number: str = ""  # that hangs before it
    align: Alignment = "left"
    indent: float = 0  # of its first line
    columns: int = 1  # of options, which have tabs between them
    keeps_with_next: bool = False
    opens_problem: bool = False  # or a group: it has space above it
    opens_page: bool = False

    @property
    def rise(self) -> float:
        """That of its ink."""
        return next((piece.rise for piece in self.pieces if isinstance(piece, Image)), 0)


class TableCell(NamedTuple):
    pieces: tuple[Piece, ...]
    column: int
    columns: int = 1
    rows: int = 1


class Table(NamedTuple):
    rows: list[list[TableCell]]
    widths: list[float]  # of its columns
    wrapping: frozenset[int] = frozenset()  # the columns with a cell of several lines, which are not centred

    def width_of(self, cell: TableCell) -> float:
        return sum(self.widths[cell.column : cell.column + cell.columns])

    @property
    def is_short(self) -> bool:
        """Whether it should stay on one page."""
        return len(self.rows) <= SHORT_TABLE


Part = Paragraph | Table


def table_of(rows: list[list[TableCell]]) -> Table:
    """With columns as wide as their content. Where that is too wide, long cells give way, and pictures shrink."""
    wanted = [CELL_PADDING + 2] * max((cell.column + cell.columns for row in rows for cell in row), default=1)
    for cell in (cell for row in rows for cell in row):
        share = (min(CELL_SLACK * width_of(cell.pieces), TEXT_WIDTH) + CELL_PADDING) / cell.columns
        for column in range(cell.column, cell.column + cell.columns):
            wanted[column] = max(wanted[column], share)
    least = [min(width, SHORT_CELL, TEXT_WIDTH / len(wanted)) for width in wanted]
    given = min((TEXT_WIDTH - sum(least)) / (sum(wanted) - sum(least) or 1), 1)
    table = Table(rows, [low + given * (high - low) for low, high in zip(least, wanted, strict=True)])
    for row in rows:
        row[:] = [each._replace(pieces=fitted(each.pieces, table.width_of(each) - CELL_PADDING)) for each in row]
    cells = (cell for row in rows for cell in row)
    return table._replace(wrapping=frozenset(it.column for it in cells if width_of(it.pieces) > table.width_of(it)))


def fitted(pieces: Iterable[Piece], width: float) -> tuple[Piece, ...]:
    return tuple(piece.fitted(max(width, 1)) if isinstance(piece, Image) else piece for piece in pieces)


def width_of(pieces: Iterable[Piece]) -> float:
    """Roughly, in ems."""
    return sum(map(_width, pieces))


def height_of(part: Part) -> float:
    """Roughly, in ems."""
    if isinstance(part, Table):
        return 2 * len(part.rows)
    pictures = (piece.height / POINTS_PER_EM for piece in part.pieces if isinstance(piece, Image))
    return max(pictures, default=1.6 * (width_of(part.pieces) // TEXT_WIDTH + 1))


def _width(piece: Piece) -> float:
    match piece:
        case str(text) | Run(text):
            return sum(1 if east_asian_width(each) in "WFA" else 0.7 if each.isupper() else 0.47 for each in text)
        case Formula(tex):
            return formula_width(tex)
        case Blank(width) | Space(width):
            return width
        case Image():
            return piece.width / POINTS_PER_EM
    return 1
