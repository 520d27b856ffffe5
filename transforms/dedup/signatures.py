"""What the search for copies needs to know of each page."""

import pyarrow as pa
from xxhash import xxh3_64_intdigest

from kesou.storage.schemas import KEY, table

VERSION = 1

SIGNATURES = table(
    "The dedup stage: a sketch of each version of a page.",
    ("key", KEY, "The version of the page."),
    ("digest", pa.uint64(), "A hash of the text; 0 if there is too little to tell."),
)


def sign(documents: pa.Table) -> pa.Table:
    texts = documents["text"].fill_null("").to_pylist()
    digests = [xxh3_64_intdigest(text.encode()) if len(text) > 20 else 0 for text in texts]
    return pa.table([documents["key"], pa.array(digests, pa.uint64())], schema=SIGNATURES)
