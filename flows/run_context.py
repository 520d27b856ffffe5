"""What every flow run needs around its tasks: the writer's lock, recovery from a killed run, and a record."""

import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect import Task, get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.runtime import flow_run
from prefect.states import Crashed

from kesou.flows.build import Tally
from kesou.flows.notify import Notifier
from kesou.flows.progress import SERVER_FAULTS, Progress
from kesou.storage.errors import KesouError
from kesou.storage.housekeeping import sweep_litter
from kesou.storage.repair import repair
from kesou.storage.runs import StageRecord, new_run_id, save_run
from kesou.storage.views import write_views_file
from kesou.storage.workspace import Workspace, WorkspaceBusy

# In `data/`, holding the flow run's id. If it is there while the writer's lock is free, that run died.
MARKER = "RUNNING"
CARRY_ON = "The last snapshot keeps serving, and the next run finishes the work."


class RunContext:
    def __init__(self, workspace: Workspace, notifier: Notifier) -> None:
        self.workspace, self.notifier = workspace, notifier
        self.run = new_run_id()
        self.flow_run_id = flow_run.id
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
            run_stage() if self.progress.is_recorded else run_stage.fn()
        except BaseException as error:
            record.error = (str(error) or type(error).__name__) if isinstance(error, Exception) else "cancelled"
            record.seconds = time.monotonic() - started
            raise


def _a_worker_died(_task: Task[..., Any], _run: TaskRun, state: State[Any]) -> bool:
    """The one fault that a second try can mend, since the batches that were finished are kept."""
    return isinstance(state.data, BrokenExecutor)


_RETRY_DEAD_WORKERS: dict[str, Any] = {"retries": 2, "retry_condition_fn": _a_worker_died}


@dataclass
class Launch:
    """What a flow shares with the process that started it, outside Prefect, which may fail at any time."""

    notify: str | None = None
    context: RunContext | None = None
    outcome: list[StageRecord] | Exception | None = None

    def perform(self, recorded: Callable[[], object] | None, unrecorded: Callable[[], object]) -> None:
        """Call the flow, or its bare function if Prefect fails before the work has begun. This notes the outcome."""
        token = current_launch.set(self)
        try:
            if not (recorded and self._attempt(recorded)):
                self._attempt(unrecorded)
        finally:
            current_launch.reset(token)

    def _attempt(self, start: Callable[[], object]) -> bool:
        try:
            start()
        except Exception as error:
            if self.outcome is None:
                # Prefect's client wraps a failed first request.
                if not any(isinstance(cause, SERVER_FAULTS) for cause in (error, error.__cause__)):
                    raise
                print("The Prefect server fails. The run goes on, but its UI will not show it.", file=sys.stderr)
                return False
        return True


current_launch: ContextVar[Launch | None] = ContextVar("launch", default=None)


@contextmanager
def writing(workspace: Workspace, notifier: Notifier) -> Iterator[RunContext]:
    context, marker = RunContext(workspace, notifier), workspace.data / MARKER
    with workspace.writing():
        _report_marked_run(workspace, notifier, "crashed")
        sweep_litter(workspace)
        # Housekeeping must run on a full disk.
        with suppress(OSError):
            marker.write_text(flow_run.id or "", "ascii")
        was_stopped = False
        try:
            for note in repair(workspace):
                context.progress.say(note)
            yield context
        except BaseException as error:
            # Whoever presses Ctrl-C needs no notice.
            was_stopped = not isinstance(error, Exception | KeyboardInterrupt)
            raise
        finally:
            # A full disk must not hide the error that it caused.
            with suppress(OSError, KesouError):
                if context.records:
                    save_run(workspace, context.records)
                write_views_file(workspace)
            if was_stopped:
                _report_marked_run(workspace, notifier, "was stopped")
            marker.unlink(missing_ok=True)


def report_dead_run(workspace: Workspace, notifier: Notifier) -> bool:
    """Whether a run had died while it was writing."""
    with suppress(WorkspaceBusy):
        if (workspace.data / MARKER).exists():
            with workspace.writing():
                return _report_marked_run(workspace, notifier, "crashed")
    return False


def _report_marked_run(workspace: Workspace, notifier: Notifier, fate: str) -> bool:
    marker = workspace.data / MARKER
    if not marker.exists():
        return False
    began = f"{datetime.fromtimestamp(marker.stat().st_mtime):%Y-%m-%d %H:%M}"
    cause = "Its process was killed, ran out of memory or lost power." if fate == "crashed" else "It was told to stop."
    was_cancelled = False
    # Prefect would show a killed run as running for ever.
    with suppress(*SERVER_FAULTS, ValueError):
        run_id = UUID(marker.read_text("ascii"))
        with get_client(sync_client=True) as client:
            state = client.read_flow_run(run_id).state
            was_cancelled = bool(state and (state.is_cancelling() or state.is_cancelled()))
            if state and not (state.is_final() or was_cancelled):
                client.set_flow_run_state(run_id, Crashed(message=cause), force=True)
    if not was_cancelled:
        notifier.tell(f"a run {fate}", f"The run that began at {began} did not finish. {cause} {CARRY_ON}")
    marker.unlink()
    return True
