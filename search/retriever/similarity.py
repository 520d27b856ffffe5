"""More like this: the pages or problems that share a text's most telling words and formulas."""

import math
from collections import Counter
from collections.abc import Mapping
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from kesou.search.query_terms import ANALYSIS, QueryAnalyser, has_han
from kesou.search.retriever.scope import Collection
from kesou.search.retriever.scoring import Tally
from kesou.transforms.index import fields
from kesou.transforms.index.layout import Mask
from kesou.transforms.text.streams import FORMULA_EDGE, Normalised


class Likeness(NamedTuple):
    words: int = 20  # by which similar texts are looked for
    # The weights of a problem's words, where a rare Chinese one has 1.
    course_term: float = 2
    symbol: float = 0.5
    # Its formulas count by their runs of so many characters, by so many of those, and each by so much.
    run_length: int = 4
    runs: int = 80
    run: float = 1.0
    # What a problem gains, as a share of its score, by having the same of each.
    alike: Mapping[str, float] = {"subject": 1, "chapter": 1, "section": 1, "problem_type": 0.2}
    same_problem: float = 0.75  # of two problems' words that they share, from which one is the other retyped


LIKENESS = Likeness()

# How a problem asks, as opposed to what it is about.
_ASKING = "下列 叙述 说法 正确 错误 现象 有关 关于 已知 求证 证明 如图 所示 可能 属于 取值 范围 满足 理由 分别"
_ASKING_WORDS = frozenset(_ASKING.split())


def score_like_page(tally: Tally, passages: Collection, words: Counter[str]) -> None:
    telling = _telling(passages, words, {word: 1 for word in words if len(word) > 1})
    for field in (fields.TITLE_WORDS, fields.BODY_WORDS):
        tally.bm25(field.part, field, telling)


def score_like_problem(tally: Tally, analyser: QueryAnalyser, stem: str, words: Counter[str], passage: int) -> Mask:
    """Returns the passages that are of no other subject."""
    passages = tally.collection
    weights = {word: _weight(word, analyser) for word in words if len(word) > 1 or not word.isascii()}
    tally.bm25("body", fields.BODY_WORDS, _telling(passages, words, weights))
    formulas, size = Normalised([stem]).formulas().whole()[0].split(FORMULA_EDGE), LIKENESS.run_length
    runs = list(dict.fromkeys(each[at : at + size] for each in formulas for at in range(len(each) - size + 1)))
    # Overlapping runs say much the same, so a long formula gains less than in proportion.
    weight = LIKENESS.run / math.sqrt(min(len(runs), LIKENESS.runs) or 1)
    tally.bm25("formula", fields.FORMULAS, dict.fromkeys(runs[: LIKENESS.runs], weight))

    columns, scores, same = passages.index.columns["passages"], tally.total(), {}
    for name, share in LIKENESS.alike.items():
        if (cells := columns[name]).at(passage) is not None:
            same[name] = cells.codes == cells.codes[passage]
            tally.add(name, same[name] & passages.visible, share * scores)
    is_unknown = np.array([each is None for each in columns["subject"].distinct]).take(columns["subject"].codes)
    return np.asarray(is_unknown | same.get("subject", True))


def is_retyped(words: Counter[str], other: Counter[str]) -> bool:
    return (words & other).total() >= LIKENESS.same_problem * (words | other).total()


def _weight(word: str, analyser: QueryAnalyser) -> float:
    """A problem's idea is in its terms, and not in its story, its figures or the names of its points."""
    if word in _ASKING_WORDS:
        return ANALYSIS.least_importance
    if word in analyser.analyser.dictionary.own:
        return LIKENESS.course_term
    return analyser.importance(word) * (1 if has_han(word) else LIKENESS.symbol)


def _telling(passages: Collection, counts: Counter[str], weights: Mapping[str, float]) -> dict[str, float]:
    """The words with the highest TF-IDF, as in Lucene's MoreLikeThis, with their weights."""
    sizes = (passages.find(field, list(weights)).sizes() for field in (fields.TITLE_WORDS, fields.BODY_WORDS))
    scores = {
        word: weights[word] * (1 + math.log(counts[word])) * math.log(1 + passages.size / holders)
        for word, holders in zip(weights, map(sum, zip(*sizes, strict=True)), strict=True)
        if holders > 1
    }
    return {word: weights[word] for word in nlargest(LIKENESS.words, scores, scores.__getitem__)}
