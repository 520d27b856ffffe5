"""Recognised pieces of text to blocks: columns one after the other, and a table row by row."""

import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from statistics import median

from kesou.transforms.ocr.model import TextBox
from kesou.transforms.reading.blocks import Block, Box
from kesou.transforms.reading.layout_params import LAYOUT
from kesou.transforms.reading.page_layout import lay_out
from kesou.transforms.reading.page_lines import Line, Page, Piece, with_steps
from kesou.transforms.text.problem_patterns import LABEL

PAGE_HEIGHT = 800


def text_blocks(boxes: Sequence[TextBox]) -> list[Block]:
    """Of a picture that stands alone."""
    return scan_blocks([(None, boxes)], is_paged=False)[0]


def scan_blocks(pictures: Sequence[tuple[int | None, Sequence[TextBox]]], is_paged: bool) -> list[list[Block]]:
    """Of each picture, given with its page. Whole pages lose their running heads and page numbers."""
    return lay_out([_page(number, boxes) for number, boxes in pictures], is_paged)


def _page(number: int | None, boxes: Sequence[TextBox]) -> Page:
    """Scaled so that the text fills its height: scans are seldom of one size, or in one place."""
    if not boxes:
        return Page(number, PAGE_HEIGHT, [])
    usual, top = median(box.height for box in boxes), min(box.y for box in boxes)
    scale = PAGE_HEIGHT / max(max(box.y for box in boxes) - top, 20 * usual)
    lines: list[Line] = []
    for column in _columns(list(boxes), LAYOUT.em_per_height * usual):
        for row in _rows(column):
            is_title = len(lines) < 3 and min(box.height for box in row) > LAYOUT.heading_height * usual
            pieces = [Piece(box.text, scale * box.left, scale * box.right, _printed(box, usual)) for box in row]
            size = scale * LAYOUT.em_per_height * (row[0].height if is_title else usual)
            lines.append(Line(pieces, scale * (row[0].y - top), size))
    return Page(number, PAGE_HEIGHT, lines)


def _printed(box: TextBox, usual: float) -> Box:
    sides = box.left, box.y - box.height / 2, box.right, box.y + box.height / 2
    left, top, right, bottom = map(round, sides)
    return with_steps(Box(left, top, right, bottom, size=round(LAYOUT.em_per_height * usual)), box.text)


def _columns(boxes: list[TextBox], em: float) -> Iterator[list[TextBox]]:
    """Cut at a gutter, again and again. What crosses it parts the page into bands, which are read in turn."""
    gutter = _gutter([box for box in boxes if box.right - box.left > LAYOUT.min_prose_width * em], em)
    if gutter is None:
        yield boxes
        return
    spanning = {box for box in boxes if _crosses(box, gutter, max(em, LAYOUT.max_overrun * (box.right - box.left)))}
    crossing = sorted(spanning, key=lambda box: (box.y, box))
    heights = [box.y for box in crossing]
    sides: dict[tuple[int, int], list[TextBox]] = {(band, 2): [box] for band, box in enumerate(crossing)}
    for box in boxes:
        if box not in spanning:
            sides.setdefault((bisect(heights, box.y), box.left + box.right > 2 * gutter), []).append(box)
    for place in sorted(sides):
        yield from _columns(sides[place], em)


def _gutter(long: list[TextBox], em: float) -> float | None:
    """Where fewest long lines cross, with several on either side. It lies just before the right-hand column."""
    choices = []
    for x in {round(box.left) for box in long}:
        crossing = sum(_crosses(box, x, em) for box in long)
        before = sum(box.right <= x + em for box in long)
        fewest = min(before, len(long) - before - crossing)
        if fewest >= LAYOUT.min_prose_lines and crossing <= LAYOUT.max_crossing_share * len(long):
            choices.append((crossing, x))
    if not choices:
        return None
    x = min(choices)[1]
    return (x + max(box.right for box in long if box.right <= x + em)) / 2


def _crosses(box: TextBox, x: float, em: float) -> bool:
    return box.left < x - em and box.right > x + em


def _rows(boxes: list[TextBox]) -> list[list[TextBox]]:
    """From left to right, each box joins the row whose end is level with it, so a row may sag as a photo's do."""
    rows: list[list[TextBox]] = []
    for box in sorted(boxes, key=lambda box: box.left):
        level = [
            row
            for row in rows
            if abs(row[-1].y - box.y) < 0.45 * max(box.height, row[-1].height) and row[-1].right < box.left + box.height
        ]
        if level:
            min(level, key=lambda row: abs(row[-1].y - box.y)).append(box)
        else:
            rows.append([box])
    return _with_raised_parts_after(sorted(rows, key=lambda row: row[0].y))


def _with_raised_parts_after(rows: list[list[TextBox]]) -> list[list[TextBox]]:
    """A numerator or a first case stands above the number of its problem, and must not end the problem before."""
    ordered: list[list[TextBox]] = []
    for row in rows:
        first, place = row[0], len(ordered)
        while place and LABEL.match(first.text):
            part = ordered[place - 1][0]
            if LABEL.match(part.text) or part.left < first.left + 2 * first.height:
                break
            above = next(
                (each[0].y for each in ordered[place - 1 :: -1] if each[0].left < part.left - first.height), -math.inf
            )
            if first.y - part.y >= min(part.y - above, LAYOUT.max_rise * first.height):
                break
            place -= 1
        ordered.insert(place, row)
    return ordered
