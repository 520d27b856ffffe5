"""The built-in courses, and the counter-examples that they share."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from kesou.messages import Message
from kesou.storage.errors import KesouError

PACKS = Path(__file__).parents[1] / "packs"
COUNTER_EXAMPLES = PACKS / "_counter_examples"
LEVELS = ("junior", "senior")


@cache
def pack_titles() -> dict[str, str]:
    """Each pack's title is the heading of its README."""
    files = sorted(PACKS.glob("[!._]*/README.md"))
    return {file.parent.name: file.read_text("utf-8").partition("\n")[0].lstrip("# ") for file in files}


def is_pack(course: str | None) -> bool:
    return course in pack_titles()


def course_title(course: str) -> str:
    """A user's own course goes by the name of its folder."""
    return pack_titles().get(course, course)


def named_packs(names: Iterable[str]) -> list[str]:
    """A level stands for all of its packs."""
    packs = []
    for name in names:
        if not (is_pack(name) or name in LEVELS):
            raise KesouError(
                Message("There is no course pack {0}. The packs are {1}.", name, ", ".join([*LEVELS, *pack_titles()]))
            )
        packs += [pack for pack in pack_titles() if name in (pack, pack.partition("-")[0])]
    return packs
