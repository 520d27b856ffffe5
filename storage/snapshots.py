"""Snapshots: immutable states of the library, of which one file, `data/CURRENT`, names the one in service."""

import fcntl
import os
import re
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from os.path import getsize, isfile
from pathlib import Path

import msgspec
import xxhash

from kesou.messages import Message
from kesou.storage.atomic import sync, write_atomically
from kesou.storage.errors import DamagedError, KesouError, OlderFormatError
from kesou.storage.workspace import FORMAT_VERSION, Workspace, try_exclusive

_ID_FORMAT = "%Y%m%d-%H%M%S-%f"


class Checksum(msgspec.Struct, frozen=True, array_like=True):
    size: int
    modified: int
    digest: str

    @classmethod
    def of(cls, file: Path, known: "Checksum | None" = None) -> "Checksum":
        """Files are never changed, so one whose size and time are the `known` ones is not read again."""
        status = file.stat()
        if known and (known.size, known.modified) == (status.st_size, status.st_mtime_ns):
            return known
        digest = xxhash.xxh3_64()
        with file.open("rb") as stream:
            while chunk := stream.read(1 << 20):
                digest.update(chunk)
        return cls(status.st_size, status.st_mtime_ns, digest.hexdigest())

    def matches(self, file: Path) -> bool:
        return file.is_file() and Checksum.of(file, self).digest == self.digest


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT_VERSION
    created: datetime
    # Hashes of each stage's code and settings, of all that the user decided, and of the raw pages.
    # While none of them changes, neither does the library.
    versions: dict[str, str]
    choices: str
    pages: str
    # The parts of each per-page stage, relative to `data/`, so that a workspace can be moved.
    parts: dict[str, list[str]] = {}
    states: dict[str, int] = {}
    backlogs: dict[str, int] = {}  # what each stage left for the next build
    deny: list[str] = []  # the rules that it was built with
    allowed: list[str] = []  # the digests that were released from the screen
    imported: str = ""  # the mark of the last import that it has seen
    columns: list[str] = []  # of the catalog
    files: dict[str, Checksum] = {}  # of those parts and of the snapshot's own files, likewise relative


@dataclass(frozen=True)
class Snapshot:
    """A snapshot's folder. The build fills it; it is whole once it has a manifest."""

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def catalog(self) -> Path:
        return self.folder / "catalog.parquet"

    @property
    def edges(self) -> Path:
        return self.folder / "edges.parquet"

    @property
    def labels(self) -> Path:
        return self.folder / "labels.parquet"

    @property
    def outline(self) -> Path:
        return self.folder / "outline.json"

    @property
    def lexicon(self) -> Path:
        return self.folder / "lexicon.json"

    @property
    def index(self) -> Path:
        return self.folder / "index"

    @property
    def manifest_file(self) -> Path:
        return self.folder / "manifest.json"

    def manifest(self) -> Manifest:
        try:
            return msgspec.json.decode(self.manifest_file.read_bytes(), type=Manifest)
        except (FileNotFoundError, NotADirectoryError, ValueError, msgspec.DecodeError):
            raise DamagedError(self.manifest_file) from None

    def parts(self, stage: str) -> list[Path]:
        return [self.folder.parents[1] / name for name in self.manifest().parts.get(stage, ())]

    def require_todays_format(self, next_step: str) -> None:
        if self.manifest().format != FORMAT_VERSION:
            raise OlderFormatError(
                Message("Snapshot {0} is of an earlier release, and cannot be searched. {1}", self.id, next_step)
            )

    def files(self) -> dict[Path, Checksum]:
        return {self.folder.parents[1] / name: checksum for name, checksum in self.manifest().files.items()}

    def check(self, below: Path) -> None:
        """Raise if one of its files there is missing or cut short. This is quick enough for every reader."""
        data = self.folder.parents[1]
        start = f"{below.relative_to(data).as_posix()}/"
        # With strings, since a thousand `Path`s take longer than the calls to the system do.
        for name, checksum in self.manifest().files.items():
            file = f"{data}/{name}"
            if name.startswith(start) and not (isfile(file) and getsize(file) == checksum.size):  # noqa: PTH113, PTH202
                raise DamagedError(data / name)

    def is_whole(self, below: Path | None = None) -> bool:
        """Whether its manifest reads, and its own files, or those at a path, hold what was written."""
        try:
            files = self.files().items()
        except DamagedError:
            return False
        return all(checksum.matches(file) for file, checksum in files if file.is_relative_to(below or self.folder))

    def pin(self) -> "Snapshot":
        """Keep housekeeping from deleting this snapshot while this object lives. It never makes a writer wait."""
        self.check(self.folder)
        descriptor = os.open(self.manifest_file, os.O_RDONLY)
        weakref.finalize(self, os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        return self

    def retire(self) -> None:
        """Remove the manifest, which leaves the folder as litter, unless a reader has the snapshot pinned."""
        with self.manifest_file.open("r+b") as manifest:
            if try_exclusive(manifest.fileno()):
                self.manifest_file.unlink()


def all_snapshots(workspace: Workspace) -> list[Snapshot]:
    """The whole snapshots, oldest first."""
    return [Snapshot(file.parent) for file in sorted(workspace.data.glob("snapshots/*/manifest.json"))]


def current_snapshot(workspace: Workspace) -> Snapshot | None:
    try:
        name = (workspace.data / "CURRENT").read_text("ascii", "replace").strip()
    except FileNotFoundError:
        return None
    return Snapshot(workspace.data / "snapshots" / (re.sub(r"[^\w-]", "", name) or "unnamed"))


def open_snapshot(workspace: Workspace, snapshot_id: str | None = None) -> Snapshot:
    """The current snapshot or a named one, pinned for reading."""
    if snapshot_id is None:
        if snapshot := current_snapshot(workspace):
            return snapshot.pin()
        raise KesouError(Message("{0} has no library yet. Run `kesou run` or `kesou build` first.", workspace.root))
    for snapshot in all_snapshots(workspace):
        if snapshot.id == snapshot_id:
            return snapshot.pin()
    raise KesouError(
        Message("There is no snapshot {0}. `kesou rollback --list` shows those that are kept.", snapshot_id)
    )


def new_snapshot(workspace: Workspace) -> Snapshot:
    moment = datetime.now(UTC)
    # Ids give the order, so they go on rising after a run with a wrong clock. A killed build's draft has one too.
    for folder in workspace.data.glob("snapshots/*"):
        with suppress(ValueError):
            made = datetime.strptime(folder.name, _ID_FORMAT).replace(tzinfo=UTC)
            moment = max(moment, made + timedelta(milliseconds=1))
    snapshot = Snapshot(workspace.data / "snapshots" / moment.strftime(_ID_FORMAT)[:-3])
    snapshot.folder.mkdir(parents=True)
    return snapshot


def seal(snapshot: Snapshot, manifest: Manifest, previous: Snapshot | None = None) -> None:
    """Write the manifest, with a checksum of each file. Those shared with the previous snapshot are not read again."""
    data, own = snapshot.folder.parents[1], list(snapshot.folder.rglob("*"))
    inherited = previous.files() if previous and previous.manifest_file.exists() else {}
    known = {file.name: checksum for file, checksum in inherited.items()}
    for path in own:
        sync(path)
    files = [file for file in own if file.is_file()]
    files += (data / name for names in manifest.parts.values() for name in names)
    checksums = {file.relative_to(data).as_posix(): Checksum.of(file, known.get(file.name)) for file in files}
    content = msgspec.json.encode(msgspec.structs.replace(manifest, files=checksums))
    write_atomically(snapshot.manifest_file, msgspec.json.format(content))
    sync(snapshot.folder.parent)


@contextmanager
def switching(workspace: Workspace) -> Iterator[None]:
    """A brief lock for what may change during a run: the snapshot in service, and the deny rules."""
    workspace.data.mkdir(exist_ok=True)
    with (workspace.data / "switch.lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def switch_to(workspace: Workspace, snapshot: Snapshot) -> None:
    write_atomically(workspace.data / "CURRENT", f"{snapshot.id}\n".encode())
