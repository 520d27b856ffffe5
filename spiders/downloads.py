"""The download handler, with what Scrapy's own lack: a guard on each connection, and TLS settings by site."""

import asyncio
import socket
import ssl
from base64 import b64encode
from contextlib import closing, suppress
from contextvars import ContextVar
from functools import cache, partial
from http.client import HTTPConnection, HTTPSConnection, IncompleteRead
from typing import Any

import aiohttp
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from yarl import URL

from kesou.spiders.component import Component
from kesou.spiders.failures import CONNECT_SECONDS, PrivateAddress, TooLarge, max_silence
from kesou.spiders.politeness import Host
from kesou.transforms.urls import is_private, site_of

MAX_HEADER_BYTES = 64 << 10

_MEDIA = (b"audio/", b"video/", b"font/")
# Python's choice, and then RSA key exchange, which browsers still offer and old Windows servers need.
_CIPHERS = "@SECLEVEL=2:ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:DHE+AES:kRSA+AESGCM:kRSA+AES:!aNULL:!aDSS:!AESCCM"
_LEGACY_SERVER_CONNECT = 0x4  # OpenSSL's option for a server that predates RFC 5746; `ssl` names it from Python 3.12
# The host that is being connected to; None if it is the user's proxy.
_peer: ContextVar[Host | None] = ContextVar("peer")


class GuardedHandler(Component):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._max_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        connector = aiohttp.TCPConnector(limit=0, resolver=aiohttp.ThreadedResolver(), socket_factory=_guarded_socket)
        session = partial(
            aiohttp.ClientSession,
            connector=connector,
            auto_decompress=False,
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
        )
        # Some sites redirect until their cookie comes back. Cookies last for one run.
        self._session = session(cookie_jar=aiohttp.CookieJar(unsafe=True, quote_cookie=False))
        # A page's request to another site is not lent the crawl's cookies.
        self._cross_site_session = session(cookie_jar=aiohttp.DummyCookieJar(), connector_owner=False)
        self._sloppy_sites: set[str] = set()

    async def download_request(self, request: Request) -> Response:
        site, session = site_of(request.url), request.meta.get("session")
        host, url = self.spider.hosts[site], URL(session.add_to(request.url) if session else request.url, encoded=True)
        _peer.set(None if request.meta.get("proxy") else host)
        # As in a browser, a public page cannot reach the local network. Fetching robots.txt has shown where a host is.
        page_host = self.spider.hosts[site_of(request.meta["referrer"])] if request.meta.get("is_cross_site") else host
        if host.is_private and not page_host.is_private:
            raise PrivateAddress
        tls = _tls_context(host.verifies_certificate) if url.scheme == "https" else None
        if site not in self._sloppy_sites:
            try:
                return await self._download(request, url, tls)
            except aiohttp.ClientResponseError as error:
                if isinstance(error, aiohttp.ClientHttpProxyError):
                    raise
                self._sloppy_sites.add(site)
                await asyncio.sleep(max(host.delay, host.crawl_delay))
        return await self._download_leniently(request, url, tls)

    async def _download(self, request: Request, url: URL, tls: ssl.SSLContext | None) -> Response:
        timeout, body = request.meta["download_timeout"], bytearray()
        async with self._session_for(request).request(
            request.method,
            url,
            data=request.body or None,
            headers=[(name.decode(), value.decode()) for name, values in request.headers.items() for value in values],
            proxy=request.meta.get("proxy"),
            ssl=tls or True,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(total=timeout, sock_connect=CONNECT_SECONDS, sock_read=max_silence(timeout)),
        ) as reply:
            headers = Headers(reply.raw_headers)
            if self._wants_body(request, headers):
                async for chunk in reply.content.iter_any():
                    self._append(body, chunk)
        # aiohttp can send back no bytes but UTF-8, and a cookie may be in GBK.
        if not all(map(bytes.isascii, headers.getlist("Set-Cookie"))):
            self._sloppy_sites.add(site_of(request.url))
            self._keep_cookies(request, headers, url)
        return _response(request, reply.status, headers, body)

    async def _download_leniently(self, request: Request, url: URL, tls: ssl.SSLContext | None) -> Response:
        """By the standard library's slower client, which like a browser reads past a repeated or short length."""
        timeout, body = request.meta["download_timeout"], bytearray()
        sent = {name.decode(): b", ".join(values).decode("latin-1") for name, values in request.headers.items()}
        jar = self._session_for(request).cookie_jar
        if cookies := "; ".join(f"{name}={one.value}" for name, one in jar.filter_cookies(url).items()):
            sent["Cookie"] = cookies.encode("latin-1", "replace").decode("latin-1")
        connection, target = _connection(url, request.meta.get("proxy"), tls, sent, max_silence(timeout))
        is_abandoned = False

        def exchange() -> tuple[int, Headers]:
            with closing(connection):
                if not request.meta.get("proxy"):
                    connection.sock = _connect(connection.host, connection.port, tls, max_silence(timeout))
                connection.request(request.method, target, request.body or None, sent)
                with connection.getresponse() as reply:
                    headers = Headers(reply.getheaders(), encoding="latin-1")
                    if self._wants_body(request, headers):
                        while not is_abandoned and (chunk := reply.read1(1 << 16)):
                            self._append(body, chunk)
                        if reply.length:
                            raise IncompleteRead(b"")
                    return reply.status, headers

        try:
            status, headers = await asyncio.wait_for(asyncio.to_thread(exchange), timeout)
        finally:
            is_abandoned = True
        self._keep_cookies(request, headers, url)
        return _response(request, status, headers, body)

    def _session_for(self, request: Request) -> aiohttp.ClientSession:
        return self._cross_site_session if request.meta.get("is_cross_site") else self._session

    def _keep_cookies(self, request: Request, headers: Headers, url: URL) -> None:
        """As Latin-1, in which the standard library's client sends them back byte for byte."""
        lines = [line.decode("latin-1") for line in headers.getlist("Set-Cookie")]
        self._session_for(request).cookie_jar.update_cookies_from_headers(lines, url)

    def _wants_body(self, request: Request, headers: Headers) -> bool:
        media_type, length = (headers.get("Content-Type") or b"").lower(), headers.get("Content-Length") or b""
        if media_type.startswith(_MEDIA) or (
            media_type.startswith(b"image/") and not request.meta.get("is_attachment")
        ):
            return False
        if length.isdigit() and float(length) > self._max_bytes:
            raise TooLarge
        return True

    def _append(self, body: bytearray, chunk: bytes) -> None:
        body += chunk
        if len(body) > self._max_bytes:
            raise TooLarge

    async def close(self) -> None:
        await self._cross_site_session.close()
        await self._session.close()


def _response(request: Request, status: int, headers: Headers, body: bytearray) -> Response:
    if not body:
        headers.pop("Content-Encoding", None)
    return responsetypes.from_args(headers=headers)(request.url, status=status, headers=headers, body=bytes(body))


@cache
def _tls_context(verifies: bool) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.set_ciphers(_CIPHERS)
    context.options |= _LEGACY_SERVER_CONNECT
    if not verifies:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _connection(
    url: URL, proxy: str | None, tls: ssl.SSLContext | None, headers: dict[str, str], timeout: float
) -> tuple[HTTPConnection, str]:
    """A connection that is not yet open, and the request's target. A proxy's password is added to `headers`."""
    peer = URL(proxy) if proxy else url
    address = peer.raw_host or "", peer.port
    connection = HTTPSConnection(*address, timeout=timeout, context=tls) if tls else HTTPConnection(*address, timeout)
    login = b64encode(f"{peer.user}:{peer.password or ''}".encode()).decode()
    credentials = {"Proxy-Authorization": f"Basic {login}"} if proxy and peer.user else {}
    if proxy and not tls:
        headers.update(credentials)
        return connection, str(url.with_fragment(None))
    if proxy:
        connection.set_tunnel(url.raw_host or "", url.port, credentials)
    return connection, url.raw_path_qs


def _connect(host: str, port: int, tls: ssl.SSLContext | None, timeout: float) -> socket.socket:
    *others, last = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)

    def attempt(address: tuple[Any, ...]) -> socket.socket:
        with _guarded_socket(address) as plain:
            plain.settimeout(CONNECT_SECONDS)
            plain.connect(address[4])
            plain.settimeout(timeout)
            return tls.wrap_socket(plain, server_hostname=host) if tls else plain.dup()

    for address in others:
        with suppress(OSError):
            return attempt(address)
    return attempt(last)


def _guarded_socket(address: tuple[Any, ...]) -> socket.socket:
    """This sees the address that is really connected to, whatever a name resolved to a moment earlier."""
    family, kind, protocol, _, (ip, *_) = address
    if is_private(ip) and (host := _peer.get()):
        if not host.may_be_private:
            raise PrivateAddress
        host.is_private = True
    return socket.socket(family, kind, protocol)
