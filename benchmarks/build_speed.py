"""Time `kesou build` from nothing, and after a crawl, beside a peer's command, in turns.

build_speed.py PAGES_FOLDER --peer 'lucene.sh index {out} html/' [--replay replay.py] [--rounds 3] [--pages 108800]
    [--keep WORKSPACE]

With `--replay`, a second workspace crawls the same pages from PAGES_FOLDER/seeds.txt. Neither build runs OCR.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from replay_proxy import replay_proxy
from timing import Timing, kesou, prefect_server, timed

from kesou.transforms.text.folding import code_points, from_code_points

SETTINGS = ["--set", "topic.filter=false", "--set", "ocr.max_minutes=0"]
CRAWL_SETTINGS = ["--set", "crawl.delay=0", "--set", "crawl.max_pages=50000", "--set", "crawl.render=never"]
COMMON_CHARACTERS = "的一是在不了有和人这中大为上个我以要他时来用们生到作地于出就分对成会可主发年动同工也能"


def page_files(source: Path, count: int, folder: Path) -> list[Path]:
    """The source's files, and as many copies of its web pages as make `count` pages.

    Each copy has hosts of its own and swaps the commonest characters in its own way, so dedup drops little of it.
    """
    files = sorted(source.glob("*.parquet"))
    missing, common = count - sum(pq.read_metadata(file).num_rows for file in files), code_points(COMMON_CHARACTERS)
    for number, file in enumerate(cycle(files)):
        if missing <= 0:
            break
        copy, swap = 1 + number // len(files), np.arange(0x110000, dtype=np.uint32)
        swap[common] = np.random.default_rng(copy).permutation(common)
        pages = [page for page in pq.read_table(file).to_pylist() if "html" in page["content_type"]][:missing]
        for page in pages:
            page["url"] = page["url"].replace("://", f"://copy{copy}.", 1)
            text = from_code_points(swap.take(code_points(page["body"].decode(errors="surrogateescape"))))
            page["body"] = text.replace("</p>", f" {copy}</p>").encode(errors="surrogateescape")
        pq.write_table(pa.Table.from_pylist(pages), folder / f"{copy}-{file.name}", compression="zstd")
        missing -= len(pages)
    return files + sorted(folder.glob("*.parquet"))


def crawl(workspace: Path, source: Path, replay: Path) -> None:
    timed(kesou("init", workspace, "--course", "senior-math"))
    shutil.copyfile(source / "seeds.txt", workspace / "seeds.txt")
    with replay_proxy(replay, source):
        crawled = timed(kesou("crawl", "-w", workspace, *SETTINGS, *CRAWL_SETTINGS))
    stored = pq.read_table(workspace / "data" / "raw", columns=["key"])["key"].drop_null()
    print(f"crawl: {len(stored):,} pages in {crawled.seconds:.1f} s")


def first_build(workspace: Path, copy: Path) -> Timing:
    """Of a copy of a workspace that was never built."""
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(workspace, copy)
    return timed(kesou("build", "-w", copy, *SETTINGS))


def main(options: argparse.Namespace, scratch: Path) -> None:
    imported, crawled, built = scratch / "imported", scratch / "crawled", options.keep or scratch / "built"
    if built.exists():
        sys.exit(f"{built} exists already.")
    files = page_files(options.source, options.pages, scratch)
    timed(kesou("init", imported, "--course", "senior-math"))
    seconds = timed(kesou("import", *files, "-w", imported)).seconds
    raw = pq.read_table(imported / "data" / "raw", columns=["size"])["size"].to_numpy()
    on_disk = sum(file.stat().st_size for file in (imported / "data" / "raw").iterdir())
    print(f"import: {len(raw):,} pages in {seconds:.1f} s; on disk {on_disk / raw.sum():.1%} of their size")

    jobs = {"full build": lambda: first_build(imported, built)}
    if options.replay:
        crawl(crawled, options.source, options.replay)
        jobs["build after a crawl"] = lambda: first_build(crawled, scratch / "built after a crawl")
    if options.peer:
        jobs["peer"] = lambda: timed(options.peer.format(out=Path(tempfile.mkdtemp(dir=scratch), "index")))
    timings: dict[str, list[Timing]] = {name: [] for name in jobs}
    for name in [*jobs] * options.rounds:
        timings[name].append(timing := jobs[name]())
        print(f"{name}: {timing.seconds:.1f} s, {timing.cpu_seconds:.1f} CPU-s, {timing.megabytes:.0f} MiB")
    output = timings["full build"][-1].output
    print(output[output.rfind("stage ") :])
    print(f"with nothing new: {timed(kesou('build', '-w', built, *SETTINGS)).seconds:.1f} s")
    medians = {name: statistics.median(timing.seconds for timing in each) for name, each in timings.items()}
    if peer := medians.pop("peer", None):
        for name, median in medians.items():
            print(f"{name}: median {median:.1f} s against {peer:.1f} s: {median / peer:.2f} × the peer's time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path, help="a folder of Parquet files of url, content_type and body")
    parser.add_argument("--peer", help="a shell command; {out} stands for a new folder")
    parser.add_argument("--replay", type=Path, help="a script that serves the folder as a proxy")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pages", type=int, default=0, help="add altered copies until there are this many")
    parser.add_argument("--keep", type=Path, help="build in this new folder, and leave it there")
    with tempfile.TemporaryDirectory() as folder, prefect_server():
        main(parser.parse_args(), Path(folder))
