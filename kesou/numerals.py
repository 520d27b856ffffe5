"""Chinese numerals, and the numbers of books, grades and chapters, which are written 2, 二 or Ⅱ at will."""

import re
from collections.abc import Iterator

DIGITS = "一二三四五六七八九"
NUMERALS = f"{DIGITS}十"  # for a character class
NUMERAL = f"(?:[{DIGITS}]?十[{DIGITS}]?|[{DIGITS}])"  # the pattern of a number from 1 to 99
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi")  # as folding spells Ⅰ to Ⅵ

_NUMBER = rf"(?<!\d)\d\d?(?![\d.])|{NUMERAL}|(?<![a-z])(?:{'|'.join(_ROMAN)})(?![a-z])"
_BEFORE = "必修|选修|专题|单元|模块|全国|新高考|新课标|高|初|卷"
_AFTER = "年级|单元|课时|学期|章|节|课|册|讲|卷|模"
_COUNTED = re.compile(
    rf"(第)({_NUMBER})({_AFTER}|[题次届期轮套版部])?|()({_NUMBER})({_AFTER})|({_BEFORE})({_NUMBER})(?!{_AFTER})()"
)


def find_counted(folded: str) -> Iterator[tuple[int, int, list[str]]]:
    """The start and end of each phrase such as 必修2 or 第十二章, and its spellings, that of the text first."""
    for found in _COUNTED.finditer(folded):
        before, number, after = (*(group for group in found.groups() if group is not None), "")[:3]
        if value := value_of(number):
            numerals = dict.fromkeys([number, str(value), in_chinese(value), *_ROMAN[value - 1 : value]])
            yield found.start(), found.end(), [f"{before}{numeral}{after}" for numeral in numerals]


def value_of(number: str) -> int:
    if number.isdecimal():
        return int(number)
    if number in _ROMAN:
        return _ROMAN.index(number) + 1
    tens, ten, units = number.rpartition("十")
    return (10 * (DIGITS.index(tens or "一") + 1) if ten else 0) + (DIGITS.index(units) + 1 if units else 0)


def in_chinese(value: int) -> str:
    tens, units = divmod(value, 10)
    return ("", "十", *(f"{digit}十" for digit in DIGITS[1:]))[tens] + ("", *DIGITS)[units]
