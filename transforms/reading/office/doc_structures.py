"""The tables of a Word 97 file that give its text, its formatting and its lists: [MS-DOC]."""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import Alignment, Style
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.office.compound_file import Storage
from kesou.transforms.reading.office.numbering import FORMAT_NAMES, LEVELS, Level, ListUse
from kesou.transforms.reading.office.paragraphs import BODY, PLAIN, Format, Layout, indent_of
from kesou.transforms.reading.office.tables import Merge
from kesou.transforms.reading.symbol_font import is_symbol_font, symbol_character

_WORD_97, _IS_ENCRYPTED, _USES_TABLE_1, _IS_EIGHT_BIT = 0xC0, 0x100, 0x200, 1 << 30
_STORY_LENGTHS_AT, _TABLES_AT, _PAGE_BYTES = 0x4C, 0x9A, 512
_TITLE_STYLE, _NO_STYLE = 62, 0xFFF
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)
_TABLE_DEFINITION, _MERGE_DOWN, _TAB_STOPS = 0xD608, 0xD62B, 0xC60D
_ALIGNMENTS: dict[int | None, Alignment] = {1: "center", 2: "right"}
_UNDERLINES = {0: Style.PLAIN, 3: Style.DOUBLE, 11: Style.WAVY, 27: Style.WAVY, 43: Style.WAVY}

# Property modifiers (sprm) of characters, then of paragraphs.
_DELETED, _BOLD, _HIDDEN, _UNDERLINE, _SCRIPT, _POSITION = 0x0800, 0x0835, 0x083C, 0x2A3E, 0x2A48, 0x4845
_FONT, _CHARACTER_STYLE, _SYMBOL, _DATA_PLACE, _IS_FORM_DATA = 0x4A4F, 0x4A30, 0x6A09, 0x6A03, 0x0806
_ITALIC, _STRIKE, _EMPHASIS, _BORDER = 0x0836, 0x0837, 0x2A34, 0x6865
_ALIGNMENT, _OLD_ALIGNMENT, _INDENT, _OLD_INDENT, _INDENT_CHARACTERS = 0x2461, 0x2403, 0x8460, 0x8411, 0x4457
_IN_TABLE, _ENDS_ROW, _TABLE_DEPTH, _ENDS_INNER_CELL, _ENDS_INNER_ROW = 0x2416, 0x2417, 0x6649, 0x244B, 0x244C
_LIST_DEPTH, _LIST_USE, _OUTLINE_LEVEL, _MORE_PROPERTIES = 0x260A, 0x460B, 0x2640, 0x6646


class Table(IntEnum):
    """By their places in FibRgFcLcb97."""

    STYLES = 1
    FOOTNOTE_MARKS = 2
    FOOTNOTES = 3
    COMMENT_MARKS = 4
    COMMENTS = 5
    CHARACTER_PAGES = 12
    PARAGRAPH_PAGES = 13
    FONTS = 15
    PIECES = 33
    ANCHORS = 40
    ENDNOTE_MARKS = 46
    ENDNOTES = 47
    DRAWINGS = 50
    TEXT_BOXES = 56
    LISTS = 73
    LIST_USES = 74


class Story(IntEnum):
    """In the order in which their text is stored."""

    MAIN = 0
    FOOTNOTES = 1
    COMMENTS = 4
    ENDNOTES = 5
    TEXT_BOXES = 6


class Characters(NamedTuple):
    format: Format
    symbol: str
    data_place: int | None  # of a picture in the Data stream, or the name of an object's storage


class ParagraphMark(NamedTuple):
    style: int = 0
    layout: Layout = BODY
    list_use: int = 0
    list_depth: int = 0
    table_depth: int = 0
    ends_cell: bool = False
    ends_row: bool = False
    merges: tuple[Merge, ...] = ()  # of the row's cells


class _Style(NamedTuple):
    base: int
    is_heading: bool
    paragraph: bytes
    characters: bytes


class _Piece(NamedTuple):
    start: int  # in characters
    end: int
    offset: int  # in the stream
    width: int
    changes: bytes  # formatting that a fast save added


class Runs:
    """The property modifiers of stretches of the text."""

    def __init__(self, runs: list[tuple[int, bytes]]) -> None:
        self._ends, self._modifiers = [end for end, _ in runs], [modifiers for _, modifiers in runs]

    def at(self, position: int) -> tuple[int, bytes]:
        """Where the stretch ends, and its modifiers."""
        index = bisect_right(self._ends, position)
        return (self._ends[index], self._modifiers[index]) if index < len(self._ends) else (2**32, b"")


class WordFile:
    def __init__(self, storage: Storage) -> None:
        self.stream, self.data = storage.stream("WordDocument"), storage.stream("Data")
        version, flags = struct.unpack_from("<2xH6xH", self.stream)
        if flags & _IS_ENCRYPTED:
            raise UnreadableError(Reason.ENCRYPTED)
        if version < _WORD_97:
            raise UnreadableError(Reason.OLD_FORMAT)
        self._tables = storage.stream("1Table" if flags & _USES_TABLE_1 else "0Table")
        self._story_lengths: tuple[int, ...] = struct.unpack_from("<8I", self.stream, _STORY_LENGTHS_AT)
        self._pieces = list(self._read_pieces())
        self.text = "".join(map(self._text_of, self._pieces))
        self.character_runs = self._read_runs(Table.CHARACTER_PAGES)
        self.paragraph_runs = self._read_runs(Table.PARAGRAPH_PAGES)
        self._fonts, self._styles = list(self._read_fonts()), dict(self._read_styles())
        self.characters, self.paragraph = cache(self._characters), cache(self._paragraph)

    def story(self, story: Story) -> range:
        start = sum(self._story_lengths[:story])
        return range(start, start + self._story_lengths[story])

    def table(self, table: Table, *, to_the_end: bool = False) -> bytes:
        at, size = struct.unpack_from("<II", self.stream, _TABLES_AT + 8 * table)
        return self._tables[at:] if size and to_the_end else self._tables[at : at + size]

    def places(self, table: Table, entry_bytes: int) -> list[tuple[int, int, bytes]]:
        return _plc(self.table(table), entry_bytes)

    def _read_pieces(self) -> Iterator[_Piece]:
        table, changes = self.table(Table.PIECES), []
        while table[0] == 1:
            size = _number(table, 1, 2)
            changes.append(table[3 : 3 + size])
            table = table[3 + size :]
        position = 0
        for start, end, entry in _plc(table[5 : 5 + _number(table, 1)], 8):
            if start != position or not start <= end <= len(self.stream):
                raise ValueError("the pieces do not follow each other")
            position, (offset, modifier) = end, struct.unpack("<2xIH", entry)
            place = ((offset ^ _IS_EIGHT_BIT) // 2, 1) if offset & _IS_EIGHT_BIT else (offset, 2)
            yield _Piece(start, end, *place, b"".join(changes[modifier >> 1 :][: modifier & 1]))

    def _text_of(self, piece: _Piece) -> str:
        """One character for each position, so surrogates stay apart."""
        count = piece.end - piece.start
        data = self.stream[piece.offset : piece.offset + count * piece.width]
        text = data.decode("cp1252" if piece.width == 1 else "utf-16-le", "replace")
        return text if len(text) == count else "".join(map(chr, struct.unpack(f"<{count}H", data)))

    def _read_runs(self, table: Table) -> Runs:
        stored = sorted(
            run for *_, page in self.places(table, 4) for run in self._page_runs(_number(page, 0) & 0x3FFFFF, table)
        )
        ends, runs = [end for end, _, _ in stored], []
        for start, end, offset, width, changes in self._pieces:
            last = offset + (end - start) * width
            for run_end, run_start, modifiers in stored[bisect_right(ends, offset) : bisect_left(ends, last) + 1]:
                if run_start < last:
                    runs.append((start + (min(run_end, last) - offset) // width, modifiers + changes))
            runs.append((end, b""))
        return Runs(runs)

    def _page_runs(self, number: int, table: Table) -> Iterator[tuple[int, int, bytes]]:
        page = self.stream[number * _PAGE_BYTES : (number + 1) * _PAGE_BYTES].ljust(_PAGE_BYTES, b"\0")
        count, is_characters = page[-1], table == Table.CHARACTER_PAGES
        bounds = struct.unpack_from(f"<{count + 1}I", page)
        for run, half in enumerate(page[4 * (count + 1) :: 1 if is_characters else 13][:count]):
            at, size = 2 * half + 1, page[2 * half] if half else 0
            if half and not is_characters:
                at, size = (at, 2 * size - 1) if size else (at + 1, 2 * page[at])
            yield bounds[run + 1], bounds[run], page[at : at + size]

    def _read_fonts(self) -> Iterator[str]:
        table, at = self.table(Table.FONTS), 4
        while at < len(table):
            yield table[at + 40 : at + 1 + table[at]].decode("utf-16-le", "replace").partition("\0")[0]
            at += 1 + table[at]

    def _read_styles(self) -> Iterator[tuple[int, _Style]]:
        table = self.table(Table.STYLES)
        at, fixed_bytes = 2 + _number(table, 0, 2), _number(table, 4, 2)
        for number in range(_number(table, 2, 2)):
            style, at = _counted(table, at)
            if style:
                built_in, kind = _number(style, 0, 2) & 0xFFF, _number(style, 2, 2)
                first, after = _counted(style, fixed_bytes + 2 * _number(style, fixed_bytes, 2) + 4)
                is_heading = 1 <= built_in <= LEVELS or built_in == _TITLE_STYLE
                modifiers = (first[2:], _counted(style, after)[0]) if kind & 15 == 1 else (b"", first)
                yield number, _Style(kind >> 4, is_heading, *modifiers)

    def _lineage(self, number: int) -> list[_Style]:
        """The style, after those that it is based on."""
        numbers: list[int] = []
        while number in self._styles and number not in numbers:
            numbers.insert(0, number)
            number = self._styles[number].base
        return [self._styles[number] for number in numbers]

    def _font(self, number: int) -> str:
        return self._fonts[number] if number < len(self._fonts) else ""

    def _characters(self, paragraph_style: int, modifiers: bytes) -> Characters:
        own = _operands(modifiers)
        style = PLAIN
        for base in (*self._lineage(paragraph_style), *self._lineage(own.get(_CHARACTER_STYLE, _NO_STYLE))):
            style = self._formatted(style, _operands(base.characters))
        symbol = symbol_character(own[_SYMBOL] >> 16, self._font(own[_SYMBOL] & 0xFFFF)) if _SYMBOL in own else ""
        return Characters(self._formatted(style, own), symbol, None if own.get(_IS_FORM_DATA) else own.get(_DATA_PLACE))

    def _formatted(self, style: Format, operands: dict[int, int]) -> Format:
        def toggled(modifier: int, inherited: bool) -> bool:
            return {0: False, 1: True, 0x81: not inherited}.get(operands.get(modifier, 0x80), inherited)

        font = self._font(operands[_FONT]) if _FONT in operands else style.font
        return Format(
            {0: "", 1: "^", 2: "_"}.get(operands.get(_SCRIPT, -1), style.script),
            toggled(_BOLD, style.bold),
            toggled(_ITALIC, style.italic),
            _UNDERLINES.get(operands[_UNDERLINE], Style.UNDERLINE) if _UNDERLINE in operands else style.underline,
            bool(operands.get(_EMPHASIS, style.dots)),
            toggled(_STRIKE, style.strike),
            toggled(_HIDDEN, style.hidden) or toggled(_DELETED, False),
            font if is_symbol_font(font) else "",
            _signed(operands[_POSITION]) / 2 if _POSITION in operands else style.shift,
            operands[_BORDER] >> 8 & 0xFF not in (0, 0xFF) if _BORDER in operands else style.boxed,
        )

    def _paragraph(self, modifiers: bytes) -> ParagraphMark:
        style = _number(modifiers, 0, 2)
        lineage = self._lineage(style)
        stated = [pair for each in (*(base.paragraph for base in lineage), modifiers[2:]) for pair in _modifiers(each)]
        if more := dict(stated).get(_MORE_PROPERTIES):
            stated += _modifiers(_counted(self.data, _number(more, 0))[0])
        get = {modifier: _number(operand, 0) for modifier, operand in stated}.get
        layout = Layout(
            get(_OUTLINE_LEVEL, 0 if any(base.is_heading for base in lineage) else LEVELS) < LEVELS,
            _ALIGNMENTS.get(get(_ALIGNMENT, get(_OLD_ALIGNMENT)), "left"),
            max(_signed(get(_INDENT_CHARACTERS, 0)) / 100, 0) or indent_of(_signed(get(_INDENT, get(_OLD_INDENT, 0)))),
            _ruled_tabs(dict(stated).get(_TAB_STOPS, b"")),
        )
        return ParagraphMark(
            style,
            layout,
            get(_LIST_USE, 0),
            get(_LIST_DEPTH, 0),
            min(get(_TABLE_DEPTH) or get(_IN_TABLE, 0), 64),
            bool(get(_ENDS_INNER_CELL)),
            bool(get(_ENDS_ROW) or get(_ENDS_INNER_ROW)),
            _merges(stated),
        )

    def list_uses(self) -> dict[int, ListUse]:
        # The levels follow the table's stated end.
        table, lists = self.table(Table.LISTS, to_the_end=True), {}
        count = _number(table, 0, 2)
        at = 2 + 28 * count
        for entry in range(2, at, 28):
            levels = lists[_number(table, entry)] = dict[int, Level]()
            for depth in range(1 if table[entry + 26] & 1 else LEVELS):
                levels[depth], at = _level(table, at)
        table, uses = self.table(Table.LIST_USES), {}
        at = 4 + 16 * _number(table, 0)
        for number, entry in enumerate(range(4, at, 16), 1):
            identity, at = _number(table, entry), at + 4
            levels, starts = dict(lists.get(identity, {})), {}
            for _ in range(table[entry + 12]):
                start, flags, at = _number(table, at), table[at + 4], at + 8
                if flags & 0x20:
                    levels[flags & 15], at = _level(table, at)
                    start = levels[flags & 15].start
                if flags & 0x10:
                    starts[flags & 15] = start
            uses[number] = ListUse(identity, levels, starts)
        return uses


def _level(table: bytes, at: int) -> tuple[Level, int]:
    start, code, flags, follower, character_bytes, paragraph_bytes, limit = struct.unpack_from(
        "<iBB9xB8xBBB", table, at
    )
    at += 28 + character_bytes + paragraph_bytes + 2
    end = at + 2 * _number(table, at - 2, 2)
    text = table[at:end].decode("utf-16-le", "replace").translate({depth: f"%{depth + 1}" for depth in range(LEVELS)})
    restarts_after, gap = limit if flags & 8 else LEVELS, "" if follower == 2 else " "
    return Level(FORMAT_NAMES.get(code, "decimal"), text, start, bool(flags & 4), restarts_after, gap), end


def _modifiers(modifiers: bytes) -> Iterator[tuple[int, bytes]]:
    """Each with its operand."""
    at = 0
    while at + 2 < len(modifiers):
        modifier = modifiers[at] | modifiers[at + 1] << 8
        at, size = at + 2, _OPERAND_BYTES[modifier >> 13]
        if not size:
            counted = 2 if modifier == _TABLE_DEFINITION else 1
            at, size = at + counted, _number(modifiers, at, counted) + 1 - counted
        yield modifier, modifiers[at : (at := at + size)]


def _operands(modifiers: bytes) -> dict[int, int]:
    return {modifier: _number(operand, 0) for modifier, operand in _modifiers(modifiers)}


def _ruled_tabs(operand: bytes) -> tuple[bool, ...]:
    """The stops that are removed come first, then the places of those that are added, and then a byte for each."""
    at = 1 + 2 * _number(operand, 0, 1)
    return tuple(stop >> 3 & 7 in (3, 4) for stop in operand[at + 1 + 2 * _number(operand, at, 1) :])


def _merges(stated: list[tuple[int, bytes]]) -> tuple[Merge, ...]:
    """A row's definition is its count of cells, their edges, and 20 bytes for each."""
    row = dict(stated).get(_TABLE_DEFINITION, b"")
    count = _number(row, 0, 1)
    edges = [_signed(_number(row, 1 + 2 * edge, 2)) for edge in range(count + 1)]
    down = {cell: _number(row, 3 + 2 * count + 20 * cell, 2) >> 5 & 3 for cell in range(count)}
    down |= {_number(operand, 0, 1): _number(operand, 1, 1) for modifier, operand in stated if modifier == _MERGE_DOWN}
    return tuple(Merge(edges[cell + 1] - edges[cell], int(down[cell] != 1)) for cell in range(count))


def _signed(word: int) -> int:
    return (word ^ 0x8000) - 0x8000


def _plc(table: bytes, entry_bytes: int) -> list[tuple[int, int, bytes]]:
    """A PLC is positions, and then an entry for each stretch between two of them."""
    count = max(0, (len(table) - 4) // (4 + entry_bytes))
    positions = struct.unpack_from(f"<{count + 1}I", table) if count else ()
    entries = table[4 * (count + 1) :]
    return [(positions[n], positions[n + 1], entries[n * entry_bytes : (n + 1) * entry_bytes]) for n in range(count)]


def _counted(data: bytes, at: int) -> tuple[bytes, int]:
    """Bytes that follow their count, and the even place after them."""
    size = _number(data, at, 2)
    return data[at + 2 : at + 2 + size], at + 2 + size + size % 2


def _number(data: bytes, at: int, size: int = 4) -> int:
    return int.from_bytes(data[at : at + size], "little")
