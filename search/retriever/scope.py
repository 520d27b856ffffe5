"""An index as one viewer sees it. Every posting, statistic and address passes the masks that are made here.

So a hidden page is absent as a replaced one is: from matches, counts, scores, suggestions and other pages' details.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kesou.search.retriever.index import Cells, Entries, FacetPostings, Index, Lazy
from kesou.search.retriever.postings import Postings
from kesou.storage.takedowns import Takedown
from kesou.transforms.index import fields
from kesou.transforms.index.facets import FACETS, HAS_ANSWER
from kesou.transforms.index.fields import Field
from kesou.transforms.index.layout import Keys, Mask, Rows

Scores = NDArray[np.float64]


class Scope:
    def __init__(self, index: Index, hidden: Takedown) -> None:
        self.index, self.hidden = index, hidden
        self._visible = (index.places >= 0) & ~self._named(hidden.denied)
        # An attachment may have its title from a hidden page, and any page its link texts.
        titled = self._visible & ~self._named(hidden.titles)
        parts = {None: self._visible, "title": titled, "anchor": titled & ~self._named(hidden.anchors)}
        self.pages = Collection(index, "pages", parts)
        self.passages = Collection(index, "passages", {part: own.take(index.owners) for part, own in parts.items()})

        joined = np.frombuffer(index.values.joined_answers, np.int64).reshape(-1, 4)
        self._joined_answers = joined[self._visible.take(joined[:, 1])]
        self.has_answer = index.arrays["passages.has_answer"].astype(bool)
        self.has_answer[self._joined_answers[:, 0]] = True
        answered = Cells([None, False, True], index.arrays["passages.is_problem"] * (1 + self.has_answer))
        for collection in (self.pages, self.passages):
            collection.answered = answered

    def row_of(self, url: str) -> int | None:
        row = None if url in self.hidden.denied else self.index.rows.get(url)
        return row if row is not None and self._visible[row] else None

    def rows_with_identity(self, identity: int) -> list[int]:
        return list(np.flatnonzero(self._visible & (self.index.identities == identity)).tolist())

    def url(self, row: int) -> str:
        return self.index.values.urls[row] or ""

    def title(self, row: int) -> str:
        return "" if self.url(row) in self.hidden.titles else self.index.values.titles[row] or ""

    def addresses(self, row: int) -> list[str]:
        """Those of a page and all its copies, the original's first."""
        every = self.index.addresses.get(self.index.originals.item(row))
        return [url for url in every if self.row_of(url) is not None] if every else [self.url(row)]

    @cached_property
    def is_leading(self) -> Mask:
        """For each row, whether no page of the scope comes before it among its copies."""
        index, firsts = self.index, np.full(len(self._visible), np.iinfo(np.int32).max)
        np.minimum.at(firsts, index.originals[self._visible], index.copy_ranks[self._visible])
        return np.asarray(index.copy_ranks == firsts.take(index.originals))

    def joined_answer(self, passage: int) -> tuple[int, list[list[int]]] | None:
        """The row of the best other file that has this passage's answer, and the ranges of its text that are that."""
        start, end = self._joined_answers[:, 0].searchsorted([passage, passage + 1])
        if not len(parts := self._joined_answers[start:end]):
            return None
        return parts.item(0, 1), parts[parts[:, 1] == parts[0, 1], 2:].tolist()

    def _named(self, urls: Iterable[str]) -> Mask:
        is_named = np.zeros(len(self.index.places), bool)
        rows = ((url, self.index.rows.get(url)) for url in urls)
        is_named[[row for url, row in rows if row is not None and self.url(row) == url]] = True
        return is_named


class Collection:
    """The pages or the passages of a scope. A set of them is a mask."""

    answered: Cells  # for each passage, whether it is a problem with an answer in this scope

    def __init__(self, index: Index, entries: Entries, visible: dict[str | None, Mask]) -> None:
        self.index, self.entries, self.of_passages = index, entries, entries == "passages"
        self.visible, self._parts = visible[None], visible
        self.size, self._is_all = int(self.visible.sum()), all(mask.all() for mask in visible.values())
        self.rows = index.owners if self.of_passages else np.arange(len(self.visible))  # of the entries' pages
        self.damping = Lazy[tuple[Field, float, float], NDArray[np.float32]](lambda key: self._damping(*key))
        self.facets = Lazy[str, FacetPostings](self._facet)
        self.values = Lazy[str, list[str]](self._values)

    def find(self, field: Field, terms: Sequence[str]) -> Postings:
        """The entries that hold each term, and how often."""
        found = self.index.holders(field, terms, self.entries)
        may_repeat = not self.of_passages and (field.terms == "bigrams" or field.entries == "passages")
        return self._seen(found.summed() if may_repeat and len(found.entries) else found, field.part)

    def holders(self, field: Field, terms: Sequence[str]) -> Postings:
        """The same, sooner, where it does not matter that an entry repeats."""
        return self._seen(self.index.holders(field, terms, self.entries), field.part)

    def in_stems(self, field: Field, terms: Sequence[str]) -> Postings:
        return self._seen(self.index.in_stems(field, terms), field.part)

    def near(self, left: str, right: str, reach: int) -> Postings:
        """The pages in whose body two runs stand within so many characters of each other."""
        ours, theirs = self.index.fields[fields.BODY].find([left, right]).each()
        bounds = self.index.bounds(fields.BODY, "pages")
        pages = bounds.searchsorted(ours, "right") - 1
        first, last = np.maximum(ours - reach, bounds.take(pages)), np.minimum(ours + reach, bounds.take(pages + 1) - 1)
        pages = pages[theirs.searchsorted(last, "right") > theirs.searchsorted(first)]
        return self._seen(Postings([0, len(pages)], pages).summed(), "body")

    def suggested(self, keys: Keys) -> Rows:
        """How much the pages suggest each of these entries of the vocabulary."""
        return self.index.fields[fields.SUGGESTIONS].totals(keys, self._parts[fields.SUGGESTIONS.part])

    def with_any(self, name: str, values: Iterable[str]) -> Mask:
        """The entries that have one of these values of a facet."""
        known, postings = self.facets[name]
        mask = np.zeros(len(self.visible), bool)
        for value in values:
            if known[(at := bisect_left(known, value)) : at + 1] == [value]:
                mask[postings.entries[postings.starts[at] : postings.starts[at + 1]]] = True
        return mask & self.visible

    def of_pages(self, pages: Mask) -> Mask:
        return pages.take(self.rows) & self.visible

    def mask(self, entries: Rows) -> Mask:
        mask = np.zeros(len(self.visible), bool)
        mask[entries] = True
        return mask

    def fits(self, chapters: Iterable[str]) -> Scores:
        """How well each entry fits the best of these chapters."""
        values, best = self.index.values, np.zeros(len(self.visible))
        known = values.passage_fits if self.of_passages else values.page_fits
        for entries, fits in filter(None, map(known.get, chapters)):
            np.maximum.at(best, np.frombuffer(entries, np.int64), np.frombuffer(fits, np.float32))
        return best

    @cached_property
    def places(self) -> Rows:
        """What breaks ties: the order of the URLs, then of the passages."""
        return np.asarray(
            self.index.places.take(self.rows).astype(np.intp) * len(self.rows) + np.arange(len(self.rows))
        )

    def _seen(self, found: Postings, part: str | None = None) -> Postings:
        return found if self._is_all or not len(found.entries) else found.among(self._parts.get(part, self.visible))

    def _damping(self, field: Field, k1: float, b: float) -> NDArray[np.float32]:
        """What BM25 adds to a count before it divides by it, from each entry's length against the mean."""
        lengths = np.diff(self.index.bounds(field, self.entries))
        mean = max(int(lengths[self._parts.get(field.part, self.visible)].sum()), 1) / max(self.size, 1)
        return (k1 * (1 - b + b * lengths / mean)).astype(np.float32)

    def _facet(self, name: str) -> FacetPostings:
        if name == HAS_ANSWER:
            return self.index.facet_postings(FACETS[name], self.answered, "passages", self.entries)
        return self.index.facets[self.entries, name]

    def _values(self, name: str) -> list[str]:
        values, postings = self.facets[name]
        return [value for value, size in zip(values, self._seen(postings).sizes(), strict=True) if size]
