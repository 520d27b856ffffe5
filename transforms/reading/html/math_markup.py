"""Typeset formulas back to TeX: MathML, and what KaTeX and MathJax leave in a page."""

import re
import unicodedata

from turbohtml import Element, Text

from kesou.transforms.reading.formulas import formula
from kesou.transforms.reading.html.styles import pixel_size
from kesou.transforms.reading.html.tex_source import has_unknown_command
from kesou.transforms.text.problem_patterns import OPTION

MAX_DEPTH = 50
# A picture in a line of text is a formula up to about the height of a system of three equations.
FORMULA_PIXELS = range(10, 101)

_FORMULA_PICTURE = re.compile(r"\b(?:kf)?formula\b(?!-)|mathtype|\b(?:equation|latex|tex)[\d ]|\.wm[fz]\b")
_FORMULA_HINT = re.compile(r"formula|mathtype|equation|latex|tex|\.wm")
_NO_FORMULA = re.compile(r"icon|logo|avatar|emo[jt]|smil|face|spacer|filetype|static/image|\b(?:new|hot|dot)\.")
_BEFORE_VALUE = re.compile(rf"(?:{OPTION.pattern}|[=＝])$")
_LEADS_TO_FORMULA = re.compile(r"[一-鿿=＝<>+，、：(（)）.．]$")
_FOLLOWS_FORMULA = re.compile(r"[ \xa0]?[一-鿿=＝<>+，。、；)）.．,]")

_LAYOUTS = {
    "msup": "{0}^{{{1}}}",
    "msub": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}",
    "munder": "{0}_{{{1}}}",
    "mover": "\\overset{{{1}}}{{{0}}}",
    "munderover": "{0}_{{{1}}}^{{{2}}}",
    "mfrac": "\\frac{{{0}}}{{{1}}}",
    "mroot": "\\sqrt[{1}]{{{0}}}",
}
_ACCENTS = {"→": "vec", "\u20d7": "vec", "¯": "overline", "‾": "overline", "―": "overline", "^": "hat", "~": "tilde"}
_FUNCTIONS = re.compile("(?:arc)?(?:sin|cos|tan)|cot|sec|csc|ln|lg|log|lim|max|min|exp|det")
_ESCAPES = str.maketrans({"−": "-"} | {c: f"\\{c}" for c in "{}%#&$"} | dict.fromkeys("\u2061\u2062\u2063\u200b"))


def read_formula(node: Element) -> str:
    """The formula in a `math` element or in a renderer's wrapper, which may hold it in three forms at once."""
    if tex := _stated_tex(node):
        return formula(tex)
    source = node.select_one(":not(span):is([data-latex], [alttext]), annotation[encoding$=tex i]")
    if source is not None:
        return _from_annotation(source) if source.tag == "annotation" else formula(_stated_tex(source))
    math = node if node.tag.endswith("math") else node.find("math")
    return formula(_from_glyphs(node) if math is None else _from_mathml(math, 0))


def _stated_tex(node: Element) -> str:
    return node.attr("data-latex") or node.attr("alttext") or ""


def _from_annotation(source: Element) -> str:
    tex = source.text
    # The MathML beside the source has the site's macros spelled out.
    if has_unknown_command(tex) and isinstance(drawn := source.previous_sibling, Element) and "\\" not in drawn.text:
        tex = _from_mathml(drawn, 0) or tex
    return formula(tex)


def is_formula_picture(image: Element, before: str) -> bool:
    """Whether an image is named as a formula, or stands in a sentence as one does. `before` is the text before it."""
    names = f"{image.attr('class')} {(image.attr('src') or '')[:200].partition('base64')[0]}".lower()
    after = following.data if isinstance(following := image.next_sibling, Text) else ""
    lead, is_from_word = before.rstrip()[-3:], image.attr("v:shapes") is not None
    # Most pictures stand alone, and nothing in their names is worth a search.
    if not (lead or after.strip() or is_from_word or _FORMULA_HINT.search(names)):
        return False
    width, height = pixel_size(image)
    if (height is not None and int(height) not in FORMULA_PIXELS) or _NO_FORMULA.search(names):
        return False
    if _FORMULA_PICTURE.search(names) or (height and is_from_word):
        return True
    is_in_sentence = bool(_LEADS_TO_FORMULA.search(lead) and _FOLLOWS_FORMULA.match(after))
    if height is None:
        is_figure = lead.endswith(("图", "圖", "如下", "所示")) or ".jp" in names
        return not is_figure and (is_in_sentence or _BEFORE_VALUE.search(lead) is not None)
    # Icons are square, and so is a formula of one letter.
    return is_in_sentence if height == width else bool(lead or _FOLLOWS_FORMULA.match(after))


def _from_mathml(node: Element, depth: int) -> str:
    tag = node.tag.rpartition(":")[2]
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if tag in ("mi", "mn", "mo", "mtext", "ms") or depth > MAX_DEPTH:
        text = node.text.strip().translate(_ESCAPES)
        if _FUNCTIONS.fullmatch(text):
            return f"\\{text} "
        return f"\\text{{{text}}}" if tag == "mtext" and text else text
    parts = [_from_mathml(child, depth + 1) for child in node if isinstance(child, Element)]
    if tag == "mover" and len(parts) == 2 and parts[1] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1]]}{{{parts[0]}}}"
    if tag == "msup" and len(parts) == 2 and parts[1] and not parts[1].strip("′"):
        return parts[0] + "'" * len(parts[1])
    if tag in _LAYOUTS:
        return _LAYOUTS[tag].format(*parts, "", "", "")
    match tag:
        case "msqrt":
            return f"\\sqrt{{{''.join(parts)}}}"
        case "mfenced":
            opening, closing = node.attr("open", "(") or "", node.attr("close", ")") or ""
            return opening.translate(_ESCAPES) + ",".join(parts) + closing.translate(_ESCAPES)
        case "mtable":
            return "\\begin{matrix}" + " \\\\ ".join(parts) + "\\end{matrix}"
        case "mspace":
            return " "
        case "mtr":
            return " & ".join(parts)
    return "".join(parts) or "".join(child.data for child in node if isinstance(child, Text)).strip()


def _from_glyphs(node: Element) -> str:
    """The last resort, for output that was rendered without its source: glyphs, with scripts and fractions marked."""
    if (label := node.select_one("svg > title")) is not None:
        return label.text
    for glyph in node.select("[data-c], mjx-c:empty"):
        if code := re.search(r"(?:^|mjx-c)([0-9A-F]{2,5})\b", glyph.attr("data-c") or glyph.attr("class") or ""):
            glyph.text = unicodedata.normalize("NFKC", chr(int(code[1], 16))).encode(errors="ignore").decode()
    for part in reversed(node.select(".mfrac, .msupsub, mjx-script, mjx-den, [data-mml-node] > :nth-child(2)")):
        parent = part.parent
        layout = parent.attr("data-mml-node") or parent.tag if isinstance(parent, Element) else ""
        if part.has_class("mfrac"):
            # KaTeX stacks from the bottom.
            rows = [text for row in part.select(".vlist > span") if (text := row.text.strip("\u200b"))]
            part.replace_with(Text("\\frac" + "".join(f"{{{row}}}" for row in reversed(rows))))
        elif part.tag == "mjx-den" or layout == "mfrac":
            part.replace_with(Text(f"/{{{part.text}}}"))
        elif part.tag != "g" or layout in ("msup", "msub"):
            is_low = layout.endswith("msub") or part.select_one(".vlist-t2") is not None
            part.replace_with(Text(f"{'_' if is_low else '^'}{{{part.text}}}"))
    return node.text.replace("\u200b", "").replace("−", "-")
