"""Raw pages to their documents."""

from collections.abc import Iterator

import msgspec
import pyarrow as pa

from kesou.storage.pictures import PictureFile, PictureStore
from kesou.storage.raw import body_digest
from kesou.transforms.documents import documents_table
from kesou.transforms.extract.members import with_members
from kesou.transforms.reading.document import Source
from kesou.transforms.reading.extract import Fields, read_sources

SOURCE_COLUMNS = ["body", "content_type", "url", "headers", "origin"]
_ROWS_AT_ONCE = 64


def extract(raw: pa.Table | pa.RecordBatch, pictures: PictureStore | None = None) -> pa.Table:
    """The documents of `RAW` rows, in order. A bad file gets a state and a reason, and costs no other."""
    rows: list[Fields] = []
    columns = zip(raw["key"].to_pylist(), raw["url"].to_pylist(), read_sources(sources_of(raw)), strict=True)
    for number, (key, url, fields) in enumerate(columns):
        body = raw["body"][number].as_py() or b""
        row = fields | {"key": key, "raw_key": key, "url": url, "digest": body_digest(body)}
        for each in with_members(row, body) if row["state"] == "archive" else [row]:
            if (shown := each.pop("pictures", None)) and pictures:
                for name, picture in msgspec.convert(shown, dict[str, PictureFile]).items():
                    pictures.put(name, picture)
            rows.append(each)
    return documents_table(rows)


def sources_of(raw: pa.Table | pa.RecordBatch) -> Iterator[Source]:
    rows = raw.select(SOURCE_COLUMNS)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        for body, content_type, url, headers, origin in zip(
            *rows.slice(start, _ROWS_AT_ONCE).to_pydict().values(), strict=True
        ):
            yield Source(body or b"", content_type or "", url, headers or b"", origin or "crawl")
