"""Harvest rate on Wikispeedia, through the real spider: the share of N fetches that are among a topic's N pages.

python benchmarks/harvest.py REPLAY_SCRIPT WIKISPEEDIA_FOLDER [--topics ...] [--strategies ...] [--plot FILE]

The topics are the categories of 30 to 260 pages. Every second one was used in development (`--development`), and the
others are the default. The strategy `rule` is the baseline "mean parent relevance plus anchor text".
"""

import argparse
import csv
import tempfile
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
from replay_proxy import replay_proxy
from sklearn.feature_extraction.text import TfidfVectorizer

from kesou.samples import read_training_set
from kesou.settings import Strategy
from kesou.spiders.process import crawl
from kesou.storage.parts import read_part
from kesou.storage.raw import raw_pages
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.document import Source
from kesou.transforms.reading.html.web_page import read_web_page
from kesou.transforms.urls import normalise_url

TOPIC_SIZES = range(30, 261)
# Art.Art is nearly all of Art, and the rule was set on the others.
LEFT_OUT = ("Art.Art", "Mathematics", "Science.Physics", "Science.Chemistry")
# The best of 12 forms of the rule on the development topics.
ANCHOR_WEIGHT = 8
SEEDS = [f"http://wiki.test/wp/{name}.htm" for name in ("United_Kingdom", "Education", "Science")]
STEPS = np.linspace(0.02, 1, 50)


def fetch_order(workspace: Workspace) -> list[str]:
    """The pages asked for, each once, in order."""
    urls = raw_pages(workspace).read(["url", "fetched_at"]).sort_by("fetched_at")["url"].to_pylist()
    return [url for url in dict.fromkeys(urls) if not url.endswith("/robots.txt")]


def samples_of(members: list[str]) -> list[str]:
    return members[:: len(members) // 10][:10]


class Rule:
    """Simulated, with what no crawler has: the IDF and the centroid of all the pages."""

    def __init__(self, bodies: dict[str, bytes]) -> None:
        self.urls = [normalise_url(url) for url in bodies]
        self.numbers = {url: number for number, url in enumerate(self.urls)}
        pages = [
            read_web_page(Source(body, "", url, b"", "crawl"))
            for url, body in zip(self.urls, bodies.values(), strict=True)
        ]
        self.links = [[link for link in page.links if link.target in self.numbers] for page in pages]
        self.vectorizer = TfidfVectorizer(sublinear_tf=True, stop_words="english")
        self.vectors = self.vectorizer.fit_transform(f"{page.title} {page.text}" for page in pages)

    def order(self, members: list[str]) -> list[str]:
        samples = [self.numbers[normalise_url(url)] for url in samples_of(members)]
        topic = np.asarray(self.vectors[samples].mean(axis=0) - self.vectors.mean(axis=0)).ravel()
        relevance, (gained, parents, anchor) = self.vectors @ topic, np.zeros((3, len(self.urls)))
        order = [self.numbers[seed] for seed in SEEDS]
        for step in range(len(members)):
            if step == len(order):
                scores = np.where(parents, gained / parents.clip(1) + ANCHOR_WEIGHT * anchor, -np.inf)
                scores[order] = -np.inf
                order.append(int(scores.argmax()))
            if links := self.links[order[step]]:
                targets = [self.numbers[link.target] for link in links]
                gained[targets] += relevance[order[step]]
                parents[targets] += 1
                similarities = self.vectorizer.transform(link.anchor for link in links) @ topic
                anchor[targets] = np.maximum(anchor[targets], similarities)
        return [self.urls[number] for number in order]


def spider_order(members: list[str], bodies: dict[str, bytes], strategy: str, concurrency: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "topic").mkdir()
        for number, url in enumerate(samples_of(members)):
            Path(folder, "topic", f"{number}.html").write_bytes(bodies[url])
        settings = {"delay": 0, "concurrency": concurrency, "max_pages": len(members), "strategy": strategy}
        workspace = Workspace.open(folder, [f"crawl.{name}={value}" for name, value in settings.items()])
        with workspace.writing():
            crawl(workspace, read_training_set(workspace), SEEDS, run="harvest")
        return fetch_order(workspace)


def harvest_curve(members: list[str], order: list[str]) -> np.ndarray:
    """The harvest rate after each of `STEPS` of the budget."""
    wanted = set(map(normalise_url, members))
    found = np.cumsum([url in wanted for url in order])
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
    parser.add_argument("--topics", nargs="+")
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--strategies", nargs="+", default=[*get_args(Strategy), "rule"])
    parser.add_argument("--concurrency", type=int, default=1)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    with (options.data / "labels.tsv").open(encoding="utf-8") as file:
        labels = list(csv.reader(file, delimiter="\t"))
    bodies = dict(zip(*read_part(options.data / "pages.parquet", ["url", "body"]).to_pydict().values(), strict=True))
    names = sorted({".".join(label.split(".")[1:end]) for _, label in labels if "." in label for end in (2, 3)})
    members = {
        name: sorted({url for url, label in labels if label.startswith(f"subject.{name}")})
        for name in options.topics or names
    }
    usable = [name for name in members if len(members[name]) in TOPIC_SIZES and name not in LEFT_OUT]
    topics = options.topics or usable[not options.development :: 2]
    print("strategy", *topics, "mean", sep="\t")
    means = {}
    with replay_proxy(options.replay, options.data):
        for strategy in options.strategies:
            spider = partial(spider_order, bodies=bodies, strategy=strategy, concurrency=options.concurrency)
            order = Rule(bodies).order if strategy == "rule" else spider
            curves = [harvest_curve(members[name], order(members[name])) for name in topics]
            means[strategy] = np.mean(curves, axis=0)
            print(strategy, *(f"{curve[-1]:.3f}" for curve in [*curves, means[strategy]]), sep="\t", flush=True)
    if options.plot:
        plot(means, options.plot)


if __name__ == "__main__":
    main()
