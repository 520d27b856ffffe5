"""Keeping the frontier in the strategy's order as the crawl learns."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.settings import Strategy
from kesou.spiders.evidence import Evidence
from kesou.spiders.frontier import WAITING, Frontier, Numbers
from kesou.spiders.link_scorer import LinkScorer
from kesou.spiders.queues import Queues
from kesou.spiders.strategies import STRATEGIES
from kesou.transforms.links.pagerank import pagerank

# Pins: priorities above and below any that a strategy gives.
URGENT, SEED, REVISIT, LAST = 4e5, 3e5, 1e5, -2e5
# Each fetch pays for ranking this many links anew, so ranking takes the same share of the time at any size.
LINKS_PER_FETCH = 12_000
LINKS_PER_ADDRESS = 20
# As many as a run fetches by default.
CONTENDERS = 50_000
_RANKED_AT_ONCE = 5000
_SAMPLED = 500


class Ranking:
    def __init__(self, frontier: Frontier, scorer: LinkScorer, strategy: Strategy) -> None:
        self.frontier, self.scorer = frontier, scorer
        self.evidence = Evidence(frontier, scorer.guide)
        self.queues = Queues(frontier)
        self._strategy = STRATEGIES[strategy]
        self._pagerank: NDArray[np.float64] | None = None
        self._credit = self._turn = 0

    def rank_all(self, in_haste: bool = False) -> Numbers:
        """Score the waiting addresses by all that is known now; in haste, only the contenders. Returns them all."""
        self.evidence.recount()
        self._pagerank, self._credit = None, 0
        waiting = self.frontier.in_state(WAITING)
        self.scorer.standardise(self.evidence.signals(waiting[:: 1 + len(waiting) // _SAMPLED]))
        due = self._contenders(waiting) if in_haste else waiting
        for start in range(0, len(due), _RANKED_AT_ONCE):
            self._score(due[start : start + _RANKED_AT_ONCE])
        self.queues.rebuild(waiting)
        return waiting

    def rank(self, numbers: Numbers) -> None:
        if len(waiting := numbers[self.frontier["state"][numbers] == WAITING]):
            self._score(waiting)
            self.queues.push(waiting)

    def note_fetch(self) -> bool:
        """Returns whether it is time to rank everything."""
        self._credit += LINKS_PER_FETCH
        size = LINKS_PER_ADDRESS * (len(self.frontier) + len(self.frontier.links) + 5 * len(self.frontier.sites))
        return bool(self._credit >= self.evidence.graph.nnz + size)

    def pin(self, number: int, priority: float) -> None:
        """Queue an address, even one that was fetched before, at a fixed priority."""
        self.frontier.set_state(number, WAITING)
        self.frontier["pin"][number] = priority
        self.rank(np.array([number], np.int32))

    def pagerank(self, numbers: Numbers) -> NDArray[np.float64]:
        """As of the last full ranking; 0 for an address found since."""
        if self._pagerank is None:
            links = self.evidence.graph.tocoo()
            size = links.shape[1]
            graph = csr_array((links.data.astype(float), (self.evidence.parents[links.row], links.col)), (size, size))
            self._pagerank = np.append(pagerank(graph, np.ones(size) / size, 0.85) if links.nnz else [], 0)
        return self._pagerank.take(numbers, mode="clip")

    def _contenders(self, waiting: Numbers) -> Numbers:
        """The best addresses, and a share of the rest, so that each of those has its turn."""
        if len(waiting) <= CONTENDERS:
            return waiting
        self._turn += 1
        is_due = (waiting + self._turn) % (len(waiting) // CONTENDERS) == 0
        is_due[np.argpartition(self.frontier["priority"][waiting], -CONTENDERS)[-CONTENDERS:]] = True
        return np.compress(is_due, waiting)

    def _score(self, numbers: Numbers) -> None:
        pins = self.frontier["pin"][numbers]
        self.frontier["priority"][numbers] = np.where(np.isnan(pins), self._strategy(self, numbers), pins)
