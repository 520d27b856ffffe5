"""The catalog: one row a URL, which each stage fills in. A page is in the running while it has no state."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kesou.storage import schemas
from kesou.storage.parts import Keys
from kesou.storage.url_patterns import pattern_regex

Rows = NDArray[np.intp]

DESCRIPTION = ("title", "filetype", "published", "kind", "grade", "edition")
FROM_DOCUMENTS = (*DESCRIPTION, "state", "reason", "forwards_to")


def new_catalog(states: pa.Table, deny: Iterable[str]) -> pa.Table:
    """Start from `page_states`. A denied page loses its key, so that no stage reads it."""
    columns = {
        field.name: states[field.name] if field.name in states.column_names else pa.nulls(len(states), field.type)
        for field in schemas.CATALOG
    }
    columns["site"] = pc.replace_substring_regex(states["url"], r"^[^:/]+:(?://)?([^/?#]*).*", r"\1")
    catalog = pa.table(columns).cast(schemas.CATALOG)
    if regex := pattern_regex(deny):
        denied = rows_where(pc.match_substring_regex(catalog["url"], regex))
        catalog = assign(catalog, denied, key=None, redirects_to=None, state="denied", reason="matches crawl.deny")
    return catalog


def describe(catalog: pa.Table, rows: Rows, documents: pa.Table) -> pa.Table:
    """Copy what extraction found, the columns `FROM_DOCUMENTS`, to the rows that the documents belong to."""
    found = {name: documents[name] for name in FROM_DOCUMENTS}
    forwards_to = pc.if_else(pc.equal(found["state"], "redirect"), found.pop("forwards_to"), None)
    return assign(catalog, rows, redirects_to=forwards_to, **found)


def assign(catalog: pa.Table, rows: Rows, **columns: Any) -> pa.Table:
    """Set columns in the given rows, each to one value or to one for each row."""
    positions = np.arange(len(catalog))
    positions[rows] = len(catalog) + np.arange(len(rows))
    for name, values in columns.items():
        field = catalog.field(name)
        if values is None or isinstance(values, str | bool):
            values = pa.repeat(pa.scalar(values, field.type), len(rows))
        elif isinstance(values, pa.ChunkedArray):
            values = values.combine_chunks()
        merged = pa.chunked_array([*catalog[name].chunks, pa.array(values, field.type)]).take(positions)
        catalog = catalog.set_column(catalog.schema.get_field_index(name), field, merged)
    return catalog


def rows_where(mask: pa.ChunkedArray) -> Rows:
    return np.flatnonzero(mask.fill_null(False).to_numpy())


def running(catalog: pa.Table) -> Rows:
    return rows_where(catalog["state"].is_null())


def keys_of(catalog: pa.Table, rows: Rows) -> Keys:
    return np.asarray(catalog["key"].take(rows).to_numpy(), np.uint64)


def rows_of(catalog: pa.Table, urls: pa.Array | pa.ChunkedArray) -> Rows:
    """The row of each URL, or -1."""
    return np.asarray(pc.index_in(urls, catalog["url"].combine_chunks()).fill_null(-1), np.intp)


def count_states(catalog: pa.Table) -> dict[str, int]:
    counts = pc.value_counts(catalog["state"].drop_null()).to_pylist()
    return {count["values"]: count["counts"] for count in sorted(counts, key=lambda c: (-c["counts"], c["values"]))}
