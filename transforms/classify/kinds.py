"""The kind that a document's passages show, for one whose title, name and folders state none.

The thresholds were chosen on half of a crawl of 28 sites.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from kesou.transforms.text.school import asks

# In characters: how much is read for signs of explaining, and within how much a worked problem is set.
READ, OPENING = 2500, 350
# Problems make a document a paper from this share of its text on.
PROBLEM_SHARE = 0.6
# An explanation has this many different signs, or formulas, and one of either in each so many characters.
LEAST_SIGNS, LEAST_FORMULAS, SIGN_SPACING = 2, 8, 400

_TEACHING = r"定义(?<!自定义)|定理|概念|性质|简介|概述|引入|知识点|称为|叫[做作]"
_TEACHES = re.compile(_TEACHING)
_EXPLAINS = re.compile(
    rf"{_TEACHING}|引理|推论|公理|定律|法则|公式|原理|口诀|要点|易错|归纳|含义|判定|推导|称作|记[作为]|是指|指的是"
    r"|当且仅当|一般地|例题|例如|例 ?[\d一二三]|考点 ?[\d一二三]|证明[: \n]"
    r"|(?:背景|原因|特[点征]|意义|影响|作用|分类|主旨|赏析|用法)[\n:】]"
)
_SETS_PROBLEM = re.compile(
    r"(?m:^)\W{0,3}(?:\d\W{0,3})?(?:(?:题目?|原题|题意|题面|问题 ?\d|题目(?:描述|链接|大意|背景)"
    r"|输入格式)[\n: 】]|求证:|证明:)"
    r"|(?:已知|如图|[设若在] ?\$)[^\n]{8,300}?(?:\n\(\d\)[^\n]{0,80}?)?(?:[,.。)] ?试?求|求证|证明:|__|\( *\))"
)
_OPTIONS = re.compile(r"(?s)(?<![a-z])a[.、].{1,200}?b[.、].{1,200}?c[.、].{1,200}?d[.、]")
_FORMULA = re.compile(r"\$[^$\n]+\$|`[^`\n]+`|[=≤≥]")


def shown_kind(passages: Sequence[Mapping[str, Any]]) -> str | None:
    """试题 for problems, with or without their solutions, and 讲义 for an explanation."""
    text = "\n".join(passage["folded_text"] for passage in passages)
    if _is_problems(text, passages):
        return "试题"
    head = text[:READ]
    signs, formulas = _EXPLAINS.findall(head), _FORMULA.findall(head)
    is_technical = sum(formula[0] == "$" or bool(signs) for formula in formulas) >= LEAST_FORMULAS
    is_dense = SIGN_SPACING * (len(signs) + len(formulas)) >= len(head)
    return "讲义" if is_dense and (len(set(signs)) >= LEAST_SIGNS or is_technical) else None


def _is_problems(text: str, passages: Sequence[Mapping[str, Any]]) -> bool:
    """A lesson may be mostly examples too, but it begins by teaching."""
    is_short = len(text) < OPENING
    if is_short and ((text.count("\n") < 2 and asks(text)) or _OPTIONS.search(text)):
        return True
    sizes = [len(passage["folded_text"]) * (passage["type"] == "problem") for passage in passages]
    # A short text of any sort may be cut as one problem.
    if sum(sizes) > PROBLEM_SHARE * len(text) and (len(passages) > 1 or asks(text[:READ])):
        preface = sum(len(each["folded_text"]) for each in takewhile(lambda p: p["type"] != "problem", passages))
        return not _TEACHES.search(text, 0, min(preface, READ))
    first = _SETS_PROBLEM.search(text, 0, 2 * OPENING)
    if first and first.start() < OPENING:
        return not _TEACHES.search(text, 0, first.start())
    return bool(len(text) < READ and _OPTIONS.search(text) and not _TEACHES.search(text, 0, OPENING))
