"""Snapshots: immutable states of the library, of which one file, `data/CURRENT`, names the one in service."""

import fcntl
import os
import weakref
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from kesou.storage.atomic import sync, write_atomically
from kesou.storage.errors import KesouError
from kesou.storage.workspace import FORMAT_VERSION, Workspace, try_exclusive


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
    def lexicon(self) -> Path:
        return self.folder / "lexicon.json"

    @property
    def index(self) -> Path:
        return self.folder / "index"

    @property
    def manifest_file(self) -> Path:
        return self.folder / "manifest.json"

    def manifest(self) -> Manifest:
        return msgspec.json.decode(self.manifest_file.read_bytes(), type=Manifest)

    def parts(self, stage: str) -> list[Path]:
        return [self.folder.parents[1] / name for name in self.manifest().parts.get(stage, ())]

    def pin(self) -> "Snapshot":
        """Keep housekeeping from deleting this snapshot while this object lives. It never makes a writer wait."""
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
        return Snapshot(workspace.data / "snapshots" / (workspace.data / "CURRENT").read_text("ascii").strip())
    except FileNotFoundError:
        return None


def open_snapshot(workspace: Workspace, snapshot_id: str | None = None) -> Snapshot:
    """The current snapshot or a named one, pinned for reading."""
    if snapshot_id is None:
        if snapshot := current_snapshot(workspace):
            return snapshot.pin()
        raise KesouError(f"{workspace.root} has no library yet. Run `kesou run` or `kesou build` first.")
    for snapshot in all_snapshots(workspace):
        if snapshot.id == snapshot_id:
            return snapshot.pin()
    raise KesouError(f"There is no snapshot {snapshot_id}. `kesou rollback --list` shows those that are kept.")


def new_snapshot(workspace: Workspace) -> Snapshot:
    snapshot = Snapshot(workspace.data / "snapshots" / datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")[:-3])
    snapshot.folder.mkdir(parents=True)
    return snapshot


def seal(snapshot: Snapshot, manifest: Manifest) -> None:
    for path in snapshot.folder.rglob("*"):
        sync(path)
    write_atomically(snapshot.manifest_file, msgspec.json.format(msgspec.json.encode(manifest)))
    sync(snapshot.folder.parent)


def roll_back(workspace: Workspace, snapshot_id: str | None = None) -> Snapshot:
    """Switch to the named snapshot, or to the one before the current one."""
    snapshot = open_snapshot(workspace, snapshot_id)
    if snapshot_id is None:
        if not (earlier := [kept for kept in all_snapshots(workspace) if kept.id < snapshot.id]):
            raise KesouError(f"No snapshot is older than {snapshot.id}, which is in service.")
        snapshot = earlier[-1]
    switch_to(workspace, snapshot)
    return snapshot


def switch_to(workspace: Workspace, snapshot: Snapshot) -> None:
    write_atomically(workspace.data / "CURRENT", f"{snapshot.id}\n".encode())
