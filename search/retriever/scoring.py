"""Scores: BM25 over words, bigrams and characters in each field, plus phrases, formulas and proximity.

A hit's score is its page's plus its passage's. All statistics are those of the viewer's scope.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kesou.search.query_terms import ANALYSIS, HAN_RUN, AnalysedQuery, QueryFormula, has_han, is_all_han
from kesou.search.retriever.conditions import Matcher
from kesou.search.retriever.postings import NONE, Postings
from kesou.search.retriever.scope import Collection, Scores
from kesou.transforms.index import fields
from kesou.transforms.index.fields import Field
from kesou.transforms.index.layout import Mask, Rows
from kesou.transforms.text.streams import FORMULA_EDGE, bigrams_of, whole_title


class Weights(NamedTuple):
    """Set on the even rows of three judged sets. A word of the body weighs 1."""

    k1: float = 1.2
    b: float = 0.75
    bigram: float = 0.6
    character: float = 1.3
    stop_word: float = 0.5  # its characters, which still tell 怎么求 from 求
    synonym: float = 1.0
    phrase: float = 0.4
    phrase_length: float = 0.3  # a run counts as this many terms a character, and as one at least
    passage_share: float = 0.6  # of the body's words, phrases and synonyms; the page has the rest
    minor_field: float = 0.3  # headings, captions and anchors
    # A title can hold all of a short query, but only a stray word of a long one.
    title: float = 3.0
    least_title: float = 0.5
    whole_title: float = 10.0  # for each word of a title that is the query
    few_terms: int = 6  # in a query with more, those of the least importance are not worth their time
    # A whole clause in a link must make up for having no passage.
    long_run: int = 7
    anchor_phrase: float = 5.0
    near: int = 13  # characters between two parts of the query
    # Times its IDF and length, for a formula that stands there in loose form, in exact form, and as a whole formula.
    loose_formula: float = 0.6
    exact_formula: float = 0.6
    whole_formula: float = 0.2
    long_formula: int = 30  # characters; more tell no more
    notation: float = 15.0  # for each subject that the query names and whose notation a text has
    # For the problem with the query's number. A pasted problem's may be from another paper, so it counts only by the
    # word, which is enough to choose among the problems that share a text.
    label: float = 1.5
    asked_label: float = 40.0
    preferred: float = 1.0  # times the score, for the grade or year that a query names, and again in a title
    prior: float = 0.2  # the most that a prior adds, as a share of the text's score


WEIGHTS = Weights()

Formulas = Mapping[QueryFormula, float]


class Tally:
    """The scores of a collection's entries, as named parts that add up. Only those `among` need be right."""

    def __init__(self, collection: Collection, among: Mask | None = None) -> None:
        self.collection, self._among = collection, among
        self._parts: list[tuple[str, Rows, Scores]] = []

    def bm25(self, name: str, field: Field, terms: Mapping[str, float], weight: float = 1) -> None:
        if terms:
            self.add_postings(name, field, self.collection.find(field, list(terms)), terms.values(), weight)

    def add_postings(
        self, name: str, field: Field, found: Postings, importances: Iterable[float], weight: float
    ) -> None:
        if not len(found.entries):
            return
        size, k1, b = self.collection.size, WEIGHTS.k1, WEIGHTS.b
        weights = [
            weight * importance * (k1 + 1) * math.log(1 + (size - holders + 0.5) / (holders + 0.5))
            for importance, holders in zip(importances, found.sizes(), strict=True)
        ]
        found = found if self._among is None else found.among(self._among)
        assert found.counts is not None
        damping = self.collection.relative_lengths[field].take(found.entries) * (k1 * b) + k1 * (1 - b)
        scores = np.array(weights).repeat(found.sizes()) * found.counts / (damping + found.counts)
        self._parts.append((name, found.entries, scores))

    def constant(self, name: str, field: Field, terms: Sequence[str], scores: Sequence[float]) -> None:
        if terms and len((found := self.collection.find(field, terms)).entries):
            self._parts.append((name, found.entries, np.repeat(scores, found.sizes())))

    def add(self, name: str, entries: Mask, scores: Scores | float) -> None:
        self._parts.append((name, entries.nonzero()[0], np.broadcast_to(scores, entries.shape)[entries]))

    def total(self) -> Scores:
        entries = np.concatenate([NONE, *(entries for _, entries, _ in self._parts)])
        scores = np.concatenate([np.empty(0), *(scores for _, _, scores in self._parts)])
        return np.bincount(entries, scores, len(self.collection.visible)).astype(np.float64, copy=False)

    def parts_of(self, entry: int) -> list[tuple[str, float]]:
        return [(name, float(scores[entries == entry].sum())) for name, entries, scores in self._parts]


def weigh_formulas(pages: Collection, query: AnalysedQuery) -> Formulas:
    """Those that some page holds, each by its length and IDF."""
    counts = pages.find(fields.BODY, [formula.loose for formula in query.formulas]).sizes() if query.formulas else ()
    return {
        formula: min(len(formula.exact), WEIGHTS.long_formula) * math.log(1 + pages.size / count)
        for formula, count in zip(query.formulas, counts, strict=True)
        if count
    }


def score_pages(tally: Tally, matcher: Matcher, query: AnalysedQuery, formulas: Formulas) -> None:
    title, share = max(WEIGHTS.title / max(len(query.words), 1), WEIGHTS.least_title), 1 - WEIGHTS.passage_share
    characters = _characters(query)
    han = HAN_RUN.findall(" ".join(query.runs))
    bigrams = {two: math.sqrt(characters[two[0]] * characters[two[1]]) for run in han for two in bigrams_of(run)}
    # Bigrams of letters and figures tell short titles apart (v2.5, 2012版), but every long text has them all.
    title_bigrams = {two: 1.0 for run in query.runs for two in bigrams_of(run) if two.isalnum()} | bigrams
    apart = {word: weight for word, weight in _with_expansions(query).items() if _scores_as_a_word(word, query)}
    tally.bm25("body", fields.BODY_WORDS, {word: weight for word, weight in apart.items() if not has_han(word)}, share)
    tally.bm25(
        "body", fields.BODY_CHARACTERS, {w: weight for w, weight in apart.items() if has_han(w) and len(w) == 1}, share
    )
    tally.bm25("body", fields.BODY, {w: weight for w, weight in apart.items() if has_han(w) and len(w) > 1}, share)
    for field, terms, weight in (
        (fields.TITLE_WORDS, query.words, title),
        (fields.TITLE, title_bigrams, title * WEIGHTS.bigram),
        (fields.TITLE_CHARACTERS, characters, title * WEIGHTS.character),
        (fields.BODY, bigrams, WEIGHTS.bigram),
        (fields.HEADING_WORDS, query.words, WEIGHTS.minor_field),
        (fields.CAPTION_WORDS, query.words, WEIGHTS.minor_field),
        (fields.ANCHOR_WORDS, {w: weight for w, weight in query.words.items() if w.isascii()}, WEIGHTS.minor_field),
        (fields.ANCHOR, bigrams, WEIGHTS.minor_field),
    ):
        tally.bm25(field.part, field, _worthwhile(terms), weight)
    _score_runs(tally, fields.TITLE, query, title)
    if len(query.words) > 1 and (whole := whole_title("".join(query.runs))):  # one word names a subject, not a page
        tally.constant("title", fields.WHOLE_TITLE, [whole], [WEIGHTS.whole_title * len(query.words)])
    _score_runs(tally, fields.BODY, query, share)
    clauses = _by_length(run for run in query.runs if len(run) >= WEIGHTS.long_run)
    tally.bm25("anchor", fields.ANCHOR, clauses, WEIGHTS.anchor_phrase)
    _score_formulas(tally, formulas, share)
    _score_notation(tally, query, share)
    for left, right in pairwise(run for run in query.runs if len(run) > 1):
        near = tally.collection.near(left[-2:], right[:2], WEIGHTS.near)
        tally.add_postings("proximity", fields.BODY, near, [1], WEIGHTS.phrase)
    for condition in dict.fromkeys(condition for term in query.terms for condition in term.filters):
        tally.add(condition.name, matcher.meeting(condition), title)
    _prefer(tally, matcher, query)


def score_passages(tally: Tally, matcher: Matcher, query: AnalysedQuery, formulas: Formulas) -> None:
    # What its page does not score, a passage scores in full.
    words = {
        word: weight * (WEIGHTS.passage_share if _scores_as_a_word(word, query) else 1)
        for word, weight in _with_expansions(query).items()
    }
    tally.bm25("passage", fields.BODY_WORDS, words)
    tally.bm25("passage", fields.BODY_CHARACTERS, _worthwhile(_characters(query)), WEIGHTS.character)
    _score_runs(tally, fields.BODY, query, WEIGHTS.passage_share, "passage")
    _score_formulas(tally, formulas, 1)  # in full: a handout has them all, in several problems
    _score_notation(tally, query, WEIGHTS.passage_share)
    for label, score in ((query.label, WEIGHTS.label * len(query.words)), (query.asked_label, WEIGHTS.asked_label)):
        if label:
            tally.constant("number", fields.LABEL, [label], [score])
    _prefer(tally, matcher, query)


def _score_runs(tally: Tally, field: Field, query: AnalysedQuery, weight: float, name: str | None = None) -> None:
    phrases = (run for run in query.runs if len(run) > 2 or (len(run) == 2 and not has_han(run)))
    tally.bm25(name or "phrase", field, _by_length(phrases), weight * WEIGHTS.phrase)
    tally.bm25(name or "synonym", field, _by_length(query.synonyms), weight * WEIGHTS.synonym)


def _score_formulas(tally: Tally, formulas: Formulas, weight: float) -> None:
    """Their scores are constant: BM25 would put a short text with a like formula before a long one with the same."""
    for field, runs, score in (
        (fields.BODY, [loose for loose, _ in formulas], WEIGHTS.loose_formula),
        (fields.FORMULAS, [exact for _, exact in formulas], WEIGHTS.exact_formula),
        (fields.FORMULAS, [f"{FORMULA_EDGE}{exact}{FORMULA_EDGE}" for _, exact in formulas], WEIGHTS.whole_formula),
    ):
        tally.constant("formula", field, runs, [weight * score * importance for importance in formulas.values()])


def _score_notation(tally: Tally, query: AnalysedQuery, weight: float) -> None:
    """Constant too, so that a text on all the subjects beats one that repeats the rarest: coordination level."""
    collection = tally.collection
    for (words, formulas), importance in query.subjects.items():
        cues = (collection.find(fields.BODY_WORDS, words), collection.find(fields.FORMULAS, formulas))
        holders = collection.mask(np.concatenate([found.entries for found in cues]))
        tally.add("notation", holders, weight * WEIGHTS.notation * importance)


def _prefer(tally: Tally, matcher: Matcher, query: AnalysedQuery) -> None:
    if query.preferred:
        again = tally.total() * WEIGHTS.preferred
        for entries in matcher.preferred(query):
            tally.add("preferred", entries, again)


def _scores_as_a_word(word: str, query: AnalysedQuery) -> bool:
    """In a page, the query's bigrams stand in for its Chinese words of two characters or more."""
    return not is_all_han(word) or len(word) < 2 or word in query.expansions


def _worthwhile(terms: Mapping[str, float]) -> Mapping[str, float]:
    if len(terms) <= WEIGHTS.few_terms:
        return terms
    return {term: importance for term, importance in terms.items() if importance > ANALYSIS.least_importance}


def _by_length(runs: Iterable[str]) -> dict[str, float]:
    return {run: max(WEIGHTS.phrase_length * len(run), 1) for run in runs if run}


def _with_expansions(query: AnalysedQuery) -> dict[str, float]:
    return query.words | {word: max(weight, query.words.get(word, 0)) for word, weight in query.expansions.items()}


def _characters(query: AnalysedQuery) -> dict[str, float]:
    """The Chinese characters, each as important as the words that it stands in."""
    lightest_first = sorted(query.words, key=query.words.__getitem__)
    of = {character: query.words[word] for word in lightest_first for character in word}
    han = "".join(HAN_RUN.findall(" ".join(query.runs)))
    return {character: of.get(character, WEIGHTS.stop_word) for character in han}
