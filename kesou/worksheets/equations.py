"""TeX as Word's own equations (OMML: ECMA-376, part 1, 22.1), by way of the MathML that the search page shows."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from html import escape
from itertools import takewhile
from xml.etree.ElementTree import Element, ParseError, fromstring

from kesou.search.mathml import to_mathml

_TOKENS = ("mi", "mn", "mo", "mtext")
_ROWS = ("math", "mrow", "mstyle", "mtd")
_ACCENTS = {"→": "⃗", "←": "⃖", "↔": "⃡", "⇀": "⃑", "^": "̂", "~": "̃", "˜": "̃", "˙": "̇", "¨": "̈", "ˇ": "̌", "˘": "̆"}
_ACCENTS |= {"´": "́", "`": "̀", "⌢": "̑", "⏜": "̑"}
_BARS, _BRACES = set("―¯‾_"), set("⏞⏟")
_LARGE_OPERATORS = set("∑∏∐∫∬∭∮⋃⋂")
_ARROWS = set("→←↔⇒⇐⇔")
_LIMITS = ("lim", "max", "min")
_OPENING, _CLOSING = set("([{|‖⟨"), set(")]}|‖⟩")
# LibreOffice parses an equation's characters anew, and takes these for its own syntax unless they are normal text.
_SYNTAX = re.compile(r"""[][(){}|‖∣⟨⟩⌊⌋⌈⌉#&%^_`~'"\\]""")
_SCRIPTS = {"msub": ("sub",), "msup": ("sup",), "msubsup": ("sub", "sup")}
_SCRIPTS |= {"munder": ("sub",), "mover": ("sup",), "munderover": ("sub", "sup")}
_ALPHABETS = {"DOUBLE-STRUCK": "double-struck", "SCRIPT": "script", "FRAKTUR": "fraktur"}
_FONT = '<w:rPr><w:rFonts w:ascii="Cambria Math" w:hAnsi="Cambria Math"/></w:rPr>'
_EMPTY = "<m:r><m:rPr><m:nor/></m:rPr><m:t>\u200b</m:t></m:r>"  # an empty argument would be drawn as a box


def to_omml(tex: str) -> str | None:
    """An m:oMath element, or None if the formula cannot be shown as one."""
    return None if (tree := _tree(tex)) is None else f"<m:oMath>{_row([tree])}</m:oMath>"


def formula_width(tex: str) -> float:
    """Roughly, in ems."""
    return len(tex) / 2 if (tree := _tree(tex)) is None else _width(tree)


@lru_cache(4096)
def _tree(tex: str) -> Element | None:
    try:
        tree = fromstring(to_mathml(tex.strip()) or "")
    except ParseError:
        return None
    has_unknown_command = any(re.match(r"\\[A-Za-z]", each.text or "") for each in tree.iter("mi"))
    return None if has_unknown_command else tree


def _width(node: Element) -> float:
    if node.tag in _TOKENS:
        return sum(0.6 if each.isascii() and each not in "+=<>" else 1.1 for each in node.text or "")
    widths = list(map(_width, node))
    if node.tag in _SCRIPTS and widths:
        return widths[0] + 0.75 * max(widths[1:], default=0)
    return max(widths, default=0) + 0.4 if node.tag in ("mfrac", "mtable") else sum(widths) + (node.tag == "msqrt")


def _flattened(nodes: Sequence[Element]) -> Iterator[Element]:
    for node in nodes:
        if node.tag in _ROWS and len(node) and node[0].get("form") != "prefix":
            yield from _flattened(list(node))
        elif node.tag not in _TOKENS or node.text:
            yield node


def _sign(node: Element) -> str:
    """Its text, if it is only one token."""
    inner = list(_flattened([node]))
    return inner[0].text or "" if len(inner) == 1 else ""


def _row(nested: Sequence[Element]) -> str:
    nodes, written = list(_flattened(nested)), list[str]()
    signs = ["", *(node.text or "" for node in nodes), "", ""]
    place = 0
    while place < len(nodes):
        node, following = nodes[place], nodes[place + 1 : place + 2]
        is_tall = any(each.tag == "mtable" or each.get("linethickness") == "0" for each in following)
        taken = 1
        if is_tall and node.text in _OPENING and signs[place + 3] in _CLOSING:
            written.append(_fenced(signs[place + 1], following, signs[place + 3]))
            taken = 3
        elif node.tag in _SCRIPTS and len(node) and (sign := _sign(node[0])) in _LARGE_OPERATORS:
            written.append(_large_operator(node, sign, following))
            taken = 2
        elif node.tag in _TOKENS:
            # So too an operator that lacks an operand.
            is_loose = _is_operator(node) and (
                not following or _is_operator(following[0]) or (not place and node.text not in ("−", "-", "+", "±"))
            )
            written.append(_run(node, is_loose))
        else:
            written.append(_layout(node))
        place += taken
    return "".join(written) or _EMPTY


def _is_operator(node: Element) -> bool:
    text = node.text or ""
    return len(text) == 1 and (unicodedata.category(text) == "Sm" or text in "-*/·") and text not in "∞|"


def _run(token: Element, is_loose: bool = False) -> str:
    text, variant = token.text or "", token.get("mathvariant", "")
    if len(text) == 1 and (name := unicodedata.name(text, "")).startswith(("MATHEMATICAL", "DOUBLE-STRUCK")):
        text, variant = unicodedata.normalize("NFKC", text), name.lower()
    alphabet = next((value for key, value in _ALPHABETS.items() if key.lower() in variant), None)
    is_word = len(text) > 1 and text.isalpha()
    if token.tag == "mtext" or is_loose or _SYNTAX.search(text) or (text.isalpha() and text >= "⺀"):
        return f'<m:r><m:rPr><m:nor/></m:rPr><m:t xml:space="preserve">{escape(text)}</m:t></m:r>'
    style = ("bi" if "italic" in variant else "b") if "bold" in variant else "p" * (variant == "normal" or is_word)
    settings = _setting("scr", alphabet) + _setting("sty", "p" if alphabet else style or None)
    return f'<m:r>{settings and _element("rPr", settings)}{_FONT}<m:t xml:space="preserve">{escape(text)}</m:t></m:r>'


def _layout(node: Element) -> str:
    parts = list(node)
    match node.tag, parts:
        case "mfrac", [above, below]:
            kind = _setting("type", "noBar" if node.get("linethickness") == "0" else None)
            return _object("f", kind, num=[above], den=[below])
        case "msqrt", _:
            return _element("rad", _element("radPr", _setting("degHide", "on")), "<m:deg/>", _element("e", _row(parts)))
        case "mroot", [base, degree]:
            return _object("rad", deg=[degree], e=[base])
        case "msub", [base, below] if _sign(base) in _LIMITS:
            return _object("limLow", e=[base], lim=[below])
        case "msup", [base, above] if _sign(above) == "∘":
            return _row([base]) + _text("°")
        # A prime is raised by its own shape.
        case "msup" | "msubsup", [base, *below, above] if (raised := list(_flattened([above]))) and _is_prime(
            raised[0]
        ):
            count = len(list(takewhile(_is_prime, raised)))
            scripts = {name: own for name, own in (("sub", below), ("sup", raised[count:])) if own}
            return _scripted([base, *raised[:count]], scripts)
        case "msub" | "msup" | "msubsup", [base, *marks] if len(marks) == len(names := _SCRIPTS[node.tag]):
            return _scripted([base], {name: [mark] for name, mark in zip(names, marks, strict=True)})
        case "mover" | "munder", [base, mark]:
            return _stacked(base, mark, is_above=node.tag == "mover")
        case "munderover", [base, below, above]:
            inner = _element("e", _stacked(base, below, is_above=False))
            return _element("limUpp", inner, _element("lim", _row([above])))
        case "mtable", [_, *_]:
            return _table(node)
        case "menclose", _ if node.get("notation") == "box":
            return _object("borderBox", e=parts)
        case "mphantom", _:
            return _object("phant", _setting("show", "off"), e=parts)
        case "mspace", _:
            width = float(node.get("width", "0").rstrip("emptx"))
            return _text("\u2003" * round(width) or " ") if width > 0.2 else ""
        case _, [first, *rest] if first.get("form") == "prefix":
            is_closed = bool(rest) and rest[-1].get("form") == "postfix"
            return _fenced(first.text or "", rest[:-1] if is_closed else rest, is_closed * (parts[-1].text or ""))
    return _row(parts) if parts else ""


def _is_prime(node: Element) -> bool:
    return node.text in ("′", "″", "‴")


def _scripted(base: Sequence[Element], scripts: Mapping[str, Sequence[Element]]) -> str:
    return _object("s" + "".join(map(str.title, scripts)), "", e=base, **scripts) if scripts else _row(base)


def _stacked(base: Element, mark: Element, is_above: bool) -> str:
    sign, place = _sign(mark), _setting("pos", "top" if is_above else "bot")
    if sign in _BARS:
        return _object("bar", place, e=[base])
    if sign in _BRACES:
        return _object(
            "groupChr", _setting("chr", sign) + place + _setting("vertJc", "bot" if is_above else "top"), e=[base]
        )
    if is_above and _sign(base) in _ARROWS:  # as long as the words above it
        return _object("groupChr", _setting("chr", _sign(base)) + _setting("vertJc", "bot"), e=[mark])
    if is_above and sign in _ACCENTS:
        return _object("acc", _setting("chr", _ACCENTS[sign]), e=[base])
    return _object("limUpp" if is_above else "limLow", e=[base], lim=[mark])


def _large_operator(node: Element, sign: str, operand: Sequence[Element]) -> str:
    limits = dict(zip(_SCRIPTS[node.tag], node[1:], strict=False))
    settings = _setting("chr", sign) + _setting("limLoc", "subSup" if sign in "∫∬∭∮" else "undOvr")
    settings += "".join(_setting(f"{name}Hide", "on") for name in ("sub", "sup") if name not in limits)
    parts = (_element(name, _row([limits[name]]) if name in limits else "") for name in ("sub", "sup"))
    return _element("nary", _element("naryPr", settings), *parts, _element("e", _row(operand)))


def _fenced(opening: str, content: Sequence[Element], closing: str) -> str:
    return _object("d", _setting("begChr", opening) + _setting("endChr", closing), e=content)


def _table(table: Element) -> str:
    width = max(max(map(len, table)), 1)
    sides = [cell.get("columnalign") for cell in max(table, key=len)]
    columns = (
        _element("mc", _element("mcPr", _setting("count", "1"), _setting("mcJc", side)))
        for side in (each if each in ("left", "right") else "center" for each in sides or [None])
    )
    rows = (_element("mr", *(_element("e", _row(row[n : n + 1])) for n in range(width))) for row in table)
    return _element("m", _element("mPr", _element("mcs", *columns)), *rows)


def _text(text: str) -> str:
    token = Element("mtext")
    token.text = text
    return _run(token)


def _object(name: str, settings: str = "", **arguments: Sequence[Element]) -> str:
    written = (_element(argument, _row(nodes)) for argument, nodes in arguments.items())
    return _element(name, settings and _element(f"{name}Pr", settings), *written)


def _element(name: str, *content: str) -> str:
    return f"<m:{name}>{''.join(content)}</m:{name}>"


def _setting(name: str, value: str | None) -> str:
    return "" if value is None else f'<m:{name} m:val="{escape(value)}"/>'
