"""The changes that a teacher makes to a worksheet. An item is named by one of its ids, which outlasts reordering."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from kesou.transforms.text.school import PROBLEM_TYPES
from kesou.worksheets.arrangement import Lookup, arrange, with_problems
from kesou.worksheets.model import MAX_PASSED, Item, Worksheet


def added(worksheet: Worksheet, ids: Iterable[str], lookup: Lookup) -> Worksheet:
    """Types come in the order in which a paper has them, and each problem after the others of its type."""

    def rank(item: Item) -> int:
        problem_type = found[1].problem_type if (found := lookup(item.ids[0])) else None
        return PROBLEM_TYPES.index(problem_type) if problem_type in PROBLEM_TYPES else len(PROBLEM_TYPES)

    return replace(worksheet, items=tuple(sorted(with_problems(worksheet.items, ids, lookup), key=rank)))


def removed(worksheet: Worksheet, ids: Collection[str]) -> Worksheet:
    items = (replace(item, ids=tuple(each for each in item.ids if each not in ids)) for item in worksheet.items)
    return replace(worksheet, items=tuple(item for item in items if item.ids))


def moved(worksheet: Worksheet, one: str, step: int, lookup: Lookup) -> Worksheet:
    """Up or down, within its section."""
    items = list(worksheet.items)
    for section in arrange(worksheet, lookup).sections:
        places = [items.index(entry.item) for entry in section.entries]
        for here, place in enumerate(places):
            if one in items[place].ids and 0 <= here + step < len(places):
                items[place], items[places[here + step]] = items[places[here + step]], items[place]
                return replace(worksheet, items=tuple(items))
    return worksheet


def with_room(worksheet: Worksheet, ids: Collection[str], marks: float | None, lines: int | None) -> Worksheet:
    """What is None stays."""
    given = {name: value for name, value in {"marks": marks, "lines": lines}.items() if value is not None}
    items = (item if set(item.ids).isdisjoint(ids) else replace(item, **given) for item in worksheet.items)
    return replace(worksheet, items=tuple(items))


def swapped(worksheet: Worksheet, one: str, others: list[str]) -> Worksheet:
    """The new problem takes the place and the marks of the old, which is not offered again."""
    if not set(others).isdisjoint(worksheet.ids):
        return worksheet
    items = tuple(replace(item, ids=tuple(others)) if one in item.ids else item for item in worksheet.items)
    return replace(worksheet, items=items, passed=(*worksheet.passed, one)[-MAX_PASSED:])
