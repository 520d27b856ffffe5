"""An excerpt as paragraphs and tables, with its pictures."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import TypeVar

from kesou.search.elements import Group, Grouper, cells_of, grid
from kesou.search.originals import IN_ENCLOSURE, Originals, UnscreenedError, WithheldError
from kesou.search.printed import READERS, Drawing, draw_all, drawing
from kesou.transforms.reading.blocks import Blank, Break, Inline, Picture, Space, Tab, Unread
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.printed.model import Slice
from kesou.transforms.reading.shape import Placed
from kesou.transforms.text.problem_patterns import OPTION
from kesou.worksheets import renumbering
from kesou.worksheets.excerpts import Excerpt
from kesou.worksheets.paper import (
    NUMBER_WIDTH,
    TEXT_WIDTH,
    Image,
    Paragraph,
    Part,
    Piece,
    Role,
    TableCell,
    fitted,
    table_of,
    width_of,
)
from kesou.worksheets.pictures import figure, ink

OPTION_GAP = 0.8  # ems that are kept free after an option
INK_MARGIN = 0.1  # ems of white beside a slice
BATCH = 8  # excerpts in one call to a reader, whose time and memory are limited
NO_INK = "［原样无法显示，以上是识别出的文字，请核对原件］"
NO_PICTURE = "［图无法显示］"

T = TypeVar("T")
Wait = Callable[[UnscreenedError], None]  # returns once the pictures have passed, or raises `WithheldError`


def screen_now(unscreened: UnscreenedError) -> None:
    while (verdict := unscreened.screen(60)) is None:
        pass
    if verdict:
        raise WithheldError(IN_ENCLOSURE)


class Setter:
    """Sets an excerpt: as it is printed if it is from a PDF or a scan, and otherwise from its blocks.

    `number` and `words` stand before its first line. It has its `parts` once `set_all` has run.
    """

    def __init__(
        self, originals: Originals, wait: Wait, excerpt: Excerpt, role: Role, words: str = "", number: str = ""
    ) -> None:
        self._originals, self._wait, self._excerpt, self._role = originals, wait, excerpt, role
        self._words, self._number, self._printed = words, number, excerpt.printed()
        self._width = TEXT_WIDTH - width_of([words])
        self.url = excerpt.page.url
        self.parts: list[Part] = []

    def drawing(self) -> Drawing | None:
        if not self._printed:
            return None
        plan = self._printed.plan(width=self._width - INK_MARGIN, is_sliced=True)
        return self._screened(partial(drawing, self._originals, self.url, plan))

    def set(self, slices: Sequence[Slice]) -> None:
        if slices:
            self.parts = [Paragraph("Ink", (ink(each).fitted(self._width),)) for each in slices]
        elif self._printed:
            self._excerpt = self._excerpt._replace(grouper=Grouper(self._excerpt.page, with_pictures=False))
            self.parts = [*self._typed(), Paragraph("Note", (NO_INK,))]
        else:
            self.parts = list(self._typed())
        if self._words or self._number:
            self.parts[:1] = self._led(*self.parts[:1])

    def _led(self, first: Part | None = None) -> list[Part]:
        """Before a table or a figure, the number and words have a line of their own."""
        words, number = (self._words,) * bool(self._words), self._number
        if isinstance(first, Paragraph) and first.role != "Figure" and not (words and first.role == "Options"):
            first = first._replace(pieces=(*words, *first.pieces), align="left", indent=0)
            return [first._replace(number=number, opens_problem=bool(number))]
        line = Paragraph(self._role, words, number, keeps_with_next=True, opens_problem=bool(number))
        return [line, first] if first else [line]

    def _typed(self) -> Iterator[Part]:
        groups = self._excerpt.groups()
        for are_options, alike in groupby(groups, lambda group: group.kind == "options" and self._role == "Problem"):
            if are_options:
                yield from self._options([each for group in alike for each in self._grouper.options(group.blocks[0])])
            else:
                yield from (part for group in alike if (part := self._part(group)))

    def _part(self, group: Group) -> Part | None:
        if group.kind == "table":
            rows = [
                [
                    TableCell(self._pieces(it.cell.content, it.start, group.page), it.column, it.cell.columns, it.rows)
                    for it in row
                ]
                for row in grid(group.blocks)
            ]
            return table_of(rows) if any(rows) else None
        between = Space(1 if group.kind == "figures" else 2)
        pieces = fitted([piece for placed in group.blocks for piece in (between, *self._line(placed))][1:], TEXT_WIDTH)
        if all(isinstance(piece, Space | Tab) or (isinstance(piece, str) and piece.isspace()) for piece in pieces):
            return None
        if group.kind == "figures":
            return Paragraph("Figure", pieces, align="center")
        indent = NUMBER_WIDTH if self._excerpt.is_retyped else min(group.blocks[0].block.indent, 2)  # in line with ink
        return Paragraph(self._role, pieces, align=group.align, indent=indent)

    def _options(self, placed: list[Placed]) -> Iterator[Paragraph]:
        """In four, two or one columns, as they fit. A letter A begins another question's."""
        questions: list[list[tuple[Piece, ...]]] = []
        for each in placed:
            label = OPTION.match(each.block.text)
            if not questions or (label and label["letter"] in "AＡ"):
                questions.append([])
            pieces = (Space(1) if isinstance(piece, Tab | Break) else piece for piece in self._line(each))
            questions[-1].append(fitted(pieces, TEXT_WIDTH - 2))
        for options in questions:
            widest = max(map(width_of, options)) + OPTION_GAP
            columns = next(count for count in (4, 2, 1) if count == 1 or widest <= TEXT_WIDTH / count)
            for first in range(0, len(options), columns):
                row = [piece for option in options[first : first + columns] for piece in (Tab(), *option)]
                yield Paragraph("Options", tuple(row[1:]), columns=columns)

    def _line(self, placed: Placed) -> tuple[Piece, ...]:
        if not placed.block.cells:
            return self._pieces(placed.block.inlines, placed.start, placed.block.page)
        cells = (self._pieces(cell.content, start, placed.block.page) for start, cell in cells_of(placed))
        return tuple(piece for cell in cells if cell for piece in (Break(), *cell))[1:]

    def _pieces(self, inlines: Sequence[Inline], start: int, page: int | None) -> tuple[Piece, ...]:
        return tuple(self._piece(inline, page) for inline in renumbering.edited(inlines, start, self._excerpt.edits))

    def _piece(self, inline: Inline, page: int | None) -> Piece:
        if isinstance(inline, Unread):
            return f"［{inline.text[1:-1]}无法显示］"
        if isinstance(inline, Blank | Space):
            return type(inline)(min(inline.width, TEXT_WIDTH - 1))
        if not isinstance(inline, Picture):
            return inline
        return self._screened(partial(self._figure, inline, page)) or NO_PICTURE

    def _figure(self, picture: Picture, page: int | None) -> Image | None:
        file = self._originals.picture(self.url, picture.name, page) if self._grouper.can_show(picture) else None
        return file and figure(file.body, picture)

    def _screened(self, get: Callable[[], T]) -> T | None:
        """None if it is withheld or damaged."""
        with suppress(WithheldError, UnreadableError):
            try:
                return get()
            except UnscreenedError as unscreened:
                self._wait(unscreened)
            return get()
        return None

    @property
    def _grouper(self) -> Grouper:
        return self._excerpt.grouper


def set_all(setters: Iterable[Setter]) -> None:
    """Those of one file are drawn together, since they share its fonts and pages."""
    by_file = defaultdict(list)
    for setter in setters:
        by_file[setter.url].append(setter)
    batches = [own[first : first + BATCH] for own in by_file.values() for first in range(0, len(own), BATCH)]
    # Once one has failed, as when the screening takes too long, the others do not wait their turns.
    with ThreadPoolExecutor(READERS, "worksheet") as threads:
        list(threads.map(_set_batch, sorted(batches, key=len, reverse=True)))


def _set_batch(setters: list[Setter]) -> None:
    drawings, drawn = {setter: own for setter in setters if (own := setter.drawing())}, {}
    with suppress(UnreadableError):
        drawn = dict(zip(drawings, draw_all(list(drawings.values())), strict=True)) if drawings else {}
    for setter in setters:
        setter.set(drawn.get(setter, ()))
