"""How often the first hit is the problem that was looked for: by a typed formula, or by pasting it.

    python benchmarks/known_items.py DATA

It reads labelled/typed_formulas.parquet with labelled/cls_math9.parquet, and teaching/papers.
For search by photo, see scans.py.
"""

import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from urllib.parse import unquote

import pyarrow.parquet as pq
import typer
from labelled import Text, run, workspace_of

import kesou
from kesou.library import Library


def main(data: Path) -> None:
    texts = pq.read_table(data / "labelled" / "cls_math9.parquet")["text"].to_pylist()
    with workspace_of([Text(url_of(row), text, "") for row, text in enumerate(texts)]) as root:
        run(root, "build", "--set", "dedup.enabled=false")
        score_formulas(kesou.open(root), data / "labelled" / "typed_formulas.parquet")
        # The papers join the bank, so that a pasted problem has thousands of rivals.
        papers = data.resolve() / "teaching" / "papers"
        run(root, "import", str(papers))
        run(root, "build", "--set", "dedup.enabled=false", "--set", "ocr.enabled=false")
        score_pasted(kesou.open(root), papers / "problems.parquet")


def score_formulas(library: Library, file: Path) -> None:
    firsts = defaultdict(list)
    for row in pq.read_table(file).to_pylist():
        hits = library.search(row["query"], limit=1).hits
        firsts[row["style"]].append(any(hit.url in map(url_of, row["rows"]) for hit in hits))
    for style, found in firsts.items():
        print(f"{style}: {fmean(found):.3f} of {len(found)} formulas")


def score_pasted(library: Library, file: Path) -> None:
    """Several papers hold the same problem. Any of them is right, if the hit names the problem's own paper too."""
    rows = pq.read_table(file).to_pylist()
    for name, pattern in (("as transcribed", "^"), ("without their number", r"^\d+ ?[.．]")):
        problems = documents = 0
        for row in rows:
            query = re.sub(pattern, "", row["reference"])
            (problem,), (document,) = (library.search(query, limit=1, unit=u).hits for u in ("problem", "document"))
            places = [(problem.url, problem.passage_label), *((each.url, each.label) for each in problem.also_in)]
            if any(unquote(url).endswith(row["file"]) and label == str(row["number"]) for url, label in places):
                problems += 1
                documents += (document.url, document.passage_label) in places
        print(f"pasted {name}: {problems} of {len(rows)} first among problems, {documents} also among documents")


def url_of(row: int) -> str:
    return f"http://bank.test/{row}.html"


if __name__ == "__main__":
    typer.run(main)
