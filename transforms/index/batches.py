"""Joining the catalog, the documents and the tokens a few pages at a time, so that memory stays flat."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.storage.parts import Keys, Parts
from kesou.transforms.index.entries import FROM_DOCUMENTS, FROM_TOKENS

BATCH_CHARACTERS = 100_000  # small enough for NumPy to work in the processor's cache
GROUPS_HELD = 4


def joined_batches(pages: pa.Table, documents: Parts, tokens: Parts) -> Iterator[pa.Table]:
    """The rows of `pages`, in any order, with the columns that the index needs from the other two tables."""
    keys = _keys(pages)
    order = np.argsort(keys)
    texts = _Lookup(documents, keys, FROM_DOCUMENTS)
    for words in tokens.scan(keys, ["key", *FROM_TOKENS]):
        found = _keys(words)
        tables = (words, pages.take(order[np.searchsorted(keys, found, sorter=order)]), texts.fetch(found))
        joined = pa.table({name: table[name] for table in tables for name in table.column_names})
        sizes = np.cumsum([length or 0 for length in pc.utf8_length(words["folded_text"]).to_pylist()])
        starts = np.unique(sizes // BATCH_CHARACTERS, return_index=True)[1].tolist()
        yield from (joined[start:end] for start, end in pairwise([*starts, len(joined)]))


class _Lookup:
    """`Parts.fetch` for many calls: it finds the rows once, and holds the last row groups, which are asked for next."""

    def __init__(self, parts: Parts, keys: Keys, columns: Sequence[str]) -> None:
        slices = parts.locate(keys)
        self._slice_of = {key: n for n, piece in enumerate(slices) for key in piece.read(["key"])["key"].to_pylist()}
        self._read = lru_cache(GROUPS_HELD)(lambda number: slices[number].read(["key", *columns]))

    def fetch(self, keys: Keys) -> pa.Table:
        groups = map(self._read, sorted({self._slice_of[key] for key in keys.tolist()}))
        rows = pa.concat_tables(group.take(np.flatnonzero(np.isin(_keys(group), keys))) for group in groups)
        order = np.argsort(_keys(rows))
        return rows.take(order[np.searchsorted(_keys(rows), keys, sorter=order)])


def _keys(table: pa.Table) -> Keys:
    return np.array(table["key"].to_pylist(), np.uint64)
