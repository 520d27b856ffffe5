"""The process of one run that `kesou schedule` has started: `python -m kesou.flows.deployed_run ROOT FLOW RUN_ID`."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from kesou.flows.connection import quieten_prefect, reporting_to
from kesou.flows.notify import describe
from kesou.processes import EXIT_SECONDS, GRACE_SECONDS, die_with_parent, exit_within, trim_startup
from kesou.settings import Settings
from kesou.storage.workspace import Workspace, WorkspaceBusy

# How `kesou schedule` hands its run the address for notices, which must not be among the run's parameters.
NOTIFY_VARIABLE = "KESOU_NOTIFY"
# The exit status of a deployment's run that failed or was skipped, and has said so.
REPORTED = 3


def _run_deployed(root: Path, name: str, run_id: UUID) -> int:
    _wait_for_writer(Workspace(root, Settings()))
    with reporting_to(os.environ["PREFECT_API_URL"]):
        from prefect import get_client
        from prefect.exceptions import Abort
        from prefect.flow_engine import run_flow

        from kesou.flows import pipeline
        from kesou.flows.run_context import Launch

        with get_client(sync_client=True) as client:
            run = client.read_flow_run(run_id)
        flow, shared = getattr(pipeline, name), Launch(os.environ.pop(NOTIFY_VARIABLE) or None)
        # Prefect aborts a run that was cancelled as it began.
        with suppress(Abort):
            shared.perform(lambda: run_flow(flow, run, return_type="state"), lambda: flow.fn(**run.parameters))
    if isinstance(shared.outcome, Exception):
        print(f"kesou: {describe(shared.outcome)[1]}", file=sys.stderr)
        return REPORTED
    return 1 if shared.outcome is None else 0


def _wait_for_writer(workspace: Workspace) -> None:
    """A night is not given up for a writer that is about to finish, such as the run of a killed scheduler."""
    deadline = time.monotonic() + GRACE_SECONDS
    while time.monotonic() < deadline:
        try:
            with workspace.writing():
                return
        except WorkspaceBusy:
            time.sleep(0.2)


def _stop() -> None:
    if threading.current_thread() is threading.main_thread():
        sys.exit(128 + signal.SIGTERM)
    os.kill(os.getpid(), signal.SIGTERM)


def _main(root: str, name: str, run_id: str) -> None:
    die_with_parent(stop=_stop)
    trim_startup()
    quieten_prefect()
    status = 1
    try:
        status = _run_deployed(Path(root), name, UUID(run_id))
    finally:
        exit_within(EXIT_SECONDS, status)
    sys.exit(status)


if __name__ == "__main__":
    _main(*sys.argv[1:])
