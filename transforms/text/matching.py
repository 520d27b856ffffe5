"""Segmentation by matching alone. Each method takes a run of characters and where dictionary words lie in it."""

from collections.abc import Callable, Mapping
from itertools import pairwise

# The start and end of every word of two or more characters, sorted.
Spans = list[tuple[int, int]]


def forward(run: str, spans: Spans) -> list[str]:
    """Take the longest word from the left, again and again."""
    longest = dict(spans)
    cuts = [0]
    while cuts[-1] < len(run):
        cuts.append(longest.get(cuts[-1], cuts[-1] + 1))
    return [run[start:end] for start, end in pairwise(cuts)]


def reverse(run: str, spans: Spans) -> list[str]:
    """Take the longest word from the right, where a Chinese phrase has its head."""
    return _walk_back(run, {end: start for start, end in reversed(spans)})


def bidirectional(run: str, spans: Spans) -> list[str]:
    """Of the two directions, the one with fewer words, then fewer single characters, then the reverse one."""
    cuts = reverse(run, spans), forward(run, spans)
    return min(cuts, key=lambda words: (len(words), sum(len(word) == 1 for word in words)))


def fewest(run: str, spans: Spans) -> list[str]:
    """The shortest path through the words. Ties go to fewer single characters, then to longer words at the end."""
    starts: dict[int, list[int]] = {}
    for start, end in spans:
        starts.setdefault(end, []).append(start)
    word_cost = len(run) + 1  # more than all the single characters together can add
    costs, best = [0], {}
    for end in range(1, len(run) + 1):
        cost, best[end] = min([(costs[-1] + 1, end - 1), *((costs[start], start) for start in starts.get(end, ()))])
        costs.append(cost + word_cost)
    return _walk_back(run, best)


def _walk_back(run: str, starts: Mapping[int, int]) -> list[str]:
    cuts = [len(run)]
    while cuts[-1]:
        cuts.append(starts.get(cuts[-1], cuts[-1] - 1))
    return [run[start:end] for start, end in pairwise(reversed(cuts))]


MATCHERS: Mapping[str, Callable[[str, Spans], list[str]]] = {
    method.__name__: method for method in (forward, reverse, bidirectional, fewest)
}
