"""The files that `kesou allow` released are read again, without the screen for personal data."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from kesou.storage.parts import Keys, Parts, is_among
from kesou.storage.schemas import TEXT
from kesou.transforms.catalog import Rows, assign, keys_of, rows_where
from kesou.transforms.extract.documents import SOURCE_COLUMNS, Read, keyed_documents, sources_of
from kesou.transforms.extract.members import member_source
from kesou.transforms.reading.archives import SEPARATOR, member_bytes
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.extract import read_sources


def read_released(catalog: pa.Table, digests: Sequence[str], raw: Parts, documents: Parts) -> tuple[Rows, Keys]:
    """The rows that have one of the digests, and the keys of their unscreened documents, each of which is read once.

    The screened document stays under its own key, so undoing a release reads nothing.
    """
    is_allowed = pc.is_in(catalog["digest"], pa.array(digests, TEXT))
    rows = rows_where(pc.and_(is_allowed, pc.not_equal(catalog["state"].fill_null(""), "archive")))
    # The screened document may stay the same when a new reader changes what was withheld.
    names = (f"released {key} by {documents.folder.name}" for key in keys_of(catalog, rows))
    keys = np.array([xxh3_64_intdigest(name.encode()) for name in names], np.uint64)
    is_read = is_among(keys, documents.keys()) if len(rows) else np.zeros(0, bool)
    for number in np.flatnonzero(~is_read):
        if read := _read(catalog.slice(rows[number], 1).to_pylist()[0], raw):
            table = keyed_documents([read], None, {})  # the file's own row, and then any members'
            documents.append(assign(table, np.array([0]), key=keys[number : number + 1]))
            is_read[number] = True
    return rows[is_read], keys[is_read]


def _read(entry: dict[str, Any], raw: Parts) -> Read | None:
    """None if it cannot be read now: it stays as it was, and the next build tries again."""
    source = next(sources_of(raw.fetch(np.array([entry["raw_key"]], np.uint64), SOURCE_COLUMNS)))
    if entry["archive"]:
        try:
            body = member_bytes(source.body, entry["archive"], entry["url"])
        except UnreadableError:
            return None
        source = member_source(entry["url"].removeprefix(entry["archive"] + SEPARATOR), body)
    fields = next(read_sources([msgspec.structs.replace(source, is_released=True)]))
    if fields["state"] == "unreadable":
        return None
    fields |= {"links": [], "media": []} if entry["archive"] else {}
    return Read(entry["raw_key"], msgspec.structs.replace(source, url=entry["url"]), fields)
