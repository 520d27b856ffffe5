"""The rows of a page's tables. One that holds data becomes a line; one that lays out the page does not."""

from itertools import pairwise
from typing import NamedTuple

import msgspec
from turbohtml import Element

from kesou.transforms.reading.html.layout import LaidCell, Layout, Line, figure_line


class TableRules(NamedTuple):
    """A cell with more lines, or with several lines and more characters, holds paragraphs or a part of the page."""

    cell_lines: int = 3
    cell_characters: int = 120
    span: int = 100  # no cell spans more rows or columns


TABLES = TableRules()


class _OpenRow(msgspec.Struct):
    cells: list[Element]
    ends: list[tuple[int, int]]  # how many lines and figures there were at its start, and after each cell


class Tables:
    """It is told of each row and cell while a layout is being made."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._lines = layout, layout.lines
        self._rows = [_OpenRow([], [])]  # the first takes the cells that stand in no row
        # For each group of rows, the cells that reach into the next row, by their first column.
        self._covering: dict[object, dict[int, LaidCell]] = {}

    def open_row(self) -> None:
        self._rows.append(_OpenRow([], [(len(self._lines), len(self._layout.figures))]))

    def close_cell(self, cell: Element) -> None:
        self._rows[-1].cells.append(cell)
        self._rows[-1].ends.append((len(self._lines), len(self._layout.figures)))

    def close_row(self, node: Element) -> None:
        """Make one line of the table row that has just been laid out. Word puts a paragraph in every cell."""
        row = self._rows.pop()
        layout, lines, start = self._layout, self._lines, row.ends[0][0]
        above = self._covering.pop(node.parent, None)
        sizes = [last - first for (first, _), (last, _) in pairwise(row.ends)]
        filled = len(sizes) - sizes.count(0)
        # A row with one text is a part of the page, unless it carries on a table.
        if filled < (2 if above is None else 1) or not self._fits_on_a_line(row):
            return
        cells, self._covering[node.parent] = _with_covered_places(self._laid_cells(row), above or {})
        numbers = range(start, len(lines))
        texts = [" ".join([text for text, _ in cell.lines if text]) for cell in cells]
        lines[start:] = ["\t".join(texts).rstrip("\t")]
        layout.linked[start:] = [sum(layout.linked[start:])]
        layout.rows[start] = cells
        if above is None and not node.matches(":is(thead, tbody) ~ * > tr"):
            layout.first_rows.add(start)
        if filled > 1:
            layout.data.add(start)
        layout.loose.difference_update(numbers)
        for number in numbers:
            layout.alignments.pop(number, None)
            if number in layout.targets:
                layout.targets[start] = layout.targets.pop(number)
        for ranges in (layout.blocks, layout.elements):
            while ranges and ranges[-1][0] >= start:
                ranges.pop()
        for index in range(len(layout.media) - 1, -1, -1):
            if layout.media[index][0] <= start:
                break
            layout.media[index] = (start, layout.media[index][1])

    def _fits_on_a_line(self, row: _OpenRow) -> bool:
        layout, numbers = self._layout, range(row.ends[0][0], len(self._lines))
        if row.ends[-1][0] != numbers.stop:
            return False
        for (first, _), (last, _) in pairwise(row.ends) if len(numbers) > 1 else ():
            if last - first > TABLES.cell_lines:
                return False
            if last - first > 1 and sum(map(len, self._lines[first:last])) > TABLES.cell_characters:
                return False
        # Several `div`s in a cell are a part of the page, such as a post under its time.
        if len(numbers) > len(row.cells) and len(layout.loose.intersection(numbers)) > len(row.cells):
            return False
        return all(taken.isdisjoint(numbers) for taken in (layout.data, layout.headings.keys(), layout.rows.keys()))

    def _laid_cells(self, row: _OpenRow) -> list[LaidCell]:
        """The row's cells, which take their marks and figures out of the layout."""
        layout, cells = self._layout, []
        for node, ((first, first_figure), (last, last_figure)) in zip(row.cells, pairwise(row.ends), strict=True):
            lines: list[Line] = [(self._lines[number], layout.marks.pop(number, ())) for number in range(first, last)]
            for number, image in reversed(layout.figures[first_figure:last_figure]):
                lines.insert(number - first, figure_line(image))
            cells.append(LaidCell(lines, _span(node.attr("colspan")), _span(node.attr("rowspan"))))
        del layout.figures[row.ends[0][1] :]
        return cells


def _span(stated: str | None) -> int:
    return min(int(stated[:4]) or 1, TABLES.span) if stated and stated.isdecimal() else 1


def _with_covered_places(own: list[LaidCell], above: dict[int, LaidCell]) -> tuple[list[LaidCell], dict[int, LaidCell]]:
    """A row with a place for each cell that reaches into it from above, and the cells that reach on, by column."""
    cells, below, column, waiting = [], {}, 0, own[::-1]
    while waiting or column in above:
        cell = above.get(column) or waiting.pop()
        cells.append(LaidCell([], cell.columns, 0) if column in above else cell)
        if cell.rows > 1:
            below[column] = LaidCell([], cell.columns, cell.rows - 1)
        column += cell.columns
    return cells, below
