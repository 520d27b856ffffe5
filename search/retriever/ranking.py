"""One page of the matches, by relevance, date or authority: one of each group of copies, with its best passage."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from kesou.search.retriever.retrieval import Matches, Scored
from kesou.search.retriever.scope import Scope, Scores
from kesou.search.retriever.scoring import WEIGHTS
from kesou.storage.arrays import Array
from kesou.transforms.index.layout import Rows

SORTS = ("relevance", "date", "authority")
MAX_PAPERS = 20  # named for one problem
# A problem is best taken from Word, then from other typed text, then from a PDF. All else is a picture.
_FORMATS = (("docx", "doc", "wps", "rtf"), ("html", "pptx", "ppt", "xlsx", "xls", "tex", "md", "txt", "epub"), ("pdf",))


class Ranked(NamedTuple):
    passage: int  # in the index
    score: float
    explanation: dict[str, float] | None
    also_in: list[int]  # passages


class Ranker:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._index = scope, scope.index

    def page(self, matches: Matches, sort: str, offset: int, limit: int, explain: bool = False) -> list[Ranked]:
        if (end := min(offset + limit, matches.total)) <= offset:
            return []
        scored = matches.score(matches.found) if matches.score else None
        shown, best = (each[offset:].tolist() for each in self._first(matches, scored, sort, end))
        filed = self._scope.passages.with_any("chapter", matches.chapters) if matches.chapters and not scored else None

        def passage_of(entry: int) -> int:
            if matches.collection.of_passages:
                return entry
            start, stop = self._index.first_passages.item(entry), self._index.first_passages.item(entry + 1)
            worth = scored.of_passages if scored else filed
            return start + (0 if worth is None else int(worth[start:stop].argmax()))

        return [
            Ranked(
                passage_of(entry),
                scored.totals.item(scoring) if scored else 0.0,
                (self._explanation(scored, passage_of(scoring)) if scored else {}) if explain else None,
                self._also_in(matches, entry) if matches.unit == "problem" else [],
            )
            for entry, scoring in zip(shown, best, strict=True)
        ]

    def best_pages(self, matches: Matches, count: int) -> dict[int, float]:
        """The first pages' rows, with their scores or, when a chapter is browsed, how well they fit it."""
        scored = matches.score(matches.found) if matches.score else None
        shown, best = self._first(matches, scored, "relevance", count)
        scores = scored.totals if scored else matches.collection.fits(matches.chapters)
        return dict(zip(shown.tolist(), scores[best].tolist(), strict=True))

    def _first(self, matches: Matches, scored: Scored | None, sort: str, count: int) -> tuple[Rows, Rows]:
        """For each of the first results, the entry to show, and the one whose score it has."""
        index, collection = self._index, matches.collection
        if scored:
            worth: Array = scored.totals
        else:
            worth = collection.fits(matches.chapters) if matches.chapters else index.priors.take(collection.rows)
        shown, best = self._one_of_each(matches, worth)
        if sort == "relevance":
            keys = worth.take(best)
        else:
            keys = (index.days if sort == "date" else index.authorities).take(collection.rows.take(shown))
        if len(keys) > count:
            chosen = (keys >= np.partition(keys, -count)[-count]).nonzero()[0]
            shown, best, keys = shown.take(chosen), best.take(chosen), keys.take(chosen)
        priors = index.priors.take(collection.rows.take(shown)) * (sort == "relevance")
        order = np.lexsort((collection.places.take(shown), -priors, -keys))[:count]
        return shown.take(order), best.take(order)

    def _one_of_each(self, matches: Matches, worth: Scores) -> tuple[Rows, Rows]:
        """For each result, the preferred copy of its best entry, and that entry."""
        groups, places = matches.groups, matches.collection.places
        found = matches.found.nonzero()[0]
        if not len(shared := found[(is_shared := groups.is_shared.take(found))]):
            return found, found
        alone, keys = found[~is_shared], (-worth.take(shared), places.take(shared))
        best = _firsts(shared, groups.results.take(shared), *keys)
        preferred = _firsts(shared, groups.copies.take(shared), *self._preferences(matches, shared), *keys)
        shown = preferred.take(groups.copies.take(preferred).searchsorted(groups.copies.take(best)))
        return np.concatenate([alone, shown]), np.concatenate([alone, best])

    def _preferences(self, matches: Matches, entries: Rows) -> list[Array]:
        """What decides among copies, the least first: a problem's usefulness, else how much of the query each holds."""
        index, rows = self._index, matches.collection.rows.take(entries)
        if matches.unit != "problem":
            return [-matches.closeness.take(entries).astype(np.intp), index.copy_ranks.take(rows)]
        filetypes, codes = index.columns["pages"]["filetype"]
        formats = [next((n for n, own in enumerate(_FORMATS) if each in own), len(_FORMATS)) for each in filetypes]
        lacks = (~index.arrays["passages.is_whole"].take(entries), ~self._scope.has_answer.take(entries))
        return [*lacks, np.take(formats, codes.take(rows)), ~self._scope.is_leading.take(rows)]

    def _explanation(self, scored: Scored, passage: int) -> dict[str, float]:
        """The parts that add up to the score."""
        row, parts = self._index.owners.item(passage), defaultdict[str, float](float)
        for name, score in (*scored.pages.parts_of(row), *scored.passages.parts_of(passage)):
            parts[name] += score
        parts["prior"] = sum(parts.values()) * WEIGHTS.prior * self._index.priors.item(row)
        return {name: round(score, 4) for name, score in parts.items() if score}

    def _also_in(self, matches: Matches, passage: int) -> list[int]:
        """The same problem elsewhere, once for a paper and its copies."""
        passages, index = self._scope.passages, self._index
        if not matches.groups.is_shared[passage]:
            return []
        same = np.flatnonzero((matches.groups.copies == matches.groups.copies[passage]) & passages.visible)
        places = index.groups["passage"].copies
        same = same[places.take(same) != places[passage]]
        same = _firsts(same, places.take(same), index.copy_ranks.take(index.owners.take(same)))
        return list(same.take(passages.places.take(same).argsort())[:MAX_PAPERS].tolist())


def _firsts(entries: Rows, groups: Rows, *keys: Array) -> Rows:
    """Each group's first entry by these keys, in the order of the groups."""
    order = np.lexsort((*reversed(keys), groups))
    ordered, is_first = groups.take(order), np.ones(len(order), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return entries.take(order[is_first])
