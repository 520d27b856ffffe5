"""A shared drive through the command line: mirroring, archives, OCR and a syllabus, each on a small and a large input.

python benchmarks/drive.py mirror
python benchmarks/drive.py archives DATA/teaching
python benchmarks/drive.py limits
python benchmarks/drive.py ocr DATA/teaching
python benchmarks/drive.py cluster DATA/teaching     two Dask workers, of which one is killed during OCR
python benchmarks/drive.py syllabus PROBLEMS         a Parquet file of maths problems, in a column `text`
"""

import argparse
import io
import json
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import docx
import py7zr
import pyarrow.parquet as pq
import rars
from timing import kesou, prefect_server, timed

from kesou.library import Library

MAX_SECONDS, MAX_MEGABYTES = 300, 3072
PROBLEMS_A_PAPER = 20


def report(label: str, *arguments: object) -> None:
    seconds, megabytes, _ = timed(kesou(*arguments))
    print(f"{label}: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)
    if seconds > MAX_SECONDS or megabytes > MAX_MEGABYTES:
        raise SystemExit(f"over {MAX_SECONDS} s or {MAX_MEGABYTES} MB")


def imported(folder: Path, files: Iterable[tuple[str, bytes]], label: str) -> Path:
    """A new workspace beside a drive of these files."""
    for name, body in files:
        (file := folder / "drive" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(body)
    timed(kesou("init", root := folder / "library"))
    report(f"{label}, import", "import", "-w", root, folder / "drive")
    return root


def show(root: Path, query: str) -> None:
    for row in Library(root).sql(query).fetchall():
        print("   ", *row)


def mirror(scratch: Path) -> None:
    for count in (200, 20_000):
        files = ((f"高二/第{n // 100}周/练习{n}.txt", f"第{n}题：求数列的通项。".encode() * 50) for n in range(count))
        root = imported(folder := scratch / str(count), files, f"{count:,} files")
        report(f"{count:,} files, unchanged", "import", "-w", root, folder / "drive")


def packed(kind: str, members: dict[str, bytes]) -> bytes:
    stream = io.BytesIO()
    if kind == "rar":
        builder = rars.RarBuilder("rar50")
        for name, body in members.items():
            builder.add_bytes(body, name)
        return builder.to_bytes()
    if kind == "7z":
        with py7zr.SevenZipFile(stream, "w", filters=[{"id": py7zr.FILTER_LZMA2, "preset": 0}]) as seven:
            for name, body in members.items():
                seven.writestr(body, name)
    else:
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, body in members.items():
                archive.writestr(name, body)
    return stream.getvalue()


def archives(scratch: Path, teaching: Path) -> None:
    papers = {
        file.name: file.read_bytes() for file in sorted((teaching / "papers").iterdir()) if file.suffix != ".parquet"
    }
    for members in (dict([min(papers.items(), key=lambda paper: len(paper[1]))]), papers):
        label = f"a zip, a 7z and a rar of {len(members)} papers, {sum(map(len, members.values())) / 2**20:.1f} MB each"
        files = ((f"papers.{kind}", packed(kind, members)) for kind in ("zip", "7z", "rar"))
        root = imported(scratch / str(len(members)), files, label)
        report(f"{label}, build", "build", "-w", root, "--set", "ocr.enabled=false")
        show(root, "SELECT state, count(*) FROM pages GROUP BY ALL ORDER BY ALL")


def limits(scratch: Path) -> None:
    zeros, deep = bytes(170 << 20), b"the innermost"
    for level in range(20):
        deep = packed("zip", {"a.zip" if level else "a.txt": deep})
    large = packed("zip", {"a.bin": zeros})
    understated = large.replace(struct.pack("<I", len(zeros)), struct.pack("<I", 1000))
    files = {
        "20-deep.zip": deep,
        "100000-files.zip": packed("zip", {f"{n}.txt": b"" for n in range(100_000)}),
        "170-GB-nested.zip": packed(
            "zip",
            dict.fromkeys((f"{n}.zip" for n in range(10)), packed("zip", {f"{n}.zip": large for n in range(100)})),
        ),
        "510-MB.7z": packed("7z", {f"{n}.bin": zeros for n in range(3)}),
        "understated-size.zip": understated,
    }
    root = imported(scratch, files.items(), "archives past the limits")
    report("archives past the limits, build", "build", "-w", root)
    show(
        root,
        "SELECT parse_filename(coalesce(archive, url)), state, reason, count(*) FROM pages GROUP BY ALL ORDER BY ALL",
    )


def scans(teaching: Path) -> list[tuple[str, bytes]]:
    return [
        (file.name, file.read_bytes()) for file in sorted((teaching / "scans").iterdir()) if file.suffix != ".parquet"
    ]


READ = "SELECT state, count(*), 'files,', sum(length), 'characters,', sum(unread), 'unread' FROM pages GROUP BY 1"


def ocr(scratch: Path, teaching: Path) -> None:
    everything = scans(teaching)
    for files in ([min(everything, key=lambda file: len(file[1]))], everything):
        root = imported(scratch / str(len(files)), files, f"{len(files)} scans")
        report(f"{len(files)} scans, build", "build", "-w", root)
        show(root, READ)


def word_paper(problems: list[str]) -> bytes:
    paper = docx.Document()
    for number, text in enumerate(problems, 1):
        paper.add_paragraph(f"{number}. {' '.join(text.split())}")
    paper.save(stream := io.BytesIO())
    return stream.getvalue()


def syllabus(scratch: Path, problems: Path) -> None:
    texts = pq.read_table(problems)["text"].to_pylist()
    count = len(texts) // PROBLEMS_A_PAPER
    papers = [(f"{number}.docx", word_paper(texts[number::count])) for number in range(count)]
    for files in (papers[:10], papers):
        root = imported(scratch / str(len(files)), files, f"{len(files)} papers")
        (course := root / "courses" / "高中数学").mkdir(parents=True)
        shutil.copy(Path(__file__).with_name("second_syllabus.txt"), course / "syllabus.txt")
        report(f"{len(files)} papers, build", "build", "-w", root)
        show(root, "SELECT count(*), 'problems,', count(chapter), 'with a chapter' FROM passages")


def cluster(scratch: Path, teaching: Path) -> None:
    root, address_file = imported(scratch, scans(teaching), "scans"), scratch / "scheduler.json"
    with prefect_server(), ExitStack() as stack:

        def start(*command: object) -> subprocess.Popen[bytes]:
            process = stack.enter_context(subprocess.Popen(list(map(str, command)), cwd=scratch))
            stack.callback(process.kill)
            return process

        dask = (sys.executable, "-m", "dask")
        loopback = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")
        start(*dask, "scheduler", *loopback, "--port", 0, "--scheduler-file", address_file)
        while not (address_file.exists() and address_file.read_text()):
            time.sleep(0.2)
        address = json.loads(address_file.read_text())["address"]
        workers = [start(*dask, "worker", address, *loopback, "--nthreads", 1, "--no-nanny") for _ in range(2)]
        build = start(*kesou("build", "-w", root, "--set", f"build.dask_address={address}"))
        while build.poll() is None and not any(root.glob("data/ocr/*.parquet")):
            time.sleep(0.2)
        workers[0].kill()
        print(f"a worker was killed, and the build exited with {build.wait(20 * 60)}")
    show(root, READ)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["mirror", "archives", "limits", "ocr", "cluster", "syllabus"])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--keep", type=Path, help="copy the drives and workspaces here")
    options = parser.parse_args()
    if (options.data is None) != (options.part in ("mirror", "limits")):
        parser.error("mirror and limits take no data, and the others need it")
    with tempfile.TemporaryDirectory() as scratch:
        globals()[options.part](Path(scratch), *filter(None, [options.data]))
        if options.keep:
            shutil.copytree(scratch, options.keep, symlinks=True)
