"""Ridge regression from sparse vectors to classes, which the relevance and classify stages share."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Matrix = NDArray[np.floating[Any]]

# A column that this share of the rows hold is multiplied faster as a dense one.
DENSE_SHARE = 1 / 30


class Regression(NamedTuple):
    coefficients: Matrix  # features by classes
    fitted: Matrix  # where each example lands
    held_out: Matrix  # where it would land had it been left out


@dataclass(frozen=True, eq=False)
class Projection:
    """A linear map of weighted vectors of length 1, applied to vectors that are neither."""

    coefficients: Matrix
    squared_weights: Matrix

    @classmethod
    def of(cls, weights: Matrix, coefficients: Matrix) -> "Projection":
        return cls(np.ascontiguousarray(coefficients * weights[:, None], np.float32), weights * weights)

    def __call__(self, vectors: csr_array) -> Matrix:
        squares = csr_array((vectors.data * vectors.data, vectors.indices, vectors.indptr), vectors.shape)
        return np.asarray(vectors @ self.coefficients / np.sqrt(squares @ self.squared_weights).clip(min=1e-9)[:, None])


def fit_ridge(vectors: csr_array, targets: Matrix, penalty: float) -> Regression:
    """Solved in the dual, as there are far fewer examples than features; leaving one out then costs nothing."""
    inverse = inverse_gram(vectors, penalty)
    dual = inverse @ targets.astype(np.float32)
    return Regression(vectors.T @ dual, targets - penalty * dual, targets - dual / inverse.diagonal()[:, None])


def inverse_gram(vectors: csr_array, penalty: float) -> Matrix:
    """The penalty keeps the matrix well conditioned, so single precision is enough."""
    from scipy.linalg import inv

    vectors = vectors.astype(np.float32)
    holders = np.bincount(vectors.indices, minlength=vectors.shape[1])
    is_common = holders > max(DENSE_SHARE * vectors.shape[0], 1)
    common, rare = vectors[:, np.flatnonzero(is_common)].toarray(), vectors[:, np.flatnonzero(~is_common)]
    gram = common @ common.T
    gram += (rare @ rare.T).toarray()
    gram[np.diag_indices_from(gram)] += penalty
    return np.asarray(inv(gram, overwrite_a=True, check_finite=False, assume_a="pos"))


def unit_rows(vectors: csr_array, weights: Matrix) -> csr_array:
    """The rows with their columns weighted, then scaled to length 1."""
    values = vectors.data * weights[vectors.indices]
    rows = np.repeat(np.arange(vectors.shape[0]), np.diff(vectors.indptr))
    values /= np.sqrt(np.bincount(rows, values * values, vectors.shape[0])).clip(min=1e-12)[rows]
    return csr_array((values, vectors.indices, vectors.indptr), vectors.shape)
