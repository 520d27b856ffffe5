"""Measuring the classifier, by cross-validation on the samples or against a test table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from statistics import fmean
from typing import NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from kesou.inputs.packs import course_title
from kesou.inputs.training_set import Sample, TrainingSet
from kesou.messages import Message
from kesou.settings import ClassifierName, Classify, Metric, Selection
from kesou.storage.errors import KesouError
from kesou.transforms.classify.classifier import Classifier, Label, classify_texts
from kesou.transforms.classify.course_model import NoFeatureWords
from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.school import SUBJECTS, stated_subject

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
    predicted: str | None  # COURSE/CHAPTER if it is another course's
    texts: int


class Suspect(msgspec.Struct, frozen=True):
    sample: str
    course: str
    chapter: str | None
    predicted: str
    score: float
    excerpt: str


class Choice(msgspec.Struct, frozen=True):
    """A sample that a course found in the library."""

    course: str
    chapter: str
    url: str
    passage: int
    excerpt: str


class Evaluation(msgspec.Struct, frozen=True):
    settings: Classify
    texts: int
    macro_f1: float
    accuracy: float
    chapters: list[ChapterScore]
    confusions: list[Confusion]
    suspects: list[Suspect]
    learned: list[Choice] = []
    unsampled: list[str] = []  # chapters that have nothing but headings or terms, as COURSE/CHAPTER
    self_labelled: list[str] = []  # courses that were scored on their learned samples, for want of any other
    notes: list[str] = []  # on files that are not used

    @property
    def classifier(self) -> str:
        return f"knn, {self.settings.metric}" if self.settings.method == "knn" else self.settings.method


class _Outcome(NamedTuple):
    """What the classifier made of a text whose chapter is known."""

    sample: Sample
    labels: list[Label]

    @property
    def label(self) -> Label | None:
        """The best accepted chapter, of the sample's own course if it has one. A text may be "none" of one course."""
        accepted = [label for label in self.labels if label.accepted]
        own = [label for label in accepted if label.course == self.sample.course]
        # A chapter that is a whole subject leaves its texts to that subject's course, which is no miss.
        if (
            not own
            and accepted
            and self.sample.course
            and stated_subject(course_title(accepted[0].course)) == self.sample.chapter in SUBJECTS
        ):
            return replace(accepted[0], course=self.sample.course, chapter=self.sample.chapter)
        return next(iter(own if own or (self.sample.course and not self.sample.chapter) else accepted), None)

    @property
    def course(self) -> str:
        return self.sample.course or (self.label.course if self.label else "")

    @property
    def predicted(self) -> str | None:
        if not (label := self.label):
            return None
        return label.chapter if label.course == self.course else f"{label.course}/{label.chapter}"


def evaluate(
    training_set: TrainingSet, analyser: Analyser, variants: Sequence[Classify], tests: Sequence[Sample] | None = None
) -> list[Evaluation]:
    """One evaluation for each variant of the settings; without `tests`, by cross-validation.

    Of several variants, those that need feature words are left out if a course has none.
    """
    outcomes: dict[Classify, list[_Outcome]] = {settings: [] for settings in variants}
    for known, asked in _folds(training_set) if tests is None else [(training_set, tests)]:
        classifier = Classifier(known, analyser, variants[0])
        texts, titles = [sample.text for sample in asked], [sample.title for sample in asked]
        for settings in list(outcomes) if classifier.chapters else ():
            try:
                labels = classify_texts(classifier.with_settings(settings), analyser, texts, titles)
            except NoFeatureWords:
                if len(variants) == 1:
                    raise
                del outcomes[settings]
            else:
                outcomes[settings] += map(_Outcome, asked, labels)
    if not any(outcomes.values()):
        advice = "Give a chapter under courses/ at least two samples, or run `kesou build` to learn from a syllabus."
        raise KesouError(Message("There is nothing to evaluate. {0}", advice))
    return [_summary(settings, found) for settings, found in outcomes.items()]


def every_variant(settings: Classify) -> list[Classify]:
    """Each classifier with each selection method."""
    classifiers = [replace(settings, method="knn", metric=metric) for metric in get_args(Metric)]
    classifiers += [replace(settings, method=method) for method in get_args(ClassifierName) if method != "knn"]
    return [replace(variant, selection=selection) for variant, selection in product(classifiers, get_args(Selection))]


def excerpt(text: str) -> str:
    return " ".join(text.split())[:EXCERPT_CHARACTERS]


def _folds(training_set: TrainingSet) -> Iterator[tuple[TrainingSet, Sequence[Sample]]]:
    """Each chapter's samples are dealt round the folds. Copies of a text stay together, or they would give it away."""
    samples = [*training_set.chapters, *training_set.rejected]
    by_chapter = sorted(samples, key=lambda sample: (sample.course or "", sample.chapter or ""))
    folds = {text: number % FOLDS for number, text in enumerate(dict.fromkeys(sample.text for sample in by_chapter))}
    # A sample of one course may be another's neighbour.
    neighbours = tuple(sample for sample in training_set.neighbours if sample.text not in folds)
    for fold in sorted(set(folds.values())):
        rest = [sample for sample in samples if folds[sample.text] != fold]
        chapters, rejected = tuple(s for s in rest if s.chapter), tuple(s for s in rest if not s.chapter)
        known = replace(training_set, chapters=chapters, rejected=rejected, neighbours=neighbours)
        yield known, [sample for sample in samples if folds[sample.text] == fold]


def _summary(settings: Classify, outcomes: Sequence[_Outcome]) -> Evaluation:
    from sklearn.metrics import accuracy_score, precision_recall_fscore_support

    given = [f"{o.course}/{o.sample.chapter}" if o.sample.chapter else "" for o in outcomes]
    predicted = [f"{o.label.course}/{o.label.chapter}" if o.label else "" for o in outcomes]
    paths = [path for path in dict.fromkeys(given) if path]
    scores = precision_recall_fscore_support(given, predicted, labels=paths or [""], zero_division=0)
    chapters = [
        ChapterScore(course, chapter, float(precision), float(recall), float(f1), int(texts))
        for (course, _, chapter), precision, recall, f1, texts in zip(
            (p.partition("/") for p in paths), *scores, strict=False
        )
    ]
    pairs = Counter((outcome.course, outcome.sample.chapter, outcome.predicted) for outcome in outcomes)
    return Evaluation(
        settings,
        texts=len(outcomes),
        macro_f1=fmean([chapter.f1 for chapter in chapters] or [0]),
        accuracy=float(accuracy_score(given, predicted)),
        chapters=sorted(chapters, key=lambda chapter: chapter.course),
        confusions=[Confusion(*pair, texts) for pair, texts in pairs.most_common() if pair[1] != pair[2]],
        suspects=sorted(_suspects(outcomes), key=lambda suspect: -suspect.score),
    )


def _suspects(outcomes: Sequence[_Outcome]) -> Iterator[Suspect]:
    for outcome in outcomes:
        (sample, labels), best = outcome, outcome.label
        own = next((each.score for each in labels if (each.course, each.chapter) == (sample.course, sample.chapter)), 0)
        if best and outcome.predicted and own < SUSPECT_SHARE * best.score:
            yield Suspect(
                sample.name, outcome.course, sample.chapter, outcome.predicted, best.score, excerpt(sample.text)
            )
