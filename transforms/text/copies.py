"""Whether one text is a copy of another, from what differs between their normal forms.

Similarity cannot tell: 最大值 for 最小值 changes one character and the answer, while 已知…求 for 若…则 changes many and
nothing. So what a text asks must keep its formulas, and may gain or lose words but not exchange them.
"""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import NamedTuple

from kesou.batching import batched_by_size
from kesou.transforms.text.atoms import HAN
from kesou.transforms.text.folding import fold_each
from kesou.transforms.text.normal_form import BATCH_CHARACTERS, GAP, exact_forms
from kesou.transforms.text.problem_patterns import PLACE_FOR_ANSWER, QUESTION_MARK, REQUEST
from kesou.transforms.text.tex import BLANKS


class Likeness(NamedTuple):
    """Lengths are in characters of the normal form.

    The two limits on a problem's changes were chosen by cross-validation (benchmarks/duplicates.py), and the rest by
    reading pairs of pages.
    """

    max_problem: int = 400
    problem_change: float = 0.3  # the share of a problem that may be added or dropped
    question_change: int = 2  # the most characters in a row that what it asks for may gain or lose
    article_change: float = 0.2  # the share of two articles that is in sentences which only one has
    edge_lines: int = 4  # at each end, which may name a source
    max_credit: int = 160  # the length of such a line
    max_field: int = 30  # that of a form's field with its value


LIKENESS = Likeness()

BLANK, LINE = "□", "¶"

_CREDIT_FIELD = re.compile(
    r"""(?:^|[\s(\[【|]|文章|本文|资料|责任|原文|发布|更新|上传)
      (?:来源|出处|作者|编辑|责编|供稿|审核|录入|链接|标签|点击数?|浏览[量次数]*|阅读[量次数]+|[上下]一篇|source|author)\s*[:】]
    """,
    re.VERBOSE,
)
_CREDIT = re.compile(
    "转载|转自|原载|摘自|选自|本文来[源自]|版权|©|copyright|reposted|https?://"
    + "".join(rf"|{century}\d\d[-/.年]\d\d?[-/.月]\d\d?[^。]*$" for century in (19, 20))
)
_SOURCE_NOTE = re.compile(r"[(\[【](?:本文|文章)?(?:来源|出处|转载?自|摘自|原载)[^\n]{1,60}[)\]】]\s*$")
_ASKS = re.compile(rf"{QUESTION_MARK}|{PLACE_FOR_ANSWER.pattern}|{REQUEST}|答案")
_BLANKS = re.compile(rf"__+|\( *\)|\\(?:{BLANKS})\*?(?:\{{[\d.]+[a-z ]*\}})+")
# A sentence that asks, answers or holds a formula.
TASK = re.compile(
    rf"[?{BLANK}]|{REQUEST}|多少|证明|化[简为]|解(?:方程|不等式)"
    r"|答[案:】]|[解析][:】]|[a-zα-ω\d)][=<>≤≥^]|\d\.[a-d](?![a-z])"
)
_SENTENCE = re.compile(f"[^。?{LINE}]+\\??")
NOT_WORDING = re.compile(rf"[.,;:!?。、{GAP}{LINE}《》【】](?:(?<!\d.)|(?!\d))")
_NOT_PROSE = re.compile(f"[^{HAN}]+")

# Ways to pose a problem and to join its clauses, and what is left unsaid as often as said.
_PHRASING = re.compile(
    "[已己]知|给定|如果|那么|等于|满足|使得|其中|分别|所示|所有|证明|下[列面]|以下|正确|成立|说明理由|多少|是否|能否|不同"
    "|[利运试]用|[求写画作]出|的值(?!域)|的?解集?(?=[为是])|的大小|实数|常数"
    "|[设若当时则求证试请问将把且而也又的为是成和与及在于有该此这均都应共使用个]"
)
# A variable's domain, such as n∈N* or a>0, which one wording states and another takes for granted.
_DOMAIN = re.compile(
    r"([a-zα-ω](?<![-+/^_=<>≤≥|(\d].)(?:[,、][a-zα-ω])*+"
    r"(?:[为是]正整数|∈(?:[nz][_^]*\+?|r)|[>≠≥][01])(?![-+/^=<>≤≥\da-zα-ω]|\.\d))"
)
_QUESTION = re.compile(rf"(?:求|证明|则|那么|问)[^;。?{BLANK}]*|[^,;。?{BLANK}]*[?{BLANK}]")
_FUNCTION_NAME = re.compile("[fg](?<![a-z].)x=")
# Words that change a problem merely by being added or moved.
_DECISIVE = re.compile(
    "不(?![等存])|[非无没](?![穷零])|[反逆负奇偶或至最仅只倍锐钝大小内外甲乙丙丁]|正(?![整方确])"
    "|充分|必要|直角|垂直|平行|等[腰边差比]|之[和差积比]|答案|解析(?![式几])"
)
_CLAUSES = re.compile(rf"[{HAN},;:?。、{GAP}{LINE}{BLANK}]+|\.(?:(?<!\d\.)|(?!\d))|''")
# Any other clause only names a point, a line or a sequence, which one wording does and another does not.
_IS_FORMULA = re.compile(r"(?<![_\d])\d|[-+/√|^]|sin|cos|tan|log|[<>≤≥=≠⊥∥⊂⊆⊊∈∪∩].")
_LETTER = re.compile("arc|sin|cos|tan|cot|sec|csc|log|l[ng]|lim|m(?:ax|in)|[πie]|([a-zα-ω])")
# A letter that stands alone before a sign is a variable. Others may be units, words or chemical elements.
_VARIABLE = re.compile(r"[a-zα-ω](?<![a-z\d].)(?=[-+^_=<>≤≥∈])")
_COMPOUND = re.compile(r"[a-z]{2}_?\d(?<!log_\d)")


class Problem:
    """The parts of a problem in normal form. Those that only a comparison needs are read on demand."""

    def __init__(self, form: str) -> None:
        pieces = _DOMAIN.split(form)
        self.domains = {domain[-2:] for domain in pieces[1::2] if domain[-1].isdigit()}
        self._form = _FUNCTION_NAME.sub("y=", "".join(pieces[::2]))
        formulas, names = list[str](), list[str]()
        for clause in filter(None, (clause.rstrip("=") for clause in _CLAUSES.split(self._form))):
            (formulas if _IS_FORMULA.search(clause) else names).append(clause)
        self.formulas, *self.names = _renamed(" ".join(["".join(formulas), *names])).split(" ")
        self._words = _unphrased(self._form)
        self.prose = self._words.replace(" ", "")

    @cached_property
    def question(self) -> str:
        return _unphrased("".join(_QUESTION.findall(self._form))).replace(" ", "")

    @cached_property
    def decisive(self) -> list[str]:
        return _DECISIVE.findall(self._words)


def normal_forms(texts: Iterable[str]) -> list[str]:
    """Without what a repost changes: script, width, TeX spelling, and the lines at its ends that name its source."""
    batches = batched_by_size(texts, len, BATCH_CHARACTERS)
    return exact_forms(_without_credits(folded) for batch in batches for folded in fold_each(batch))


def _without_credits(folded: str) -> str:
    lines = folded.strip().split("\n")
    for number in {*range(len(lines))[: LIKENESS.edge_lines], *range(len(lines))[-LIKENESS.edge_lines :]}:
        line = lines[number][:-80] + _SOURCE_NOTE.sub("", lines[number][-80:])
        lines[number] = "" if len(lines) > 1 and _is_credit(line) else line
    return _BLANKS.sub(BLANK, LINE.join(filter(None, lines)))


def _is_credit(line: str) -> bool:
    if len(line) > LIKENESS.max_credit:
        return False
    names_source = _CREDIT.search(line) or ((":" in line or "】" in line) and _CREDIT_FIELD.search(line))
    return bool(names_source) and not _ASKS.search(line)


def is_problem(form: str) -> bool:
    return len(form) <= LIKENESS.max_problem and form.count(LINE) < 8 and TASK.search(form) is not None


def titles_agree(one: str, other: str) -> bool:
    """A repost's title may gain 转载 or a site's name, but 第1课 is not 第1课第2节."""
    shorter, longer = sorted((one, other), key=len)
    return shorter in longer and not any(map(str.isdigit, longer.replace(shorter, "", 1)))


def is_copy(one: str, other: str, same_title: bool) -> bool:
    if is_problem(one) and is_problem(other):
        return is_rewording(one, other)
    sentences = [_sentences(one), _sentences(other)]
    ours, theirs = (
        [text for key, text in own.items() if key not in rest] for own, rest in (sentences, sentences[::-1])
    )
    if sum(map(len, ours + theirs)) > LIKENESS.article_change * (len(one) + len(other)) or (
        ours and theirs and not same_title
    ):
        return False
    # The same sentence with other figures, or a form's field with another value, makes another timetable or plan.
    if set(map(_frame, ours)) & set(map(_frame, theirs)):
        return False
    tasks = [LINE.join(filter(TASK.search, own)) for own in (ours, theirs)]
    return not any(tasks) or (all(tasks) and max(map(len, tasks)) <= LIKENESS.max_problem and is_rewording(*tasks))


@lru_cache(32)  # a page is compared with several others in turn
def _sentences(form: str) -> dict[str, str]:
    """By their wording."""
    return {NOT_WORDING.sub("", each): each for each in _SENTENCE.findall(form)}


def is_rewording(one: str, other: str) -> bool:
    stems = [stem_of(form) for form in (one, other)]
    # Offering choices makes no new problem, but offering other choices does.
    if (stems[0] == one) != (stems[1] == other) and BLANK in one + other:
        one, other = stems
    # A blank may become a request, but one that is simply gone has been filled in.
    fewer = min(one, other, key=lambda form: form.count(BLANK))
    if one.count(BLANK) != other.count(BLANK) and (BLANK in fewer or not re.search("[求证解?]|计算|化[简为]", fewer)):
        return False
    ours, theirs = Problem(one), Problem(other)
    if ours.decisive != theirs.decisive or ours.formulas != theirs.formulas:
        return False
    edits = _edits(ours.prose, theirs.prose)
    if "".join(ours.names) != "".join(theirs.names):  # 点A、B is also written 点AB
        edits += _edits(ours.names, theirs.names)
    changed = sum(len(dropped + added) for dropped, added in edits)
    return (
        changed <= LIKENESS.problem_change * (len(ours.formulas) + max(len(ours.prose), len(theirs.prose)))
        and not any(dropped and added for dropped, added in edits)
        and (ours.domains <= theirs.domains or ours.domains >= theirs.domains)
        # 面积 is not 外接圆面积.
        and not any(
            len(words) > LIKENESS.question_change and words in problem.question
            for edit in edits
            for words, problem in zip(edit, (ours, theirs), strict=True)
        )
    )


def without_phrasing(form: str) -> str:
    """Equal for two problems in normal form that differ only in how they are posed, and in their variables' letters."""
    read = Problem(form)
    return "".join([read.formulas, *read.names, read.prose, *sorted(read.domains)])


def stem_of(problem: str) -> str:
    """A problem up to its only blank, if all that follows is choices."""
    stem, blank, rest = problem.partition(BLANK)
    return (
        stem + blank
        if len(rest) > 3 and blank and not re.search(f"[{BLANK}?求则]|答案|故选|解[析:]", rest)
        else problem
    )


def _unphrased(form: str) -> str:
    """Its Chinese without the ways to pose a problem, and with a space for each stretch of anything else."""
    return _PHRASING.sub("", _NOT_PROSE.sub(" ", form))


def _frame(sentence: str) -> str:
    field, colon, _ = sentence.partition(":")
    return field + colon if colon and len(sentence) <= LIKENESS.max_field else _NOT_PROSE.sub("", sentence) or sentence


def _renamed(formulas: str) -> str:
    """With its variables numbered in order, since their letters are the writer's choice."""
    variables, numbers = set() if _COMPOUND.search(formulas) else set(_VARIABLE.findall(formulas)), dict[str, int]()
    if not variables:
        return formulas
    return _LETTER.sub(
        lambda name: chr(0xE000 + numbers.setdefault(name[1], len(numbers))) if name[1] in variables else name[0],
        formulas,
    )


def _edits(one: Sequence[str], other: Sequence[str]) -> list[tuple[str, str]]:
    """What is dropped and what is added, at each place where they differ."""
    return [
        ("".join(one[start:end]), "".join(other[other_start:other_end]))
        for kind, start, end, other_start, other_end in SequenceMatcher(None, one, other, autojunk=False).get_opcodes()
        if kind != "equal"
    ]
