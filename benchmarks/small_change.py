"""`kesou build` after one new file and after one correction, beside another `kesou`.

small_change.py PAGES_FOLDER [--pages 15000] [--other PATH] [--server] [--set KEY=VALUE] [--rounds 5] [--keep FOLDER]

Each program builds a workspace of its own, with its own senior-math pack, and they take turns.
"""

import argparse
import os
import random
import resource
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from pathlib import Path

from build_speed import page_files
from timing import kesou, prefect_server

TOPICS = ["等差数列的通项公式", "椭圆的离心率", "函数的单调性", "二项式定理", "平面向量的数量积", "正弦定理"]


class Contender:
    def __init__(
        self, program: Path | None, folder: Path, files: Callable[[], list[Path]], settings: list[str]
    ) -> None:
        is_checkout = program is not None and program.is_dir()
        self._command = command = [str(program)] if program and not is_checkout else kesou()
        self._root = folder / "workspace"
        self._environment = os.environ | {"PREFECT_HOME": str(folder / "prefect")}
        if is_checkout:
            # Or the current folder's `kesou` would be run.
            self._environment |= {"PYTHONPATH": str(program), "PYTHONSAFEPATH": "1"}
        # An installed program has its bytecode, and a checkout may be read-only.
        self._environment |= {"PYTHONPYCACHEPREFIX": str(folder.parent / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
        if not self._root.exists():
            init = [*command, "init", self._root, "--course", "senior-math"]
            subprocess.run(init, env=self._environment, check=True, capture_output=True)
            self.run("import", *files())
        self._build = ["build", *(f"--set={setting}" for setting in settings)]
        self.run(*self._build)
        self.run("housekeep")

    def run(self, *arguments: object) -> str:
        command = [*self._command, *map(str, arguments), "-w", str(self._root)]
        done = subprocess.run(command, env=self._environment, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stderr}")
        return done.stdout

    def value(self, query: str) -> str:
        return self.run("sql", query, "--format", "csv").splitlines()[-1]

    def timed_build(self) -> tuple[float, float]:
        """Wall seconds, and the CPU seconds of the command and of the processes that it waits for."""
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        assert "publish" in self.run(*self._build), "the change was not noticed"
        seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def add_file(self, file: Path) -> None:
        self.run("import", file)

    def correct(self, number: int) -> None:
        """File one page under a chapter that it is not in."""
        labelled = "FROM pages WHERE state = 'indexed' AND chapter IS NOT NULL AND url NOT LIKE '%,%'"
        url, course, chapter = self.value(
            f"SELECT url, course, chapter {labelled} ORDER BY hash(url, {number}) LIMIT 1"
        ).split(",")
        other = self.value(f"SELECT min(chapter) {labelled} AND course = '{course}' AND chapter != '{chapter}'")
        self.run("label", url, f"{course}/{other}")


def main(options: argparse.Namespace, scratch: Path) -> None:
    folder, files = (
        (options.keep or scratch).resolve(),
        cache(lambda: page_files(options.source, options.pages, scratch)),
    )
    programs = {"this": None} | ({"other": options.other.resolve()} if options.other else {})
    contenders = {name: Contender(program, folder / name, files, options.set) for name, program in programs.items()}
    timings, rng = defaultdict(list), random.Random()
    for _ in range(options.rounds):
        lesson = scratch / f"lesson-{rng.randrange(10**9)}.html"
        text = "".join(f"第{rng.randrange(10**6)}题考查{rng.choice(TOPICS)}。" for _ in range(40))
        lesson.write_text(f"<meta charset=utf-8><title>复习课</title><p>{text}</p>", "utf-8")
        number = rng.randrange(10**6)
        for name, contender in contenders.items():
            contender.add_file(lesson)
            timings["new file", name].append(contender.timed_build())
        for name, contender in contenders.items():
            contender.correct(number)
            timings["correction", name].append(contender.timed_build())
    print(f"{int(contenders['this'].value('SELECT count(key) FROM pages')):,} pages; medians of {options.rounds}")
    for change in ("new file", "correction"):
        medians = {name: [*map(statistics.median, zip(*timings[change, name], strict=True))] for name in contenders}
        line = "; ".join(f"{name} {wall:.1f} s, {cpu:.1f} CPU-s" for name, (wall, cpu) in medians.items())
        print(
            f"{change}: {line}" + (f"; ratio {medians['this'][0] / medians['other'][0]:.2f}" if options.other else "")
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path, help="a folder of Parquet files of url, content_type and body")
    parser.add_argument("--pages", type=int, default=15_000, help="add altered copies until there are this many")
    parser.add_argument("--set", action="append", default=[], help="a setting for every build")
    parser.add_argument("--other", type=Path, help="another kesou executable, or another checkout's folder")
    parser.add_argument("--server", action="store_true", help="with a Prefect server running")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--keep",
        type=Path,
        help="keep the workspaces in this folder, as this/workspace and other/workspace, and use them again",
    )
    options = parser.parse_args()
    os.environ.pop("PREFECT_API_URL", None)
    with tempfile.TemporaryDirectory() as scratch, prefect_server() if options.server else nullcontext():
        main(options, Path(scratch))
