"""corrections.csv: the chapters that people gave to pages. They outrank the classifier."""

import csv
import io
from collections.abc import Sequence

from kesou.storage.atomic import write_atomically
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace
from kesou.user_files import read_table

Chapter = tuple[str, str]  # (course, chapter)

_NONE = ("none", "无")


def read_corrections(workspace: Workspace) -> dict[str, list[Chapter]]:
    """Each corrected URL's chapters, best first; an empty list means "none"."""
    corrections: dict[str, list[Chapter]] = {}
    for record in _records(workspace):
        chapters = corrections.setdefault(record["url"], [])
        chapter = (record["course"], record["chapter"])
        if record["chapter"].lower() not in _NONE and chapter not in chapters:
            chapters.append(chapter)
    return corrections


def write_correction(workspace: Workspace, url: str, chapters: Sequence[Chapter]) -> None:
    from filelock import FileLock

    workspace.data.mkdir(exist_ok=True)
    with FileLock(workspace.data / "corrections.lock"):
        kept = [list(record.values()) for record in _records(workspace) if record["url"] != url]
        added = [[url, *chapter, ""] for chapter in chapters or [("", "none")]]
        text = io.StringIO()
        csv.writer(text).writerows([["url", "course", "chapter", "note"], *kept, *added])
        # The BOM makes Excel read it as UTF-8.
        write_atomically(workspace.root / "corrections.csv", text.getvalue().encode("utf-8-sig"))


def _records(workspace: Workspace) -> list[dict[str, str]]:
    file = workspace.root / "corrections.csv"
    if not file.exists():
        return []
    columns = {"url": ("网址", "链接", "地址"), "course": ("课程",), "chapter": ("章节", "单元", "章")}
    records = read_table(file, columns, {"note": ("备注", "说明")})
    for number, record in records:
        if not (record["url"] and record["chapter"] and (record["course"] or record["chapter"].lower() in _NONE)):
            raise KesouError(f"{file}, line {number}: give a URL, then a course and a chapter, or the chapter none.")
    return [record for _, record in records]
