"""The main text: the block of a page that has the most prose for the fewest links, less the furniture inside it."""

import re
from itertools import accumulate
from typing import NamedTuple

from kesou.transforms.reading.hints import BOILERPLATE, CONTENT
from kesou.transforms.reading.layout import Layout

PLAIN_WEIGHT = 0.4
LINK_COST = 0.7
LINE_COST = 3.0
BOILERPLATE_WEIGHT = 0.2
BOILERPLATE_COST = 0.1
CONTENT_BONUS = 1.2
TIGHT_SHARE = 0.9
TITLE_DISTANCE = 8
FAR_FROM_TITLE = 0.5
LINK_BLOCK_SHARE = 0.6

_PROSE = re.compile(r"[，。；？！、$=\\]|[,.?!;](?: |$)")
_NOTICE = re.compile(
    r"版权所有|版權所有|版权声明|免责声明|ICP[备证]|公网安备|All [Rr]ights [Rr]eserved|Copyright|©|Powered by|未经.{0,12}(?:授权|许可)|转载请"
)
_FURNITURE = re.compile(
    r"[\W_]{0,3}(?:[上下前后]一[篇条页章]|分享到|责任编辑|责编|(?:您|你)?(?:当前|现在|所在)的?位置|打印本页|关闭窗口|返回顶部|点击[数量]|浏览[次量]"
    r"|字[号体][：:]|扫一扫|扫码|相关(?:阅读|文章|新闻|链接)|推荐阅读)"
)
MAX_FURNITURE_CHARACTERS = 60
MAX_NOTICE_CHARACTERS = 200


class MainText(NamedTuple):
    start: int
    end: int
    kept: list[int]
    """The lines from start to end that belong to it."""
    discounted: bytearray
    """For each line of the page, whether it is in a block that looks like boilerplate."""


def whole_text(layout: Layout) -> MainText:
    count = len(layout.lines)
    return MainText(0, count, list(range(count)), bytearray(count))


def find_main_text(layout: Layout, title_line: int | None) -> MainText:
    count = len(layout.lines)
    scores = _line_scores(layout)
    discounted = _discounted_lines(layout, scores, title_line)
    own = [0.0, *accumulate(scores)]
    # To the blocks around it, boilerplate is a small cost however much prose it has.
    outer = [0.0, *accumulate(-BOILERPLATE_COST * abs(s) if d else s for s, d in zip(scores, discounted, strict=True))]
    best_line = max(range(count), key=lambda line: outer[line + 1] - outer[line], default=0)

    candidates = []
    for start, end, hint in [(best_line, min(count, best_line + 1), 0), *layout.blocks, (0, count, 0)]:
        score = outer[end] - outer[start]
        if start < end and 0 not in discounted[start:end]:
            score = BOILERPLATE_WEIGHT * (own[end] - own[start])
        if hint == CONTENT:
            score *= CONTENT_BONUS
        if title_line is not None and not start - TITLE_DISTANCE <= title_line < end:
            score *= FAR_FROM_TITLE
        candidates.append((score, start, end))
    best, first, last = max(candidates)
    if best <= 0:
        start, end = _around_title(layout, title_line)
    else:
        inside = (c for c in candidates if c[0] >= TIGHT_SHARE * best and first <= c[1] and c[2] <= last)
        _, start, end = min(inside, key=lambda candidate: candidate[2] - candidate[1])
    return MainText(start, end, _without_furniture(layout, start, end, discounted), discounted)


def _line_scores(layout: Layout) -> list[float]:
    scores = []
    for number, (line, linked) in enumerate(zip(layout.lines, layout.linked, strict=True)):
        unlinked = len(line) - linked
        if linked > unlinked:
            scores.append(-LINK_COST * linked - LINE_COST)
        elif number in layout.data or number in layout.headings:
            scores.append(PLAIN_WEIGHT * unlinked if unlinked < 40 else unlinked)
        else:
            scores.append((unlinked if _PROSE.search(line) else PLAIN_WEIGHT * unlinked) - LINE_COST)
    for number in range(max(0, len(scores) - 15), len(scores)):
        if _is_notice(layout.lines[number]):
            scores[number] = -LINE_COST
    return scores


def _is_notice(line: str) -> bool:
    return len(line) < MAX_NOTICE_CHARACTERS and _NOTICE.search(line) is not None


def _discounted_lines(layout: Layout, scores: list[float], title_line: int | None) -> bytearray:
    discounted = bytearray(len(scores))
    prose = [0.0, *accumulate(score if score > 0 else 0 for score in scores)]
    for start, end, hint in layout.blocks:
        if hint >= BOILERPLATE:
            holds_title = title_line is not None and start <= title_line < end
            share = (prose[end] - prose[start]) / (prose[-1] or 1)
            if share < (0.5 if holds_title else 0.95):
                discounted[start:end] = b"\1" * (end - start)
    return discounted


def _around_title(layout: Layout, title_line: int | None) -> tuple[int, int]:
    """Where a page without prose keeps its content: the smallest marked block, else all of it."""
    marked = ((start, end) for start, end, hint in layout.blocks if hint == CONTENT)
    return next(marked, (title_line or 0, len(layout.lines)))


def _without_furniture(layout: Layout, start: int, end: int, discounted: bytearray) -> list[int]:
    lines = layout.lines
    dropped = bytearray(discounted if 0 in discounted[start:end] else len(lines))
    linked = [0, *accumulate(layout.linked)]
    lengths = [0, *accumulate(map(len, lines))]
    for first, last, _ in layout.blocks:
        is_inner = start <= first and last <= end and 2 < last - first < end - start
        if is_inner and linked[last] - linked[first] > LINK_BLOCK_SHARE * (lengths[last] - lengths[first]):
            dropped[first:last] = b"\1" * (last - first)
    kept = [number for number in range(start, end) if not dropped[number]]
    edges = {*kept[:8], *kept[-12:]}
    furniture = {n for n in edges if len(lines[n]) < MAX_FURNITURE_CHARACTERS and _FURNITURE.match(lines[n])}
    furniture.update(number for number in kept[-6:] if _is_notice(lines[number]) and number not in layout.data)
    return [number for number in kept if number not in furniture]
