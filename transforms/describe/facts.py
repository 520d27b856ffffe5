"""What each problem is: its type, source, difficulty and place in an exam."""

import re
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.transforms.describe.problem_types import ESSAY, WORKED, problem_type
from kesou.transforms.describe.wording import Passage, folded_parts, group_ids
from kesou.transforms.text import exams
from kesou.transforms.text import problem_patterns as patterns
from kesou.transforms.text.school import DIFFICULTIES, FINAL_PROBLEM

Facts = dict[str, Any]  # the fields of `passage_facts`


class FactParameters(NamedTuple):
    exam: int = 12  # the fewest problems
    # The shares of pupils who solve it, from which a problem is easy, and up to which it is hard.
    easy: float = 0.7
    hard: float = 0.4
    scales: tuple[int, ...] = (3, 5, 10)  # of stars or grades; a document has the least that fits


FACTS = FactParameters()
SOURCE = ("year", "region", "exam")

_LABEL = r"【[例典变练][^】\n]{0,7}】|(?:例题?|典例|变式|练习)? ?[\d-]*[.、:]?"
_LEAD = re.compile(rf"[★☆* ]*(?:{_LABEL})[★☆* ]*\s*(?:{patterns.TAG}\s*)*")
_TAG = re.compile(patterns.TAG)
_SOURCE = re.compile(r"【(?:来源|出处|年份|地区|省份)】 ?([^\n【]+)")
_RATING = re.compile(r"(?:【难度(?:系数)?】|难度(?:系数)?:) ?([^\s【]+)")
_STARS = re.compile("★+☆*")
_NUMBER = re.compile(r"(0\.\d{1,4})|(10|[1-9])(?![\d.])")
_ELECTIVE = re.compile("选[考做修]")
_POLAR = re.compile("极坐标|参数方程")


def passage_facts(passages: Sequence[Passage], is_exam: bool, doubtful: Container[int]) -> list[Facts] | None:
    """None for a document with no problem."""
    problems = {n: passage for n, passage in enumerate(passages) if passage["type"] == "problem"}
    if not problems:
        return None
    facts: list[Facts] = [{"group_id": each} for each in group_ids(passages)]
    ratings = {}
    for n, problem in problems.items():
        context, body, answer = ("\n".join(folded_parts(problem, role)) for role in ("context", "body", "answer"))
        kind = problem_type(context, body, answer, problem["folded_heading"] or "", problem["label"])
        lead = "".join(found[0] for part in (context, body) if (found := _LEAD.match(part)))
        source = " ".join([*_TAG.findall(lead), *_SOURCE.findall(body + answer)])
        facts[n] |= {"problem_type": kind, "is_doubtful": n in doubtful} | (_origin(source) if source else {})
        if rating := _RATING.findall(body + answer) or _STARS.findall(lead):
            ratings[n] = rating[0]
    for n, difficulty in zip(ratings, _difficulties(list(ratings.values())), strict=True):
        facts[n]["difficulty"] = difficulty
    if is_exam and (last := _final_problem(problems, facts)) is not None:
        facts[last]["place"] = FINAL_PROBLEM
    return facts


def with_papers_facts(facts: pa.ListArray, papers: pa.Table) -> pa.ListArray:
    """A problem that names no source has its paper's, and one with no rating its difficulty."""
    own = pa.Table.from_struct_array(facts.flatten())
    paper = papers.take(pc.list_parent_indices(facts))
    has_source = pc.or_(own["year"].is_valid(), own["region"].is_valid())
    fields = {name: own[name] for name in own.column_names}
    fields |= {name: pc.if_else(has_source, own[name], paper[name]) for name in SOURCE}
    fields["difficulty"] = pc.coalesce(own["difficulty"], paper["difficulty"])
    offsets = np.r_[0, np.asarray(facts.value_lengths().fill_null(0)).cumsum()].astype(np.int32)
    items = pa.StructArray.from_arrays([each.combine_chunks() for each in fields.values()], list(fields))
    return pa.ListArray.from_arrays(offsets, items, mask=facts.is_null())


def _origin(source: str) -> Facts:
    # A tag is a source whatever else it says, so a place alone will do.
    named = f"{source}卷"
    stated = exams.stated_year(source), exams.stated_region(named), exams.stated_exam(source)
    return dict(zip(SOURCE, stated, strict=True), difficulty=exams.stated_difficulty(source))


def _difficulties(ratings: Sequence[str]) -> list[str | None]:
    """A rating is a word, the share of pupils who solve the problem, or stars or a grade on the document's scale."""
    numbers = [_NUMBER.match(rating) for rating in ratings]
    grades = [int(n[2]) if n and n[2] else rating.count("★") for rating, n in zip(ratings, numbers, strict=True)]
    top = max((grade + rating.count("☆") for rating, grade in zip(ratings, grades, strict=True)), default=0)
    scale = next((scale for scale in FACTS.scales if scale >= top), top)

    def difficulty(rating: str, number: re.Match[str] | None, grade: int) -> str | None:
        if grade:
            return DIFFICULTIES[int(len(DIFFICULTIES) * (grade - 0.5) / scale)]
        if number:
            return DIFFICULTIES[(float(number[1]) < FACTS.easy) + (float(number[1]) <= FACTS.hard)]
        return exams.difficulty_of(rating)

    return list(map(difficulty, ratings, numbers, grades))


def _final_problem(problems: dict[int, Passage], facts: Sequence[Facts]) -> int | None:
    """The last worked problem that every candidate must do. A language paper has none."""
    types = {facts[n]["problem_type"] for n in problems}
    if len(problems) < FACTS.exam or len(types) < 2 or ESSAY in types:
        return None
    required = [n for n, problem in problems.items() if not _is_elective(problem)]
    # The national maths papers ended with two electives, which reprints seldom mark.
    if len(required) == len(problems) and _POLAR.search(problems[required[-2]]["folded_text"]):
        del required[-2:]
    return required[-1] if required and facts[required[-1]]["problem_type"] == WORKED else None


def _is_elective(problem: Passage) -> bool:
    heading = (problem["folded_heading"] or "").rpartition("\n")[2]
    return bool(_ELECTIVE.search(heading[:12] + problem["folded_text"][:24]))
