"""One page of the matches, by relevance, date or authority, each with its best passage."""

from typing import NamedTuple

import numpy as np

from kesou.search.retriever.collection import NOTHING, Collection, Found, Rows, Scores, all_of, any_of
from kesou.search.retriever.retrieval import WINDOW, Matches, Retriever
from kesou.transforms.index.layout import NUMBER_BITS

SORTS = ("relevance", "date", "authority")
PRIOR_WEIGHT = 0.2  # the most that a prior adds, as a share of the text's score
PASSAGES_PER_DOCUMENT = 3  # that are fetched at first, in search of each document's best
FETCH_ALL = 2000
MAX_PAPERS = 20  # named for one problem

Place = tuple[int, int]  # a document's row, and a passage's number


class Ranked(NamedTuple):
    row: int
    passage: int
    score: float
    stored: bytes  # its document's record
    explanation: dict[str, float] | None
    also_in: list[Place]


class Ranker:
    def __init__(self, retriever: Retriever) -> None:
        self._retriever = retriever
        self._table, self._documents, self._passages = retriever.table, retriever.documents, retriever.passages

    def page(self, matches: Matches, sort: str, offset: int, limit: int, explain: bool = False) -> list[Ranked]:
        if (end := min(offset + limit, matches.size)) <= offset:
            return []
        best_passages: dict[int, tuple[int, float]] = {}
        if matches.unit == "problem":
            found = self._distinct(matches, sort, end)
        else:
            found = self._first(matches, sort, end, best_passages)
        found = found.take(np.arange(offset, min(end, len(found.rows))))
        if not (rows := found.rows.tolist()):
            return []
        if matches.collection.of_passages:
            numbers, records = self._passages.column("number", found.addresses).tolist(), self.stored(rows)
        else:
            self._find_best_passages(matches, [row for row in rows if row not in best_passages], best_passages, True)
            numbers = [best_passages.get(row, (1, 0))[0] for row in rows]
            records = list(map(self._documents.stored, found.addresses))
        places = list(zip(rows, numbers, strict=True))
        parts = self._parts(matches, places, explain) if explain or sort != "relevance" else []
        scores = [sum(each.values()) for each in parts] or found.scores.tolist()
        rounded = [{name: round(part, 4) for name, part in each.items() if part} for each in parts]
        explanations = rounded if explain else [None] * len(rows)
        also_in = self._also_in(found, places) if matches.unit == "problem" else [[] for _ in rows]
        return list(map(Ranked, rows, numbers, scores, records, explanations, also_in))

    def stored(self, rows: list[int]) -> list[bytes]:
        if not rows:
            return []
        found, _ = self._documents.search(self._documents.among(rows), len(rows), scored=False)
        records = dict(zip(found.rows.tolist(), map(self._documents.stored, found.addresses), strict=True))
        return [records[row] for row in rows]

    def best_documents(self, matches: Matches, count: int) -> dict[int, float]:
        """The first documents' rows, with their scores or, when a chapter is browsed, how well they fit it."""
        if matches.scoring[self._documents]:
            found, _ = self._documents.search(matches.scoring[self._documents].of(matches.query), count)
            return dict(zip(found.rows.tolist(), found.scores.tolist(), strict=True))
        found = self._first(matches, "relevance", count, {}).take(np.arange(min(count, matches.size)))
        fits = self._table.fits(matches.chapters, self._documents.keys(found))
        return dict(zip(found.rows.tolist(), fits.tolist(), strict=True))

    def all_documents(self, matches: Matches) -> list[int]:
        return list(self._documents.search(matches.query, matches.size, scored=False)[0].rows.tolist())

    def _first(self, matches: Matches, sort: str, count: int, best_passages: dict[int, tuple[int, float]]) -> Found:
        """At least the first `count` matches. Asking for more never changes their order."""
        collection, table = matches.collection, self._table
        if sort == "relevance" and matches.scoring[collection]:
            head = self._reranked(matches, best_passages)
            if count <= WINDOW:
                return head
            query = matches.scoring[collection].of(matches.query)
            return head.followed_by(collection.search(query, count - WINDOW, WINDOW)[0])
        if sort == "relevance" and matches.chapters:
            found, _ = collection.search(matches.query, matches.size, scored=False)
            keys = collection.keys(found)
            return found.take(np.lexsort((keys, -table.priors[found.rows], -table.fits(matches.chapters, keys))))
        values = {"relevance": table.priors, "date": table.days, "authority": table.authorities}[sort]
        return self._in_order(matches, np.argsort(-values, kind="stable"), count)

    def _reranked(self, matches: Matches, best_passages: dict[int, tuple[int, float]]) -> Found:
        # The window has a fixed size, so that pages of results neither overlap nor skip.
        best = matches.best
        if matches.collection.of_passages:
            other = self._scores(matches, self._documents, best.rows)
        else:
            self._find_best_passages(matches, best.rows.tolist(), best_passages)
            other = np.array([best_passages.get(row, (1, 0))[1] for row in best.rows.tolist()])
        scores = (best.scores + other) * (1 + PRIOR_WEIGHT * self._table.priors[best.rows])
        return best._replace(scores=scores).take(np.lexsort((matches.collection.keys(best), -scores)))

    def _find_best_passages(
        self, matches: Matches, rows: list[int], best: dict[int, tuple[int, float]], of_all: bool = False
    ) -> None:
        """Note each document's best passage and its score. Unless `of_all`, those with only weak ones are left out."""
        passages, scoring = self._passages, matches.scoring[self._passages]
        if rows and not scoring and matches.chapters:
            filed = any_of(passages.term("chapter", chapter) for chapter in matches.chapters)
            found, _ = passages.search(all_of([passages.among(rows), filed]), FETCH_ALL, scored=False)
            for key in sorted(passages.keys(found).tolist(), reverse=True):
                best[key >> NUMBER_BITS] = key % (1 << NUMBER_BITS), 0
        while rows and scoring:
            limit = PASSAGES_PER_DOCUMENT * len(rows)
            found, _ = passages.search(scoring.of_few(passages.among(rows)), limit)
            numbers = passages.column("number", found.addresses)
            order = np.lexsort((-numbers, found.scores))  # each document's best comes last
            places = zip(np.where(found.scores, numbers, 1)[order].tolist(), found.scores[order].tolist(), strict=True)
            best.update(zip(found.rows[order].tolist(), places, strict=True))
            rows = [row for row in rows if row not in best] if of_all and len(found.rows) == limit else []

    def _scores(self, matches: Matches, collection: Collection, rows: Rows) -> Scores:
        found, _ = collection.search(matches.scoring[collection].of_few(collection.among(rows)), len(rows))
        score_of = dict(zip(found.rows.tolist(), found.scores.tolist(), strict=True))
        return np.array([score_of[row] for row in rows.tolist()])

    def _parts(self, matches: Matches, places: list[Place], by_name: bool) -> list[dict[str, float]]:
        """For each hit, the parts that add up to its score."""
        documents, passages = self._documents, self._passages
        keys = [row << NUMBER_BITS | number for row, number in places]
        chosen = {
            documents: (documents.among([row for row, _ in places]), [row << NUMBER_BITS for row, _ in places]),
            passages: (any_of(map(self._retriever.passage, keys)), keys),
        }
        parts: list[dict[str, float]] = [{} for _ in places]
        for collection, (entries, own_keys) in chosen.items():
            scoring = matches.scoring[collection]
            for name in scoring.parts() if by_name else [None] * bool(scoring):
                found, _ = collection.search(scoring.of(entries, name), len(places))
                score_of = dict(zip(collection.keys(found).tolist(), found.scores.tolist(), strict=True))
                for each, key in zip(parts, own_keys, strict=True):
                    each[name or "text"] = each.get(name or "text", 0) + score_of.get(key, 0)
        for each, (row, _) in zip(parts, places, strict=True):
            each["prior"] = sum(each.values()) * PRIOR_WEIGHT * self._table.priors.item(row)
        return parts

    def _in_order(self, matches: Matches, ranking: Rows, count: int) -> Found:
        """At least the first `count` matches in an order of the documents that tantivy does not know."""
        collection = matches.collection
        # Fetching every match is slow when there are many, but then the first few are near the top of the ranking.
        reach = 2 * count * len(ranking) // max(matches.size, 1) + WINDOW
        while True:
            fetch_all = matches.size <= FETCH_ALL or reach >= len(ranking)
            query = matches.query if fetch_all else all_of([matches.query, collection.among(ranking[:reach])])
            found, _ = collection.search(query, matches.size, scored=False)
            if fetch_all or len(found.rows) >= count:
                places = np.empty_like(ranking)
                places[ranking] = np.arange(len(ranking))
                return found.take(np.lexsort((collection.keys(found), places[found.rows])))
            reach *= 4

    def _distinct(self, matches: Matches, sort: str, count: int) -> Found:
        """The first `count` problems, each at its first occurrence."""
        reach, found = count, NOTHING
        while len(found.rows) < count and reach < 4 * matches.size:
            reach *= 4
            every = self._first(matches, sort, min(reach // 2, matches.size), {})
            firsts = np.unique(self._passages.column("problem", every.addresses), return_index=True)[1]
            found = every.take(np.sort(firsts))
        return found

    def _also_in(self, found: Found, places: list[Place]) -> list[list[Place]]:
        passages, others = self._passages, []
        for problem, place in zip(passages.column("problem", found.addresses).tolist(), places, strict=True):
            same, _ = passages.search(self._retriever.problems([problem]), MAX_PAPERS + 1, scored=False)
            every = (divmod(key, 1 << NUMBER_BITS) for key in sorted(passages.keys(same).tolist()))
            others.append([other for other in every if other != place][:MAX_PAPERS])
        return others
