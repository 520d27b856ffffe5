"""Blocks as they are stored: a plain text, and a *shape* that gives its ranges their types.

The shape is JSON and holds lengths in place of the author's words. So the text is stored once, and masking characters
of the text masks them in the blocks. Neighbouring blocks that are only text share one record.
"""

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import msgspec

from kesou.transforms.reading.blocks import (
    Alignment,
    Block,
    BlockType,
    Box,
    Cell,
    Formula,
    Inline,
    Inlines,
    Picture,
    Run,
    Style,
    Symbol,
)

_SCRIPTS = (Style.SUPERSCRIPT | Style.SUBSCRIPT).value
_FORMULA = -1
_NULL = msgspec.Raw(b"null")

# A length of plain text; a length with its style or `_FORMULA`; or a symbol as it is.
_Piece = int | tuple[int, int] | Symbol


class _Detail(msgspec.Struct, omit_defaults=True):
    pieces: Sequence[_Piece] = ()  # none if the block is only text
    cells: Sequence[tuple[Sequence[_Piece], int, int]] = ()
    align: Alignment = "left"
    indent: float = 0
    boxes: tuple[Box, ...] = ()
    opens_table: bool = False


class _Record(msgspec.Struct, array_like=True):
    """One block or, if it has no detail, a block for each line."""

    start: int
    end: int
    type: BlockType = "paragraph"
    page: int | None = None
    detail: msgspec.Raw = _NULL  # decoded only when its block is asked for


class Span(msgspec.Struct):
    """An outline of the blocks, for code that needs no more. Neighbouring paragraphs or rows share one."""

    start: int
    end: int
    type: BlockType = "paragraph"
    page: int | None = None
    picture: str | None = None


class Placed(NamedTuple):
    start: int  # where the block's text begins in the document's
    block: Block


_encode = msgspec.json.Encoder().encode
_RECORDS = msgspec.json.Decoder(list[_Record])
_DETAIL = msgspec.json.Decoder(_Detail)
_NO_DETAIL = Block()[3:]


def flatten(blocks: Iterable[Block]) -> tuple[str, str, list[Span]]:
    """The text, a block a line, with its shape and its spans. A block with no text is at the last line's end."""
    lines: list[str] = []
    records: list[_Record] = []
    spans: list[Span] = []
    end = 0
    for block in blocks:
        is_plain = isinstance(block.content, str) and block[3:] == _NO_DETAIL
        text, kind, page = block.text, block.type, block.page
        pictures = () if is_plain else block.pictures
        if not (text or pictures or block.cells or block.boxes):
            continue
        start = end + bool(text and lines)
        end = start + len(text)
        last = records[-1] if records else None
        if is_plain and last and last.detail is _NULL and (last.type, last.page) == (kind, page):
            last.end = end
        else:
            records.append(_Record(start, end, kind, page))
            if not is_plain:
                records[-1].detail = msgspec.Raw(_encode(_detail(block)))
        if text:
            lines.append(text)
            if spans and kind != "heading" and (spans[-1].type, spans[-1].page) == (kind, page):
                spans[-1].end = end
            else:
                spans.append(Span(start, end, kind, page))
        spans += [Span(end, end, "picture", page, picture.name) for picture in pictures]
    return "\n".join(lines), _encode(records).decode() if records else "", spans


def _detail(block: Block) -> _Detail:
    pieces = () if isinstance(block.content, str) else list(map(_piece, block.content))
    cells = [(list(map(_piece, cell.content)), cell.columns, cell.rows) for cell in block.cells] or ()
    return _Detail(pieces, cells, block.align, block.indent or 0, block.boxes, block.opens_table)


def _piece(inline: Inline) -> _Piece:
    if isinstance(inline, str):
        return len(inline)
    if isinstance(inline, Run):
        return len(inline.text), inline.style.value
    return (len(inline.text), _FORMULA) if isinstance(inline, Formula) else inline


class Shape:
    """The typed blocks of a stored text. With no shape, each line is a plain paragraph."""

    def __init__(self, text: str, shape: str | None) -> None:
        self._text = text
        self._records = _RECORDS.decode(shape) if shape else [_Record(0, len(text))]

    def blocks(self) -> list[Block]:
        """The blocks that were flattened."""
        return [block for _, block in self.between(0, len(self._text))]

    def between(self, start: int, end: int) -> Iterator[Placed]:
        """The blocks of `text[start:end]`, cut to it, with the pictures that stand at its end.

        A formula, a script or a symbol is never cut: it goes with the range in which it begins.
        """
        end = min(end, len(self._text))
        first = bisect_left(self._records, start, key=lambda record: record.end)
        for record in islice(self._records, first, None):
            if record.start > end:
                return
            left, right = max(start, record.start), min(end, record.end)
            if record.detail == _NULL:
                for line in self._text[left:right].split("\n"):
                    if line:
                        yield Placed(left, Block(line, record.type, record.page))
                    left += len(line) + 1
            elif left < right or record.start == record.end:
                placed = self._block(record, left, right)
                if placed.block.content or placed.block.cells or placed.block.boxes:
                    yield placed

    def on_pages(self, pages: Container[int | None]) -> Iterator[Placed]:
        """The blocks of these pages that have more than text, as all of a PDF's have."""
        records = (record for record in self._records if record.page in pages and record.detail != _NULL)
        return (self._block(record, record.start, record.end) for record in records)

    def _block(self, record: _Record, start: int, end: int) -> Placed:
        detail = _DETAIL.decode(record.detail)
        content: str | Inlines = ""
        cells: list[Cell] = []
        if detail.cells:
            place, window = record.start, (start, end)
            for pieces, columns, rows in detail.cells:
                stop = place + sum(map(_length, pieces))
                if window[0] <= stop and (place < end or end == record.end):
                    first, inlines = self._inlines(pieces, place, *window)
                    start = start if cells else first
                    cells.append(Cell(inlines, columns, rows))
                place = stop + 1
        elif detail.pieces:
            start, content = self._inlines(detail.pieces, record.start, start, end)
        else:
            content = self._text[start:end]
        boxes = detail.boxes
        if (start, end) != (record.start, record.end):
            boxes = _boxes_between(boxes, start - record.start, end - record.start)
        indent = detail.indent if start == record.start else 0
        block = Block(content, record.type, record.page, tuple(cells), detail.align, indent, boxes, detail.opens_table)
        return Placed(start, block)

    def _inlines(self, pieces: Iterable[_Piece], origin: int, start: int, end: int) -> tuple[int, Inlines]:
        """Of pieces that begin at `origin`, those in a range, and where the first of them begins."""
        kept: list[tuple[int, Inline]] = []
        right = origin
        for piece in pieces:
            left, right = right, right + _length(piece)
            style = 0 if isinstance(piece, int) else piece[1] if isinstance(piece, tuple) else None
            if style is not None and style != _FORMULA and not style & _SCRIPTS:
                if characters := self._text[max(left, start) : min(right, end)]:
                    kept.append((max(left, start), Run(characters, Style(style)) if style else characters))
            elif isinstance(piece, Picture) and left == right:
                # It goes with the words before it, and a range may have been trimmed of the space between.
                if (start < left or start <= origin) and not self._text[end:left].strip():
                    kept.append((left, piece))
            elif start <= left < end and not isinstance(piece, int):
                kept.append((left, _whole(self._text[left:right], piece[1]) if isinstance(piece, tuple) else piece))
        return kept[0][0] if kept else right, tuple(inline for _, inline in kept)


def _length(piece: _Piece) -> int:
    return piece if isinstance(piece, int) else piece[0] if isinstance(piece, tuple) else len(piece.text)


def _whole(text: str, style: int) -> Inline:
    """A formula or a script, without the signs that its `text` put around it."""
    if style == _FORMULA:
        return Formula(text[1:-1])
    if text.startswith(("^", "_")):
        text = text[2:-1] or text[1:]
    return Run(text, Style(style))


def _boxes_between(boxes: Sequence[Box], start: int, end: int) -> tuple[Box, ...]:
    parts = (box.cut(start, end) for box in boxes if box.start < end and start < box.end)
    return tuple(part._replace(start=part.start - start) for part in parts)
