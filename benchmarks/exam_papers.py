"""How a drive's exam papers are cut, and how many of their problems get an answer.

    python benchmarks/exam_papers.py FOLDER LABELS.csv [--read N]

LABELS.csv has a row for each paper: `file` (the end of its path), `numbers` (those that it prints, in order, as in
"1-20 1-15") and `answered` (those of them whose answer the drive holds). `--read` prints joined answers to be judged.
"""

import argparse
import csv
import random
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from labelled import run

import kesou

# A copy's passages are its original's.
PROBLEMS = """
    SELECT pages.url, label, stem, answer, answer_url FROM pages
    JOIN passages ON passages.url = coalesce(duplicate_of, pages.url) WHERE type = 'problem' ORDER BY 1, number"""


def numbers(ranges: str) -> list[int]:
    ends = (each.split("-") for each in ranges.split() if each.replace("-", "").isdecimal())
    return [number for own in ends for number in range(int(own[0]), int(own[-1]) + 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--read", type=int, default=0)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        for command in (["init", "."], ["import", str(options.folder.resolve())], ["build", "--set=ocr.max_minutes=0"]):
            run(Path(folder), *command)
        problems = kesou.open(folder).sql(PROBLEMS).fetchall()

    right, answered, held = [], 0, 0
    for paper in csv.DictReader(options.labels.read_text("utf-8").splitlines()):
        own = [(label or "", answer) for url, label, _, answer, _ in problems if unquote(url).endswith(paper["file"])]
        right.append([number for label, _ in own for number in numbers(label)] == numbers(paper["numbers"]))
        wanted = Counter(numbers(paper["answered"]))
        found = wanted & Counter(number for label, answer in own if answer for number in numbers(label))
        answered, held = answered + found.total(), held + wanted.total()
        wrong = "" if right[-1] else f", cut as {' '.join(label or '·' for label, _ in own)}"
        print(f"{paper['file']}: {found.total()} of {wanted.total()} answered{wrong}")
    print(f"Papers with every number once, in order: {sum(right)} of {len(right)}")
    print(f"Problems with the answer that the drive holds: {answered} of {held}")

    joined = [problem for problem in problems if problem[4]]
    print(f"Answers from another file: {len(joined)}")
    for url, label, stem, answer, source in random.Random(0).sample(joined, min(options.read, len(joined))):
        names = (unquote(each.rpartition("/")[2]) for each in (url, source))
        print(f"\n{' ← '.join(names)} {label}\n  {stem[-150:]!r}\n  {answer[:150]!r}")


if __name__ == "__main__":
    main()
