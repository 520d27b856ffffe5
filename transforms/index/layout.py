"""What an index folder holds: a tantivy index of documents, one of passages, and two files made for each snapshot.

Documents hold a text's loose form as bigrams, which find any run quickly, also across passages. Passages hold it as
single characters, which cost a fifth as much to index, and hold its Chinese words. Both hold its other words and its
formulas' exact forms.
"""

import tempfile
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
import tantivy
from numpy.typing import NDArray

from kesou.storage.errors import DamagedError
from kesou.transforms.index.facets import FACETS

DOCUMENTS, PASSAGES = COLLECTIONS = ("documents", "passages")

WORD_FIELDS = ("title_words", "heading_words", "body_words", "caption_words")
FORMULA_EDGE = "¦"  # stands before and after each formula in `body_formulas`
CHUNK = 1024  # characters. A stored text is cut into such pieces, so that a hit decodes only those of its passage.
NUMBER_BITS = 24  # an entry's key is its document's row, then its passage's number or 0

Ids = NDArray[np.int64]


class DocValues(msgspec.Struct, frozen=True):
    """A row for each indexed document, in the order of the URLs, with what may change without its being reindexed."""

    urls: list[str]
    identities: list[str]  # their digests, with which passages' ids begin
    ids: bytes  # int64: a hash of everything that tantivy holds of the document
    priors: bytes  # float32 from 0 to 1
    authorities: bytes  # float32
    days: bytes  # int32: the date's ordinal, or 0
    fits: dict[str, tuple[bytes, bytes]]  # for each chapter, its entries' keys (int64) and how well they fit (float32)
    copies: dict[str, list[str]]
    synonyms: list[list[str]]


class Vocabulary(msgspec.Struct, frozen=True):
    """The words and titles that may be suggested, in the order of their folded spellings."""

    folded: list[str]
    spellings: dict[int, str]  # where they differ from the folded ones
    weights: bytes  # float32


SideFile = TypeVar("SideFile", DocValues, Vocabulary)


def side_file(folder: Path, kind: type[msgspec.Struct]) -> Path:
    return folder / f"{kind.__name__.lower()}.msgpack"


def read_side_file(folder: Path, kind: type[SideFile]) -> SideFile:
    try:
        return msgspec.msgpack.decode(side_file(folder, kind).read_bytes(), type=kind)
    except (FileNotFoundError, ValueError):
        raise DamagedError(side_file(folder, kind)) from None


def open_for_writing(collection: Path) -> tantivy.Index:
    index = tantivy.Index(_schema(collection.name), str(collection))
    index.config_reader("manual")
    latin = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.regex("[a-z][a-z0-9]*|[0-9]+"))
    index.register_tokenizer("latin", latin.filter(tantivy.Filter.stemmer("english")).build())
    index.register_tokenizer("characters", tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.ngram(1, 1)).build())
    return index


def open_for_reading(collection: Path) -> tuple[tantivy.Schema, tantivy.Searcher]:
    # tantivy makes a lock file even to read, and a snapshot may be read-only. It maps every file as it opens.
    # Its watcher thread may make that file again while the folder is being removed.
    with tempfile.TemporaryDirectory(prefix="kesou-", ignore_cleanup_errors=True) as links:
        for file in segment_files(collection):
            Path(links, file.name).symlink_to(file.absolute())
        index = tantivy.Index.open(links)
        index.config_reader("manual")
        return index.schema, index.searcher()


def segment_files(collection: Path) -> list[Path]:
    return [file for file in collection.iterdir() if file.suffix != ".lock"]


def _schema(collection: str) -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", indexed=True, fast=True)  # of the document
    builder.add_integer_field("day", fast=True)
    for name in FACETS:
        builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
    for name in WORD_FIELDS:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("body_formulas", tokenizer_name="whitespace", index_option="position")
    if collection == PASSAGES:
        builder.add_integer_field("number", indexed=True, fast=True)
        builder.add_integer_field("problem", indexed=True, fast=True)  # a hash of its wording; 0 if it is no problem
        builder.add_text_field("label", tokenizer_name="raw", index_option="basic")  # a problem's number in its paper
        for part in ("title", "body"):
            builder.add_text_field(f"{part}_characters", tokenizer_name="whitespace", index_option="position")
        return builder.build()
    builder.add_bytes_field("stored", stored=True)
    builder.add_text_field("title_whole", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("keywords", tokenizer_name="whitespace", index_option="basic")  # for suggestions
    # The anchor part is what stands elsewhere: link texts, names and copies. It is not segmented: its bigrams serve
    # Chinese words, and this field the others.
    builder.add_text_field("anchor_words", tokenizer_name="latin", index_option="freq")
    for part in ("title", "body", "anchor"):
        builder.add_text_field(f"{part}_bigrams", tokenizer_name="whitespace", index_option="position")
        builder.add_text_field(f"{part}_characters", tokenizer_name="characters", index_option="freq")  # Chinese ones
    return builder.build()
