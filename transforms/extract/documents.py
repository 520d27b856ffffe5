"""Raw pages to their documents."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import tee
from typing import NamedTuple

import msgspec
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from kesou.storage.pictures import PictureFile, PictureStore
from kesou.storage.raw import body_digest
from kesou.transforms.documents import documents_table
from kesou.transforms.extract.members import with_members
from kesou.transforms.reading.document import Source
from kesou.transforms.reading.extract import Fields, read_sources

SOURCE_COLUMNS = ["body", "content_type", "url", "headers", "origin"]
_ROWS_AT_ONCE = 64


class Read(NamedTuple):
    raw_key: int
    source: Source
    fields: Fields


def extract(
    raw: pa.Table | pa.RecordBatch, pictures: PictureStore | None = None, readers: Mapping[str, str] | None = None
) -> pa.Table:
    """The documents of `RAW` rows, in order. A bad file gets a state and a reason, and costs no other."""
    sources, to_read = tee(sources_of(raw))
    return keyed_documents(map(Read, raw["key"].to_pylist(), sources, read_sources(to_read)), pictures, readers or {})


def keyed_documents(files: Iterable[Read], pictures: PictureStore | None, readers: Mapping[str, str]) -> pa.Table:
    """The rows of files that have been read, each keyed by its content. `readers` has each type's version."""
    rows: list[Fields] = []
    for raw_key, source, fields in files:
        own: Fields = fields | {"raw_key": raw_key, "url": source.url, "digest": body_digest(source.body)}
        own, *members = with_members(own, source.body) if own["state"] == "archive" else [own]
        for row in (*members, own):
            if (shown := row.pop("pictures", None)) and pictures:
                for name, picture in msgspec.convert(shown, dict[str, PictureFile]).items():
                    pictures.put(name, picture)
            if row is own and row["state"] == "archive":
                row["members"] = [member["key"] for member in members]
            row["key"] = xxh3_64_intdigest(msgspec.msgpack.encode(row))
        own["reader"] = readers.get(own["filetype"] or "")
        rows += own, *members
    return documents_table(rows)


def sources_of(raw: pa.Table | pa.RecordBatch) -> Iterator[Source]:
    rows = raw.select(SOURCE_COLUMNS)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        columns = rows.slice(start, _ROWS_AT_ONCE).to_pydict().values()
        for body, content_type, url, headers, origin in zip(*columns, strict=True):
            yield Source(body or b"", content_type or "", url, headers or b"", origin or "crawl")
