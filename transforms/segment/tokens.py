"""The segment stage: each page's words, keywords and abstract."""

import pyarrow as pa

from kesou.storage.schemas import TOKENS
from kesou.transforms.segment.keywords import KEYWORD_REACH, Keywords, abstract
from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.folding import fold, fold_with_offsets

VERSION = 3


def segment(documents: pa.Table, analyser: Analyser) -> pa.Table:
    rows, keywords_of = [], Keywords(analyser)
    for page in documents.select(["key", "title", "text", "headings", "media"]).to_pylist():
        title, text = page["title"] or "", page["text"] or ""
        captions = [medium["caption"] or "" for medium in page["media"] or ()]
        folded_title, folded_text = fold(title), fold(text)
        title_words, body_words = analyser.joined_words(folded_title), analyser.joined_words(folded_text)

        opening = f"{title}\n{text[:KEYWORD_REACH]}"
        folded, offsets = fold_with_offsets(opening)
        keywords = []
        for word in keywords_of(title_words, body_words, folded):
            # Keywords are shown to people, so they are spelled as the page spells them.
            start = folded.find(word)
            keywords.append(opening[offsets[start] : offsets[start + len(word) - 1] + 1] if start >= 0 else word)

        rows.append(
            {
                "key": page["key"],
                "title_words": title_words,
                "heading_words": analyser.joined_words(fold("\n".join(page["headings"] or ()))),
                "body_words": body_words,
                "caption_words": analyser.joined_words(fold("\n".join(captions))),
                "folded_title": folded_title,
                "folded_text": folded_text,
                "keywords": keywords,
                "abstract": abstract(text, keywords),
            }
        )
    return pa.Table.from_pylist(rows, TOKENS)
