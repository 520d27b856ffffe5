"""The downloader middlewares."""

from collections import Counter

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.referer import StrictOriginWhenCrossOriginPolicy

from kesou.spiders.component import Component
from kesou.spiders.fetch import Fetch
from kesou.storage.headers import REDIRECTS
from kesou.storage.reasons import Reason
from kesou.transforms.reading.html.challenges import obstacle
from kesou.transforms.urls import Session, site_of

# A site that writes a session into its links does so on its first pages.
PAGES_SEARCHED = 3
BYTES_SEARCHED = 100_000
MAX_SESSION_TRIES = 2
# Challenges in a row after which a site is left until the next run.
MAX_CHALLENGES = 5


class RefererMiddleware(Component):
    """Names the page on which an address was found, by the default policy of browsers.

    Scrapy's own needs that page's response, and a link may have waited in the frontier since an earlier run.
    """

    policy = StrictOriginWhenCrossOriginPolicy()

    def process_request(self, request: Request) -> None:
        if page := request.meta.get("referrer"):
            page, is_same_origin = page.partition("#")[0], page.split("/", 3)[:3] == request.url.split("/", 3)[:3]
            # The policy parses three addresses, which nearly all requests can do without.
            if referrer := page if is_same_origin else self.policy.referrer(page, request.url):
                request.headers.setdefault("Referer", referrer)


class ConditionalMiddleware(Component):
    """Asks for a stored page only if it has changed."""

    def process_request(self, request: Request) -> None:
        number, frontier = request.meta.get("number"), self.spider.frontier
        # A 304 has no links, so a page is asked for whole until the frontier has read all of it.
        if number is not None and frontier["was_fetched"][number] and number not in frontier.unreached:
            visit = self.spider.history.visits.get(frontier.urls[number])
            request.headers.update(visit.conditions if visit and visit.key else {})


class SessionMiddleware(Component):
    """Gives back the session id that a site keeps in its addresses. The page is still known by its address without.

    One that a redirect hands out is sent from then on. One that links carry is sent once a page is refused without it.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._sessions: dict[str, Session] = {}
        self._linked: dict[str, Session] = {}
        self._pages_searched: Counter[str] = Counter()

    def process_request(self, request: Request) -> None:
        is_anonymous = "robots_of" in request.meta or request.meta.get("is_cross_site")
        request.meta["session"] = None if is_anonymous else self._sessions.get(site_of(request.url))

    def process_response(self, request: Request, response: Response) -> Response | Request:
        site, tries = site_of(request.url), request.meta.get("session_tries", 0)
        again = False
        if response.status in REDIRECTS:
            target, location = Fetch.of(request.url, response).location, response.headers.get("Location") or b""
            if target and (session := Session.find(location.decode("latin-1"))):
                self._sessions[site_of(target)], again = session, target == request.url.partition("#")[0]
        elif response.status in (400, 401, 403, 440) and site in self._linked and not request.meta.get("session"):
            self._sessions[site], again = self._linked[site], True
        elif response.status == 200 and self._pages_searched[site] < PAGES_SEARCHED:
            self._pages_searched[site] += 1
            if session := Session.find(response.body[:BYTES_SEARCHED].decode("ascii", "replace")):
                self._linked[site] = session
        if again and tries < MAX_SESSION_TRIES:
            return request.replace(meta=request.meta | {"session_tries": tries + 1})
        return response


class ChallengeMiddleware(Component):
    """Puts what it finds in `meta["obstacle"]`, which becomes the fetch's error."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._in_a_row: Counter[str] = Counter()

    def process_response(self, request: Request, response: Response) -> Response:
        site, found = site_of(request.url), obstacle(response.status, response.headers.to_string(), response.body)
        request.meta["obstacle"] = found and found.of(response.status)
        self._in_a_row[site] = self._in_a_row[site] + 1 if found == Reason.CHALLENGE else 0
        if self._in_a_row[site] >= MAX_CHALLENGES:
            self.spider.hosts[site].put_off = request.meta["obstacle"]
        return response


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
        # Only a failure's headers matter, and copying them costs more than the rest of this.
        fetch = Fetch(request.url, response.status)
        fetch = Fetch.of(request.url, response) if fetch.is_transient else fetch
        self.spider.hosts[site_of(request.url)].note_answer(fetch)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self.spider.hosts[site_of(request.url)].note_answer(self.spider.failed_fetch(request, exception))
