"""MTEF, the binary format of MathType (version 5) and Equation Editor 3 (version 3), from Wiris's specifications.

An equation is a list of records. A line holds characters and templates; a template holds a line for each of its slots.
"""

from kesou.transforms.reading.office.equations import notation
from kesou.transforms.reading.office.equations.notation import Line, Style, command
from kesou.transforms.reading.symbol_font import in_font

MAX_DEPTH = 60

_END, _LINE, _CHAR, _TEMPLATE, _PILE, _MATRIX, _EMBELLISHMENT, _RULER, _FONT_STYLE, _SIZE = range(10)
_COLOR, _COLOR_DEFINITION, _FONT_DEFINITION, _PREFERENCES, _ENCODING_DEFINITION = range(15, 20)
_FUTURE = 100
_NULL_LINE, _HAS_RULER, _HAS_SPACING, _NUDGED = 1, 2, 4, 8
_HAS_8_BIT_POSITION, _HAS_16_BIT_POSITION, _HAS_NO_CODE = 0x04, 0x10, 0x20

_TEXT, _FUNCTION, _VECTOR, _MT_EXTRA, _TEXT_FAR_EAST, _MARKER, _SPACE = 1, 2, 7, 11, 12, 23, 24
# The font, where it matters, and the style of those typefaces that are not plain italic.
_BUILT_IN: dict[int, tuple[str, Style]] = {_VECTOR: ("", "bold"), _MT_EXTRA: ("MT Extra", "italic")}
_BUILT_IN |= {_TEXT: ("", "upright"), _FUNCTION: ("", "upright"), _TEXT_FAR_EAST: ("", "upright")}
# MTCode is Unicode, with further characters in the private use area.
_PRIVATE = {0xE90B: "⊇", 0xE90C: "⊆", 0xE932: "≲", 0xE933: "≳", 0xE98F: "⋅", 0xEA42: "⊊", 0xEA43: "⊋", 0xED16: "D"}
_PRIVATE |= dict(enumerate("deij", 0xED10)) | dict(enumerate(["", "", "", "", " ", " ", " ", " ", ""], 0xEF00))
_ALPHABETS = {0xF000: "mathfrak", 0xF080: "mathbb", 0xF100: "mathcal"}
_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

_PRIMES = {5: "′", 6: "″", 18: "‴"}
_ACCENTS = {2: "˙", 3: "¨", 4: "\u20db", 8: "~", 9: "^", 11: "→", 12: "←", 13: "↔", 14: "⇀", 15: "↼", 17: "¯", 19: "⌢"}
_ACCENTS |= {20: "⌣", 24: "\u20dc"}
_UNDER_MARKS = {
    25: ".",
    26: "..",
    27: "…",
    28: "⋯",
    30: "~",
    31: "⌢",
    32: "⌣",
    33: "→",
    34: "←",
    35: "↔",
    36: "⇁",
    37: "↽",
}
_STRIKES = {10: "not", 16: "sout", 21: "xcancel", 22: "cancel", 23: "bcancel", 29: "underline"}

# Templates' selectors in version 5. Those below _INTERVAL are the fences.
_FENCES = ("⟨⟩", "()", "{}", "[]", "||", "‖‖", "⌊⌋", "⌈⌉", "⟦⟧")
_INTERVAL, _ROOT, _FRACTION, _UNDERBAR, _OVERBAR, _ARROW, _INTEGRAL, _SUM = range(9, 17)
_INTEGRAL_LIKE, _SUM_LIKE, _LIMIT, _BRACE, _BRACKET, _DIVISION, _SUBSCRIPT, _SUPERSCRIPT, _SCRIPTS = range(21, 30)
_DIRAC, _VECTOR_ARROW, _TILDE, _HAT, _ARC, _JOINT_STATUS, _STRIKE, _BOX = range(30, 38)
_SLASHED, _PRECEDES = 2, 1
# Version 3 has a selector for much that version 5 tells by the variation.
_VERSION_3 = {
    **{8 + number: (_INTERVAL, variation) for number, variation in enumerate((0x22, 0x33, 0x23, 0x12, 0x30))},
    13: (_ROOT, 0),
    14: (_FRACTION, 0),
    15: (_SCRIPTS, 0),
    16: (_UNDERBAR, 0),
    17: (_OVERBAR, 0),
    18: (_ARROW, 0x10),
    19: (_ARROW, 0x20),
    20: (_ARROW, 0x30),
    27: (_BRACE, 1),
    28: (_BRACE, 0),
    **{21 + number: (_INTEGRAL, number % 3 + 1) for number in range(6)},
    **{29 + number: (_SUM + number // 2, 0) for number in range(10)},
    39: (_LIMIT, 0),
    40: (_DIVISION, 0),
    41: (_FRACTION, _SLASHED),
    42: (_INTEGRAL_LIKE, 0),
    43: (_SUM_LIKE, 0),
    44: (_SCRIPTS, _PRECEDES),
    45: (_DIRAC, 3),
    46: (_VECTOR_ARROW, 6),
    47: (_VECTOR_ARROW, 2),
    48: (_ARC, 0),
}


def mtef_to_tex(data: bytes) -> str | None:
    """None if the data is damaged or of another version."""
    # The specification of version 3 omits a zero that Equation Editor writes after an embellishment.
    for padding in {b"\5": (0,), b"\3": (1, 0)}.get(data[:1], ()):
        try:
            return _Parser(data, padding).equation()
        except (IndexError, KeyError, ValueError):
            continue
    return None


class _Parser:
    def __init__(self, data: bytes, embellishment_padding: int) -> None:
        self._data, self._at, self._is_version_5 = data, 5, data[0] == 5
        self._embellishment_padding = embellishment_padding
        self._font_names: list[str] = []
        self._fonts: dict[int, tuple[str, Style]] = {}  # by typeface: explicit fonts have negative numbers

    def equation(self) -> str:
        if self._is_version_5:
            self._string()
            self._at += 1
        return self._line_contents(0)

    def _line_contents(self, depth: int) -> str:
        return self._contents(depth, is_line=True)[1].tex()

    def _contents(self, depth: int, *, is_line: bool = False) -> tuple[list[str], Line]:
        """A list's slots, and the characters and templates that stand in the list itself."""
        if depth > MAX_DEPTH:
            raise ValueError("nested too deeply")
        slots: list[str] = []
        line = Line()
        keep = line.add if is_line else slots.append
        while True:
            kind, options = self._tag()
            if kind == _CHAR:
                self._character(options, line)
            elif kind == _END:
                return slots, line
            elif kind == _LINE:
                self._at += 2 * bool(options & _HAS_SPACING)
                self._ruler(options)
                keep("" if options & _NULL_LINE else self._line_contents(depth + 1))
            elif kind == _TEMPLATE:
                self._template(line, depth + 1)
            elif kind == _PILE:
                self._at += 2
                self._ruler(options)
                keep(notation.grid([[row] for row in self._contents(depth + 1)[0] if row]))
            elif kind == _MATRIX:
                keep(self._matrix(depth + 1))
            else:
                self._setting(kind)

    def _tag(self) -> tuple[int, int]:
        kind, options = self._data[self._at], 0
        self._at += 1
        if not self._is_version_5:
            options, kind = divmod(kind, 16)
        elif _END < kind <= _EMBELLISHMENT:
            options = self._data[self._at]
            self._at += 1
        if options & _NUDGED:
            self._at += 6 if self._data.startswith(b"\x80\x80", self._at) else 2
        return kind, options

    def _character(self, options: int, line: Line) -> None:
        typeface = self._byte() - 128
        if typeface == 127:
            typeface = self._word() - 32768
        code = 0 if options & _HAS_NO_CODE else self._word()
        position = 0
        if self._is_version_5 and options & (_HAS_8_BIT_POSITION | _HAS_16_BIT_POSITION):
            position = self._byte() if options & _HAS_8_BIT_POSITION else self._word()
        font, style = self._fonts.get(typeface) or _BUILT_IN.get(typeface, ("", "italic"))
        character = chr(code)
        if typeface in (_MARKER, _SPACE):
            character = " " if typeface == _SPACE and code & 0xFF in range(4, 8) else ""
        elif code in _PRIVATE:
            character = _PRIVATE[code]
        elif not code or 0xE000 <= code < 0xF900:
            if (alphabet := _ALPHABETS.get(code & 0xFF80)) and code & 0x7F < len(_LETTERS) and font != "Symbol":
                line.add(command(alphabet, _LETTERS[code & 0x7F]))
                character = ""
            elif font or not code:
                character = in_font(chr(position or code), font or "Symbol")
        if options & (1 if self._is_version_5 else 2):
            self._embellish(character, style, line)
        else:
            line.write(character, style)

    def _embellish(self, character: str, style: Style, line: Line) -> None:
        tex, primes = notation.written(character, style), ""
        while (kind := self._tag()[0]) != _END:
            if kind != _EMBELLISHMENT:
                self._setting(kind)
                continue
            embellishment = self._byte()
            self._at += self._embellishment_padding
            if embellishment in _PRIMES:
                primes += _PRIMES[embellishment]
            elif embellishment in _ACCENTS:
                tex = notation.accented(tex, _ACCENTS[embellishment])
            elif embellishment in _UNDER_MARKS:
                tex = notation.stacked(tex, notation.written(_UNDER_MARKS[embellishment]), "")
            elif embellishment in _STRIKES:
                tex = command(_STRIKES[embellishment], tex)
            else:
                line.add_scripts("", "\\backprime", detached=True)
        line.add(tex)
        line.write(primes)

    def _template(self, line: Line, depth: int) -> None:
        selector, variation = self._byte(), self._byte()
        if self._is_version_5 and variation & 0x80:
            variation = variation & 0x7F | self._byte() << 8
        self._at += 1
        slots, characters = self._contents(depth)
        if not self._is_version_5:
            selector, variation, slots = _as_version_5(selector, variation, slots)
        slots += [""] * (4 - len(slots))
        if _SUBSCRIPT <= selector <= _SCRIPTS:
            line.add_scripts(slots[0], slots[1], detached=bool(variation & _PRECEDES))
        else:
            line.add(_layout(selector, variation, slots, characters.tex()))

    def _matrix(self, depth: int) -> str:
        self._at += 3
        rows, columns = self._byte(), self._byte()
        # Each partition line, of which there is one more than rows or columns, has two bits.
        self._at += (rows + 4) // 4 + (columns + 4) // 4
        cells = self._contents(depth)[0]
        table = [cells[start : start + columns] for start in range(0, len(cells), columns)]
        return notation.grid([row for row in table if columns > 1 or row[0]], is_matrix=columns > 1)

    def _ruler(self, options: int) -> None:
        if options & _HAS_RULER:
            # MathType leaves out the tag that the specification asks for.
            self._at += self._data[self._at] == _RULER
            self._setting(_RULER)

    def _setting(self, kind: int) -> None:
        """A record that draws nothing. Only the fonts matter."""
        skipped = 0
        if _SIZE < kind < _COLOR:
            return
        if kind == _COLOR:
            self._unsigned()
        elif kind == _FONT_DEFINITION:
            self._unsigned()
            self._font_names.append(self._string())
        elif kind == _ENCODING_DEFINITION:
            self._string()
        elif kind == _SIZE:
            skipped = {101: 2, 100: 3}.get(self._byte(), 1)
        elif kind == _RULER:
            skipped = 3 * self._byte()
        elif kind == _FONT_STYLE:
            self._font_style()
        elif kind == _COLOR_DEFINITION:
            options = self._byte()
            self._at += 8 if options & 1 else 6
            if options & 4:
                self._string()
        elif kind == _PREFERENCES:
            self._preferences()
        elif kind >= _FUTURE:
            skipped = self._unsigned()
        else:
            raise ValueError("unknown record")
        self._at += skipped

    def _font_style(self) -> None:
        if self._is_version_5:
            typeface, number, style = -len(self._fonts) - 1, self._unsigned(), self._byte()
            name = "".join(self._font_names[number - 1 : number])
        else:
            typeface, style, name = 128 - self._byte(), self._byte(), self._string()
        self._fonts[-abs(typeface)] = (name, "bold" if style == 3 else "italic" if style & 2 else "upright")

    def _preferences(self) -> None:
        self._at += 1
        for _ in ("sizes", "spaces"):
            # Numbers written in half bytes, each ended by 0xF.
            count = self._byte()
            digits = self._data[self._at : self._at + 8 * count].hex()
            self._at += (len(digits) - len(digits.split("f", count)[count]) + 1) // 2
        for _ in range(self._byte()):
            if self._unsigned():
                self._at += 1

    def _byte(self) -> int:
        self._at += 1
        return self._data[self._at - 1]

    def _word(self) -> int:
        self._at += 2
        return self._data[self._at - 2] | self._data[self._at - 1] << 8

    def _unsigned(self) -> int:
        return number if (number := self._byte()) < 255 else self._word()

    def _string(self) -> str:
        start, self._at = self._at, self._data.index(0, self._at) + 1
        return self._data[start : self._at - 1].decode("latin-1")


def _as_version_5(selector: int, variation: int, slots: list[str]) -> tuple[int, int, list[str]]:
    if selector < 8:
        return selector, variation or 3, slots
    modern, modern_variation = _VERSION_3[selector]
    if modern == _ARROW:
        slots = [""] * bool(variation) + [notation.joined(slots)]
    elif modern == _INTEGRAL and (variation > 2 if selector == 21 else variation > 1):
        modern_variation |= 4
    elif modern == _VECTOR_ARROW:
        modern_variation = modern_variation & 4 | (variation + 1) & 3
    return modern, modern_variation, slots


def _layout(selector: int, variation: int, slots: list[str], characters: str) -> str:
    first, second, third, fourth = slots[:4]
    if selector < _INTERVAL:
        left, right = _FENCES[selector][0], _FENCES[selector][1]
        return notation.fenced(left * (variation & 1), first, right * (variation >> 1 & 1))
    if selector == _INTERVAL:
        return notation.fenced("()[]"[variation & 3], first, "()[]"[variation >> 4 & 3])
    if selector == _ROOT:
        return notation.root(first, second)
    if selector == _FRACTION:
        return f"{{{first}}}/{{{second}}}" if variation & _SLASHED else command("frac", first, second)
    if selector in (_UNDERBAR, _OVERBAR):
        name = "underline" if selector == _UNDERBAR else "overline"
        return command(name, command(name, first) if variation & 1 else first)
    if selector == _ARROW:
        return notation.arrow("⇌" if variation & 3 else "→←→↔"[variation >> 4 & 3], second, first)
    if selector == _INTEGRAL:
        sign = ("∫∫∬∭", "∮∮∯∰", "∲∲∯∰", "∳∳∯∰")[variation >> 2 & 3][variation & 3]
        return notation.big_operator(notation.written(sign), second, third, first)
    if selector < _INTEGRAL_LIKE:
        return notation.big_operator(notation.written("∑∏∐⋃⋂"[selector - _SUM]), second, third, first)
    if selector in (_INTEGRAL_LIKE, _SUM_LIKE):
        return notation.big_operator(fourth or characters or "{}", second, third, first)
    if selector == _LIMIT:
        return notation.stacked(first, second, third)
    if selector in (_BRACE, _BRACKET):
        if variation & 1:
            return notation.stacked(command("overbrace", first), "", second)
        return notation.stacked(command("underbrace", first), second, "")
    if selector == _DIVISION:
        return notation.grid([[row] for row in (second, command("overline", f"){first}")) if row])
    if selector == _DIRAC:
        return notation.fenced("⟨" * bool(first), f"{first}|{second}", "⟩" * bool(second))
    if selector == _VECTOR_ARROW:
        direction = ("right", "left", "right", "leftright")[variation & 3]
        return command(f"{'under' if variation & 4 else 'over'}{direction}arrow", first)
    if selector == _STRIKE:
        return command("sout" if variation & 1 else {2: "cancel", 4: "bcancel"}.get(variation, "xcancel"), first)
    if selector == _BOX:
        return command("boxed", first)
    return notation.accented(first, {_TILDE: "~", _HAT: "^", _ARC: "⌢", _JOINT_STATUS: "¯"}[selector])
