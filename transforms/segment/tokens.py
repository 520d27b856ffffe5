"""The segment stage: each page's words, keywords and abstract."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import msgspec
import pyarrow as pa

from kesou.batching import batched_by_size
from kesou.inputs.word_lists import Lexicon
from kesou.storage.schemas import TOKENS
from kesou.transforms.reading.blocks import UNREAD
from kesou.transforms.reading.shape import Span
from kesou.transforms.segment.digests import passage_digests
from kesou.transforms.segment.keywords import KEYWORD_REACH, Keywords, abstract
from kesou.transforms.segment.passages import Passage, cut_passages
from kesou.transforms.text.analyser import Analyser, load_analyser
from kesou.transforms.text.folding import fold_each, fold_with_offsets

Row = dict[str, Any]

READS = ["key", "title", "filetype", "text", "spans", "headings", "media", "breadcrumb"]
BATCH_CHARACTERS = 50_000  # that are folded and analysed in one call


def segment(documents: pa.Table, lexicon: Lexicon) -> pa.Table:
    analyser = load_analyser(lexicon)
    keywords_of = Keywords(analyser)
    pages = documents.select(READS).to_pylist()
    batches = batched_by_size(pages, lambda page: len(page["text"] or ""), BATCH_CHARACTERS)
    return pa.Table.from_pylist([row for batch in batches for row in _rows(batch, analyser, keywords_of)], TOKENS)


def _rows(pages: list[Row], analyser: Analyser, keywords_of: Keywords) -> Iterator[Row]:
    for page in pages:
        page["spans"] = msgspec.convert(page["spans"] or [], list[Span])
    cuts = [cut_passages(page["text"] or "", page["spans"], page["filetype"]) for page in pages]
    # Text that several passages share is analysed once.
    places = [sorted({(part.start, part.end) for passage in cut for part in passage.ranges}) for cut in cuts]
    texts, pieces = [without_unread(page["text"] or "") for page in pages], []
    for page, text, own in zip(pages, texts, places, strict=True):
        captions = "\n".join(medium["caption"] or "" for medium in page["media"] or ())
        pieces += [page["title"] or "", without_unread("\n".join(page["headings"] or ())), captions]
        pieces += [text[start:end] for start, end in own]
    folded = fold_each(pieces)
    analysed = zip(folded, analyser.joined_words_of_each(folded), strict=True)

    openings = [f"{page['title'] or ''}\n{text[:KEYWORD_REACH]}" for page, text in zip(pages, texts, strict=True)]
    rows = zip(pages, texts, openings, fold_each(openings), cuts, places, strict=True)
    for page, text, opening, folded_opening, cut, own in rows:
        (folded_title, title_words), (_, heading_words), (_, caption_words) = islice(analysed, 3)
        body = dict(zip(own, analysed, strict=False))
        body_words = " ".join(words for _, words in body.values() if words)
        keywords = _as_spelled(keywords_of(title_words, body_words, folded_opening), opening)
        digests = passage_digests(page["text"] or "", page["spans"], cut)
        yield {
            "key": page["key"],
            "title_words": title_words,
            "heading_words": heading_words,
            "body_words": body_words,
            "caption_words": caption_words,
            "folded_title": folded_title,
            "filetype": page["filetype"],
            "breadcrumb": page["breadcrumb"],
            "has_video": any(medium["type"] == "video" for medium in page["media"] or ()),
            "keywords": keywords,
            "abstract": abstract(text, keywords),
            "passages": [_passage(n, passage, body) | {"digest": digests[n - 1]} for n, passage in enumerate(cut, 1)],
        }


def _passage(number: int, passage: Passage, body: Mapping[tuple[int, int], tuple[str, str]]) -> Row:
    pieces = [body[part.start, part.end] for part in passage.ranges]
    words, folded = " ".join(words for _, words in pieces if words), "\n".join(folded for folded, _ in pieces)
    return {**msgspec.to_builtins(passage), "number": number, "words": words, "folded_text": folded}


def _as_spelled(keywords: list[str], opening: str) -> list[str]:
    """Keywords are shown to people, so they are spelled as the page spells them."""
    if all(not word.isascii() and word in opening for word in keywords):
        return keywords
    folded, offsets = fold_with_offsets(opening)
    starts = zip(keywords, map(folded.find, keywords), strict=True)
    return [opening[offsets[at] : offsets[at + len(word) - 1] + 1] if at >= 0 else word for word, at in starts]


def without_unread(text: str) -> str:
    """With spaces for the marks of what could not be read, which no query should find."""
    return UNREAD.sub(lambda mark: " " * len(mark[0]), text)
