"""General text: the counter-examples that users do not write."""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.inputs.training_set import Sample

# A text is on the topic if it is this close to a group of samples, relative to how close they are to each other.
MAX_SIMILARITY = 0.7
# A lone sample has no others to be close to, so it is taken to be as close as those of a loose chapter are.
LONE_COHESION = 0.1
# However wide the topic, most of the web is not on it.
MAX_DROPPED = 0.25


@cache
def general_texts() -> tuple[Sample, ...]:
    lines = files("kesou.transforms.text").joinpath("counter_examples.txt").read_text("utf-8").splitlines()
    return tuple(Sample("general text", line) for line in lines if not line.startswith("#"))


def off_topic(texts: csr_array, samples: csr_array, groups: NDArray[np.intp]) -> NDArray[np.bool]:
    """Which general texts may serve as counter-examples, since someone's topic is cooking or football."""
    sizes = np.bincount(groups).clip(min=1)
    sums = csr_array((np.ones(len(groups)), (groups, np.arange(len(groups))))) @ samples
    mutual = (sums * sums).sum(axis=1) - np.bincount(groups, (samples * samples).sum(axis=1))
    cohesion = np.where(mutual > 1e-4, mutual / (sizes * (sizes - 1)).clip(min=1), LONE_COHESION)
    similarity = ((texts @ sums.T).toarray() / sizes / cohesion).max(axis=1)
    return np.asarray(similarity <= max(MAX_SIMILARITY, np.quantile(similarity, 1 - MAX_DROPPED)))
