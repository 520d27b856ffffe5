"""The query language. Whatever is not an operator is text to look for, so no input is a syntax error."""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from kesou.messages import Message
from kesou.storage.errors import KesouError
from kesou.transforms.index.facets import DATE_FILTERS, FACETS, FILTERS

MAX_QUERY_LENGTH = 1000

_OPERATORS = "|".join(("title", *FILTERS))
# Quotation marks with text on both sides are the punctuation of a pasted sentence, and ask for nothing.
_WITHIN_A_SENTENCE = r"""["“＂「『][^"”＂」』]*["”＂」』](?=\S)"""
_TOKEN = re.compile(
    rf"""(?:(?<!\S)(?P<minus>[-－](?=\S))?(?:(?P<operator>(?i:{_OPERATORS}))[:：]\s?(?=\S))?)?
    (?: "(?P<straight>[^"]*)" | [“”＂](?P<curly>[^“”＂]*)[“”＂] | [「『](?P<corner>[^」』]*)[」』]
      | (?P<bare>\S(?:[^\s"“＂「『]|{_WITHIN_A_SENTENCE})*) )""",
    re.VERBOSE,
)
_MATHEMATICS = re.compile(r"[=<>^$\\≤≥＝＜＞²³]|\s[+＋]\s")
# A Chinese sentence has punctuation, or a particle where a list of keywords would begin a word.
_PROSE = re.compile(r"[，。；？]|[一-鿿] ?[,;?]|[”\d a-z](?<![一-鿿] )(?:的|是|则|时|指)|(?:为|于|是|求|若|设) [-－“]")
_ALGEBRA = re.compile(r"[\d.(（\\√$a-zA-Zα-ω]")
_NO_WORD = re.compile(rf"(?![a-z]{{3}}){_ALGEBRA.pattern}")
_NEVER_EXCLUDED = re.compile(r"\d\d?(?!\d)(?![年届级月章版])|[-=>∞]")  # -2, and the signs --, -=, -> and -∞


class Text(NamedTuple):
    text: str
    quoted: bool = False
    in_title: bool = False


class Filter(NamedTuple):
    name: str
    value: str
    exact: bool = False  # a value picked from a facet stands for itself alone: a host, but not its subdomains
    is_named: bool = False  # by a word of the query, and so not to be read in any other way


Condition = Text | Filter


@dataclass
class ParsedQuery:
    loose: list[str] = field(default_factory=list)  # plain words and sentences
    required: list[list[Condition]] = field(default_factory=list)  # a page must meet one of each list
    excluded: list[Condition] = field(default_factory=list)
    left_out: list[int] = field(default_factory=list)  # passages that are not found, nor are their copies
    is_prose: bool = False  # a sentence, however it is spaced

    def texts(self) -> list[str]:
        """What the query asks for, without its filters and exclusions. The loose texts come first."""
        return [*self.loose, *(each.text for group in self.required for each in group if isinstance(each, Text))]

    def filters(self) -> list[Filter]:
        return [each for group in self.required for each in group if isinstance(each, Filter)]


def parse(query: str) -> ParsedQuery:
    if len(query) > MAX_QUERY_LENGTH:
        raise KesouError(
            Message("The query has {0} characters, and the limit is {1}. Shorten it.", len(query), MAX_QUERY_LENGTH)
        )
    parsed = ParsedQuery()
    groups: list[list[Condition]] = []
    tokens = list(_TOKEN.finditer(query))
    bare = " ".join(token["bare"] or "“”" for token in tokens if not token["operator"])
    parsed.is_prose, has_mathematics = bool(_PROSE.search(bare)), bool(_MATHEMATICS.search(query))
    joining = False
    for token in tokens:
        if token[0] == "OR" and groups and not joining and token is not tokens[-1]:
            joining = True
            continue
        is_text = not token["operator"] and _is_pasted(token, parsed.is_prose, has_mathematics)
        condition = Text(token[0]) if is_text else _condition(token)
        if token["minus"] and not is_text:
            parsed.excluded.append(condition)
        elif joining:
            groups[-1].append(condition)
        else:
            groups.append([condition])
        joining = False
    for first, *others in groups:
        if not others and isinstance(first, Text) and not (first.quoted or first.in_title):
            parsed.loose.append(first.text)
        else:
            parsed.required.append([first, *others])
    return parsed


def read_date(text: str) -> date | None:
    """The first day of 2024, 2024-03, 2024/3/1 or 2024年3月."""
    parts = re.fullmatch(r"(\d{4})(?:[-/.年](\d\d?)(?:[-/.月](\d\d?))?)?[年月日]?", text.strip())
    try:
        return date(*(int(part or 1) for part in parts.groups())) if parts else None
    except ValueError:
        return None


def _is_pasted(token: re.Match[str], is_prose: bool, has_mathematics: bool) -> bool:
    """Whether a minus is a sign, as in y = -x + 1, or quotation marks are a sentence's own, as in “首项”指什么？"""
    if not token["minus"]:
        is_quoted_formula = _MATHEMATICS.search(token["straight"] or "")
        return is_prose and bool(token["curly"] or token["corner"] or is_quoted_formula)
    bare = token["bare"] or ""
    is_algebra = (has_mathematics and _ALGEBRA.match(bare)) or (is_prose and _NO_WORD.match(bare))
    return bool(is_algebra or _NEVER_EXCLUDED.match(bare))


def _condition(token: re.Match[str]) -> Condition:
    value = token["bare"] or token["straight"] or token["curly"] or token["corner"] or ""
    operator = (token["operator"] or "").lower()
    if not value.strip():
        return Text(token[0])
    if operator in FACETS or (operator in DATE_FILTERS and read_date(value)):
        return Filter(operator, value)
    if operator in ("", "title"):
        return Text(value, quoted=not token["bare"], in_title=bool(operator))
    return Text(f"{operator} {value}")
