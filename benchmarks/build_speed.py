"""Time `kesou build` from nothing beside a peer's command, in turns.

build_speed.py PAGES_FOLDER --peer 'lucene.sh index {out} html/' [--rounds 3] [--copies 10] [--keep WORKSPACE]
"""

import argparse
import random
import re
import shutil
import statistics
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from timing import kesou, prefect_server, timed

COMMON_CHARACTERS = "的一是在不了有和人这中大为上个我以要他时来用们生到作地于出就分对成会可主发年动同工也能"


def write_copies(files: list[Path], copies: int, folder: Path) -> list[Path]:
    """Each copy has hosts of its own and swaps the commonest characters in its own way, so dedup cannot drop it."""
    for copy in range(1, copies):
        shuffled = random.Random(copy).sample(COMMON_CHARACTERS, len(COMMON_CHARACTERS))
        swap = str.maketrans(COMMON_CHARACTERS, "".join(shuffled))
        for file in files:
            pages = [page for page in pq.read_table(file).to_pylist() if "html" in page["content_type"]]
            for page in pages:
                page["url"] = page["url"].replace("://", f"://copy{copy}.", 1)
                text = page["body"].decode(errors="surrogateescape").translate(swap)
                page["body"] = re.sub("</p>", f" {copy}</p>", text).encode(errors="surrogateescape")
            pq.write_table(pa.Table.from_pylist(pages), folder / f"{copy}-{file.name}", compression="zstd")
    return files + sorted(folder.glob("*.parquet"))


def main(options: argparse.Namespace, scratch: Path) -> None:
    workspace = options.keep or scratch / "workspace"
    files = write_copies(sorted(options.pages.glob("*.parquet")), options.copies, scratch)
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
        print(f"kesou build: {ours[-1].seconds:.1f} s, {ours[-1].megabytes:.0f} MB")
        if options.peer:
            theirs.append(timed(options.peer.format(out=scratch / f"peer{turn}")))
            print(f"peer: {theirs[-1].seconds:.1f} s, {theirs[-1].megabytes:.0f} MB")
    print(ours[-1].output[ours[-1].output.rfind("stage ") :])
    print(f"with nothing new: {timed(build).seconds:.1f} s")
    if theirs:
        medians = [statistics.median(timing.seconds for timing in side) for side in (ours, theirs)]
        print(f"median {medians[0]:.1f} s against {medians[1]:.1f} s: {medians[0] / medians[1]:.2f} × the peer's time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", type=Path, help="a folder of Parquet files of url, content_type and body")
    parser.add_argument("--peer", help="a shell command; {out} stands for a new folder")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--copies", type=int, default=1, help="multiply the pages")
    parser.add_argument("--keep", type=Path, help="build in this new folder, and leave it there")
    with tempfile.TemporaryDirectory() as folder, prefect_server():
        main(parser.parse_args(), Path(folder))
