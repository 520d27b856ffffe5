"""The downloader middlewares."""

from scrapy import Request
from scrapy.http import Response
from scrapy.spidermiddlewares.referer import StrictOriginWhenCrossOriginPolicy

from kesou.spiders.items import Component, Fetch
from kesou.transforms.urls import site_of


class RefererMiddleware(Component):
    """Names the page on which an address was found, by the default policy of browsers.

    Scrapy's own needs that page's response, and a link may have waited in the frontier since an earlier run.
    """

    policy = StrictOriginWhenCrossOriginPolicy()

    def process_request(self, request: Request) -> None:
        if (page := request.meta.get("referrer")) and (referrer := self.policy.referrer(page, request.url)):
            request.headers.setdefault("Referer", referrer)


class ConditionalMiddleware(Component):
    """Asks for a stored page only if it has changed."""

    def process_request(self, request: Request) -> None:
        number, frontier = request.meta.get("number"), self.spider.frontier
        # A 304 has no links, so a page is asked for whole until the frontier has read it.
        if number is not None and frontier["was_fetched"][number]:
            visit = self.spider.history.visits.get(frontier.urls[number])
            request.headers.update(visit.conditions if visit and visit.key else {})


class PolitenessMiddleware(Component):
    """Gives a request its site's proxy and time limit, and sets the site's next delay by the outcome."""

    async def process_request(self, request: Request) -> None:
        host = self.spider.hosts[site_of(request.url)]
        request.meta.setdefault("download_timeout", host.timeout)
        proxy = request.meta.setdefault("proxy", host.proxies.get(request.url.partition(":")[0]))
        # Behind a proxy no name is looked up.
        if host.delay and not host.server and not proxy:
            await self.spider.hosts.join_server(host)

    def process_response(self, request: Request, response: Response) -> Response:
        self.spider.hosts[site_of(request.url)].note_answer(Fetch.of(request.url, response))
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self.spider.hosts[site_of(request.url)].note_answer(self.spider.failed_fetch(request, exception))
