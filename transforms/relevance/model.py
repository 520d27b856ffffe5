"""Relevance: a ridge regression on TF-IDF vectors that sets the samples against counter-examples.

The model and its threshold come from the training set alone, so no page's fate depends on the other pages.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import starmap
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.inputs.training_set import Sample, TrainingSet
from kesou.inputs.word_lists import Lexicon
from kesou.storage.schemas import RELEVANCE, TEXT
from kesou.transforms.relevance.schoolwork import MAX_STUB_LENGTH, is_schoolwork, is_stub
from kesou.transforms.ridge import Matrix, fit_ridge
from kesou.transforms.text.analyser import Analyser, load_analyser
from kesou.transforms.text.background import background_idf
from kesou.transforms.text.counter_examples import general_texts, off_topic
from kesou.transforms.text.folding import fold_each
from kesou.transforms.word_vectors import WordVector, numbered, word_matrix, word_vector, word_weight

# Chosen on half of the texts of benchmarks/topic_filter.py, half of a crawl of 28 sites and half of a problem bank.
PENALTY = 1.0
# The background stands for all the text that no counter-example foresees, so it counts for more than one of them.
BACKGROUND_WORDS, BACKGROUND_LENGTHS, BACKGROUND_WEIGHT = 10_000, (10, 100, 1000), 4.0
# But a topic with no counter-examples of its own may well be written in everyday words, as news is.
LOOSE_BACKGROUND_WEIGHT = 1.5
# How much a text's projection on the counter-examples counts against that on the topic.
OUTSIDE_WEIGHT = 0.75
# Where other words explain the samples, the regression leaves a term with nothing. Short ones have other meanings.
LEAST_TERM_COEFFICIENT, LEAST_TERM_LENGTH = 0.4, 3
# The threshold is the usual one, but less for few samples or loose ones, and more if many counter-examples reach it.
USUAL_THRESHOLD, USUAL_SAMPLES, TYPICAL_SHARE = 0.04, 20, 0.7
OUTSIDE_QUANTILE, LEAST_THRESHOLD = 0.9, 0.01
# The strict threshold is at most this share of a typical sample's relevance.
STRICTEST_SHARE = 0.3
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
BATCH_DOCUMENTS = 500


class _Part(NamedTuple):
    """The regression of one or more courses."""

    rows: dict[str, int]  # of each word that it knows
    words: pa.Array  # the same, for a batch
    coefficients: Matrix  # for the topic and for the counter-examples; a last row of zeros stands for any other word
    threshold: float
    strict_threshold: float  # the one that also keeps out the course's own counter-examples, which are near misses
    typical: float


@dataclass(frozen=True)
class TopicModel:
    parts: Sequence[_Part]
    threshold: float  # 0 if the topic is empty
    typical: float  # the median relevance of the samples, each judged by the others

    @property
    def strict_threshold(self) -> float:
        return round(max((p.strict_threshold * self.threshold / p.threshold for p in self.parts), default=0), 3)

    def similarity(self, words: Sequence[str], title_words: Sequence[str] = ()) -> float:
        """The relevance of one short text, from 0 to 1."""
        vector, relevance = word_vector(words, title_words), 0.0
        for part in self.parts:
            point = vector.values @ part.coefficients[[part.rows.get(word, -1) for word in vector.words]]
            relevance = max(relevance, _margin(*point.tolist()) * self.threshold / part.threshold)
        return round(min(relevance, 1), 6)

    def similarities(self, bodies: pa.Array, titles: pa.Array, headings: pa.Array) -> tuple[Matrix, NDArray[np.bool]]:
        """The same for many, and whether each reaches a strict threshold."""
        margins = self._margins(bodies, titles, headings)
        relevance = (margins * [self.threshold / part.threshold for part in self.parts]).max(axis=1, initial=0)
        is_sure = (margins >= [part.strict_threshold for part in self.parts]).any(axis=1)
        return relevance.clip(max=1).round(6), np.asarray(is_sure)

    def _margins(self, bodies: pa.Array, titles: pa.Array, headings: pa.Array) -> Matrix:
        """Texts by parts. A long text also counts by its best stretch, so that a lesson among other matter keeps it."""
        vocabulary, (body, *stressed) = numbered(bodies, titles, headings)
        weights = np.fromiter(map(word_weight, vocabulary.to_pylist()), float, len(vocabulary))
        vectors, sizes = word_matrix(len(bodies), weights, body, *stressed), np.bincount(body.rows, None, len(bodies))
        margins = np.zeros((len(bodies), len(self.parts)))
        for whole, part in zip(margins.T, self.parts, strict=True):
            coefficients = part.coefficients[pc.index_in(vocabulary, part.words).fill_null(-1).to_numpy()]
            points = vectors @ coefficients
            whole[:] = list(starmap(_margin, points.tolist()))
            is_doubtful = (points[:, 0] >= WINDOW_SIGN) & (whole < part.strict_threshold)
            counts = sizes // WINDOW_WORDS * (sizes >= 2 * WINDOW_WORDS) * is_doubtful
            points = word_matrix(counts.sum(), weights, body.cut(counts)) @ coefficients
            owners = np.repeat(np.arange(len(bodies)), counts)
            np.maximum.at(whole, owners, np.fromiter(starmap(_margin, points.tolist()), float) - WINDOW_HANDICAP)
        return margins


def score(tokens: pa.Table, lexicon: Lexicon, training_set: TrainingSet) -> pa.Table:
    """The stage's per-batch function."""
    model, analyser = _fitted(lexicon, training_set), load_analyser(lexicon)
    batches = [_scored(batch, model, analyser) for batch in tokens.to_batches(BATCH_DOCUMENTS)]
    return pa.concat_tables([RELEVANCE.empty_table(), *batches])


def _scored(batch: pa.RecordBatch, model: TopicModel, analyser: Analyser) -> pa.Table:
    relevance, is_sure = model.similarities(batch["body_words"], batch["title_words"], batch["heading_words"])

    def page(row: int) -> tuple[str, str]:
        passages = batch["passages"][row].values.field("folded_text")
        return batch["folded_title"][row].as_py(), "\n".join(passages.to_pylist())

    thresholds, stubs = np.full(len(batch), model.threshold, float), np.zeros(len(batch), bool)
    for row in np.flatnonzero((relevance >= model.threshold) & ~is_sure).tolist():
        thresholds[row] = model.threshold if is_schoolwork(*page(row)) else model.strict_threshold
    for row in np.flatnonzero(pc.utf8_length(batch["body_words"]).to_numpy() <= MAX_STUB_LENGTH).tolist():
        stubs[row] = is_stub(*page(row), batch["heading_words"][row].as_py(), analyser)
    return pa.table([batch["key"], relevance, thresholds, stubs], RELEVANCE.names).cast(RELEVANCE)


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
        folded = fold_each([part for sample in samples for part in (sample.text[:MAX_CHARACTERS], sample.title)])
        words = [each.split() for each in analyser.joined_words_of_each(folded)]
        return list(map(word_vector, words[::2], words[1::2]))

    samples = own([*training_set.topic, *training_set.neighbours])
    guides = list(_guide_vectors(courses, training_set, analyser))
    inside = [*vectors(samples), *guides]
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
    targets[-len(background) :] *= BACKGROUND_WEIGHT if given else LOOSE_BACKGROUND_WEIGHT
    regression = fit_ridge(rows[np.flatnonzero(kept)], targets, PENALTY)

    held_out = [_margin(*point) for point in regression.held_out.tolist()]
    typical = float(np.median(held_out[: len(samples)] or 0))
    outside, count = held_out[len(inside) : -len(background)], kept[len(inside) :][: len(general)].sum()
    usual = min(USUAL_THRESHOLD * min(len(samples) / USUAL_SAMPLES, 1), TYPICAL_SHARE * typical)
    everyday = float(np.quantile(outside[:count], OUTSIDE_QUANTILE))
    strict = max(everyday, min(float(np.quantile(outside[count:] or 0, OUTSIDE_QUANTILE)), STRICTEST_SHARE * typical))
    # Everyday text is much like history or English, but is no schoolwork, so a strict threshold can keep it out.
    threshold = max(LEAST_THRESHOLD, usual, min(everyday, USUAL_THRESHOLD) if given else everyday)
    coefficients = np.pad(regression.coefficients, ((0, 1), (0, 0)))
    weighted = (pair for guide in guides for pair in zip(*guide, strict=True)) if samples else ()
    terms = [words[word] for word, weight in weighted if weight > 0 and len(word) >= LEAST_TERM_LENGTH]
    coefficients[terms, 0] = np.maximum(coefficients[terms, 0], LEAST_TERM_COEFFICIENT)
    thresholds = round(threshold, 3), round(max(threshold, strict), 3)
    return _Part(words, pa.array(words, TEXT), coefficients, *thresholds, typical)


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
    outside = OUTSIDE_WEIGHT * max(outside, 0)
    return max(inside - outside, RESIDUE * inside * inside / (inside + outside)) if inside > 0 else 0.0


def _guide_vectors(courses: set[str | None], training_set: TrainingSet, analyser: Analyser) -> Iterator[WordVector]:
    """A vector of each chapter's terms and headings, and of each course's and the workspace's own terms."""
    guides: dict[tuple[str | None, str | None], dict[str, float]] = {}
    phrases = [(term.course, term.chapter, term.word, term.weight) for term in training_set.terms]
    phrases += [(heading.course, heading.chapter, heading.text, 1) for heading in training_set.headings]
    phrases = [phrase for phrase in phrases if phrase[0] in courses]
    analysed = analyser.joined_words_of_each(fold_each([phrase for _, _, phrase, _ in phrases]))
    for (course, chapter, _, weight), words in zip(phrases, analysed, strict=True):
        for word in words.split():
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
