"""The choices beside the results, each with its count and the link that turns it on or off."""

from datetime import date
from typing import NamedTuple

from kesou.search.engine import Engine
from kesou.search.results import FacetValue, Results
from kesou.search.web.links import search_link
from kesou.search.web.parameters import PageSearch
from kesou.search.web.syllabus import Syllabus, course_title, syllabus_of
from kesou.transforms.index.facets import FACETS

HEADINGS = {name: facet.heading for name, facet in FACETS.items()} | {"after": "发布时间"}
YEARS_BACK = (0, 1, 3)


class Choice(NamedTuple):
    label: str
    link: str
    is_chosen: bool
    pages: int | None = None


def facet_choices(engine: Engine, search: PageSearch, results: Results) -> dict[str, list[Choice]]:
    """The groups in which there is something to choose, by heading."""
    groups = {}
    for name, heading in HEADINGS.items():
        values = [each for each in _counted_values(engine, search, results, name) if each.value and each.count]
        if name == "chapter" and not search.q:
            values = _in_teaching_order(values, syllabus_of(engine))
        if values and (getattr(search, name) or any(each.count < results.total for each in values)):
            groups[heading] = [_choice(search, name, each.value, each.count) for each in values]
    return groups


def chosen_filters(search: PageSearch) -> list[Choice]:
    return [_choice(search, name, value) for name, value in search.filters().items()]


def _counted_values(engine: Engine, search: PageSearch, results: Results, name: str) -> list[FacetValue]:
    def searched_with(value: str) -> Results:
        return engine.search(search.q, limit=0, facets=not value, **search.filters(**{name: value}))

    if name == "after":
        years = (str(date.today().year - back) for back in YEARS_BACK)
        return [FacetValue(year, searched_with(year).total) for year in years]
    # Counted without its own filter, a group still offers the alternatives.
    return (searched_with("") if getattr(search, name) else results).facets.get(name, [])


def _choice(search: PageSearch, name: str, value: str, pages: int | None = None) -> Choice:
    is_chosen = getattr(search, name) == value
    changes = {name: None if is_chosen else value}
    if name == "course":
        changes["chapter"] = None
    return Choice(_label(name, value), search_link(search, **changes), is_chosen, pages)


def _label(name: str, value: str) -> str:
    match name:
        case "course":
            return course_title(value)
        case "chapter":
            return value.split("/", 1)[-1]
        case "filetype":
            return "网页" if value == "html" else value.upper()
        case "after" | "before":
            return f"{value} {'年' * value.isdecimal()}{'以来' if name == 'after' else '以前'}"
    return value


def _in_teaching_order(values: list[FacetValue], syllabus: Syllabus) -> list[FacetValue]:
    paths = (f"{course.name}/{chapter.name}" for course in syllabus.courses for chapter in course.chapters)
    places = {path: place for place, path in enumerate(paths)}
    return sorted(values, key=lambda each: places.get(each.value, len(places)))
