"""Picking for a teacher: problems of some chapters and types, and another problem like one that she has."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest

from kesou.search.engine import Engine
from kesou.search.results import Hit
from kesou.worksheets.arrangement import Found

CANDIDATES = 100  # of each chapter and type
SIMILAR = 40

Fit = Callable[[Hit], bool]  # whether it can be shown whole


def fill(
    engine: Engine,
    chapters: Sequence[str],
    counts: Mapping[str, int],
    had: frozenset[str],
    with_answers: bool,
    is_fit: Fit,
) -> dict[str, list[Hit]]:
    """Up to so many of each type, but none that asks what one of `had` does. Chapters and their sections take turns."""
    picked: dict[str, list[Hit]] = {}
    for problem_type, count in counts.items():
        asked = {"problem_type": problem_type, "has_answer": with_answers or None}
        by_chapter = (
            engine.search(unit="problem", chapter=chapter, limit=CANDIDATES, leaving_out=had, **asked).hits  # type: ignore[arg-type]
            for chapter in chapters
        )
        earlier = [hit.section for hits in picked.values() for hit in hits]
        in_turn = _in_turn([list(_by_section(hits, earlier)) for hits in by_chapter])
        picked[problem_type] = list(islice(filter(is_fit, {hit.id: hit for hit in in_turn}.values()), count))
    return picked


def alternative(engine: Engine, found: Found, had: frozenset[str], is_fit: Fit) -> Hit | None:
    """The most similar problem of the same type, with an answer if there is such."""
    page, passage = found
    taken = set(engine.wordings(had).values())
    hits = engine.similar(page.url, SIMILAR, passage.number).hits
    wordings = engine.wordings(frozenset(hit.id for hit in hits))
    fresh = [hit for hit in hits if hit.problem_type == passage.problem_type and wordings[hit.id] not in taken]
    return next(filter(is_fit, sorted(fresh, key=lambda hit: not hit.answer)), None)


def _by_section(hits: list[Hit], earlier: list[str | None]) -> Iterator[Hit]:
    sections = defaultdict(list)
    for hit in hits:
        sections[hit.section].append(hit)
    return _in_turn([sections[name] for name in sorted(sections, key=earlier.count)])


def _in_turn(lists: list[list[Hit]]) -> Iterator[Hit]:
    return filter(None, chain.from_iterable(zip_longest(*lists)))
