"""The spider's process: a job on standard input, Scrapy's engine, and progress on standard output."""

import asyncio
import fcntl
import gc
import logging
import os
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
from scrapy import signals
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.settings import default_settings
from scrapy.utils.log import configure_logging

from kesou.messages import as_plain_text
from kesou.processes import die_with_parent
from kesou.settings import Crawl
from kesou.spiders.process import CrawlProgress, Job
from kesou.spiders.spider import FocusedSpider
from kesou.storage.errors import KesouError
from kesou.transforms.reading.isolation import stop_children


def scrapy_settings(crawl: Crawl) -> dict[str, Any]:
    """Ours, with `[crawl.scrapy]` merged over them. There `false` turns a component off, since TOML has no null."""
    contact = f"; +{crawl.contact}" if crawl.contact else ""
    settings: dict[str, Any] = {
        "USER_AGENT": f"Kesou/{version('kesou')} (a crawler of teaching material{contact})",
        "DEFAULT_REQUEST_HEADERS": {"Accept": "*/*", "Accept-Language": "zh-CN,zh;q=0.9,*;q=0.5"},
        "SCHEDULER": "kesou.spiders.scheduler.FrontierScheduler",
        # Scrapy's own retries, redirects and robots rules would bypass the frontier and the record of requests.
        "DOWNLOADER_MIDDLEWARES": dict.fromkeys(default_settings.DOWNLOADER_MIDDLEWARES_BASE)
        | {
            "kesou.spiders.middlewares.RefererMiddleware": 300,
            "kesou.spiders.middlewares.ConditionalMiddleware": 350,
            "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
            "scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": 500,
            "kesou.spiders.middlewares.ChallengeMiddleware": 560,
            "kesou.spiders.middlewares.SessionMiddleware": 570,
            "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": 590,
            "kesou.spiders.middlewares.PolitenessMiddleware": 950,
        },
        "DOWNLOAD_HANDLERS": dict.fromkeys(default_settings.DOWNLOAD_HANDLERS_BASE)
        | dict.fromkeys(["http", "https"], "kesou.spiders.downloads.GuardedHandler"),
        "ITEM_PIPELINES": {"kesou.spiders.items.RawPagePipeline": 900},
        "SPIDER_MIDDLEWARES": dict.fromkeys(default_settings.SPIDER_MIDDLEWARES_BASE),
        # Two of these are consoles, which would run Python for whoever connects.
        "EXTENSIONS": dict.fromkeys(default_settings.EXTENSIONS_BASE),
        "TWISTED_REACTOR_ENABLED": False,
        "CONCURRENT_REQUESTS": crawl.concurrency,
        "CONCURRENT_REQUESTS_PER_DOMAIN": crawl.concurrency,
        "CONCURRENT_ITEMS": 1,
        "DOWNLOAD_MAXSIZE": int(crawl.max_megabytes * 2**20),
        "DOWNLOAD_WARNSIZE": 0,
        "COMPRESSION_MAX_ENCODINGS": 3,
        "RESPONSE_MAX_ACTIVE_SIZE": 0,
    }
    for name, value in crawl.scrapy.items():
        if isinstance(value, dict) and isinstance(settings.get(name), dict):
            value = settings[name] | {key: None if item is False else item for key, item in value.items()}
        settings[name] = value
    return settings


class _FailOnError(logging.Handler):
    """Scrapy logs an exception in a callback or pipeline and carries on, which would lose pages silently."""

    def __init__(self, spider: FocusedSpider) -> None:
        super().__init__(logging.ERROR)
        self._spider = spider

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1]:
            self._spider.fail(record.exc_info[1])


async def _crawl(job: Job, stop: threading.Event, report: Callable[[CrawlProgress], None]) -> None:
    runner = AsyncCrawlerRunner(scrapy_settings(job.settings.crawl))
    if log_file := runner.settings["LOG_FILE"]:
        runner.settings["LOG_FILE"] = str(Path(job.root, log_file))
        configure_logging(runner.settings)

    def opened(spider: FocusedSpider) -> None:
        logging.getLogger("scrapy").addHandler(_FailOnError(spider))
        crawler.signals.connect(spider.guess_sitemaps, signals.spider_idle)
        # The frontier and the dictionary last as long as the process, so the collector need not walk them.
        gc.freeze()

    crawler = runner.create_crawler(FocusedSpider)
    crawler.signals.connect(opened, signals.spider_opened)
    await runner.crawl(crawler, job, stop, report)
    assert isinstance(crawler.spider, FocusedSpider)
    if crawler.spider.fault:
        raise crawler.spider.fault
    report(crawler.spider.progress)


def main() -> None:
    stop = threading.Event()
    die_with_parent(stop=stop.set)
    # The thread that feeds the page reader needs the interpreter often and briefly.
    sys.setswitchinterval(0.0003)
    # Reading a page makes thousands of objects and few cycles.
    gc.set_threshold(20_000)
    reports = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def report(progress: CrawlProgress) -> None:
        with suppress(BrokenPipeError):
            os.write(reports, msgspec.json.encode(progress, enc_hook=as_plain_text) + b"\n")

    job = msgspec.json.decode(sys.stdin.buffer.read(), type=Job)
    if job.settings.crawl.scrapy:
        # The user's components are modules in the workspace. Coming last, they cannot hide a library.
        sys.path.append(job.root)
    try:
        # A killed parent frees the writer's lock at once, while its spider may still be saving.
        fcntl.flock(os.open(Path(job.root, "data", "spider.lock"), os.O_CREAT | os.O_RDWR, 0o666), fcntl.LOCK_EX)
        # Unlike `asyncio.run`, this does not wait for the name lookups that a stop abandons.
        asyncio.new_event_loop().run_until_complete(_crawl(job, stop, report))
    except KesouError as error:
        report(CrawlProgress(error=str(error)))
    except OSError as error:
        report(CrawlProgress(error=f"The crawl cannot save its work: {error}. Mend that, and run again."))
    except Exception as error:
        traceback.print_exc()
        if job.settings.crawl.scrapy:
            report(CrawlProgress(error=f"The spider failed with {error!r}. Check [crawl.scrapy] in kesou.toml."))
        os._exit(1)
    stop_children()
    os._exit(0)


if __name__ == "__main__":
    main()
