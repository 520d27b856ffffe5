"""PageRank by power iteration."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

MAX_ITERATIONS = 1000
TOLERANCE = 1e-9


def pagerank(
    matrix: sparse.csr_array, jump: NDArray[np.float64] | None = None, damping: float = 0.85
) -> NDArray[np.float64]:
    """The stationary distribution of a surfer on `matrix[source, target]` who jumps in proportion to `jump`.

    A page whose links weigh less than 1 in all passes on only that share of its rank. The rest jumps, as all of a
    dangling page's does, so a page that has only a discounted menu does not pour its rank into the menu.
    """
    size = matrix.shape[0]
    jump = np.ones(size) if jump is None or not jump.any() else jump
    jump = jump / (jump.sum() or 1)
    share = damping / np.maximum(np.asarray(matrix.sum(axis=1, dtype=np.float64)).ravel(), 1)
    inbound = matrix.T.astype(np.float64)
    rank = jump
    for _ in range(MAX_ITERATIONS):
        followed = inbound @ (rank * share)
        rank, previous = followed + (1 - followed.sum()) * jump, rank
        if np.abs(rank - previous).sum() < TOLERANCE:
            break
    return rank
