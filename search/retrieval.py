"""From a parsed query to the pages that it finds.

A page matches in full if it holds every word. A question or a pasted problem seldom has such pages, so when there
are few, the best-scoring of the rest join them. Quotes, exclusions, OR and filters always hold.
"""

from typing import NamedTuple

import numpy as np
from tantivy import Query

from kesou.search.matching import ANYWHERE, Matcher, all_of, any_of, scored
from kesou.search.query import Filter, ParsedQuery, Text
from kesou.search.reader import Found, Reader
from kesou.search.scoring import score_parts
from kesou.search.wording import Interpreter, Wording

WINDOW = 100  # the best pages by text, which the priors may reorder; also the most that a partial result holds
ENOUGH = 10  # full matches
FEW_WORDS = 2  # up to this many are all meant, unless no page has them all
CLOSE = 0.3  # a partial match needs this share of the best score


class Matches(NamedTuple):
    query: Query  # the pages found
    total: int
    best: Found  # up to WINDOW of them, by their text's score
    parts: dict[str, Query]  # of the score; none if the query has no text
    wording: Wording
    partial: bool = False


class Retriever:
    def __init__(self, reader: Reader, interpreter: Interpreter) -> None:
        self._reader = reader
        self._interpreter = interpreter
        self.matcher = Matcher(reader, interpreter)

    def find(self, parsed: ParsedQuery) -> Matches:
        reader, matcher = self._reader, self.matcher
        loose = self._interpreter.read(" ".join(parsed.loose))
        texts = [each.text for group in parsed.required for each in group if isinstance(each, Text)]
        wording = self._interpreter.read("。".join([" ".join(parsed.loose), *texts])) if texts else loose
        parts = score_parts(reader, wording)
        scoring = any_of(parts.values())

        conditions: list[Query] = []
        filters: list[Query] = []
        for group in parsed.required:
            is_filter = all(isinstance(each, Filter) for each in group)
            (filters if is_filter else conditions).append(any_of(map(matcher.meeting, group)))
        if parsed.excluded:
            conditions.append(all_of([], but=map(matcher.ruled_out_by, parsed.excluded)))
        if parsed.loose and not loose.needs and not texts:
            conditions.append(Query.empty_query())

        full = all_of([*conditions, matcher.satisfying(loose.needs)])
        # Filters narrow what the words find, so that a facet's count is what choosing it gives.
        enough = ENOUGH if len(loose.needs) > FEW_WORDS else 1
        if not loose.needs or reader.count(full) >= enough:
            query = all_of([full, *filters])
            best, total = reader.search(scored(query, scoring), WINDOW)
            if total or len(loose.needs) <= FEW_WORDS:
                return Matches(query, total, best, parts, wording)

        literal = matcher.holding(" ".join(parsed.loose), ANYWHERE)
        full = any_of([full, all_of([*conditions, literal])])
        is_one_word = len(loose.needs) == 1
        best, partial = self._closest(full, None if is_one_word else conditions, [], scoring)
        if filters:
            best = best.take(
                np.flatnonzero(np.isin(best.rows, self._rows(all_of([reader.among(best.rows), *filters]))))
            )
            if not len(best.rows) and len(loose.needs) > FEW_WORDS:
                best, partial = self._closest(full, conditions, filters, scoring)
        return Matches(reader.among(best.rows), len(best.rows), best, parts, wording, partial)

    def _rows(self, query: Query) -> np.ndarray:
        return self._reader.search(query, WINDOW, order_by="id")[0].rows

    def _closest(
        self, full: Query, conditions: list[Query] | None, filters: list[Query], scoring: Query
    ) -> tuple[Found, bool]:
        reader = self._reader
        whole, _ = reader.search(scored(all_of([full, *filters]), scoring), WINDOW)
        if conditions is None:
            return whole, False
        limits = [Query.const_score_query(query, 0) for query in (*conditions, *filters)]
        near, _ = reader.search(all_of([scoring, *limits]), WINDOW, count=False)
        near = near.take(
            np.flatnonzero((near.scores >= CLOSE * near.scores.max(initial=0)) & ~np.isin(near.rows, whole.rows))
        )
        near = near.take(np.arange(min(len(near.rows), WINDOW - len(whole.rows))))
        both = Found(whole.addresses + near.addresses, np.r_[whole.rows, near.rows], np.r_[whole.scores, near.scores])
        return both, bool(len(near.rows))
