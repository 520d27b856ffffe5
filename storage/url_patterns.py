"""The patterns of allow and deny rules.

`school.example` covers that host and its subdomains, `school.example/news/` all that begins so, and `*` stands for any
run of characters, as in `*/print/*`. A `$` ends the address, though it covers an archive's members. The scheme and
the case of letters never matter.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import groupby, takewhile
from operator import eq, itemgetter
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote_to_bytes

from kesou.batching import batched_by_size

if TYPE_CHECKING:
    import pyarrow as pa

# RE2, which DuckDB and Arrow use, refuses a program over 8 MB. A Chinese character compiles to about 200 bytes.
MAX_REGEX_BYTES = 45_000  # of patterns, in UTF-8

_ESCAPED_TEXT = re.compile(r"(?:%[89A-F][0-9A-F]|%2[0189BC]|%5[BD])+", re.I)

Branch = tuple[str, ...]  # pieces of a regular expression, in order


class UrlPatterns:
    """Any number of patterns, matched alike in Python, Arrow and SQL."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self.patterns = sorted({pattern.strip() for pattern in patterns} - {""})

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def covers(self, url: str) -> bool:
        return any(regex.match(url) for regex in self._compiled)

    def mask(self, urls: "pa.ChunkedArray") -> "pa.ChunkedArray":
        import pyarrow.compute as pc

        covered = pc.is_null(urls)
        for regex in self._regexes:
            covered = pc.or_(covered, pc.match_substring_regex(urls, regex))
        return covered

    def sql(self, column: str) -> str:
        from kesou.storage.sql import literal

        return " OR ".join(f"regexp_matches({column}, {literal(regex)})" for regex in self._regexes) or "false"

    @cached_property
    def _regexes(self) -> list[str]:
        return _regexes(tuple(self.patterns))

    @cached_property
    def _compiled(self) -> list[re.Pattern[str]]:
        return list(map(re.compile, self._regexes))


def site_of(url: str) -> str:
    """The host, with its port if it has one."""
    return url.partition("://")[2].partition("/")[0]


def exactly(url: str) -> str:
    """The pattern for one address."""
    return f"{readable(url)}$"


def bare(pattern: str) -> str:
    """The spelling in which two patterns for one thing compare equal."""
    return readable(pattern.strip()).removesuffix("$")


def readable(url: str) -> str:
    """An address with its Chinese and its spaces unescaped. As a pattern it covers the same. Names may be in GBK."""
    return _ESCAPED_TEXT.sub(_unescaped, url)


def _unescaped(run: re.Match[str]) -> str:
    from kesou.user_files import decode_name

    text = decode_name(unquote_to_bytes(run[0]))
    return text if text.isprintable() and "\ufffd" not in text else run[0]


def pattern_regex(patterns: Iterable[str]) -> str | None:
    """A regular expression, valid in Python and RE2, that matches the start of the URLs that a few patterns cover."""
    branches = {branch for pattern in patterns for branch in _branches(pattern.strip())}
    return f"(?i)^[a-z]+://{_trie(sorted(branches))}" if branches else None


@lru_cache(4)
def _regexes(patterns: tuple[str, ...]) -> list[str]:
    batches = batched_by_size(patterns, lambda pattern: len(pattern.encode()), MAX_REGEX_BYTES)
    return list(filter(None, map(pattern_regex, batches)))


def _branches(pattern: str) -> Iterator[Branch]:
    address = re.sub(r"^[a-zA-Z]+://", "", pattern).partition("#")[0]
    address, end = address.removesuffix("$"), ("(?:$|!/)",) if address.endswith("$") else ()
    host, slash, path = address.partition("/")
    if address.startswith("*") and (slash or not address.startswith("*.")):
        yield (*_pieces(address.rstrip("*")), *end)
    elif address:
        host = host.removeprefix("*.")
        with suppress(UnicodeError):  # no URL has such a host
            host = host if host.isascii() else host.encode("idna").decode()
        yield (r"(?:[^/]*\.)?", *_pieces(host, "[^/]*"), r"(?::\d+)?/", *_pieces(path.rstrip("*")), *end)
        # `*.pdf` and `*.school.example` look alike, so such a pattern may also end the URL.
        if address.startswith("*"):
            yield (*_pieces(address), r"(?:$|\?)")


def _trie(branches: Sequence[Branch]) -> str:
    """Sorted branches with their common beginnings written once, so that a match tries few of them."""
    shared = sum(takewhile(bool, map(eq, branches[0], branches[-1])))
    start = "".join(branches[0][:shared])
    if len(branches[0]) == shared:
        return start
    rests = groupby((branch[shared:] for branch in branches), itemgetter(0))
    return f"{start}(?:{'|'.join(_trie(list(group)) for _, group in rests)})"


def _pieces(text: str, anything: str = ".*") -> Branch:
    return tuple(_piece(character) or anything for character in re.sub(r"\*+", "*", text))


@cache
def _piece(character: str) -> str | None:
    if character == "*":
        return None
    if character.isascii() and (character.isalnum() or character in "/%.-_~"):
        return re.escape(character)
    # Stored URLs are escaped, in the encoding of the page that linked to them.
    spellings = {re.escape(character), quote(character), quote(character, encoding="gb18030")}
    return f"(?:{'|'.join(sorted(spellings))})"
