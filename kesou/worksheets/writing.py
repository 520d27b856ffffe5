"""From ids to a Word file, for the command line and for programs."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple, cast, get_args

from kesou.messages import Message
from kesou.search.engine import Engine
from kesou.storage.atomic import write_atomically
from kesou.storage.errors import KesouError
from kesou.storage.reasons import Reason
from kesou.storage.wordings import Refusal, worded
from kesou.worksheets.arrangement import arrange, with_problems
from kesou.worksheets.model import Answers, Item, Worksheet
from kesou.worksheets.renumbering import span_of
from kesou.worksheets.warnings import warnings
from kesou.worksheets.word import worksheet_docx

MAX_NAMED = 5  # of the unknown ids


class Written(NamedTuple):
    file: Path
    problems: int
    warnings: list[str]  # what a teacher would have to mend, by the new numbers


def write_worksheet(engine: Engine, ids: Iterable[str], file: Path, title: str, answers: str) -> Written:
    """Nothing is written unless every id is known."""
    if answers not in get_args(Answers):
        raise KesouError(Message("Answers go at the 'end', after 'each' problem, or 'none': not {0}.", repr(answers)))
    if file.suffix.lower() != ".docx" or not file.parent.is_dir():
        raise KesouError(Message("Cannot write {0}: name a .docx file in a folder that exists.", file))
    distinct = Worksheet(tuple(Item((each,)) for each in dict.fromkeys(map(str, ids)))).ids  # within its limit
    if not distinct:
        raise Refusal(Reason.NO_PROBLEMS)
    lookup = cache(engine.passage)
    if unknown := [each for each in distinct if not lookup(each)]:
        raise Refusal(Reason.NO_SUCH_PASSAGES.of(", ".join(unknown[:MAX_NAMED]) + ", …" * (len(unknown) > MAX_NAMED)))
    worksheet = Worksheet(tuple(with_problems((), distinct, lookup)), title)
    write_atomically(file, worksheet_docx(engine, worksheet, cast(Answers, answers)))
    arrangement = arrange(worksheet, lookup)
    reasons = warnings(engine, arrangement)
    told: list[str] = [
        Message("Problem {0}: {1}.", span_of(entry.problems[0].number, entry.problems[-1].last), worded(reason))
        for entry in arrangement.entries
        for reason in reasons[entry.item]
        if reason != Reason.NO_ANSWER or answers != "none"
    ]
    return Written(file, len(distinct), told)
