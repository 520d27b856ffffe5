"""Writing a query's result, or the raw pages, to a file."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import duckdb
import msgspec

from kesou.messages import Message
from kesou.storage.atomic import commit, draft_path
from kesou.storage.errors import KesouError
from kesou.storage.sql import records
from kesou.storage.views import Views, sql_error

SUFFIXES = (".parquet", ".csv", ".xlsx", ".jsonl", ".warc", ".warc.gz")
INDEXED_PAGES = "SELECT * FROM pages WHERE state = 'indexed'"

_NESTED = (list, dict, tuple, bytes)
_JSON = msgspec.json.Encoder(decimal_format="number", enc_hook=str)
_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def export(views: Views, file: Path, query: str | None = None) -> int:
    """Write the format that the file's name ends in, and return the number of rows."""
    suffix = next((suffix for suffix in SUFFIXES if file.name.lower().endswith(suffix)), None)
    if not suffix:
        raise KesouError(
            Message("Cannot tell the format of {0}. End its name with one of {1}.", file, ", ".join(SUFFIXES))
        )
    with replacing(file) as stream:
        if suffix.startswith(".warc"):
            return _write_archive(views, query, stream, compress=suffix.endswith(".gz"))
        result = views.sql(query or INDEXED_PAGES)
        if result is None:
            raise KesouError(Message("That statement has no result to export. Give a SELECT."))
        if suffix == ".parquet":
            return _write_parquet(result, stream)
        if suffix == ".xlsx":
            from kesou.xlsx import write_workbook

            return write_workbook(stream, result.columns, (list(map(_flat, row)) for row in rows(result)))
        if suffix == ".jsonl":
            return sum(bool(stream.write(record + b"\n")) for record in json_records(result))
        # The BOM makes Excel read it as UTF-8.
        with io.TextIOWrapper(stream, "utf-8-sig", newline="") as text:
            return write_csv(result, text)


def rows(result: duckdb.DuckDBPyRelation) -> Iterator[tuple[Any, ...]]:
    try:
        yield from result.iter_rows()
    except duckdb.Error as error:
        raise sql_error(error) from None


def json_records(result: duckdb.DuckDBPyRelation) -> Iterator[bytes]:
    # Projecting makes DuckDB number the columns that share a name, which one object could not hold.
    result = result.select("*") if len(set(result.columns)) < len(result.columns) else result
    names = result.columns
    return (_JSON.encode(dict(zip(names, row, strict=True))) for row in rows(result))


def write_csv(result: duckdb.DuckDBPyRelation, stream: TextIO) -> int:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and _FORMULA_START.match(value) else _flat(value)

    writer, count = csv.writer(stream), 0
    writer.writerow(map(cell, result.columns))
    for row in rows(result):
        writer.writerow(map(cell, row))
        count += 1
    return count


def _flat(value: object) -> object:
    return _JSON.encode(value).decode() if isinstance(value, _NESTED) else value


def _write_parquet(result: duckdb.DuckDBPyRelation, stream: BinaryIO) -> int:
    import pyarrow.parquet as pq

    batches, count = result.to_arrow_reader(10_000), 0
    with pq.ParquetWriter(stream, batches.schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)
            count += len(batch)
    return count


def _write_archive(views: Views, query: str | None, stream: BinaryIO, compress: bool) -> int:
    """The snapshot's pages and redirects. Only pages that a build has screened for personal data leave."""
    import numpy as np

    from kesou.storage.raw import body_digest, raw_pages
    from kesou.transforms.ocr.enclosure_screen import EnclosureScreen
    from kesou.transforms.reading.archives import unpack
    from kesou.warc import write_warc

    if not views.snapshot:
        raise KesouError(
            Message("Pages are screened for personal data before they are exported. Run `kesou build` first.")
        )
    chosen = f"url IN (SELECT url FROM ({query.rstrip().rstrip(';')}\n))" if query else "true"
    keys = views.sql(f"FROM _originals WHERE key IN (SELECT coalesce(raw_key, key) FROM _catalog WHERE {chosen})")
    slices = raw_pages(views.workspace).locate(np.array([key for (key,) in rows(keys)], np.uint64))
    redirects = views.sql(f"""
        SELECT url, fetched_at, status, location, NULL AS content_type, NULL AS headers, NULL AS body FROM fetches
        WHERE location IS NOT NULL AND url IN (SELECT url FROM _catalog WHERE state = 'redirect' AND {chosen})
        QUALIFY fetched_at = max(fetched_at) OVER (PARTITION BY url)""")
    screen = EnclosureScreen(views.workspace)
    releases = list(rows(views.sql("SELECT digest, archive FROM _catalog WHERE released")))
    released, archives = {digest for digest, _ in releases}, {archive for _, archive in releases}

    def may_leave(url: str, body: bytes) -> bool:
        """An archive's own verdict knows of no release, so one with a released member is judged by its members."""
        files = [member.body for member in unpack(body) if not member.archive_type] if url in archives else [body]
        return all(body_digest(file) in released or screen.passes(file) for file in files)

    pages = (page for piece in slices for page in piece.read(redirects.columns).to_pylist())
    screened = (page for page in pages if may_leave(page["url"], page["body"]))
    return write_warc(stream, chain(screened, records(redirects)), compress)


@contextmanager
def replacing(file: Path) -> Iterator[BinaryIO]:
    """A failed export leaves an earlier one as it was."""
    if not file.parent.is_dir():
        raise KesouError(Message("There is no folder {0}. Make it first.", file.parent))
    draft = draft_path(file.parent)
    try:
        with draft.open("wb") as stream:
            yield stream
        commit(draft, file)
    except duckdb.Error as error:
        raise sql_error(error) from None
    finally:
        draft.unlink(missing_ok=True)
