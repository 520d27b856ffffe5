"""HITS by power iteration."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

MAX_ITERATIONS = 200
TOLERANCE = 1e-9


def hits(
    matrix: sparse.csr_array, leaning: NDArray[np.float64] | None = None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The hub and authority scores of `matrix[source, target]`. Each sums to 1, or is all 0 if there are no links.

    Plain HITS gives all to the most tightly knit group. With `leaning`, half of the authority is shared out by those
    weights at every step, so that groups with no links between them each keep a part.
    """
    outbound = matrix.astype(np.float64)
    inbound = outbound.T
    hubs = np.ones(matrix.shape[0])
    shares = 0 if leaning is None else _normalised(leaning * (inbound @ hubs > 0))
    for _ in range(MAX_ITERATIONS):
        authorities = _normalised(_normalised(inbound @ hubs) + shares)
        hubs, previous = _normalised(outbound @ authorities), hubs
        if np.abs(hubs - previous).sum() < TOLERANCE:
            break
    return hubs, authorities


def _normalised(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    return scores / (float(scores.sum()) or 1)
