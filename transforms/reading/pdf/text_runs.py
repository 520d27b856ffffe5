"""A page's text as runs: characters that were drawn together, with their place and size."""

import ctypes
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import pypdfium2
import pypdfium2.raw as pdfium

from kesou.transforms.reading.pdf.figures import text_page
from kesou.transforms.reading.pdf.math_fonts import BRACKET_PIECES, hangs, symbol_table

# Text that slants by more than this is a watermark. The text layer of a crooked scan slants by less.
MAX_SLANT_DEGREES = 10
# The mean width of the letters of a word, in ems.
MIN_ADVANCE, MAX_ADVANCE = 0.25, 0.62
PIECES_WITHIN = 120  # characters from the first piece of a tall brace to its last

_SPACES = frozenset(map(ord, " \r\n\xa0\u3000"))
_HANGING = frozenset("∑∏∫")
_CHINESE = re.compile("[⺀-鿿！-～]")
_FORMULA_FONT = re.compile("Symbol|Italic")
# The same function, giving an address in place of a pointer object: it is called for each character.
_object_at = ctypes.CFUNCTYPE(ctypes.c_void_p, pdfium.FPDF_TEXTPAGE, ctypes.c_int)(
    ctypes.cast(pdfium.FPDFText_GetTextObject, ctypes.c_void_p).value or 0
)


@dataclass(slots=True)
class Run:
    """Places are in points, as seen when the run is turned upright; y is its baseline, and grows downwards."""

    text: str
    left: float
    right: float
    y: float
    size: float
    turn: int  # quarter turns anticlockwise
    is_spaced: bool  # a space comes before it
    hangs: bool  # a large operator or bracket, whose y is not its baseline
    extent: tuple[float, float] | None = None  # the top and bottom of an opening brace, with all its pieces


def text_runs(page: pypdfium2.PdfPage) -> Iterator[Run]:
    """In the order that they were written, which is the reading order even in columns."""
    glyphs = _Glyphs(page)
    stop, is_spaced = 0, False
    for (owner, is_space), group in groupby(zip(glyphs.owners, map(_SPACES.__contains__, glyphs.codes), strict=True)):
        start, stop = stop, stop + len(list(group))
        if is_space or not owner:
            is_spaced = not pdfium.FPDFText_IsGenerated(glyphs.handle, start)
        else:
            yield from glyphs.runs(start, stop, is_spaced)
            is_spaced = False


class _Glyphs:
    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self.text_page = text_page(page)
        self.handle, indices = self.text_page.raw, range(self.text_page.count_chars())
        self.codes = list(map(partial(pdfium.FPDFText_GetUnicode, self.handle), indices))
        self.owners = list(map(partial(_object_at, self.handle), indices))
        self.page_box = page.get_bbox()
        self.x, self.y, self.font = ctypes.c_double(), ctypes.c_double(), ctypes.create_string_buffer(256)
        self.box, self.matrix = pdfium.FS_RECTF(), pdfium.FS_MATRIX()

    def runs(self, start: int, stop: int, is_spaced: bool) -> Iterator[Run]:
        """For characters of one text object, with no space among them."""
        pdfium.FPDFText_GetMatrix(self.handle, start, matrix := self.matrix)
        degrees = math.degrees(math.atan2(matrix.b, matrix.a))
        if abs(degrees - 90 * round(degrees / 90)) > MAX_SLANT_DEGREES:
            return
        turn = round(degrees / 90) % 4
        size = abs(pdfium.FPDFText_GetFontSize(self.handle, start)) * math.hypot(matrix.c, matrix.d) or 1
        self.font.value = b""
        pdfium.FPDFText_GetFontInfo(self.handle, start, self.font, len(self.font), None)
        font = self.font.value.decode("latin-1")
        table = symbol_table(font)
        text, place = _decode(self.codes[start:stop]), self._place(start, stop, turn)
        parts = [(text, place)]
        # MathType draws all of a formula's letters at once, then all its digits, and so on.
        is_spread = not MIN_ADVANCE < (place[1] - place[0]) / (len(text) * size) < MAX_ADVANCE
        if 1 < len(text) == stop - start and not _CHINESE.search(text) and (is_spread or _FORMULA_FONT.search(font)):
            parts = [(text[at - start], self._place(at, at + 1, turn)) for at in range(start, stop)]
        for text, place in parts:
            if symbols := (text.translate(table) if table else text).translate(BRACKET_PIECES):
                is_hanging = hangs(table) or ord(text[0]) in BRACKET_PIECES or symbols in _HANGING
                is_brace = set(symbols) == {"{"} and not turn and len(parts) == 1
                yield Run(symbols, *place, size, turn, is_spaced, is_hanging, self._pile(start) if is_brace else None)
            is_spaced = False

    def _pile(self, start: int) -> tuple[float, float]:
        """The top and bottom of a brace with its pieces. TeX writes them together, and MathType each with its row."""
        left, right, bottom, top = (ctypes.c_double() for _ in range(4))
        heights: list[float] = []
        x, is_unbroken = None, True
        for at in range(start, min(start + PIECES_WITHIN, len(self.codes))):
            if not self.owners[at] or self.codes[at] in _SPACES:
                continue
            if is_unbroken or BRACKET_PIECES.get(self.codes[at]) in ("", "{"):
                pdfium.FPDFText_GetCharOrigin(self.handle, at, self.x, self.y)
                if abs(self.x.value - (x := self.x.value if x is None else x)) > 1:
                    is_unbroken = False
                elif not is_unbroken and BRACKET_PIECES[self.codes[at]]:
                    break
                else:
                    pdfium.FPDFText_GetCharBox(self.handle, at, left, right, bottom, top)
                    heights += top.value, bottom.value
        return self.page_box[3] - max(heights), self.page_box[3] - min(heights)

    def _place(self, start: int, stop: int, turn: int) -> tuple[float, float, float]:
        pdfium.FPDFText_GetCharOrigin(self.handle, start, self.x, self.y)
        pdfium.FPDFText_GetLooseCharBox(self.handle, stop - 1, box := self.box)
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


def _decode(codes: list[int]) -> str:
    text = "".join([chr(code) if code < 0x110000 else "\ufffd" for code in codes])
    # Characters beyond the basic plane come as surrogate pairs.
    return text if text.isascii() else text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
