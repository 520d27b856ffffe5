"""Deciding which pages are copies, and of which."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kesou.storage.parts import Keys
from kesou.transforms.dedup.characters import Places
from kesou.transforms.dedup.minhash import BINS, Sketches, bands, neighbours, similarity
from kesou.transforms.dedup.reposts import LEAST_SIMILARITY, Reposts
from kesou.transforms.dedup.rewording import is_rewording, read_problem

# A rewording keeps few shingles, but those of its formulas are enough to pass this.
LEAST_PROBLEM_SIMILARITY = 0.05
PROBLEM_REACH = 16
# Each page is verified against this many of the most similar earlier pages, however many are alike.
CANDIDATES = 3


def find_originals(signatures: pa.Table, load_texts: Callable[[Keys], list[str]]) -> Places:
    """For each row, the row of its original: its own if it is one. Earlier rows take precedence."""
    originals = np.arange(len(signatures))
    digests = signatures["digest"].to_numpy()
    telling = np.flatnonzero(digests)
    if len(telling):
        _, firsts, same_as = np.unique(digests[telling], return_index=True, return_inverse=True)
        originals[telling] = telling[firsts[same_as]]
        distinct = np.sort(telling[firsts])
        originals[distinct] = distinct[_near_originals(signatures.take(distinct), load_texts)]
    return originals[originals]


def _near_originals(signatures: pa.Table, load_texts: Callable[[Keys], list[str]]) -> list[int]:
    sketches = np.frombuffer(b"".join(signatures["minhash"].to_pylist()), np.uint16).reshape(-1, BINS)
    substance, figures, problem = (signatures[name].to_numpy() for name in ("substance", "figures", "problem"))

    # Pages meet in a band only if their substance is the same. Every other band asks for the same figures too, so
    # that a copy finds its original even among thousands of pages that differ in nothing else.
    salts = substance, substance ^ figures
    pairs = [neighbours((band ^ salts[number % 2]) * (band != 0), 1) for number, band in enumerate(bands(sketches))]
    alike = _best(pairs, sketches, figures, LEAST_SIMILARITY)
    alike_problems = _best([neighbours(problem, PROBLEM_REACH)], sketches, figures, LEAST_PROBLEM_SIMILARITY)

    reposts = Reposts(signatures, sketches)
    rows = np.unique(alike_problems)
    texts = load_texts(signatures["key"].to_numpy()[rows]) if len(rows) else []
    problems = {row: read_problem(text) for row, text in zip(rows.tolist(), texts, strict=True)}

    originals = list(range(len(signatures)))
    candidates = np.concatenate([alike, alike_problems])
    for row, earlier in candidates[np.argsort(candidates[:, 0], kind="stable")].tolist():
        # A page is compared with the original itself, so a chain of small changes never joins unlike pages.
        original = originals[earlier]
        if originals[row] == row and (
            reposts.match(row, original)
            or (row in problems and original in problems and is_rewording(problems[row], problems[original]))
        ):
            originals[row] = original
    return originals


def _best(
    pairs: list[tuple[Places, Places]], sketches: Sketches, figures: NDArray[np.uint64], least: float
) -> NDArray[np.intp]:
    """Each row's likeliest earlier rows, those with the same figures first, as (row, earlier row)."""
    codes = np.unique(np.concatenate([rows * len(sketches) + earlier for rows, earlier in pairs]))
    rows, earlier = np.divmod(codes, len(sketches))
    estimates = similarity(sketches, rows, earlier)
    order = np.lexsort((earlier, -estimates, figures[rows] != figures[earlier], rows))
    order = order[estimates[order] >= least]
    ranks = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
    return np.column_stack([rows, earlier])[order[ranks < CANDIDATES]]
