"""A parsed HTML page, with what it tells a crawler: its base, its robots rules and where it forwards to."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import turbohtml
from turbohtml import Element

from kesou.storage.headers import header
from kesou.transforms.reading.html import cms
from kesou.transforms.urls import Base
from kesou.user_files import charset_of, decode

ROBOT_NAME = "kesou"
MAX_DEPTH = 400


class ForwardRules(NamedTuple):
    """A page only forwards if it says no more than "redirecting, please wait". These are the most that it has."""

    characters: int = 120
    size: int = 16_000  # in bytes, if it forwards by script
    seconds: int = 10  # before its refresh


FORWARD = ForwardRules()


_REFERRING_TAGS = ("area", "frame", "iframe", "embed", "object", "option")
_parse = partial(turbohtml.parse, positions=False, allow_declarative_shadow_roots=False)
_NESTING_BLOCKS = ("div", "center", "ul", "blockquote")
_NESTING_TAG = re.compile(rf"<(/?)(font|span|b|strong|i|em|u|{'|'.join(_NESTING_BLOCKS)})(?=[\s>])[^<>]*>", re.I)
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;, ]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)
_SCRIPT_FORWARD = re.compile(
    r"""\b(?:location(?:\.href)?\s*=|(?:location\.(?:replace|assign)|window\.navigate)\s*\()\s*\\?["']([^"'\\]+)\\?["'](?!\s*\+)"""
)
_VALUED_RULES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")


@dataclass(slots=True)
class HtmlPage:
    tree: turbohtml.Document
    url: str
    base: Base
    encoding: str
    noindex: bool = False
    nofollow: bool = False
    # Where a page leads that is only a script or a meta refresh.
    forwards_to: str | None = None
    # Where a refresh leads, whether or not the page has content of its own.
    refreshes_to: str | None = None
    # The `meta` elements, by lower-case name.
    metadata: dict[str, str] = field(default_factory=dict)
    # The code of the inline scripts, and the addresses of the others.
    scripts: list[str] = field(default_factory=list)
    script_sources: list[str] = field(default_factory=list)
    # The elements other than `a` that may name an address.
    referrers: list[Element] = field(default_factory=list)
    has_datastore: bool = False
    # The texts of scripts, menus and fields, which are in the page's file and not in its layout.
    unshown: list[str] = field(default_factory=list)

    @property
    def body(self) -> Element | None:
        """None for a page of frames."""
        return self.tree.find("body")

    @property
    def title(self) -> str:
        # Stray text before the head pushes the title into the body.
        return next((node.text.strip() for node in self.tree.find_all("title") if node.closest("svg") is None), "")

    def resolve(self, href: str | None) -> str | None:
        return self.base.resolve(href) if href else None


def parse_html(body: bytes, url: str, headers: bytes = b"") -> HtmlPage:
    """The server's charset is not used: it is often a default, such as ISO-8859-1, that any bytes fit."""
    encoding = charset_of(body)
    text = decode(body, encoding)
    # A search from the end is several times as fast.
    if has_datastore := body.rfind(b"</datastore>") >= 0:
        text = cms.DATASTORE.sub(lambda store: store[1].replace("<![CDATA[", "").replace("]]>", ""), text)
    page = HtmlPage(parse_tree(text), url, Base(url, encoding), encoding, has_datastore=has_datastore)
    # The parser indexes elements by tag, so each of these searches is nearly free.
    tree = page.tree
    if base := next(filter(None, (page.resolve(node.attr("href")) for node in tree.find_all("base"))), None):
        page.base = Base(base, encoding)
    rules = header_rules(headers)
    refresh = _REFRESH.match(header(headers, b"refresh").decode("latin-1")) if headers else None
    for node in tree.find_all("meta"):
        if content := node.attr("content"):
            name = (node.attr("name") or node.attr("property") or node.attr("itemprop") or "").lower()
            if name in ("robots", ROBOT_NAME):
                rules |= _rules(content)
            elif name:
                page.metadata.setdefault(name, content.strip())
            elif (node.attr("http-equiv") or "").lower() == "refresh" and node.closest("noscript") is None:
                refresh = refresh or _REFRESH.match(content)
    for node in tree.find_all("script"):
        if source := node.attr("src"):
            page.script_sources.append(source)
        elif not (script_type := node.attr("type") or "").startswith("math/tex"):
            page.unshown.append(code := node.text)
            if "json" not in script_type:
                page.scripts.append(code)
    page.unshown += [
        f"{node.attr('value') or ''} {node.text}" for tag in ("option", "textarea") for node in tree.find_all(tag)
    ]
    tagged = (node for tag in _REFERRING_TAGS for node in tree.find_all(tag))
    page.referrers = list(dict.fromkeys([*tree.select(f"[onclick], [{cms.PLAYER_ATTRIBUTE}]"), *tagged]))
    page.noindex, page.nofollow = "noindex" in rules, "nofollow" in rules
    page.refreshes_to = page.resolve(refresh[2]) if refresh else None

    target = page.refreshes_to if refresh and int(refresh[1]) <= FORWARD.seconds else None
    if not target and len(body) <= FORWARD.size and "location" in text and _is_stub(page):
        target = _script_target(page)
    if target and target != url and _is_stub(page):
        page.forwards_to = target
    return page


def parse_tree(markup: str) -> turbohtml.Document:
    """Past a depth of 512 the parser takes content out of its elements. Old pages get there by tags left open."""
    tree = _parse(markup)
    sample = (node for tag in ("font", "div", "p", "br") for node in tree.find_all(tag)[::-100])
    if not any(len(list(node.ancestors)) > MAX_DEPTH for node in sample):
        return tree
    left_open = Counter[str]()
    for is_closing, name in _NESTING_TAG.findall(markup):
        left_open[name.lower()] += -1 if is_closing else 1
    dropped = {name: "<br>" * (name in _NESTING_BLOCKS) for name, count in left_open.items() if count > MAX_DEPTH / 10}
    return _parse(_NESTING_TAG.sub(lambda tag: dropped.get(tag[2].lower(), tag[0]), markup))


def header_rules(headers: bytes) -> set[str]:
    """The rules of `X-Robots-Tag` that are addressed to all robots or to this one."""
    rules: set[str] = set()
    for line in re.findall(rb"(?im)^x-robots-tag:([^\r\n]*)", headers or b""):
        applies = True
        for rule in line.decode("latin-1").lower().split(","):
            robot, colon, rest = rule.partition(":")
            if colon and robot.strip() not in _VALUED_RULES:
                applies, rule = robot.strip() in (ROBOT_NAME, "*"), rest
            if applies:
                rules |= _rules(rule)
    return rules


def _rules(text: str) -> set[str]:
    words = set(re.split(r"[\s,;]+", re.sub(r":\s+", ":", text.lower())))
    return words | {"noindex", "nofollow"} if "none" in words else words


def _script_target(page: HtmlPage) -> str | None:
    """The last literal target: earlier ones are usually for phones and old browsers."""
    scripts = "\n".join([(page.body and page.body.attr("onload")) or "", *page.scripts])
    # A function runs only if something calls it, and a button's handler is not a forward.
    for name in re.findall(r"function\s+(\w+)", scripts):
        if len(re.findall(rf"\b{name}\b", scripts)) == 1:
            scripts = re.sub(rf"function\s+{name}\b[^}}]*", "", scripts)
    targets = _SCRIPT_FORWARD.findall(scripts)
    return page.resolve(targets[-1]) if targets else None


def _is_stub(page: HtmlPage) -> bool:
    if (body := page.body) is None or len(body.find_all("a", href=True, limit=3)) > 2:
        return False
    unseen = sum(len("".join(node.text.split())) for node in body.select("script, style, noscript, a"))
    return len("".join(body.text.split())) - unseen <= FORWARD.characters
