"""Timing whole commands, with the peak memory of all their processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from kesou.flows.server import LocalServer


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    cpu_seconds: float


def kesou(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "kesou", *map(str, arguments)]


def timed(command: Sequence[str] | str) -> Timing:
    with tempfile.TemporaryFile("w+") as output:
        started, used, peak = time.perf_counter(), sum(os.times()[2:4]), 0
        process = psutil.Popen(command, shell=isinstance(command, str), stdout=output, stderr=output)
        while True:
            try:
                code = process.wait(0.25)
                break
            except psutil.TimeoutExpired:
                with suppress(psutil.Error):
                    peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
        seconds = time.perf_counter() - started
        output.seek(0)
        if code:
            raise subprocess.SubprocessError(f"{command} failed:\n{output.read()}")
        return Timing(seconds, peak / 2**20, output.read(), sum(os.times()[2:4]) - used)


@contextmanager
def prefect_server() -> Iterator[None]:
    """A running server with a database of its own, which the commands that follow report to."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["PREFECT_HOME"] = home
        server = LocalServer(full=True)
        try:
            os.environ["PREFECT_API_URL"] = server.api_url
            yield
        finally:
            server.stop()


@contextmanager
def serving(workspace: Path, *options: object) -> Iterator[tuple[str, psutil.Process]]:
    """`kesou serve` on a free port: its address, and its process."""
    command = kesou("serve", "--port", 0, "-w", workspace, "--set", "search.log_queries=false", *options)
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[2], server
        finally:
            server.terminate()
