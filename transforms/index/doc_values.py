"""What ranks and sorts documents whatever the query. It is made anew for each snapshot, from the catalog alone."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kesou.storage.passage_ids import short_digest
from kesou.transforms.index.layout import NUMBER_BITS, DocValues, Ids

# A page with this many times the median PageRank is halfway to the most that links can give.
HALFWAY = 4


def doc_values(pages: pa.Table, ids: Ids, copies: dict[str, list[str]], synonyms: list[list[str]]) -> DocValues:
    pagerank, epoch = _numbers(pages["pagerank"]), date(1970, 1, 1).toordinal()
    return DocValues(
        urls=pages["url"].to_pylist(),
        identities=list(map(short_digest, pages["identity"].to_pylist())),
        ids=ids.tobytes(),
        priors=_priors(pagerank, _numbers(pages["relevance"])).astype(np.float32).tobytes(),
        authorities=pagerank.astype(np.float32).tobytes(),
        days=_numbers(pc.add(pages["published"].cast(pa.int32()), epoch)).astype(np.int32).tobytes(),
        fits=_fits(pages),
        copies=copies,
        synonyms=synonyms,
    )


def _priors(pagerank: NDArray[np.float64], relevance: NDArray[np.float64]) -> NDArray[np.float64]:
    """From 0 to 1: half for PageRank above the median, which saturates, and half for topic relevance."""
    if not len(pagerank):
        return pagerank
    excess = np.maximum(pagerank / (float(np.median(pagerank)) or 1) - 1, 0)
    return np.asarray((excess / (excess + HALFWAY - 1) + relevance.clip(0, 1)) / 2)


def _fits(pages: pa.Table) -> dict[str, tuple[bytes, bytes]]:
    """An entry fits its first chapter by 1 plus its score, and another by the share of its text that is filed there."""
    rows, ranks, chapters = _flattened(pages["chapters"].combine_chunks())
    shares = np.ones(len(rows))
    share_rows, _, known = _flattened(pages["chapter_shares"].combine_chunks())
    shares[np.isin(rows, share_rows)] = _numbers(known)
    fits = np.where(ranks, shares, 1 + shares * (1 + _numbers(pages["chapter_score"])[rows]) / 2)

    owners, places, labels = _flattened(pages["passage_labels"].combine_chunks())
    passages, passage_ranks, passage_chapters = _flattened(pc.struct_field(labels, "chapters"))
    passage_fits = _numbers(pc.struct_field(labels, "score"))[passages] + (passage_ranks == 0)

    keys = np.concatenate([rows << NUMBER_BITS, (owners << NUMBER_BITS | places + 1)[passages]])
    fits = np.concatenate([fits, passage_fits]).astype(np.float32)
    coded = pa.concat_arrays([chapters, passage_chapters]).dictionary_encode()
    codes = np.asarray(coded.indices)
    chosen = {name: codes == code for code, name in enumerate(coded.dictionary.to_pylist())}
    return {name: (keys[own].tobytes(), fits[own].tobytes()) for name, own in chosen.items()}


def _flattened(lists: pa.ListArray) -> tuple[Ids, Ids, pa.Array]:
    """For each item of each list: its list's row, its place in that list, and itself."""
    rows = np.asarray(lists.value_parent_indices(), np.int64)
    return rows, np.arange(len(rows)) - rows.searchsorted(rows), lists.flatten()


def _numbers(column: pa.Array | pa.ChunkedArray) -> NDArray[np.float64]:
    return np.asarray(column.fill_null(0), np.float64)
