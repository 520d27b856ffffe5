"""A page's links: anchors, frames, embedded documents, and addresses that a script or a menu spells out."""

import re
from collections.abc import Iterator

import msgspec
from selectolax.lexbor import LexborNode

from kesou.transforms.reading.html_page import HtmlPage
from kesou.transforms.urls import normalise_url

MAX_LINKS = 10_000
MAX_ANCHOR_CHARACTERS = 200

_SOURCES = {"area": "href", "frame": "src", "iframe": "src", "embed": "src", "object": "data", "option": "value"}
_OTHERS = "area, frame, iframe, embed, object, option, [onclick], script:not([src])"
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


class Link(msgspec.Struct, gc=False):
    target: str
    anchor: str


def read_links(page: HtmlPage) -> list[Link]:
    """The links that may be followed, one for each target, in the page's order. Call it before the tree is changed."""
    return [Link(target, anchor) for target, (anchor, _) in link_elements(page).items()]


def link_elements(page: HtmlPage) -> dict[str, tuple[str, LexborNode | None]]:
    """For each target, its longest text and the element that has it."""
    links: dict[str, tuple[str, LexborNode | None]] = {}
    if forward := page.forwards_to or (not page.nofollow and page.refreshes_to):
        links[forward] = ("", None)
    if page.nofollow:
        return links
    base, encoding, own = page.base, page.encoding, page.url
    for node in page.tree.tags("a"):
        attributes = node.attributes
        href = attributes.get("href")
        if not href or href[0] == "#" or ("rel" in attributes and "nofollow" in (attributes["rel"] or "").lower()):
            continue
        target = normalise_url(href, base, encoding)
        if target is None and href[:11].lower() == "javascript:":
            target = page.resolve(next(_script_addresses(href), None))
        if target is None:
            continue
        anchor = " ".join(node.text().split())
        if not anchor or ("title" in attributes and anchor.endswith(("..", "…"))):
            anchor = _label(node) or anchor
        if (known := links.get(target)) is None:
            if len(links) > MAX_LINKS:
                break
        elif len(anchor) <= len(known[0]):
            continue
        links[target] = (anchor[:MAX_ANCHOR_CHARACTERS], node)
    for href, anchor, node in _other_links(page):
        if len(links) <= MAX_LINKS and (target := page.resolve(href)):
            links.setdefault(target, (" ".join(anchor.split())[:MAX_ANCHOR_CHARACTERS], node))
    links.pop(own, None)
    if len(links) > MAX_LINKS:
        links.popitem()
    return links


def _label(node: LexborNode) -> str:
    """What stands for a link's text when that is a picture, or is cut short."""
    label = node.attrs.sget("title") or node.attrs.sget("aria-label")
    if not label and node.first_child and (image := node.css_first("img[alt]")):
        label = image.attrs.sget("alt")
    return " ".join(label.split())


def _other_links(page: HtmlPage) -> Iterator[tuple[str, str, LexborNode]]:
    for node in page.tree.css(_OTHERS):
        tag, attributes = node.tag, node.attrs
        if tag == "script":
            if "json" not in attributes.sget("type"):
                yield from ((address, "", node) for address in _script_addresses(node.text()))
        elif "nofollow" in attributes.sget("rel").lower():
            continue
        elif tag in _SOURCES:
            address = attributes.sget(_SOURCES[tag])
            if tag == "option":
                if _ADDRESS.fullmatch(address):
                    yield address, node.text(), node
            elif tag not in ("embed", "object") or _DOCUMENT.search(address):
                yield address, attributes.sget("title") or attributes.sget("alt"), node
        else:
            for address in _script_addresses(attributes.sget("onclick")):
                yield address, node.text() or attributes.sget("value"), node


def _script_addresses(code: str) -> Iterator[str]:
    if "location" in code or "window.open" in code:
        yield from _NAVIGATION.findall(code)
    if _MENTIONS_PAGE.search(code):
        yield from (found for found in _LITERAL.findall(code.replace("\\/", "/")) if not found.endswith("="))
