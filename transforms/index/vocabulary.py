"""The words and titles that a snapshot may suggest."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import tantivy

from kesou.transforms.index.layout import Vocabulary
from kesou.transforms.text.atoms import HAN
from kesou.transforms.text.folding import fold_each

MAX_WORDS = 50_000
MAX_TITLE_LENGTH = 30
# People look for what pages are about, so mere mentions do not count, and a course's terms outweigh other words.
FIELD_WEIGHTS = {"heading_words": 1, "keywords": 2, "title_words": 4}
TERM_WEIGHT = 50


def collect_vocabulary(searcher: tantivy.Searcher, titles: Iterable[str], terms: Iterable[str]) -> Vocabulary:
    weights: Counter[str] = Counter()
    # Latin words are indexed as stems, which are not fit to be shown.
    is_word = re.compile(f"[{HAN}]{{2,}}").fullmatch
    for field, weight in FIELD_WEIGHTS.items():
        counts = searcher.terms_with_prefix(field, "", limit=MAX_WORDS)
        weights.update({word: weight * count for word, count in counts if is_word(word)})
    spellings = _by_folded(title for title in titles if len(title) <= MAX_TITLE_LENGTH)
    weights.update(spellings.keys())
    for folded, term in _by_folded(terms).items():
        spellings[folded] = term
        weights[folded] = (weights[folded] + 1) * TERM_WEIGHT
    order = sorted(filter(None, weights))
    return Vocabulary(
        order,
        {row: spellings[folded] for row, folded in enumerate(order) if spellings.get(folded, folded) != folded},
        np.array([weights[folded] for folded in order], np.float32).tobytes(),
    )


def _by_folded(texts: Iterable[str]) -> dict[str, str]:
    lines = [" ".join(text.split()) for text in texts]
    return dict(zip(fold_each(lines), lines, strict=True))
