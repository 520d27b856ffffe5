"""Relevance: a ridge regression on TF-IDF vectors that sets the samples against counter-examples.

The model and its threshold come from the training set alone, so no page's fate depends on the other pages.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.inputs.training_set import Sample, TrainingSet
from kesou.inputs.word_lists import Lexicon
from kesou.storage.schemas import RELEVANCE
from kesou.transforms.relevance.word_vectors import WordVector, word_vector, word_weight
from kesou.transforms.ridge import Matrix, fit_ridge
from kesou.transforms.text.analyser import Analyser, load_analyser
from kesou.transforms.text.background import background_idf
from kesou.transforms.text.counter_examples import general_texts, off_topic

# Chosen on half of the texts of benchmarks/topic_filter.py, half of a crawl of 28 sites and half of a problem bank.
PENALTY = 1.0
# The background stands for all the text that no counter-example foresees, so it counts for more than one of them.
BACKGROUND_WORDS, BACKGROUND_LENGTHS, BACKGROUND_WEIGHT = 10_000, (10, 100, 1000), 2.0
# The threshold is the usual one, but less for few samples or loose ones, and more if many counter-examples reach it.
USUAL_THRESHOLD, USUAL_SAMPLES, TYPICAL_SHARE = 0.09, 20, 0.7
OUTSIDE_QUANTILE, LEAST_THRESHOLD = 0.9, 0.01
# Texts that are more like the counter-examples keep this share of a score, by which the crawler can still rank them.
RESIDUE = 0.1
# Some window of any long text resembles the topic by chance, so a window's relevance is lowered by the handicap.
WINDOW_WORDS, WINDOW_HANDICAP = 300, 0.35
# Windows are not tried on a text whose projection on the topic is less.
WINDOW_SIGN = 0.05
# Clusters stay apart if their mean cosine is under this share of a typical sample's to its nearest neighbour.
UNRELATED, MAX_CLUSTERS = 0.1, 12
# More samples, and more of each, would only slow the fit.
MAX_SAMPLES, MAX_CHARACTERS = 1500, 6000


class _Part(NamedTuple):
    """The regression of one or more courses."""

    # A word's coefficients for the topic and for the counter-examples, as one complex number that is quick to sum.
    coefficients: dict[str, complex]
    threshold: float
    typical: float

    def project(self, vector: WordVector) -> tuple[float, float]:
        point = vector.values @ np.fromiter(map(self.coefficients.get, vector.words, repeat(0j)), complex)
        return float(point.real), float(point.imag)


@dataclass(frozen=True)
class TopicModel:
    parts: Sequence[_Part]
    threshold: float  # 0 if the topic is empty
    typical: float  # the median relevance of the samples, each judged by the others

    def similarity(
        self, words: Sequence[str], title_words: Sequence[str] = (), heading_words: Sequence[str] = ()
    ) -> float:
        """From 0 to 1. A long text also counts by its best stretch, so that one lesson among other matter keeps it."""
        whole, sign = self._relevance(word_vector(words, title_words, heading_words))
        count = len(words) // WINDOW_WORDS
        if count < 2 or sign < WINDOW_SIGN or whole > 1 - 2 * WINDOW_HANDICAP:
            return whole
        windows = (words[n * len(words) // count : (n + 1) * len(words) // count] for n in range(count))
        best = max(self._relevance(word_vector(window, title_words))[0] for window in windows)
        return max(whole, round(best - WINDOW_HANDICAP, 6))

    def _relevance(self, vector: WordVector) -> tuple[float, float]:
        """Also the greatest projection on the topic, before any discount."""
        relevance = sign = 0.0
        for part in self.parts:
            inside, outside = part.project(vector)
            relevance = max(relevance, _margin(inside, outside) * self.threshold / part.threshold)
            sign = max(sign, inside)
        return round(min(relevance, 1), 6), sign


def score(tokens: pa.Table, lexicon: Lexicon, training_set: TrainingSet) -> pa.Table:
    model = _fitted(lexicon, training_set)
    relevance = [
        model.similarity(*((text or "").split() for text in fields))
        for batch in tokens.select(["body_words", "title_words", "heading_words"]).to_batches(256)
        for fields in zip(*(column.to_pylist() for column in batch.columns), strict=True)
    ]
    thresholds, lengths = [model.threshold] * len(tokens), pc.utf8_length(tokens["body_words"].fill_null(""))
    return pa.table([tokens["key"], relevance, thresholds, lengths], RELEVANCE.names).cast(RELEVANCE)


# Fitting is quick and deterministic, so each worker fits its own model, and no pickle is kept in a workspace.
@lru_cache(1)
def _fitted(lexicon: Lexicon, training_set: TrainingSet) -> TopicModel:
    return fit_topic(training_set, load_analyser(lexicon))


def fit_topic(training_set: TrainingSet, analyser: Analyser) -> TopicModel:
    parts = [part for courses in _groups(training_set) if (part := _fit_part(courses, training_set, analyser))]
    if not parts:
        return TopicModel((), 0, 0)
    first = max(parts, key=lambda part: part.threshold)
    return TopicModel(parts, first.threshold, first.typical)


def _groups(training_set: TrainingSet) -> list[set[str | None]]:
    """Courses that share a regression. One's counter-examples, or its many samples, must not crowd another out."""
    sampled = {sample.course for sample in training_set.topic}
    courses = {None, *sampled, *training_set.courses(), *(term.course for term in training_set.terms)}
    if not any(sampled):
        return [courses]
    groups: dict[tuple[bool, frozenset[str]], set[str | None]] = {}
    for course in sorted(filter(None, courses)):
        against = frozenset(sample.text for sample in training_set.counter_examples if sample.course == course)
        groups.setdefault((course in sampled, against), {None}).add(course)
    return list(groups.values())


def _fit_part(courses: set[str | None], training_set: TrainingSet, analyser: Analyser) -> _Part | None:
    def own(samples: Sequence[Sample]) -> list[Sample]:
        distinct = list({(s.title, s.text): s for s in reversed(samples) if s.course in courses}.values())
        return distinct[:: 1 + len(distinct) // MAX_SAMPLES]

    def vectors(samples: Sequence[Sample]) -> list[WordVector]:
        return [word_vector(analyser.words(s.text[:MAX_CHARACTERS]), analyser.words(s.title)) for s in samples]

    samples = own([*training_set.topic, *training_set.neighbours])
    inside = [*vectors(samples), *_guide_vectors(courses, training_set, analyser)]
    if not any(vector.values.any() for vector in inside):
        return None
    general, given, background = vectors(general_texts()), vectors(own(training_set.counter_examples)), _background()
    words, rows = _stacked([*inside, *general, *given, *background])
    kept = np.ones(rows.shape[0], bool)
    if samples:
        chapters = np.unique([f"{sample.course}/{sample.chapter}" for sample in samples], return_inverse=True)[1]
        subjects = chapters if chapters.any() else _clusters(rows[: len(samples)])
        span = slice(len(inside), len(inside) + len(general))
        kept[span] = off_topic(rows[span], rows[: len(samples)], subjects)
    targets = np.eye(2)[(np.arange(kept.sum()) >= len(inside)).astype(int)]
    targets[-len(background) :] *= BACKGROUND_WEIGHT
    regression = fit_ridge(rows[np.flatnonzero(kept)], targets, PENALTY)

    held_out = [_margin(*point) for point in regression.held_out.tolist()]
    typical = float(np.median(held_out[: len(samples)] or 0))
    outside = held_out[len(inside) : -len(background)]
    usual = min(USUAL_THRESHOLD * min(len(samples) / USUAL_SAMPLES, 1), TYPICAL_SHARE * typical)
    threshold = max(LEAST_THRESHOLD, usual, float(np.quantile(outside, OUTSIDE_QUANTILE)))
    coefficients = dict(zip(words, (regression.coefficients @ [1, 1j]).tolist(), strict=True))
    return _Part(coefficients, round(threshold, 3), typical)


def _clusters(rows: csr_array) -> NDArray[np.intp]:
    """Average-link clustering that parts only unrelated subjects, so that a small one is not lost in a large one."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if rows.shape[0] < 2:
        return np.zeros(rows.shape[0], np.intp)
    cosines = np.triu((rows @ rows.T).toarray(), 1).clip(max=1)
    tree = linkage(1 - cosines[np.triu_indices_from(cosines, 1)], "average")
    count = 1 + (1 - tree[:, 2] < UNRELATED * np.median((cosines + cosines.T).max(axis=1))).sum()
    return np.asarray(fcluster(tree, min(count, MAX_CLUSTERS), "maxclust") - 1, np.intp)


def _margin(inside: float, outside: float) -> float:
    """By how much the projection on the topic exceeds that on the counter-examples."""
    outside = max(outside, 0)
    return max(inside - outside, RESIDUE * inside * inside / (inside + outside)) if inside > 0 else 0.0


def _guide_vectors(courses: set[str | None], training_set: TrainingSet, analyser: Analyser) -> Iterator[WordVector]:
    """A vector of each chapter's terms and headings, and of each course's and the workspace's own terms."""
    guides: dict[tuple[str | None, str | None], dict[str, float]] = {}
    phrases = [(term.course, term.chapter, term.word, term.weight) for term in training_set.terms]
    phrases += [(heading.course, heading.chapter, heading.text, 1) for heading in training_set.headings]
    for course, chapter, phrase, weight in phrases:
        for word in analyser.words(phrase) if course in courses else ():
            guide = guides.setdefault((course, chapter), {})
            guide[word] = max(guide.get(word, 0), weight * word_weight(word))
    for guide in guides.values():
        yield _unit(list(guide), np.array(list(guide.values())))


@cache
def _background() -> list[WordVector]:
    """What Chinese texts of several lengths hold on average, by the document frequencies behind jieba's IDF."""
    table = background_idf()
    idf = np.fromiter(table.values(), float, len(table))
    commonest, names = np.argsort(idf, kind="stable")[:BACKGROUND_WORDS], list(table)
    words = [names[row] for row in commonest]
    weights = np.fromiter(map(word_weight, words), float)
    return [_unit(words, weights * -np.expm1(-length * np.exp(-idf[commonest]))) for length in BACKGROUND_LENGTHS]


def _unit(words: list[str], values: Matrix) -> WordVector:
    return WordVector(words, np.asarray(values / (np.linalg.norm(values) or 1), float))


def _stacked(vectors: Sequence[WordVector]) -> tuple[dict[str, int], csr_array]:
    words: dict[str, int] = {}
    columns = [words.setdefault(word, len(words)) for vector in vectors for word in vector.words]
    starts = np.cumsum([0, *(len(vector.words) for vector in vectors)])
    values = np.concatenate([vector.values for vector in vectors])
    return words, csr_array((values, columns, starts), (len(vectors), len(words)))
