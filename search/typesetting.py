"""Inline content as HTML: escaped, with its formulas rendered and the query's words marked."""

import re
import textwrap
from bisect import bisect_right
from html import escape

from markupsafe import Markup

from kesou.search.mathml import to_mathml
from kesou.search.results import Highlights, Hit, split_at_highlights
from kesou.transforms.reading.blocks import Blank, Break, Formula, Run, Space, Style, Tab, Unread
from kesou.transforms.reading.linear import find_inlines

WIDE = 40  # characters of TeX. MathML does not wrap, so a longer formula gets a box that scrolls.
MAX_EMS = 80  # of a blank or a space
UNBROKEN_BLANK = 16  # underscores, after which a line may break

# Chinese fonts draw these as wide as a character, which would break It’s in two.
_LATIN_QUOTES = re.compile(r"(?<=[ -~])[‘’“”]+(?![^ -~—])|^[‘“]+(?=[A-Za-z]+[ ’])")
_TAGS = {
    Style.BOLD: "b",
    Style.ITALIC: "i",
    Style.UNDERLINE: "u",
    Style.WAVY: 'u class="wavy"',
    Style.DOUBLE: 'u class="double"',
    Style.DOTS: 'em class="dots"',
    Style.STRIKE: "s",
    Style.BOXED: 'span class="boxed"',
    Style.SUPERSCRIPT: "sup",
    Style.SUBSCRIPT: "sub",
}


def inline_html(
    inline: str | Run | Formula | Blank | Space | Tab | Break | Unread, start: int, end: int, marks: Highlights
) -> str:
    """A piece that has this range of the marked text. A mark that touches a formula or a script covers all of it."""
    own = marks_within(marks, start, end)
    match inline:
        case str():
            return _marked(inline, own)
        case Run(characters, style):
            is_whole = bool(own) and len(characters) != end - start
            html = _marked(characters, ((0, len(characters)),) if is_whole else own)
            for tag in map(_TAGS.__getitem__, style):
                html = f"<{tag}>{html}</{tag.partition(' ')[0]}>"
            return html
        case Formula(tex):
            html = to_mathml(tex := tex.strip()) or f"<code>{escape(tex)}</code>"
            html = f'<span class="wide">{html}</span>' if len(tex) > WIDE else html
            return f"<mark>{html}</mark>" if own else html
        case Blank(width):
            line = "_" * round(2 * min(max(width, 1), MAX_EMS))
            return f'<u class="blank">{"<wbr>".join(textwrap.wrap(line, UNBROKEN_BLANK))}</u>'
        case Space(width):
            return spaces(width)
        case Unread(mark):
            return f'<span class="unread">{escape(mark[1:-1])}</span>'
    return "<br>" if isinstance(inline, Break) else "\t"


def spaces(ems: float) -> str:
    """Widths are spelled with characters, which survive copying and need no style attribute."""
    whole, half = divmod(round(2 * min(ems, MAX_EMS)), 2)
    return "\u3000" * whole + "\u2002" * half


def typeset(text: str, marks: Highlights = ()) -> Markup:
    """A title or a snippet, which is only text in linear notation."""
    pieces, place = list[str](), 0
    for start, end, inline in find_inlines(text):
        pieces += inline_html(text[place:start], place, start, marks), inline_html(inline, start, end, marks)
        place = end
    return Markup("".join([*pieces, inline_html(text[place:], place, len(text), marks)]))


def typeset_snippet(hit: Hit) -> Markup:
    """A text often opens with its title, which already stands above the snippet."""
    text = hit.snippet.removeprefix(f"{hit.title} ")
    return typeset(text, marks_within(hit.snippet_marks, len(hit.snippet) - len(text), len(hit.snippet)))


def marks_within(marks: Highlights, start: int, end: int) -> Highlights:
    """The marks of `text[start:end]`."""
    first = bisect_right(marks, start, key=lambda mark: mark[1])
    last = bisect_right(marks, end - 1, key=lambda mark: mark[0])
    return tuple((max(left, start) - start, min(right, end) - start) for left, right in marks[first:last])


def _marked(text: str, marks: Highlights) -> str:
    pieces = split_at_highlights(text, marks)
    return "".join(f"<mark>{_plain(piece)}</mark>" if marked else _plain(piece) for piece, marked in pieces if piece)


def _plain(text: str) -> str:
    return _LATIN_QUOTES.sub(r'<span class="latin">\g<0></span>', escape(text))
