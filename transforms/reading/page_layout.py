"""A document's pages of lines, to paragraphs, headings and table rows with their boxes. PDFs and OCR share this."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from kesou.transforms.reading.blocks import Block, BlockType, Box, Cell, Picture
from kesou.transforms.reading.layout_params import LAYOUT
from kesou.transforms.reading.linear import inlines_of
from kesou.transforms.reading.page_furniture import drop_furniture, drop_running_heads
from kesou.transforms.reading.page_lines import IDEOGRAPH, WORD, Line, Page, Piece, usual_size
from kesou.transforms.text.problem_patterns import LABEL

_CLAUSE = re.compile(r"[^\s，。；：？！、,;:?!]+[，。；：？！、,;:?!”’）)]*")
_BROKEN_WORD = re.compile(r"[A-Za-z]-$")
# A hyphen after these is the word's own, and so is one in a word that has another.
_COMPOUND = re.compile(
    r"(?i)(?:-[a-z]+|\b(?:well|self|half|ill|all|non|high|long|short|world|good|hard|middle|second|first"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty))-$"
)


def lay_out(pages: Sequence[Page], is_paged: bool = True) -> list[list[Block]]:
    """The blocks of each page. `is_paged` says that they are whole pages in order, and not loose pictures."""
    for page in pages:
        drop_furniture(page)
    if is_paged:
        drop_running_heads(pages)
        for page, following in pairwise(pages):
            _carry_over(page, following)
    size = usual_size(pages)
    return [list(_blocks(page, size if is_paged else usual_size([page]))) for page in pages]


def _blocks(page: Page, body_size: float) -> Iterator[Block]:
    """Lines that only broke at the margin are joined, since the break may fall inside a word."""
    if boxes := tuple(piece.box for piece in page.left_out if piece.box):
        yield Block("", "drawing", page.number, boxes=boxes)
    lines: list[Line] = []
    figures: list[Block] = []
    kind: BlockType = "paragraph"
    for index, line in enumerate(page.lines):
        if line.figure:
            figures.append(_figure_block(line.figure, line.picture, page.number))
            continue
        if not (lines and kind == "paragraph" and _continues(lines[-1], line, _around(page, index))):
            yield from [_text_block(lines, kind, page.number)] if lines else ()
            yield from figures
            lines, figures, kind = [], [], _block_type(line, body_size)
        lines.append(line)
    yield from [_text_block(lines, kind, page.number)] if lines else ()
    yield from figures


def _around(page: Page, index: int) -> list[Line]:
    return page.lines[max(0, index - 6) : index + 5]


def _figure_block(box: Box, name: str | None, page: int | None) -> Block:
    if not name:
        return Block("", "drawing", page, boxes=(box,))
    return Block.of_picture(Picture(name, round(box.width, 1), round(box.height, 1)), page, (box,))


def _text_block(lines: list[Line], kind: BlockType, page: int | None) -> Block:
    text = ""
    boxes: list[Box] = []

    def add(more: str, pieces: list[Piece]) -> None:
        nonlocal text
        if _BROKEN_WORD.search(text[-2:]) and more[0].isalpha():
            if more[0].islower() and not _COMPOUND.search(text[-40:]):
                text = text[:-1]
                boxes[-1:] = [box._replace(steps=box.steps[:-1]) for box in boxes[-1:]]
        elif text and text[-1].isascii() and more[0].isascii():
            text += " "
        place, text = len(text), text + more
        for piece in pieces:
            place = text.index(piece.text, place) + len(piece.text)
            boxes.extend([piece.box._replace(start=place - len(piece.text))] if piece.box else ())

    for line in lines:
        add(line.text, line.pieces)
        if line.carried:
            add(line.carried.text, [line.carried])
    if cells := lines[0].cells:
        return Block.of_cells([Cell(Block(inlines_of(cell)).inlines) for cell in cells], page, tuple(boxes))
    return Block(inlines_of(text), kind, page, boxes=tuple(boxes))


def _carry_over(page: Page, following: Page) -> None:
    """A word that a page's end breaks is made whole on that page, with the rest of its clause."""
    before, after = ([line for line in each.lines if not line.figure] for each in (page, following))
    if not (before and after) or before[-1].cells:
        return
    last, first = before[-1], after[0]
    is_broken = _BROKEN_WORD.search(last.text) or (IDEOGRAPH.match(last.text[-1]) and IDEOGRAPH.match(first.text))
    piece, goes_on = first.pieces[0], is_broken and _may_go_on(last, first) and _is_full(last, page.lines[-7:])
    if goes_on and (rest := _CLAUSE.match(piece.text)):
        carried = piece.cut(0, rest.end())
        last.carried = carried._replace(box=carried.box and carried.box._replace(page=following.number))
        if remainder := piece.text[rest.end() :].lstrip():
            first.pieces[0] = piece.cut(len(piece.text) - len(remainder), len(piece.text))
        else:
            following.remove([piece])


def _block_type(line: Line, body_size: float) -> BlockType:
    if line.cells:
        return "row"
    is_large = line.size > LAYOUT.heading_scale * body_size and len(line.text) < LAYOUT.max_heading_characters
    return "heading" if is_large and WORD.search(line.text) else "paragraph"


def _continues(above: Line, line: Line, nearby: list[Line]) -> bool:
    size = above.size
    is_below = 0 < line.y - above.y < LAYOUT.max_line_pitch * size
    if max(above.right - above.left, line.right - line.left, abs(above.left - line.left)) < 1.5 * size:
        is_downwards = IDEOGRAPH.fullmatch(above.text) and IDEOGRAPH.match(line.text)
        return bool(is_downwards and is_below and _may_go_on(above, line))
    is_next_line = is_below and abs(line.left - above.left) <= LAYOUT.max_indent * size
    is_next_column = line.y < above.y - LAYOUT.min_wrapped_width * size and line.left > above.right
    return (is_next_line or is_next_column) and _may_go_on(above, line) and _is_full(above, nearby)


def _may_go_on(above: Line, line: Line) -> bool:
    is_alike = not line.cells and len(above.pieces) <= 3 and abs(above.size - line.size) <= 0.2 * above.size
    return is_alike and above.text[-1] not in "。？！.?!;；:：{}" and not LABEL.match(line.text)


def _is_full(line: Line, nearby: list[Line]) -> bool:
    """Whether it reaches the margin, or a figure that the text flows around."""
    size, slack = line.size, LAYOUT.margin_slack * line.size
    if line.right - line.left < LAYOUT.min_wrapped_width * size:
        return False
    figures = (other.figure for other in nearby if other.figure)
    if any(box.top < line.y < box.bottom + 2 * size and 0 < box.left - line.right < 1.5 * slack for box in figures):
        return True
    # The margin is where the lines of this column end, but for one that may run over.
    ends = sorted(other.right for other in (line, *nearby) if abs(other.left - line.left) < 4 * size)
    return line.right > ends[-2 if len(ends) > 5 else -1] - slack
