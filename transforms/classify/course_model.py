"""Fitting: for each course, one regression on its chapters and sections, and one that sets it against its rivals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kesou.inputs.packs import is_pack
from kesou.inputs.training_set import TrainingSet
from kesou.messages import Message
from kesou.settings import Classify
from kesou.storage.errors import KesouError
from kesou.transforms.classify import tuning
from kesou.transforms.classify.examples import (
    Example,
    course_examples,
    heading_matches,
    sample_examples,
    sharpened,
    term_weights,
)
from kesou.transforms.classify.features import Rows, Vocabulary, analyse, count_features
from kesou.transforms.classify.selection import best_features
from kesou.transforms.classify.voting import NearestExamples, fit_linear
from kesou.transforms.ridge import Matrix, Projection, Regression, fit_ridge, unit_rows
from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.counter_examples import general_texts, off_topic
from kesou.transforms.text.folding import fold
from kesou.transforms.text.school import named_level, stated_level


class NoFeatureWords(KesouError):
    pass


class Competition(NamedTuple):
    """The rivals are all the courses, then each group of this one's neighbours and counter-examples."""

    projection: Projection  # an axis for each chapter of each rival
    firsts: Rows  # each rival's first axis
    is_off_topic: list[bool]  # of each group
    is_below: list[bool]  # whether its name states a lower level than the course's
    boosts: Matrix  # for its having fewer examples than the course

    def strengths(self, points: Matrix) -> Matrix:
        """One axis for a whole course would learn its style; those of its chapters learn its subjects."""
        return np.asarray(np.sqrt(np.add.reduceat(points.clip(min=1e-6) ** 2, self.firsts, axis=1)))


class Sections(NamedTuple):
    chapters: Rows  # the chapter of each
    projection: Projection

    def best(self, fits: Matrix, chapters: int) -> Rows:
        """For each passage and chapter, the section that is clearly its best, or -1."""
        found = np.full((len(fits), chapters), -1)
        for chapter in np.unique(self.chapters):
            own = np.flatnonzero(self.chapters == chapter)
            second, first = np.sort(np.pad(fits[:, own], ((0, 0), (1, 0))))[:, -2:].T
            is_clear = (first >= tuning.LEAST_SECTION_SCORE) & (first >= tuning.SECTION_LEAD * second)
            found[is_clear, chapter] = own[fits[:, own].argmax(axis=1)][is_clear]
        return found


@dataclass(frozen=True)
class CourseModel:
    name: str
    level: int  # the school level that its name and terms state, or 0
    chapters: list[str]
    examples: list[str]
    projection: Projection  # an axis for each chapter, then one for "none"
    bar: float  # the odds against "none" at which membership is 0.5
    narrowed: Projection | None  # the same on the selected features
    neighbours: NearestExamples
    linear: Projection | None  # it decides in place of the nearest examples, which still explain
    sections: Sections | None
    competition: Competition | None  # None if the course has no rival

    def membership(self, points: Matrix) -> Matrix:
        odds = _odds(points)
        return odds / (odds + self.bar)


class _ChapterFit(NamedTuple):
    vectors: csr_array  # the examples, then the texts of "none"
    classes: Matrix
    weights: Matrix
    regression: Regression
    sections: Sections | None


class Training:
    """The part of fitting that no setting changes."""

    def __init__(self, training_set: TrainingSet, analyser: Analyser) -> None:
        self.training_set, self.analyser, self.chapters = training_set, analyser, training_set.courses()
        self.examples = {course: course_examples(course, training_set) for course in self.chapters}
        self.general, self._rejected = [*sample_examples(general_texts())], [*sample_examples(training_set.rejected)]
        # The packs name each other's samples as neighbours, which a course that is present speaks for itself.
        samples = {sample.text for sample in training_set.chapters}
        outsiders = [s for s in (*training_set.neighbours, *training_set.counter_examples) if s.text not in samples]
        self.outsiders = {c: [*sample_examples([s for s in outsiders if s.course == c])] for c in self.chapters}
        groups = [*self.examples.values(), *self.outsiders.values(), self.general, self._rejected]
        texts = dict.fromkeys((example.text, example.title) for group in groups for example in group)
        self._rows = {text: row for row, text in enumerate(texts)}
        self.features = count_features(analyse(analyser, texts))
        self.vocabulary = Vocabulary(self.features.hashes)
        self._vectors = self.vocabulary.vectors(self.features)
        self._fits = {course: self._fit_chapters(course) for course in self.chapters}
        self._projections: dict[bytes, Projection] = {}
        self._competitions = {course: self._fit_competition(course) for course in self.chapters}

    def rows(self, examples: Sequence[Example]) -> Rows:
        return np.array([self._rows[example.text, example.title] for example in examples], np.intp)

    def model(self, course: str, settings: Classify) -> CourseModel:
        (vectors, classes, weights, regression, sections), examples = self._fits[course], self.examples[course]
        projection, narrowed = Projection.of(weights, regression.coefficients), None
        bar, chapters = _bar(regression, examples), classes[: len(examples), :-1]
        bar = min(bar, tuning.PACK_BAR) if is_pack(course) else bar
        if (selected := self._select(course, settings, vectors[: len(examples)], chapters)) is not None:
            weights = weights * np.isin(np.arange(len(weights)), selected)
            regression = fit_ridge(unit_rows(vectors, weights), classes, tuning.PENALTY)
            narrowed = Projection.of(weights, regression.coefficients)
        neighbours, linear = NearestExamples.of(regression, chapters, settings.neighbours, settings.metric), None
        if settings.method != "knn" and chapters.shape[1] > 1:
            own = unit_rows(vectors[: len(examples)], weights)
            linear = Projection.of(weights, fit_linear(settings.method, own, chapters))
        names, competition = [example.name for example in examples], self._competitions[course]
        return CourseModel(
            course,
            self._level(course),
            self.chapters[course],
            names,
            projection,
            bar,
            narrowed,
            neighbours,
            linear,
            sections,
            competition,
        )

    def _level(self, course: str) -> int:
        terms = (term.word for term in self.training_set.terms if term.course == course and not term.chapter)
        return named_level(course) or stated_level(fold(" ".join(terms)))

    def _fit_chapters(self, course: str) -> _ChapterFit:
        examples, chapters = self.examples[course], self.chapters[course]
        vectors = self._vectors[self.rows([*examples, *self._rejected, *self.general])]
        numbers = np.array([chapters.index(example.chapter) for example in examples])
        classes = np.eye(len(chapters) + 1, dtype=np.float32)[np.r_[numbers, [-1] * (vectors.shape[0] - len(numbers))]]
        weights = term_weights(vectors, classes)
        units, first = unit_rows(vectors, weights), len(classes) - len(self.general)
        kept = np.flatnonzero(np.r_[np.ones(first, bool), off_topic(units[first:], units[: len(numbers)], numbers)])
        names = self.training_set.sections(course)
        targets = np.zeros((len(classes), len(names)), np.float32)
        owners = np.array([chapters.index(chapter) for chapter, _ in names], np.intp)
        if names:
            targets[: len(numbers)] = self._section_targets(examples, names, vectors[: len(numbers)], units)
        both = fit_ridge(units[kept], np.hstack([classes, targets])[kept], tuning.PENALTY)
        regression = Regression(*(part[:, : len(chapters) + 1] for part in both))
        projection = Projection.of(weights, both.coefficients[:, len(chapters) + 1 :])
        sections = Sections(owners, projection) if names else None
        return _ChapterFit(vectors[kept], classes[kept], weights, regression, sections)

    def _section_targets(
        self, examples: Sequence[Example], names: list[tuple[str, str]], vectors: csr_array, units: csr_array
    ) -> Matrix:
        """A sample that names no section is taken to be of those of its chapter that it matches best."""
        given = {row: names.index((e.chapter, e.section)) for row, e in enumerate(examples) if e.section}
        known = np.eye(len(names))[list(given.values())]
        if any(examples[row].kind != "heading" for row in given):
            matches = units[: len(examples)] @ fit_ridge(units[list(given)], known, tuning.PENALTY).coefficients
            matches[[example.kind == "terms" for example in examples]] = 1  # they are of the whole chapter
        else:
            headings = [(examples[row].text, own, 1) for row, own in given.items()]
            matches = heading_matches(headings, vectors, self.vocabulary, self.analyser)
        targets = sharpened(matches * [[e.chapter == chapter for chapter, _ in names] for e in examples])
        targets[list(given)] = known
        return targets

    def _fit_competition(self, course: str) -> Competition | None:
        groups: dict[str, list[Example]] = {}
        for example in self.outsiders[course]:
            groups.setdefault(_group(example.chapter), []).append(example)
        courses = self.examples
        rivals = [*courses.values(), *(groups[name] for name in sorted(groups))]
        if len(rivals) == 1:
            return None
        members = [_thinned(rival, tuning.MAX_COMPETING) for rival in (*rivals, self.general)]
        axes = [np.unique([example.chapter for example in own], return_inverse=True)[1] for own in members]
        firsts = np.cumsum([0, *(own.max() + 1 for own in axes)])
        rows = np.concatenate(list(map(self.rows, members)))
        numbers = np.concatenate([first + own for first, own in zip(firsts, axes, strict=False)])
        if (key := np.r_[rows, numbers].tobytes()) not in self._projections:
            vectors, classes = self._vectors[rows], np.eye(firsts[-1], dtype=np.float32)[numbers]
            weights = term_weights(vectors, classes)
            regression = fit_ridge(unit_rows(vectors, weights), classes, tuning.COMPETITION_PENALTY)
            self._projections[key] = Projection.of(weights, regression.coefficients[:, :-1])
        level = self._level(course)
        off = {_group(s.chapter or "") for s in self.training_set.counter_examples if s.course == course}
        names, size = sorted(groups), min(sum(e.kind == "sample" for e in courses[course]), tuning.MAX_COMPETING)
        is_off_topic, is_below = [name in off for name in names], [0 < named_level(name) < level for name in names]
        boosts = np.sqrt([size / len(groups[name]) for name in names]).clip(1, tuning.MAX_BOOST)
        return Competition(self._projections[key], firsts[:-2], is_off_topic, is_below, boosts)

    def _select(self, course: str, settings: Classify, vectors: csr_array, chapters: Matrix) -> Sequence[int] | None:
        if settings.selection == "terms":
            terms = (term.word for term in self.training_set.terms if term.course in (course, None))
            selected = self.vocabulary.columns_of(word for term in terms for word in self.analyser.words(term))
            if not selected:
                raise NoFeatureWords(
                    Message(
                        "classify.selection is terms, but the samples of {0} hold no feature word. List some in "
                        "courses/{0}/terms.txt.",
                        course,
                    )
                )
            return selected
        if settings.selection == "none" or chapters.shape[1] == 1:
            return None
        return list(best_features(settings.selection, vectors, chapters, settings.features))


def _group(chapter: str) -> str:
    return chapter.partition("/")[0]


def _thinned(examples: Sequence[Example], most: int) -> list[Example]:
    return [examples[n * len(examples) // min(most, len(examples))] for n in range(min(most, len(examples)))]


def _bar(regression: Regression, examples: Sequence[Example]) -> float:
    """Between the counter-examples and the weaker samples, each judged as if it were a new passage."""
    odds = _odds(regression.held_out)
    samples = odds[np.flatnonzero([example.kind == "sample" for example in examples])]
    outside = tuning.NOISE + float(np.quantile(odds[len(examples) :], 0.75))
    inside = float(np.quantile(samples, 0.1)) if len(samples) else 0
    return min(tuning.HIGHEST_BAR, max(outside, float((outside * inside) ** 0.5)))


def _odds(points: Matrix) -> Matrix:
    points = points.clip(min=0)
    return np.asarray(np.linalg.norm(points[:, :-1], axis=1) / (points[:, -1] + tuning.NOISE))
