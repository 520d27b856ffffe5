"""The symbols of mathematical fonts that have no map to Unicode, and the pieces that tall brackets are built from.

Without a map a glyph comes out as its code: TeX's tall left brace reads `8>><>>:`, and x∈R reads `x2R`. The codes are
those of TeX's three encodings for mathematics, OML, OMS and OMX. Only characters that such a font cannot hold are
replaced, so text that came out rightly stays as it is.
"""

import re
import unicodedata
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase

from kesou.transforms.reading.symbol_font import font_table

Table = dict[int, str]


def _table(*ranges: tuple[int, str]) -> Table:
    return {code: symbol.strip() for first, symbols in ranges for code, symbol in enumerate(symbols, first)}


# A tall bracket's top piece stands for it, and the other pieces for nothing.
BRACKET_PIECES = _table(
    (0x239B, "(  )  [  ]  {   }   "),
    (0xF8E5, "      (  [  {    )  ]  }  "),
    (0xF0E6, "(  [  {  "),
    (0xF0F3, "∫  )  ]  }  "),
)
_ITALIC = _table((0x0B, "αβγδϵζηθικλμνξπρστυϕχψωεϑϖϱςφ"), (0x3A, ".,"), (0x3D, "/"), (0x3F, "⋆∂"), (0x60, "ℓ"))
_SYMBOLS = _table(
    (0x00, "−·×∗÷⋄±∓⊕⊖⊗⊘⊙◯∘•≍≡⊆⊇≤≥⪯⪰∼≈⊂⊃≪≫≺≻"),
    (0x21, "→↑↓↔↗↘≃()⇑⇓⇔↖↙∝′∞∈∋△▽\u0338 ∀∃¬∅ℜℑ⊤⊥ℵ"),
    (0x5B, "∪"),
    (0x5D, "⊎∧∨⊢⊣⌊⌋⌈⌉{}⟨⟩|∥↕⇕∖≀√⨿∇∫"),
)
_EXTENSION = dict.fromkeys(range(0x300), "") | _table(
    (0x00, "()[]⌊⌋⌈⌉{}⟨⟩|∥/∖()()[]⌊⌋⌈⌉{}⟨⟩/∖"),
    (0x20, "()[]⌊⌋⌈⌉{}⟨⟩/∖/∖()[]    {}"),
    (0x44, "⟨⟩⊔⊔∮∮⊙⊙⊕⊕⊗⊗∑∏∫∪∩⊎∧∨∑∏∫∪∩⊎∧∨"),
    (0x68, "[]⌊⌋⌈⌉{}√√√√√"),
)
# These may have come out rightly, and are far more often themselves than the glyphs that have their codes.
_EXTENSION |= {ord(bracket): bracket for bracket in " ()[]{}|"}
# MathTime keeps brackets, signs and Greek where TeX's own fonts have other things.
_MATHTIME_ITALIC = _ITALIC | {ord(code): symbol for code, symbol in zip("./˛ˇıŒ", "()αβδ[", strict=True)}
_MATHTIME_SYMBOLS = _SYMBOLS | {ord(code): symbol for code, symbol in zip("CDIW¤˙Š…", "+=;:≠±!∉", strict=True)}

_FONTS = (
    (re.compile("MT2?MI"), _MATHTIME_ITALIC),
    (re.compile("MT2?SY"), _MATHTIME_SYMBOLS),
    (re.compile(r"CMEX\d|MT2?EX|[pt]xex|LMMathExtension"), _EXTENSION),
    (re.compile(r"CMB?SY\d|[pt]xb?sys?$|LMMathSymbols"), _SYMBOLS),
    (re.compile(r"CMMIB?\d|[pt]xb?mi\d?$|LMMathItalic"), _ITALIC),
    (re.compile("[pt]xsyc"), {ord(","): "≠", ord("<"): "∉"}),
    (re.compile("MT.?Extra"), font_table("MT Extra")),
    (re.compile("Euclid.?Math.?Two"), font_table("Euclid Math Two")),
    # The arrow over a vector, in pieces.
    (re.compile(r"vect\d"), dict.fromkeys(range(0x100), "")),
)

# Founder's typesetting system keeps its italic letters and its root sign at the codes of rare ideographs.
FOUNDER = str.maketrans(
    "犃犅犆犇犈犉犌犎犐犑犓犔犕犖犗犘犙犚犛犜犝犞犠犡犢犣犪犫犮犱犲犳犵犺犻犼犽犾犿狀狅狆狇狉狊狋狌狏狑狓狔狕槡",
    ascii_uppercase + ascii_lowercase + "√",
)
_FOUNDER_ONLY = frozenset(map(chr, FOUNDER)) - frozenset("犇犖犛犠犢狀狉")  # these are in use
_MATH_LETTER = re.compile("([\U0001d400-\U0001d7ff])\\1?|ℎ")


def is_founder(text: str) -> bool:
    return len(_FOUNDER_ONLY.intersection(text)) > 1


def plain_letters(text: str) -> str:
    """Word's equations are set in Unicode's mathematical letters, and its PDFs map each glyph to two of them."""
    return _MATH_LETTER.sub(lambda letter: unicodedata.normalize("NFKC", letter[0][0]), text)


@lru_cache(maxsize=1024)
def symbol_table(font: str) -> Table | None:
    """For `str.translate`. None for a font of ordinary text."""
    return next((table for name, table in _FONTS if name.search(font)), None)


def hangs(table: Table | None) -> bool:
    """Whether the font's glyphs hang from their origin, which then says nothing of their baseline."""
    return table is _EXTENSION
