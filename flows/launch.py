"""Starting a flow from the command line or from Python, with or without a Prefect server to report to."""

import atexit
import os
import socket
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from datetime import UTC, datetime
from typing import Any, Literal
from urllib.parse import urlsplit

from kesou.flows.server import LocalServer
from kesou.flows.workers import local_workers
from kesou.inputs.seeds import read_seeds, seed_address
from kesou.storage.errors import KesouError
from kesou.storage.runs import StageRecord
from kesou.storage.snapshots import current_snapshot
from kesou.storage.workspace import Workspace

FlowName = Literal["run", "crawl", "build", "housekeep"]

# Where `kesou schedule` leaves its server's address, so that manual runs show in the same UI.
SERVER_FILE = "PREFECT_API_URL"
RECORDING_SECONDS = 10
LARGE_BYTES = 2 << 20

_embedded: LocalServer | None = None
_starting = threading.Lock()


def launch(name: FlowName, workspace: Workspace, **parameters: Any) -> list[StageRecord]:
    # Prefect takes seconds to start, so the ordinary mistakes are found out first.
    if name in ("run", "crawl") and not (read_seeds(workspace) + list(map(seed_address, parameters["urls"] or ()))):
        raise KesouError(f"No seeds. Put addresses in {workspace.root / 'seeds.txt'}, or give one: kesou {name} URL")
    if name in ("build", "housekeep") and not any(workspace.data.glob("raw/*.parquet")):
        raise KesouError(f"{workspace.root} has no pages yet. Run `kesou run URL` or `kesou import PATH` first.")
    with workspace.writing():
        pass
    # Prefect's log, tracebacks included, still goes to the UI; the terminal gets progress and one-line errors.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    with local_workers(workspace) as workers:
        if name == "build" and _is_large_first_build(workspace):
            # They get ready on the cores that are idle while Prefect is imported.
            workers.warm_up(workspace)
        with _server_for(workspace):
            from kesou.flows import pipeline

            flow = getattr(pipeline, name)
            state = flow(str(workspace.root), settings=list(workspace.overrides), return_state=True, **parameters)
    if state.is_cancelled():
        raise KesouError(state.message or "The run was cancelled.")
    records: list[StageRecord] = state.result()
    return records


def _is_large_first_build(workspace: Workspace) -> bool:
    stored = sum(file.stat().st_size for file in workspace.data.glob("raw/*.parquet"))
    return stored > LARGE_BYTES and not (current_snapshot(workspace) or workspace.settings.build.dask_address)


def reach_directly(api_url: str) -> None:
    """The crawl's `http_proxy` must not come between Prefect and a server on this machine."""
    address = urlsplit(api_url)
    if address.hostname in ("127.0.0.1", "localhost"):
        exempt = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "").split(",")
        if address.netloc not in exempt and "*" not in exempt:
            os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(filter(None, [*exempt, address.netloc]))


def check_server(api_url: str) -> None:
    """Prefect would retry for a minute and then print a page of traceback."""
    reach_directly(api_url)
    address = urlsplit(api_url)
    if address.hostname in ("127.0.0.1", "localhost") and not _listens(api_url):
        raise KesouError(f"No Prefect server answers at {api_url}. Start it, or unset PREFECT_API_URL.")


@contextmanager
def _server_for(workspace: Workspace) -> Iterator[None]:
    api_url = _api_url(workspace)
    from prefect.settings import PREFECT_API_URL, temporary_settings

    check_server(api_url)
    started = datetime.now(UTC)
    with temporary_settings({PREFECT_API_URL: api_url}):
        try:
            yield
        finally:
            if _embedded:
                # In a notebook's thread, which runs an event loop, Prefect's waiting calls would not wait.
                with ThreadPoolExecutor(1) as thread:
                    thread.submit(copy_context().run, _wait_until_recorded, started).result()


def _api_url(workspace: Workspace) -> str:
    """The server that Prefect is configured with; else that of `kesou schedule`; else an embedded one."""
    global _embedded
    noted = workspace.data / SERVER_FILE
    scheduled = noted.read_text("ascii") if noted.exists() else None
    scheduled = scheduled if scheduled and _listens(scheduled) else None
    with _starting:
        # It starts while Prefect is imported, though a profile may then turn out to name another.
        spare = None if os.environ.get("PREFECT_API_URL") or scheduled or _embedded else LocalServer()
        from prefect.settings import get_current_settings

        if api_url := get_current_settings().api.url or scheduled:
            if spare:
                spare.stop()
            return api_url
        if not _embedded:
            if workspace.settings.build.dask_address:
                raise KesouError("Dask workers need a Prefect server that they can reach. Set PREFECT_API_URL.")
            server = spare or LocalServer()
            atexit.register(server.stop)
            from kesou.flows import pipeline  # noqa: F401 - also imported while the server starts

            if not server.wait():
                raise KesouError("The embedded Prefect server did not start. Its own error is above.")
            _embedded = server
        return _embedded.api_url


def _listens(url: str) -> bool:
    address = urlsplit(url)
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", address.port or 80)) == 0


def _wait_until_recorded(since: datetime) -> None:
    """Tasks reach the server's database through two queues, and the embedded server stops when this process does."""
    from prefect import get_client
    from prefect.client.schemas.filters import TaskRunFilter
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogHandler

    APILogHandler().flush()
    EventsWorker.drain_all(timeout=RECORDING_SECONDS)
    recent = TaskRunFilter.model_validate({"expected_start_time": {"after_": since}})
    deadline, seen = time.monotonic() + RECORDING_SECONDS, -1
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            tasks = client.read_task_runs(task_run_filter=recent)
            if len(tasks) == seen and all(task.state and task.state.is_final() for task in tasks):
                return
            seen = len(tasks)
            time.sleep(0.1)
