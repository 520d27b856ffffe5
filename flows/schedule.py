"""Serving a workspace's deployments: their due runs start one at a time, each in a process of its own.

Prefect's own runner can take minutes to stop, and relies on concurrency slots that a killed run keeps.
"""

import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from subprocess import DEVNULL
from typing import cast
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.responses import FlowRunResponse, SetStateStatus
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings
from prefect.states import Cancelled, Completed, Crashed, Pending

from kesou.flows.connection import SCHEDULE_FILE, connect
from kesou.flows.deployments import deployments_of
from kesou.flows.endings import close_dead_runs, close_run, is_cancelled, marked
from kesou.flows.notify import Notifier, find_address
from kesou.flows.progress import SERVER_FAULTS
from kesou.flows.server import LocalServer
from kesou.messages import Message, inform
from kesou.processes import start_child, stop_child
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace, try_exclusive

POLL_SECONDS = 1.5
OUTAGE_SECONDS = 120  # longer than a restart of the Prefect server takes
_CANNOT_RUN = Message("the nightly runs cannot start")


def serve_deployments(folder: Path, overrides: Sequence[str], port: int) -> None:
    """Until an exception, such as KeyboardInterrupt, stops it and the run that is going."""
    root = folder.expanduser().resolve()
    notifier = Notifier(root, find_address(root, overrides))
    with ExitStack() as stack:
        with notifier.telling_of_refusal(_CANNOT_RUN):
            workspace = Workspace.open(root, overrides)
            workspace.data.mkdir(exist_ok=True)
            deployments = deployments_of(workspace)
        if not try_exclusive((lock := stack.enter_context((workspace.data / SCHEDULE_FILE).open("a"))).fileno()):
            raise KesouError(Message("Another `kesou schedule` is serving {0}. Stop that one first.", root))
        with notifier.telling_of_refusal(_CANNOT_RUN):
            lock.truncate(0)
            if server := None if get_current_settings().api.url else LocalServer(port, full=True):
                stack.callback(server.stop)
                stack.enter_context(temporary_settings({PREFECT_API_URL: server.api_url}))
                print(server.api_url, end="", file=lock, flush=True)
            stack.enter_context(connect(root))
            notifier.prepare()
            try:
                scheduler = _Scheduler(notifier, stack.enter_context(get_client(sync_client=True)), deployments)
            except SERVER_FAULTS as error:
                raise KesouError(_fault(error)) from None
        stack.callback(scheduler.stop)
        options, last_success = workspace.settings.schedule, time.monotonic()
        inform(Message("Running {0} at “{1}” ({2}). Ctrl-C stops it.", root, options.cron, options.timezone))
        print(f"Prefect UI: {str(get_current_settings().api.url).rstrip('/').removesuffix('/api')}", flush=True)
        while True:
            try:
                if server and server.process.poll() is not None:
                    inform(Message("The Prefect server has died, and is started again."))
                    server.start()
                scheduler.poll()
                notifier.tell_new(_CANNOT_RUN, {})
                last_success = time.monotonic()
            except (*SERVER_FAULTS, KesouError, OSError) as error:
                if time.monotonic() - last_success > OUTAGE_SECONDS:
                    with suppress(OSError):
                        inform(Message("kesou: {0}", _fault(error)))
                    notifier.tell_new(_CANNOT_RUN, {"outage": _fault(error)})
                    last_success = time.monotonic()
            time.sleep(POLL_SECONDS)


def _fault(error: BaseException) -> str:
    if not isinstance(error, SERVER_FAULTS):
        return str(error)
    url = get_current_settings().api.url
    return Message("The Prefect server at {0} fails ({1}). Check it, and its disk.", url, type(error).__name__)


class _Scheduler:
    def __init__(self, notifier: Notifier, client: SyncPrefectClient, deployments: dict[str, RunnerDeployment]) -> None:
        self._notifier, self._client, self._names = notifier, client, dict[UUID, str]()
        self._run: FlowRunResponse | None = None
        self._resources = ExitStack()  # of that run
        for name, deployment in deployments.items():
            missed = []
            with suppress(ObjectNotFound):
                known = client.read_deployment_by_name(deployment.full_name).id
                missed = [run for run in self._due([known]) if run.auto_scheduled]
            for run in missed:
                client.set_flow_run_state(run.id, Cancelled(name="Missed", message="Nothing started it."), force=True)
            self._names[own := cast(UUID, deployment.apply())] = name
            if missed and name == "run":
                client.create_flow_run_from_deployment(own)
                first = f"{cast(datetime, missed[0].expected_start_time).astimezone():%Y-%m-%d %H:%M}"
                line = Message(
                    "`kesou schedule` was not running when a night was due at {0}, or since. It runs now.", first
                )
                inform(line)
                notifier.tell(Message("a night was missed"), line)

    def poll(self) -> None:
        if self._run and (self._process.poll() is not None or is_cancelled(self._run.id)):
            self._end(self._run)
        # A run that was started by hand may have died.
        close_dead_runs(self._notifier)
        for run in self._due([*self._names]):
            if not self._run:
                self._start(run)
            elif run.deployment_id == self._run.deployment_id:
                # So that no backlog forms. The run of another deployment waits its turn instead.
                line = Message("`kesou {0}` was due while the one before was still going.", self._name)
                self._client.set_flow_run_state(run.id, Cancelled(name="Skipped", message=line), force=True)
                line = Message("{0} If it is stuck, cancel it in the Prefect UI.", line)
                self._notifier.tell_new(Message("a run was skipped"), {str(self._run.id): line})

    def stop(self) -> None:
        with suppress(*SERVER_FAULTS):
            if self._run:
                self._end(self._run)

    def _due(self, deployments: list[UUID]) -> list[FlowRunResponse]:
        due = self._client.get_scheduled_flow_runs_for_deployments(deployments, datetime.now(UTC))
        return sorted(due, key=lambda run: run.next_scheduled_start_time or datetime.now(UTC))

    def _start(self, run: FlowRunResponse) -> None:
        if self._client.set_flow_run_state(run.id, Pending()).status == SetStateStatus.ACCEPT:
            self._name = self._names[cast(UUID, run.deployment_id)]
            env = {"KESOU_NOTIFY": self._notifier.address or "", "PREFECT_API_URL": str(get_current_settings().api.url)}
            with ExitStack() as resources:
                resources.enter_context(marked(self._notifier.root, run.id))
                self._process = start_child("kesou.flows.deployed_run", self._name, run.id, env=env, stdin=DEVNULL)
                self._run, self._resources = run, resources.pop_all()
            inform(Message("{0} kesou {1}", time.strftime("%Y-%m-%d %H:%M:%S"), self._name))

    def _end(self, run: FlowRunResponse) -> None:
        """While the server is down, this is tried at each poll."""
        stop_child(self._process)
        self._resources.close()
        close_dead_runs(self._notifier)
        with suppress(ObjectNotFound):
            close_run(run.id, Crashed(message="Its end is unknown.") if self._process.returncode else Completed())
        self._run = None
