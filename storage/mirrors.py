"""The imported folders, with what their files looked like when they were last read."""

from contextlib import suppress
from pathlib import Path

import msgspec
import xxhash

from kesou.storage.atomic import write_atomically
from kesou.storage.workspace import Workspace


class Stamp(msgspec.Struct, array_like=True, frozen=True):
    status: tuple[int, int, int]  # the size, and the times of the last write and of the last change of any kind
    key: int | None  # the version that was stored; None if the file is not a page


class Mirror(msgspec.Struct):
    url: str  # the folder's, ending with a slash
    release: str = ""  # another one may read files that this one passed over
    stamps: dict[str, Stamp] = {}  # by URL


class _Folder(msgspec.Struct):
    url: str


def imported_folders(workspace: Workspace) -> list[str]:
    urls = []
    for file in workspace.data.glob("imports/*.msgpack"):
        with suppress(msgspec.DecodeError):
            urls.append(msgspec.msgpack.decode(file.read_bytes(), type=_Folder).url)
    return sorted(urls)


def load_mirror(workspace: Workspace, url: str) -> Mirror:
    """A record that is lost only costs reading the files again."""
    try:
        return msgspec.msgpack.decode(_file(workspace, url).read_bytes(), type=Mirror)
    except (FileNotFoundError, msgspec.DecodeError):
        return Mirror(url)


def save_mirror(workspace: Workspace, mirror: Mirror) -> None:
    (file := _file(workspace, mirror.url)).parent.mkdir(exist_ok=True)
    write_atomically(file, msgspec.msgpack.encode(mirror))


def _file(workspace: Workspace, url: str) -> Path:
    return workspace.data / "imports" / f"{xxhash.xxh3_64_hexdigest(url.encode())}.msgpack"
