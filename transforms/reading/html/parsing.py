"""A parsed HTML page, with what it tells a crawler: its base, its robots rules and where it forwards to."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from kesou.storage.headers import header
from kesou.transforms.urls import normalise_url

ROBOT_NAME = "kesou"
# A page that forwards is a stub only if it says no more than "redirecting, please wait".
MAX_STUB_CHARACTERS = 120
MAX_STUB_BYTES = 16_000
MAX_STUB_SECONDS = 10

_DIRECTIONS = 'base[href], link[rel="canonical" i], meta[name="robots" i], meta[name="kesou" i], meta[http-equiv]'
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;, ]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)
_SCRIPT_FORWARD = re.compile(
    r"""\b(?:location(?:\.href)?\s*=|(?:location\.(?:replace|assign)|window\.navigate)\s*\()\s*\\?["']([^"'\\]+)\\?["'](?!\s*\+)"""
)
_VALUED_RULES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")


@dataclass(slots=True)
class HtmlPage:
    tree: LexborHTMLParser
    url: str
    base: str
    encoding: str
    noindex: bool = False
    nofollow: bool = False
    canonical: str | None = None
    # Where a page leads that is only a script or a meta refresh.
    forwards_to: str | None = None
    # Where a refresh leads, whether or not the page has content of its own.
    refreshes_to: str | None = None

    def resolve(self, href: str | None) -> str | None:
        return normalise_url(href, self.base, self.encoding) if href else None


def parse_html(body: bytes, content_type: str, url: str, headers: bytes = b"") -> HtmlPage:
    encoding, text = html_to_unicode(content_type, body, url=url)
    page = HtmlPage(LexborHTMLParser(text), url, url, encoding)
    rules = header_rules(headers)
    refresh = _REFRESH.match(header(headers, b"refresh").decode("latin-1"))
    base = canonical = None
    for node in page.tree.css(_DIRECTIONS):
        attributes = node.attrs
        if node.tag == "base":
            base = base or normalise_url(attributes.sget("href"), url, encoding)
        elif node.tag == "link":
            canonical = canonical or attributes.sget("href")
        elif attributes.sget("name").lower() in ("robots", ROBOT_NAME):
            rules |= _rules(attributes.sget("content"))
        elif attributes.sget("http-equiv").lower() == "refresh" and not _is_in_noscript(node):
            refresh = refresh or _REFRESH.match(attributes.sget("content"))
    page.base = base or url
    page.noindex, page.nofollow = "noindex" in rules, "nofollow" in rules
    page.canonical = page.resolve(canonical)
    page.refreshes_to = page.resolve(refresh[2]) if refresh else None

    target = page.refreshes_to if refresh and int(refresh[1]) <= MAX_STUB_SECONDS else None
    if not target and len(body) <= MAX_STUB_BYTES and "location" in text:
        target = _script_target(page)
    if target and target != url and _is_stub(page.tree):
        page.forwards_to = target
    return page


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


def _is_in_noscript(node: LexborNode) -> bool:
    while parent := node.parent:
        if (node := parent).tag == "noscript":
            return True
    return False


def _script_target(page: HtmlPage) -> str | None:
    """The last literal target: earlier ones are usually for phones and old browsers."""
    code = [
        node.text() if node.tag == "script" else node.attrs.sget("onload") for node in page.tree.css("script, body")
    ]
    scripts = "\n".join(code)
    # A function runs only if something calls it, and a button's handler is not a forward.
    for name in re.findall(r"function\s+(\w+)", scripts):
        if len(re.findall(rf"\b{name}\b", scripts)) == 1:
            scripts = re.sub(rf"function\s+{name}\b[^}}]*", "", scripts)
    targets = _SCRIPT_FORWARD.findall(scripts)
    return page.resolve(targets[-1]) if targets else None


def _is_stub(tree: LexborHTMLParser) -> bool:
    if tree.body is None or len(tree.css("a[href]")) > 2:
        return False
    unseen = sum(len("".join(node.text().split())) for node in tree.body.css("script, style, noscript, a"))
    return len("".join(tree.body.text().split())) - unseen <= MAX_STUB_CHARACTERS
