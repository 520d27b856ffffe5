"""From a parsed query to the pages that it finds.

A page matches in full if it holds every word. A question or a pasted problem seldom has such pages, so when there
are few, the best-scoring of the rest join them. Quotes, exclusions, OR and filters always hold.
"""

from typing import NamedTuple

import numpy as np
from tantivy import Query

from kesou.search.matching import ANYWHERE, Matcher, all_of, any_of
from kesou.search.query import Filter, ParsedQuery, Text
from kesou.search.reader import NOTHING, Found, Reader
from kesou.search.scoring import Scoring
from kesou.search.wording import Interpreter, Wording, is_all_han

WINDOW = 100  # the best pages by text, which the priors may reorder; also the most that a partial result holds
ENOUGH = 10  # full matches of a sentence
KEYWORD_LENGTH = 8  # longer text between spaces is a sentence
CLOSE = 0.3  # a partial match needs this share of the best score


class Matches(NamedTuple):
    query: Query  # the pages found
    total: int
    best: Found  # up to WINDOW of them, by their text's score
    scoring: Scoring
    wording: Wording
    partial: bool = False


class Retriever:
    def __init__(self, reader: Reader, interpreter: Interpreter) -> None:
        self._reader = reader
        self._interpreter = interpreter
        self.matcher = Matcher(reader, interpreter)

    def find(self, parsed: ParsedQuery) -> Matches:
        typed = " ".join(parsed.loose)
        loose = self._interpreter.read(typed)
        texts = [each.text for group in parsed.required for each in group if isinstance(each, Text)]
        wording = self._interpreter.read("。".join([typed, *texts])) if texts else loose
        scoring = Scoring(self._reader, wording)
        conditions, filters = self._limits(parsed)
        if typed and not loose.needs and not texts:
            conditions.append(Query.empty_query())
        full = all_of([*conditions, self.matcher.satisfying(loose.needs)])

        def matching(pages: Query) -> Matches:
            query = all_of([pages, *filters])
            best, total = self._reader.search(scoring.of(query), WINDOW)
            return Matches(query, total, best, scoring, wording)

        # Keywords typed apart are all meant. The words that a segmenter finds in a sentence may not be.
        are_keywords = len(parsed.loose) + len(texts) > 1 and all(len(word) <= KEYWORD_LENGTH for word in parsed.loose)
        is_sentence = len(loose.needs) > 1 and not are_keywords
        if not is_sentence and ((matches := matching(full)).total or not loose.needs):
            return matches

        # Filters only narrow what the words find, so that a facet's count is what choosing it gives.
        count = self._reader.count(full)
        if not count and not is_all_han(typed):  # the text may begin or end inside a Latin word
            full = all_of([*conditions, self.matcher.holding(typed, ANYWHERE)])
            count = self._reader.count(full)
        if count >= (ENOUGH if is_sentence else 1) and ((matches := matching(full)).total or not is_sentence):
            return matches
        whole = self._reader.search(scoring.of(full), ENOUGH)[0] if count else NOTHING
        best = self._passing(self._with_closest(whole, scoring, conditions), filters)
        if is_sentence and filters and not len(best.rows):
            best = self._with_closest(NOTHING, scoring, [*conditions, *filters])
        partial = not set(best.rows.tolist()) <= set(whole.rows.tolist())
        return Matches(self._reader.among(best.rows), len(best.rows), best, scoring, wording, partial)

    def _passing(self, found: Found, filters: list[Query]) -> Found:
        if not filters:
            return found
        passing, _ = self._reader.search(all_of([self._reader.among(found.rows), *filters]), WINDOW)
        return found.where(np.isin(found.rows, passing.rows))

    def _limits(self, parsed: ParsedQuery) -> tuple[list[Query], list[Query]]:
        """What every result must meet: the conditions on its text, and the filters."""
        conditions: list[Query] = []
        filters: list[Query] = []
        for group in parsed.required:
            is_filter = all(isinstance(each, Filter) for each in group)
            (filters if is_filter else conditions).append(any_of(map(self.matcher.meeting, group)))
        if parsed.excluded:
            conditions.append(all_of([], but=map(self.matcher.ruled_out_by, parsed.excluded)))
        return conditions, filters

    def _with_closest(self, whole: Found, scoring: Scoring, limits: list[Query]) -> Found:
        near, _ = self._reader.search(scoring.of_partial_matches(limits), WINDOW, count=False)
        is_close = (near.scores >= CLOSE * near.scores.max(initial=0)) & ~np.isin(near.rows, whole.rows)
        return whole.followed_by(near.where(is_close & (is_close.cumsum() <= WINDOW - len(whole.rows))))
