"""The share of a web's on-topic pages that each strategy finds in 10% and 25% of a full crawl's fetches.

python benchmarks/coverage.py REPLAY_SCRIPT WEB_FOLDER [--keep FOLDER]

On-topic pages are those that are `indexed` after a full crawl and a filtered build with `senior-math`.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import get_args

from harvest import fetch_order
from replay_proxy import replay_proxy

from kesou.samples import read_training_set
from kesou.scaffold import create_workspace
from kesou.settings import Strategy
from kesou.spiders.process import crawl
from kesou.storage.snapshots import current_snapshot
from kesou.storage.views import Views
from kesou.storage.workspace import Workspace

SHARES = (0.10, 0.25)


def crawl_into(root: Path, web: Path, *settings: str) -> Workspace:
    create_workspace(root, ["senior-math"])
    shutil.copyfile(web / "seeds.txt", root / "seeds.txt")
    workspace = Workspace.open(root, ["crawl.delay=0", *settings])
    with workspace.writing():
        crawl(workspace, read_training_set(workspace), run="coverage")
    return workspace


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay", type=Path)
    parser.add_argument("web", type=Path)
    parser.add_argument("--strategies", nargs="+", default=get_args(Strategy))
    parser.add_argument("--keep", type=Path, help="keep the full crawl in this folder, or reuse the one that is there")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, replay_proxy(options.replay, options.web):
        root = options.keep or Path(folder, "full")
        if not (root / "data").exists():
            crawl_into(root, options.web, "topic.filter=false", "crawl.max_pages=1000000")
        full = Workspace.open(root)
        if not current_snapshot(full):
            subprocess.run([sys.executable, "-m", "kesou", "build", "-w", root], check=True, stdout=sys.stderr)
        with Views(full) as views:
            wanted = {url for (url,) in views.sql("SELECT url FROM pages WHERE state = 'indexed'").fetchall()}
        budgets = [round(share * len(fetch_order(full))) for share in SHARES]
        print(f"{len(wanted):,} on-topic pages; budgets of {budgets} fetches")
        for strategy in options.strategies:
            settings = f"crawl.strategy={strategy}", f"crawl.max_pages={budgets[-1]}"
            order = fetch_order(crawl_into(Path(folder, strategy), options.web, *settings))
            found = (len(wanted.intersection(order[:budget])) / len(wanted) for budget in budgets)
            print(strategy, *(f"{share:.3f}" for share in found), sep="\t", flush=True)


if __name__ == "__main__":
    main()
