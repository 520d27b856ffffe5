"""Serving a workspace's deployments: the nightly run, a rebuild and housekeeping."""

import os
import re
import sys
from contextlib import ExitStack
from typing import Any
from zoneinfo import available_timezones

from prefect import Flow, serve
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings
from prefect.types.entrypoint import EntrypointType

from kesou.flows import pipeline
from kesou.flows.launch import SERVER_FILE, check_server
from kesou.flows.server import LocalServer
from kesou.flows.versions import fingerprint
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace


def serve_deployments(workspace: Workspace, port: int) -> None:
    deployments = _deployments(workspace)
    with ExitStack() as stack:
        api_url = get_current_settings().api.url or _start_server(workspace, port, stack)
        check_server(api_url)
        os.environ["PREFECT_API_URL"] = api_url
        stack.enter_context(temporary_settings({PREFECT_API_URL: api_url}))
        options = workspace.settings.schedule
        print(f"Running {workspace.root} at “{options.cron}” ({options.timezone}). Ctrl-C stops it.", file=sys.stderr)
        print(f"Prefect UI: {api_url.removesuffix('/').removesuffix('/api')}", flush=True)
        serve(*deployments, print_starting_message=False)


def _start_server(workspace: Workspace, port: int, stack: ExitStack) -> str:
    server = LocalServer(port, full=True)
    stack.callback(server.stop)
    if not server.wait():
        raise KesouError("The Prefect server did not start. Its own error is above.")
    workspace.data.mkdir(exist_ok=True)
    (workspace.data / SERVER_FILE).write_text(server.api_url, "ascii")
    stack.callback((workspace.data / SERVER_FILE).unlink, missing_ok=True)
    return server.api_url


def _deployments(workspace: Workspace) -> list[RunnerDeployment]:
    options = workspace.settings.schedule
    if options.timezone not in available_timezones():
        raise KesouError(f"schedule.timezone: there is no time zone {options.timezone}. Write it like Asia/Shanghai.")

    def deployment(flow: Flow[..., Any], job: str, setting: str | None = None) -> RunnerDeployment:
        try:
            schedule = Cron(getattr(options, setting), timezone=options.timezone) if setting else None
        except ValueError:
            raise KesouError(f'schedule.{setting} is no cron expression. "0 2 * * *" is 2:00 every night.') from None
        # Two workspaces may share a server and a folder name.
        label = re.sub(r"[/%&<>]", "-", workspace.root.name)
        return flow.to_deployment(  # type: ignore[return-value]
            f"{label} {job} {fingerprint(str(workspace.root))[:4]}",
            schedule=schedule,
            parameters={"workspace": str(workspace.root), "settings": list(workspace.overrides)},
            # A run that meets the last one still going is dropped, so that no backlog forms.
            concurrency_limit=ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW),
            entrypoint_type=EntrypointType.MODULE_PATH,
        )

    return [
        deployment(pipeline.run, "nightly", "cron"),
        deployment(pipeline.build, "rebuild"),
        deployment(pipeline.housekeep, "housekeeping", "housekeeping_cron"),
    ]
