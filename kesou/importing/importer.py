"""One import: the rows of its sources that say something new are added to the raw pages."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from kesou.batching import batched_by_size
from kesou.importing.folders import FolderMirror, Row, Stored, content_type_of
from kesou.importing.web_archives import read_warc
from kesou.storage import schemas
from kesou.storage.errors import KesouError
from kesou.storage.mirrors import save_mirror
from kesou.storage.page_states import page_states
from kesou.storage.parts import ROW_GROUP_BYTES
from kesou.storage.raw import page_row, raw_pages
from kesou.storage.runs import new_run_id
from kesou.storage.views import write_views_file
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.formats import sniff
from kesou.transforms.urls import normalise_url

MAX_FILE_BYTES = 200 << 20
PARQUET_COLUMNS = ["url", "content_type", "body"]


class Importer:
    """All of it is stored, or, if a source is faulty, none. It needs no writer's lock, so a crawl may be running.

    `outcomes` counts what became of each page, and `troubles` names the folders whose losses were not believed.
    """

    def __init__(self, workspace: Workspace, on_note: Callable[[str], None]) -> None:
        self.outcomes: Counter[str] = Counter()
        self.troubles: dict[str, str] = {}
        self._workspace = workspace
        self._on_note = on_note
        self._run = new_run_id()
        self._now = datetime.now(UTC)

    def add(self, paths: Iterable[Path], prune: bool = False) -> None:
        """With `prune`, a folder's deletions are believed however many they are."""
        workspace, raw = self._workspace, raw_pages(self._workspace)
        paths = list(dict.fromkeys(path.expanduser().resolve() for path in paths))
        # A folder that is missing may have been mirrored before, but not into a workspace that holds nothing.
        if not raw.files() and (missing := [path for path in paths if not path.exists()]):
            raise _not_found(missing[0])
        with workspace.importing(), workspace.reading():
            states = page_states(workspace)
            current = dict(zip(states["url"].to_pylist(), states["key"].to_pylist(), strict=True))
            sizes = raw.read(["key", "size"]).drop_null().to_pydict()
            size_of = dict(zip(sizes["key"], sizes["size"], strict=True))
            live = {url: Stored(key, size_of[key]) for url, key in current.items() if key and url.startswith("file:")}
            mirrors = {path: FolderMirror(workspace, path, live, prune) for path in paths if not path.is_file()}
            sources = (
                mirrors[path].rows(self._rows, self._skip) if path in mirrors else self._rows(path) for path in paths
            )
            draft = raw.draft(_tables(self._news(chain.from_iterable(sources), current)))
            for path, mirror in mirrors.items():
                self.outcomes += mirror.outcomes
                if mirror.trouble:
                    self.troubles[str(path)] = mirror.trouble
                elif not path.exists() and not mirror.outcomes["deleted"]:
                    draft.unlink()
                    raise _not_found(path)
            if any(self.outcomes[change] for change in ("stored", "renamed", "deleted")):
                raw.commit(draft)
            else:
                draft.unlink()
            for mirror in mirrors.values():
                if mirror.record.stamps:
                    save_mirror(workspace, mirror.record)
        write_views_file(workspace)

    def _rows(self, file: Path) -> Iterator[Row]:
        name = file.name.lower()
        if name.endswith(".parquet"):
            yield from self._parquet_rows(file)
        elif name.endswith((".warc", ".warc.gz")):
            yield from read_warc(file, MAX_FILE_BYTES, self._skip)
        elif file.stat().st_size > MAX_FILE_BYTES:
            self._skip(file, f"larger than {MAX_FILE_BYTES >> 20} MB")
        else:
            body, content_type = file.read_bytes(), content_type_of(name)
            if sniff(body, content_type, file.as_uri()):
                yield page_row(file.as_uri(), content_type, body, origin="import") | {"fetched_at": None}
            else:
                self._skip(file, "not a type that is read" if body else "it is empty")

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

    def _news(self, rows: Iterable[Row], current: dict[str, int | None]) -> Iterator[Row]:
        """The rows that say something new, each with its time."""

        @cache
        def recorded() -> set[tuple[str, datetime]]:
            history = raw_pages(self._workspace).read(["url", "fetched_at"])
            return set(zip(history["url"].to_pylist(), history["fetched_at"].to_pylist(), strict=True))

        repeats: Counter[str] = Counter()
        for row in rows:
            url, when = row["url"], row["fetched_at"]
            if (url, when) in recorded() if when else current.get(url) == row.get("key"):
                self.outcomes["unchanged"] += 1
                continue
            # One time for the whole import lets the URL decide which of two copies is the original.
            when = when or self._now + timedelta(microseconds=repeats[url])
            repeats[url] += 1
            current[url] = row.get("key")
            # A folder counts its own renames and deletions.
            is_page = bool(row["fetched_at"] or current[url])
            self.outcomes["stored"] += is_page
            if is_page and self.outcomes["stored"] % 20_000 == 0:
                self._on_note(f"import: {self.outcomes['stored']:,} pages so far")
            yield row | {"fetched_at": when, "run": self._run}

    def _skip(self, what: object, reason: str) -> None:
        self.outcomes["skipped"] += 1
        self._on_note(f"skipped {what}: {reason}")


def import_paths(
    workspace: Workspace, paths: Iterable[Path], on_note: Callable[[str], None], prune: bool = False
) -> dict[str, int]:
    """What became of the pages. Raises if a folder is in trouble, after storing what was added to it."""
    if not (paths := list(paths) or configured_folders(workspace)):
        raise KesouError("Name files or folders to import, or set folders under [import] in kesou.toml.")
    importer = Importer(workspace, on_note)
    importer.add(paths, prune)
    if importer.troubles:
        raise KesouError(" ".join(importer.troubles.values()))
    if not (outcomes := +importer.outcomes).keys() - {"skipped"}:
        raise KesouError("Found nothing to import. Name Parquet or WARC files, documents, or folders of them.")
    return dict(outcomes)


def configured_folders(workspace: Workspace) -> list[Path]:
    return [workspace.root / Path(folder).expanduser() for folder in workspace.settings.import_.folders]


def _not_found(path: Path) -> KesouError:
    return KesouError(f"There is no file or folder {path}.")


def _tables(rows: Iterable[Row]) -> Iterator[pa.Table]:
    def size(row: Row) -> int:
        return len(row.get("body") or b"") + len(row.get("headers") or b"") + 1000

    return (pa.Table.from_pylist(group, schemas.RAW) for group in batched_by_size(rows, size, ROW_GROUP_BYTES))
