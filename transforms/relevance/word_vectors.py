"""A text as a TF-IDF vector of words. The IDF is fixed, so a page's vector does not depend on the other pages."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kesou.transforms.text.background import background_idf

# A page says what it is about early. Further on, a long one comes to share words with every topic. The limit on
# distinct words cuts prose short, but reads on through formulas, which repeat a few letters.
MAX_WORDS = 800
MAX_DISTINCT = 200
MAX_HEADING_WORDS = 100
TITLE_WEIGHT = 2.0
HEADING_WEIGHT = 1.4

IDF_POWER = 2
# Beyond this the table tells accidents of its corpus apart, not rarer words.
HIGHEST_IDF = 10.0
UNLISTED_IDF = 8.0
CHARACTER_IDF = 5.0
IDF_PER_LETTER = 0.8

# Everyday text has a vector for Chinese and one for English.
LANGUAGES = 2


class WordVector(NamedTuple):
    words: list[str]
    values: NDArray[np.float64]  # of length 1, unless no word has any weight


def word_vector(body: Sequence[str], title: Sequence[str] = (), headings: Sequence[str] = ()) -> WordVector:
    title, headings = title[:MAX_HEADING_WORDS], headings[:MAX_HEADING_WORDS]
    # The stressed words come first, so that they are a slice of the vector.
    counts = Counter(title)
    in_title = len(counts)
    counts.update(headings)
    in_headings = len(counts)
    counts.update(body[:MAX_WORDS])
    words = list(islice(counts, in_headings + MAX_DISTINCT))
    values = 1 + np.log(np.fromiter(counts.values(), float, len(words)))
    values *= np.fromiter(map(word_weight, words), float, len(words))
    values[:in_title] *= TITLE_WEIGHT
    values[in_title:in_headings] *= HEADING_WEIGHT
    return WordVector(words, values / (float(values @ values) ** 0.5 or 1))


@lru_cache(1 << 17)
def word_weight(word: str) -> float:
    return float(_idf(word) ** IDF_POWER)


def _idf(word: str) -> float:
    if word.isascii():
        # The table has no English, where the shorter words are the commoner. Numbers say nothing of a topic.
        return min(1 + IDF_PER_LETTER * len(word), UNLISTED_IDF) if word[:1].isalpha() else 0
    return CHARACTER_IDF if len(word) == 1 else min(background_idf().get(word, UNLISTED_IDF), HIGHEST_IDF)
