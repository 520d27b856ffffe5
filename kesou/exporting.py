"""Writing a query's result, or the raw pages, to a file."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import duckdb
import msgspec

from kesou.storage.atomic import commit, draft_path
from kesou.storage.errors import KesouError
from kesou.storage.views import Views, sql_error

SUFFIXES = (".parquet", ".csv", ".xlsx", ".jsonl", ".warc", ".warc.gz")
INDEXED_PAGES = "SELECT * FROM pages WHERE state = 'indexed'"
SHEET_ROWS = 1_048_575
CELL_UNITS = 32_767  # of UTF-16

_JSON = msgspec.json.Encoder(decimal_format="number", enc_hook=str)
_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def export(views: Views, file: Path, query: str | None = None) -> int:
    """Write the format that the file's name ends in, and return the number of rows."""
    suffix = next((suffix for suffix in SUFFIXES if file.name.lower().endswith(suffix)), None)
    if not suffix:
        raise KesouError(f"Cannot tell the format of {file}. End its name with one of {', '.join(SUFFIXES)}.")
    with replacing(file) as stream:
        if suffix.startswith(".warc"):
            from kesou.warc import write_warc

            return write_warc(stream, _raw_rows(views, query), compress=suffix.endswith(".gz"))
        result = views.sql(query or INDEXED_PAGES)
        if result is None:
            raise KesouError("That statement has no result to export. Give a SELECT.")
        if suffix == ".parquet":
            return _write_parquet(result, stream)
        if suffix == ".xlsx":
            return _write_workbook(result, stream)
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
    return _JSON.encode(value).decode() if isinstance(value, list | dict | tuple | bytes) else value


def _write_parquet(result: duckdb.DuckDBPyRelation, stream: BinaryIO) -> int:
    import pyarrow.parquet as pq

    batches, count = result.to_arrow_reader(10_000), 0
    with pq.ParquetWriter(stream, batches.schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)
            count += len(batch)
    return count


def _write_workbook(result: duckdb.DuckDBPyRelation, stream: BinaryIO) -> int:
    """Text that is too long for a cell continues on a second sheet."""
    import xlsxwriter

    if len(result.limit(SHEET_ROWS + 1)) > SHEET_ROWS:
        raise KesouError(f"A sheet holds {SHEET_ROWS:,} rows, and this has more. Export it as .csv or .parquet.")
    options = {"constant_memory": True, "remove_timezone": True, "nan_inf_to_errors": True, "use_zip64": True}
    count = 0
    with xlsxwriter.Workbook(stream, options | {"default_date_format": "yyyy-mm-dd"}) as workbook:
        sheet, rests = workbook.add_worksheet("data"), []
        for count, row in enumerate(row for part in ([result.columns], rows(result)) for row in part):
            for column, value in enumerate(map(_flat, row)):
                # Excel's numbers keep only 15 digits.
                if isinstance(value, str) or (isinstance(value, int) and abs(value) >= 10**15):
                    first, *rest = _cells(str(value))
                    sheet.write_string(count, column, first)
                    rests += [(count + 1, result.columns[column], piece) for piece in rest]
                elif value is not None:
                    sheet.write(
                        count, column, value if hasattr(value, "real") or hasattr(value, "year") else f" {value}"
                    )
        if rests:
            continued = workbook.add_worksheet("continued")
            for number, entry in enumerate([("row", "column", "text"), *rests]):
                for column, value in enumerate(entry):
                    continued.write_string(number, column, str(value))
    return count


def _cells(text: str) -> list[str]:
    size = CELL_UNITS if len(text.encode("utf-16-le", "replace")) == 2 * len(text) else CELL_UNITS // 2
    return [text[start : start + size] for start in range(0, len(text), size)] or [""]


def _raw_rows(views: Views, query: str | None) -> Iterator[dict[str, Any]]:
    """The snapshot's pages and redirects. Only pages that a build has screened for personal data leave."""
    import numpy as np

    from kesou.storage.raw import raw_pages

    if not views.snapshot:
        raise KesouError("Pages are screened for personal data before they are exported. Run `kesou build` first.")
    chosen = f"url IN (SELECT url FROM ({query.rstrip().rstrip(';')}\n))" if query else "true"
    keys = views.sql(f"SELECT key FROM pages SEMI JOIN _originals USING (key) WHERE {chosen}")
    for table in raw_pages(views.workspace).scan(np.array([key for (key,) in rows(keys)], np.uint64)):
        yield from table.to_pylist()
    redirects = views.sql(f"""
        SELECT url, fetched_at, status, location, NULL AS content_type, NULL AS headers, NULL AS body FROM fetches
        WHERE location IS NOT NULL AND url IN (SELECT url FROM pages WHERE state = 'redirect' AND {chosen})
        QUALIFY fetched_at = max(fetched_at) OVER (PARTITION BY url)""")
    yield from (dict(zip(redirects.columns, row, strict=True)) for row in rows(redirects))


@contextmanager
def replacing(file: Path) -> Iterator[BinaryIO]:
    """A failed export leaves an earlier one as it was."""
    if not file.parent.is_dir():
        raise KesouError(f"There is no folder {file.parent}. Make it first.")
    draft = draft_path(file.parent)
    try:
        with draft.open("wb") as stream:
            yield stream
        commit(draft, file)
    except duckdb.Error as error:
        raise sql_error(error) from None
    finally:
        draft.unlink(missing_ok=True)
