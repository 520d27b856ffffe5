"""Scores: BM25 over words, bigrams and characters in each field, plus phrases, formulas and proximity.

A hit's score is its document's plus its passage's. The weights were set on the even rows of three judged sets.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from tantivy import Occur, Query

from kesou.search.query_terms import HAN_RUN, LEAST_IMPORTANCE, AnalysedQuery, QueryFormula, has_han, is_all_han
from kesou.search.retriever.collection import Collection, all_of, any_of
from kesou.search.retriever.conditions import Matcher
from kesou.transforms.index.layout import FORMULA_EDGE
from kesou.transforms.index.ngrams import bigrams_of, whole_title

BIGRAM_WEIGHT = 0.6
CHARACTER_WEIGHT = 1.3
STOP_WORD_WEIGHT = 0.5  # of their characters, which still tell 怎么求 from 求
PASSAGE_SHARE = 0.6  # of the weight of the body's words, phrases and synonyms; the document has the rest
MINOR_FIELD_WEIGHT = 0.3  # headings and anchors
# A title can hold all of a short query, but only a stray word of a long one.
TITLE_WEIGHT, LEAST_TITLE_WEIGHT = 3.0, 0.5
WHOLE_TITLE_SCORE = 10.0  # for each word of a title that is the query
SYNONYM_WEIGHT = 1.0
PHRASE_WEIGHT = 0.4
FEW_TERMS = 6  # in a query with more, those of the least importance are not worth their time
# A whole clause in a link or in the lines that only a copy has must make up for having no passage.
LONG_RUN, ANCHOR_PHRASE_WEIGHT = 7, 5.0
NEAR = 12  # characters between two parts of the query
# Times its IDF and length, for a formula that stands there in loose form, in exact form, and as a whole formula.
LOOSE_SCORE, EXACT_SCORE, WHOLE_SCORE = 0.6, 0.6, 0.2
NOTATION_SCORE = 15.0  # for each subject that the query names and whose notation a text has
# For the problem with the query's number. A pasted problem's may be from another paper, so it counts only by the word,
# which is enough to choose among the problems that share a text.
LABEL_SCORE, ASKED_LABEL_SCORE = 1.5, 40.0
LONG_FORMULA = 30  # characters; more tell no more
PREFERRED_BOOST = 1.0  # times the score is added for the grade or year that a query names, and again in a title

Formulas = Mapping[QueryFormula, float]
Clause = tuple[str, Query]  # with what an explanation calls it

_EVERY = Query.const_score_query(Query.all_query(), 0)


class Scoring:
    """An entry's score is the sum over the clauses that it matches."""

    def __init__(self, clauses: Iterator[Clause], preferred: Sequence[Query] = ()) -> None:
        self._clauses = list(clauses)
        again = [Query.boost_query(self.of(entries), PREFERRED_BOOST) for entries in preferred]
        self._clauses += (("preferred", query) for query in again)

    def __bool__(self) -> bool:
        return bool(self._clauses)

    def of(self, entries: Query, part: str | None = None) -> Query:
        """These entries, with their score or one part of it."""
        clauses = [(Occur.Should, query) for name, query in self._clauses if part in (None, name)]
        return Query.boolean_query([(Occur.Must, Query.const_score_query(entries, 0)), *clauses])

    def of_few(self, entries: Query) -> Query:
        """The same, for a small share of the entries. A union of clauses would score all that lie between them."""
        optional = (Query.boolean_query([(Occur.Must, _EVERY), (Occur.Should, query)]) for _, query in self._clauses)
        return all_of([Query.const_score_query(entries, 0), *optional])

    def parts(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self._clauses))


def weigh_formulas(documents: Collection, query: AnalysedQuery) -> Formulas:
    """Those that some page holds, each by its length and IDF."""
    counts = {formula: documents.count(documents.run("body", formula.loose)) for formula in query.formulas}
    return {
        formula: min(len(formula.exact), LONG_FORMULA) * math.log(1 + documents.size / count)
        for formula, count in counts.items()
        if count
    }


def document_clauses(
    documents: Collection, matcher: Matcher, query: AnalysedQuery, formulas: Formulas
) -> Iterator[Clause]:
    title = max(TITLE_WEIGHT / max(len(query.words), 1), LEAST_TITLE_WEIGHT)
    words, characters = _with_expansions(query), _characters(query)
    han = HAN_RUN.findall(" ".join(query.runs))
    bigrams = {two: math.sqrt(characters[two[0]] * characters[two[1]]) for run in han for two in bigrams_of(run)}
    # Bigrams of letters and figures tell short titles apart (v2.5, 2012版), but every long text has them all.
    title_bigrams = {two: 1.0 for run in query.runs for two in bigrams_of(run) if two.isalnum()} | bigrams
    apart = {word: weight for word, weight in words.items() if _scores_as_a_word(word, query)}
    yield from word_clauses(documents, "body", apart, 1 - PASSAGE_SHARE)
    for field, terms, weight in (
        ("title_words", query.words, title),
        ("title_bigrams", title_bigrams, title * BIGRAM_WEIGHT),
        ("title_characters", characters, title * CHARACTER_WEIGHT),
        ("body_bigrams", bigrams, BIGRAM_WEIGHT),
        ("heading_words", query.words, MINOR_FIELD_WEIGHT),
        ("anchor_words", {word: weight for word, weight in query.words.items() if word.isascii()}, MINOR_FIELD_WEIGHT),
        ("anchor_bigrams", bigrams, MINOR_FIELD_WEIGHT),
    ):
        yield from _term_clauses(documents, field, terms, weight)
    yield from _run_clauses(documents, "title", query, title)
    if len(query.words) > 1:  # one word names a subject, not a page
        named = documents.term("title_whole", whole_title("".join(query.runs)))
        yield "title", Query.const_score_query(named, WHOLE_TITLE_SCORE * len(query.words))
    yield from _run_clauses(documents, "body", query, 1 - PASSAGE_SHARE)
    for run in (run for run in query.runs if len(run) >= LONG_RUN):
        yield "anchor", Query.boost_query(documents.run("anchor", run, "freq"), ANCHOR_PHRASE_WEIGHT)
    yield from _formula_clauses(documents, formulas, 1 - PASSAGE_SHARE)
    yield from _notation_clauses(documents, query, 1 - PASSAGE_SHARE)
    for left, right in pairwise(run for run in query.runs if len(run) > 1):
        near = documents.phrase("body_bigrams", [left[-2:], right[:2]], NEAR)
        yield "proximity", Query.boost_query(near, PHRASE_WEIGHT)
    for condition in dict.fromkeys(condition for term in query.terms for condition in term.filters):
        yield condition.name, Query.const_score_query(matcher.meeting(condition), title)


def passage_clauses(passages: Collection, query: AnalysedQuery, formulas: Formulas) -> Iterator[Clause]:
    # What its document does not score, a passage scores in full.
    words = {
        word: weight * (PASSAGE_SHARE if _scores_as_a_word(word, query) else 1)
        for word, weight in _with_expansions(query).items()
    }
    for _, clause in (
        *word_clauses(passages, "body", words, 1),
        *_term_clauses(passages, "body_characters", _characters(query), CHARACTER_WEIGHT),
        *_run_clauses(passages, "body", query, PASSAGE_SHARE),
    ):
        yield "passage", clause
    yield from _formula_clauses(passages, formulas, 1)  # in full: a handout has them all, in several problems
    yield from _notation_clauses(passages, query, PASSAGE_SHARE)
    for label, score in ((query.label, LABEL_SCORE * len(query.words)), (query.asked_label, ASKED_LABEL_SCORE)):
        if label:
            yield "number", Query.const_score_query(passages.term("label", label), score)


def word_clauses(collection: Collection, part: str, words: Mapping[str, float], weight: float) -> Iterator[Clause]:
    for word, importance in words.items():
        yield part, Query.boost_query(collection.word(part, word, "freq"), weight * importance)


def _scores_as_a_word(word: str, query: AnalysedQuery) -> bool:
    """In a document, the query's bigrams stand in for its Chinese words of two characters or more."""
    return not is_all_han(word) or len(word) < 2 or word in query.expansions


def _term_clauses(collection: Collection, field: str, terms: Mapping[str, float], weight: float) -> Iterator[Clause]:
    part = field.partition("_")[0]
    for term, importance in terms.items():
        if importance > LEAST_IMPORTANCE or len(terms) <= FEW_TERMS:
            yield part, Query.boost_query(collection.term(field, term, "freq"), weight * importance)


def _run_clauses(collection: Collection, part: str, query: AnalysedQuery, weight: float) -> Iterator[Clause]:
    for run in query.runs:
        if len(run) > 2 or (len(run) == 2 and not has_han(run)):
            yield "phrase", Query.boost_query(collection.run(part, run, "freq"), weight * PHRASE_WEIGHT)
    for run in query.synonyms:
        yield "synonym", Query.boost_query(collection.run(part, run, "freq"), weight * SYNONYM_WEIGHT)


def _formula_clauses(collection: Collection, formulas: Formulas, weight: float) -> Iterator[Clause]:
    """Their scores are constant: BM25 would put a short text with a like formula before a long one with the same."""
    for (loose, exact), importance in formulas.items():
        for held, score in (
            (collection.run("body", loose), LOOSE_SCORE),
            (collection.bigram_run("body_formulas", exact), EXACT_SCORE),
            (collection.bigram_run("body_formulas", f"{FORMULA_EDGE}{exact}{FORMULA_EDGE}"), WHOLE_SCORE),
        ):
            yield "formula", Query.const_score_query(held, weight * score * importance)


def _notation_clauses(collection: Collection, query: AnalysedQuery, weight: float) -> Iterator[Clause]:
    """Constant too, so that a text on all the subjects beats one that repeats the rarest: coordination level."""
    for (words, formulas), importance in query.subjects.items():
        cues = [collection.word("body", word) for word in words]
        cues += (collection.bigram_run("body_formulas", formula) for formula in formulas)
        yield "notation", Query.const_score_query(any_of(cues), weight * NOTATION_SCORE * importance)


def _with_expansions(query: AnalysedQuery) -> dict[str, float]:
    return query.words | {word: max(weight, query.words.get(word, 0)) for word, weight in query.expansions.items()}


def _characters(query: AnalysedQuery) -> dict[str, float]:
    """The Chinese characters, each as important as the words that it stands in."""
    lightest_first = sorted(query.words, key=query.words.__getitem__)
    of = {character: query.words[word] for word in lightest_first for character in word}
    han = "".join(HAN_RUN.findall(" ".join(query.runs)))
    return {character: of.get(character, STOP_WORD_WEIGHT) for character in han}
