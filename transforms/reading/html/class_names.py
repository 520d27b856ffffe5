"""What an element's tag, class and id suggest. These are the web's common words, and no one site's names."""

import re
from functools import lru_cache

from turbohtml import Element, Text

from kesou.transforms.reading.html import cms
from kesou.transforms.text.problem_patterns import ANSWER_MARK

PLAIN = 0
CONTENT = 1
BODY = 2
"""Named as an article's text."""
BOILERPLATE = 3
"""Probably not the main text, but it is read, since such names are also given to wrappers of the whole page."""
HIDDEN = 4
MENU = 5
"""Navigation, or something hidden, without a sentence in it, which is not read at all."""
FORMULA = 6
RENDERED = 7
"""MathJax's picture of a formula whose source stands beside it."""

_UNSEEN = re.compile("editsection|sr-only|jammer")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_MENU_WORDS = re.compile(
    r"\b(?:\w*nav|navbar|navigation|\w*menus?|side ?bar|aside|toc|tag ?cloud|catalog|related?|recommend\w*|hot|rank"
    r"|share|sharing|social|ads?|advert\w*|login|popup|modal|toolbar|pagination|pager|reward|donate|qrcode)\b"
)
_COMMENT_WORDS = re.compile(r"\b(?:comments?|cmt|disqus|pinglun)\b")
_BOILERPLATE_WORDS = re.compile(
    r"\b(?:\w*footer|foot|copyright|\w*crumbs?|banner|dialog|subscribe|widget|statement|disclaimer|license|noprint)\b"
)
_CONTENT_WORDS = re.compile(r"\b(?:main|page) ?(?:body|content|text)\b")
_BODY_WORDS = re.compile(
    rf"\b(?:(?:article|post|entry|news|md|markdown|topic|answer|rich(?: media| ?text)?) ?(?:body|content|text|entry)"
    rf"|{cms.BODY_NAMES})\b"
)
# "has-sidebar" and "no-footer" describe a layout, not this element.
_MODIFIER = re.compile(r"(?:^|(?<=[\s_-]))(?:has|with|no|is|show|hide)[_-]\S+")
_HIDDEN = re.compile(r"display: ?none|DISPLAY: ?none")
_SENTENCE = re.compile(r"\.(?<=[a-z一-鿿$]\.)\s")


def hint_of(node: Element, tag: str, css: str | None) -> int:
    """`tag` and `css` are the element's own."""
    get = node.attr
    # The ids of spans, paragraphs and sections are anchors, whose words are the lesson's.
    if tag in ("span", "p"):
        hint = _named(tag, classes, None, None) if (classes := get("class")) else PLAIN
    else:
        hint = _named(tag, get("class"), None if tag == "section" else get("id"), get("role") or get("itemprop"))
    if (is_tab := get("hidden") is not None) or (css and _HIDDEN.search(css)):
        if "mathml" in (get("class") or ""):
            return RENDERED
        # Exercise pages hide their answers until asked.
        if hint in (PLAIN, BOILERPLATE) and not _is_answer((text := node.text).lstrip()):
            if not _has_sentence(text):
                return MENU
            # The attribute marks tabs that a script shows; a style hides watermarks and dialogs too.
            return hint if is_tab else HIDDEN
    if hint == MENU and _may_hold_content(node):
        return BOILERPLATE
    if hint == RENDERED and not _has_source(node):
        return FORMULA
    return hint


def hint_of_cell(cell: Element) -> int:
    """A table of data may call a column rank or share, so a cell's name counts only in its favour."""
    return BODY if _named("td", cell.attr("class"), cell.attr("id"), None) == BODY else PLAIN


@lru_cache(maxsize=2**14)
def _named(tag: str, classes: str | None, identifier: str | None, role: str | None) -> int:
    if classes == "katex":
        return FORMULA
    if classes and classes.startswith(("MathJax", "mjx-chtml")):
        return RENDERED
    names = f"{tag} {classes or ''} {identifier or ''} {role or ''}"
    if tag in ("span", "font"):
        return HIDDEN if _UNSEEN.search(names) else PLAIN
    words = " ".join(_WORDS.findall(_MODIFIER.sub("", names))).lower()
    if _COMMENT_WORDS.search(words):
        return BOILERPLATE
    if tag in ("article", "main"):
        return BODY if _BODY_WORDS.search(words) else CONTENT
    if _MENU_WORDS.search(words):
        return MENU
    if _BOILERPLATE_WORDS.search(words):
        return BOILERPLATE
    if _BODY_WORDS.search(words):
        return BODY
    return CONTENT if _CONTENT_WORDS.search(words) else PLAIN


def _may_hold_content(menu: Element) -> bool:
    # A `nav` means what it says, unless it was left open and runs to the end of its parent.
    if menu.tag == "nav" and not (menu.next_sibling is None and menu.matches("body > *")):
        return False
    return _has_sentence(menu.text) or menu.find("h1") is not None


def _is_answer(text: str) -> bool:
    return bool(ANSWER_MARK.match(text)) or text.startswith(("解：", "解:", "证明", "提示", "答案", "解析"))


def _has_sentence(text: str) -> bool:
    return "。" in text or "．" in text or _SENTENCE.search(text) is not None


def _has_source(rendered: Element) -> bool:
    sibling = next((node for node in rendered.next_siblings if not (type(node) is Text and node.data.isspace())), None)
    if not isinstance(sibling, Element):
        return False
    return (sibling.attr("type") or "").startswith("math/tex") or "mathjax" in (sibling.attr("class") or "").lower()
