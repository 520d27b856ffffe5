"""The record of runs, and the search page's log."""

from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pyarrow as pa

from kesou.messages import counted
from kesou.storage import schemas
from kesou.storage.parts import Parts
from kesou.storage.workspace import Workspace


class StageRecord(msgspec.Struct):
    """A row of `RUNS`."""

    run: str
    stage: str
    started_at: datetime
    seconds: float = 0
    worked: int = 0
    kept: int = 0
    dropped: dict[str, int] = {}
    error: str | None = None

    def losses(self) -> str:
        return counted(self.dropped)


def new_run_id() -> str:
    return datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")[:-3]


def run_records(workspace: Workspace) -> Parts:
    return Parts(workspace.data / "runs", schemas.RUNS)


def running_marks(root: Path) -> Path:
    """A folder with a file for each unfinished run, which the run's processes hold a shared lock on."""
    return root / "data" / "running"


def query_log(workspace: Workspace) -> Parts:
    return Parts(workspace.data / "queries", schemas.QUERIES)


def save_run(workspace: Workspace, records: list[StageRecord]) -> None:
    run_records(workspace).append(pa.Table.from_pylist(list(map(msgspec.structs.asdict, records)), schemas.RUNS))
