"""What an element's tag, class and id suggest. These are the web's common words, and no one site's names."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

PLAIN = 0
CONTENT = 1
BOILERPLATE = 2
"""Probably not the main text, but it is read, since such names are also given to wrappers of the whole page."""
HIDDEN = 3
MENU = 4
"""Navigation without a sentence in it, which is not read at all."""
FORMULA = 5
RENDERED = 6
"""MathJax's picture of a formula whose source stands beside it."""
COMMENTS = 7

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_MENU_WORDS = re.compile(r"\b(?:\w*nav|navbar|navigation|\w*menus?|side ?bar|aside|toc|tag ?cloud|catalog)\b")
_COMMENT_WORDS = re.compile(r"\b(?:comments?|cmt|disqus|pinglun)\b")
_BOILERPLATE_WORDS = re.compile(
    r"\b(?:\w*footer|foot|copyright|\w*crumbs?|related?|recommend\w*|share|sharing|social|ads?|advert\w*|banner"
    r"|login|popup|modal|dialog|toolbar|pagination|pager|reward|donate|subscribe|hot|rank|widget|qrcode|statement"
    r"|disclaimer|license|editsection|noprint|gutter|linenos|sr only)\b"
)
_CONTENT_WORDS = re.compile(
    r"^(?:article|main)\b|\b(?:(?:article|post|entry|news|main|md|markdown|page) ?(?:body|content|text)|trs editor)\b"
)
# "has-sidebar" and "no-footer" describe a layout, not this element.
_MODIFIER = re.compile(r"(?:^|(?<=[\s_-]))(?:has|with|no|is|show|hide)[_-]\S+")
_HIDDEN = re.compile(r"display\s*:\s*none|font-size\s*:\s*0(?:px)?\s*(?:;|$)", re.I)
_ANSWER = re.compile(r"\s*[【\[]?(?:参考)?(?:答案|解析|解答|[解答][：:]|证明|分析|提示)")
_SENTENCE = re.compile(r"。|[a-z]\.\s")


def hint_of(node: LexborNode) -> int:
    attributes = node.attributes
    tag = node.tag
    if not attributes:
        hint = _named(tag, None, None, None)
    else:
        get = attributes.get
        hint = _named(tag, get("class"), get("id"), get("role") or get("itemprop"))
        if "hidden" in attributes or ((style := get("style")) and _HIDDEN.search(style)):
            if "math" in (get("class") or ""):
                return RENDERED
            # Exercise pages hide their answers until asked.
            if hint in (PLAIN, BOILERPLATE) and not _ANSWER.match(node.text()):
                return HIDDEN
    if hint == MENU and (_SENTENCE.search(node.text()) or node.css_first("h1, main, article") is not None):
        return BOILERPLATE
    if hint == RENDERED and not _has_source(node):
        return FORMULA
    return hint


@lru_cache(maxsize=2**14)
def _named(tag: str, classes: str | None, identifier: str | None, role: str | None) -> int:
    if classes == "katex":
        return FORMULA
    if classes and classes.startswith(("MathJax", "mjx-chtml")):
        return RENDERED
    # A long id is a heading's slug, whose words are the lesson's.
    names = f"{tag} {classes or ''} {identifier if identifier and tag != 'section' else ''} {role or ''}"
    words = " ".join(_WORDS.findall(_MODIFIER.sub("", names))).lower()
    if tag in ("span", "font"):
        return HIDDEN if re.search("editsection|sr only|jammer", words) else PLAIN
    if tag in ("article", "main"):
        return COMMENTS if _COMMENT_WORDS.search(words) else CONTENT
    if _MENU_WORDS.search(words):
        return MENU
    if _COMMENT_WORDS.search(words):
        return COMMENTS
    if _BOILERPLATE_WORDS.search(words):
        return BOILERPLATE
    return CONTENT if _CONTENT_WORDS.search(words) else PLAIN


def _has_source(rendered: LexborNode) -> bool:
    sibling = rendered.next
    while sibling is not None and sibling.is_empty_text_node:
        sibling = sibling.next
    if sibling is None or not sibling.is_element_node:
        return False
    return sibling.attrs.sget("type").startswith("math/tex") or "mathjax" in sibling.attrs.sget("class").lower()
