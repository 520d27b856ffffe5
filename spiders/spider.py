"""The Scrapy spider. Scrapy downloads; the order, the manners and the record are the dispatcher's."""

import asyncio
import gc
import threading
from collections.abc import AsyncIterator, Callable
from importlib.metadata import version
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.http import Response

from kesou.settings import Crawl
from kesou.spiders.answers import Answer
from kesou.spiders.dispatcher import Dispatcher
from kesou.spiders.downloads import GuardedHandler, explain
from kesou.spiders.politeness import Host
from kesou.spiders.process import CrawlProgress, Job
from kesou.transforms.urls import normalise_url

REDIRECTS = (301, 302, 303, 307, 308)


class FocusedSpider(Spider):
    name = "kesou"
    dispatcher: Dispatcher
    finished: asyncio.Future[None]

    async def start(self) -> AsyncIterator[Any]:
        # A request is built only when its URL leaves the frontier, so none is ever handed to Scrapy's scheduler.
        try:
            await self.dispatcher.run(self.download)
            self.finished.set_result(None)
        except Exception as error:
            self.finished.set_exception(error)
        return
        yield

    async def download(self, url: str, host: Host, conditions: dict[str, str]) -> Answer:
        request = Request(url, headers=conditions, meta={"verbatim_url": True, "host": host})
        downloader = self.crawler.engine.downloader
        try:
            # The dispatcher has paced this request. The engine's own queues would only add to its cost.
            response = await downloader.middleware.download_async(downloader.handlers.download_request_async, request)
        except Exception as error:
            return Answer(url, error=explain(error, host.timeout, self.dispatcher.settings.max_megabytes))
        assert isinstance(response, Response)
        content_type = (response.headers.get("Content-Type") or b"").decode("latin-1")
        answer = Answer(url, response.status, content_type, request.meta["header_lines"], response.body)
        if response.status in REDIRECTS and (location := response.headers.get("Location")):
            # Old servers send unescaped GBK here, and expect the same bytes back.
            answer.location = normalise_url("".join(chr(b) if b < 128 else f"%{b:02X}" for b in location), url)
        return answer


def run_spider(job: Job, stop: threading.Event, report: Callable[[CrawlProgress], None]) -> None:
    dispatcher = Dispatcher(job, stop, report)
    # The frontier and the dictionary last as long as the process, so the collector need not walk them.
    gc.freeze()
    # Reading a page makes thousands of objects and no cycles.
    gc.set_threshold(20_000)

    async def crawl() -> None:
        finished = asyncio.get_running_loop().create_future()
        runner = AsyncCrawlerRunner(_scrapy_settings(job.settings.crawl))
        engine = runner.crawl(FocusedSpider, dispatcher=dispatcher, finished=finished)
        await asyncio.wait([engine, finished], return_when=asyncio.FIRST_COMPLETED)
        (finished if finished.done() else engine).result()

    # Unlike `asyncio.run`, this does not wait for the downloads that a stop abandons.
    asyncio.new_event_loop().run_until_complete(crawl())


def _scrapy_settings(crawl: Crawl) -> dict[str, Any]:
    contact = f"; +{crawl.contact}" if crawl.contact else ""
    return {
        "USER_AGENT": f"Kesou/{version('kesou')} (a crawler of teaching material{contact})",
        "TWISTED_REACTOR_ENABLED": False,
        # Both consoles would run Python for whoever connects.
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "EXTENSIONS_BASE": {},
        "SPIDER_MIDDLEWARES_BASE": {},
        "DOWNLOADER_MIDDLEWARES_BASE": {"scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": 590},
        "DOWNLOAD_HANDLERS": dict.fromkeys(["data", "file", "ftp", "ftps", "s3"])
        | dict.fromkeys(["http", "https"], GuardedHandler),
        "DOWNLOAD_MAXSIZE": int(crawl.max_megabytes * 2**20),
        "DOWNLOAD_WARNSIZE": 0,
        "RESPONSE_MAX_ACTIVE_SIZE": 0,
    }
