"""A text as a TF-IDF vector of words. The IDF is fixed, so a page's vector does not depend on the other pages."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.transforms.ridge import unit_rows
from kesou.transforms.text.background import background_idf
from kesou.transforms.text.memo import Memo

MAX_HEADING_WORDS = 100
TITLE_WEIGHT = 2.0
HEADING_WEIGHT = 1.4

IDF_POWER = 2
# Beyond this the table tells accidents of its corpus apart, not rarer words.
HIGHEST_IDF = 10.0
UNLISTED_IDF = 8.0
CHARACTER_IDF = 5.0
IDF_PER_LETTER = 0.8
SYMBOL_IDF = 3.0  # and numbers, which are often all that tells a word problem from a story


class WordVector(NamedTuple):
    words: list[str]
    values: NDArray[np.float64]  # of length 1, unless no word has any weight


def word_vector(body: Sequence[str], title: Sequence[str] = ()) -> WordVector:
    # The title's words come first, so that they are a slice of the vector.
    counts = Counter(title[:MAX_HEADING_WORDS])
    in_title = len(counts)
    counts.update(body)
    values = 1 + np.log(np.fromiter(counts.values(), float, len(counts)))
    values *= np.fromiter(map(word_weight, counts), float, len(counts))
    values[:in_title] *= TITLE_WEIGHT
    return WordVector(list(counts), values / (float(values @ values) ** 0.5 or 1))


class Occurrences(NamedTuple):
    """The words of many texts in their order, each as its text's row and its number in a shared vocabulary."""

    rows: NDArray[np.int64]
    words: NDArray[np.int32]

    def places(self) -> NDArray[np.int64]:
        """Of each word in its text."""
        sizes = np.bincount(self.rows)
        return np.asarray(np.arange(len(self.rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes))

    def where(self, is_kept: NDArray[np.bool]) -> "Occurrences":
        return Occurrences(self.rows[is_kept], self.words[is_kept])

    def cut(self, counts: NDArray[np.intp]) -> "Occurrences":
        """Each text as that many windows of equal length, with a row for each window."""
        kept = self.where(counts[self.rows] > 0)
        within = kept.places() * counts[kept.rows] // np.bincount(kept.rows)[kept.rows]
        return Occurrences((np.cumsum(counts) - counts)[kept.rows] + within, kept.words)


def numbered(*fields: pa.Array) -> tuple[pa.Array, list[Occurrences]]:
    """The vocabulary of some columns of words joined by spaces, and each column's occurrences."""
    lists = [pc.split_pattern(pc.if_else(pc.equal(field, ""), None, field), " ") for field in fields]
    encoded = pa.concat_arrays([each.flatten() for each in lists]).dictionary_encode()
    rows = [pc.list_parent_indices(each).to_numpy() for each in lists]
    words = np.split(encoded.indices.to_numpy(), np.cumsum(list(map(len, rows)))[:-1])
    return encoded.dictionary, list(map(Occurrences, rows, words))


def word_matrix(count: int, weights: NDArray[np.float64], body: Occurrences, *stressed: Occurrences) -> csr_array:
    """`word_vector` for `count` texts at once, four times as quick. `stressed` are their titles, then any headings."""
    fields = [body, *(field.where(field.places() < MAX_HEADING_WORDS) for field in stressed)]
    cells = [field.rows << 32 | field.words for field in fields]
    distinct, counts = np.unique(np.concatenate(cells), return_counts=True)
    stress = np.ones(len(distinct))
    for own, weight in reversed([*zip(cells[1:], (TITLE_WEIGHT, HEADING_WEIGHT), strict=False)]):
        stress[np.searchsorted(distinct, own)] = weight
    parts = (1 + np.log(counts)) * stress, distinct & 0xFFFFFFFF, np.searchsorted(distinct, np.arange(count + 1) << 32)
    return unit_rows(csr_array(parts, (count, len(weights))), weights)


def _idf(word: str) -> float:
    if word.isascii():
        if word[:1].isalpha():
            # The table has no English, where the shorter words are the commoner.
            return min(1 + IDF_PER_LETTER * len(word), UNLISTED_IDF)
        return SYMBOL_IDF
    return CHARACTER_IDF if len(word) == 1 else min(background_idf().get(word, UNLISTED_IDF), HIGHEST_IDF)


word_weight = Memo(lambda word: float(_idf(word) ** IDF_POWER)).__getitem__
