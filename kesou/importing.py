"""Adding raw pages from Parquet, WARC or a folder of documents."""

import mimetypes
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from kesou.storage import schemas
from kesou.storage.errors import KesouError
from kesou.storage.housekeeping import sweep_litter
from kesou.storage.page_states import page_states
from kesou.storage.parts import ROW_GROUP_BYTES
from kesou.storage.raw import page_row, raw_pages
from kesou.storage.runs import new_run_id
from kesou.storage.views import write_views_file
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.formats import sniff
from kesou.transforms.urls import normalise_url
from kesou.user_files import visible_files
from kesou.warc import read_warc

Row = dict[str, Any]

MAX_FILE_BYTES = 200 << 20
PARQUET_COLUMNS = ["url", "content_type", "body"]


class Importer:
    """One import: all of it is stored, or, if a source is faulty, none. `outcomes` counts what became of each page."""

    def __init__(self, workspace: Workspace, on_note: Callable[[str], None]) -> None:
        self.outcomes: Counter[str] = Counter()
        self._workspace = workspace
        self._on_note = on_note
        self._run = new_run_id()
        self._now = datetime.now(UTC)

    def add(self, paths: Iterable[Path]) -> None:
        files = [file for path in paths for file in self._files(path.expanduser().resolve())]
        raw = raw_pages(self._workspace)
        with self._workspace.writing():
            sweep_litter(self._workspace)
            draft = raw.draft(_tables(self._news(row for file in files for row in self._rows(file))))
            if self.outcomes["stored"]:
                raw.commit(draft)
            else:
                draft.unlink()
            write_views_file(self._workspace)
        if not self.outcomes["stored"] + self.outcomes["unchanged"]:
            raise KesouError("Found nothing to import. Name Parquet or WARC files, documents, or folders of them.")

    def _files(self, path: Path) -> list[Path]:
        if not path.exists():
            raise KesouError(f"There is no file or folder {path}.")
        files = visible_files(path) if path.is_dir() else [path]
        if path in (self._workspace.root, *self._workspace.root.parents):
            # A workspace's own files are not teaching material, but documents kept in it are.
            return [file for file in files if not self._workspace.owns(file)]
        return files

    def _rows(self, file: Path) -> Iterator[Row]:
        name = file.name.lower()
        if name.endswith(".parquet"):
            yield from self._parquet_rows(file)
        elif name.endswith((".warc", ".warc.gz")):
            yield from read_warc(file, MAX_FILE_BYTES, self._skip)
        elif file.stat().st_size > MAX_FILE_BYTES:
            self._skip(file, f"larger than {MAX_FILE_BYTES >> 20} MB")
        else:
            body, content_type = file.read_bytes(), mimetypes.guess_type(name)[0] or ""
            if sniff(body, content_type, file.as_uri()):
                yield page_row(file.as_uri(), content_type, body, origin="import") | {"fetched_at": None}
            else:
                self._skip(file, "not a type that is read")

    def _parquet_rows(self, file: Path) -> Iterator[Row]:
        try:
            with pq.ParquetFile(file) as table:
                if missing := [name for name in PARQUET_COLUMNS if name not in table.schema_arrow.names]:
                    raise KesouError(f"{file} has no column {missing[0]}. It needs {', '.join(PARQUET_COLUMNS)}.")
                pages = (
                    page for batch in table.iter_batches(64, columns=PARQUET_COLUMNS) for page in batch.to_pylist()
                )
                for number, page in enumerate(pages, 1):
                    url, content_type, body = str(page["url"] or "").strip(), page["content_type"] or "", page["body"]
                    address = normalise_url(url if ":/" in url else f"http://{url}") or (":/" in url and url)
                    if isinstance(body, str):
                        # Text has been decoded already, whatever charset it still declares.
                        body, content_type = body.encode(), f"{content_type.partition(';')[0]}; charset=utf-8"
                    if address and isinstance(body, bytes):
                        yield page_row(address, content_type, body, origin="import") | {"fetched_at": None}
                    else:
                        self._skip(f"{file}, row {number}", "no body" if address else "no valid URL")
        except pa.ArrowException as error:
            raise KesouError(f"{file} is not a readable Parquet file: {error}") from None

    def _news(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows that say something new, each with its time."""
        states = page_states(self._workspace)
        current = dict(zip(states["url"].to_pylist(), states["key"].to_pylist(), strict=True))
        history = raw_pages(self._workspace).read(["url", "fetched_at"])
        recorded = set(zip(history["url"].to_pylist(), history["fetched_at"].to_pylist(), strict=True))
        repeats: Counter[str] = Counter()
        for row in rows:
            url, when = row["url"], row["fetched_at"]
            if (url, when) in recorded if when else current.get(url) == row["key"]:
                self.outcomes["unchanged"] += 1
                continue
            # One time for the whole import lets the URL decide which of two copies is the original.
            when = when or self._now + timedelta(microseconds=repeats[url])
            repeats[url] += 1
            current[url] = row.get("key")
            self.outcomes["stored"] += 1
            if self.outcomes["stored"] % 20_000 == 0:
                self._on_note(f"import: {self.outcomes['stored']:,} pages so far")
            yield row | {"fetched_at": when, "run": self._run}

    def _skip(self, what: object, reason: str) -> None:
        self.outcomes["skipped"] += 1
        self._on_note(f"skipped {what}: {reason}")


def _tables(rows: Iterable[Row]) -> Iterator[pa.Table]:
    group: list[Row] = []
    size = 0
    for row in rows:
        weight = len(row.get("body") or b"") + len(row.get("headers") or b"") + 1000
        if group and size + weight > ROW_GROUP_BYTES:
            yield pa.Table.from_pylist(group, schemas.RAW)
            group, size = [], 0
        group.append(row)
        size += weight
    yield pa.Table.from_pylist(group, schemas.RAW)
