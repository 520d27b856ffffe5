"""MinHash of a text's character shingles. The raw pages store its results, so its hashes can never change."""

from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

Hash = TypeVar("Hash", np.uint32, np.uint64)

_AT_ONCE = 2048  # shingles, whose products stay in the processor's cache


def minhash(points: NDArray[np.uint32], shingle: int, slots: int, kind: type[Hash]) -> NDArray[Hash]:
    """The least hash under each of `slots` permutations. Two texts agree in a slot as often as their Jaccard index."""
    count, multipliers = max(len(points) - shingle + 1, 0), _multipliers(slots)
    hashes: NDArray[Any] = points[:count].astype(np.uint64)
    for offset in range(1, shingle):
        hashes = (hashes << 21 | hashes >> 43) ^ points[offset : offset + count]
    hashes *= multipliers[0]
    mixed, permutations = (hashes ^ hashes >> 29).astype(kind), multipliers.astype(kind)
    least = np.full(slots, np.iinfo(kind).max, kind)
    for start in range(0, count, _AT_ONCE):
        np.minimum(least, (mixed[start : start + _AT_ONCE] * permutations).min(axis=1), out=least)
    return least


@cache
def _multipliers(slots: int) -> NDArray[np.uint64]:
    return np.array([[xxh3_64_intdigest(bytes([slot])) | 1] for slot in range(slots)], np.uint64)
