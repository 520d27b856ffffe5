"""Formulas in a query, and the other ways in which pages spell them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from kesou.transforms.index.characters import GAP, squeeze
from kesou.transforms.text.atoms import HAN
from kesou.transforms.text.tex import GREEK_COMMANDS, join_scripts, meaning_of

MAX_MIXTURES = 24

# Text up to a Chinese character, punctuation, or a space between two words.
_STRETCH = re.compile(rf"(?:\\[a-z]+ *|[^{HAN}\s,;:?!。、]| (?![a-z\d])|(?<![a-z\d]) )+")
# A hyphen, slash or star alone makes no formula: 2024-2025, TCP/IP.
_OPERATOR = re.compile(r"[=+^_<>\\≤≥≠±×÷√∈∩∪⊥∥∠△]")

_COMMANDS = r"""
    \le \leq \leqslant \ge \geq \geqslant \ne \neq \approx \pm \times \div \cdot \infty \sqrt \sum \int
    \in \notin \subseteq \cup \cap \varnothing \emptyset \forall \exists \angle \triangle \perp \bot \parallel
    \frac \dfrac \tfrac \vec \overrightarrow \varphi \varepsilon
"""
_SAME: defaultdict[str, list[str]] = defaultdict(list)
for _command in [*GREEK_COMMANDS.values(), *_COMMANDS.split()]:
    _SAME[meaning_of(_command[1:])].append(_command)
_GROUPS = [(sign, *commands) if len(sign) == 1 else tuple(commands) for sign, commands in _SAME.items()]
_FORMS = {form: forms for forms in _GROUPS for form in forms}
_SIGN = re.compile(rf"(\\[a-z]+|[{''.join(form for form in _FORMS if len(form) == 1)}])")
_SCRIPT = re.compile(r"([_^])(?:\{([-+a-z\d]{2,})\}|(\d{2,}))")

# A problem about logarithms may never say 对数. The signs are as the analyser writes them.
_NAMES = """
    交集 ∩, 并集 ∪, 补集 ∁, 子集 ⊆ ⊂ ⊊, 空集 ∅, 对数 log lg ln, 正弦 sin, 余弦 cos, 正切 tan, 余切 cot, 向量 vec,
    矢量 vec, 根式 √, 根号 √, 平方根 √, 极限 lim, 积分 ∫, 偏导 ∂, 求和 ∑, 垂直 ⊥, 平行 ∥, 三角形 △, 全等 ≅, 可逆反应 ⇌,
    三角函数 sin cos tan, 分式 frac, 属于 ∈, 弧度 π, 共轭 bar, 幂 ^, 指数 ^, 乘方 ^
"""
_NAMED = {name: signs for name, *signs in map(str.split, _NAMES.split(","))}


def signs_named_in(folded: str) -> list[list[str]]:
    return [signs for name, signs in _NAMED.items() if name in folded]


def split_formulas(folded: str) -> tuple[str, list[str]]:
    """The text without its formulas, and the formulas."""
    if not _OPERATOR.search(folded):
        return folded, []
    formulas = []

    def take(stretch: re.Match[str]) -> str:
        if not (_OPERATOR.search(stretch[0]) and any(map(str.isalnum, stretch[0]))):
            return stretch[0]
        formulas.append(stretch[0].strip(". "))
        return " "

    return _STRETCH.sub(take, folded), list(dict.fromkeys(formulas))


def spellings(folded: str) -> tuple[str, ...]:
    """The text squeezed: as typed, with its signs in Unicode and in TeX, and with x^{10} as x¹⁰ and the reverse."""
    texts = dict.fromkeys([folded, *_respellings(folded)])
    for text in list(texts):
        texts |= dict.fromkeys([join_scripts(text), _SCRIPT.sub(_as_raised, text)])
    runs = list(map(squeeze, texts))
    runs += [run.replace(GAP, "") for run in runs if "\\" in run]  # \sqrt 2 is also \sqrt{2}
    return tuple(filter(None, dict.fromkeys(runs)))


def _respellings(folded: str) -> Iterator[str]:
    signs = list(dict.fromkeys(_FORMS[sign] for sign in _SIGN.findall(folded) if sign in _FORMS))
    if not signs:
        return
    # A page mostly keeps to one style, so a few whole respellings do where all mixtures would be too many.
    styles = ([forms[min(style, len(forms) - 1)] for forms in signs] for style in range(4))
    pieces = _SIGN.split(folded)
    for choice in product(*signs) if math.prod(map(len, signs)) <= MAX_MIXTURES else styles:
        chosen = {form: new for forms, new in zip(signs, choice, strict=True) for form in forms}
        pieces[1::2] = (chosen.get(sign, sign) for sign in pieces[1::2])
        # The space ends a command, and is the one that pages write in \sqrt 2.
        yield "".join(f"{piece} " if number % 2 else piece for number, piece in enumerate(pieces))


def _as_raised(script: re.Match[str]) -> str:
    """As folding writes raised and lowered characters, with a mark before each."""
    return "".join(script[1] + character for character in script[2] or script[3])
