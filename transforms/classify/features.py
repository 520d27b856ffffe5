"""Counting a page's features: its words, and the single and paired atoms of its text.

An atom is a Chinese character, a symbol, a run of letters or digits, or a TeX command. Features are named by 32-bit
hashes, which NumPy computes for a whole batch of pages at once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]
Rows = NDArray[np.intp]

MAX_CHARACTERS = 1500
MAX_TITLE = 200
TITLE_STRESS = 3

_MULTIPLIER = np.uint32(0x9E3779B1)
_WORD_SALT = np.uint32(0x5BD1E995)
_SPACE, _BACKSLASH = ord(" "), ord("\\")


class Passage(NamedTuple):
    """A text as the classifier reads it: folded, and beside that its words, joined by spaces."""

    text: str
    words: str
    title: str = ""
    title_words: str = ""


class Frequencies(NamedTuple):
    """How much of each feature each passage has, sorted by passage and then by feature."""

    size: int
    rows: Rows
    features: Hashes
    values: NDArray[np.float64]


def count_features(passages: Sequence[Passage]) -> Frequencies:
    body = _occurrences([p.text[:MAX_CHARACTERS] for p in passages], [p.words[:MAX_CHARACTERS] for p in passages])
    title = _occurrences([p.title[:MAX_TITLE] for p in passages], [p.title_words[:MAX_TITLE] for p in passages])
    found = np.concatenate([body, title])
    found.sort()
    firsts = np.flatnonzero(np.diff(found, prepend=-1))
    distinct = found[firsts]
    # That a feature occurs says much more than how often it does.
    damped = np.sqrt(1 + np.log(np.arange(1, 4 * MAX_CHARACTERS)))
    values = damped.take(np.diff(firsts, append=len(found)) - 1, mode="clip")
    # A title must stand out against a long text, but must not drown a short one.
    stress = 1 + TITLE_STRESS * np.array([min(len(p.text) / MAX_CHARACTERS, 1) for p in passages])
    titled = np.unique(title)
    values[np.searchsorted(distinct, titled)] *= stress[titled >> 32]
    return Frequencies(len(passages), distinct >> 32, distinct.astype(np.uint32), values)


def _occurrences(texts: Sequence[str], words: Sequence[str]) -> NDArray[np.int64]:
    """Each occurrence of a feature as one number: the text's place above the feature's hash."""
    word_rows, word_hashes = hash_words(words)
    rows, atoms = _hash_atoms(texts)
    paired = rows[1:] == rows[:-1]
    pairs = _mixed(atoms[:-1] * _MULTIPLIER + atoms[1:])[paired]
    places = np.concatenate([word_rows, rows, rows[1:][paired]])
    return np.asarray(places << 32 | np.concatenate([word_hashes, atoms, pairs]))


def hash_words(words: Sequence[str]) -> tuple[Rows, Hashes]:
    codes, rows = _code_points(words)
    visible = codes > _SPACE
    rows, hashes = _hash_runs(codes, rows, visible, joined=visible[:-1])
    return rows, hashes ^ _WORD_SALT


def _hash_atoms(texts: Sequence[str]) -> tuple[Rows, Hashes]:
    codes, rows = _code_points(texts)
    letter, digit = codes - np.uint32(ord("a")) < 26, codes - np.uint32(ord("0")) < 10
    joined = letter[1:] & (letter[:-1] | (codes[:-1] == _BACKSLASH)) | digit[1:] & digit[:-1]
    return _hash_runs(codes, rows, codes > _SPACE, joined)


def _code_points(texts: Sequence[str]) -> tuple[Hashes, Rows]:
    """The characters of the texts, each text after a space, and the text that each belongs to."""
    codes = np.frombuffer(" ".join(["", *texts]).encode("utf-32-le", "replace"), np.uint32)
    return codes, np.repeat(np.arange(len(texts)), np.array([len(text) + 1 for text in texts], np.intp))


def _hash_runs(codes: Hashes, rows: Rows, visible: NDArray[np.bool], joined: NDArray[np.bool]) -> tuple[Rows, Hashes]:
    """A hash of each run of visible characters, where `joined` says which continue the run before them."""
    starts = np.flatnonzero(visible[1:] & ~joined) + 1
    # Each character is mixed with the one before it in its run, so that the sum depends on their order.
    chained = codes.copy()
    chained[1:] += codes[:-1] * joined * _MULTIPLIER
    return rows[starts], np.add.reduceat(_mixed(chained) * visible, starts, dtype=np.uint32)


def _mixed(values: Hashes) -> Hashes:
    values = values * _MULTIPLIER
    values ^= values >> np.uint32(15)
    values *= _MULTIPLIER
    return values ^ values >> np.uint32(13)
