"""Answers that stand apart from their problems: in a list at the end, in a table, or after a group of problems."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kesou.transforms.segment.papers.numbering import SURELY, Numbered, is_answer
from kesou.transforms.text import problem_patterns as cues

# A paper with solutions prints each problem again, and this much of it tells which.
LEAST_OPENING, OPENING_CHARACTERS = 6, 14
# A list of answers seldom passes over more problems than this.
MAX_SKIPPED = 30

_MARKER = re.compile(
    r"""(?:^|(?<=[ \t；;】])|(?<=[A-D]))(?P<first>\d{1,3})\ ?[-—–~～]+\ ?(?P<last>\d{1,3})[\ \t.．、:：]*
            (?P<keys>[A-G](?:[\ \t,，]?[A-G]){1,19})(?![a-z])
      | ^(?:题号|題號)(?P<numbers>(?:[\ \t]+\d{1,3})+)[\ \t]*\n(?:答案|选项)(?P<cells>(?:[\ \t]+\S+)+)
      | ^[\ \t]*[【\[]?(?:第\ ?)?(?P<named>\d{1,3})\ ?题(?:详解|解析|答案)?[】\]，,:：.]
      | ^(?P<major>[一二三四五六七八九十]{1,3})[、.．]
      | (?:^[\ \t]*|(?<=[\ \t；;】])|(?<=[A-D]))(?P<plain>\d{1,3})\ ?(?:[.．、]|(?=[(（]\d+分))""",
    re.VERBOSE | re.MULTILINE,
)
_KEY = re.compile("[A-G]")
_CELL = re.compile(r"\S+")
_NOT_WORDS = re.compile(r"[(（]\d+分[)）]|\W")


class Answer(NamedTuple):
    problem: int  # its place among the problems
    start: int
    end: int


def answer_regions(text: str, lines: Sequence[Numbered]) -> Iterator[tuple[int, int]]:
    """The stretches that hold only answers. One ends where another paper begins."""
    asked: dict[str, set[str]] = {}
    start, last, place = None, 0, 0
    for line in lines:
        if line.number is None:
            continue
        following = text[line.after : line.after + 80]
        opening, is_restart = _NOT_WORDS.sub("", following.partition("\n")[0])[:OPENING_CHARACTERS], line.number < last
        is_repeat = len(opening) >= LEAST_OPENING and opening in asked.get(line.label, ())
        if start is None and asked:
            heading = _last_heading(text, place, line.start)
            is_first = is_restart and line.label == next(iter(asked)) and len(asked) > 1
            if heading is not None and (line.number <= last or is_answer(following) or line.score < SURELY):
                start = heading
            elif is_first and (is_repeat or is_answer(following)):
                start = _start_of_headings(text, line.start)
        elif start is not None and is_restart and line.number == 1 and _is_new_problem(text, line) and not is_repeat:
            yield start, _start_of_headings(text, line.start)
            start, asked = None, {}
        if start is None and line.score > 0:
            asked.setdefault(line.label, set()).add(opening)
        if start is not None or line.score > 0:
            last = line.number
        place = line.start
    if asked and (start := _last_heading(text, place, len(text)) if start is None else start) is not None:
        yield start, len(text)


def find_answers(text: str, start: int, end: int, labels: Sequence[str | None]) -> list[Answer]:
    """The answers in a stretch of text, to the problems with these labels. They come in the problems' order."""
    found: list[Answer] = []
    current, is_open = -1, False

    def claim(label: str, at_line_start: bool) -> int | None:
        # The answers may go through the problems twice: first the keys, then the solutions.
        ahead = range(current + 1, min(current + 2 + MAX_SKIPPED * at_line_start, len(labels)))
        return next((n for n in (*ahead, *range(at_line_start or current < 0)) if labels[n] == label), None)

    for marker in _MARKER.finditer(text, start, end):
        begins_line = marker.start() == 0 or text[marker.start() - 1] in "\n】"
        cells = _cells(text, marker)
        is_decimal = bool(marker["plain"]) and marker[0].endswith(".") and text[marker.end() :][:1].isdigit()
        if marker["named"]:
            places = [n for n, label in enumerate(labels) if label == marker["named"]]
            first = next((n for n in places if n > current), places[0] if places else None)
        else:
            label = cells[0][0] if cells else marker["plain"] or marker["major"]
            first = claim(label, begins_line and not is_decimal) if begins_line or not is_decimal else None
        if first is None:
            continue
        if is_open:
            found[-1] = found[-1]._replace(end=marker.start())
        if is_open := not cells:
            found.append(Answer(current := first, marker.start(), end))
        for label, left, right in cells:
            if (place := first if label == cells[0][0] else claim(label, False)) is not None:
                found.append(Answer(current := place, left, right))
    return [answer._replace(end=_before_headings(text, answer.start, answer.end)) for answer in found]


def _cells(text: str, marker: re.Match[str]) -> list[tuple[str, int, int]]:
    """The label and place of each key of a row such as 1-5 ABCDA, or of a table."""
    if marker["keys"]:
        labels = list(map(str, range(int(marker["first"]), int(marker["last"]) + 1)))
        cells = _KEY.finditer(text, *marker.span("keys"))
    elif marker["cells"]:
        labels, cells = marker["numbers"].split(), _CELL.finditer(text, *marker.span("cells"))
    else:
        return []
    places = [cell.span() for cell in cells]
    # Keys that cannot be told apart, as when some problems have two, stay together under the first.
    places = places if len(places) == len(labels) else [(marker.start(), marker.end())]
    return [(label, *place) for label, place in zip(labels, places, strict=False)]


def _is_new_problem(text: str, line: Numbered) -> bool:
    opening = text[line.after : line.after + 400].partition("\n2")[0]
    return (
        line.score >= SURELY
        and bool(cues.CHOICES.search(opening) or "__" in opening)
        and not re.search("故选|\n解", opening)
    )


def _last_heading(text: str, start: int, end: int) -> int | None:
    """Where a heading such as 参考答案 stands among these lines."""
    for word in re.compile("答\\s?案|评[分阅卷]|解[析答]").finditer(text, start, end):
        left, right = text.rfind("\n", 0, word.start()) + 1, text.find("\n", word.end()) % (len(text) + 1)
        line = text[left:right].strip()
        if left > start and cues.ANSWER_HEADING.match(line) and not (cues.PART.match(line) or line.startswith("故")):
            return left
    return None


def _start_of_headings(text: str, place: int) -> int:
    """A section's heading belongs to what follows it."""
    while place and cues.SECTION.match(text[(above := text.rfind("\n", 0, place - 1) + 1) : place - 1]):
        place = above
    return place


def _before_headings(text: str, start: int, end: int) -> int:
    trimmed = _start_of_headings(text, end) if text[end - 1 : end] == "\n" else end
    return start + len(text[start : trimmed if trimmed > start else end].rstrip())
