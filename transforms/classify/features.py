"""The classifier's view of each passage: its hashed features.

Features are words, and single and paired atoms. An atom is a Chinese character, a symbol, or a run of letters or
digits. None of this depends on the samples, so it is stored, and a correction costs only a fit and a matrix product.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.folding import fold_each
from kesou.transforms.text.memo import Memo
from kesou.transforms.text.tex import meaning_of

Hashes = NDArray[np.uint32]
Rows = NDArray[np.intp]

# Of a longer text, the beginning and the end are read, since the questions on a long text come last.
MAX_CHARACTERS, END_CHARACTERS, MAX_TITLE = 1500, 500, 200
# The title counts this much more beside a passage of full length, and no more beside a short one.
TITLE_STRESS = 3
# A feature is stored in 32 bits: its hash, then its value in 64ths.
HASH_BITS, VALUE_BITS, VALUE_UNIT = 22, 10, 1 / 64
# Few enough characters for their features to stay in the processor's cache.
CHUNK_PASSAGES = 96

_COMMANDS = re.compile(r"\\([a-z]+)")
_MEANINGS = Memo(lambda command: f" {meaning_of(command)} ")
_MULTIPLIER, _WORD_SALT = np.uint32(0x9E3779B1), np.uint32(0x5BD1E995)
# TeX's own marks are left out, so that a typed formula is like a typeset one.
_IS_VISIBLE = np.array([code > ord(" ") and chr(code) not in "${}\\~" for code in range(256)])
# That a feature occurs says much more than how often it does.
_DAMPED = np.sqrt(1 + np.log(np.arange(1, MAX_CHARACTERS))) / VALUE_UNIT


class AnalysedText(NamedTuple):
    """A folded text, and beside it its words, joined by spaces."""

    text: str
    words: str
    title: str = ""
    title_words: str = ""


class Features(NamedTuple):
    """The packed features of some passages, as in a compressed sparse row matrix."""

    packed: Hashes
    starts: Rows

    @property
    def hashes(self) -> Hashes:
        return self.packed >> np.uint32(VALUE_BITS)

    @property
    def values(self) -> NDArray[np.float32]:
        return (self.packed & np.uint32((1 << VALUE_BITS) - 1)).astype(np.float32) * np.float32(VALUE_UNIT)

    def take(self, rows: Rows) -> "Features":
        taken = pa.LargeListArray.from_arrays(self.starts, self.packed).take(rows)
        return Features(taken.values.to_numpy(), taken.offsets.to_numpy())


class Vocabulary:
    """A column for each feature of some texts, and a last one that all other features share."""

    def __init__(self, hashes: Hashes) -> None:
        is_known = np.zeros(1 << HASH_BITS, bool)
        is_known[hashes] = True
        self.hashes = known = np.flatnonzero(is_known)
        self.size = len(known) + 1
        self._columns = np.full(1 << HASH_BITS, len(known), np.int32)
        self._columns[known] = np.arange(len(known))

    def vectors(self, features: Features) -> csr_array:
        """A row may hold the last column many times, which products sum over as they should."""
        parts = (features.values, self._columns.take(features.hashes), features.starts.astype(np.int32))
        return csr_array(parts, (len(features.starts) - 1, self.size))

    def holders(self, vectors: csr_array, words: Sequence[str]) -> csr_array:
        """Which of the rows hold which of the words."""
        columns = [self._columns[word_features(word)] for word in words]
        sizes = np.array([len(own) for own in columns], np.intp)
        places = (np.concatenate([[], *columns]).astype(np.intp), np.repeat(np.arange(len(words)), sizes))
        needed = csr_array((places[0] < self.size - 1, places), (self.size, len(words)), np.float32)
        found = csr_array((np.ones_like(vectors.data), vectors.indices, vectors.indptr), vectors.shape) @ needed
        found.data = (found.data >= sizes[found.indices]).astype(np.float32)
        return found

    def columns_of(self, words: Iterable[str]) -> list[int]:
        return sorted(
            {int(column) for word in words for column in self._columns[word_features(word)]} - {self.size - 1}
        )


def analyse(analyser: Analyser, texts: Iterable[tuple[str, str]]) -> list[AnalysedText]:
    """Each text is given with its title."""
    # Words leave out punctuation and stop words, so as many characters of them cover more of the text.
    folded = fold_each([part for text, title in texts for part in (_ends(text, 2), title)])
    words = analyser.joined_words_of_each(folded)
    return list(map(AnalysedText, folded[::2], words[::2], folded[1::2], words[1::2]))


def count_features(texts: Sequence[AnalysedText]) -> Features:
    return joined(_count(texts[start : start + CHUNK_PASSAGES]) for start in range(0, len(texts), CHUNK_PASSAGES))


def joined(parts: Iterable[Features]) -> Features:
    parts = [Features(np.empty(0, np.uint32), np.zeros(1, np.intp)), *parts]
    sizes = np.concatenate([np.diff(part.starts) for part in parts])
    return Features(np.concatenate([part.packed for part in parts]), starts_of(sizes))


def word_features(word: str) -> Hashes:
    """The features that a text has if it holds the word. A Chinese word is found however the text was segmented."""
    rows, atoms = _hash_atoms([word])
    is_chinese = len(word) > 1 and not word.isascii()
    return np.unique((_pairs(rows, atoms)[1] if is_chinese else _hash_words([word])[1]) >> np.uint32(VALUE_BITS))


def starts_of(sizes: "Sequence[int] | NDArray[np.integer]") -> Rows:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.intp)])


def _ends(text: str, times: int = 1) -> str:
    most, end = times * MAX_CHARACTERS, times * END_CHARACTERS
    return text if len(text) <= most else text[: most - end] + text[-end:]


def _count(texts: Sequence[AnalysedText]) -> Features:
    body = _occurrences([_ends(t.text) for t in texts], [_ends(t.words) for t in texts])
    title = _occurrences([t.title[:MAX_TITLE] for t in texts], [t.title_words[:MAX_TITLE] for t in texts])
    found = np.concatenate([body, title])
    found.sort()
    firsts = np.flatnonzero(np.concatenate([found[:1] == found[:1], found[1:] != found[:-1]]))
    distinct = found[firsts]
    values = _DAMPED.take(np.diff(firsts, append=len(found)) - 1, mode="clip")
    stress = 1 + TITLE_STRESS * np.array([min(len(text.text) / MAX_CHARACTERS, 1) for text in texts])
    values[np.searchsorted(distinct, title)] *= stress[title >> HASH_BITS]
    starts = np.searchsorted(distinct, np.arange(len(texts) + 1, dtype=np.uint32) << HASH_BITS)
    return Features(distinct << np.uint32(VALUE_BITS) | values.round().astype(np.uint32), starts)


def _occurrences(texts: Sequence[str], words: Sequence[str]) -> Hashes:
    """Each occurrence of a feature as one number: the text's place above the feature's hash."""
    atoms = _hash_atoms(texts)
    rows, hashes = map(np.concatenate, zip(_hash_words(words), atoms, _pairs(*atoms), strict=True))
    return np.asarray(rows << np.uint32(HASH_BITS) | hashes >> np.uint32(VALUE_BITS))


def _pairs(rows: Hashes, atoms: Hashes) -> tuple[Hashes, Hashes]:
    paired = rows[1:] == rows[:-1]
    return rows[1:][paired], _mixed(atoms[:-1] * _MULTIPLIER + atoms[1:])[paired]


def _hash_words(words: Sequence[str]) -> tuple[Hashes, Hashes]:
    codes, rows = _code_points(words)
    visible = codes > ord(" ")
    rows, hashes = _hash_runs(codes, rows, visible, joined=visible[:-1])
    return rows, hashes ^ _WORD_SALT


def _hash_atoms(texts: Sequence[str]) -> tuple[Hashes, Hashes]:
    codes, rows = _code_points([_without_commands(text) if "\\" in text else text for text in texts])
    letter, digit = codes - np.uint32(ord("a")) < 26, codes - np.uint32(ord("0")) < 10
    joined = letter[1:] & letter[:-1] | digit[1:] & digit[:-1]
    return _hash_runs(codes, rows, _IS_VISIBLE.take(codes, mode="clip"), joined)


def _without_commands(text: str) -> str:
    pieces = _COMMANDS.split(text)
    pieces[1::2] = map(_MEANINGS.__getitem__, pieces[1::2])
    return "".join(pieces)


def _code_points(texts: Sequence[str]) -> tuple[Hashes, Hashes]:
    """The characters of the texts, each text after a space, and the text that each belongs to."""
    codes = np.frombuffer(" ".join(["", *texts]).encode("utf-32-le", "replace"), np.uint32)
    return codes, np.repeat(np.arange(len(texts), dtype=np.uint32), [len(text) + 1 for text in texts])


def _hash_runs(
    codes: Hashes, rows: Hashes, visible: NDArray[np.bool], joined: NDArray[np.bool]
) -> tuple[Hashes, Hashes]:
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
