"""A query's score: BM25 over words, character pairs and characters in each field, plus phrases and proximity."""

import re
from collections import defaultdict
from itertools import pairwise

from tantivy import Query

from kesou.search.matching import any_of, run_query
from kesou.search.reader import Reader
from kesou.search.wording import Wording, has_han
from kesou.transforms.index.characters import pairs_of
from kesou.transforms.words.atoms import HAN

P = dict(
    title=1.0, heading=0.3, caption=0.3, anchor=0.3, words=1.0, pairs=0.5, chars=0.5, phrase=0.3, near=0.2, syn=0.7
)
NEAR = 12

_HAN_RUNS = re.compile(f"[{HAN}]+")


def score_parts(reader: Reader, wording: Wording) -> dict[str, Query]:
    """The queries whose scores add up to a page's, by the names that an explanation gives them."""
    clauses: defaultdict[str, list[Query]] = defaultdict(list)

    def add(name: str, query: Query, weight: float) -> None:
        clauses[name].append(Query.boost_query(query, weight))

    han = [piece for run in wording.runs for piece in _HAN_RUNS.findall(run)]
    terms = {
        "words": wording.words,
        "pairs": dict.fromkeys(pair for piece in han for pair in pairs_of(piece)),
        "characters": dict.fromkeys("".join(han)),
    }
    for part, weight in (
        ("title", P["title"]),
        ("body", 1),
        ("anchor", P["anchor"]),
        ("heading", P["heading"]),
        ("caption", P["caption"]),
    ):
        for unit, share in (("words", P["words"]), ("pairs", P["pairs"]), ("characters", P["chars"])):
            if unit == "words" or part in ("title", "body", "anchor"):
                for term in terms[unit]:
                    add(part, Query.term_query(reader.schema, f"{part}_{unit}", term, "freq"), weight * share)
    for part in ("title", "body"):
        for run in dict.fromkeys([*wording.runs, *wording.formulas]):
            if len(run) > 2:
                add("phrase", run_query(reader, part, run, "freq"), P["phrase"])
        for run in wording.synonyms:
            add("synonyms", run_query(reader, part, run, "freq"), P["syn"])
    for left, right in pairwise(run for run in wording.runs if len(run) > 1 and has_han(run)):
        add("proximity", Query.phrase_query(reader.schema, "body_pairs", [left[-2:], right[:2]], NEAR), P["near"])
    return {name: any_of(queries) for name, queries in clauses.items()}
