"""corrections.csv: the chapters that people gave to pages and passages. They outrank the classifier."""

import csv
import io
from collections.abc import Sequence

from kesou.storage.atomic import write_atomically
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace
from kesou.user_files import read_table

Chapter = tuple[str, str]  # (course, chapter)

NONE = ("none", "无")


def read_corrections(workspace: Workspace) -> dict[str, list[Chapter]]:
    """The chapters of each corrected URL or pattern, best first; an empty list means "none"."""
    return {url: chapters for (url, passage), chapters in _corrections(workspace).items() if not passage}


def read_passage_corrections(workspace: Workspace) -> dict[tuple[str, int], list[Chapter]]:
    return {place: chapters for place, chapters in _corrections(workspace).items() if place[1]}


def write_correction(workspace: Workspace, url: str, chapters: Sequence[Chapter], passage: int | None = None) -> None:
    from filelock import FileLock

    workspace.data.mkdir(exist_ok=True)
    with FileLock(workspace.data / "corrections.lock"):
        place = (url, str(passage or ""))
        kept = [list(row.values()) for row in _records(workspace) if (row["url"], row["passage"]) != place]
        added = [[url, *chapter, "", place[1]] for chapter in chapters or [("", "none")]]
        text = io.StringIO()
        csv.writer(text).writerows([["url", "course", "chapter", "note", "passage"], *kept, *added])
        # The BOM makes Excel read it as UTF-8.
        write_atomically(workspace.root / "corrections.csv", text.getvalue().encode("utf-8-sig"))


def _corrections(workspace: Workspace) -> dict[tuple[str, int], list[Chapter]]:
    corrections: dict[tuple[str, int], list[Chapter]] = {}
    for record in _records(workspace):
        chapters = corrections.setdefault((record["url"], int(record["passage"] or 0)), [])
        chapter = (record["course"], record["chapter"])
        if record["chapter"].lower() not in NONE and chapter not in chapters:
            chapters.append(chapter)
    return corrections


def _records(workspace: Workspace) -> list[dict[str, str]]:
    file = workspace.root / "corrections.csv"
    if not file.exists():
        return []
    columns = {"url": ("网址", "链接", "地址"), "course": ("课程",), "chapter": ("章节", "单元", "章")}
    records = read_table(file, columns, {"note": ("备注", "说明"), "passage": ("片段",)})
    for number, record in records:
        if not (record["url"] and record["chapter"] and (record["course"] or record["chapter"].lower() in NONE)):
            raise KesouError(f"{file}, line {number}: give a URL, then a course and a chapter, or the chapter none.")
        record["passage"] = record["passage"].removesuffix(".0")
        if record["passage"] and not (record["passage"].isdecimal() and int(record["passage"])):
            raise KesouError(f"{file}, line {number}: a passage is its number, from 1. Leave it empty for the page.")
    return [record for _, record in records]
