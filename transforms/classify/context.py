"""What the rest of its document says of a passage."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.transforms.classify.features import Rows
from kesou.transforms.ridge import Matrix


class Context:
    """Means over each document's passages, weighted by their lengths."""

    def __init__(self, starts: Rows, lengths: Rows) -> None:
        self.owners, lengths = np.repeat(np.arange(len(starts) - 1), np.diff(starts)), lengths.clip(min=1)
        self.totals = np.bincount(self.owners, lengths)[self.owners]  # the length of each passage's document
        shares = (lengths / self.totals).astype(np.float32)
        self._weights = csr_array((shares, np.arange(len(shares)), starts), (len(starts) - 1, len(shares)))

    def means(self, values: Matrix | NDArray[np.bool]) -> Matrix:
        return np.asarray(self._weights @ values.astype(np.float32, copy=False))

    def added(self, points: Matrix, weight: float) -> Matrix:
        return np.asarray((points + weight * self.means(points)[self.owners]) / (1 + weight))
