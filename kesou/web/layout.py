"""A stored document's typed blocks as HTML, for cards, for copying and for the stored view."""

from collections.abc import Callable, Iterable
from html import escape
from typing import Literal, NamedTuple

from markupsafe import Markup

from kesou.search.elements import Group, Grouper, Kind, Place, Slot, cells_of, grid
from kesou.search.results import Highlights, StoredPage, StoredPassage
from kesou.search.typesetting import inline_html, spaces
from kesou.transforms.reading.blocks import Inline, Picture, Unread, with_offsets
from kesou.transforms.reading.shape import Placed
from kesou.web.links import is_web, link_to

SHEET_LENGTH = 30_000  # characters of stored text. A whole book's formulas would hold up server and browser.
SHORT_CELL = 8  # characters; a longer cell is not squeezed into a column of single characters
PIXELS_PER_POINT = 4 / 3


class Element(NamedTuple):
    """A `Group` of blocks, drawn."""

    kind: Kind
    start: int
    end: int
    page: int | None
    html: Markup
    figures: int  # that it shows
    missing: int  # the formulas, pictures and objects that it cannot show


class Layout:
    def __init__(
        self,
        document: StoredPage,
        marks: Highlights = (),
        with_pictures: bool = True,
        is_fetched: Callable[[str], bool] = lambda name: False,
    ) -> None:
        self._grouper, self._marks = Grouper(document, with_pictures, is_fetched), marks

    def between(self, start: int, end: int) -> list[Element]:
        """The elements of a stretch of the text."""
        return list(map(self._element, self._grouper.between(start, end)))

    def of_passage(self, passage: StoredPassage, *roles: str) -> list[Element]:
        ranges = (part for part in passage.ranges if part.role in roles)
        return list(map(self._element, self._grouper.of_passage(passage, ranges)))

    def scan_of(self, passage: StoredPassage) -> list[Element]:
        return list(map(self._element, self._grouper.scan_of(passage)))

    def _element(self, group: Group) -> Element:
        gaps = [inline for _, block in group.blocks for inline in block.inlines if isinstance(inline, Picture | Unread)]
        shown = sum(isinstance(inline, Picture) and self._grouper.can_show(inline) for inline in gaps)
        html = Markup(self._html(group))
        return Element(group.kind, group.start, group.end, group.page, html, shown, len(gaps) - shown)

    def _html(self, group: Group) -> str:
        blocks, first = group.blocks, group.blocks[0].block
        align = "" if group.align == "left" else group.align
        match group.kind:
            case "table":
                rows = "".join(f"<tr>{''.join(map(self._cell, row))}</tr>" for row in grid(blocks))
                return f'<div class="table"><table>{rows}</table></div>'
            case "figures":
                figures = (spaces(block.indent) + self._picture(block.pictures[0], "figure") for _, block in blocks)
                return f'<figure class="figures {align}">{"".join(figures)}</figure>'
            case "scan":
                return self._picture(first.pictures[0], "figure")
            case "options":
                options = self._grouper.options(blocks[0])
                return f'<p class="options">{" ".join(f"<span>{self._line(each)}</span>" for each in options)}</p>'
        tag, content = "h3" if group.kind == "heading" else "p", spaces(2).join(map(self._line, blocks))
        return f"<{tag}{align and f' class={align}'}>{spaces(first.indent)}{content}</{tag}>"

    def _line(self, placed: Placed) -> str:
        if placed.block.cells:
            return "<br>".join(filter(None, (self._inlines(cell.content, start) for start, cell in cells_of(placed))))
        return self._inlines(placed.block.inlines, placed.start)

    def _inlines(self, inlines: Iterable[Inline], start: int) -> str:
        return "".join(
            self._picture(inline, "inset")
            if isinstance(inline, Picture)
            else inline_html(inline, left, right, self._marks)
            for left, right, inline in with_offsets(inlines, start)
        )

    def _cell(self, slot: Slot) -> str:
        counts = {"colspan": slot.cell.columns, "rowspan": slot.rows}
        spans = "".join(f' {name}="{count}"' for name, count in counts.items() if count > 1)
        html = self._inlines(slot.cell.content, slot.start)
        return f"<td{spans}{' class=long' * (len(slot.cell.text) > SHORT_CELL)}>{html}</td>"

    def _picture(self, picture: Picture, role: Literal["figure", "inset"]) -> str:
        if not self._grouper.can_show(picture):
            if is_web(picture.address) and self._grouper.with_pictures:
                return f'<a class="unread" href="{escape(picture.address)}">图（在原网站）</a>'
            return '<span class="unread">图</span>'
        crop = picture.crop and ",".join(f"{number:g}" for number in picture.crop)
        address = escape(
            link_to("/picture", url=self._grouper.document.url, name=picture.name, crop=crop, shapes=picture.is_shapes)
        )
        sides = {"width": picture.width, "height": picture.height}
        size = "".join(
            f' {name}="{max(round(side * PIXELS_PER_POINT), 1)}"' for name, side in sides.items() if side > 0
        )
        if picture.is_shapes and not size:
            size = ' class="shapes"'
        image = f'<img src="{address}"{size} alt="插图" loading="lazy">'
        return f'<a class="{role}" href="{address}" title="看大图">{image}</a>'


def sheets_of(text: str) -> list[Place]:
    """The stretches that a long text is shown in, cut between lines."""
    sheets, start = [], 0
    while len(text) - start > SHEET_LENGTH:
        limit = start + SHEET_LENGTH
        end = text.rfind("\n", start + SHEET_LENGTH // 2, limit)
        sheets.append((start, limit if end < 0 else end))
        start = end + 1 or limit
    return [*sheets, (start, len(text))]
