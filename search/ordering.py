"""One page of the matches, by relevance, date or authority."""

from functools import cached_property

import numpy as np

from kesou.search.matching import all_of
from kesou.search.reader import NOTHING, Found, Reader, Rows
from kesou.search.retrieval import WINDOW, Matches

SORTS = ("relevance", "date", "authority")
PRIOR_WEIGHT = 0.2  # the most that a prior adds, as a share of the text's score
FETCH_ALL = 2000


class Ordering:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def page(self, matches: Matches, sort: str, offset: int, limit: int) -> Found:
        end = min(offset + limit, matches.total)
        if end <= offset:
            return NOTHING
        if sort == "relevance" and matches.scoring:
            return self._by_relevance(matches, offset, end)
        if sort == "date":
            found, _ = self._reader.search(matches.query, end - offset, offset, order_by="day", count=False)
        else:
            ranking = self._by_authority if sort == "authority" else self._by_prior
            found = self._in_order(matches, ranking, end).take(np.arange(offset, end))
        return self._with_priors(found._replace(scores=self._scores(matches, found.rows)))

    def explain(self, matches: Matches, found: Found) -> list[dict[str, float]]:
        """For each page, the parts that add up to its score."""
        parts = {name: self._scores(matches, found.rows, name) for name in matches.scoring.parts()}
        parts["prior"] = found.scores - sum(parts.values())
        rounded = {name: scores.round(4).tolist() for name, scores in parts.items()}
        return [
            {name: part[place] for name, part in rounded.items() if part[place]} for place in range(len(found.rows))
        ]

    def _scores(self, matches: Matches, rows: Rows, part: str | None = None) -> np.ndarray:
        found, _ = self._reader.search(matches.scoring.of(self._reader.among(rows), part), len(rows), count=False)
        score_of = dict(zip(found.rows.tolist(), found.scores.tolist(), strict=True))
        return np.array([score_of[row] for row in rows.tolist()])

    def _by_relevance(self, matches: Matches, offset: int, end: int) -> Found:
        # Priors reorder a window of fixed size, so that pages of results neither overlap nor skip.
        best = self._with_priors(matches.best)
        head = best.take(np.lexsort((best.rows, -best.scores))[offset:end])
        if end <= WINDOW:
            return head
        start = max(offset, WINDOW)
        query = matches.scoring.of(matches.query)
        return head.followed_by(self._reader.search(query, end - start, start)[0])

    def _with_priors(self, found: Found) -> Found:
        return found._replace(scores=found.scores * (1 + PRIOR_WEIGHT * self._reader.priors[found.rows]))

    def _in_order(self, matches: Matches, ranking: Rows, count: int) -> Found:
        """At least the first `count` matches in an order that tantivy does not know."""
        # Fetching every match is slow when there are many, but then the first few are near the top of the ranking.
        reach = 2 * count * len(ranking) // matches.total + WINDOW
        while True:
            fetch_all = matches.total <= max(reach, FETCH_ALL)
            query = matches.query if fetch_all else all_of([matches.query, self._reader.among(ranking[:reach])])
            found, _ = self._reader.search(query, matches.total if fetch_all else reach, order_by="id", count=False)
            if len(found.rows) >= count:
                places = np.empty_like(ranking)
                places[ranking] = np.arange(len(ranking))
                return found.take(np.argsort(places[found.rows]))
            reach *= 4

    @cached_property
    def _by_authority(self) -> Rows:
        return np.argsort(-self._reader.authorities, kind="stable")

    @cached_property
    def _by_prior(self) -> Rows:
        return np.argsort(-self._reader.priors, kind="stable")
