"""From ranges of a document's text to the pages that show them, with the owner of every line on those pages."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from kesou.transforms.reading.blocks import Block, Box
from kesou.transforms.reading.printed.columns import Columns
from kesou.transforms.reading.printed.model import NOBODY, Part, Plan, Sheet, Text
from kesou.transforms.reading.shape import Placed, Shape
from kesou.transforms.text.problem_patterns import FIGURE_REFERENCE, LABEL

MAX_PAGES = 12  # in one picture
MAX_LABEL_CHARACTERS = 12

_OF_PROBLEM = re.compile(r"[(（]?(?:第\s*(\d+)\s*题图?|题\s*(\d+)\s*图|(\d+)\s*题图)\s*([\w(（)）]{0,3})")
_NUMBERED_FIGURE = re.compile(r"图\s*(\d+(?:[-－]\d+)*)(?!\d)")
_WORD = re.compile("[一-鿿]|[a-z]{4}")
# After a space or beside a Chinese character, but not inside the punctuation that goes with a word.
_BREAK = re.compile(
    r"(?:(?<=[ ⺀-鿿！-～])|(?<=.)(?=[⺀-鿿（“]))(?<![（“《【(])(?![ ，。、；：？！）”》】．,.;:?!)])(?=.)"
)

Place = tuple[int, int]


class Range(NamedTuple):
    start: int
    end: int
    role: str  # context, body or answer
    passage: int  # for a shared text, the first that has it
    label: str | None


class Printed:
    """Some ranges of a document's text, among the ranges of all its passages."""

    def __init__(
        self, text: str, shape: Shape, ranges: Iterable[Range], places: Sequence[Place], by_page: bool = False
    ) -> None:
        """`places` may be parts of ranges, as a problem without its number is. `by_page`: each passage is a page."""
        self._text, self._shape, self._places, self._by_page = text, shape, places, by_page
        self._all_ranges = ranges
        self._blocks = [block for place in places for _, block in shape.between(*place)]

    @property
    def is_drawable(self) -> bool:
        """Whether all of the text has boxes, on few enough pages."""
        blocks = [block for block in self._blocks if block.text and block.type != "transcript"]
        return 0 < len({block.page for block in blocks}) <= MAX_PAGES and all(block.boxes for block in blocks)

    @property
    def height(self) -> float:
        """Roughly, in ems."""
        boxes = [box for block in self._blocks for box in block.boxes]
        em = next((box.size for box in boxes if box.size), 10)
        lines = {round(box.bottom / em) for box in boxes if box.kind == "text"}
        return 1.7 * len(lines) + max((box.height / em for box in boxes if box.kind == "figure"), default=0)

    def has_figure(self) -> bool:
        return shows_figure(self.plan())

    def plan(self, marks: Sequence[Place] = (), width: float | None = None, is_sliced: bool = False) -> Plan:
        # A caption may be on a page nearby.
        pages = {block.page + step for block in self._blocks if block.page for step in (-1, 0, 1)}
        blocks = list(self._shape.on_pages(pages or {None}))
        sheets = [
            sheet
            for sheet in self._sheets(blocks, marks, width is not None, is_sliced)
            if sheet.before in self._shown or any(text.owner in self._shown for text in sheet.texts)
            if sheet.texts or any(box.kind == "figure" for box in sheet.boxes)
        ]
        placed = (start for start, block in blocks if any(box.kind == "figure" for box in block.boxes))
        illustrated = {
            each.passage for start in placed if (each := self._ranges[self._owner_at(start)]).role != "answer"
        }
        bodies = {each.passage: number for number, each in enumerate(self._ranges) if each.role == "body"}
        owners = {owner for sheet in sheets for owner in (sheet.before, *(text.owner for text in sheet.texts))}
        is_scan = any(sheet.scan or sheet.is_searchable_scan for sheet in sheets)
        parts = {}
        for number in sorted(owners - {NOBODY}):
            start, end, role, passage, _ = self._ranges[number]
            mentions = bool(FIGURE_REFERENCE.search(self._text, start, end))
            lacks = mentions and role != "answer" and passage not in illustrated and not is_scan
            parts[number] = Part(
                number in self._shown, mentions, lacks, bodies.get(passage) if role == "answer" else None
            )
        return Plan(parts, sheets, width, is_sliced)

    @cached_property
    def _ranges(self) -> list[Range]:
        """In order, each once."""
        return sorted({each[:2]: each for each in reversed(list(self._all_ranges))}.values())

    @cached_property
    def _starts(self) -> list[int]:
        return [each.start for each in self._ranges]

    @cached_property
    def _cuts(self) -> list[int]:
        """Where a line passes to another owner, or into or out of what is shown."""
        ends = (end for _, end in self._places if end < self._ranges[self._owner_at(end - 1)].end)
        return sorted({*self._starts, *(start for start, _ in self._places), *ends})

    @cached_property
    def _shown(self) -> set[int]:
        return {n for start, end in self._places for n in range(self._owner_at(start), self._owner_at(end - 1) + 1)}

    def _owner_at(self, place: int) -> int:
        return max(bisect_right(self._starts, place) - 1, 0)

    def _sheets(self, blocks: list[Placed], marks: Sequence[Place], with_breaks: bool, is_sliced: bool) -> list[Sheet]:
        sheets: dict[int | None, Sheet] = {}
        before = NOBODY
        for start, block in blocks:
            sheet = sheets.setdefault(block.page, Sheet(block.page, before=before))
            sheet.pictures += [picture.name for picture in block.pictures]
            for box in block.boxes:
                sheet = sheets.setdefault(page := box.page or block.page, Sheet(page, before=before))
                if box.kind != "text":
                    sheet.boxes.append(box)
                    continue
                box = box._replace(start=start + box.start)
                cuts = _inside(self._cuts, box.start, box.end)
                for part in [box.cut(*place) for place in pairwise([box.start, *cuts, box.end])] if cuts else [box]:
                    sheet.texts.append(text := self._text_in(part, block))
                    before = before if text.is_caption else text.owner
                    text.paragraph = start
                    if text.owner in self._shown:
                        words = self._text[part.start : part.end]
                        text.is_left_out = self._is_left_out(part.start) or (is_sliced and _is_only_number(words, text))
                        text.opens_item, text.has_words = bool(LABEL.match(words)), bool(_WORD.search(words))
                        text.breaks = self._breaks(part) if with_breaks else []
                        sheet.marks += [
                            part.cut(*mark) for mark in marks if mark[0] < part.end and part.start < mark[1]
                        ]
        return list(sheets.values())

    def _text_in(self, box: Box, block: Block) -> Text:
        words = self._text[box.start : box.end]
        # The end of a word that was carried back to the page before is printed on its own page.
        owner = self._owner_at(box.end + 1 if box.page and self._by_page else box.start)
        if len(words) > MAX_LABEL_CHARACTERS:
            return Text(box, owner)
        if self._ranges[owner].role != "answer" and (named := self._named_by(words, owner)) is not None:
            return Text(box, named, is_label=True, is_caption=True)
        is_key = bool(block.cells) and self._ranges[owner].role == "answer"
        return Text(box, owner, is_label=not (is_key or LABEL.match(words) or box.start in self._cuts))

    def _is_left_out(self, place: int) -> bool:
        """Whether it is in a range that is shown, but between the places."""
        owner = self._owner_at(place)
        is_inside = owner in self._shown and place < self._ranges[owner].end
        return is_inside and not any(start <= place < end for start, end in self._places)

    def _breaks(self, box: Box) -> list[float]:
        edges = list(accumulate(box.steps, initial=0))
        places = _BREAK.finditer(self._text[box.start : box.end]) if edges[-1] else ()
        return [edges[place.start()] / max(box.width, 1) for place in places]

    def _named_by(self, caption: str, owner: int) -> int | None:
        """The nearest stem that a caption such as 第3题图 or 图2 is for."""
        stems = ((number, each) for number, each in enumerate(self._ranges) if each.role != "answer")
        if (found := _OF_PROBLEM.fullmatch(caption)) and ("图" in caption or caption[0] in "(（"):
            label = found[1] or found[2] or found[3]
            named = [number for number, each in stems if each.role == "body" and each.label == label]
        elif found := _NUMBERED_FIGURE.match(caption):
            mention = re.compile(rf"(?:[^\s\d)）] ?图\s*{found[1]}(?![\d-])|图\s*{found[1]} ?[是为中所])")
            named = [number for number, each in stems if mention.search(self._text, each.start, each.end)]
        else:
            return None
        passage = self._ranges[owner].passage - 0.1  # a figure follows its problem more often than not
        return min(named[::-1], key=lambda number: abs(self._ranges[number].passage - passage), default=None)


def shows_figure(plan: Plan) -> bool:
    """Whether one that the reader found is shown. A scan's are found only when it is drawn, so it may have one."""
    for sheet in plan.sheets:
        columns = Columns(sheet.texts, sheet.before, plan.parts, sheet.em)
        owners = (columns.owner_of(box) for box in sheet.boxes if box.kind == "figure")
        if sheet.scan or sheet.is_searchable_scan or any(each >= 0 and plan.parts[each].is_shown for each in owners):
            return True
    return False


def _is_only_number(words: str, text: Text) -> bool:
    """A caption such as 第3题图 is not needed once its figure stands with its problem. 第3题图甲 is."""
    found = _OF_PROBLEM.fullmatch(words) if text.is_caption else None
    return found is not None and not found[4].strip("()（）")


def _inside(places: list[int], start: int, end: int) -> list[int]:
    return places[bisect_right(places, start) : bisect_left(places, end)]
