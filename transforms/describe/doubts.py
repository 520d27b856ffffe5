"""The problems whose cut may be wrong, so that their cards can say so."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from kesou.transforms.describe.wording import Passage, folded_parts, numbers_of
from kesou.transforms.text.folding import fold
from kesou.transforms.text.problem_patterns import FOUR_CHOICES

_NUMBERED_LINE = re.compile(r"[\n】](\d{1,3}) ?[.、](?!\d(?!\d{3}))")  # a year may follow, and no decimal
_PART = re.compile(r"(?<![a-z])\([12]\)")
# A sentence that follows the last option and is no note on it.
_AFTER_OPTIONS = re.compile(r"(?<![a-z])d[.、][^\n]*\n(?![a-g][.、]|[(\[【①-⑩注])[^\n]{10,}。")


class _Problem(NamedTuple):
    place: int  # among the passages
    numbers: range
    heading: str
    body: str
    answer: str


def doubtful(passages: Sequence[Passage], mismatches: Sequence[Mapping[str, Any]]) -> set[int]:
    """Their places among the passages. A wrong cut spoils the problems on both of its sides."""
    problems = [_problem(place, each) for place, each in enumerate(passages) if each["type"] == "problem"]
    stretches = (*_out_of_order(problems, mismatches), *_overrunning(problems), *_short(problems, mismatches))
    return {problem.place for stretch in stretches for problem in stretch}


def _problem(place: int, passage: Passage) -> _Problem:
    body, answer = ("\n".join(folded_parts(passage, role)) for role in ("body", "answer"))
    return _Problem(place, numbers_of(passage["label"]), passage["folded_heading"] or "", body, answer)


def _out_of_order(problems: list[_Problem], mismatches: Sequence[Mapping[str, Any]]) -> Iterator[list[_Problem]]:
    """Those around a missing number, and one with no number where none is missing, which may be a part."""
    holes = {(each["expected"], each["found"]) for each in mismatches if each["type"] == "hole"}
    has_too_many = any(each["type"] == "count" and each["found"] > each["expected"] for each in mismatches)
    for left, right in pairwise(n for n, problem in enumerate(problems) if problem.numbers):
        due, found = problems[left].numbers.stop, problems[right].numbers.start
        # As many unnumbered ones as are missing have only lost their numbers.
        if (due, found) in holes and found - due != right - left - 1:
            yield problems[left : right + 1]
        elif has_too_many and due == found and right - left > 1:
            yield problems[left:right]


def _overrunning(problems: list[_Problem]) -> Iterator[tuple[_Problem, _Problem]]:
    """One that holds the number which is due after it, or a text after its options, and the next one."""
    for problem, following in pairwise(problems):
        inside = set(map(int, _NUMBERED_LINE.findall(f"{problem.body}\n¦{problem.answer}")))
        # Its own parts or steps may be numbered too, from 1.
        holds_next = bool(problem.numbers) and problem.numbers.stop in inside and 1 not in inside
        is_choice = FOUR_CHOICES.search(problem.body) and not _PART.search(problem.body)
        if holds_next or (is_choice and _AFTER_OPTIONS.search(problem.body)):
            yield problem, following


def _short(problems: list[_Problem], mismatches: Sequence[Mapping[str, Any]]) -> Iterator[list[_Problem]]:
    """The last of a section that has fewer than it states, unless a missing number tells where they are."""
    if any(each["type"] == "hole" for each in mismatches):
        return
    for each in mismatches:
        if each["found"] < each["expected"]:
            start = f"\n{fold(each['section'] or '')}"
            yield [problem for problem in problems if start in f"\n{problem.heading}"][-1:]
