"""Raw pages: the record of every request, from which all else is derived."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from kesou.batching import batched_by_size
from kesou.storage import schemas
from kesou.storage.atomic import write_atomically
from kesou.storage.headers import header
from kesou.storage.parts import ROW_GROUP_BYTES, Keys, Parts, Slice
from kesou.storage.workspace import Workspace

# Beside the content type, only these headers change what a body means.
MEANINGFUL_HEADERS = (b"content-disposition", b"x-robots-tag")
DROPPED = 0  # the `body_key` of a version whose bytes were erased


class RawSlice(Slice):
    """A file's bytes are stored once. A row for the same bytes at another address is given them as it is read."""

    def read(self, columns: Sequence[str] | None = None, coded: bool = False) -> pa.Table:
        rows = super().read(columns, coded)
        if "body" not in rows.column_names:
            return rows
        holders = super().read(["body_key"])["body_key"].fill_null(0).to_numpy()
        held = Parts(self.file.parent, self.schema).fetch(holders, ["body"])
        place = rows.schema.get_field_index("body")
        return rows.set_column(place, rows.field(place), pc.coalesce(rows["body"], held["body"]))


class RawPages(Parts):
    def locate(self, keys: Keys) -> list[Slice]:
        return [each for piece in super().locate(keys) for each in _by_size(piece)]

    def digests(self, keys: Iterable[int]) -> dict[int, str]:
        batches = self.scan(np.fromiter(keys, np.uint64), ["key", "body"])
        return {row["key"]: body_digest(row["body"]) for rows in batches for row in rows.to_pylist() if row["body"]}


def _by_size(piece: Slice) -> Iterator[Slice]:
    """Rows without their bytes weigh nothing on disk, so a row group may stand for more than fits in memory."""
    stored = piece.read(["size", "body_key"])
    if not stored["body_key"].fill_null(0).to_numpy().any():
        yield piece
        return
    sizes = stored["size"].fill_null(0).to_pylist()
    for group in batched_by_size(range(len(sizes)), sizes.__getitem__, ROW_GROUP_BYTES):
        yield RawSlice(piece.file, piece.row_group, piece.rows[group], sum(sizes[row] for row in group), piece.schema)


def raw_pages(workspace: Workspace) -> RawPages:
    return RawPages(workspace.data / "raw", schemas.RAW, compression_level=6)


def recognised_pictures(workspace: Workspace) -> Parts:
    """Like the raw pages, these outlast every build."""
    return Parts(workspace.data / "ocr", schemas.RECOGNISED)


def body_digest(body: bytes) -> str:
    """Names bytes wherever they are. Takedowns and releases rest on it, so it cannot be forged."""
    return hashlib.sha256(body).hexdigest()


def page_key(url: str, content_type: str, body: bytes, headers: bytes = b"", origin: str = "crawl") -> int:
    labels = [url.encode(), content_type.encode(), origin.encode(), *(header(headers, h) for h in MEANINGFUL_HEADERS)]
    return xxhash.xxh3_64_intdigest(body, xxhash.xxh3_64_intdigest(b"\n".join(labels)))


def page_row(url: str, content_type: str, body: bytes, headers: bytes = b"", origin: str = "crawl") -> dict[str, Any]:
    """The `RAW` row of a successful answer."""
    return {
        "url": url,
        "fetched_at": datetime.now(UTC),
        "status": 200,
        "content_type": content_type,
        "size": len(body),
        "origin": origin,
        "key": page_key(url, content_type, body, headers, origin),
        "headers": headers,
        "body": body,
    }


def request_revisits(workspace: Workspace, urls: list[str]) -> None:
    """Have every crawl ask for these pages, until this is called again."""
    if urls:
        write_atomically(workspace.data / "REVISIT", "\n".join(urls).encode())
    else:
        (workspace.data / "REVISIT").unlink(missing_ok=True)


def requested_revisits(workspace: Workspace) -> set[str]:
    file = workspace.data / "REVISIT"
    return set(file.read_text("utf-8", "replace").split("\n")) if file.exists() else set()
