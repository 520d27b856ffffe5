"""What an index folder holds: segments, which never change, and two files that are made for each snapshot.

A *segment* is an inverted index of some pages, with their stored text. The pages of all segments, in order, are the
index's *rows*; their passages and their pieces of text are numbered likewise. A replaced page stays in its segment as
a dead row. The *doc values* say which rows are alive, and hold all that may change without a page being indexed again.
"""

from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from kesou.storage.errors import DamagedError

Rows = NDArray[np.intp]
Mask = NDArray[np.bool]
Keys = NDArray[np.uint64]

# No script lies beyond the fourth plane of Unicode, so a bigram and its position fit into 64 bits.
CHARACTER_BITS, POSITION_BITS = 18, 28
LAST_CHARACTER = (1 << CHARACTER_BITS) - 1


def word_key(word: str) -> int:
    """Below 2^63, so that the key after it exists."""
    return xxh3_64_intdigest(word.encode("utf-8", "surrogatepass")) >> 1


class Column(msgspec.Struct, frozen=True):
    """A column of pages or of passages, as its distinct cells and each entry's number among them."""

    cells: list[Any]
    codes: bytes  # int32


class DocValues(msgspec.Struct, frozen=True):
    """The lists and arrays have an item for each row."""

    segments: list[str]  # the names of their files
    urls: list[str | None]  # None for a dead row
    titles: list[str | None]
    places: bytes  # int32: in the order of the URLs, which breaks ties; -1 for a dead row
    identities: bytes  # uint32: the first half of its passages' ids
    originals: bytes  # int32: the row that it copies, or its own
    copy_ranks: bytes  # int32: 0 for an original
    priors: bytes  # float32 from 0 to 1
    authorities: bytes  # float32
    days: bytes  # int32: the date's ordinal, or 0
    page_columns: dict[str, Column]
    passage_columns: dict[str, Column]
    # By chapter, the entries that are filed there (int64) and how well each fits (float32).
    page_fits: dict[str, tuple[bytes, bytes]]
    passage_fits: dict[str, tuple[bytes, bytes]]
    # The parts of answers that stand in other files, the best first: four int64 each, for passage, row, start and end.
    joined_answers: bytes
    aliases: dict[str, int]  # the addresses that have no text of their own, such as an article's later pages
    synonyms: list[list[str]]
    terms: dict[str, list[str]]  # by a folded term, the paths of its chapters or sections


class Vocabulary(msgspec.Struct, frozen=True):
    """The words and titles that may be suggested, in the order of their folded spellings."""

    folded: list[str]
    spellings: dict[int, str]  # where they differ from the folded ones
    keys: bytes  # uint64: in the field of suggestions
    terms: list[int]  # the rows that are courses' terms or synonyms


SideFile = TypeVar("SideFile", DocValues, Vocabulary)


def side_file(folder: Path, kind: type[msgspec.Struct]) -> Path:
    return folder / f"{kind.__name__.lower()}.msgpack"


def read_side_file(folder: Path, kind: type[SideFile]) -> SideFile:
    try:
        return msgspec.msgpack.decode(side_file(folder, kind).read_bytes(), type=kind)
    except (FileNotFoundError, ValueError):
        raise DamagedError(side_file(folder, kind)) from None


def starts_of(sizes: "NDArray[np.integer] | list[int]") -> Rows:
    """Where each of some neighbouring ranges starts, and then where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.intp)
    np.cumsum(sizes, out=starts[1:])
    return starts


def spread(starts: Rows, rows: Rows) -> tuple[Rows, Rows]:
    """All the numbers in the ranges with these places in `starts`, and how many each range has."""
    firsts = starts.take(rows)
    sizes = starts.take(rows + 1) - firsts
    return np.arange(sizes.sum()) + (firsts - sizes.cumsum() + sizes).repeat(sizes), sizes
