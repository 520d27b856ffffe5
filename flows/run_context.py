"""What every flow run needs around its tasks: the writer's lock, recovery from a killed run, and a record."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect import Task, get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.exceptions import ObjectNotFound
from prefect.runtime import flow_run
from prefect.states import Crashed

from kesou.flows.build import Tally
from kesou.flows.progress import Progress
from kesou.storage.housekeeping import sweep_litter
from kesou.storage.repair import repair
from kesou.storage.runs import StageRecord, new_run_id, save_run
from kesou.storage.views import write_views_file
from kesou.storage.workspace import Workspace


class RunContext:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.run = new_run_id()
        self.progress = Progress()
        self.records: list[StageRecord] = []

    def stage(self, name: str, work: Callable[[], Tally]) -> None:
        """Run one stage as a Prefect task of its own, and record how it went."""
        record = StageRecord(self.run, name, datetime.now(UTC))
        self.records.append(record)
        started = time.monotonic()

        # Prefect's cache hashes a path and not what is there; the stages keep their own.
        @task(name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False, **_RETRY_DEAD_WORKERS)
        def run_stage() -> None:
            record.worked, record.kept, record.dropped = work()
            record.seconds = time.monotonic() - started
            dropped = f", dropped {record.losses()}" if record.dropped else ""
            self.progress.finish(name, f"kept {record.kept:,}{dropped} ({record.seconds:.1f} s)")

        try:
            run_stage()
        except BaseException as error:
            record.error, record.seconds = str(error) or type(error).__name__, time.monotonic() - started
            raise


def _a_worker_died(_task: Task[..., Any], _run: TaskRun, state: State[Any]) -> bool:
    """The one fault that a second try can mend, since the batches that were finished are kept."""
    return isinstance(state.data, BrokenExecutor)


_RETRY_DEAD_WORKERS: dict[str, Any] = {"retries": 2, "retry_condition_fn": _a_worker_died}


@contextmanager
def writing(workspace: Workspace) -> Iterator[RunContext]:
    context, marker = RunContext(workspace), workspace.data / "RUNNING"
    with workspace.writing():
        if marker.exists():
            _declare_crashed(marker.read_text("ascii"))
        for note in repair(workspace):
            context.progress.say(note)
        sweep_litter(workspace)
        marker.write_text(flow_run.id, "ascii")
        try:
            yield context
        finally:
            marker.unlink()
            # A full disk must not hide the error that it caused.
            with suppress(OSError):
                if context.records:
                    save_run(workspace, context.records)
                write_views_file(workspace)


def _declare_crashed(flow_run_id: str) -> None:
    """Prefect would show a killed run as running for ever."""
    with suppress(ObjectNotFound, ValueError), get_client(sync_client=True) as client:
        state = client.read_flow_run(UUID(flow_run_id)).state
        if state and not state.is_final():
            client.set_flow_run_state(flow_run_id, Crashed(message="Its process was killed."), force=True)
