"""Time the analysts' commands as whole processes, in turns with another version's `kesou`.

analysts.py WORKSPACE --other PATH/TO/kesou [--other-workspace FOLDER] [--rounds 5] [--only terms why]

WORKSPACE is built, as `build_speed.py --pages 108800 --keep WORKSPACE` leaves it, and is only read. The other program
builds its own library from a copy of the raw pages, with the same course and no topic filter; --other-workspace keeps
that for the next time.
"""

import argparse
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from timing import kesou

from kesou.library import Library

COMMANDS = {
    "sql": "sql 'SELECT chapter, count(*) FROM pages GROUP BY 1'",
    "status": "status",
    "terms": "sql 'FROM terms ORDER BY 2 DESC LIMIT 20'",
    "links": "sql 'SELECT count(*) FROM links'",
    "why": "why {url}",
    "xlsx": "export {out}/pages.xlsx",
    "warc": "export {out}/pages.warc.gz",
}
SLOW_SECONDS = 10  # such a command is run once


def timed(command: list[str]) -> tuple[float, float]:
    """Wall and CPU seconds."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def build_copy(program: str, source: Path, root: Path) -> None:
    timed([program, "init", str(root), "--course", "senior-math"])
    shutil.copytree(source / "data" / "raw", root / "data" / "raw")
    timed([program, "build", "-w", str(root), "--set", "topic.filter=false"])


def main(options: argparse.Namespace, scratch: Path) -> None:
    # An installed program has its bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ |= {"PYTHONPYCACHEPREFIX": str(options.bytecode or scratch / "bytecode")}
    os.environ |= {"PREFECT_HOME": str(scratch / "prefect")}
    theirs = options.other_workspace or scratch / "other"
    if not theirs.exists():
        build_copy(options.other, options.workspace, theirs)
    sides = {"other": ([options.other], theirs), "this": (kesou(), options.workspace)}
    for name, (program, root) in sides.items():
        count = [*program, "sql", "SELECT count(*), count_if(state = 'indexed') FROM pages", "--format", "csv"]
        pages, indexed = subprocess.check_output([*count, "-w", root], text=True).split()[-1].split(",")
        print(f"{name}: {int(pages):,} pages, {int(indexed):,} indexed")
    ((url,),) = Library(options.workspace).sql("SELECT arg_min(url, key) FROM pages WHERE state = 'indexed'").fetchall()

    print("| Command | Other | This | Times faster | By CPU time |\n|---|---|---|---|---|")
    for name in options.only:
        arguments = [part.format(url=url, out=scratch) for part in shlex.split(COMMANDS[name])]
        timings: dict[str, list[tuple[float, float]]] = {side: [] for side in sides}
        for _ in range(options.rounds):
            for side, (program, root) in sides.items():
                if not any(wall > SLOW_SECONDS for wall, _ in timings[side]):
                    timings[side].append(timed([*program, *arguments, "-w", str(root)]))
        (old, old_cpu), (new, new_cpu) = (map(statistics.median, zip(*own, strict=True)) for own in timings.values())
        shown = COMMANDS[name].replace("{out}/", "").format(url="URL")
        cpu = f"{old_cpu / new_cpu:.1f} ({old_cpu:.2f} s, {new_cpu:.2f} s)"
        print(f"| `kesou {shown}` | {old:.2f} s | {new:.2f} s | {old / new:.1f} | {cpu} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--other", required=True, help="another kesou executable")
    parser.add_argument("--other-workspace", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=list(COMMANDS), default=list(COMMANDS))
    parser.add_argument("--bytecode", type=Path, help="keep both programs' bytecode in this folder")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
