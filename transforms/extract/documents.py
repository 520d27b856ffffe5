"""Documents as rows of `DOCUMENTS`."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from kesou.storage.parts import Keys, Parts
from kesou.storage.raw import body_digest
from kesou.storage.schemas import DOCUMENTS, TEXT
from kesou.transforms.extract.members import with_members
from kesou.transforms.reading.document import Document, Source
from kesou.transforms.reading.extract import Fields, read_sources

SOURCE_COLUMNS = ["body", "content_type", "url", "headers", "origin"]
_ROWS_AT_ONCE = 64
# A date leaves the reader's process as text.
_AS_READ = pa.schema(field.with_type(TEXT) if field.name == "published" else field for field in DOCUMENTS)


def extract(raw: pa.Table | pa.RecordBatch) -> pa.Table:
    """The documents of `RAW` rows, in order. A bad file gets a state and a reason, and costs no other."""
    rows: list[Fields] = []
    columns = zip(raw["key"].to_pylist(), raw["url"].to_pylist(), read_sources(sources_of(raw)), strict=True)
    for number, (key, url, fields) in enumerate(columns):
        body = raw["body"][number].as_py() or b""
        row = fields | {"key": key, "raw_key": key, "url": url, "digest": body_digest(body)}
        rows += with_members(row, body) if row["state"] == "archive" else [row]
    return documents_table(rows)


def documents_table(rows: Sequence[Fields]) -> pa.Table:
    return pa.Table.from_pylist(rows, _AS_READ).cast(DOCUMENTS)


def load_documents(store: Parts, keys: Keys) -> list[Document]:
    stored = [name for name in Document.__struct_fields__ if name in DOCUMENTS.names]
    rows: list[dict[str, Any]] = store.fetch(np.asarray(keys), stored).to_pylist()
    return msgspec.convert(rows, list[Document])


def sources_of(raw: pa.Table | pa.RecordBatch) -> Iterator[Source]:
    rows = raw.select(SOURCE_COLUMNS)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        for body, content_type, url, headers, origin in zip(
            *rows.slice(start, _ROWS_AT_ONCE).to_pydict().values(), strict=True
        ):
            yield Source(body or b"", content_type or "", url, headers or b"", origin or "crawl")
