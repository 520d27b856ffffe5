"""Whether two short problems are one problem in other words.

Likeness cannot tell: 最大值 for 最小值 changes one character and the answer, while 已知…求 for 若…则 changes many and
nothing. So the formulas must be the same, and the prose may gain words but not exchange them.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kesou.transforms.dedup.wording import wording
from kesou.transforms.words.atoms import HAN

# How many characters of prose a rewording may add: a few, or this share of the longer text.
FEW_ADDED, SHARE_ADDED = 4, 0.3

# Ways to pose a problem and to join its clauses.
_PHRASING = re.compile(
    "已知|如果|那么|等于|满足|使得|其中|分别|所示|所有|证明|下列|以下|正确|成立|说明理由|[利运试]用|[求写画作]出"
    "|的值(?!域)|的?解集?(?=[为是])|的大小|[设若则求证试请且而也又的为是成和与及在于有该此这均都应共使用个]"
)
# Words that change a problem, or answer it, merely by being added.
_NEGATION = re.compile("不(?![同等])|[非无没]")
_DECISIVE = re.compile(
    "[反逆负正奇偶或至最仅只半倍锐钝内外上下左右前后零一四五六七八九十百千万]|[二三](?![项角])|直角|等[腰边差比]|之[和差积比]"
)
# Left unsaid as often as said: that n counts, and that x is real.
_USUAL_DOMAIN = re.compile(r"(?:[a-zα-ω][$ ,]*)+(?:[为是]正整数|∈[ {]*(?:n[ }]*[_^][ {]*[*+]|r\b)}*)")
_FUNCTION_NAME = re.compile(r"\b[fg]\(x\) *=")
_ANSWER_SPACE = re.compile(r"=?[$ ]*__+|\( *\)")
_ANSWER = re.compile(r"答案|[解答析证][:】\]]|解析(?![式几])|故选|(?<![a-z$])\( *[a-d]+ *\)")
_ASKS = re.compile(r"[求证解?]|计算|化简|[写画作]出")
_PROSE = re.compile(f"[{HAN}]+")
_CLAUSES = re.compile(rf"[{HAN}]+|[,;:?。、\n]|\.(?!\d)")
_LAYOUT = re.compile(r"[\s${}\\`\"“”()&⋅]|''")
_NUMBER = re.compile(r"\d+")
_END_OF_SUM = re.compile(r"([-+][^-+(),$]*)(\)+)")
# The name of a point, line, triangle or sequence, which one wording gives and another leaves out.
_NAME = re.compile(r"[a-zα-ω](?:_\w)?|△?[a-z]{2,4}")


class Problem(NamedTuple):
    fixed: tuple[object, ...]  # answers, formulas, numbers, negations and decisive words
    names: list[str]
    prose: str
    length: int


def read_problem(text: str) -> Problem:
    text, blanks = _ANSWER_SPACE.subn(",", wording(text))
    # One blank may become a request, but a blank that is simply gone has been filled in.
    answers = _ANSWER.findall(text), blanks or int(bool(_ASKS.search(text)))
    text = _FUNCTION_NAME.sub("y=", _USUAL_DOMAIN.sub("", text))
    # Brackets come and go with the phrasing, but not those around a sum.
    text = _END_OF_SUM.sub(lambda end: end[1] + "⟩" * len(end[2]), text)
    parts = [_LAYOUT.sub("", part) for part in _CLAUSES.split(text)]
    formulas = "".join(part for part in parts if not _NAME.fullmatch(part))
    plain = _PHRASING.sub("", text)
    prose = "".join(_PROSE.findall(plain))
    fixed = answers, formulas, _NUMBER.findall(text), _NEGATION.findall(plain), set(_DECISIVE.findall(plain))
    return Problem(fixed, list(filter(_NAME.fullmatch, parts)), prose, len(prose) + len(formulas))


def is_rewording(one: Problem, other: Problem) -> bool:
    return (
        one.fixed == other.fixed
        and abs(one.length - other.length) <= max(FEW_ADDED, SHARE_ADDED * max(one.length, other.length))
        and _only_adds(one.prose, other.prose)
        and _only_adds(one.names, other.names)
    )


def _only_adds(one: Sequence[str], other: Sequence[str]) -> bool:
    shorter, longer = sorted((one, other), key=len)
    rest = iter(longer)
    return all(item in rest for item in shorter)
