"""A paper's problems, each with its extent, the text that it shares with others, and its answer."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from kesou.transforms.segment.papers.answers import answer_regions, find_answers
from kesou.transforms.segment.papers.numbering import (
    PROBABLY,
    SURELY,
    Numbered,
    best_sequence,
    how_surely_asks,
    numbered_lines,
    split_at_answer,
)
from kesou.transforms.text import problem_patterns as cues

# A numbered list is one of problems if this share of its items ask for something.
ASKING_SHARE = 0.6
LEAST_BRACKETED = 4
# Lengths in characters. What runs on past the longest problem is the lesson that goes on after it.
LEAST_CONTEXT, MAX_CONTEXT, MAX_UNNUMBERED, MAX_PROBLEM = 30, 8000, 800, 12_000
MAX_WORD_PROBLEM, QUESTION_AT_END = 400, 100
# How many problems share a text that does not say which do: one after a problem, and one that opens a section.
MAX_SHARING, MAX_SHARING_IN_SECTION = 5, 20

Place = tuple[int, int]


@dataclass
class Problem:
    label: str | None
    body: Place
    context: Place | None = None
    answers: list[Place] = field(default_factory=list)


def find_problems(text: str, headings: Sequence[int]) -> list[Problem]:
    """`headings` are where the document's own headings start."""
    lines = numbered_lines(text)
    lines = sorted([*lines, *_bracketed_problems(text, lines)])
    if not any(line.score > 0 for line in lines):
        return _unnumbered(text)
    problems, start = [], 0
    for end, resume in [*answer_regions(text, lines), (len(text), len(text))]:
        paper = _paper(text, start, end, [line for line in lines if start <= line.start < end], headings)
        for answer in find_answers(text, end, resume, [problem.label for problem in paper]) if paper else ():
            paper[answer.problem].answers.append((answer.start, answer.end))
        problems += paper
        start = resume
    return problems or _unnumbered(text)


def _bracketed_problems(text: str, lines: list[Numbered]) -> Iterator[Numbered]:
    """Lines such as (1) are problems where they follow no numbered problem, and several of them surely ask."""
    starts = [line.start for line in lines]
    bracketed = numbered_lines(text, cues.BRACKETED_NUMBER)
    for place, group in groupby(bracketed, lambda line: bisect_left(starts, line.start)):
        own = list(group)
        if (not place or lines[place - 1].is_major) and sum(line.score >= SURELY for line in own) >= LEAST_BRACKETED:
            yield from own


def _unnumbered(text: str) -> list[Problem]:
    """A text that is one problem and no more."""
    stem, answer = split_at_answer(text) if len(text) <= MAX_PROBLEM else (text, "")
    if len(stem) > MAX_UNNUMBERED or not (asks := how_surely_asks(stem, answer)):
        return []
    # A notice may ask something too, but has neither figures to work with nor an answer.
    # News has figures too, but is longer than a word problem, or does not end by asking.
    ends_by_asking = len(stem) <= MAX_WORD_PROBLEM and how_surely_asks(stem[-QUESTION_AT_END:])
    is_word_problem = "\n" not in stem and sum(map(str.isdigit, stem)) > 1 and (asks == SURELY or ends_by_asking)
    has_figures = "$" in stem or "=" in stem or is_word_problem
    is_problem = (answer and asks == SURELY) or cues.CHOICES.search(stem) or (has_figures and stem.count("\n") < 8)
    return (
        [Problem(None, (0, len(stem)), None, [(len(text) - len(answer), len(text))] * bool(answer))]
        if is_problem
        else []
    )


def _paper(text: str, start: int, end: int, lines: list[Numbered], headings: Sequence[int]) -> list[Problem]:
    sections = [place for place, line in _lines(text, start, end) if cues.SECTION.match(line)]
    firsts = _first_lines(lines, sections, sorted({*sections, *headings}))
    problems, gaps = [], [(start, firsts[0].start)] if firsts else []
    for line, limit in zip(firsts, [*(each.start for each in firsts[1:]), end], strict=False):
        own_end = _end_of_problem(text, line.start, limit, sections, headings, is_last=limit == end)
        stem, answer = split_at_answer(text[line.start : own_end].rstrip())
        stop = line.start + len(text[line.start : own_end].rstrip())
        answers = [(stop - len(answer), stop)] * bool(answer)
        problems.append(Problem(line.label, (line.start, line.start + len(stem)), None, answers))
        gaps.append((own_end, limit))
    _share_contexts(text, problems, gaps, sections)
    _share_answers(text, problems)
    return problems


def _first_lines(lines: list[Numbered], sections: list[int], breaks: list[int]) -> list[Numbered]:
    """The lines that begin problems."""
    plain = [line for line in lines if line.number is not None]
    sequence = best_sequence(plain, [bisect_right(breaks, line.start) for line in plain])
    chosen = []
    for run in _runs(sequence):
        is_announced = bool(sections) and sections[0] < run[0].start and any(line.score >= SURELY for line in sequence)
        asking = sum(line.score >= PROBABLY for line in run)
        # A lone number must surely ask, unless it opens the text, as in a photo of one problem.
        is_credible = len(sequence) > 1 or run[0].score >= SURELY or run[0].start == 0
        if (is_announced or asking >= ASKING_SHARE * len(run)) and is_credible:
            chosen += run
    # 例1 is a problem unless it only heads numbered ones, and so is 三、 in a university's paper.
    starts, is_paper = [line.start for line in chosen], bool(sections and chosen)
    others = [line for line in lines if line.number is None]
    for line, limit in zip(others, [*(each.start for each in others[1:]), float("inf")], strict=False):
        child = bisect_left(starts, line.start)
        gap = starts[child] - line.after if child < len(starts) and starts[child] < limit else None
        if line.is_major:
            if gap is None and line.score >= (PROBABLY if is_paper else SURELY):
                chosen.append(line)
        elif line.score >= PROBABLY and (gap is None or gap > 12):
            chosen.append(line)
    return sorted(chosen)


def _runs(sequence: list[Numbered]) -> Iterator[list[Numbered]]:
    """A sequence, cut where its numbers start again."""
    rounds, count = [], 0
    for earlier, line in zip([None, *sequence], sequence, strict=False):
        count += earlier is not None and (line.number or 0) < (earlier.number or 0)
        rounds.append((count, line))
    return ([line for _, line in run] for _, run in groupby(rounds, lambda pair: pair[0]))


def _end_of_problem(
    text: str, start: int, limit: int, sections: list[int], headings: Sequence[int], is_last: bool
) -> int:
    """A problem ends at the next, at a heading, or where the text that the next ones share begins."""
    following = bisect_right(sections, start)
    limit = min([limit, *sections[following : following + 1]])
    lines = list(_lines(text, start, limit))
    # The last line that is plainly the problem's own.
    own = max(
        n
        for n, (_, line) in enumerate(lines)
        if n == 0 or cues.OPTION_LINE.match(line) or cues.PART.match(line) or cues.ANSWER_MARK.match(line)
    )
    is_choice = bool(cues.OPTION_LINE.match(lines[own][1])) and not any(
        (cues.PART.match(line) and line[0] in "(（") or cues.ANSWER_MARK.match(line) for _, line in lines[:own]
    )
    titled = set(headings[bisect_right(headings, start) : bisect_left(headings, limit)])
    for n, (place, line) in enumerate(lines[1:], 1):
        if place - start > MAX_PROBLEM or (n > own and place in titled and not cues.CAPTION.match(line)):
            return place
        if is_last or n <= own:
            continue
        if cues.SHARES.search(line):
            is_only_the_cue = len(line) < LEAST_CONTEXT and n - 1 > own and len(lines[n - 1][1]) >= LEAST_CONTEXT
            return lines[n - 1][0] if is_only_the_cue else place
        if is_choice and len(line) >= LEAST_CONTEXT and line.rstrip()[-1] in "。." and len(lines[n - 1][1]) > 2:
            return place
    return limit


def _share_contexts(text: str, problems: list[Problem], gaps: list[Place], sections: list[int]) -> None:
    """`gaps` holds the text before each problem."""
    context, left = None, 0
    for number, (problem, (start, end)) in enumerate(zip(problems, gaps, strict=False)):
        heading = sections[bisect_left(sections, end) - 1] if sections else -1
        opens_section = start <= heading < end
        lines = list(_lines(text, heading if opens_section else start, end))[opens_section:]
        while lines and cues.INSTRUCTS.search(lines[0][1]):
            del lines[0]
        cue = cues.SHARES.search(text, lines[0][0], end) if lines else None
        if cue and not number and not opens_section:
            lines = [line for line in lines if line[0] <= cue.start()][-1:]
        is_shared = cue or opens_section or (number and cues.CHOICES.search(text, *problems[number - 1].body))
        if lines and is_shared and LEAST_CONTEXT <= end - lines[0][0] <= MAX_CONTEXT:
            context = lines[0][0], lines[0][0] + len(text[lines[0][0] : end].rstrip())
            is_reading = opens_section and end - lines[0][0] > 10 * LEAST_CONTEXT
            left = MAX_SHARING_IN_SECTION if is_reading else MAX_SHARING
            left = int(cue["last"]) - int(cue["first"]) + 1 if cue and cue["first"] else left
        elif opens_section or (number and not _follows(problems[number - 1], problem)):
            left = 0
        if left > 0:
            problem.context, left = context, left - 1


def _share_answers(text: str, problems: list[Problem]) -> None:
    """The answers of a group of problems may stand together after the last of them."""
    first = 0
    for number, last in enumerate(problems):
        if not last.answers:
            continue
        group, first = problems[first : number + 1], number + 1
        answers = find_answers(text, *last.answers[0], [each.label for each in group]) if len(group) > 1 else []
        if len({answer.problem for answer in answers}) > 1:
            answers[0] = answers[0]._replace(start=last.answers.pop()[0])
            for answer in answers:
                group[answer.problem].answers.append((answer.start, answer.end))


def _follows(earlier: Problem, later: Problem) -> bool:
    return (earlier.label or "").isdigit() and later.label == str(int(earlier.label or 0) + 1)


def _lines(text: str, start: int, end: int) -> Iterator[tuple[int, str]]:
    for line in text[start:end].split("\n"):
        if line:
            yield start, line
        start += len(line) + 1
