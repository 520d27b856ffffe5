"""Time `kesou build` from nothing beside a peer's command, in turns.

build_speed.py PAGES_FOLDER --peer 'lucene.sh index {out} html/' [--rounds 3] [--pages 108800] [--keep WORKSPACE]
"""

import argparse
import shutil
import statistics
import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from timing import kesou, prefect_server, timed

from kesou.transforms.text.folding import code_points, from_code_points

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


def main(options: argparse.Namespace, scratch: Path) -> None:
    workspace = options.keep or scratch / "workspace"
    files = page_files(options.source, options.pages, scratch)
    timed(kesou("init", workspace, "--course", "senior-math"))
    imported = timed(kesou("import", *files, "-w", workspace))
    raw = pq.read_table(workspace / "data" / "raw", columns=["size"])["size"].to_numpy()
    on_disk = sum(file.stat().st_size for file in (workspace / "data" / "raw").iterdir())
    print(f"import: {len(raw):,} pages in {imported.seconds:.1f} s; on disk {on_disk / raw.sum():.1%} of their size")

    build = kesou("build", "-w", workspace, "--set", "topic.filter=false")
    ours, theirs = [], []
    for turn in range(options.rounds):
        for folder in ("derived", "snapshots"):
            shutil.rmtree(workspace / "data" / folder, ignore_errors=True)
        (workspace / "data" / "CURRENT").unlink(missing_ok=True)
        ours.append(timed(build))
        print(f"kesou build: {ours[-1].seconds:.1f} s, {ours[-1].megabytes:.0f} MiB")
        if options.peer:
            theirs.append(timed(options.peer.format(out=scratch / f"peer{turn}")))
            print(f"peer: {theirs[-1].seconds:.1f} s, {theirs[-1].megabytes:.0f} MiB")
    print(ours[-1].output[ours[-1].output.rfind("stage ") :])
    print(f"with nothing new: {timed(build).seconds:.1f} s")
    if theirs:
        medians = [statistics.median(timing.seconds for timing in side) for side in (ours, theirs)]
        print(f"median {medians[0]:.1f} s against {medians[1]:.1f} s: {medians[0] / medians[1]:.2f} × the peer's time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path, help="a folder of Parquet files of url, content_type and body")
    parser.add_argument("--peer", help="a shell command; {out} stands for a new folder")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pages", type=int, default=0, help="add altered copies until there are this many")
    parser.add_argument("--keep", type=Path, help="build in this new folder, and leave it there")
    with tempfile.TemporaryDirectory() as folder, prefect_server():
        main(parser.parse_args(), Path(folder))
