"""F1 of the pages that the topic filter keeps, through `kesou import` and `kesou build`.

    python benchmarks/topic_filter.py topic_cnews.parquet topic_fudan.parquet

Twenty train texts of one label are the samples, and the test split is the crawl: all of it, then only that label.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import typer
from labelled import Text, draw, read_split, run, workspace_of

import kesou


def main(files: list[Path], label: str = "教育", draws: int = 5) -> None:
    print("| Texts | Precision | Recall | F1 | Kept when all are on topic |\n|---|---|---|---|---|")
    for file in files:
        train = [text for text in read_split(file, "train") if text.label == label]
        test = read_split(file, "test")
        wanted = [text for text in test if text.label == label]
        sample_sets = [draw(train, seed) for seed in range(draws)]
        results = []
        for mixed, pure in zip(kept(test, sample_sets), kept(wanted, sample_sets), strict=True):
            right = len(mixed & {text.url for text in wanted})
            f1 = 2 * right / (len(mixed) + len(wanted))
            results.append((right / max(len(mixed), 1), right / len(wanted), f1, len(pure) / len(wanted)))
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
