"""k nearest neighbours with similarity-weighted votes, in the ridge-projected space."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.storage.model_settings import Metric
from kesou.transforms.topics.ridge import Projection
from kesou.transforms.topics.vocabulary import Matrix

# Examples stand mostly where they would land as new pages, since that is how far pages scatter. The rest keeps a
# chapter's only example, or an unusual one, near its own axis.
HELD_OUT_SHARE = 0.75


class Poll(NamedTuple):
    votes: Matrix  # pages by chapters
    voters: NDArray[np.intp]  # each page's nearest examples, nearest first
    similarities: Matrix  # its similarity to each of them


@dataclass(frozen=True)
class Neighbours:
    weights: Matrix
    positions: Matrix
    classes: Matrix  # examples by chapters
    k: int
    metric: Metric

    def poll(self, vectors: csr_array) -> Poll:
        # Rounding hides the last bits, in which a matrix product can depend on the size of the batch.
        similarities = self._similarities(vectors @ self.weights).round(6)
        voters = np.argsort(-similarities, axis=1, kind="stable")[:, : self.k]
        nearest = np.take_along_axis(similarities, voters, axis=1).clip(min=0)
        # A chapter with fewer than k examples could otherwise never win.
        seats = self.classes.sum(axis=0).clip(1, self.k)
        return Poll((nearest[:, :, None] * self.classes[voters]).sum(axis=1) / seats, voters, nearest)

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
    return Neighbours(projection.weights[:, :axes].copy(), positions[:examples, :axes], classes, k, metric)


def _directions(points: Matrix) -> Matrix:
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True).clip(min=1e-12))
