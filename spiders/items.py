"""The item pipeline, which stores each fetch."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path
from typing import Any

import pyarrow as pa
from scrapy.crawler import Crawler

from kesou.spiders.component import TICK, Component
from kesou.spiders.fetch import Fetch
from kesou.storage import schemas
from kesou.storage.frontier import frontier_parts
from kesou.storage.parts import Parts, is_among
from kesou.storage.raw import page_key, page_row, raw_pages
from kesou.transforms.extract.documents import Read, keyed_documents

PART_BYTES = 16 << 20
# A kill costs the requests since the last save. Saves grow rarer as the run goes on, since large parts compress best.
FIRST_SAVE_SECONDS = 1
MAX_SAVE_SECONDS = 60


class RawPagePipeline(Component):
    """Appends every fetch to the raw pages, its document to extract's results, and the frontier's changes."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._rows: list[dict[str, Any]] = []
        self._read: list[Read] = []
        self._bytes = 0
        self._started = self._saved = time.monotonic()
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None
        crawler.signals.connect(self._save_if_due, TICK)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Fetch):
            row = (item.is_page and self._new_version(item)) or {
                **{name: getattr(item, name) for name in ("url", "status", "location", "error", "headers")},
                "content_type": item.content_type or None,
                "fetched_at": datetime.now(UTC),
                "size": len(item.body),
                "origin": "crawl",
            }
            is_repeat = item.is_page and "key" not in row and item.url not in self.spider.history.doubts
            sketch = item.sketch._asdict() if item.sketch and not is_repeat else None
            self._rows.append(row | {"run": self.spider.job.run, "sketch": sketch})
        return item

    def close_spider(self) -> None:
        self._save()
        self._wait()

    def _new_version(self, fetch: Fetch) -> dict[str, Any] | None:
        page = (fetch.url, fetch.content_type, fetch.body, fetch.headers)
        row, visit = page_row(*page), self.spider.history.visits.get(fetch.url)
        if visit and visit.key is not None and visit.key in (row["key"], page_key(*page, origin="import")):
            self.spider.progress.unchanged += 1
            return None
        self.spider.progress.stored += 1
        self._bytes += len(fetch.body)
        if fetch.read and fetch.read.raw_key == row["key"] and not fetch.read.fields["deferred_at"]:
            self._read.append(fetch.read)
        return row

    def _save_if_due(self) -> None:
        now = time.monotonic()
        interval = min(FIRST_SAVE_SECONDS + (self._saved - self._started) / 2, MAX_SAVE_SECONDS)
        if self._rows and (self._bytes > PART_BYTES or now - self._saved > interval):
            self._save()

    def _save(self) -> None:
        self._wait()
        rows, self._rows, self._bytes, self._saved = self._rows, [], 0, time.monotonic()
        read, self._read = self._read, []
        self._writing = self._writer.submit(self._write, self.spider.frontier.take_changes(), rows, read)

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _write(self, changes: pa.Table, rows: list[dict[str, Any]], read: list[Read]) -> None:
        # Links first. A kill between the two then costs a second fetch, where the other order would lose the links.
        if len(changes):
            frontier_parts(self.spider.workspace).append(changes)
        if rows:
            # Neighbours by address share a template, which zstd finds.
            rows.sort(key=itemgetter("url"))
            raw_pages(self.spider.workspace).append(pa.Table.from_pylist(rows, schemas.RAW))
        if read and (store := self.spider.job.documents):
            results = Parts(Path(store.folder), schemas.DOCUMENTS)
            documents = keyed_documents({each.raw_key: each for each in read}.values(), None, store.readers)
            # A page may have gone back to an earlier version.
            results.append(documents.filter(~is_among(documents["key"].to_numpy(), results.keys())))
