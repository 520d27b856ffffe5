"""Writing the crawl down as it goes."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime
from operator import itemgetter
from typing import Any

import pyarrow as pa

from kesou.spiders.answers import Answer
from kesou.spiders.frontier import Frontier
from kesou.storage import schemas
from kesou.storage.frontier import frontier_parts
from kesou.storage.raw import page_key, page_row, raw_pages
from kesou.storage.workspace import Workspace

PART_BYTES = 16 << 20
# A kill costs the requests since the last save. Saves grow rarer as the run goes on, since large parts compress best.
FIRST_SAVE_SECONDS = 1
MAX_SAVE_SECONDS = 60


class Recorder:
    def __init__(self, workspace: Workspace, frontier: Frontier, run: str) -> None:
        self._workspace, self._frontier, self._run = workspace, frontier, run
        self._rows: list[dict[str, Any]] = []
        self._bytes = 0
        self._started = self._saved = time.monotonic()
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def note(self, answer: Answer) -> None:
        """Record a request that stores no body."""
        self._rows.append(
            {
                "url": answer.url,
                "fetched_at": datetime.now(UTC),
                "status": answer.status,
                "content_type": answer.content_type or None,
                "location": answer.location,
                "error": answer.error,
                "size": len(answer.body),
                "origin": "crawl",
                "run": self._run,
                "headers": answer.headers,
            }
        )

    def store(self, answer: Answer, stored_key: int | None) -> bool:
        """Record a page. Returns whether its body is new."""
        page = (answer.url, answer.content_type, answer.body, answer.headers)
        row = page_row(*page)
        if stored_key is not None and stored_key in (row["key"], page_key(*page, origin="import")):
            self.note(answer)
            return False
        self._rows.append(row | {"run": self._run})
        self._bytes += len(answer.body)
        return True

    def save_if_due(self) -> None:
        now = time.monotonic()
        interval = min(FIRST_SAVE_SECONDS + (self._saved - self._started) / 2, MAX_SAVE_SECONDS)
        if self._rows and (self._bytes > PART_BYTES or now - self._saved > interval):
            self._save()

    def close(self) -> None:
        self._save()
        self._wait()

    def _save(self) -> None:
        self._wait()
        rows, self._rows, self._bytes, self._saved = self._rows, [], 0, time.monotonic()
        self._writing = self._writer.submit(self._write, self._frontier.take_changes(), rows)

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _write(self, changes: pa.Table, rows: list[dict[str, Any]]) -> None:
        # Links first. A kill between the two then costs a second fetch, where the other order would lose the links.
        if len(changes):
            frontier_parts(self._workspace).append(changes)
        if rows:
            # Neighbours by address share a template, which zstd finds.
            rows.sort(key=itemgetter("url"))
            raw_pages(self._workspace).append(pa.Table.from_pylist(rows, schemas.RAW))
