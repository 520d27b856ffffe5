"""Word and MathType write Greek letters and operators as private-use codes of the Symbol font."""

import re

_CODES = (
    (0x20, " !∀#∃%&∋()*+,-./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"),
    (0xA2, "′≤/∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…"),
    (0xC4, "⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓"),
    (0xE5, "∑"),
    (0xF2, "∫"),
)
_SYMBOLS = {chr(0xF000 + code): symbol for first, symbols in _CODES for code, symbol in enumerate(symbols, first)}
_SYMBOL_CODE = re.compile("[\uf020-\uf0ff]")
# Wingdings shares the codes, and its bullets would read as Greek.
_BULLET = re.compile("(?m)^[\uf020 ]*[\uf06c\uf06e\uf075\uf076\uf0a7\uf0b2\uf0d8\uf0fc][\uf020 ]*(?=[一-鿿])")


def from_symbol_font(text: str) -> str:
    """The codes as Unicode. The pieces of tall brackets are dropped."""
    return _SYMBOL_CODE.sub(lambda code: _SYMBOLS.get(code[0], ""), _BULLET.sub("", text))
