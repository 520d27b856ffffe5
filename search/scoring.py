"""A query's score: BM25 over words, character pairs and characters in each field, plus phrases and proximity."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tantivy import Occur, Query

from kesou.search.matching import run_query
from kesou.search.reader import Reader
from kesou.search.wording import HAN_RUN, Wording, has_han
from kesou.transforms.index.characters import pairs_of

PAIR_WEIGHT = 0.5
CHARACTER_WEIGHT = 0.8
STOP_WORD_WEIGHT = 0.5  # of their characters, which still tell 怎么求 from 求
MINOR_FIELD_WEIGHT = 0.3  # headings, captions and anchors
# A title can hold all of a short query, but only a stray word of a long one.
TITLE_WEIGHT, LEAST_TITLE_WEIGHT = 3.0, 0.5
SYNONYM_WEIGHT = 1.0
PHRASE_WEIGHT = 0.3
NEAR = 12  # characters between two parts of the query


class Clause(NamedTuple):
    part: str  # what an explanation calls it
    query: Query
    weight: float


class Scoring:
    """A page's score is the sum over the clauses that it matches."""

    def __init__(self, reader: Reader, wording: Wording) -> None:
        self._clauses = [(part, Query.boost_query(query, weight)) for part, query, weight in _clauses(reader, wording)]

    def __bool__(self) -> bool:
        return bool(self._clauses)

    def of(self, pages: Query, part: str | None = None) -> Query:
        """These pages, with their score or one part of it."""
        clauses = [(Occur.Should, query) for name, query in self._clauses if part in (None, name)]
        return Query.boolean_query([(Occur.Must, Query.const_score_query(pages, 0)), *clauses])

    def parts(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self._clauses))


def _clauses(reader: Reader, wording: Wording) -> Iterator[Clause]:
    title = max(TITLE_WEIGHT / max(len(wording.words), 1), LEAST_TITLE_WEIGHT)
    words = wording.related | wording.words
    pairs, characters = _weigh_characters(wording)
    # Pairs of letters and figures tell short titles apart (v2.5, 2012版), but every long text has them all.
    title_pairs = {pair: PAIR_WEIGHT for run in wording.runs for pair in pairs_of(run) if pair.isalnum()} | pairs
    for part, unit, terms, weight in (
        ("title", "words", words, title),
        ("title", "pairs", title_pairs, title),
        ("title", "characters", characters, title),
        ("body", "words", words, 1),
        ("body", "pairs", pairs, 1),
        ("body", "characters", characters, 1),
        ("heading", "words", words, MINOR_FIELD_WEIGHT),
        ("caption", "words", words, MINOR_FIELD_WEIGHT),
        ("anchor", "words", {word: words[word] for word in words if word.isascii()}, MINOR_FIELD_WEIGHT),
        ("anchor", "pairs", pairs, MINOR_FIELD_WEIGHT * 2),
    ):
        field = f"{part}_{unit}"
        for term, importance in terms.items():
            yield Clause(part, Query.term_query(reader.schema, field, term, "freq"), weight * importance)
    for part, weight in (("title", title), ("body", 1)):
        for run in dict.fromkeys([*wording.runs, *wording.formulas]):
            if len(run) > 2 or (len(run) == 2 and not has_han(run)):
                yield Clause("phrase", run_query(reader, part, run, "freq"), weight * PHRASE_WEIGHT)
        for run in wording.synonyms:
            yield Clause("synonym", run_query(reader, part, run, "freq"), weight * SYNONYM_WEIGHT)
    for left, right in pairwise(run for run in wording.runs if len(run) > 1):
        near = Query.phrase_query(reader.schema, "body_pairs", [left[-2:], right[:2]], NEAR)
        yield Clause("proximity", near, PHRASE_WEIGHT)


def _weigh_characters(wording: Wording) -> tuple[dict[str, float], dict[str, float]]:
    """The Chinese pairs and characters, each as important as the words that it stands in."""
    lightest_first = sorted(wording.words, key=wording.words.__getitem__)
    of = {character: wording.words[word] for word in lightest_first for character in word}
    han = HAN_RUN.findall(" ".join(wording.runs))
    characters = {character: of.get(character, STOP_WORD_WEIGHT) for character in "".join(han)}
    pairs = {pair: math.sqrt(characters[pair[0]] * characters[pair[1]]) for run in han for pair in pairs_of(run)}
    return (
        {pair: PAIR_WEIGHT * weight for pair, weight in pairs.items()},
        {character: CHARACTER_WEIGHT * weight for character, weight in characters.items()},
    )
