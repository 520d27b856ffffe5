"""A worksheet names its problems by their ids, and holds none of their text: what leaves the library leaves it too."""

from datetime import date
from typing import Literal

import msgspec

from kesou.storage.reasons import Reason
from kesou.storage.wordings import Refusal

MAX_PROBLEMS = 200
MAX_PASSED = 100
MAX_MARKS, MAX_LINES = 150, 40

Answers = Literal["end", "each", "none"]


class Item(msgspec.Struct, frozen=True):
    """A problem, or several questions on one text."""

    ids: tuple[str, ...]
    marks: float | None = None  # for each; None: what is usual for its type
    lines: int | None = None  # of room to write in, after each; likewise


class Worksheet(msgspec.Struct, frozen=True):
    items: tuple[Item, ...] = ()
    title: str = ""
    day: date | None = None
    school_class: str = ""
    id: str = ""
    owner: str = ""  # an account; empty if there was none
    groups: tuple[str, ...] = ()  # with which it is shared
    passed: tuple[str, ...] = ()  # the last problems that she swapped for others

    def __post_init__(self) -> None:
        if len(self.ids) > MAX_PROBLEMS:
            raise Refusal(Reason.TOO_MANY_PROBLEMS.of(MAX_PROBLEMS))

    @property
    def ids(self) -> list[str]:
        return [each for item in self.items for each in item.ids]
