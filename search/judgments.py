"""How well search answers a table of queries whose right answers someone has judged."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import fmean

import msgspec

from kesou.messages import Message
from kesou.search.engine import Engine
from kesou.search.results import Page
from kesou.storage.errors import KesouError
from kesou.transforms.urls import normalise_url
from kesou.user_files import read_table

DEPTH = 10
WORST_SHOWN = 10


class QueryScore(msgspec.Struct, frozen=True):
    query: str
    ndcg: float
    total: int
    missed: list[str]  # the relevant pages that are not in the top 10, the best first


class JudgedScores(msgspec.Struct, frozen=True):
    queries: int  # those with a relevant page; the others cannot be scored
    ndcg: float  # the mean nDCG@10
    not_indexed: list[str]  # relevant pages that the library lacks, which count as missed
    worst: list[QueryScore]


def ndcg(ranking: Iterable[str], grades: Mapping[str, float]) -> float:
    """nDCG@10 with a page's grade as its gain, as in trec_eval. An unjudged page has grade 0."""

    def discounted(gains: Iterable[float]) -> float:
        return sum(gain / math.log2(rank + 2) for rank, gain in zip(range(DEPTH), gains, strict=False))

    return discounted(grades.get(url, 0) for url in ranking) / discounted(sorted(grades.values(), reverse=True))


def score_judged_queries(engine: Engine, file: Path) -> JudgedScores:
    """Score a table of query, url and grade. The grade is 1 where it is left out."""
    judged: defaultdict[str, dict[str, float]] = defaultdict(dict)
    not_indexed = set()
    for query, typed, grade in _read_relevant(file):
        # Any copy stands for all.
        page = engine.stored(typed) or engine.stored(
            normalise_url(typed if "://" in typed else f"http://{typed}") or ""
        )
        url = _first_address(page) if page else typed
        judged[query][url] = max(grade, judged[query].get(url, 0))
        if not page:
            not_indexed.add(url)
    if not judged:
        raise KesouError(Message("{0} judges no page relevant. Add rows of query, url and a grade above 0.", file))
    scores = []
    for query, grades in judged.items():
        results = engine.search(query, limit=DEPTH)
        ranking = list(map(_first_address, results.hits))
        missed = sorted((url for url in grades if url not in ranking), key=grades.__getitem__, reverse=True)
        scores.append(QueryScore(query, ndcg(ranking, grades), results.total, missed))
    worst = sorted((score for score in scores if score.ndcg < 1), key=lambda score: score.ndcg)[:WORST_SHOWN]
    return JudgedScores(len(scores), fmean(score.ndcg for score in scores), sorted(not_indexed), worst)


def _first_address(page: Page) -> str:
    return min((page.url, *page.duplicates))


def _read_relevant(file: Path) -> Iterable[tuple[str, str, float]]:
    required = {"query": ("查询", "查询词", "搜索词", "检索词", "关键词"), "url": ("网址", "链接", "地址")}
    for number, row in read_table(file, required, {"grade": ("relevance", "相关度", "相关性", "等级", "评分")}):
        if not (row["query"] and row["url"]):
            raise KesouError(Message("{0}, line {1}: give both a query and a URL.", file, number))
        try:
            grade = float(row["grade"] or 1)
        except ValueError:
            grade = math.nan
        if not 0 <= grade < math.inf:
            raise KesouError(
                Message("{0}, line {1}: the grade must be a number, 0 for not relevant or more.", file, number)
            )
        if grade:
            yield row["query"], row["url"], grade
