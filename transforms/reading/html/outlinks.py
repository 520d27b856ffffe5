"""A page's links: anchors, frames, embedded documents, and addresses that a script or a menu spells out."""

import re
from collections.abc import Iterator

import msgspec
from selectolax.lexbor import LexborNode

from kesou.transforms.reading.html.parsing import HtmlPage
from kesou.transforms.urls import link_resolver

MAX_LINKS = 10_000
MAX_ANCHOR_CHARACTERS = 200

_SOURCES = {"area": "href", "frame": "src", "iframe": "src", "embed": "src", "object": "data", "option": "value"}
# The parser matches `:is` in half the time of a plain list.
_OTHERS = ":is(area, frame, iframe, embed, object, option, [onclick], script:not([src]))"
_PAGE_SUFFIX = r"\.(?:s?html?|aspx?|jsp|php|do|action|pdf|docx?|pptx?|xlsx?)"
_ADDRESS = re.compile(rf"(?:https?://|\.{{0,2}}/)\S+|[^\s?]+{_PAGE_SUFFIX}(?:\?\S*)?", re.I)
_DOCUMENT = re.compile(r"\.(?:pdf|docx?|pptx?|xlsx?)$", re.I)
# Only whole literals count: one that is joined to a variable is half an address.
_NAVIGATION = re.compile(
    r"""(?:location(?:\.href)?\s*=|(?:location\.replace|location\.assign|window\.open)\s*\()"""
    r"""\s*\\?["']([^"'\\\s<>+]+)\\?["'](?!\s*\+)"""
)
_LITERAL = re.compile(rf"""["']([^"'\s<>+\\{{}}*$]{{1,300}}?{_PAGE_SUFFIX}(?:\?[^"'\s<>+\\{{}}]*)?)\\?["'](?!\s*\+)""")
_MENTIONS_PAGE = re.compile(rf"""{_PAGE_SUFFIX}["'?\\]""")
_LOADS_SCRIPT = re.compile(r"""(?:<|%3C|createElement\(["'])script""")


class Link(msgspec.Struct, gc=False):
    target: str
    anchor: str


def read_links(page: HtmlPage) -> list[Link]:
    """The links that may be followed, in the page's order: one for each target, with its longest text.

    Call it before the tree is changed.
    """
    anchors: dict[str, str] = {}
    if forward := page.forwards_to or (not page.nofollow and page.refreshes_to):
        anchors[forward] = ""
    if not page.nofollow:
        _add_anchors(page, anchors)
        for href, text in _other_links(page):
            if len(anchors) <= MAX_LINKS and (target := page.resolve(href)):
                anchors.setdefault(target, " ".join(text.split())[:MAX_ANCHOR_CHARACTERS])
    anchors.pop(page.url, None)
    return list(map(Link, anchors, anchors.values()))[:MAX_LINKS]


def _add_anchors(page: HtmlPage, anchors: dict[str, str]) -> None:
    resolve = link_resolver(page.base, page.encoding)
    for node in page.tree.tags("a"):
        attributes = node.attributes
        href = attributes.get("href")
        if not href or href[0] == "#" or ("rel" in attributes and "nofollow" in (attributes["rel"] or "").lower()):
            continue
        target = resolve(href)
        if target is None and href[:11].lower() == "javascript:":
            target = page.resolve(next(_script_addresses(href), None))
        if target is None:
            continue
        text = " ".join(node.text().split())
        if not text or ("title" in attributes and text.endswith(("..", "…"))):
            text = _label(node) or text
        if target not in anchors or len(text) > len(anchors[target]):
            anchors[target] = text[:MAX_ANCHOR_CHARACTERS]
            if len(anchors) > MAX_LINKS:
                return


def _label(node: LexborNode) -> str:
    """What stands for a link's text when that is a picture, or is cut short."""
    label = node.attrs.sget("title") or node.attrs.sget("aria-label")
    if not label and node.first_child and (image := node.css_first("img[alt]")):
        label = image.attrs.sget("alt")
    return " ".join(label.split())


def _other_links(page: HtmlPage) -> Iterator[tuple[str, str]]:
    for node in page.tree.css(_OTHERS):
        tag, attributes = node.tag, node.attrs
        if tag == "script":
            if "json" not in attributes.sget("type"):
                yield from ((address, "") for address in _script_addresses(node.text()))
        elif "nofollow" in attributes.sget("rel").lower():
            continue
        elif tag in _SOURCES:
            address = attributes.sget(_SOURCES[tag])
            if tag == "option":
                if _ADDRESS.fullmatch(address):
                    yield address, node.text()
            elif tag not in ("embed", "object") or _DOCUMENT.search(address):
                yield address, attributes.sget("title") or attributes.sget("alt")
        else:
            for address in _script_addresses(attributes.sget("onclick")):
                yield address, node.text() or attributes.sget("value")


def _script_addresses(code: str) -> Iterator[str]:
    if "location" in code or "window.open" in code:
        yield from _NAVIGATION.findall(code)
    # A script that loads another, as visitor counters do, names no page.
    if _MENTIONS_PAGE.search(code) and not _LOADS_SCRIPT.search(code):
        yield from (found for found in _LITERAL.findall(code.replace("\\/", "/")) if not found.endswith("="))
