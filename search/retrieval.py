"""From a parsed query to the pages that it finds.

A page matches in full if it holds every word. A question or a pasted problem seldom has such pages, so when there
are few, those that share enough of its pieces join them. Quotes, exclusions, OR and filters always hold.

Scores never decide what matches: tantivy's statistics count replaced pages, so they depend on an index's history.
"""

from typing import NamedTuple

from tantivy import Query

from kesou.search.matching import ANYWHERE, Matcher, all_of, any_of, at_least
from kesou.search.query import Filter, ParsedQuery, Text
from kesou.search.reader import Found, Reader
from kesou.search.scoring import Scoring
from kesou.search.wording import Interpreter, Wording, is_all_han

WINDOW = 100  # the best pages by text, which the priors may reorder; also the fewest partial matches sought
ENOUGH = 10  # full matches of a sentence
KEYWORD_LENGTH = 8  # longer text between spaces is a sentence
CLUES_PER_SHARED = 24  # a partial match shares one of the query's pieces, and one more for each so many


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
        clues = self.matcher.clues(wording)

        def sharing(least: int) -> Query:
            return any_of([full, all_of([at_least(least, clues), *conditions])]) if clues else full

        least = 1 + len(clues) // CLUES_PER_SHARED
        matches = matching(sharing(least))
        if least > 1 and matches.total < WINDOW:
            is_scarce = not filters or self._reader.count(sharing(least)) < WINDOW
            if is_scarce or (is_sentence and not matches.total):
                matches = matching(sharing(1))
        if count and filters:
            count = self._reader.count(all_of([full, *filters]))
        return matches._replace(partial=matches.total > count)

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
