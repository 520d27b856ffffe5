"""Dedup: each document is sketched once, and copies are folded under the one that was stored first."""

import numpy as np
import pyarrow as pa

from kesou.storage import schemas
from kesou.transforms.catalog import assign, keys_of, pending
from kesou.transforms.dedup.originals import find_originals
from kesou.transforms.dedup.signatures import sign
from kesou.transforms.stage import Corpus, Outcome, Stage


def finish(corpus: Corpus) -> Outcome:
    catalog, rows = corpus.catalog, pending(corpus.catalog)
    # The catalog is sorted by URL, which breaks ties.
    rows = rows[np.argsort(catalog["first_stored"].take(rows).to_numpy(), kind="stable")]
    signatures = corpus.results["dedup"].fetch(keys_of(catalog, rows), schemas.SIGNATURES.names)
    documents = corpus.results["extract"]
    originals = rows[find_originals(signatures, lambda keys: documents.fetch(keys, ["text"])["text"].to_pylist())]
    copies = rows != originals
    urls = catalog["url"].take(originals[copies])
    reasons = pa.array([f"a copy of {url}" for url in urls.to_pylist()], schemas.TEXT)
    return Outcome(assign(catalog, rows[copies], state="duplicate", reason=reasons, duplicate_of=urls))


STAGE = Stage(
    name="dedup",
    source="extract",
    enabled=lambda inputs: inputs.settings.dedup.enabled,
    transform=sign,
    reads=["key", "title", "text"],
    schema=schemas.SIGNATURES,
    finish=finish,
    writes=["duplicate_of"],
)
