"""Which entries meet a query's conditions. Nothing here gives a score."""

import re
from collections.abc import Sequence

from tantivy import FieldType, Query

from kesou.search.query import Condition, Filter, Text, read_date
from kesou.search.query_terms import HAN_RUN, AnalysedQuery, QueryAnalyser, QueryTerm, has_han, is_all_han, literal_runs
from kesou.search.retriever.collection import Collection, all_of, any_of
from kesou.storage.errors import KesouError
from kesou.storage.url_patterns import pattern_regex
from kesou.transforms.index.facets import DATE_FILTERS, FACETS
from kesou.transforms.index.ngrams import bigrams_of
from kesou.transforms.text.folding import fold, fold_each

TITLE = ("title",)
ON_THE_PAGE = ("title", "body")

# Headings are part of the body, so they only rank.
_WORD_PARTS = {"title": ["title"], "body": ["body", "caption"], "anchor": ["anchor"]}


class Matcher:
    def __init__(self, collection: Collection, analyser: QueryAnalyser) -> None:
        self._collection = collection
        self._analyser = analyser
        self.anywhere = ON_THE_PAGE if collection.of_passages else (*ON_THE_PAGE, "anchor")

    def meeting(self, condition: Condition) -> Query:
        if isinstance(condition, Filter):
            return self._filter(condition)
        if condition.quoted:
            # A passage must hold a quoted run itself.
            parts = ("body",) if self._collection.of_passages else self.anywhere
            return self.holding(condition.text, TITLE if condition.in_title else parts)
        terms = self._analyser.analyse(condition.text).terms
        return self.satisfying(terms, TITLE if condition.in_title else self.anywhere) if terms else Query.empty_query()

    def ruled_out_by(self, condition: Condition) -> Query:
        """A Chinese word after a minus is taken literally: pages are not lost for its parts or its synonyms."""
        if isinstance(condition, Text) and (condition.quoted or has_han(condition.text)):
            return self.holding(condition.text, TITLE if condition.in_title else ON_THE_PAGE)
        return self.meeting(condition)

    def holding(self, text: str, parts: Sequence[str] = ON_THE_PAGE) -> Query:
        return any_of(self._collection.run(part, run) for run in literal_runs(fold(text)) for part in parts)

    def satisfying(self, terms: list[QueryTerm], parts: Sequence[str]) -> Query:
        return all_of(self._any_form(term, parts) for term in terms)

    def preferred(self, query: AnalysedQuery) -> list[Query]:
        """For each preferred term, the entries that have it, and those that have it in their title."""
        return [self._any_form(term, parts) for term in query.preferred for parts in (self.anywhere, TITLE)]

    def pieces(self, query: AnalysedQuery) -> list[Query]:
        """The entries that hold each piece of a query: a Chinese bigram, another word or a formula."""
        words = [word for word in query.expansions | query.words if len(word) > 1]
        runs = [run for run in query.runs if len(run) > 1 and not is_all_han(run)]
        if not self._collection.of_passages:  # where a bigram would be a phrase, words stand in for them
            runs += [bigram for run in HAN_RUN.findall(" ".join(query.runs)) for bigram in bigrams_of(run)]
            words = [word for word in words if not is_all_han(word)]
        runs += [*(formula.loose for formula in query.formulas), *query.synonyms]
        terms = [*(QueryTerm(runs=(run,)) for run in dict.fromkeys(runs)), *(QueryTerm((word,)) for word in words)]
        return [self._any_form(term, self.anywhere) for term in terms]

    def values(self, condition: Filter) -> list[str]:
        """The values of a facet that a filter stands for."""
        known = self._collection.values(condition.name)
        if condition.exact and condition.value in known:
            return [condition.value]
        if condition.name == "site":
            regex = _site_regex(condition.value)
            return [site for site in known if regex and re.match(regex, f"http://{site}/")]
        covers, typed = FACETS[condition.name].covers, fold(condition.value)
        return [value for value, folded in zip(known, fold_each(known), strict=False) if covers(typed, folded)]

    def _any_form(self, term: QueryTerm, parts: Sequence[str]) -> Query:
        collection = self._collection
        forms = [collection.run(part, run) for part in parts for run in term.runs]
        forms += [collection.word(each, word) for word in term.words for part in parts for each in _WORD_PARTS[part]]
        return any_of([*forms, *map(self._filter, term.filters)])

    def _filter(self, condition: Filter) -> Query:
        name, value, _ = condition
        collection = self._collection
        if name in DATE_FILTERS:
            if not (day := read_date(value)):
                raise KesouError(f"{name}={value} is not a date. Write it as 2024, 2024-09 or 2024-09-01.")
            first, last = (day.toordinal(), None) if name == "after" else (1, day.toordinal() - 1)
            return Query.range_query(collection.schema, "day", FieldType.Integer, first, last)
        if name == "site" and "/" in value.split("://")[-1].rstrip("/") and (regex := _site_regex(value)):
            return collection.among(collection.table.rows_matching(regex))
        return any_of(collection.term(name, known) for known in self.values(condition))


def _site_regex(pattern: str) -> str | None:
    try:
        # A star at each turn would make the expression backtrack without end.
        return pattern_regex([pattern.removeprefix("*").lstrip(".")]) if pattern.count("*") <= 2 else None
    except UnicodeError:  # not a host name
        return None
