"""The places in a paper where a problem, or an entry of its key, may begin."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal

from kesou.transforms.segment.papers.key_rows import key_rows
from kesou.transforms.segment.papers.outline import Paper, Place, has_place
from kesou.transforms.segment.papers.parameters import LIMITS
from kesou.transforms.text import problem_patterns as patterns
from kesou.transforms.text.problem_patterns import Asking, asks

# line: a number that begins a line. inline and bare: one inside a line, and one with no dot. solved: 【3题详解】.
# example: 例1. blanks: a text with numbered blanks. keys: a row or table of keys. unnumbered: a question with options.
Form = Literal["line", "inline", "bare", "solved", "example", "blanks", "keys", "unnumbered"]

_ANSWER_LINE = re.compile(f"\n(?:{patterns.ANSWER_MARK.pattern})")
_FIRST_OPTION = re.compile(r"[\n\t （）()?？]\(?（?[AＡ](?: ?[.．、]|(?<!\d A)[)）])")  # 0.6 A） is a current
_BARE_MARK = re.compile("\n(?:【(?:参考)?(?:答案|解析|详解)】|答案[:：])$")
_UNDERLINE = re.compile("__|＿")
_POINTS = re.compile(rf"\s*(?:{patterns.POINTS})?\s*")


@dataclass(slots=True)
class Mark:
    start: int
    after: int  # the end of its number
    form: Form
    number: int = 0  # 0 for a form that stands outside the sequence
    last: int = 0  # of the numbers that it covers
    label: str | None = None
    is_keyed: bool = False  # 【答案】 stands before it, on its line or alone on the line above
    is_paused: bool = False  # its number ends with 、 and not with a dot
    cells: Sequence[tuple[int, Place]] = ()  # of a row of keys
    # The evidence.
    as_problem: float | None = 0  # None if it cannot be one
    as_entry: float | None = None  # None unless it reads as one
    is_explicit: bool = False  # it has options or a blank, which no entry has
    is_instructed: bool = False  # it is only a formula, and its section says what to do with it
    is_answered: bool = False  # its answer follows it
    is_nested: bool = False  # it is in a list that begins at 1 inside something else
    is_listed: bool = False  # and a colon opens that list, as it does notes and steps
    reprints: "Mark | None" = None


def find_marks(paper: Paper) -> list[Mark]:
    text = f"\n{paper.text}"
    marks = list(_numbered_lines(text, patterns.NUMBER))
    if paper.key_headings or len(marks) > 1:
        rows = [
            Mark(row.start, row.end, "keys", row.cells[0][0], row.last, is_keyed=row.is_keyed, cells=row.cells)
            for row in sorted(key_rows(paper))
        ]
        taken = [place for row in rows for place in (row.start, row.after)]
        marks = sorted([*rows, *(m for m in marks if bisect_left(taken, m.start + 1) % 2 == 0)], key=_start)
    for finder in (_bracketed, _runs_of_blanks, _due_numbers, _unnumbered_choices):
        # Of two marks at one place, the first would begin a problem with no text.
        starts = set(map(_start, marks))
        found = {mark.start: mark for mark in reversed([*finder(paper, marks)]) if mark.start not in starts}
        marks = sorted([*marks, *found.values()], key=_start)
    return marks


def split_at_answer(problem: str) -> tuple[str, str]:
    """A problem's question, and the answer that follows it."""
    mark = _ANSWER_LINE.search(problem)
    stem = problem[: mark.start()] if mark else problem
    if (place := stem.find("【答案】", 1)) > 0:
        return problem[:place], problem[place:]
    return stem, problem[len(stem) + 1 :]


def is_answer(text: str) -> bool:
    """Whether what follows a number answers it."""
    text = text[lead.end() :] if (lead := _POINTS.match(text)) else text
    return bool(patterns.ANSWER_MARK.match(text) or patterns.BARE_ANSWER.match(text.partition("\n")[0]))


def _start(mark: Mark) -> int:
    return mark.start


def _numbered(start: int, after: int, form: Form, number: int, last: int | None = None) -> Mark:
    return Mark(start, after, form, number, last or number, f"{number}-{last}" if last else str(number))


def _numbered_lines(text: str, pattern: re.Pattern[str]) -> Iterator[Mark]:
    """`text` has a line break before it."""
    for match in pattern.finditer(text):
        group, start, after = match.lastgroup or "", match.start(), match.end() - 1
        if group == "example":
            yield Mark(start, after, "example", label=match[group].replace(" ", ""))
        elif number := int(match[group]):
            mark = _numbered(start, after, "solved" if group == "solved" else "line", number)
            if pattern is patterns.NUMBER:
                mark.start += len(match["major"] or "")
                mark.is_paused = match[0].endswith("、")
                mark.is_keyed = bool(match["keyed"] or _BARE_MARK.search(text, max(start - LIMITS.title, 0), start))
            yield mark


def _bracketed(paper: Paper, marks: Sequence[Mark]) -> Iterator[Mark]:
    """Lines such as (1) are problems where no numbered problem comes before them, and several of them surely ask."""
    if len(patterns.BRACKETED_NUMBER.findall(paper.text)) < LIMITS.bracketed:
        return
    asking = (m.start for m in marks if asks(paper.text[m.after : m.after + LIMITS.asks_within], Asking.PERHAPS))
    end = next((start for start in asking if not patterns.INSTRUCTS.search(paper.text, start, start + 60)), None)
    lines = list(_numbered_lines(f"\n{paper.text[:end]}", patterns.BRACKETED_NUMBER))
    stems = (paper.text[line.after : following.start] for line, following in pairwise(lines))
    sure = sum(asks(stem, Asking.SURELY) for stem in stems)
    if len(lines) >= LIMITS.bracketed and sure >= LIMITS.asking_share * len(lines):
        # Under a shared heading they are problems, and under a stem of their own its parts.
        first = paper.text[: lines[0].start]
        if paper.section_at(lines[0].start) or not asks(first[-LIMITS.text :], Asking.PERHAPS):
            yield from lines


def _runs_of_blanks(paper: Paper, marks: Sequence[Mark]) -> Iterator[Mark]:
    """A text whose numbers stand only in its blanks. A cloze text is none: its numbers begin lines of options too."""
    starts = [mark.start for mark in marks]
    runs: list[list[tuple[int, int]]] = []
    for place, number in _blanks(paper, marks):
        since, last = runs[-1][-1] if runs else (0, -LIMITS.blanks)
        is_near = not (has_place(starts, since, place + 1) or has_place(paper.section_starts, since, place))
        is_near = is_near and not patterns.SHARES.search(paper.text, since, place)  # which opens another text
        if runs and is_near and 0 < number - last <= LIMITS.blanks:
            runs[-1].append((place, number))
        elif not (is_near and runs and len(runs[-1]) > 1 and number > last + LIMITS.blanks):
            runs.append([(place, number)])
    for run in (run for run in runs if len(run) >= LIMITS.blanks):
        (place, first), last = run[0], run[-1][1]
        before = bisect_left(starts, place + 1)
        following, earlier = marks[before : before + 1], marks[before - 1] if before else None
        if following and following[0].last <= last and patterns.CHOICES.match(_rest(paper, following[0])):
            continue
        start = paper.line_start(place)
        if earlier and (start <= earlier.start or not _is_over(paper, earlier, start, first)):
            continue
        yield _numbered(start, start, "blanks", first, last)


def _blanks(paper: Paper, marks: Sequence[Mark]) -> list[tuple[int, int]]:
    """The place and number of each. They are bare numbers in a section that speaks of blanks and draws too few."""
    lined = (
        blank for line in paper.lines_with(_UNDERLINE) for blank in patterns.NUMBERED_BLANK.finditer(paper.text, *line)
    )
    blanks = [(blank.start(), int(blank[blank.lastindex or 0])) for blank in lined]
    for section in (each for each in paper.sections if patterns.NAMES_BLANKS.search(paper.text, each.start, each.end)):
        before = bisect_left(marks, section.end, key=_start)
        end = marks[before].start if before < len(marks) else len(paper.text)
        end = paper.key_start(section.end, paper.section_end(section.start, min(end, section.end + LIMITS.context)))
        left, right = (bisect_left(blanks, (place, 0)) for place in (section.end, end))
        bare = _numbers_in_order(paper, section.end, end, marks[before - 1].last if before else 0)[: section.count]
        is_enough = len(bare) >= max(LIMITS.bare_blanks, right - left + LIMITS.blanks)
        if is_enough and patterns.ENGLISH.search(paper.text, section.end, end):
            blanks[left:right] = bare
    return blanks


def _numbers_in_order(paper: Paper, start: int, end: int, taken: int) -> list[tuple[int, int]]:
    """The longest run of consecutive numbers in a text, among its ages and dates. `taken` is the last problem's."""
    runs: dict[int, list[tuple[int, int]]] = {}  # by their last numbers
    for found in patterns.BARE_BLANK.finditer(paper.text, start, end):
        if (number := int(found[0])) != taken:
            runs[number] = max(runs.get(number, []), [*runs.get(number - 1, []), (found.start(), number)], key=len)
    return max(runs.values(), key=len, default=[])


def _rest(paper: Paper, mark: Mark) -> str:
    return paper.text[mark.after : mark.after + LIMITS.asks_within].lstrip()


def _is_over(paper: Paper, mark: Mark, place: int, number: int) -> bool:
    """Whether a problem has ended before a text whose blanks start at a number, so that they are not its own."""
    own = paper.text[mark.after : place]
    is_parted = has_place(paper.section_starts, mark.after, place) or patterns.CHOICES.search(own)
    return bool(number == mark.last + 1 or is_parted or split_at_answer(own)[1] or is_answer(own))


def _due_numbers(paper: Paper, marks: Sequence[Mark]) -> Iterator[Mark]:
    """A number inside a line, or with no dot, counts if it is the next one and no line begins with it."""
    text = f"\n{paper.text}"
    opening = Mark(0, 0, "line")
    for n, (mark, following) in enumerate(zip([opening, *marks], [*marks, None], strict=True)):
        if mark.form == "example":
            continue
        due, place, end = mark.last + 1, mark.after + 1, following.start if following else len(text)
        while not (following and following.number == due) and (found := _due_number(text, due, place, end)):
            yield found
            due, place = due + 1, found.after + 1
        # Or the next line's number shows which one has lost its dot.
        lost = following.number - 1 if following else 0
        is_seen = lost == due - 1 or any(
            each.last == lost for each in marks[max(n - LIMITS.look_back, 0) : n] if lost > 1
        )
        if lost > 0 and not is_seen and (found := _due_number(text, lost, place, end)) and found.form == "bare":
            yield found


def _due_number(text: str, number: int, start: int, end: int) -> Mark | None:
    """`text` has a line break before it."""
    digits, place, end = str(number), start - 1, min(end, start + (LIMITS.problem if number > 1 else LIMITS.read))
    while (place := text.find(digits, place + 1, end)) >= 0:
        found = patterns.DUE_NUMBER.match(text, place)
        if not found or found[found.lastgroup or ""] != digits:
            continue
        if found["bare"]:
            return _numbered(place - 1, found.end() - 1, "bare", number)
        # An earlier number on its line is that of a list inside the problem.
        earlier = patterns.DUE_NUMBER.finditer(text, max(start, text.rfind("\n", 0, place)), place)
        if number > 1 and all(int(each[each.lastgroup or ""]) > number for each in earlier):
            return _numbered(place - 1, found.end() - 1, "inline", number)
    return None


def _unnumbered_choices(paper: Paper, marks: Sequence[Mark]) -> Iterator[Mark]:
    """A line that asks, with options after it, where no problem still lacks its options."""
    text, starts = paper.text, [mark.start for mark in marks]
    found: list[Mark] = []
    for before, options in groupby(_FIRST_OPTION.finditer(text), lambda first: bisect_left(starts, first.end())):
        earlier = marks[before - 1] if before else None
        own_start, is_open = earlier.after if earlier else 0, earlier is not None
        for option in options:
            place = option.start()
            start = paper.line_start(place)
            if is_open and not has_place(paper.section_starts, own_start, place):
                if earlier and earlier.form == "blanks":
                    break
                is_open = any(patterns.PART.match(line) for _, line in paper.lines(own_start, place))
                continue
            stem = text[start : place + 1].strip()
            is_other = patterns.OPTION_LINE.match(stem) or patterns.PART.match(stem) or patterns.ANSWER_MARK.match(stem)
            is_question = patterns.PLACE_FOR_ANSWER.search(stem) or stem.endswith(("?", "？")) or "下列" in stem
            is_question = is_question and not (is_other or patterns.INSTRUCTS.search(stem))
            if start >= own_start and is_question and patterns.CHOICES.search(text, place, place + LIMITS.asks_within):
                found.append(Mark(start, start, "unnumbered"))
                own_start = place
    return _with_lost_numbers(paper, marks, found if marks or len(found) > 1 else [])


def _with_lost_numbers(paper: Paper, marks: Sequence[Mark], unnumbered: Sequence[Mark]) -> Iterator[Mark]:
    """Questions take the numbers that are missing at their place, if these are just as many."""
    starts = [mark.start for mark in marks]
    for before, group in groupby(unnumbered, lambda mark: bisect_left(starts, mark.start)):
        own, due, later = list(group), marks[before - 1].last + 1 if before else 1, marks[before:]
        following = later[0].number if later else 0
        # After the last problem, the key shows how far the numbers go.
        if later and following < due and has_place(paper.key_headings, own[-1].start, later[0].start):
            following = max(mark.last for mark in later) + 1
        if following - due == len(own):
            own = [_numbered(mark.start, mark.after, "unnumbered", n) for n, mark in enumerate(own, due)]
        yield from own
