"""Relevance in the vector space model: the cosine of a page's TF-IDF vector to the nearest part of the topic."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kesou.inputs.training_set import TrainingSet
from kesou.inputs.word_lists import Lexicon
from kesou.settings import Topic
from kesou.storage.schemas import RELEVANCE
from kesou.transforms.relevance.contrast import packed, resembles_the_rest
from kesou.transforms.relevance.word_vectors import LANGUAGES, MAX_WORDS, WordVector, word_vector
from kesou.transforms.text.analyser import Analyser, load_analyser

# The most that likeness to everyday text can count, beside likeness to the topic.
EVERYDAY_WEIGHT = 3.0
# The threshold's range, as shares of the samples' typical relevance.
LOWEST_SHARE = 0.15
HIGHEST_SHARE = 0.6
# Chance matches reach this, however few the samples.
LEAST_THRESHOLD = 0.01
# Samples by one author are so alike that a share of their relevance would ask too much of real pages.
LOWEST_CAP = 0.025
# How far past the geometric mean of the off-topic pages and the samples the threshold goes.
CLEARANCE = 2.5


@dataclass(frozen=True)
class TopicModel:
    words: dict[str, int]
    # A row for each word, then one of zeros. A column for each part of the topic, then those of everyday text.
    vectors: NDArray[np.float64]
    threshold: float
    typical: float

    def similarity(
        self, words: Sequence[str], title_words: Sequence[str] = (), heading_words: Sequence[str] = ()
    ) -> float:
        return _relevance(self._cosines(word_vector(words, title_words, heading_words)))

    def score(self, tokens: pa.Table) -> pa.Table:
        vectors = [
            word_vector(*((text or "").split(maxsplit=MAX_WORDS) for text in fields))
            for batch in tokens.select(["body_words", "title_words", "heading_words"]).to_batches(256)
            for fields in zip(*(column.to_pylist() for column in batch.columns), strict=True)
        ]
        cosines = list(map(self._cosines, vectors))
        columns = {
            "key": tokens["key"],
            "relevance": np.array(list(map(_relevance, cosines)), float),
            "cosine": np.array([round(max(row[:-LANGUAGES]), 6) for row in cosines], float),
            "vector": list(map(packed, vectors)),
            "threshold": np.full(len(vectors), self.threshold),
            "typical": np.full(len(vectors), self.typical),
        }
        return pa.table(columns, RELEVANCE)

    def _cosines(self, vector: WordVector) -> list[float]:
        rows = np.fromiter(map(self.words.get, vector.words, repeat(-1)), np.intp, len(vector.words))
        return list((vector.values @ self.vectors.take(rows, axis=0)).tolist())


def fit_topic(training_set: TrainingSet, analyser: Analyser) -> TopicModel:
    # SciPy is needed only to fit.
    from kesou.transforms.relevance.topic_vectors import fit_vectors

    topic = fit_vectors(training_set, analyser)
    scales = np.r_[np.ones(topic.vectors.shape[1] - LANGUAGES), _everyday_weights(topic.samples)]
    inside, outside = ([*map(_relevance, (rows * scales).tolist())] for rows in (topic.samples, topic.counter_examples))
    typical = float(np.median(inside or 0))
    threshold = max(min(LOWEST_SHARE * typical, LOWEST_CAP), float(np.quantile(outside, 0.9)), LEAST_THRESHOLD)
    is_empty = not topic.vectors[:, :-LANGUAGES].any()
    vectors = np.pad(topic.vectors * scales, ((0, 1), (0, 0)))
    return TopicModel(topic.words, vectors, 0.0 if is_empty else threshold, typical)


def score(tokens: pa.Table, lexicon: Lexicon, training_set: TrainingSet) -> pa.Table:
    return _fitted(lexicon, training_set).score(tokens)


# Fitting is quick and deterministic, so each worker fits its own model, and no pickle is kept in a workspace.
@lru_cache(1)
def _fitted(lexicon: Lexicon, training_set: TrainingSet) -> TopicModel:
    return fit_topic(training_set, load_analyser(lexicon))


def on_topic(scores: pa.Table, settings: Topic) -> tuple[NDArray[np.bool], float]:
    """Which of the candidate pages are on the topic, and the threshold that decided it."""
    relevance = scores["relevance"].to_numpy()
    lowest, typical = (float(scores[name].to_numpy().max(initial=0)) for name in ("threshold", "typical"))
    if not lowest:
        # An empty topic gives no grounds to drop a page, whatever the setting.
        return np.ones(len(scores), bool), 0
    if settings.threshold is not None:
        return relevance >= settings.threshold, settings.threshold
    threshold = _threshold(relevance, lowest, typical)
    passes = relevance >= threshold
    doubtful = passes & (relevance < typical)
    return passes & ~resembles_the_rest(scores, doubtful, ~passes), threshold


def _threshold(relevance: NDArray[np.float64], lowest: float, typical: float) -> float:
    """Rise above the lowest threshold only as far as the plainly off-topic pages are many, and near the topic.

    They are the bulk of a heap whose tail reaches past that threshold. A good crawl has no such heap and loses nothing.
    """
    plainly_off = relevance[relevance < lowest]
    if not len(plainly_off):
        return lowest
    clear = min(CLEARANCE * math.sqrt(np.median(plainly_off) * typical), HIGHEST_SHARE * typical)
    return round(lowest + max(clear - lowest, 0) * min(2 * len(plainly_off) / len(relevance), 1), 3)


def _everyday_weights(samples: NDArray[np.float64]) -> list[float]:
    """For each language, a weight that leaves most of its samples over half their cosine: some topics are everyday."""
    best, everyday = samples[:, :-LANGUAGES].max(axis=1), samples[:, -LANGUAGES:]
    weights = []
    for language in range(LANGUAGES):
        own = (everyday.argmax(axis=1) == language) & (best > 0)
        ratio = float(np.quantile(everyday[own, language] / best[own], 0.8)) if own.any() else 0
        weights.append(1 / max(ratio, 1 / EVERYDAY_WEIGHT))
    return weights


def _relevance(cosines: list[float]) -> float:
    """The best cosine, discounted as far as the page is also like everyday text: by half, if it is as like."""
    best, everyday = max(cosines[:-LANGUAGES]), max(cosines[-LANGUAGES:])
    return round(best / (1 + (everyday / best) ** 2), 6) if best else 0.0
