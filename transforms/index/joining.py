"""Joining the catalog, the documents and the tokens a few pages at a time, so that memory stays flat."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa

from kesou.batching import batched_by_size
from kesou.storage.parts import Keys, Parts
from kesou.storage.spool import TextSpool
from kesou.transforms.index.entries import FROM_DOCUMENTS, FROM_TOKENS, Row

BATCH_CHARACTERS = 100_000  # small enough for NumPy to work in the processor's cache
BATCH_ROWS = 256  # that are turned into Python objects at once
GROUPS_HELD = 4


def joined_batches(
    pages: pa.Table, copies: Mapping[str, list[Row]], documents: Parts, tokens: Parts
) -> Iterator[list[Row]]:
    """The rows of `pages`, in any order, with their `copies` and the columns that the index needs of both tables."""
    keys = _keys(pages)
    order = np.argsort(keys)
    texts = _Lookup(documents, keys, FROM_DOCUMENTS)
    # Copies lie in other row groups than their originals, so all their texts are read first.
    copy_keys = [copy["key"] for url in pages["url"].to_pylist() for copy in copies.get(url, ())]
    copy_texts = TextSpool(documents, np.array(copy_keys, np.uint64))
    for group in tokens.scan(keys, ["key", *FROM_TOKENS]):
        for start in range(0, len(group), BATCH_ROWS):
            words = group[start : start + BATCH_ROWS]
            found = _keys(words)
            tables = (words, pages.take(order[np.searchsorted(keys, found, sorter=order)]), texts.fetch(found))
            rows = pa.table({name: table[name] for table in tables for name in table.column_names}).to_pylist()
            for row in rows:
                own = copies.get(row["url"], ())
                row["copies"] = [copy | {"text": copy_texts.get(copy["key"])} for copy in own]
            yield from batched_by_size(rows, lambda row: len(row["text"] or ""), BATCH_CHARACTERS)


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
    return np.asarray(table["key"].to_numpy(), np.uint64)
