"""Self-training: a course finds samples of its chapters among the library's passages.

The passages that match its headings, or that its own samples vouch for, are the seeds. Then, for several rounds, each
passage takes the label that a ridge regression on all the others gives it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.inputs.training_set import LearnedSample
from kesou.transforms.classify import tuning
from kesou.transforms.classify.course_model import Training
from kesou.transforms.classify.documents import Documents
from kesou.transforms.classify.examples import Example, heading_matches, sharpened
from kesou.transforms.classify.features import Features, Rows, Vocabulary, analyse, count_features, joined
from kesou.transforms.classify.rivals import Rivals
from kesou.transforms.ridge import Matrix, inverse_gram, unit_rows

# Shorter passages are headings and captions.
LEAST_LENGTH = 12


class Pool(NamedTuple):
    keys: NDArray[np.uint64]
    numbers: Rows
    features: Features
    seeds: Matrix  # passages by chapters: how strongly each is suggested

    def take(self, rows: Rows) -> "Pool":
        return Pool(self.keys[rows], self.numbers[rows], self.features.take(rows), self.seeds[rows])


class Choice(NamedTuple):
    key: int
    number: int
    chapter: str


def needs_samples(examples: Sequence[Example]) -> bool:
    chapters = {example.chapter for example in examples}
    return len(chapters) > 1 and sum(e.kind != "heading" for e in examples) < tuning.ENOUGH_EXAMPLES * len(chapters)


def choose_samples(
    course: str,
    rivals: Rivals,
    library: Iterator[tuple[NDArray[np.uint64], Documents]],
    known: Sequence[LearnedSample],
) -> list[Choice]:
    """The passages to learn from, the surest of each chapter first. `known` were learned before, and stay."""
    training = rivals.training
    chapters, examples = training.chapters[course], training.examples[course]
    counts = Counter(example.chapter for example in examples if example.kind == "sample")
    is_unsampled = any(counts[e.chapter] < tuning.FEW_SAMPLES for e in examples if e.kind != "sample")
    pool = _gather(course, rivals, library, is_unsampled)
    if len(pool.keys) < (1 if is_unsampled else tuning.LEAST_POOL):
        return []

    samples = [example for example in examples if example.kind == "sample"]
    others = [e for name, own in training.examples.items() if name != course for e in own if e.kind == "sample"]
    outside = [*training.general, *training.outsiders[course], *others][: tuning.MAX_POOL // 4] if is_unsampled else []
    earlier = count_features(analyse(training.analyser, ((sample.text, "") for sample in known)))
    features = joined([pool.features, earlier, training.features.take(training.rows([*samples, *outside]))])
    given = [*map(chapters.index, [s.chapter for s in known] + [s.chapter for s in samples]), *[-1] * len(outside)]
    vocabulary = Vocabulary(features.hashes)
    vectors = vocabulary.vectors(features)
    seeds = np.pad(pool.seeds, ((0, len(given)), (0, 1)))
    influence = _influence(vectors)
    if is_unsampled:
        seeds[: len(pool.keys)] = _heading_seeds(course, training, vectors[: len(pool.keys)], vocabulary)
    scores = _propagate(influence, seeds, np.eye(len(chapters) + 1)[given])[: len(pool.keys)]

    ordered = np.sort(scores)
    margins, best = ordered[:, -1] - ordered[:, -2], scores.argmax(axis=1)
    is_own = (best < len(chapters)) & (margins > 0)
    if not is_own.any():
        return []
    least = np.quantile(margins[is_own], 1 - tuning.KEPT_SHARE)
    share = min(1, tuning.MAX_LEARNED / (tuning.KEPT_SHARE * is_own.sum()))
    choices = []
    for number, chapter in enumerate(chapters):
        own = np.flatnonzero(is_own & (best == number))
        # A small chapter's doubtful passages are mostly strays from the large ones, but it needs some to learn from.
        count = max(share * (margins[own] >= least).sum(), min(len(own) / 2, tuning.ENOUGH_LEARNED))
        for row in own[np.argsort(-margins[own], kind="stable")][: int(np.ceil(count))]:
            choices.append(Choice(int(pool.keys[row]), int(pool.numbers[row]), chapter))
    return choices


def _gather(
    course: str,
    rivals: Rivals,
    library: Iterator[tuple[NDArray[np.uint64], Documents]],
    is_unsampled: bool,
) -> Pool:
    """The candidates. Of a large library, half are each chapter's likeliest and half are drawn by their keys."""
    place = list(rivals.chapters).index(course)
    own = rivals.columns[course]
    pool = Pool(np.empty(0, np.uint64), np.empty(0, np.intp), joined([]), np.empty((0, own.stop - own.start)))
    for keys, documents in library:
        if is_unsampled:
            vectors = rivals.training.vocabulary.vectors(documents.features)
            scores = rivals.models[place].projection(vectors)[:, :-1]
            is_candidate = rivals.compete(documents, vectors)[:, place] >= tuning.LEAST_FIT
        else:
            found = rivals.score(documents)
            scores, is_candidate = found.points[place], found.chapters[:, own].max(axis=1) >= rivals.settings.threshold
        numbers = np.arange(len(scores)) - documents.starts[documents.owners] + 1
        batch = Pool(keys[documents.owners], numbers, documents.features, scores[:, : own.stop - own.start])
        batch = batch.take(np.flatnonzero(is_candidate & (documents.lengths >= LEAST_LENGTH)))
        pool = Pool(
            np.r_[pool.keys, batch.keys],
            np.r_[pool.numbers, batch.numbers],
            joined([pool.features, batch.features]),
            np.vstack([pool.seeds, batch.seeds]),
        )
        # Keys are hashes, so this order is random, and the same however the library is stored.
        order = np.argsort(pool.keys * (2 * pool.numbers.astype(np.uint64) + 1))
        if len(order) > tuning.MAX_POOL:
            most = tuning.MAX_POOL // 2 // pool.seeds.shape[1] if is_unsampled else 0
            likeliest = np.argsort(-pool.seeds[order], axis=0, kind="stable")[:most]
            order = order[np.union1d(likeliest, np.arange(tuning.MAX_POOL - likeliest.size))]
        pool = pool.take(order)
    return pool._replace(seeds=sharpened(pool.seeds))


def _heading_seeds(course: str, training: Training, vectors: csr_array, vocabulary: Vocabulary) -> Matrix:
    chapters = training.chapters[course]
    headings = [(e.text, chapters.index(e.chapter), 1.0) for e in training.examples[course] if e.kind != "sample"]
    headings += [(name, number, tuning.NAME_WEIGHT) for number, name in enumerate(chapters)]
    matches = heading_matches(headings, vectors, vocabulary, training.analyser)
    strength = matches.max(axis=1, keepdims=True)
    full = np.quantile(strength[strength > 0], tuning.FULL_MATCH) if strength.any() else 1
    return np.pad(sharpened(matches) * np.minimum(strength / full, 1), ((0, 0), (0, 1)))


def _influence(vectors: csr_array) -> Matrix:
    """Times the rows' labels, this gives what a ridge regression on all other rows predicts for each."""
    holders = np.bincount(vectors.indices, minlength=vectors.shape[1])
    idf = np.log((vectors.shape[0] + 1) / (holders + 1)) * (holders > 1)
    influence = inverse_gram(unit_rows(vectors, idf), tuning.POOL_PENALTY)
    influence /= -influence.diagonal()[:, None]
    np.fill_diagonal(influence, 0)
    return influence


def _propagate(influence: Matrix, seeds: Matrix, given: Matrix) -> Matrix:
    """The last rows have the labels `given`. The seeds keep a say in every round, so that no chapter drifts away."""
    labels, anchor = seeds.astype(np.float32), tuning.ANCHOR * seeds / (seeds.std() or 1)
    for _ in range(tuning.ROUNDS):
        labels[len(labels) - len(given) :] = given
        scores = influence @ (labels * _restraints(labels.sum(axis=0)[:-1]))
        scores = scores / (scores.std() or 1) + anchor
        labels = sharpened(scores)
    return np.asarray(scores)


def _restraints(sizes: Matrix) -> Matrix:
    """A weight for each chapter's labels, then for "none", that keeps a large chapter from swallowing its neighbours.

    The measure is the size of the median passage's chapter, so a library that is mostly on one chapter is left so.
    """
    ordered = np.sort(sizes + 1)
    usual = ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)]
    return np.asarray((tuning.UNRESTRAINED * usual / np.r_[sizes + 1, usual]).clip(max=1), np.float32)
