"""The classify stage: each page's chapters, with the samples that explain them."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kesou.storage.model_settings import Classify
from kesou.storage.schemas import LABELS
from kesou.storage.teaching import Sample, Teaching
from kesou.transforms.topics.features import Hashes, count_features
from kesou.transforms.words.analyser import Analyser
from kesou.transforms.words.folding import fold

VERSION = 1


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
    samples: tuple[Sample, ...]
    features: Hashes
    vectors: NDArray[np.float32]

    def label(self, words: str, text: str) -> list[Label]:
        counts = count_features([words[:2000]], [text[:2000]])
        if not self.samples or not len(counts.features):
            return []
        places = np.searchsorted(self.features, counts.features).clip(max=len(self.features) - 1)
        cosines = (self.features[places] == counts.features) @ self.vectors[places] / len(places) ** 0.5
        best, score = self.samples[cosines.argmax()], float(cosines.max())
        return [Label(best.course or "", best.chapter or "", score, score > 0.15, [Neighbour(best.name, score)])]

    def classify(self, tokens: pa.Table) -> pa.Table:
        pages = zip(tokens["body_words"].to_pylist(), tokens["folded_text"].to_pylist(), strict=True)
        labels = [self.label(words or "", text or "") for words, text in pages]
        return pa.table([tokens["key"], msgspec.to_builtins(labels)], schema=LABELS)


def fit_classifier(teaching: Teaching, analyser: Analyser, settings: Classify) -> Classifier:
    texts = [sample.text[:2000] for sample in teaching.chapters]
    counts = count_features([" ".join(analyser.words(text)) for text in texts], [fold(text) for text in texts])
    features, places = np.unique(counts.features, return_inverse=True)
    vectors = np.zeros((len(features), len(texts)), np.float32)
    vectors[places, counts.rows] = 1
    return Classifier(teaching.chapters, features, vectors / np.linalg.norm(vectors, axis=0).clip(1e-9))


def classify_texts(classifier: Classifier, analyser: Analyser, texts: Sequence[str]) -> list[list[Label]]:
    return [classifier.label(" ".join(analyser.words(text)), fold(text)) for text in texts]
