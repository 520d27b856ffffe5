"""Duplicate F1 on labelled pairs, through `kesou import` and `kesou build`.

    python benchmarks/duplicates.py dup_mathpairs.parquet

The file has `id_a, id_b, text_a, text_b, label`. Each text is imported once, and a pair is called `same` when both of
its pages have one original. The rules were developed on three rows in four; every fourth was kept unread.
"""

import html
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import typer

import kesou


def main(pairs_file: Path) -> None:
    pairs = pq.read_table(pairs_file).to_pylist()
    original = originals({pair[f"id_{side}"]: pair[f"text_{side}"] for pair in pairs for side in "ab"})
    print("| Pairs | Precision | Recall | F1 |\n|---|---|---|---|")
    development = [pair for number, pair in enumerate(pairs) if number % 4 != 3]
    for name, some in (("development", development), ("held out", pairs[3::4]), ("all", pairs)):
        called = [pair for pair in some if original[pair["id_a"]] == original[pair["id_b"]]]
        right, same = (sum(pair["label"] == "same" for pair in group) for group in (called, some))
        print(f"| {name} | {right / len(called):.3f} | {right / same:.3f} | {2 * right / (len(called) + same):.3f} |")


def originals(texts: dict[str, str]) -> dict[str, str]:
    urls = {name: f"http://pairs.test/{name}.html" for name in texts}
    bodies = [f"<html><body><p>{html.escape(text)}</p></body></html>".encode() for text in texts.values()]
    pages = {"url": list(urls.values()), "content_type": ["text/html; charset=utf-8"] * len(urls), "body": bodies}
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(pa.table(pages), Path(folder, "pages.parquet"))
        for command in (["init", "."], ["import", "pages.parquet"], ["build", "--set", "topic.filter=false"]):
            subprocess.run([sys.executable, "-m", "kesou", *command], cwd=folder, stdout=sys.stderr, check=True)
        found = dict(kesou.open(folder).sql("select url, coalesce(duplicate_of, url) from pages").fetchall())
    return {name: found[url] for name, url in urls.items()}


if __name__ == "__main__":
    typer.run(main)
