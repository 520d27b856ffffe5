"""Duplicate F1 on labelled pairs.

    python benchmarks/duplicates.py dup_mathpairs.parquet [--site SITE.parquet]

The file has `id_a, id_b, text_a, text_b, label`. Each text is imported once, and a pair is called `same` when both of
its pages have one original. The even rows were read while the method was written; of the odd ones only counts
of errors were seen. Its two limits are also chosen anew on four folds and scored on the fifth, pair by pair.
With `--site`, each text stands in the template of that crawled site.
"""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import typer
from labelled import BARE, Text, run, site_template, workspace_of
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import KFold

import kesou
from kesou.transforms.text import copies

LEAST_PRECISION = 0.95


def main(pairs_file: Path, site: Path | None = None) -> None:
    pairs = pq.read_table(pairs_file).to_pylist()
    truth = np.array([pair["label"] == "same" for pair in pairs])
    calls = {"Jaccard ≥ 0.5 with the same digits": np.array([baseline(p["text_a"], p["text_b"]) for p in pairs])}
    calls["cross-validated, pair by pair"] = cross_validated(pairs, truth)
    texts = {pair[f"id_{side}"]: pair[f"text_{side}"] for pair in pairs for side in "ab"}
    original = originals(texts, site_template(site) if site else BARE)
    calls["through import and build"] = np.array([original[p["id_a"]] == original[p["id_b"]] for p in pairs])
    print("| Method | Rows | Precision | Recall | F1 |\n|---|---|---|---|---|")
    for (method, called), (name, rows) in product(calls.items(), {"all": np.s_[:], "unread": np.s_[1::2]}.items()):
        print(f"| {method} | {name} |", *(f"{score:.3f} |" for score in scores(truth[rows], called[rows])))


def scores(truth: np.ndarray, called: np.ndarray) -> tuple[float, float, float]:
    return precision_recall_fscore_support(truth, called, average="binary", zero_division=0)[:3]


def baseline(one: str, other: str) -> bool:
    ours, theirs = ({text[n : n + 3] for n in range(len(text) - 2)} for text in (one, other))
    return len(ours & theirs) >= len(ours | theirs) / 2 and re.findall(r"\d+", one) == re.findall(r"\d+", other)


def cross_validated(pairs: list[dict[str, str]], truth: np.ndarray) -> np.ndarray:
    forms = list(
        zip(*(copies.normal_forms(pair[side] for pair in pairs) for side in ("text_a", "text_b")), strict=True)
    )
    shipped, variants = copies.LIKENESS, []
    for problem_change, question_change in product((0.1, 0.2, 0.3, 0.5), (0, 1, 2)):
        copies.LIKENESS = shipped._replace(problem_change=problem_change, question_change=question_change)
        variants.append(np.array([one == other or copies.is_copy(one, other, True) for one, other in forms]))
    copies.LIKENESS = shipped
    called = np.zeros(len(pairs), bool)
    for train, test in KFold(5, shuffle=True, random_state=0).split(truth):
        marks = [scores(truth[train], variant[train]) for variant in variants]
        best = max(range(len(variants)), key=lambda n: (marks[n][0] >= LEAST_PRECISION, marks[n][2]))
        called[test] = variants[best][test]
    return called


def originals(texts: dict[str, str], template: str) -> dict[str, str]:
    urls = {name: f"http://pairs.test/{name}.html" for name in texts}
    with workspace_of([Text(urls[name], text, "") for name, text in texts.items()], template=template) as root:
        run(root, "build", "--set", "topic.filter=false")
        found = dict(kesou.open(root).sql("select url, coalesce(duplicate_of, url) from pages").fetchall())
    return {name: found[url] for name, url in urls.items()}


if __name__ == "__main__":
    typer.run(main)
