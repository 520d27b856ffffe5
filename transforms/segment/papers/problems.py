"""A paper's problems, each with its extent, its section, the text that it shares with others, and its answer."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from kesou.transforms.segment.papers.answers import Entry, entries_of, give_answers
from kesou.transforms.segment.papers.evidence import weighed
from kesou.transforms.segment.papers.extents import Shared, own_end, shared_text, text_before
from kesou.transforms.segment.papers.marks import Mark, find_marks
from kesou.transforms.segment.papers.model import Problem
from kesou.transforms.segment.papers.outline import Paper, has_place
from kesou.transforms.segment.papers.parameters import LIMITS, WEIGHTS
from kesou.transforms.segment.papers.sequence import Reading, best_sequence
from kesou.transforms.segment.papers.unnumbered import lone_problem, tasks
from kesou.transforms.text import problem_patterns as patterns


class Cut(NamedTuple):
    problems: list[Problem]
    keys: list[Entry]  # that come before any problem, as in a file of answers


def find_problems(paper: Paper) -> Cut:
    marks = weighed(paper, find_marks(paper))
    if not (paper.key_headings or any((mark.as_problem or 0) > 0 or mark.as_entry for mark in marks)):
        return Cut(tasks(paper, [], []) or lone_problem(paper), [])
    readings = best_sequence(paper, [mark for mark in marks if mark.number])
    readings = _with_unsequenced(paper, _credible(paper, readings), [mark for mark in marks if not mark.number])
    problems, entries = _cut(paper, readings)
    keys = [entry for entry in entries if not problems or entry.place < problems[0].body[0]]
    keys = keys if len(keys) > 1 else []
    if problems or not keys:
        problems = sorted([*problems, *tasks(paper, problems, entries)], key=lambda problem: problem.body[0])
    give_answers(paper, problems, entries)
    return Cut(problems if problems or keys else lone_problem(paper), keys)


def _credible(paper: Paper, readings: Sequence[Reading]) -> list[Reading]:
    """A numbered list is one of problems if most of its items ask something, or a heading says so."""
    runs: list[list[Mark]] = []
    for mark in (reading.mark for reading in readings if not reading.is_entry):
        if runs and (mark.number >= runs[-1][-1].last or mark.number > 1):
            runs[-1].append(mark)
        else:
            runs.append([mark])
    scores = [mark.as_problem or 0 for run in runs for mark in run]
    doubted: set[int] = set()
    for run in runs:
        sections = (paper.section_at(mark.start) for mark in run)
        is_announced = all(section and any(each.is_typed for each in section.path()) for section in sections)
        is_announced &= max(scores) >= WEIGHTS.surely
        asking_items = sum((mark.as_problem or 0) >= WEIGHTS.perhaps for mark in run)
        # A lone number must surely ask, unless it opens the text or is in a photo of one problem.
        is_enough = len(scores) > 1 or scores[0] >= WEIGHTS.surely or run[0].start == 0 or paper.is_photo
        is_enough &= len(run) > 1 or run[0].number <= LIMITS.unlike_a_year
        if not (is_enough and (is_announced or asking_items >= LIMITS.asking_share * len(run))):
            doubted.update(map(id, run))
    return [reading for reading in readings if id(reading.mark) not in doubted]


def _with_unsequenced(paper: Paper, readings: list[Reading], others: Sequence[Mark]) -> list[Reading]:
    """例1 and a question with no number need no sequence. 例1 is a problem unless it only heads numbered ones."""
    starts, labels, found = [reading.mark.start for reading in readings], set(), []
    for mark in others:
        before = bisect_left(starts, mark.start)
        heads = before < len(starts) and starts[before] - mark.after <= LIMITS.title and mark.form == "example"
        in_key = before > 0 and readings[before - 1].is_entry and has_place(paper.key_headings, -1, mark.start)
        is_keyed = mark.as_entry or (has_place(paper.key_headings, 0, mark.start) and not mark.is_explicit)
        if mark.label in labels and is_keyed:
            found.append(Reading(mark, True))
        elif (mark.as_problem or 0) >= WEIGHTS.perhaps and not heads and not (in_key and mark.form == "unnumbered"):
            found.append(Reading(mark, False))
            labels.add(mark.label or "")
    return sorted([*readings, *found], key=lambda reading: reading.mark.start)


def _cut(paper: Paper, readings: Sequence[Reading]) -> tuple[list[Problem], list[Entry]]:
    problems: list[Problem] = []
    entries: list[Entry] = []
    end, shared, sharing = 0, None, 0
    for (mark, is_entry), (following, is_next_entry) in zip(readings, [*readings[1:], (None, False)], strict=False):
        limit = following.start if following else len(paper.text)
        # The next mark, if it sets a problem, which may have a text before it.
        setting = following if following and (not is_next_entry or following.reprints) else None
        if is_entry:
            limit = _before_key(paper, mark, limit) if following else limit
            end = own_end(paper, mark.start, limit, setting, ends_group=True, is_entry=not mark.reprints)
            entries += entries_of(paper, mark, end, following)
            shared = None
            continue
        earlier, start, found = problems[-1] if problems else None, mark.start, None
        if mark.form == "blanks":
            start = _start_of_text(paper, end, mark.start)
        else:
            found = shared_text(paper, end, mark)
        if found or not (earlier and _shares(paper, shared, sharing, earlier.mark, mark)):
            shared, sharing = found, 0
        sharing += 1
        # A key that could not be shared out is not the answer of the last problem.
        if is_next_entry or (earlier and not earlier.answers and (not following or following.number == 1)):
            limit = _before_key(paper, mark, limit)
        ends_group = bool(shared and following and not _shares(paper, shared, sharing, mark, following))
        end = own_end(paper, mark.start, limit, setting, ends_group)
        stop = _before_source(paper, readings[0].mark, mark, end, setting)
        problems.append(Problem.between(paper, start, stop, mark.label, mark))
        section = problems[-1].section
        instruction = (section.start, section.end) if section and mark.is_instructed else None
        problems[-1].context = shared.place if shared else instruction
    return problems, entries


def _shares(paper: Paper, shared: Shared | None, sharing: int, earlier: Mark | None, mark: Mark) -> bool:
    """Whether a problem shares the text that the one before it does."""
    if not (shared and earlier) or has_place(paper.section_starts, earlier.after, mark.start):
        return False
    if (mark.number and mark.number != earlier.last + 1) or mark.form in ("blanks", "example"):
        return False
    if shared.numbers:
        return mark.number in shared.numbers
    has_own_text = patterns.OWN_TEXT.match(paper.text, mark.after)
    has_own_figure = sharing > 1 and patterns.OWN_FIGURE.match(paper.text, mark.after)
    return (shared.most is None or (sharing < shared.most and not has_own_figure)) and not has_own_text


def _start_of_text(paper: Paper, earliest: int, first_blank: int) -> int:
    """A text with blanks begins after its section's instructions."""
    lines = text_before(paper, earliest, paper.line_end(first_blank))
    return lines[0][0] if lines and first_blank - lines[0][0] <= LIMITS.read else first_blank


def _before_key(paper: Paper, mark: Mark, limit: int) -> int:
    """A key's heading, with the paper's title above it, ends what comes before."""
    end = paper.key_start(mark.after, limit)
    above = paper.line_start(end - 1)
    is_title = paper.is_heading(above) or paper.text[above:end].strip() == paper.text[: paper.line_end(0)].strip()
    return above if end < limit and above > mark.start and is_title else end


def _before_source(paper: Paper, first: Mark, mark: Mark, end: int, following: Mark | None) -> int:
    """A collection may name each problem's source on the line above it, as it does the first's."""
    if not (following and first.start and end == following.start):
        return end
    lead, above = (paper.line_start(place - 1) for place in (first.start, end))
    line = paper.text[above:end]
    is_alike = line[:2] == paper.text[lead : lead + 2] and len(line) <= LIMITS.sentence
    is_own = any(pattern.match(line) for pattern in (patterns.OPTION_LINE, patterns.PART, patterns.ANSWER_MARK))
    return above if above > mark.start and is_alike and not is_own and not patterns.asks(line) else end
