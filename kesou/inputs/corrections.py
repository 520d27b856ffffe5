"""corrections.csv: the chapters that people gave to pages and passages. They outrank the classifier."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain

import msgspec

from kesou.messages import Message
from kesou.storage.atomic import write_atomically
from kesou.storage.errors import KesouError
from kesou.storage.moves import Move, Relocation
from kesou.storage.workspace import Workspace
from kesou.user_files import read_table

Chapter = tuple[str, str]  # (course, chapter)

NONE = ("none", "无")

_REQUIRED = {"url": ("网址", "链接", "地址"), "course": ("课程",), "chapter": ("章节", "单元", "章")}
_OPTIONAL = {"note": ("备注", "说明"), "passage": ("片段",), "excerpt": ()}


class PassageCorrection(msgspec.Struct, frozen=True):
    url: str
    number: int
    chapters: tuple[Chapter, ...]
    excerpt: str = ""  # by which the passage is found again after its document is edited


def read_corrections(workspace: Workspace) -> dict[str, list[Chapter]]:
    """The chapters of each corrected URL or pattern, best first; an empty list means "none"."""
    return {url: chapters for (url, passage, _), chapters in _corrections(workspace).items() if not passage}


def read_passage_corrections(workspace: Workspace) -> list[PassageCorrection]:
    return [
        PassageCorrection(url, passage, tuple(chapters), excerpt)
        for (url, passage, excerpt), chapters in _corrections(workspace).items()
        if passage
    ]


def write_correction(
    workspace: Workspace,
    url: str,
    chapters: Sequence[Chapter],
    passage: int | None = None,
    excerpt: str = "",
    by: str = "",
) -> None:
    """Replace the rows of that page or passage. The user's own columns are kept."""
    place = {"url": url, "passage": str(passage or ""), "excerpt": excerpt} | ({"by": by} if by else {})
    with editing_corrections(workspace) as records:
        # Another text under the same number is a passage that has moved since.
        same = {(url, place["passage"], excerpt), (url, place["passage"], "")}
        records[:] = [row for row in records if (row["url"], row["passage"], row["excerpt"]) not in same]
        records += [place | {"course": course, "chapter": chapter} for course, chapter in chapters or [("", "none")]]


def move_corrections(workspace: Workspace, moves: Iterable[Move], folders: Mapping[str, str]) -> None:
    """Give the rows of moved files and folders their new addresses, so that what takes an old one inherits nothing."""
    files, patterns = Relocation(moves, {}), Relocation((), folders)
    if files or patterns:
        # The next build names the fault in the file, and finds moved files by their redirects.
        with suppress(KesouError), editing_corrections(workspace) as records:
            for record in records:
                record["url"] = (patterns if "*" in record["url"] else files).of(record["url"]) or record["url"]


@contextmanager
def editing_corrections(workspace: Workspace) -> Iterator[list[dict[str, str]]]:
    from filelock import FileLock

    workspace.data.mkdir(exist_ok=True)
    with FileLock(workspace.data / "corrections.lock"):
        before = _records(workspace)
        yield (records := list(map(dict, before)))
        if records != before:
            text = io.StringIO()
            table = csv.DictWriter(text, list(dict.fromkeys(chain(_REQUIRED, _OPTIONAL, *before, *records))))
            table.writeheader()
            table.writerows(records)
            # The BOM makes Excel read it as UTF-8.
            write_atomically(workspace.root / "corrections.csv", text.getvalue().encode("utf-8-sig"))


def _corrections(workspace: Workspace) -> dict[tuple[str, int, str], list[Chapter]]:
    corrections: dict[tuple[str, int, str], list[Chapter]] = {}
    for record in _records(workspace):
        chapters = corrections.setdefault((record["url"], int(record["passage"] or 0), record["excerpt"]), [])
        chapter = (record["course"], record["chapter"])
        if record["chapter"].lower() not in NONE and chapter not in chapters:
            chapters.append(chapter)
    return corrections


def _records(workspace: Workspace) -> list[dict[str, str]]:
    file = workspace.root / "corrections.csv"
    if not file.exists():
        return []
    records = read_table(file, _REQUIRED, _OPTIONAL, with_others=True)
    for number, record in records:
        if not (record["url"] and record["chapter"] and (record["course"] or record["chapter"].lower() in NONE)):
            raise KesouError(
                Message("{0}, line {1}: give a URL, then a course and a chapter, or the chapter none.", file, number)
            )
        record["passage"] = record["passage"].removesuffix(".0")
        record["excerpt"] = record["excerpt"] if record["passage"] else ""
        if record["passage"] and not (record["passage"].isdecimal() and int(record["passage"])):
            raise KesouError(
                Message("{0}, line {1}: a passage is its number, from 1. Leave it empty for the page.", file, number)
            )
    return [record for _, record in records]
