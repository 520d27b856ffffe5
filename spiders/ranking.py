"""Keeping the frontier in the strategy's order as the crawl learns."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.settings import Strategy
from kesou.spiders.frontier import WAITING, Frontier, Numbers, Queues
from kesou.spiders.link_scorer import LinkFeatures, LinkScorer
from kesou.transforms.links.pagerank import pagerank

# Pins: priorities above and below any that a strategy gives.
URGENT, SEED, REVISIT, LAST = 4e5, 3e5, 1e5, -2e5
# Everything is ranked again after one fetch for this many links, so ranking's share of the time is constant.
LINKS_PER_FETCH = 12_000
LINKS_PER_ADDRESS = 20
# As many as a run fetches by default.
CANDIDATES = 50_000
_RANKED_AT_ONCE = 5000
_SAMPLED = 500


class Ranking:
    def __init__(self, frontier: Frontier, scorer: LinkScorer, strategy: Strategy) -> None:
        self.frontier, self.scorer = frontier, scorer
        self.features = LinkFeatures(frontier, scorer.guide)
        self.queues = Queues(frontier)
        self._strategy = STRATEGIES[strategy]
        self._pagerank: NDArray[np.float64] | None = None
        self._credit = self._turn = 0

    def rank_all(self, partly: bool = False) -> Numbers:
        """Score the waiting addresses by all that is known now; if `partly`, only the best. Returns them all."""
        self.features.recount()
        self._pagerank, self._credit = None, 0
        waiting = self.frontier.in_state(WAITING)
        self.scorer.standardise(self.features.matrix(waiting[:: 1 + len(waiting) // _SAMPLED]))
        due = self._candidates(waiting) if partly else waiting
        for start in range(0, len(due), _RANKED_AT_ONCE):
            self._score(due[start : start + _RANKED_AT_ONCE])
        self.queues.rebuild(waiting)
        return waiting

    def rank(self, numbers: Numbers) -> None:
        if len(waiting := numbers[self.frontier["state"][numbers] == WAITING]):
            self._score(waiting)
            self.queues.push(waiting)

    def note_fetch(self) -> None:
        self._credit += LINKS_PER_FETCH

    def is_stale(self) -> bool:
        """Whether it is time to rank everything."""
        size = LINKS_PER_ADDRESS * (len(self.frontier) + len(self.frontier.links) + 5 * len(self.frontier.sites))
        return bool(self._credit >= self.features.graph.nnz + size)

    def pin(self, number: int, priority: float) -> None:
        self.frontier.pin(number, priority)
        self.rank(np.array([number], np.int32))

    def pagerank(self, numbers: Numbers) -> NDArray[np.float64]:
        """As of the last full ranking; 0 for an address found since."""
        if self._pagerank is None:
            links = self.features.graph.tocoo()
            size = links.shape[1]
            graph = csr_array((links.data.astype(float), (self.features.parents[links.row], links.col)), (size, size))
            self._pagerank = np.append(pagerank(graph, np.ones(size) / size, 0.85) if links.nnz else [], np.float64(0))
        return self._pagerank.take(numbers, mode="clip")

    def _candidates(self, waiting: Numbers) -> Numbers:
        """The best addresses, and a share of the rest, so that each of those has its turn."""
        if len(waiting) <= CANDIDATES:
            return waiting
        self._turn += 1
        is_due = (waiting + self._turn) % (len(waiting) // CANDIDATES) == 0
        is_due[np.argpartition(self.frontier["priority"][waiting], -CANDIDATES)[-CANDIDATES:]] = True
        return np.compress(is_due, waiting)

    def _score(self, numbers: Numbers) -> None:
        self.frontier.set_priorities(numbers, self._strategy(self, numbers))


# Each gives the priorities of some waiting addresses. Of equals, the first found goes first.
STRATEGIES: dict[Strategy, Callable[[Ranking, Numbers], NDArray[Any]]] = {
    "learned": lambda ranking, numbers: ranking.features.matrix(numbers) @ ranking.scorer.weights(),
    "best-first": lambda ranking, numbers: ranking.features.parents_relevance(numbers),
    "pagerank": Ranking.pagerank,
    "breadth-first": lambda ranking, numbers: -ranking.frontier["depth"][numbers],
    "depth-first": lambda ranking, numbers: ranking.frontier["depth"][numbers],
}
