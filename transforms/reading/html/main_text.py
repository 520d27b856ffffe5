"""The main text: the block of a page that has the most prose for the fewest links, less the boilerplate inside it."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from kesou.transforms.reading.html.boilerplate import is_byline, is_notice, is_prose, without_boilerplate
from kesou.transforms.reading.html.class_names import BODY, BOILERPLATE, CONTENT, PLAIN
from kesou.transforms.reading.html.layout import Layout
from kesou.transforms.reading.html.threads import find_posts, is_stamp

PLAIN_WEIGHT = 0.4
LINK_COST = 0.7
LINE_COST = 3.0
BOILERPLATE_WEIGHT = 0.2
BOILERPLATE_COST = 0.1
CONTENT_BONUS = 1.2
UNBOUNDED_WEIGHT = 0.8
FAR_WEIGHT = 0.5
TIGHT_SHARE = 0.85
TITLE_DISTANCE = 8
FOOTER_LINES = 15
LONG_LINE = 40
MIN_TEASERS = 4
MIN_ARTICLE_SCORE = 100
MIN_COMMENTED_CHARACTERS = 60
MAX_FOLLOWING_SHARE = 0.3
MIN_QUESTION_CHARACTERS = 8

_SENTENCE_END = re.compile(r"[。．！？.!?][”’）)]?$")


class MainText(NamedTuple):
    start: int
    end: int
    kept: list[int]
    """The lines from start to end that belong to it."""
    discounted: bytearray
    """For each line of the page, whether it is in a block that looks like boilerplate."""
    is_thread: bool = False


def whole_text(layout: Layout) -> MainText:
    count = len(layout.lines)
    return MainText(0, count, list(range(count)), bytearray(count))


def find_main_text(layout: Layout, title_line: int | None, on_forum: bool = False) -> MainText:
    """An article without its comments, or a thread with all of its posts."""
    lines = layout.lines
    article = _find_article(layout, title_line)
    posts = find_posts(layout, 0 if title_line is None else title_line + 1, on_forum)
    if posts is None:
        return (on_forum and _named_posts(layout, title_line, article)) or article
    # What looks like posts may be a side column before the article, or a table of times inside it.
    following = _prose(layout, [number for number in article.kept if number >= posts.end])
    is_minor = following > (1 if on_forum else MAX_FOLLOWING_SHARE) * _prose(layout, posts.kept)
    if (is_minor and following > MIN_ARTICLE_SCORE) or (article.end <= posts.start and not on_forum):
        return article
    opening = _find_article(layout.before(posts.start), title_line)
    after_title = [number for number in opening.kept if title_line is None or number > title_line]
    prose = _prose(layout, after_title)
    discounted = opening.discounted + bytearray(len(lines) - posts.start)
    if not on_forum and prose >= MIN_COMMENTED_CHARACTERS:
        return opening._replace(discounted=discounted)
    has_question = prose >= (MIN_COMMENTED_CHARACTERS if title_line is None else MIN_QUESTION_CHARACTERS)
    question = [number for number in after_title if has_question and not is_stamp(lines[number])]
    return _thread([*question, *posts.kept], title_line, discounted)


def _prose(layout: Layout, numbers: Iterable[int]) -> int:
    lines = layout.lines
    return sum(len(lines[n]) - layout.linked[n] for n in numbers if is_prose(lines[n]) and not is_stamp(lines[n]))


def _thread(posts: list[int], title_line: int | None, discounted: bytearray) -> MainText:
    # A thread's title is often the whole of its question.
    kept = posts if title_line is None else [title_line, *posts]
    return MainText(kept[0], kept[-1] + 1, kept, discounted, is_thread=True)


def _named_posts(layout: Layout, title_line: int | None, article: MainText) -> MainText | None:
    """The elements that are named as a post's text, for a thread with too few posts to show their structure."""
    if title_line is None or len(layout.linked_headings()) >= MIN_TEASERS:
        return None
    posts: list[int] = []
    for start, end, hint in layout.blocks:
        if hint == BODY and start > (posts[-1] if posts else title_line):
            posts += range(start, end)
    is_main = posts and _prose(layout, posts) >= MAX_FOLLOWING_SHARE * _prose(layout, article.kept)
    return _thread(posts, title_line, article.discounted) if is_main else None


def _find_article(layout: Layout, title_line: int | None) -> MainText:
    if not layout.lines:
        return whole_text(layout)
    scores = _line_scores(layout, title_line)
    discounted = _discounted_lines(layout, scores, title_line)
    candidates = list(_candidates(layout, scores, discounted, title_line))
    best, first, last = max(candidates)
    dropped = discounted
    if best <= 0:
        start, end = _around_title(layout, title_line)
    else:
        inside = (c for c in candidates if c[0] >= TIGHT_SHARE * best and first <= c[1] and c[2] <= last)
        _, start, end = min(inside, key=lambda candidate: candidate[2] - candidate[1])
        if discounted.find(0, start, end) < 0:
            dropped = bytearray(len(scores))
        start, end = _with_outer_paragraphs(layout, discounted, title_line, start, end)
        start = _back_to_title(layout, scores, discounted, title_line, start, end)
    return MainText(start, end, without_boilerplate(layout, start, end, dropped), discounted)


def _line_scores(layout: Layout, title_line: int | None) -> list[float]:
    lines, data, headings = layout.lines, layout.data, layout.headings
    scores = []
    for number, (line, linked) in enumerate(zip(lines, layout.linked, strict=True)):
        unlinked = len(line) - linked
        if linked > unlinked:
            scores.append(-LINK_COST * linked - LINE_COST)
        elif unlinked > LONG_LINE:
            scores.append(unlinked - LINE_COST)
        elif number in data or number in headings:
            scores.append(PLAIN_WEIGHT * unlinked)
        else:
            scores.append((unlinked if is_prose(line) else PLAIN_WEIGHT * unlinked) - LINE_COST)
    for number in range(len(lines))[-FOOTER_LINES:]:
        if is_notice(lines[number]):
            scores[number] = -LINE_COST
    if title_line is not None:
        for number in range(title_line, len(lines))[:TITLE_DISTANCE]:
            if number == title_line or is_byline(lines[number]):
                scores[number] = 0
    return scores


def _body_under_title(layout: Layout, title_line: int | None) -> tuple[int, int]:
    """The start and end of the block just under the title that is named as an article's text."""
    bodies = ((start, end) for start, end, hint in layout.blocks if hint == BODY and title_line is not None)
    near = (body for body in bodies if 0 < body[0] - (title_line or 0) <= TITLE_DISTANCE)
    return next(near, (-1, len(layout.lines)))


def _discounted_lines(layout: Layout, scores: list[float], title_line: int | None) -> bytearray:
    discounted = bytearray(len(scores))
    prose = [0.0, *accumulate([score if score > 0 else 0 for score in scores])]
    teasers = layout.linked_headings()
    body, body_end = _body_under_title(layout, title_line)
    for start, end, hint in layout.blocks:
        if hint >= BOILERPLATE and not start < body < end:
            # A name is wrong if its block has nearly all of the prose, or the title or the text under it.
            share = (prose[end] - prose[start]) / (prose[-1] or 1)
            if start >= body_end:
                is_boilerplate = True
            elif title_line is not None and start <= title_line < end - 2:
                is_boilerplate = share < (0.01 if title_line in layout.headings else 0.5)
            else:
                is_boilerplate = share < 0.95 or (title_line is not None and prose[-1] < MIN_ARTICLE_SCORE)
        elif hint == PLAIN and len(teasers) >= MIN_TEASERS and title_line is not None:
            follows_article = prose[start] - prose[title_line] > MIN_ARTICLE_SCORE
            is_boilerplate = follows_article and bisect_left(teasers, end) - bisect_left(teasers, start) >= MIN_TEASERS
        else:
            continue
        if is_boilerplate:
            discounted[start:end] = b"\1" * (end - start)
    return discounted


def _candidates(
    layout: Layout, scores: list[float], discounted: bytearray, title_line: int | None
) -> Iterator[tuple[float, int, int]]:
    """The score, start and end of each run of lines that may be the main text."""
    count = len(scores)
    own = [0.0, *accumulate(scores)]
    # To the blocks around it, boilerplate is a small cost however much prose it has.
    costed = [-BOILERPLATE_COST * abs(s) if is_out else s for s, is_out in zip(scores, discounted, strict=True)]
    outer = [0.0, *accumulate(costed)]
    kept = [0.0, *accumulate([score if score > 0 else 0 for score in costed])]
    best_line = costed.index(max(costed))
    has_body, body_end = False, _body_under_title(layout, title_line)[1]
    for start, end, hint in dict.fromkeys([(best_line, best_line + 1, PLAIN), *layout.blocks, (0, count, PLAIN)]):
        score = outer[end] - outer[start]
        is_near = title_line is None or start - TITLE_DISTANCE <= title_line < end
        if discounted.find(0, start, end) < 0:
            prose = own[end] - own[start]
            follows_article = title_line is not None and kept[start] - kept[title_line] > MIN_ARTICLE_SCORE
            is_possible = prose > MIN_ARTICLE_SCORE and not follows_article and start < body_end
            score = BOILERPLATE_WEIGHT * prose if is_possible else 0
        elif hint == BODY and is_near:
            # The links in an article's body are part of it.
            score = CONTENT_BONUS * (kept[end] - kept[start])
            has_body = True
        elif hint in (BODY, CONTENT):
            score *= CONTENT_BONUS
        yield score if is_near else FAR_WEIGHT * score, start, end
    if title_line is not None and not has_body:
        # Old pages put the text and the links after it in one element.
        end = outer.index(max(outer[title_line + 1 :]), title_line + 1)
        yield UNBOUNDED_WEIGHT * (outer[end] - outer[title_line]), title_line, end


def _around_title(layout: Layout, title_line: int | None) -> tuple[int, int]:
    """Where a page without prose keeps its content: the smallest marked block, else all after the title."""
    marked = ((start, end) for start, end, hint in layout.blocks if hint in (BODY, CONTENT))
    return next(marked, (title_line or 0, len(layout.lines)))


def _with_outer_paragraphs(
    layout: Layout, discounted: bytearray, title_line: int | None, start: int, end: int
) -> tuple[int, int]:
    """A long block may be nested in an article, between paragraphs of the article's own. They are its siblings."""
    around = [(first, last) for first, last, _ in layout.blocks if first <= start and end <= last]
    first, last = next((block for block in around if block != (start, end)), (start, end))

    def is_paragraph(number: int) -> bool:
        line = layout.lines[number]
        is_sentence = _SENTENCE_END.search(line) and layout.linked[number] < len(line) - 1
        return bool(is_sentence) and not (discounted[number] or number in layout.loose or is_notice(line))

    nested = {number for a, b, _ in layout.blocks if b - a > 1 and (a, b) not in around for number in (a, b - 1)}
    while end < last and end not in nested and is_paragraph(end):
        end += 1
    while start > first and start - 1 not in nested and start - 1 != title_line and is_paragraph(start - 1):
        start -= 1
    return start, end


def _back_to_title(
    layout: Layout, scores: list[float], discounted: bytearray, title_line: int | None, start: int, end: int
) -> int:
    """The text starts no earlier than its title, and no later than the first sentence under it."""
    if title_line is None:
        return start
    if start < title_line < end:
        before = sum(score for score in scores[start:title_line] if score > LONG_LINE)
        return title_line if before < MIN_ARTICLE_SCORE and sum(scores[title_line:end]) > before else start
    if 0 < start - title_line <= TITLE_DISTANCE:
        between = range(title_line + 1, start)
        return next((n for n in between if scores[n] > 0 and not discounted[n] and "。" in layout.lines[n]), start)
    return start
