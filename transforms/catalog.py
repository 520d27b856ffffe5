"""The catalog: one row a URL, which each stage fills in. A page is pending while it has no state, or is a copy."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kesou.inputs.corrections import Chapter
from kesou.storage import schemas
from kesou.storage.id_numbers import ID_IN_ADDRESS, WITHHELD
from kesou.storage.parts import Keys
from kesou.storage.reasons import Reason
from kesou.storage.schemas import KEPT_WHEN_DENIED
from kesou.storage.url_patterns import UrlPatterns

Rows = NDArray[np.intp]

# Doubling this often follows a chain of 32 forwards; what still moves after that is a loop.
DOUBLINGS = 5


def new_catalog(states: pa.Table) -> pa.Table:
    """Start from `page_states`."""
    columns = {
        field.name: states[field.name] if field.name in states.column_names else pa.nulls(len(states), field.type)
        for field in schemas.CATALOG
    }
    columns["raw_key"] = states["key"]
    columns["identity"] = pc.coalesce(columns["identity"], states["url"])
    columns["site"] = pc.replace_substring_regex(states["url"], r"^[^:/]+:(?://)?([^/?#]*).*", r"\1")
    return withhold_addresses(pa.table(columns).cast(schemas.CATALOG))


def withhold_addresses(catalog: pa.Table) -> pa.Table:
    """A page whose address holds an ID number, or leads to one that does, keeps only its site."""
    addresses = (pc.match_substring_regex(catalog[name], ID_IN_ADDRESS) for name in ("url", "redirects_to"))
    if not len(rows := rows_where(pc.or_kleene(*addresses))):
        return catalog
    urls = pc.replace_substring_regex(catalog["url"].take(rows), "^([^/]*//[^/]*).*", rf"\1/{WITHHELD}")
    return _blanked(catalog, rows, url=urls, state="personal_data", reason=Reason.ID_IN_ADDRESS, redacted=True)


def mark_denied(catalog: pa.Table, rules: UrlPatterns) -> pa.Table:
    """A denied page loses its key, so that no stage reads it, and all that was read from it."""
    if not rules:
        return catalog
    return _blanked(catalog, rows_where(rules.mask(catalog["url"])), state="denied", reason=Reason.DENIED)


def _blanked(catalog: pa.Table, rows: Rows, **marks: Any) -> pa.Table:
    blank = dict.fromkeys(name for name in catalog.column_names if name not in KEPT_WHEN_DENIED)
    return assign(catalog, rows, **blank | marks)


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
        both = pa.chunked_array([*catalog[name].chunks, pa.array(values, field.type).cast(field.type)])
        catalog = catalog.set_column(catalog.schema.get_field_index(name), field, both.take(positions))
    return catalog


def rows_where(mask: pa.ChunkedArray) -> Rows:
    return np.flatnonzero(mask.fill_null(False).to_numpy())


def pending(catalog: pa.Table) -> Rows:
    """The pages that no stage has left out. A copy is among them, since it is searched by its own text and fields."""
    is_copy = pc.and_(pc.equal(catalog["state"], "duplicate"), catalog["copy_rank"].is_valid())
    return rows_where(pc.or_kleene(catalog["state"].is_null(), is_copy))


def pending_originals(catalog: pa.Table) -> Rows:
    return rows_where(catalog["state"].is_null())


def keys_of(catalog: pa.Table, rows: Rows) -> Keys:
    return np.asarray(catalog["key"].take(rows).to_numpy(), np.uint64)


def rows_of(catalog: pa.Table, urls: pa.Array | pa.ChunkedArray) -> Rows:
    """The row of each URL, or -1."""
    return np.asarray(pc.index_in(urls, catalog["url"].combine_chunks()).fill_null(-1), np.intp)


def count_states(catalog: pa.Table) -> dict[str, int]:
    counts = pc.value_counts(catalog["state"].drop_null()).to_pylist()
    return {count["values"]: count["counts"] for count in sorted(counts, key=lambda c: (-c["counts"], c["values"]))}


def linking_rows(catalog: pa.Table) -> Rows:
    """The pages whose links count. A list of people could leak through its link texts."""
    silent = pc.is_in(catalog["state"], pa.array(["personal_data", "error_page", "redirect"]))
    return rows_where(pc.and_(catalog["key"].is_valid(), pc.invert(silent)))


def representatives(catalog: pa.Table) -> Rows:
    """For each row, the page that stands for it once redirects and copies are followed; -1 if there is none."""
    target = rows_of(catalog, pc.coalesce(catalog["redirects_to"], catalog["duplicate_of"]))
    target = np.where(target < 0, np.arange(len(catalog)), target)
    for _ in range(DOUBLINGS):
        target = target[target]
    is_page = np.zeros(len(catalog), bool)
    is_page[linking_rows(catalog)] = True
    return np.where(is_page[target], target, -1)


def corrected_rows(catalog: pa.Table, corrections: Mapping[str, list[Chapter]]) -> dict[int, list[Chapter]]:
    """A correction follows its page to a new address, and holds for all copies of it that have none of their own."""
    if not corrections:
        return {}
    stands_for = representatives(catalog)
    rows = rows_of(catalog, pa.array(list(corrections), schemas.TEXT)).tolist()
    own = {row: chapters for row, chapters in zip(rows, corrections.values(), strict=True) if row >= 0}
    of_originals = {int(stands_for[row]): chapters for row, chapters in own.items()} | own
    copies = rows_where(catalog["copy_rank"].is_valid())
    pairs = zip(copies.tolist(), stands_for[copies].tolist(), strict=True)
    return {copy: of_originals[original] for copy, original in pairs if original in of_originals} | of_originals
