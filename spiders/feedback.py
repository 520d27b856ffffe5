"""After a build: what the classifier and HITS found re-scores the addresses that are still waiting."""

from dataclasses import dataclass

import numpy as np

from kesou.storage.frontier import frontier_parts
from kesou.storage.parts import read_part
from kesou.storage.snapshots import Snapshot
from kesou.storage.workspace import Workspace


@dataclass(frozen=True)
class Relevances:
    """The build reads whole pages and attachments, with every sample, so these replace the spider's estimates."""

    in_a_chapter: float = 0.9  # at least
    indexed: float = 0.5  # at least
    dropped: float = 0.1  # at most


RELEVANCES = Relevances()

_WORTHLESS = ("off_topic", "error_page", "empty", "gone", "unreadable")


def rescore(workspace: Workspace, snapshot: Snapshot) -> int:
    """Returns how many waiting addresses were scored."""
    if not frontier_parts(workspace).files():
        return 0
    from kesou.spiders.frontier import Frontier
    from kesou.spiders.link_scorer import LinkScorer
    from kesou.spiders.ranking import Ranking

    frontier = Frontier.load(workspace)
    catalog = read_part(snapshot.catalog, ["url", "state", "chapter", "hub"]).to_pydict()
    numbers = np.array([frontier.numbers.get(url, -1) for url in catalog["url"]], np.int32)
    states, is_known = np.array(catalog["state"], object), numbers >= 0
    in_chapter = np.array([chapter is not None for chapter in catalog["chapter"]], bool) & (states == "indexed")
    is_worthless = np.isin(states, _WORTHLESS)

    relevance = frontier["relevance"]
    filed, dropped = numbers[is_known & in_chapter], numbers[is_known & is_worthless]
    # With the filter off every page is indexed, which says nothing of it.
    kept = numbers[is_known & (states == "indexed") & (states == "off_topic").any()]
    frontier.set_relevance(kept, np.fmax(relevance[kept], RELEVANCES.indexed))
    frontier.set_relevance(filed, np.fmax(relevance[filed], RELEVANCES.in_a_chapter))
    frontier.set_relevance(dropped, np.fmin(relevance[dropped], RELEVANCES.dropped))
    hubs = np.nan_to_num(np.array(catalog["hub"], float))
    frontier.set_hubs(numbers[is_known], np.sqrt(hubs / (hubs.max(initial=0) or 1))[is_known])
    # The links of a page that proved to be on the topic are no detour, even if they were pruned.
    for number in np.union1d(kept, filed).tolist():
        if number in frontier.links:
            frontier.clear_detours(frontier.links[number])

    waiting = Ranking(frontier, LinkScorer.load(workspace), workspace.settings.crawl.strategy).rank_all()
    frontier.save(workspace)
    return len(waiting)
