"""The records of an Excel 97 workbook's stream, for what anydoc does not read: [MS-XLS]."""

import struct
from collections.abc import Iterator
from itertools import pairwise, takewhile

from kesou.transforms.reading.office.cell_formats import END, LOWERED, RAISED, DateFormats

_DRAWING_GROUP, _CONTINUE, _TEXT_OBJECT, _BEGINNING, _END = 0xEB, 0x3C, 0x1B6, 0x809, 0x0A
_FROM_1904, _PASSWORD, _FONT, _SHEET, _CELL_STYLE, _STRINGS, _FORMAT = 0x22, 0x2F, 0x31, 0x85, 0xE0, 0xFC, 0x41E
_IS_WIDE, _HAS_READINGS, _HAS_RUNS = 1, 4, 8
_CHUNK_BYTES = 8000  # of a string in one record


def _records(stream: bytes) -> Iterator[tuple[int, list[bytes]]]:
    """Each record's kind, and its data with that of the records that continue it."""
    at, last, parts = 0, 0, list[bytes]()
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        if kind != _CONTINUE:
            yield last, parts or [b""]
            last, parts = kind, []
        parts.append(stream[at + 4 : (at := at + 4 + size)])
    yield last, parts or [b""]


def drawings(stream: bytes) -> tuple[bytes, dict[int, list[str]]]:
    """The records that hold the pictures, and each sheet's text boxes and comments."""
    group, texts = list[bytes](), dict[int, list[str]]()
    sheet = depth = 0
    for kind, parts in _records(stream):
        if kind == _DRAWING_GROUP:
            group += parts
        elif kind == _TEXT_OBJECT:
            text = "".join(_decoded(part[1:], part[0]) for part in parts[1:] if part)
            texts.setdefault(sheet, []).append(text[: _number(parts[0], 10)])
        elif kind in (_BEGINNING, _END):
            # A chart's records stand inside its sheet's.
            depth += 1 if kind == _BEGINNING else -1
            sheet += not depth
    return b"".join(group), texts


def with_formats_spelled(stream: bytes) -> tuple[bytes | None, DateFormats]:
    """The stream as `cell_formats` describes it, or None if it needs no change."""
    head = list(takewhile(lambda record: record[0] != _END, _records(stream)))[1:]

    def all_of(wanted: int) -> list[bytes]:
        return [parts[0] for kind, parts in head if kind == wanted]

    stated = {_number(data, 0): _decoded(data[5:], _number(data, 4, 1)) for data in all_of(_FORMAT)}
    used = {_number(data, 2) for data in all_of(_CELL_STYLE)}
    dates = DateFormats(stated, used, any(_number(data, 0) for data in all_of(_FROM_1904)))
    stand_ins = dates.stand_ins()
    # No font has the number 4.
    fonts = {number + (number > 3): _number(data, 8) for number, data in enumerate(all_of(_FONT))}
    scripts = {number: RAISED if script == 1 else LOWERED for number, script in fonts.items() if script}
    if all_of(_PASSWORD) or not (stand_ins or scripts):
        return None, dates
    changed = []
    for kind, parts in head:
        if kind == _STRINGS and scripts:
            strings = (part for text in _StringTable(parts).texts(scripts) for part in _encoded(text))
            changed.append((kind, [parts[0][:8], *strings]))
        elif kind != _DRAWING_GROUP and not (kind == _FORMAT and _number(parts[0], 0) in stand_ins):
            changed.append((kind, parts))
    changed += ((_FORMAT, [number.to_bytes(2, "little") + _encoded(code)[0]]) for number, code in stand_ins.items())
    old_size, new_size = (sum(4 + len(part) for _, parts in each for part in parts) for each in (head, changed))
    written: list[bytes] = []
    for kind, parts in changed:
        if kind == _SHEET:  # it begins with the sheet's place in the stream
            parts = [struct.pack("<I", _number(parts[0], 0, 4) + new_size - old_size) + parts[0][4:], *parts[1:]]
        written += (struct.pack("<HH", _CONTINUE if at else kind, len(part)) + part for at, part in enumerate(parts))
    return b"".join(written) + stream[old_size:], dates


class _StringTable:
    """Where a string's characters go on in the next record, that begins by saying again how wide they are."""

    def __init__(self, parts: list[bytes]) -> None:
        self._parts, self._data, self._count = iter(parts[1:]), memoryview(parts[0])[8:], _number(parts[0], 4, 4)

    def texts(self, scripts: dict[int, str]) -> Iterator[str]:
        for _ in range(self._count):
            if len(header := self._take(3)) < 3:
                return
            length, flags = struct.unpack("<HB", header)
            runs = _number(self._take(2 * bool(flags & _HAS_RUNS)), 0)
            readings = _number(self._take(4 * bool(flags & _HAS_READINGS)), 0, 4)
            text = self._characters(length, flags)
            starts = [(0, -1), *struct.iter_unpack("<HH", self._take(4 * runs)), (len(text), -1)]
            self._take(readings)
            yield "".join(
                scripts[font] + text[start:end] + END if font in scripts else text[start:end]
                for (start, font), (end, _) in pairwise(starts)
            )

    def _characters(self, length: int, flags: int) -> str:
        text = ""
        while True:
            size = min(length << (flags & _IS_WIDE), len(self._data))
            text, length = text + _decoded(self._take(size), flags), length - (size >> (flags & _IS_WIDE))
            if not length or not (flag := self._take(1)):
                return text
            flags = flag[0]

    def _take(self, size: int) -> bytes:
        taken = b""
        while len(taken) + len(self._data) < size and (following := next(self._parts, None)) is not None:
            taken, self._data = taken + self._data, memoryview(following)
        rest, self._data = self._data[: size - len(taken)], self._data[size - len(taken) :]
        return taken + rest


def _decoded(data: bytes, flags: int) -> str:
    return data.decode("utf-16-le" if flags & _IS_WIDE else "latin-1", "replace")


def _encoded(text: str) -> list[bytes]:
    data = text.encode("utf-16-le")
    chunks = [bytes([_IS_WIDE]) + data[at : at + _CHUNK_BYTES] for at in range(0, len(data) or 1, _CHUNK_BYTES)]
    return [struct.pack("<H", len(data) // 2) + chunks[0], *chunks[1:]]


def _number(data: bytes, at: int, size: int = 2) -> int:
    return int.from_bytes(data[at : at + size], "little")
