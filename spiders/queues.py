"""The waiting addresses of each site, best first. Together they are one order, from which a busy site is skipped."""

import heapq
from collections.abc import Iterator

import numpy as np

from kesou.spiders.frontier import WAITING, Frontier, Numbers

# The negated priority, the address's number, and whether the site's next sorted address follows it into the heap.
Entry = tuple[float, int, bool]


class Queues:
    """Each site has a sorted array from the last full ranking, and a heap of what has changed since."""

    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self._sorted: dict[int, Iterator[tuple[np.float32, np.int32]]] = {}
        self._heaps: dict[int, list[Entry]] = {}
        self._heads: dict[int, Entry] = {}
        self._unsettled: set[int] = set()

    def rebuild(self, waiting: Numbers) -> None:
        sites, keys = self._frontier["site_number"][waiting], -self._frontier["priority"][waiting]
        order = np.lexsort((keys, sites))
        present, starts = np.unique(sites[order], return_index=True)
        runs = map(zip, np.split(keys[order], starts)[1:], np.split(waiting[order], starts)[1:])
        self._sorted = dict(zip(present.tolist(), runs, strict=True))
        self._heaps = {site: [] for site in self._sorted}
        self._heads, self._unsettled = {}, set(self._sorted)
        for site in self._sorted:
            self._advance(site)

    def push(self, numbers: Numbers) -> None:
        """Queue addresses that are new, or whose priority has changed."""
        sites, priorities = (self._frontier[name][numbers].tolist() for name in ("site_number", "priority"))
        for number, site, priority in zip(numbers.tolist(), sites, priorities, strict=True):
            heapq.heappush(self._heaps.setdefault(site, []), (-priority, number, False))
        self._unsettled.update(sites)

    def discard(self, number: int) -> None:
        """Call this when an address stops waiting."""
        self._unsettled.add(int(self._frontier["site_number"][number]))

    def heads(self) -> list[int]:
        """Each site's best address, the best of all first."""
        state, priority = self._frontier["state"], self._frontier["priority"]
        for site in self._unsettled:
            heap = self._heaps.get(site)
            while heap and (state[heap[0][1]] != WAITING or priority[heap[0][1]] != -heap[0][0]):
                if heapq.heappop(heap)[2]:
                    self._advance(site)
            if heap:
                self._heads[site] = heap[0]
            else:
                self._heads.pop(site, None)
        self._unsettled.clear()
        return [number for _, number, _ in sorted(self._heads.values())]

    def _advance(self, site: int) -> None:
        if entry := next(self._sorted[site], None):
            heapq.heappush(self._heaps[site], (float(entry[0]), int(entry[1]), True))
