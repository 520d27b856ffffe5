"""Which pages meet a query's conditions. Nothing here gives a score."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product

from tantivy import FieldType, Occur, Query

from kesou.search.formulas import spellings
from kesou.search.query import Condition, Filter, Text, read_date
from kesou.search.reader import Reader
from kesou.search.wording import HAN_RUN, Interpreter, Need, Wording, has_han, is_all_han
from kesou.storage.errors import KesouError
from kesou.storage.url_patterns import pattern_regex
from kesou.transforms.index.characters import pairs_of
from kesou.transforms.text.folding import fold

TITLE = ("title",)
ON_THE_PAGE = ("title", "body")
ANYWHERE = ("title", "body", "anchor")

# Headings are part of the body, so they only rank.
_WORD_FIELDS = {"title": ["title_words"], "body": ["body_words", "caption_words"], "anchor": ["anchor_words"]}
_FILETYPES = {"word": "doc", "powerpoint": "ppt", "excel": "xls", "htm": "html"}


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def at_least(count: int, queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries], count)


def all_of(queries: Iterable[Query], but: Iterable[Query] = ()) -> Query:
    wanted = [(Occur.Must, query) for query in queries] or [(Occur.Must, Query.all_query())]
    return Query.boolean_query([*wanted, *((Occur.MustNot, query) for query in but)])


def run_query(reader: Reader, part: str, run: str, index_option: str = "basic") -> Query:
    """The pages that hold a run of squeezed text in their title, body or anchors."""
    if len(run) > 2:
        # Every second pair is enough to pin down every character.
        starts = sorted({*range(0, len(run) - 1, 2), len(run) - 2})
        return Query.phrase_query(reader.schema, f"{part}_pairs", [(start, run[start : start + 2]) for start in starts])
    if len(run) == 2 or has_han(run):
        field = f"{part}_pairs" if len(run) == 2 else f"{part}_characters"
        return Query.term_query(reader.schema, field, run, index_option)
    return Query.regex_query(reader.schema, f"{part}_pairs", f"\\x{{{ord(run):x}}}.")


class Matcher:
    def __init__(self, reader: Reader, interpreter: Interpreter) -> None:
        self._reader = reader
        self._interpreter = interpreter
        self._values = cache(reader.values)

    def meeting(self, condition: Condition) -> Query:
        if isinstance(condition, Filter):
            return self._filter(condition)
        parts = TITLE if condition.in_title else ON_THE_PAGE
        if condition.quoted:
            return self.holding(condition.text, parts)
        needs = self._interpreter.read(condition.text).needs
        return self.satisfying(needs, TITLE if condition.in_title else ANYWHERE) if needs else Query.empty_query()

    def ruled_out_by(self, condition: Condition) -> Query:
        """A Chinese word after a minus is taken literally: pages are not lost for its parts or its synonyms."""
        if isinstance(condition, Text) and has_han(condition.text):
            condition = condition._replace(quoted=True)
        return self.meeting(condition)

    def holding(self, text: str, parts: Sequence[str] = ON_THE_PAGE) -> Query:
        runs = spellings(fold(text))
        return any_of(run_query(self._reader, part, run) for run in runs for part in parts)

    def satisfying(self, needs: list[Need], parts: Sequence[str] = ANYWHERE) -> Query:
        return all_of(any_of(form for part in parts for form in self._forms(need, part)) for need in needs)

    def clues(self, wording: Wording) -> list[Query]:
        """The pages that hold each piece of a query: a pair of Chinese characters, another word or a formula."""
        pairs = [pair for run in HAN_RUN.findall(" ".join(wording.runs)) for pair in pairs_of(run)]
        others = [run for run in wording.runs if len(run) > 1 and not is_all_han(run)]
        runs = dict.fromkeys([*pairs, *others, *wording.formulas, *wording.synonyms])
        words = [word for word in wording.related | wording.words if len(word) > 1 and not is_all_han(word)]
        needs = [*(Need((), (run,)) for run in runs), *(Need((word,), ()) for word in words)]
        return [any_of(form for part in ANYWHERE for form in self._forms(need, part)) for need in needs]

    def _forms(self, need: Need, part: str) -> list[Query]:
        forms = [run_query(self._reader, part, run) for run in need.runs]
        for field, word in product(_WORD_FIELDS[part], need.words):
            forms.append(Query.term_query(self._reader.schema, field, word, "basic"))
        return forms

    def _filter(self, condition: Filter) -> Query:
        name, value, exact = condition
        schema = self._reader.schema
        if name in ("after", "before"):
            if not (day := read_date(value)):
                raise KesouError(f"{name}={value} is not a date. Write it as 2024, 2024-09 or 2024-09-01.")
            first, last = (day.toordinal(), None) if name == "after" else (1, day.toordinal() - 1)
            return Query.range_query(schema, "day", FieldType.Integer, first, last)
        if exact and value in self._values(name):
            values = [value]
        elif name != "site":
            values = [known for known in self._values(name) if _covers(name, fold(value), fold(known))]
        elif not (regex := _site_regex(value)):
            values = []
        elif "/" in value.split("://")[-1].rstrip("/"):
            return self._reader.among(self._reader.rows_matching(regex))
        else:
            values = [known for known in self._values(name) if re.match(regex, f"http://{known}/")]
        return any_of(Query.term_query(schema, name, known, "basic") for known in values)


def _covers(name: str, asked: str, known: str) -> bool:
    if name == "filetype":
        asked = _FILETYPES.get(asked, asked.lstrip("."))
        return known in (asked, f"{asked}x")
    if name == "edition":  # 人教 and 人教版 cover 人教A版
        return known.startswith(asked.removesuffix("版"))
    return asked in (known, known.partition("/")[2])


def _site_regex(pattern: str) -> str | None:
    try:
        # A star at each turn would make the expression backtrack without end.
        return pattern_regex([pattern.removeprefix("*").lstrip(".")]) if pattern.count("*") <= 2 else None
    except UnicodeError:  # not a host name
        return None
