"""Which of a paper's numbered lines begin a problem.

Instructions, parts and answers are numbered too, and a paper may start at 14, jump or repeat a number. So each numbered
line is scored by how much it looks like a problem, each step between two numbers by how usual it is, and the Viterbi
algorithm finds the best sequence.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kesou.transforms.text import problem_patterns as cues

# The scores were set by judgement, so that one sure sign outweighs a jump and several are needed to go back.
SURELY, PROBABLY, UNLIKELY, NEVER = 2.0, 1.0, -2.0, -6.0
NEXT, JUMP, REPEAT, BACK = 0.5, -0.9, -1.2, -4.5
LOOK_BACK = 40  # numbered lines
# In characters: how far a problem is read for its answer, and within how many it must ask something.
READ_CHARACTERS, ASKS_WITHIN = 3000, 800

_ANSWER_LINE = re.compile(f"\n(?:{cues.ANSWER_MARK.pattern})")


class Numbered(NamedTuple):
    start: int  # of its line, unless it shares that with another
    after: int  # the end of its number
    label: str
    number: int | None  # None for 例1 and its like, which need no sequence
    score: float
    is_major: bool = False  # numbered 一、二、三


def numbered_lines(text: str, pattern: re.Pattern[str] = cues.NUMBER) -> list[Numbered]:
    matches = list(pattern.finditer(f"\n{text}"))
    if pattern is cues.NUMBER:
        matches = list(_with_inline_numbers(matches))
    starts = [match.start() - (match.re is cues.INLINE_NUMBER) for match in matches]
    lines: list[Numbered] = []
    in_answer = False
    for match, start, end in zip(matches, starts, [*starts[1:], len(text)], strict=False):
        kind = match.lastgroup or ""
        after = match.end() - 1
        own = text[after : min(end, after + READ_CHARACTERS)]
        stem, answer = split_at_answer(own)
        score = _score(stem, answer, in_answer)
        if kind == "plain" and match[0][-1] in ".．" and own[:1].isdigit() and score < SURELY:
            score += JUMP * 2  # perhaps a decimal
        elif kind == "example" and score == 0 and (answer or "$" in stem[:ASKS_WITHIN]):
            score = PROBABLY
        in_answer = bool(answer) or (in_answer and score < PROBABLY)
        shown = match[kind].replace(" ", "") if kind in ("example", "major") else str(int(match[kind]))
        number = int(shown) if shown.isdigit() else None
        lines.append(Numbered(start, after, shown, number, score, kind == "major"))
    return lines


def _with_inline_numbers(matches: list[re.Match[str]]) -> Iterator[re.Match[str]]:
    """A number inside a line counts if it is the next one, no line begins with it, and it asks something."""
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        yield match
        if not match["plain"]:
            continue
        text, number = match.string, int(match["plain"]) + 1
        end = following.start() if following else len(text)
        if following and following["plain"] and int(following["plain"]) == number:
            continue
        for inline in cues.INLINE_NUMBER.finditer(text, match.end(), min(end, match.end() + READ_CHARACTERS)):
            stem = text[inline.end() : min(end, inline.end() + ASKS_WITHIN)]
            # An earlier number is that of a list inside the problem.
            if int(inline["plain"]) != number or is_answer(stem) or not how_surely_asks(stem):
                break
            yield inline
            number += 1


def split_at_answer(problem: str) -> tuple[str, str]:
    """A problem's question, and the answer that follows it."""
    if mark := _ANSWER_LINE.search(problem):
        return problem[: mark.start()], problem[mark.start() + 1 :]
    place = problem.find("【答案】", 1)
    return (problem[:place], problem[place:]) if place > 0 else (problem, "")


def is_answer(text: str) -> bool:
    """Whether what follows a number answers it."""
    return bool(cues.ANSWER_MARK.match(text := text.lstrip()) or cues.BARE_ANSWER.match(text.partition("\n")[0]))


def how_surely_asks(stem: str, answer: str = "") -> float:
    if cues.asks(stem[: 2 * ASKS_WITHIN], cues.Asking.SURELY) or "答案" in answer[:6]:
        return SURELY
    # A long stretch of prose is a section of an article, whatever words occur in it.
    is_bounded = (
        len(stem) <= ASKS_WITHIN or answer or "$" in stem.partition("\n")[0] or "\n（1）" in stem or "\n(1)" in stem
    )
    return (
        PROBABLY
        if is_bounded and cues.asks(stem[:ASKS_WITHIN], cues.Asking.PERHAPS) and not cues.STATES_AN_AIM.match(stem)
        else 0
    )


def best_sequence(lines: Sequence[Numbered], sections: Sequence[int]) -> list[Numbered]:
    """`sections` gives, for each line, the number of section headings before it: numbers may start again after one."""
    totals: list[float] = []
    previous: list[int] = []
    best = -1
    for place, line in enumerate(lines):
        total, source = (0 if line.number == 1 else -NEXT), -1
        for earlier in {*range(max(place - LOOK_BACK, 0), place), best} - {-1}:
            step = _step(lines[earlier].number or 0, line.number or 0, sections[earlier] != sections[place])
            total, source = max((total, source), (totals[earlier] + step, earlier))
        totals.append(total + line.score)
        previous.append(source)
        best = place if totals[-1] > (totals[best] if best >= 0 else 0) else best
    sequence = []
    while best >= 0:
        sequence.append(lines[best])
        best = previous[best]
    return sequence[::-1]


def _score(stem: str, answer: str, in_answer: bool) -> float:
    if is_answer(stem + answer):
        return NEVER
    asks = how_surely_asks(stem, answer)
    if cues.INSTRUCTS.search(stem.partition("\n")[0]) and not cues.CHOICES.search(stem) and len(stem) < 400:
        return NEVER if asks < SURELY or "答题卡" in stem[:80] else asks
    return UNLIKELY if in_answer and not asks else asks


def _step(earlier: int, later: int, in_new_section: bool) -> float:
    if later == earlier + 1:
        return NEXT
    if later == 1 and in_new_section:
        return 0
    return JUMP if later > earlier else REPEAT if later == earlier else BACK
