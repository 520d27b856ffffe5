"""k nearest neighbours with similarity-weighted votes, in the ridge-projected space.

Each chapter's k nearest examples vote. In one poll of all examples, a large chapter would outvote a small one, and a
page between two chapters would hear only from the nearer.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.settings import Metric
from kesou.transforms.classify.ridge import Projection
from kesou.transforms.classify.vocabulary import Matrix

# Examples stand mostly where they would land as new pages, since that is how far pages scatter. The rest keeps a
# chapter's only example, or an unusual one, near its own axis.
HELD_OUT_SHARE = 0.75
# With so few axes everything is somewhat near, so a vote is this power of the similarity.
SHARPNESS = 6


class Voters(NamedTuple):
    """One chapter's nearest examples to each page, nearest first."""

    examples: NDArray[np.intp]
    similarities: Matrix

    def votes(self) -> NDArray[np.float64]:
        return np.asarray((self.similarities**SHARPNESS).mean(axis=1))


@dataclass(frozen=True)
class Neighbours:
    weights: Matrix
    positions: Matrix
    members: list[NDArray[np.intp]]  # each chapter's examples
    k: int
    metric: Metric

    def voters(self, vectors: csr_array) -> list[Voters]:
        # Rounding hides the last bits, in which a matrix product can depend on the size of the batch.
        similarities = self._similarities(vectors @ self.weights).round(6).clip(min=0)
        nearest = (own[np.argsort(-similarities[:, own], kind="stable")[:, : self.k]] for own in self.members)
        return [Voters(examples, np.take_along_axis(similarities, examples, axis=1)) for examples in nearest]

    def _similarities(self, pages: Matrix) -> Matrix:
        if self.metric == "cosine":
            return _directions(pages) @ _directions(self.positions).T
        from sklearn.metrics.pairwise import euclidean_distances

        return np.asarray(pages.any(axis=1, keepdims=True) / (1 + euclidean_distances(pages, self.positions)))


def fit_neighbours(projection: Projection, classes: Matrix, k: int, metric: Metric) -> Neighbours:
    """`classes` covers the leading examples and axes of the projection: those of the chapters."""
    examples, chapters = classes.shape
    positions = HELD_OUT_SHARE * projection.held_out + (1 - HELD_OUT_SHARE) * projection.fitted
    # A lone chapter's axis gives no direction, so the axis of "none" stays beside it.
    axes = max(chapters, 2)
    members = [np.flatnonzero(column) for column in classes.T]
    return Neighbours(projection.weights[:, :axes].copy(), positions[:examples, :axes], members, k, metric)


def _directions(points: Matrix) -> Matrix:
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True).clip(min=1e-12))
