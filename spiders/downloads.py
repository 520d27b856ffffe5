"""The download handler, with what Scrapy's own lack: a guard on each connection, and TLS settings by site."""

import os
import re
import socket
import ssl
from contextvars import ContextVar
from typing import Any

import aiohttp
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DecompressionError, IgnoreRequest
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from yarl import URL

from kesou.spiders.items import Component
from kesou.spiders.scope import PRIVATE
from kesou.transforms.urls import is_private, site_of

CONNECT_SECONDS = 20
MAX_HEADER_BYTES = 64 << 10
DROPPED = "dropped by a middleware"

_MEDIA = ("image/", "audio/", "video/", "font/")
_OLD_TLS = re.compile("PROTOCOL|VERSION|HANDSHAKE|LEGACY|TOO_SMALL|CIPHER")
_may_be_private: ContextVar[bool] = ContextVar("may_be_private", default=False)


class TooLarge(Exception):
    """The body passed `crawl.max_megabytes`."""


class GuardedHandler(Component):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._max_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        connector = aiohttp.TCPConnector(limit=0, resolver=aiohttp.ThreadedResolver(), socket_factory=_guarded_socket)
        self._session = aiohttp.ClientSession(
            connector=connector,
            # Some sites redirect until their cookie comes back. Cookies last for one run.
            cookie_jar=aiohttp.CookieJar(unsafe=True, quote_cookie=False),
            auto_decompress=False,
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
        )

    async def download_request(self, request: Request) -> Response:
        host, proxy = self.spider.hosts[site_of(request.url)], request.meta.get("proxy")
        timeout = request.meta["download_timeout"]
        _may_be_private.set(host.may_be_private or proxy is not None)
        async with self._session.request(
            request.method,
            URL(request.url, encoded=True),
            data=request.body or None,
            headers=[(name.decode(), value.decode()) for name, values in request.headers.items() for value in values],
            proxy=proxy,
            ssl=host.verifies_certificate,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(total=timeout, sock_connect=CONNECT_SECONDS, sock_read=_max_silence(timeout)),
        ) as reply:
            body = b"" if reply.content_type.startswith(_MEDIA) else await self._read(reply)
        headers = Headers(reply.raw_headers)
        if not body:
            headers.pop("Content-Encoding", None)
        return responsetypes.from_args(headers=headers)(request.url, status=reply.status, headers=headers, body=body)

    async def _read(self, reply: aiohttp.ClientResponse) -> bytes:
        if (reply.content_length or 0) > self._max_bytes:
            raise TooLarge
        chunks, size = [], 0
        async for chunk in reply.content.iter_any():
            chunks.append(chunk)
            if (size := size + len(chunk)) > self._max_bytes:
                raise TooLarge
        return b"".join(chunks)

    async def close(self) -> None:
        await self._session.close()


def _max_silence(timeout: float) -> float:
    """How long a server may stay silent. The whole time is for large files that keep coming."""
    return max(timeout / 4, 30)


def _guarded_socket(address: tuple[Any, ...]) -> socket.socket:
    """This sees the address that is really connected to, whatever a name resolved to a moment earlier."""
    family, kind, protocol, _, (ip, *_) = address
    if is_private(ip) and not _may_be_private.get():
        raise OSError(PRIVATE)
    return socket.socket(family, kind, protocol)


def explain(error: BaseException, timeout: float, megabytes: float) -> str:
    """A failed download's cause in a few words. The `sites` view chooses its advice by them."""
    cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
    match error:
        case aiohttp.ClientConnectorCertificateError(certificate_error=fault):
            return f"certificate not accepted: {getattr(fault, 'verify_message', fault)}"
        case _ if PRIVATE in str(cause):
            return PRIVATE
        case aiohttp.ClientHttpProxyError():
            return f"the proxy answered HTTP {error.status}"
        case aiohttp.ClientProxyConnectionError():
            return "cannot connect to the proxy"
        case _ if isinstance(cause, ssl.SSLError):
            reason = str(getattr(cause, "reason", None) or "no reason given")
            is_old = _OLD_TLS.search(reason) and reason != "WRONG_VERSION_NUMBER"
            return f"TLS failed{': the site offers only TLS older than 1.2, or weak ciphers' * bool(is_old)} ({reason})"
        case aiohttp.ClientConnectorDNSError():
            return "host name not found"
        case aiohttp.ConnectionTimeoutError():
            return f"timed out connecting, after {CONNECT_SECONDS} s"
        case aiohttp.SocketTimeoutError():
            return f"timed out: silent for {_max_silence(timeout):g} s"
        case TimeoutError():
            return f"timed out after {timeout:g} s"
        case aiohttp.ClientConnectorError():
            if error.ssl and isinstance(cause, ConnectionResetError):
                return "TLS failed or the site hung up while connecting: it may offer only TLS older than 1.2"
            return f"cannot connect: {os.strerror(error.errno).lower() if error.errno else 'no route'}"
        case _ if isinstance(error, TooLarge) or "DOWNLOAD_MAXSIZE" in str(error):
            return f"larger than {megabytes:g} MB"
        case IgnoreRequest():
            return DROPPED + f": {error}" * bool(str(error))
        case DecompressionError():
            return "undecodable compressed body"
        case aiohttp.ClientPayloadError() | aiohttp.ClientConnectionError():
            return "the connection broke before the answer was complete"
        case aiohttp.ClientError():
            return f"no valid HTTP answer ({type(error).__name__})"
    return f"the request failed with {error!r}"
