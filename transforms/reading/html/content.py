"""A layout's lines as typed blocks."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from operator import itemgetter

from msgspec.structs import replace
from turbohtml import Element

from kesou.transforms.reading.blocks import (
    Block,
    BlockType,
    Break,
    Cell,
    Formula,
    Inline,
    Inlines,
    Picture,
    Run,
    Style,
    Unread,
    text_of,
)
from kesou.transforms.reading.html.layout import LaidCell, Layout, Line, Mark
from kesou.transforms.reading.html.tex_source import STANDARD, Notation, unshielded

Pictures = Mapping[Element, Picture]

# What may begin a formula, or stands for such a sign.
_SIGNS = re.compile("[$\\\\`\ufdd0-\ufdd4]")
_FILLER = "\ufffc"
_style = cache(Style)
_range = itemgetter(0, 1)


def plain(line: str) -> str:
    """One line, such as a title, as finished text."""
    return text_of(_inlines([(line, ())], STANDARD, {})).strip()


def to_blocks(layout: Layout, numbers: Iterable[int], notation: Notation, pictures: Pictures) -> Iterator[Block]:
    """The lines with these numbers, and of the images those that have a picture."""
    lines, marks = layout.lines, layout.marks
    figures = [(number, pictures[image]) for number, image in reversed(layout.figures) if image in pictures]
    apart = {*layout.rows, *layout.headings, *layout.alignments}
    # Neighbouring paragraphs are read together, since a formula may span them.
    paragraphs: list[Line] = []
    for number in numbers:
        if number in apart or (figures and figures[-1][0] <= number):
            yield from _blocks(paragraphs, notation, pictures)
            paragraphs = []
            while figures and figures[-1][0] <= number:
                yield Block.of_picture(figures.pop()[1])
        line = lines[number], marks.get(number, ())
        if number not in apart:
            paragraphs.append(line)
        elif number in layout.rows:
            cells = tuple([_cell(cell, notation, pictures) for cell in layout.rows[number]])
            yield Block("", "row", None, cells, opens_table=number in layout.first_rows and number - 1 in layout.rows)
        else:
            kind: BlockType = "heading" if number in layout.headings else "paragraph"
            content = _content(_inlines([line], notation, pictures))
            yield Block(content, kind, align=layout.alignments.get(number, "left"))
    yield from _blocks(paragraphs, notation, pictures)
    yield from (Block.of_picture(picture) for _, picture in reversed(figures))


def _content(inlines: list[Inline]) -> str | Inlines:
    return inlines[0] if len(inlines) == 1 and isinstance(inlines[0], str) else tuple(inlines)


def _blocks(lines: list[Line], notation: Notation, pictures: Pictures) -> Iterator[Block]:
    """A paragraph for each line, but one for several in a row that are only text."""
    content: list[Inline] = []
    for inline in (*_inlines(lines, notation, pictures), "\n") if lines else ():
        if type(inline) is not str or "\n" not in inline:
            content.append(inline)
            continue
        text, _, opening = inline.rpartition("\n")
        if content:
            closing, _, text = text.partition("\n")
            yield Block(_content([*content, closing] if closing else content))
        if text := text.strip(" \n"):
            yield Block(text)
        content = [opening] if opening else []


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
    if len(lines) == 1 and not lines[0][1] and not _SIGNS.search(text := lines[0][0]):
        return [text]
    marks: list[Mark] = []
    size = 0
    for line, own in lines:
        size += bool(line and size)
        if own:
            marks += [(size + start, size + end, typed) for start, end, typed in own] if size else own
        size += len(line)
    text = "\n".join([line for line, _ in lines if line])
    if written := [
        found for found in notation.find_formulas(_without_formulas(text, marks)) if _FILLER not in found[2]
    ]:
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
                if tex := notation.expanded(typed.tex) if notation.macros else typed.tex:
                    inlines.append(typed if tex is typed.tex else Formula(tex))
            elif isinstance(typed, Element):
                inlines += _image(pictures.get(typed), text[start:end])
            else:
                inlines.append(typed)
    return inlines


def _image(picture: Picture | None, mark: str) -> list[Inline]:
    """An image that stands for a formula has a mark in the text."""
    if picture is None:
        return [Unread(mark)] if mark else []
    return [replace(picture, is_word=True, mark=mark) if mark else picture]


def _without_formulas(text: str, marks: list[Mark]) -> str:
    """The text with other signs in the place of the formulas that were read from its markup."""
    pieces: list[str] = []
    done = 0
    for start, end, typed in marks:
        if type(typed) is Formula:
            pieces += text[done:start], _FILLER * (end - start)
            done = end
    return "".join([*pieces, text[done:]])
