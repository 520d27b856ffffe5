"""Forum threads and comments, found by their structure: elements of one class that alternate with times of posting.

The idea is that of Liu, Grossman and Zhai, "Mining data records in Web pages" (2003), with a post's time as its anchor.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import accumulate, pairwise
from operator import sub
from typing import NamedTuple

from turbohtml import Element

from kesou.transforms.reading.html.boilerplate import is_prose
from kesou.transforms.reading.html.layout import Layout


class ThreadRules(NamedTuple):
    """How posts are told from the forum's own lines."""

    stamp_characters: int = 100  # the most of a line that gives a post's time
    label_characters: int = 40  # the most of a line that the forum repeats
    # A link with more ideographs than a member's name is a headline: on a forum, and elsewhere.
    longest_name: int = 8
    usual_name: int = 5
    path_steps: int = 5  # the ancestors that may name an element without a class
    label_cost: float = 4.0
    plain_weight: float = 0.5  # of a line that is no prose
    tight_share: float = 0.6  # a post's own element holds this much of what its frame, with its signature, does


THREADS = ThreadRules()


_MOMENT = re.compile(
    r"\d ?(?:秒|分钟|分鐘|小时|小時|天|周|个月|個月|年)前(?![一-鿿])|半小时前|[昨前今]天 ?\d|刚刚$|\d \w+ ago\b"
    r"|\d[-/.月]\d\d?.{0,12}\d:\d\d|\d{4},? \d\d?:\d\d|\d ?[楼樓](?![一-鿿])|#\d+$"
)
_STAMP_HINT = re.compile(r"[\d半刚]")
_TIME_HINT = re.compile(r"[:前楼樓#刚]| ago")
_DATE = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d ?[-/.年] ?\d\d? ?[-/.月]|\d\d?月\d\d?日|[01]\d-[0-3]\d\b)|[a-z] \d\d?, 20\d\d"
)
_FORUM_ADDRESS = re.compile(
    r"[/.](?:\w*bbs\w*|forums?|discuss\w*|community|club|tieba|zhidao|wenda|ask|qa)[/.]"
    r"|/(?:\w*(?:thread|topic)s?|questions?|answers?|faq|group|comments|read|[td])(?:/|\?|-\d|-htm|\.php|\.aspx?)",
    re.I,
)
_FORUM_NAME = re.compile(r"论坛|論壇|社区|问答|贴吧|讨论区|Discuz|phpwind|phpBB|Discourse|Flarum|NodeBB|XenForo", re.I)
_NUMBERS = re.compile(r"\d+")
_IDEOGRAPH = re.compile("[一-鿿]")


class Posts(NamedTuple):
    start: int
    end: int
    kept: list[int]


def is_forum(url: str, names: str) -> bool:
    """Whether a page's address, or its title and generator, say that it is from a forum."""
    return bool(_FORUM_ADDRESS.search(url) or _FORUM_NAME.search(names))


def is_stamp(line: str) -> bool:
    """Whether a line says when something was posted."""
    is_possible = len(line) < THREADS.stamp_characters and "。" not in line and _STAMP_HINT.search(line)
    return bool(is_possible and (_MOMENT.search(line) or _DATE.search(line)))


def find_posts(layout: Layout, first: int, on_forum: bool) -> Posts | None:
    """The repeated posts from line `first` on. Off a forum, dates alone may be those of a history or a timetable."""
    lines = layout.lines
    if not on_forum and not _has_times(layout, first):
        return None
    stamps = [number for number in range(first, len(lines)) if _is_time_of_post(layout, number)]
    if len(stamps) < 2:
        return None
    labels = _labels(layout, stamps, first)
    scores = [0.0, *accumulate(_score(layout, number, number in labels) for number in range(len(lines)))]
    groups = [
        (sum([scores[end] - scores[start] for start, end in spans]), spans)
        for spans in _repeated_elements(layout, first)
        if _alternate(spans, stamps)
    ]
    best = max((score for score, _ in groups), default=0)
    if best <= 0:
        return None
    # Of those with most of the text, the one with the least else.
    close = [(score, spans) for score, spans in groups if score >= THREADS.tight_share * best]
    _, spans = min(close, key=lambda group: (_labels_a_post(group[1], labels), -group[0]))
    if not _have_authors(layout, spans, labels, on_forum):
        return None
    is_framed = 2 * sum(bisect_left(stamps, start) < bisect_left(stamps, end) for start, end in spans) > len(spans)
    kept = [number for start, end in spans for number in range(start, end)]
    if is_framed:
        kept = [number for number in kept if number not in labels and layout.linked[number] < len(lines[number])]
    return Posts(spans[0][0], spans[-1][1], kept) if kept else None


def _is_time_of_post(layout: Layout, number: int) -> bool:
    """A time in code is none, nor is the date of a headline in a side column."""
    if not is_stamp(layout.lines[number]) or (number in layout.data and number not in layout.rows):
        return False
    return number in layout.headings or not _is_headline(layout, number, on_forum=True)


def _has_times(layout: Layout, first: int) -> bool:
    """Whether times stand beside links, as those of posts do beside their authors'."""
    lines = layout.lines
    near = {near for number in layout.targets if number >= first for near in (number, number + 1, number - 1)}
    short = [line for number in near if number < len(lines) and len(line := lines[number]) < 60]
    return len(_MOMENT.findall("\n".join(filter(_TIME_HINT.search, short)))) > 1


def _labels(layout: Layout, stamps: list[int], first: int) -> set[int]:
    """The lines that the forum writes: times, and short lines that recur but for their numbers."""
    shapes = {
        number: _NUMBERS.sub("0", line)
        for number, line in enumerate(layout.lines)
        if number >= first and len(line) < THREADS.label_characters and number not in layout.data
    }
    counts = Counter(shapes.values())
    return {*stamps, *(number for number, shape in shapes.items() if counts[shape] >= max(2, len(stamps) // 4))}


def _score(layout: Layout, number: int, is_label: bool) -> float:
    line, linked = layout.lines[number], layout.linked[number]
    if is_label or linked == len(line):
        return -THREADS.label_cost if is_label else -THREADS.label_cost / 2
    # A long post must not outweigh the many short ones that show the structure.
    length = float((len(line) - linked) ** 0.8)
    return length if is_prose(line) else THREADS.plain_weight * length


def _labels_a_post(spans: list[tuple[int, int]], labels: set[int]) -> float:
    """To the nearest half, so that a stray label does not decide."""
    return 2 * sum(number in labels for start, end in spans for number in range(start, end)) // len(spans) / 2


def _repeated_elements(layout: Layout, first: int) -> list[list[tuple[int, int]]]:
    """The lines of the elements that share a tag and a class, or the form of an id; of nested ones, the inner."""
    groups: defaultdict[tuple[str | None, str], list[tuple[int, int]]] = defaultdict(list)
    # Most of a page's elements are the items of menus and lists, which have no words but their links'.
    unlinked = [0, *accumulate(map(sub, map(len, layout.lines), layout.linked))]
    for start, end, node in layout.elements:
        if start < first or unlinked[start] == unlinked[end]:
            continue
        get = node.attr
        names = (get("class") or "").split()[:3] or ["#" + _NUMBERS.sub("", get("id") or "")]
        for name in dict.fromkeys(names):
            spans = groups[node.tag, _path(node) if name == "#" else name]
            if not spans or spans[-1][1] <= start:
                spans.append((start, end))
    return [spans for spans in groups.values() if len(spans) > 1]


def _path(node: Element) -> str:
    """What names an element that has no name: the way down from the nearest one with a class."""
    path = ""
    for _ in range(THREADS.path_steps):
        if not isinstance(parent := node.parent, Element):
            break
        path += f"{(node := parent).tag}>"
        if classes := (parent.attr("class") or "").split():
            return path + classes[0]
    return path


def _alternate(spans: list[tuple[int, int]], stamps: list[int]) -> bool:
    """Whether nearly each element has a time of its own, in it or beside it."""
    starts = [bisect_left(stamps, start) for start, _ in spans]
    separated = sum(before < after for before, after in pairwise(starts))
    return separated >= 0.7 * (len(spans) - 1) and (starts[0] > 0 or starts[-1] < len(stamps))


def _have_authors(layout: Layout, spans: list[tuple[int, int]], labels: set[int], on_forum: bool) -> bool:
    """A post comes with links to its author and to a reply, where a list's entry comes with a headline."""
    links = [number for number in layout.targets if spans[0][0] - 3 <= number < spans[-1][1]]
    starts = [start for start, _ in spans]
    headlines = {
        bisect_left(starts, number)
        for number in links
        if (number not in labels or number in layout.rows or (not on_forum and is_stamp(layout.lines[number])))
        and _is_headline(layout, number, on_forum)
    }
    return 2 * len(headlines) <= len(spans) and (on_forum or len(links) >= len(spans) - 1)


def _is_headline(layout: Layout, number: int, on_forum: bool) -> bool:
    if number not in layout.targets or "#" in (href := layout.href(number)) or href.startswith("javascript"):
        return False
    ideographs = len(_IDEOGRAPH.findall(layout.targets[number].text))
    is_long = ideographs > (THREADS.longest_name if on_forum else THREADS.usual_name)
    line = layout.lines[number]
    return number in layout.headings or (
        is_long and (2 * layout.linked[number] > len(line) or (not on_forum and is_stamp(line)))
    )
