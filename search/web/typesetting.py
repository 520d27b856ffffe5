"""Crawled text as HTML: escaped, with its formulas rendered and the query's words marked."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from html import escape

from markupsafe import Markup

from kesou.search.results import Highlights, Hit, split_at_highlights
from kesou.search.web.mathml import to_mathml
from kesou.transforms.text.tex import find_formulas

WIDE = 40  # characters of TeX. MathML does not wrap, so a longer formula gets a box that scrolls.

# Raised and lowered text outside formulas, as in 10^{-3} and H_2O, but not snake_case.
_SCRIPT = re.compile(
    r"(?<=[\w)}])(?:[_^]\{[^{}$]{1,30}\}|\^(?:[0-9]+|[a-zA-Z+-](?![a-z])))"
    r"|(?<=[A-Za-z)])(?<![A-Za-z_]{3})_(?:[0-9](?![0-9])|[a-z](?![A-Za-z_]))"
)


def typeset(text: str, marks: Highlights = ()) -> Markup:
    """A formula cannot be marked in part, so a mark that touches one covers it."""
    pieces, place = [], 0
    for start, end, rendered in _rendered_spans(text):
        pieces.append(_plain(text, place, start, marks))
        pieces.append(f"<mark>{rendered}</mark>" if _marks_within(marks, start, end) else rendered)
        place = end
    pieces.append(_plain(text, place, len(text), marks))
    return Markup("".join(pieces))


def typeset_snippet(hit: Hit) -> Markup:
    """A text often opens with its title, which already stands above the snippet."""
    text = hit.snippet.removeprefix(f"{hit.title} ")
    return typeset(text, _marks_within(hit.snippet_marks, len(hit.snippet) - len(text), len(hit.snippet)))


def _marks_within(marks: Highlights, start: int, end: int) -> Highlights:
    """The marks of `text[start:end]`."""
    first = bisect_right(marks, start, key=lambda mark: mark[1])
    last = bisect_right(marks, end - 1, key=lambda mark: mark[0])
    return tuple((max(left, start) - start, min(right, end) - start) for left, right in marks[first:last])


def _plain(text: str, start: int, end: int, marks: Highlights) -> str:
    pieces = split_at_highlights(text[start:end], _marks_within(marks, start, end))
    return "".join(f"<mark>{escape(piece)}</mark>" if marked else escape(piece) for piece, marked in pieces if piece)


def _rendered_spans(text: str) -> Iterator[tuple[int, int, str]]:
    place = 0
    for formula in find_formulas(text):
        yield from _scripts(text, place, formula.start)
        tex = formula.tex.strip()
        rendered = to_mathml(tex) or f"<code>{escape(tex)}</code>"
        yield formula.start, formula.end, f'<span class="wide">{rendered}</span>' if len(tex) > WIDE else rendered
        place = formula.end
    yield from _scripts(text, place, len(text))


def _scripts(text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    for script in _SCRIPT.finditer(text, start, end):
        tag = "sup" if script[0][0] == "^" else "sub"
        yield *script.span(), f"<{tag}>{escape(script[0][1:].strip('{}'))}</{tag}>"
