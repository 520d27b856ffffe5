"""Answering a browser tab's requests with the crawl's downloads.

Chromium is handed each answer as it came, preflights and redirects included, so it enforces the same-origin policy
itself. That takes the DevTools protocol: Playwright's routes grant every preflight and add CORS headers to answers.
"""

import re
import time
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from kesou.spiders.fetch import Fetch
from kesou.transforms.urls import normalise_url, site_of

if TYPE_CHECKING:
    from playwright.async_api import CDPSession

# For loading a page, and for each turn of its pager.
MAX_REQUESTS = 100

_DOWNLOADED = ("Script", "XHR", "Fetch", "Preflight")
# The crawl sets these itself.
_OWN_HEADERS = ("cookie", "user-agent", "referer", "host", "accept-encoding", "content-length", "sec-", "if-")
_KEPT_HEADERS = re.compile(rb"(?im)^(content-type|(?:access-control|cross-origin|x)-[a-z-]+): *([ -~]*)")

# Takes the URL, method, headers and body. A request that is refused or fails gives a fetch with an error.
Download = Callable[[str, str, dict[str, str], bytes], Awaitable[Fetch]]


class Interceptor:
    def __init__(self, session: "CDPSession", page: Fetch, download: Download, cookies: set[str]) -> None:
        """`cookies` holds the NAME=VALUE pairs that servers have given to pages of this site, and is added to."""
        self._session, self.page, self._download, self._cookies = session, page, download, cookies
        self.leads_to: list[str] = []  # where its scripts tried to send the visitor
        self.failures: list[Fetch] = []
        self.may_submit = False  # one form, while a pager is clicked
        self.has_submitted = False
        self.requests = self.pending = 0
        self.active_at = 0.0
        self._main_frame: str | None = None

    async def start(self) -> None:
        self._session.on("Fetch.requestPaused", self._resume)
        await self._session.send("Fetch.enable")

    async def _resume(self, event: dict[str, Any]) -> None:
        from playwright.async_api import Error

        self.pending += 1
        try:
            answer, request = await self._answer(event), {"requestId": event["requestId"]}
            # The tab may have closed while the download was on its way.
            with suppress(Error):
                if answer:
                    await self._session.send("Fetch.fulfillRequest", request | self._response(answer))
                else:
                    await self._session.send("Fetch.failRequest", request | {"errorReason": "Failed"})
        finally:
            self.pending -= 1

    async def _answer(self, event: dict[str, Any]) -> Fetch | None:
        request, kind = event["request"], event["resourceType"]
        url, method = normalise_url(request["url"] + request.get("urlFragment", "")), request["method"]
        headers = {name.lower(): value for name, value in request["headers"].items()}
        is_own = site_of(url or "") == site_of(self.page.url)
        if kind == "Document" and not self._main_frame:
            self._main_frame, label = event["frameId"], self.page.content_type or "text/html"
            return replace(self.page, status=200, headers=f"Content-Type: {label}".encode("latin-1"))
        if kind == "Document" and event["frameId"] == self._main_frame:
            if not (is_own and ("redirectedRequestId" in event or (self.may_submit and method == "POST"))):
                if url and method == "GET":
                    self.leads_to.append(url)
                # With no content to show, the browser stays on the page.
                return Fetch(request["url"], 204)
            self.may_submit, self.has_submitted = False, True
        elif kind == "Stylesheet":
            # An app may wait for its styles, and give up if they fail.
            return Fetch(request["url"], 200, headers=b"Content-Type: text/css\nAccess-Control-Allow-Origin: *")
        elif kind not in _DOWNLOADED or headers.get("access-control-request-method", method) not in ("GET", "POST"):
            return None
        self.requests += 1
        if not url or self.requests > MAX_REQUESTS:
            return None
        body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
        # The address goes as the script wrote it, since an API may need a parameter that looks like a session.
        address = request["url"] if site_of(request["url"]) == site_of(url) else url
        fetch = await self._download(address, method, self._sent_headers(headers, is_own), body)
        self.active_at = time.monotonic()
        if fetch.error or fetch.is_transient:
            self.failures.append(fetch)
        return None if fetch.error else fetch

    def _sent_headers(self, headers: dict[str, str], is_own: bool) -> dict[str, str]:
        """The page's own site gets the crawl's cookies, and another gets those that Chromium chose.

        A cookie that a script made is never sent, so no challenge is passed by accident.
        """
        sent = {name.title(): value for name, value in headers.items() if not name.startswith(_OWN_HEADERS)}
        cookies = [pair for pair in headers.get("cookie", "").split("; ") if pair in self._cookies]
        return sent | {"Cookie": "; ".join(cookies)} if cookies and not is_own else sent

    def _response(self, fetch: Fetch) -> dict[str, Any]:
        self._cookies.update(line.partition(";")[0].strip() for line in fetch.cookies)
        headers = [(name.decode(), value.decode()) for name, value in _KEPT_HEADERS.findall(fetch.headers)]
        headers += [("Set-Cookie", line) for line in fetch.cookies]
        if fetch.location:
            headers.append(("Location", fetch.location))
        return {
            "responseCode": fetch.status,
            "responsePhrase": "-",  # Chromium refuses a status for which it knows none
            "responseHeaders": [{"name": name, "value": value} for name, value in headers],
            "body": b64encode(fetch.body).decode(),
        }
