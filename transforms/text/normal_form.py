r"""The normal form in which literal text and formulas are compared, for the index, queries and copies alike.

`\dfrac{x^{2}}{4}`, `x^2/4`, `x²/4` and AsciiMath's `(x^2)/(4)` have one *exact* form, `x^2/4`: TeX is made linear,
and only the brackets around a sum or a list stay. The *loose* form, `x2/4`, is what is left when a drawn formula is
copied: it has no round or curly brackets, script marks, accents or multiplication signs, except between two numbers,
so that `10^3` is not 103.

White space stays, as GAP, only between two numbers, two Latin words or two Chinese words.
"""

import re
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kesou.batching import batched_by_size
from kesou.transforms.text.atoms import HAN
from kesou.transforms.text.folding import CodePoints, code_points, from_code_points
from kesou.transforms.text.memo import Memo
from kesou.transforms.text.tex import BLANKS, SAME_SYMBOL, meaning_of

GAP = "␣"
BETWEEN = "\n。"  # no formula, bracket or run of spaces reaches across it, so it may join texts
BATCH_CHARACTERS = 50_000  # few enough for NumPy to work in the processor's cache

# Every rewrite is padded to the length of what it replaces, so that offsets into the folded text stay true.
_PAD = "\x02"
_JOIN = "\x03"  # padding that also removes the white space around it

_GROUP = r"\{(?:[^{}。]++|\{(?:[^{}。]++|\{(?:[^{}。]++|\{[^{}。]*+\})*+\})*+\})*+\}"
_ARGUMENT = rf" *+({_GROUP}|\\[a-z]++|\w)"
_FRACTION = re.compile(rf"\\[dtc]?frac(?![a-z]){_ARGUMENT}{_ARGUMENT}")
_MAX_NESTING = 4
_COMMAND = re.compile(
    rf"""(\\(?: begin\ ?\{{(?:array|tabular)\}}\ ?\{{[lcr|\ ]*\}} | (?:begin|end|label|tag|color)\ ?\{{[^{{}}\n]*\}}
             | (?:{BLANKS})\*?(?:\{{[\d.]+[a-z\ ]*\}})+ | (?:left|right)\. | [a-z]+ | [\\,;:!\ {{}}%|()\[\]] ))""",
    re.VERBOSE,
)
_SIGNS = {"vec": "⃗", "bar": "¯", "hat": "ˆ", "lbrace": "{", "rbrace": "}", "colon": ":", "over": "/", "frac": ""}
_SIGNS |= {"{": "{", "}": "}", "%": "%", "|": "∥", "dots": "⋯", "cdots": "⋯", "ldots": "⋯", "ast": "*"}
_TYPED_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠", "...": "⋯", "sqrt": "√", "+oo": "+∞", "-oo": "-∞"}
# Each pattern begins with a literal, which `re` finds many times faster than a choice of words.
_TYPED_NAMES = {
    re.compile(rf"{name}(?<![a-z]{name})(?![a-z])"): meaning_of(name).ljust(len(name), _PAD)
    for name in ("pi", "alpha", "beta", "gamma", "theta", "lambda", "omega")
}
_ASCIIMATH = re.compile(r"`[^`\n]{1,1000}`")
_ASCIIMATH_NAME = re.compile(r"(?<![a-z])(?:[a-z]{2,})|_\|_|/_|-:|\+-|->")
_ASCIIMATH_SIGNS = {"xx": "×", "oo": "∞", "nn": "∩", "uu": "∪", "sube": "⊆", "_|_": "⊥", "/_": "∠", "-:": "÷"}
_ASCIIMATH_SIGNS |= {"+-": "±", "->": "→"}
_SPACED_OUT = re.compile(rf" (?<=[{HAN}] )(?<![{HAN}]{{2}} ) *+(?=[{HAN}](?![{HAN}]))")
_SYLLABLE = "(?:[zcs]h|[b-df-hj-np-tw-z])?[aeiouv]{1,3}(?:ng?|r)?"
# A note's mark or a reading inside a phrase, as in 温故①而知新 and 不愠(yùn). 图(1) and 由①得 are references.
_NOTE = re.compile(
    rf"[(\[^$](?<=[{HAN}].)(?<![图表式第题问例由和与及在将把].)"
    rf"(?:\^?\{{?\^?[(\[])?(?:\d\d?|(?=[a-z]{{2}}){_SYLLABLE}(?: ?{_SYLLABLE})?)[)\]]\}}?\$?(?=[{HAN},;:?!。、”])"
)
_LONG_EQUALS = re.compile("==+")  # of a chemical equation

_is_plain = re.compile(f"[{HAN}0-9]*").fullmatch

# The classes up to _HAN are in both forms; those up to _CLOSE may be in the exact one.
_SYMBOL, _SIGN, _DIGIT, _LETTER, _HAN, _SCRIPT, _TIMES, _ACCENT, _OPEN, _CLOSE, _SPACE, _JOINER, _IGNORED = range(13)
_CLASSES = np.zeros(0x110000, np.uint8)
_CLASSES[0x3400:0x4DC0] = _CLASSES[0x4E00:0xA000] = _CLASSES[0x20000:0x323B0] = _HAN
for _class, _members in {
    _SIGN: "+-±,",
    _DIGIT: "0123456789",
    _LETTER: "abcdefghijklmnopqrstuvwxyz",
    _SCRIPT: "^_",
    _TIMES: "*×·⋅∙•",
    _ACCENT: "⃗¯ˆ",
    _OPEN: "({",
    _CLOSE: ")}",
    _SPACE: " \n",
    _JOINER: _JOIN,
    _IGNORED: f'$`"“”&{_PAD}',
}.items():
    _CLASSES[code_points(_members)] = _class
_BITS = (1 << np.arange(_IGNORED + 1)).astype(np.uint16)
_SPELLING = np.arange(0x110000, dtype=np.uint32)
_SPELLING[list(SAME_SYMBOL)] = list(SAME_SYMBOL.values())
_SPELLING[code_points("*×·⋅∙•{} \n")] = code_points(f"······(){GAP}{GAP}")


class Form(NamedTuple):
    points: CodePoints
    offsets: NDArray[np.intp]  # of each character in the folded text; inside a fraction, only nearly

    @property
    def text(self) -> str:
        return from_code_points(self.points)


class NormalForms:
    """Both forms of a folded text. Many short texts are best joined, since a call costs as much as 2,000 characters."""

    def __init__(self, folded: str) -> None:
        self._points = code_points(_linear(folded))
        self._classes = classes = _CLASSES.take(self._points)
        self._kept = classes <= _HAN
        solid = np.flatnonzero(self._kept)
        # The stretches of other characters, each known by the solid characters on its two sides.
        between = np.flatnonzero(solid[1:] - solid[:-1] > 1)
        left, right = solid.take(between), solid.take(between + 1)
        kinds = classes.take(left)
        alike = (kinds == classes.take(right)) & (kinds >= _DIGIT)
        if alike.any():
            self._keep_separators(left[alike], right[alike])

    def loose(self) -> Form:
        return self._form(self._kept)

    def exact(self) -> Form:
        classes, points = self._classes, self._points
        kept = self._kept | (classes == _ACCENT)
        kept[self._brackets_of_sums()] = True
        places = np.flatnonzero(kept | (classes == _SCRIPT))
        run = np.concatenate([_BLANK, points.take(places), _BLANK])
        marks = np.flatnonzero(classes.take(places) == _SCRIPT) + 2
        mark, following = run.take(marks), run.take(marks + 1)
        # x¹⁰ is folded to x^1^0, 30° is also written 30^\circ, and a row of underscores is a blank to fill in.
        is_idle = (mark == run.take(marks - 2)) | (mark == run.take(marks - 1)) | (mark == following)
        is_idle |= (following == ord("°")) | (following == ord("'"))
        kept[places.take(marks[~is_idle] - 2)] = True
        return self._form(kept)

    def _form(self, kept: NDArray[np.bool]) -> Form:
        offsets = np.flatnonzero(kept)
        return Form(_SPELLING.take(self._points.take(offsets)), offsets)

    def _keep_separators(self, left: NDArray[np.intp], right: NDArray[np.intp]) -> None:
        """Keep one character of each stretch that parts two numbers or two words."""
        classes = self._classes
        kind, before, after = (classes.take(places, mode="clip") for places in (left, left - 1, right + 1))
        # For each stretch, a bit for each class that it holds.
        held = np.bitwise_or.reduceat(_BITS.take(classes), np.stack([left, right], axis=1).ravel())[::2]
        are_words = (before == kind) & (after == kind) & (left > 0) & (right < len(classes) - 1)
        is_spaced = held & (1 << _SPACE | 1 << _JOINER) == 1 << _SPACE
        is_script = (before == _SCRIPT) | ((before == _OPEN) & (classes.take(left - 2, mode="clip") == _SCRIPT))
        has_operator = (kind == _DIGIT) & (held & (1 << _SCRIPT | 1 << _TIMES) > 0)
        is_script |= has_operator & (before == _LETTER)  # as typed in SO4^2- and CuSO4·5H2O
        is_parted = np.where(kind == _DIGIT, ~is_script, is_spaced & ((kind == _HAN) | are_words))
        gaps = left[is_parted & ~has_operator] + 1
        self._points = self._points.copy()
        self._points[gaps] = ord(GAP)
        self._kept[gaps] = True
        if len(numbers := left[is_parted & has_operator]):
            operators = np.flatnonzero((classes == _SCRIPT) | (classes == _TIMES))
            self._kept[operators.take(operators.searchsorted(numbers))] = True

    def _brackets_of_sums(self) -> NDArray[np.intp]:
        places = np.flatnonzero((self._classes < _SPACE) & (self._classes != _SYMBOL))
        classes = self._classes.take(places)
        is_event = (classes >= _OPEN) | (classes == _SIGN)
        is_event[1:] &= (classes[1:] != _SIGN) | (classes[:-1] != _OPEN) | (places[1:] - places[:-1] > 1)  # not in (-1)
        places, classes = places[is_event], classes[is_event]
        # In the order of their depth, the signs of a sum stand directly between its brackets.
        depths = np.cumsum((classes == _OPEN).astype(np.intp) - (classes == _CLOSE)) + (classes == _CLOSE)
        depths += np.flatnonzero(self._points == ord("。")).searchsorted(places) << 32  # each sentence by itself
        order = np.argsort(depths, kind="stable")
        places, classes, is_level = places.take(order), classes.take(order), np.diff(depths.take(order)) == 0
        opening = (classes[:-1] == _OPEN) & (classes[1:] == _SIGN) & is_level
        closing = (classes[:-1] == _SIGN) & (classes[1:] == _CLOSE) & is_level
        return np.concatenate([places[:-1][opening], places[1:][closing]])


_BLANK = code_points("  ")


def loose_form(folded: str) -> str:
    return folded if _is_plain(folded) else NormalForms(folded).loose().text


def exact_form(folded: str) -> str:
    return folded if _is_plain(folded) else NormalForms(folded).exact().text


def exact_forms(folded: Iterable[str]) -> list[str]:
    """`exact_form` for many texts in few calls."""
    batches = (
        "".join(f"{text}{BETWEEN}\0" for text in batch) for batch in batched_by_size(folded, len, BATCH_CHARACTERS)
    )
    return [form for batch in batches for form in exact_form(batch).split("。\0")[:-1]]


def is_han(points: CodePoints) -> NDArray[np.bool]:
    return np.asarray(_CLASSES.take(points) == _HAN)


def close_up(folded: str) -> str:
    """Without the spaces between single Chinese characters, as in a spaced-out title or a scan's text: 导 数."""
    return _SPACED_OUT.sub("", folded)


def parts_words(folded: str, words: Iterable[str]) -> bool:
    """Whether spaces or notes, which the normal forms drop, may stand inside one of these Chinese words."""
    if _SPACED_OUT.search(folded):
        return True
    closed, count = _NOTE.subn("", folded)
    return count > 0 and any(closed.count(word) > folded.count(word) for word in words)


def _linear(folded: str) -> str:
    text = _SPACED_OUT.sub(lambda spaces: _PAD * len(spaces[0]), folded)
    text = _NOTE.sub(lambda note: _PAD * len(note[0]), text)
    text = _LONG_EQUALS.sub(lambda signs: "=".ljust(len(signs[0]), _PAD), text)
    if "`" in text:
        text = _ASCIIMATH.sub(lambda formula: _ASCIIMATH_SIGNED[formula[0]], text)
    if "\\" in text:
        for _ in range(_MAX_NESTING):
            text, count = _FRACTION.subn(_slashed, text)
            if not count:
                break
        pieces = _COMMAND.split(text)
        pieces[1::2] = map(_COMMAND_SIGNS.__getitem__, pieces[1::2])
        text = "".join(pieces)
    for typed, sign in _TYPED_SIGNS.items():
        text = text.replace(typed, sign.ljust(len(typed), _PAD))
    for name, sign in _TYPED_NAMES.items():
        text = name.sub(sign, text)
    return text


def _slashed(fraction: re.Match[str]) -> str:
    # The padding comes first, so that the denominator keeps its place.
    return f"{fraction[1]}/{fraction[2]}".rjust(len(fraction[0]), _PAD)


def _command_sign(command: str) -> str:
    name = command[1:]
    meaning = meaning_of(name)
    sign = _SIGNS.get(name) or _SIGNS.get(meaning, meaning if name.isalpha() else "")
    return f"{sign}{_JOIN}".rjust(len(command), _JOIN)


def _asciimath_sign(name: re.Match[str]) -> str:
    meaning = meaning_of(name[0])
    sign = _ASCIIMATH_SIGNS.get(name[0]) or _SIGNS.get(meaning, meaning) or name[0]
    return sign.ljust(len(name[0]), _JOIN)


_COMMAND_SIGNS = Memo(_command_sign)
_ASCIIMATH_SIGNED = Memo(partial(_ASCIIMATH_NAME.sub, _asciimath_sign))
