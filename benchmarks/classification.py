"""Macro-F1 of chapters on the test splits of labelled texts. "No chapter" counts as a miss.

    python benchmarks/classification.py samples FOLDER    from 20 samples a chapter, through `kesou build`
    python benchmarks/classification.py syllabus FOLDER   from a syllabus alone, and from the pack
    python benchmarks/classification.py methods FOLDER    each classifier and selection method, in this process

FOLDER holds cls_math9, cls_modules and cls_subjects as Parquet. With `--site SITE.parquet`, each text stands in the
template of that crawled site. The test texts are the library, so a course learns from them, without their labels.
"""

import csv
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer
from labelled import BARE, Text, draw, read_split, run, site_template, workspace_of
from sklearn.metrics import f1_score

import kesou
from kesou.inputs.packs import PACKS
from kesou.inputs.training_set import Sample, TrainingSet
from kesou.inputs.word_lists import Lexicon
from kesou.settings import Classify
from kesou.transforms.classify.evaluation import evaluate, every_variant
from kesou.transforms.text.analyser import load_analyser

app = typer.Typer()

SETS = ("math9", "modules", "subjects")
SYLLABUSES = (PACKS / "senior-math" / "syllabus.txt", Path(__file__).with_name("second_syllabus.txt"))


@app.command()
def samples(
    folder: Path, names: Annotated[list[str] | None, typer.Argument()] = None, draws: int = 5, site: Path | None = None
) -> None:
    for name in names or SETS:
        train, test = splits(folder, name)
        with workspace_of(test, template=site_template(site) if site else BARE) as root:
            (root / "courses" / name).mkdir()
            scores = []
            for seed in range(draws):
                with (root / "courses" / name / "samples.csv").open("w", encoding="utf-8", newline="") as file:
                    csv.writer(file).writerows([("chapter", "text"), *((t.label, t.text) for t in draw(train, seed))])
                scores.append(built_f1(root, test))
        print(
            f"{name}, 20 a chapter: {fmean(scores):.3f} ({', '.join(f'{score:.3f}' for score in scores)})", flush=True
        )


@app.command()
def syllabus(folder: Path, site: Path | None = None) -> None:
    _, test = splits(folder, "math9")
    with workspace_of(test, template=site_template(site) if site else BARE) as root:
        (course := root / "courses" / "math9").mkdir()
        for file in SYLLABUSES:
            shutil.copyfile(file, course / "syllabus.txt")
            print(f"math9, {file.name}: {built_f1(root, test):.3f}", flush=True)
        shutil.rmtree(course)
        run(root, "init", ".", "--course", "senior-math")
        print(f"math9, the pack: {built_f1(root, test):.3f}")


@app.command()
def methods(folder: Path, draws: int = 2) -> None:
    """With no learning from the library. Selection is tried with the default classifier."""
    default = Classify()
    variants = [
        variant
        for variant in every_variant(default)
        if variant.selection == "none" or (variant.method, variant.metric) == (default.method, default.metric)
    ]
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name in SETS:
        train, test = splits(folder, name)
        for seed in range(draws):
            training_set = TrainingSet(chapters=as_samples(draw(train, seed), name))
            for result in evaluate(training_set, load_analyser(Lexicon()), variants, as_samples(test, name)):
                table[f"{result.classifier} | {result.settings.selection}"][name].append(result.macro_f1)
    print(f"| Classifier | Selection | {' | '.join(SETS)} |\n|---|---{'|---' * len(SETS)}|")
    for variant, row in table.items():
        print(f"| {variant} | {' | '.join(f'{fmean(scores):.3f}' for scores in row.values())} |")


def splits(folder: Path, name: str) -> list[list[Text]]:
    return [read_split(folder / f"cls_{name}.parquet", split) for split in ("train", "test")]


def built_f1(root: Path, texts: Sequence[Text]) -> float:
    run(root, "build", "--set", "topic.filter=false", "--set", "dedup.enabled=false")
    chapters = dict(kesou.open(root).sql("select url, coalesce(chapter, '') from pages").fetchall())
    labels, given = [text.label for text in texts], [chapters[text.url] for text in texts]
    return f1_score(labels, given, labels=sorted(set(labels)), average="macro")


def as_samples(texts: Sequence[Text], course: str) -> tuple[Sample, ...]:
    return tuple(Sample(text.url, text.text, "", course, text.label) for text in texts)


if __name__ == "__main__":
    app()
