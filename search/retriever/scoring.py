"""Scores: BM25 over words, bigrams and characters in each field, plus phrases, formulas and proximity.

A hit's score is its page's plus its passage's. All statistics are those of the viewer's scope.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from kesou.search.query_terms import ANALYSIS, HAN_RUN, AnalysedQuery, QueryFormula, has_han, is_all_han
from kesou.search.retriever.conditions import Matcher
from kesou.search.retriever.postings import Postings
from kesou.search.retriever.scope import Collection, Scores
from kesou.transforms.index import fields
from kesou.transforms.index.fields import Field
from kesou.transforms.index.layout import Mask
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
    in_answer: float = 0.3  # the share of that which a passage gets if the formula is only in its answer
    long_formula: int = 30  # characters; more tell no more
    notation: float = 15.0  # for each subject that the query names and whose notation a text has
    # For the problem with the query's number. A pasted problem's may be from another paper, so it counts only by the
    # word, which is enough to choose among the problems that share a text.
    label: float = 1.5
    asked_label: float = 40.0
    named: float = 4.0  # for a passage with a facet's value that the query names
    preferred: float = 1.0  # times the score, for the grade or year that a query names, and again in a title
    prior: float = 0.2  # the most that a prior adds, as a share of the text's score


WEIGHTS = Weights()

Formulas = Mapping[QueryFormula, float]


class _Part(msgspec.Struct):
    names: list[str]  # for each term, as an explanation calls it
    postings: Postings
    scores: NDArray[np.floating]


class _Terms(NamedTuple):
    """What both pages and passages are scored by, each with its importance."""

    words: Mapping[str, float]  # with their expansions
    page_words: Mapping[str, float]  # those of them that a page scores too
    han: list[str]  # the runs of Chinese characters
    characters: Mapping[str, float]
    phrases: Mapping[str, float]
    synonyms: Mapping[str, float]
    formulas: Formulas


class Tally:
    """The scores of a collection's entries, as named parts that add up. Only those `among` need be right."""

    def __init__(self, collection: Collection, among: Mask | None = None) -> None:
        self.collection, self._among = collection, among
        # Names, terms and weights, gathered so that each field is looked up once.
        self._waiting: dict[Field, tuple[list[str], list[str], list[float]]] = {}
        self._parts: list[_Part] = []

    def bm25(self, name: str, field: Field, terms: Mapping[str, float], weight: float = 1) -> None:
        """`terms` has the importance of each."""
        if terms:
            names, gathered, weights = self._waiting.setdefault(field, ([], [], []))
            names += [name] * len(terms)
            gathered += terms
            weights += [weight * importance for importance in terms.values()]

    def bm25_of(self, names: list[str], field: Field, found: Postings, weights: list[float]) -> None:
        size, sizes, most = self.collection.size + 1, found.sizes(), WEIGHTS.k1 + 1
        idfs = [weight * most * math.log(size / (count + 0.5)) for weight, count in zip(weights, sizes, strict=True)]
        if self._among is not None:
            found = found.among(self._among)
            sizes = found.sizes()
        assert found.counts is not None
        scores = found.counts.astype(np.float32)
        scores /= scores + self.collection.damping[field, WEIGHTS.k1, WEIGHTS.b].take(found.entries)
        scores *= np.array(idfs, np.float32).repeat(sizes)
        self._parts.append(_Part(names, found, scores))

    def constant(
        self, name: str, field: Field, terms: Sequence[str], scores: Sequence[float], in_stems: bool = False
    ) -> None:
        find = self.collection.in_stems if in_stems else self.collection.find
        if terms and len((found := find(field, terms)).entries):
            self._parts.append(_Part([name] * len(terms), found, np.array(scores).repeat(found.sizes())))

    def add(self, name: str, entries: Mask, scores: Scores | float) -> None:
        found = entries.nonzero()[0]
        own = np.full(len(found), scores) if isinstance(scores, float) else scores.take(found)
        self._parts.append(_Part([name], Postings([0, len(found)], found), own))

    def total(self) -> Scores:
        while self._waiting:
            field, (names, terms, weights) = self._waiting.popitem()
            if len((found := self.collection.find(field, terms)).entries):
                self.bm25_of(names, field, found, weights)
        if not self._parts:
            return np.zeros(len(self.collection.visible))
        entries = np.concatenate([part.postings.entries for part in self._parts])
        scores = np.concatenate([part.scores for part in self._parts], dtype=np.float64)
        return np.bincount(entries, scores, len(self.collection.visible)).astype(np.float64, copy=False)

    def parts_of(self, entry: int) -> Iterator[tuple[str, float]]:
        for part in self._parts:
            for place in (part.postings.entries == entry).nonzero()[0].tolist():
                yield part.names[bisect_right(part.postings.starts, place) - 1], part.scores.item(place)


def score_query(pages: Tally, passages: Tally, matchers: Mapping[Collection, Matcher], query: AnalysedQuery) -> None:
    words = query.words | {word: max(weight, query.words.get(word, 0)) for word, weight in query.expansions.items()}
    han = HAN_RUN.findall(" ".join(query.runs))
    phrases = _by_length(run for run in query.runs if len(run) > 2 or (len(run) == 2 and not has_han(run)))
    terms = _Terms(
        words,
        {word: weight for word, weight in words.items() if _scores_as_a_word(word, query)},
        han,
        _characters("".join(han), query.words),
        phrases,
        _by_length(query.synonyms),
        _weigh_formulas(pages.collection, query),
    )
    _score_pages(pages, matchers[pages.collection], query, terms)
    _score_passages(passages, matchers[passages.collection], query, terms)


def _weigh_formulas(pages: Collection, query: AnalysedQuery) -> Formulas:
    """Those that some page holds, each by its length and IDF."""
    counts = pages.find(fields.BODY, [formula.loose for formula in query.formulas]).sizes() if query.formulas else ()
    return {
        formula: min(len(formula.exact), WEIGHTS.long_formula) * math.log(1 + pages.size / count)
        for formula, count in zip(query.formulas, counts, strict=True)
        if count
    }


def _score_pages(tally: Tally, matcher: Matcher, query: AnalysedQuery, terms: _Terms) -> None:
    title, share = max(WEIGHTS.title / max(len(query.words), 1), WEIGHTS.least_title), 1 - WEIGHTS.passage_share
    han, characters = terms.han, terms.characters
    bigrams = {two: math.sqrt(characters[two[0]] * characters[two[1]]) for run in han for two in bigrams_of(run)}
    # Bigrams of letters and figures tell short titles apart (v2.5, 2012版), but every long text has them all.
    title_bigrams = {two: 1.0 for run in query.runs for two in bigrams_of(run) if two.isalnum()} | bigrams
    for word, importance in terms.page_words.items():
        field = fields.BODY_WORDS if not has_han(word) else fields.BODY if len(word) > 1 else fields.BODY_CHARACTERS
        tally.bm25("body", field, {word: importance}, share)
    for field, own, weight in (
        (fields.TITLE_WORDS, query.words, title),
        (fields.TITLE, title_bigrams, title * WEIGHTS.bigram),
        (fields.TITLE_CHARACTERS, characters, title * WEIGHTS.character),
        (fields.BODY, bigrams, WEIGHTS.bigram),
        (fields.HEADING_WORDS, query.words, WEIGHTS.minor_field),
        (fields.CAPTION_WORDS, query.words, WEIGHTS.minor_field),
        (fields.ANCHOR_WORDS, {w: weight for w, weight in query.words.items() if w.isascii()}, WEIGHTS.minor_field),
        (fields.ANCHOR, bigrams, WEIGHTS.minor_field),
    ):
        tally.bm25(field.part, field, _worthwhile(own), weight)
    _score_runs(tally, fields.TITLE, terms, title)
    if len(query.words) > 1 and (whole := whole_title("".join(query.runs))):  # one word names a subject, not a page
        tally.constant("title", fields.WHOLE_TITLE, [whole], [WEIGHTS.whole_title * len(query.words)])
    _score_runs(tally, fields.BODY, terms, share)
    clauses = _by_length(run for run in query.runs if len(run) >= WEIGHTS.long_run)
    tally.bm25("anchor", fields.ANCHOR, clauses, WEIGHTS.anchor_phrase)
    _score_formulas(tally, terms.formulas, share)
    _score_notation(tally, query, share)
    for left, right in pairwise(run for run in query.runs if len(run) > 1):
        near = tally.collection.near(left[-2:], right[:2], WEIGHTS.near)
        tally.bm25_of(["proximity"], fields.BODY, near, [WEIGHTS.phrase])
    _score_named(tally, matcher, query, title)
    _prefer(tally, matcher, query)


def _score_passages(tally: Tally, matcher: Matcher, query: AnalysedQuery, terms: _Terms) -> None:
    # What its page does not score, a passage scores in full.
    shared = {word: weight * WEIGHTS.passage_share for word, weight in terms.page_words.items()}
    tally.bm25("passage", fields.BODY_WORDS, {**terms.words, **shared})
    tally.bm25("passage", fields.BODY_CHARACTERS, _worthwhile(terms.characters), WEIGHTS.character)
    _score_runs(tally, fields.BODY, terms, WEIGHTS.passage_share, "passage")
    # In full: a handout has them all, in several problems.
    _score_formulas(tally, terms.formulas, WEIGHTS.in_answer)
    _score_formulas(tally, terms.formulas, 1 - WEIGHTS.in_answer, in_stems=True)
    _score_named(tally, matcher, query, WEIGHTS.named)
    _score_notation(tally, query, WEIGHTS.passage_share)
    for label, score in ((query.label, WEIGHTS.label * len(query.words)), (query.asked_label, WEIGHTS.asked_label)):
        if label:
            tally.constant("number", fields.LABEL, [label], [score])
    _prefer(tally, matcher, query)


def _score_runs(tally: Tally, field: Field, terms: _Terms, weight: float, name: str | None = None) -> None:
    tally.bm25(name or "phrase", field, terms.phrases, weight * WEIGHTS.phrase)
    tally.bm25(name or "synonym", field, terms.synonyms, weight * WEIGHTS.synonym)


def _score_formulas(tally: Tally, formulas: Formulas, weight: float, in_stems: bool = False) -> None:
    """Their scores are constant: BM25 would put a short text with a like formula before a long one with the same."""
    if not formulas:
        return
    for field, runs, score in (
        (fields.BODY, [loose for loose, _ in formulas], WEIGHTS.loose_formula),
        (fields.FORMULAS, [exact for _, exact in formulas], WEIGHTS.exact_formula),
        (fields.FORMULAS, [f"{FORMULA_EDGE}{exact}{FORMULA_EDGE}" for _, exact in formulas], WEIGHTS.whole_formula),
    ):
        tally.constant(
            "formula", field, runs, [weight * score * importance for importance in formulas.values()], in_stems
        )


def _score_notation(tally: Tally, query: AnalysedQuery, weight: float) -> None:
    """Constant too, so that a text on all the subjects beats one that repeats the rarest: coordination level."""
    collection = tally.collection
    for (words, formulas), importance in query.subjects.items():
        cues = (collection.holders(fields.BODY_WORDS, words), collection.holders(fields.FORMULAS, formulas))
        holders = collection.mask(np.concatenate([found.entries for found in cues]))
        tally.add("notation", holders, weight * WEIGHTS.notation * importance)


def _score_named(tally: Tally, matcher: Matcher, query: AnalysedQuery, weight: float) -> None:
    for condition in dict.fromkeys(each for term in query.related or query.terms for each in term.filters):
        tally.add(condition.name, matcher.meeting(condition), weight)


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


def _characters(han: str, words: Mapping[str, float]) -> dict[str, float]:
    """Each character is as important as the weightiest word that it stands in."""
    of = {character: words[word] for word in sorted(words, key=words.__getitem__) for character in word}
    return {character: of.get(character, WEIGHTS.stop_word) for character in han}
