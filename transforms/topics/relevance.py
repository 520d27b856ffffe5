"""Relevance in the vector space model: the cosine of a page's TF-IDF vector to the nearest topic vector."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kesou.storage import schemas
from kesou.storage.model_settings import Topic
from kesou.storage.teaching import Teaching
from kesou.transforms.words.analyser import Analyser
from kesou.transforms.words.background import background_idf

VERSION = 1

RELEVANCE = schemas.table(
    "The relevance stage: how close each version of a page is to the topic.",
    ("key", schemas.KEY, "The version of the page."),
    ("relevance", pa.float64(), "Similarity to the topic, from 0 to 1."),
    ("threshold", pa.float64(), "The least relevance that the samples suggest."),
)


@dataclass(frozen=True)
class TopicModel:
    rows: dict[str, int]
    vectors: NDArray[np.float64]
    threshold: float

    def similarity(self, words: Sequence[str], title_words: Sequence[str] = ()) -> float:
        vector = _vector([*words[:2000], *title_words, *title_words])
        known = [word for word in vector if word in self.rows]
        cosines = np.array([vector[word] for word in known]) @ self.vectors[[self.rows[word] for word in known]]
        return min(float(cosines.max(initial=0)), 1.0)

    def score(self, tokens: pa.Table) -> pa.Table:
        pages = zip(tokens["body_words"].to_pylist(), tokens["title_words"].to_pylist(), strict=True)
        scores = [self.similarity((body or "").split(), (title or "").split()) for body, title in pages]
        return pa.table([tokens["key"], scores, [self.threshold] * len(scores)], schema=RELEVANCE)


def fit_topic(teaching: Teaching, analyser: Analyser) -> TopicModel:
    sums: dict[tuple[str | None, str | None], dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for sample in teaching.topic:
        for word, weight in _vector(analyser.words(f"{sample.title}\n{sample.text}")).items():
            sums[sample.course, sample.chapter][word] += weight
    rows = {word: row for row, word in enumerate(sorted(set().union(*sums.values())))}
    vectors = np.zeros((len(rows), len(sums)))
    for column, weights in enumerate(sums.values()):
        vectors[[rows[word] for word in weights], column] = list(weights.values())
    return TopicModel(rows, vectors / np.linalg.norm(vectors, axis=0).clip(1e-9), 0.08 if rows else 0.0)


def on_topic(scores: pa.Table, settings: Topic) -> tuple[NDArray[np.bool], float]:
    """Which of the candidate pages are on the topic, and the threshold that decided it."""
    threshold = settings.threshold
    if threshold is None:
        threshold = float(scores["threshold"].to_numpy().max(initial=0))
    return scores["relevance"].to_numpy() >= threshold, threshold


def _vector(words: Sequence[str]) -> dict[str, float]:
    idf = background_idf()
    weights = {word: (1 + math.log(count)) * idf.get(word, 10.0) for word, count in Counter(words).items()}
    length = math.hypot(*weights.values())
    return {word: weight / length for word, weight in weights.items()}
