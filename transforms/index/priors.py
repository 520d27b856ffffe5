"""What speaks for a page whatever the query."""

import numpy as np
from numpy.typing import NDArray

# A page with this many times the median PageRank is halfway to the most that links can give.
HALFWAY = 4


def priors(pagerank: NDArray[np.float64], relevance: NDArray[np.float64]) -> NDArray[np.float32]:
    """From 0 to 1: half for PageRank above the median, which saturates, and half for topic relevance."""
    if not len(pagerank):
        return np.zeros(0, np.float32)
    excess = np.maximum(pagerank / (float(np.median(pagerank)) or 1) - 1, 0)
    return np.asarray((excess / (excess + HALFWAY - 1) + relevance.clip(0, 1)) / 2, np.float32)
