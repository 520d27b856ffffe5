"""Searches a second over HTTP, with the cache off: first on a quiet server, then while a build publishes.

DATA holds Parquet files of `url, content_type, body` and `queries.txt`. WORKSPACE is built from them if it is new,
and is changed by every run.
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode, urlsplit

import duckdb
import psutil
from timing import kesou, serving

QUIET_SECONDS = 5
AFTER_SECONDS = 2  # so that the switch to the new snapshot is measured too


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--changed", type=int, default=1, help="the percentage of pages that the build must redo")
    parser.add_argument("--path", default="/api/search", help="/search measures the rendered page")
    options = parser.parse_args()
    workspace, current = options.workspace, options.workspace / "data" / "CURRENT"
    queries = (options.data / "queries.txt").read_text("utf-8").splitlines()
    paths = [f"{options.path}?{urlencode({'q': query})}" for query in queries]

    def run(*arguments: object) -> None:
        subprocess.run(kesou(*arguments, "-w", workspace), check=True, stdout=sys.stderr)

    def build() -> None:
        run("build", "--set", "topic.filter=false")

    if not current.exists():
        subprocess.run(kesou("init", workspace, "--course", "senior-math"), check=True)
        run("import", *sorted(options.data.glob("*.parquet")))
        build()
    with TemporaryDirectory() as folder:
        run("import", revise(options.data, options.changed, Path(folder, "revised.parquet")))

    def publish() -> None:
        before = current.read_text()
        build()
        if current.read_text() == before:
            sys.exit("The build published nothing.")
        time.sleep(AFTER_SECONDS)

    with serving(workspace, "--set", "search.cache_size=0", "--set", "search.log_queries=true") as (address, server):
        for name, work in (("quiet", lambda: time.sleep(QUIET_SECONDS)), ("during a build", publish)):
            print(f"{name}: {load(server, urlsplit(address).netloc, paths, options.clients, work)}", flush=True)


def revise(data: Path, percentage: int, file: Path) -> Path:
    revised = duckdb.sql(
        """SELECT url, content_type, body || encode($addition) AS body FROM read_parquet($files)
        WHERE content_type LIKE 'text/html%' AND hash(url) % 100 < $percentage""",
        params={"addition": f"<p>revised{time.time_ns()}", "files": str(data / "*.parquet"), "percentage": percentage},
    )
    revised.write_parquet(str(file))
    return file


def cpu_seconds(server: psutil.Process) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in [server, *server.children()])


def load(server: psutil.Process, host: str, paths: list[str], clients: int, work: Callable[[], None]) -> str:
    """Keep every client asking for the next path until `work` is done."""
    turns, done = itertools.cycle(paths), threading.Event()
    waits: list[float] = []
    errors: list[object] = []

    def ask() -> None:
        connection = HTTPConnection(host, timeout=30)
        while not done.is_set():
            asked = time.perf_counter()
            try:
                connection.request("GET", next(turns))
                answer = connection.getresponse()
                answer.read()
            except (OSError, HTTPException) as error:
                errors.append(error)
                connection.close()
                continue
            if answer.status == 200:
                waits.append(time.perf_counter() - asked)
            else:
                errors.append(answer.status)

    threads = [threading.Thread(target=ask) for _ in range(clients)]
    started, cpu_before = time.perf_counter(), cpu_seconds(server)
    for thread in threads:
        thread.start()
    try:
        work()
    finally:
        done.set()
        for thread in threads:
            thread.join()
    seconds, cpu = time.perf_counter() - started, cpu_seconds(server) - cpu_before
    cuts = statistics.quantiles(waits, n=100)
    return (
        f"{len(waits) / seconds:.0f} a second for {seconds:.1f} s, {len(errors)} errors, p50 {cuts[49] * 1000:.0f} ms, "
        f"p99 {cuts[98] * 1000:.0f} ms, {cpu / len(waits) * 1000:.2f} ms of server CPU each"
    )


if __name__ == "__main__":
    main()
