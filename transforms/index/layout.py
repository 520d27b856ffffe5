"""What an index folder holds: a tantivy index of the pages, and two files that are written anew for each snapshot."""

import tempfile
from pathlib import Path

import msgspec
import numpy as np
import tantivy
from numpy.typing import NDArray

SEGMENTS = "segments"
ROSTER = "roster.msgpack"
VOCABULARY = "vocabulary.msgpack"

WORD_FIELDS = ("title_words", "heading_words", "body_words", "caption_words")
FACETS = ("course", "chapter", "kind", "grade", "edition", "site", "filetype")

Ids = NDArray[np.int64]


class Roster(msgspec.Struct, frozen=True):
    """The indexed pages in the order of their URLs, with all that may change without their being indexed again."""

    urls: list[str]
    ids: bytes  # int64: a hash of everything that tantivy holds of the page
    priors: bytes  # float32 from 0 to 1
    authorities: bytes  # float32
    copies: dict[str, list[str]]
    synonyms: list[list[str]]


class Vocabulary(msgspec.Struct, frozen=True):
    """The words and titles that may be suggested, in the order of their folded spellings."""

    folded: list[str]
    spellings: dict[int, str]  # where they differ from the folded ones
    weights: bytes  # float32


def read_roster(folder: Path) -> Roster:
    return msgspec.msgpack.decode((folder / ROSTER).read_bytes(), type=Roster)


def read_vocabulary(folder: Path) -> Vocabulary:
    return msgspec.msgpack.decode((folder / VOCABULARY).read_bytes(), type=Vocabulary)


def open_for_writing(folder: Path) -> tantivy.Index:
    index = tantivy.Index(_schema(), str(folder / SEGMENTS))
    index.config_reader("manual")
    latin = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.regex("[a-z][a-z0-9]*|[0-9]+"))
    index.register_tokenizer("latin", latin.filter(tantivy.Filter.stemmer("english")).build())
    index.register_tokenizer("characters", tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.ngram(1, 1)).build())
    return index


def open_for_reading(folder: Path) -> tuple[tantivy.Schema, tantivy.Searcher]:
    # tantivy makes a lock file even to read, and a snapshot may be read-only. It maps every file as it opens.
    with tempfile.TemporaryDirectory(prefix="kesou-") as links:
        for file in segment_files(folder):
            Path(links, file.name).symlink_to(file.absolute())
        index = tantivy.Index.open(links)
        index.config_reader("manual")
        return index.schema, index.searcher()


def segment_files(folder: Path) -> list[Path]:
    return [file for file in (folder / SEGMENTS).iterdir() if file.suffix != ".lock"]


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", indexed=True, fast=True)
    builder.add_integer_field("day", fast=True)  # the date's ordinal; 0 if the page states none
    builder.add_bytes_field("page", stored=True)
    for name in WORD_FIELDS:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("keywords", tokenizer_name="whitespace", index_option="basic")  # for suggestions
    # Link texts are not segmented: their pairs serve Chinese words, and this field the others.
    builder.add_text_field("anchor_words", tokenizer_name="latin", index_option="freq")
    for part in ("title", "body", "anchor"):
        builder.add_text_field(f"{part}_pairs", tokenizer_name="whitespace", index_option="position")
        builder.add_text_field(f"{part}_characters", tokenizer_name="characters", index_option="freq")
    for name in FACETS:
        builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
    return builder.build()
