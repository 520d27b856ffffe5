"""Pages a second of the real spider with scoring on, beside a peer, and with a frontier of a million addresses.

python benchmarks/crawl_speed.py REPLAY_SCRIPT WEB_FOLDER [--peer plain_scrapy.py] [--pages N] [--frontier N]
    [--render auto]

Compare with the peer on the whole web: under `--pages` the two meet different shares of dead links.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from replay_proxy import replay_proxy

from kesou.samples import read_training_set
from kesou.scaffold import create_workspace
from kesou.spiders.frontier import Frontier
from kesou.spiders.link_scorer import BUCKETS, USES
from kesou.spiders.process import CrawlProgress, crawl
from kesou.storage.raw import raw_pages
from kesou.storage.workspace import Workspace

# The added links are loaded, scored, queued and saved like any others. Their site, "archive", has no budget, so that
# both crawls spend their requests on the stored web.
SETTINGS = ["crawl.delay=0", "topic.filter=false", "crawl.sites={archive={max_pages=0}}"]


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fill_frontier(workspace: Workspace, size: int) -> None:
    """Waiting links with anchors and words, a hundred to a parent."""
    frontier, rng = Frontier(), np.random.default_rng(0)
    for number in range(size):
        url = f"http://archive/notices/{number // 5000}/notice-{number}.html"
        frontier.add(url, number // 100 * 100, f"关于第{number}次会议的通知")
    frontier.reach(np.arange(size), 9, 9)
    frontier.add_anchors(np.arange(size), np.pad(USES * rng.integers(1, BUCKETS, (size, 5)), ((0, 0), (0, 5))), 0)
    for parent in range(0, size - 100, 100):
        frontier.set_links(parent, np.arange(parent + 1, parent + 100, dtype=np.int32))
    frontier.save(workspace)


def measure(web: Path, pages: int, frontier: int, render: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        create_workspace(Path(folder), ["senior-math"])
        shutil.copyfile(web / "seeds.txt", Path(folder, "seeds.txt"))
        workspace = Workspace.open(folder, [*SETTINGS, f"crawl.max_pages={pages}", f"crawl.render={render}"])
        moments, memory = [], [0]

        def watch(progress: CrawlProgress) -> None:
            if not progress.stopped_by and (not moments or time.monotonic() - moments[-1][0] > 1):
                spider = next(child for child in psutil.Process().children() if "-m" in child.cmdline())
                processes = [spider, *spider.children()]
                cpu_seconds = sum(sum(process.cpu_times()[:2]) for process in processes)
                moments.append((time.monotonic(), cpu_seconds, progress.fetched))
                memory.append(sum(process.memory_info().rss for process in processes))

        with workspace.writing():
            if frontier:
                with ProcessPoolExecutor(1) as pool:
                    pool.submit(fill_frontier, workspace, frontier).result()
            training_set, started, used = read_training_set(workspace), time.monotonic(), children_seconds()
            done = crawl(workspace, training_set, run="speed", on_progress=watch)
        seconds, used = time.monotonic() - started, children_seconds() - used
        raw = raw_pages(workspace)
        share = sum(file.stat().st_size for file in raw.files()) / np.nansum(raw.read(["size"])["size"].to_numpy())
    running, busy, requests = np.subtract(moments[-1], moments[0])
    print(
        f"kesou, {frontier:,} more links waiting: {done.stored} pages of {done.fetched} requests in {seconds:.1f} s: "
        f"{done.stored / seconds:.0f} pages/s, {done.stored / used:.0f} a CPU-second; "
        f"once started, {requests / running:.0f} requests/s at {1000 * busy / requests:.2f} CPU-ms each; "
        f"{max(memory) / 2**20:.0f} MB; raw parts {share:.1%} of the bodies; {done.drawn} drawn"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay", type=Path)
    parser.add_argument("web", type=Path)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--pages", type=int, default=50_000)
    parser.add_argument("--frontier", type=int, nargs="+", default=[0, 1_000_000])
    parser.add_argument("--render", default="never", help="crawl.render; the peer draws nothing")
    options = parser.parse_args()
    with replay_proxy(options.replay, options.web) as proxy:
        for size in options.frontier:
            measure(options.web, options.pages, size, options.render)
        if options.peer:
            used = children_seconds()
            command = [sys.executable, options.peer, proxy, options.web / "seeds.txt", str(options.pages)]
            result = subprocess.check_output(command, text=True).strip()
            print(f"peer: {result}, {int(result.split()[0]) / (children_seconds() - used):.0f} a CPU-second")


if __name__ == "__main__":
    main()
