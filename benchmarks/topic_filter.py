"""F1 of the pages that the topic filter keeps, through `kesou import` and `kesou build`.

    python benchmarks/topic_filter.py topic_cnews.parquet topic_fudan.parquet

Twenty train texts of one label are the samples, and the test split is the crawl. Its odd rows were set aside in tuning.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import typer
from labelled import Text, draw, read_split, run, workspace_of
from sklearn.metrics import f1_score, precision_recall_fscore_support

import kesou


def main(files: list[Path], label: str = "教育", draws: int = 5) -> None:
    print("| Texts | Precision | Recall | F1 | F1 on the half set aside |\n|---|---|---|---|---|")
    for file in files:
        train = [text for text in read_split(file, "train") if text.label == label]
        test, results = read_split(file, "test"), []
        for urls in kept(test, [draw(train, seed) for seed in range(draws)]):
            wanted, found = [text.label == label for text in test], [text.url in urls for text in test]
            scores = precision_recall_fscore_support(wanted, found, average="binary")[:3]
            results.append((*scores, f1_score(wanted[1::2], found[1::2])))
        means = (f"{fmean(column):.3f}" for column in zip(*results, strict=True))
        print(f"| {file.stem} | {' | '.join(means)} |", flush=True)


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
