"""Totals and facet counts. Copies count once."""

import numpy as np

from kesou.search.retriever.index import Groups
from kesou.search.retriever.postings import Postings
from kesou.search.retriever.scope import Collection
from kesou.transforms.index.layout import Mask


def count_results(found: Mask, groups: Groups) -> int:
    shared = groups.results[found & groups.is_shared].tolist()
    return int(np.count_nonzero(found)) - len(shared) + len(set(shared))


def is_fewer(found: Mask, groups: Groups, results: int) -> bool:
    return int(np.count_nonzero(found)) < results or count_results(found, groups) < results


def count_by_value(collection: Collection, found: Mask, groups: Groups, facet: str) -> dict[str, int]:
    """How many results each value of a facet would leave."""
    values, postings = collection.facets[facet]
    postings = postings.among(found)
    counts = np.diff(postings.starts)
    if len((shared := postings.among(groups.is_shared)).entries):
        results = Postings.of_pairs(shared.terms(), groups.results.take(shared.entries), len(values), len(found))
        counts += np.diff(results.starts) - np.diff(shared.starts)
    return {values[number]: counts.item(number) for number in counts.nonzero()[0].tolist()}
