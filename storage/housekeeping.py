"""Keeping a year of nights from becoming a year of files. All of it runs under the writer's lock."""

import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from kesou.batching import batched_by_size
from kesou.messages import Message
from kesou.storage.atomic import DRAFT_SUFFIX
from kesou.storage.errors import DiskFullError, naming_a_full_disk
from kesou.storage.parts import ROW_GROUP_BYTES, Keys, Parts, conform, open_part, read_part
from kesou.storage.pictures import picture_store
from kesou.storage.raw import raw_pages, recognised_pictures
from kesou.storage.runs import query_log, run_records
from kesou.storage.schemas import CATALOG, DOCUMENTS
from kesou.storage.snapshots import Snapshot, all_snapshots, current_snapshot, switching
from kesou.storage.workspace import Workspace

PART_BYTES = 32 << 20
# The query log's writers hold no lock, so a part may appear a moment after the time in its name.
SETTLED_SECONDS = 600
# A build needs room for its snapshot, and about as much again for the results of its stages.
ROOM_IN_SNAPSHOTS = 2


def keep_house(workspace: Workspace, say: Callable[[str], None] = print) -> int:
    """Returns how many snapshots are kept. What needs no space is done first, so that it works on a full disk."""
    current = current_snapshot(workspace)
    for snapshot in all_snapshots(workspace)[: -workspace.settings.build.keep_snapshots]:
        if snapshot != current:
            snapshot.retire()
    # While the snapshot in service is damaged, the others and all results stay.
    current = current if current and current.is_whole(workspace.data) else None
    _delete_unused(workspace, current)
    if current:
        _sweep_pictures(workspace, current)
    for snapshot in all_snapshots(workspace):
        if current and snapshot != current and shutil.disk_usage(workspace.data).free < room_needed(workspace):
            snapshot.retire()
            if not snapshot.manifest_file.exists():
                say(Message("The disk is nearly full, so the old snapshot {0} is deleted.", snapshot.id))
                _delete_unused(workspace, current)
    try:
        with naming_a_full_disk(workspace.root):
            _merge_records(workspace)
            if current:
                _merge_results(current)
    except DiskFullError:
        say(Message("The disk is too full to merge small files. Delete other files on it, or move the workspace."))
    _delete_unused(workspace, current)
    return len(all_snapshots(workspace))


def room_needed(workspace: Workspace) -> int:
    """The bytes without which the next build would fail for want of room for its snapshot."""
    files = (file for newest in all_snapshots(workspace)[-1:] for file in newest.folder.rglob("*"))
    return ROOM_IN_SNAPSHOTS * sum(file.stat().st_size for file in files if file.is_file())


def _delete_unused(workspace: Workspace, current: Snapshot | None) -> None:
    sweep_litter(workspace)
    for parts in _records(workspace):
        with workspace.without_readers() as alone:
            # Listed first, so that a part that the query log adds meanwhile is not taken for a merged one.
            on_disk = set(parts.folder.glob("*.parquet"))
            for file in on_disk - set(parts.files()) if alone else ():
                file.unlink()
    if not current:
        return
    wanted = {
        file for kept in all_snapshots(workspace) for stage in kept.manifest().parts for file in kept.parts(stage)
    }
    wanted.update(file for parts in _results(current) for file in parts.files())
    for folder in workspace.data.glob("derived/*/*/"):
        for file in set(folder.iterdir()) - wanted:
            file.unlink()
        if not any(folder.iterdir()):
            folder.rmdir()


def _records(workspace: Workspace) -> list[Parts]:
    return [raw_pages(workspace), recognised_pictures(workspace), run_records(workspace), query_log(workspace)]


def _results(snapshot: Snapshot) -> list[Parts]:
    folders = {file.parent: file for stage in snapshot.manifest().parts for file in snapshot.parts(stage)}
    return [Parts(folder, pq.read_schema(file)) for folder, file in folders.items()]


def _sweep_pictures(workspace: Workspace, current: Snapshot) -> None:
    """Those that the current snapshot's documents do not show. An older snapshot draws its own again."""
    if not (stored := list(picture_store(workspace).files())):
        return
    keys, shown = read_part(current.catalog, ["key"])["key"].combine_chunks(), set[str]()
    for file in current.parts("extract"):
        documents = conform(read_part(file, ["key", "spans"]), DOCUMENTS, ["key", "spans"])
        spans = pc.list_flatten(documents["spans"].filter(pc.is_in(documents["key"], keys)))
        shown.update(pc.unique(pc.struct_field(spans, "picture")).to_pylist())
    for name, file in stored:
        if name not in shown:
            file.unlink()


def sweep_litter(workspace: Workspace) -> None:
    """Delete what a killed run left half written."""
    for folder in workspace.data.glob("snapshots/*/"):
        if not Snapshot(folder).manifest_file.exists():
            shutil.rmtree(folder)
    with switching(workspace), workspace.importing(wait=False) as no_import:
        # These are also written without the writer's lock: by the search page, and by an import.
        in_use = ("queries", "snapshots", *(() if no_import else ("raw", "imports")))
        for draft in workspace.data.rglob(f"*{DRAFT_SUFFIX}"):
            if draft.relative_to(workspace.data).parts[0] not in in_use:
                draft.unlink()


def _merge_records(workspace: Workspace) -> None:
    """The tables that are not derived: every row is kept."""
    log = query_log(workspace)
    for parts in _records(workspace):
        settled = time.time() - SETTLED_SECONDS if parts == log else float("inf")
        for group in _neighbours(file for file in parts.files() if file.stat().st_mtime < settled):
            if len(group) > 1:
                _merge(parts, group)


def _merge_results(current: Snapshot) -> None:
    """The per-page stages' results: only those of today's pages and settings are worth keeping."""
    catalog = conform(read_part(current.catalog), CATALOG, ["key", "raw_key"])
    keys = np.unique(np.concatenate([column.drop_null().to_numpy() for column in catalog.columns]))
    for parts in _results(current):
        for group in _neighbours(parts.files()):
            if len(group) > 1 or _is_in_use(read_part(group[0], ["key", "raw_key"]), keys).mean() < 0.5:
                _merge(parts, group, keys)


def _is_in_use(rows: pa.Table, keys: Keys) -> NDArray[np.bool]:
    """A document that is part of a stored file stays as long as that file does."""
    names = {"key", "raw_key"}.intersection(rows.column_names)
    return np.asarray(np.any([np.isin(rows[name].fill_null(0), keys) for name in names], axis=0))


def _neighbours(files: Iterable[Path]) -> Iterator[list[Path]]:
    """Runs of parts that together are no larger than one part should be."""
    return batched_by_size(files, lambda file: file.stat().st_size, PART_BYTES)


def _merge(parts: Parts, files: list[Path], keep: Keys | None = None) -> None:
    def row_groups() -> Iterator[pa.Table]:
        pending = parts.schema.empty_table()
        for file in files:
            with open_part(file) as part:
                for number in range(part.num_row_groups):
                    rows = conform(part.read_row_group(number), parts.schema)
                    rows = rows if keep is None else rows.filter(_is_in_use(rows, keep))
                    if pending.nbytes + rows.nbytes > ROW_GROUP_BYTES:
                        yield pending
                        pending = parts.schema.empty_table()
                    pending = pa.concat_tables([pending, rows])
        yield pending

    parts.commit(parts.draft(row_groups()), replacing=files)
