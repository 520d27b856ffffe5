"""The imported folders: their public names, and what they looked like when they were last read."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote_to_bytes

import msgspec
import xxhash

from kesou.storage.atomic import write_atomically
from kesou.storage.moves import name_of
from kesou.storage.workspace import Workspace
from kesou.user_files import decode_name

ALONE = "file:"  # in the place of a folder's address, for the record of the files that were imported one by one


class Stamp(msgspec.Struct, array_like=True, frozen=True):
    status: tuple[int, int, int]  # the size, and the times of the last write and of the last change of any kind
    key: int | None  # the version that was stored; 0 for a file of many pages, None for one that was left out


class Folder(msgspec.Struct):
    url: str  # ending with a slash
    names: list[str] = []  # with which the public addresses of its files have begun; the last is today's
    moved_to: str | None = None  # where it is mounted now


class Mirror(Folder):
    release: str = ""  # another one may read files that this one passed over
    read_at: datetime | None = None  # when it last had no trouble
    stamps: dict[str, Stamp] = {}  # by URL
    mounts: set[str] = set()  # the folders that were mount points
    skipped: dict[str, str] = {}  # the reason, by URL
    troubles: dict[str, str] = {}  # likewise, for the folders whose losses were not believed


Record = TypeVar("Record", bound=Folder)


def load_mirrors(workspace: Workspace, kind: type[Record]) -> dict[str, Record]:
    """By URL, in order. A record that is lost costs reading its files again."""
    records = []
    for file in workspace.data.glob("imports/*.msgpack"):
        with suppress(msgspec.DecodeError):
            records.append(msgspec.msgpack.decode(file.read_bytes(), type=kind))
    mirrors = {record.url: record for record in sorted(records, key=lambda record: record.url)}
    # Format 2 stored no names, and numbered the outermost folders in this order.
    for url, record in mirrors.items():
        if not record.names and url != ALONE and not any(url.startswith(o) for o in mirrors if o not in (url, ALONE)):
            record.names = [free_name(url, mirrors.values())]
    return mirrors


def imported_folders(workspace: Workspace) -> dict[str, str]:
    """Each folder's name, by its URL. An outer folder comes before those in it."""
    folders = load_mirrors(workspace, Folder).values()
    return {folder.url: folder.names[-1] for folder in folders if folder.names and not folder.moved_to}


def free_name(url: str, others: Collection[Folder]) -> str:
    """The folder's own name, numbered if any other has had it."""
    taken = {name for folder in others for name in folder.names}
    return next(name for name in _numbered(decode_name(unquote_to_bytes(name_of(url)))) if name not in taken)


def save_mirror(workspace: Workspace, mirror: Mirror) -> None:
    (file := _file(workspace, mirror.url)).parent.mkdir(exist_ok=True)
    write_atomically(file, msgspec.msgpack.encode(mirror))


def import_mark(workspace: Workspace) -> Path:
    """It changes with every import that changes a file, so that a running search page can tell."""
    return workspace.data / "IMPORTED"


def last_import(workspace: Workspace) -> str:
    return mark.read_text("ascii", "replace") if (mark := import_mark(workspace)).exists() else ""


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name} ({number})" for number in count(2))


def _file(workspace: Workspace, url: str) -> Path:
    return workspace.data / "imports" / f"{xxhash.xxh3_64_hexdigest(url.encode())}.msgpack"
