"""Keeping a year of nights from becoming a year of files. All of it runs under the writer's lock."""

import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from kesou.batching import batched_by_size
from kesou.storage.atomic import DRAFT_SUFFIX
from kesou.storage.parts import ROW_GROUP_BYTES, Keys, Parts, conform, open_part, read_part
from kesou.storage.raw import raw_pages
from kesou.storage.runs import query_log, run_records
from kesou.storage.schemas import CATALOG
from kesou.storage.snapshots import Snapshot, all_snapshots, current_snapshot, switching
from kesou.storage.workspace import Workspace

PART_BYTES = 32 << 20
# The query log's writers hold no lock, so a part may appear a moment after the time in its name.
SETTLED_SECONDS = 600


def keep_house(workspace: Workspace) -> int:
    """Returns how many snapshots are kept."""
    with switching(workspace):
        current = current_snapshot(workspace)
        for snapshot in all_snapshots(workspace)[: -workspace.settings.build.keep_snapshots]:
            if snapshot != current:
                snapshot.retire()
    sweep_litter(workspace)
    _tidy_records(workspace)
    if current and current.is_whole(workspace.data):
        _tidy_results(workspace, current)
    return len(all_snapshots(workspace))


def sweep_litter(workspace: Workspace) -> None:
    """Delete what a killed run left half written."""
    for folder in workspace.data.glob("snapshots/*/"):
        if not Snapshot(folder).manifest_file.exists():
            shutil.rmtree(folder)
    with switching(workspace):
        for draft in workspace.data.rglob(f"*{DRAFT_SUFFIX}"):
            if draft.parent != query_log(workspace).folder:
                draft.unlink()


def _tidy_records(workspace: Workspace) -> None:
    """The tables that are not derived: every row is kept."""
    log = query_log(workspace)
    for parts in (raw_pages(workspace), run_records(workspace), log):
        settled = time.time() - SETTLED_SECONDS if parts == log else float("inf")
        for group in _neighbours(file for file in parts.files() if file.stat().st_mtime < settled):
            if len(group) > 1:
                _merge(parts, group)
        with workspace.without_readers() as alone:
            # Listed first, so that a part that the query log adds meanwhile is not taken for a merged one.
            on_disk = set(parts.folder.glob("*.parquet"))
            for file in on_disk - set(parts.files()) if alone else ():
                file.unlink()


def _tidy_results(workspace: Workspace, current: Snapshot) -> None:
    """The per-page stages' results: only those of today's pages and settings are worth keeping."""
    catalog = conform(read_part(current.catalog), CATALOG, ["key", "raw_key"])
    keys = np.unique(np.concatenate([column.drop_null().to_numpy() for column in catalog.columns]))
    wanted = {
        workspace.data / name for s in all_snapshots(workspace) for part in s.manifest().parts.values() for name in part
    }
    for files in filter(None, map(current.parts, current.manifest().parts)):
        parts = Parts(files[0].parent, pq.read_schema(files[0]))
        for group in _neighbours(parts.files()):
            if len(group) > 1 or _is_in_use(read_part(group[0], ["key", "raw_key"]), keys).mean() < 0.5:
                _merge(parts, group, keys)
        wanted.update(parts.files())
    for folder in workspace.data.glob("derived/*/*/"):
        for file in set(folder.iterdir()) - wanted:
            file.unlink()
        if not any(folder.iterdir()):
            folder.rmdir()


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
