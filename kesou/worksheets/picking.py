"""Picking for a teacher: problems of some chapters and types, and another problem like one that she has."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice, zip_longest

from kesou.search.engine import Engine
from kesou.search.results import Hit
from kesou.storage.reasons import Reason
from kesou.worksheets.arrangement import arrange, group_of
from kesou.worksheets.excerpts import shortfalls
from kesou.worksheets.model import Item, Worksheet

CANDIDATES = 100  # of each chapter and type
SIMILAR = 40


class Picker:
    """It offers what can be shown whole, each with its group, and nothing that asks the same as one of `had`."""

    def __init__(self, engine: Engine, had: frozenset[str]) -> None:
        self._engine, self._had, self._lookup = engine, had, cache(engine.passage)

    def fill(self, chapters: Sequence[str], counts: Mapping[str, int], with_answers: bool) -> list[Item]:
        """Up to so many of each type. Chapters take turns, and so do their sections."""
        picked: list[Item] = []
        sections: list[str | None] = []
        for problem_type, count in counts.items():
            candidates = (self._candidates(chapter, problem_type, with_answers) for chapter in chapters)
            in_turn = _in_turn([list(_by_section(hits, sections)) for hits in candidates])
            chosen = list(islice(self._whole(in_turn), count))
            picked += (item for _, item in chosen)
            sections += (hit.section for hit, _ in chosen)
        return picked

    def alternative(self, passage_id: str) -> Item | None:
        """The most similar problem of the same type, with an answer if there is such."""
        if not (found := self._lookup(passage_id)):
            return None
        page, passage = found
        hits = self._engine.similar(page.url, SIMILAR, passage.number).hits
        taken = set(self._engine.wordings(self._had).values())
        wordings = self._engine.wordings(frozenset(hit.id for hit in hits))
        fresh = [hit for hit in hits if hit.problem_type == passage.problem_type and wordings[hit.id] not in taken]
        return next((item for _, item in self._whole(sorted(fresh, key=lambda hit: not hit.answer))), None)

    def _candidates(self, chapter: str, problem_type: str, with_answers: bool) -> list[Hit]:
        """Those whose first chapter it is: the filter also finds problems that only touch on it."""
        hits = self._engine.search(
            unit="problem",
            limit=CANDIDATES,
            leaving_out=self._had,
            chapter=chapter,
            problem_type=problem_type,
            has_answer=with_answers or None,
        ).hits
        return [hit for hit in hits if chapter in (hit.chapter, f"{hit.course}/{hit.chapter}")]

    def _whole(self, hits: Iterable[Hit]) -> Iterator[tuple[Hit, Item]]:
        seen: set[str] = set()
        for hit in hits:
            if hit.id not in seen and (found := self._lookup(hit.id)):
                seen.update((item := Item(tuple(group_of(found)))).ids)
                (entry,) = arrange(Worksheet((item,)), self._lookup).entries
                if {Reason.NOT_WHOLE, Reason.DOUBTFUL_CUT}.isdisjoint(shortfalls(self._engine, entry)):
                    yield hit, item


def _by_section(hits: list[Hit], earlier: list[str | None]) -> Iterator[Hit]:
    sections = defaultdict(list)
    for hit in hits:
        sections[hit.section].append(hit)
    return _in_turn([sections[name] for name in sorted(sections, key=earlier.count)])


def _in_turn(lists: list[list[Hit]]) -> Iterator[Hit]:
    return filter(None, chain.from_iterable(zip_longest(*lists)))
