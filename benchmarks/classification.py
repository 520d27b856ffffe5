"""Macro-F1 of course classification on the test splits of labelled texts. "No chapter" counts as a miss.

    python benchmarks/classification.py pipeline FOLDER   through `kesou import` and `kesou build`
    python benchmarks/classification.py methods FOLDER    every classifier and selection method, in this process

FOLDER holds cls_math9, cls_modules, cls_subjects and topic_cnews as Parquet.
"""

import csv
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

import typer
from labelled import Text, draw, read_split, run, workspace_of
from sklearn.metrics import f1_score

import kesou
from kesou.inputs.training_set import Sample, TrainingSet
from kesou.inputs.word_lists import Lexicon, read_lexicon
from kesou.samples import read_training_set
from kesou.settings import Classify
from kesou.storage.workspace import Workspace
from kesou.transforms.classify.evaluation import evaluate, every_variant
from kesou.transforms.text.analyser import load_analyser

app = typer.Typer()

SETS = ("math9", "modules", "subjects")
PACKS = {"senior-math": "math9", "education": "subjects"}
BUILD = ("build", "--set", "topic.filter=false", "--set", "dedup.enabled=false")


@app.command()
def pipeline(folder: Path, draws: int = 5) -> None:
    print("| Samples | Texts | Macro-F1 | Given a chapter |\n|---|---|---|---|")
    for name in SETS:
        train, test = (read_split(folder / f"cls_{name}.parquet", split) for split in ("train", "test"))
        with workspace_of(test) as root:
            (root / "courses" / name).mkdir(parents=True)
            results = []
            for seed in range(draws):
                with (root / "courses" / name / "samples.csv").open("w", encoding="utf-8", newline="") as file:
                    csv.writer(file).writerows([("chapter", "text"), *((t.label, t.text) for t in draw(train, seed))])
                results.append(measure(test, built_chapters(root)))
        report("20 a class", name, *map(fmean, zip(*results, strict=True)))
    news = read_split(folder / "topic_cnews.parquet", "test")
    for pack, name in PACKS.items():
        test = read_split(folder / f"cls_{name}.parquet", "test")
        with workspace_of([*test, *news], "--course", pack) as root:
            chapters = built_chapters(root)
        report(pack, name, *measure(test, chapters))
        report(pack, "news", None, measure(news, chapters)[1])


@app.command()
def methods(folder: Path, draws: int = 5) -> None:
    for name in SETS:
        train, test = (read_split(folder / f"cls_{name}.parquet", split) for split in ("train", "test"))
        teachings = [TrainingSet(chapters=samples(draw(train, seed), name)) for seed in range(draws)]
        compare(f"{name}, 20 a class", teachings, Lexicon(), samples(test, name))
    # Only a pack has feature words to select.
    for pack, name in PACKS.items():
        test = read_split(folder / f"cls_{name}.parquet", "test")
        with workspace_of(test[:1], "--course", pack) as root:
            workspace = Workspace.open(root)
            compare(f"{name}, {pack}", [read_training_set(workspace)], read_lexicon(workspace), samples(test, pack))


def built_chapters(root: Path) -> dict[str, str]:
    run(root, *BUILD)
    return dict(kesou.open(root).sql("select url, coalesce(chapter, '') from pages").fetchall())


def measure(texts: Sequence[Text], chapters: Mapping[str, str]) -> tuple[float, float]:
    labels, given = [text.label for text in texts], [chapters[text.url] for text in texts]
    return f1_score(labels, given, labels=sorted(set(labels)), average="macro"), fmean(map(bool, given))


def report(taught: str, texts: str, f1: float | None, given: float) -> None:
    print(f"| {taught} | {texts} | {'' if f1 is None else f'{f1:.3f}'} | {given:.1%} |", flush=True)


def samples(texts: Sequence[Text], course: str) -> tuple[Sample, ...]:
    return tuple(Sample(text.url, text.text, "", course, text.label) for text in texts)


def compare(title: str, teachings: Sequence[TrainingSet], lexicon: Lexicon, tests: Sequence[Sample]) -> None:
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for training_set in teachings:
        for result in evaluate(training_set, load_analyser(lexicon), every_variant(Classify()), tests):
            table[result.classifier][result.settings.selection].append(result.macro_f1)
    selections = list(next(iter(table.values())))
    print(f"\n| {title} | {' | '.join(selections)} |\n|---{'|---' * len(selections)}|")
    for classifier, row in table.items():
        print(f"| {classifier} | {' | '.join(f'{fmean(scores):.3f}' for scores in row.values())} |", flush=True)


if __name__ == "__main__":
    app()
