"""Which files stand beside each other under one name, as a paper does with its key or its teacher's edition."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from kesou.numerals import NUMERAL, value_of
from kesou.transforms.describe.surroundings import file_name
from kesou.transforms.text.folding import fold
from kesou.transforms.text.school import SUBJECTS
from kesou.transforms.urls import step_name

# A name that fits more papers than this does not tell whose answers a file has, and each pair costs a comparison.
MAX_PAPERS = 30

# The words by which the names of a paper and of its answers differ.
_ROLE = re.compile(
    r"(?:参考|标准|详细)?(?:答案|解析|详解|详析|解答|题解)|评分(?:标准|细则|参考)|全解全析|(?:教师|学生)用?书?|原卷|空白|考试版"
    r"|试[题卷]|题目|真题|[含附带无及与和版卷题]|\(\d\)$|(?<![a-z])(?:word|pdf|docx?|keys?|answers?|solutions?)(?![a-z])"
)
_NOT_WORDS = re.compile(r"[\W_]+")
_NUMBER = re.compile(rf"\d+|{NUMERAL}")
_SUBJECT = re.compile("|".join(SUBJECTS))


class Pair(NamedTuple):
    paper: int
    source: int
    is_same_name: bool  # else the source's name is only a part of the paper's, as 答案.docx is of any


@lru_cache(1 << 14)
def base_name(name: str) -> str:
    return _NOT_WORDS.sub("", _ROLE.sub(" ", fold(name)))


def companions(papers: Mapping[int, Mapping[str, Any]], sources: Mapping[int, Mapping[str, Any]]) -> Iterator[Pair]:
    """Of files by their rows, those that lack answers and those that have some."""
    beside: defaultdict[tuple[str, ...], defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, file in papers.items():
        beside[_place(file)][name_of(file)].append(row)
    for source, file in sources.items():
        named, name = beside[_place(file)], name_of(file)
        pairs = [Pair(row, source, True) for row in named.get(name, ())[: MAX_PAPERS + 2] if row != source]
        if not pairs and (not _NUMBER.search(name) or source not in papers):
            longer = (rows for other, rows in named.items() if name in other and not differ(name, other))
            others = (Pair(row, source, False) for rows in longer for row in rows if row != source)
            pairs = list(islice(others, MAX_PAPERS + 1))
        if len(pairs) <= MAX_PAPERS:
            yield from pairs


def differ(one: str, other: str) -> bool:
    """Whether two titles name different papers: another week, year or subject."""
    numbers = [{value_of(number) for number in _NUMBER.findall(title)} for title in (one, other)]
    subjects = [set(_SUBJECT.findall(title)) for title in (one, other)]
    return any(not (ours <= theirs or theirs <= ours) for ours, theirs in (numbers, subjects))


def name_of(file: Mapping[str, Any]) -> str:
    is_named = file["url"].startswith("file:") or "!/" in file["url"] or not file["title"]
    return base_name(file_name(file["url"]) if is_named else file["title"])


def _place(file: Mapping[str, Any]) -> tuple[str, ...]:
    """Folders such as 试卷 and 答案 are one place, and so are the attachments of a page."""
    if file["offered_by"] and not file["archive"]:
        return (file["offered_by"],)
    return _folders(file["url"].rpartition("/")[0])


@lru_cache(1 << 12)
def _folders(url: str) -> tuple[str, ...]:
    return tuple(filter(None, (base_name(step_name(step)) for step in url.split("/"))))
