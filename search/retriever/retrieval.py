"""From a parsed query to the documents or passages that it finds.

An entry matches in full if it holds every word. A question or a pasted problem seldom has such entries, so when there
are few, those that share enough of its pieces join them. Quotes, exclusions, OR and filters always hold.

What the words match is settled before filters and exclusions apply, so these never add a result. Scores do not decide
it either: tantivy's statistics count replaced pages, so they depend on an index's history.
"""

import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tantivy import Query

from kesou.search.query import Filter, ParsedQuery
from kesou.search.query_terms import AnalysedQuery, QueryAnalyser, is_all_han
from kesou.search.retriever.collection import Collection, DocTable, Found, all_of, any_of, at_least
from kesou.search.retriever.conditions import Matcher
from kesou.search.retriever.scoring import Scoring, document_clauses, passage_clauses, weigh_formulas, word_clauses
from kesou.storage.takedowns import Takedown
from kesou.transforms.index import layout
from kesou.transforms.text.analyser import Analyser

UNITS = ("document", "passage", "problem")

WINDOW = 20  # the best entries of one collection, which the other's scores and the priors reorder
ENOUGH = 10  # full matches of a sentence
FEWEST_PARTIAL = 100  # partial matches; while there are fewer, one shared piece is enough
KEYWORD_LENGTH = 8  # longer text between spaces is a sentence
PIECES_PER_SHARED = 24  # a partial match shares one of the query's pieces, and one more for each so many
CLOSE_SHARE = 0.7  # of the best score, which a partial match needs where the order is not by score
MAX_CLOSE = 1000
RARE = 1 / 5000  # of the documents
MORE_LIKE_WORDS = 20


class Matches(NamedTuple):
    unit: str
    collection: Collection
    query: Query  # the entries found
    size: int  # how many, with a problem counted once for each paper
    best: Found  # up to WINDOW of them, by their own collection's score
    scoring: dict[Collection, Scoring]
    terms: AnalysedQuery
    chapters: list[str]  # that the filters ask for
    partial: bool = False


class Retriever:
    def __init__(self, folder: Path, takedown: Takedown, analyser: Analyser) -> None:
        self.table = DocTable(folder, takedown)
        self.documents = Collection(folder / layout.DOCUMENTS, self.table)
        self.passages = Collection(folder / layout.PASSAGES, self.table)
        self.analyser = QueryAnalyser(analyser, self.table.synonyms)
        self._matchers = {each: Matcher(each, self.analyser) for each in (self.documents, self.passages)}

    def find(self, parsed: ParsedQuery, unit: str = "document", only_close: bool = False) -> Matches:
        collection = self.documents if unit == "document" else self.passages
        matcher = self._matchers[collection]
        typed = " ".join(parsed.loose)
        loose = self.analyser.analyse(typed)
        texts = parsed.texts()[len(parsed.loose) :]
        terms = self.analyser.analyse("。".join([typed, *texts])) if texts else loose
        conditions, filters = self._limits(parsed, unit, matcher)
        if typed and not loose.terms and not texts:
            conditions.append(Query.empty_query())
        full = all_of([*conditions, matcher.satisfying(loose.terms, matcher.anywhere)])
        scoring, chapters = self._scoring(terms), self._chapters(parsed)

        def matching(entries: Query, filters: list[Query]) -> Matches:
            query = all_of([entries, *filters])
            best, count = collection.search(scoring[collection].of(query), WINDOW, count=True)
            return Matches(unit, collection, query, count, best, scoring, terms, chapters)

        # Keywords typed apart are all meant. The words that a segmenter finds in a sentence may not be.
        are_keywords = len(parsed.loose) + len(texts) > 1 and all(len(word) <= KEYWORD_LENGTH for word in parsed.loose)
        is_sentence = len(loose.terms) > 1 and (parsed.is_prose or not are_keywords)
        if not is_sentence and ((matches := matching(full, filters)).size or not loose.terms):
            return matches

        count = collection.count(full)
        if not count and not is_all_han(typed):  # the text may begin or end inside a Latin word
            full = all_of([*conditions, matcher.holding(typed, matcher.anywhere)])
            count = collection.count(full)
        if count >= (ENOUGH if is_sentence else 1) or not (pieces := matcher.pieces(terms)):
            return matching(full, filters)

        for least in dict.fromkeys((1 + len(pieces) // PIECES_PER_SHARED, 1)):
            entries = any_of([all_of([at_least(least, pieces), *conditions]), *([full] if count else [])])
            matches = matching(entries, filters)
            if matches.size >= FEWEST_PARTIAL or (filters and collection.count(entries) >= FEWEST_PARTIAL):
                break
        if only_close:
            matches = matching(any_of([full, self._closest(collection, scoring[collection].of(entries))]), filters)
        if count and filters:
            count = collection.count(all_of([full, *filters]))
        return matches._replace(partial=matches.size > count)

    def more_like(self, words: Counter[str], row: int, passage: int | None = None) -> Matches:
        """Other documents that share a text's most telling words; for a passage, problems other than its own."""
        collection = self.passages if passage else self.documents
        telling = dict.fromkeys(self._telling(words, with_signs=bool(passage)), 1.0)
        parts = ("body",) if passage else ("title", "body")
        scoring = Scoring(clause for part in parts for clause in word_clauses(collection, part, telling, 1))
        sharing = any_of(collection.word(part, word) for part in parts for word in telling)
        if passage:
            own, _ = collection.search(collection.among([row]), collection.size, scored=False)
            problem = collection.column("problem", own.addresses)[collection.column("number", own.addresses) == passage]
            query = all_of([sharing], but=[self.problems([0, *problem.tolist()])])
        else:
            query = all_of([sharing], but=[collection.among([row])])
        best, count = collection.search(scoring.of(query), WINDOW, count=True)
        scorings = {each: scoring if each is collection else Scoring(iter(())) for each in self._matchers}
        unit = "problem" if passage else "document"
        return Matches(unit, collection, query, count, best, scorings, self.analyser.analyse(""), [])

    def problems(self, keys: Iterable[int]) -> Query:
        return self.passages.with_any("problem", list(keys))

    def count_holding(self, text: str) -> int:
        """How many documents hold this text."""
        return self.documents.count(self._matchers[self.documents].holding(text))

    def is_rare(self, bigram: str) -> bool:
        """Whether two characters are so seldom seen together that one of them may be wrong."""
        in_bodies, in_titles = (self.documents.frequency(f"{part}_bigrams", bigram) for part in ("body", "title"))
        return in_bodies <= self.documents.size * RARE and not in_titles

    def is_word(self, folded: str) -> bool:
        """Whether any page has these Latin words."""
        return all(
            any(self.documents.frequency(f"{part}_words", word) for part in ("body", "title"))
            for word in self.analyser.words(folded)
        )

    def frequency(self, text: str) -> int:
        """About how many documents hold a Chinese character or bigram."""
        return self.documents.frequency("body_bigrams" if len(text) > 1 else "body_characters", text)

    def _scoring(self, terms: AnalysedQuery) -> dict[Collection, Scoring]:
        formulas = weigh_formulas(self.documents, terms)
        clauses = {
            self.documents: document_clauses(self.documents, self._matchers[self.documents], terms, formulas),
            self.passages: passage_clauses(self.passages, terms, formulas),
        }
        return {each: Scoring(own, self._matchers[each].preferred(terms)) for each, own in clauses.items()}

    def _limits(self, parsed: ParsedQuery, unit: str, matcher: Matcher) -> tuple[list[Query], list[Query]]:
        """What every result must meet: the conditions on its text, and the filters and exclusions."""
        conditions = [all_of([], but=[self.problems([0])])] if unit == "problem" else []
        filters = [all_of([], but=map(matcher.ruled_out_by, parsed.excluded))] if parsed.excluded else []
        for group in parsed.required:
            is_filter = all(isinstance(each, Filter) for each in group)
            (filters if is_filter else conditions).append(any_of(map(matcher.meeting, group)))
        return conditions, filters

    def _chapters(self, parsed: ParsedQuery) -> list[str]:
        matcher = self._matchers[self.documents]
        chapters, courses = (
            [value for each in parsed.filters() if each.name == name for value in matcher.values(each)]
            for name in ("chapter", "course")
        )
        if chapters or not courses:
            return chapters
        return [chapter for chapter in self.documents.values("chapter") if chapter.partition("/")[0] in courses]

    def _closest(self, collection: Collection, scored: Query) -> Query:
        best, _ = collection.search(scored, MAX_CLOSE)
        close = best.take(np.flatnonzero(best.scores >= CLOSE_SHARE * best.scores.max(initial=0)))
        if collection.of_passages:
            return any_of(map(self.passage, collection.keys(close).tolist()))
        return collection.among(close.rows)

    def passage(self, key: int) -> Query:
        row, number = divmod(key, 1 << layout.NUMBER_BITS)
        return all_of([self.passages.among([row]), Query.term_query(self.passages.schema, "number", number)])

    def _telling(self, words: Counter[str], with_signs: bool) -> list[str]:
        """By TF-IDF, as in Lucene's MoreLikeThis."""
        weights, passages = {}, self.passages
        for word, count in words.items():
            if len(word) > 1 or (with_signs and not word.isascii()):
                holders = sum(passages.frequency(field, word) for field in ("title_words", "body_words"))
                if holders > 1:
                    weights[word] = (1 + math.log(count)) * math.log(1 + passages.size / holders)
        return sorted(weights, key=weights.__getitem__, reverse=True)[:MORE_LIKE_WORDS]
