"""The directory as a teacher expects it: courses by their titles, and chapters and sections in teaching order."""

import re
from contextlib import suppress
from weakref import WeakKeyDictionary

import msgspec

from kesou.inputs.packs import course_title
from kesou.inputs.word_lists import read_terms
from kesou.numerals import NUMERAL, value_of
from kesou.search.engine import Engine
from kesou.search.results import Chapter, Course
from kesou.storage.errors import KesouError
from kesou.storage.snapshots import Snapshot
from kesou.storage.workspace import Workspace

_ORDINAL = re.compile(rf"\d{{1,9}}|(?<=[第修]){NUMERAL}")


class OutlinedChapter(Chapter, frozen=True, omit_defaults=True):
    sections: list[Chapter] = msgspec.field(default_factory=list)


class TitledCourse(msgspec.Struct, frozen=True):
    name: str
    count: int
    chapters: list[OutlinedChapter]
    title: str


class Syllabus(msgspec.Struct, frozen=True):
    total: int  # all searchable pages, with or without a chapter
    courses: list[TitledCourse]


_known: WeakKeyDictionary[Engine, Syllabus] = WeakKeyDictionary()


def syllabus_of(engine: Engine) -> Syllabus:
    if engine not in _known:
        _known[engine] = _arrange(engine)
    return _known[engine]


class TeachingOrder:
    """Chapters follow their course's syllabus, else the headings of its terms.txt, else the numbers in their names."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        outline = snapshot.outline
        paths = msgspec.json.decode(outline.read_bytes(), type=list[str]) if outline.exists() else []
        # A list that someone is still editing must not take the page down. The next build reports it.
        with suppress(KesouError):
            paths += [f"{term.course}/{term.chapter}" for term in read_terms(workspace)]
        self.places = {path: place for place, path in enumerate(dict.fromkeys(paths))}

    def key(self, course: str, chapter: str) -> tuple[int, str]:
        return self.places.get(f"{course}/{chapter}", len(self.places)), _counted(chapter)


def _arrange(engine: Engine) -> Syllabus:
    order = TeachingOrder(engine.workspace, engine.snapshot)
    counts = {each.value: each.count for each in engine.search(limit=0, facets=True).facets["section"]}

    def outlined(course: str, chapter: Chapter) -> OutlinedChapter:
        above = f"{course}/{chapter.name}/"
        sections = [path for path in order.places if path in counts and path.startswith(above)]
        return OutlinedChapter(chapter.name, chapter.count, [Chapter(s[len(above) :], counts[s]) for s in sections])

    def arranged(course: Course) -> TitledCourse:
        ordered = sorted(course.chapters, key=lambda chapter: order.key(course.name, chapter.name))
        chapters = [outlined(course.name, chapter) for chapter in ordered]
        return TitledCourse(course.name, course.count, chapters, course_title(course.name))

    directory = engine.directory()
    return Syllabus(directory.total, list(map(arranged, directory.courses)))


def _counted(name: str) -> str:
    """A key that puts 第2章 before 第10章, and 第二章 before 第三章."""
    return _ORDINAL.sub(lambda number: f"{value_of(number[0]):09}", name)
