"""What anydoc would drop from a cell: its superscripts and subscripts, and the format of a date.

A copy of the workbook is given to it, in which those are spelled with noncharacters that it passes on.
"""

import calendar
import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from kesou.transforms.reading.blocks import Inline, Inlines, Run, Style
from kesou.transforms.reading.office.numbering import format_number
from kesou.transforms.reading.office.paragraphs import cleaned

RAISED, LOWERED, _DATE, END = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"

# As a Chinese Excel shows them: ECMA-376, part 1, 18.8.30.
_BUILT_IN = {
    "h:mm": (20,),
    "h:mm:ss": (21,),
    "yyyy年m月": (27, 36, 50, 52, 57),
    "m月d日": (28, 29, 51, 53, 54, 58),
    "m-d-yy": (30,),
    "yyyy年m月d日": (31,),
    "h时mm分": (32,),
    "h时mm分ss秒": (33,),
    "上午/下午h时mm分": (34, 55),
    "上午/下午h时mm分ss秒": (35, 56),
}
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|上午/下午|AM/PM|y+|m+|d+|h+|s+|a{3,4}|.', re.I | re.S)
_FIELD = re.compile("[ymdhs]+|a{3,4}", re.I)
_NOT_A_DATE = re.compile(r"[0#?]|\[[hms]+\]", re.I)  # a digit's place, or a length of time
_SIGNS = re.compile(f"([{RAISED}-{END}])")
_SCRIPTS = {RAISED: Style.SUPERSCRIPT, LOWERED: Style.SUBSCRIPT}
_SERIAL = re.compile(rf"(-?){_DATE}(\d+){END}(\d*\.?\d*)")


class DateFormats:
    def __init__(self, stated: dict[int, str], used: set[int], is_from_1904: bool) -> None:
        codes = {number: code for code, numbers in _BUILT_IN.items() for number in numbers} | stated
        tokens = {number: _TOKEN.findall(code.partition(";")[0]) for number, code in codes.items() if number in used}
        self._tokens = {
            number: own
            for number, own in tokens.items()
            if any(map(_FIELD.fullmatch, own)) and not any(map(_NOT_A_DATE.fullmatch, own))
        }
        self._epoch = datetime(1904, 1, 1) if is_from_1904 else datetime(1899, 12, 30)

    def stand_ins(self) -> dict[int, str]:
        """For each format of a date, one that shows which it is and the date's serial number."""
        return {number: f'"{_DATE}{number}{END}"0.########' for number in self._tokens}

    def shown(self, text: str) -> str:
        if not (serial := _SERIAL.fullmatch(text)):
            return text
        try:
            moment = self._epoch + timedelta(seconds=round(float(serial[1] + serial[3]) * 86400))
            return "".join(_formatted(moment, self._tokens[int(serial[2])]))
        except (OverflowError, ValueError, KeyError):
            return serial[1] + serial[3].rstrip(".")


def cell_content(text: str) -> Inlines:
    first, *rest = _SIGNS.split(" ".join(cleaned(text).split()))
    content: list[Inline] = [first]
    for sign, piece in zip(rest[::2], rest[1::2], strict=True):
        content.append(Run(piece.strip(), _SCRIPTS[sign]) if sign in _SCRIPTS and piece.strip() else piece)
    return tuple(filter(None, content))


def _formatted(moment: datetime, tokens: list[str]) -> Iterator[str]:
    codes = [token.lower() for token in tokens]
    fields = [code[0] for code in codes if _FIELD.fullmatch(code)]
    hour = (moment.hour - 1) % 12 + 1 if "上午/下午" in codes or "am/pm" in codes else moment.hour
    numbers = {"y": moment.year, "m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    at = 0
    for token, code in zip(tokens, codes, strict=True):
        if code in ("上午/下午", "am/pm"):
            yield token.split("/")[moment.hour >= 12]
        elif not _FIELD.fullmatch(code):
            yield {'"': token[1:-1], "\\": token[1:], "_": " ", "*": "", "[": ""}.get(token[0], token)
        else:
            # Beside hours or seconds, m is the minute.
            is_minute = code[0] == "m" and ("h" in fields[at - 1 : at] or "s" in fields[at + 1 : at + 2])
            at += 1
            number = moment.minute if is_minute else numbers.get(code[0], 0)
            if code[0] == "a":
                yield "星期" * (len(code) > 3) + "一二三四五六日"[moment.weekday()]
            elif len(code) > 2 and code[0] in "md":
                name = calendar.month_name[moment.month] if code[0] == "m" else calendar.day_name[moment.weekday()]
                yield name if len(code) > 3 else name[:3]
            elif "[dbnum1]" in codes:
                yield format_number(number, "ideographDigital" if code[0] == "y" else "chineseCounting")
            else:
                yield str(number) if len(code) > 2 else f"{number % 100:0{len(code)}}"
