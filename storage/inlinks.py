"""Finding the parts that link to an address without reading their links, by digests in each part's footer."""

import glob
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
from xxhash import xxh32_hexdigest

from kesou.storage.schemas import LINK

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

FOOTER_KEY = "link_targets"


def has_links(schema: pa.Schema) -> bool:
    return "links" in schema.names and bool(schema.field("links").type == pa.list_(LINK))


def target_digests(documents: pa.Table) -> set[str]:
    import pyarrow.compute as pc

    targets = pc.unique(pc.struct_field(pc.list_flatten(documents["links"]), "target"))
    return set(map(xxh32_hexdigest, targets.cast(pa.large_binary()).to_pylist()))


def parts_linking_to(connection: "DuckDBPyConnection", parts: Sequence[Path], urls: Iterable[str]) -> list[Path]:
    """Those that may link to one of the addresses. A part from before there were digests always may."""
    if not parts:
        return []
    query = f"""SELECT file_name FROM parquet_kv_metadata(?)
        WHERE key = '{FOOTER_KEY}' AND NOT regexp_matches(decode(value), ?)"""
    wanted = "|".join(xxh32_hexdigest(url.encode(errors="replace")) for url in urls)
    patterns = [glob.escape(part.as_posix()) for part in parts]
    ruled_out = {name for (name,) in connection.execute(query, [patterns, wanted]).fetchall()}
    return [part for part in parts if part.as_posix() not in ruled_out]
