"""Typed content from linear notation, for sources that are written in it, and for titles and snippets."""

import re
from collections.abc import Iterator

from kesou.transforms.reading.blocks import UNREAD, Formula, Inline, Inlines, Run, Style, Tab, Unread
from kesou.transforms.text.tex import find_formulas

_SIGNS = re.compile(r"[$^_⟦\t]|\\[(\[]")
# Raised and lowered text outside formulas, as in 10^{-3}, HNO_3 and log_2, but not snake_case, MAX_SIZE or a blank.
_OUTSIDE_FORMULAS = re.compile(
    rf"""
      (?P<unread>{UNREAD.pattern}) | \t
    | [_^](?<!__)\{{[^{{}}$]{{1,30}}\}}
    | (?<=[\w)）\]}}|′'+-])\^(?:[0-9]+|[a-zA-Z](?![a-z]{{2}})|[+\-−－＋*α-ω])
    | (?:(?<=[A-Za-zΑ-ω)）\]′'])(?<![a-z_]{{3}})|(?<=log)|(?<=\^[0-9]))
        _(?:[0-9](?![0-9])|[a-zA-Z](?![a-z]{{2}}|[A-Z]{{3}})|[α-ωⅠ-Ⅻ∞一-鿿])
    """,
    re.VERBOSE,
)


def inlines_of(text: str) -> str | Inlines:
    """A block's content whose text is `text`. What would be spelled otherwise, such as x^12, stays as it was typed."""
    if not _SIGNS.search(text):
        return text
    inlines: list[Inline] = []
    done = 0
    for start, end, inline in find_inlines(text):
        if inline.text == text[start:end]:
            inlines += text[done:start], inline
            done = end
    return tuple(inline for inline in (*inlines, text[done:]) if inline) if inlines else text


def find_inlines(text: str) -> Iterator[tuple[int, int, Formula | Run | Tab | Unread]]:
    """The formulas, scripts, tabs and unread marks, with their ranges."""
    place = 0
    for formula in find_formulas(text):
        yield from _outside_formulas(text, place, formula.start)
        yield formula.start, formula.end, Formula(formula.tex)
        place = formula.end
    yield from _outside_formulas(text, place, len(text))


def _outside_formulas(text: str, start: int, end: int) -> Iterator[tuple[int, int, Run | Tab | Unread]]:
    for found in _OUTSIDE_FORMULAS.finditer(text, start, end):
        if found["unread"] or found[0] == "\t":
            yield *found.span(), Unread(found[0]) if found["unread"] else Tab()
        else:
            style = Style.SUPERSCRIPT if found[0][0] == "^" else Style.SUBSCRIPT
            yield *found.span(), Run(found[0][1:].strip("{}"), style)
