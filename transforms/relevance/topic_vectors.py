"""Learning the topic: a vector for each of its parts, one for everyday text, and what relevance to expect."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.inputs.training_set import Sample, TrainingSet
from kesou.inputs.word_lists import Term
from kesou.transforms.classify.vocabulary import Matrix, unit_rows
from kesou.transforms.relevance.word_vectors import LANGUAGES, MAX_WORDS, WordVector, word_vector, word_weight
from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.counter_examples import everyday_samples, off_topic

# The length of a part's guide words beside that of its samples' centroid.
GUIDE_WEIGHT = 0.5
# Enough characters for MAX_WORDS words in any language.
MAX_CHARACTERS = 8 * MAX_WORDS
# A centroid has settled long before this many samples, so more are thinned out.
MAX_SAMPLES = 3000
MAX_CLUSTERS = 12
# Clusters stay apart if their mean cosine is under this share of a typical sample's to its nearest neighbour.
UNRELATED = 0.1


class Part(NamedTuple):
    """A chapter, or a cluster of the samples that have none."""

    course: str | None = None
    chapter: str | None = None
    cluster: int = 0


class TopicVectors(NamedTuple):
    words: dict[str, int]
    vectors: Matrix  # words by parts, then by the languages of everyday text
    # The cosines to those vectors of each sample and each counter-example, had it been left out.
    samples: Matrix
    counter_examples: Matrix


def fit_vectors(training_set: TrainingSet, analyser: Analyser) -> TopicVectors:
    samples = training_set.topic[:: 1 + len(training_set.topic) // MAX_SAMPLES]
    texts = [_sample_vector(sample, analyser) for sample in (*samples, *training_set.rejected, *everyday_samples())]
    count, first_everyday = len(samples), len(texts) - len(everyday_samples())
    sample_parts = _parts(samples, texts[:count])
    term_parts = [Part(term.course, term.chapter) for term in training_set.terms if term.chapter]
    parts = list(dict.fromkeys([*sample_parts, *term_parts])) or [Part()]
    words, rows = _stacked([*texts, *(_guide_vector(part, training_set.terms, analyser) for part in parts)])

    groups = np.array([parts.index(part) for part in sample_parts], np.intp)
    kept = np.ones(len(texts), bool)
    if count:
        kept[first_everyday:] = off_topic(rows[first_everyday : len(texts)], rows[:count], groups)
    # Chinese and English counter-examples are summed apart, as the rarer kind would vanish in one sum.
    languages = [len(parts) + sample.text.isascii() for sample in (*training_set.rejected, *everyday_samples())]
    members, columns = rows[np.flatnonzero(kept)], np.r_[groups, languages][kept]

    sums = members.T @ np.eye(len(parts) + LANGUAGES)[columns]
    guidance = GUIDE_WEIGHT * unit_rows(rows[len(texts) :]).toarray().T
    sums[:, :-LANGUAGES] += guidance * np.linalg.norm(sums[:, :-LANGUAGES], axis=0).clip(min=1)
    lengths = np.linalg.norm(sums, axis=0).clip(min=1e-12)
    vectors = sums / lengths

    cosines, own = members @ vectors, (np.arange(len(columns)), columns)
    cosines[own] = _left_out(cosines[own], lengths[columns])
    return TopicVectors(words, vectors, cosines[:count], cosines[count:])


def _parts(samples: Sequence[Sample], vectors: Sequence[WordVector]) -> list[Part]:
    parts = [Part(sample.course, sample.chapter) for sample in samples]
    loose = [number for number, sample in enumerate(samples) if not sample.chapter]
    if len(loose) > 1:
        for number, cluster in zip(loose, _clusters(_stacked([vectors[n] for n in loose])[1]), strict=True):
            parts[number] = Part(cluster=cluster)
    return parts


def _clusters(rows: csr_array) -> list[int]:
    """Average-link clustering that parts only unrelated subjects, so that a small one is not lost in a large one."""
    from scipy.cluster.hierarchy import fcluster, linkage

    cosines = np.triu((rows @ rows.T).toarray(), 1).clip(max=1)
    tree = linkage(1 - cosines[np.triu_indices_from(cosines, 1)], "average")
    nearest = np.median((cosines + cosines.T).max(axis=1))
    count = 1 + (1 - tree[:, 2] < UNRELATED * nearest).sum()
    return list(fcluster(tree, min(count, MAX_CLUSTERS), "maxclust").tolist())


def _left_out(cosines: NDArray[np.float64], lengths: NDArray[np.float64]) -> NDArray[np.float64]:
    """A unit vector's cosine to a sum without it, from its cosine to the sum, and the sum's length, with it."""
    rest = np.sqrt((lengths**2 - 2 * lengths * cosines + 1).clip(min=1e-9))
    return np.asarray(((lengths * cosines - 1) / rest).clip(0, 1))


def _sample_vector(sample: Sample, analyser: Analyser) -> WordVector:
    return word_vector(analyser.words(sample.text[:MAX_CHARACTERS]), analyser.words(sample.title))


def _guide_vector(part: Part, terms: Sequence[Term], analyser: Analyser) -> WordVector:
    """A chapter is guided by its own terms, its course's and the workspace's."""
    course, chapter, _ = part
    weights: dict[str, float] = {}
    for term in terms:
        if term.chapter in (None, chapter) and (term.course in (None, course) or not course):
            for word in analyser.words(term.word):
                weights[word] = max(weights.get(word, 0), term.weight * word_weight(word))
    return WordVector(list(weights), np.array(list(weights.values())))


def _stacked(vectors: Sequence[WordVector]) -> tuple[dict[str, int], csr_array]:
    words: dict[str, int] = {}
    columns = [words.setdefault(word, len(words)) for vector in vectors for word in vector.words]
    starts = np.cumsum([0, *(len(vector.words) for vector in vectors)])
    values = np.concatenate([vector.values for vector in vectors])
    return words, csr_array((values, columns, starts), (len(vectors), len(words)))
