"""Filing: each passage's subject, course, chapters and section, and from those its document's."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from kesou.inputs.corrections import Chapter
from kesou.inputs.packs import is_pack
from kesou.inputs.training_set import TrainingSet
from kesou.settings import Classify
from kesou.storage import schemas
from kesou.transforms.classify import tuning
from kesou.transforms.classify.course_model import CourseModel
from kesou.transforms.classify.documents import Documents, passages_of
from kesou.transforms.classify.features import Rows, analyse
from kesou.transforms.classify.rivals import rivals_of
from kesou.transforms.classify.subjects import Numbers, number_of
from kesou.transforms.ridge import Matrix
from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.school import SUBJECTS

# The chapters that people gave, by the document's row and the passage's number; 0 for all of its passages.
Corrections = Mapping[tuple[int, int], Sequence[Chapter]]

_SUBJECTS = pa.array(SUBJECTS, schemas.TEXT)


class Neighbour(msgspec.Struct, frozen=True):
    sample: str
    similarity: float


class Label(msgspec.Struct, frozen=True):
    course: str
    chapter: str
    score: float
    accepted: bool
    nearest: list[Neighbour]


class _Points(NamedTuple):
    course: CourseModel
    rows: Rows  # the documents that it scored
    points: Matrix  # where it projects each


class Classifier:
    """The subject chooses the courses that may have a passage, and those decide among themselves."""

    def __init__(self, training_set: TrainingSet, analyser: Analyser, settings: Classify) -> None:
        self.threshold, self.rivals = settings.threshold, list(rivals_of(training_set, analyser, settings))
        self.rivals_of = {course: rivals for rivals in self.rivals for course in rivals.chapters}
        courses = {course: rivals.chapters[course] for course, rivals in self.rivals_of.items()}
        self.chapters = [(course, chapter) for course in courses for chapter in courses[course]]
        firsts = np.cumsum([0, *map(len, courses.values())]).tolist()
        self._columns = dict(zip(courses, map(slice, firsts, firsts[1:]), strict=True))
        self._sections = [(course, *section) for course in courses for section in training_set.sections(course)]

    def with_settings(self, settings: Classify) -> "Classifier":
        """It shares the part of fitting that no setting changes."""
        other = copy(self)
        other.threshold, other.rivals = settings.threshold, [rivals.with_settings(settings) for rivals in self.rivals]
        return other

    def file(self, documents: Documents, corrections: Corrections) -> pa.Table:
        """The columns of `LABELS` that say where each document is filed."""
        context, (scores, sections, points) = documents.context, self._score(documents)
        filed = np.where(scores >= self.threshold, scores, 0)
        for (row, number), given in sorted(corrections.items()):
            own = filed[passages_of(documents.starts, row, number)]
            own[:] = 0
            # The steps keep the order in which they were given.
            own[:, list(map(self.chapters.index, given))] = 1 - 1e-4 * np.arange(len(given))
        sections = np.pad(sections, ((0, 0), (0, 1)), constant_values=-1)[np.arange(len(filed)), _best(filed)]

        shares = context.means(filed / filed.sum(axis=1, keepdims=True).clip(min=1e-9))
        starts, chapters = _ranked(shares)
        paths = pa.array(map("/".join, self.chapters), schemas.TEXT)
        section_paths = pa.array(map("/".join, self._sections), schemas.TEXT)
        used = np.unique(sections[sections >= 0])
        section_starts, found = _ranked(context.means(sections[:, None] == used))
        best = _best(shares)
        fit = (context.means(filed) * (best[:, None] == np.arange(len(self.chapters)))).sum(axis=1)
        subjects = documents.subjects[:, None] == np.arange(1, len(SUBJECTS) + 1)
        passages = {"subject": _take(_SUBJECTS, _best(subjects)), **self._passage_labels(filed, sections, paths)}
        columns = {
            "labels": self._labels(context.means(scores).round(4), shares, points),
            "subject": _take(_SUBJECTS, _best(context.means(subjects))),
            **self._names(best),
            "chapters": pa.ListArray.from_arrays(starts, paths.take(chapters)),
            "chapter_shares": pa.ListArray.from_arrays(starts, shares[_owners(starts), chapters].round(3)),
            "chapter_score": _coarse(fit),
            "sections": pa.ListArray.from_arrays(section_starts, section_paths.take(used[found])),
            "passage_labels": _lists(documents.starts, passages),
        }
        return pa.table({name: column.cast(schemas.LABELS.field(name).type) for name, column in columns.items()})

    def _score(self, documents: Documents) -> tuple[Matrix, Rows, list[_Points]]:
        """Passages by chapters: the scores, and the sections as places in `_sections`."""
        shape = (len(documents.lengths), len(self.chapters))
        scores, sections, points = np.zeros(shape, np.float32), np.full(shape, -1), []
        for rivals in self.rivals:
            rows = np.unique(documents.owners[rivals.wants(documents.subjects)])
            if not len(rows):
                continue
            own, passages = documents.take(rows)
            found = rivals.score(own)
            for course, projected in zip(rivals.models, found.points, strict=True):
                columns, within = self._columns[course.name], rivals.columns[course.name]
                first = next((n for n, section in enumerate(self._sections) if section[0] == course.name), 0)
                scores[passages, columns] = found.chapters[:, within]
                sections[passages, columns] = found.sections[:, within] + first * (found.sections[:, within] >= 0)
                points.append(_Points(course, rows, own.context.means(projected)))
        self._file_by_subject(scores, documents.subjects)
        return scores, sections, points

    def _file_by_subject(self, scores: Matrix, subjects: Numbers) -> None:
        """A pack whose chapters are whole subjects has the passages of each that no other course has."""
        wholes = {n: c for n, (course, name) in enumerate(self.chapters) if is_pack(course) and (c := number_of(name))}
        scores[:, list(wholes)] = 0
        is_free = scores.max(axis=1, initial=0) < self.threshold
        scores[:, list(wholes)] = is_free[:, None] & (subjects[:, None] == list(wholes.values()))

    def _names(self, chapters: Rows) -> dict[str, pa.Array]:
        names = (pa.array((chapter[side] for chapter in self.chapters), schemas.TEXT) for side in (0, 1))
        return dict(zip(("course", "chapter"), (_take(each, chapters) for each in names), strict=True))

    def _passage_labels(self, filed: Matrix, sections: Rows, paths: pa.Array) -> dict[str, pa.Array]:
        (starts, chapters), best = _ranked(filed), _best(filed)
        return self._names(best) | {
            "section": _take(pa.array((name for *_, name in self._sections), schemas.TEXT), sections),
            "score": _coarse(filed.max(axis=1, initial=0)),
            "chapters": pa.ListArray.from_arrays(starts, paths.take(chapters)),
        }

    def _labels(self, means: Matrix, shares: Matrix, points: Sequence[_Points]) -> pa.Array:
        """Each document's chapters, then each course's other leading ones, with their nearest examples."""
        order = np.where(shares > 0, 1 + shares, 0)
        for columns in (self._columns[each.course.name] for each in points):
            own = means[:, columns]
            least = np.sort(own)[:, -tuning.LEADING_CHAPTERS :][:, :1].clip(min=tuning.LEAST_SHOWN)
            order[:, columns] = np.maximum(order[:, columns], own * (own >= least))
        starts, chapters = _ranked(order)
        rows, names = _owners(starts), list[str]()
        examples = np.full((len(rows), tuning.NEAREST_SHOWN), -1)
        similarities = np.zeros(examples.shape)
        for course, scored, projected in points:
            first, is_scored = self._columns[course.name].start, np.isin(rows, scored)
            for chapter in range(len(course.chapters)):
                places = np.flatnonzero(is_scored & (chapters == first + chapter))
                found, nearness = course.neighbours.nearest(projected[scored.searchsorted(rows[places])], chapter)
                examples[places, : found.shape[1]] = len(names) + found
                similarities[places, : found.shape[1]] = nearness
            names += course.examples
        shown = examples >= 0
        voters = {
            "sample": pa.array(names, schemas.TEXT).take(examples[shown]),
            "similarity": similarities[shown].round(4),
        }
        fields = self._names(chapters) | {
            "score": means[rows, chapters],
            "accepted": shares[rows, chapters] > 0,
            "nearest": _lists(np.r_[0, shown.sum(axis=1).cumsum()], voters),
        }
        return _lists(starts, fields)


def classify_texts(
    classifier: Classifier, analyser: Analyser, texts: Sequence[str], titles: Sequence[str] | None = None
) -> list[list[Label]]:
    """Each text's labels, as those of a document of one passage."""
    analysed = analyse(analyser, zip(texts, titles or [""] * len(texts), strict=True))
    found = classifier.file(Documents.of_texts(analysed), {})["labels"].to_pylist()
    return msgspec.convert(found, list[list[Label]])


def _lists(starts: Rows, fields: Mapping[str, pa.Array]) -> pa.Array:
    return pa.ListArray.from_arrays(starts, pa.StructArray.from_arrays(list(fields.values()), list(fields)))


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
