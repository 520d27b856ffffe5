"""A table's rows from the blocks of its cells, and the spans of the cells that are merged."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from kesou.transforms.reading.blocks import Block, Break, Cell, Inline, Picture, Space, Tab

# A cell with several paragraphs and more text than this is a frame for a page's text, as in a lesson plan.
MAX_CELL_CHARACTERS = 120


class Merge(NamedTuple):
    """How a cell stands in its table."""

    width: int = 1  # in any unit that the whole table uses
    rows: int = 1  # 0 if it goes on from the cell above


def row_blocks(cells: Sequence[Sequence[Block]], merges: Sequence[Merge], page: int | None) -> list[Block]:
    """One row or, of a row that only frames text, pictures or another table, what it holds."""
    texts = [[text for block in cell if (text := block.text)] for cell in cells]
    blocks = [block for cell in cells for block in cell]
    is_frame = any(len(own) > 1 and (len(cells) == 1 or sum(map(len, own)) > MAX_CELL_CHARACTERS) for own in texts)
    if is_frame or (len(cells) < 2 and not any(texts)) or any(block.type == "row" for block in blocks):
        return blocks
    merges = [*merges, *[Merge()] * len(cells)]
    row = (
        # A cell that is only pictures keeps their places in the row's text.
        Cell(tuple(_content(cell, are_pictures_words=any(texts) and not own)), max(merge.width, 1), merge.rows)
        for cell, own, merge in zip(cells, texts, merges, strict=False)
    )
    return [Block.of_cells(row, blocks[0].page if blocks else page)]


def _content(blocks: Sequence[Block], are_pictures_words: bool) -> Iterator[Inline]:
    has_text = False
    for block in blocks:
        if block.text:
            yield from [Break()] * has_text
            has_text = True
        for inline in block.inlines:
            if isinstance(inline, Picture) and are_pictures_words:
                inline = replace(inline, is_word=True)
            yield Space() if isinstance(inline, Tab) else inline


def with_spans(blocks: list[Block]) -> list[Block]:
    """Each cell's width becomes a count of columns, and the first of the cells that are merged down counts its rows."""
    done: list[Block] = []
    table: list[Block] = []
    for block in (*blocks, Block()):
        if table and (not block.cells or block.opens_table):
            done += _spanned(table)
            table = []
        (table if block.cells else done).append(block)
    return done[:-1]


def _spanned(table: list[Block]) -> list[Block]:
    shapes = {(cell.columns, cell.rows) for row in table for cell in row.cells}
    if shapes == {(1, 1)} or any(rows > 1 or not columns for columns, rows in shapes):  # the file gave them
        return table
    edges = [list(accumulate((cell.columns for cell in row.cells), initial=0)) for row in table]
    column_at = {edge: number for number, edge in enumerate(sorted({edge for own in edges for edge in own}))}
    rows: list[list[Cell]] = []
    above: dict[tuple[int, int], tuple[list[Cell], int]] = {}  # by its edges, where each cell of the last row began
    for row, own in zip(table, edges, strict=True):
        cells: list[Cell] = []
        starts = {}
        for cell, left, right in zip(row.cells, own, own[1:], strict=False):
            is_covered = not (cell.rows or cell.content) and (left, right) in above
            first, at = starts[left, right] = above[left, right] if is_covered else (cells, len(cells))
            cells.append(Cell(cell.content, column_at[right] - column_at[left], 0 if is_covered else 1))
            if is_covered:
                first[at] = replace(first[at], rows=first[at].rows + 1)
        rows.append(cells)
        above = starts
    return [row._replace(cells=tuple(cells)) for row, cells in zip(table, rows, strict=True)]
