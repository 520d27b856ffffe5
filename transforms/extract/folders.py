"""Where an imported file stands under its imported folder."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from kesou.transforms.catalog import assign, rows_where
from kesou.transforms.urls import step_name


def with_folders(catalog: pa.Table, names: Mapping[str, str]) -> pa.Table:
    rows = rows_where(pc.and_(pc.starts_with(catalog["url"], "file:"), catalog["key"].is_valid()))
    return assign(catalog, rows, folder=[folder_of(url, names) for url in catalog["url"].take(rows).to_pylist()])


def folder_of(url: str, names: Mapping[str, str]) -> str | None:
    """`names` are those of the imported folders, by their sorted URLs. Of nested ones the outer counts."""
    root = next(filter(url.startswith, names), None)
    return root and "/".join([names[root], *map(step_name, url.removeprefix(root).split("/")[:-1])])
