"""Signs of school in a folded text: the level that it states, and whether it sets a problem."""

import re

# Level 0 is "not stated".
_LEVELS = re.compile(
    r"(小学|小升初|(?<![初高]中)(?<!大学)[一二三四五六1-6]年级)|(初中|国中|中考(?!试)|初[一二三]|[七八九7-9]年级)"
    r"|(高中|高考|(?<![提最升较很增身])高[一二三](?![些点个倍次度角]))|(考研|大学生|高等[数代]|线性代数|数学分析)"
)
_ASKS = re.compile(
    r"(?:^|[\n,.。;:)]|\d\W) ?试?(?:求(?!和|助|职)|证明|计算(?![^:\n]*[机器]|\n)|化简|已知|解方程|解不等式|解下列)"
    r"|多少|[有是要用需了第]几[^何乎]|(?<![a-z])__|\([ ~]*\)(?<![a-z\d]\(\))|\\quad ?\)|\\u(?:nder)?line|下列|说明理由"
    r"|(?:\?|[为是于有] ?[.。])\W*$"
)


def stated_level(folded: str) -> int:
    """1 to 4 for primary school, junior high, senior high and university; 0 unless the text names just one."""
    levels = {found.lastindex or 0 for found in _LEVELS.finditer(folded)}
    return levels.pop() if len(levels) == 1 else 0


def asks(folded: str) -> bool:
    """Whether it has a problem's order, question or blank."""
    return bool(_ASKS.search(folded))
