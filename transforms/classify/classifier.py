"""Filing: each passage's course, chapters and section, and from those its document's."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from kesou.inputs.corrections import Chapter
from kesou.inputs.training_set import TrainingSet
from kesou.settings import Classify
from kesou.storage import schemas
from kesou.transforms.classify import tuning
from kesou.transforms.classify.course_model import Training
from kesou.transforms.classify.features import Documents, Rows, analyse
from kesou.transforms.classify.voting import linear_votes
from kesou.transforms.ridge import Matrix
from kesou.transforms.text.analyser import Analyser

# The chapters that people gave, by the document's row and the passage's number; 0 for all of its passages.
Corrections = Mapping[tuple[int, int], Sequence[Chapter]]


class Neighbour(msgspec.Struct, frozen=True):
    sample: str
    similarity: float


class Label(msgspec.Struct, frozen=True):
    course: str
    chapter: str
    score: float
    accepted: bool
    nearest: list[Neighbour]


class Scores(NamedTuple):
    chapters: Matrix  # passages by the chapters of all courses
    points: list[Matrix]  # where each course projects each passage


class Classifier:
    def __init__(self, training: Training, settings: Classify) -> None:
        self.vocabulary, self.threshold = training.vocabulary, settings.threshold
        self.courses = [training.model(course, settings) for course in training.chapters]
        self.chapters = [(course.name, chapter) for course in self.courses for chapter in course.chapters]
        self.firsts = np.cumsum([0, *(len(course.chapters) for course in self.courses)])
        self._sections = [
            (self.chapters[first + chapter], name)
            for first, course in zip(self.firsts, self.courses, strict=False)
            if course.sections
            for chapter, name in zip(course.sections.chapters, course.sections.names, strict=True)
        ]

    def score(self, documents: Documents, vectors: csr_array) -> Scores:
        """A chapter's score is the passage's membership of its course, times its share of the winning votes."""
        context = _Context(documents)
        scores = Scores(np.zeros((len(documents.lengths), len(self.chapters)), np.float32), [])
        fits = self.compete(documents, vectors)
        for first, course, fit in zip(self.firsts, self.courses, fits.T, strict=False):
            points = context.added(course.projection(vectors), tuning.CHAPTER_CONTEXT)
            membership = course.membership(points) * fit
            if course.narrowed:
                points = context.added(course.narrowed(vectors), tuning.CHAPTER_CONTEXT)
            rows = np.flatnonzero(membership >= tuning.LEAST_SHOWN)
            if course.linear:
                votes = linear_votes(context.added(course.linear(vectors), tuning.CHAPTER_CONTEXT)[rows])
            else:
                votes = course.neighbours.votes(points[rows])
            shares = votes / votes.max(axis=1, keepdims=True).clip(min=1e-12)
            scores.chapters[rows, first : first + len(course.chapters)] = (shares * membership[rows, None]).round(4)
            scores.points.append(points)
        return scores

    def file(self, documents: Documents, corrections: Corrections) -> pa.Table:
        """The columns of `LABELS` that say where each document is filed."""
        vectors, context = self.vocabulary.vectors(documents.features), _Context(documents)
        scores = self.score(documents, vectors)
        filed = np.where(scores.chapters >= self.threshold, scores.chapters, 0)
        for (row, number), given in sorted(corrections.items()):
            own = filed[documents.starts[row] : documents.starts[row + 1]][number - 1 if number else 0 : number or None]
            own[:] = 0
            # The steps keep the order in which they were given.
            own[:, list(map(self.chapters.index, given))] = 1 - 1e-4 * np.arange(len(given))
        sections = self._section_of(filed, vectors, context)

        shares = context.means(filed / filed.sum(axis=1, keepdims=True).clip(min=1e-9))
        starts, chapters = _ranked(shares)
        paths = pa.array(map("/".join, self.chapters), schemas.TEXT)
        section_paths = pa.array(("/".join([*chapter, name]) for chapter, name in self._sections), schemas.TEXT)
        section_starts, found = _ranked(context.means(sections[:, None] == np.arange(len(self._sections))))
        best = _best(shares)
        fit = (context.means(filed) * (best[:, None] == np.arange(len(self.chapters)))).sum(axis=1)
        columns = {
            "labels": self._labels(scores, shares, context),
            **self._names(best),
            "chapters": pa.ListArray.from_arrays(starts, paths.take(chapters)),
            "chapter_shares": pa.ListArray.from_arrays(starts, shares[_owners(starts), chapters].round(3)),
            "chapter_score": _coarse(fit),
            "sections": pa.ListArray.from_arrays(section_starts, section_paths.take(found)),
            "passage_labels": pa.ListArray.from_arrays(documents.starts, self._passage_labels(filed, sections, paths)),
        }
        return pa.table({name: column.cast(schemas.LABELS.field(name).type) for name, column in columns.items()})

    def compete(self, documents: Documents, vectors: csr_array) -> Matrix:
        """For each passage and course: 1 if no rival fits it better, else under a half."""
        context, project = _Context(documents), cache(lambda projection: projection(vectors))
        count, stated = len(self.courses), documents.levels[:, None]
        levels = np.array([course.competition.level if course.competition else 0 for course in self.courses])
        weights = np.where((stated > 0) & (levels > 0) & (stated != levels), tuning.WRONG_LEVEL_WEIGHT, 1)
        sureness = (context.totals / tuning.SURE_LENGTH).clip(max=1)[:, None]
        own, fits = np.ones((len(stated), count)), np.ones((len(stated), count))
        for number, course in enumerate(self.courses):
            if rivals := course.competition:
                near, wide = (
                    rivals.strengths(context.added(project(rivals.projection), weight))
                    for weight in (tuning.COURSE_CONTEXT, tuning.OUTSIDER_CONTEXT)
                )
                groups = wide[:, count:] * np.where(rivals.is_below, tuning.BELOW_WEIGHT, rivals.boosts**sureness)
                is_stated = (stated > 0) & (stated == rivals.level)
                groups *= np.where(is_stated & np.logical_not(rivals.is_off_topic), tuning.WRONG_LEVEL_WEIGHT, 1)
                courses = near[:, :count] * weights
                own[:, number] = courses[:, number]
                against_groups = wide[:, number] * weights[:, number] / groups.max(axis=1, initial=1e-9)
                fits[:, number] = np.minimum(own[:, number] / courses.max(axis=1), against_groups)
        # Courses with different neighbours have different regressions, and each may find itself the best.
        fits = np.minimum(fits, own / (own * (fits >= tuning.TIE)).max(axis=1, keepdims=True, initial=1e-9))
        return np.where(fits >= tuning.TIE, 1, fits**3 / 2)

    def _section_of(self, filed: Matrix, vectors: csr_array, context: "_Context") -> Rows:
        """Each passage's best section within its best chapter, as a place in `_sections`, or -1."""
        sections, chapters, done = np.full(len(filed), -1), _best(filed), 0
        for first, course in zip(self.firsts, self.courses, strict=False):
            if course.sections:
                rows = np.flatnonzero(np.isin(chapters - first, course.sections.chapters))
                points = np.zeros((len(filed), len(course.sections.names)), np.float32)
                points[rows] = course.sections.projection(vectors[rows])
                points = context.added(points, tuning.CHAPTER_CONTEXT)[rows]
                points *= (chapters[rows, None] - first == course.sections.chapters) & (
                    points >= tuning.LEAST_SECTION_SCORE
                )
                sections[rows] = np.where(points.any(axis=1), done + points.argmax(axis=1), -1)
                done += len(course.sections.names)
        return sections

    def _names(self, chapters: Rows) -> dict[str, pa.Array]:
        names = (pa.array((chapter[side] for chapter in self.chapters), schemas.TEXT) for side in (0, 1))
        return dict(zip(("course", "chapter"), (_take(each, chapters) for each in names), strict=True))

    def _passage_labels(self, filed: Matrix, sections: Rows, paths: pa.Array) -> pa.Array:
        (starts, chapters), best = _ranked(filed), _best(filed)
        fields = self._names(best) | {
            "section": _take(pa.array((name for _, name in self._sections), schemas.TEXT), sections),
            "score": _coarse(filed.max(axis=1, initial=0)),
            "chapters": pa.ListArray.from_arrays(starts, paths.take(chapters)),
        }
        return pa.StructArray.from_arrays(list(fields.values()), list(fields))

    def _labels(self, scores: Scores, shares: Matrix, context: "_Context") -> pa.Array:
        """Each document's chapters, then each course's other leading ones, with their nearest examples."""
        means = context.means(scores.chapters).round(4)
        order = np.where(shares > 0, 1 + shares, 0)
        for first, last in zip(self.firsts, self.firsts[1:], strict=False):
            own = means[:, first:last]
            least = np.sort(own)[:, -tuning.LEADING_CHAPTERS :][:, :1].clip(min=tuning.LEAST_SHOWN)
            order[:, first:last] = np.maximum(order[:, first:last], own * (own >= least))
        starts, chapters = _ranked(order)
        rows, names = _owners(starts), [name for course in self.courses for name in course.examples]
        examples = np.full((len(rows), tuning.NEAREST_SHOWN), -1)
        similarities, done = np.zeros(examples.shape), 0
        for first, course, points in zip(self.firsts, self.courses, map(context.means, scores.points), strict=False):
            for chapter in range(len(course.chapters)):
                places = np.flatnonzero(chapters == first + chapter)
                found, nearness = course.neighbours.nearest(points[rows[places]], chapter)
                examples[places, : found.shape[1]], similarities[places, : found.shape[1]] = done + found, nearness
            done += len(course.examples)
        shown = examples >= 0
        voters = [pa.array(names, schemas.TEXT).take(examples[shown]), similarities[shown].round(4)]
        nearest = pa.StructArray.from_arrays(voters, ["sample", "similarity"])
        fields = self._names(chapters) | {
            "score": means[rows, chapters],
            "accepted": shares[rows, chapters] > 0,
            "nearest": pa.ListArray.from_arrays(np.r_[0, shown.sum(axis=1).cumsum()], nearest),
        }
        return pa.ListArray.from_arrays(starts, pa.StructArray.from_arrays(list(fields.values()), list(fields)))


class _Context:
    """Means over each document's passages, weighted by their lengths."""

    def __init__(self, documents: Documents) -> None:
        self._owners, lengths = documents.owners, documents.lengths.clip(min=1)
        self.totals = np.bincount(self._owners, lengths)[self._owners]  # the length of each passage's document
        shares = lengths / self.totals
        shape = (len(documents.starts) - 1, len(shares))
        self._weights = csr_array((shares.astype(np.float32), np.arange(len(shares)), documents.starts), shape)

    def means(self, values: Matrix) -> Matrix:
        return np.asarray(self._weights @ values.astype(np.float32, copy=False))

    def added(self, points: Matrix, weight: float) -> Matrix:
        return np.asarray((points + weight * self.means(points)[self._owners]) / (1 + weight))


def fit_classifier(training_set: TrainingSet, analyser: Analyser, settings: Classify) -> Classifier:
    return Classifier(Training(training_set, analyser), settings)


def classify_texts(
    classifier: Classifier, analyser: Analyser, texts: Sequence[str], titles: Sequence[str] | None = None
) -> list[list[Label]]:
    """Each text's labels, as those of a document of one passage."""
    analysed = analyse(analyser, zip(texts, titles or [""] * len(texts), strict=True))
    found = classifier.file(Documents.of_texts(analysed), {})["labels"].to_pylist()
    return msgspec.convert(found, list[list[Label]])


def _ranked(scores: Matrix) -> tuple[Rows, Rows]:
    """The columns of each row's positive scores, highest first, and where each row's begin."""
    rows, columns = np.nonzero(scores > 0)
    order = np.lexsort((-scores[rows, columns], rows))
    return np.searchsorted(rows, np.arange(len(scores) + 1)), columns[order]


def _best(scores: Matrix) -> Rows:
    """The column of each row's highest score, or -1 if none is positive."""
    return np.asarray(np.pad(scores, ((0, 0), (1, 0))).argmax(axis=1) - 1)


def _owners(starts: Rows) -> Rows:
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def _take(values: pa.Array, places: Rows) -> pa.Array:
    return values.take(pa.array(places, mask=places < 0))


def _coarse(scores: Matrix) -> pa.Array:
    """Steps of 0.05 spare the index most of the small changes that a correction makes."""
    return pa.array(np.ceil(20 * scores.round(4)) / 20, mask=scores == 0)
