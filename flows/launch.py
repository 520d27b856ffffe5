"""Starting a flow from the command line or from Python. Its work does not depend on the Prefect server's health."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from kesou.flows.connection import connect, quieten_prefect
from kesou.flows.notify import Notifier, describe, find_address, recordable
from kesou.flows.server import ServerError
from kesou.storage.errors import KesouError, naming_a_full_disk
from kesou.storage.snapshots import current_snapshot
from kesou.storage.workspace import Workspace

if TYPE_CHECKING:
    from kesou.flows.run_context import RunContext
    from kesou.storage.runs import StageRecord

FlowName = Literal["run", "crawl", "build", "housekeep"]

RECORDING_SECONDS = 10
LARGE_BYTES = 2 << 20


def launch(
    name: FlowName, folder: str | os.PathLike[str], overrides: Iterable[str] = (), **parameters: Any
) -> "list[StageRecord]":
    root, overrides = Path(folder).expanduser().resolve(), list(overrides)
    with ExitStack() as stack:
        # Prefect takes seconds to start, so the ordinary mistakes are found out first.
        with _telling_of_refusal(root, overrides), naming_a_full_disk(root):
            workspace = Workspace.open(root, overrides)
            _check_ready(name, workspace, parameters.get("urls") or ())
            quieten_prefect()
            if is_large := name == "build" and _is_large_first_build(workspace):
                from kesou.flows.workers import local_workers

                # They get ready on the cores that are idle while Prefect is imported.
                stack.enter_context(local_workers(workspace)).warm_up(workspace)
            is_recorded, is_embedded = True, False
            try:
                is_embedded = stack.enter_context(
                    connect(root, lambda: _prepare(workspace, name == "build" and not is_large))
                )
            except ServerError as error:
                is_recorded = False
                print(f"{error} The run goes on, but Prefect's UI will not show it.", file=sys.stderr)
            if workspace.settings.build.dask_address and (is_embedded or not is_recorded):
                raise KesouError("Dask workers need a Prefect server that they can reach. Set PREFECT_API_URL.")

        from kesou.flows import pipeline
        from kesou.flows.run_context import Launch

        flow, shared = getattr(pipeline, name), Launch(workspace.settings.schedule.notify)
        parameters |= {"workspace": str(root), "settings": recordable(overrides)}
        recorded = partial(flow, **parameters, return_state=True) if is_recorded else None
        shared.perform(recorded, partial(flow.fn, **parameters))
        if is_embedded and shared.context and shared.context.progress.is_recorded:
            _wait_until_recorded(shared.context)
    if isinstance(shared.outcome, Exception):
        raise shared.outcome
    if shared.outcome is None:
        raise KesouError(f"Prefect did not start `kesou {name}`. Its UI shows why.")
    return shared.outcome


@contextmanager
def _telling_of_refusal(root: Path, overrides: Iterable[str]) -> Iterator[None]:
    """Tell of a run that cannot even begin, unless someone at a terminal sees that at once."""
    try:
        yield
    except (KesouError, OSError) as error:
        if not sys.stderr.isatty():
            Notifier(root, find_address(root, overrides)).tell(*describe(error))
        raise


def _check_ready(name: FlowName, workspace: Workspace, urls: Iterable[str]) -> None:
    if name in ("run", "build") and workspace.settings.import_.folders:
        pass
    elif name in ("run", "crawl"):
        from kesou.inputs.seeds import read_seeds, seed_address

        if not read_seeds(workspace) + list(map(seed_address, urls)):
            raise KesouError(
                f"No seeds. Put addresses in {workspace.root / 'seeds.txt'}, or give one: kesou {name} URL"
            )
    elif not any(workspace.data.glob("raw/*.parquet")):
        raise KesouError(f"{workspace.root} has no pages yet. Run `kesou run URL` or `kesou import PATH` first.")
    with workspace.writing():
        pass


def _is_large_first_build(workspace: Workspace) -> bool:
    stored = sum(file.stat().st_size for file in workspace.data.glob("raw/*.parquet"))
    return stored > LARGE_BYTES and not (current_snapshot(workspace) or workspace.settings.build.dask_address)


def _prepare(workspace: Workspace, is_small_build: bool) -> None:
    """What a run can do while its Prefect server starts."""
    from kesou.flows.warm_up import start_warm_up

    # Prefect would import the last three as the flow starts.
    for module in ("kesou.flows.pipeline", "prefect.flow_engine", "prefect.task_engine", "fastapi"):
        import_module(module)
    if is_small_build:
        start_warm_up(workspace)


def _wait_until_recorded(context: "RunContext") -> None:
    """Tasks reach the server's database through two queues, and the embedded server stops when this process does."""
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter

    from kesou.flows.progress import SERVER_FAULTS

    deadline = time.monotonic() + RECORDING_SECONDS
    own = FlowRunFilter.model_validate({"id": {"any_": [context.flow_run_id]}})
    with suppress(*SERVER_FAULTS), get_client(sync_client=True) as client:
        while context.records and time.monotonic() < deadline:
            tasks = client.read_task_runs(flow_run_filter=own)
            if sum(bool(task.state and task.state.is_final()) for task in tasks) >= len(context.records):
                return
            time.sleep(0.03)
