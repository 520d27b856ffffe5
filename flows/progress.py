"""Showing a run's progress on standard error and in the Prefect UI."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

import httpx
from prefect import get_run_logger
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.exceptions import ObjectNotFound
from prefect.runtime import flow_run
from prefect.settings import get_current_settings

from kesou.messages import Message, localised
from kesou.sockets import has_gone

REPORT_SECONDS = 5
SERVER_FAULTS = (httpx.HTTPError, ObjectNotFound)


class Progress:
    """A terminal gets one line that rewrites itself; a log gets a line every few seconds."""

    def __init__(self) -> None:
        # Whether Prefect is recording this run. The work goes on without it.
        self.is_recorded = flow_run.id is not None
        self.warnings: list[str] = []
        self._reported = time.monotonic()
        self._bars: dict[str, UUID] = {}
        # Under a worker of the user's own, Prefect prints the log.
        self._prints = os.environ.get("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL") == "CRITICAL" or not self.is_recorded
        self._is_terminal = self._prints and sys.stderr.isatty()

    def __call__(self, stage: str, done: int, total: int, detail: str = "") -> None:
        line = Message("{0}: {1:,} of {2:,} pages{3}", Message(stage), done, total, detail)
        if self._is_terminal:
            self._print(line, end="")
        if time.monotonic() - self._reported < REPORT_SECONDS:
            return
        if not self._is_terminal:
            self._print(line)
        self.record(lambda: get_run_logger().info(line))
        self.record(lambda: self._move_bar(stage, 100 * min(done / max(total, 1), 1)))
        self._reported = time.monotonic()

    def finish(self, stage: str, summary: str) -> None:
        self._reported = time.monotonic()
        if stage in self._bars:
            self.record(lambda: update_progress_artifact(self._bars.pop(stage), 100))
        self.say(Message("{0}: {1}", Message(stage), summary))

    def say(self, line: str) -> None:
        self._print(line)
        self.record(lambda: get_run_logger().info(line))

    def warn(self, line: str) -> None:
        """Of something that needs a person, though the run goes on. The run's final state repeats it."""
        self.warnings.append(line)
        self._print(Message("Warning: {0}", line))
        self.record(lambda: get_run_logger().warning(line))

    def record(self, report: Callable[[], object]) -> None:
        """Make a call to Prefect, unless its server has failed."""
        if not self.is_recorded:
            return
        with suppress(*SERVER_FAULTS):
            if not has_gone(get_current_settings().api.url or ""):
                report()
                return
        self.is_recorded = False
        # Prefect's engine has half a dozen more calls to make, and would wait to retry each.
        get_current_settings().client.max_retries = 0
        self._print(
            Message("The Prefect server has stopped answering. The run goes on, but its UI will not show the rest.")
        )

    def _move_bar(self, stage: str, percent: float) -> None:
        if stage in self._bars:
            update_progress_artifact(self._bars[stage], percent)
        else:
            self._bars[stage] = create_progress_artifact(percent, description=f"{stage} progress")  # type: ignore[assignment]

    def _print(self, line: str, end: str = "\n") -> None:
        # A log on a full disk must not stop the housekeeping that would free it.
        with suppress(OSError):
            if self._prints:
                line = localised(line)
                print(f"\r\x1b[K{line}" if self._is_terminal else line, end=end, file=sys.stderr, flush=True)
