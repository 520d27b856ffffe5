"""A text as a TF-IDF vector of words. The IDF is fixed, so a page's vector does not depend on the other pages."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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


def word_vector(body: Sequence[str], title: Sequence[str] = (), headings: Sequence[str] = ()) -> WordVector:
    # The stressed words come first, so that they are a slice of the vector.
    counts = Counter(title[:MAX_HEADING_WORDS])
    in_title = len(counts)
    counts.update(headings[:MAX_HEADING_WORDS])
    in_headings = len(counts)
    counts.update(body)
    values = 1 + np.log(np.fromiter(counts.values(), float, len(counts)))
    values *= np.fromiter(map(word_weight, counts), float, len(counts))
    values[:in_title] *= TITLE_WEIGHT
    values[in_title:in_headings] *= HEADING_WEIGHT
    return WordVector(list(counts), values / (float(values @ values) ** 0.5 or 1))


def _idf(word: str) -> float:
    if word.isascii():
        if word[:1].isalpha():
            # The table has no English, where the shorter words are the commoner.
            return min(1 + IDF_PER_LETTER * len(word), UNLISTED_IDF)
        return SYMBOL_IDF
    return CHARACTER_IDF if len(word) == 1 else min(background_idf().get(word, UNLISTED_IDF), HIGHEST_IDF)


word_weight = Memo(lambda word: float(_idf(word) ** IDF_POWER)).__getitem__
