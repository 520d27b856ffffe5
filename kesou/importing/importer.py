"""One import: the rows of its sources that say something new are added to the raw pages."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from kesou.batching import batched_by_size
from kesou.crawl_policy.page_states import page_states
from kesou.importing.drive import COLLECTIONS, DriveImport, Row
from kesou.importing.listing import Listing, list_files, list_folder, path_of
from kesou.importing.web_archives import read_warc
from kesou.inputs.corrections import move_corrections
from kesou.messages import Message, joined
from kesou.storage import schemas
from kesou.storage.atomic import write_atomically
from kesou.storage.deny import erased_files
from kesou.storage.errors import KesouError
from kesou.storage.files import imported_files
from kesou.storage.mirrors import ALONE, Folder, import_mark, load_mirrors
from kesou.storage.parts import ROW_GROUP_BYTES
from kesou.storage.raw import page_row, raw_pages
from kesou.storage.reasons import Reason
from kesou.storage.runs import new_run_id
from kesou.storage.views import write_views_file
from kesou.storage.wordings import explained, worded
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.extract import MAX_FILE_BYTES
from kesou.transforms.urls import normalise_url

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

    def add(self, paths: Iterable[Path], prune: bool = False, alone: Iterable[str] = ()) -> None:
        """With `prune`, a folder's deletions are believed however many they are. `alone` adds files by their URLs."""
        workspace, raw = self._workspace, raw_pages(self._workspace)
        paths = list(dict.fromkeys(path.expanduser().resolve() for path in paths))
        collections = [path for path in paths if path.name.lower().endswith(COLLECTIONS) and path.is_file()]
        with workspace.importing(), workspace.reading():
            # This raises for a damaged part, whose files would be taken for new ones.
            raw.read(["key"])
            listings = self._list([path for path in paths if path not in collections], alone)
            drive = DriveImport(workspace, listings, prune)
            pages = (row for path in collections for row in self._collection_rows(path))
            draft = raw.draft(_tables(self._dated(chain(pages, drive.rows(self._collection_rows)))))
            self.outcomes += drive.outcomes
            if any(self.outcomes[change] for change in ("stored", "renamed", "deleted")):
                # Before, in case of a kill, and after, for whoever looked in between.
                write_atomically(import_mark(workspace), f"{self._run} begun".encode())
                raw.commit(draft)
                write_atomically(import_mark(workspace), self._run.encode())
            else:
                draft.unlink()
            drive.save()
            move_corrections(workspace, drive.moves, drive.tracks.folders)
        for url, reason in sorted(skip for listing in listings for skip in listing.skipped.items()):
            if reason != Reason.SYSTEM_FILE:
                self._skip(path_of(url), worded(reason))
        for url, reason in (trouble for record in drive.records.values() for trouble in record.troubles.items()):
            self.troubles[str(path_of(url))] = Message("{0} {1}", path_of(url), explained(reason))
        write_views_file(workspace)

    def finds_changes(self) -> bool:
        """Whether a run's mirroring would have anything to store or to report."""
        folders = [path.resolve() for path in self._workspace.folders]
        listings = self._list(folders, files_imported_alone(self._workspace))
        return bool(listings) and DriveImport(self._workspace, listings, prune=False).has_changes()

    def _list(self, paths: list[Path], alone: Iterable[str]) -> list[Listing]:
        """The outermost of the folders, and the files that are in none of them."""
        live = imported_files(self._workspace).live
        files = {path.as_uri() for path in paths if path.is_file() or path.as_uri() in live}
        folders = [path for path in paths if path.as_uri() not in files]
        outermost = [path for path in folders if not any(other in path.parents for other in folders)]
        listings = [list_folder(self._workspace, folder) for folder in outermost]
        listed = tuple(listing.url for listing in listings)
        others = [url for url in files.union(alone) if not url.startswith(listed)]
        return [*listings, list_files(others)] if others else listings

    def _collection_rows(self, file: Path) -> Iterator[Row]:
        is_table = file.name.lower().endswith(".parquet")
        yield from self._news(self._parquet_rows(file) if is_table else read_warc(file, MAX_FILE_BYTES, self._skip))

    def _parquet_rows(self, file: Path) -> Iterator[Row]:
        try:
            with pq.ParquetFile(file) as table:
                if missing := [name for name in PARQUET_COLUMNS if name not in table.schema_arrow.names]:
                    raise KesouError(
                        Message("{0} has no column {1}. It needs {2}.", file, missing[0], ", ".join(PARQUET_COLUMNS))
                    )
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
                        self._skip(
                            Message("{0}, row {1}", file, number),
                            Message("no body") if address else Message("no valid URL"),
                        )
        except pa.ArrowException as error:
            raise KesouError(Message("{0} is not a readable Parquet file: {1}", file, error)) from None

    def _news(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows that say something new."""
        erased = erased_files(self._workspace)
        for row in rows:
            url, when = row["url"], row["fetched_at"]
            if erased.covers(url):
                self._skip(url, Message("it was erased"))
            elif (url, when) in self._recorded if when else self._current.get(url) == row.get("key"):
                self.outcomes["unchanged"] += 1
            else:
                self._current[url] = row.get("key")
                self.outcomes["stored"] += 1
                if self.outcomes["stored"] % 20_000 == 0:
                    self._on_note(Message("import: {0:,} pages so far", self.outcomes["stored"]))
                yield row

    def _dated(self, rows: Iterable[Row]) -> Iterator[Row]:
        repeats: Counter[str] = Counter()
        for row in rows:
            # One time for the whole import lets the URL decide which of two copies is the original.
            when = row.get("fetched_at") or self._now + timedelta(microseconds=repeats[row["url"]])
            repeats[row["url"]] += 1
            yield {"origin": "import"} | row | {"fetched_at": when, "run": self._run}

    @cached_property
    def _current(self) -> dict[str, int | None]:
        states = page_states(self._workspace)
        return dict(zip(states["url"].to_pylist(), states["key"].to_pylist(), strict=True))

    @cached_property
    def _recorded(self) -> set[tuple[str, datetime]]:
        history = raw_pages(self._workspace).read(["url", "fetched_at"])
        return set(zip(history["url"].to_pylist(), history["fetched_at"].to_pylist(), strict=True))

    def _skip(self, what: object, reason: str) -> None:
        self.outcomes["skipped"] += 1
        self._on_note(Message("skipped {0}: {1}", what, reason))


def import_paths(
    workspace: Workspace, paths: Iterable[Path], on_note: Callable[[str], None], prune: bool = False
) -> dict[str, int]:
    """What became of the pages. Raises if a folder is in trouble, after storing what was added to it."""
    if not (paths := list(paths) or workspace.folders):
        raise KesouError(Message("Name files or folders to import, or set folders under [import] in kesou.toml."))
    for path in (path.expanduser().resolve() for path in paths):
        # What is missing may have been imported before, and is then trouble or a deletion.
        url = path.as_uri()
        if not (path.exists() or any(f"{own}/".startswith(f"{url}/") for own in imported_files(workspace).live)):
            raise KesouError(Message("There is no file or folder {0}.", path))
    importer = Importer(workspace, on_note)
    importer.add(paths, prune)
    if importer.troubles:
        raise KesouError(joined(importer.troubles.values(), " "))
    if not (outcomes := +importer.outcomes).keys() - {"skipped"}:
        raise KesouError(Message("Found nothing to import. Name Parquet or WARC files, documents, or folders of them."))
    return dict(outcomes)


def files_imported_alone(workspace: Workspace) -> list[str]:
    folders = tuple(url for url in load_mirrors(workspace, Folder) if url != ALONE)
    return [url for url in imported_files(workspace).live if url.startswith("file:///") and not url.startswith(folders)]


def _tables(rows: Iterable[Row]) -> Iterator[pa.Table]:
    def size(row: Row) -> int:
        return len(row.get("body") or b"") + len(row.get("headers") or b"") + 1000

    return (pa.Table.from_pylist(group, schemas.RAW) for group in batched_by_size(rows, size, ROW_GROUP_BYTES))
