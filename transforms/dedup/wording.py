"""A page's text without what a repost changes: script, width, TeX spelling and the lines that name its source."""

import re

from kesou.transforms.text.folding import fold
from kesou.transforms.text.tex import BLANKS, meaning_of

EDGE_LINES = 4
MAX_CREDIT_LENGTH = 160
MAX_CHOICES_LENGTH = 80

_CREDIT = re.compile(
    r"""
      (?:^|[\s(\[【|]|文章|本文|资料|责任|原文|发布|更新|上传)
      (?:来源|出处|作者|编辑|责编|供稿|审核|录入|链接|标签|点击数?|浏览[量次数]*|阅读[量次数]+|[上下]一篇|source|author|posted)\s*[:】]
    | 转载|转自|转发自|原载|摘自|选自|本文来[源自]|版权|©|copyright|reposted|originally\ published|https?://
    | (?:19|20)\d\d[-/.年]\d\d?[-/.月]\d\d?[^。]*$
    """,
    re.VERBOSE,
)
# What marks a sentence as a question or an answer. 求 asks for something, but not in 要求 or 追求.
TASK = re.compile(r"\?(?!\w+=)|__|\( *\)|求(?<![要需追请寻力]求)|答[案:】\]]|解[:】\]]|析[:】\]]")
# Not subscripts: they number a problem's points and lines, which one wording names more often than another.
NUMBER = re.compile(r"(?<![_\d])(?<!_\{)\d+")
_EMPTY_BRACKETS = re.compile(r"\( *\)")
_SOURCE_NOTE = re.compile(r"[(\[【](?:本文|文章)?(?:来源|出处|转载?自|摘自|原载)[^\n]{1,60}[)\]】]\s*$")
_COMMAND = re.compile(rf"\\(?:(?:{BLANKS})\*?(?:\{{[\d.]+[a-z ]*\}})+|[dt]?frac *(\d)|([a-z]+)|\\)")
# Braces are mostly optional and so ignored, but this one tells \sqrt{x+1} from \sqrt{x}+1.
_END_OF_SUM = re.compile(r"([-+][^-+{}$\n]*+)(?<!\\)\}")


def wording(text: str) -> str:
    lines = fold(text).strip().split("\n")
    edges = {*range(len(lines))[:EDGE_LINES], *range(len(lines))[-EDGE_LINES:]}
    for number in edges:
        line = lines[number]
        line = line[:-80] + _SOURCE_NOTE.sub("", line[-80:])
        is_credit = len(line) <= MAX_CREDIT_LENGTH and _CREDIT.search(line) and not TASK.search(line)
        lines[number] = "" if is_credit else line
    return _END_OF_SUM.sub(lambda end: end[1] + ")", _COMMAND.sub(_plain_command, "\n".join(lines)))


def without_choices(problem: str) -> str:
    """A multiple-choice question up to its empty brackets; any other problem as it is."""
    stem, *choices = _EMPTY_BRACKETS.split(problem)
    is_choice = len(choices) == 1 and len(choices[0]) <= MAX_CHOICES_LENGTH and not TASK.search(choices[0])
    return f"{stem}()" if is_choice and not TASK.search(stem) else problem


def _plain_command(command: re.Match[str]) -> str:
    if command[2]:
        return meaning_of(command[2])
    if command[1]:
        return f"frac{{{command[1]}}}"  # \frac12 is \frac{1}{2}
    return " " if command[0] == "\\\\" else "__"
