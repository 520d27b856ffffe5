"""OfficeArt, the drawings of doc, ppt and xls files: [MS-ODRAW]. A ppt file's own records have the same header."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from kesou.transforms.reading.blocks import crop_of
from kesou.transforms.reading.office.composer import DAMAGE, Composer, Frame, inflate
from kesou.transforms.reading.office.equations.omml import equation_xml_to_tex

DRAWING_GROUP, DRAWING, GROUP, SHAPE = 0xF000, 0xF002, 0xF003, 0xF004
GROUP_BOUNDS, TEXT_BOX, CHILD_ANCHOR, CLIENT_ANCHOR, CLIENT_DATA = 0xF009, 0xF00D, 0xF00F, 0xF010, 0xF011
TEXT_ID, OBJECT_ID, TABLE = 0x80, 0x10B, 0x39F

_HEADER = struct.Struct("<HHI")
_PICTURE_STORE, _STORED_PICTURE, _SHAPE_ID, _PROPERTY_TABLES = 0xF001, 0xF007, 0xF00A, (0xF00B, 0xF122)
_METAFILES, _BITMAPS = (0xF01A, 0xF01B, 0xF01C), (0xF01D, 0xF01E, 0xF01F, 0xF029, 0xF02A)
_WORD_ART, _PICTURE, _FILL_TYPE, _FILL_PICTURE, _EQUATION_XML, _DESCRIPTION = 0xC0, 0x104, 0x180, 0x186, 0x30C, 0x381
_SWITCHES, _IS_HIDDEN, _PICTURE_FILL = 0x3BF, 0x20002, 3
_CROP = (0x102, 0x100, 0x103, 0x101)  # left, top, right and bottom
# A shape's record, from its type (32, where a line has 20) to the byte that has the flag of a connector.
_STRAIGHT_CONNECTOR = re.compile(rb"\x02\x02(\x0a\xf0\x08\0\0\0.{5})(.)", re.S)
_IS_COMPLEX = 0x8000
_BITMAP_FILES = (5, 6, 17, 18)  # the types of a stored picture: JPEG, PNG, TIFF, and JPEG in CMYK


class Record(NamedTuple):
    kind: int
    instance: int
    data: memoryview

    def children(self, kind: int | None = None) -> Iterator["Record"]:
        return (record for record in records(self.data) if kind in (None, record.kind))

    def find(self, *path: int) -> "Record":
        """An empty record if there is none."""
        record = self
        for kind in path:
            record = next(record.children(kind), MISSING)
        return record

    def number(self, at: int = 0, size: int = 4) -> int:
        return int.from_bytes(self.data[at : at + size], "little")

    def text(self) -> str:
        return _wide_text(self.data)


MISSING = Record(0, 0, memoryview(b""))


def records(data: memoryview) -> Iterator[Record]:
    at = 0
    while at + _HEADER.size <= len(data):
        instance, kind, size = _HEADER.unpack_from(data, at)
        at += _HEADER.size + size
        yield Record(kind, instance >> 4, data[at - size : at])


def record_at(stream: bytes | memoryview, at: int) -> Record:
    return next(records(memoryview(stream)[at:]), MISSING)


def without_connectors(file: bytes) -> bytes:
    """With each straight connector made a plain line, since LibreOffice shrinks those of a Word group to points."""
    return _STRAIGHT_CONNECTOR.sub(lambda shape: b"\x42\x01" + shape[1] + bytes([shape[2][0] & ~1]), file)


def _wide_text(data: memoryview) -> str:
    return str(data, "utf-16-le", "replace").partition("\0")[0]


class Properties:
    def __init__(self, shape: Record) -> None:
        self.numbers: dict[int, int] = {}
        self._data: dict[int, memoryview] = {}
        self.shape_id = self.shape_type = 0
        for table in shape.children():
            if table.kind == _SHAPE_ID:
                self.shape_id, self.shape_type = table.number(), table.instance
            elif table.kind in _PROPERTY_TABLES:
                at = min(table.instance, len(table.data) // 6) * 6
                for key, number in struct.iter_unpack("<HI", table.data[:at]):
                    if key & _IS_COMPLEX:
                        self._data[key & 0x3FFF] = table.data[at : (at := at + number)]
                    else:
                        self.numbers[key & 0x3FFF] = number

    @property
    def is_hidden(self) -> bool:
        return self.numbers.get(_SWITCHES, 0) & _IS_HIDDEN == _IS_HIDDEN

    @property
    def picture_number(self) -> int:
        is_filled = self.numbers.get(_FILL_TYPE) == _PICTURE_FILL
        return self.numbers.get(_PICTURE) or self.numbers.get(_FILL_PICTURE, 0) * is_filled

    @property
    def is_word_art(self) -> bool:
        return _WORD_ART in self._data

    def write(self, picture: bytes, frame: Frame, composer: Composer) -> None:
        """A shape's WordArt, its equation or its picture."""
        if self.is_word_art:
            with composer.aside():
                composer.write(_wide_text(self._data[_WORD_ART]))
        if _EQUATION_XML in self._data and (tex := equation_xml_to_tex(bytes(self._data[_EQUATION_XML]))) is not None:
            composer.write_formula(tex)
        elif picture:
            crop = crop_of(*(((self.numbers.get(side, 0) ^ 2**31) - 2**31) / 65536 for side in _CROP))
            description = _wide_text(self._data.get(_DESCRIPTION, MISSING.data))
            composer.add_picture(picture, frame._replace(crop=crop), description)


class PictureStore:
    """A file's pictures, by their numbers from 1. An entry holds its picture, or gives its place in another stream."""

    def __init__(self, drawing_group: Record, stream: bytes) -> None:
        self._entries, self._stream = list(drawing_group.find(_PICTURE_STORE).children()), stream

    def __len__(self) -> int:
        return len(self._entries)

    def keep_bitmaps(self, composer: Composer) -> None:
        """Those of headers, masters and hidden shapes are in no block, and are screened all the same."""
        for entry in self._entries:
            if entry.instance in _BITMAP_FILES:
                composer.keep_medium(partial(picture_in, entry, self._stream))

    def picture(self, number: int) -> bytes:
        return picture_in(self._entries[number - 1], self._stream) if 0 < number <= len(self) else b""


def picture_in(record: Record, stream: bytes = b"") -> bytes:
    """Empty if the record is no picture, or is damaged."""
    if record.kind == _STORED_PICTURE:
        start = 36 + record.number(33, 1)
        record = record_at(record.data, start) if len(record.data) > start else record_at(stream, record.number(28))
    data = record.data[32 if record.instance & 1 else 16 :]
    with suppress(*DAMAGE):
        if record.kind in _METAFILES:
            return bytes(data[34:]) if data[32] else inflate(bytes(data[34:]))
    return bytes(data[1:]) if record.kind in _BITMAPS else b""
