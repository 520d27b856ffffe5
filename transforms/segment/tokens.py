"""The segment stage: each page's words, keywords and abstract."""

import msgspec
import pyarrow as pa

from kesou.inputs.word_lists import Lexicon
from kesou.storage.schemas import TOKENS
from kesou.transforms.reading.document import UNREAD, Span
from kesou.transforms.segment.keywords import KEYWORD_REACH, Keywords, abstract
from kesou.transforms.segment.passages import cut_passages
from kesou.transforms.text.analyser import load_analyser
from kesou.transforms.text.folding import fold, fold_with_offsets


def segment(documents: pa.Table, lexicon: Lexicon) -> pa.Table:
    analyser = load_analyser(lexicon)
    rows, keywords_of = [], Keywords(analyser)
    for page in documents.select(["key", "title", "filetype", "text", "spans", "headings", "media"]).to_pylist():
        title, text = page["title"] or "", page["text"] or ""
        captions = [medium["caption"] or "" for medium in page["media"] or ()]
        passages = cut_passages(text, msgspec.convert(page["spans"] or [], list[Span]), page["filetype"])
        text = without_unread(text)
        folded_title, folded_text = fold(title), fold(text)
        # Text that several passages share is analysed once.
        places = sorted({(part.start, part.end) for passage in passages for part in passage.ranges})
        pieces = {place: folded_text if len(places) == 1 else fold(text[slice(*place)]) for place in places}
        words = {place: analyser.joined_words(piece) for place, piece in pieces.items()}
        title_words, body_words = analyser.joined_words(folded_title), " ".join(filter(None, words.values()))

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
                "passages": [
                    msgspec.to_builtins(passage)
                    | {
                        "number": number,
                        "words": " ".join(filter(None, (words[part.start, part.end] for part in passage.ranges))),
                        "folded_text": "\n".join(pieces[part.start, part.end] for part in passage.ranges),
                    }
                    for number, passage in enumerate(passages, 1)
                ],
            }
        )
    return pa.Table.from_pylist(rows, TOKENS)


def without_unread(text: str) -> str:
    """With spaces for the marks of what could not be read, which no query should find."""
    return UNREAD.sub(lambda mark: " " * len(mark[0]), text)
