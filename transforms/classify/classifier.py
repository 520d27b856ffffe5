"""The classify stage: each page's chapters, with the samples that explain them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import msgspec
import numpy as np
import pyarrow as pa

from kesou.inputs.training_set import TrainingSet
from kesou.inputs.word_lists import Lexicon
from kesou.settings import Classify
from kesou.storage.schemas import LABELS
from kesou.transforms.classify.chapters import course_chapters
from kesou.transforms.classify.course import CourseModel, CourseTraining
from kesou.transforms.classify.examples import read_passage
from kesou.transforms.classify.features import MAX_CHARACTERS, Frequencies, Passage, count_features
from kesou.transforms.text.analyser import Analyser, load_analyser

# Few enough pages for their features to stay in the processor's cache.
BATCH_PAGES = 64
LEADING_CHAPTERS = 3
LEAST_SHOWN = 0.01
NEAREST_SHOWN = 3


class Neighbour(msgspec.Struct, frozen=True):
    sample: str
    similarity: float


class Label(msgspec.Struct, frozen=True):
    course: str
    chapter: str
    score: float
    accepted: bool
    nearest: list[Neighbour]


@dataclass(frozen=True)
class Classifier:
    courses: Sequence[CourseModel]
    threshold: float

    def classify(self, tokens: pa.Table) -> pa.Table:
        chunks = []
        for batch in tokens.to_batches(BATCH_PAGES):
            labels = self.label(_passages(batch)) if self.courses else [[] for _ in range(len(batch))]
            chunks.append(pa.record_batch([batch["key"], msgspec.to_builtins(labels)], schema=LABELS))
        return pa.Table.from_batches(chunks, LABELS)

    def label(self, passages: Sequence[Passage]) -> list[list[Label]]:
        """Each passage's leading chapters in every course, best first."""
        labels: list[list[Label]] = []
        for start in range(0, len(passages), BATCH_PAGES):
            pages = count_features(passages[start : start + BATCH_PAGES])
            by_course = [list(self._leading(course, pages)) for course in self.courses]
            for page in range(pages.size):
                found = (label for course in by_course for label in course[page])
                labels.append(sorted(found, key=lambda label: -label.score))
        return labels

    def _leading(self, course: CourseModel, pages: Frequencies) -> Iterator[list[Label]]:
        scores, voters = course.poll(pages)
        examples = [own.examples.tolist() for own in voters]
        similarities = [own.similarities.round(4).tolist() for own in voters]
        rankings = np.argsort(-scores, kind="stable").tolist()
        for page, (ranking, page_scores) in enumerate(zip(rankings, scores.round(4).tolist(), strict=True)):
            labels = []
            for rank, chapter in enumerate(ranking):
                score = page_scores[chapter]
                accepted = score >= self.threshold
                if not (accepted or (rank < LEADING_CHAPTERS and score >= LEAST_SHOWN)):
                    break
                nearest = _nearest(course, examples[chapter][page], similarities[chapter][page])
                labels.append(Label(course.name, course.chapters[chapter], score, accepted, nearest))
            yield labels


def fit_classifier(training_set: TrainingSet, analyser: Analyser, settings: Classify) -> Classifier:
    courses = [CourseTraining(name, training_set, analyser).model(settings) for name in course_chapters(training_set)]
    return Classifier(courses, settings.threshold)


def classify(tokens: pa.Table, lexicon: Lexicon, training_set: TrainingSet, settings: Classify) -> pa.Table:
    return _fitted(lexicon, training_set, settings).classify(tokens)


@lru_cache(1)
def _fitted(lexicon: Lexicon, training_set: TrainingSet, settings: Classify) -> Classifier:
    return fit_classifier(training_set, load_analyser(lexicon), settings)


def classify_texts(classifier: Classifier, analyser: Analyser, texts: Sequence[str]) -> list[list[Label]]:
    return classifier.label([read_passage(analyser, text) for text in texts])


def _nearest(course: CourseModel, examples: list[int], similarities: list[float]) -> list[Neighbour]:
    # A long sample gives several examples, and is named once.
    samples: dict[str, float] = {}
    for example, similarity in zip(examples, similarities, strict=True):
        samples.setdefault(course.examples[example], similarity)
    return [Neighbour(*sample) for sample in samples.items()][:NEAREST_SHOWN]


def _passages(tokens: pa.RecordBatch) -> list[Passage]:
    names = ("folded_text", "heading_words", "body_words", "folded_title", "title_words")
    columns = ([text or "" for text in tokens[name].to_pylist()] for name in names)
    # The headings also speak for the part of a long page that is not read.
    return [
        Passage(text, f"{headings[: MAX_CHARACTERS // 4]} {words[:MAX_CHARACTERS]}", title, title_words)
        for text, headings, words, title, title_words in zip(*columns, strict=True)
    ]
