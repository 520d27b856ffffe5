"""Sketching pages, and banding the sketches to find the pairs worth comparing."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kesou.minhash import minhash
from kesou.transforms.text.folding import CodePoints

SHINGLE = 5
SLOTS = 64
# Four 16-bit slots make a band. With 16 bands, a pair at Jaccard 0.75 shares one 99.8 times in 100.
LEAST_SIMILARITY = 0.6  # below that, with room for the estimate's error
# A page is compared with this many of the most similar earlier pages, however many are alike.
CANDIDATES = 3
PROBLEM_REACH = 16

Sketches = NDArray[np.uint16]
Places = NDArray[np.intp]


def sketch(points: CodePoints) -> Sketches:
    # The low bits of a minimum are as random as any, and half the size.
    return minhash(points, SHINGLE, SLOTS, np.uint32).astype(np.uint16)


def similarity(ours: Sketches, theirs: Sketches) -> NDArray[np.float64]:
    """The estimated Jaccard similarity of each pair of rows."""
    return np.asarray((ours == theirs).mean(axis=1))


def candidate_pairs(signatures: pa.Table) -> NDArray[np.intp]:
    """Each row's likeliest earlier rows, the likeliest first, as (row, earlier row)."""
    sketches = np.frombuffer(b"".join(signatures["minhash"].to_pylist()), np.uint16).reshape(-1, SLOTS)
    formulas, figures, problem = (signatures[name].to_numpy() for name in ("formulas", "figures", "problem"))
    # Pages meet in a band only if their formulas are the same. Every other band asks for the same figures too, so
    # that a copy finds its original even among thousands of pages that differ in nothing else.
    salts, bands = (formulas, formulas ^ figures), ~sketches.view(np.uint64).T
    pairs = [_neighbours((band ^ salts[number % 2]) * (band != 0), 1) for number, band in enumerate(bands)]
    # A rewording keeps few shingles, so problems meet by their formulas alone.
    pairs.append(_neighbours(problem, PROBLEM_REACH))
    codes = np.unique(np.concatenate([rows * len(sketches) + earlier for rows, earlier in pairs]))
    rows, earlier = np.divmod(codes, len(sketches))
    estimates = similarity(sketches[rows], sketches[earlier])
    order = np.lexsort((earlier, -estimates, figures[rows] != figures[earlier], rows))
    order = order[
        ((estimates >= LEAST_SIMILARITY) | ((problem[rows] == problem[earlier]) & (problem[rows] != 0)))[order]
    ]
    ranks = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
    return np.asarray(np.column_stack([rows, earlier])[order[ranks < CANDIDATES]])


def _neighbours(buckets: NDArray[np.uint64], reach: int) -> tuple[Places, Places]:
    """Pairs of a row and an earlier one in its bucket: the first, and the `reach` just before it. Bucket 0 is none.

    A bucket of n rows thus gives a number of pairs in proportion to n, not to its square.
    """
    rows = np.flatnonzero(buckets)
    rows = rows[np.argsort(buckets[rows], kind="stable")]
    firsts = np.searchsorted(buckets[rows], buckets[rows])
    places = np.flatnonzero(firsts < np.arange(len(rows)))
    earlier = [firsts[places], *(np.maximum(places - step, firsts[places]) for step in range(1, reach + 1))]
    return np.tile(rows[places], len(earlier)), rows[np.concatenate(earlier)]
