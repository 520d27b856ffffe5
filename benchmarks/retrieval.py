"""nDCG@10 on judged retrieval sets, through `kesou import`, `kesou build` and `library.search`.

    python benchmarks/retrieval.py ret_mathgoals ret_qbqtc ret_drcd [--site SITE.parquet]

Each folder has corpus.parquet (`id, title, text`), queries.parquet (`id, text`) and qrels.parquet (`query_id, doc_id,
grade`). Queries are converted to simplified script; documents stay as they are. The ranking was developed on the even
rows of the queries, and the odd rows were kept unseen. With `--site`, each text stands in a crawled site's template.
"""

import html
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import typer
from labelled import BARE, SLOT, run, site_template
from opencc import OpenCC

import kesou
from kesou.search.judgments import ndcg


def main(sets: list[Path], site: Path | None = None) -> None:
    template = site_template(site) if site else BARE
    print("| Set | Queries | Even rows | Odd rows | All |\n|---|---|---|---|---|")
    for folder in sets:
        scores = score_set(folder, template)
        means = " | ".join(f"{fmean(some):.3f}" for some in (scores[::2], scores[1::2], scores))
        print(f"| {folder.name} | {len(scores):,} | {means} |", flush=True)


def score_set(folder: Path, template: str) -> list[float]:
    corpus, queries, qrels = (
        pq.read_table(folder / f"{name}.parquet").to_pylist() for name in ("corpus", "queries", "qrels")
    )
    grades: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for row in qrels:
        grades[row["query_id"]][url_of(row["doc_id"])] = row["grade"]
    simplify = OpenCC("t2s").convert
    with tempfile.TemporaryDirectory() as workspace:
        build(Path(workspace), corpus, template)
        library = kesou.open(workspace)
        if missing := len(corpus) - library.search("").total:
            print(f"{folder.name}: {missing} texts were not indexed", file=sys.stderr)
        rankings = ([hit.url for hit in library.search(simplify(query["text"])).hits] for query in queries)
        return [ndcg(ranking, grades[query["id"]]) for query, ranking in zip(queries, rankings, strict=True)]


def build(workspace: Path, corpus: list[dict[str, Any]], template: str) -> None:
    pages = [
        {
            "url": url_of(row["id"]),
            "content_type": "text/html; charset=utf-8",
            "body": page_of(row, template).encode(),
        }
        for row in corpus
    ]
    pq.write_table(pa.Table.from_pylist(pages), workspace / "pages.parquet")
    run(workspace, "init", ".")
    run(workspace, "import", "pages.parquet")
    run(workspace, "build", "--set", "topic.filter=false", "--set", "dedup.enabled=false")


def page_of(row: dict[str, Any], template: str) -> str:
    page = template.replace(SLOT, f"<p>{html.escape(row['text'])}</p>")
    return page.replace("<body", f"<title>{html.escape(row['title'])}</title><body", 1)


def url_of(document: str) -> str:
    return f"http://corpus.test/{document}.html"


if __name__ == "__main__":
    typer.run(main)
