"""The base of Kesou's Scrapy components."""

from typing import Self, cast

from scrapy.crawler import Crawler

from kesou.spiders.spider import FocusedSpider

# The signal that the scheduler sends ten times a second.
TICK = object()


class Component:
    """Gives a middleware, pipeline or handler the spider, which holds the state of the run."""

    def __init__(self, crawler: Crawler) -> None:
        self.spider = cast(FocusedSpider, crawler.spider)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
