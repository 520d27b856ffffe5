"""A few numbers about a page's text, stored with each crawled body, by which answers are compared without reading them.

They are part of the raw pages, so the hashes below can never change.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from operator import eq
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from kesou.minhash import minhash

SLOTS = 32


@dataclass(frozen=True)
class Likeness:
    """When two sketches are alike. Similarity estimates the Jaccard similarity of two texts' character bigrams."""

    related: float = 0.5  # an edit of one text
    near: float = 0.75  # one notice with a different date or detail
    # In words, a Chinese character counting as one. Maintenance, login and firewall pages have up to about a hundred.
    short: int = 150
    very_short: int = 25


LIKENESS = Likeness()

_SKETCHED_CHARACTERS = 2000
_LEAST_CHARACTERS = 8
# What differs between two copies of a notice: a request's address, id or time.
_VARIABLE = re.compile(r"[!-~]*/[!-~]*|[\w:.-]*\d[\w:.-]{3,}", re.ASCII)
_NOT_WORDS = re.compile(r"\W+")
_LATIN_WORD = re.compile(r"[0-9A-Za-z]+")


class Sketch(NamedTuple):
    title: int  # a hash
    digest: int  # a hash of the text
    links: int  # a hash of the names that the page links to, and of its pictures
    minhash: str  # six bits a slot, as ASCII, which DuckDB compares with `hamming`
    words: int
    is_list: bool  # its links' texts then count as its text
    forwards_to: str | None  # where a script or meta refresh leads
    is_noindex: bool = False
    is_content: bool = False  # it sets a problem, or is what its link's text announced, and so is no notice

    @property
    def is_short(self) -> bool:
        return self.words <= LIKENESS.short

    def similarity(self, other: "Sketch") -> float:
        return float(sum(map(eq, self.minhash, other.minhash))) / SLOTS

    def is_edit_of(self, other: "Sketch") -> bool:
        return self.title == other.title and self.similarity(other) >= LIKENESS.related

    def is_same_notice(self, other: "Sketch") -> bool:
        """Under different titles, long texts that are merely near are two pages in one big template."""
        if self.title == other.title:
            return self.similarity(other) >= (LIKENESS.related if self.is_short and other.is_short else LIKENESS.near)
        return self.digest == other.digest or (
            self.is_short and other.is_short and self.similarity(other) >= LIKENESS.near
        )

    def is_copy_of(self, other: "Sketch") -> bool:
        return self.title == other.title and self.similarity(other) >= LIKENESS.near

    def is_same_menu(self, other: "Sketch") -> bool:
        """A parked domain's page keeps its title, and has a few random links for each request."""
        return self.title == other.title and all(sketch.is_list and sketch.is_short for sketch in (self, other))

    def is_same_page(self, other: "Sketch") -> bool:
        return self.links == other.links and self.is_copy_of(other)


def sketch_text(
    title: str, text: str, links: Iterable[str] = (), is_list: bool = False, forwards_to: str | None = None
) -> Sketch:
    """Of the main text, without the title if the text repeats it. With next to no text, the title stands in."""
    start = text[:_SKETCHED_CHARACTERS]
    plain = _VARIABLE.sub("", start.replace(title, "") if title else start)
    letters = _NOT_WORDS.sub("", plain)
    words = len(_NOT_WORDS.sub("", _LATIN_WORD.sub("a", start))) + len(text) - len(start)
    if len(letters) < _LEAST_CHARACTERS:
        letters = f"^{title}{letters}$"
    least = minhash(np.frombuffer(letters.encode("utf-32-le", "replace"), np.uint32), 2, SLOTS, np.uint64)
    return Sketch(
        title=_hash(title),
        digest=_hash(letters),
        links=_hash(" ".join(sorted(set(map(last_name, links))))),
        minhash=((least >> 32 & 63) + ord("0")).astype(np.uint8).tobytes().decode(),
        words=words,
        is_list=is_list,
        forwards_to=forwards_to,
    )


def sketch_file(body: bytes) -> Sketch:
    """Of an attachment, which the spider does not read: a long text that resembles only the same bytes."""
    digest = xxh3_64_intdigest(body)
    return Sketch(digest, digest, 0, xxh3_128_hexdigest(body), LIKENESS.short + 1, False, None)


def last_name(url: str) -> str:
    """The end of an address's path, which is the same however a relative link to it was resolved."""
    return url.partition("?")[0].rstrip("/").rpartition("/")[2]


def _hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode("utf-8", "replace"))
