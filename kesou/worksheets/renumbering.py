"""What changes when a problem leaves its paper: its number, marks and source, and what it says of that paper."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kesou.search.results import StoredRange
from kesou.transforms.reading.blocks import Inline, Run, with_offsets
from kesou.transforms.text.problem_patterns import (
    BARE_BLANK,
    NUMBER,
    NUMBERED_BLANK,
    POINTS,
    QUESTION_NUMBERS,
    SHARES,
    TAG,
    TEXT_LABEL,
)

Numbers = Mapping[int, int | None]  # the new for each old one; None for a question that is left out

MIN_BARE_BLANKS = 5  # fewer numbers may stand in order by chance

_TAG, _POINTS, _DIGITS = re.compile(rf"\s*{TAG}"), re.compile(POINTS), re.compile(r"\d+")
_SOURCE = re.compile(
    rf"{POINTS}|[·•・]|(?:19|20)\d\d(?!\d|年\d+月\d+日)|[高中联月会统]考|模拟|[一二三]模|期[中末]|质检|调研|真题|[改选]编|原创|卷|[单多]选"
)
_SOURCE_LINE = re.compile(r"(?m)^【(?:来源|出处|题源)】.*")
_ANSWER_SHEET = re.compile(
    r"用(?: ?2B ?)?铅笔(?=.{0,12}答题[卡纸卷])"
    r"|[在到]?答题[卡纸卷](?:的?(?:相应|对应|指定|规定)的?(?:位置|区域|横线)(?!的)|[上中内处]的?)*"
)
_CLAUSE_ENDS = "，,。.．；;：:（()）\n"
_LISTED = re.compile(r"(?<![\d.])\d+(?=[．、题]|\.(?!\d)| ?[-~～—–] ?\d| [A-G]{2}|(?P<word> ?[A-Za-z]))")
_FOLLOWING = re.compile("(?<=完成|回答|作答).*题")
_SENTENCE_END = re.compile("[。！？.\n]")


class Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


def old_numbers(label: str | None) -> range:
    ends = re.fullmatch(r"(\d+)(?:-(\d+))?", label or "")
    return range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else range(0)


def span_of(first: int, last: int) -> str:
    return f"{first}～{last}" if last > first else str(first)


def preamble(text: str, part: StoredRange, label: str | None) -> Iterator[Edit]:
    """Takes away a stem's number, and the tags after it that give its marks or source."""
    end = old_number(text, part, label).end
    yield Edit(part.start, end)
    while tag := _TAG.match(text, end, part.end):
        end = tag.end()
        if _SOURCE.search(tag[0]):
            yield Edit(*tag.span())


def source_tags(text: str, part: StoredRange, label: str | None) -> list[str]:
    """Those that `preamble` takes away, but for the marks."""
    tags = (text[edit.start : edit.end].strip() for edit in list(preamble(text, part, label))[1:])
    return [tag[1:-1] for tag in tags if not (_POINTS.fullmatch(tag) or tag[1:3] in ("单选", "多选"))]


def old_marks(text: str, part: StoredRange) -> Iterator[Edit]:
    """Those of its parts go too, since they would not add up to the new."""
    for pattern in (_POINTS, _SOURCE_LINE):
        yield from (Edit(*found.span()) for found in pattern.finditer(text, part.start, part.end))


def answer_sheet(text: str, part: StoredRange) -> Iterator[Edit]:
    """A worksheet has no 答题卡. The words that name it go, and so does a clause that says only to write on it."""
    for found in _ANSWER_SHEET.finditer(text, part.start, part.end):
        start, end = found.span()
        if end == part.end or text[end] in _CLAUSE_ENDS:
            start = max(part.start, *(text.rfind(each, part.start, start) + 1 for each in _CLAUSE_ENDS))
            # It takes with it its brackets, or the comma before it, or else its own stop.
            before, after = text[max(start - 1, part.start) : start], text[end : min(end + 1, part.end)]
            if before in ("(", "（") and after in (")", "）"):
                start, end = start - 1, end + 1
            elif before in ("，", ","):
                start -= 1
            elif after not in "\n)）":
                end += 1
        yield Edit(start, end)


def text_label(text: str, part: StoredRange) -> Iterator[Edit]:
    """Takes away the letter above one of a paper's several texts."""
    end = text.find("\n", part.start, part.end)
    if end > 0 and TEXT_LABEL.match(text, part.start, end):
        yield Edit(part.start, end)


def blanks(text: str, part: StoredRange, numbers: Numbers) -> list[Edit]:
    edits = []
    for found in NUMBERED_BLANK.finditer(text, part.start, part.end):
        group = 1 if found[1] else 2
        if (old := int(found[group])) in numbers:
            edits.append(Edit(*found.span(group), str(numbers[old] or "")))
    if edits or len(numbers) < MIN_BARE_BLANKS:
        return edits
    # Where the underlines are lost, all the numbers stand in the text in their order.
    bare = BARE_BLANK.finditer(text, part.start, part.end)
    for old in sorted(numbers):
        if not (due := next((each for each in bare if int(each[0]) == old), None)):
            return []
        edits.append(Edit(*due.span(), f"___{numbers[old] or ''}___"))
    return edits


def references(text: str, part: StoredRange, numbers: Numbers) -> Iterator[Edit]:
    """As in 完成4～5题 and 第4题图."""
    kept = sorted(filter(None, numbers.values()))
    for found in SHARES.finditer(text, part.start, part.end):
        if found["start"] and int(found["start"]) in numbers:
            yield Edit(found.start("start"), found.end("stop"), f"{kept[0]} to {kept[-1]}")
        elif part.role == "context" and (unnumbered := _FOLLOWING.search(text, *found.span())) and not found["first"]:
            # In a worksheet, the problems that follow are not all about this text.
            yield Edit(*unnumbered.span(), f"第{span_of(kept[0], kept[-1])}题")
    for found in QUESTION_NUMBERS.finditer(text, part.start, part.end):
        named = [int(each) for each in _DIGITS.findall(found[0])]
        # A count, as in 共5小题, is no number of a question.
        is_count = text.endswith(("共", "有", "下列", "下面"), 0, found.start()) and len(named) == 1
        if text[found.end()] != "_" and named[0] in numbers and not is_count:
            new = [each for old in range(named[0], min(named[-1], max(numbers)) + 1) if (each := numbers.get(old))]
            first, last = min(new or kept), max(new or kept)
            is_bare = first == last and not text.endswith(("第", "第 "), 0, found.start())
            yield Edit(*found.span(), "第" * (is_bare and len(named) > 1) + span_of(first, last))


def listed(text: str, part: StoredRange, numbers: Numbers) -> Iterator[Edit]:
    """In the one answer of several blanks: 36. was, 【37题详解】, 36-40 ABCDE; and 38 were, if that number is due."""
    due = min(numbers, default=0)
    for found in _LISTED.finditer(text, part.start, part.end):
        if (new := numbers.get(old := int(found[0]))) and (found["word"] is None or old == due):
            yield Edit(*found.span(), str(new))
            due = old + 1


def instruction(text: str, part: StoredRange) -> StoredRange | None:
    """The sentence of a shared text that says which questions are about it."""
    if not (found := SHARES.search(text, part.start, part.end)):
        return None
    ends = [each.end() for each in _SENTENCE_END.finditer(text, part.start, found.start())]
    after = _SENTENCE_END.search(text, found.end(), part.end)
    return StoredRange(part.role, max(ends, default=part.start), after.end() if after else part.end)


def without(text: str, ranges: Sequence[StoredRange], edits: Sequence[Edit]) -> list[StoredRange]:
    """What is left of the ranges when the edits' places are cut out."""
    left = []
    for part in ranges:
        start = part.start
        for edit in [*sorted(each for each in edits if part.start <= each.start < part.end), Edit(part.end, part.end)]:
            if (rest := text[start : edit.start]).strip():
                left.append(StoredRange(part.role, edit.start - len(rest.lstrip()), edit.start))
            start = max(start, edit.end)
    return left


def edited(inlines: Sequence[Inline], start: int, edits: Sequence[Edit]) -> Iterator[Inline]:
    """Content whose text begins at `start`. A formula, a script or a symbol is kept or dropped whole."""
    for left, right, inline in with_offsets(inlines, start):
        own = [edit for edit in edits if edit.start < right and left < edit.end]
        is_text = isinstance(inline, str) or (isinstance(inline, Run) and len(inline.characters) == right - left)
        if own and is_text:
            characters = list(inline if isinstance(inline, str) else inline.text)
            for edit in own:
                for place in range(max(edit.start, left), min(edit.end, right)):
                    characters[place - left] = edit.text if place == edit.start else ""
            if text := "".join(characters):
                yield Run(text, inline.style) if isinstance(inline, Run) else text
        elif not own or left == right or not any(edit.start <= left and right <= edit.end for edit in own):
            yield inline


def old_number(text: str, part: StoredRange, label: str | None) -> Edit:
    """An answer may begin with a number that is not its problem's, as 1.5 m does. 【答案】 before the number stays."""
    line, shift = f"\n{text[part.start : part.end]}", part.start - 1
    if label and (found := NUMBER.match(line)):
        if part.role != "answer" or not found["plain"] or int(found["plain"]) in old_numbers(label):
            return Edit(shift + max(found.end("keyed"), 1), shift + found.end())
    elif label and part.role != "answer":
        own = re.escape(label)
        if found := re.match(rf"\s*(?:[(（]{own}[)）]|{own}(?!\d)[.．、:：)）,，]?)", line):
            return Edit(part.start, shift + found.end())
    elif label and (found := re.match(rf"\s*{re.escape(label)}(?:[.:：)）](?!\d)|\s(?=[A-G【]))", line)):
        return Edit(part.start, shift + found.end())
    return Edit(part.start, part.start)
