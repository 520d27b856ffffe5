"""What is known of a link before it is fetched: its words, its parents, and how its like have turned out."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.spiders.frontier import Frontier, Numbers, Scores
from kesou.spiders.guide_words import MENTIONED, REPEATED, TITLED, GuideWords

# Whether each signal speaks for a link or against it. How loudly is for each crawl to learn.
SIGNALS = {
    "constant": 0,
    "mean word": 1,
    "best word": 1,
    "worst word": 1,
    "repeated words": 1,
    "title words": 1,
    "anchor": 1,
    "text around": 1,
    "parents": 1,
    "good parents": 1,
    "all parents": -1,  # what every page links to is a menu
    "endorsement": 1,
    "siblings": 1,
    "fetched siblings": 1,
    "neighbours": 1,
    "hubs": 1,
    "same look": 1,
    "same template": 1,
    "dead template": -1,
    "same site": 1,
    "detour": -1,
}
# What a page passes to each address that it links to.
_COUNT, _RELEVANCE, _SQUARED, _SHARE, _SIBLINGS, _EXPLORED, _HUB = range(7)


class _Groups:
    """How the fetched pages of each group turned out."""

    def __init__(self, groups: Numbers, outcomes: NDArray[Any]) -> None:
        # The last entry stands for every group that nothing was fetched from.
        size = int(groups.max(initial=0)) + 2
        self._gained, self._tried = np.bincount(groups, outcomes, size), np.bincount(groups, minlength=size)

    def mean(self, groups: Numbers, expected: Scores | float) -> Scores:
        """Drawn towards `expected` while a group's pages are few."""
        gained, tried = self._gained.take(groups, mode="clip"), self._tried.take(groups, mode="clip")
        return np.asarray((gained + 3 * expected) / (tried + 3))


class Evidence:
    """Sums over each address's parents. `add_parent` keeps them roughly right between calls of `recount`."""

    def __init__(self, frontier: Frontier, guide: GuideWords) -> None:
        self._frontier, self._guide = frontier, guide
        self.recount()

    def recount(self) -> None:
        frontier = self._frontier
        parents = np.fromiter(frontier.links, np.int32, len(frontier.links))
        starts = np.cumsum([0, *map(len, frontier.links.values())], dtype=np.int32)
        targets = np.concatenate([np.zeros(0, np.int32), *frontier.links.values()])
        self.parents = parents
        self.graph = csr_array((np.ones(len(targets), np.float32), targets, starts), (len(parents), len(frontier)))
        known = ~np.isnan(frontier["relevance"])
        relevance = np.nan_to_num(frontier["relevance"])
        # A menu's targets are every page's children, and say nothing of any one page.
        voice = known / np.maximum(frontier["inlinks"] / 10, 1).astype(np.float32)
        outcomes = self.graph @ (voice * relevance), self.graph @ voice
        self._sums = self.graph.T @ self._passed_on(parents, np.diff(starts), *outcomes)
        frontier["inlinks"][:] = self._sums[:, _COUNT]
        self._site, self._template, self._look = (
            _Groups(frontier[name][known], relevance[known]) for name in ("site_number", "shape_number", "form_number")
        )
        self._dead = _Groups(frontier["shape_number"][known], relevance[known] == 0)
        self._usual = float(relevance.sum() / (known.sum() + 1))
        surprise, heard = (_around(values, targets) for values in (voice * (relevance - self._usual), voice))
        self._neighbours = np.append(surprise / (heard + 1), 0)

    def add_parent(self, parent: int, targets: Numbers) -> None:
        nothing = np.zeros(1, np.float32)
        self._make_room()
        self._sums[targets] += self._passed_on(np.array([parent]), np.array([len(targets)]), nothing, nothing)

    def parents_relevance(self, numbers: Numbers) -> Scores:
        self._make_room()
        sums = self._sums[numbers]
        return np.asarray(sums[:, _RELEVANCE] / np.maximum(sums[:, _COUNT], 1))

    def signals(self, numbers: Numbers) -> Scores:
        """A row for each address, in the order of `SIGNALS`."""
        self._make_room()
        frontier, sums, words = self._frontier, self._sums[numbers].T, self._frontier["words"][numbers]
        mentioned, repeated, titled = (self._guide.weights(words, use) for use in (MENTIONED, REPEATED, TITLED))
        # The words that a site's addresses all share would water down the rest, were this the plain count.
        lengths = np.sqrt(np.count_nonzero(words, axis=1) + 1)
        site = self._site.mean(frontier["site_number"][numbers], self._usual)
        templates = frontier["shape_number"][numbers]
        signals = [
            np.ones(len(numbers)),
            mentioned.sum(axis=1) / lengths,
            mentioned.max(axis=1),
            np.minimum(mentioned.min(axis=1), 0),
            repeated.sum(axis=1) / lengths,
            titled.sum(axis=1) / lengths,
            frontier["likeness"][numbers],
            frontier["context"][numbers] / (frontier["mentions"][numbers] + 0.5),
            sums[_RELEVANCE] / (sums[_COUNT] + 0.5),
            np.log1p(np.minimum(sums[_SQUARED], 10)),
            np.log1p(np.minimum(sums[_COUNT], 20)),
            np.sqrt(np.minimum(sums[_SHARE], 1)),
            sums[_SIBLINGS] / (sums[_COUNT] + 0.5),
            sums[_EXPLORED] / (sums[_COUNT] + 0.5),
            self._neighbours.take(numbers, mode="clip"),
            sums[_HUB] / (sums[_COUNT] + 0.5),
            self._look.mean(frontier["form_number"][numbers], self._usual),
            self._template.mean(templates, site),
            self._dead.mean(templates, 0),
            site,
            np.minimum(frontier["detour"][numbers], 4) / 4,
        ]
        return np.array(signals, np.float32).T

    def _passed_on(self, parents: Numbers, degrees: Numbers, gained: Scores, tried: Scores) -> Scores:
        relevance = np.nan_to_num(self._frontier["relevance"][parents])
        siblings = (gained + 2 * relevance) / (tried + 2)
        passed = [np.ones(len(parents)), relevance, relevance**2, relevance / np.maximum(degrees, 1), siblings]
        return np.array([*passed, tried / (degrees + 5), self._frontier["hub"][parents]], np.float32).T

    def _make_room(self) -> None:
        if (missing := len(self._frontier) - len(self._sums)) > 0:
            self._sums = np.pad(self._sums, ((0, missing + len(self._sums) // 8), (0, 0)))


def _around(values: Scores, targets: Numbers) -> Scores:
    """For each address, the sum of the values of the links that stand just before and after those to it."""
    links = np.pad(values.take(targets), 2)
    sums = np.zeros_like(values)
    np.add.at(sums, targets, links[:-4] + links[1:-3] + links[3:-1] + links[4:])
    return sums
