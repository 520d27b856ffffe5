"""Which entries meet a query's conditions. Nothing here gives a score."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from kesou.messages import Message
from kesou.search.query import Condition, Filter, Text, read_date
from kesou.search.query_terms import HAN_RUN, AnalysedQuery, QueryAnalyser, QueryTerm, has_han, is_all_han, literal_runs
from kesou.search.retriever.scope import Collection
from kesou.storage.errors import KesouError
from kesou.storage.url_patterns import pattern_regex
from kesou.transforms.index import fields
from kesou.transforms.index.facets import DATE_FILTERS, FACETS
from kesou.transforms.index.fields import Field
from kesou.transforms.index.layout import Mask
from kesou.transforms.text.folding import fold, fold_each
from kesou.transforms.text.streams import bigrams_of

# Each part's fields for runs, for runs of one character, and for words. Headings are in the body, so they only rank.
Part = tuple[Field, Field, Field]
TITLE = fields.TITLE, fields.TITLE, fields.TITLE_WORDS
BODY = fields.BODY, fields.BODY_CHARACTERS, fields.BODY_WORDS
CAPTION = fields.CAPTION, fields.CAPTION, fields.CAPTION_WORDS
ANCHOR = fields.ANCHOR, fields.ANCHOR, fields.ANCHOR_WORDS


class Matcher:
    def __init__(self, collection: Collection, analyser: QueryAnalyser) -> None:
        self._collection = collection
        self._analyser = analyser
        self._on_the_page = (TITLE, BODY) if collection.of_passages else (TITLE, BODY, CAPTION)
        self.anywhere = self._on_the_page if collection.of_passages else (*self._on_the_page, ANCHOR)

    def meeting(self, condition: Condition) -> Mask:
        if isinstance(condition, Filter):
            return self._filter(condition)
        if condition.quoted:
            # A passage must hold a quoted run itself.
            parts = (BODY,) if self._collection.of_passages else self.anywhere
            return self.holding(condition.text, (TITLE,) if condition.in_title else parts)
        terms = self._analyser.analyse(condition.text).terms or [QueryTerm()]
        return self.satisfying(terms, (TITLE,) if condition.in_title else self.anywhere)

    def ruled_out_by(self, condition: Condition) -> Mask:
        """A Chinese word after a minus is taken literally: pages are not lost for its parts or its synonyms."""
        if isinstance(condition, Text) and (condition.quoted or has_han(condition.text)):
            return self.holding(condition.text, (TITLE,) if condition.in_title else ())
        return self.meeting(condition)

    def holding(self, text: str, parts: Sequence[Part] = ()) -> Mask:
        """By default, on the page itself."""
        return self.satisfying([QueryTerm(runs=tuple(literal_runs(fold(text))))], parts or self._on_the_page)

    def satisfying(self, terms: Sequence[QueryTerm], parts: Sequence[Part]) -> Mask:
        found = self._collection.visible
        # Single characters have the longest postings, and need not be read if the other terms leave nothing.
        singles = [term for term in terms if 1 in map(len, term.runs)]
        for some in ([term for term in terms if term not in singles], singles):
            if some and np.count_nonzero(found):
                found = found & self._held(some, parts).all(axis=0)
        return found

    def preferred(self, query: AnalysedQuery) -> Iterator[Mask]:
        """For each preferred term, the entries that have it, and those that have it in their title."""
        return (self.satisfying([term], parts) for term in query.preferred for parts in (self.anywhere, (TITLE,)))

    def pieces(self, query: AnalysedQuery) -> NDArray[np.bool]:
        """A mask of the entries that hold each piece of a query: a Chinese bigram, another word or a formula."""
        words = [word for word in query.expansions | query.words if len(word) > 1]
        runs = [run for run in query.runs if len(run) > 1 and not is_all_han(run)]
        if not self._collection.of_passages:  # for a passage, the words stand in for the bigrams
            runs += [bigram for run in HAN_RUN.findall(" ".join(query.runs)) for bigram in bigrams_of(run)]
            words = [word for word in words if not is_all_han(word)]
        runs += [*(formula.loose for formula in query.formulas), *query.synonyms]
        terms = [*(QueryTerm(runs=(run,)) for run in dict.fromkeys(runs)), *(QueryTerm((word,)) for word in words)]
        return self._held(terms, self.anywhere)

    def values(self, condition: Filter) -> list[str]:
        """The values of a facet that a filter stands for."""
        known = self._collection.values[condition.name]
        if condition.is_named or (condition.exact and condition.value in known):
            return [condition.value]
        if condition.name == "site":
            regex = _site_regex(condition.value)
            return [site for site in known if regex and re.match(regex, f"http://{site}/")]
        covers, typed = FACETS[condition.name].covers, fold(condition.value)
        return [value for value, folded in zip(known, fold_each(known), strict=False) if covers(typed, folded)]

    def _held(self, terms: Sequence[QueryTerm], parts: Sequence[Part]) -> NDArray[np.bool]:
        """A mask for each term, of the entries that have it in any form."""
        held = np.zeros((len(terms), len(self._collection.visible)), bool)
        runs = [(row, run) for row, term in enumerate(terms) for run in term.runs if run]
        words = [(row, word) for row, term in enumerate(terms) for word in term.words]
        kinds = [each for each in runs if len(each[1]) > 1], [each for each in runs if len(each[1]) == 1], words
        for kind, forms in enumerate(kinds):
            if not forms:
                continue
            texts, masks = [text for _, text in forms], [held[row] for row, _ in forms]
            for part in parts:
                found = self._collection.holders(part[kind], texts)
                for mask, start, end in zip(masks, found.starts, found.starts[1:], strict=False):
                    if start < end:
                        mask[found.entries[start:end]] = True
        for row, term in enumerate(terms):
            for condition in term.filters:
                held[row] |= self._filter(condition)
        return held

    def _filter(self, condition: Filter) -> Mask:
        name, value = condition[:2]
        collection = self._collection
        if name in DATE_FILTERS:
            if not (day := read_date(value)):
                raise KesouError(
                    Message("{0}={1} is not a date. Write it as 2024, 2024-09 or 2024-09-01.", name, value)
                )
            days, edge = collection.index.days, day.toordinal()
            return collection.of_pages(days >= edge if name == "after" else (days > 0) & (days < edge))
        if name == "site" and "/" in value.split("://")[-1].rstrip("/") and (regex := _site_regex(value)):
            # Imported files never match, or a client could find out the server's paths by trying patterns.
            matches, urls = re.compile(regex).match, collection.index.values.urls
            return collection.of_pages(np.array([url and url[:5] != "file:" and matches(url) for url in urls], bool))
        return collection.with_any(name, self.values(condition))


def _site_regex(pattern: str) -> str | None:
    try:
        # A star at each turn would make the expression backtrack without end.
        return pattern_regex([pattern.removeprefix("*").lstrip(".")]) if pattern.count("*") <= 2 else None
    except UnicodeError:  # not a host name
        return None
