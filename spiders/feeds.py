"""Sitemaps, their indexes, RSS and Atom: lists of a site's pages."""

import re
import zlib
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from html import escape
from html.entities import html5
from typing import Any, NamedTuple

from lxml import etree

from kesou.transforms.reading.html.parsing import HtmlPage
from kesou.transforms.urls import normalise_url
from kesou.user_files import decode

# The limits of the sitemap protocol.
MAX_BYTES = 50 << 20
MAX_ENTRIES = 50_000

_ROOT = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF)[\s>]")
_FIRST_ADDRESS = re.compile(rb"\W*https?://")
# CDATA, which is left alone; the declaration, control characters, and any & that begins no reference of XML's own.
_SLOPPY = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<\?xml\s[^<>]*>|[\x00-\x08\x0b\x0c\x0e-\x1f]"
    r"|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)(?:\w+;)?",
    re.S,
)
_DATES = ("lastmod", "updated", "pubDate", "date")


class Entry(NamedTuple):
    url: str
    title: str = ""
    changed_at: float = 0  # seconds since 1970; 0 if it is not stated
    is_sitemap: bool = False


def advertised_feeds(page: HtmlPage) -> list[str]:
    nodes = page.tree.select('link[type="application/rss+xml"], link[type="application/atom+xml"], link[rel="sitemap"]')
    return [] if page.nofollow else [url for node in nodes if (url := page.resolve(node.attr("href")))]


def read_feed(body: bytes, url: str) -> list[Entry] | None:
    """None if it is no sitemap or feed."""
    if body.startswith(b"\x1f\x8b"):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_BYTES)
        except zlib.error:
            return None
    head = body[:4096].replace(b"\0", b"")
    if url.endswith((".txt", ".txt.gz")) and _FIRST_ADDRESS.match(head):
        lines = decode(body[:MAX_BYTES]).split()[:MAX_ENTRIES]
        return [Entry(address) for line in lines if (address := normalise_url(line))]
    if not _ROOT.search(head):
        return None
    text = _SLOPPY.sub(_well_formed, decode(body[:MAX_BYTES]))
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True, remove_comments=True)
    try:
        root = etree.fromstring(text[text.find("<") :], parser, base_url=url)
    except etree.XMLSyntaxError:
        return None
    items = [] if root is None else list(root.iter("{*}url", "{*}sitemap", "{*}item", "{*}entry"))
    return [entry for item in items[:MAX_ENTRIES] if (entry := _entry(item, url))]


def _well_formed(match: re.Match[str]) -> str:
    """After one fault the parser drops every later `&amp;`, so faults are mended first."""
    found = match[0]
    if found[0] == "&":
        return escape(html5.get(found[1:], found) if found[-1] == ";" else found)
    return found if found.startswith("<![") else ""


def _entry(item: Any, base: str) -> Entry | None:
    fields: dict[str, str] = {}
    for child in item.iterchildren("{*}*"):
        if child.get("rel", "alternate") == "alternate":
            name, value = child.tag.rpartition("}")[2], (child.get("href") or child.text or "").strip()
            if value and (name in ("loc", "link") or (name == "guid" and value.startswith("http"))):
                value = normalise_url(value, normalise_url(child.base or base)) or ""
            elif name == "guid":
                continue
            fields[name] = fields.get(name) or value
    if not (url := fields.get("loc") or fields.get("link") or fields.get("guid")):
        return None
    changed = next((fields[name] for name in _DATES if name in fields), "")
    return Entry(url, fields.get("title", "")[:200], _seconds(changed), item.tag.endswith("sitemap"))


def _seconds(text: str) -> float:
    # A sitemap may give only the year, or the year and month.
    text += "-01-01"[len(text) - 4 :] if len(text) in (4, 7) else ""
    try:
        moment = datetime.fromisoformat(text) if text[:4].isdecimal() else parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return 0
