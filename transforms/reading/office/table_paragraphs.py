"""Tables in doc and RTF files, where they are only paragraphs that state their depth and may end a cell or a row."""

from collections.abc import Sequence

from kesou.transforms.reading.blocks import Block
from kesou.transforms.reading.office.composer import Composer
from kesou.transforms.reading.office.tables import Merge


class Tables:
    def __init__(self, composer: Composer) -> None:
        self._composer = composer
        self._rows: list[list[list[Block]]] = []  # the open row at each depth; its last cell is open

    def enter(self, depth: int) -> None:
        """Before each paragraph."""
        self._set_depth(depth)
        self._composer.end_table()

    def _set_depth(self, depth: int, merges: Sequence[Merge] = ()) -> None:
        while len(self._rows) < depth:
            self._composer.end_paragraph()
            self._rows.append([self._composer.begin_story()])
        while len(self._rows) > depth:
            self._composer.end_story()
            *cells, unended = self._rows.pop()
            self._composer.add_row(cells, merges if len(self._rows) == depth else ())
            self._composer.add_blocks(unended)

    def end_cell(self) -> None:
        if self._rows:
            self._composer.end_story()
            self._rows[-1].append(self._composer.begin_story())

    def end_row(self, depth: int, merges: Sequence[Merge]) -> None:
        self._set_depth(max(0, min(depth - 1, len(self._rows))), merges)
