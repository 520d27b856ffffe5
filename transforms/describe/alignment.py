"""Which answers of one file belong to which problems of another, by their content. When in doubt, none."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from kesou.transforms.describe.companions import base_name, differ
from kesou.transforms.describe.wording import numbers_of, wording
from kesou.transforms.text import problem_patterns as patterns
from kesou.transforms.text.folding import fold

Place = tuple[int, int]


class Answer(NamedTuple):
    places: list[Place]  # in the other file's text
    letters: str | None  # with which it begins


Answers = dict[int, Answer]  # by the number of the paper's passage


class JoinParameters(NamedTuple):
    same_label: float = 0.75  # the share of a problem's bigrams that its twin has, under the same number
    other_label: float = 0.9  # and under another
    digits_per_slip: int = 15  # of a problem's digits, one in so many may be another in its twin, as OCR reads
    coverage: float = 0.3  # the least share of a paper's problems that its key answers
    misfits: float = 0.1  # the greatest share of a key's entries that may have no problem, or the wrong form
    telling: int = 12  # the fewest bigrams of Chinese in a solution that tells which problem it solves
    told: int = 3  # with so many of these, the key is checked by its words
    nearest_own: float = 0.5  # the least share of them that are nearest to their own problems
    nearest_own_if_exact: float = 0.3  # the same for a key that has just the paper's numbers
    compared: int = 400  # the most problems with which one is compared: all of a paper, or those with its number
    title: int = 60  # the longest first line that is a title
    files: int = 3  # that are kept for a problem, so that another stands in when one is taken down


JOINING = JoinParameters()

_HAN_BIGRAM = re.compile(r"(?=([一-鿿]{2}))")
_DECISIVE = re.compile("不|错误|正确|最[大小多少]|增|减|not|except")
_DIGIT = re.compile(r"\d")
_BEGINS_LIST = re.compile(rf"{patterns.LABEL.pattern}|\d{{1,3}}(?!\d)|题 ?号|第.(?:部分|卷)|选择题")


class Problem:
    def __init__(self, text: str, passage: Mapping[str, Any]) -> None:
        places = {
            role: [(r["start"], r["end"]) for r in passage["ranges"] if r["role"] == role]
            for role in ("body", "answer")
        }
        self.number: int = passage["number"]
        self.label: str | None = passage["label"]
        self.body, self.answer = places["body"], places["answer"]
        self.text = "\n".join(text[start:end] for start, end in self.body)

    @cached_property
    def words(self) -> str:
        return wording(fold(self.text), self.label)

    @cached_property
    def bigrams(self) -> set[str]:
        return {self.words[n : n + 2] for n in range(len(self.words) - 1)}

    @cached_property
    def options(self) -> dict[str, str]:
        """By their letters."""
        if not patterns.CHOICES.search(self.text):
            return {}
        _, *parts = patterns.OPTION.split(self.text)
        return {fold(letter).upper(): wording(fold(text)) for letter, text in zip(parts[::2], parts[1::2], strict=True)}

    @property
    def labels(self) -> list[str]:
        return list(map(str, numbers_of(self.label))) or [self.label or ""]


class Document:
    """A paper or a file of answers, as the segment stage cut it."""

    def __init__(self, text: str, passages: Sequence[Mapping[str, Any]], keys: Sequence[Mapping[str, Any]]) -> None:
        self.text, self.keys = text, keys
        self.problems = [Problem(text, passage) for passage in passages if passage["type"] == "problem"]

    @property
    def title(self) -> str:
        line = self.text[: JOINING.title + 1].partition("\n")[0]
        return base_name(line) if len(line) <= JOINING.title and not _BEGINS_LIST.match(line) else ""


def align(paper: Document, source: Document, is_named_alike: bool) -> Answers:
    """A key whose name is not the paper's must answer all of its numbered problems."""
    twins = _twins(paper, source)
    found = {problem.number: answer for problem, twin in twins.items() if (answer := _answer(problem, twin))}
    # A key may print some problems again. Its numbers are then for the others, unless it prints another paper's.
    strangers = [each for each in source.problems if each.answer and each not in twins.values()]
    is_its_key = len(strangers) <= max(JOINING.misfits * (len(source.keys) + len(source.problems)), 1)
    if source.keys and is_its_key and not differ(paper.title, source.title):
        rest = [problem for problem in paper.problems if problem.number not in found]
        found |= _by_numbers(rest, source, is_named_alike)
    return {n: Answer(own, patterns.stated_key(fold(source.text[slice(*own[0])]).upper())) for n, own in found.items()}


def _twins(paper: Document, source: Document) -> dict[Problem, Problem]:
    by_label: defaultdict[str | None, list[Problem]] = defaultdict(list)
    for each in source.problems:
        by_label[each.label].append(each)
    found = {
        problem: _twin(problem, by_label[problem.label], JOINING.same_label)
        or _twin(problem, source.problems, JOINING.other_label)
        for problem in paper.problems
        if not problem.answer
    }
    return {problem: twin for problem, twin in found.items() if twin}


def _answer(problem: Problem, twin: Problem) -> list[Place]:
    """A teacher's edition may only have its blanks filled in."""
    is_filled = twin.text.count("__") < problem.text.count("__") and len(twin.words) > len(problem.words)
    return twin.answer or (twin.body if is_filled else [])


def _twin(problem: Problem, candidates: Sequence[Problem], least: float) -> Problem | None:
    """The one candidate that is most like a problem, unless it differs in what decides the answer."""
    if not 0 < len(candidates) <= JOINING.compared or not (size := len(problem.bigrams)):
        return None
    # A twin with its blanks filled in is longer.
    has_blank = "__" in problem.text
    shares = [
        len(problem.bigrams & each.bigrams) / (size if has_blank else max(size, len(each.bigrams)))
        for each in candidates
    ]
    if (best := max(shares)) < least or shares.count(best) > 1:
        return None
    twin = candidates[shares.index(best)]
    # A PDF's text may lose a digit, but an edited problem has another in its place.
    digits, twins = (Counter(_DIGIT.findall(each.words)) for each in (problem, twin))
    slips = min((digits - twins).total(), (twins - digits).total())
    ours, theirs = (Counter(_DECISIVE.findall(each.words)) for each in (problem, twin))
    moved = any(
        text and twin.options.get(letter) != text and text in twin.options.values()
        for letter, text in problem.options.items()
    )
    is_same = ours <= theirs if has_blank else ours == theirs
    return twin if is_same and not moved and slips <= digits.total() // JOINING.digits_per_slip else None


def _by_numbers(paper: Sequence[Problem], source: Document, is_named_alike: bool) -> dict[int, list[Place]]:
    """The key must have the paper's numbers, letters where it has options, and solutions in its words."""
    asked: defaultdict[str, list[Problem]] = defaultdict(list)
    for problem in paper:
        for label in problem.labels:
            asked[label].append(problem)
    entries: defaultdict[str, list[Place]] = defaultdict(list)
    for entry in source.keys:
        entries[entry["label"]].append((entry["start"], entry["end"]))
    fitting: list[tuple[Problem, Place]] = []
    for label, places in entries.items():
        problems = asked.get(label, [])
        # A key may give the letters first and the solutions later, but not two letters for one problem.
        stated = {patterns.stated_key(source.text[start:end]) for start, end in places} - {None}
        if len(problems) == 1 and (len(stated) < 2 or not problems[0].options):
            problems = problems * len(places)
        if len(problems) == len(places):
            fitting += (
                pair for pair in zip(problems, places, strict=True) if _fits(pair[0], source.text[slice(*pair[1])])
            )
    answered = len({problem.number for problem, _ in fitting})
    numbered = sum(problem.label is not None for problem in paper)
    misfits = len(source.keys) - len(fitting)
    is_exact = not misfits and answered == numbered
    is_close = misfits <= JOINING.misfits * len(source.keys) and answered >= max(JOINING.coverage * numbered, 2)
    least = JOINING.nearest_own_if_exact if is_exact else JOINING.nearest_own
    if not ((is_exact or (is_close and is_named_alike)) and _is_in_its_words(paper, source, fitting, least)):
        return {}
    found: dict[int, list[Place]] = {}
    for problem, (start, end) in sorted(fitting, key=lambda pair: pair[1]):
        own = found.setdefault(problem.number, [])
        own.append((own.pop()[0] if own and not source.text[own[-1][1] : start].strip() else start, end))
    return {
        problem.number: found[problem.number] for problem in paper if problem.number in found and not problem.answer
    }


def _fits(problem: Problem, entry: str) -> bool:
    has_parts = any(map(patterns.PART.match, problem.text.split("\n")[1:]))
    if not (letters := patterns.stated_key(entry)):
        return has_parts or not problem.options or any(letter in entry for letter in problem.options)
    if problem.options:
        return set(letters) <= set(problem.options)
    # Options may be pictures, and a text's blanks may take letters.
    return not has_parts and ("__" not in problem.text or len(problem.labels) > 1 or "填" in problem.text)


def _is_in_its_words(
    paper: Sequence[Problem], source: Document, fitting: Sequence[tuple[Problem, Place]], least: float
) -> bool:
    """Another paper's solutions are no nearer to the problems with their numbers than to the others."""
    if len(paper) > JOINING.compared:
        return True
    words = {problem.number: set(_HAN_BIGRAM.findall(problem.text)) for problem in paper}
    holders = Counter(bigram for own in words.values() for bigram in own)
    nearest = []
    for problem, (start, end) in fitting:
        if len(said := set(_HAN_BIGRAM.findall(source.text, start, end))) >= JOINING.telling:
            near = {
                n: sum(1 / holders[bigram] for bigram in said & own) / (1 + len(own)) ** 0.5 for n, own in words.items()
            }
            nearest.append(near[problem.number] > max((near[n] for n in near if n != problem.number), default=0))
    return len(nearest) < JOINING.told or sum(nearest) >= least * len(nearest)
