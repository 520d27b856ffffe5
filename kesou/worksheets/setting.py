"""An excerpt as paragraphs and tables, with its pictures."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import TypeVar

from kesou.search.elements import Group, Grouper, cells_of, grid
from kesou.search.originals import IN_ENCLOSURE, Originals, UnscreenedError, WithheldError
from kesou.search.printed import drawing
from kesou.transforms.reading.blocks import Blank, Break, Inline, Picture, Space, Tab, Unread
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.printed.planning import Printed
from kesou.transforms.reading.shape import Placed
from kesou.transforms.text.problem_patterns import OPTION
from kesou.worksheets import renumbering
from kesou.worksheets.excerpts import Excerpt
from kesou.worksheets.paper import (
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
from kesou.worksheets.pictures import figure, slices

OPTION_GAP = 0.8  # ems that are kept free after an option
MIN_INK_SCALE = 0.84
NO_PICTURE = "［图无法显示］"

T = TypeVar("T")
Wait = Callable[[UnscreenedError], None]  # returns once the pictures have passed, or raises `WithheldError`


def screen_now(unscreened: UnscreenedError) -> None:
    while (verdict := unscreened.screen(60)) is None:
        pass
    if verdict:
        raise WithheldError(IN_ENCLOSURE)


class Setter:
    """Sets an excerpt: as it is printed if it is from a PDF or a scan, and otherwise from its blocks."""

    def __init__(self, originals: Originals, excerpt: Excerpt, role: Role, wait: Wait) -> None:
        self._originals, self._excerpt, self._role, self._wait = originals, excerpt, role, wait

    def parts(self, lead: float = 0) -> list[Part]:
        """`lead` is the room for words that will stand before its first line."""
        if not (ink := self._excerpt.printed()):
            return list(self._typed())
        width = TEXT_WIDTH - lead
        # Ink that is a little too wide is made smaller, which keeps its lines. Wider lines are broken anew.
        for limit in (None, width - 1):
            png = self._screened(partial(self._drawn, ink, limit))
            if images := png and slices(png, width, MIN_INK_SCALE if limit is None else 0):
                return [Paragraph("Ink", (image.fitted(width),)) for image in images]
        recovered = self._excerpt._replace(grouper=Grouper(self._excerpt.page, with_pictures=False))
        note = Paragraph("Note", ("［原样无法显示，以上是识别出的文字，请核对原件］",))
        return [*Setter(self._originals, recovered, self._role, self._wait)._typed(), note]

    def _drawn(self, ink: Printed, width: float | None) -> bytes | None:
        picture = drawing(self._originals, self._excerpt.page.url, ink, width=width)
        return picture and picture.png()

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
        return Paragraph(self._role, pieces, align=group.align, indent=min(group.blocks[0].block.indent, 2))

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
        url = self._excerpt.page.url
        file = self._originals.picture(url, picture.name, page) if self._grouper.can_show(picture) else None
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
