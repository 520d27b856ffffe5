"""Writing TeX. The equation readers share this, so that a formula reads the same whichever editor made it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

from kesou.transforms.reading.blocks import UNREAD_CHARACTER

Style = Literal["italic", "upright", "bold"]

_NAMES = """
    αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa λlambda μmu µmu νnu ξxi πpi
    ϖvarpi ρrho σsigma ςvarsigma τtau υupsilon φvarphi ϕphi χchi ψpsi ωomega ΓGamma ΔDelta ∆Delta ΘTheta ΛLambda ΞXi ΠPi
    ΣSigma ΦPhi ΨPsi ΩOmega \u2126Omega ≤le ≥ge ⩽leqslant ⩾geqslant ≠ne ≈approx ≡equiv ≅cong ∼sim ~sim ∝propto ≪ll ≫gg
    ±pm ∓mp ×times ÷div ⋅cdot ·cdot ∙cdot ∘circ ⊕oplus ⊗otimes ⊙odot ∞infty ∂partial ∇nabla ∈in ∉notin ⊂subset ⊃supset
    ⊆subseteq ⊇supseteq ⊊subsetneq ⊋supsetneq ∪cup ∩cap ∁complement ∅varnothing ∀forall ∃exists ¬neg ∧wedge ∨vee
    ∵because ∴therefore ∠angle △triangle ⊥perp ∥parallel →to ←leftarrow ↔leftrightarrow ⇒Rightarrow ⇐Leftarrow
    ⇔Leftrightarrow ⇌rightleftharpoons ↑uparrow ↓downarrow …ldots ⋯cdots ⋮vdots ⋱ddots ∑sum ∏prod ∐coprod ⋃bigcup
    ⋂bigcap ∫int ∬iint ∭iiint ∮oint ∯oiint ⟨langle \u2329langle ⟩rangle \u232arangle ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil
    ⟦llbracket ⟧rrbracket ℏhbar ℓell \\backslash ^wedge
"""
_TEX = (
    {entry[0]: f"\\{entry[1:]}" for entry in _NAMES.split()}
    | {character: f"\\{character}" for character in "{}%#&_"}
    # A dollar sign would end the formula.
    | {"$": "＄", "−": "-", "–": "-", "∣": "|", "∗": "*", "‖": "\\|", " ": "\\ "}
)
_FENCES = frozenset("()[]{}|‖⟨⟩\u2329\u232a⌊⌋⌈⌉⟦⟧/")
_FUNCTION = re.compile("(?:arc)?(?:sin|cos|tan)|sinh|cosh|tanh|cot|sec|csc|ln|lg|log|lim|max|min|exp|det|sup|inf|gcd")
_PRIMES = {"'": 1, "′": 1, "″": 2, "‴": 3}
_CHINESE = "\u2e80-\u2fff\u3001-\u3007\u300a-\u9fff\uf900-\ufaff，：；？！“”"
_TOKEN = re.compile(f"([A-Za-z]+)|([{_CHINESE}]+)|( +)|(.)", re.S)
_BRACE = re.compile(r"\\.|[_^]?\{|\}")
_OPEN_COMMAND = re.compile(r"\\[A-Za-z]+\Z")
_PLAIN_FORMS = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，：；？！"}
    | dict.fromkeys([9, 0xA0, 0x3000, *range(0x2000, 0x200B)], 0x20)
    | dict.fromkeys([*range(9), *range(10, 32), 0x200B, 0xFEFF, *range(0x2061, 0x2065)])
    | {0x3008: 0x27E8, 0x3009: 0x27E9}
)
ARROWS = {"→": "xrightarrow", "←": "xleftarrow", "↔": "xleftrightarrow", "⇌": "xrightleftharpoons", "=": "xlongequal"}
ARROWS |= {"⇒": "xRightarrow", "⇐": "xLeftarrow", "⇔": "xLeftrightarrow"}
_ACCENTS = {
    "→\u20d7⇀\u20d1": "overrightarrow",
    "←\u20d6↼\u20d0": "overleftarrow",
    "↔\u20e1": "overleftrightarrow",
    "¯‾―—－-_\u0304\u0305": "overline",
    "^ˆ∧\u0302": "hat",
    "~˜∼\u0303": "tilde",
    "˙·.\u0307": "dot",
    "¨\u0308": "ddot",
    "\u20db": "dddot",
    "\u20dc": "ddddot",
    "ˇ\u030c": "check",
    "˘\u0306": "breve",
    "⌒⌢⏜︵\u0311": "overparen",
    "⏞︷": "overbrace",
}
ACCENTS = {mark: command for marks, command in _ACCENTS.items() for mark in marks}


class _Grid(str):
    """A matrix or a pile of lines, which a brace before it turns into cases."""

    body: str


class Line:
    """One line of a formula, built from left to right."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._characters = ""
        self._style: Style = "italic"
        self._scripts = ""  # those of _, ^ and ' that the last part has: TeX refuses a second one

    def write(self, characters: str, style: Style = "italic") -> None:
        if style != self._style:
            self._flush()
            self._style = style
        self._characters += characters

    def add(self, tex: str) -> None:
        self._flush()
        if tex:
            self._append(tex)
            self._scripts = "_^" if _ends_with_script(tex) else ""

    def add_scripts(self, lower: str, upper: str, *, detached: bool = False) -> None:
        """Scripts of what came last, or detached ones, which stand before what comes next."""
        self._flush()
        marks = "_" * bool(lower) + "^" * bool(upper)
        if not marks:
            return
        if marks == self._scripts != "_^" and not detached:
            # Typed in two goes, as in Mg²⁺.
            self._parts[-1] = f"{marks}{{{joined([self._parts[-1][2:-1], lower or upper])}}}"
            return
        # The page's converter takes an exponent after one prime, and after no more.
        is_taken = any(mark in self._scripts for mark in marks) or (
            upper and "'" in self._scripts and self._scripts != "'"
        )
        if detached or is_taken or not self._parts or self._parts[-1] == "\\ ":
            self.add("{}")
        self._parts.append((f"_{{{lower}}}" if lower else "") + (f"^{{{upper}}}" if upper else ""))
        self._scripts += marks

    def tex(self) -> str:
        self._flush()
        parts = self._parts
        while parts and parts[-1] == "\\ ":
            parts.pop()
        return parts[0] if len(parts) == 1 else "".join(parts)

    def _append(self, tex: str) -> None:
        if self._parts and tex[0].isalpha() and _OPEN_COMMAND.search(self._parts[-1][-24:]):
            self._parts.append(" ")
        self._parts.append(tex)

    def _flush(self) -> None:
        if not self._characters:
            return
        characters, self._characters = self._characters, ""
        for token in _tokens(characters, self._style):
            if token[0] == "'":
                self._add_primes(len(token))
            elif self._parts or token != "\\ ":
                self._append(token)
                self._scripts = ""

    def _add_primes(self, count: int) -> None:
        if not self._parts or self._parts[-1].endswith(("\\prime", "\\ ")):
            self.add("\\prime" * count)
            return
        if self._scripts.rstrip("'") not in ("", "_"):
            self.add("{}")
        self._parts.append("'" * count)
        self._scripts += "'" * count


def _ends_with_script(tex: str) -> bool:
    depth, may_be_script = 0, tex[-1] == "}" and ("^{" in tex or "_{" in tex)
    for brace in reversed(_BRACE.findall(tex) if may_be_script else ()):
        depth += {"}": 1, "{": -1, "^{": -1, "_{": -1}.get(brace, 0)
        if not depth:
            return brace in ("^{", "_{")
    return tex[-1] == "'"


@lru_cache(4096)
def _tokens(characters: str, style: Style) -> list[str]:
    tokens = []
    for word, chinese, spaces, other in _TOKEN.findall(characters.translate(_PLAIN_FORMS)):
        if word and _FUNCTION.fullmatch(word):
            tokens.append(f"\\{word}")
        elif word:
            tokens.append(
                word if style == "italic" else command("mathrm" if style == "upright" else "boldsymbol", word)
            )
        elif chinese:
            tokens.append(command("text", chinese))
        else:
            tokens.append(_TEX[" "] if spaces else _symbol(other))
    return tokens


def _symbol(character: str) -> str:
    if character in _PRIMES:
        return "'" * _PRIMES[character]
    if unicodedata.category(character) in ("Co", "Cs", "Cc") or character == "\ufffd":
        return command("text", UNREAD_CHARACTER)
    if "\U0001d434" <= character <= "\U0001d467" or "\U0001d6e2" <= character <= "\U0001d71b" or character == "ℎ":
        # PowerPoint stores variables as Unicode's italic letters.
        character = unicodedata.normalize("NFKC", character)
    return _TEX.get(character, character)


def written(characters: str, style: Style = "italic") -> str:
    line = Line()
    line.write(characters, style)
    return line.tex()


def joined(parts: Iterable[str]) -> str:
    line = Line()
    for part in parts:
        line.add(part)
    return line.tex()


def command(name: str, *arguments: str) -> str:
    return f"\\{name}" + "".join(f"{{{argument}}}" for argument in arguments)


def root(radicand: str, index: str) -> str:
    return command(f"sqrt[{_optional(index)}]" if index else "sqrt", radicand)


def fenced(left: str, body: str, right: str) -> str:
    """Between two characters, either of which may be missing, that grow with what they enclose."""
    if isinstance(body, _Grid) and (left, right) == ("{", ""):
        return f"\\begin{{cases}}{body.body}\\end{{cases}}"
    left, right = (fence.translate(_PLAIN_FORMS).replace("∣", "|") for fence in (left, right))
    if (left or right) and {left, right} <= _FENCES | {""}:
        return joined([f"\\left{written(left) or '.'}", body, f"\\right{written(right) or '.'}"])
    return joined([written(left), body, written(right)])


def grid(rows: Sequence[Sequence[str]], *, is_matrix: bool = False) -> str:
    if sum(map(len, rows)) <= 1:
        return rows[0][0] if rows and rows[0] else ""
    # A bracket after a line break would be taken for its optional argument.
    body = " \\\\ ".join("{}" * row.startswith("[") + row for row in map(" & ".join, rows))
    if is_matrix:
        tex = _Grid(f"\\begin{{matrix}}{body}\\end{{matrix}}")
    else:
        tex = _Grid(f"\\begin{{array}}{{{'l' * max(map(len, rows))}}}{body}\\end{{array}}")
    tex.body = body
    return tex


def big_operator(sign: str, lower: str, upper: str, operand: str) -> str:
    line = Line()
    line.add(sign)
    line.add_scripts(lower, upper)
    line.add(operand)
    return line.tex()


def stacked(base: str, below: str, above: str) -> str:
    """With a limit or a label under or over it: lim, or a reaction's arrow with its conditions."""
    if _FUNCTION.fullmatch(base[1:]) or base.startswith(("\\underbrace", "\\overbrace")):
        return big_operator(base, below, above, "")
    if above and not below and (mark := _WRITTEN_ACCENTS.get(above)):
        return accented(base, mark)
    if below:
        base = command("underset", below, base)
    return command("overset", above, base) if above else base


def arrow(sign: str, below: str, above: str) -> str:
    """One of `ARROWS`, as long as its labels."""
    if not below and not above:
        return written(sign)
    return command(ARROWS[sign] + (f"[{_optional(below)}]" if below else ""), above)


def accented(base: str, mark: str) -> str:
    name = ACCENTS.get(mark)
    if name is None:
        return command("overset", written(mark), base)
    if len(base) == 1:
        return command({"overrightarrow": "vec", "overline": "bar"}.get(name, name), base)
    return command(f"wide{name}" if name in ("hat", "tilde") else name, base)


def _optional(argument: str) -> str:
    return f"{{{argument}}}" if "[" in argument or "]" in argument else argument


_WRITTEN_ACCENTS = {written(mark): mark for mark in ACCENTS}
