"""Anchor text: what other pages call a page."""

from collections import Counter, defaultdict

import numpy as np

from kesou.transforms.page_links import Links, is_telling

MAX_ANCHORS = 8


class AnchorTexts:
    def __init__(self) -> None:
        self._counts: defaultdict[int, Counter[str]] = defaultdict(Counter)

    def add(self, links: Links) -> None:
        texts = links.anchors.dictionary.to_pylist()
        pairs = links.targets * len(texts) + np.asarray(links.anchors.indices)
        for pair, count in zip(*(part.tolist() for part in np.unique(pairs, return_counts=True)), strict=True):
            target, text = divmod(pair, len(texts))
            self._counts[target][texts[text]] += count

    def of(self, row: int) -> str | None:
        """A page's commonest texts, in an order that does not shift with their counts, which would reindex it."""
        commonest = sorted((-count, text) for text, count in self._counts.get(row, {}).items() if is_telling(text))
        return "\n".join(sorted(text for _, text in commonest[:MAX_ANCHORS])) or None
