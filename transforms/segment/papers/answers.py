"""Answers that stand apart from their problems: in a list at the end, in a table, or after a group of problems."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from kesou.transforms.segment.papers.extents import without_trailers
from kesou.transforms.segment.papers.marks import Mark, split_at_answer
from kesou.transforms.segment.papers.model import Problem
from kesou.transforms.segment.papers.outline import Paper, Place, Section, has_place
from kesou.transforms.segment.papers.parameters import LIMITS
from kesou.transforms.text import problem_patterns as patterns


class Entry(NamedTuple):
    label: str
    place: Place
    reprints: Mark | None = None
    is_bare_reprint: bool = False  # it prints its problem again, and has no solution after it


def entries_of(paper: Paper, mark: Mark, end: int, following: Mark | None) -> Iterator[Entry]:
    if mark.cells:
        yield from (Entry(str(number), place) for number, place in mark.cells)
        return
    start, solution = mark.start, split_at_answer(paper.text[mark.start : end])[1]
    if mark.reprints and solution:
        start = end - len(solution)
    elif mark.form == "inline" and following and following.number <= mark.number:
        # What stands between a row of keys and the first solution is about them all.
        end = min(end, paper.line_end(start))
    if place := without_trailers(paper, start, end):
        yield Entry(mark.label or "", place, mark.reprints, bool(mark.reprints and not solution))


def give_answers(paper: Paper, problems: Sequence[Problem], entries: Sequence[Entry]) -> None:
    reprints: dict[int, Place] = {}
    for n, entry in _matched(paper, problems, entries):
        if entry.is_bare_reprint:
            reprints[n] = entry.place
        else:
            _add(paper, problems[n].answers, entry.place)
    _answer_tasks(paper, problems, entries)
    _answer_by_order(paper, problems, entries)
    for n, (start, end) in reprints.items():
        # With no solution, a reprint answers by what is written into it.
        asked = "".join(paper.text[left:right] for left, right in problems[n].body)
        if not problems[n].answers and "".join(paper.text[start:end].split()) != "".join(asked.split()):
            problems[n].answers.append((start, end))


def _matched(paper: Paper, problems: Sequence[Problem], entries: Sequence[Entry]) -> Iterator[tuple[int, Entry]]:
    """Each entry goes to an earlier problem with its number. Of several such, it takes the one that fits best."""
    by_label: defaultdict[str, list[int]] = defaultdict(list)
    for n, problem in enumerate(problems):
        for label in {problem.label or "", *map(str, problem.numbers)}:
            by_label[label].append(n)
    starts = [problem.body[0][0] for problem in problems]
    # The problem that took the last entry; and the range of problems between the key before and this one.
    current, first, asked = -1, 0, 0
    # For each number that has an entry, whether that is more than a key.
    solved = {(n, problem.label): True for n, problem in enumerate(problems) if problem.answers}
    reprinted: dict[str, Mark] = {}  # by its label, the problem that was last printed again
    for entry in entries:
        if again := entry.reprints:
            reprinted |= dict.fromkeys([entry.label, *map(str, range(again.number, again.last + 1))], again)
        if (before := bisect_left(starts, entry.place[0])) != asked:
            # A key is for the problems since the last one, unless it names none of them.
            first, asked, current = asked, before, -1
        section, text = paper.section_at(entry.place[0]), paper.text[slice(*entry.place)]
        names = section.names if section and before and section.start > starts[before - 1] else []
        is_solution, fits = len(text) >= LIMITS.sentence, {}
        for n in takewhile(before.__gt__, by_label.get(entry.label, ())):
            is_printed_again = reprinted.get(entry.label, False) is problems[n].mark
            in_section = bool(names) and _names(problems[n].section)[-len(names) :] == names
            is_open = (n, entry.label) not in solved
            explains_key = solved.get((n, entry.label)) is False and is_solution and not patterns.stated_key(text)
            # The nearest ahead, and else the first again, as when solutions follow a row of keys.
            order = (n - max(current, 0) - (current >= 0 and not is_open)) % len(problems)
            order = -len(problems) - n if explains_key else order
            fits[n] = (is_printed_again, n >= first, in_section, explains_key, is_open, -order if n >= first else n)
        if fits:
            current = max(fits, key=fits.__getitem__)
            solved[current, entry.label] = is_solution
            yield current, entry


def _names(section: Section | None) -> list[str]:
    return section.names if section else []


def _add(paper: Paper, answers: list[Place], place: Place) -> None:
    """The keys to a text's blanks, which stand together, stay one range."""
    if answers and answers[-1][1] <= place[0] and not paper.text[answers[-1][1] : place[0]].strip():
        place = answers.pop()[0], place[1]
    answers.append(place)


def _answer_tasks(paper: Paper, problems: Sequence[Problem], entries: Sequence[Entry]) -> None:
    """A problem that is a whole section has its answer under that section's heading in the key."""
    taken = sorted([*(entry.place[0] for entry in entries), *(problem.body[0][0] for problem in problems)])
    for problem in (each for each in problems if not each.mark and each.section and not each.answers):
        for section in paper.sections:
            end = paper.section_end(section.start, len(paper.text))
            in_key = has_place(paper.key_headings, problem.body[0][0], section.start)
            if in_key and _is_headed_by(paper, problem, section) and not has_place(taken, section.start, end):
                is_only_the_heading = section.is_typed and not paper.trimmed(section.end, end)
                solution = split_at_answer(paper.text[section.start : end])[1]
                start = end - len(solution) if solution else section.start
                if not is_only_the_heading and (place := without_trailers(paper, start, end)):
                    problem.answers.append(place)
                    taken.insert(bisect_left(taken, place[0]), place[0])
                break


def _is_headed_by(paper: Paper, problem: Problem, in_key: Section) -> bool:
    own = problem.section
    is_named = own and in_key.style == "answered" and in_key.name in paper.text[own.start : own.line_end]
    return bool(is_named) or in_key.names == _names(own)


def _answer_by_order(paper: Paper, problems: Sequence[Problem], entries: Sequence[Entry]) -> None:
    """Letters with no numbers, at the head of a key, answer the choice questions if there is just one for each."""
    start = paper.key_start(problems[-1].body[-1][1], len(paper.text)) if problems else len(paper.text)
    taken = [*(place for each in problems for place in each.answers), *(entry.place for entry in entries)]
    end = min([len(paper.text), *(max(left, start) for left, right in taken if right > start)])
    if row := patterns.KEY_LETTERS.search(paper.text, start, end):
        places = [(place, place + 1) for place in range(*row.span("keys")) if paper.text[place].isalpha()]
        asked = [each for each in problems if not each.answers and patterns.CHOICES.search(paper.text, *each.body[-1])]
        for problem, place in zip(asked, places, strict=True) if len(asked) == len(places) else ():
            problem.answers.append(place)
