"""Pictures in the form that a browser is sent, each stored once under the name that its blocks give it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import msgspec
from xxhash import xxh3_64_digest, xxh3_64_intdigest

from kesou.storage.workspace import Workspace

# In the place of a digest, for a web page's figure. Its name is a hash of its address.
FETCHED = "fetched"

_CHECKSUM_BYTES = 8
# Another release may draw a picture better, so what this one stored does not pass its check.
_SEED = xxh3_64_intdigest(version("kesou").encode())


class PictureFile(NamedTuple):
    body: bytes
    media_type: str


@dataclass(frozen=True)
class PictureStore:
    """Any process may write, with no lock: a file that is cut short or half written fails its checksum.

    A picture that had to be drawn is stored for its file's `digest` alone, since its name does not cover all that went
    into it, such as a PDF's masks and fonts. What is missing is drawn or fetched again, so nothing needs a backup.
    """

    folder: Path

    def get(self, name: str, digest: str = "") -> PictureFile | None:
        with suppress(OSError):
            stored = self._path(name, digest).read_bytes()
            if xxh3_64_digest(content := stored[_CHECKSUM_BYTES:], _SEED) == stored[:_CHECKSUM_BYTES]:
                return msgspec.msgpack.decode(content, type=PictureFile)
        return None

    def may_hold(self, name: str) -> bool:
        """Whether anything is stored under a name, for any file. It reads no picture."""
        return name.isalnum() and any(self.folder.glob(f"{name[:2]}/{name}*"))

    def put(self, name: str, picture: PictureFile, digest: str = "") -> None:
        """Does nothing on a disk that is full or may not be written."""
        if not self.get(name, digest):
            content, file = msgspec.msgpack.encode(picture), self._path(name, digest)
            with suppress(OSError):
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(xxh3_64_digest(content, _SEED) + content)

    def note_failure(self, name: str) -> None:
        """That a figure's address gave no picture."""
        with suppress(OSError):
            (file := self._path(name, "failed")).parent.mkdir(parents=True, exist_ok=True)
            file.touch()

    def failed_at(self, name: str) -> float:
        """In seconds since 1970; 0 if it never did."""
        return file.stat().st_mtime if (file := self._path(name, "failed")).exists() else 0

    def files(self) -> Iterator[tuple[str, Path]]:
        """Each with its picture's name."""
        return ((file.stem, file) for file in self.folder.glob("*/*"))

    def _path(self, name: str, digest: str) -> Path:
        return self.folder / name[:2] / (f"{name}.{digest}" if digest else name)


def picture_store(workspace: Workspace) -> PictureStore:
    return PictureStore(workspace.data / "pictures")
