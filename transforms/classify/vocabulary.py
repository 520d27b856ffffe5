"""A course's vector space: the features of its examples, weighted by how well they tell its chapters apart."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.transforms.classify.features import Frequencies, Hashes

Matrix = NDArray[np.float64]

IDF_POWER = 0.75
# Added to a feature's share of each class, so that one seen once is not taken for a sure sign of its class.
SMOOTHING = 0.025


@dataclass(frozen=True)
class Vocabulary:
    features: Hashes  # sorted
    weights: NDArray[np.float64]
    unknown_weight: float

    def vectors(self, found: Frequencies) -> csr_array:
        """A row for each passage. Unknown features count in its length, so a stray known word makes no match."""
        columns = np.searchsorted(self.features, found.features).clip(max=len(self.features) - 1)
        known = self.features[columns] == found.features
        values = found.values * np.where(known, self.weights[columns], self.unknown_weight)
        lengths = np.sqrt(np.bincount(found.rows, values * values, found.size))
        rows = found.rows[known]
        starts = np.searchsorted(rows, np.arange(found.size + 1))
        return csr_array((values[known] / lengths[rows], columns[known], starts), (found.size, len(self.features)))


def fit_vocabulary(found: Frequencies, classes: Matrix) -> Vocabulary:
    """`classes` has a row for each passage, with 1 in the column of its class."""
    features, columns = np.unique(found.features, return_inverse=True)
    holders = csr_array((np.ones(len(columns)), (columns, found.rows)), (len(features), found.size)) @ classes
    frequency = holders.sum(axis=1)
    idf = 1 + np.log((found.size + 1) / (frequency + 1))
    shares = holders / classes.sum(axis=0).clip(min=1) + SMOOTHING / classes.shape[1]
    shares /= shares.sum(axis=1, keepdims=True)
    concentration = 1 + (shares * np.log(shares)).sum(axis=1) / np.log(classes.shape[1])
    weights = idf**IDF_POWER * np.sqrt(concentration.clip(min=1e-6))
    return Vocabulary(features, weights, float(np.median(weights[frequency == frequency.min()])))


def unit_rows(vectors: csr_array) -> csr_array:
    return vectors.multiply(1 / np.sqrt((vectors * vectors).sum(axis=1)).clip(min=1e-12)[:, None]).tocsr()
