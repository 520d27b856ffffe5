"""The kind that a document's folded text shows, for one whose title states none."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from kesou.numerals import NUMERALS
from kesou.transforms.text import problem_patterns as patterns
from kesou.transforms.text.problem_patterns import asks


class KindParameters(NamedTuple):
    """Lengths are in characters. They were chosen on half of a crawl of 28 sites."""

    read: int = 2500  # for signs of a kind
    opening: int = 350  # within which a worked problem is set
    lesson_plan_parts: int = 3  # the different headings that make a lesson plan
    choice_questions: int = 3  # that make a paper
    video_page: int = 500  # the most text beside a video that is the page's point
    problem_share: float = 0.6  # of the text, from which problems make a document a paper
    # An explanation has this many different signs, or formulas, and one of either in each so many characters.
    signs: int = 2
    formulas: int = 8
    sign_spacing: int = 400


KINDS = KindParameters()

_LESSON_PLAN_PARTS = re.compile(r"教学(目[标的]|重[点难]|难点|过程|反思|方法|准备)|板书设计|学情分析")
_QUESTION_SECTION = re.compile(rf"[、.](?<=[{NUMERALS}].) ?(?:[单多]项)?(?:{patterns.PROBLEM_TYPES})题")
_TEACHING = r"定义(?<!自定义)|定理|概念|性质|简介|概述|引入|知识点|称为|叫[做作]"
_TEACHES = re.compile(_TEACHING)
_ASPECTS = "背景 原因 特[点征] 意义 影响 作用 分类 主旨 赏析 用法"
_EXPLAINS = re.compile(
    rf"{_TEACHING}|引理|推论|公理|定律|法则|公式|原理|口诀|要点|易错|归纳|含义|判定|推导|称作|记[作为]|是指|指的是"
    rf"|当且仅当|一般地|例题|例如|例 ?[\d{NUMERALS[:3]}]|考点 ?[\d{NUMERALS[:3]}]|证明[: \n]"
    # While each choice begins with a literal, `re` skips to those characters.
    + "".join(rf"|{head}[\n:】]" for head in _ASPECTS.split())
)
_FORMULA = re.compile(r"\$[^$\n]+\$|`[^`\n]+`|[=≤≥]")


def evident_kind(text: str, has_video: bool) -> str | None:
    """By the parts that only one kind has."""
    head = text[: KINDS.read]
    if len(set(_LESSON_PLAN_PARTS.findall(head))) >= KINDS.lesson_plan_parts:
        return "教案"
    if _QUESTION_SECTION.search(head) or len(patterns.FOUR_CHOICES.findall(head)) >= KINDS.choice_questions:
        return "试题"
    return "视频" if has_video and len(text) < KINDS.video_page else None


def likely_kind(text: str, passages: Sequence[Mapping[str, Any]]) -> str | None:
    """试题 for problems, with or without their solutions, and 讲义 for an explanation."""
    if _is_problems(text, passages):
        return "试题"
    head = text[: KINDS.read]
    signs, formulas = _EXPLAINS.findall(head), _FORMULA.findall(head)
    is_technical = sum(formula[0] == "$" or bool(signs) for formula in formulas) >= KINDS.formulas
    is_dense = KINDS.sign_spacing * (len(signs) + len(formulas)) >= len(head)
    return "讲义" if is_dense and (len(set(signs)) >= KINDS.signs or is_technical) else None


def _is_problems(text: str, passages: Sequence[Mapping[str, Any]]) -> bool:
    """A lesson may be mostly examples too, but it begins by teaching."""
    read, opening = KINDS.read, KINDS.opening
    if len(text) < opening and text.count("\n") < 2 and asks(text):
        return True
    has_choices = len(text) < read and patterns.FOUR_CHOICES.search(text)
    if has_choices and len(text) < opening:
        return True
    sizes = [len(passage["folded_text"]) * (passage["type"] == "problem") for passage in passages]
    # A short text of any sort may be cut as one problem.
    if sum(sizes) > KINDS.problem_share * len(text) and (len(passages) > 1 or asks(text[:read])):
        preface = sum(len(each["folded_text"]) for each in takewhile(lambda p: p["type"] != "problem", passages))
        return not _TEACHES.search(text, 0, min(preface, read))
    first = patterns.SETS_PROBLEM.search(text, 0, 2 * opening)
    if first and first.start() < opening:
        return not _TEACHES.search(text, 0, first.start())
    return bool(has_choices and not _TEACHES.search(text, 0, opening))
