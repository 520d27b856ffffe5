"""A layout's lines as typed blocks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter

from turbohtml import Element

from kesou.transforms.reading.blocks import (
    Alignment,
    Block,
    BlockType,
    Break,
    Cell,
    Formula,
    Inline,
    Picture,
    Run,
    Style,
    Unread,
    text_of,
)
from kesou.transforms.reading.html.layout import LaidCell, Layout, Line, Mark
from kesou.transforms.reading.html.tex_source import STANDARD, Notation, unshielded

Pictures = Mapping[Element, Picture]

_style = cache(Style)
_range = itemgetter(0, 1)


def plain(line: str) -> str:
    """One line, such as a title, as finished text."""
    return text_of(_inlines([Line(line, [])], STANDARD, {})).strip()


def to_blocks(layout: Layout, numbers: Iterable[int], notation: Notation, pictures: Pictures) -> Iterator[Block]:
    """The lines with these numbers, and of the images those that have a picture."""
    # Neighbouring paragraphs are read together, since a formula may span them.
    for (kind, alignment, row), group in groupby(_placed(layout, numbers, pictures), itemgetter(0)):
        if kind == "row":
            yield Block.of_cells(_cell(cell, notation, pictures) for cell in layout.rows[row])
        else:
            yield from _blocks(_inlines([line for _, line in group], notation, pictures), kind, alignment)


def _placed(
    layout: Layout, numbers: Iterable[int], pictures: Pictures
) -> Iterator[tuple[tuple[BlockType, Alignment, int], Line]]:
    """The lines and the figures between them. Each has its type, its alignment and, if it stands alone, its number."""
    lines, marks, alignments, rows, headings = (
        layout.lines,
        layout.marks,
        layout.alignments,
        layout.rows,
        layout.headings,
    )
    figures = [figure for figure in reversed(layout.figures) if figure[1] in pictures]
    for number in numbers:
        while figures and figures[-1][0] <= number:
            yield ("picture", "left", 0), Line.of_figure(figures.pop()[1])
        kind: BlockType = "row" if number in rows else "heading" if number in headings else "paragraph"
        place = kind, alignments.get(number, "left"), 0 if kind == "paragraph" else number
        yield place, Line(lines[number], marks.get(number, []))
    yield from ((("picture", "left", 0), Line.of_figure(image)) for _, image in reversed(figures))


def _blocks(inlines: list[Inline], kind: BlockType, alignment: Alignment) -> Iterator[Block]:
    if kind == "picture":
        yield from (Block.of_picture(inline) for inline in inlines if isinstance(inline, Picture))
        return
    content: list[Inline] = []
    for inline in (*inlines, "\n"):
        if type(inline) is not str or "\n" not in inline:
            content.append(inline)
            continue
        first, *whole, last = inline.split("\n")
        if first:
            content.append(first)
        if len(content) > 1 or (content and type(content[0]) is not str):
            yield Block(tuple(content), kind, align=alignment)
        elif content:
            whole.insert(0, text_of(content))
        if alignment != "left":
            yield from (Block(line, kind, align=alignment) for line in whole)
        elif whole:
            yield Block("\n".join(filter(str.strip, whole)), kind)
        content = [last] if last else []


def _cell(cell: LaidCell, notation: Notation, pictures: Pictures) -> Cell:
    content: list[Inline] = []
    for inline in _inlines(cell.lines, notation, pictures):
        if type(inline) is str and "\n" in inline:
            content += [piece for line in inline.split("\n") for piece in (Break(), line) if piece][1:]
        else:
            content.append(inline)
    return Cell(tuple(content), cell.columns, cell.rows)


def _inlines(lines: Sequence[Line], notation: Notation, pictures: Pictures) -> list[Inline]:
    """The content of some lines. Its plain pieces have a line feed between one line's text and the next's."""
    marks: list[Mark] = []
    size = 0
    for line, own in lines:
        size += bool(line and size)
        if own:
            marks += [(size + start, size + end, typed) for start, end, typed in own] if size else own
        size += len(line)
    text = "\n".join([line for line, _ in lines if line])
    if written := list(notation.find_formulas(_without_formulas(text, marks))):
        marks = sorted([*marks, *((start, end, Formula(tex)) for start, end, tex in written)], key=_range)
    text = unshielded(text)

    inlines: list[Inline] = []
    done = style = style_end = 0
    for start, end, typed in (*marks, (size, size, 0)):
        if start > done:
            if style_end > done:
                inlines.append(Run(text[done : (done := min(style_end, start))], _style(style)))
            if start > done:
                inlines.append(text[done : (done := start)])
        if isinstance(typed, int):
            style, style_end = typed, end
        elif start == done:  # else it is inside a formula that the page spells out
            done = end
            if isinstance(typed, Formula):
                if tex := notation.expanded(typed.tex):
                    inlines.append(typed if tex is typed.tex else Formula(tex))
            elif isinstance(typed, Element):
                inlines += filter(None, (Unread(text[start:end]) if end > start else None, pictures.get(typed)))
            else:
                inlines.append(typed)
    return inlines


def _without_formulas(text: str, marks: list[Mark]) -> str:
    """The text with other signs in the place of the formulas that were read from its markup."""
    pieces: list[str] = []
    done = 0
    for start, end, typed in marks:
        if type(typed) is Formula:
            pieces += text[done:start], "\ufffc" * (end - start)
            done = end
    return "".join([*pieces, text[done:]])
