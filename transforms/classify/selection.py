"""Feature selection. Each score takes which examples hold which features, and the examples' chapters."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.settings import Selection
from kesou.transforms.ridge import Matrix

Scores = NDArray[np.float64]


def document_frequency(present: csr_array, classes: Matrix) -> Scores:
    return np.asarray(present.sum(axis=0))


def relative_entropy(present: csr_array, classes: Matrix) -> Scores:
    """How far a feature moves the chapters' probabilities, times its own: the expected cross entropy."""
    return _divergence(present.T @ classes, classes)


def information_gain(present: csr_array, classes: Matrix) -> Scores:
    """The same for its absence too. scikit-learn's `mutual_info_classif` agrees, but takes a minute for a course."""
    holders = present.T @ classes
    return _divergence(holders, classes) + _divergence(classes.sum(axis=0) - holders, classes)


def mutual_information(present: csr_array, classes: Matrix) -> Scores:
    """Pointwise, with the feature's best chapter. Adding one keeps features seen once from all coming first."""
    holders = present.T @ classes + 1
    sizes = classes.sum(axis=0) + 2
    return np.asarray(np.log((holders / sizes).max(axis=1) / (holders.sum(axis=1) / sizes.sum())))


def chi_square(present: csr_array, classes: Matrix) -> Scores:
    from sklearn.feature_selection import chi2

    return np.asarray(np.nan_to_num(chi2(present, classes.argmax(axis=1))[0]))


SCORES: dict[Selection, Callable[[csr_array, Matrix], Scores]] = {
    "df": document_frequency,
    "ig": information_gain,
    "mi": mutual_information,
    "chi2": chi_square,
    "kl": relative_entropy,
}


def best_features(selection: Selection, vectors: csr_array, classes: Matrix, count: int) -> NDArray[np.intp]:
    """The columns of the `count` best features among those that the examples hold, in order."""
    held = np.unique(vectors.indices).astype(np.intp)
    scores = SCORES[selection](vectors[:, held].sign(), classes)
    return np.sort(held[np.argsort(-scores.round(12), kind="stable")[:count]])


def _divergence(counts: Matrix, classes: Matrix) -> Scores:
    expected = counts.sum(axis=1, keepdims=True) * classes.mean(axis=0)
    ratios = np.divide(counts, expected, out=np.ones_like(expected), where=counts > 0)
    return np.asarray((counts * np.log(ratios)).sum(axis=1) / len(classes))
