"""An append-only table as a folder of immutable Parquet parts.

A part is named FIRST-LAST-LEVEL after the range of appends that it holds. Merging writes a part that covers the
ranges of its sources, which hides them in one rename; they stay on disk for the snapshots that name them.
"""

import errno
import fcntl
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from kesou.storage import inlinks
from kesou.storage.atomic import commit, draft_path
from kesou.storage.errors import DamagedError

Keys = NDArray[np.uint64]

ROW_GROUP_BYTES = 16 << 20
# Menus repeat on every page of a site, so links are stored, and can be read, as a dictionary and codes.
CODED_COLUMNS = ["links.list.element.target", "links.list.element.anchor"]


class Slice(NamedTuple):
    """Some rows of one row group: the unit of reading, and so of memory."""

    file: Path
    row_group: int
    rows: NDArray[np.intp]
    weight: int  # the rows' share of the group's bytes
    schema: pa.Schema

    def read(self, columns: Sequence[str] | None = None, coded: bool = False) -> pa.Table:
        with open_part(self.file, coded) as part:
            group = part.read_row_group(self.row_group, columns, use_threads=False)
        group = group if len(group) == len(self.rows) else group.take(self.rows)
        return group if coded else conform(group, self.schema, columns)


@dataclass(frozen=True)
class Parts:
    folder: Path
    schema: pa.Schema
    compression_level: int = 1
    overlays: tuple["Parts", ...] = ()  # other tables whose rows are read as this one's

    def files(self) -> list[Path]:
        """The parts that make up the table now, oldest first."""
        spans = {file: _span(file) for file in self.folder.glob("*.parquet")}
        live, covered = [], -1
        for file in sorted(spans, key=lambda file: (spans[file][0], -spans[file][1], -spans[file][2])):
            if spans[file][1] > covered:
                live.append(file)
                covered = spans[file][1]
        return live + [file for overlay in self.overlays for file in overlay.files()]

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        tables = (self.schema.empty_table(), *(read_part(file, columns) for file in self.files()))
        return pa.concat_tables(conform(table, self.schema, columns) for table in tables)

    def keys(self) -> Keys:
        """The key of every row, oldest first; 0 where it has none."""
        return _all_keys(self._row_groups())

    def locate(self, keys: Keys) -> list[Slice]:
        """Where the newest row with each of these keys is."""
        groups = self._row_groups() if len(keys) else []
        stored = _all_keys(groups)
        matches = np.flatnonzero(is_among(stored, keys))[::-1]
        places = np.sort(matches[np.unique(stored[matches], return_index=True)[1]])
        starts = np.cumsum([0, *(len(group.keys) for group in groups)])
        return [
            Slice(group.file, group.number, rows - start, group.size * len(rows) // len(group.keys), self.schema)
            for group, start, rows in zip(
                groups, starts, np.split(places, places.searchsorted(starts[1:])), strict=False
            )
            if len(rows)
        ]

    def _row_groups(self) -> list["_RowGroup"]:
        return [group for file in self.files() for group in _row_groups(file, _stamp(file))]

    def scan(self, keys: Keys, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """The rows with these keys, a row group at a time, in no promised order."""
        return (piece.read(columns) for piece in self.locate(keys))

    def fetch(self, keys: Keys, columns: Sequence[str]) -> pa.Table:
        """One row for each key, in their order; a key that is not stored gives nulls."""
        import pyarrow.compute as pc

        names = list(dict.fromkeys(["key", *columns]))
        found = pa.concat_tables([self.schema.empty_table().select(names), *self.scan(keys, names)])
        return found.take(pc.index_in(pa.array(keys, pa.uint64()), found["key"])).select(columns)

    def append(self, table: pa.Table) -> Path:
        return self.commit(self.draft([table]))

    def draft(self, tables: Iterable[pa.Table]) -> Path:
        """Write a part that is not yet in the table. Any process may; only the writer commits it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        file = draft_path(self.folder)
        try:
            # Large data pages let zstd see the template that a site's pages share.
            with pq.ParquetWriter(
                file,
                self.schema,
                compression="zstd",
                compression_level=self.compression_level,
                use_dictionary=CODED_COLUMNS,
                dictionary_pagesize_limit=ROW_GROUP_BYTES,
                write_statistics=[name for name in ("key", "fetched_at") if name in self.schema.names],
                data_page_size=ROW_GROUP_BYTES,
                write_page_checksum=True,
            ) as writer:
                targets: set[str] = set()
                for table in filter(len, tables):
                    rows = max(1, len(table) * ROW_GROUP_BYTES // max(table.nbytes, 1))
                    writer.write_table(table := conform(table, self.schema), rows)
                    targets |= inlinks.target_digests(table) if inlinks.has_links(self.schema) else set()
                if inlinks.has_links(self.schema):
                    writer.add_key_value_metadata({inlinks.FOOTER_KEY: " ".join(sorted(targets))})
        except BaseException:
            file.unlink(missing_ok=True)
            raise
        return file

    def commit(self, draft: Path, replacing: Sequence[Path] = ()) -> Path:
        """Add a draft to the table: at the end, or in place of a run of neighbouring parts."""
        if replacing:
            firsts, lasts, levels = zip(*map(_span, replacing), strict=True)
            return commit(draft, self.folder / f"{min(firsts)}-{max(lasts)}-{max(levels) + 1}.parquet")
        # An import, a crawl and the search page's processes may each be adding a part.
        handle = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX)
            newest = max((_span(file)[1] for file in self.folder.glob("*.parquet")), default=0)
            number = max(time.time_ns(), newest + 1)
            return commit(draft, self.folder / f"{number}-{number}-0.parquet")
        finally:
            os.close(handle)


def is_among(keys: NDArray[np.integer], others: NDArray[np.integer]) -> NDArray[np.bool]:
    """`np.isin` for hashes, in a third of its time."""
    if not len(others):
        return np.zeros(len(keys), bool)
    ordered = np.sort(others)
    return np.asarray(ordered.take(ordered.searchsorted(keys), mode="clip") == keys)


class _RowGroup(NamedTuple):
    file: Path
    number: int
    keys: Keys
    size: int  # in bytes, uncompressed


def _stamp(file: Path) -> tuple[int, int]:
    """Parts never change, and a build opens each many times. What is cached of one holds until it is damaged."""
    status = file.stat()
    return status.st_size, status.st_ctime_ns


@lru_cache(1 << 10)
def _footer(file: Path, _as_of: tuple[int, int]) -> pq.FileMetaData:
    return pq.read_metadata(file)


@lru_cache(1 << 13)
def _row_groups(file: Path, _as_of: tuple[int, int]) -> list[_RowGroup]:
    with open_part(file) as part:
        keys = np.array(part.read(["key"], use_threads=False)["key"].fill_null(0), np.uint64)
        groups = [part.metadata.row_group(number) for number in range(part.num_row_groups)]
    pieces = np.split(keys, np.cumsum([group.num_rows for group in groups], dtype=np.intp))
    return [_RowGroup(file, number, pieces[number], group.total_byte_size) for number, group in enumerate(groups)]


def _all_keys(groups: Iterable[_RowGroup]) -> Keys:
    return np.concatenate([np.empty(0, np.uint64), *(group.keys for group in groups)])


@contextmanager
def open_part(file: Path, coded: bool = False) -> Iterator[pq.ParquetFile]:
    """Damage, whether it shows on opening or on reading, is raised as `DamagedError`."""
    try:
        # `pq.read_table` would import the dataset machinery, which costs more than most reads.
        with pq.ParquetFile(
            file,
            metadata=_footer(file, _stamp(file)),
            read_dictionary=CODED_COLUMNS if coded else None,
            pre_buffer=False,  # it only helps on a slow network
            page_checksum_verification=True,
        ) as part:
            yield part
    except (pa.ArrowInvalid, OSError) as error:
        # Arrow's own complaints have no number. A file that is merely locked away or on a failing mount is not damaged.
        if getattr(error, "errno", None) not in (None, errno.ENOENT):
            raise
        raise DamagedError(file) from None


def read_part(file: Path, columns: Sequence[str] | None = None) -> pa.Table:
    with open_part(file) as part:
        return part.read(columns)


def write_part(file: Path, table: pa.Table) -> None:
    pq.write_table(table, file, compression="zstd", write_page_checksum=True)


def conform(table: pa.Table, schema: pa.Schema, columns: Sequence[str] | None = None) -> pa.Table:
    """The table under today's schema: a column that was added since it was written is null."""
    fields, present = [schema.field(name) for name in columns or schema.names], table.column_names
    arrays = [table[field.name] if field.name in present else pa.nulls(len(table), field.type) for field in fields]
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields, schema.metadata))


def _span(file: Path) -> tuple[int, ...]:
    return tuple(map(int, file.stem.split("-")))
