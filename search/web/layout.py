"""A stored document's typed blocks as HTML, for cards, for copying and for the stored view."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import pairwise
from typing import Literal

from markupsafe import Markup

from kesou.search.printed import PRINTED_TYPES
from kesou.search.results import Highlights, StoredPage, StoredPassage
from kesou.search.web.links import is_web, link_to
from kesou.search.web.typesetting import inline_html, spaces
from kesou.transforms.reading.blocks import Block, Cell, Formula, Inline, Picture, Unread, with_offsets
from kesou.transforms.reading.formats import BINARY_TYPES
from kesou.transforms.reading.office import libreoffice
from kesou.transforms.reading.shape import Placed, Shape
from kesou.transforms.text.problem_patterns import NUMBER, OPTION

SHEET_LENGTH = 30_000  # characters of stored text. A whole book's formulas would hold up server and browser.
LONGEST_OPTIONS = 400  # characters of a line of options; a longer one explains them
MIN_NUMBERED_OPTIONS = 3
SHORT_CELL = 8  # characters; a longer cell is not squeezed into a column of single characters
PIXELS_PER_POINT = 4 / 3

Place = tuple[int, int]
Kind = Literal["heading", "paragraph", "options", "table", "figures", "scan"]


@dataclass
class Element:
    """A block, or the rows of a table, or figures that stand side by side."""

    kind: Kind
    start: int
    end: int
    page: int | None
    html: Markup = field(default_factory=Markup)
    figures: int = 0  # that it shows
    missing: int = 0  # the formulas, pictures and objects that it cannot show


class Layout:
    def __init__(
        self,
        document: StoredPage,
        marks: Highlights = (),
        with_pictures: bool = True,
        is_fetched: Callable[[str], bool] = lambda name: False,
    ) -> None:
        self._document, self._text, self._marks, self._with_pictures = document, document.text, marks, with_pictures
        self._is_fetched = is_fetched
        self._shape = Shape(document.text, document.shape)

    def between(self, start: int, end: int) -> list[Element]:
        """The elements of a stretch of the text."""
        return self._elements(self._shape.between(start, end))

    def of_passage(self, passage: StoredPassage, *roles: str) -> list[Element]:
        # A picture that opens a slide stands at the same place in the text as one that closes the slide before.
        is_paged = passage.type in ("slide", "page")
        return self._elements(
            placed
            for part in passage.ranges
            if part.role in roles
            for placed in self._shape.between(max(part.start - is_paged, 0), part.end)
            if (placed.block.page == passage.page or not is_paged) and not self._is_scan(placed.block)
        )

    def scan_of(self, passage: StoredPassage) -> list[Element]:
        """The page that a passage was read from by OCR, which alone shows its figures."""
        blocks = self._shape.on_pages({passage.page}) if self._document.filetype in PRINTED_TYPES else ()
        return self._elements(placed for placed in blocks if self._is_scan(placed.block))

    def _elements(self, blocks: Iterable[Placed]) -> list[Element]:
        groups: list[tuple[Element, list[Placed]]] = []
        for placed in blocks:
            start, block = placed
            if block.type == "drawing" or (block.type == "transcript" and self._with_pictures):
                continue
            element = Element(self._kind(placed), start, start + len(block.text), block.page)
            if groups and self._goes_on(groups[-1][0], element, block):
                groups[-1][0].end = element.end
                groups[-1][1].append(placed)
            else:
                groups.append((element, [placed]))
        for element, own in groups:
            element.html = Markup(self._html(element, own))
            for inline in (inline for _, block in own for inline in block.inlines):
                is_shown = isinstance(inline, Picture) and self._can_show(inline)
                element.figures += is_shown
                element.missing += isinstance(inline, Picture | Unread) and not is_shown
        return [element for element, _ in groups]

    def _kind(self, placed: Placed) -> Kind:
        start, block = placed
        if block.type == "picture":
            return "scan" if self._is_scan(block) else "figures"
        if len(self._options(placed)) > bool(block.cells):
            return "options"
        end = start + len(block.text)
        # Some cells of a row, such as one answer of a key, make no table.
        if block.cells and (
            start == end or not (self._text[start - 1 : start] + self._text[end : end + 1]).strip("\n")
        ):
            return "table"
        return "heading" if block.type == "heading" else "paragraph"

    def _goes_on(self, last: Element, element: Element, block: Block) -> bool:
        if (last.kind, last.page) != (element.kind, element.page):
            return False
        if element.kind == "paragraph":  # the rest of a line, of which an answer was left out
            return not block.cells and "\n" not in self._text[last.end : element.start] and last.end <= element.start
        return element.kind in ("table", "figures") and not block.opens_table and element.start - last.end <= 1

    def _html(self, element: Element, blocks: list[Placed]) -> str:
        first = blocks[0].block
        align = "" if first.align == "left" else first.align
        match element.kind:
            case "table":
                return f'<div class="table"><table>{self._rows(blocks)}</table></div>'
            case "figures":
                figures = (spaces(block.indent) + self._picture(block.pictures[0], "figure") for _, block in blocks)
                return f'<figure class="figures {align}">{"".join(figures)}</figure>'
            case "scan":
                return self._picture(first.pictures[0], "figure")
            case "options":
                parts = (part for place in self._options(blocks[0]) for part in self._shape.between(*place))
                options = (part for part in parts if part.block.text)
                return f'<p class="options">{" ".join(f"<span>{self._line(each)}</span>" for each in options)}</p>'
        # A web page or a LaTeX source sets such a formula apart, and an Office file says where it stands.
        if [type(inline) for inline in first.inlines] == [Formula] and self._document.filetype not in BINARY_TYPES:
            align = "center"
        tag, content = "h3" if element.kind == "heading" else "p", spaces(2).join(map(self._line, blocks))
        return f"<{tag}{align and f' class={align}'}>{spaces(first.indent)}{content}</{tag}>"

    def _line(self, placed: Placed) -> str:
        if placed.block.cells:
            return "<br>".join(html for _, html in self._cells(placed) if html)
        return self._inlines(placed.block.inlines, placed.start)

    def _inlines(self, inlines: Iterable[Inline], start: int) -> str:
        return "".join(
            self._picture(inline, "inset")
            if isinstance(inline, Picture)
            else inline_html(inline, left, right, self._marks)
            for left, right, inline in with_offsets(inlines, start)
        )

    def _cells(self, row: Placed) -> Iterator[tuple[Cell, str]]:
        start = row.start
        for cell in row.block.cells:
            yield cell, self._inlines(cell.content, start)
            start += len(cell.text) + 1

    def _rows(self, rows: Sequence[Placed]) -> str:
        """A covered place is drawn empty if the cell that covers it is out of range, and a short row is filled up."""
        filled: list[list[Place]] = [[] for _ in rows]  # each row's columns that cells have taken
        drawn: list[str] = []
        for number, row in enumerate(rows):
            column, cells = 0, []
            for cell, html in self._cells(row):
                if not cell.rows and any(left <= column < right for left, right in filled[number]):
                    column += cell.columns
                elif cell.columns:
                    height = min(max(cell.rows, 1), len(rows) - number)
                    for taken in filled[number : number + height]:
                        taken.append((column, column + cell.columns))
                    spans = (
                        f' {name}="{count}"'
                        for name, count in (("colspan", cell.columns), ("rowspan", height))
                        if count > 1
                    )
                    cells.append(f"<td{''.join(spans)}{' class=long' * (len(cell.text) > SHORT_CELL)}>{html}</td>")
                    column += cell.columns
            drawn.append("".join(cells))
        widths = [sum(right - left for left, right in taken) for taken in filled]
        widest = max(widths)
        return "".join(
            f"<tr>{cells}{f'<td colspan={widest - width}></td>' * (width < widest)}</tr>"
            for cells, width in zip(drawn, widths, strict=True)
        )

    def _picture(self, picture: Picture, role: Literal["figure", "inset"]) -> str:
        if not self._can_show(picture):
            if is_web(picture.address) and self._with_pictures:
                return f'<a class="unread" href="{escape(picture.address)}">图（在原网站）</a>'
            return '<span class="unread">图</span>'
        crop = picture.crop and ",".join(f"{number:g}" for number in picture.crop)
        address = escape(
            link_to("/picture", url=self._document.url, name=picture.name, crop=crop, shapes=picture.is_shapes)
        )
        sides = {"width": picture.width, "height": picture.height}
        size = "".join(
            f' {name}="{max(round(side * PIXELS_PER_POINT), 1)}"' for name, side in sides.items() if side > 0
        )
        if picture.is_shapes and not size:
            size = ' class="shapes"'
        image = f'<img src="{address}"{size} alt="插图" loading="lazy">'
        return f'<a class="{role}" href="{address}" title="看大图">{image}</a>'

    def _can_show(self, picture: Picture) -> bool:
        is_here = not picture.address or self._is_fetched(picture.name)
        return self._with_pictures and is_here and (not picture.is_shapes or bool(libreoffice.program()))

    def _is_scan(self, block: Block) -> bool:
        is_page = block.type == "picture" and all(box.kind == "scan" for box in block.boxes)
        return is_page and self._with_pictures and self._document.filetype in PRINTED_TYPES

    def _options(self, placed: Placed) -> list[Place]:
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


def sheets_of(text: str) -> list[Place]:
    """The stretches that a long text is shown in, cut between lines."""
    sheets, start = [], 0
    while len(text) - start > SHEET_LENGTH:
        limit = start + SHEET_LENGTH
        end = text.rfind("\n", start + SHEET_LENGTH // 2, limit)
        sheets.append((start, limit if end < 0 else end))
        start = end + 1 or limit
    return [*sheets, (start, len(text))]
