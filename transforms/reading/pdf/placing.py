"""A page's figures among its lines: each stands after the line that it belongs to, and keeps its labels."""

import re

from kesou.transforms.reading.blocks import Box
from kesou.transforms.reading.layout_params import LAYOUT
from kesou.transforms.reading.page_lines import WORD, Line, Page, Piece
from kesou.transforms.text.problem_patterns import LABEL

MAX_FIGURES = 200  # of one page; the rest are only named

_SIGN = re.compile("[一-鿿=＝<>≤≥，。；：？、,;:?⟦]|__|[(（]\\s*[)）]|^[(（)）.．]$")


def place_figures(page: Page, figures: list[tuple[Box, str | None]]) -> None:
    """`figures` has the box of each, and a bitmap's name."""
    large = [each for each in figures if min(each[0].width, each[0].height) >= LAYOUT.min_figure_points]
    kept: list[tuple[Box, str | None, list[Line]]] = []
    for number, (box, name) in enumerate(sorted(large, key=lambda each: (each[0].top, each[0].left))):
        inside = [line for line in page.lines if all(p.box and box.holds_middle_of(p.box) for p in line.pieces)]
        if number >= MAX_FIGURES or box.kind == "background" or _is_background(inside):
            kept += [(box._replace(kind="background"), name, [])] * bool(name)
            continue
        labels = [piece for line in page.lines for piece in line.pieces if _is_label(piece, box)]
        page.left_out += [piece._replace(box=None) for piece in labels]
        page.remove(labels)
        # Words in a figure are often text boxes, which are written before or after all else.
        words = [line for line in inside if line.pieces and not LABEL.match(line.text)]
        page.lines = [line for line in page.lines if all(line is not word for word in words)]
        # A bitmap keeps its own box, by which it is known again if it proves to be a watermark.
        kept.append((box if name else box.union(*(piece.box for piece in labels if piece.box)), name, words))
    for box, name, words in kept:
        place, box = _place(box, page.lines), rounded(box)
        figure = Line([Piece("", box.left, box.right)], (box.top + box.bottom) / 2, 0, box, name)
        page.lines[place:place] = [figure, *words]


def rounded(box: Box) -> Box:
    """As it is stored."""
    return Box(round(box.left, 1), round(box.top, 1), round(box.right, 1), round(box.bottom, 1), *box[4:])


def _is_background(inside: list[Line]) -> bool:
    """A frame around prose, a table with a diagonal in its corner, or a scan under its recognised text."""
    rows = sum(sum(any(map(str.isalnum, cell)) for cell in line.cells or ()) > 2 for line in inside)
    long = (piece for line in inside for piece in line.pieces if len(piece.text) > LAYOUT.min_wrapped_width)
    has_words = any(WORD.search(line.text) for line in inside)
    return (rows > 1 and has_words) or any(WORD.search(piece.text) for piece in long)


def _is_label(piece: Piece, figure: Box) -> bool:
    """Letters and numbers that mean nothing without the figure."""
    if not (box := piece.box) or max(figure.gaps_to(box)) > LAYOUT.label_distance * box.size:
        return False
    if WORD.search(piece.text) or _SIGN.search(piece.text) or (LABEL.match(piece.text) and piece.text[0] != "•"):
        return False
    return figure.holds_middle_of(box) or len(piece.text) <= LAYOUT.max_label_characters


def _place(figure: Box, lines: list[Line]) -> int:
    """After the first line that stands beside it, or else after the nearest above it."""
    below = figure.top + min(figure.height / 2, LAYOUT.min_figure_points)
    distances = [
        (below - line.y + max(0, figure.left - line.right) / 4, -index)
        for index, line in enumerate(lines, 1)
        if line.y <= below and line.left < figure.right and not _is_in_another_column(line, figure, lines[index:])
    ]
    if distances:
        return -min(distances)[1]
    # At the top of a column, it goes on from the column before.
    return next((index for index, line in enumerate(lines) if line.right > figure.left), len(lines))


def _is_in_another_column(line: Line, figure: Box, later: list[Line]) -> bool:
    """Whether a column begins between them."""
    return line.right < figure.left and any(
        line.right < other.left < figure.right and other.right - other.left > LAYOUT.min_wrapped_width * other.size > 0
        for other in later
    )
