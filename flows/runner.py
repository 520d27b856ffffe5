"""Starting a workspace's due runs, one at a time, and accounting for each that does not finish.

Prefect's own runner is not used: it can take minutes to stop, and it relies on concurrency slots that a killed run
keeps. Here the only lock is the workspace's, which the operating system frees.
"""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import State
from prefect.client.schemas.responses import SetStateStatus
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Completed, Crashed, Failed, Pending

from kesou.flows import deployed_run
from kesou.flows.notify import Notifier
from kesou.flows.progress import SERVER_FAULTS
from kesou.flows.run_context import CARRY_ON, report_dead_run
from kesou.processes import GRACE_SECONDS, start_child
from kesou.storage.workspace import Workspace


@dataclass
class _Running:
    id: UUID
    deployment: UUID
    process: "subprocess.Popen[bytes]"
    has_blocked: bool = False
    is_reported: bool = False


class Runner:
    def __init__(
        self, workspace: Workspace, notifier: Notifier, client: SyncPrefectClient, flows: dict[UUID, str]
    ) -> None:
        """`flows` names the flow of each deployment."""
        self._workspace, self._notifier, self._client, self._flows = workspace, notifier, client, flows
        self._running: _Running | None = None

    def clear_up(self) -> None:
        """Close the runs that an earlier `kesou schedule` left unfinished."""
        unfinished = {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}
        ours = FlowRunFilter.model_validate({"deployment_id": {"any_": list(self._flows)}, "state": unfinished})
        report_dead_run(self._workspace, self._notifier)
        for run in self._client.read_flow_runs(flow_run_filter=ours):
            self._close(run.id, Crashed(message="It was cut off when `kesou schedule` stopped."))

    def poll(self) -> None:
        if self._running:
            self._watch(self._running)
        else:
            # It may have been started by hand.
            report_dead_run(self._workspace, self._notifier)
        due = self._client.get_scheduled_flow_runs_for_deployments(list(self._flows), datetime.now(UTC))
        for run in sorted(due, key=lambda run: run.next_scheduled_start_time or run.created or datetime.now(UTC)):
            assert run.deployment_id
            if not self._running:
                self._start(run.id, run.deployment_id)
            elif run.deployment_id == self._running.deployment:
                self._skip(run.id, self._running)

    def stop(self) -> None:
        if running := self._running:
            self._terminate(running)
            with suppress(*SERVER_FAULTS):
                self._finish(running)

    def _start(self, run_id: UUID, deployment: UUID) -> None:
        if self._client.set_flow_run_state(run_id, Pending()).status != SetStateStatus.ACCEPT:
            return
        name, environment = self._flows[deployment], {deployed_run.NOTIFY_VARIABLE: self._notifier.address or ""}
        try:
            process = start_child(
                deployed_run.__name__, self._workspace.root, name, run_id, env=environment, stdin=subprocess.DEVNULL
            )
        except OSError as error:
            self._close(run_id, Crashed(message=f"Its process could not be started: {error.strerror}."))
            return
        self._running = _Running(run_id, deployment, process)
        print(f"{time.strftime('%Y-%m-%d %H:%M:%S')} kesou {name}", file=sys.stderr)

    def _skip(self, run_id: UUID, running: _Running) -> None:
        """So that no backlog forms. The run of another deployment waits its turn instead."""
        line = f"`kesou {self._flows[running.deployment]}` was due while the one before was still going."
        self._client.set_flow_run_state(run_id, Cancelled(name="Skipped", message=line), force=True)
        if not running.has_blocked:
            running.has_blocked = True
            print(f"Skipped: {line}", file=sys.stderr)
            self._notifier.tell("a run was skipped", f"{line} If it is stuck, cancel it in the Prefect UI.")

    def _watch(self, running: _Running) -> None:
        if running.process.poll() is None:
            with suppress(ObjectNotFound):
                state = self._client.read_flow_run(running.id).state
                if not (state and (state.is_cancelling() or state.is_cancelled())):
                    return
            self._terminate(running)
            # Prefect's engine takes the signal for a crash.
            with suppress(ObjectNotFound):
                self._client.set_flow_run_state(running.id, Cancelled(), force=True)
        self._finish(running)

    def _terminate(self, running: _Running) -> None:
        running.process.terminate()
        try:
            running.process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            running.process.kill()
            running.process.wait()

    def _finish(self, running: _Running) -> None:
        # If the server is down this is called again, and must not repeat the notice.
        running.is_reported |= report_dead_run(self._workspace, self._notifier)
        status = running.process.returncode
        endings: dict[int, State[Any]] = {0: Completed(), deployed_run.REPORTED: Failed()}
        ending = endings.get(status) or Crashed(message=f"Its process ended with status {status}.")
        with suppress(ObjectNotFound):
            self._close(running.id, ending, running.is_reported)
        self._running = None

    def _close(self, run_id: UUID, ending: State[Any], is_reported: bool = False) -> None:
        """Give a run whose process has ended its final state, if it could not do so itself."""
        state = self._client.read_flow_run(run_id).state
        assert state
        ending = Cancelled() if state.is_cancelling() else ending
        if not state.is_final():
            self._client.set_flow_run_state(run_id, ending, force=True)
        if ending.is_crashed() and state.is_failed():
            # Prefect fails a run whose parameters are wrong before the flow can tell anyone.
            self._notifier.tell("a run failed", state.message or "")
        elif ending.is_crashed() and not (state.is_final() or is_reported):
            self._notifier.tell("a run did not finish", f"{ending.message} {CARRY_ON}")
