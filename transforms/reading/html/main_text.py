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


class MainTextRules(NamedTuple):
    """A line of prose scores its length, and a block the sum of its lines."""

    plain_weight: float = 0.4  # of a character of a short line that is no prose
    link_cost: float = 0.7  # of a character of a line that is mostly links
    line_cost: float = 3.0
    long_line: int = 40  # a line with more characters is prose, whatever its punctuation
    footer_lines: int = 15  # the last lines, where a copyright notice scores nothing
    boilerplate_weight: float = 0.2  # of a block that is named as boilerplate
    boilerplate_cost: float = 0.1  # the share of its score that it costs the blocks around it
    content_bonus: float = 1.2  # of a block that is named as content
    unbounded_weight: float = 0.8  # of a run of lines from the title on, which no element holds
    title_distance: int = 8  # a block that starts more lines than this after the title is far
    far_weight: float = 0.5
    tight_share: float = 0.85  # the smallest block with this much of the best score wins
    teasers: int = 4  # so many linked headings after an article announce other articles
    article_score: int = 100  # the least of a text that is an article
    commented_characters: int = 60  # posts under this much prose are comments
    question_characters: int = 8  # the least of a question above a thread's posts
    following_share: float = 0.3  # posts with more prose after them than this share of theirs are no thread


MAIN_TEXT = MainTextRules()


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
    is_minor = following > (1 if on_forum else MAIN_TEXT.following_share) * _prose(layout, posts.kept)
    if (is_minor and following > MAIN_TEXT.article_score) or (article.end <= posts.start and not on_forum):
        return article
    opening = _find_article(layout.before(posts.start), title_line)
    after_title = [number for number in opening.kept if title_line is None or number > title_line]
    prose = _prose(layout, after_title)
    discounted = opening.discounted + bytearray(len(lines) - posts.start)
    if not on_forum and prose >= MAIN_TEXT.commented_characters:
        return opening._replace(discounted=discounted)
    has_question = prose >= (MAIN_TEXT.commented_characters if title_line is None else MAIN_TEXT.question_characters)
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
    if title_line is None or len(layout.linked_headings()) >= MAIN_TEXT.teasers:
        return None
    posts: list[int] = []
    for start, end, hint in layout.blocks:
        if hint == BODY and start > (posts[-1] if posts else title_line):
            posts += range(start, end)
    is_main = posts and _prose(layout, posts) >= MAIN_TEXT.following_share * _prose(layout, article.kept)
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
        inside = (c for c in candidates if c[0] >= MAIN_TEXT.tight_share * best and first <= c[1] and c[2] <= last)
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
            scores.append(-MAIN_TEXT.link_cost * linked - MAIN_TEXT.line_cost)
        elif unlinked > MAIN_TEXT.long_line:
            scores.append(unlinked - MAIN_TEXT.line_cost)
        elif number in data or number in headings:
            scores.append(MAIN_TEXT.plain_weight * unlinked)
        else:
            scores.append((unlinked if is_prose(line) else MAIN_TEXT.plain_weight * unlinked) - MAIN_TEXT.line_cost)
    for number in range(len(lines))[-MAIN_TEXT.footer_lines :]:
        if is_notice(lines[number]):
            scores[number] = -MAIN_TEXT.line_cost
    if title_line is not None:
        for number in range(title_line, len(lines))[: MAIN_TEXT.title_distance]:
            if number == title_line or is_byline(lines[number]):
                scores[number] = 0
    return scores


def _body_under_title(layout: Layout, title_line: int | None) -> tuple[int, int]:
    """The start and end of the block just under the title that is named as an article's text."""
    bodies = ((start, end) for start, end, hint in layout.blocks if hint == BODY and title_line is not None)
    near = (body for body in bodies if 0 < body[0] - (title_line or 0) <= MAIN_TEXT.title_distance)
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
                is_boilerplate = share < 0.95 or (title_line is not None and prose[-1] < MAIN_TEXT.article_score)
        elif hint == PLAIN and len(teasers) >= MAIN_TEXT.teasers and title_line is not None:
            follows_article = prose[start] - prose[title_line] > MAIN_TEXT.article_score
            is_boilerplate = (
                follows_article and bisect_left(teasers, end) - bisect_left(teasers, start) >= MAIN_TEXT.teasers
            )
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
    costed = [
        -MAIN_TEXT.boilerplate_cost * abs(s) if is_out else s for s, is_out in zip(scores, discounted, strict=True)
    ]
    outer = [0.0, *accumulate(costed)]
    kept = [0.0, *accumulate([score if score > 0 else 0 for score in costed])]
    best_line = costed.index(max(costed))
    has_body, body_end = False, _body_under_title(layout, title_line)[1]
    for start, end, hint in dict.fromkeys([(best_line, best_line + 1, PLAIN), *layout.blocks, (0, count, PLAIN)]):
        score = outer[end] - outer[start]
        is_near = title_line is None or start - MAIN_TEXT.title_distance <= title_line < end
        if discounted.find(0, start, end) < 0:
            prose = own[end] - own[start]
            follows_article = title_line is not None and kept[start] - kept[title_line] > MAIN_TEXT.article_score
            is_possible = prose > MAIN_TEXT.article_score and not follows_article and start < body_end
            score = MAIN_TEXT.boilerplate_weight * prose if is_possible else 0
        elif hint == BODY and is_near:
            # The links in an article's body are part of it.
            score = MAIN_TEXT.content_bonus * (kept[end] - kept[start])
            has_body = True
        elif hint in (BODY, CONTENT):
            score *= MAIN_TEXT.content_bonus
        yield score if is_near else MAIN_TEXT.far_weight * score, start, end
    if title_line is not None and not has_body:
        # Old pages put the text and the links after it in one element.
        end = outer.index(max(outer[title_line + 1 :]), title_line + 1)
        yield MAIN_TEXT.unbounded_weight * (outer[end] - outer[title_line]), title_line, end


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

    if not ((end < last and is_paragraph(end)) or (start > first and is_paragraph(start - 1))):
        return start, end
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
        before = sum(score for score in scores[start:title_line] if score > MAIN_TEXT.long_line)
        return title_line if before < MAIN_TEXT.article_score and sum(scores[title_line:end]) > before else start
    if 0 < start - title_line <= MAIN_TEXT.title_distance:
        between = range(title_line + 1, start)
        return next((n for n in between if scores[n] > 0 and not discounted[n] and "。" in layout.lines[n]), start)
    return start
