"""Fonts whose codes are not Unicode's. Word and MathType store their characters as U+F020 to U+F0FF, or as ASCII."""

import re


def _table(*stretches: tuple[int, str]) -> dict[int, str]:
    return {code: symbol for first, symbols in stretches for code, symbol in enumerate(symbols, first)}


_SYMBOL = dict.fromkeys(range(0x20, 0x100), "") | _table(
    (0x20, " !∀#∃%&∋()*+,-./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"),
    (0xA1, "ϒ′≤/∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"),
    (0xF1, "⟩∫"),
)
# Of the other fonts, the characters that mean something in a lesson.
_FONTS = {
    "symbol": _SYMBOL,
    "euclid symbol": _SYMBOL,
    "mt extra": _table((0x3A, "∼≃◁≪▷≫"), (0x49, "∩"), (0x4B, "…⋯⋮⋰⋱∥∵"), (0x55, "∪△□"), (0x59, "▱"), (0x65, "⊙"))
    | _table((0x67, "⋅ℏ"), (0x6C, "ℓ∓"), (0x6F, "∘≺"), (0xA1, "ℝℤℂℚℕ"))
    | dict.fromkeys(b"rsuvw", ""),  # the pieces of a vector's arrow
    "euclid math two": _table((0x84, "⩽⩾"), (0xD8, "⊊⊋"), (0xDC, "⊊⊋")),
    "wingdings": _table(
        (0x4A, "☺😐☹"),
        (0x46, "☞"),
        (0x6C, "●○■□□❑❒⬧⧫◆❖"),
        (0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿·•▪○○○◉◎○▪□"),
        (0xAB, "★"),
        (0xB2, "✧"),
        (0xD8, "➢"),
        (0xDF, "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳"),
        (0xFB, "✗✓☒☑"),
    ),
    "wingdings 2": _table((0x4F, "✗✓☒☑☒☒"), (0x69, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"), (0xA3, "□")),
    "wingdings 3": _table((0x21, "←→↑↓"), (0x70, "▲▼△▽◀▶◁▷")),
    "webdings": _table((0x33, "◀▶▲▼"), (0x61, "✓")),
}
_PRIVATE_AREA = 0xF000
_SYMBOL_CODE = re.compile("[\uf020-\uf0ff]")
# Wingdings shares the codes, and its bullets would read as Greek.
_BULLET = re.compile("(?m)^[\uf020 ]*[\uf06c\uf06e\uf075\uf076\uf0a7\uf0b2\uf0d8\uf0fc][\uf020 ]*(?=[一-鿿])")


def from_symbol_font(text: str) -> str:
    """The codes as Unicode, where the font is not known. The pieces of tall brackets are dropped."""
    return _SYMBOL_CODE.sub(lambda code: _SYMBOL[ord(code[0]) - _PRIVATE_AREA], _BULLET.sub("", text))


def is_symbol_font(font: str) -> bool:
    return font.lower() in _FONTS


def font_table(font: str) -> dict[int, str]:
    """For `str.translate`, where some of the text may be Unicode already."""
    return {code + area: symbol for code, symbol in _FONTS[font.lower()].items() for area in (0, _PRIVATE_AREA)}


def in_font(text: str, font: str) -> str:
    """What the text shows in that font. A symbol that is not known becomes U+FFFD."""
    if (table := _FONTS.get(font.lower())) is None:
        return text
    codes = (ord(character) - _PRIVATE_AREA * ("\uf020" <= character <= "\uf0ff") for character in text)
    return "".join(table.get(code, "\ufffd") if 0x20 < code < 0x100 else chr(code) for code in codes)


def symbol_character(code: int, font: str) -> str:
    """A character from Word's Insert Symbol."""
    return from_symbol_font(in_font(chr(code), font))
