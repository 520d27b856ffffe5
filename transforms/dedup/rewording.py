"""Whether two short problems are one problem in other words.

Likeness cannot tell: 最大值 for 最小值 changes one character and the answer, while 已知…求 for 若…则 changes many and
nothing. So the formulas must be the same, and the prose may gain or lose words but not exchange them.
"""

import math
import re
from difflib import SequenceMatcher
from typing import NamedTuple

from kesou.transforms.dedup.wording import NUMBER, without_choices, wording
from kesou.transforms.text.atoms import HAN

# How many characters a rewording may add and drop: a few, or this share of the longer text.
FEW_CHANGED, SHARE_CHANGED = 6, 0.35

# Ways to pose a problem and to join its clauses.
_PHRASING = re.compile(
    "[已己]知|给定|如果|那么|等于|满足|使得|其中|分别|所示|所有|证明|下[列面]|以下|正确|成立|说明理由|多少|是否|能否|一定"
    "|[利运试]用|[求写画作]出|的值(?!域)|的?解集?(?=[为是])|的大小"
    "|[设若当时则求证试请问将把且而也又的为是成和与及在于有该此这均都应共使用个]"
)
# Words that change a problem merely by being added or moved.
_NEGATION = re.compile("不(?![同等存])|[非无没](?![穷零])")
_ORDERED = re.compile("[甲乙丙丁大小]|充分|必要")
_DECISIVE = re.compile(
    "[反逆负奇偶或至最仅只倍锐钝四五六七八九十百千万]|正(?!整)|[二三](?![项角])|直角|垂直|平行|等[腰边差比]|之[和差积比]"
)
_ANSWER = re.compile(r"答案|[解答析][:】\]]|解析(?![式几])|故选|(?<![a-z$])\( *[a-d]+ *\)")
_ANSWER_SPACE = re.compile(r"=?[$ ]*__+|\( *\)")
_ASKS = re.compile(r"[求证解?]|计算|化[简为成]|[写画作]出|多少")
# Left unsaid as often as said: that n counts, and that x is real.
_USUAL_DOMAIN = re.compile(r"(?:[a-zα-ω][$ ,]*){1,4}(?:[为是]正整数|∈[ {]*(?:[nz][ }]*[_^]?[ {]*[*+]|r\b)[})]?)")
_FUNCTION_NAME = re.compile(r"\b[fg]\(x\) *=")
_END_OF_SUM = re.compile(r"([-+][^-+(),$]*)(\)+)")
_PROSE = re.compile(f"[{HAN}]+")
_CLAUSES = re.compile(rf"[{HAN}]+|[,;:?。、\n]|\.(?!\d)")
_LAYOUT = re.compile(r"[\s${}\\`\"“”()&⋅×]|''")
# The name of a point, line, triangle or sequence, which one wording gives and another leaves out.
_NAME = re.compile(r"△?(?:[a-zα-ω](?:_\w)?){1,4}|\W?")


class Problem(NamedTuple):
    fixed: tuple[object, ...]  # formulas, numbers and decisive words
    answers: list[str]
    blanks: int
    asks: bool
    names: str
    prose: str
    length: int
    stem: "Problem | None"  # a multiple-choice question without its choices


def read_problem(text: str) -> Problem:
    text = wording(text)
    stem = without_choices(text)
    return _read(text, _read(stem) if stem != text else None)


def _read(text: str, stem: Problem | None = None) -> Problem:
    text, blanks = _ANSWER_SPACE.subn(",", text)
    text = _FUNCTION_NAME.sub("y=", _USUAL_DOMAIN.sub("", text))
    # Brackets come and go with the phrasing, but not those around a sum.
    clauses = _CLAUSES.split(_END_OF_SUM.sub(lambda end: end[1] + "⟩" * len(end[2]), text))
    parts = [part for clause in clauses if (part := _LAYOUT.sub("", clause))]
    formulas = "".join(part for part in parts if not _NAME.fullmatch(part))
    plain = _PHRASING.sub("", text)
    prose = "".join(_PROSE.findall(plain))
    decisive = _NEGATION.findall(plain), _ORDERED.findall(plain), set(_DECISIVE.findall(plain))
    return Problem(
        fixed=(formulas, NUMBER.findall(text), *decisive),
        answers=_ANSWER.findall(text),
        blanks=blanks,
        asks=bool(_ASKS.search(text)),
        names="".join(filter(_NAME.fullmatch, parts)),
        prose=prose,
        length=len(prose) + len(formulas),
        stem=stem,
    )


def is_rewording(one: Problem, other: Problem) -> bool:
    # Offering choices makes no new problem, but offering other choices does.
    for asked, offered in ((one, other), (other, one)):
        if offered.stem and not asked.stem and not offered.answers and is_rewording(asked, offered.stem):
            return True
    # Blanks may become a request, but a blank that is simply gone has been filled in.
    fewer = min(one, other, key=lambda problem: problem.blanks)
    is_filled_in = one.blanks != other.blanks and (fewer.blanks or not fewer.asks)
    if is_filled_in or one.answers != other.answers or one.fixed != other.fixed:
        return False
    changed = _changed(one.prose, other.prose) + _changed(one.names, other.names)
    return changed <= max(FEW_CHANGED, SHARE_CHANGED * max(one.length, other.length))


def _changed(one: str, other: str) -> float:
    """How many characters were added or dropped; infinite if one was exchanged for another."""
    edits = [edit for edit in SequenceMatcher(None, one, other, autojunk=False).get_opcodes() if edit[0] != "equal"]
    if any(kind == "replace" for kind, *_ in edits):
        return math.inf
    return sum(end - start + other_end - other_start for _, start, end, other_start, other_end in edits)
