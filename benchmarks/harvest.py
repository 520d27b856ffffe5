"""Harvest rate on Wikispeedia, through the real spider: the share of N fetches that are among a topic's N pages.

python benchmarks/harvest.py REPLAY_SCRIPT WIKISPEEDIA_FOLDER [--topics ...] [--strategies ...] [--plot FILE]
"""

import argparse
import csv
import tempfile
from pathlib import Path
from typing import get_args

import numpy as np
from replay_proxy import replay_proxy

from kesou.samples import read_training_set
from kesou.settings import Strategy
from kesou.spiders.process import crawl
from kesou.storage.parts import read_part
from kesou.storage.raw import raw_pages
from kesou.storage.workspace import Workspace
from kesou.transforms.urls import normalise_url

TOPICS = ["Mathematics", "Science.Physics", "Science.Chemistry", "Science.Biology", "History"]
SEEDS = [f"http://wiki.test/wp/{name}.htm" for name in ("United_Kingdom", "Education", "Science")]
STEPS = np.linspace(0.02, 1, 50)


def fetch_order(workspace: Workspace) -> list[str]:
    """The pages asked for, each once, in order."""
    urls = raw_pages(workspace).read(["url", "fetched_at"]).sort_by("fetched_at")["url"].to_pylist()
    return [url for url in dict.fromkeys(urls) if not url.endswith("/robots.txt")]


def harvest_curve(members: list[str], bodies: dict[str, bytes], strategy: str, concurrency: int) -> np.ndarray:
    """The harvest rate after each of `STEPS` of the budget."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "topic").mkdir()
        for number, url in enumerate(members[:: len(members) // 10][:10]):
            Path(folder, "topic", f"{number}.html").write_bytes(bodies[url])
        settings = {"delay": 0, "concurrency": concurrency, "max_pages": len(members), "strategy": strategy}
        workspace = Workspace.open(folder, [f"crawl.{name}={value}" for name, value in settings.items()])
        with workspace.writing():
            crawl(workspace, read_training_set(workspace), SEEDS, run="harvest")
        wanted = set(map(normalise_url, members))
        found = np.cumsum([url in wanted for url in fetch_order(workspace)])
    fetches = np.ceil(STEPS * len(members)).astype(int)
    return found.take(fetches - 1, mode="clip") / fetches


def plot(curves: dict[str, np.ndarray], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for strategy, curve in curves.items():
        axes.plot(100 * STEPS, curve, label=strategy)
    axes.set(xlabel="Budget spent (%)", ylabel="Share of fetches on the topic", xlim=(0, 100), ylim=(0, 1))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(file, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--topics", nargs="+", default=TOPICS)
    parser.add_argument("--strategies", nargs="+", default=get_args(Strategy))
    parser.add_argument("--concurrency", type=int, default=1)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    with (options.data / "labels.tsv").open(encoding="utf-8") as file:
        labels = list(csv.reader(file, delimiter="\t"))
    bodies = dict(zip(*read_part(options.data / "pages.parquet", ["url", "body"]).to_pydict().values(), strict=True))
    topics = [sorted({url for url, label in labels if label.startswith(f"subject.{t}")}) for t in options.topics]
    print("strategy", *options.topics, "mean", sep="\t")
    means = {}
    with replay_proxy(options.replay, options.data):
        for strategy in options.strategies:
            curves = [harvest_curve(members, bodies, strategy, options.concurrency) for members in topics]
            means[strategy] = np.mean(curves, axis=0)
            print(strategy, *(f"{curve[-1]:.3f}" for curve in [*curves, means[strategy]]), sep="\t", flush=True)
    if options.plot:
        plot(means, options.plot)


if __name__ == "__main__":
    main()
