"""A worksheet's paper from top to bottom: its head, sections and problems, and then its answers and their table."""

import re
from collections.abc import Container, Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise
from math import ceil
from typing import NamedTuple

from kesou.numerals import in_chinese
from kesou.search.engine import Engine
from kesou.transforms.reading.blocks import Blank, Space
from kesou.transforms.text.problem_patterns import ANSWER_MARK, CHOICES, KEY, SHARES, stated_key
from kesou.worksheets.arrangement import Arrangement, Entry, Problem, Section, arrange
from kesou.worksheets.excerpts import Source
from kesou.worksheets.model import Answers, Worksheet
from kesou.worksheets.paper import (
    TEXT_WIDTH,
    Paragraph,
    Part,
    Piece,
    Table,
    TableCell,
    height_of,
    table_of,
    width_of,
)
from kesou.worksheets.renumbering import span_of
from kesou.worksheets.setting import Setter, Wait, screen_now, set_all

UNTITLED = "练习"
KEYS_IN_A_ROW = 10
UNBROKEN_HEIGHT = 16  # ems, or a quarter of a page; a stem that is no higher is not broken
UNBROKEN_ROOM, LAST_UNBROKEN_ROOM = 3, 20  # lines

_CONCLUSION = re.compile(r"(?:故选|答案为|答案】)[:：\s]*([A-G]{1,5})(?![A-Za-z])")
_CALLED_RIGHT = re.compile("(?<![A-G、])([A-G])项?正确")
_ASKS_FOR_WRONG = re.compile("不[正合属符可能对恰]|错|误")
_TASKS = {"语法填空": "在空白处填入适当的单词或括号内单词的正确形式，"}
_PARTS = re.compile(r"(?m)^[(（]2[)）]")


class _Answer(NamedTuple):
    text: Setter
    key: str | None  # of a choice, if it can be told
    is_only_key: bool


class _Question(NamedTuple):
    problem: Problem
    instruction: str  # for the first of a group, if its text has none
    shared: list[Setter]  # for the first of a group
    stem: Setter
    is_choice: bool
    answer: _Answer | None
    origin: str

    @property
    def texts(self) -> list[Setter]:
        return [*self.shared, self.stem, self.answer.text] if self.answer else [*self.shared, self.stem]


def compose(engine: Engine, worksheet: Worksheet, answers: Answers, wait: Wait = screen_now) -> list[Part]:
    """With no answers, none is even read."""
    arrangement = arrange(worksheet, engine.passage)
    sections = [
        [each for entry in section.entries for each in _questions(engine, entry, section, answers, wait)]
        for section in arrangement.sections
    ]
    questions = [each for own in sections for each in own]
    set_all(text for each in questions for text in each.texts)
    parts = list(_head(worksheet, arrangement))
    for number, (section, own) in enumerate(zip(arrangement.sections, sections, strict=True), 1):
        parts.append(_heading(number, section))
        for question in own:
            lines = question.problem.lines if answers != "each" else 0
            # The last room must not run on to a page that has nothing else.
            kept = min(lines, LAST_UNBROKEN_ROOM if question is questions[-1] else UNBROKEN_ROOM)
            parts += *_opening(question), *_unbroken(question.stem.parts, lines, kept)
            parts += question.answer.text.parts if question.answer and answers == "each" else ()
    if questions and answers == "end":
        parts += _answers(questions)
    if questions and answers != "none":
        parts += _specification(questions)
    return parts


def _questions(engine: Engine, entry: Entry, section: Section, answers: Answers, wait: Wait) -> Iterator[_Question]:
    def answer_to(problem: Problem, asked: str) -> _Answer | None:
        if answers == "none" or not (excerpt := source.answer(problem)):
            return None
        text = excerpt.text
        if answers == "each":
            own = setter(excerpt, "Answer", "" if ANSWER_MARK.match(text) else "【答案】")
        else:
            own = setter(excerpt, "Answer", number=f"{problem.number}．" * (problem.size == 1))
        return _Answer(own, text, True) if KEY.fullmatch(text) else _Answer(own, _key(text, asked, problem), False)

    source, setter = Source(engine, entry), partial(Setter, engine.originals, wait)
    shared = source.shared(entry.problems[0])
    for problem in entry.problems:
        stem, has_blanks, instruction = source.stem(problem), problem.size > 1, ""
        texts = shared or [stem] * has_blanks
        # The instructions that its paper had for a whole section have not come with it.
        if problem is entry.problems[0] and texts and not any(SHARES.search(each.text) for each in texts):
            numbers, task = span_of(problem.number, entry.problems[-1].last), _TASKS.get(section.problem_type or "", "")
            instruction = f"阅读下面的材料，{task}完成第{numbers}题。"
        words = _marks(problem, section) + "（多选）" * ("多选" in stem.dropped and section.problem_type != "多选题")
        yield _Question(
            problem,
            instruction,
            [setter(each, "Material") for each in shared],
            # Several blanks have their numbers in their text.
            setter(stem, "Material") if has_blanks else setter(stem, "Problem", words, f"{problem.number}．"),
            not has_blanks and len(CHOICES.findall(stem.text)) == 1 and not _PARTS.search(stem.text),
            answer_to(problem, stem.text),
            source.origin(problem),
        )
        shared = []


def _opening(question: _Question) -> list[Part]:
    """The text that a group shares."""
    parts: list[Part] = [Paragraph("Material", (question.instruction,))] if question.instruction else []
    parts += (part for each in question.shared for part in each.parts)
    if parts and isinstance(first := parts[0], Paragraph):
        indent = first.indent * (width_of(first.pieces) > TEXT_WIDTH)
        parts[0] = first._replace(keeps_with_next=True, opens_problem=True, indent=indent)
    return parts


def _key(answer: str, asked: str, problem: Problem) -> str | None:
    """The letters that it begins or concludes with, or the one option that it calls right. Several give none."""
    concluded = set(_CONCLUSION.findall(answer))
    if not concluded and problem.passage.problem_type == "单选题" and not _ASKS_FOR_WRONG.search(asked):
        concluded = set(_CALLED_RIGHT.findall(answer))
    return stated_key(answer) or (concluded.pop() if len(concluded) == 1 else None)


def _head(worksheet: Worksheet, arrangement: Arrangement) -> Iterator[Part]:
    yield Paragraph("Title", (worksheet.title or UNTITLED,))
    day, total = worksheet.day, sum(section.marks for section in arrangement.sections)
    facts = filter(None, (day and f"{day.year}年{day.month}月{day.day}日", total and f"满分{total:g}分"))
    school_class: Piece = worksheet.school_class or Blank(6)
    line = ("班级：", school_class, Space(), "姓名：", Blank(6), Space(), "得分：", Blank(4))
    yield Paragraph("Subtitle", (*line, *(piece for fact in facts for piece in (Space(1), str(fact)))))
    if count := len(arrangement.missing):
        yield Paragraph("Note", (f"［有{count}道题的来源已修改、删除或不可见，没有列入］",))


def _heading(number: int, section: Section) -> Paragraph:
    problems = section.problems
    name = section.problem_type or ("其他题" if number > 1 else "试题")
    each = f"每小题{problems[0].marks:g}分，" if _has_even_marks(section) and section.marks else ""
    count, total = sum(problem.size for problem in problems), f"共{section.marks:g}分" if section.marks else ""
    facts = f"本题共{count}小题，{each * (count > 1)}{total}".rstrip("，")
    return Paragraph("Heading1", (f"{in_chinese(number)}、{name}（{facts}）",))


def _has_even_marks(section: Section) -> bool:
    return len({problem.marks for problem in section.problems}) == 1


def _marks(problem: Problem, section: Section) -> str:
    return "" if _has_even_marks(section) or not problem.marks else f"（{problem.marks * problem.size:g}分）"


def _unbroken(stem: list[Part], lines: int, kept: int) -> list[Part]:
    """A stem with its lines of room, of which `kept` stay on its page.

    A long one may be broken, since moving it whole would leave much of a page empty: but not after its first line,
    before its last or a figure, or among its options.
    """
    last, roles = len(stem) - 1, [part.role if isinstance(part, Paragraph) else None for part in stem]
    is_short = sum(map(height_of, stem)) <= UNBROKEN_HEIGHT
    bound = {n for n, pair in enumerate(pairwise(roles)) if pair[1] == "Figure" or pair == ("Options", "Options")}
    joined = range(last) if is_short else {0, last - 1, *bound}
    return _kept([*stem, *[Paragraph("Room")] * lines], {*joined, *range(last, last + kept)})


def _kept(parts: list[Part], places: Container[int]) -> list[Part]:
    """With those at these places kept on one page with the next."""
    return [
        part._replace(keeps_with_next=True) if n in places and isinstance(part, Paragraph) else part
        for n, part in enumerate(parts[:-1])
    ] + parts[-1:]


def _answers(questions: Sequence[_Question]) -> Iterator[Part]:
    yield Paragraph("Heading1", ("参考答案",), align="center", opens_page=True)
    runs = (list(own) for lacks, own in groupby(questions, lambda each: not each.answer) if lacks)
    if unanswered := [span_of(own[0].problem.number, own[-1].problem.last) for own in runs]:
        yield Paragraph("Material", (f"（第{'、'.join(unanswered)}题的来源中没有答案）",), align="center")
    answered = [(each, each.answer) for each in questions if each.answer]
    keys = [(each.problem.label, it.key or "见下") for each, it in answered if each.is_choice or it.is_only_key]
    keys = keys if len(keys) > 1 else []
    tables = ceil(len(keys) / KEYS_IN_A_ROW)
    for n in range(tables):
        numbers, letters = zip(*keys[n * len(keys) // tables : (n + 1) * len(keys) // tables], strict=True)
        yield _table([["题号", *numbers], ["答案", *letters]])
    yield from (
        part for _, answer in answered if not (keys and answer.is_only_key) for part in _kept(answer.text.parts, [0])
    )


def _specification(questions: Sequence[_Question]) -> Iterator[Part]:
    yield Paragraph("Heading1", ("双向细目表",), align="center")
    rows = [["题号", "题型", "分值", "章", "节", "来源"]]
    for problem, origin in ((each.problem, each.origin) for each in questions):
        passage, marks = problem.passage, f"{problem.marks * problem.size:g}"
        facts = (problem.label, passage.problem_type, marks, passage.chapter, passage.section, origin)
        rows.append([fact or "—" for fact in facts])
    yield _table(rows)


def _table(rows: list[list[str]]) -> Table:
    return table_of([[TableCell((text,), column) for column, text in enumerate(row)] for row in rows])
