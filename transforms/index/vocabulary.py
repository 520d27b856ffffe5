"""The words and titles that a snapshot may suggest. Their weights depend on the viewer, so they are postings."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kesou.storage.schemas import TEXTS
from kesou.transforms.index.layout import Vocabulary, word_key
from kesou.transforms.text.atoms import HAN
from kesou.transforms.text.folding import fold_each


class Suggesting(NamedTuple):
    """People look for what pages are about, so a mention in the text does not count. A whole title weighs 1."""

    title_word: int = 4
    keyword: int = 2
    heading_word: int = 1
    max_title_length: int = 30


SUGGESTING = Suggesting()

# Latin words are indexed as stems, which are not fit to be shown.
_WORDS = re.compile(rf"(?<!\S)[{HAN}]{{2,}}(?!\S)")


def suggestions_of(titles: Sequence[str], tokens: pa.Table) -> pa.ListArray:
    """What each page suggests, each as many times as it weighs."""
    keywords = fold_each([" ".join(each or ()) for each in tokens["keywords"].to_pylist()])
    words = zip(tokens["title_words"].to_pylist(), keywords, tokens["heading_words"].to_pylist(), strict=True)
    weights = (SUGGESTING.title_word, SUGGESTING.keyword, SUGGESTING.heading_word)
    pages = []
    for title, texts in zip(titles, words, strict=True):
        own = [" ".join(title.split())] if title.strip() and len(title) <= SUGGESTING.max_title_length else []
        for text, weight in zip(texts, weights, strict=True):
            own += list(dict.fromkeys(_WORDS.findall(text))) * weight
        pages.append(own)
    return pa.array(pages, TEXTS)


def collect_vocabulary(suggested: Iterable[str], terms: Iterable[str]) -> Vocabulary:
    """Of entries that fold alike, a term comes first."""
    wanted = {" ".join(term.split()) for term in terms}
    spellings = sorted({*suggested, *wanted})
    entries = sorted((folded, s not in wanted, s) for folded, s in zip(fold_each(spellings), spellings, strict=True))
    return Vocabulary(
        [folded for folded, _, _ in entries],
        {row: spelling for row, (folded, _, spelling) in enumerate(entries) if spelling != folded},
        np.fromiter((word_key(spelling) for _, _, spelling in entries), np.uint64).tobytes(),
        [row for row, (folded, is_other, _) in enumerate(entries) if folded and not is_other],
    )
