"""Automatic numbers, as Word and PowerPoint show them."""

import re
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from kesou.numerals import DIGITS

LEVELS = 9
MAX_NUMBER = 32_767

_DIGITS = f"〇{DIGITS}"
_STEMS, _BRANCHES = "甲乙丙丁戊己庚辛壬癸", "子丑寅卯辰巳午未申酉戌亥"
_ROMAN = {1000: "M", 900: "CM", 500: "D", 400: "CD", 100: "C", 90: "XC", 50: "L", 40: "XL"}
_ROMAN |= {10: "X", 9: "IX", 5: "V", 4: "IV", 1: "I"}
_CARDINALS = "One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve"
_ORDINALS = "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth Eleventh Twelfth"


def _counting(number: int, digits: str = f"零{DIGITS}", units: str = "十百千万") -> str:
    places = zip(map(int, str(number)), reversed(["", *units][: len(str(number))]), strict=True)
    text = "".join(digits[digit] + unit * bool(digit) for digit, unit in places)
    return re.sub("^一十", "十", re.sub("零+", "零", text).rstrip("零"))


def _digits(number: int, digits: str = _DIGITS) -> str:
    return "".join(digits[int(digit)] for digit in str(number))


def _roman(number: int) -> str:
    text = ""
    for worth, letters in _ROMAN.items():
        count, number = divmod(number, worth)
        text += letters * count
    return text


def _letters(number: int) -> str:
    return chr(ord("A") + (number - 1) % 26) * ((number + 25) // 26)


def _ordinal(number: int) -> str:
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _one_of(symbols: str | list[str]) -> Callable[[int], str]:
    return lambda number: symbols[number - 1] if number <= len(symbols) else str(number)


def _series(first: str, count: int) -> Callable[[int], str]:
    return _one_of([chr(ord(first) + step) for step in range(count)])


def _short_counting(number: int) -> str:
    return _counting(number) if number < 100 else _digits(number)


# By the names of docx files, each with its number in doc and RTF files: [MS-OSHARED] 2.2.1.3.
_FORMATS: dict[str, tuple[int, Callable[[int], str]]] = {
    "upperRoman": (1, _roman),
    "lowerRoman": (2, lambda number: _roman(number).lower()),
    "upperLetter": (3, _letters),
    "lowerLetter": (4, lambda number: _letters(number).lower()),
    "ordinal": (5, _ordinal),
    "cardinalText": (6, _one_of(_CARDINALS.split())),
    "ordinalText": (7, _one_of(_ORDINALS.split())),
    "ideographDigital": (10, _digits),
    "japaneseCounting": (11, _counting),
    "decimalFullWidth": (14, lambda number: _digits(number, "０１２３４５６７８９")),
    "japaneseDigitalTenThousand": (17, _digits),
    "decimalEnclosedCircle": (18, _series("①", 20)),
    "decimalFullWidth2": (19, lambda number: _digits(number, "０１２３４５６７８９")),
    "decimalZero": (22, "{:02}".format),
    "bullet": (23, lambda _: ""),
    "decimalEnclosedFullstop": (26, _series("⒈", 20)),
    "decimalEnclosedParen": (27, _series("⑴", 20)),
    "decimalEnclosedCircleChinese": (28, _series("①", 20)),
    "ideographEnclosedCircle": (29, _series("㈠", 10)),
    "ideographTraditional": (30, _one_of(_STEMS)),
    "ideographZodiac": (31, _one_of(_BRANCHES)),
    "ideographZodiacTraditional": (32, lambda number: _STEMS[(number - 1) % 10] + _BRANCHES[(number - 1) % 12]),
    "taiwaneseCounting": (33, _short_counting),
    "ideographLegalTraditional": (34, lambda number: _counting(number, "零壹貳參肆伍陸柒捌玖", "拾佰仟萬")),
    "taiwaneseCountingThousand": (35, _counting),
    "taiwaneseDigital": (36, _digits),
    "chineseCounting": (37, _short_counting),
    "chineseLegalSimplified": (38, lambda number: _counting(number, "零壹贰叁肆伍陆柒捌玖", "拾佰仟万")),
    "chineseCountingThousand": (39, _counting),
    "none": (255, lambda _: ""),
}
FORMAT_NAMES = {code: name for name, (code, _) in _FORMATS.items()}

# PowerPoint's schemes in the order of their numbers in ppt files. A name is a format and then its punctuation.
SCHEMES = re.findall(
    r"\w+",
    """alphaLcPeriod alphaUcPeriod arabicParenR arabicPeriod romanLcParenBoth romanLcParenR romanLcPeriod romanUcPeriod
    alphaLcParenBoth alphaLcParenR alphaUcParenBoth alphaUcParenR arabicParenBoth arabicPlain romanUcParenBoth
    romanUcParenR ea1ChsPlain ea1ChsPeriod circleNumDbPlain circleNumWdWhitePlain circleNumWdBlackPlain ea1ChtPlain
    ea1ChtPeriod arabic1Minus arabic2Minus hebrew2Minus ea1JpnKorPlain ea1JpnKorPeriod arabicDbPlain arabicDbPeriod""",
)
_SCHEME_FORMATS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "circleNum": "decimalEnclosedCircle",
    "ea1": "chineseCounting",
}
_SCHEME_MARKS = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}."}


def format_number(number: int, name: str) -> str:
    if name in _FORMATS and (0 < number <= MAX_NUMBER or name in ("bullet", "none")):
        return _FORMATS[name][1](number)
    return str(number)


class Level(NamedTuple):
    format: str
    text: str  # %1 to %9 stand for the levels' numbers
    start: int = 1
    is_legal: bool = False  # whether the higher levels' numbers are shown in digits
    restarts_after: int = LEVELS  # it starts again after a paragraph of a level below this number
    gap: str = " "


class ListUse(NamedTuple):
    """What paragraphs refer to. The uses of one list count on from each other, unless they state a start."""

    list: Hashable
    levels: Mapping[int, Level]
    starts: Mapping[int, int]


class Lists:
    """The numbered paragraphs of a Word document."""

    def __init__(self, uses: Mapping[int, ListUse]) -> None:
        self._uses = uses
        self._counts: dict[Hashable, dict[int, int]] = {}
        self._started: set[tuple[int, int]] = set()

    def next_label(self, use_number: int, depth: int) -> str:
        use = self._uses.get(use_number)
        if use is None or (level := use.levels.get(depth)) is None:
            return ""
        counts = self._counts.setdefault(use.list, {})
        if depth in use.starts and (use_number, depth) not in self._started:
            self._started.add((use_number, depth))
            counts[depth] = use.starts[depth]
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else use.starts.get(depth, level.start)
        for other, definition in use.levels.items():
            if other < depth:
                counts.setdefault(other, definition.start)
            elif other > depth and depth < definition.restarts_after:
                counts.pop(other, None)

        def number(placeholder: re.Match[str]) -> str:
            if (shown := int(placeholder[1]) - 1) not in counts or shown not in use.levels:
                return ""
            return format_number(counts[shown], "decimal" if level.is_legal else use.levels[shown].format)

        label = "" if level.format == "bullet" else re.sub(r"%(\d)", number, level.text)
        return label and label + level.gap


class SlideList:
    """The numbered paragraphs of one text box. Any other paragraph at its level or above ends a list."""

    def __init__(self) -> None:
        self._lists: dict[int, tuple[str, int, int]] = {}

    def next_label(self, depth: int, scheme: str | None, start: int) -> str:
        last = self._lists.get(depth)
        self._lists = {level: state for level, state in self._lists.items() if level < depth}
        if scheme is None:
            return ""
        number = last[2] + 1 if last and last[:2] == (scheme, start) else start
        self._lists[depth] = (scheme, start, number)
        name = next((name for prefix, name in _SCHEME_FORMATS.items() if scheme.startswith(prefix)), "decimal")
        marks = next((marks for suffix, marks in _SCHEME_MARKS.items() if scheme.endswith(suffix)), "{}")
        return marks.format(format_number(number, name)) + " "


def note_mark(number: str) -> str:
    """In brackets, or a footnote's number would join the figure before it."""
    return f"[{number}]" if number and number.isascii() else number
