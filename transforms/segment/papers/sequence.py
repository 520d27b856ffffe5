"""The best reading of a paper's marks, each as a problem, as an entry of a key, or as neither.

Instructions, parts and solutions are numbered too, and a paper may start at 14, jump, repeat a number or go on after a
key. So each mark has its evidence, each step from one to the next has a weight, and the Viterbi algorithm finds the
sequence with the highest sum.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kesou.transforms.segment.papers.marks import Mark
from kesou.transforms.segment.papers.outline import Paper, Section, has_place
from kesou.transforms.segment.papers.parameters import LIMITS, WEIGHTS


class Reading(NamedTuple):
    mark: Mark
    is_entry: bool


class _Position(NamedTuple):
    """A mark, with how many breaks of each kind stand before it."""

    mark: Mark
    before: Mark | None
    section: Section | None
    headings: int
    key_headings: int
    opens_key: bool
    follows_problem: bool  # an earlier mark surely is one
    is_headed: bool  # a heading or a section stands between the mark before and this


class _State(NamedTuple):
    """The best sequence that ends with a mark in a role."""

    total: float
    at: _Position
    is_entry: bool
    previous: "_State | None"
    last_problem: int
    highest: int
    owed: float  # problems that still lack an entry
    in_section: int = 0  # problems so far
    lowest: int = 0  # the number of the first of those problems, or of the key's first entry


def best_sequence(paper: Paper, marks: Sequence[Mark]) -> list[Reading]:
    """The marks that count. They are read as a paper, and as a collection that keeps other papers' numbers."""
    positions = list(_positions(paper, marks))
    best = _search(positions, False)
    taken = {id(reading.mark) for reading in _readings(best)}
    if any(
        (mark.as_problem or 0) >= WEIGHTS.perhaps and id(mark) not in taken and not mark.is_nested for mark in marks
    ):
        best = max(filter(None, (best, _search(positions, True))), key=_total, default=None)
    return _readings(best)


def _positions(paper: Paper, marks: Sequence[Mark]) -> Iterator[_Position]:
    breaks = sorted([*paper.headings, *paper.slides])
    first = next((mark.start for mark in marks if (mark.as_problem or 0) >= WEIGHTS.surely), len(paper.text))
    for before, mark in zip([None, *marks], marks, strict=False):
        start = mark.start
        opens_key = has_place(paper.key_headings, start - LIMITS.key_heading_reach, start)
        counts = bisect_right(breaks, start - 1), bisect_right(paper.key_headings, start - 1)
        since = before.after if before else 0
        is_headed = has_place(breaks, since, start) or has_place(paper.section_starts, since, start + 1)
        yield _Position(mark, before, paper.section_at(start), *counts, opens_key, start > first, is_headed)


def _search(positions: Sequence[_Position], is_collection: bool) -> _State | None:
    recent: list[_State] = []
    best: dict[tuple[bool, int | None], _State] = {}  # by role and last number, and by role alone
    has_key = any(at.mark.as_entry or at.opens_key for at in positions)
    for at in positions:
        keys = ((role, number) for role in (False, True) for number in (None, at.mark.number - 1))
        sources = [None, *recent[-2 * LIMITS.look_back :], *filter(None, map(best.get, keys))]
        roles = [[_as_problem(each, at, is_collection) for each in sources]] if at.mark.as_problem is not None else []
        roles += [[_as_entry(each, at) for each in sources]] if has_key else []
        for states in roles:
            if state := max(filter(None, states), key=_total, default=None):
                recent.append(state)
                for key in ((state.is_entry, None), (state.is_entry, at.mark.last)):
                    best[key] = max(state, best.get(key, state), key=_total)
    return max((state for state in best.values() if state.total > 0), key=_total, default=None)


def _total(state: _State) -> float:
    return state.total


def _readings(state: _State | None) -> list[Reading]:
    readings = []
    while state:
        readings.append(Reading(state.at.mark, state.is_entry))
        state = state.previous
    return readings[::-1]


def _as_problem(source: _State | None, at: _Position, is_collection: bool) -> _State | None:
    mark, section = at.mark, at.section
    size = mark.last - mark.number + 1
    count = size + (source.in_section if source and source.at.section is section and not source.is_entry else 0)
    score = mark.as_problem or 0
    if section and section.count:
        score += WEIGHTS.counted if count <= section.count else -WEIGHTS.counted
    if is_collection and mark.is_nested:
        score += WEIGHTS.listed
    is_next = mark.number == (source.last_problem if source else 0) + 1
    needs_neighbour = mark.form in ("inline", "bare") or (source and mark.number > LIMITS.unlike_a_year)
    if needs_neighbour and not (is_next or mark.number == 1):
        return None
    if source is None:
        total = score - WEIGHTS.next * (not is_next)
        return _State(total, at, False, None, mark.last, mark.last, size, count, mark.number)
    if (step := _to_problem(source, at, is_collection)) is None:
        return None
    if not (source.is_entry or at.is_headed) and source.at.mark.is_paused != mark.is_paused:
        step += WEIGHTS.other_style
    is_settled = source.is_entry or source.at.mark.is_answered
    owed, lowest = (size, mark.number) if is_settled else (size + source.owed, min(source.lowest, mark.number))
    total = source.total + step + score + _for_passing_over(source, at)
    return _State(total, at, False, source, mark.last, max(source.highest, mark.last), owed, count, lowest)


def _to_problem(source: _State, at: _Position, is_collection: bool) -> float | None:
    mark, score = at.mark, at.mark.as_problem or 0
    if mark.number == source.last_problem + 1:
        # After a key, a line that asks nothing is more of the key.
        return WEIGHTS.next if score > 0 or at.is_headed or not source.is_entry else -WEIGHTS.next
    if mark.is_listed and not mark.is_explicit and source.at.section is at.section:
        return None
    if not source.is_entry and source.at.key_headings == at.key_headings:
        return WEIGHTS.any_order if is_collection else _out_of_order(source, at)
    # A key stands between, or is due.
    is_ahead = 0 < source.highest < mark.number and score >= WEIGHTS.perhaps
    if not (is_ahead or mark.is_explicit or (at.is_headed and not mark.is_nested)):
        return None
    if source.is_entry and (is_ahead or (mark.number == 1 and _is_headed(source.at, at))):
        return WEIGHTS.jump if is_ahead else WEIGHTS.back_after_heading
    return WEIGHTS.switch


def _out_of_order(source: _State, at: _Position) -> float:
    number, earlier = at.mark.number, source.at.mark.last
    if number > earlier:
        return WEIGHTS.jump
    if number == 1 and source.at.section is not at.section:
        return 0
    if number == earlier:
        return WEIGHTS.repeat
    if at.is_headed:
        return WEIGHTS.back_after_heading
    return WEIGHTS.restart if number == 1 else WEIGHTS.back


def _as_entry(source: _State | None, at: _Position) -> _State | None:
    mark = at.mark
    is_headed = at.opens_key and (source is None or source.at.key_headings != at.key_headings)
    is_next = source is not None and source.is_entry and mark.number == source.at.mark.last + 1
    if mark.form in ("inline", "bare") and not is_next:
        return None
    if source is None:
        # A file of answers alone.
        step, owed = 0 if is_headed else WEIGHTS.unheaded_key, float("inf")
        if at.follows_problem or not (is_headed or mark.as_entry):
            return None
    elif source.is_entry:
        step, owed = WEIGHTS.next if is_next else _between_entries(source, at, is_headed), source.owed
    elif is_headed or mark.is_keyed or mark.as_entry:
        owed = source.owed * (not source.at.mark.is_answered or mark.is_keyed or is_headed)
        step = 0 if is_headed or mark.is_keyed else WEIGHTS.unheaded_key
        # A list in a problem's solution is no key to the problems that have their answers already.
        # Nor is one problem's own answer a key, though its parts may be numbered on from the problem's number.
        if owed <= (not is_headed) or mark.number < source.lowest:
            if not is_headed:
                return None
            step += WEIGHTS.switch
    else:
        return None
    is_unasked = source is not None and 0 < source.highest < mark.number
    if is_unasked and not is_next:
        return None
    score = _entry_score(mark, owed > 0 or is_next or mark.is_keyed, source is None or not source.highest)
    total = step + (WEIGHTS.unasked if is_unasked else score)
    owed -= len(mark.cells) or 1
    if source is None:
        return _State(total, at, True, None, 0, 0, owed, lowest=mark.number)
    total += source.total + _for_passing_over(source, at)
    lowest = min(source.lowest, mark.number) if source.is_entry else mark.number
    return _State(total, at, True, source, source.last_problem, source.highest, owed, lowest=lowest)


def _entry_score(mark: Mark, is_owed: bool, is_key_alone: bool) -> float:
    if mark.as_entry:
        return mark.as_entry
    if mark.is_explicit or mark.is_listed or not (is_owed or mark.form == "inline"):
        return WEIGHTS.unowed
    if is_key_alone and mark.is_answered:  # a file of answers may print a problem before its solution
        return WEIGHTS.owed
    # Solutions have marks and words of asking too, so these count almost as much here as for a problem.
    return max(WEIGHTS.owed, (mark.as_problem or 0) - WEIGHTS.owed / 2)


def _between_entries(source: _State, at: _Position, is_headed: bool) -> float:
    """A key may go by subject, or give the letters first and then the solutions."""
    earlier, mark = source.at.mark, at.mark
    is_announced = mark.form == "solved" or (mark.is_keyed and not mark.is_nested)
    if mark.number > earlier.last or (is_announced and mark.number >= source.lowest):
        return WEIGHTS.jump_in_key
    is_parted = (is_headed or _is_headed(source.at, at)) and not mark.is_nested
    if source.owed > 0 and (is_parted or (mark.as_entry and mark.number == earlier.last)):
        return 0 if is_parted else WEIGHTS.jump
    follows_row = earlier.form in ("keys", "inline") or (earlier.reprints and not earlier.is_answered)
    starts_again = mark.form == "keys" or (mark.as_entry and mark.number in (source.lowest, earlier.last))
    return WEIGHTS.repeat if is_parted or is_announced or follows_row or starts_again else WEIGHTS.restart


def _is_headed(earlier: _Position, later: _Position) -> bool:
    return earlier.section is not later.section or earlier.headings != later.headings


def _for_passing_over(source: _State, at: _Position) -> float:
    """A number that follows on from the line before belongs with that line."""
    before = at.before
    continues = before and not at.is_headed and before is not source.at.mark and before.last + 1 == at.mark.number
    return WEIGHTS.listed if continues and (at.mark.is_nested or source.at.mark.last != at.mark.number - 1) else 0
