"""Noticing runs that died, and closing them in Prefect, which would show them as running for ever."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import State, TaskRun
from prefect.states import Cancelled, Crashed

from kesou.flows.notify import Notifier
from kesou.flows.progress import SERVER_FAULTS
from kesou.messages import Message
from kesou.storage.runs import running_marks
from kesou.storage.workspace import try_exclusive

RECORDING_SECONDS = 10
CARRY_ON = Message("The last snapshot keeps serving, and the next run finishes the work.")
KILLED = Message("Its process was killed, ran out of memory or lost power.")


@contextmanager
def marked(root: Path, run_id: object) -> Iterator[Path]:
    """Hold a run's mark. A mark that nobody holds, and that its run has not deleted, is that of a run that died."""
    mark = running_marks(root) / str(run_id)
    with ExitStack() as stack:
        # Housekeeping must run on a full disk.
        with suppress(OSError):
            mark.parent.mkdir(exist_ok=True)
            fcntl.flock(stack.enter_context(mark.open("ab")), fcntl.LOCK_SH)
        yield mark


def close_dead_runs(notifier: Notifier) -> None:
    """Whoever deletes a mark tells of its run, so there is one notice."""
    for mark in running_marks(notifier.root).glob("*"):
        with suppress(FileNotFoundError), mark.open("rb") as file:
            if not try_exclusive(file.fileno()):
                continue
            began, state = time.strftime("%Y-%m-%d %H:%M", time.localtime(mark.stat().st_mtime)), None
            mark.unlink()
            with suppress(*SERVER_FAULTS, ValueError):
                state = close_run(UUID(mark.name), Crashed(message=KILLED))
            if state and state.is_failed():
                # Prefect fails a run whose parameters are wrong before the flow can tell anyone.
                notifier.tell(Message("a run failed"), state.message or "")
            elif not state or state.is_crashed():
                notifier.tell(
                    Message("a run crashed"),
                    Message("The run that began at {0} did not finish. {1} {2}", began, KILLED, CARRY_ON),
                )


def close_run(run_id: UUID, ending: State[Any]) -> State[Any]:
    """Give a run whose process has ended, and its tasks, a final state if they have none. Returns the run's."""
    with get_client(sync_client=True) as client:
        if (state := client.read_flow_run(run_id).state) and state.is_final():
            ending = state
        else:
            ending = Cancelled() if state and state.is_cancelling() else ending
            client.set_flow_run_state(run_id, ending, force=True)
        for task in _tasks(run_id):
            if not (task.state and task.state.is_final()):
                client.set_task_run_state(task.id, State(type=ending.type, message=ending.message), force=True)
    return ending


def await_tasks(run_id: UUID, count: int) -> None:
    """Tasks reach the server's database through two queues, and an embedded server stops when this process does."""
    deadline = time.monotonic() + RECORDING_SECONDS
    with suppress(*SERVER_FAULTS):
        while sum(bool(task.end_time) for task in _tasks(run_id)) < count and time.monotonic() < deadline:
            time.sleep(0.03)


def _tasks(run_id: UUID) -> list[TaskRun]:
    with get_client(sync_client=True) as client:
        return client.read_task_runs(flow_run_filter=FlowRunFilter.model_validate({"id": {"any_": [run_id]}}))


def is_cancelled(run_id: UUID) -> bool:
    with suppress(*SERVER_FAULTS), get_client(sync_client=True) as client:
        state = client.read_flow_run(run_id).state
        return bool(state and (state.is_cancelling() or state.is_cancelled()))
    return False
