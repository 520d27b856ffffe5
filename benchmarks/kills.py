"""Kill `kesou run` at random moments, and check each time that nothing is lost, broken or left running.

kills.py REPLAY_SCRIPT WEB_FOLDER [--kills 30]
"""

import argparse
import os
import random
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from replay_proxy import replay_proxy
from timing import kesou, prefect_server, timed

from kesou.library import Library
from kesou.storage.reasons import Reason
from kesou.storage.wordings import worded

TAG = "KESOU_KILL_TEST"
GRACE_SECONDS = 15


def survivors(tag: str) -> list[psutil.Process]:
    """Found by their environment, since an orphan is no longer anyone's child."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(TAG) == tag:
                found.append(process)
    return found


def stored_pages(root: Path) -> set[tuple[str, int]]:
    rows = Library(root).sql("SELECT url, key FROM fetches WHERE key IS NOT NULL").fetchall()
    assert len(rows) == len(set(rows)), "a page is stored twice"
    return set(rows)


def check_snapshots(root: Path) -> None:
    for snapshot in Library(root).snapshots():
        library = Library(root, snapshot)
        ((pages, texts),) = library.sql("SELECT count(*), count(text) FROM pages WHERE state = 'indexed'").fetchall()
        assert pages == texts == library.search("-不会出现的词语").total > 0, f"snapshot {snapshot} is broken"
    assert Library(root).search("函数").hits


def main(options: argparse.Namespace, root: Path) -> None:
    timed(kesou("init", root, "--course", "senior-math"))
    shutil.copyfile(options.web / "seeds.txt", root / "seeds.txt")
    (root / "kesou.toml").write_text("crawl.delay = 0\ncrawl.max_pages = 450\ntopic.filter = false\n")
    command, rng, moments = kesou("run", "-w", root), random.Random(0), Counter[str]()
    whole = timed(command).seconds
    stored = stored_pages(root)
    while moments.total() < options.kills:
        # A smaller crawl and a new dictionary by turns, so that every stage has work and the pages last.
        (root / "dictionary.txt").write_text(f"新词{rng.randrange(10**6)}号")
        budget = ["--set", f"crawl.max_pages={rng.choice([20, 450])}"]
        environment = os.environ | {TAG: str(root)}
        with subprocess.Popen(
            command + budget, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment
        ) as run:
            with suppress(subprocess.TimeoutExpired):
                assert run.wait(rng.uniform(1, 1.2 * whole)) == 0, "a run failed"
                continue
            on_disk = stored_pages(root)
            run.kill()
            deadline = time.monotonic() + GRACE_SECONDS
            while left := survivors(str(root)):
                assert time.monotonic() < deadline, f"left running: {[process.cmdline() for process in left]}"
                time.sleep(0.1)
            finished = [line for line in run.communicate()[1].decode().splitlines() if ": kept" in line]
        moments[finished[-1].partition(":")[0] if finished else "start"] += 1
        before, stored = stored, stored_pages(root)
        assert before <= on_disk <= stored, "a stored page is lost"
        check_snapshots(root)
    timed(command)
    check_snapshots(root)
    junk = worded(Reason.DOUBTED.of(worded(Reason.SAME_TEXT)))
    unused = f"""SELECT url, state, reason FROM pages
        WHERE key IS NULL AND url IN (SELECT url FROM fetches WHERE key > 0) AND reason != '{junk}'"""
    assert not (lost := Library(root).sql(unused).fetchall()), f"stored, but not in the library: {lost}"
    print(f"{options.kills} kills, {len(stored):,} pages: none lost, no snapshot broken, no process left.")
    print("The last stage that had finished:", dict(moments))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("replay", type=Path)
    parser.add_argument("web", type=Path)
    parser.add_argument("--kills", type=int, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, prefect_server(), replay_proxy(options.replay, options.web):
        main(options, Path(folder))
