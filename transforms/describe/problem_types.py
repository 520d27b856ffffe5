"""A problem's type, from its own form, its key, and its section's heading and instructions. All text is folded."""

import re
from functools import lru_cache
from typing import NamedTuple

from kesou.numerals import NUMERALS
from kesou.transforms.text import problem_patterns as patterns

SINGLE, MULTIPLE, CHOICE = "单选题", "多选题", "选择题"  # the last leaves open which of the others
TRUE_OR_FALSE, GAPS, EXPERIMENT, WORKED, ESSAY = "判断题", "填空题", "实验题", "解答题", "作文"
LISTENING, READING, CLOZE = "听力", "阅读理解", "完形填空"
OPEN = "非选择题"  # anything but a choice


class TypeParameters(NamedTuple):
    """Lengths are in characters."""

    opening: int = 150  # within which an experiment is named
    english_text: int = 300  # the least that is a text to read
    gaps: int = 4  # the fewest numbered blanks that make a text a gap-filling task


TYPES = TypeParameters()

# What a line of a heading calls its problems. The first that fits counts.
_NAMED = {
    LISTENING: patterns.LISTENING.pattern,
    "七选五": "七选五|多余的?选项|选项.{0,6}多余",
    "短文改错": "短文改错",
    "语法填空": "语法填空|短文填空|空白处填入.{0,12}词",
    CLOZE: "完[形型]填空|cloze|填入空白处的最佳",
    ESSAY: "写作(?![特手方背])|作文|书面表达|读后续写|writing",
    "默写": "默写",
    READING: "阅读理解(?!题)|(?:[文本歌词诗著]|任务型)阅读|诗[歌词]?[鉴赏]"
    rf"|(?:部分|[{NUMERALS}]、) ?阅读(?![下材题])"
    "|阅读下.{1,4}短文.{0,40}最佳|reading",
    OPEN: "非选择题|[必选]考题|主观题",
    MULTIPLE: "多项?选(?!、|,|错|时|或|不|均)|不定项|双选|多于一个|至少有一[个项]|有多[个项]|一[个项]或[两多]",
    SINGLE: "单项?选|单项填空|只有一[个项]|最符合题[目意]",
    CHOICE: "选择(?:题|$|[ (:])|选项中",
    TRUE_OR_FALSE: "判断(?:题|正误|对错|$|[ (:])|是非题",
    EXPERIMENT: r"实验\w{0,4}题|[、.] ?实验",
    GAPS: "填[空充](?!与)",
    WORKED: r"(?:解答|计算|简答|问答|证明|作图|应用|论述|分析|综合|材料|解析)(?:题|$|[ (:])",
}
_NAMES = {name: re.compile(pattern) for name, pattern in _NAMED.items()}
_LANGUAGE_TASKS = tuple(_NAMED)[: tuple(_NAMED).index(OPEN)]
# As in 第1~7题只有一项符合题目要求,第8~11题有多项符合题目要求.
_MULTIPLE_RANGE = re.compile(r"(\d{1,4}) ?[-~—–－至到、]+ ?(\d{1,4}) ?小?题[^\d。;]{0,16}?(?:多[个项选]|不止一)")
_OWN_TYPE = re.compile(r"[(\[【](?:题型[】\]:] ?([^\n【]{2,8})|((?:[单多双]项?选择?|不定项选?择?)题?|\w\w题)[)\]】])")

_OPTIONS = re.compile(r"(?s)a(?<![a-z\\{_^]a) ?[.、)](?>.{0,400}?b(?<![a-z]b) ?[.、)]).{0,400}?c(?<![a-z]c) ?[.、)]")
_BARE_OPTIONS = re.compile(r"(?s)\( *\)\W{0,4}a(?>.{1,200}?b)(?>.{1,200}?c).{1,200}?d")  # with no dots
_SEVEN_OPTIONS = re.compile(r"\ne ?[.、].*\nf ?[.、]")
_PARTS = re.compile(r"(?s)\((?<![a-z_'}]\()[1i]\).{0,1000}?\((?<![a-z_'}]\()(?:2|ii)\)")
_BLANK, _BRACKETS = re.compile(patterns.BLANK), re.compile(patterns.BRACKETS)
_REQUEST = re.compile(patterns.REQUEST)
_JUDGES = re.compile(r"判断.{0,12}(?:正误|对错)|[打画填划]\W?[√✓]")
_VERDICT = re.compile(r"(?:\W*答案)?\W*?(?:[√×✓✗]|(?:对|错误?|正确)(?!\w))")
_WRITES = re.compile(r"写一[篇封]|不少于 ?[4-9]00 ?字|(?:写作|续写)?词数应?[为:]? ?\d|\d ?词左右")
_RECITES = re.compile("默写|补写出下列.{0,8}空缺")
_EXPERIMENTS = re.compile("实验(?!室(?!中?[制用模以常])|学校|中学|表明)|(?:同学|小组).{0,40}(?:探究|测[量定]|验证)")
_HAN = re.compile("[一-鿿]")


def problem_type(context: str, body: str, answer: str, heading: str, label: str | None) -> str:
    own = _OWN_TYPE.search(body, 0, TYPES.opening) or ("题型" in answer and _OWN_TYPE.search(answer))
    named = (own and _named_by(own[1] or own[2])) or _named_by(heading)
    options, parts = _OPTIONS.search(body) or _BARE_OPTIONS.search(body), _PARTS.search(body)
    # The options of one part do not make the whole a choice.
    is_choice = bool(options)
    if options and parts and parts.start() < options.start():
        are_statements = parts.end() < options.start() and not _BRACKETS.search(body, parts.start(), parts.end())
        is_choice = are_statements and not _BLANK.search(body)
    if task := _language_task(context, body, is_choice, named):
        return task
    letters = patterns.stated_key(answer.upper()) or ""
    if named in (SINGLE, MULTIPLE, CHOICE, CLOZE):
        is_choice = bool(options) or not parts
    elif named:
        is_choice = is_choice and not parts and not _BLANK.search(body) and bool(_BRACKETS.search(body))
    elif not options and not parts:
        is_choice = bool(letters and _BRACKETS.search(body))  # its options are pictures
    if is_choice:
        return MULTIPLE if len(letters) > 1 or _allows_several(heading, label, named) else SINGLE
    return _open_type(body, answer, named, bool(parts))


@lru_cache(1 << 8)
def _named_by(heading: str) -> str | None:
    """The innermost heading outranks those around it, which the cutter may have carried too far."""
    lines = reversed(heading.split("\n"))
    named = [next((name for name, words in _NAMES.items() if words.search(line)), None) for line in lines]
    stated = [name for name in named if name]
    # A task's instructions also speak of options and blanks.
    exact = [name for name in stated if name in _LANGUAGE_TASKS] or [name for name in stated if name != CHOICE]
    return next(iter(exact or stated), None)


def _allows_several(heading: str, label: str | None, named: str | None) -> bool:
    if (found := _MULTIPLE_RANGE.search(heading.replace("\n", ""))) and label and label.isdecimal():
        return int(found[1]) <= int(label) <= int(found[2])
    return named == MULTIPLE


def _language_task(context: str, body: str, is_choice: bool, named: str | None) -> str | None:
    if named not in _LANGUAGE_TASKS:
        return _english_task(context, body, is_choice)
    # A paper opens with these, so the tasks after them are left under their heading when another is missing.
    if named in (LISTENING, READING):
        is_essay = not is_choice and _WRITES.search(body)
        return ESSAY if is_essay else _english_task(context, body, is_choice) or named
    # 单项填空 has a cloze's instructions, and no text.
    return None if named == CLOZE and is_choice and not context and len(body) < TYPES.english_text else named


def _english_task(context: str, body: str, is_choice: bool) -> str | None:
    """As its form shows."""
    text = context or body
    if len(text) < TYPES.english_text or text.count(" the ") < 2 or len(_HAN.findall(text)) > len(text) // 5:
        return None
    if len(patterns.NUMBERED_BLANK.findall(text)) < TYPES.gaps:
        return READING if context and is_choice else None
    return "七选五" if _SEVEN_OPTIONS.search(context + body) else CLOZE if is_choice else "语法填空"


def _open_type(body: str, answer: str, named: str | None, has_parts: bool) -> str:
    if named in (TRUE_OR_FALSE, GAPS, WORKED):
        return named
    has_blank = bool(_BLANK.search(body))
    if named == EXPERIMENT:
        return EXPERIMENT if (has_blank or "实验" in body) and "选修" not in body else WORKED
    if not has_parts and _WRITES.search(body):
        return ESSAY
    if _RECITES.search(body):
        return "默写"
    if _JUDGES.search(body) or _VERDICT.match(answer):
        return TRUE_OR_FALSE
    # A PDF's blanks may be drawn lines, which its text lacks.
    if (has_blank or (has_parts and not _REQUEST.search(body))) and _EXPERIMENTS.search(body, 0, TYPES.opening):
        return EXPERIMENT
    return GAPS if has_blank and not has_parts and named != OPEN else WORKED
