"""The spider's item, which is the outcome of one request, and the pipeline that stores it."""

import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Self, cast

import pyarrow as pa
from scrapy.crawler import Crawler
from scrapy.http import Response

from kesou.storage import schemas
from kesou.storage.frontier import frontier_parts
from kesou.storage.headers import REDIRECTS, SUCCESSES, escape_bytes, without_cookies
from kesou.storage.raw import page_key, page_row, raw_pages
from kesou.storage.sites import CAPTCHA, CHALLENGE
from kesou.storage.sketches import Sketch
from kesou.transforms.urls import normalise_url

if TYPE_CHECKING:
    from kesou.spiders.spider import FocusedSpider

PART_BYTES = 16 << 20
# A kill costs the requests since the last save. Saves grow rarer as the run goes on, since large parts compress best.
FIRST_SAVE_SECONDS = 1
MAX_SAVE_SECONDS = 60
# The signal that the scheduler sends ten times a second.
TICK = object()


@dataclass(slots=True)
class Fetch:
    url: str
    status: int | None = None
    content_type: str = ""
    headers: bytes = b""
    body: bytes = b""
    location: str | None = None
    error: str | None = None
    is_page: bool = False  # whether the body is to be stored
    sketch: Sketch | None = None  # of its text, if the spider has read it
    cookies: Sequence[str] = ()  # its Set-Cookie lines, which are never stored

    @classmethod
    def of(cls, url: str, response: Response) -> Self:
        content_type = (response.headers.get("Content-Type") or b"").decode("latin-1")
        headers = without_cookies(response.headers.to_string() + b"\r\n")
        fetch = cls(url, response.status, content_type, headers, response.body)
        fetch.cookies = [line.decode() for line in response.headers.getlist("Set-Cookie") if line.isascii()]
        if response.status in REDIRECTS and (location := response.headers.get("Location")):
            fetch.location = normalise_url(escape_bytes(location), url)
        return fetch

    @property
    def has_body(self) -> bool:
        return self.status in SUCCESSES and not self.error

    @property
    def is_missing(self) -> bool:
        return self.status in (404, 410)

    @property
    def is_transient(self) -> bool:
        """Whether it failed in a way that asking again could mend."""
        if self.status is None:
            return not self.problem.startswith(("certificate", "TLS", "private", "larger", "undecodable", "dropped"))
        return self.status >= 500 or self.status in (408, 429)

    @property
    def deserves_retry(self) -> bool:
        """Whether asking again within seconds could mend it."""
        return self.is_transient and not self.problem.startswith(("timed out", CHALLENGE, CAPTCHA))

    @property
    def problem(self) -> str:
        return self.error or f"HTTP {self.status}"


class Component:
    """Gives a middleware, pipeline or handler the spider, which holds the state of the run."""

    def __init__(self, crawler: Crawler) -> None:
        self.spider = cast("FocusedSpider", crawler.spider)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class RawPagePipeline(Component):
    """Appends every fetch to the raw pages, and the frontier's changes to its journal."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._rows: list[dict[str, Any]] = []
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
            sketch = item.sketch._asdict() if item.sketch and ("key" in row or not item.is_page) else None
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
        return row

    def _save_if_due(self) -> None:
        now = time.monotonic()
        interval = min(FIRST_SAVE_SECONDS + (self._saved - self._started) / 2, MAX_SAVE_SECONDS)
        if self._rows and (self._bytes > PART_BYTES or now - self._saved > interval):
            self._save()

    def _save(self) -> None:
        self._wait()
        rows, self._rows, self._bytes, self._saved = self._rows, [], 0, time.monotonic()
        self._writing = self._writer.submit(self._write, self.spider.frontier.take_changes(), rows)

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _write(self, changes: pa.Table, rows: list[dict[str, Any]]) -> None:
        # Links first. A kill between the two then costs a second fetch, where the other order would lose the links.
        if len(changes):
            frontier_parts(self.spider.workspace).append(changes)
        if rows:
            # Neighbours by address share a template, which zstd finds.
            rows.sort(key=itemgetter("url"))
            raw_pages(self.spider.workspace).append(pa.Table.from_pylist(rows, schemas.RAW))
