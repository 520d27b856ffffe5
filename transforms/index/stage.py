"""Index: the pages that no stage has left out become searchable, and so do their copies."""

import numpy as np
import pyarrow as pa

from kesou.storage.reasons import Reason
from kesou.transforms.catalog import Rows, assign, pending, pending_originals, rows_of
from kesou.transforms.index.writer import write_index
from kesou.transforms.stage import Corpus, Outcome, Stage


def finish(corpus: Corpus) -> Outcome:
    rows = pending(corpus.catalog)
    catalog = _with_new_originals(corpus.catalog, rows)
    catalog = assign(catalog, pending_originals(catalog), state="indexed")
    added = write_index(
        corpus.snapshot.index,
        corpus.previous.index if corpus.previous else None,
        catalog,
        rows,
        corpus.results["extract"],
        corpus.results["segment"],
        corpus.inputs.training_set.terms,
        corpus.inputs.synonyms,
    )
    return Outcome(catalog, added)


def _with_new_originals(catalog: pa.Table, rows: Rows) -> pa.Table:
    """If a stage has left out an original and kept some of its copies, the first of those takes its place."""
    originals = rows_of(catalog, catalog["duplicate_of"].take(rows))
    is_orphan = (originals >= 0) & ~np.isin(originals, rows)
    if not is_orphan.any():
        return catalog
    order = np.argsort(catalog["copy_rank"].take(rows[is_orphan]).to_numpy(), kind="stable")
    orphans = rows[is_orphan][order]
    _, firsts, groups = np.unique(originals[is_orphan][order], return_index=True, return_inverse=True)
    urls = catalog["url"].take(orphans[firsts][groups])
    catalog = assign(catalog, orphans, duplicate_of=urls, reason=list(map(Reason.COPY.of, urls.to_pylist())))
    return assign(catalog, orphans[firsts], state=None, reason=None, duplicate_of=None, copy_rank=None)


STAGE = Stage(name="index", source="segment", finish=finish, writes=["duplicate_of", "copy_rank"])
