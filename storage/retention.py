"""Dropping stored bytes, which happens only when a person asks. The record of each request stays."""

import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import zip_longest
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from kesou.storage.files import Files, Version, imported_files
from kesou.storage.housekeeping import sweep_litter
from kesou.storage.parts import Parts, conform, open_part, read_part
from kesou.storage.raw import DROPPED, body_digest, raw_pages
from kesou.storage.snapshots import Snapshot, all_snapshots
from kesou.storage.url_patterns import UrlPatterns
from kesou.storage.workspace import Workspace

Mask = Callable[[pa.ChunkedArray], pa.ChunkedArray]


def erasure_mark(workspace: Workspace) -> Path:
    return workspace.data / "ERASING"


def pending_erasure(workspace: Workspace) -> str | None:
    """A token that names what has been asked for and is not finished."""
    with suppress(FileNotFoundError):
        return erasure_mark(workspace).read_text("ascii", "replace") or "?"
    return None


def outdated_versions(files: Files, days: float) -> list[Version]:
    """The versions that were superseded, or whose files were deleted, at least so many days ago."""
    limit = datetime.now(UTC) - timedelta(days=days)
    return [
        version
        for file in files
        for version, successor in zip_longest(file.versions, file.versions[1:])
        if version.body_key != DROPPED
        and (ended := successor.stored_at if successor else file.gone_at)
        and ended <= limit
    ]


def freed_bytes(files: Files, versions: Collection[Version]) -> int:
    """Before compression."""
    needed = {version.body_key for version in _others(files, versions)}
    return sum({each.body_key: each.size for each in versions if each.body_key not in needed}.values())


def drop_versions(workspace: Workspace, versions: Collection[Version]) -> None:
    """Bytes that another version shares stay. The caller holds the writer's and the importer's locks."""
    others = _others(imported_files(workspace), versions)
    dropped = {version.key for version in versions} - {version.key for version in others}
    emptied = {key for each in versions for key in (each.key, each.body_key)} - {each.body_key for each in others}

    def without_bytes(table: pa.Table) -> pa.Table:
        rows = table.to_pylist()
        for row in rows:
            if row["key"] in dropped:
                # By its digest a takedown still knows the file when it comes back.
                row |= {"body_key": DROPPED, "digest": row["digest"] or (row["body"] and body_digest(row["body"]))}
            if row["key"] in emptied:
                row["body"] = None
        return pa.Table.from_pylist(rows, table.schema)

    keys = pa.array(dropped | emptied, pa.uint64())
    rewrite(raw_pages(workspace), "key", partial(pc.is_in, value_set=keys), without_bytes)


def drop_pages(workspace: Workspace, rules: UrlPatterns) -> None:
    """The web pages that the rules cover become as if they had never been stored."""

    def is_covered(urls: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.and_not(rules.mask(urls), pc.starts_with(urls, "file:"))

    def without_pages(rows: pa.Table) -> pa.Table:
        for name in ("key", "sketch", "headers", "body"):
            emptied = pc.if_else(is_covered(rows["url"]), pa.scalar(None, rows[name].type), rows[name])
            rows = rows.set_column(rows.schema.get_field_index(name), rows.field(name), emptied)
        return rows

    rewrite(raw_pages(workspace), "url", is_covered, without_pages)


def rewrite(parts: Parts, column: str, is_chosen: Mask, change: Callable[[pa.Table], pa.Table]) -> None:
    """Change the parts that have a chosen row, oldest first, and delete every superseded part, whoever reads it."""

    def row_groups(file: Path) -> Iterator[pa.Table]:
        with open_part(file) as part:
            yield from (change(conform(part.read_row_group(n), parts.schema)) for n in range(part.num_row_groups))

    for file in parts.files():
        if pc.any(is_chosen(read_part(file, [column])[column])).as_py():
            parts.commit(parts.draft(row_groups(file)), replacing=[file])
    # Listed first, so that a part that is added meanwhile is not taken for a superseded one.
    on_disk = set(parts.folder.glob("*.parquet"))
    for file in on_disk - set(parts.files()):
        file.unlink(missing_ok=True)


def delete_rows(parts: Parts, column: str, values: Collection[object]) -> None:
    is_chosen = partial(pc.is_in, value_set=pa.array(values, parts.schema.field(column).type))
    rewrite(parts, column, is_chosen, lambda rows: rows.filter(pc.invert(is_chosen(rows[column]))))


def keep_only(workspace: Workspace, snapshot: Snapshot) -> None:
    """Delete every other snapshot, pinned or not, and all results that this one does not read."""
    for other in all_snapshots(workspace):
        if other != snapshot:
            other.manifest_file.unlink()
    sweep_litter(workspace)
    read = {file.parent for file in snapshot.files()}
    for folder in set(workspace.data.glob("derived/*/*/")) - read:
        shutil.rmtree(folder)


def _others(files: Files, versions: Collection[Version]) -> list[Version]:
    chosen = set(versions)
    return [version for file in files for version in file.versions if version not in chosen]
