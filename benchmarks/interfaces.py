"""What a school does in a day, timed through each interface that it has, as a teacher who is signed in.

interfaces.py WORKSPACE [--add DRIVE] [--no-erase]

WORKSPACE is built from a drive, with a course. A copy of it is used, with OCR and the search cache off. `--add` imports
more papers into the copy first, for a library that has no PDFs. Each figure is the median of several tries.
"""

import argparse
import html
import random
import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from timing import kesou, prefect_server, serving, timed

from kesou.access.accounts import User, add_user
from kesou.library import Library

REQUESTS, COMMANDS = 15, 3
QUERIES = ["电磁感应", "椭圆 离心率", "等差数列 解答题", "化学平衡", "三角函数", "2023 期末 物理", "动量守恒", "概率"]
FILTERS = {"unit": "problem", "problem_type": "单选题", "subject": "物理"}
SETTINGS = ["ocr.enabled=false", "search.cache_size=0"]
OPTIONS = [word for setting in SETTINGS for word in ("--set", setting)]
PASSWORD = "a password for timing"

Action = Callable[[int], object]


def report(name: str, action: Action, tries: int = REQUESTS) -> None:
    times = []
    for number in range(tries):
        started = time.perf_counter()
        answer = action(number)
        times.append(1000 * (time.perf_counter() - started))
        if isinstance(answer, httpx.Response) and answer.is_error:
            answer.raise_for_status()
    print(f"{name}: median {statistics.median(times):,.0f} ms, longest {max(times):,.0f} ms", flush=True)


def query(number: int) -> str:
    return QUERIES[number % len(QUERIES)]


def time_pages(address: str, ids: list[str], chapters: list[str], folders: list[str]) -> None:
    teacher, admin = (httpx.Client(base_url=address, trust_env=False, timeout=120) for _ in range(2))

    def sign_in(client: httpx.Client, name: str) -> httpx.Response:
        return client.post("/login", data={"name": name, "password": PASSWORD})

    def search(path: str, **others: str) -> Callable[[int], httpx.Response]:
        return lambda n: teacher.get(path, params={"q": query(n), **others})

    def printed(number: int) -> None:
        page = html.unescape(search("/search", unit="problem", filetype="pdf")(number).text)
        # A browser asks for six pictures at a time.
        with ThreadPoolExecutor(6) as threads:
            for answer in threads.map(teacher.get, re.findall(r'<img src="(/printed[^"]*part=stem[^"]*)"', page)):
                answer.raise_for_status()

    def into_new_basket(action: str, form: dict[str, object]) -> httpx.Response:
        teacher.post("/worksheets/basket/finish")
        return teacher.post(f"/worksheets/basket/{action}", data=form)

    with teacher, admin:
        report("signing in, page", lambda _: sign_in(teacher, "teacher"))
        sign_in(admin, "admin")
        hits = [hit for n in range(len(QUERIES)) for hit in search("/api/search", unit="problem")(n).json()["hits"][:3]]
        wanted = {"problem_type": ["单选题", "解答题"], "count": [6, 2]}
        requests: dict[str, Action] = {
            "the home page": lambda _: teacher.get("/"),
            "documents, API": search("/api/search"),
            "documents, page": search("/search"),
            "problems, API": search("/api/search", unit="problem"),
            "problems, page": search("/search", unit="problem"),
            "filtered problems, API": search("/api/search", **FILTERS),
            "filtered problems, page": search("/search", **FILTERS),
            "suggestions, API": search("/api/suggest"),
            "a stored paper, page": lambda n: teacher.get("/stored", params={"url": hits[n]["url"]}),
            "similar problems, page": lambda n: teacher.get(
                "/similar", params={name: hits[n][name] for name in ("url", "passage")}
            ),
            "filling a basket, page": lambda n: into_new_basket("fill", wanted | {"chapter": chapters[n]}),
            "picking 30, page": lambda _: into_new_basket("add", {"id": ids}),
            "their basket, page": lambda _: teacher.get("/basket"),
            "their Word file, page": lambda _: teacher.get("/worksheets/basket/word"),
        }
        for name, request in requests.items():
            report(name, request)
        report("ten printed problems with their pictures, page", printed, len(QUERIES))

        def restrict(number: int) -> httpx.Response:
            admin.post("/admin/restrict", data={"pattern": folders[number], "groups": "命题组"}).raise_for_status()
            return search("/search")(number)

        report("restrict and the next search, page", restrict, COMMANDS)


def time_library(root: Path, with_erase: bool) -> None:
    library, file = Library(root, settings=SETTINGS), root.with_name("练习.docx")
    filed = """SELECT id, passages.course || '/' || passages.chapter FROM passages JOIN pages USING (url)
        WHERE type = 'problem' AND passages.chapter IS NOT NULL AND filetype = 'docx' ORDER BY id"""
    ids, chapters = map(list, zip(*random.Random(0).sample(library.sql(filed).fetchall(), 30), strict=True))
    smallest = "SELECT folder FROM pages WHERE folder LIKE '%/%' GROUP BY 1 ORDER BY count(*), 1"
    folders = [folder for (folder,) in library.sql(smallest).fetchall()]
    ((documents, problems),) = library.sql("SELECT count(DISTINCT url), count(*) FROM passages").fetchall()
    print(f"{documents:,} documents, {problems:,} passages")

    def command(*words: object) -> object:
        return timed(kesou(*words, "-w", root, *OPTIONS))

    flags = [f"--{name}={value}" for name, value in FILTERS.items()]
    report("filtered problems, Python", lambda n: library.search(query(n), **FILTERS))
    report("filtered problems, command", lambda n: command("search", query(n), *flags), COMMANDS)
    report("a Word file of 30, Python", lambda _: library.worksheet(ids, file))
    report("a Word file of 30, command", lambda _: command("worksheet", file, *ids), COMMANDS)
    for name in ("teacher", "admin"):
        add_user(library.workspace, User(name, "", (), is_admin=name == "admin"), PASSWORD)
    with serving(root, *OPTIONS) as (address, _):
        time_pages(address, ids, chapters, folders)
    report("restrict, command", lambda n: command("restrict", folders[n]), COMMANDS)
    if with_erase:
        report("erase, command", lambda _: command("erase", folders[0], "--yes"), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--add", type=Path)
    parser.add_argument("--no-erase", action="store_true", help="it costs about a first build")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, prefect_server():
        root = shutil.copytree(options.workspace, Path(folder, "workspace"))
        if options.add:
            timed(kesou("import", options.add, "-w", root))
        timed(kesou("build", "-w", root, *OPTIONS))
        time_library(root, not options.no_erase)


if __name__ == "__main__":
    main()
