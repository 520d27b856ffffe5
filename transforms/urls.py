"""One spelling for each address, so that a page is one page however it is linked to."""

import os
import re
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes, urlsplit

from ada_url import join_url

from kesou.storage.url_patterns import site_of as site_of
from kesou.user_files import decode_name

MAX_URL_LENGTH = 4096

_ABSOLUTE = ("http://", "https://")
_NAT64 = ip_network("64:ff9b::/96")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_CREDENTIALS = re.compile(r"^(https?://)[^/]*@")
_SESSION_NAME = r"jsessionid|phpsessid|aspsessionid\w*|asp\.net_sessionid|cfid|cftoken"
# These names also number lessons, subjects and schools. Only a long random value makes one a session.
_SESSION = (
    rf"(?:{_SESSION_NAME})=[^/;&?#\"'\s<>]*"
    r"|sess(?:ion_?)?id=(?=\d*[a-z])[\w.-]{16,}|sid=(?=\d*[a-z])[\da-z]{26,}"
)
# A session in the path is a parameter, as Java writes it, or a segment, as ASP.NET without cookies does.
_PATH_PARAMETER, _PATH_SEGMENT = rf";(?:{_SESSION})", r"/\((?:x\(1\))?(?:[a-z]\([\w-]{20,}\))+\)(?=/)"
_PATH_SESSION = re.compile(rf"(?i){_PATH_PARAMETER}|{_PATH_SEGMENT}")
_ANY_SESSION = re.compile(
    rf"(?i)(?:[?&]|&amp;)({_SESSION})|({_PATH_PARAMETER})|((?:/[\w.-]{{1,50}}){{0,5}}){_PATH_SEGMENT}"
)
_NOISE = re.compile(rf"(?i){_SESSION}|(?:utm_[a-z]+|spm|fbclid|gclid)=.*")
# A fragment that names a page of a single-page app. A bare `#/` is the app's own address.
_ROUTE = re.compile(r"(?:!/?|/)[^/]")


class Session(NamedTuple):
    """A session id as a site writes it into addresses."""

    parameter: str = ""  # in the query
    suffix: str = ""  # at the end of the path
    folder: str = ""  # the part of the path that precedes the segment
    segment: str = ""

    @classmethod
    def find(cls, text: str) -> "Session | None":
        """The first one in an address, or among a page's links."""
        if not (found := _ANY_SESSION.search(re.sub(r"//[^/\s\"']+", " ", text))):
            return None
        folder = found[3] or ""
        return cls(found[1] or "", found[2] or "", folder, "" if found[3] is None else found[0][len(folder) :])

    def add_to(self, url: str) -> str:
        address, _, query = url.partition("#")[0].partition("?")
        origin = "/".join(address.split("/")[:3])
        if address.lower().startswith(f"{origin}{self.folder}/".lower()):
            start = len(origin + self.folder)
            address = address[:start] + self.segment + address[start:]
        query = "&".join(filter(None, [query, self.parameter]))
        return address + self.suffix + f"?{query}" * bool(query)


def normalise_url(href: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """The address that a browser would request, without credentials, session id or a fragment that is no route.

    `base` is a normalised address and `encoding` that of the page with the link. None unless it is HTTP or HTTPS.
    """
    return Base(base or "about:blank", encoding).resolve(href)


class Base(dict[int, str]):
    """What a page's links are relative to, by where they start: 0 the page, 1 its folder, 2 the one above, -1 the root.

    Menus repeat on every page, so what is cached of a link is keyed by only as much of the base as matters.
    """

    def __init__(self, url: str, encoding: str) -> None:
        url = url.partition("#")[0]
        steps = url.partition("?")[0].split("/") if url.startswith(_ABSOLUTE) else []
        folders = ["/".join(steps[:depth]) + "/" for depth in range(len(steps) - 1, 2, -1)] or [url]
        super().__init__(enumerate([folders[-1], url, *folders], -1))
        self.encoding = encoding

    def __missing__(self, start: int) -> str:
        return self[-1]

    def resolve(self, href: str) -> str | None:
        return self.resolve_from(href)[1]

    def resolve_from(self, href: str) -> tuple[int, str | None]:
        """Where the link starts, and its normalised target."""
        if len(href) > MAX_URL_LENGTH:
            return -1, None
        start, rest, route = _split(href)
        url = _resolve(rest, self[start], self.encoding)
        return start, join_url(url, route) if route and url else url


def _split(href: str) -> tuple[int, str, str]:
    """Where a link starts, the rest of it, and its route."""
    href, _, fragment = href.strip().partition("#")
    href, route = href.rstrip(), f"#{fragment}" if fragment and _ROUTE.match(fragment) else ""
    if not href or href[0] == "?":
        return 0, href, route
    if href[0] == "/" or href.startswith(_ABSOLUTE):
        return -1, href, route
    ups = 0
    while href.startswith("../", 3 * ups):
        ups += 1
    return 1 + ups, href[3 * ups - 2 :] if ups else href, route


def typed_addresses(typed: str) -> list[str]:
    """The addresses that what a person typed may be stored under, likeliest first. An imported file's path will do."""
    if ":/" not in typed and os.path.isfile(typed):  # noqa: PTH113 - pathlib raises for a name that is too long
        return [Path(typed).resolve().as_uri()]
    urls = [typed] if ":/" in typed else [f"http://{typed}", f"https://{typed}"]
    # The query of a link on a GBK page is stored in GBK.
    spellings = [normalise_url(url, encoding=encoding) for encoding in ("utf-8", "gb18030") for url in urls]
    return list(dict.fromkeys(filter(None, [*spellings, typed])))


def host_name(site: str) -> str:
    return (urlsplit(f"//{site}").hostname or "").rstrip(".")


def is_private(host: str) -> bool:
    """Whether a literal address, or a name such as localhost, is private. No name is looked up."""
    try:
        address = ip_address(host)
    except ValueError:
        return host in ("localhost", "localhost.localdomain", "ip6-localhost") or host.endswith(".localhost")
    if isinstance(address, IPv6Address):
        translated = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return not address.is_global or address.is_multicast or address.is_reserved


@lru_cache(maxsize=1 << 16)
def _resolve(href: str, base: str, encoding: str) -> str | None:
    if not href.isascii() and not encoding.startswith("utf"):
        # Browsers escape a path as UTF-8, but a query in the page's own encoding.
        path, mark, query = href.partition("?")
        href = path + mark + _NOT_ASCII.sub(lambda c: quote(c[0], encoding=encoding, errors="xmlcharrefreplace"), query)
    try:
        url = join_url(base, href)
    except ValueError:
        return None
    if not url.startswith(_ABSOLUTE) or len(url) > MAX_URL_LENGTH:
        return None
    path, _, query = url.partition("?")
    if "@" in path:
        path = _CREDENTIALS.sub(r"\1", path)
    if ";" in path or "(" in path:
        path = _PATH_SESSION.sub("", path)
    if query:
        query = "&".join(pair for pair in _PATH_SESSION.sub("", query).split("&") if not _NOISE.fullmatch(pair))
    return f"{path}?{query}" if query else path


@lru_cache(1 << 12)
def step_name(step: str) -> str:
    """A step of an address as a person reads it. A drive that Windows filled may have GBK names."""
    return decode_name(unquote_to_bytes(step.removesuffix("!")))
