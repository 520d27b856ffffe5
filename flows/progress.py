"""Showing a run's progress on standard error and in the Prefect UI."""

import sys
import time
from uuid import UUID

from prefect import get_run_logger
from prefect.artifacts import create_progress_artifact, update_progress_artifact

REPORT_SECONDS = 5


class Progress:
    """A terminal gets one line that rewrites itself; a log gets a line every few seconds."""

    def __init__(self) -> None:
        self._reported = time.monotonic()
        self._bars: dict[str, UUID] = {}

    def __call__(self, stage: str, done: int, total: int, detail: str = "") -> None:
        line = f"{stage}: {done:,} of {total:,} pages{detail}"
        if sys.stderr.isatty():
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        if time.monotonic() - self._reported < REPORT_SECONDS:
            return
        self._reported = time.monotonic()
        if not sys.stderr.isatty():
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
        print("\r\x1b[K" * sys.stderr.isatty() + line, file=sys.stderr)
        get_run_logger().info(line)
