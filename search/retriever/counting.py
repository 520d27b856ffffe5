"""Totals and facet counts. A problem that several papers have counts once."""

from collections.abc import Iterable
from typing import Any

from kesou.search.retriever.collection import all_of
from kesou.search.retriever.retrieval import Matches, Retriever

MAX_VALUES = 10_000  # of one facet
# tantivy refuses an answer of more than 65,000 buckets.
MAX_REPEATED = 60_000
REPEATED_AT_ONCE = 4_000


def count(retriever: Retriever, matches: Matches, fields: Iterable[str]) -> tuple[int, dict[str, dict[str, int]]]:
    """The number of results, and of those with each value of each field."""
    collection, total = matches.collection, matches.size
    by_value = {name: _terms(name, MAX_VALUES) for name in fields}
    buckets = collection.aggregate(matches.query, by_value) if by_value else {}
    counts = {name: {bucket["key"]: bucket["doc_count"] for bucket in buckets[name]} for name in by_value}
    if matches.unit != "problem":
        return total, counts

    repeats = {"problem": _terms("problem", MAX_REPEATED, least=2, per_segment=collection.size)}
    repeated = collection.aggregate(matches.query, repeats)["problem"]
    keys = [int(bucket["key"]) for bucket in repeated]
    for start in range(0, len(keys), REPEATED_AT_ONCE):
        some = all_of([matches.query, retriever.problems(keys[start : start + REPEATED_AT_ONCE])])
        for name, terms in by_value.items():
            for bucket in collection.aggregate(some, {name: terms | {"aggs": repeats}})[name]:
                counts[name][bucket["key"]] -= _surplus(bucket["problem"]["buckets"])
    return total - _surplus(repeated), counts


def _terms(field: str, size: int, least: int = 1, per_segment: int = 0) -> dict[str, Any]:
    return {"terms": {"field": field, "size": size, "segment_size": max(size, per_segment), "min_doc_count": least}}


def _surplus(buckets: list[dict[str, Any]]) -> int:
    return sum(bucket["doc_count"] - 1 for bucket in buckets)
