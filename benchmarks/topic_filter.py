"""The topic filter with each label as the topic in turn, through `kesou import` and `kesou build`.

    python benchmarks/topic_filter.py topic_cnews.parquet topic_fudan.parquet

Twenty train texts of the label are the samples, and the odd rows of the test split, which were set aside in tuning, are
the crawl. No page's fate depends on another's, so the recall is also the share kept of a crawl that is all on topic.
"""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from statistics import fmean

import typer
from labelled import Text, draw, read_split, run, workspace_of
from sklearn.metrics import precision_recall_fscore_support

import kesou


def main(files: list[Path], draws: int = 1) -> None:
    print("| Texts | Precision | Recall | F1 | Lowest recall |\n|---|---|---|---|---|")
    for file in files:
        train, test = read_split(file, "train"), read_split(file, "test")[1::2]
        topics = list(product(sorted({text.label for text in train}), range(draws)))
        samples = [draw([text for text in train if text.label == label], seed) for label, seed in topics]
        results = []
        for (label, _), urls in zip(topics, kept(test, samples), strict=True):
            wanted, found = [text.label == label for text in test], [text.url in urls for text in test]
            results.append(precision_recall_fscore_support(wanted, found, average="binary")[:3])
        figures = [*map(fmean, zip(*results, strict=True)), min(recall for _, recall, _ in results)]
        print(f"| {file.stem} | {' | '.join(f'{figure:.3f}' for figure in figures)} |", flush=True)


def kept(pages: Sequence[Text], sample_sets: Sequence[Sequence[Text]]) -> list[set[str]]:
    results = []
    with workspace_of(pages) as root:
        (root / "topic").mkdir(exist_ok=True)
        for samples in sample_sets:
            for number, sample in enumerate(samples):
                (root / "topic" / f"{number}.txt").write_text(sample.text, "utf-8")
            run(root, "build", "--set", "dedup.enabled=false")
            rows = kesou.open(root).sql("select url from pages where state = 'indexed'").fetchall()
            results.append({url for (url,) in rows})
    return results


if __name__ == "__main__":
    typer.run(main)
