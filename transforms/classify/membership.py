"""Whether a page belongs to a course at all, whatever its chapter: this is what makes "none" possible."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.transforms.classify.ridge import Projection
from kesou.transforms.classify.vocabulary import Matrix

# What chance alone puts on an axis. A page that resembles nothing must not win by default.
NOISE = 0.05
# Pages are less like the samples than those are like each other, so the bar never rises above these odds.
HIGHEST_BAR = 0.8


@dataclass(frozen=True)
class Membership:
    weights: Matrix  # features by classes, "none" last
    bar: float

    def degree(self, vectors: csr_array) -> NDArray[np.float64]:
        """From 0 to 1, and 0.5 at the bar."""
        odds = _odds(vectors @ self.weights)
        return odds / (odds + self.bar)


def fit_membership(projection: Projection, is_sample: NDArray[np.bool], is_none: NDArray[np.bool]) -> Membership:
    """Put the bar between the counter-examples and the weaker samples, each judged as if it were a new page."""
    odds = _odds(projection.held_out)
    outside = NOISE + float(np.quantile(odds[is_none], 0.75))
    inside = float(np.quantile(odds[is_sample], 0.1)) if is_sample.any() else 0
    return Membership(projection.weights, min(HIGHEST_BAR, max(outside, (outside * inside) ** 0.5)))


def _odds(points: Matrix) -> NDArray[np.float64]:
    points = points.clip(min=0)
    return np.asarray(np.linalg.norm(points[:, :-1], axis=1) / (points[:, -1] + NOISE))
