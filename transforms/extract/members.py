"""An archive's members as documents, and as rows of the catalog."""

from collections.abc import Iterator

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.storage.parts import Parts
from kesou.storage.raw import body_digest
from kesou.transforms.catalog import assign, keys_of, rows_where
from kesou.transforms.reading.archives import SEPARATOR, Member, unpack
from kesou.transforms.reading.document import Document, Source, UnreadableError
from kesou.transforms.reading.extract import Fields, failure, read_sources
from kesou.transforms.reading.titles import file_title


def with_members(archive: Fields, body: bytes) -> list[Fields]:
    """An archive's document, and then its members'."""
    try:
        itself, *members = unpack(body)
    except UnreadableError as error:
        return [archive | failure(error)]
    if itself.reason:
        return [archive | {"state": "unreadable", "reason": itself.reason}]
    rows = list(_documents(members))
    # A member that ran out of time has the whole archive read again, under keys that the next try does not share.
    deferred_at = next(filter(None, (row["deferred_at"] for row in rows)), None)
    for row, member in zip(rows, members, strict=True):
        row |= {"url": archive["url"] + SEPARATOR + member.path, "raw_key": archive["raw_key"]}
        row |= {"links": [], "media": []}
        row["digest"] = body_digest(member.body) if member.body else None
        row["archive_deferred_at"] = deferred_at  # only for its key
    return [archive | {"deferred_at": deferred_at}, *rows]


def member_source(path: str, body: bytes) -> Source:
    """Whatever its archive's address, a member is titled and typed by its own name."""
    return Source(body, "", f"file:///{path}", b"", "import")


def _documents(members: list[Member]) -> Iterator[Fields]:
    files = (member for member in members if not member.reason and not member.archive_type)
    read = read_sources(member_source(file.path, file.body) for file in files)
    for path, _, reason, archive_type in members:
        if reason or archive_type:
            title, state = file_title(b"", f"file:///{path}"), "unreadable" if reason else "archive"
            yield msgspec.structs.asdict(Document(title=title, filetype=archive_type, state=state, reason=reason))
        else:
            yield next(read)


def member_rows(catalog: pa.Table, documents: Parts) -> pa.Table:
    """For each member of each archive, a pending row that otherwise starts as its archive's."""
    archives = rows_where(pc.equal(catalog["state"], "archive"))
    if not len(archives):
        return catalog.slice(0, 0)
    members = documents.fetch(keys_of(catalog, archives), ["members"])["members"]
    rows = catalog.take(archives[pc.list_parent_indices(members).to_numpy()])
    keys = np.asarray(pc.list_flatten(members).to_numpy(), np.uint64)
    urls = documents.fetch(keys, ["url"])["url"]
    rows = assign(rows, np.arange(len(rows)), archive=rows["url"], url=urls, key=keys, state=None, reason=None)
    return rows.filter(pc.invert(pc.is_in(rows["url"], catalog["url"].combine_chunks())))
