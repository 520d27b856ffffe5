"""Crawled TeX as MathML.

The converter copies text, links and styles from its input into its output, so only its tree is used, and that is
written out anew with none but known elements and attributes.
"""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

MAX_LENGTH = 4000

# With macros, or with \sideset nested in itself, a short formula can grow exponentially.
_EXPANDING = re.compile(r"\\(?:def(?![a-zA-Z])|newcommand|newenvironment|DeclareMathOperator|sideset)")
# What pages write for MathJax and KaTeX, and the converter knows by another name or not at all.
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"(?<!\\)\$([^$]*)\$": r"}\1\\text{",  # a formula inside \text
        r"(?<!\\)%": r"\\%",
        r"\\(begin|end) ?\{(?:aligned|align|eqnarray\*?|flalign\*?)\}": r"\\\1{align*}",
        r"\\(begin|end) ?\{(?:gathered|gather\*?|multline\*?)\}": r"\\\1{matrix}",
        r"\\(begin|end) ?\{dcases\}": r"\\\1{cases}",
        r"(?<!\\)\\([NZQRC])(?![a-zA-Z])": r"\\mathbb{\1}",
        r"\\longrightleftharpoons": r"\\rightleftharpoons",
        r"\\exist(?![a-zA-Z])": r"\\exists ",
        r"\\(?:pu|ce)(?![a-zA-Z])": r"\\mathrm",
        r"\\mathrm ?\{([a-zA-Z])\}": r"{\\rm \1}",  # alone, the H of H₂O would be left in italics
        r"\\(lim|max|min)(?= ?_)": r"\\\1\\limits",  # papers set the limit under the word, also within a line
        r"\\arg(?![a-zA-Z])": r"\\operatorname{arg}",
        r"\\(?:begin|end) ?\{equation\*?\}|\\label ?\{[^{}]*\}": " ",
    }.items()
]

_TOKENS = {"mi", "mn", "mo", "mtext"}
_PRIMES = {"′", "″", "‴"}
_LAYOUTS = {
    *("mrow", "mstyle", "mspace", "mphantom", "menclose", "mfrac", "msqrt", "mroot", "mtable", "mtr", "mtd"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover"),
}
_SWITCHES = ("stretchy", "fence", "separator", "accent", "accentunder", "largeop", "movablelimits", "displaystyle")
_SIZES = ("width", "lspace", "rspace", "minsize", "maxsize", "linethickness")
_ATTRIBUTES = {
    **dict.fromkeys(_SWITCHES, re.compile("true|false")),
    **dict.fromkeys(_SIZES, re.compile(r"0|[0-3](?:\.[0-9]{1,4})?(?:em|pt|px)")),
    **dict.fromkeys(("mathvariant", "form", "columnalign", "notation"), re.compile("[a-z-]{1,30}")),
    "scriptlevel": re.compile("[012]"),
}


@lru_cache(4096)
def to_mathml(tex: str) -> str | None:
    """A math element that is safe in a page, or None if the formula cannot be shown as one."""
    if len(tex) > MAX_LENGTH or _EXPANDING.search(tex):
        return None
    for pattern, replacement in _REWRITES:
        tex = pattern.sub(replacement, tex)
    try:
        return f"<math>{''.join(map(_written, convert_to_element(tex)))}</math>"
    except Exception:  # broken TeX raises anything from StopIteration to RecursionError, with no common base
        return None


def _written(element: Element) -> str:
    if element.tag in _TOKENS and not len(element):
        tag, content = element.tag, html.escape(html.unescape(element.text or ""))
    else:
        tag, content = element.tag if element.tag in _LAYOUTS else "mrow", "".join(map(_written, element))
    attributes = "".join(
        f' {name}="{value}"'
        for name, value in element.items()
        if name in _ATTRIBUTES and _ATTRIBUTES[name].fullmatch(value)
    )
    if tag == "mi" and not attributes and "Α" <= content <= "Ω":  # upright, as in TeX
        attributes = ' mathvariant="normal"'
    if tag == "mi" and content in _PRIMES:
        attributes = ' class="prime"'
    return f"<{tag}{attributes}>{content}</{tag}>"
