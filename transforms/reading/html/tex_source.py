"""Formulas as pages write them for MathJax and KaTeX: over several lines, in bare environments, with macros."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from kesou.transforms.reading.formulas import formula, unify_delimiters
from kesou.transforms.reading.html.asciimath import replace_asciimath, uses_asciimath
from kesou.transforms.text.tex import find_formulas, replace_formulas

MAX_FORMULA_LINES = 40
# A few macros that call each other can make a formula of any length.
MAX_EXPANSIONS = 500
MAX_EXPANDED_CHARACTERS = 4000
MAX_MACROS = 500

_COMMAND = re.compile(r"\\([a-zA-Z]+)|\\.")
_OUTSIDE_TEXT = re.compile(r"\\text\w* ?\{[^{}]*\}|([一-鿿]{5}|。)")
_ENVIRONMENT = re.compile(
    r"\\begin\{((?:d?cases|[pbvBV]?matrix|array|aligned|alignat|split|gathered)\*?)\}[^$]{1,4000}?\\end\{\1\}"
)
_DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|(?P<operator>DeclareMathOperator))\*? ?\{? ?\\(?P<name>[a-zA-Z]+) ?\}?"
    r"(?: ?\[(?P<count>\d)\])? ?(?=\{)|\\[gex]?def ?\\(?P<plain>[a-zA-Z]+) ?(?P<parameters>(?:#\d)*) ?(?=\{)"
)
_CONFIGURATION = re.compile(r"""[mM]acros["']?\s*[:=]\s*\{""")
_STRING = r"""(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')"""
_SETTING = re.compile(rf"""(?:\s|//.*)*["']?\\*([a-zA-Z]+)["']?\s*:\s*(\[\s*)?{_STRING}(?(2)[^\]]*\])\s*,?""")
_ARGUMENT = re.compile(r"\s*(\\[a-zA-Z]+|\\.|\S)")


class Macro(NamedTuple):
    body: str
    arguments: int


class Notation(NamedTuple):
    """How one page writes its formulas."""

    macros: dict[str, Macro]
    is_asciimath: bool = False

    def to_tex(self, text: str) -> str:
        """The text with each formula as plain TeX on one line, between single dollar signs."""
        if "$" in text or "\\" in text:
            text = _delimit_environments(unify_delimiters(join_formula_lines(text)))
        if self.macros:
            text = replace_formulas(text, lambda found: formula(_expanded(found.tex, self.macros)))
            text = re.sub(r"\n\s*\n", "\n", text)
        return replace_asciimath(text) if self.is_asciimath else text


STANDARD = Notation({})


def notation_of(text: str, scripts: list[str]) -> Notation:
    return Notation(find_macros(text, scripts), uses_asciimath(text, scripts))


def join_formula_lines(text: str) -> str:
    """Put a formula between single dollar signs on one line, if it runs over several."""
    if "$" not in text or "\n" not in text:
        return text
    lines = text.split("\n")
    odd = [number for number, line in enumerate(lines) if "$" in line and _is_unclosed(line)]
    for first, last in reversed(list(_pairs(lines, odd))):
        lines[first : last + 1] = [" ".join(lines[first : last + 1])]
    return "\n".join(lines)


def _is_unclosed(line: str) -> bool:
    return (line.count("$") - line.count("\\$")) % 2 == 1


def _pairs(lines: list[str], odd: list[int]) -> Iterator[tuple[int, int]]:
    done = -1
    for first, last in pairwise(odd):
        if first > done and last - first < MAX_FORMULA_LINES:
            tex = " ".join([lines[first].rpartition("$")[2], *lines[first + 1 : last], lines[last].partition("$")[0]])
            # Two prices have prose between them.
            if re.search(r"\\[a-zA-Z\\]|\^", tex) and "$" not in tex and not any(_OUTSIDE_TEXT.findall(tex)):
                yield first, (done := last)


def _delimit_environments(text: str) -> str:
    """MathJax draws an environment that has no delimiters around it."""
    if "\\begin{" not in text:
        return text
    pieces: list[str] = []
    done = 0
    for start, end, _ in [*find_formulas(text), (len(text), len(text), "")]:
        pieces += _ENVIRONMENT.sub(lambda found: formula(found[0]), text[done:start]), text[start:end]
        done = end
    return "".join(pieces)


def find_macros(text: str, scripts: Iterable[str]) -> dict[str, Macro]:
    """Those in the configuration of MathJax or KaTeX, and those that the page's formulas define."""
    bodies: dict[str, str] = {}
    for code in scripts:
        if "acros" in code and (start := _CONFIGURATION.search(code)):
            place = start.end()
            while setting := _SETTING.match(code, place):
                bodies[setting[1]], place = re.sub(r"\\(.)", r"\1", setting[3] or setting[4] or ""), setting.end()
    if "def" in text or "command" in text or "\\Declare" in text:
        for found in islice(_DEFINITION.finditer(text), MAX_MACROS):
            body = _argument(text, found.end())[0]
            bodies[found["name"] or found["plain"]] = f"\\operatorname{{{body}}}" if found["operator"] else body
    return {name: Macro(body, int(max(re.findall(r"#(\d)", body), default=0))) for name, body in bodies.items()}


def _without_definitions(tex: str) -> str:
    while found := _DEFINITION.search(tex):
        tex = tex[: found.start()] + tex[_argument(tex, found.end())[1] :]
    return tex


def _expanded(source: str, macros: dict[str, Macro]) -> str:
    """The formula with its macros spelled out, and without their definitions."""
    tex, place, expansions = _without_definitions(source), 0, 0
    while found := _COMMAND.search(tex, place):
        place = found.end()
        if (macro := macros.get(found[1])) is None:
            continue
        body = macro.body
        for number in range(1, macro.arguments + 1):
            argument, place = _argument(tex, place)
            body = body.replace(f"#{number}", argument)[: MAX_EXPANDED_CHARACTERS + 1]
        gap = " " if tex[place : place + 1].isalpha() and body[-1:].isalpha() else ""
        lead = " " if body[:1].isalpha() and tex[found.start() - 1 : found.start()].isalpha() else ""
        tex, place = tex[: found.start()] + lead + body + gap + tex[place:], found.start()
        if (expansions := expansions + 1) > MAX_EXPANSIONS or len(tex) > MAX_EXPANDED_CHARACTERS:
            return source
    return tex


def _argument(tex: str, start: int) -> tuple[str, int]:
    """The group or token at `start`, without its braces, and where it ends."""
    if not (token := _ARGUMENT.match(tex, start)):
        return "", start
    if token[1] != "{":
        return token[1], token.end()
    depth = 1
    for brace in re.compile(r"\\.|[{}]").finditer(tex, token.end(), token.end() + MAX_EXPANDED_CHARACTERS):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return tex[token.end() : brace.start()], brace.end()
    return "", token.end()


def has_unknown_command(tex: str) -> bool:
    """Whether a formula uses a macro that was defined elsewhere, so that it cannot be drawn from its TeX."""
    return "\\" in tex and any(map(_is_unknown, _COMMAND.findall(tex)))


@lru_cache(maxsize=2**12)
def _is_unknown(name: str) -> bool:
    from latex2mathml.converter import convert

    # The search page rewrites these, or does without them.
    if re.fullmatch(r"|[NZQRC]|ce|pu|arg|exist|label|tag|nonumber|notag|[bB]igg?[lrm]", name):
        return False
    try:
        return f">\\{name}<" in convert(f"\\{name}{{a}}{{b}}")
    except Exception:  # only a command that it knows can be misused, and its errors have no common base
        return False
