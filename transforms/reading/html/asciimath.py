"""AsciiMath, which pages write between backticks for MathJax, as TeX. The grammar is that of asciimath.org."""

import re
from functools import lru_cache
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple

from kesou.transforms.reading.formulas import formula

MAX_DEPTH = 40


class AsciiMathRules(NamedTuple):
    """When backticks hold formulas. Markdown that was never rendered has them too, around words that are no symbols."""

    sample: int = 40  # the first so many are judged
    formulas: int = 3  # the fewest of them that are mathematics
    share: float = 0.8  # and the least share


ASCIIMATH = AsciiMathRules()


def _table(pairs: str) -> dict[str, str]:
    """Each entry is a name and its TeX after a colon, or a name that is the command's own."""
    entries = (entry.partition("：") for entry in pairs.split())
    return {name: tex or f"\\{name}" for name, _, tex in entries}


_SYMBOLS = _table(r"""
    alpha beta gamma Gamma delta Delta epsilon epsi：\epsilon varepsilon zeta eta theta Theta vartheta iota kappa lambda
    Lambda mu nu xi Xi pi Pi rho sigma Sigma tau upsilon phi Phi varphi chi psi Psi omega Omega
    *：\cdot **：\ast ***：\star //：/ \\：\backslash xx：\times -:：\div @：\circ o+：\oplus ox：\otimes o.：\odot
    cdot ast times div circ setminus sum prod ^^：\wedge ^^^：\bigwedge vv：\vee vvv：\bigvee nn：\cap nnn：\bigcap cap
    uu：\cup uuu：\bigcup cup !=：\ne ne lt：< gt：> <=：\le le >=：\ge ge -<：\prec >-：\succ in !in：\notin notin
    sub：\subset sup：\supset sube：\subseteq supe：\supseteq subset subseteq -=：\equiv ~=：\cong ~~：\approx ~：\sim
    prop：\propto and：\text{~and~} or：\text{~or~} if：\text{~if~} not：\neg =>：\Rightarrow <=>：\Leftrightarrow iff
    AA：\forall EE：\exists _|_：\perp TT：\top |--：\vdash |==：\models int iint iiint oint del：\partial grad：\nabla
    nabla +-：\pm -+：\mp pm O/：\emptyset oo：\infty aleph ...：\ldots cdots vdots ddots ldots quad qquad
    :.：\therefore :'：\because /_：\angle angle /_\：\triangle triangle square diamond frown |__：\lfloor __|：\rfloor
    |~：\lceil ~|：\rceil CC：\mathbb{C} NN：\mathbb{N} QQ：\mathbb{Q} RR：\mathbb{R} ZZ：\mathbb{Z}
    uarr：\uparrow darr：\downarrow rarr：\to ->：\to to |->：\mapsto mapsto larr：\leftarrow harr：\leftrightarrow
    rArr：\Rightarrow lArr：\Leftarrow hArr：\Leftrightarrow
    sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh exp log ln lg det dim gcd min max lim mod：\bmod
    %：\% #：\# &：\& $：\$ \：\,
""")
_UNARY = _table(r"""
    sqrt hat bar：\overline overline ul：\underline vec dot ddot tilde ubrace：\underbrace obrace：\overbrace cancel
    bb：\mathbf bm：\boldsymbol bbb：\mathbb cc：\mathcal tt：\mathtt fr：\mathfrak sf：\mathsf rm：\mathrm
""")
_ENCLOSING = {"abs": "|{}|", "norm": r"\|{}\|", "floor": r"\lfloor {}\rfloor", "ceil": r"\lceil {}\rceil"}
_BINARY = {
    "frac": r"\frac{{{}}}{{{}}}",
    "root": r"\sqrt[{}]{{{}}}",
    "stackrel": r"\overset{{{}}}{{{}}}",
    "overset": r"\overset{{{}}}{{{}}}",
    "underset": r"\underset{{{}}}{{{}}}",
    "color": "{1}",
}
_LEFT = {"(": "(", "[": "[", "{": r"\{", "(:": r"\langle ", "<<": r"\langle ", "{:": ""}
_RIGHT = {")": ")", "]": "]", "}": r"\}", ":)": r"\rangle ", ">>": r"\rangle ", ":}": ""}
_SYMBOLS = {name: tex.replace("~", " ") + " " * tex[-1].isalpha() for name, tex in _SYMBOLS.items()}

_NAMES = {*_SYMBOLS, *_UNARY, *_ENCLOSING, *_BINARY, *_LEFT, *_RIGHT}
# Grouped by their first characters, the names are tried several times as fast.
_ANY_NAME = "|".join(
    f"{re.escape(first)}(?:{'|'.join(re.escape(name[1:]) for name in names)})"
    for first, names in groupby(sorted(_NAMES, reverse=True), itemgetter(0))
)
_TOKEN = re.compile(rf'"[^"]*"|text\([^)]*\)|\d+(?:\.\d+)?|{_ANY_NAME}|\S')
BACKTICKS = re.compile(r"`([^`\n]{1,1000})`")
_WORD = re.compile(r'"[^"]*"|([a-z]{4,}|[一-鿿]|\w\.[a-z])')
_MATH = re.compile(r"[=^<>]|sqrt|_[\d(]|\b(?:lt|gt|le|ge|pi|sin|cos)\b")
_DECLARED = re.compile(r"asciimath|\bAM_|-AM[_-]", re.I)
_TEXT_ESCAPES = str.maketrans({"\\": "", "`": ""} | {c: f"\\{c}" for c in "{}%#&$"})


def uses_asciimath(text: str, scripts: list[str]) -> bool:
    """Whether a page's scripts say so, or nearly all that its text has in backticks is mathematics."""
    if "`" not in text:
        return False
    if any(map(_DECLARED.search, scripts)):
        return True
    sample = [found[1] for found in islice(BACKTICKS.finditer(text), ASCIIMATH.sample)]
    wordless = [each for each in sample if all(not word or word in _NAMES for word in _WORD.findall(each))]
    return len(wordless) >= max(ASCIIMATH.formulas, ASCIIMATH.share * len(sample)) and any(map(_MATH.search, wordless))


@lru_cache(maxsize=2**13)
def to_tex(source: str) -> str:
    """The formula between dollar signs. Any text gives one, as in MathJax."""
    tokens = ["", *reversed(_TOKEN.findall(source))]
    return formula("".join(tex for tex, _ in _sequence(tokens, 0)))


# The parsers take tokens from the end of a list that starts with "". A term is its TeX, and the terms between its
# brackets if it has them, since a fraction, a script and a function's argument drop those.
_Term = tuple[str, "list[_Term] | None"]


def _sequence(tokens: list[str], depth: int) -> list[_Term]:
    terms: list[_Term] = []
    while tokens[-1] and not (depth and tokens[-1] in _RIGHT):
        term = _scripted(tokens, depth)
        if tokens[-1] == "/":
            tokens.pop()
            term = (f"\\frac{{{_bare(term)}}}{{{_bare(_operand(tokens, depth, scripted=True))}}}", None)
        terms.append(term)
    return terms


def _scripted(tokens: list[str], depth: int) -> _Term:
    term = _simple(tokens, depth)
    for mark in "_^":
        if tokens[-1] == mark:
            tokens.pop()
            script = _bare(_operand(tokens, depth))
            term = (f"{term[0].rstrip() or '{}'}{mark}{script if len(script) == 1 else f'{{{script}}}'}", None)
    return term


def _operand(tokens: list[str], depth: int, scripted: bool = False) -> _Term:
    sign = tokens.pop() if tokens[-1] == "-" else ""
    if not tokens[-1] or tokens[-1] in _RIGHT or depth > MAX_DEPTH:
        return sign, None
    term = (_scripted if scripted else _simple)(tokens, depth + 1)
    return (sign + term[0], None) if sign else term


def _simple(tokens: list[str], depth: int) -> _Term:
    token = tokens.pop()
    if token in _SYMBOLS:
        return _SYMBOLS[token], None
    if token in _LEFT and depth <= MAX_DEPTH:
        inside = _sequence(tokens, depth + 1)
        left, right = _LEFT[token], _RIGHT[tokens.pop()] if tokens[-1] else ""
        if matrix := _matrix(inside) or (token in ("[", "{", "{:") and _rows_by_semicolon(inside)):
            return f"\\left{left or '.'}{matrix}\\right{right or '.'}", None
        return left + "".join([tex for tex, _ in inside]) + right, inside
    if token in _UNARY:
        return f"{_UNARY[token]}{{{_bare(_operand(tokens, depth))}}}", None
    if token in _ENCLOSING:
        return _ENCLOSING[token].format(_bare(_operand(tokens, depth))) + " ", None
    if token in _BINARY:
        return _BINARY[token].format(_bare(_operand(tokens, depth)), _bare(_operand(tokens, depth))), None
    if len(token) > 1 and token.startswith(('"', "text(")):
        return f"\\text{{{token.removeprefix('text')[1:-1].translate(_TEXT_ESCAPES)}}}", None
    return "{}" + token + "{}" if token in "^_" else _RIGHT.get(token, _LEFT.get(token, token)), None


def _bare(term: _Term) -> str:
    return (term[0] if term[1] is None else "".join([tex for tex, _ in term[1]])).strip()


def _matrix(terms: list[_Term]) -> str:
    """The rows of ((a,b),(c,d)), if the terms are two or more bracketed lists of one length."""
    if len(terms) < 3 or terms[0][1] is None or any(tex != "," for tex, _ in terms[1::2]):
        return ""
    rows = [inside for _, inside in terms[::2] if inside is not None]
    if len(rows) != len(terms[::2]) or len({row.count((",", None)) for row in rows}) > 1:
        return ""
    return _rows_by_semicolon([term for row in rows for term in (*row, (";", None))])


def _rows_by_semicolon(terms: list[_Term]) -> str:
    """The rows of [a,b;c,d], as later parsers of AsciiMath allow."""
    if (";", None) not in terms:
        return ""
    cells = "".join({",": " & ", ";": " \\\\ "}.get(tex, tex) for tex, _ in terms)
    return "\\begin{matrix}" + cells.removesuffix(" \\\\ ") + "\\end{matrix}"
