"""A page's title without its site's name, and the line that shows it."""

import re
from typing import NamedTuple

from turbohtml import Element

from kesou.numerals import NUMERALS
from kesou.transforms.reading.byline import find_date
from kesou.transforms.reading.html.boilerplate import is_byline, is_notice
from kesou.transforms.reading.html.layout import Layout
from kesou.transforms.reading.titles import is_meaningless


class HeadlineRules(NamedTuple):
    """What a line that shows the title is like."""

    shown_characters: int = 2  # the fewest of a line that repeats a part of the `title` element
    likeness: float = 0.6  # the share of their characters that a title and its heading have in common
    characters: range = range(4, 81)  # of a headline that only the page shows
    pixels: int = 16  # the least size of its type
    column_characters: int = 8  # a longer name is no column's
    paragraph_characters: int = 30  # the text has begun at a sentence this long


HEADLINE = HeadlineRules()


# A bare hyphen or underscore separates only beside Chinese, and never in 1-2, a_n or K-均值.
_SEPARATOR = re.compile(
    r"\s*[|｜丨»]\s*|\s+(?:[-–—·•_/]+|::|<<|>>)\s+|(?<=[一-鿿）)》”？！】])\s*(?:_+|-+|－)\s*(?![\d\s{])"
    r"|(?<=\w\w)(?:_+|-+)(?=[一-鿿]{2})"
)
_INSTITUTION = (
    f"中学|中學|小学|学校|學校|大学|学院|[{NUMERALS}附]中|教[育体]局|教研室|研究[院所]|考试院|幼儿园|政府"
    "|(?:教育|教学|教研|资源|信息|校园|学科)网"
)
_SITE_NAME = re.compile(rf"(?:{_INSTITUTION}|网|網|站|博客|论坛|[Bb]log|Wiki)$|^欢迎(?:访问|光临)|^Powered by")
_SCHOOL_NAME = re.compile(rf"(?:欢迎(?:访问|光临))?\w{{2,14}}(?:{_INSTITUTION})(?:网站|官网|欢迎您)?")
_SITE_AND_COLUMN = re.compile(rf"{_SCHOOL_NAME.pattern} \w{{2,{HEADLINE.column_characters}}} ")
_SLUG = re.compile(r"[a-z\d_.-]+|[A-Za-z]+[\d_-]+")
_TEMPLATE_NAME = re.compile(r"(?:文章|新闻|信息|内容|资源)(?:详[情细]|内容|显示|浏览|正文)?页?|正文|详[情细]页?")
_CREDIT = re.compile(r"(?:发[布表]|添加|更新|录入)(?:时间|日期|于)|(?:时间|日期|作者|来源|点击|浏览).{0,2}[:：]")
_NO_HEADLINE = re.compile(r"。|[，：:；]$|位置|[>»›→＞]|\t|^今天是|^\w{2,4}(?:类型|大小|格式|语言|等级)[：:]|^[\W\d]*$")
_MENU_SEPARATOR = re.compile(r"[\s>»›→＞|/：:-]+")
_FONT_SIZE = re.compile(r"font-size: ?(\d{1,3})[\d.]*(px|pt)", re.I)
_EMPHASISED = ":is([class*=tit i], [id*=tit i], [style*=font-size i], font[size], b, strong, td[align=center i])"


def page_title(stated: str, layout: Layout, site_name: str, body: Element | None) -> tuple[str, int | None]:
    """The title, and the line that shows it: what the `title` element and the page's own text agree on."""
    lines, headings = layout.lines, layout.headings
    if not stated or is_meaningless(stated):
        top = min(headings, key=lambda number: (headings[number], number), default=None)
        number = next((n for n in (_above_byline(layout), top) if n is not None), None)
        return (stated, None) if number is None else (lines[number], number)
    pieces = [piece for piece in _SEPARATOR.split(stated) if piece] or [stated]
    is_site = [piece == site_name or _SITE_NAME.search(piece) is not None for piece in pieces]
    shown = _shown_line(stated, pieces, is_site, layout, site_name)
    # Many sites give every page the name of the site or its column as its title, and some the file's.
    names = (site or _names_no_page(piece, layout) for piece, site in zip(pieces, is_site, strict=True))
    if (shown is None or len(lines[shown]) <= HEADLINE.column_characters) and all(names):
        number = _above_byline(layout)
        if number is None and shown is None and len(pieces) == 1:
            leading = (number for number, level in headings.items() if level <= 2 and lines[number] != stated)
            if is_site[0] or _SLUG.fullmatch(stated) or _TEMPLATE_NAME.fullmatch(stated):
                number = next(leading, None)
            if number is None and body is not None and _SCHOOL_NAME.fullmatch(stated):
                number = _emphasised(layout, body)
        if number is not None and (
            shown is None or (number > shown and layout.headings.get(shown) != 1 and _is_column(lines[shown], layout))
        ):
            return lines[number], number
    if shown is not None:
        return lines[shown], shown
    title = stated if len(pieces) == 1 else _without_site(stated, pieces, is_site)
    return title, next((number for number in headings if _are_alike(title, lines[number])), None)


def _shown_line(stated: str, pieces: list[str], is_site: list[bool], layout: Layout, site_name: str) -> int | None:
    suffix = pieces[-1] if len(pieces) > 1 and not (is_site[0] and not is_site[-1]) else None
    if len(pieces) == 1 and _SCHOOL_NAME.fullmatch(stated):
        suffix = stated
    headings = layout.headings
    shown = [
        (len(line), -headings.get(number, 9), -number)
        for number, line in enumerate(layout.lines)
        if line in stated and len(line) >= HEADLINE.shown_characters and line not in (site_name, suffix)
    ]
    for _, _, place in sorted(shown, reverse=True):
        line = layout.lines[-place]
        start = stated.index(line)
        end = start + len(line)
        opens = start == 0 or (is_site[0] and start > len(pieces[0]))
        # JCMS writes the site, the column and the title with only spaces between them.
        opens = opens or (end == len(stated) and _SITE_AND_COLUMN.fullmatch(stated, 0, start) is not None)
        closes = end == len(stated) or _SEPARATOR.match(stated, end) or (-place in headings and stated[end] in " -_—")
        if opens and closes and not (len(pieces) > 1 and is_site[0] and line == pieces[0]):
            return -place
    return None


def _names_no_page(piece: str, layout: Layout) -> bool:
    """Whether a piece of a title names a file, a template, a column of the menu or the site in its footer."""
    if _SLUG.fullmatch(piece) or _TEMPLATE_NAME.fullmatch(piece) or _SCHOOL_NAME.fullmatch(piece):
        return True
    return _is_column(piece, layout) or any(piece in line and is_notice(line) for line in layout.lines[-5:])


def _is_column(name: str, layout: Layout) -> bool:
    linked = (layout.lines[number] for number in layout.targets)
    return len(name) <= HEADLINE.column_characters and any(
        name in _MENU_SEPARATOR.split(line) for line in linked if name in line
    )


def _could_be_headline(layout: Layout, number: int) -> bool:
    line = layout.lines[number]
    is_words = len(line) in HEADLINE.characters and not _NO_HEADLINE.search(line)
    return is_words and not layout.linked[number] and not is_byline(line) and not _SCHOOL_NAME.fullmatch(line)


def _above_byline(layout: Layout) -> int | None:
    """The line over the first one that gives a date of publication, an author or a source."""
    for number, line in enumerate(layout.lines):
        if "。" in line and len(line) > 2 * HEADLINE.paragraph_characters and not layout.linked[number]:
            break
        if number and _CREDIT.search(line) and is_byline(line):
            if find_date({}, layout.lines[number : number + 3]) is None:
                continue
            # A subtitle may stand between them.
            above = [n for n in (number - 1, number - 2) if n >= 0 and _could_be_headline(layout, n)]
            if above[:1] == [number - 1]:
                return min(above, key=lambda n: layout.headings.get(n, 9) if len(layout.lines[n]) > 5 else 9)
            return None
    return None


def _emphasised(layout: Layout, body: Element) -> int | None:
    """Of the few lines over the first paragraph, the one in the largest type."""
    lines = layout.lines
    first = next((n for n, line in enumerate(lines) if "。" in line and len(line) > HEADLINE.paragraph_characters), 0)
    above = {"".join(lines[n].split()): n for n in range(max(0, first - 5), first) if _could_be_headline(layout, n)}
    sizes: dict[int, float] = {}
    for node in body.select(_EMPHASISED)[:500] if above else ():
        if (number := above.get("".join(node.text.split()))) is not None:
            sizes[number] = max(sizes.get(number, 0), _pixels(node))
    largest = max(sizes, key=lambda number: (sizes[number], -number), default=None)
    return largest if largest is not None and sizes[largest] >= HEADLINE.pixels else None


def _pixels(node: Element) -> float:
    if size := _FONT_SIZE.search(node.attr("style") or ""):
        return int(size[1]) * (4 / 3 if size[2].lower() == "pt" else 1)
    if node.tag == "font":
        return {"4": 18, "+1": 18, "5": 24, "+2": 24, "6": 32, "7": 48}.get((node.attr("size") or ""), 0)
    return HEADLINE.pixels + ("tit" in f"{node.attr('id')} {node.attr('class')}".lower())


def _are_alike(title: str, heading: str) -> bool:
    ours, theirs = set(title), set(heading)
    return title in heading or (not title.isascii() and len(ours & theirs) > HEADLINE.likeness * len(ours | theirs))


def _without_site(stated: str, pieces: list[str], is_site: list[bool]) -> str:
    if is_site[0] and not is_site[-1]:
        return stated[stated.index(pieces[1], len(pieces[0])) :]
    # The last piece is the site. Short pieces after the longest are its sections.
    longest = max(range(len(pieces) - 1), key=lambda index: len(pieces[index]))
    return stated[: list(_SEPARATOR.finditer(stated))[longest].start()] or stated
