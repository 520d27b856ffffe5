"""The facets. One declaration gives the index field, the operator, the option, the parameter and the page's group."""

from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Any, NamedTuple

# Its column is made as the index is read, since an answer may stand in a file that the viewer cannot see.
HAS_ANSWER = "has_answer"


def _itself(cell: object) -> Iterable[str]:
    return [str(cell)]


class Facet(NamedTuple):
    name: str
    column: str  # of the catalog, or a field of one of its columns `passage_*`, or both
    heading: str  # on the search page
    help: str
    values: Callable[[Any], Iterable[str]] = _itself  # of a cell that is not empty
    covers: Callable[[str, str], bool] = str.__eq__  # whether what a user typed means a value; both are folded
    within: tuple[str, ...] = ()  # the facets whose value and a slash begin each of this one's
    unlisted: tuple[str, ...] = ()  # values that filter, but are not offered
    of_passages: bool = False  # whether a page has its passages' values, though it has a column of its own
    searchable: bool = False  # whether its values are also searched as text


def _courses(chapters: list[str]) -> Iterable[str]:
    return dict.fromkeys(chapter.partition("/")[0] for chapter in chapters)


def _is_path_or_its_end(typed: str, value: str) -> bool:
    return f"/{value}".endswith(f"/{typed}")


_FILETYPES = {"word": "doc", "powerpoint": "ppt", "excel": "xls", "htm": "html"}
_TRUTHS = dict.fromkeys(("yes", "1", "有"), "true") | dict.fromkeys(("no", "0", "无"), "false")
_OOXML = ("docx", "pptx", "xlsx")

_FACETS = (
    Facet("course", "chapters", "课程", "Only this course.", values=_courses),
    Facet(
        "chapter",
        "chapters",
        "章节",
        "Only this CHAPTER or COURSE/CHAPTER.",
        values=list,
        covers=_is_path_or_its_end,
        within=("course",),
    ),
    Facet(
        "section",
        "sections",
        "小节",
        "Only this SECTION or COURSE/CHAPTER/SECTION.",
        values=list,
        covers=_is_path_or_its_end,
        within=("chapter", "course"),
    ),
    Facet("subject", "subject", "学科", "Only this subject, such as 物理.", of_passages=True),
    Facet("problem_type", "problem_type", "题型", "Only problems of this type, such as 单选题."),
    Facet("place", "place", "位置", "Only an exam's last worked problem: 压轴题."),
    Facet("difficulty", "difficulty", "难度", "Only problems whose source calls them 易, 中 or 难.", of_passages=True),
    Facet("year", "year", "年份", "Only papers and problems of this year.", of_passages=True),
    Facet("region", "region", "地区", "Only those of this province, such as 浙江, or 全国.", of_passages=True),
    Facet("exam", "exam", "考试", "Only those of this sort of exam, such as 高考 or 期末.", of_passages=True),
    Facet("kind", "kind", "类型", "Only this kind, such as 教案."),
    Facet("grade", "grade", "年级", "Only this grade, such as 高一."),
    Facet(
        "edition",
        "edition",
        "教材版本",
        "Only this edition, such as 人教A版.",
        covers=lambda typed, value: value.startswith(typed.removesuffix("版")),  # 人教 and 人教版 cover 人教A版
    ),
    Facet(
        "filetype",
        "filetype",
        "格式",
        "Only this type of file, such as pdf.",
        values=lambda filetype: [filetype[:-1], filetype] if filetype in _OOXML else [filetype],
        covers=lambda typed, value: _FILETYPES.get(typed, typed.lstrip(".")) == value,
        unlisted=_OOXML,
    ),
    Facet(
        "folder",
        "folder",
        "文件夹",
        "Only this imported folder, or one below it.",
        values=lambda path: accumulate(path.split("/"), "{}/{}".format),
        covers=_is_path_or_its_end,
        searchable=True,
    ),
    Facet("site", "site", "来源", "Only this site."),
    Facet(
        HAS_ANSWER,
        HAS_ANSWER,
        "答案",
        "Only problems with an answer (true), or without one (false).",
        values=lambda has: [str(has).lower()],
        covers=lambda typed, value: _TRUTHS.get(typed, typed) == value,
    ),
)
FACETS = {facet.name: facet for facet in _FACETS}

DATE_FILTERS = {
    "after": "Published on this day or later: 2024, 2024-09 or 2024-09-01.",
    "before": "Published before this day.",
}
# Every filter's name, with its help.
FILTERS = {name: facet.help for name, facet in FACETS.items()} | DATE_FILTERS
