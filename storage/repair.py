"""Finding damaged files before a run relies on them. What is derived is deleted; a record is only set aside."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from kesou.storage.errors import DamagedError
from kesou.storage.parts import Parts, open_part
from kesou.storage.snapshots import Snapshot, all_snapshots, current_snapshot
from kesou.storage.workspace import Workspace

# What becomes of the rows of a table that cannot be derived.
_RECORDS = {
    "raw": "The next run fetches its pages again, and `kesou import` restores imported ones",
    "frontier": "The next run finds its links again",
    "ocr": "The next runs read its pictures again",
    "runs": "Its runs are missing from the history",
    "queries": "Its searches are missing from the log",
}


def repair(workspace: Workspace) -> list[str]:
    """A line for each damaged file. It runs under the writer's lock."""
    notes = []
    for snapshot in all_snapshots(workspace):
        if not snapshot.is_whole(snapshot.manifest_file):
            notes.append(set_aside(workspace, snapshot.manifest_file))
    current = current_snapshot(workspace)
    known = current.files() if current and current.manifest_file.exists() else {}
    for file in sorted(workspace.data.glob("derived/*/*/*.parquet")):
        if not (known[file].matches(file) if file in known else _has_footer(file)):
            notes.append(set_aside(workspace, file))
    for table in _RECORDS:
        for file in sorted(workspace.data.glob(f"{table}/*.parquet")):
            if file.exists() and not _has_footer(file):
                notes.append(set_aside(workspace, file))
    return notes


def set_aside(workspace: Workspace, file: Path) -> str:
    """Take a damaged file out of use, and say what follows from that."""
    name = file.relative_to(workspace.root)
    table = name.parts[1]
    if table not in _RECORDS:
        is_snapshot = table == "snapshots"
        (Snapshot(workspace.root.joinpath(*name.parts[:3])).manifest_file if is_snapshot else file).unlink(True)
        file.unlink(missing_ok=True)
        return f"{name} was damaged, and is made again"
    folder = workspace.data / "damaged" / table
    folder.mkdir(parents=True, exist_ok=True)
    # The frontier's parts refer to each other's rows, so they go together.
    for each in list(file.parent.glob("*.parquet")) if table == "frontier" else [file]:
        if table != "frontier":
            _salvage(each)
        each.replace(folder / each.name)
    return f"{name} is damaged, and is set aside in {folder.relative_to(workspace.root)}. {_RECORDS[table]}."


def _has_footer(file: Path) -> bool:
    try:
        with open_part(file):
            return True
    except DamagedError:
        return False


def _salvage(file: Path) -> None:
    """Put the row groups that can still be read in the part's place. A file that is cut short has none."""

    def row_groups(count: int) -> Iterator[pa.Table]:
        for number in range(count):
            with suppress(DamagedError), open_part(file) as part:
                rows = part.read_row_group(number)
                yield rows

    try:
        with open_part(file) as part:
            table, count = Parts(file.parent, part.schema_arrow), part.num_row_groups
    except DamagedError:
        return
    table.commit(table.draft(row_groups(count)), replacing=[file])
