"""The chapters that a workspace has, and finding the one that a person names."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from kesou.inputs.corrections import Chapter
from kesou.inputs.training_set import TrainingSet
from kesou.storage.errors import KesouError

NONE = ("none", "无")


def course_chapters(training_set: TrainingSet) -> dict[str, list[str]]:
    """The chapters that have samples or terms, by course, in the order that they were written."""
    taught = [(sample.course, sample.chapter) for sample in training_set.chapters]
    courses: dict[str, list[str]] = {}
    for course, chapter in dict.fromkeys([*taught, *((term.course, term.chapter) for term in training_set.terms)]):
        if course and chapter:
            courses.setdefault(course, []).append(chapter)
    return courses


def find_chapter(courses: Mapping[str, Sequence[str]], name: str) -> Chapter | None:
    """`name` is COURSE/CHAPTER, a chapter that only one course has, or none."""
    if name.lower() in NONE:
        return None
    known = {f"{course}/{chapter}": (course, chapter) for course in courses for chapter in courses[course]}
    if not known:
        raise KesouError("The workspace has no courses. Put sample documents in courses/COURSE/CHAPTER/.")
    matches = [name] if name in known else [full for full, (_, chapter) in known.items() if chapter == name]
    if len(matches) == 1:
        return known[matches[0]]
    if matches:
        raise KesouError(f"Several courses have a chapter {name}. Write {' or '.join(matches)}.")
    raise KesouError(f"There is no chapter {name!r}. The nearest: {', '.join(get_close_matches(name, known, 5, 0))}.")
