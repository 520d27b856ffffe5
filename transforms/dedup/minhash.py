"""MinHash with one permutation (Li, Owen and Zhang), and banding to find the pairs worth comparing."""

import numpy as np
from numpy.typing import NDArray

from kesou.transforms.dedup.characters import Places, mix
from kesou.transforms.text.folding import CodePoints

SHINGLE = 5
BIN_BITS = 7
BINS = 1 << BIN_BITS
EMPTY = 0xFFFF
# Four 16-bit bins make a band. With 16 bands, a pair at Jaccard 0.75 shares one 99.8 times in 100.
BANDS = 16
_PAIRS_AT_ONCE = 1 << 14

Sketches = NDArray[np.uint16]


def sketch(points: CodePoints, pages: Places) -> Sketches:
    """For each page, the least hash of its shingles in each bin."""
    count = max(len(points) - SHINGLE + 1, 0)
    hashes = points[:count].astype(np.uint64)
    for offset in range(1, SHINGLE):
        hashes *= np.uint64(0x1F3D5B79)
        hashes += points[offset : offset + count]
    hashes = mix(hashes)
    rows = np.repeat(np.arange(len(pages) - 1), np.diff(pages))
    # Shingles that straddle two pages go to a spare row.
    rows = np.where(rows[:count] == rows[SHINGLE - 1 :], rows[:count], len(pages) - 1)
    least = np.full(len(pages) * BINS, 0xFFFFFFFF, np.uint32)
    bins = (hashes >> np.uint64(64 - BIN_BITS)).view(np.int64)
    np.minimum.at(least, rows << BIN_BITS | bins, (hashes >> np.uint64(24)).astype(np.uint32))
    # The low bits of a minimum are as random as any, and half the size.
    return least.astype(np.uint16).reshape(-1, BINS)[:-1]


def similarity(sketches: Sketches, left: Places, right: Places) -> NDArray[np.float64]:
    """The estimated Jaccard similarity of each pair of rows."""
    estimates = np.empty(len(left))
    for start in range(0, len(left), _PAIRS_AT_ONCE):
        some = slice(start, start + _PAIRS_AT_ONCE)
        ours, theirs = sketches[left[some]], sketches[right[some]]
        unused = np.count_nonzero((ours & theirs) == EMPTY, axis=1)
        estimates[some] = (np.count_nonzero(ours == theirs, axis=1) - unused) / np.maximum(BINS - unused, 1)
    return estimates


def bands(sketches: Sketches) -> NDArray[np.uint64]:
    """A row for each band, with each page's value in it; 0 where a short page left the band empty."""
    values = np.ascontiguousarray(sketches).view(np.uint64)[:, :BANDS].T
    return ~values


def neighbours(buckets: NDArray[np.uint64], reach: int) -> tuple[Places, Places]:
    """Pairs of a row and an earlier one in its bucket: the first, and the `reach` just before it. Bucket 0 is none.

    A bucket of n rows thus gives a number of pairs in proportion to n, not to its square.
    """
    rows = np.flatnonzero(buckets)
    rows = rows[np.argsort(buckets[rows], kind="stable")]
    firsts = np.searchsorted(buckets[rows], buckets[rows])
    places = np.flatnonzero(firsts < np.arange(len(rows)))
    earlier = [firsts[places], *(np.maximum(places - step, firsts[places]) for step in range(1, reach + 1))]
    return np.tile(rows[places], len(earlier)), rows[np.concatenate(earlier)]
