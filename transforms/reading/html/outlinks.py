"""A page's links: anchors, frames, embedded documents, and addresses that a script or a menu spells out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from html import unescape
from urllib.parse import unquote

import msgspec
from turbohtml import Element

from kesou.transforms.reading.document import Link
from kesou.transforms.reading.html import cms, pagination
from kesou.transforms.reading.html.parsing import HtmlPage
from kesou.transforms.urls import normalise_url

MAX_LINKS = 10_000
MAX_ANCHOR_CHARACTERS = 200
MAX_CACHED_ANCHORS, MAX_CACHED_MARKUP, MAX_CACHED_SCRIPT = 30_000, 1000, 50_000

# A pager's control: the type of its label, its target, and its code if it has no target.
_Control = tuple[str, str | None, str]

_SOURCES = {"area": "href", "frame": "src", "iframe": "src", "embed": "src", "object": "data", "option": "value"}
_DOCUMENT_SUFFIX = "pdf|(?:doc|ppt|pps|xls)[xm]?|wps|dps|et|rtf"
_PAGE_SUFFIX = r"\.(?:s?html?|aspx?|jsp|php|do|action|pdf|docx?|pptx?|xlsx?)"
_ADDRESS = re.compile(rf"(?:https?://|\.{{0,2}}/)\S+|[^\s?]+{_PAGE_SUFFIX}(?:\?\S*)?", re.I)
_DOCUMENT = re.compile(rf"\.(?:{_DOCUMENT_SUFFIX})(?:$|[?&#])", re.I)
_FILE = re.compile(rf"\.(?:{_DOCUMENT_SUFFIX}|zip|rar|7z|(?P<picture>jpe?g|png|gif|bmp|tiff?|webp))(?:$|[?&])", re.I)
# Only whole literals count: one that is joined to a variable is half an address.
_NAVIGATION = re.compile(
    r"""(?:location(?:\.href)?\s*=|(?:location\.replace|location\.assign|window\.open)\s*\()"""
    r"""\s*\\?["']([^"'\\\s<>+]+)\\?["'](?!\s*\+)"""
)
_LITERAL = re.compile(rf"""["']([^"'\s<>+\\{{}}*$]{{1,300}}?{_PAGE_SUFFIX}(?:\?[^"'\s<>+\\{{}}]*)?)\\?["'](?!\s*\+)""")
_WRITTEN_ANCHOR = re.compile(
    r"""<a [^<>]{0,200}?href=\\?["']([^"'\s<>+\\{}$]+)\\?["'][^<>+]{0,200}>([^<>+{}]+)<\\?/a>"""
)
_MENTIONS_PAGE = re.compile(rf"""{_PAGE_SUFFIX}["'?\\]""")
_LOADS_SCRIPT = re.compile(r"""(?:<|%3C|createElement\(["'])script""")


@dataclass(slots=True)
class Outlinks:
    """The links that may be followed. The lists of addresses name some of their targets."""

    anchors: dict[str, str] = field(default_factory=dict)
    """The longest text of each target, in the page's order."""
    pagers: list[str] = field(default_factory=list)
    attachments: list[str] = field(default_factory=list)
    embedded: list[str] = field(default_factory=list)
    """The attachments that the page shows in a player or viewer."""
    script_pager: str | None = None
    """The code of a "next page" control that has no address."""

    def links(self) -> list[Link]:
        return list(map(Link, self.anchors, self.anchors.values()))


def read_links(page: HtmlPage) -> Outlinks:
    """Call it before the tree is changed."""
    found = Outlinks()
    anchors = found.anchors
    if forward := page.forwards_to or (not page.nofollow and page.refreshes_to):
        anchors[forward] = ""
    if not page.nofollow:
        controls = _add_anchors(page, found)
        for href, text, is_embedded in _other_links(page):
            if len(anchors) <= MAX_LINKS and (target := page.resolve(href)):
                if viewed := _viewed_file(page, target):
                    target, is_embedded = viewed, True
                text = " ".join(text.split())[:MAX_ANCHOR_CHARACTERS]
                anchors[target] = anchors.get(target) or text
                if is_embedded:
                    found.embedded.append(target)
                if is_embedded or _file_type(target) == "file":
                    found.attachments.append(target)
                elif label := pagination.label_type(text):
                    controls.append((label, target, ""))
        _add_pagers(page, found, controls)
    anchors.pop(page.url, None)
    for target in list(anchors)[MAX_LINKS:]:
        del anchors[target]
    found.pagers, found.attachments, found.embedded = (
        [target for target in dict.fromkeys(targets) if target in anchors]
        for targets in (found.pagers, found.attachments, found.embedded)
    )
    return found


class _Anchor(msgspec.Struct, gc=False):
    """What an `a` element says, on any page whose base is `base` at the place where the link starts."""

    start: int
    base: str
    target: str | None = None
    text: str = ""
    is_attachment: bool = False
    control: _Control | None = None


# A site's menus are in each of its pages, and nine in ten links with them. So they are kept by charset and markup.
_known_anchors: defaultdict[str, dict[str, _Anchor]] = defaultdict(dict)


def _add_anchors(page: HtmlPage, found: Outlinks) -> list[_Control]:
    """Add the `a` elements, and return those that are labelled as a pager's controls."""
    texts, base, known, controls = found.anchors, page.base, _known_anchors[page.encoding], []
    if len(known) > MAX_CACHED_ANCHORS:
        known.clear()
    for node in page.tree.find_all("a")[: 10 * MAX_LINKS]:
        anchor = known.get(markup := node.html)
        if anchor is None or anchor.base != base[anchor.start]:
            anchor = _read_anchor(node, page)
            if len(markup) < MAX_CACHED_MARKUP:
                known[markup] = anchor
        if anchor.control:
            controls.append(anchor.control)
        if target := anchor.target:
            if target not in texts or len(anchor.text) > len(texts[target]):
                texts[target] = anchor.text
            if anchor.is_attachment:
                found.attachments.append(target)
    return controls


def _read_anchor(node: Element, page: HtmlPage) -> _Anchor:
    href, start, target = node.attr("href") or "#", -1, None
    is_inner = href[0] == "#" and not href.startswith(("#/", "#!"))
    if (is_inner and href != "#" and node.attr("onclick") is None) or "nofollow" in (node.attr("rel") or "").lower():
        return _Anchor(start, page.base[start])
    if href[:11].lower() == "javascript:":
        start, target = page.base.resolve_from(next(_script_addresses(href), href))
    elif not is_inner:
        start, target = page.base.resolve_from(href)
    text = " ".join(node.text.split())[:MAX_ANCHOR_CHARACTERS]
    anchor = _Anchor(start, page.base[start], target, text)
    if len(text) <= pagination.MAX_LABEL_CHARACTERS and (label := pagination.label_type(text)):
        anchor.control = label, target, "" if target else node.attr("onclick") or node.attr("href") or ""
    if target:
        file_type, is_download = _file_type(target), node.attr("download") is not None
        if file_type or is_download or ("." in text and "://" not in text and _FILE.search(text)):
            anchor.target = _viewed_file(page, target) or target
            # A picture behind a thumbnail is an illustration.
            anchor.is_attachment = bool(text) or file_type != "picture" or is_download
        if not text or (text.endswith(("..", "…")) and node.attr("title")):
            anchor.text = _label(node)[:MAX_ANCHOR_CHARACTERS] or text
    return anchor


@lru_cache(maxsize=2**14)
def _file_type(target: str) -> str | None:
    """picture or file, if the address is that of one."""
    address = target[target.find("/", 8) :]
    if "?" in address and cms.VIEWER.search(address):
        return "file"
    if suffix := _FILE.search(address):
        return suffix.lastgroup or "file"
    return "file" if ("?" in address or "/Down" in address) and cms.DOWNLOAD_SCRIPT.search(address) else None


def _viewed_file(page: HtmlPage, target: str) -> str | None:
    viewer = cms.VIEWER.search(target)
    return viewer and normalise_url(unquote(viewer[1], page.encoding), target, page.encoding)


def _label(node: Element) -> str:
    """What stands for a link's text when that is a picture, or is cut short."""
    label = node.attr("title") or node.attr("aria-label")
    if not label and len(node) and (image := node.select_one("img[alt]")):
        label = image.attr("alt")
    return " ".join((label or "").split())


def _add_pagers(page: HtmlPage, found: Outlinks, controls: list[_Control]) -> None:
    scripted = list(pagination.scripted_pagers(page.url, page.scripts))
    if not (scripted or controls or page.has_datastore):
        return
    if page.has_datastore:
        following = page.tree.select(cms.NEXT_GROUP)
        for link in page.tree.select("nextgroup a[href]"):
            found.anchors.pop(page.resolve(link.attr("href")) or "", None)
        scripted += filter(None, (link.attr("href") for link in following))
        if not following:
            scripted += pagination.record_groups(page.scripts, len(page.tree.find_all("record")))
    addressed = [(label, target) for label, target, _ in controls if target]
    unaddressed = [(label, code) for label, target, code in controls if not target]
    scripted += filter(None, (pagination.called_address(code, page.scripts) for _, code in unaddressed[:50]))
    found.pagers = [*pagination.written_pagers(page.url, addressed), *filter(None, map(page.resolve, scripted))]
    for target in found.pagers:
        found.anchors.setdefault(target, "")
    if unaddressed and not set(found.pagers) - {page.url}:
        # "Next" with no code is disabled on a last page, unless other pages are offered by their numbers too.
        numbers = [code for label, code in unaddressed if label == "number"]
        nexts = [code for label, code in unaddressed if label in ("next", "arrow") and code]
        called = [*filter(pagination.is_call, [*nexts, *(code for code in numbers if "page" in code.lower())])]
        found.script_pager = next(iter(called or (nexts if len(numbers) > 1 else ())), None)


def _other_links(page: HtmlPage) -> Iterator[tuple[str, str, bool]]:
    """The addresses outside `a` elements, each with its text and whether the page shows it as a document."""
    for code in page.scripts:
        yield from (_cached_script_links if len(code) < MAX_CACHED_SCRIPT else _script_links)(code)
    for node in page.referrers:
        tag, get = node.tag, node.attr
        if "nofollow" in (get("rel") or "").lower():
            continue
        if address := get(cms.PLAYER_ATTRIBUTE):
            yield address, "", True
        elif tag in _SOURCES:
            # Acrobat's ActiveX control has its file in a parameter.
            parameter = node.select_one("param[name=src i]") if tag == "object" else None
            address = get("data-src") or get(_SOURCES[tag]) or (parameter and parameter.attr("value")) or ""
            is_document = tag in ("iframe", "embed", "object") and bool(
                _DOCUMENT.search(address) or "pdf" in (get("type") or "")
            )
            if tag == "option":
                if _ADDRESS.fullmatch(address):
                    yield address, node.text, False
            elif is_document or tag not in ("embed", "object"):
                yield address, get("title") or get("alt") or "", is_document
        else:
            for address in _script_addresses(get("onclick") or ""):
                yield address, node.text or get("value") or "", False


def _script_links(code: str) -> list[tuple[str, str, bool]]:
    links = [(address, "", True) for address in cms.PLAYER_CALL.findall(code)] if "pdf" in code or "PDF" in code else []
    if "<a " in code:
        links += ((unescape(address), unescape(text), False) for address, text in _WRITTEN_ANCHOR.findall(code))
    return links + [(address, "", False) for address in _script_addresses(code)]


_cached_script_links = lru_cache(maxsize=256)(_script_links)


def _script_addresses(code: str) -> Iterator[str]:
    if "location" in code or "window.open" in code:
        yield from _NAVIGATION.findall(code)
    # A script that loads another, as visitor counters do, names no page. Nor does the one that fills a JCMS list.
    if _MENTIONS_PAGE.search(code) and not _LOADS_SCRIPT.search(code) and "proxyUrl" not in code:
        literals = _LITERAL.findall(code.replace("\\/", "/"))
        yield from (found.replace("&amp;", "&") for found in literals if not found.endswith("="))
