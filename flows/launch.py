"""Starting a flow from the command line or from Python."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from signal import SIGTERM
from typing import Any, Literal

from kesou.flows.connection import connect, running_server
from kesou.flows.notify import Notifier, find_address, recordable
from kesou.flows.preflight import check_ready, has_nothing_to_build, is_large_first_build
from kesou.flows.rehearsal import is_corrected, rehearsing
from kesou.flows.server import ServerError
from kesou.messages import Message, inform
from kesou.storage.errors import KesouError, naming_a_full_disk
from kesou.storage.runs import StageRecord
from kesou.storage.workspace import Workspace

FlowName = Literal["run", "crawl", "build", "housekeep"]


def launch(
    name: FlowName, folder: str | os.PathLike[str], overrides: Iterable[str] = (), **parameters: Any
) -> list[StageRecord]:
    root, overrides = Path(folder).expanduser().resolve(), list(overrides)
    notifier, is_recorded, is_embedded = Notifier(root, find_address(root, overrides)), False, False
    with ExitStack() as stack:
        # Prefect takes seconds to start, so the ordinary mistakes are found out first.
        with notifier.telling_of_refusal(), naming_a_full_disk(root):
            workspace = Workspace.open(root, overrides)
            check_ready(name, workspace, parameters.get("urls") or ())
            may_be_idle = name == "build" and not (parameters.get("fresh") or running_server(root))
            if name == "build" and is_large_first_build(workspace):
                from kesou.flows.workers import local_workers

                # They get ready on the cores that are idle while Prefect is imported.
                stack.enter_context(local_workers(workspace)).warm_up(workspace)
            elif name == "build" and is_corrected(workspace) and workspace.settings.build.workers != 1:
                stack.enter_context(rehearsing(root, recordable(overrides)))
            if may_be_idle and has_nothing_to_build(workspace):
                return []
            try:
                is_embedded, is_recorded = stack.enter_context(connect(root)), True
            except ServerError as error:
                inform(str(error))
            if workspace.settings.build.dask_address and (is_embedded or not is_recorded):
                raise KesouError(
                    Message("Dask workers need a Prefect server that they can reach. Set PREFECT_API_URL.")
                )
        from kesou.flows import pipeline
        from kesou.flows.endings import await_tasks
        from kesou.flows.run_context import Launch, current_launch

        parameters |= {"workspace": str(root), "settings": recordable(overrides)}
        flow, shared = getattr(pipeline, name), Launch(notifier.address)
        stack.callback(current_launch.reset, current_launch.set(shared))
        if is_recorded:
            shared.perform(flow, parameters)
        if not shared.has_begun:
            inform(Message("The run goes on without Prefect, whose server fails."))
            flow.fn(**parameters)
        elif is_embedded and shared.run_id:
            await_tasks(shared.run_id, len(shared.records))
    if shared.error:
        raise shared.error if isinstance(shared.error, Exception | KeyboardInterrupt) else SystemExit(128 + SIGTERM)
    return list(shared.records)
