"""A worksheet's paper from top to bottom: its head, sections and problems, and then its answers and their table."""

import re
from collections.abc import Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from math import ceil
from typing import NamedTuple

from kesou.numerals import in_chinese
from kesou.search.engine import Engine
from kesou.transforms.reading.blocks import Blank, Space
from kesou.transforms.text.problem_patterns import ANSWER_MARK, CHOICES, KEY, SHARES, stated_key
from kesou.worksheets.arrangement import Arrangement, Entry, Problem, Section, arrange
from kesou.worksheets.excerpts import Excerpt, Source
from kesou.worksheets.model import Answers, Worksheet
from kesou.worksheets.paper import (
    TEXT_WIDTH,
    Paragraph,
    Part,
    Piece,
    Role,
    Table,
    TableCell,
    height_of,
    table_of,
    width_of,
)
from kesou.worksheets.renumbering import span_of
from kesou.worksheets.setting import Setter, Wait, screen_now

UNTITLED = "练习"
THREADS = 2  # each waits for a process that draws
KEYS_IN_A_ROW = 10
UNBROKEN_HEIGHT = 30  # ems; a problem that is no higher stays on one page
UNBROKEN_ROOM = 10  # lines

_CONCLUSION = re.compile(r"(?:故选|答案为|答案】)[:：\s]*([A-G]{1,5})(?![A-Za-z])")
_CALLED_RIGHT = re.compile("(?<![A-G、])([A-G])项?正确")
_ASKS_FOR_WRONG = re.compile("不[正合属符可能对恰]|错|误")
_TASKS = {"语法填空": "在空白处填入适当的单词或括号内单词的正确形式，"}
_PARTS = re.compile(r"(?m)^[(（]2[)）]")


class _Answer(NamedTuple):
    parts: list[Part]
    key: str | None  # of a choice, if it can be told
    is_only_key: bool


class _Question(NamedTuple):
    problem: Problem
    before: list[Part]  # the shared text, for the first of a group
    stem: list[Part]
    is_choice: bool
    answer: _Answer | None
    origin: str


def compose(engine: Engine, worksheet: Worksheet, answers: Answers, wait: Wait = screen_now) -> list[Part]:
    """With no answers, none is even read."""
    arrangement = arrange(worksheet, engine.passage)
    _ = engine.originals  # made once, before the threads ask for it

    def questions_of(pair: tuple[Entry, Section]) -> list[_Question]:
        return list(_questions(engine, *pair, answers, wait))

    # Once one has failed, as when the screening takes too long, the others do not wait their turns.
    with ThreadPoolExecutor(THREADS, "worksheet") as threads:
        pairs = [(entry, section) for section in arrangement.sections for entry in section.entries]
        questions = [each for own in threads.map(questions_of, pairs) for each in own]
    parts, waiting = list(_head(worksheet, arrangement)), iter(questions)
    for number, section in enumerate(arrangement.sections, 1):
        parts.append(_heading(number, section))
        for question in islice(waiting, len(section.problems)):
            room = [Paragraph("Room")] * (question.problem.lines if answers != "each" else 0)
            parts += *question.before, *_unbroken(question.stem, room)
            parts += question.answer.parts if question.answer and answers == "each" else ()
    if questions and answers == "end":
        parts += _answers(questions)
    if questions and answers != "none":
        parts += _specification(questions)
    return parts


def _questions(engine: Engine, entry: Entry, section: Section, answers: Answers, wait: Wait) -> Iterator[_Question]:
    def parts_of(excerpt: Excerpt, role: Role, words: tuple[str, ...] = (), number: str = "") -> list[Part]:
        return _led(Setter(engine.originals, excerpt, role, wait).parts(width_of(words)), role, words, number)

    def answer_to(problem: Problem, asked: str) -> _Answer | None:
        if answers == "none" or not (excerpt := source.answer(problem)):
            return None
        text = excerpt.text
        if answers == "each":
            parts = parts_of(excerpt, "Answer", () if ANSWER_MARK.match(text) else ("【答案】",))
        else:
            parts = parts_of(excerpt, "Answer", number=f"{problem.number}．" * (problem.size == 1))
        if KEY.fullmatch(text):
            return _Answer(parts, text, True)
        return _Answer(parts, _key(text, asked, problem), False)

    source, first = Source(engine, entry), entry.problems[0]
    shared = source.shared(first)
    before = [part for each in shared for part in parts_of(each, "Material")]
    for problem in entry.problems:
        stem, has_blanks = source.stem(problem), problem.size > 1
        texts = shared or [stem] * has_blanks
        # The instructions that its paper had for a whole section have not come with it.
        if problem is first and texts and not any(SHARES.search(each.text) for each in texts):
            numbers, task = span_of(first.number, entry.problems[-1].last), _TASKS.get(section.problem_type or "", "")
            before.insert(0, Paragraph("Material", (f"阅读下面的材料，{task}完成第{numbers}题。",)))
        if before and isinstance(before[0], Paragraph):
            indent = before[0].indent * (width_of(before[0].pieces) > TEXT_WIDTH)
            before[0] = before[0]._replace(keeps_with_next=True, opens_problem=True, indent=indent)
        words = _marks(problem, section) + ("（多选）",) * ("多选" in stem.dropped and section.problem_type != "多选题")
        # Several blanks have their numbers in their text.
        parts = parts_of(stem, "Material") if has_blanks else parts_of(stem, "Problem", words, f"{problem.number}．")
        is_choice = not has_blanks and len(CHOICES.findall(stem.text)) == 1 and not _PARTS.search(stem.text)
        yield _Question(problem, before, parts, is_choice, answer_to(problem, stem.text), source.origin(problem))
        before = []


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


def _marks(problem: Problem, section: Section) -> tuple[str, ...]:
    return () if _has_even_marks(section) or not problem.marks else (f"（{problem.marks * problem.size:g}分）",)


def _led(parts: list[Part], role: Role, words: tuple[str, ...], number: str = "") -> list[Part]:
    """With a number and words before its first line, or on a line of their own before a table or a figure."""
    if not (words or number):
        return parts
    first = parts[0] if parts else None
    if not isinstance(first, Paragraph) or first.role == "Figure" or (words and first.role == "Options"):
        return [Paragraph(role, words, number, keeps_with_next=True, opens_problem=bool(number)), *parts]
    first = first._replace(pieces=(*words, *first.pieces), number=number, align="left", indent=0)
    return [first._replace(opens_problem=bool(number)), *parts[1:]]


def _unbroken(stem: list[Part], room: Sequence[Part]) -> list[Part]:
    """A long stem only leaves neither end alone on a page. Its end stays with the room to write."""
    last = len(stem) - 1
    joined = range(last) if sum(map(height_of, stem)) <= UNBROKEN_HEIGHT else (0, last - 1)
    return _kept([*stem, *room], {*joined, *range(last, last + min(len(room), UNBROKEN_ROOM))})


def _kept(parts: list[Part], places: Container[int]) -> list[Part]:
    """With those at these places kept on one page with the next."""
    return [
        part._replace(keeps_with_next=True) if n in places and isinstance(part, Paragraph) else part
        for n, part in enumerate(parts[:-1])
    ] + parts[-1:]


def _answers(questions: Sequence[_Question]) -> Iterator[Part]:
    yield Paragraph("Heading1", ("参考答案",), align="center", opens_page=True)
    if unanswered := [span_of(each.problem.number, each.problem.last) for each in questions if not each.answer]:
        yield Paragraph("Material", (f"（第{'、'.join(unanswered)}题的来源中没有答案）",), align="center")
    answered = [(each, each.answer) for each in questions if each.answer]
    keys = [(each.problem.label, it.key or "见下") for each, it in answered if each.is_choice or it.is_only_key]
    keys = keys if len(keys) > 1 else []
    tables = ceil(len(keys) / KEYS_IN_A_ROW)
    for n in range(tables):
        numbers, letters = zip(*keys[n * len(keys) // tables : (n + 1) * len(keys) // tables], strict=True)
        yield _table([["题号", *numbers], ["答案", *letters]])
    yield from (
        part for _, answer in answered if not (keys and answer.is_only_key) for part in _kept(answer.parts, [0])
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
