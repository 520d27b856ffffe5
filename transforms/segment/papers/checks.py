"""Where a paper's cut disagrees with what the paper says of itself."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

import msgspec

from kesou.transforms.segment.papers.model import Problem
from kesou.transforms.segment.papers.outline import Paper
from kesou.transforms.segment.papers.parameters import LIMITS
from kesou.transforms.text import problem_patterns as patterns


class Mismatch(msgspec.Struct):
    type: Literal["count", "hole"]
    section: str | None  # the number that its heading shows; None for the whole paper
    expected: int  # the count that is stated, or the number that is due
    found: int


def mismatches(paper: Paper, problems: Sequence[Problem]) -> Iterator[Mismatch]:
    if not problems:
        return
    front = min([problems[0].body[0][0], *paper.section_starts[:1]])
    total = patterns.STATED_COUNT.search(paper.text, 0, front) if front <= LIMITS.read else None
    if total and (mismatch := _count(None, int(total[1]), problems)):
        yield mismatch
    inside: defaultdict[int, list[Problem]] = defaultdict(list)
    for problem in problems:
        for section in problem.section.path() if problem.section else ():
            inside[section.start].append(problem)
    for section in paper.sections:
        # A key repeats its paper's headings.
        is_in_key = section.start not in inside and paper.key_start(0, section.start) < section.start
        if section.count and not is_in_key and (mismatch := _count(section.name, section.count, inside[section.start])):
            yield mismatch
    numbered = [problem for problem in problems if problem.numbers]
    steps = [(earlier.numbers[-1] + 1, later) for earlier, later in pairwise(numbered)]
    # A collection keeps the numbers of other papers.
    in_order = sum(later.numbers[0] in (due, 1) for due, later in steps)
    if len(numbered) >= LIMITS.checked and in_order >= LIMITS.asking_share * len(steps):
        for due, later in steps:
            if later.numbers[0] > due:
                yield Mismatch("hole", later.section.name if later.section else None, due, later.numbers[0])


def _count(section: str | None, stated: int, problems: Sequence[Problem]) -> Mismatch | None:
    """One task may count as many items, such as ten errors to correct."""
    found = sum(len(problem.numbers) or 1 for problem in problems)
    is_uncountable = found < stated and (found == 1 or any(not problem.mark for problem in problems))
    return None if found == stated or is_uncountable else Mismatch("count", section, stated, found)
