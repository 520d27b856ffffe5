"""Documents as rows of `DOCUMENTS`, and what they say of themselves as columns of the catalog."""

from collections.abc import Sequence
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from kesou.storage.parts import Keys, Parts
from kesou.storage.schemas import CATALOG, DOCUMENTS, TEXT
from kesou.transforms.catalog import Rows, assign, keys_of, rows_where
from kesou.transforms.reading.document import Document

# The columns that a document gives to its row of the catalog.
DESCRIBED = [name for name in CATALOG.names if name in Document.__struct_fields__]
INHERITED = ("title", "published")

# A date leaves the reader's process as text.
_AS_READ = pa.schema(field.with_type(TEXT) if field.name == "published" else field for field in DOCUMENTS)


def documents_table(rows: Sequence[dict[str, Any]]) -> pa.Table:
    return pa.Table.from_pylist(rows, _AS_READ).cast(DOCUMENTS)


def load_documents(store: Parts, keys: Keys) -> list[Document]:
    stored = [name for name in Document.__struct_fields__ if name in DOCUMENTS.names]
    return msgspec.convert(store.fetch(keys, stored).to_pylist(), list[Document])


def describe(catalog: pa.Table, rows: Rows, documents: Parts) -> pa.Table:
    found = documents.fetch(keys_of(catalog, rows), [*DESCRIBED, "forwards_to"])
    forwards_to = pc.if_else(pc.equal(found["state"], "redirect"), found["forwards_to"], None)
    return assign(catalog, rows, redirects_to=forwards_to, **{name: found[name] for name in DESCRIBED})


def describe_again(catalog: pa.Table, rows: Rows, documents: Parts) -> pa.Table:
    """The same, but a row keeps what its document does not say, as it had it from its archive or a link."""
    before, catalog = catalog.take(rows), describe(catalog, rows, documents)
    kept = {}
    for name in INHERITED:
        pairs = zip(catalog[name].take(rows).to_pylist(), before[name].to_pylist(), strict=True)
        kept[name] = [earlier if own in (None, "") else own for own, earlier in pairs]
    return assign(catalog, rows, **kept)


def without_untitled(catalog: pa.Table) -> pa.Table:
    # A file whose text could not be read is found by its title, so one that no link gave a title is lost.
    unread = pc.and_(catalog["state"].is_null(), catalog["reason"].is_valid())
    untitled = rows_where(pc.and_(unread, pc.equal(catalog["title"].fill_null(""), "")))
    return assign(catalog, untitled, state="empty")
