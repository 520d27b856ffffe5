"""The second cut: a page that only just passes is dropped if it is more like the crawl's off-topic pages.

No fixed background knows what a crawl's near misses are, such as a spreadsheet manual that is full of 函数.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from kesou.transforms.relevance.word_vectors import WordVector
from kesou.transforms.text.memo import Memo

SLOTS = 1 << 20
# A page stays while its cosine to the topic is this share of that to the off-topic pages' centroid.
MARGIN = 0.9
# Fewer off-topic pages than this say more about themselves than about the crawl.
LEAST_BACKGROUND = 30
PAGES_AT_ONCE = 4096

_ENTRY = np.dtype([("slot", "<u4"), ("value", "<f2")])
_slots = Memo(lambda word: xxh3_64_intdigest(word.encode()) % SLOTS)


def packed(vector: WordVector) -> bytes:
    entries = np.empty(len(vector.words), _ENTRY)
    entries["slot"], entries["value"] = list(map(_slots.__getitem__, vector.words)), vector.values
    return entries.tobytes()


def resembles_the_rest(scores: pa.Table, doubtful: NDArray[np.bool], off_topic: NDArray[np.bool]) -> NDArray[np.bool]:
    """Which of the doubtful rows of `RELEVANCE` belong with the off-topic ones."""
    verdicts = np.zeros(len(scores), bool)
    if off_topic.sum() < LEAST_BACKGROUND:
        return verdicts
    vectors = scores["vector"].to_pylist()
    centroid = np.zeros(SLOTS)
    for rows in np.array_split(np.flatnonzero(off_topic), 1 + len(scores) // PAGES_AT_ONCE):
        entries = np.frombuffer(b"".join([vectors[row] for row in rows]), _ENTRY)
        centroid += np.bincount(entries["slot"], entries["value"], SLOTS)
    # In a good crawl the few pages under the threshold are mostly on the topic too, so they count for less.
    centroid *= MARGIN * min(2 * off_topic.mean(), 1) / (np.linalg.norm(centroid) or 1)
    cosines = scores["cosine"].to_numpy()
    for row in np.flatnonzero(doubtful):
        entries = np.frombuffer(vectors[row], _ENTRY)
        verdicts[row] = cosines[row] < centroid[entries["slot"]] @ entries["value"]
    return verdicts
