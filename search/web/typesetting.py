"""Crawled text as HTML: escaped, with its formulas rendered and the query's words marked."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from html import escape

from markupsafe import Markup

from kesou.search.results import Highlights, Hit, split_at_highlights
from kesou.search.web.mathml import to_mathml
from kesou.transforms.reading.blocks import UNREAD, UNREAD_PICTURE
from kesou.transforms.text.tex import find_formulas

WIDE = 40  # characters of TeX. MathML does not wrap, so a longer formula gets a box that scrolls.

# Raised and lowered text outside formulas, as in 10^{-3}, HNO_3 and log_2, but not snake_case, MAX_SIZE or a blank.
_SCRIPT_OR_UNREAD = re.compile(
    rf"""
      (?P<unread>{UNREAD.pattern})
    | [_^](?<!__)\{{[^{{}}$]{{1,30}}\}}
    | (?<=[\w)）\]}}|′'+-])\^(?:[0-9]+|[a-zA-Z](?![a-z]{{2}})|[+\-−－＋*α-ω])
    | (?:(?<=[A-Za-zΑ-ω)）\]′'])(?<![a-z_]{{3}})|(?<=log)|(?<=\^[0-9]))
        _(?:[0-9](?![0-9])|[a-zA-Z](?![a-z]{{2}}|[A-Z]{{3}})|[α-ωⅠ-Ⅻ∞一-鿿])
    """,
    re.VERBOSE,
)


def typeset(text: str, marks: Highlights = (), pictures: Iterable[str] = ()) -> Markup:
    """A mark that touches a formula covers all of it. `pictures` are the addresses of those inside the text."""
    pieces, place = [], 0
    for start, end, rendered in _rendered_spans(text, iter(pictures)):
        pieces.append(_plain(text, place, start, marks))
        pieces.append(f"<mark>{rendered}</mark>" if marks_within(marks, start, end) else rendered)
        place = end
    pieces.append(_plain(text, place, len(text), marks))
    return Markup("".join(pieces))


def typeset_snippet(hit: Hit) -> Markup:
    """A text often opens with its title, which already stands above the snippet."""
    text = hit.snippet.removeprefix(f"{hit.title} ")
    return typeset(text, marks_within(hit.snippet_marks, len(hit.snippet) - len(text), len(hit.snippet)))


def marks_within(marks: Highlights, start: int, end: int) -> Highlights:
    """The marks of `text[start:end]`."""
    first = bisect_right(marks, start, key=lambda mark: mark[1])
    last = bisect_right(marks, end - 1, key=lambda mark: mark[0])
    return tuple((max(left, start) - start, min(right, end) - start) for left, right in marks[first:last])


def _plain(text: str, start: int, end: int, marks: Highlights) -> str:
    pieces = split_at_highlights(text[start:end], marks_within(marks, start, end))
    return "".join(f"<mark>{escape(piece)}</mark>" if marked else escape(piece) for piece, marked in pieces if piece)


def _rendered_spans(text: str, pictures: Iterator[str]) -> Iterator[tuple[int, int, str]]:
    place = 0
    for formula in find_formulas(text):
        yield from _outside_formulas(text, place, formula.start, pictures)
        tex = formula.tex.strip()
        rendered = to_mathml(tex) or f"<code>{escape(tex)}</code>"
        yield formula.start, formula.end, f'<span class="wide">{rendered}</span>' if len(tex) > WIDE else rendered
        place = formula.end
    yield from _outside_formulas(text, place, len(text), pictures)


def _outside_formulas(text: str, start: int, end: int, pictures: Iterator[str]) -> Iterator[tuple[int, int, str]]:
    for found in _SCRIPT_OR_UNREAD.finditer(text, start, end):
        if found[0] == UNREAD_PICTURE and (address := escape(next(pictures, ""))):
            rendered = f'<a class="inset" href="{address}"><img src="{address}" alt="图" loading="lazy"></a>'
        elif found["unread"]:
            rendered = f'<span class="unread">{found[0][1:-1]}</span>'
        else:
            tag = "sup" if found[0][0] == "^" else "sub"
            rendered = f"<{tag}>{escape(found[0][1:].strip('{}'))}</{tag}>"
        yield *found.span(), rendered
