"""One snapshot's index, opened for reading, without the pages that deny rules take down."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, cast

import msgspec
import numpy as np
from numpy.typing import NDArray
from tantivy import DocAddress, Occur, Query

from kesou.search.results import StoredPage
from kesou.storage.url_patterns import pattern_regex
from kesou.transforms.index.layout import open_for_reading, read_roster

Rows = NDArray[np.intp]

RARE = 1 / 5000  # of the pages

_STORED = msgspec.msgpack.Decoder(StoredPage)


class Found(NamedTuple):
    """Pages in some order. A row is a page's place in the roster."""

    addresses: list[DocAddress]
    rows: Rows
    scores: NDArray[np.float64]

    def take(self, places: Rows) -> "Found":
        return Found([self.addresses[place] for place in places.tolist()], self.rows[places], self.scores[places])

    def followed_by(self, other: "Found") -> "Found":
        rows, scores = np.concatenate([self.rows, other.rows]), np.concatenate([self.scores, other.scores])
        return Found(self.addresses + other.addresses, rows, scores)


NOTHING = Found([], np.empty(0, np.intp), np.empty(0))


class Reader:
    def __init__(self, folder: Path, deny: Iterable[str]) -> None:
        self.schema, self.searcher = open_for_reading(folder)
        self.roster = read_roster(folder)
        self.priors = np.frombuffer(self.roster.priors, np.float32)
        self.authorities = np.frombuffer(self.roster.authorities, np.float32)
        self._ids = np.frombuffer(self.roster.ids, "<i8")
        self._by_id = np.argsort(self._ids)
        self._sorted_ids = self._ids[self._by_id]
        self.deny = pattern_regex(deny)
        denied = self.rows_matching(self.deny) if self.deny else ()
        self._hidden = [(Occur.MustNot, self.among(denied))] if len(denied) else []

    def is_denied(self, url: str) -> bool:
        return bool(self.deny and re.match(self.deny, url))

    def rows_matching(self, regex: str) -> Rows:
        return np.flatnonzero(list(map(bool, map(re.compile(regex).match, self.roster.urls))))

    def among(self, rows: Rows | Sequence[int]) -> Query:
        return Query.term_set_query(self.schema, "id", self._ids.take(rows).tolist())

    def count(self, query: Query) -> int:
        return self.search(query, 1, order_by="id")[1]

    def search(
        self, query: Query, limit: int, offset: int = 0, *, order_by: str | None = None, count: bool = True
    ) -> tuple[Found, int]:
        """The best pages by score or by a fast field, and how many match in all."""
        # tantivy sets aside room for all that is asked for.
        limit, offset = max(1, min(limit, len(self._ids))), min(offset, len(self._ids))
        result: Any = self.searcher.search(self._visible(query), limit, count, order_by, offset)
        hits = result.hits
        addresses = [address for _, address in hits]
        ids = np.array(self.searcher.fast_field_values("id", addresses), np.int64)
        scores = np.array([0 if order_by else score for score, _ in hits], np.float64)
        return Found(addresses, self._by_id[self._sorted_ids.searchsorted(ids)], scores), result.count or 0

    def tally(self, query: Query, fields: Iterable[str], limit: int) -> dict[str, list[tuple[str, int]]]:
        """The commonest values of each field among the matching pages."""
        answer = self.searcher.aggregate(
            self._visible(query), {name: {"terms": {"field": name, "size": limit}} for name in fields}
        )
        counts = {name: [(b["key"], b["doc_count"]) for b in answer[name]["buckets"]] for name in fields}
        return {name: sorted(pairs, key=lambda pair: (-pair[1], pair[0])) for name, pairs in counts.items()}

    def is_rare(self, pair: str) -> bool:
        """Whether a pair of characters is so seldom seen that one of them may be wrong."""
        frequency = self.searcher.doc_freq
        return frequency("body_pairs", pair) <= len(self._ids) * RARE and not frequency("title_pairs", pair)

    def values(self, field: str) -> list[str]:
        return [value for value, _ in self.searcher.terms_with_prefix(field, "")]

    def page(self, address: DocAddress) -> StoredPage:
        page = _STORED.decode(cast(bytes, self.searcher.doc(address).get_first("page")))
        if copies := self.roster.copies.get(page.url):
            return msgspec.structs.replace(page, duplicates=tuple(url for url in copies if not self.is_denied(url)))
        return page

    def row_of(self, url: str) -> int | None:
        """The row of a visible page, or of its original if it is a copy."""
        return None if self.is_denied(url) else self._rows.get(url)

    def _visible(self, query: Query) -> Query:
        return Query.boolean_query([(Occur.Must, query), *self._hidden]) if self._hidden else query

    @cached_property
    def _rows(self) -> dict[str, int]:
        rows = {url: row for row, url in enumerate(self.roster.urls)}
        copies = self.roster.copies.items()
        return rows | {url: rows[original] for original, urls in copies if original in rows for url in urls}
