"""Compound files, which hold doc, ppt and xls files and embedded objects: [MS-CFB].

A paper has hundreds of them, one for each formula, and olefile takes ten times as long to open one.
"""

import re
import struct
from array import array
from functools import cached_property
from itertools import starmap

import msgspec

from kesou.transforms.reading.formats import COMPOUND_FILE

_HEADER = struct.Struct("<30xH12xII8xI4xI4x")
_ENTRY = struct.Struct("<64sHBxIII36xII4x")
_PACKAGER_HEADER = re.compile(rb".{4}\x02\0[^\0]*\0[^\0]*\0.{4}(.{4})", re.S)
_MINI_SECTOR, _MINI_STREAM_LIMIT = 64, 4096
_STORAGE, _STREAM, _ROOT = 1, 2, 5
_TABLE_SECTOR, _END_OF_CHAIN, _FREE = range(2**32 - 3, 2**32)


class _Entry(msgspec.Struct):
    name: bytes
    name_bytes: int
    kind: int
    left: int
    right: int
    child: int
    start: int
    size: int


class _Container:
    def __init__(self, body: bytes) -> None:
        if not body.startswith(COMPOUND_FILE):
            raise ValueError("not a compound file")
        shift, table_sectors, directory, self._mini_table_start, more = _HEADER.unpack_from(body)
        if shift not in (9, 12):
            raise ValueError("no sector size")
        self._size = size = 1 << shift
        self._sectors = memoryview(filled(body, size))[size:]
        count = len(self._sectors) // size
        places = list(struct.unpack_from(f"<{min(table_sectors, 109)}I", body, _HEADER.size))
        while more < count and len(places) < min(table_sectors, count):
            *further, more = struct.unpack_from(f"<{size // 4}I", self._sectors, more * size)
            places += further
        self._table = array("I", b"".join(self._sectors[at * size : (at + 1) * size] for at in places[:table_sectors]))
        self.entries = list(starmap(_Entry, _ENTRY.iter_unpack(_chain(self._sectors, size, self._table, directory))))

    @cached_property
    def _mini(self) -> tuple[memoryview, "array[int]"]:
        sectors = _chain(self._sectors, self._size, self._table, self.entries[0].start)
        return memoryview(sectors), array("I", _chain(self._sectors, self._size, self._table, self._mini_table_start))

    def read(self, entry: _Entry) -> bytes:
        if entry.size < _MINI_STREAM_LIMIT:
            sectors, table = self._mini
            return _chain(sectors, _MINI_SECTOR, table, entry.start)[: entry.size]
        return _chain(self._sectors, self._size, self._table, entry.start)[: entry.size]


def filled(body: bytes, sector_bytes: int = 512) -> bytes:
    """WPS does not fill the last sector."""
    return body + bytes(-len(body) % sector_bytes)


def _chain(sectors: memoryview, size: int, table: "array[int]", number: int) -> bytes:
    pieces = []
    count = min(len(table), len(sectors) // size)
    for _ in range(count):
        if number >= count:
            break
        pieces.append(sectors[number * size : (number + 1) * size])
        number = table[number]
    return b"".join(pieces)


class Storage:
    """A folder in a compound file. Names are matched without case."""

    def __init__(self, container: _Container, entry: _Entry) -> None:
        self._container = container
        self._entries: dict[str, _Entry] = {}
        waiting, seen = [entry.child], set()
        while waiting:
            if (number := waiting.pop()) < len(container.entries) and number not in seen:
                seen.add(number)
                entry = container.entries[number]
                self._entries[entry.name[: entry.name_bytes - 2].decode("utf-16-le", "replace").lower()] = entry
                waiting += entry.left, entry.right

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._entries

    def stream(self, name: str) -> bytes:
        """Empty if there is none."""
        entry = self._entries.get(name.lower())
        return self._container.read(entry) if entry and entry.kind == _STREAM else b""

    def storage(self, name: str) -> "Storage | None":
        entry = self._entries.get(name.lower())
        return Storage(self._container, entry) if entry and entry.kind == _STORAGE else None

    def contents(self) -> bytes:
        """All its streams, by which two objects can be told apart."""
        return b"".join(map(self.stream, sorted(self._entries)))


def open_compound_file(body: bytes) -> Storage:
    container = _Container(body)
    return Storage(container, container.entries[0])


def with_one_stream(name: str, stream: bytes) -> bytes:
    """A compound file of up to 7 MB, for libraries that cannot be given an embedded object's storage."""
    data = filled(stream.ljust(_MINI_STREAM_LIMIT, b"\0"))
    directory = len(data) // 512
    tables = range(directory + 1, directory + 2 + directory // 127)
    if len(tables) > 109:
        raise ValueError("too large")
    links = [*range(1, directory), _END_OF_CHAIN, _END_OF_CHAIN, *[_TABLE_SECTOR] * len(tables)]

    def entry(name: str, kind: int, child: int, start: int, size: int) -> bytes:
        return _ENTRY.pack(name.encode("utf-16-le"), 2 * len(name) + 2, kind, _FREE, _FREE, child, start, size)

    layout = (0x3E, 3, 0xFFFE, 9, 6, len(tables), directory, _MINI_STREAM_LIMIT, _END_OF_CHAIN, _END_OF_CHAIN)
    header = COMPOUND_FILE + struct.pack("<16x5H10xII4xII4xI4x", *layout) + array("I", tables).tobytes()
    entries = entry("Root Entry", _ROOT, 1, _END_OF_CHAIN, 0) + entry(name, _STREAM, _FREE, 0, len(data))
    table = array("I", links).tobytes().ljust(512 * len(tables), b"\xff")
    return header.ljust(512, b"\xff") + data + filled(entries) + table


def attached_file(embedded: bytes | Storage) -> bytes:
    """Acrobat's object has its file as a stream. The Packager's has it after a label and two paths."""
    if isinstance(embedded, bytes):
        return embedded
    native = embedded.stream("\x01Ole10Native")
    if not (header := _PACKAGER_HEADER.match(native)):
        return embedded.stream("CONTENTS")
    start = header.end() + int.from_bytes(header[1], "little") + 4
    return native[start : start + int.from_bytes(native[start - 4 : start], "little")]
