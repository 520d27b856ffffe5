"""The crawl orders. Each gives the priorities of some waiting addresses; of equals, the first found goes first."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from kesou.settings import Strategy
from kesou.spiders.frontier import Numbers

if TYPE_CHECKING:
    from kesou.spiders.ranking import Ranking


def learned(ranking: "Ranking", numbers: Numbers) -> NDArray[Any]:
    return ranking.evidence.signals(numbers) @ ranking.scorer.weights()


def best_first(ranking: "Ranking", numbers: Numbers) -> NDArray[Any]:
    return ranking.evidence.parents_relevance(numbers)


def pagerank(ranking: "Ranking", numbers: Numbers) -> NDArray[Any]:
    return ranking.pagerank(numbers)


def breadth_first(ranking: "Ranking", numbers: Numbers) -> NDArray[Any]:
    return -ranking.frontier["depth"][numbers]


def depth_first(ranking: "Ranking", numbers: Numbers) -> NDArray[Any]:
    return ranking.frontier["depth"][numbers]


STRATEGIES: dict[Strategy, Callable[["Ranking", Numbers], NDArray[Any]]] = {
    "learned": learned,
    "best-first": best_first,
    "pagerank": pagerank,
    "breadth-first": breadth_first,
    "depth-first": depth_first,
}
