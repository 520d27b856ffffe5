"""The segment stage: each page's passages, words, normal forms, keywords and abstract. Its text is folded once."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import msgspec
import pyarrow as pa

from kesou.batching import batched_by_size
from kesou.inputs.word_lists import Lexicon
from kesou.storage.schemas import TOKENS
from kesou.transforms.reading.blocks import UNREAD
from kesou.transforms.reading.shape import Span
from kesou.transforms.segment.digests import fingerprints
from kesou.transforms.segment.keywords import KEYWORDS, Keywords, abstract
from kesou.transforms.segment.passages import Passage, cut_document
from kesou.transforms.text.analyser import Analyser, load_analyser
from kesou.transforms.text.folding import fold, fold_each, fold_with_offsets
from kesou.transforms.text.normal_form import BATCH_CHARACTERS
from kesou.transforms.text.streams import END, FORMULA_EDGE, Normalised

Row = dict[str, Any]

READS = ["key", "title", "filetype", "text", "spans", "shape", "headings", "media", "breadcrumb"]


class _Page:
    """A document cut into passages, and into *pieces*: the stretches from the start of one range to that of the next.

    A piece that several passages share is analysed and indexed once.
    """

    def __init__(self, row: Row) -> None:
        self.row, self.title, self.text = row, row["title"] or "", row["text"] or ""
        self.searchable = without_unread(self.text)
        self.headings = without_unread("\n".join(row["headings"] or ()))
        self.captions = "¦".join(medium["caption"] for medium in row["media"] or () if medium["caption"])
        self.spans = msgspec.convert(row["spans"] or [], list[Span])
        self.passages, self.keys, self.mismatches = cut_document(self.text, self.spans, row["filetype"], self.title)
        starts = sorted({0, *(part.start for passage in self.passages for part in passage.ranges)})
        self.pieces = list(pairwise([*starts, len(self.text)]))
        self._piece_at = {start: number for number, start in enumerate(starts)}

    def pieces_of(self, passage: Passage) -> list[int]:
        return [self._piece_at[part.start] for part in passage.ranges]


def segment(documents: pa.Table, lexicon: Lexicon) -> pa.Table:
    analyser = load_analyser(lexicon)
    keywords_of = Keywords(analyser)
    pages = map(_Page, documents.select(READS).to_pylist())
    batches = batched_by_size(pages, lambda page: len(page.text), BATCH_CHARACTERS)
    return pa.Table.from_pylist([row for batch in batches for row in _rows(batch, analyser, keywords_of)], TOKENS)


def _rows(pages: list[_Page], analyser: Analyser, keywords_of: Keywords) -> Iterator[Row]:
    bodies = Normalised([page.searchable for page in pages])
    pieces = [(row, *piece) for row, page in enumerate(pages) for piece in page.pieces]
    folded_pieces = [piece.strip() for piece in bodies.folded.cut(pieces)]
    folded_heads = fold_each([text for page in pages for text in (page.title, page.headings, page.captions)])
    words = analyser.joined_words_of_each([*folded_pieces, *folded_heads])
    forms = zip(folded_pieces, words, bodies.loose().cut(pieces), bodies.formulas().cut(pieces), strict=False)
    heads = zip(folded_heads, words[len(pieces) :], strict=True)
    openings = bodies.folded.cut((row, 0, min(len(page.text), KEYWORDS.reach)) for row, page in enumerate(pages))

    for page, opening in zip(pages, openings, strict=True):
        (folded_title, title_words), (_, heading_words), (_, caption_words) = islice(heads, 3)
        folded, piece_words, loose, formulas = map(list, zip(*islice(forms, len(page.pieces)), strict=True))
        loose[-1] += END
        formulas = [each and f"{FORMULA_EDGE}{each}{FORMULA_EDGE}" for each in formulas]
        body_words = " ".join(filter(None, piece_words))
        keywords = keywords_of(title_words, body_words, f"{folded_title}\n{opening}")
        keywords = _as_spelled(keywords, f"{page.title}\n{page.searchable[: KEYWORDS.reach]}")
        passages: list[Row] = []
        for passage, marks in zip(
            page.passages, fingerprints(page.text, page.row["shape"], page.spans, page.passages), strict=True
        ):
            own = page.pieces_of(passage)
            row = msgspec.to_builtins(passage) | marks._asdict() | {"number": len(passages) + 1, "pieces": own}
            row["words"] = " ".join(piece_words[piece] for piece in own if piece_words[piece])
            row["folded_sizes"] = [len(folded[piece]) for piece in own]
            row["headings"] = [{"start": start, "end": end} for start, end in passage.headings]
            row["folded_heading"] = fold("\n".join(page.text[start:end] for start, end in passage.headings)) or None
            passages.append(row | {"folded_text": "\n".join(folded[piece] for piece in own)})
        yield {
            "key": page.row["key"],
            "title_words": title_words,
            "heading_words": heading_words,
            "body_words": body_words,
            "caption_words": caption_words,
            "folded_title": folded_title,
            "filetype": page.row["filetype"],
            "breadcrumb": page.row["breadcrumb"],
            "has_video": any(medium["type"] == "video" for medium in page.row["media"] or ()),
            "keywords": keywords,
            "abstract": abstract(page.searchable, keywords),
            "keys": [{"label": each.label, "start": each.place[0], "end": each.place[1]} for each in page.keys],
            "mismatches": msgspec.to_builtins(page.mismatches),
            "passages": passages,
            "captions": page.captions,
            "piece_starts": [start for start, _ in page.pieces],
            "loose_pieces": loose,
            "formula_pieces": formulas,
            "size": sum(map(len, loose + formulas)),
        }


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
