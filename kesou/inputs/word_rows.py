"""The rows of a word list, whether it was typed or saved from a spreadsheet."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kesou.messages import Message
from kesou.storage.errors import KesouError
from kesou.user_files import HEADER_SEARCH_ROWS, read_text

NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)*(?:[eE][-+]?\d+)?")

_COLUMNS = {
    "word": r"words?|terms?|词|词语|词汇|单词|词条|术语|关键词|特征词|导向词|标准词|主词|stop ?words?|停用词",
    "synonym": r"(?:synonyms?|同义词|近义词|别名) ?\d*",
    "number": r"weight|freq|frequency|count|权重|权值|词频|频率|频次",
    "tag": r"tag|pos|词性",
    "chapter": r"chapter|章节?|单元",
    "other": r"no\.?|id|notes?|comments?|序号|编号|备注|说明",
}
# Alone on a line, these are a header wherever they are near the top; other names of the word column only on the first.
_NEVER_WORDS = "特征词|导向词|停用词|词条|stop ?words?"

_NOT_DATA = re.compile(r"total|合计|总计|[-=]+", re.IGNORECASE)

# One line may part its cells in several ways, which the csv module cannot follow.
_SEPARATOR = r"[\t,，;；]"
_CELL = re.compile(rf'(?: *"((?:[^"]|"")*)" *|(.*?))(?:{_SEPARATOR}|$)')
_ONE_PLAIN_CELL = re.compile('[^\t,，;；"\0]+')
# In a line whose cells are parted by something else, a comma between digits is part of a number.
_COMMA_IN_NUMBER = re.compile(r"([\s;][-+]?\d+),(?=\d+(?:[\s;]|$))")
_COMMENT = re.compile(r'^(?:"?#|```).*|\s#(?![A-Z/]+[!?0]|N/A).*')  # but #DIV/0! is a spreadsheet's error


class Row(NamedTuple):
    file: Path
    number: int
    text: str
    cells: list[str]  # never empty
    chapter: str | None = None

    @property
    def place(self) -> str:
        return Message("{0}, line {1}", self.file, self.number)


def read_word_rows(file: Path) -> Iterator[Row]:
    """The rows without comments. A header says what the columns are, and what stands above it is a title."""
    # A leading tab is an empty cell, so lines are not stripped on the left.
    numbered = enumerate(read_text(file).split("\n") if file.exists() else (), 1)
    lines = [(number, text) for number, line in numbered if (text := _COMMENT.sub("", line).rstrip())]
    header: list[str] = []
    for index, (_, line) in enumerate(lines[:HEADER_SEARCH_ROWS]):
        if header := _header(line, is_first=index == 0):
            lines = [row for row in lines[index:] if row[1] != line]
            break
    for number, line in lines:
        row = Row(file, number, line.strip("\t,，;； "), [])
        if line.count('"') % 2 and len(row.text) > 1:
            raise KesouError(
                Message("{0}: a quotation mark is not closed. Remove it, or the line break in the cell.", row.place)
            )
        cells, chapter = _by_header(row.place, line, header) if len(header) > 1 else (_cells(line), None)
        if words := [word for cell in cells for part in cell.split("、") if (word := part.strip())]:
            yield Row(file, number, row.text.strip('"'), words, chapter)


def _by_header(place: str, line: str, header: list[str]) -> tuple[list[str], str | None]:
    """A line's cells in the order of a typed line, and its chapter."""
    cells = _cells(line if re.search(_SEPARATOR, line) else "\t".join(line.split(maxsplit=len(header) - 1)))
    if not cells or _NOT_DATA.fullmatch(cells[0]):
        return [], None
    columns: dict[str, list[str]] = {name: [] for name in _COLUMNS}
    # Synonyms may run on past the last column that has a name.
    for name, cell in zip(header + header[-1:] * len(cells), cells, strict=False):
        columns[name] += [cell] if cell else []
    if not all(NUMBER.fullmatch(unicodedata.normalize("NFKC", cell)) for cell in columns["number"]):
        raise KesouError(
            Message(
                "{0}: “{1}” is not a number. Write one or leave the cell empty.", place, " ".join(columns["number"])
            )
        )
    words = columns["word"] + columns["synonym"]
    if columns["number"] and not words:
        raise KesouError(Message("{0}: there is a number but no word. Add the word or remove the row.", place))
    return words and words + columns["number"] + columns["tag"], next(iter(columns["chapter"]), None)


def _header(line: str, is_first: bool) -> list[str]:
    cells = _cells(line.lower())
    titles = [
        re.sub(r"\s*[(（].*", "", title) for title in (cells if len(cells) > 1 else line.lower().strip('" ').split())
    ]
    if re.fullmatch(_NEVER_WORDS, " ".join(titles).strip()):
        return ["word"]
    known = [next((name for name, form in _COLUMNS.items() if re.fullmatch(form, title)), None) for title in titles]
    columns = set(known) - {None}
    if columns & {"word", "synonym"} and (len(columns) > 1 or (is_first and len(list(filter(None, titles))) == 1)):
        return [column or "other" for column in known] if len(columns) > 1 else ["word"]
    return ["synonym"] if columns == {"synonym"} and None not in known else []


def _cells(line: str) -> list[str]:
    if _ONE_PLAIN_CELL.fullmatch(line):  # a base dictionary has hundreds of thousands of these
        return [line.strip()]
    line = _COMMA_IN_NUMBER.sub("\\1\0", line.replace("\0", ""))
    cells = [(quoted.replace('""', '"') or plain).replace("\0", ",").strip() for quoted, plain in _CELL.findall(line)]
    while cells and not cells[-1]:
        cells.pop()
    return cells
