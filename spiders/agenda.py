"""What a run starts with: its seeds, the links that earlier runs left, and the pages that are due for a revisit."""

import time
from collections.abc import Sequence

import numpy as np

from kesou.spiders.focus import Focus
from kesou.spiders.frontier import FAR, FETCHED, REFUSED, WAITING
from kesou.spiders.history import History
from kesou.spiders.ranking import LAST, REVISIT, SEED
from kesou.spiders.traps import TRAP
from kesou.transforms.reading.html.outlinks import Link
from kesou.transforms.urls import normalise_url

# While there are new links, revisits that nobody asked for get at most this share of the budget.
REVISIT_SHARE = 0.5


def draw_up(focus: Focus, history: History, seeds: Sequence[str], max_pages: int, refresh: bool) -> None:
    frontier = focus.frontier
    starts = _plant(focus, seeds)
    if refresh:
        # Imported pages too, and all of them if the frontier was deleted.
        strays = [url for url, visit in history.visits.items() if visit.key and url not in frontier.numbers]
        focus.offer([Link(url, "") for url in sorted(strays) if normalise_url(url) == url], -1, 1, 0)
    # The settings or robots.txt may have changed.
    for number, reason in list(frontier.reasons.items()):
        if not reason.startswith(TRAP):
            refusal = focus.refusal(number)
            state = FETCHED if number in frontier.links else WAITING
            if refusal != reason:
                frontier.set_state(number, REFUSED if refusal else state, refusal)
    _reconcile(focus, history)
    _plan_revisits(focus, history, max_pages, refresh)
    for number in starts:
        if frontier["state"][number] != REFUSED:
            # Every run looks at its seeds, but one that is not due waits until the links are used up.
            is_due = frontier["state"][number] == WAITING and not frontier["pin"][number] < 0
            frontier["pin"][number] = SEED if is_due else LAST
            frontier["state"][number] = WAITING


def _plant(focus: Focus, seeds: Sequence[str]) -> list[int]:
    """The seeds, and the addresses that they are known to lead to."""
    frontier = focus.frontier
    frontier["depth"][frontier["depth"] == 0] = 1
    starts = focus.offer([Link(seed, "") for seed in seeds], -1, 0, 0).tolist()
    for number in starts:
        if (target := int(frontier["forwards_to"][number])) >= 0 and target not in starts:
            focus.scope.widen(frontier.urls[target])
            frontier["depth"][target] = 0
            starts.append(target)
    return list(starts)


def _reconcile(focus: Focus, history: History) -> None:
    """The raw pages are the record. A kill can leave the frontier a step ahead of them."""
    frontier = focus.frontier
    for number in frontier.in_state(FETCHED).tolist():
        visit = history.visits.get(frontier.urls[number])
        if not (visit and visit.last_answered):
            frontier["was_fetched"][number] = False
            frontier.set_state(number, WAITING)
            if visit and visit.last_asked - visit.first_asked > 3600:
                # It has failed in more than one run, and must not keep the others from their turn.
                frontier["pin"][number] = LAST if frontier["depth"][number] else np.nan


def _plan_revisits(focus: Focus, history: History, max_pages: int, refresh: bool) -> None:
    frontier, now, due = focus.frontier, time.time(), []
    hubs = np.where(frontier["depth"] == 0, 1, frontier["hub"])
    for number in frontier.in_state(FETCHED).tolist():
        visit, hub = history.visits[frontier.urls[number]], float(hubs[number])
        # Sitemaps and feeds have no depth, and are read in every run anyway.
        if frontier["depth"][number] < FAR and (refresh or visit.due_at(hub) <= now):
            # Good hubs first, since they lead to what is new; but no page waits for ever behind them.
            due.append((not visit.is_alive, (visit.last_asked - now) * (1 + 10 * hub), number))
    ahead = len(due) if refresh else max(1, int(REVISIT_SHARE * max_pages))
    for place, (*_, number) in enumerate(sorted(due)):
        frontier["state"][number] = WAITING
        frontier["pin"][number] = (REVISIT if place < ahead else LAST) + REVISIT * (1 - place / len(due)) / 2
    if refresh:
        for url, visit in history.visits.items():
            if visit.key and (stored := frontier.numbers.get(url)) is not None and np.isnan(frontier["pin"][stored]):
                frontier["pin"][stored] = REVISIT
