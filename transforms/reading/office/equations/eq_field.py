r"""Word's EQ fields, such as \f(1,2) and \r(3,x): ECMA-376, part 4, 14.10.4.6.

Exam publishers set whole papers in them, and stack characters with \o to make vectors, arcs and reaction arrows.
"""

import re
from typing import NamedTuple

from kesou.transforms.reading.formulas import formula
from kesou.transforms.reading.office.equations import notation
from kesou.transforms.reading.office.equations.notation import Line, command

# A field's code is formatted text. These stand in it around raised and lowered runs, and around finished TeX.
RAISED, LOWERED, VERBATIM, CLOSE = "\x01", "\x02", "\x03", "\x04"
# A bracket from Insert Symbol is not one of the field's own.
LITERAL = str.maketrans("(),\\", "（）\x05＼")
MAX_DEPTH = 40
# In points. A whole field that is moved less is only aligned with its line.
MIN_SCRIPT_SHIFT = 3

_FORMAT_SWITCH = re.compile(r'\\\* *(?:"[^"]*"|\w+)')
_SWITCH = re.compile(r"\\([abdfilorsx])((?:\s*\\(?:(?:lc|rc|bc|fc|vc)\s*\\?.|[a-z]{2} *-?\d*))*)\s*\(", re.I | re.S)
_HAS_ARGUMENTS = re.compile(r"\\[afiors][\s\\(]", re.I)
_OPTION = re.compile(r"\\(?:(lc|rc|bc|fc|vc)\s*\\?(.)|([a-z]{2}) *(-?\d*))", re.I | re.S)
_PAIRS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_ANGLES = str.maketrans("<>", "⟨⟩")
_LONG_ARROW = re.compile(r"[-―—─]+\\to")
_RULES = {
    re.compile(r"[=═]{2,}"): "=",
    _LONG_ARROW: "→",
    re.compile(r"\\rightleftharpoons"): "⇌",
}


class _Argument(NamedTuple):
    tex: str
    shift: int  # above 0 if all of it is raised, below 0 if lowered


class Ruby(NamedTuple):
    base: str
    reading: str


def read_eq_field(code: str) -> str | Ruby:
    """The text of a field whose code follows EQ: a formula, a circled number, or characters with their pinyin."""
    if re.search(r"\\\* *jc\d", code) and (ruby := re.search(r"\\up *\d+\((.*?)\)[,;](.*)\)", code)):
        return Ruby(ruby[2], ruby[1])
    if circled := re.fullmatch(r"\s*\\o *(?:\\ac)?\([○◯][,;]\W?(\d\d?|\w)\W?\)\s*", code, re.I):
        inner = circled[1]
        return chr(0x245F + int(inner)) if inner.isdecimal() and 1 <= int(inner) <= 20 else f"({inner})"
    # Arguments are separated by the list separator of the author's system.
    code = _FORMAT_SWITCH.sub("", code.replace(";", ",") if "," not in code and _HAS_ARGUMENTS.search(code) else code)
    tex, shift = _Parser(code).argument(0)
    return formula(tex if abs(shift) < MIN_SCRIPT_SHIFT else f"{{}}{'^' if shift > 0 else '_'}{{{tex}}}")


class _Parser:
    def __init__(self, code: str) -> None:
        self._code, self._at = code, 0
        self._script = ""

    def argument(self, depth: int) -> _Argument:
        """Up to the comma or bracket that ends it. Like Word, this takes brackets in pairs as text."""
        if depth > MAX_DEPTH:
            raise RecursionError
        pieces: list[tuple[str, str | _Argument]] = []
        code, brackets = self._code, 0
        while self._at < len(code):
            if switch := _SWITCH.match(code, self._at):
                self._at, script = switch.end(), self._script
                pieces.append((script, self._instruction(switch[1].lower(), switch[2], depth + 1)))
                continue
            character = code[self._at]
            if depth and not brackets and character in ",)":
                break
            self._at += 1
            if character in (RAISED, LOWERED, CLOSE):
                self._script = character.strip(CLOSE)
            elif character == VERBATIM:
                tex = code[self._at :].partition(CLOSE)[0]
                self._at += len(tex) + 1
                pieces.append(("", _Argument(tex, 0)))
            elif character == "\\":
                pieces.append((self._script, code[self._at : self._at + 1].strip(RAISED + LOWERED + CLOSE)))
                self._at += len(pieces[-1][1])
            else:
                brackets = max(0, brackets + {"(": 1, ")": -1}.get(character, 0))
                pieces.append((self._script, character.replace("\x05", ",")))
        return _joined([piece for piece in pieces if piece[1]])

    def _instruction(self, switch: str, written_options: str, depth: int) -> _Argument:
        options = {(a or c).lower(): b or d for a, b, c, d in _OPTION.findall(written_options)}
        arguments = [self.argument(depth)]
        while self._code.startswith(",", self._at):
            self._at += 1
            arguments.append(self.argument(depth))
        self._at += 1
        if switch == "o":
            return _overstruck(arguments, is_left_aligned="al" in options or "ar" in options)
        parts = [argument.tex for argument in arguments]
        if switch == "s" and len(parts) == 1:
            points = int(options.get("up", "0").strip("-") or 2) - int(options.get("do", "0").strip("-") or 2)
            is_reversed = (options.get("up") or options.get("do") or "").startswith("-")
            return _Argument(parts[0], (-points if is_reversed else points) or arguments[0].shift)
        return _Argument(_layout(switch, options, parts), 0)


def _joined(pieces: list[tuple[str, str | _Argument]]) -> _Argument:
    shown = [(script, piece) for script, piece in pieces if piece != " "]
    if len(shown) == 1 and isinstance(shown[0][1], _Argument):
        return shown[0][1]
    scripts = {script for script, _ in shown}
    if len(scripts) == 1 and (script := scripts.pop()):
        return _Argument(_joined([("", piece) for _, piece in pieces]).tex, 1 if script == RAISED else -1)
    line, start = Line(), 0
    while start < len(pieces):
        script, piece = pieces[start]
        end = start + 1
        if script:
            while end < len(pieces) and pieces[end][0] == script:
                end += 1
            piece = _Argument(_joined([("", part) for _, part in pieces[start:end]]).tex, 1 if script == RAISED else -1)
        if isinstance(piece, str):
            line.write(piece)
        elif piece.shift:
            line.add_scripts(piece.tex * (piece.shift < 0), piece.tex * (piece.shift > 0))
        else:
            line.add(piece.tex)
        start = end
    return _Argument(line.tex(), 0)


def _overstruck(arguments: list[_Argument], *, is_left_aligned: bool) -> _Argument:
    above = notation.joined(argument.tex for argument in arguments if argument.shift > 0)
    below = notation.joined(argument.tex for argument in arguments if argument.shift < 0)
    level = [argument.tex for argument in arguments if not argument.shift and argument.tex]
    line = Line()
    if not level and is_left_aligned:
        line.add_scripts(below, above)
    elif not level:
        line.add(notation.stacked(below, "", above) if below else above)
    elif sign := next((sign for rule, sign in _RULES.items() if rule.fullmatch(level[0])), None):
        line.add(notation.arrow(sign, below, above))
    else:
        base = level[0]
        for overlay in level[1:]:
            base = command("not", base) if overlay == "/" else notation.stacked(base, "", overlay)
        line.add(notation.stacked(base, below, "\\to" if _LONG_ARROW.fullmatch(above) else above))
    return _Argument(line.tex(), 0)


def _layout(switch: str, options: dict[str, str], parts: list[str]) -> str:
    first, second, third = [*parts, "", ""][:3]
    match switch:
        case "f":
            return command("frac", first, ",".join(parts[1:]))
        case "r":
            return notation.root(second, first) if len(parts) > 1 else notation.root(first, "")
        case "a" | "s":
            columns = max(1, int(options.get("co", "").strip("-") or 1))
            rows = [parts[start : start + columns] for start in range(0, len(parts), columns)]
            return notation.grid(rows, is_matrix=columns > 1 and "al" not in options)
        case "b":
            both = options.get("bc", "" if options.keys() & {"lc", "rc"} else "(")
            left, right = options.get("lc", both), options.get("rc", _PAIRS.get(both, both))
            left, right = (fence.strip().translate(_ANGLES) for fence in (left, right))
            return notation.fenced(left, first if len(parts) == 1 else ",".join(parts), right)
        case "i":
            sign = (
                options.get("fc") or options.get("vc") or ("∑" if "su" in options else "∏" if "pr" in options else "∫")
            )
            return notation.big_operator(notation.written(sign) or "{}", first, second, third)
        case "x":
            sides = options.keys() & {"to", "bo", "le", "ri"}
            if sides and sides <= {"le", "ri"}:
                return notation.fenced("|" * ("le" in sides), first, "|" * ("ri" in sides))
            return command("overline" if sides == {"to"} else "underline" if sides == {"bo"} else "boxed", first)
    return ",".join(parts)
