"""A page's text as runs: characters that were drawn together, with their place and size."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from ctypes import byref
from functools import cache, partial
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import msgspec
import pypdfium2
import pypdfium2.raw as pdfium

from kesou.transforms.reading.blocks import UNREAD_CHARACTER
from kesou.transforms.reading.layout_params import LAYOUT
from kesou.transforms.reading.pdf.graphics import Frame, quarter_turns, unchecked
from kesou.transforms.reading.pdf.math_fonts import (
    BRACKET_PIECES,
    FOUNDER,
    hangs,
    is_founder,
    plain_letters,
    symbol_table,
)
from kesou.transforms.text.radicals import with_characters

# The mean width of the letters of a word, in ems.
MIN_ADVANCE, MAX_ADVANCE = 0.25, 0.62
PIECES_WITHIN = 120  # characters from the first piece of a tall brace to its last

BROKEN_WORD = "\x02"  # PDFium's code for a hyphen at the end of a line
UNKNOWN = re.compile("[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd-\uffff]+")
CHINESE = re.compile("[⺀-鿿！-～]")
# What is surely on the line's baseline, and not in a fraction.
ON_BASELINE = re.compile("[⺀-鿿！-～=<>≤≥]")

_SPACES = frozenset(map(ord, " \r\n\xa0\u3000"))
_HANGING = frozenset("∑∏∫")
_MEASURED = re.compile("[一-鿿]+|(?<=[(（_])[A-G]{1,5}(?=[)）_])")
_FORMULA_FONT = re.compile("Symbol|Italic")
_object_at = unchecked(pdfium.FPDFText_GetTextObject, ctypes.c_void_p)
_code_at = unchecked(pdfium.FPDFText_GetUnicode, ctypes.c_uint)
_font_at, _FONT_BYTES = unchecked(pdfium.FPDFText_GetFontInfo), ctypes.c_ulong(256)
_matrix_at, _size_at = unchecked(pdfium.FPDFText_GetMatrix), unchecked(pdfium.FPDFText_GetFontSize, ctypes.c_double)
_origin_at, _box_at = unchecked(pdfium.FPDFText_GetCharOrigin), unchecked(pdfium.FPDFText_GetLooseCharBox)


class Run(msgspec.Struct, gc=False):
    """Places are in points, as seen when the run is turned upright; y is its baseline, and grows downwards."""

    text: str
    left: float
    right: float
    y: float
    size: float
    turn: int  # quarter turns anticlockwise from most of the page's text; 3 for a vertical font
    is_spaced: bool  # a space comes before it
    hangs: bool  # a large operator or bracket, whose y is not its baseline
    extent: tuple[float, float] | None = None  # the top and bottom of an opening brace, with all its pieces
    ink: tuple[float, float] | None = None  # its top and bottom, if its size does not tell
    owner: int = 0  # the address of its text object
    is_vertical: bool = False
    edges: Sequence[tuple[int, float]] = ()  # some of its characters, each with its left edge

    @property
    def heights(self) -> tuple[float, float]:
        if self.hangs:
            return self.ink or self.extent or (self.y, self.y + self.size / 2)
        return self.ink or (self.y - LAYOUT.ascent * self.size, self.y + LAYOUT.descent * self.size)


def baseline_of(runs: list[Run]) -> tuple[float, float]:
    """The baseline and size of most of the full-sized text."""
    standing = [run for run in runs if not run.hangs] or runs
    sure = [run for run in standing if ON_BASELINE.search(run.text)] or standing
    least = LAYOUT.script_scale * max(run.size for run in sure)
    weights: dict[int, int] = {}
    best, most = sure[0], 0
    for run in sure:
        if run.size >= least:
            weights[round(run.y)] = weight = weights.get(round(run.y), 0) + len(run.text)
            if weight > most:
                best, most = run, weight
    return best.y, best.size


class PageText(NamedTuple):
    runs: list[Run]  # in the order that they were written, which is the reading order even in columns
    frame: Frame  # in which most of them are upright
    owners: set[int]  # the addresses of the text objects that gave characters


def text_runs(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage) -> PageText:
    glyphs = _Glyphs(page, text)
    runs: list[Run] = []
    stop, is_spaced = 0, False
    for (owner, is_space), group in groupby(zip(glyphs.owners, map(_SPACES.__contains__, glyphs.codes), strict=True)):
        start, stop = stop, stop + len(list(group))
        if is_space or not owner:
            is_spaced = not pdfium.FPDFText_IsGenerated(glyphs.handle, start)
        else:
            runs += glyphs.runs(start, stop, is_spaced)
            is_spaced = False
    turns = Counter[int]()
    for run in runs:
        turns[(run.turn + run.is_vertical) % 4] += len(run.text)
    turn = max(turns, key=turns.__getitem__, default=page.get_rotation() // 90)
    has_founder_fonts = is_founder("".join(run.text for run in runs))
    for run in runs:
        run.turn, run.text = (run.turn - turn) % 4, run.text.translate(FOUNDER) if has_founder_fonts else run.text
    return PageText([run for tier in _tiers(runs) for run in tier], Frame(glyphs.page_box, turn), set(glyphs.owners))


def _tiers(runs: list[Run]) -> Iterator[list[Run]]:
    """PDFium takes vertical columns that begin at one height for a line, and sorts them from left to right."""
    for is_vertical, group in groupby(runs, attrgetter("is_vertical")):
        if not is_vertical:
            yield list(group)
            continue
        tiers: list[list[Run]] = []
        bottom = -math.inf
        for run in group:
            if run.left > bottom + 2 * run.size:
                tiers.append([])
            tiers[-1].append(run)
            bottom = max(bottom, run.right)
        yield from (sorted(tier, key=lambda run: (round(run.y / run.size), run.left)) for tier in tiers)


class _Glyphs:
    def __init__(self, page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage) -> None:
        self.handle, indices = text.raw, range(text.count_chars())
        self.codes = list(map(partial(_code_at, self.handle), indices))
        self.owners = list(map(partial(_object_at, self.handle), indices))
        self.decode = cache(_decode)  # most runs are one character
        self.is_vertical: dict[str, bool] = {}  # by font
        self.page_box = page.get_bbox()
        self.x, self.y, self.font = ctypes.c_double(), ctypes.c_double(), ctypes.create_string_buffer(_FONT_BYTES.value)
        self.box, self.matrix = pdfium.FS_RECTF(), pdfium.FS_MATRIX()

    def runs(self, start: int, stop: int, is_spaced: bool) -> Iterator[Run]:
        """For characters of one text object, with no space among them."""
        _matrix_at(self.handle, start, byref(matrix := self.matrix))
        if (turn := quarter_turns(matrix)) is None:
            return
        size = abs(_size_at(self.handle, start)) * math.hypot(matrix.c, matrix.d) or 1
        self.font.value = b""
        _font_at(self.handle, start, self.font, _FONT_BYTES, None)
        font = self.font.value.decode("latin-1")
        table = symbol_table(font)
        text, place = self.decode(*self.codes[start:stop]), self._place(start, stop, turn)
        owner = self.owners[start]
        # In a vertical font, the last character is below the first.
        if len(text) > 1 and place[1] - place[0] < 1.5 * size and CHINESE.search(text):
            self.is_vertical[font] = self._place(stop - 1, stop, turn)[2] - place[2] > size / 2
        if self.is_vertical.get(font) and CHINESE.search(text):
            top, bottom, y = self._place(start, stop, turn := (turn - 1) % 4)
            top, y = top - LAYOUT.ascent * size, y - LAYOUT.descent * size
            yield Run(text, top, bottom, y, size, turn, False, False, owner=owner, is_vertical=True)
            return
        parts = [(text, place)]
        # MathType draws all of a formula's letters at once, then all its digits, and so on.
        is_spread = not MIN_ADVANCE < (place[1] - place[0]) / (len(text) * size) < MAX_ADVANCE
        if 1 < len(text) == stop - start and not CHINESE.search(text) and (is_spread or _FORMULA_FONT.search(font)):
            parts = [(text[at - start], self._place(at, at + 1, turn)) for at in range(start, stop)]
        for text, place in parts:
            if symbols := (text.translate(table) if table else text).translate(BRACKET_PIECES):
                # Word's tall brackets have no map, which does not make the page's text nonsense.
                symbols = UNKNOWN.sub(UNREAD_CHARACTER, symbols) if "CambriaMath" in font else symbols
                is_hanging = hangs(table) or ord(text[0]) in BRACKET_PIECES or symbols in _HANGING
                is_brace = not symbols.strip("{") and not turn and len(parts) == 1
                extent = self._pile(start) if is_brace else None
                edges = self._edges(start, symbols, turn) if 2 < len(symbols) == stop - start else ()
                yield Run(symbols, *place, size, turn, is_spaced, is_hanging, extent, owner=owner, edges=edges)
            is_spaced = False

    def _edges(self, start: int, text: str, turn: int) -> list[tuple[int, float]]:
        """Of each stretch of ideographs, which are of one width, and of a key, which must be cut out exactly."""
        places = (at for found in _MEASURED.finditer(text) for at in found.span() if 0 < at < len(text))
        return [(at, self._place(start + at, start + at + 1, turn)[0]) for at in places]

    def _pile(self, start: int) -> tuple[float, float]:
        """The top and bottom of a brace with its pieces. TeX writes them together, and MathType each with its row."""
        left, right, bottom, top = (ctypes.c_double() for _ in range(4))
        heights: list[float] = []
        x, is_unbroken = None, True
        for at in range(start, min(start + PIECES_WITHIN, len(self.codes))):
            if not self.owners[at] or self.codes[at] in _SPACES:
                continue
            if is_unbroken or BRACKET_PIECES.get(self.codes[at]) in ("", "{"):
                _origin_at(self.handle, at, byref(self.x), byref(self.y))
                if abs(self.x.value - (x := self.x.value if x is None else x)) > 1:
                    is_unbroken = False
                elif not is_unbroken and BRACKET_PIECES[self.codes[at]]:
                    break
                else:
                    pdfium.FPDFText_GetCharBox(self.handle, at, left, right, bottom, top)
                    heights += top.value, bottom.value
        return self.page_box[3] - max(heights), self.page_box[3] - min(heights)

    def _place(self, start: int, stop: int, turn: int) -> tuple[float, float, float]:
        _origin_at(self.handle, start, byref(self.x), byref(self.y))
        _box_at(self.handle, stop - 1, byref(box := self.box))
        (left, bottom, right, top), x, y = self.page_box, self.x.value, self.y.value
        match turn:
            case 0:
                return x - left, box.right - left, top - y
            case 1:
                return y - bottom, box.top - bottom, x - left
            case 2:
                return right - x, right - box.left, y - bottom
            case _:
                return top - y, top - box.bottom, right - x


def _decode(*codes: int) -> str:
    text = "".join([chr(code) if code < 0x110000 else "\ufffd" for code in codes])
    # Characters beyond the basic plane come as surrogate pairs.
    if text.isascii():
        return text
    return plain_letters(with_characters(text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")))
