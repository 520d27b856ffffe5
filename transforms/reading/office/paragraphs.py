"""A paragraph's runs, as an Office file states them, made into typed blocks."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import replace

from kesou.transforms.reading.adverts import adverts_in
from kesou.transforms.reading.blocks import (
    POINTS_PER_EM,
    UNREAD_CHARACTER,
    Alignment,
    Blank,
    Block,
    BlockType,
    Formula,
    Inline,
    Picture,
    Run,
    Space,
    Style,
    Tab,
    Unread,
    text_of,
)
from kesou.transforms.reading.symbol_font import from_symbol_font


class Parameters(NamedTuple):
    max_heading: int = 40  # characters of a line in bold that is taken for a heading
    max_word_height: float = 40  # points; a picture in a line that is no taller than a fraction stands for words
    min_script_shift: float = 2  # points by which text must be raised or lowered to be a script
    max_label: int = 4  # characters of an option's letter or a part's number, which stays beside its figure
    tab_width: float = 4  # ems
    line_width: float = 38  # ems
    line_height: float = 18  # points


PARAMETERS = Parameters()

_OBJECT, _UNKNOWN = "\ufffc", "\ufffd"  # they hold the places of what is not text, and of an unknown character
_TOKEN = re.compile(r"(?P<gap>\s+)|(?P<object>\ufffc)|(?P<unknown>\ufffd)|[^\s\ufffc\ufffd]+(?: [^\s\ufffc\ufffd]+)*")
# Before a number or a heading a small picture is an ornament. Before these it is the subject of the sentence.
_PREDICATE = re.compile(r"\s*[，,；;=＝<>＜＞的是为时与和或中在]")
_SHIFTED_SCRIPT = re.compile(r"[A-Za-z\d+\-−－＋()]{1,5}")
_NAME_OR_PRICE = re.compile("_?[A-Za-z0-9{]")
_UNUSUAL = re.compile("[\x00-\x08\x0b-\x1f\xad\u200b\u2011\ud800-\uf8ff\ufeff\ufffc-\uffff]")
_TAB = re.compile("\t")
_PRIVATE = re.compile("[\ue000-\uf8ff]")
# U+E5E5 is what Windows makes of a wide space that many GBK texts have.
_STAND_INS = {0x2011: "-", 0xE5E5: " "}
_INVISIBLE = dict.fromkeys([*range(9), *range(11, 32), 0xAD, 0x200B, 0xFEFF, 0xFFFC, 0xFFFE, 0xFFFF])
_LINES = (Style.UNDERLINE | Style.WAVY | Style.DOUBLE).value
_SCRIPT_BITS = (Style.SUPERSCRIPT | Style.SUBSCRIPT).value
_GAPS = (Space, Tab)
_flags = cache(Style)  # an enum is slow to call
_SCRIPTS = {"^": Style.SUPERSCRIPT.value, "_": Style.SUBSCRIPT.value}


class Format(NamedTuple):
    script: str = ""  # ^ or _
    bold: bool = False
    italic: bool = False
    underline: Style = Style.PLAIN  # or UNDERLINE, WAVY or DOUBLE
    dots: bool = False
    strike: bool = False
    hidden: bool = False
    font: str = ""  # only if it is a symbol font
    shift: float = 0  # points above the line
    boxed: bool = False


PLAIN = Format()


class Layout(NamedTuple):
    """What a file says of a whole paragraph."""

    is_heading: bool = False
    align: Alignment = "left"
    indent: float = 0  # of the first line, in ems
    ruled_tabs: tuple[bool, ...] = ()  # for each tab stop, whether a line leads to it


BODY = Layout()

Piece = tuple[str | Formula | Picture | Unread, Format]


def paragraph_blocks(label: str, pieces: Sequence[Piece], layout: Layout, page: int | None) -> list[Block]:
    """A block for each line, and one for each figure that is no part of a sentence."""
    lines = [
        _with_words_marked(line)
        for line in _Characters([(label, PLAIN), *pieces] if label else pieces, layout.ruled_tabs).lines()
    ]
    is_heading = layout.is_heading or _looks_like_heading(pieces, lines)
    blocks: list[Block] = []
    for line in lines:
        indent, before, words, after = _parts(line)
        indent += 0 if blocks else layout.indent
        blocks += _figures(before, 0 if words else indent, layout.align, page) if before else ()
        if words:
            content = words[0] if len(words) == 1 and isinstance(words[0], str) else tuple(words)
            kind: BlockType = "heading" if is_heading else "paragraph"
            blocks.append(Block(content, kind, page, (), layout.align, indent * (layout.align == "left")))
        blocks += _figures(after, 0, layout.align, page) if after else ()
    return blocks


def estimated_height(pieces: Sequence[Piece]) -> float:
    """In points, on a usual page."""
    lines = text_of(content for content, _ in pieces).split("\n")
    ems = (sum(1 if character > "\u2000" else 0.5 for character in line) for line in lines)
    tallest = max((content.height for content, _ in pieces if isinstance(content, Picture)), default=0)
    return tallest + PARAMETERS.line_height * sum(1 + width // PARAMETERS.line_width for width in ems)


def indent_of(twips: int) -> float:
    return max(round(twips / 20 / POINTS_PER_EM, 1), 0)


def underline_named(name: str) -> Style:
    """The formats spell the kinds differently, but with the same stems."""
    name = name.lower()
    return Style.WAVY if "wav" in name else Style.DOUBLE if "double" in name or "db" in name else Style.UNDERLINE


def cleaned(text: str) -> str:
    return _with_unknown(text).replace(_UNKNOWN, UNREAD_CHARACTER)


def _with_unknown(text: str) -> str:
    if not _UNUSUAL.search(text):
        return text
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return _PRIVATE.sub(_UNKNOWN, from_symbol_font(text).translate(_STAND_INS)).translate(_INVISIBLE)


class _Characters:
    """A paragraph as one string with a style for each character, since a file may split its runs anywhere."""

    def __init__(self, pieces: Sequence[Piece], ruled_tabs: Sequence[bool]) -> None:
        self._text = ""
        self._styles: list[int] = []
        self._objects: dict[int, Inline] = {}
        for position, group in groupby(pieces, _position):
            if position is None:
                for inline, _ in group:
                    self._add_object(inline)
            else:
                self._add_runs([(text, _style(style)) for text, style in group if isinstance(text, str)], *position)
        for is_ruled, tab in zip(ruled_tabs, _TAB.finditer(self._text), strict=False):
            self._styles[tab.start()] |= Style.UNDERLINE.value * is_ruled
        for advert in reversed(adverts_in(self._text)):
            start, end = advert.span()
            if _OBJECT not in advert[0]:
                self._text = self._text[:start] + self._text[end:]
                del self._styles[start:end]
                self._objects = {at - (end - start) * (at > start): each for at, each in self._objects.items()}

    def _add_runs(self, runs: list[tuple[str, int]], mark: str, shift: float) -> None:
        text = "".join([text for text, _ in runs]) if mark or shift else ""
        if shift and not mark and _SHIFTED_SCRIPT.fullmatch(text) and _SHIFTED_SCRIPT.match(self._last_text()[-1:]):
            mark = "^" if shift > 0 else "_"
        if mark and text.strip("_ \u3000") and "\n" not in text and (core := " ".join(cleaned(text).split())):
            self._add_text(text[: len(text) - len(text.lstrip())], runs[0][1])
            self._add_object(Run(core, _flags(min(style for _, style in runs) | _SCRIPTS[mark])))
            self._add_text(text[len(text.rstrip()) :], runs[-1][1])
        else:
            for style, same in groupby(runs, itemgetter(1)):
                self._add_text("".join([text for text, _ in same]), style)

    def _last_text(self) -> str:
        last = self._objects.get(len(self._text) - 1)
        return text_of([last]) if last else self._text[-1:]

    def _add_text(self, text: str, style: int) -> None:
        if not text:
            return
        text = _with_unknown(text)
        last = self._objects.get(len(self._text) - 1)
        if type(last) is Formula and "^" not in last.tex and _NAME_OR_PRICE.match(text):
            text = f" {text}"  # or the closing sign would be taken for that of a price or a shell variable
        self._text += text
        self._styles += [style] * len(text)

    def _add_object(self, inline: Inline) -> None:
        self._objects[len(self._text)] = inline
        self._text += _OBJECT
        self._styles.append(0)

    def lines(self) -> Iterator[list[Inline]]:
        start = 0
        for line in self._text.split("\n"):
            inlines: list[Inline] = []
            for token in _TOKEN.finditer(self._text, start, start + len(line)):
                kind, (at, end) = token.lastgroup, token.span()
                if kind == "gap":
                    self._append_gap(inlines, at, end)
                elif kind:
                    inlines.append(self._objects.get(at) or Unread(UNREAD_CHARACTER))
                elif not any(styles := self._styles[at:end]):
                    inlines.append(token[0])
                else:
                    for style, same in groupby(styles):
                        text = self._text[at : (at := at + len(list(same)))]
                        inlines.append(Run(text, _flags(style)) if style else text)
            yield inlines
            start += len(line) + 1

    def _append_gap(self, inlines: list[Inline], start: int, end: int) -> None:
        """Underlined spaces are a blank to fill in."""
        for is_lined, same in groupby(self._styles[start:end], lambda style: bool(style & _LINES)):
            style, gap = self._styles[start], self._text[start : (start := start + len(list(same)))]
            width = len(gap) / 2 + gap.count("\u3000") / 2 + gap.count("\t") * (PARAMETERS.tab_width - 0.5)
            if is_lined and width >= 1:
                inlines.append(Blank(width))
                continue
            # The text has one tab or one space for all the white space between two words.
            last = inlines.pop() if inlines and _is_gap(inlines[-1]) else None
            if "\t" in gap or isinstance(last, Tab):
                inlines.append(Tab())
            elif last or width >= 1:
                inlines.append(Space(width + _width(last)))
            else:
                inlines.append(Run(" ", _flags(style)) if is_lined else " ")


def _position(piece: Piece) -> tuple[str, float] | None:
    content, style = piece
    shift = style.shift if abs(style.shift) >= PARAMETERS.min_script_shift else 0
    return (style.script, shift) if isinstance(content, str) else None


@lru_cache(256)
def _style(run: Format) -> int:
    switches = {Style.BOLD: run.bold, Style.ITALIC: run.italic, Style.DOTS: run.dots, Style.STRIKE: run.strike}
    switches[Style.BOXED] = run.boxed
    return run.underline.value + sum(style.value for style, is_on in switches.items() if is_on)


def _is_gap(inline: Inline) -> bool:
    return type(inline) in _GAPS or (inline.characters if type(inline) is Run else inline) == " "


def _width(gap: Inline | None) -> float:
    return gap.width if isinstance(gap, Space) else PARAMETERS.tab_width if isinstance(gap, Tab) else 0.5 * bool(gap)


def _with_words_marked(line: list[Inline]) -> list[Inline]:
    """A figure that the sentence goes on after is a part of it, like a molecule's structure. One at the end is not."""
    places = [at for at, inline in enumerate(line) if type(inline) is Picture]
    if not places:
        return line
    start, end = _extent_of_words(line)
    goes_on = any(start < at < end - 1 and not _is_small(line[at]) for at in places)
    for at in places:
        if at < start:
            is_word = _is_small(line[at]) and bool(_PREDICATE.match(text_of(line[at + 1 :])))
        else:
            is_word = _is_small(line[at]) or goes_on
        if is_word and isinstance(picture := line[at], Picture):
            line[at] = replace(picture, is_word=True)
    return line


def _is_small(inline: Inline) -> bool:
    return isinstance(inline, Picture) and 0 < inline.height <= PARAMETERS.max_word_height


def _is_filler(inline: Inline) -> bool:
    """Whether it adds no word to the text."""
    return not inline.is_word if type(inline) is Picture else _is_gap(inline)


def _extent_of_words(line: list[Inline]) -> tuple[int, int]:
    """The range that is left without the gaps and figures at both ends."""
    start, end = 0, len(line)
    while start < end and _is_filler(line[start]):
        start += 1
    while start < end and _is_filler(line[end - 1]):
        end -= 1
    return start, end


def _parts(line: list[Inline]) -> tuple[float, list[Inline], list[Inline], list[Inline]]:
    """A line's indent, the figures before its words, its words, and the figures after them."""
    if len(line) == 1 and isinstance(line[0], str) and line[0] != " ":
        return 0, [], line, []
    indent = _width(line[0]) if line and _is_gap(line[0]) else 0
    line = line[bool(indent) :]
    start, end = _extent_of_words(line)
    if start == end:
        return indent, line, [], []
    before, middle, after = line[:start], line[start:end], line[end:]
    if before and all(_is_gap(inline) or _is_small(inline) for inline in before):
        before, middle = [], [*(inline for inline in before if not _is_gap(inline)), *middle]
    if after and len(text_of(middle)) <= PARAMETERS.max_label:
        after, middle = [], [*middle, *(inline for inline in after if not _is_gap(inline))]
    return indent, before, _joined(middle), after


def _joined(line: list[Inline]) -> list[Inline]:
    joined: list[Inline] = []
    for inline in line:
        last = joined[-1] if joined else None
        if isinstance(inline, str) and isinstance(last, str):
            joined[-1] = last + inline
        elif type(inline) is Run and type(last) is Run and last.style is inline.style and _is_level(last):
            joined[-1] = Run(last.characters + inline.characters, last.style)
        else:
            joined.append(inline)
    return joined


def _is_level(run: Run) -> bool:
    return not int(run.style) & _SCRIPT_BITS


def _figures(line: list[Inline], indent: float, align: Alignment, page: int | None) -> Iterator[Block]:
    for inline in line:
        if isinstance(inline, Picture):
            yield Block.of_picture(inline, page)._replace(align=align, indent=indent)
        indent = 0 if isinstance(inline, Picture) else _width(inline)


def _looks_like_heading(pieces: Sequence[Piece], lines: list[list[Inline]]) -> bool:
    """Teachers make a heading by setting a short line in bold far more often than with a style."""
    bold = (style.bold for text, style in pieces if isinstance(text, str) and text.strip())
    if not (next(bold, False) and all(bold)):
        return False
    text = "".join(text_of(line).strip() for line in lines)
    return 1 < len(text) <= PARAMETERS.max_heading and not text.endswith("。")
