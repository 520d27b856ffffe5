"""What a site puts in and around an article: bylines, buttons, notices, link lists and the start of the comments."""

import re
from itertools import accumulate
from typing import NamedTuple

from kesou.transforms.reading.html.layout import Layout


class SiteLineRules(NamedTuple):
    """What the site's own lines are like, inside the block of the main text."""

    edge_lines: int = 12  # labels and pagers stand this near to the start or the end
    # The most characters of each kind of line.
    label_characters: int = 60
    byline_characters: int = 100
    notice_characters: int = 200
    article_characters: int = 200  # comments start only after this much text
    link_list_share: float = 0.6  # a block with more of its text in links is a list of links


SITE_LINES = SiteLineRules()


is_prose = re.compile(r"[，。．；？！、$=\\]|[,.?!;](?: |$)").search

_BYLINE = re.compile(r"(?:19|20)\d\d ?[-/.年] ?\d\d? ?[-/.月]|(?:作者|来源|浏览|阅读|点击|字数).{0,2}[:：]")
_NOTICE = re.compile(
    r"版[权權](?:所有|声明)|免责声明|ICP[备证]|公网安备|All [Rr]ights [Rr]eserved|Copyright|©|Powered by"
    r"|未经.{0,12}(?:授权|许可)|转载请"
)
_LABEL = re.compile(
    r"[\W_]{0,3}(?:[上下前后]一[篇条页章](?:\W|$)|分享到|责任编辑|责编|[您你]?(?:当前|现在|所在)的?位置 ?[:：]"
    r"|打印本页|关闭窗口|返回(?:顶部|页首)|点击[数量]|浏览[次量]|字[号体][：:]|扫一扫|扫码"
    r"|(?:打印|关闭)\W*$|(?:相关|推荐)(?:阅读|文章|新闻|报道)\W*$)"
)
_PAGER = re.compile(r"(?:[\d\s\[\]<>|/:：.…]|[首尾末上下前后]一?页|[共第页条]|页次|转到|分页)++")
_COMMENTS_START = re.compile(
    r"\W{0,2}(?:(?:发表|网友|最新|热门|全部|读者|相关)(?:评论|留言)|我要评论|评论列表)[\W\d]*$"
    r"|.*[已共]有 ?\d+ ?[条件个篇]评论"
)


def is_byline(line: str) -> bool:
    is_short = len(line) < SITE_LINES.byline_characters
    return is_short and "。" not in line and "，" not in line and bool(_BYLINE.search(line))


def is_notice(line: str) -> bool:
    return len(line) < SITE_LINES.notice_characters and _NOTICE.search(line) is not None


def without_boilerplate(layout: Layout, start: int, end: int, boilerplate: bytearray) -> list[int]:
    """The lines of a block that are its own text."""
    lines = layout.lines
    listed = bytearray(len(lines))
    linked = [0, *accumulate(layout.linked)]
    lengths = [0, *accumulate(map(len, lines))]
    for first, last, _ in layout.blocks if linked[end] > linked[start] else ():
        is_inner = start <= first and last <= end and 2 < last - first < end - start
        if is_inner and linked[last] - linked[first] > SITE_LINES.link_list_share * (lengths[last] - lengths[first]):
            listed[first:last] = b"\1" * (last - first)
    # A section may hold a sentence of its own beside its list of links.
    kept = [
        n
        for n in range(start, end)
        if not boilerplate[n] and (not listed[n] or (lines[n].endswith("。") and 2 * layout.linked[n] < len(lines[n])))
    ]

    for place, number in enumerate(kept):
        line = lines[number]
        is_label = len(line) < SITE_LINES.label_characters and ("评论" in line or "留言" in line)
        if (
            is_label
            and lengths[number] - lengths[start] > SITE_LINES.article_characters
            and _COMMENTS_START.match(line)
        ):
            del kept[place:]
            break

    edges = kept[: SITE_LINES.edge_lines] + kept[-SITE_LINES.edge_lines :]
    labels = {n for n in edges if len(lines[n]) < SITE_LINES.label_characters and _LABEL.match(lines[n])}
    labels.update(n for n in edges if (layout.linked[n] or "页" in lines[n]) and _PAGER.fullmatch(lines[n]))
    labels.update(n for n in kept[-SITE_LINES.edge_lines // 2 :] if n not in layout.data and is_notice(lines[n]))
    return _without_buttons(layout, [number for number in kept if number not in labels])


def _without_buttons(layout: Layout, kept: list[int]) -> list[int]:
    """Where the text is set in paragraphs, the short lines before and after it that are not are the site's."""
    lines, loose = layout.lines, layout.loose
    if 2 * sum([len(lines[number]) for number in kept if number in loose]) > sum([len(lines[n]) for n in kept]):
        return kept

    def is_text(number: int) -> bool:
        line = lines[number]
        is_long = len(line) > SITE_LINES.label_characters
        return number not in loose or is_long or (bool(is_prose(line)) and not is_byline(line))

    first = next((place for place, number in enumerate(kept) if is_text(number)), 0)
    while len(kept) > first + 1 and not is_text(kept[-1]):
        kept.pop()
    return kept[first:]
