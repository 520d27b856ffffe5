"""Whether a text is a list of people: many different personal names, each with something of its own beside it.

No layout and no column is assumed. Names that follow each other form a run, and the text from one to the next is
that person's record. A run is a list if the weighted sum of its signs is high enough.
"""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import mul
from statistics import fmean
from typing import NamedTuple

from kesou.transforms.reading import roster_cues as cues
from kesou.transforms.text import person_names
from kesou.transforms.text.person_names import APART, HAN, STOCK, SURNAMES, Name, is_famous
from kesou.transforms.text.problem_patterns import Asking, asks


class Signs(NamedTuple):
    """Each is a share of a run's people, or 0 or 1. The defaults are their weights, from a logistic regression."""

    own: float = 2.25  # any words of their own, in rows or in a clause each
    values: float = 2.75
    results: float = 1.75
    data: float = 1.5
    remarks: float = 1.25
    private: float = 3.75
    grave: float = 2.5
    name_header: float = 4
    private_label: float = 2.75  # a label is the title, the header, or a line above that is no sentence
    roll: float = 1.5  # a class or more under a header of names

    few: float = -1.5
    famous: float = -1.5
    odd: float = -6.5  # the names have no usual form
    incidental: float = -4.75  # they stand in running text, among many others
    recurring: float = -2.5  # as a story's people do
    family: float = -2.5
    public: float = -5.75
    public_label: float = -3.5
    public_heading: float = -3.5  # a heading is the title and all that stands shortly above
    celebrated: float = -9
    teachers: float = -2.75
    scheduled: float = -4
    schedule_label: float = -3.25
    task: float = -3.25  # stands beside a short list
    exercise: float = -14  # and asks about its data
    problems: float = -10.5  # each record is one
    essays: float = -7.25


@dataclass(frozen=True)
class Thresholds:
    """Numbers of different people, shares of them, and distances in characters."""

    score: float = 2  # that a list exceeds
    few: int = 3  # can make a list
    several: int = 5  # can make one by their layout alone
    exercise: int = 10  # the most that a problem's table has
    roll: int = 30
    matters: int = 4  # private ones, make a case note
    famous: float = 0.3  # of the names in a lesson about people are in the dictionary
    recurring: float = 0.15  # of a story's people come up again
    family: float = 0.4  # of its people have one surname
    row: int = 40  # between the names of a table
    record: int = 150  # is read after a name, and before and after a list
    report: int = 800  # between two names in a file of report cards


LIMITS, WEIGHTS = Thresholds(), Signs()

_CREDIT = re.compile(rf"(?:{cues.PUBLIC.pattern}|{cues.TEACHER.pattern}){HAN}?[:： ]*\Z")
_BYLINE = re.compile(rf"{HAN}+[:：] ?\w{{2,8}}\s")
_WORD, _CLAUSE = re.compile(r"\w"), re.compile(r"\w{2,15}[，；、]")
_NAME_CELL = re.compile(rf"{HAN}{{2,5}}|{HAN}+(?:·{HAN}+)+")
_FIRST_CELL = re.compile(rf"(?m)^[\d.、 \t]*({_NAME_CELL.pattern})[ \t,，:：].*\Z")
_APART = re.compile(rf"\s|\w{{1,4}}\n|[—－-]|{APART.pattern}")


def lists_people(text: str, title: str, numbers: Sequence[int], few: int) -> bool:
    """`numbers` are the places of its ID, phone and card numbers, in order."""
    names = person_names.candidates(text)
    mentions = len(names)
    if 0 < mentions <= LIMITS.several and len(text) <= 2 * LIMITS.report and _is_case_note(names, text, numbers):
        return True
    # A story has famous people, or returns to its own. In one, only the names that stand apart can make a list.
    if names and (_recurring(names) >= LIMITS.recurring or _are_famous(names)):
        names = [name for name in names if is_famous(name.text) or _APART.match(text, name.end)]
    if len({name.text for name in names if not is_famous(name.text)}) < few and not numbers and "姓名" not in text:
        return False  # as most texts do, before any is segmented
    names = sorted(
        {name.start: name for name in (*person_names.confirmed(names, text), *_names_by_place(text, numbers))}.values()
    )
    for run in _runs(names, text, 2) if numbers else ():
        start, end = max(0, run[0].start - LIMITS.record), run[-1].end + LIMITS.record
        people = min(bisect(numbers, end) - bisect(numbers, start - 1), _people(run))
        least = LIMITS.several if is_credited(run[0], text) else LIMITS.few
        if people >= (2 if cues.NAME_HEADER.search(text, start, run[0].start) else least):
            return True
    # A word that comes once for each person, such as 周测, belongs to their records.
    counts = Counter(name.text for name in names)
    labels = {word for word, count in counts.items() if LIMITS.several <= len(counts) - 1 <= count}
    names = [name for name in names if not (name.text in labels or is_credited(name, text))]
    return any(_is_list(run, text, title, mentions) for run in _runs(names, text, few) if not _are_famous(run))


def _is_case_note(names: list[Name], text: str, numbers: Sequence[int]) -> bool:
    """Whether a short text tells several private matters of a pupil, and asks nothing. Grave ones count twice."""
    for name in person_names.confirmed(names, text) if (numbers or cues.GRAVE.search(text)) and not asks(text) else ():
        record = text[name.end : name.end + LIMITS.record]
        has_number = any(0 <= place - name.end < LIMITS.record for place in numbers)
        is_pupil = has_number or cues.PUPIL.search(text, max(0, name.start - 8), name.end + 8)
        matters = len(set(cues.PRIVATE.findall(record))) + len(set(cues.GRAVE.findall(record))) + has_number
        if is_pupil and matters >= LIMITS.matters and not (is_famous(name.text) or is_credited(name, text)):
            return True
    return False


def is_credited(name: Name, text: str) -> bool:
    """Whether it follows a public role, as in 作者：."""
    return _CREDIT.search(text[max(0, name.start - 8) : name.start]) is not None


def _names_by_place(text: str, numbers: Sequence[int]) -> Iterator[Name]:
    """Before a phone number, or under 姓名, a name needs no Han surname."""
    leading = (_FIRST_CELL.search(text, max(0, place - LIMITS.row), place) for place in numbers)
    found = [(match.start(1), match[1]) for match in leading if match]
    column, start = None, 0
    for line in text.split("\n") if "姓名" in text else ():
        cells = re.split("[\t,|]", line)
        if len(cells) == 1 or "姓名" in cells:
            column = cells.index("姓名") if len(cells) > 1 and not person_names.candidates(line) else None
        elif column is not None and column < len(cells) and _NAME_CELL.fullmatch(cells[column]):
            found.append((start + line.index(cells[column]), cells[column]))
        start += len(line) + 1
    return (
        Name(start, start + len(word), word)
        for start, word in found
        if "某" in word or not (STOCK.fullmatch(word) or cues.PRIVATE.search(word))
    )


def _runs(names: list[Name], text: str, least: int) -> Iterator[list[Name]]:
    """The names of one table, which a header or a gap ends, and then those of one file of reports."""
    gaps = [(number, one.end, other.start) for number, (one, other) in enumerate(pairwise(names), 1)]
    tables = [
        number
        for number, start, end in gaps
        if end - start > LIMITS.record or cues.NAME_HEADER.search(text, start, end)
    ]
    reports = [number for number, start, end in gaps if end - start > LIMITS.report]
    bounds = dict.fromkeys(pair for cuts in (tables, reports) for pair in pairwise([0, *cuts, len(names)]))
    return (names[start:end] for start, end in bounds if _people(names[start:end]) >= least)


def _people(names: list[Name]) -> int:
    """Half-masked names, such as 赵某, may be the same for different people."""
    return len({name if "某" in name.text else name.text for name in names})


def _is_list(run: list[Name], text: str, title: str, mentions: int) -> bool:
    above = max(0, run[0].start - LIMITS.record), run[0].start
    if len(run) < min(LIMITS.several, mentions / 2) and not cues.NAME_HEADER.search(text, *above):
        return False  # a few names among many, as in most articles, are not worth weighing
    return sum(map(mul, WEIGHTS, _signs(run, text, title, mentions))) > LIMITS.score


def _signs(run: list[Name], text: str, title: str, mentions: int) -> Signs:
    leads, records = _records(run, text)
    people, beside = len(records), [record[: LIMITS.row] for record in records.values()]
    near = [lead + record for lead, record in zip(leads.values(), beside, strict=True)]
    whole = [lead + record for lead, record in zip(leads.values(), records.values(), strict=True)]

    start, end = run[0].start, run[-1].end
    above, below = text[max(0, start - LIMITS.record) : start], text[end : end + LIMITS.record]
    lines = [
        line
        for line in above.split("\n")
        if "。" not in line and (len(line) <= LIMITS.row or "\t" in line or "," in line)
    ]
    header = next(filter(cues.NAME_HEADER.search, reversed(lines)), "")
    heading, label = (_BYLINE.sub("", "\n".join([title, header, *part])) for part in ([above], lines[-3:]))
    around = f"{above}\n{below}" if people <= LIMITS.exercise else ""

    # Rows put the same number of lines between two names, though one row may hold several people.
    gaps = (text[one.end : other.start] for one, other in pairwise(run))
    steps = Counter(gap.count("\n") or gap.count("\t") > 1 for gap in gaps)
    rows = max((count for step, count in steps.items() if step), default=0) / (len(run) - 1)
    next_row = below.partition("\n")[2].partition("\n")[0]
    is_sideways = not rows and len(next_row.split()) >= min(people, LIMITS.several)
    if is_sideways and not person_names.candidates(next_row):
        beside, rows, label = [f"\t{cell}" for cell in next_row.split()], 1, f"{label}\n{next_row}"

    is_few, famous = people < LIMITS.several, min(1, 2 * _share(is_famous, records))
    central = min(1, max(len(run) / max(1, mentions), 0 if is_few and not header else rows))
    ordinary = (1 - famous) * central  # what is told of famous people, or in passing, is no record
    surnames = Counter(name[0] for name in records if len(name) < 4)
    private = ordinary * _share(cues.PRIVATE.search, near + whole)
    is_private = bool(cues.PRIVATE.search(label))
    harmless = (1 - private) * (1 - is_private / 2)  # no heading makes private matters public
    return Signs(
        own=ordinary * (not is_few) * max(rows * _share(_WORD.search, near), _share(_CLAUSE.fullmatch, beside)),
        values=_share(cues.VALUE.search, beside),
        results=_share(cues.RESULT.search, beside),
        data=_share(cues.DATUM.search, beside),
        remarks=_share(cues.REMARK.search, records.values()),
        private=private,
        grave=ordinary * min(1, 2 * _share(cues.GRAVE.search, whole)),
        name_header=bool(header),
        private_label=central * is_private,
        roll=bool(header) and people >= LIMITS.roll,
        few=is_few,
        famous=famous,
        odd=_share(_is_odd, records),
        incidental=1 - central,
        recurring=_recurring(run),
        family=max(surnames.values(), default=0) >= max(LIMITS.few, LIMITS.family * people),
        public=_share(cues.PUBLIC.search, near),
        public_label=harmless * bool(cues.PUBLIC.search(label)),
        public_heading=harmless * bool(cues.PUBLIC.search(heading)),
        celebrated=bool(cues.CELEBRATED.search(heading)),
        teachers=harmless * bool(cues.TEACHER.search(header or heading)),
        scheduled=harmless * _share(cues.ASSIGNMENT.search, near),
        schedule_label=harmless * bool(cues.SCHEDULE.search(label)),
        task=bool(cues.TASK.search(around)),
        exercise=_sets_problem(around),
        problems=_share(_sets_problem, records.values()),
        essays=_share(cues.FIRST_PERSON.fullmatch, records.values()),
    )


def _records(run: list[Name], text: str) -> tuple[dict[str, str], dict[str, str]]:
    """For each person, what precedes the name on its line, and what follows it up to the next person's line."""
    leads, records = defaultdict[str, str](str), defaultdict[str, str](str)
    for name, stop in zip(run, [*(name.start for name in run[1:]), len(text)], strict=True):
        leads[name.text] = text[max(0, name.start - LIMITS.row) : name.start].rpartition("\n")[2]
        record = text[name.end : min(stop, name.end + LIMITS.record)]
        records[name.text] += record[: record.rfind("\n") + 1] or record
    return leads, records


def _is_odd(name: str) -> bool:
    """Of a name with a Han surname: others have no form to go by."""
    return name[0] in SURNAMES and len(name) < 4 and name.isalpha() and not person_names.has_form_of_name(name)


def _recurring(names: list[Name]) -> float:
    """The share of the people who are named again after somebody else."""
    turns = Counter(word for word, _ in groupby(name.text for name in names))
    return sum(count > 1 for count in turns.values()) / len(turns)


def _sets_problem(text: str) -> bool:
    lines = filter(cues.ABOUT_DATA.search, text.splitlines())
    is_asked = any(asks(line, Asking.PERHAPS) or cues.TASK.search(line) for line in lines)
    return is_asked or cues.COMPUTING.search(text) is not None


def _are_famous(names: list[Name]) -> bool:
    different = {name.text for name in names}
    # The dictionary lacks many famous Chinese, and has many common Uyghur and Mongolian names.
    share = LIMITS.famous if _share(lambda name: name[0] in SURNAMES, different) >= 1 / 2 else 2 * LIMITS.famous
    return sum(map(is_famous, different)) >= max(2, share * len(different))


def _share(test: Callable[[str], object], texts: Iterable[str]) -> float:
    return fmean([bool(test(text)) for text in texts])
