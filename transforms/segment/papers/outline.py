"""A paper's outline: its sections with their instructions, the headings of its keys, and the breaks of its layout."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from kesou.numerals import value_of
from kesou.transforms.segment.papers.parameters import LIMITS
from kesou.transforms.text import problem_patterns as patterns

Place = tuple[int, int]

_INNER_HEADING = re.compile("第.节")
SENTENCE_ENDS = tuple("。．.？?！!”）)")
_KEY_WORD = re.compile(r"答\s?案|评[分阅卷]|解[析答]|详析|\nKey|\nAnswers")


@dataclass
class Section:
    start: int
    line_end: int
    end: int  # of its heading and instructions
    style: str  # the group of `patterns.SECTION` that matched
    name: str  # its number as it is shown: 三、 or 第二节
    numeral: str | None
    is_typed: bool  # whether it says that it holds problems
    count: int | None  # of problems, as it states
    parent: "Section | None"

    def path(self) -> list["Section"]:
        return [*(self.parent.path() if self.parent else ()), self]

    @cached_property
    def names(self) -> list[str]:
        """Its number after those of the sections around it, by which a key's heading names it."""
        return [each.name for each in self.path() if each.style != "elective"]


@dataclass
class Paper:
    """A document as the cutter reads it. Places are offsets in its text."""

    text: str
    headings: Sequence[int] = ()  # where the blocks that are headings start
    slides: Sequence[int] = ()  # where each slide after the first starts
    is_printed: bool = False  # a PDF or scan, whose paragraphs may be broken and whose figures leave stray lines
    is_photo: bool = False
    is_key: bool = False  # its title says that it holds answers

    def lines(self, start: int, end: int) -> Iterator[tuple[int, str]]:
        for line in self.text[start:end].split("\n"):
            if line.strip():
                yield start, line
            start += len(line) + 1

    def lines_with(self, cue: re.Pattern[str]) -> Iterator[Place]:
        """The lines in which a quick pattern ends, so that a slow one need not read the others."""
        end = 0
        while found := cue.search(self.text, end):
            yield self.line_start(found.end()), (end := self.line_end(found.end()))

    def line_start(self, place: int) -> int:
        return self.text.rfind("\n", 0, max(place, 0)) + 1

    def line_end(self, place: int) -> int:
        return self.text.find("\n", place) % (len(self.text) + 1)

    def trimmed(self, start: int, end: int) -> Place | None:
        stretch = self.text[start:end]
        return (end - len(stretch.lstrip()), start + len(stretch.rstrip())) if stretch.strip() else None

    def is_heading(self, place: int) -> bool:
        return has_place(self.headings, place, place + 1)

    @cached_property
    def key_headings(self) -> list[int]:
        """Where lines such as 参考答案 start. A title that says so is at -1, before the text."""
        found = [-1] if self.is_key else []
        for start, end in self.lines_with(_KEY_WORD):
            line = self.text[start:end].strip()
            if patterns.KEY_HEADING.match(line) and not (patterns.PART.match(line) or line[1:2] in ".．、"):
                found.append(start)
        return found

    @cached_property
    def sections(self) -> list[Section]:
        sections: list[Section] = []
        matches = list(patterns.SECTION.finditer(f"\n{self.text}"))
        major = 0
        for match, following in zip(matches, [*matches[1:], None], strict=False):
            style, start = match.lastgroup or "", match.start()
            if style == "answered" and not has_place(self.key_headings, 0, start):  # a key names a task by its kind
                continue
            is_typed = style != "answered" and (style != "major" or bool(match["task"]))
            if style == "major":
                if not (is_typed or self._continues(start, value_of(match["numeral"]), major)):
                    continue
                major = value_of(match["numeral"])
            path = sections[-1].path() if sections and style != "part" else []
            parent = next((each.parent for each in path if each.style == style), path[-1] if path else None)
            end = self._instructions_end(start, following.start() if following else len(self.text))
            said = self.text[match.end() if style in ("part", "division") else start : end]
            if style in ("part", "division"):  # which a lesson has too
                is_typed = bool(patterns.NAMES_TASK.search(self.text, start, end) or patterns.STATED_MARKS.search(said))
            count = patterns.STATED_COUNT.search(_INNER_HEADING.split(said)[0])
            name = match["numeral"] or match[style].replace(" ", "")
            line_end, stated = self.line_end(start), int(count[1]) if count else None
            sections.append(Section(start, line_end, end, style, name, match["numeral"], is_typed, stated, parent))
        return sections

    @cached_property
    def section_starts(self) -> list[int]:
        return [section.start for section in self.sections]

    def section_at(self, place: int) -> Section | None:
        before = bisect_right(self.section_starts, place)
        return self.sections[before - 1] if before else None

    def section_end(self, place: int, limit: int) -> int:
        """The start of the first section after a place, or the limit."""
        following = bisect_right(self.section_starts, place)
        return min([limit, *self.section_starts[following : following + 1]])

    def key_start(self, place: int, limit: int) -> int:
        """The start of the first key after a place, or the limit. A line such as 答案： is one problem's own."""
        headings = self.key_headings[bisect_right(self.key_headings, place) : bisect_left(self.key_headings, limit)]
        return next((start for start in headings if self._heads_many(self.line_end(start))), limit)

    def _heads_many(self, line_end: int) -> bool:
        row = patterns.KEY_RANGE.search(self.text, line_end, self.line_end(line_end + 1))
        return self.text[line_end - 1] not in ":：】]" or bool(row and row["last"])

    def _continues(self, start: int, number: int, earlier: int) -> bool:
        """Whether a line such as 二、 heads a section, and is no line of a text that a problem quotes."""
        if (earlier and number == earlier + 1) or has_place(self.key_headings, -1, start):
            return True
        return not earlier and not patterns.asks(self.text[max(start - LIMITS.read, 0) : start], patterns.Asking.SURELY)

    def _instructions_end(self, start: int, limit: int) -> int:
        end, in_example = self.line_end(start), False
        while end < limit:
            line = self.text[end + 1 : (stop := self.line_end(end + 1))]
            is_broken = end > self.line_end(start) and not self.text.endswith((*SENTENCE_ENDS, ":", "："), 0, end)
            is_rest = is_broken and len(line) < LIMITS.text and "。" in line and not patterns.SHARES.search(line)
            is_instruction = is_rest or (len(line) < LIMITS.reading and patterns.INSTRUCTS.search(line))
            if not (is_instruction or (in_example and patterns.OPTION_LINE.match(line))) or stop > limit:
                break
            if patterns.NUMBER.match(f"\n{line}") or patterns.PLACE_FOR_ANSWER.search(line):
                break
            end, in_example = stop, in_example or line.startswith("例")
        return end


def has_place(places: Sequence[int], start: int, end: int) -> bool:
    """Whether one of these sorted places is from `start` up to `end`."""
    return bisect_left(places, start) < bisect_left(places, end)
