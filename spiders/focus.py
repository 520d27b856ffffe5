"""Focused crawling: learning from each fetched page, and adding its links to the frontier with their scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kesou.settings import Crawl
from kesou.spiders.frontier import BUSY, FETCHED, LINK_WORDS, REFUSED, WAITING, Frontier, Numbers, Scores
from kesou.spiders.link_scorer import LinkScorer
from kesou.spiders.page_scorer import PageScorer
from kesou.spiders.ranking import Ranking
from kesou.spiders.scope import TRAPPED, Scope, Trap, Traps
from kesou.storage.reasons import Reason
from kesou.transforms.reading.document import Document, Link


@dataclass(frozen=True)
class FocusRules:
    """How much is read of the links to an address, and when a detour through off-topic pages is pruned."""

    max_readings: int = 12  # later links to an address seldom say anything new, and a menu has thousands
    max_context_characters: int = 100_000  # of a page, in which the text around its links is looked for
    list_detour: float = 0.5  # a list leads to other pages, so it counts for less than an off-topic article
    promising: float = 0.5  # a link's likeness to the topic, or a word's weight, that outweighs any detour


FOCUS = FocusRules()


class Focus:
    def __init__(self, frontier: Frontier, scorer: LinkScorer, pages: PageScorer, scope: Scope, crawl: Crawl) -> None:
        self.frontier, self.pages, self.scope = frontier, pages, scope
        before, now = scorer.samples, self.pages.samples
        if before is not None and now - before:
            # What was off the old topic may be on the new one.
            frontier.clear_detours()
        if before is not None and before != now and 2 * len(before & now) < max(len(before), 1):
            # Most of the samples have been replaced, so what was learned is about another topic.
            scorer = LinkScorer()
        scorer.samples = now
        self.pages.prime(scorer.guide)
        self.scorer = scorer
        self.ranking = Ranking(frontier, scorer, crawl.strategy)
        self._tunnel = crawl.tunnel if pages.filters else None
        self._traps = Traps()
        self._predictions: dict[int, Scores] = {}
        self._unpredicted: list[int] = []

    def refusal(self, number: int) -> str | None:
        """Why an address that has reached the head of its queue is not to be fetched."""
        frontier = self.frontier
        if reason := self._scope_refusal(number):
            return reason
        if self._tunnel is None or frontier["detour"][number] <= self._tunnel or frontier["was_fetched"][number]:
            return None
        if (
            max(frontier["likeness"][number], self.scorer.guide.weights(frontier["words"][number]).max())
            >= FOCUS.promising
        ):
            return None
        return Reason.PRUNED.of(self._tunnel)

    def refuse(self, number: int, reason: str) -> None:
        self.frontier.set_state(number, REFUSED, reason)
        self.ranking.queues.discard(number)

    def take(self, number: int) -> None:
        """Note that an address is being fetched."""
        if np.isnan(self.frontier["pin"][number]):
            self._unpredicted.append(number)
        self.frontier.set_state(number, BUSY)
        self.ranking.queues.discard(number)

    def settle(self, number: int, relevance: float | None = None) -> None:
        """Note that an address has been fetched and, if that is known, how good it was."""
        self.frontier.set_state(number, FETCHED)
        self._predict(number)
        features = self._predictions.pop(number, None)
        if relevance is not None:
            self.frontier.set_relevance(number, relevance)
            if features is not None:
                self.scorer.learn(features, relevance)

    def read(self, number: int, document: Document) -> bool:
        """Learn from a page and queue its links. Returns whether it is on the topic."""
        frontier = self.frontier
        self._predict(number)
        score = self.pages.score(frontier.urls[number], document, self.scorer.guide)
        if len(score.words) and np.isnan(frontier["relevance"][number]):
            self.scorer.guide.learn(score.words, score.relevance)
        self.settle(number, score.relevance)
        step = FOCUS.list_detour if document.state == "list_page" else 1
        detour = 0 if score.is_on_topic else frontier["detour"][number] + step
        trap = self._traps.inspect(frontier.urls[number], document) if frontier["depth"][number] else None
        self._note_offers(number, document)
        targets = self.offer(document.links, number, frontier["depth"][number] + 1, detour, document.text, trap)
        if number not in frontier.links:
            self.ranking.features.add_parent(number, targets)
        frontier.set_links(number, targets)
        self.ranking.rank(targets)
        return score.is_on_topic and document.state is None

    def forward(self, number: int, url: str) -> int:
        """Let the address that a page redirects to stand in its place. Returns its number."""
        frontier = self.frontier
        depth, link = frontier["depth"][number], Link(url, frontier.anchors[number].decode())
        target = int(self.offer([link], number, depth, frontier["detour"][number])[0])
        frontier.set_redirect(number, target)
        if frontier["is_attachment"][number]:
            self._admit_attachment(target)
        self._predict(number)
        if number in self._predictions:
            self._predictions[target] = self._predictions.pop(number)
        self.settle(number)
        return target

    def offer(
        self, links: Sequence[Link], parent: int, depth: int, detour: float, text: str = "", trap: Trap | None = None
    ) -> Numbers:
        """Put links in the frontier, with what they say of their targets. The caller ranks them."""
        frontier, first_new = self.frontier, len(self.frontier)
        targets = np.array([frontier.add(link.target, parent, link.anchor) for link in links], np.int32)
        is_nearer = frontier.reach(targets, depth, detour)
        for row in np.flatnonzero((targets >= first_new) | (frontier["state"][targets] == REFUSED)).tolist():
            number, link = int(targets[row]), links[row]
            was_trapped = frontier.reasons.get(number) in TRAPPED
            if number >= first_new or is_nearer[row] or was_trapped:
                is_trapped = trap and (number >= first_new or was_trapped) and trap[1](link)
                reason = self._scope_refusal(number)
                reason = reason or (trap[0] if trap and is_trapped else None)
                frontier.set_state(number, REFUSED if reason else WAITING, reason)
        is_unread = (frontier["state"][targets] == WAITING) & (frontier["inlinks"][targets] <= FOCUS.max_readings)
        if rows := np.flatnonzero(is_unread & ~frontier["was_fetched"][targets]).tolist():
            self._read_links([links[row] for row in rows], targets[rows], text[: FOCUS.max_context_characters])
        return targets

    def _note_offers(self, number: int, document: Document) -> None:
        """Queue a page's attachments and pagers, to which other rules apply than to its other links."""
        if not (document.attachments or document.pagers) or document.state == "error_page":
            return
        frontier, links = self.frontier, {link.target: link for link in document.links}
        depth, detour, pagers = frontier["depth"][number], frontier["detour"][number], set(document.pagers)
        # The next page of a list is no further from the seeds than this one, and no trap while it lists new pages.
        if any(url not in frontier.numbers for url in links.keys() - pagers):
            self.offer([links[url] for url in document.pagers if url in links], number, max(depth, 1), detour)
        files = [links[url] for url in document.attachments if url in links]
        for target in self.offer(files, number, depth + 1, detour + 1).tolist():
            self._admit_attachment(target)

    def _admit_attachment(self, number: int) -> None:
        frontier = self.frontier
        was_refused = frontier["state"][number] == REFUSED and self._scope_refusal(number)
        frontier.mark_attachment(number)
        if was_refused and not self._scope_refusal(number):
            frontier.set_state(number, WAITING)

    def _scope_refusal(self, number: int) -> str | None:
        frontier = self.frontier
        return self.scope.refusal(frontier.urls[number], frontier["depth"][number], frontier["is_attachment"][number])

    def _predict(self, number: int) -> None:
        """Keep an address's features from before its page is known. All in flight are computed together."""
        if number in self._unpredicted:
            features = self.ranking.features.matrix(np.array(self._unpredicted))
            self._predictions.update(zip(self._unpredicted, features, strict=True))
            self._unpredicted.clear()

    def _read_links(self, links: list[Link], numbers: Numbers, text: str) -> None:
        frontier, pages = self.frontier, self.pages
        words = frontier["words"][numbers].tolist()
        for row, link in enumerate(links):
            anchor = pages.words(link.anchor)
            known = list(filter(None, words[row])) or [*anchor[: LINK_WORDS - 3], *pages.address_words(link.target)]
            words[row] = [*dict.fromkeys([*known, *anchor]), *[0] * LINK_WORDS][:LINK_WORDS]
        frontier.add_anchors(numbers, words, [pages.anchor_similarity(link.anchor) for link in links])

        for number, link in zip(numbers.tolist(), links, strict=True):
            if context := pages.context(text, link.anchor):
                frontier.add_context(number, *context)
