"""The courses of one subject: which of them has a passage, and in which chapter and section."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.inputs.packs import course_title, is_pack
from kesou.inputs.training_set import BUILT_IN, TrainingSet
from kesou.settings import Classify
from kesou.transforms.classify import tuning
from kesou.transforms.classify.course_model import CourseModel, Training
from kesou.transforms.classify.documents import Documents
from kesou.transforms.classify.features import Rows, analyse
from kesou.transforms.classify.names import ChapterNames
from kesou.transforms.classify.subjects import Numbers, is_subject, number_of
from kesou.transforms.classify.voting import linear_votes
from kesou.transforms.ridge import Matrix
from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.school import stated_subject


class Scores(NamedTuple):
    chapters: Matrix  # passages by the chapters of the courses
    sections: Rows  # for each of those, the passage's section there, as a place in the course's own, or -1
    points: list[Matrix]  # where each course projects each passage


class Rivals:
    """They are fitted when a passage of their subject first needs them. Subject 0 is that of all other courses."""

    def __init__(self, subject: int, training_set: TrainingSet, analyser: Analyser, settings: Classify) -> None:
        self.subject, self.training_set, self.settings, self._analyser = subject, training_set, settings, analyser
        self.chapters = training_set.courses()
        firsts = np.cumsum([0, *map(len, self.chapters.values())]).tolist()
        self.columns = dict(zip(self.chapters, map(slice, firsts, firsts[1:]), strict=True))
        self.width: int = firsts[-1]

    @cached_property
    def training(self) -> Training:
        return Training(self.training_set, self._analyser)

    @cached_property
    def models(self) -> list[CourseModel]:
        return [self.training.model(course, self.settings) for course in self.chapters]

    @cached_property
    def names(self) -> dict[str, ChapterNames]:
        return {course: ChapterNames(course, self.training_set) for course in self.chapters}

    def with_settings(self, settings: Classify) -> "Rivals":
        other = Rivals(self.subject, self.training_set, self._analyser, settings)
        other.training = self.training
        return other

    def takes(self, course: str, subjects: Numbers) -> NDArray[np.bool]:
        """A school's own course may know texts of its subject that the built-in samples do not."""
        is_unknown = ~is_subject(subjects) & (not is_pack(course))
        return np.asarray((subjects == self.subject) | is_unknown | (self.subject == 0))

    def wants(self, subjects: Numbers) -> NDArray[np.bool]:
        return np.asarray(np.any([self.takes(course, subjects) for course in self.chapters], axis=0))

    def score(self, documents: Documents) -> Scores:
        """A chapter's score is the passage's membership of its course, times its share of the winning votes."""
        vectors, context = self.training.vocabulary.vectors(documents.features), documents.context
        shape = (len(documents.lengths), self.width)
        scores = Scores(np.zeros(shape, np.float32), np.full(shape, -1), [])
        for course, fit in zip(self.models, self.compete(documents, vectors).T, strict=True):
            named, columns = self.names[course.name].find(documents.names), self.columns[course.name]
            is_named = np.asarray(named.chapters.any(axis=1))
            points = context.added(course.projection(vectors), tuning.CHAPTER_CONTEXT)
            membership = np.where(is_named & is_subject(documents.subjects), 1, course.membership(points)) * fit
            if course.narrowed:
                points = context.added(course.narrowed(vectors), tuning.CHAPTER_CONTEXT)
            rows = np.flatnonzero(membership >= tuning.LEAST_SHOWN)
            if course.linear:
                votes = linear_votes(context.added(course.linear(vectors), tuning.CHAPTER_CONTEXT)[rows])
            else:
                votes = course.neighbours.votes(points[rows])
            votes = np.where(is_named[rows, None], (votes + 1e-9) * named.chapters[rows], votes)
            shares = votes / votes.max(axis=1, keepdims=True).clip(min=1e-12)
            scores.chapters[rows, columns] = (shares * membership[rows, None]).round(4)
            if course.sections:
                fits = course.sections.projection(vectors) + named.sections
                scores.sections[:, columns] = course.sections.best(fits, len(course.chapters))
            scores.points.append(points)
        return scores

    def compete(self, documents: Documents, vectors: csr_array) -> Matrix:
        """For each passage and course: 1 if no rival fits it better, 0 if its subject is another, else under 0.5."""
        context, project = documents.context, cache(lambda projection: projection(vectors))
        count, stated = len(self.models), documents.levels[:, None]
        levels = np.array([course.level for course in self.models])
        weights = np.where((stated > 0) & (levels > 0) & (stated != levels), tuning.WRONG_LEVEL_WEIGHT, 1)
        sureness = (context.totals / tuning.SURE_LENGTH).clip(max=1)[:, None]
        own, fits = np.ones((len(stated), count)), np.ones((len(stated), count))
        for number, course in enumerate(self.models):
            if rivals := course.competition:
                near, wide = (
                    rivals.strengths(context.added(project(rivals.projection), weight))
                    for weight in (tuning.COURSE_CONTEXT, tuning.OUTSIDER_CONTEXT)
                )
                below = tuning.BELOW_WEIGHTS.get(course.level, tuning.BELOW_WEIGHT)
                groups = wide[:, count:] * np.where(rivals.is_below, below, rivals.boosts**sureness)
                is_stated = (stated > 0) & (stated == course.level)
                groups *= np.where(is_stated & np.logical_not(rivals.is_off_topic), tuning.WRONG_LEVEL_WEIGHT, 1)
                courses = near[:, :count] * weights
                own[:, number] = courses[:, number]
                against_groups = wide[:, number] * weights[:, number] / groups.max(axis=1, initial=1e-9)
                fits[:, number] = np.minimum(own[:, number] / courses.max(axis=1), against_groups)
            else:
                fits[:, number] = weights[:, number]
        # Courses with different neighbours have different regressions, and each may find itself the best.
        fits = np.minimum(fits, own / (own * (fits >= tuning.TIE)).max(axis=1, keepdims=True, initial=1e-9))
        is_open = np.column_stack([self.takes(course, documents.subjects) for course in self.chapters])
        return np.where(fits >= tuning.TIE, 1, fits**3 / 2) * is_open


def rivals_of(training_set: TrainingSet, analyser: Analyser, settings: Classify) -> Iterator[Rivals]:
    subjects = {course: _subject_of(course, training_set, analyser) for course in training_set.courses()}
    for subject in sorted(set(subjects.values())):
        courses = {course for course in subjects if subjects[course] == subject}
        own = TrainingSet(
            chapters=tuple(sample for sample in training_set.chapters if sample.course in courses),
            rejected=training_set.rejected,
            terms=tuple(term for term in training_set.terms if term.course in courses or not term.course),
            headings=tuple(heading for heading in training_set.headings if heading.course in courses),
            neighbours=tuple(sample for sample in training_set.neighbours if sample.course in courses),
            # The model of subjects has learned the built-in ones.
            counter_examples=tuple(
                s for s in training_set.counter_examples if s.course in courses and s.name != BUILT_IN
            ),
        )
        yield Rivals(subject, own, analyser, settings)


def _subject_of(course: str, training_set: TrainingSet, analyser: Analyser) -> int:
    """The one that its name states, else that of nearly all its chapters, by their headings and first samples."""
    if (stated := stated_subject(course_title(course))) or is_pack(course):
        return number_of(stated)
    headings, samples = dict[str, list[str]](), dict[str, list[str]]()
    for texts, sources in ((headings, training_set.headings), (samples, training_set.chapters)):
        for source in sources:
            if source.course == course and source.chapter:
                texts.setdefault(source.chapter, []).append(source.text)
    chapters = [(" ".join(own), "") for own in (headings or {c: own[:5] for c, own in samples.items()}).values()]
    found = Documents.of_texts(analyse(analyser, chapters)).subjects
    counts = np.bincount(found[is_subject(found)], minlength=1)
    return int(counts.argmax()) if counts.max() >= tuning.ONE_SUBJECT * len(chapters) else 0
