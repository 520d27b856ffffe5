"""The words that tell a page from the rest, and the pages that share them."""

import math
from collections import Counter

from tantivy import Query

from kesou.search.matching import any_of
from kesou.search.reader import Reader
from kesou.search.results import StoredPage
from kesou.transforms.text.analyser import Analyser

MAX_TEXT = 5000  # characters read from the start of the page
MAX_WORDS = 20
TITLE_REPEATS = 3


def like(page: StoredPage, reader: Reader, analyser: Analyser) -> Query:
    counts = Counter(analyser.words(page.title) * TITLE_REPEATS + analyser.words(page.text[:MAX_TEXT]))
    fields = ("title_words", "body_words")
    weights = {}
    for word, count in counts.items():
        pages = sum(reader.searcher.doc_freq(field, word) for field in fields) if len(word) > 1 else 0
        if pages > 1:
            weights[word] = (1 + math.log(count)) * math.log(1 + reader.searcher.num_docs / pages)
    telling = sorted(weights, key=weights.__getitem__, reverse=True)[:MAX_WORDS]
    return any_of(Query.term_query(reader.schema, field, word, "freq") for word in telling for field in fields)
