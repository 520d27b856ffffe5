"""The paragraph or table row that is being read, as typed content."""

import re
from dataclasses import dataclass, field
from itertools import groupby

from kesou.transforms.reading.blocks import Block, BlockType, Cell, Inline, Inlines, Run, Style

_CHINESE = re.compile("[⺀-鿿！-～]{2}")


@dataclass
class OpenCell:
    pieces: list[Inline] = field(default_factory=list)  # all its text is in runs, a token each
    columns: int = 1
    rows: int = 1


class Paragraph:
    def __init__(self) -> None:
        self.cells = [OpenCell()]
        self._has_space = False

    def space(self) -> None:
        self._has_space = True

    def write(self, piece: Inline, style: Style = Style.PLAIN) -> None:
        """A space counts only between two pieces, and not between Chinese characters."""
        piece, pieces = Run(piece, style) if isinstance(piece, str) else piece, self.cells[-1].pieces
        if self._has_space and pieces and not _CHINESE.fullmatch(_text(pieces[-1])[-1:] + piece.text[:1]):
            last = pieces[-1]
            pieces.append(Run(" ", style & last.style if isinstance(last, Run) else Style.PLAIN))
        pieces.append(piece)
        self._has_space = False

    def block(self, kind: BlockType, page: int | None, covered: dict[int, int]) -> Block:
        """`covered` has, for each column of the table, how many more rows a cell above reaches over."""
        if len(self.cells) == 1 and self.cells[0].columns == 1:
            return Block(_merged(self.cells[0].pieces), kind, page)
        cells, column = [], 0
        for cell in self.cells:
            is_covered = covered.get(column, 0) > 0 and not cell.pieces
            covered[column] = covered[column] - 1 if is_covered else cell.rows - 1
            cells.append(Cell(_merged(cell.pieces), cell.columns, 0 if is_covered else cell.rows))
            column += cell.columns
        return Block.of_cells(cells, page)


def _text(piece: Inline) -> str:
    return piece if isinstance(piece, str) else piece.text


def _merged(pieces: list[Inline]) -> Inlines:
    inlines: list[Inline] = []
    for style, group in groupby(pieces, lambda piece: piece.style if isinstance(piece, Run) else None):
        if style is None:
            inlines += group
        else:
            text = "".join(run.characters for run in group if isinstance(run, Run))
            text = text.replace("``", "“").replace("''", "”")
            inlines.append(Run(text, style) if style else text)
    return tuple(inlines)
