"""Measuring the classifier, by cross-validation on the samples or against a test table."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from kesou.inputs.training_set import SAMPLE_COLUMNS, Sample, TrainingSet
from kesou.settings import ClassifierName, Classify, Metric, Selection
from kesou.storage.errors import KesouError
from kesou.transforms.classify.chapters import NONE, course_chapters, find_chapter
from kesou.transforms.classify.classifier import Classifier, Label
from kesou.transforms.classify.course import CourseTraining, NoFeatureWords
from kesou.transforms.classify.examples import read_passage
from kesou.transforms.text.analyser import Analyser
from kesou.user_files import read_table

FOLDS = 5
# A sample looks mislabelled if its own chapter scores under this share of the chapter that it was given.
SUSPECT_SHARE = 0.25
EXCERPT_CHARACTERS = 40


class ChapterScore(msgspec.Struct, frozen=True):
    course: str
    chapter: str
    precision: float
    recall: float
    f1: float
    texts: int


class Confusion(msgspec.Struct, frozen=True):
    course: str
    chapter: str | None
    predicted: str | None
    texts: int


class Suspect(msgspec.Struct, frozen=True):
    sample: str
    course: str
    chapter: str | None
    predicted: str
    score: float
    excerpt: str


class Evaluation(msgspec.Struct, frozen=True):
    settings: Classify
    texts: int
    macro_f1: float
    accuracy: float
    chapters: list[ChapterScore]
    confusions: list[Confusion]
    suspects: list[Suspect]

    @property
    def classifier(self) -> str:
        return f"knn, {self.settings.metric}" if self.settings.method == "knn" else self.settings.method


class Outcome(NamedTuple):
    """What one course's classifier made of a text whose chapter is known."""

    course: str
    sample: Sample
    labels: list[Label]

    @property
    def predicted(self) -> str | None:
        return self.labels[0].chapter if self.labels and self.labels[0].accepted else None


def evaluate(
    training_set: TrainingSet, analyser: Analyser, variants: Sequence[Classify], tests: Sequence[Sample] | None = None
) -> list[Evaluation]:
    """One evaluation for each variant of the settings; without `tests`, by cross-validation.

    Of several variants, those that need feature words are left out if a course has none.
    """
    outcomes: dict[Classify, list[Outcome]] = {settings: [] for settings in variants}
    for course in course_chapters(training_set):
        rounds = _folds(training_set, course) if tests is None else [(training_set, _concerning(course, tests))]
        for taught, asked in (pair for pair in rounds if pair[1]):
            training = CourseTraining(course, taught, analyser)
            passages = [read_passage(analyser, sample.text, sample.title) for sample in asked]
            for settings in list(outcomes):
                try:
                    labels = Classifier([training.model(settings)], settings.threshold).label(passages)
                except NoFeatureWords:
                    if len(variants) == 1:
                        raise
                    del outcomes[settings]
                else:
                    outcomes[settings] += (Outcome(course, *pair) for pair in zip(asked, labels, strict=True))
    if not any(outcomes.values()):
        raise KesouError("There is nothing to evaluate. Give a chapter under courses/ at least two samples.")
    return [_summary(settings, found) for settings, found in outcomes.items()]


def every_variant(settings: Classify) -> list[Classify]:
    """Each classifier with each selection method."""
    classifiers = [replace(settings, method="knn", metric=metric) for metric in get_args(Metric)]
    classifiers += [replace(settings, method=method) for method in get_args(ClassifierName) if method != "knn"]
    return [replace(variant, selection=selection) for variant, selection in product(classifiers, get_args(Selection))]


def read_tests(file: Path, training_set: TrainingSet) -> list[Sample]:
    """A table like samples.csv. Its chapters may also be COURSE/CHAPTER, or none."""
    chapters = course_chapters(training_set)
    tests = []
    for number, record in read_table(file, SAMPLE_COLUMNS, {"course": ("课程",), "title": ("标题",)}):
        course, name = record["course"], record["chapter"]
        try:
            found = find_chapter(chapters, f"{course}/{name}" if course and name.lower() not in NONE else name)
        except KesouError as error:
            raise KesouError(f"{file}, line {number}: {error}") from None
        tests.append(
            Sample(f"{file.name}:{number}", record["text"], record["title"], *(found or (course or None, None)))
        )
    if not tests:
        raise KesouError(f"{file} has no rows. Give it the columns chapter and text, and a row for each text.")
    return tests


def _concerning(course: str, samples: Sequence[Sample]) -> list[Sample]:
    return [sample for sample in samples if (sample.course or course) == course]


def _folds(training_set: TrainingSet, course: str) -> Iterator[tuple[TrainingSet, list[Sample]]]:
    """Each chapter's samples are dealt round the folds. Copies of a text stay together, or they would give it away."""
    samples = _concerning(course, [*training_set.chapters, *training_set.rejected])
    by_chapter: dict[str | None, list[str]] = defaultdict(list)
    for sample in samples:
        by_chapter[sample.chapter].append(sample.text)
    texts = dict.fromkeys(text for members in by_chapter.values() for text in members)
    folds = {text: number % FOLDS for number, text in enumerate(texts)}
    for fold in range(FOLDS):
        rest = [sample for sample in samples if folds[sample.text] != fold]
        chapters, rejected = tuple(s for s in rest if s.chapter), tuple(s for s in rest if not s.chapter)
        taught = replace(training_set, chapters=chapters, rejected=rejected)
        if course in course_chapters(taught):
            yield taught, [sample for sample in samples if folds[sample.text] == fold]


def _summary(settings: Classify, outcomes: Sequence[Outcome]) -> Evaluation:
    pairs = Counter((outcome.course, outcome.sample.chapter, outcome.predicted) for outcome in outcomes)
    given = Counter((outcome.course, outcome.sample.chapter) for outcome in outcomes)
    predicted = Counter((outcome.course, outcome.predicted) for outcome in outcomes)
    chapters = []
    for (course, chapter), texts in given.items():
        if chapter:
            right, claimed = pairs[course, chapter, chapter], predicted[course, chapter]
            f1 = 2 * right / (texts + claimed)
            chapters.append(ChapterScore(course, chapter, right / max(claimed, 1), right / texts, f1, texts))
    return Evaluation(
        settings,
        texts=len({outcome.sample for outcome in outcomes}),
        macro_f1=fmean([chapter.f1 for chapter in chapters] or [0]),
        accuracy=fmean(outcome.predicted == outcome.sample.chapter for outcome in outcomes),
        chapters=chapters,
        confusions=[Confusion(*pair, texts) for pair, texts in pairs.most_common() if pair[1] != pair[2]],
        suspects=sorted(_suspects(outcomes), key=lambda suspect: -suspect.score),
    )


def _suspects(outcomes: Sequence[Outcome]) -> Iterator[Suspect]:
    for outcome in outcomes:
        course, sample, labels = outcome
        own = next((label.score for label in labels if label.chapter == sample.chapter), 0)
        if outcome.predicted and own < SUSPECT_SHARE * labels[0].score:
            excerpt = " ".join(sample.text.split())[:EXCERPT_CHARACTERS]
            yield Suspect(sample.name, course, sample.chapter, outcome.predicted, labels[0].score, excerpt)
