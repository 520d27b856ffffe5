"""Time each feature as a whole command, then as a warm call: features.py WORKSPACE [WORKSPACE...]

The workspaces must be built and have a course. Give a small and a large one to see what grows.
"""

import shlex
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from timing import kesou, timed

from kesou.library import Library

COMMANDS = [
    "--help",
    "search 等差数列",
    "search '\"的通项公式\"'",
    "search 的",
    "search 函数 --offset 900",
    "hits 函数",
    "sql 'SELECT chapter, count(*) FROM pages GROUP BY 1'",
    "sql 'SELECT count(*) FROM links'",
    "sql \"FROM postings WHERE term = '椭圆'\"",
    "sql 'FROM terms ORDER BY 2 DESC LIMIT 20'",
    "status",
    "why {url}",
    "label",
    "evaluate",
    "evaluate --compare",
    "new-words",
    *(f"export {{out}}/pages.{ending}" for ending in ("parquet", "jsonl", "csv", "xlsx", "warc.gz")),
    *(
        f"segment {{out}}/text.txt --method {name}"
        for name in ("jieba", "forward", "reverse", "bidirectional", "fewest")
    ),
]
CALLS: dict[str, Callable[[Library, str], object]] = {
    "search, with facets": lambda library, _: library.search("函数 方程", facets=True),
    "search, one character": lambda library, _: library.search("力"),
    "search, phrase": lambda library, _: library.search('"的取值范围"'),
    "search, page 90": lambda library, _: library.search("函数", offset=900),
    "suggest": lambda library, _: library.suggest("dcsl"),
    "similar": lambda library, url: library.similar(url),
    "hits": lambda library, _: library.hits("函数"),
    "classify": lambda library, _: library.classify(["求等差数列的前n项和"]),
    "sql": lambda library, _: library.sql("SELECT chapter, count(*) FROM pages GROUP BY 1").fetchall(),
}
TEXT_PAGES = 300


def column(root: Path, scratch: Path) -> list[str]:
    library = Library(root, settings=["search.cache_size=0"])
    pages = library.sql(
        f"SELECT url, text FROM pages WHERE state = 'indexed' ORDER BY key LIMIT {TEXT_PAGES}"
    ).fetchall()
    (scratch / "text.txt").write_text("\n".join(text for _, text in pages), "utf-8")
    url, cells = pages[0][0], [f"{library.sql('SELECT count(*) FROM pages').fetchall()[0][0]:,} pages"]
    for command in COMMANDS:
        arguments = [part.format(url=url, out=scratch) for part in shlex.split(command)]
        whole = kesou(*arguments, *(["-w", root] if command != "--help" else []))
        seconds = timed(whole).seconds
        cells.append(f"{min(timed(whole).seconds for _ in range(3)) if seconds < 1 else seconds:.2f} s")
    for call in CALLS.values():
        call(library, url)
        started = time.perf_counter()
        for _ in range(5):
            call(library, url)
        cells.append(f"{(time.perf_counter() - started) * 200:.1f} ms")
    return cells


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        columns = [column(Path(root), Path(folder)) for root in sys.argv[1:]]
    names = ["", *(f"`kesou {command.replace('{out}/', '').format(url='URL')}`" for command in COMMANDS), *CALLS]
    header, *rows = zip(names, *columns, strict=True)
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
