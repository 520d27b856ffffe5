"""Search latency with the cache off, in turns with a peer, and then that of each search feature.

    python benchmarks/search_speed.py WORKSPACE queries.txt --peer lucene.sh

A search is the top 10 with its total, titles and marked snippets. The second pass over the queries is timed. The peer
is given all the library's stored web pages, by `PEER index INDEX FOLDER`; then `PEER search INDEX queries.txt` must
print `p50 N ms, p99 N ms`. With `--peer-index`, its index is kept there and used again.
"""

import re
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import typer

from kesou.search.engine import Engine
from kesou.search.suggestions import readings
from kesou.storage.parts import read_part
from kesou.storage.raw import raw_pages
from kesou.storage.snapshots import open_snapshot
from kesou.storage.takedowns import Takedown
from kesou.storage.workspace import Workspace


def main(
    folder: Path,
    queries_file: Path,
    peer: str = "",
    peer_index: Path | None = None,
    rounds: int = 3,
    features: bool = True,
) -> None:
    workspace = Workspace.open(folder, ["search.cache_size=0"])
    engine = Engine(workspace, open_snapshot(workspace))
    queries = queries_file.read_text("utf-8").splitlines()
    ours, theirs = [], []
    with TemporaryDirectory() as scratch:
        index = peer_index or Path(scratch, "index")
        if peer and not index.exists():
            write_web_pages(engine, Path(scratch, "pages"))
            subprocess.run([*shlex.split(peer), "index", index, Path(scratch, "pages")], check=True)
        for _ in range(rounds):
            ours.append(percentiles(engine.search, queries))
            if peer:
                report = subprocess.check_output([*shlex.split(peer), "search", index, queries_file], text=True)
                theirs.append([float(figure) for figure in re.findall(r"p(?:50|99) ([\d.]+) ms", report)])

    print(f"{engine.directory().total:,} pages\n\n| Job | p50 ms | p99 ms |\n|---|---|---|")
    our_medians = [median(column) for column in zip(*ours, strict=True)]
    print_row("search", our_medians)
    if peer:
        their_medians = [median(column) for column in zip(*theirs, strict=True)]
        print_row("peer", their_medians)
        print_row("search ÷ peer", [mine / other for mine, other in zip(our_medians, their_medians, strict=True)])
    if features:
        for name, (job, inputs) in feature_jobs(engine, queries).items():
            print_row(name, percentiles(job, inputs))
        command = [sys.executable, "-m", "kesou", "search", "-w", str(folder), "--"]
        whole = percentiles(
            lambda query: subprocess.run([*command, query], capture_output=True, check=True), queries[:10]
        )
        print_row("`kesou search`, whole process", whole)


def write_web_pages(engine: Engine, folder: Path) -> None:
    folder.mkdir()
    catalog = read_part(engine.snapshot.catalog, ["raw_key", "filetype"]).to_pylist()
    keys = [page["raw_key"] for page in catalog if page["filetype"] == "html" and page["raw_key"]]
    for pages in raw_pages(engine.workspace).scan(np.array(keys, np.uint64), ["key", "body"]):
        for page in pages.to_pylist():
            (folder / f"{page['key']}.html").write_bytes(page["body"])


def feature_jobs(engine: Engine, queries: list[str]) -> dict[str, tuple[Callable[[str], object], list[str]]]:
    initials = ["".join(sound[0] for character in query[:4] for sound in readings(character)[:1]) for query in queries]
    urls = [hit.url for hit in engine.search(limit=5000).hits]
    return {
        "with facets": (partial(engine.search, facets=True), queries),
        "with 200 pages hidden": (engine.without(Takedown(frozenset(urls[:: len(urls) // 200 or 1]))).search, queries),
        "passages": (partial(engine.search, unit="passage"), queries),
        "problems, with facets": (partial(engine.search, unit="problem", facets=True), queries),
        "as a phrase": (engine.search, [f'"{query}"' for query in queries]),
        "one character": (engine.search, [query[0] for query in queries]),
        "results 991 to 1,000": (partial(engine.search, offset=990), queries),
        "by date": (partial(engine.search, sort="date"), queries),
        "by authority": (partial(engine.search, sort="authority"), queries),
        "suggestions by prefix": (engine.suggest, [query[:2] for query in queries]),
        "suggestions by initials": (engine.suggest, initials),
        "similar pages": (engine.similar, urls[:100]),
        "hubs and authorities": (engine.hits, queries),
    }


def percentiles(job: Callable[[str], object], inputs: Sequence[str]) -> list[float]:
    for _ in range(2):
        times = []
        for each in inputs:
            start = time.perf_counter()
            job(each)
            times.append((time.perf_counter() - start) * 1000)
    return [sorted(times)[len(times) * percent // 100] for percent in (50, 99)]


def print_row(name: str, figures: list[float]) -> None:
    print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
