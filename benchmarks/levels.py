"""What a real library holds with both maths packs, and what becomes of school problems that are imported into it.

    python benchmarks/levels.py WEB LABELLED [--keep FOLDER]

WEB holds crawled sites as Parquet, with their topics in sites.json. LABELLED holds level, cls_math9 and cls_subjects.
The odd rows of level.parquet, and the test splits, were set aside in tuning.
"""

import json
import shutil
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean
from urllib.parse import urlsplit

import pyarrow.parquet as pq
import typer
from labelled import Text, read_split, run, workspace_of

import kesou

# A copy is found under its original.
FATES = """
    SELECT p.url, o.state = 'indexed', list_distinct([split_part(path, '-', 1) FOR path IN coalesce(o.chapters, [])])
    FROM pages p JOIN pages o ON o.url = coalesce(p.duplicate_of, p.url)"""
INDEXED = "SELECT site, course, kind FROM pages WHERE state = 'indexed'"


def main(web: Path, labelled: Path, keep: Path | None = None) -> None:
    sets = problem_sets(labelled)
    texts = list({text.url: text for own in sets.values() for text in own}.values())
    sites = json.loads((web / "sites.json").read_text("utf-8"))
    with workspace_of(texts, "--course", "junior-math", "--course", "senior-math") as root:
        run(root, "import", *(str(web.resolve() / site["file"]) for site in sites))
        run(root, "build")
        library = kesou.open(root)
        fates, indexed = {url: fate for url, *fate in library.sql(FATES).fetchall()}, library.sql(INDEXED).fetchall()
        if keep:
            shutil.copytree(root, keep)

    print("| Problems | Number | Kept | Under their own level alone |\n|---|---|---|---|")
    for name, own in sets.items():
        kept = fmean(fates[text.url][0] for text in own)
        alone = fmean(fates[text.url][1] == ([] if text.label == "primary" else [text.label]) for text in own)
        print(f"| {name} | {len(own)} | {kept:.3f} | {alone:.3f} |")

    topics, courses = {urlsplit(site["start_url"]).netloc: site["topic"] for site in sites}, defaultdict(Counter)
    for site, course, _ in indexed:
        courses[topics.get(site)][course] += 1
    print("\n| Sites | Indexed | junior-math | senior-math | No chapter |\n|---|---|---|---|---|")
    for topic in sorted(set(topics.values())):
        counts = courses[topic]
        print(f"| {topic} | {counts.total()} | {counts['junior-math']} | {counts['senior-math']} | {counts[None]} |")
    print(f"\nKinds: {dict(Counter(kind for site, _, kind in indexed if site in topics).most_common())}")


def problem_sets(labelled: Path) -> dict[str, list[Text]]:
    rows = pq.read_table(labelled / "level.parquet").to_pylist()
    levels = [Text(f"http://levels.test/{number}.html", row["text"], row["level"]) for number, row in enumerate(rows)]
    homework = read_split(labelled / "cls_math9.parquet", "test")[::3]
    exams = [text for text in read_split(labelled / "cls_subjects.parquet", "test") if text.label == "数学"]
    return {
        "junior and senior": [text for text in levels if text.label != "primary"],
        "those set aside": [text for text in levels[1::2] if text.label != "primary"],
        "of which junior": [text for text in levels[1::2] if text.label == "junior"],
        "primary, set aside": [text for text in levels[1::2] if text.label == "primary"],
        "senior homework": [text._replace(label="senior") for text in homework],
        "gaokao": [text._replace(label="senior") for text in exams],
    }


if __name__ == "__main__":
    typer.run(main)
