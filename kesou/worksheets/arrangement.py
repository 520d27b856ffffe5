"""A worksheet as it is printed: in sections by type, numbered from 1, with marks and room to write."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from kesou.search.results import StoredPage, StoredPassage, StoredRange
from kesou.transforms.text.problem_patterns import CHOICES, PLACE_FOR_ANSWER
from kesou.worksheets.model import Item, Worksheet
from kesou.worksheets.renumbering import old_numbers

Found = tuple[StoredPage, StoredPassage]
Lookup = Callable[[str], Found | None]  # by id, within a viewer's scope


class Usual(NamedTuple):
    marks: float  # for each number
    lines: int = 0


USUAL = {
    "单选题": Usual(4),
    "多选题": Usual(6),
    "判断题": Usual(2),
    "填空题": Usual(5),
    "实验题": Usual(8),
    "解答题": Usual(12, 8),
    "作文": Usual(40, 20),
}
OTHERWISE = Usual(3)
OPEN_QUESTION = Usual(3, 3)  # on a text, with neither options nor blanks


class Problem(NamedTuple):
    passage: StoredPassage
    number: int  # its first, if it has a range of blanks
    size: int  # how many numbers it has
    marks: float  # for each of them
    lines: int

    @property
    def last(self) -> int:
        return self.number + self.size - 1

    @property
    def label(self) -> str:
        return f"{self.number}-{self.last}" if self.size > 1 else str(self.number)


class Entry(NamedTuple):
    item: Item
    page: StoredPage
    problems: list[Problem]


class Section(NamedTuple):
    problem_type: str | None
    entries: list[Entry]

    @property
    def problems(self) -> list[Problem]:
        return [problem for entry in self.entries for problem in entry.problems]

    @property
    def marks(self) -> float:
        return sum(problem.marks * problem.size for problem in self.problems)


class Arrangement(NamedTuple):
    sections: list[Section]  # in the order in which their types first come
    missing: list[str]  # the ids whose source was edited, deleted or taken down

    @property
    def entries(self) -> list[Entry]:
        return [entry for section in self.sections for entry in section.entries]


def arrange(worksheet: Worksheet, lookup: Lookup) -> Arrangement:
    found = {each: own for each in worksheet.ids if (own := lookup(each))}
    by_type: dict[str | None, list[Item]] = {}
    for item in worksheet.items:
        if ids := [each for each in item.ids if each in found]:
            by_type.setdefault(found[ids[0]][1].problem_type, []).append(item)
    sections, number = [], 1
    for problem_type, items in by_type.items():
        entries = []
        for item in items:
            problems, present = [], [found[each] for each in item.ids if each in found]
            for page, passage in present:
                usual, count = _usual(page, passage), max(len(old_numbers(passage.label)), 1)
                marks = usual.marks if item.marks is None else item.marks
                problems.append(
                    Problem(passage, number, count, marks, usual.lines if item.lines is None else item.lines)
                )
                number += count
            entries.append(Entry(item, present[0][0], problems))
        sections.append(Section(problem_type, entries))
    return Arrangement(sections, [each for each in worksheet.ids if each not in found])


def with_problems(items: Iterable[Item], ids: Iterable[str], lookup: Lookup) -> list[Item]:
    """The items, and after them these problems. Questions on one text join one item, in their paper's order."""
    result = list(items)
    known = {each: own for item in result for each in item.ids if (own := lookup(each))}
    places = {_shared_text(known[each]): n for n, item in enumerate(result) for each in item.ids if each in known}
    for each in ids:
        if each in known or not (own := lookup(each)):
            continue
        known[each], text = own, _shared_text(own)
        if text and (place := places.get(text)) is not None:
            joined = sorted((*result[place].ids, each), key=lambda one: known[one][1].number if one in known else 0)
            result[place] = replace(result[place], ids=tuple(joined))
        else:
            places[text] = len(result)
            result.append(Item((each,)))
    return result


def group_of(found: Found) -> list[str]:
    """The ids of all the questions on a problem's text, or its own."""
    text = _shared_text(found)
    return [each.id for each in found[0].passages if _shared_text((found[0], each)) == text] if text else [found[1].id]


def _shared_text(found: Found) -> tuple[str, StoredRange] | None:
    return next(((found[0].url, part) for part in found[1].ranges if part.role == "context"), None)


def _usual(page: StoredPage, passage: StoredPassage) -> Usual:
    if passage.problem_type != "阅读理解":
        return USUAL.get(passage.problem_type or "", OTHERWISE)
    asked = passage.text_in(page.text, ("body",))
    return OTHERWISE if CHOICES.search(asked) or PLACE_FOR_ANSWER.search(asked) else OPEN_QUESTION
