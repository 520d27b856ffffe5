"""A parsed HTML page, with what it tells a crawler: its base, its robots rules and where it forwards to."""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from kesou.storage.headers import header
from kesou.transforms.reading.html import cms
from kesou.transforms.urls import normalise_url
from kesou.user_files import charset_of, decode

ROBOT_NAME = "kesou"
# A page that forwards is a stub only if it says no more than "redirecting, please wait".
MAX_STUB_CHARACTERS = 120
MAX_STUB_BYTES = 16_000
MAX_STUB_SECONDS = 10

# One walk of the tree finds them all, and the parser matches `:is` in half the time of a plain list.
# It tries each name in turn, so the commonest elements are ruled out first.
_TAGS = ":not(span, a, li, div):is(meta, script, base, textarea, area, frame, iframe, embed, object, option)"
_ELEMENTS = f":is({_TAGS}, [onclick], [{cms.PLAYER_ATTRIBUTE}])"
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
    referrers: list[LexborNode] = field(default_factory=list)
    has_datastore: bool = False
    # The texts of scripts, menus and fields, which are in the page's file and not in its layout.
    unshown: list[str] = field(default_factory=list)

    def resolve(self, href: str | None) -> str | None:
        return normalise_url(href, self.base, self.encoding) if href else None


def parse_html(body: bytes, url: str, headers: bytes = b"") -> HtmlPage:
    """The server's charset is not used: it is often a default, such as ISO-8859-1, that any bytes fit."""
    encoding = charset_of(body)
    text = decode(body, encoding)
    if has_datastore := "</datastore>" in text:
        text = cms.DATASTORE.sub(lambda store: store[1].replace("<![CDATA[", "").replace("]]>", ""), text)
    tree = LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS)
    page = HtmlPage(tree, url, url, encoding, has_datastore=has_datastore)
    rules = header_rules(headers)
    refresh = _REFRESH.match(header(headers, b"refresh").decode("latin-1"))
    base = None
    for node in tree.css(_ELEMENTS):
        tag, get = node.tag, node.attributes.get
        if tag == "meta":
            name, content = (get("name") or get("property") or get("itemprop") or "").lower(), get("content") or ""
            if name in ("robots", ROBOT_NAME):
                rules |= _rules(content)
            elif name and content:
                page.metadata.setdefault(name, content.strip())
            elif (get("http-equiv") or "").lower() == "refresh" and not _is_in_noscript(node):
                refresh = refresh or _REFRESH.match(content)
        elif tag == "script":
            if source := get("src"):
                page.script_sources.append(source)
            elif (script_type := get("type") or "") != "math/tex":
                page.unshown.append(code := node.text_lexbor())
                page.scripts += [code] * ("json" not in script_type)
        elif tag != "base":
            page.referrers.append(node)
            if tag in ("option", "textarea"):
                page.unshown.append(f"{get('value') or ''} {node.text_lexbor()}")
        elif base is None and (href := get("href")):
            base = normalise_url(href, url, encoding)
    page.base = base or url
    page.noindex, page.nofollow = "noindex" in rules, "nofollow" in rules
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
    scripts = "\n".join([page.tree.body.attrs.sget("onload") if page.tree.body else "", *page.scripts])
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
