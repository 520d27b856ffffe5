"""The segment stage: each page's words, keywords and abstract."""

from collections import Counter

import pyarrow as pa

from kesou.storage.schemas import TOKENS
from kesou.transforms.words.analyser import Analyser
from kesou.transforms.words.background import background_idf
from kesou.transforms.words.folding import fold

VERSION = 1


def segment(documents: pa.Table, analyser: Analyser) -> pa.Table:
    rows = []
    idf = background_idf()
    for page in documents.select(["key", "title", "text", "headings", "media"]).to_pylist():
        title, text = page["title"] or "", page["text"] or ""
        words = analyser.words(text)
        counts = Counter(word for word in words if len(word) > 1)
        rows.append(
            {
                "key": page["key"],
                "title_words": " ".join(analyser.words(title)),
                "heading_words": " ".join(analyser.words("\n".join(page["headings"] or ()))),
                "body_words": " ".join(words),
                "caption_words": " ".join(analyser.words("\n".join(m["caption"] or "" for m in page["media"] or ()))),
                "folded_title": fold(title),
                "folded_text": fold(text),
                "keywords": sorted(counts, key=lambda word: -counts[word] * idf.get(word, 8.0))[:8],
                "abstract": text[:120],
            }
        )
    return pa.Table.from_pylist(rows, TOKENS)
