"""Word's fields. Most store the result that they show; those here are drawn from their code."""

import re
from collections.abc import Iterator

from kesou.transforms.reading.blocks import UNREAD_FORMULA
from kesou.transforms.reading.office.equations.eq_field import Ruby, read_eq_field
from kesou.transforms.reading.office.numbering import format_number
from kesou.transforms.reading.symbol_font import symbol_character

_CODE = re.compile(r"[\s\x01-\x04]*(=|[A-Za-z]*)(.*)", re.S)
_NUMBER_SWITCHES = {
    "GB1": "decimalEnclosedFullstop",
    "GB2": "decimalEnclosedParen",
    "GB3": "decimalEnclosedCircleChinese",
    "GB4": "ideographEnclosedCircle",
    "CHINESENUM1": "ideographDigital",
    "CHINESENUM2": "chineseLegalSimplified",
    "CHINESENUM3": "chineseCountingThousand",
    "ZODIAC1": "ideographTraditional",
    "ZODIAC2": "ideographZodiac",
    "ROMAN": "upperRoman",
    "roman": "lowerRoman",
    "ALPHABETIC": "upperLetter",
    "alphabetic": "lowerLetter",
}


def split_code(code: str) -> tuple[str, str]:
    """The field's type in capitals, and the rest."""
    parts = _CODE.match(code)
    assert parts
    return parts[1].upper(), parts[2]


def shown_by(code: str, automatic_numbers: Iterator[int]) -> str | Ruby:
    """What a field shows that has no stored result."""
    kind, rest = split_code(code)
    switch = re.search(r"\\\* *(\w+)", rest)
    number_format = _NUMBER_SWITCHES.get(switch[1] if switch else "", "decimal")
    if kind == "EQ":
        try:
            return read_eq_field(rest)
        except (RecursionError, ValueError):
            return UNREAD_FORMULA
    if kind == "SYMBOL" and (symbol := re.match(r"\s*(?:0x([\da-fA-F]{1,4})|(\d{1,5}))", rest)):
        font = re.search(r'\\f *(?:"([^"]*)"|(\S+))', rest)
        return symbol_character(
            int(symbol[1], 16) if symbol[1] else int(symbol[2]), (font[1] or font[2] or "") if font else ""
        )
    if kind == "=" and (number := re.match(r"\s*(\d{1,9})\s*(?:\\|$)", rest)):
        return format_number(int(number[1]), number_format)
    if kind in ("AUTONUM", "AUTONUMLGL", "AUTONUMOUT"):
        return format_number(next(automatic_numbers), number_format) + "."
    if kind in ("MACROBUTTON", "GOTOBUTTON"):
        return rest.strip().partition(" ")[2]
    return "☐" if kind == "FORMCHECKBOX" else ""
