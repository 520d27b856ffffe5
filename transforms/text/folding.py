"""Folding width, case and script, one character at a time.

A character folds the same way wherever it stands, so a run of a text is always a run of the folded text.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import chain, pairwise, zip_longest

import numpy as np
from numpy.typing import NDArray
from opencc import OpenCC

from kesou.transforms.text.radicals import SUPPLEMENT

CodePoints = NDArray[np.uint32]

_UNSEEN, _RESIZED = 0, 0x110000
# Filled as characters are met: folding all of Unicode in advance would cost every query a second.
_TABLE = np.zeros(0x110000, np.uint32)

# NFKC would turn 10³ into 103 and 1½ into 11⁄2, and join a list's ① to the number after it.
_MARKED = {"<super>": "^{}", "<sub>": "_{}", "<fraction>": " {} ", "<circle>": "({})"}
_VARIANTS = {"−": "-", "⁄": "/", "∕": "/", "’": "'", "‘": "'", "⩽": "≤", "≦": "≤", "⩾": "≥", "≧": "≥", "ς": "σ"}
_VARIANTS |= SUPPLEMENT | {"═": "="}
# Old and Japanese forms, which fonts and OCR give and OpenCC leaves.
_OLD_FORMS = (
    "値值 眞真 敎教 絶绝 説说 靑青 淸清 晩晚 歩步 毎每 黒黑 査查 吿告 卽即 旣既 槪概 硏研 産产 録录 緑绿 鋭锐 塡填 尙尚"
)
_VARIANTS |= {pair[0]: pair[1] for pair in _OLD_FORMS.split()}
_INVISIBLE = re.compile("[\u00ad\u0300-\u036f\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")


class _Translation(dict[int, str]):
    def __missing__(self, point: int) -> str:
        return self.setdefault(point, _fold_character(point))


_TRANSLATION = _Translation()
_SHORT = 300  # characters; up to here `str.translate` is quicker than NumPy


def fold(text: str) -> str:
    if len(text) <= _SHORT:
        return text.translate(_TRANSLATION)
    points, folded = _look_up(text)
    return _spell(points, folded)


def fold_with_offsets(text: str) -> tuple[str, NDArray[np.intp]]:
    """The folded text and, for each of its characters, the index in `text` of the one that it came from."""
    points, folded = _look_up(text)
    offsets = np.arange(len(points))
    if len(resized := np.flatnonzero(folded == _RESIZED)):
        widths = np.ones(len(points), np.intp)
        widths[resized] = [len(_fold_character(point)) for point in points[resized].tolist()]
        offsets = offsets.repeat(widths)
    return _spell(points, folded), offsets


def fold_each(texts: Sequence[str]) -> list[str]:
    """`fold` for many texts in one call, since a call costs more than a short text does."""
    points, folded = _look_up("".join(texts))
    plain, ends = _spell(points, folded), np.cumsum([0, *map(len, texts)])
    resized = np.flatnonzero(folded == _RESIZED)
    growth = np.cumsum([0, *(len(_fold_character(point)) - 1 for point in points[resized].tolist())])
    return [plain[start:end] for start, end in pairwise((ends + growth[resized.searchsorted(ends)]).tolist())]


def code_points(text: str) -> CodePoints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def from_code_points(points: CodePoints) -> str:
    return str(points.data, "utf-32-le", "surrogatepass")


def _look_up(text: str) -> tuple[CodePoints, CodePoints]:
    points = code_points(text)
    folded = _TABLE.take(points)
    if not folded.all():
        for point in set(points[folded == _UNSEEN].tolist()):
            replacement = _fold_character(point)
            _TABLE[point] = ord(replacement) if len(replacement) == 1 else _RESIZED
        folded = _TABLE.take(points)
    return points, folded


def _spell(points: CodePoints, folded: CodePoints) -> str:
    is_resized = folded == _RESIZED
    if not is_resized.any():
        return from_code_points(folded)
    # Folded text holds no control character, so one can stand in for those that fold to several or none.
    pieces = from_code_points(np.where(is_resized, np.uint32(0), folded)).split("\0")
    replacements = map(_fold_character, points[is_resized].tolist())
    return "".join(chain.from_iterable(zip_longest(pieces, replacements, fillvalue="")))


@cache
def _fold_character(point: int) -> str:
    character = chr(point)
    if unicodedata.category(character) in ("Cc", "Cs", "Zs", "Zl", "Zp"):
        return "\n" if character == "\n" else " "
    plain = _INVISIBLE.sub("", unicodedata.normalize("NFKC", character).lower())
    if plain and unicodedata.name(plain[0], "").startswith("LATIN"):
        plain = _INVISIBLE.sub("", unicodedata.normalize("NFD", plain))  # é and the tones of pinyin
    plain = "".join(_simplify(_VARIANTS.get(letter, letter)) for letter in plain)
    return _MARKED.get(unicodedata.decomposition(character).partition(" ")[0], "{}").format(plain)


def _simplify(character: str) -> str:
    if character < "\u3400":
        return character
    # A few simplified forms are the traditional form of another character, and folding twice must change nothing.
    return str(_converter().convert(_converter().convert(character)))


@cache
def _converter() -> OpenCC:
    return OpenCC("t2s")
