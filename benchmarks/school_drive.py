"""A school's drive of recombined papers: its first night, a night with ten new files, and each kind of request.

school_drive.py SOURCE NEW_FOLDER [--papers 5000]

SOURCE is a built workspace of real papers. Each new paper is a Word file with 20 of its problems in one subject, and
their answers. Half of them have other numbers, and the rest recur in many papers. The files hold text and TeX, and no
pictures, so real ones take longer to read.
"""

import argparse
import random
import re
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable
from html import escape
from pathlib import Path

import httpx
from timing import kesou, prefect_server, serving, timed

from kesou.library import Library

# The root comes first, or tests/kesou would be taken for the package.
sys.path += [str(Path(__file__).parents[1] / folder) for folder in (".", "tests")]
from support.office_files import word_file

PROBLEMS, FOLDERS, REQUESTS = 20, 40, 15
QUERIES = ["电磁感应", "椭圆 离心率", "等差数列 解答题", "化学平衡", "三角函数", "2023 期末 物理", "动量守恒", "概率"]
NUMBER = re.compile(r"(?<![\d(（^_])[2-9](?![\d)）．.])")
LABEL = re.compile(r"^\s*\d+\s*[．.、]")


def write_papers(source: Path, drive: Path, numbers: range) -> None:
    by_subject = defaultdict(list)
    query = "SELECT subject, stem, answer FROM passages WHERE type = 'problem' AND group_id IS NULL ORDER BY id"
    for subject, stem, answer in Library(source).sql(query).fetchall():
        by_subject[subject].append((LABEL.sub("", stem), LABEL.sub("", answer or "")))
    subjects = [name for name, own in by_subject.items() if name and len(own) >= 2 * PROBLEMS]
    for number in numbers:
        rng = random.Random(number)
        (subject,) = rng.choices(subjects, [len(by_subject[name]) for name in subjects])
        lines = [title := f"{rng.randrange(2015, 2027)}年高二{subject}{rng.choice(['期中', '期末', '周练'])}{number}"]
        for label, (stem, answer) in enumerate(rng.sample(by_subject[subject], PROBLEMS), 1):
            varied = NUMBER.sub(lambda _, rng=rng: str(rng.randrange(2, 99)), stem) if label % 2 else stem
            lines += f"{label}．{varied}\n{answer}".splitlines()
        body = "".join(f'<w:p><w:r><w:t xml:space="preserve">{escape(line)}</w:t></w:r></w:p>' for line in lines)
        (folder := drive / subject / f"夹{number % FOLDERS}").mkdir(parents=True, exist_ok=True)
        (folder / f"{title}.docx").write_bytes(word_file(body))


def time_command(name: str, *arguments: object) -> str:
    taken = timed(kesou(*arguments))
    print(f"{name}: {taken.seconds:.1f} s, {taken.megabytes:.0f} MiB", flush=True)
    return taken.output


def time_requests(workspace: Path) -> None:
    query = "SELECT id, course || '/' || chapter FROM passages WHERE chapter IS NOT NULL ORDER BY id"
    problems = random.Random(0).sample(Library(workspace).sql(query).fetchall(), 30)
    ids, chapters = zip(*problems, strict=True)
    with (
        serving(workspace, "--set", "search.cache_size=0") as (address, _),
        httpx.Client(base_url=address, trust_env=False, timeout=120) as client,
    ):

        def search(path: str, **others: str) -> Callable[[int], httpx.Response]:
            return lambda n: client.get(path, params={"q": QUERIES[n % len(QUERIES)], **others})

        def fill(n: int) -> httpx.Response:
            client.post("/worksheets/basket/finish")
            wanted = {"chapter": chapters[n], "problem_type": ["单选题", "解答题"], "count": [6, 2]}
            return client.post("/worksheets/basket/fill", data=wanted)

        def pick(_: int) -> httpx.Response:
            client.post("/worksheets/basket/finish")
            return client.post("/worksheets/basket/add", data={"id": ids})

        hits = [search("/api/search", unit="problem")(n).json()["hits"][n // len(QUERIES)] for n in range(REQUESTS)]
        urls, numbers = [hit["url"] for hit in hits], [hit["passage"] for hit in hits]
        requests = {
            "the first page": lambda _: client.get("/"),
            "API, documents": search("/api/search"),
            "API, problems": search("/api/search", unit="problem"),
            "API, suggestions": search("/api/suggest"),
            "page, documents": search("/search"),
            "page, problems": search("/search", unit="problem"),
            "page, filtered problems": search("/search", unit="problem", problem_type="单选题", year="2024"),
            "a stored paper": lambda n: client.get("/stored", params={"url": urls[n]}),
            "similar problems": lambda n: client.get("/similar", params={"url": urls[n], "passage": numbers[n]}),
            "filling a basket": fill,
            "picking 30": pick,
            "their basket": lambda _: client.get("/basket"),
            "their Word file": lambda _: client.get("/worksheets/basket/word"),
        }
        for name, request in requests.items():
            answers = [request(n) for n in range(REQUESTS)]
            if failed := [each for each in answers if each.is_error]:
                failed[0].raise_for_status()
            times = [each.elapsed.total_seconds() * 1000 for each in answers]
            print(f"{name}: median {statistics.median(times):.0f} ms, longest {max(times):.0f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--papers", type=int, default=5000)
    options = parser.parse_args()
    drive, workspace = options.folder / "共享", options.folder / "workspace"
    write_papers(options.source, drive, range(options.papers))
    timed(kesou("init", workspace, "--course", "senior"))
    with prefect_server():
        time_command("import", "import", drive, "-w", workspace)
        output = time_command("first build", "build", "-w", workspace)
        print(output[output.rfind("stage ") :])
        write_papers(options.source, drive, range(options.papers, options.papers + 10))
        time_command("import of ten more", "import", drive, "-w", workspace)
        output = time_command("their build", "build", "-w", workspace)
        print(output[output.rfind("stage ") :])
        time_requests(workspace)
        time_command("restrict", "restrict", "共享/数学/夹1", "-w", workspace)
        time_command("erase", "erase", "共享/数学/夹2", "--yes", "-w", workspace)


if __name__ == "__main__":
    main()
