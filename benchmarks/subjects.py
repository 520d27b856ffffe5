"""Subjects and chapters with no samples of the user's. No answer counts as a wrong one.

    python benchmarks/subjects.py WEB LABELLED [--course NAME]

WEB holds crawled sites as Parquet, with their topics in sites.json. LABELLED holds cls_subjects, cls_math9 and
cls_modules. The test splits, and each site's odd rows, were set aside in tuning. The topic filter is off, so every page
is judged. A chapter stands for the label that most of its problems have.
"""

import json
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

import pyarrow.parquet as pq
import typer
from labelled import read_split, run, workspace_of

import kesou

FILED = "SELECT url, subject, course || '/' || chapter FROM pages WHERE state = 'indexed'"


def main(web: Path, labelled: Path, course: str = "senior", most_pages: int = 100) -> None:
    sets = {name: read_split(labelled / f"cls_{name}.parquet", "test") for name in ("subjects", "math9", "modules")}
    urls = defaultdict(list)
    with workspace_of([text for texts in sets.values() for text in texts], "--course", course) as root:
        for site in json.loads((web / "sites.json").read_text("utf-8")):
            pages = pq.read_table(web / site["file"])
            pages = pages.take(list(range(1, len(pages), 2 * (1 + len(pages) // 2 // most_pages))))
            pq.write_table(pages, root / site["file"])
            urls[site["topic"]] += pages["url"].to_pylist()
        run(root, "import", *(file.name for file in root.glob("*.parquet") if file.stem != "pages"))
        settings = ("topic.filter=false", "dedup.enabled=false", "ocr.max_minutes=0")
        run(root, "build", *(f"--set={setting}" for setting in settings))
        rows = kesou.open(root).sql(FILED).fetchall()
    subjects, chapters = ({row[0]: row[column] for row in rows} for column in (1, 2))

    print(f"Subject, cls_subjects: {fmean(subjects.get(text.url) == text.label for text in sets['subjects']):.3f}")
    for name in ("math9", "modules"):
        labels = defaultdict(Counter)
        for text in sets[name]:
            labels[chapters.get(text.url)][text.label] += 1
        right = sum(max(counts.values()) for chapter, counts in labels.items() if chapter)
        print(f"Chapter, cls_{name}: {right / len(sets[name]):.3f}")
    print("\n| Sites | Indexed | With a subject | With a chapter |\n|---|---|---|---|")
    for topic, own in sorted(urls.items()):
        indexed = [url for url in own if url in subjects]
        shares = (f"{fmean(bool(found[url]) for url in indexed):.3f}" for found in (subjects, chapters))
        print(f"| {topic} | {len(indexed)} | {' | '.join(shares)} |")


if __name__ == "__main__":
    typer.run(main)
