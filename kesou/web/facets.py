"""The choices beside the results. Each count is taken with the very search that its link makes."""

from collections import Counter
from datetime import date
from itertools import takewhile
from typing import NamedTuple

from kesou.inputs.packs import course_title
from kesou.search.engine import Engine
from kesou.search.results import FacetValue, Results
from kesou.search.syllabus import Syllabus, syllabus_of
from kesou.transforms.index.facets import FACETS
from kesou.transforms.text.school import DIFFICULTIES, PROBLEM_TYPES
from kesou.web.links import search_link
from kesou.web.parameters import PageSearch

HEADINGS = {name: facet.heading for name, facet in FACETS.items()} | {"after": "发布时间"}
YEARS_BACK = (0, 1, 3)
_ORDERS = {"problem_type": PROBLEM_TYPES, "difficulty": DIFFICULTIES}


class Choice(NamedTuple):
    label: str
    link: str  # which turns it on, or off if it is chosen
    is_chosen: bool
    results: int | None = None
    depth: int = 0  # of a folder


def facet_choices(
    engine: Engine, search: PageSearch, results: Results, had: frozenset[str] = frozenset()
) -> dict[str, list[Choice]]:
    """The groups in which there is something to choose, by heading."""
    groups = {}
    for name, heading in HEADINGS.items():
        chosen = getattr(search, name)
        if name == "section" and not (chosen or "chapter" in search.filters()):
            continue
        values = [each for each in _counted_values(engine, search, results, name, had) if each.value and each.count]
        if name == "folder":
            values = open_folders(values, chosen)
        elif name == "kind":
            values.sort(key=lambda each: each.value == "其他")
        elif name == "year":
            values.sort(key=lambda each: each.value, reverse=True)
        elif order := _ORDERS.get(name):
            values = [each for value in order for each in values if each.value == value]
        elif name == "section" or (name == "chapter" and not search.q):
            values = _in_teaching_order(values, syllabus_of(engine))
        if values and (chosen or any(each.count != results.total for each in values)):
            choices = [_choice(search, name, each.value, each.count) for each in values]
            groups[heading] = _told_apart(choices, values) if name == "chapter" else choices
    return groups


def chosen_filters(search: PageSearch) -> list[Choice]:
    chosen = search.filters() | ({"new_to": search.new_to} if search.new_to else {})
    return [_choice(search, name, value) for name, value in chosen.items()]


def class_choices(search: PageSearch, classes: list[str]) -> dict[str, list[Choice]]:
    return (
        {"班级": [_choice(search, "new_to", name) for name in classes]} if classes and search.unit == "problem" else {}
    )


def open_folders(folders: list[FacetValue], chosen: str = "") -> list[FacetValue]:
    """As a tree, in which the imported folders and those on the way to the chosen one are open."""
    parents = ((each, each.value.rpartition("/")[0]) for each in folders)
    shown = (each for each, parent in parents if "/" not in parent or f"{chosen}/".startswith(f"{parent}/"))
    return sorted(shown, key=lambda each: each.value.split("/"))


def _counted_values(
    engine: Engine, search: PageSearch, results: Results, name: str, had: frozenset[str]
) -> list[FacetValue]:
    def searched(other: PageSearch, facets: bool) -> Results:
        return engine.search(
            other.q, limit=0, sort=other.sort, unit=other.unit, facets=facets, leaving_out=had, **other.filters()
        )

    if name == "after":
        # The earliest year first: if it has no result, as on most drives, neither has a later one.
        years = (str(date.today().year - back) for back in reversed(YEARS_BACK))
        counted = (FacetValue(year, searched(_with(search, name, year), False).total) for year in years)
        return list(takewhile(lambda each: each.count, counted))[::-1]
    # Counted without its own filter, a group still offers the alternatives.
    without = _with(search, name, "")
    return (results if without.filters() == search.filters() else searched(without, True)).facets.get(name, [])


def _with(search: PageSearch, name: str, value: str) -> PageSearch:
    """Another course has other chapters, so what was chosen inside the facet goes."""
    inside = {facet.name: "" for facet in FACETS.values() if name in facet.within}
    return search.changed(**inside, **{name: value})


def _choice(search: PageSearch, name: str, value: str, results: int | None = None) -> Choice:
    is_chosen = getattr(search, name) == value
    link = search_link(_with(search, name, "" if is_chosen else value))
    depth = value.count("/") if name == "folder" else 0
    return Choice(_label(name, value), link, is_chosen, None if is_chosen else results, depth)


def _label(name: str, value: str) -> str:
    match name:
        case "course":
            return course_title(value)
        case "chapter" | "section" | "folder":
            return value.rpartition("/")[2]
        case "filetype":
            return "网页" if value == "html" else value.upper()
        case "new_to":
            return f"{value}没做过"
        case "has_answer":
            return {"true": "有答案", "false": "无答案"}.get(value, value)
        case "after" | "before":
            return f"{value} {'年' * value.isdecimal()}{'以来' if name == 'after' else '以前'}"
    return value


def _told_apart(choices: list[Choice], values: list[FacetValue]) -> list[Choice]:
    """Two courses may each have a chapter of one name."""
    uses = Counter(choice.label for choice in choices)
    return [
        choice._replace(label=f"{choice.label}（{course_title(each.value.partition('/')[0])}）")
        if uses[choice.label] > 1
        else choice
        for choice, each in zip(choices, values, strict=True)
    ]


def _in_teaching_order(values: list[FacetValue], syllabus: Syllabus) -> list[FacetValue]:
    paths = (
        f"{course.name}/{chapter.name}{below}"
        for course in syllabus.courses
        for chapter in course.chapters
        for below in ("", *(f"/{section.name}" for section in chapter.sections))
    )
    places = {path: place for place, path in enumerate(paths)}
    return sorted(values, key=lambda each: places.get(each.value, len(places)))
