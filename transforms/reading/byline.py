"""The date and the author or source that a page states."""

import re
from collections.abc import Iterable, Mapping
from datetime import date

MAX_BYLINE_CHARACTERS = 120
MAX_AUTHOR_CHARACTERS = 40

_DATE = re.compile(r"(199\d|20\d\d)(?<!\d{5}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)")
_URL_DATE = re.compile(r"[/t_](199\d|20[0-4]\d)[-/]?([01]\d)[-/]?([0-3]\d)(?=[/_.-])")
_DATE_LABEL = re.compile(
    r"(?:[发發][布佈表]|[创創]建|上[传傳]|添加|[录錄]入)(?:[时時][间間]|日期|于|於)|(?:Posted|Published) on"
)
_OTHER_DATE = re.compile(r"(?:今天是|注册(?:时间|日期|于|[:：])|截止|考试时间|报名|活动时间|会议时间)")
_DATE_FIELDS = ("article:published_time", "datepublished", "pubdate", "publishdate", "dc.date", "date")
_NAME = r"\s*[：:]\s*(?!\S{0,4}[：:])([^\s|｜：:,，;；)）\]】]+(?: [A-Z][a-z]+)*)"
_CREDITS = [
    re.compile(f"(?:{labels}){_NAME}")
    for labels in ("作者|撰稿人?|供稿人?|执教者?|授课教师|主备人", "[来來]源|出[处處]")
]
_NEXT_LABEL = re.compile(r"(?:发布|更新|点击|浏览|阅读|编辑|来源|时间|日期|分享|我来说|(?:19|20)\d\d[-/年]).*")
_NOBODY = re.compile(r"佚名|未知|匿名|admin|本站(?:原创)?|原创|不详|https?|\d*", re.I)


def find_date(metadata: Mapping[str, str], lines: Iterable[str], url: str = "") -> date | None:
    """From the metadata, else the short lines given (labelled ones first, then in their order), else the address."""
    dated = [line for line in lines if len(line) <= MAX_BYLINE_CHARACTERS and _DATE.search(line)]
    labelled = [line[label.end() :] for line in dated if (label := _DATE_LABEL.search(line))]
    bare = [line for line in dated if "。" not in line and not _OTHER_DATE.search(line)]
    texts = [*(metadata[name] for name in _DATE_FIELDS if name in metadata), *labelled, *bare]
    for match in filter(None, [*map(_DATE.search, texts), _URL_DATE.search(url)]):
        try:
            return date(*map(int, match.groups()))
        except ValueError:
            continue
    return None


def find_author(metadata: Mapping[str, str], lines: Iterable[str]) -> str | None:
    bylines = "\n".join(line for line in lines if len(line) <= MAX_BYLINE_CHARACTERS)
    authors, sources = ([_NEXT_LABEL.sub("", name) for name in credit.findall(bylines)] for credit in _CREDITS)
    names = (*authors, metadata.get("author", ""), *sources, metadata.get("contentsource", ""))
    return next((name for name in names if len(name) <= MAX_AUTHOR_CHARACTERS and not _NOBODY.fullmatch(name)), None)
