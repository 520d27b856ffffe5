"""Sitemaps, their indexes, RSS and Atom: lists of a site's pages."""

import re
import zlib
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

from lxml import etree

from kesou.transforms.reading.html.parsing import HtmlPage
from kesou.transforms.urls import normalise_url

# The limits of the sitemap protocol.
MAX_BYTES = 50 << 20
MAX_ENTRIES = 50_000

_ROOT = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF)[\s>]")
_DATES = ("lastmod", "updated", "pubDate")


class Entry(NamedTuple):
    url: str
    title: str = ""
    changed_at: float = 0  # seconds since 1970; 0 if it is not stated
    is_sitemap: bool = False


def advertised_feeds(page: HtmlPage) -> list[str]:
    nodes = page.tree.css('link[type="application/rss+xml"], link[type="application/atom+xml"], link[rel="sitemap"]')
    return [] if page.nofollow else [url for node in nodes if (url := page.resolve(node.attrs.sget("href")))]


def read_feed(body: bytes, url: str) -> list[Entry] | None:
    """None if it is no sitemap or feed."""
    if body.startswith(b"\x1f\x8b"):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_BYTES)
        except zlib.error:
            return None
    if body.startswith(b"http") and url.endswith((".txt", ".txt.gz")):
        lines = body.decode(errors="replace").split()[:MAX_ENTRIES]
        return [Entry(address) for line in lines if (address := normalise_url(line))]
    if not _ROOT.search(body[:2048]):
        return None
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True, remove_comments=True)
    try:
        root = etree.fromstring(body[:MAX_BYTES].lstrip(), parser)
    except etree.XMLSyntaxError:
        return None
    items = [] if root is None else list(root.iter("{*}url", "{*}sitemap", "{*}item", "{*}entry"))
    return [entry for item in items[:MAX_ENTRIES] if (entry := _entry(item, url))]


def _entry(item: Any, base: str) -> Entry | None:
    fields: dict[str, str] = {}
    for child in item.iterchildren("{*}*"):
        if child.get("rel", "alternate") == "alternate":
            fields.setdefault(child.tag.rpartition("}")[2], (child.get("href") or child.text or "").strip())
    address = fields.get("loc") or fields.get("link")
    if not address or not (url := normalise_url(address, base)):
        return None
    changed = next((fields[name] for name in _DATES if name in fields), "")
    return Entry(url, fields.get("title", "")[:200], _seconds(changed), item.tag.endswith("sitemap"))


def _seconds(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text) if text[:4].isdecimal() else parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return 0
