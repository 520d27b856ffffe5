"""Formulas as pages write them for MathJax and KaTeX: over several lines, in bare environments, with macros."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.formulas import formula
from kesou.transforms.reading.html.asciimath import BACKTICKS, to_tex, uses_asciimath
from kesou.transforms.reading.latex.macros import DEFINERS, END, Macro, Tokens, source_of, tokens_of
from kesou.transforms.text.tex import find_formulas

MAX_FORMULA_LINES = 40
MAX_MACROS, MAX_DEFINITION_CHARACTERS = 500, 2000
# A few macros that call each other can make a formula of any length.
EXPANSION_BUDGET = 4000

_COMMAND = re.compile(r"\\([a-zA-Z]+)|\\.")
_OUTSIDE_TEXT = re.compile(r"\\text\w* ?\{[^{}]*\}|([一-鿿]{5}|。)")
# MathJax draws these without delimiters. One that stands for a whole display begins a line.
_ENVIRONMENT = re.compile(
    r"(?m)(?:^(?=\\begin\{(?:equation|align|gather|eqnarray|multline)\*?\})"
    r"|(?=\\begin\{(?:d?cases|[pbvBV]?matrix|array|aligned|alignat|split|gathered)\*?\}))"
    r"\\begin\{([\w*]+)\}[^$]{1,4000}?\\end\{\1\}"
)
_CONFIGURATION = re.compile(r"""[mM]acros["']?\s*[:=]\s*\{""")
_STRING = r"""(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')"""
_SETTING = re.compile(rf"""(?:\s|//.*)*["']?\\*([a-zA-Z]+)["']?\s*:\s*(\[\s*)?{_STRING}(?(2)[^\]]*\])\s*,?""")

_Found = tuple[int, int, str]  # a start, an end and TeX


class Notation(NamedTuple):
    """How one page writes its formulas."""

    macros: dict[str, Macro]
    is_asciimath: bool = False

    def find_formulas(self, text: str) -> list[_Found]:
        """The formulas that the text spells out, each as TeX on one line."""
        found: list[_Found] = list(find_formulas(join_formula_lines(text))) if "$" in text or "\\" in text else []
        if "\\begin{" in text:
            found += [(*each.span(), each[0]) for each in _between(found, _ENVIRONMENT, text)]
        found = [(start, end, formula(unshielded(tex))[1:-1]) for start, end, tex in found]
        if self.is_asciimath:
            found += [(*each.span(), to_tex(each[1])[1:-1]) for each in _between(found, BACKTICKS, text)]
        return found

    def expanded(self, tex: str) -> str:
        """The formula with the page's macros spelled out, and without their definitions."""
        if not self.macros or not any(f"\\{name}" in self.macros for name in _COMMAND.findall(tex)):
            return tex
        # A formula's line breaks are gone, so a percent sign cannot open a comment.
        tokens = Tokens(re.sub(r"(?<!\\)%", r"\\%", tex), budget=EXPANSION_BUDGET)
        tokens.macros |= self.macros
        try:
            return formula(source_of(iter(tokens.take, END)))[1:-1]
        except UnreadableError:
            return tex


STANDARD = Notation({})


def notation_of(text: str, scripts: list[str]) -> Notation:
    return Notation(find_macros(text, scripts), uses_asciimath(text, scripts))


def shielded(code: str) -> str:
    """A dollar sign, backslash or backtick in code is no delimiter. Noncharacters stand in for them meanwhile."""
    return code.replace("$", "\ufdd0").replace("\\", "\ufdd1").replace("`", "\ufdd4")


def unshielded(text: str) -> str:
    return text.replace("\ufdd0", "$").replace("\ufdd1", "\\").replace("\ufdd4", "`")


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


def _between(formulas: list[_Found], pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    for (_, start, _), (end, _, _) in pairwise([(0, 0, ""), *sorted(formulas), (len(text), 0, "")]):
        yield from pattern.finditer(text, start, end)


def find_macros(text: str, scripts: Iterable[str]) -> dict[str, Macro]:
    """Those in the configuration of MathJax or KaTeX, and those that the page's formulas define."""
    macros: dict[str, Macro] = {}
    for code in scripts:
        if "acros" in code and (start := _CONFIGURATION.search(code)):
            place = start.end()
            while setting := _SETTING.match(code, place):
                body, place = re.sub(r"\\(.)", r"\1", setting[3] or setting[4] or ""), setting.end()
                macros[f"\\{setting[1]}"] = Macro(
                    int(max(re.findall(r"#(\d)", body), default=0)), None, tokens_of(body)
                )
    # Each definition is read as far as the next one.
    starts = [found.start() for found in islice(DEFINERS.finditer(text), MAX_MACROS)] if "\\" in text else []
    for first, following in pairwise([*starts, len(text)]):
        tokens = Tokens(text[first : min(following, first + MAX_DEFINITION_CHARACTERS)], budget=EXPANSION_BUDGET)
        with suppress(UnreadableError):
            tokens.take()
        macros |= tokens.macros
    return macros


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
