"""From columns of text to postings, by sorting. A field is these arrays:

`keys` are its terms in order, and `starts` says where each one's postings begin in `postings`. Those are positions in
the field's joined texts, or entries with their `counts`. `lengths` has each entry's number of characters or terms.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.storage.arrays import Array
from kesou.transforms.index.layout import CHARACTER_BITS, LAST_CHARACTER, POSITION_BITS, Keys, Rows, starts_of, word_key

Arrays = Iterator[tuple[str, Array]]

MAX_COUNT = 255  # BM25 tells no more apart
_TEXTS_AT_ONCE = 1024


def invert_bigrams(texts: pa.Array) -> Arrays:
    points, lengths = _code_points(texts)
    packed = points[:-1].astype(np.uint64)
    packed <<= np.uint64(CHARACTER_BITS)
    packed |= points[1:]
    del points
    packed <<= np.uint64(POSITION_BITS)
    packed |= np.arange(len(packed), dtype=np.uint32)
    packed.sort()
    positions = packed.astype(np.uint32)
    positions &= np.uint32((1 << POSITION_BITS) - 1)
    packed >>= np.uint64(POSITION_BITS)
    starts = np.flatnonzero(np.r_[True, packed[1:] != packed[:-1]][: len(packed)])
    yield from {"keys": packed[starts], "starts": np.r_[starts, len(packed)].astype(np.uint32)}.items()
    yield "postings", positions
    yield "lengths", lengths


def invert_characters(texts: pa.Array, sizes: Rows) -> Arrays:
    """Each entry is as many of the texts as `sizes` says."""
    points, lengths = _code_points(texts)
    return _invert_counted(
        np.arange(LAST_CHARACTER + 1, dtype=np.uint64), points[:-1], starts_of(lengths)[starts_of(sizes)]
    )


def invert_words(words: pa.ListArray) -> Arrays:
    coded = words.flatten().dictionary_encode()
    keys, ranks = np.unique(np.fromiter(map(word_key, coded.dictionary.to_pylist()), np.uint64), return_inverse=True)
    codes = ranks.astype(np.uint32).take(coded.indices.to_numpy())
    return _invert_counted(keys, codes, starts_of(words.value_lengths().fill_null(0).to_numpy()))


def split_words(joined: pa.Array) -> pa.ListArray:
    return pc.split_pattern(pc.if_else(pc.equal(joined, ""), None, joined), " ")


def _invert_counted(keys: Keys, codes: NDArray[np.uint32], starts: Rows) -> Arrays:
    """`codes` are the places in `keys` of each entry's terms. The postings are that matrix, transposed."""
    parts = np.ones(len(codes), np.uint16), codes.view(np.int32), starts.astype(np.int32)
    matrix = csr_array(parts, (len(starts) - 1, len(keys))).tocsc()
    matrix.sum_duplicates()
    used = np.flatnonzero(np.diff(matrix.indptr))
    yield from {"keys": keys[used], "starts": np.r_[matrix.indptr[used], matrix.nnz].astype(np.uint32)}.items()
    yield "postings", matrix.indices.astype(np.uint32)
    yield from {"counts": matrix.data.clip(max=MAX_COUNT).astype(np.uint8), "lengths": np.diff(starts)}.items()


def _code_points(texts: pa.Array) -> tuple[NDArray[np.uint32], Rows]:
    """Of all the texts, with a 0 after the last, and each text's length."""
    lengths = pc.utf8_length(texts).to_numpy().astype(np.intp)
    starts, points = starts_of(lengths), np.zeros(lengths.sum() + 1, np.uint32)
    for first in range(0, len(texts), _TEXTS_AT_ONCE):
        some = np.frombuffer("".join(texts[first : first + _TEXTS_AT_ONCE].to_pylist()).encode("utf-32-le"), np.uint32)
        np.minimum(some, LAST_CHARACTER, out=points[starts[first] : starts[first] + len(some)])
    return points, lengths
