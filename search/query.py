"""The query language. Whatever is not an operator is text to look for, so no input is a syntax error."""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from kesou.storage.errors import KesouError
from kesou.transforms.index.layout import FACETS

MAX_QUERY_LENGTH = 1000

_OPERATORS = "|".join(("title", *FACETS, "after", "before"))
# Quotation marks with text on both sides are the punctuation of a pasted sentence, and ask for nothing.
_WITHIN_A_SENTENCE = r"""["“＂「『][^"”＂」』]*["”＂」』](?=\S)"""
_TOKEN = re.compile(
    rf"""(?:(?<!\S)(?P<minus>[-－](?=\S))?(?:(?P<operator>(?i:{_OPERATORS}))[:：]\s?(?=\S))?)?
    (?: "(?P<straight>[^"]*)" | [“”＂](?P<curly>[^“”＂]*)[“”＂] | [「『](?P<corner>[^」』]*)[」』]
      | (?P<bare>\S(?:[^\s"“＂「『]|{_WITHIN_A_SENTENCE})*) )""",
    re.VERBOSE,
)
_MATHEMATICS = re.compile(r"[=<>^$\\≤≥＝＜＞²³]|\s[+＋]\s")
_ALGEBRA = re.compile(r"[\d.(\\]|[a-zA-Zα-ω]")


class Text(NamedTuple):
    text: str
    quoted: bool = False
    in_title: bool = False


class Filter(NamedTuple):
    name: str
    value: str
    exact: bool = False  # a value picked from a facet stands for itself alone: a host, but not its subdomains


Condition = Text | Filter


@dataclass
class ParsedQuery:
    loose: list[str] = field(default_factory=list)  # plain words and sentences
    required: list[list[Condition]] = field(default_factory=list)  # a page must meet one of each list
    excluded: list[Condition] = field(default_factory=list)


def parse(query: str) -> ParsedQuery:
    if len(query) > MAX_QUERY_LENGTH:
        raise KesouError(f"The query has {len(query)} characters, and the limit is {MAX_QUERY_LENGTH}. Shorten it.")
    parsed = ParsedQuery()
    groups: list[list[Condition]] = []
    tokens = list(_TOKEN.finditer(query))
    has_mathematics = bool(_MATHEMATICS.search(query))
    is_question = query.rstrip().endswith(("?", "？"))
    joining = False
    for token in tokens:
        if token[0] == "OR" and groups and not joining and token is not tokens[-1]:
            joining = True
            continue
        condition = _condition(token)
        if is_question and token[0][0] in "“「『" and query[token.end() : token.end() + 1].strip():
            condition = Text(token[0])  # “首项”指什么？ cites a word, but does not insist on it
        # In a pasted formula, such as y = -x + 1, the minus is a sign.
        is_sign = has_mathematics and not token["operator"] and _ALGEBRA.match(token["bare"] or "")
        if token["minus"] and not is_sign:
            parsed.excluded.append(condition)
        elif joining:
            groups[-1].append(condition)
        else:
            groups.append([Text(token[0]) if token["minus"] else condition])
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


def _condition(token: re.Match[str]) -> Condition:
    value = token["bare"] or token["straight"] or token["curly"] or token["corner"] or ""
    operator = (token["operator"] or "").lower()
    if not value.strip():
        return Text(token[0])
    if operator in FACETS or (operator in ("after", "before") and read_date(value)):
        return Filter(operator, value)
    if operator in ("", "title"):
        return Text(value, quoted=not token["bare"], in_title=bool(operator))
    return Text(f"{operator} {value}")
