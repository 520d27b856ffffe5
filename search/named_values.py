"""The values of facets that a query's plain words stand for: 物理, 解答题, 近三年, or a chapter's name."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import cached_property
from itertools import product
from typing import NamedTuple

from kesou.numerals import NUMERAL, value_of
from kesou.search.query import Filter
from kesou.transforms.index.facets import HAS_ANSWER
from kesou.transforms.text import exams, school
from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.folding import fold

Filters = tuple[Filter, ...]

MAX_WORDS = 8  # that name one value
MAX_STATED_WORDS = 3  # that name a kind, grade or edition, as 人教 A 版 do
LEAST_TOPIC = 3  # characters; a shorter part of a chapter's name, such as 应用, does not name it

# Beside the values themselves. Stop words are gone, so 有答案 is 答案, which is left as text.
_OTHER_NAMES = {
    "subject": {"道法 道德法治 思想政治": "政治", "生物学": "生物"},
    "problem_type": {
        "选择题": "单选题 多选题",
        "单选 单项选择 单项选择题": "单选题",
        "多选 多项选择 多项选择题 不定项 不定项选择题": "多选题",
        "填空": "填空题",
        "大题 计算题 简答题 问答题 主观题": "解答题",
        "完形 完型填空": "完形填空",
        "改错": "短文改错",
        "作文题 写作题": "作文",
    },
    "place": {"压轴": school.FINAL_PROBLEM},
    "difficulty": {"简单题 容易题 基础题 较易": "易", "中档题 中等题 中等难度": "中", "难题 较难": "难"},
    "region": {"全国卷": exams.NATIONAL} | {f"{name}省 {name}市 {name}卷": name for name in exams.REGIONS[1:]},
    "exam": {"模拟题 模考": "模拟", "高考题": "高考", "中考题": "中考"},
    HAS_ANSWER: {"带答案 含答案 附答案": "true"},
}
_OWN_NAMES = {
    "subject": school.SUBJECTS,
    "problem_type": school.PROBLEM_TYPES,
    "place": [school.FINAL_PROBLEM],
    "region": exams.REGIONS,
    "exam": exams.EXAMS,
}


def _named(facet: str, value: str) -> Filter:
    return Filter(facet, value, exact=True, is_named=True)


_FIXED: dict[str, Filters] = {
    value: (_named(facet, value),) for facet, values in _OWN_NAMES.items() for value in values
} | {
    name: tuple(_named(facet, value) for value in values.split())
    for facet, own in _OTHER_NAMES.items()
    for names, values in own.items()
    for name in names.split()
}
_YEARS = re.compile(rf"((?:19|20)\d\d)[年届]?|最?近(\d\d?|两|{NUMERAL})年|(今年)|(去年)")
# What a syllabus adds to a topic to make a heading of it.
_TRIMMINGS = re.compile(
    "(?<=..)(?:的|与|及其?|和)(?:应用|运算|概念|性质|方程|表示|求解|图[象像]|综合问题)(?:[与及和]..)?$"
)


class Named(NamedTuple):
    words: Sequence[str]
    filters: Filters
    is_related: bool = False  # a term, of which only some of what is filed with it may treat


class NamedValues:
    def __init__(
        self, analyser: Analyser, filed: Callable[[str], Iterable[str]], terms: Mapping[str, Sequence[str]]
    ) -> None:
        """`filed` gives a facet's values, and `terms` the paths of each term's chapters or sections."""
        self._analyser, self._filed, self._terms = analyser, filed, terms

    def find(self, words: Sequence[str], folded: str) -> Iterator[Named]:
        yield from _stated(words, folded)
        start = 0
        while start < len(words):  # the longest name first: 三角函数 is not 函数
            for end in range(min(start + MAX_WORDS, len(words)), start, -1):
                name = "".join(words[start:end])
                if filters := (*(_FIXED.get(name) or _years(name)), *self._headings.get(name, ())):
                    yield Named(words[start:end], filters)
                    break
                if paths := [*self._terms.get(name, ()), *self._topics.get(name, ())]:
                    is_the_topic = end - start == len(words) and self._divided.issuperset(paths)
                    yield Named(words[start:end], tuple(map(_filed_at, paths)), not is_the_topic)
                    break
            start = end

    @cached_property
    def _divided(self) -> set[str]:
        """The chapters whose sections have terms. A term of such a chapter as a whole names most of it."""
        return {path.rpartition("/")[0] for paths in self._terms.values() for path in paths}

    @cached_property
    def _topics(self) -> dict[str, list[str]]:
        """The chapters by each topic that their names join, as 化学反应速率与化学平衡 does."""
        topics = defaultdict(list)
        for path in self._filed("chapter"):
            for topic in school.joined_topics(fold(path.rpartition("/")[2])):
                topics[topic].append(path)
        return {topic: paths for topic, paths in topics.items() if len(topic) >= LEAST_TOPIC}

    @cached_property
    def _headings(self) -> dict[str, list[Filter]]:
        """By their words, so that 盐类水解 is 盐类的水解."""
        paths = [path for facet in ("chapter", "section") for path in self._filed(facet)]
        names = [fold(path.rpartition("/")[2]) for path in paths]
        words = self._analyser.joined_words_of_each([*names, *(_TRIMMINGS.sub("", name) for name in names)])
        headings = defaultdict(list)
        for name, path in dict.fromkeys(zip(words, paths * 2, strict=True)):
            headings[name.replace(" ", "")].append(_filed_at(path))
        return dict(headings)


def _filed_at(path: str) -> Filter:
    return _named("section" if path.count("/") > 1 else "chapter", path)


def _years(name: str) -> Filters:
    if not (found := _YEARS.fullmatch(name)):
        return ()
    now = date.today().year
    if count := found[2]:
        # This year's exams may be still to come, so the oldest year is kept.
        years = range(now - (2 if count == "两" else value_of(count)), now + 1)
    else:
        years = range(year := int(found[1] or now - bool(found[4])), year + 1)
    return tuple(_named("year", str(year)) for year in years)


def _edition(folded: str) -> str | None:
    return school.stated_edition(folded) if "版" in folded else None  # so that 版 is among its words


def _stated(words: Sequence[str], folded: str) -> Iterator[Named]:
    """The fewest words that state each of these, as a title would."""
    for facet, value_in in (("kind", school.stated_kind), ("grade", school.stated_grade), ("edition", _edition)):
        for size, start in product(range(1, MAX_STATED_WORDS + 1), range(len(words))) if value_in(folded) else ():
            if value := value_in("".join(span := words[start : start + size])):
                yield Named(span, (Filter(facet, value),))
                break
