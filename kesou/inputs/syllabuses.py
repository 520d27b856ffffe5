"""A course's syllabus: a textbook's table of contents, as people type, paste or tabulate it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec

from kesou.messages import Message
from kesou.numerals import DIGITS, NUMERALS
from kesou.storage.errors import KesouError
from kesou.user_files import HEADER_SEARCH_ROWS, Row

MAX_CHAPTERS, MAX_HEADINGS = 200, 3000
MAX_NAME = 60  # a longer line is a remark

_COUNT = rf"[\d{NUMERALS}百零〇]+"
# The ways to number a heading, from the outermost in. A syllabus's chapters have the first of them that it uses.
_NUMBERINGS = {
    "volume": rf"(?:第 ?{_COUNT} ?(?:册|卷|学期)|(?:选择性)?[必选]修(?= ?(?:第|{_COUNT}|$))"
    rf"|[{DIGITS}]年级|[上下](?:册|学期))",
    "part": rf"第 ?{_COUNT} ?(?:部分|[编篇])|part \d+",
    "unit": rf"第 ?{_COUNT} ?[单單]元|(?:[单單]元|模块|主题) ?{_COUNT}|(?:unit|module) ?\d+",
    "chapter": rf"第 ?{_COUNT} ?章|(?:专题|项目) ?{_COUNT}|chapter ?\d+",
    "numeral": rf"[{NUMERALS}]+(?:[、.,)]| )",
    "lecture": rf"第 ?{_COUNT} ?[讲講]",
    "lesson": rf"第 ?{_COUNT} ?(?:[节節]|[课課](?![时時]))|(?:课题|任务) ?{_COUNT}|(?:lesson|section) ?\d+",
    "bracketed numeral": rf"\([{NUMERALS}]+\)",
    "number": r"§? ?\d{1,2}(?:[、,)]|\.(?!\d)| |(?=[一-鿿]))",
    "decimal": r"§? ?\d{1,2}[.-]\d{1,2}(?![.-]?\d)\.?",
    "second decimal": r"§? ?\d{1,2}(?:[.-]\d{1,2}){2,}\.?",
    "period": rf"第 ?{_COUNT} ?[课課][时時]",
    "bracketed number": r"\(\d{1,2}\)",
}
_RANKS = list(_NUMBERINGS)
_NUMBERED = re.compile("|".join(f"({form})" for form in _NUMBERINGS.values()), re.IGNORECASE)
_NEXT_SECTION = re.compile(r"(?<=[^\s*§.…])[\s;；]+(?=\d{1,2}[.．]\d{1,2}\s*[一-鿿])")
_BULLET = re.compile(r"(#*)[-+*•·●○◆◇■□▪>☆★※\s]*")
_PAGE_NUMBER = re.compile(
    r"(?:\s*[.…·‥⋯_—-]{2,}[\s.…·‥⋯_—-]*|\s*[…/]\s*|\s+|(?=\())"
    r"\(?(?:[Pp]\.? ?|第 ?)?\d{1,4}(?: ?[-~–] ?\d{1,4})? ?(?:页|课时)?\)?$|[\s.…·]+$"
)
# What every chapter of a textbook has, whatever it is about.
_APPARATUS = re.compile(
    r"(?:本章|全章|章末|单元)?(?:小结|总结|复习|回顾|整理|测试|检测|内容提要|引言|导语)"
    rf"(?:[与和](?:复习|思考|提升|总结))?(?:参考)?题?[\s\d.{NUMERALS}]*"
    rf"|(?:习题|练习)[\s\d.{NUMERALS}]*|目 *录|前 *言|后 *记|序言?"
    r"|总复习|参考答案|(?:table of )?contents|[合总]计|total"
    r"|(?:阅读与思考|阅读材料|探究与发现|观察与猜想|实验与探究|信息技术应用"
    r"|文献阅读|数学活动|课题学习|附 *录|部分中英文|索引).*",
    re.IGNORECASE,
)
_COLUMNS = {
    "chapter": r"章|章名称?|章标题|单元(?:名称)?|一级(?:标题|目录)|chapters?|units?",
    "section": r"小?节|节名称?|节标题|课|课题|二级(?:标题|目录)|sections?|lessons?",
    "heading": r"章节(?:名称)?|目录|标题|名称|(?:教学)?内容|知识点|三级(?:标题|目录)|titles?|names?|topics?|headings?",
    "other": r"序号|编号|章号|节号|页码?|课时数?|学时|周次|册|册次|教材|年级|学期|备注|说明"
    r"|no\.?|id|pages?|hours|notes?",
}
_TITLE = re.compile("目录|大纲|教材|教科书|教学计划|进度表|syllabus", re.IGNORECASE)
_NOTES = re.compile(r".*(?:说明|备注|注意事项|须知|记录)|notes?|read ?me|instructions?", re.IGNORECASE)
_SENTENCE = re.compile("[。！，]|^请|[:：].")
_ONLY_FIGURES = re.compile(r"[\W\d_]*")


class Heading(msgspec.Struct, frozen=True):
    course: str
    chapter: str
    section: str | None
    text: str  # the chapter's name, the section's, or that of something within the section


class _Line(NamedTuple):
    number: int
    indent: int
    rank: int | None  # its numbering's place in `_NUMBERINGS`
    label: str  # the numbering itself
    name: str


def parse_syllabus(file: Path, sheets: Iterable[Sequence[Row]]) -> list[Heading]:
    """A text is one sheet, with a cell a row. Numbering says what is a chapter; failing that, indents or columns do."""
    lines = [line for rows in sheets for line in _rejoined(_lines(rows))]
    if len(lines) > MAX_HEADINGS:
        raise KesouError(
            Message(
                "{0} has {1:,} headings. Keep at most {2:,}: chapters and sections.", file, len(lines), MAX_HEADINGS
            )
        )
    course, headings = file.parent.name, list[Heading]()
    for opening, *rest in _chapters(lines):
        if not opening.name:
            raise KesouError(
                Message(
                    "{0}, line {1}: {2} has no name. Write it on the same line.", file, opening.number, opening.label
                )
            )
        chapter, section, outermost = _path_safe(opening.name), None, None
        headings.append(Heading(course, chapter, None, chapter))
        numbered = any(line.rank is not None for line in rest)
        for line in (line for line in rest if line.name):
            depth = (line.rank or 0, 0) if numbered else (0, line.indent)
            if (line.rank is not None or not numbered) and (outermost is None or depth <= outermost):
                section, outermost = _path_safe(line.name), depth
            headings.append(Heading(course, chapter, section, line.name))
    count = len({heading.chapter for heading in headings})
    if not 0 < count <= MAX_CHAPTERS:
        raise KesouError(
            Message(
                "{0} has {1} chapters. Write from 1 to {2}, a line each, such as: 第一章 集合",
                file,
                count,
                MAX_CHAPTERS,
            )
        )
    return list(dict.fromkeys(headings))


def sheets_of_notes(sheets: Mapping[str, Sequence[Row]]) -> list[str]:
    """The names of the sheets that are less like an outline than another is."""
    likeness = {name: _outline_likeness(name, rows) for name, rows in sheets.items() if rows and len(sheets) > 1}
    return [name for name in likeness if likeness[name] < max(likeness.values())]


def _outline_likeness(name: str, rows: Sequence[Row]) -> int:
    """From 0, for a sheet that is named as notes or has only sentences, to 3, for one with a textbook's numbering."""
    headings = [line for line in _rejoined(_lines(rows)) if not _SENTENCE.search(line.name) or _is_textbook(line)]
    if _NOTES.fullmatch(name.strip()) or not headings:
        return 0
    if any(map(_is_textbook, headings)):
        return 3
    return 2 if len({(line.rank, line.indent) for line in headings}) > 1 else 1


def _is_textbook(line: _Line) -> bool:
    """Notes are numbered 1, 一 and (1) too, but not 第一章 or 1.1."""
    return bool(line.rank) and not _RANKS[line.rank or 0].endswith(("number", "numeral"))


def _path_safe(name: str) -> str:
    # A slash parts course, chapter and section.
    return name.replace("/", "／")


def _chapters(lines: list[_Line]) -> Iterator[list[_Line]]:
    """Each chapter's line, with those under it. A title, volumes and parts are left out."""
    ranks = Counter(_RANKS[line.rank] for line in lines if line.rank is not None)
    kinds = [kind for kind in _RANKS[1:] if kind in ranks and not ("chapter" in ranks and kind in ("part", "unit"))]
    lines = [line for line in lines if line.rank != 0]
    first = next((line for line in lines if kinds and line.rank == _RANKS.index(kinds[0])), None)
    plain = [line for line in lines if line.rank is None]
    # Chapters have no number where each run of numbers starts again, or further in, after a line that has none.
    openings = {
        a
        for a, b in pairwise(lines)
        if first and a.rank is None and b.rank == first.rank and (_is_first(b, first) or a.indent < b.indent)
    }
    if first and (first.rank or 0) > _RANKS.index("chapter") and len(openings) > ("decimal" not in kinds[0]):
        margin = max(line.indent for line in openings)
        if margin < first.indent:
            openings |= {line for line in plain if line.indent <= margin and line.number > min(openings).number}
    elif first:
        lines = [line for line in lines if line.rank is None or line.rank >= (first.rank or 0)]
        outer = [line for line in lines if line.rank == first.rank]
        # Word and Markdown number every level 1, 2, 3, and only the indents differ.
        nested = _RANKS[first.rank or 0] == "number" and any(
            b.indent > a.indent and _is_first(b, first) for a, b in pairwise(outer)
        )
        openings = {line for line in outer if not nested or line.indent <= first.indent}
        lines = [line._replace(rank=None) for line in lines] if nested else lines
        openings = {line._replace(rank=None) for line in openings} if nested else openings
    else:
        if len(lines) > 1 and (_TITLE.search(lines[0].name) or _is_title(lines)):
            lines = lines[1:]
        margin = min((line.indent for line in lines), default=0)
        openings = {line for line in lines if line.indent == margin}
    starts = [index for index, line in enumerate(lines) if line in openings]
    yield from (lines[start:end] for start, end in pairwise([*starts, len(lines)]))


def _is_first(line: _Line, like: _Line | None) -> bool:
    return bool(like and line.rank == like.rank and re.search(r"(?<![\d十])[1一](?!\d)\D*$", line.label))


def _is_title(lines: Sequence[_Line]) -> bool:
    """Whether the first line alone stands outside two further levels."""
    inner = {line.indent for line in lines[1:]}
    return len(inner) > 1 and lines[0].indent < min(inner)


def _lines(rows: Sequence[Row]) -> Iterator[_Line]:
    rows, columns = _below_header(rows)
    above: dict[int, str] = {}
    for number, cells in rows:
        pending = ""  # a number whose name is in the next cell
        for column, cell in enumerate(cells):
            kind = columns[column] if column < len(columns) else "other" if columns else None
            is_number = not _line(number, 0, f"{cell} x").name.removesuffix("x") and "序号" not in columns
            # A table repeats a chapter's name beside each of its sections.
            if (
                not cell.strip()
                or (kind == "other" and not is_number)
                or (len(cells) > 1 and above.get(column) == cell)
            ):
                continue
            above = {left: text for left, text in above.items() if left < column} | {column: cell}
            if is_number and len(cells) > 1:
                pending = "" if cell.isdigit() and (kind == "other" or not columns) else f"{cell} "
                continue
            (first, *rest), pending = _headings_in(number, column * 100, pending + cell), ""
            for line in (first, *rest):
                if kind == "section" or (kind == "chapter" and line is first):
                    line = line._replace(rank=_RANKS.index("lesson" if kind == "section" else kind))
                is_heading = len(line.name) <= MAX_NAME and not _APPARATUS.fullmatch(line.name)
                if is_heading and (line.label or not _ONLY_FIGURES.fullmatch(line.name)):
                    yield line


def _headings_in(number: int, indent: int, cell: str) -> list[_Line]:
    """Sections may stand in a row, or as a list after their chapter's name and a colon."""
    first, *rest = _NEXT_SECTION.split(cell)
    name, *listed = re.split("[:：]", first, maxsplit=1)
    head = _line(number, indent, name)
    if head.name and listed and len(sections := re.split("[、，,;；]", listed[0].rstrip("。"))) > 1:
        rest, first = [*sections, *rest], name
    head = _line(number, indent, first)
    return [head, *(_line(number, head.indent + (head.rank != _RANKS.index("decimal")), s.strip()) for s in rest)]


def _rejoined(lines: Iterable[_Line]) -> list[_Line]:
    """Text copied from a PDF often has a number on one line and its name on the next."""
    joined: list[_Line] = []
    for line in lines:
        last = joined[-1] if joined else None
        if last and last.rank and not last.name and line.rank is None:
            joined[-1] = last._replace(name=line.name)
        else:
            joined.append(line)
    return joined


def _below_header(rows: Sequence[Row]) -> tuple[Sequence[Row], list[str]]:
    """A table's rows without its title and header, and what each column holds."""
    for index, (_, cells) in enumerate(rows[:HEADER_SEARCH_ROWS]):
        titles = [re.sub(r"\s*[(（].*", "", cell.strip().lower()) for cell in cells]
        kinds = [next((kind for kind, form in _COLUMNS.items() if re.fullmatch(form, title)), "") for title in titles]
        if sum(map(bool, kinds)) > 1 and set(kinds) - {"", "other"}:
            # A chapter must come before its section, wherever its column is.
            order = list(range(len(kinds)))
            if "chapter" in kinds and {"section", "heading"} & set(kinds[: kinds.index("chapter")]):
                order.insert(0, order.pop(kinds.index("chapter")))
            body = ((number, [*own, *[""] * len(order)]) for number, own in rows[index:] if own != cells)
            return [(number, [own[c] for c in order]) for number, own in body], [kinds[c] or "other" for c in order]
    return rows, []


def _line(number: int, indent: int, typed: str) -> _Line:
    # Only the numbering is read in its normal form: a name keeps its punctuation, as its folder's name does.
    typed = re.sub(r"[\0\u200b\ufeff]|\*\*", "", typed.replace("\u3000", "  ").expandtabs(4)).rstrip()
    margin = _BULLET.match(typed)
    assert margin
    indent += len(margin[1]) - 7 if margin[1] else len(typed) - len(typed.lstrip())
    typed = " ".join(typed[margin.end() :].split())
    normal = "".join(_normal(character) for character in typed)
    numbered = _NUMBERED.match(normal + " ")
    start = numbered.end() if numbered else 0
    page = _PAGE_NUMBER.search(normal, start)
    name = typed[start : page.start() if page else None].strip(" :：、.．*_—-")
    return _Line(number, indent, (numbered.lastindex or 0) - 1 if numbered else None, normal[:start].strip(), name)


def _normal(character: str) -> str:
    folded = unicodedata.normalize("NFKC", character)
    return folded if len(folded) == 1 else character


def heading_name(typed: str) -> str:
    """Without its number."""
    return _path_safe(_line(0, 0, typed).name)


def chapter_name(typed: str, headings: Sequence[Heading]) -> str:
    """The syllabus's chapter that a folder or a table's cell names, with or without its number; else what was typed."""
    name = heading_name(typed)
    return name if any(heading.chapter == name for heading in headings) else typed
