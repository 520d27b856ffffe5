"""From a parsed query to the pages or passages that it finds.

An entry matches in full if it holds every word. A question or a pasted problem seldom has such entries, so when there
are few, those that share enough of its pieces join them. So does what is filed with a course's term.
Quotes, exclusions, OR and filters always hold.

What the words match is settled before filters and exclusions apply, so these never add a result.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from kesou.search.query import Filter, ParsedQuery
from kesou.search.query_terms import AnalysedQuery, QueryAnalyser, is_all_han
from kesou.search.retriever.conditions import Matcher
from kesou.search.retriever.counting import count_results, is_fewer
from kesou.search.retriever.index import Groups, Lazy
from kesou.search.retriever.scope import Collection, Scope, Scores
from kesou.search.retriever.scoring import WEIGHTS, Tally, score_query
from kesou.search.retriever.similarity import score_like_page, score_like_problem
from kesou.storage.arrays import Array
from kesou.transforms.index import fields
from kesou.transforms.index.layout import Mask

UNITS = ("document", "passage", "problem")


class Matching(NamedTuple):
    enough: int = 10  # full matches of a sentence
    fewest_partial: int = 100  # partial matches; while there are fewer, one shared piece is enough
    keyword_length: int = 8  # longer text between spaces is a sentence
    pieces_per_shared: int = 24  # a partial match shares one of the query's pieces, and one more for each so many
    close_share: float = 0.7  # of the best score, which a partial match needs where the order is not by score
    rare: float = 1 / 5000  # of the pages: a bigram that no more hold may be a slip


MATCHING = Matching()


class Scored(NamedTuple):
    """The scores of the pages and of their passages, which are right for the entries that were asked about."""

    pages: Tally
    passages: Tally
    of_passages: Scores
    totals: Scores  # of the matches' own collection, with the prior


class Matches(NamedTuple):
    unit: str
    collection: Collection
    groups: Groups
    found: Mask
    closeness: Array  # for each entry, how much of the query it holds; equal for all that match in full
    total: int  # of the results
    score: Callable[[Mask], Scored] | None  # None where there is no text to score by
    terms: AnalysedQuery
    chapters: list[str]  # that the filters ask for
    partial: bool = False


class Retriever:
    def __init__(self, scope: Scope, analyser: QueryAnalyser) -> None:
        self.scope, self.analyser = scope, analyser
        self._pages, self._passages = scope.pages, scope.passages
        self._boosts = Lazy[Collection, Scores](
            lambda each: 1 + WEIGHTS.prior * each.index.priors.take(each.rows).astype(float)
        )
        self._matchers = {each: Matcher(each, analyser) for each in (scope.pages, scope.passages)}

    def find(self, parsed: ParsedQuery, unit: str = "document", only_close: bool = False) -> Matches:
        collection = self._pages if unit == "document" else self._passages
        matcher, groups = self._matchers[collection], self.scope.index.groups[unit]
        typed = " ".join(parsed.loose)
        loose = self.analyser.analyse(typed)
        texts = parsed.texts()[len(parsed.loose) :]
        terms = self.analyser.analyse("。".join([typed, *texts])) if texts else loose
        required, allowed = self._limits(parsed, unit, collection)
        if typed and not loose.terms and not texts:
            required[:] = False
        score = partial(self._score, collection, terms) if terms.terms else None

        full = required & matcher.satisfying(loose.terms, matcher.anywhere)
        if loose.terms and not is_all_han(typed) and not full.any():  # it may begin or end inside a Latin word
            full = required & matcher.holding(typed, matcher.anywhere)
        # Keywords typed apart are all meant. The words that a segmenter finds in a sentence may not be.
        are_short = all(len(word) <= MATCHING.keyword_length for word in parsed.loose)
        are_keywords = len(parsed.loose) + len(texts) > 1 and are_short
        is_sentence = len(loose.terms) > 1 and (parsed.is_prose or not are_keywords) and not loose.is_all_names()
        found, closeness = full, full
        if loose.related and is_fewer(full, groups, MATCHING.enough):
            found = full | (required & matcher.satisfying(loose.related, matcher.anywhere))
        if score and loose.terms and is_fewer(found, groups, MATCHING.enough if is_sentence else 1):
            filed = found
            pieces = matcher.pieces(terms)
            closeness = pieces.sum(axis=0, dtype=np.int16)
            closeness[full] = len(pieces) + 1
            found = required & (closeness > len(pieces) // MATCHING.pieces_per_shared)
            if is_fewer(found, groups, MATCHING.fewest_partial):
                found = required & (closeness > 0)
            found = found | filed
            if only_close:
                scores = score(found).totals * found
                found = full | (found & (scores >= MATCHING.close_share * scores.max(initial=0)))
        has_others, found = found is not full, found & allowed
        total = count_results(found, groups)
        is_partial = has_others and is_fewer(full & allowed, groups, total)
        chapters = self._chapters(parsed)
        return Matches(unit, collection, groups, found, closeness, total, score, terms, chapters, is_partial)

    def more_like(self, text: str, words: Counter[str], row: int, passage: int | None = None) -> Matches:
        """Other pages that share a text's most telling words; for one of a page's passages, other problems."""
        index, unit = self.scope.index, "problem" if passage else "document"
        collection, groups = self._passages if passage else self._pages, index.groups[unit]
        tally = Tally(collection)
        own = groups.results[index.first_passages[row] + passage - 1 if passage else row]
        allowed = (groups.results != own) & self._limits(ParsedQuery(), unit, collection)[0]
        if passage:
            entry = index.first_passages.item(row) + passage - 1
            allowed &= score_like_problem(tally, self.analyser, text, words, entry)
        else:
            score_like_page(tally, self._passages, words)
        found = (tally.total() > 0) & allowed
        tallies = (Tally(self._pages), tally) if passage else (tally, Tally(self._passages))
        scored, terms = self._added(collection, *tallies), self.analyser.analyse("")
        total = count_results(found, groups)
        return Matches(unit, collection, groups, found, found, total, lambda _: scored, terms, [])

    def count_holding(self, text: str) -> int:
        """How many pages hold this text."""
        return int(np.count_nonzero(self._matchers[self._pages].holding(text)))

    def is_rare(self, bigram: str) -> bool:
        """Whether two characters are so seldom seen together that one of them may be wrong."""
        is_seldom = self.frequency(bigram) <= self._pages.size * MATCHING.rare
        return is_seldom and not len(self._pages.find(fields.TITLE, [bigram]).entries)

    def is_word(self, folded: str) -> bool:
        """Whether any page has these Latin words."""
        words, own = self.analyser.words(folded), (fields.TITLE_WORDS, fields.BODY_WORDS)
        return all(any(len(self._passages.holders(field, [word]).entries) for field in own) for word in words)

    def frequency(self, text: str) -> int:
        """How many pages' bodies hold a Chinese character or bigram."""
        return len(self._pages.find(fields.BODY if len(text) > 1 else fields.BODY_CHARACTERS, [text]).entries)

    def followers(self, character: str) -> dict[str, int]:
        """The Chinese characters that follow this one, with how many pages have the two together."""
        others = list(filter(is_all_han, self.scope.index.fields[fields.BODY].characters(after=character)))
        counts = self._pages.find(fields.BODY, [character + other for other in others]).sizes()
        return {other: count for other, count in zip(others, counts, strict=True) if count}

    def _score(self, collection: Collection, terms: AnalysedQuery, among: Mask) -> Scored:
        of_passages = among if collection.of_passages else among.take(self._passages.rows)
        pages, passages = Tally(self._pages), Tally(self._passages, of_passages)
        score_query(pages, passages, self._matchers, terms)
        return self._added(collection, pages, passages)

    def _added(self, collection: Collection, pages: Tally, passages: Tally) -> Scored:
        index, of_pages, of_passages = self.scope.index, pages.total(), passages.total()
        if collection.of_passages:
            totals = of_pages.take(index.owners) + of_passages
        else:
            totals, scored = np.zeros(len(of_pages)), (of_passages > 0).nonzero()[0]
            np.maximum.at(totals, index.owners.take(scored), of_passages.take(scored))
            totals += of_pages
        return Scored(pages, passages, of_passages, totals * self._boosts[collection])

    def _limits(self, parsed: ParsedQuery, unit: str, collection: Collection) -> tuple[Mask, Mask]:
        """What every result must meet: the conditions on its text, and the filters and exclusions."""
        matcher, required, allowed = self._matchers[collection], collection.visible.copy(), collection.visible.copy()
        if unit == "problem":
            required &= collection.index.arrays["passages.is_problem"].astype(bool)
        if parsed.left_out and unit != "document":
            results = collection.index.groups[unit].results
            allowed &= ~np.isin(results, results[parsed.left_out])
        for condition in parsed.excluded:
            allowed &= ~matcher.ruled_out_by(condition)
        for group in parsed.required:
            limit = allowed if all(isinstance(each, Filter) for each in group) else required
            limit &= np.any(list(map(matcher.meeting, group)), axis=0)
        return required, allowed

    def _chapters(self, parsed: ParsedQuery) -> list[str]:
        matcher, filters = self._matchers[self._pages], parsed.filters()
        chapters, courses = (
            [value for each in filters if each.name == name for value in matcher.values(each)]
            for name in ("chapter", "course")
        )
        if chapters or not courses:
            return chapters
        return [chapter for chapter in self._pages.values["chapter"] if chapter.partition("/")[0] in courses]
