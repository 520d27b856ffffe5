"""What a teacher should know of a worksheet before she prints it."""

from collections import defaultdict

from kesou.search.engine import Engine
from kesou.storage.reasons import Reason
from kesou.worksheets.arrangement import Arrangement
from kesou.worksheets.excerpts import shortfalls
from kesou.worksheets.model import Item


def warnings(engine: Engine, arrangement: Arrangement) -> dict[Item, list[str]]:
    """The reasons, for each item."""
    problems = [problem for entry in arrangement.entries for problem in entry.problems]
    wordings, alike = engine.wordings(frozenset(problem.passage.id for problem in problems)), defaultdict(list)
    for problem in problems:
        alike[wordings[problem.passage.id]].append(problem)
    found = {}
    for entry in arrangement.entries:
        passages = [problem.passage for problem in entry.problems]
        twins = [each.label for own in passages for each in alike[wordings[own.id]] if each not in entry.problems]
        reasons = [Reason.REPEATED.of("、".join(twins))] if twins else []
        if not all(passage.joined_answer or passage.answer_in(entry.page.text) for passage in passages):
            reasons.append(Reason.NO_ANSWER)
        found[entry.item] = [*reasons, *shortfalls(engine, entry)]
    return found
