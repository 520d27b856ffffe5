"""Keys that stand together: 1-5 ABCDA, a table, 1B 2D, or the words for a text's blanks."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kesou.transforms.segment.papers.outline import Paper, Place, has_place
from kesou.transforms.text import problem_patterns as patterns

_CELL = re.compile(r"[^\t ]+")
_TABBED_CELL = re.compile(r"[^\t]+")
_LETTER = re.compile(r"[^\s,，、]")
_WORD = re.compile(r"[^\s,，、]+")
_NEXT_NUMBER = re.compile(r"\W*(\d{1,3})")


class KeyRow(NamedTuple):
    start: int
    end: int
    cells: list[tuple[int, Place]]  # each number with the place of its key
    last: int  # the number that the next row goes on from
    is_keyed: bool  # 【答案】 opens its line


def key_rows(paper: Paper) -> Iterator[KeyRow]:
    text = f"\n{paper.text}"
    for match in patterns.KEY_RANGE.finditer(text):
        if keys := _keys_of_range(match):
            yield _row(match, range(int(match["first"]), int(match["first"]) + len(keys)), keys)
    for match in patterns.KEY_TABLE.finditer(text):
        shown = list(map(int, match["numbers"].split()))
        keys = list((_TABBED_CELL if "\t" in match["keys"] else _CELL).finditer(text, *match.span("keys")))
        are_keys = match["head"] or all(patterns.KEY.fullmatch(key[0]) for key in keys)
        if are_keys and len(keys) == len(shown) and shown == sorted(set(shown)):
            yield _row(match, shown, keys)
    for match in patterns.KEY_PAIRS.finditer(text):
        pairs = list(patterns.KEY_PAIR.finditer(text, *match.span(match.lastgroup or "")))
        letters = [key for pair in pairs for key in patterns.KEY.finditer(text, *pair.span("key"))]
        row = _row(match, numbers := [int(pair["number"]) for pair in pairs], letters)
        # A table that runs down in several columns goes on with its first.
        yield row if numbers[-1] - numbers[0] == len(pairs) - 1 else row._replace(last=numbers[0])
    # Before a key, such a line is an exercise on words.
    for match in patterns.KEY_WORDS.finditer(text) if paper.key_headings else ():
        words = list(patterns.KEY_WORD.finditer(text, *match.span("words")))
        numbers = [int(word["number"]) for word in words]
        is_run = numbers == list(range(numbers[0], numbers[0] + len(numbers)))
        if is_run and not match["words"].isupper() and has_place(paper.key_headings, -1, match.start()):
            yield _row(match, numbers, words)


def _row(match: re.Match[str], numbers: Sequence[int], keys: Sequence[re.Match[str]]) -> KeyRow:
    """The matches are in a text that has a line break before it."""
    text, start = match.string, match.start() - (match[0][0] != "\n")
    cells = [(number, (key.start() - 1, key.end() - 1)) for number, key in zip(numbers, keys, strict=True)]
    line = text[text.rfind("\n", 0, start + 1) + 1 : start + 1]
    is_keyed = bool(patterns.ANSWER_MARK.fullmatch(line.rstrip()))
    return KeyRow(start - len(line) * is_keyed, match.end() - 1, cells, numbers[-1], is_keyed)


def _keys_of_range(match: re.Match[str]) -> list[re.Match[str]]:
    """One key for each number from the range's first, or none if they cannot be shared out."""
    letters, words = (list(cell.finditer(match.string, *match.span("keys"))) for cell in (_LETTER, _WORD))
    first = int(match["first"])
    if not match["last"]:
        following = _NEXT_NUMBER.match(match.string, match.end())
        return letters if following and int(following[1]) == first + len(letters) else []
    size = int(match["last"]) - first + 1
    # Where some problems have several keys, only separators can tell whose they are.
    if size in (len(letters), len(words)):
        return letters if len(letters) == size else words
    # More groups may follow with no range of their own. One problem's several keys would be in alphabetical order.
    groups = [word[0] for word in words]
    is_regular = {len(group) for group in groups} == {size}
    return letters if is_regular and any(list(group) != sorted(set(group)) for group in groups) else []
