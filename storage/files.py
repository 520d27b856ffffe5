"""The imported files, each with one identity through its renames, moves and edits, as the raw pages record them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_hexdigest

from kesou.storage import schemas
from kesou.storage.errors import DamagedError
from kesou.storage.parts import conform, read_part
from kesou.storage.raw import DROPPED, raw_pages
from kesou.storage.reasons import Reason
from kesou.storage.workspace import Workspace

_COLUMNS = ["url", "fetched_at", "status", "location", "error", "size", "key"]
_COLUMNS += ["body_key", "digest", "identity", "modified"]


class Version(NamedTuple):
    """A file's bytes at one address."""

    url: str
    key: int
    body_key: int  # of the row that holds the bytes, or `DROPPED`
    digest: str | None  # formats 1 and 2 stored none
    size: int
    stored_at: datetime
    modified: datetime | None


@dataclass(eq=False, slots=True)
class File:
    identity: str
    versions: list[Version]  # oldest first
    gone: str | None = None  # the reason
    gone_at: datetime | None = None

    @property
    def latest(self) -> Version:
        return self.versions[-1]

    @property
    def url(self) -> str:
        return self.latest.url


class Files:
    def __init__(self, rows: Iterable[dict[str, Any]]) -> None:
        self.by_identity: dict[str, File] = {}
        self.live: dict[str, File] = {}  # by address
        for row in rows:
            if row["key"]:
                self._store(row)
            elif file := self.live.get(row["url"]):
                if (target := self.live.get(row["location"])) and target is not file:
                    self._merge(file, target)
                elif row["status"] == 410 or row["location"]:
                    self._remove(file, row["error"] or Reason.DELETED, row["fetched_at"])
        self.by_key = {version.key: file for file in self for version in file.versions}
        # Every address there has been, with the file that is there or was there last.
        visits = sorted(((v.stored_at, v.url, file) for file in self for v in file.versions), key=lambda v: v[:2])
        self.by_address = {url: file for _, url, file in visits} | self.live

    def __iter__(self) -> Iterator[File]:
        return iter(self.by_identity.values())

    def _store(self, row: dict[str, Any]) -> None:
        url, earlier = row["url"], self.live.get(row["url"])
        identity = row["identity"] or (earlier.identity if earlier else new_identity(url, row["key"]))
        file = self.by_identity.setdefault(identity, File(identity, []))
        if earlier and earlier is not file:
            self._remove(earlier, Reason.DELETED, row["fetched_at"])
        if file.versions and not file.gone:
            del self.live[file.url]
        body_key = row["key"] if row["body_key"] is None else row["body_key"]
        file.versions.append(
            Version(url, row["key"], body_key, row["digest"], row["size"], row["fetched_at"], row["modified"])
        )
        file.gone = file.gone_at = None
        self.live[url] = file

    def _merge(self, file: File, target: File) -> None:
        """A redirect to what was stored as a file of its own."""
        del self.live[file.url], self.by_identity[target.identity]
        file.versions += target.versions
        self.live[file.url] = file

    def _remove(self, file: File, reason: str, moment: datetime) -> None:
        del self.live[file.url]
        file.gone, file.gone_at = reason, moment


def imported_files(workspace: Workspace) -> Files:
    """Shared between callers, so not to be changed."""
    with workspace.reading():
        parts = []
        for part in raw_pages(workspace).files():
            # Searching goes on until a build sets the part aside.
            with suppress(DamagedError, FileNotFoundError):
                parts += [part] if len(_file_rows(part, part.stat().st_ctime_ns)) else []
        return _replayed(tuple((part, part.stat().st_ctime_ns) for part in parts))


def new_identity(url: str, seed: object) -> str:
    return xxh3_64_hexdigest(f"{url} {seed}".encode())


def with_files(states: pa.Table, files: Files) -> pa.Table:
    """`page_states` with each file's identity and time, and with the reason of each that has left its address."""
    is_file = pc.starts_with(states["url"], "file:")
    schema = pa.schema([*states.schema, *map(schemas.CATALOG.field, ("identity", "modified"))])
    rows = states.filter(is_file).to_pylist()
    for row in rows:
        if not (file := files.by_address.get(row["url"])):
            continue
        if row["redirects_to"]:
            row["reason"] = Reason.MOVED.of(row["redirects_to"])
        elif row["url"] not in files.live or file.latest.body_key == DROPPED:
            row |= {"key": None, "state": "gone", "reason": file.gone or Reason.DELETED}
        else:
            row |= {"identity": file.identity, "modified": file.latest.modified or file.latest.stored_at}
            row["first_stored"] = file.versions[0].stored_at
    pages = conform(states.filter(pc.invert(is_file)), schema)
    return pa.concat_tables([pages, pa.Table.from_pylist(rows, schema)]).sort_by("url") if rows else pages


@lru_cache(1 << 12)
def _file_rows(part: Path, _as_of: int) -> pa.Table:
    is_file = pc.starts_with(read_part(part, ["url"])["url"], "file:")
    if not pc.any(is_file).as_py():
        return schemas.RAW.empty_table()
    return conform(read_part(part, _COLUMNS), schemas.RAW, _COLUMNS).filter(is_file)


@lru_cache(1)
def _replayed(parts: tuple[tuple[Path, int], ...]) -> Files:
    return Files(row for part in parts for row in _file_rows(*part).to_pylist())
