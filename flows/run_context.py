"""A flow run's stages as Prefect tasks. The work and its outcome do not depend on the Prefect server's health."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect import Flow, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.context import SyncClientContext
from prefect.exceptions import Abort, CancelledRun, TerminationSignal
from prefect.flow_engine import run_flow
from prefect.states import Cancelled

from kesou.flows.build import Tally
from kesou.flows.notify import Notifier
from kesou.flows.progress import Progress
from kesou.messages import Message
from kesou.storage.runs import StageRecord, new_run_id
from kesou.storage.workspace import Workspace

STOPS = (KeyboardInterrupt, TerminationSignal)
# A dead worker is the one fault that a second try can mend, since the batches that were finished are kept.
_RETRIES: dict[str, Any] = {"retries": 2, "retry_condition_fn": lambda _, __, s: isinstance(s.data, BrokenExecutor)}


class RunContext:
    def __init__(self, workspace: Workspace, notifier: Notifier) -> None:
        self.workspace, self.notifier, self.run, self.progress = workspace, notifier, new_run_id(), Progress()
        self.records: list[StageRecord] = []

    def stage(self, name: str, work: Callable[[], Tally]) -> None:
        """Run one stage as a Prefect task of its own, and record how it went."""
        self.records.append(record := StageRecord(self.run, name, datetime.now(UTC)))
        started, stops = time.monotonic(), []

        # Prefect's cache hashes a path and not what is there; the stages keep their own.
        @task(name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False, **_RETRIES)
        def run_stage() -> State[Any] | None:
            try:
                record.worked, record.kept, record.dropped = work()
            except STOPS as stop:
                # Prefect would take it for a crash.
                stops.append(stop)
                return Cancelled()
            finally:
                record.seconds = time.monotonic() - started
            dropped = Message(", dropped {0}", record.losses()) if record.dropped else ""
            self.progress.finish(name, Message("kept {0:,}{1} ({2:.1f} s)", record.kept, dropped, record.seconds))
            return None

        try:
            with suppress(CancelledRun):
                run_stage() if self.progress.is_recorded else run_stage.fn()
        except Exception as error:
            record.error = str(error) or type(error).__name__
            raise
        if stops:
            record.error = "cancelled"
            raise stops[0]


@dataclass
class Launch:
    """What a flow shares with the process that started it, outside Prefect."""

    notify: str | None = None
    records: Sequence[StageRecord] = ()
    error: BaseException | None = None
    has_begun: bool = False
    run_id: UUID | None = None

    def perform(self, flow: Flow[..., Any], run: UUID | dict[str, Any]) -> None:
        """Carry out a flow run that exists, or a new one with these parameters. Prefect's own faults are not raised."""
        with suppress(Exception, Abort), SyncClientContext.get_or_create() as shared:  # which the engine uses too
            client = shared.client
            own = client.read_flow_run(run) if isinstance(run, UUID) else client.create_flow_run(flow, parameters=run)
            self.run_id = own.id
            run_flow(flow, own, return_type="state")


current_launch: ContextVar[Launch | None] = ContextVar("launch", default=None)
