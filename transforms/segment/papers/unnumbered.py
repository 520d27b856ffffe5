"""Problems that have no number: a section that is one task, and a text that is one problem."""

from collections.abc import Sequence
from itertools import pairwise

from kesou.transforms.segment.papers.answers import Entry
from kesou.transforms.segment.papers.evidence import asking
from kesou.transforms.segment.papers.extents import own_end
from kesou.transforms.segment.papers.marks import split_at_answer
from kesou.transforms.segment.papers.model import Problem
from kesou.transforms.segment.papers.outline import Paper, Section, has_place
from kesou.transforms.segment.papers.parameters import LIMITS, WEIGHTS
from kesou.transforms.text import problem_patterns as patterns


def tasks(paper: Paper, problems: Sequence[Problem], entries: Sequence[Entry]) -> list[Problem]:
    """Sections such as an essay's, which ask something or state their marks, and hold no numbered problem."""
    taken = sorted(
        start for each in problems for start, _ in (*each.body, *each.answers, *filter(None, [each.context]))
    )
    keyed = [entry.place[0] for entry in entries]
    found: list[Problem] = []
    for section, following in zip(paper.sections, [*paper.sections[1:], None], strict=False):
        end = following.start if following else len(paper.text)
        end = paper.key_start(section.end, end)
        has_inner = following and following.parent is section and following.start == end
        only_heads = has_inner and end - section.end < LIMITS.reading
        if only_heads or has_place(taken, section.start, end):
            continue
        last = max((start for start in taken if start < section.start), default=0)
        is_repeated = any(each.section and each.section.names == section.names for each in (*problems, *found))
        in_key = paper.key_start(last, section.start) < section.start or has_place(keyed, section.start, end)
        in_key |= is_repeated and has_place(keyed, last, end)
        if not in_key and _is_task(paper, section, end, bool(problems)):
            found += _parted(paper, section, end)
    return found


def _is_task(paper: Paper, section: Section, end: int, in_paper: bool) -> bool:
    stem, answer = split_at_answer(paper.text[section.start + len(section.name) : end])
    states_marks = patterns.STATED_MARKS.search(paper.text, section.start, section.end)
    if in_paper and states_marks and section.is_typed:
        # Its heading may be all of it, but one that counts problems heads some that were not read.
        return bool(paper.trimmed(section.line_end, end) or (not section.count and patterns.asks(stem)))
    is_typed_paper = in_paper and any(each.is_typed for each in paper.sections)
    least = WEIGHTS.perhaps if is_typed_paper else WEIGHTS.surely
    score = max(
        asking(stem, answer), asking(stem.partition("\n")[2], answer) * (section.is_typed and not section.count)
    )
    return bool(section.numeral or states_marks) and len(stem) <= LIMITS.read and score >= least


def _parted(paper: Paper, section: Section, end: int) -> list[Problem]:
    """A section of several lettered texts is a problem for each."""
    lines = list(paper.lines(section.end, end))
    starts = [
        place
        for (place, line), (_, following) in pairwise(lines)
        if patterns.TEXT_LABEL.match(line) and len(following) > 1
    ]
    if len(starts) > 1:
        return [Problem.between(paper, *place, None) for place in pairwise([*starts, end])]
    if section.numeral:
        end = own_end(paper, section.start, end, None) if not section.is_typed else end
        return [Problem.between(paper, section.start, end, section.numeral)]
    place = paper.trimmed(section.end, end) or paper.trimmed(section.line_end, end) or (section.start, end)
    return [Problem.between(paper, *place, None)]


def lone_problem(paper: Paper) -> list[Problem]:
    """A text that is one problem and no more."""
    text = paper.text
    stem, answer = split_at_answer(text) if len(text) <= LIMITS.problem else (text, "")
    # Several headings below the title make a lesson, whatever it asks. In print they may be lines with large formulas.
    has_outline = not paper.is_printed and sum(0 < start < len(stem) for start in paper.headings) > 1
    if len(stem) > LIMITS.unnumbered or has_outline:
        return []
    under_title = stem.partition("\n")[2]
    if not (score := asking(stem, answer) or (patterns.asks(under_title) and asking(under_title, answer))):
        return []
    # A notice may ask something too, but has neither figures to work with nor an answer.
    # News has figures too, but is longer than a word problem, or does not end by asking.
    is_sure = score >= WEIGHTS.surely
    ends_by_asking = len(stem) <= LIMITS.word_problem and asking(stem[-LIMITS.question_at_end :])
    is_word_problem = "\n" not in stem and sum(map(str.isdigit, stem)) > 1 and (is_sure or ends_by_asking)
    has_figures = ("$" in stem or "=" in stem or is_word_problem) and stem.count("\n") < 8
    is_photographed = paper.is_photo and (is_sure or patterns.asks(stem))
    if (answer and is_sure) or score >= WEIGHTS.choices or has_figures or is_photographed:
        return [Problem.between(paper, 0, len(text), None)]
    return []
