"""Serving a workspace's deployments: the nightly run, a rebuild and housekeeping."""

import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from uuid import UUID
from zoneinfo import ZoneInfo, available_timezones

from filelock import Timeout

from kesou.flows.connection import SERVER_FILE, quieten_prefect, reporting_to, schedule_lock
from kesou.flows.notify import Notifier, find_address, recordable
from kesou.flows.server import LocalServer
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient
    from prefect.deployments.runner import RunnerDeployment

    from kesou.flows.runner import Runner

POLL_SECONDS = 1.5
# A Prefect server that fails for longer than a restart takes is worth a notice.
OUTAGE_SECONDS = 120
# By flow: its deployment, and the setting that says when it runs.
_DEPLOYMENTS = {
    "run": ("nightly", "cron"),
    "build": ("rebuild", None),
    "housekeep": ("housekeeping", "housekeeping_cron"),
}
_CANNOT_RUN = "the nightly runs cannot start"


def serve_deployments(folder: Path, overrides: Sequence[str], port: int) -> None:
    """Until an exception, such as KeyboardInterrupt, stops it and the run that is going."""
    root = folder.expanduser().resolve()
    notifier = Notifier(root, find_address(root, overrides))
    quieten_prefect()
    with ExitStack() as stack:
        with _telling_of_refusal(notifier):
            workspace = Workspace.open(root, overrides)
            workspace.data.mkdir(exist_ok=True)
        try:
            # A manual run holds the lock for an instant, to see whether anyone else does.
            stack.enter_context(schedule_lock(root).acquire(timeout=1))
        except Timeout:
            raise KesouError(f"Another `kesou schedule` is serving {root}. Stop that one first.") from None
        with _telling_of_refusal(notifier):
            server = stack.enter_context(_Server(workspace, port))
            runner = _deploy(workspace, notifier, server, stack)
        stack.callback(runner.stop)
        _serve(runner, server, notifier)


@contextmanager
def _telling_of_refusal(notifier: Notifier) -> Iterator[None]:
    """Once for each cause, since systemd tries again and again."""
    try:
        yield
    except (KesouError, OSError) as error:
        if not sys.stderr.isatty():
            notifier.tell_new(_CANNOT_RUN, {str(error): str(error)})
        raise


class _Server:
    """The Prefect server that the user has configured, or else one of our own."""

    def __init__(self, workspace: Workspace, port: int) -> None:
        from prefect.settings import get_current_settings

        self._file, configured = workspace.data / SERVER_FILE, get_current_settings().api.url
        self._own = None if configured else LocalServer(port, full=True)
        self.api_url: str = self._own.api_url if self._own else str(configured)

    def wait(self) -> None:
        if self._own:
            self._own.wait()
            with suppress(OSError):
                self._file.write_text(self.api_url, "ascii")

    def revive(self) -> None:
        if self._own and not self._own.is_running():
            print("The Prefect server has died, and is started again.", file=sys.stderr)
            self._own.stop()
            self._own = LocalServer(urlsplit(self.api_url).port or 0, full=True)
            self.wait()

    def __enter__(self) -> "_Server":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.unlink(missing_ok=True)
        if self._own:
            self._own.stop()


def _deploy(workspace: Workspace, notifier: Notifier, server: _Server, stack: ExitStack) -> "Runner":
    from prefect import get_client

    from kesou.flows.progress import SERVER_FAULTS
    from kesou.flows.runner import Runner

    deployments = {name: _deployment(workspace, name) for name in _DEPLOYMENTS}
    server.wait()
    os.environ["PREFECT_API_URL"] = server.api_url
    stack.enter_context(reporting_to(server.api_url))
    notifier.prepare()
    try:
        client = stack.enter_context(get_client(sync_client=True))
        missed = {name: _cancel_missed(client, deployment) for name, deployment in deployments.items()}
        ids: dict[str, UUID] = {name: deployment.apply() for name, deployment in deployments.items()}  # type: ignore[misc]
        runner = Runner(workspace, notifier, client, {deployment: name for name, deployment in ids.items()})
        runner.clear_up()
        if missed["run"]:
            client.create_flow_run_from_deployment(ids["run"])
    except SERVER_FAULTS as error:
        raise KesouError(_server_fault(server, error)) from None
    options = workspace.settings.schedule
    print(f"Running {workspace.root} at “{options.cron}” ({options.timezone}). Ctrl-C stops it.", file=sys.stderr)
    print(f"Prefect UI: {server.api_url.removesuffix('/').removesuffix('/api')}", flush=True)
    if missed["run"]:
        first = f"{min(missed['run']).astimezone(ZoneInfo(options.timezone)):%Y-%m-%d %H:%M}"
        line = f"`kesou schedule` was not running when the nightly run was due at {first}, or since. It runs now."
        print(line, file=sys.stderr)
        notifier.tell("a night was missed", line)
    return runner


def _serve(runner: "Runner", server: _Server, notifier: Notifier) -> None:
    from kesou.flows.progress import SERVER_FAULTS

    last_success = time.monotonic()
    while True:
        try:
            server.revive()
            runner.poll()
            last_success = time.monotonic()
            notifier.tell_new(_CANNOT_RUN, {})
        except (*SERVER_FAULTS, KesouError, OSError) as error:
            if time.monotonic() - last_success > OUTAGE_SECONDS:
                line = _server_fault(server, error) if isinstance(error, SERVER_FAULTS) else str(error)
                with suppress(OSError):
                    print(f"kesou: {line}", file=sys.stderr)
                notifier.tell_new(_CANNOT_RUN, {"outage": line})
                last_success = time.monotonic()
        time.sleep(POLL_SECONDS)


def _server_fault(server: _Server, error: BaseException) -> str:
    return f"The Prefect server at {server.api_url} fails ({type(error).__name__}). Check it, and its disk."


def _cancel_missed(client: "SyncPrefectClient", deployment: "RunnerDeployment") -> list[datetime]:
    """When the runs were due that nobody was there to start."""
    from prefect.exceptions import ObjectNotFound
    from prefect.states import Cancelled

    try:
        known = client.read_deployment_by_name(deployment.full_name)
    except ObjectNotFound:
        return []
    due = client.get_scheduled_flow_runs_for_deployments([known.id], datetime.now(UTC))
    missed = {run.id: run.expected_start_time for run in due if run.auto_scheduled and run.expected_start_time}
    for run_id in missed:
        client.set_flow_run_state(
            run_id, Cancelled(name="Missed", message="Nothing was there to start it."), force=True
        )
    return list(missed.values())


def _deployment(workspace: Workspace, name: str) -> "RunnerDeployment":
    from prefect.schedules import Cron
    from prefect.types.entrypoint import EntrypointType

    from kesou.flows import pipeline
    from kesou.flows.artifacts import workspace_tag

    options, (job, setting) = workspace.settings.schedule, _DEPLOYMENTS[name]
    if options.timezone not in available_timezones():
        raise KesouError(f"schedule.timezone: there is no time zone {options.timezone}. Write it like Asia/Shanghai.")
    if setting and len(fields := getattr(options, setting).replace("?", "*").split()) > 5:
        # Spring and Quartz put seconds first. Prefect would take the first field for minutes and the last for seconds.
        raise KesouError(
            f"schedule.{setting} has {len(fields)} fields, and takes five: minute, hour, day, month and weekday. "
            f'Without the seconds it is "{" ".join(fields[1:6])}".'
        )
    try:
        schedule = Cron(getattr(options, setting), timezone=options.timezone) if setting else None
    except ValueError:
        raise KesouError(f'schedule.{setting} is no cron expression. "0 2 * * *" is 2:00 every night.') from None
    label = re.sub(r"[/%&<>]", "-", workspace.root.name)
    deployment: RunnerDeployment = getattr(pipeline, name).to_deployment(
        f"{label} {job} {workspace_tag(workspace)}",
        schedule=schedule,
        parameters={"workspace": str(workspace.root), "settings": recordable(workspace.overrides)},
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    # Set outright, since 0.1.0 left its deployments paused and limited.
    return deployment.model_copy(update={"paused": False, "concurrency_limit": None, "concurrency_options": None})
