"""Where a problem or an entry ends, and which of the text between two problems the later ones share."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kesou.transforms.reading.adverts import without_adverts
from kesou.transforms.segment.papers.evidence import named_numbers
from kesou.transforms.segment.papers.marks import Mark
from kesou.transforms.segment.papers.outline import SENTENCE_ENDS, Paper, Place, has_place
from kesou.transforms.segment.papers.parameters import LIMITS
from kesou.transforms.text import problem_patterns as patterns

Lines = Sequence[tuple[int, str]]

_FORMULA_SIGN = re.compile("[=^_。，]")


class Shared(NamedTuple):
    place: Place
    numbers: range  # of the problems that it names
    most: int | None  # problems that share it, if it names none


def own_end(
    paper: Paper, start: int, limit: int, following: Mark | None, ends_group: bool = False, is_entry: bool = False
) -> int:
    """The end of what begins at `start`. `following` is the problem that begins at `limit`, if one does.

    `ends_group` says that the next problem does not share this one's text, and so may have one of its own.
    """
    if (end := paper.section_end(start, limit)) < limit:
        following = None
    lines = list(paper.lines(start, end))
    own = _last_own_line(lines)
    cuts = [end, *(place for place, _ in lines if place - start > LIMITS.problem)]
    cuts += (place for n, (place, _) in enumerate(lines) if n and _leaves_slide(paper, lines, n))

    def is_for_next(place: int) -> bool:
        return bool(following and (following.form == "blanks" or shared_text(paper, place, following)))

    # In a lesson a heading ends a problem, but in an exam it may be the title of the problem's own text.
    section = paper.section_at(start)
    in_exam = section and any(patterns.STATED_MARKS.search(paper.text, s.start, s.end) for s in section.path())
    may_have_titles = in_exam and not is_entry and not patterns.OPTION_LINE.match(lines[own][1]) if lines else False
    titles = (lines[n][0] for n in range(own + 1, len(lines)) if _is_title(paper, lines, n))
    cuts += (
        place
        for place in titles
        if not may_have_titles or is_for_next(place) or (following and end - place < LIMITS.sentence)
    )
    first = _start_of_shared(paper, lines, own, following, ends_group, is_entry) if following else None
    if first and is_for_next(lines[first][0]):
        cuts.append(lines[first][0])
    return min(cuts)


def without_trailers(paper: Paper, start: int, end: int) -> Place | None:
    """Without the last lines that only head what follows, and without adverts there."""
    lines = list(paper.lines(start, end))
    while lines:
        place, line = lines[-1]
        is_heading = len(lines) > 1 and (
            has_place(paper.key_headings, place, place + 1) or patterns.BRACKETED_HEADING.match(line)
        )
        is_empty = patterns.ANSWER_MARK.fullmatch(line) or patterns.EMPTY_HEAD.match(line)
        if not (is_heading or is_empty or not without_adverts(line).strip()):
            return paper.trimmed(start, place + len(line))
        lines.pop()
    return None


def text_before(paper: Paper, start: int, end: int) -> Lines:
    """The lines from where one problem ended to the next, after any title, heading and instructions."""
    section = paper.section_at(end)
    if section and section.start >= start:
        start = section.end
    lines = list(paper.lines(start, end))
    if not start:
        front = [n for n, (_, line) in enumerate(lines) if len(line) < LIMITS.text and _only_instructs(line)]
        has_title = len(lines) > 1 and len(lines[0][1]) < LIMITS.sentence and not patterns.SHARES.search(lines[0][1])
        lines = lines[front[-1] + 1 if front else has_title :]
    while lines and len(lines[0][1]) < LIMITS.reading and _only_instructs(lines[0][1]):
        del lines[0]
    return lines


def shared_text(paper: Paper, start: int, mark: Mark) -> Shared | None:
    """What a problem shares with the next ones, of the text since `start`, where the one before it ended."""
    section, end, lines = paper.section_at(mark.start), mark.start, text_before(paper, start, mark.start)
    opened = section if section and section.start >= start and section.is_typed else None
    cue = patterns.LEADS_IN if start and not opened else patterns.SHARES
    cues = list(cue.finditer(paper.text, opened.start if opened else start, end))
    cued = [n for n, (_, line) in enumerate(lines) if patterns.SHARES.search(line)]
    if cued and not (start or opened):
        lines = lines[_start_of_cued(paper, lines, -1, cued[-1]) :]
    if not lines or not (place := paper.trimmed(lines[0][0], end)) or end - place[0] > LIMITS.context:
        return None
    prose = _prose(lines)
    most = None if prose >= LIMITS.reading or (cues and opened) else LIMITS.sharing
    if cues:
        return Shared(place, named_numbers(cues[-1]), most)
    if prose < (LIMITS.sentence if opened else LIMITS.text) or mark.form == "example" or paper.slides:
        return None
    is_english = 2 * _prose([each for each in lines if patterns.ENGLISH.search(each[1])]) > prose
    is_meant = (
        (opened and patterns.NAMES_READING.search(paper.text, opened.start, opened.end))
        or patterns.NUMBERED_BLANK.search(paper.text, *place)
        or patterns.REFERS_TO_TEXT.search(paper.text, end, end + LIMITS.text)
        or (is_english and (mark.is_explicit or patterns.TEXT_LABEL.match(lines[0][1])))
    )
    return Shared(place, range(0), most) if is_meant else None


def _start_of_cued(paper: Paper, lines: Lines, own: int, n: int) -> int:
    """A cue that ends its text comes after it, and a printed paragraph may be broken into lines."""
    is_last = all(len(line) < LIMITS.sentence for _, line in lines[n:]) and not lines[n][1].startswith(("阅读下", "听"))
    if is_last and n - 1 > own and len(lines[n - 1][1]) >= LIMITS.sentence:
        n -= 1
    while paper.is_printed and n - 1 > own and len(above := lines[n - 1][1]) >= LIMITS.sentence:
        if above.endswith(SENTENCE_ENDS):
            break
        n -= 1
    return n


def _only_instructs(line: str) -> bool:
    return bool(patterns.INSTRUCTS.search(line)) and not (patterns.SHARES.search(line) or "__" in line)


def _prose(lines: Lines) -> int:
    return sum(
        len(line)
        for _, line in lines
        if len(line) >= LIMITS.sentence and ("，" in line or "。" in line or patterns.ENGLISH.search(line))
    )


def _last_own_line(lines: Lines) -> int:
    """The last line that is plainly a problem's own. A text to read has circled numbers too."""
    own, has_options = 0, False
    for n, (_, line) in enumerate(lines):
        part = patterns.PART.match(line)
        if patterns.ANSWER_MARK.match(line) or (part and not (part["circled"] and has_options)):
            own = n
        elif patterns.OPTION_LINE.match(line) and not patterns.TEXT_LABEL.match(line):
            own, has_options = n, True
    return own


def _is_title(paper: Paper, lines: Lines, n: int) -> bool:
    """In print, a line of a problem may look like a heading because a formula in it is large."""
    place, line = lines[n]
    if not paper.is_heading(place) or patterns.INSTRUCTS.search(line) or line.endswith((":", "：")):
        return False
    if patterns.CAPTION.match(line):
        return False
    is_words = not (_FORMULA_SIGN.search(line) or line.endswith(SENTENCE_ENDS))
    return not paper.is_printed or (is_words and (n == len(lines) - 1 or lines[n - 1][1].endswith(SENTENCE_ENDS)))


def _leaves_slide(paper: Paper, lines: Lines, n: int) -> bool:
    """A problem goes on to the next slide only with its options, parts or answer, or in mid-sentence."""
    place, line = lines[n]
    if not has_place(paper.slides, lines[n - 1][0] + 1, place + 1):
        return False
    goes_on = any(pattern.match(line) for pattern in (patterns.OPTION_LINE, patterns.PART, patterns.ANSWER_MARK))
    is_broken = len(lines[n - 1][1]) >= LIMITS.title and not lines[n - 1][1].endswith(SENTENCE_ENDS)
    is_broken |= any(patterns.ANSWER_MARK.match(earlier) for _, earlier in lines[:n])
    return paper.is_heading(place) or not (goes_on or is_broken)


def _start_of_shared(
    paper: Paper, lines: Lines, own: int, following: Mark, ends_group: bool, is_entry: bool
) -> int | None:
    """The line at which a text for the next problems begins."""
    is_answered = is_entry or any(patterns.ANSWER_MARK.match(line) for _, line in lines)
    ends_in_options = not is_answered and bool(
        patterns.OPTION_LINE.match(lines[own][1]) or (own == 0 and patterns.CHOICES.search(lines[0][1]))
    )
    for n, (_, line) in enumerate(lines[1:], 1):
        cue = (patterns.LEADS_IN if ends_in_options else patterns.SHARES).search(line)
        if n > own and patterns.TEXT_LABEL.match(line) and _prose(lines[n:]) >= LIMITS.text:
            return n
        if cue and (n > own or following.number in named_numbers(cue)[:1]):
            if ends_in_options and n > own:
                return _after_strays(paper, lines, own)
            return _start_of_cued(paper, lines, min(own, n - 1), n)
    rest = lines[own + 1 :]
    if ends_in_options and (following.form == "blanks" or _prose(rest) >= LIMITS.text):
        return _after_strays(paper, lines, own)
    if not is_answered and ends_group and _prose(rest) >= LIMITS.reading:
        return own + 1
    if not is_answered:
        return None
    # After a solution, only its blanks or its title show where a text begins.
    is_read = patterns.REFERS_TO_TEXT.search(paper.text, following.after, paper.line_end(following.after))
    for n in range(own + 1, len(lines)):
        line = lines[n][1]
        is_title = is_read and len(line) <= LIMITS.title and not line.endswith((*SENTENCE_ENDS, "：", "；"))
        if (is_title and ends_group and _prose(lines[n:]) >= LIMITS.reading) or patterns.NUMBERED_BLANK.search(line):
            return n
    return None


def _after_strays(paper: Paper, lines: Lines, own: int) -> int | None:
    """The first line after a problem's options that is no caption, and in print no label of a figure."""
    for n, (place, line) in enumerate(lines[own + 1 :], own + 1):
        is_stray = paper.is_printed and len(line) < LIMITS.title and not paper.is_heading(place)
        is_caption = patterns.CAPTION.match(line) and len(line) < LIMITS.title
        if patterns.LEADS_IN.search(line) or patterns.TEXT_LABEL.match(line) or not (is_stray or is_caption):
            return n
    return None
