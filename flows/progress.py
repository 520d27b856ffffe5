"""Showing a run's progress on standard error and in the Prefect UI."""

import sys
import time
from uuid import UUID

from prefect import get_run_logger
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.runtime import deployment

REPORT_SECONDS = 5


class Progress:
    """A terminal gets one line that rewrites itself; a log gets a line every few seconds."""

    def __init__(self) -> None:
        self._reported = time.monotonic()
        self._bars: dict[str, UUID] = {}
        # A deployment's log is printed by Prefect.
        self._is_manual = deployment.id is None
        self._is_terminal = self._is_manual and sys.stderr.isatty()

    def __call__(self, stage: str, done: int, total: int, detail: str = "") -> None:
        line = f"{stage}: {done:,} of {total:,} pages{detail}"
        if self._is_terminal:
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        if time.monotonic() - self._reported < REPORT_SECONDS:
            return
        self._reported = time.monotonic()
        if self._is_manual and not self._is_terminal:
            print(line, file=sys.stderr)
        get_run_logger().info(line)
        if stage not in self._bars:
            self._bars[stage] = create_progress_artifact(0, description=f"{stage} progress")  # type: ignore[assignment]
        update_progress_artifact(self._bars[stage], 100 * min(done / total, 1))

    def finish(self, stage: str, summary: str) -> None:
        self._reported = time.monotonic()
        if stage in self._bars:
            update_progress_artifact(self._bars.pop(stage), 100)
        self.say(f"{stage}: {summary}")

    def say(self, line: str) -> None:
        if self._is_manual:
            print("\r\x1b[K" * self._is_terminal + line, file=sys.stderr)
        get_run_logger().info(line)
