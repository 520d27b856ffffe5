"""A page's columns, and the passage that a figure among them goes with."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import inf

from kesou.transforms.reading.blocks import Box
from kesou.transforms.reading.printed.model import INK, Part, Sheet, Text


class Columns:
    def __init__(self, texts: Sequence[Text], before: int, parts: Mapping[int, Part], em: float) -> None:
        self._texts, self._parts, self._em, self._before = texts, parts, em, before
        self._captions = [text for text in texts if text.is_caption]
        prose = [text for text in texts if not text.is_label]
        self._gutters = _gutters([text.box for text in prose], em)
        self._lines: list[list[Text]] = [[] for _ in range(len(self._gutters) + 1)]
        for text in sorted(prose, key=lambda text: text.box.top + text.box.bottom):
            self._lines[self.of(text.box)].append(text)

    def of(self, box: Box) -> int:
        return bisect_right(self._gutters, box.left + min(box.width / 2, 4 * self._em))

    def left_of(self, column: int) -> float | None:
        return min((text.box.left for text in self._lines[column]), default=None)

    def owner_of(self, figure: Box) -> int:
        """The one that its caption names; or else the one around or beside it; or else the one above it."""
        for caption in self._captions:
            across, down = figure.gaps_to(caption.box)
            if across < 0 and down < INK.caption_gap * self._em and caption.box.top > figure.top:
                return caption.owner
        lines = self._lines[column := self.of(figure)]
        middles = [(text.box.top + text.box.bottom) / 2 for text in lines]
        first, last = bisect_right(middles, figure.top), bisect_right(middles, figure.bottom)
        if (inline := self._around(figure, lines[first:last])) is not None:
            return inline
        earlier = [text.owner for each in (*self._lines[:column], lines[:first]) for text in each]
        above = earlier[-1] if earlier else self._before
        owner = self._beside(figure, above, lines[first:last]) if first < last else above
        # A figure that nothing here speaks of may have been set before a problem that wants one.
        following = next((text.owner for text in lines[first:] if text.owner != owner), owner)
        part = self._parts.get(owner)
        is_spare = not part or (not part.mentions_figure and (first == last or part.stem is not None))
        return following if is_spare and self._lacks_figure(following) else owner

    def _around(self, figure: Box, lines: list[Text]) -> int | None:
        """The owner of the one line in which it stands like a word, however far it reaches above that line."""
        if len({text.owner for text in lines}) != 1 or any(lines[0].box.gaps_to(text.box)[1] > 0 for text in lines):
            return None
        follows = any(0 <= figure.left - text.box.right < INK.inline_gap * self._em for text in lines)
        rest = (text.box for text in self._texts if lines[0].box.gaps_to(text.box)[1] < 0)
        goes_on = any(0 <= box.left - figure.right < 2 * INK.caption_gap * self._em for box in rest)
        return lines[0].owner if follows and goes_on else None

    def _beside(self, figure: Box, above: int, lines: list[Text]) -> int:
        heights: Counter[int] = Counter()
        edges = [figure.top, *(max(text.box.top, figure.top) for text in lines), figure.bottom]
        for owner, (top, bottom) in zip([above, *(text.owner for text in lines)], pairwise(edges), strict=True):
            heights[owner] += round(bottom - top)
        # A stem's figure may hang down beside its answer, but an answer's does not begin beside the stem.
        beside = {text.owner for text in lines}
        for owner in beside:
            stem = self._parts[owner].stem if owner >= 0 else None
            if stem is not None and (stem in beside or (stem == above and self._lacks_figure(stem))):
                heights[stem] += heights.pop(owner)
        if above not in beside and heights[above] < 2 * self._em:
            del heights[above]

        def claim(owner: int) -> float:
            return heights[owner] * (INK.mention_weight if owner >= 0 and self._parts[owner].mentions_figure else 1)

        return max(heights, key=claim)

    def _lacks_figure(self, owner: int) -> bool:
        return owner >= 0 and self._parts[owner].lacks_figure


def _gutters(lines: list[Box], em: float) -> list[float]:
    """Just left of where long lines begin, if few cross there, and the text gets there by going up and not along."""
    long = [box for box in lines if box.width > INK.long_line * em]
    gutters: list[float] = []
    for x in sorted({box.left - em / 2 for box in lines}):
        last = gutters[-1] if gutters else 0
        before = sum(last < box.left and box.right < x + em for box in long)
        crossing = sum(box.left < x - em and box.right > x + em for box in long)
        is_start = any(0 < box.left - x < 3 * em for box in long)
        if is_start and crossing < before and crossing <= INK.max_crossing_share * len(long):
            steps = [after.gaps_to(box)[1] > 0 for box, after in pairwise(lines) if box.left < x < after.left]
            gutters += [x] * (2 * sum(steps) > len(steps))
    return gutters


def reach(sheet: Sheet, parts: Mapping[int, Part]) -> tuple[float, float]:
    """From top to bottom, the stretch of a page in which shown ink can be: up to another's line on either side.

    Its edges run through no line or figure. With several columns, it is the whole page.
    """
    prose, leap = [text.box for text in sheet.texts if not text.is_label], INK.inline_height * sheet.em
    if any(after.bottom < box.top - leap for box, after in pairwise(prose)):
        return 0, inf
    boxes = [(box, False, False) for box in sheet.boxes if box.kind == "figure"]
    for text in sheet.texts:
        is_shown = text.owner >= 0 and parts[text.owner].is_shown
        boxes.append((text.box, is_shown, not (is_shown or text.is_label)))
    # Each white gap across the page, with how many shown lines and how many of others are above it.
    gaps, bottom, shown, others = [(0.0, 0, 0)], 0.0, int(sheet.before >= 0 and parts[sheet.before].is_shown), 0
    first, last = 0 if shown else len(boxes), 0  # how many of others are above the first and the last shown line
    for box, is_shown, is_other in sorted(boxes, key=lambda each: each[0].top):
        if box.top > bottom:
            gaps.append(((bottom + box.top) / 2, shown, others))
        if is_shown:
            first, last = min(first, others), others
        bottom, shown, others = max(bottom, box.bottom), shown + is_shown, others + is_other
    top = max((y for y, _, above in gaps if above < first), default=0)
    return top, min((y for y, own, above in gaps if own == shown and above > last), default=inf)
