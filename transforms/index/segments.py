"""A segment's arrays, made from its pages' rows of the catalog, the documents and the tokens."""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer

from kesou.storage.parts import Parts
from kesou.storage.schemas import TEXT, TEXTS
from kesou.transforms.index import fields
from kesou.transforms.index.facets import FACETS
from kesou.transforms.index.inverting import Arrays, invert_bigrams, invert_characters, invert_words, split_words
from kesou.transforms.index.layout import starts_of
from kesou.transforms.index.vocabulary import suggestions_of
from kesou.transforms.text.atoms import HAN
from kesou.transforms.text.folding import fold_each
from kesou.transforms.text.streams import END, Normalised, whole_title

_SEARCHABLE = tuple(facet.column for facet in FACETS.values() if facet.searchable)
FROM_CATALOG = ("key", "url", "title", "filetype", "anchors", *_SEARCHABLE)
_WORDS = (fields.TITLE_WORDS, fields.HEADING_WORDS, fields.CAPTION_WORDS)
_OF_HEADS = (*(field.name for field in _WORDS), "folded_title", "keywords", "captions")
_STORED = ("number", "type", "label", "page", "ranges", "pieces", "digest")  # of a passage

THREADS = 2  # most of the work is sorting and decoding, which let another thread run
_LATIN_WORD = re.compile("[a-z][a-z0-9]*|[0-9]+")


def segment_arrays(pages: pa.Table, documents: Parts, tokens: Parts) -> Arrays:
    """`pages` has the columns `FROM_CATALOG`, and `fingerprint`. Each job reads its own columns, to save memory."""
    keys = np.asarray(pages["key"].to_numpy(), np.uint64)

    def read(parts: Parts, name: str) -> pa.Array:
        return parts.fetch(keys, [name])[name].combine_chunks()

    # The two longest first, so that the threads finish together.
    jobs: list[Callable[[], Arrays]] = [
        lambda: _named(fields.BODY.name, invert_bigrams(read(tokens, "loose_pieces").flatten())),
        lambda: _passages(read(tokens, "loose_pieces"), read(tokens, "passages")),
        lambda: _heads(pages, tokens.fetch(keys, _OF_HEADS)),
        lambda: _stored(documents.fetch(keys, ["text", "spans", "shape", "unread"]), read(tokens, "piece_starts")),
        lambda: _named(fields.FORMULAS.name, invert_bigrams(read(tokens, "formula_pieces").flatten())),
    ]
    yield "pages.fingerprints", pages["fingerprint"].to_numpy()
    with ThreadPoolExecutor(THREADS) as threads:
        for arrays in threads.map(lambda job: list(job()), jobs):
            yield from arrays


def _stored(documents: pa.Table, piece_starts: pa.ListArray) -> Arrays:
    texts = zip(documents["text"].fill_null(""), piece_starts.to_pylist(), strict=True)
    yield from _records("pieces", (piece for text, starts in texts for piece in _cut(text.as_py(), starts)))
    shapes = documents.select(["spans", "shape"]).to_batches(256)
    yield from _records("pages", (_without_nulls(row) for batch in shapes for row in batch.to_pylist()))
    yield "pages.unread", documents["unread"].fill_null(0).to_numpy()


def _heads(pages: pa.Table, tokens: pa.Table) -> Arrays:
    """The fields of what is not a page's body."""
    rows = pages.to_pylist()
    titles, names = [row["title"] or "" for row in rows], list(map(_file_name, rows))
    elsewhere = ["\n".join(filter(None, map(row.get, ("anchors", *_SEARCHABLE)))) for row in rows]
    # The bar keeps a run from spanning two texts.
    named = ["¦".join(filter(None, each)) for each in zip(titles, names, strict=True)]
    parts = {fields.TITLE: named, fields.ANCHOR: elsewhere, fields.CAPTION: tokens["captions"].to_pylist()}
    loose = {field: Normalised(texts).loose().whole() for field, texts in parts.items()}
    for field, texts in loose.items():
        yield from _named(field.name, invert_bigrams(pa.array([text + END for text in texts], TEXT)))
    chinese = pc.replace_substring_regex(pa.array(loose[fields.TITLE], TEXT), f"[^{HAN}]+", "")
    yield from _named(fields.TITLE_CHARACTERS.name, invert_characters(chinese, np.ones(len(chinese), int)))

    # The segment stage never saw a file's name, nor a title that an attachment took from a link.
    pairs = zip(fold_each(titles), tokens["folded_title"].to_pylist(), strict=True)
    unseen = ["" if title == segmented else title for title, segmented in pairs]
    unsegmented = fold_each(["\n".join(each) for each in zip(elsewhere, unseen, names, strict=True)])
    stemmer = Stemmer.Stemmer("english")
    words = {field: split_words(tokens[field.name].combine_chunks()) for field in _WORDS}
    words[fields.ANCHOR_WORDS] = pa.array([stemmer.stemWords(_LATIN_WORD.findall(t)) for t in unsegmented], TEXTS)
    words[fields.WHOLE_TITLE] = pa.array([[whole_title(t.partition("¦")[0])] for t in loose[fields.TITLE]], TEXTS)
    words[fields.SUGGESTIONS] = suggestions_of(titles, tokens)
    for field, lists in words.items():
        yield from _named(field.name, invert_words(lists))
    suggested = pc.unique(words[fields.SUGGESTIONS].flatten()).to_pylist()
    yield "suggested", np.frombuffer(msgspec.msgpack.encode(suggested), np.uint8)


def _passages(pieces: pa.ListArray, passage_lists: pa.ListArray) -> Arrays:
    piece_counts, passage_counts = pieces.value_lengths().to_numpy(), passage_lists.value_lengths().to_numpy()
    yield from {"pages.pieces": piece_counts, "pages.passages": passage_counts}.items()

    passages = passage_lists.flatten()
    sizes = passages.field("pieces").value_lengths().to_numpy()
    firsts = starts_of(piece_counts)[:-1].repeat(passage_counts).repeat(sizes)
    own_pieces = passages.field("pieces").flatten().to_numpy()
    yield from {"passages.pieces": sizes, "passages.own_pieces": own_pieces}.items()
    yield from _named(fields.BODY_CHARACTERS.name, invert_characters(pieces.flatten().take(firsts + own_pieces), sizes))
    yield from _named(fields.BODY_WORDS.name, invert_words(split_words(passages.field("words"))))
    is_problem = pc.equal(passages.field("type"), "problem")
    yield from _named(fields.LABEL.name, invert_words(split_words(pc.if_else(is_problem, passages.field("label"), ""))))

    stored = pa.table({name: passages.field(name) for name in _STORED}).to_pylist()
    yield "passages.digests", np.array([int(each["digest"], 16) for each in stored], np.uint32)
    yield "passages.has_answer", np.array([any(r["role"] == "answer" for r in each["ranges"]) for each in stored], bool)
    is_answer = np.zeros(piece_counts.sum(), bool)
    is_answer[firsts + own_pieces] = np.asarray(pc.equal(passages.field("ranges").flatten().field("role"), "answer"))
    yield "pieces.is_answer", is_answer
    yield "passages.is_problem", is_problem.to_numpy(zero_copy_only=False)
    yield "passages.is_whole", passages.field("is_whole").to_numpy(zero_copy_only=False)
    yield "passages.problems", passages.field("problem").to_numpy()
    yield from _records("passages", stored)


def _records(entries: str, records: Iterable[object]) -> Arrays:
    """They are not compressed: that would save a tenth of the index, and cost a fifth of the time to write it."""
    packed = list(map(msgspec.msgpack.encode, records))
    yield f"{entries}.records", np.frombuffer(b"".join(packed), np.uint8)
    yield f"{entries}.record_starts", starts_of(list(map(len, packed)))


def _named(prefix: str, arrays: Arrays) -> Arrays:
    return ((f"{prefix}.{name}", array) for name, array in arrays)


def _cut(text: str, starts: list[int]) -> Iterator[str]:
    return (text[start:end] for start, end in pairwise([*starts, len(text)]))


def _without_nulls(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value is not None}


def _file_name(page: dict[str, Any]) -> str:
    """A web page's address says nothing that a reader would look for, but a file's name does."""
    is_file = page["url"].startswith("file:") or page["filetype"] != "html"
    return unquote(page["url"].partition("?")[0].rpartition("/")[2]) if is_file else ""
