"""How much each mark reads as a problem, and how much as an entry of a key."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from kesou.transforms.reading.blocks import UNREAD_PICTURE
from kesou.transforms.segment.papers.marks import Mark, is_answer, split_at_answer
from kesou.transforms.segment.papers.outline import Paper, has_place
from kesou.transforms.segment.papers.parameters import LIMITS, WEIGHTS
from kesou.transforms.text import problem_patterns as patterns
from kesou.transforms.text.problem_patterns import Asking, asks

_NOT_WORDS = re.compile(rf"{patterns.POINTS}|[\W_]")
_HAN = re.compile("[一-鿿]")
_FIRST_NOTE = re.compile("[:：】] ?1[.．、]")
_NUMBERS = re.compile(r"\d+")
_REQUEST = re.compile(patterns.REQUEST)
_FIRST_PART = re.compile(r"[\n。．.:：][(（]1[)）]")
_DECIMAL = re.compile(r"\.\d{1,3}(?!\d)")
_FORMULA = re.compile(r"(?=[^\n]*[$=+×÷√^/−-])[^\n一-鿿]+\s*")
_ONLY_A_PICTURE = re.compile(rf"\s*(?:{patterns.TAG})*{UNREAD_PICTURE}")
_SENTENCE_SIGN = re.compile(r"[，,。．$=(（]")


def weighed(paper: Paper, marks: Sequence[Mark]) -> list[Mark]:
    """The marks with their evidence, without those that prove to be nothing."""
    marks = list(_without_decimals(paper, marks))
    marks = [mark for mark, own in _own_texts(paper, marks) if _is_credible(paper, mark, own)]
    texts, in_answer, section = list(_own_texts(paper, marks)), False, None
    earlier: Mark | None = None
    for mark, own in texts:
        stem, answer = split_at_answer(own)
        _weigh(paper, mark, stem, answer)
        mark.is_answered = bool(answer) and not patterns.ANSWER_MARK.fullmatch(answer.strip())
        # An answer may repeat its problem's number.
        is_own_answer = bool(earlier and mark.is_keyed and mark.number == earlier.number and earlier.form == "line")
        if earlier and is_own_answer:
            earlier.is_answered = True
        earlier = mark
        in_answer = in_answer and paper.section_at(mark.start) is section
        section = paper.section_at(mark.start)
        if in_answer and mark.as_problem == 0:
            mark.as_problem = WEIGHTS.listed
        in_answer = bool(answer) or is_own_answer or (in_answer and (mark.as_problem or 0) <= 0)
    if any((mark.as_problem or 0) > 0 for mark in marks):
        _weigh_lists(paper, marks)
        _weigh_named(paper, marks)
        _weigh_reprints(paper, texts)
    return marks


def asking(stem: str, answer: str = "") -> float:
    """How surely the text after a number sets a problem."""
    opening = stem[: 2 * LIMITS.asks_within]
    if patterns.CHOICES.search(opening):
        return WEIGHTS.choices
    if asks(opening, Asking.SURELY) or "答案" in answer[:6]:
        return WEIGHTS.surely
    first, _, rest = stem.partition("\n")
    if first.endswith(("=", "＝")) and not rest.strip():
        return WEIGHTS.surely
    if _ONLY_A_PICTURE.fullmatch(first):
        return WEIGHTS.probably
    if has_parts := _FIRST_PART.search(stem):
        return WEIGHTS.perhaps * (asks(stem, Asking.PERHAPS) + asks(stem[has_parts.end() - 1 :]))
    # A title over prose, or a long stretch of it, is a section of an article, whatever words occur in it.
    is_titled = rest.strip() and 0 < len(first.strip()) <= LIMITS.title and not _SENTENCE_SIGN.search(first)
    is_prose = (is_titled and not (asks(first, Asking.PERHAPS) or "题" in first[-2:])) or (
        len(stem) > LIMITS.asks_within and "$" not in first
    )
    if (is_prose and not answer) or patterns.STATES_AN_AIM.match(stem):
        return 0
    if not asks(opening := stem[: LIMITS.asks_within], Asking.PERHAPS):
        return 0
    return WEIGHTS.probably if _NUMBERS.search(first) and _REQUEST.search(opening) else WEIGHTS.perhaps


def _own_texts(paper: Paper, marks: Sequence[Mark]) -> Iterator[tuple[Mark, str]]:
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        end = min(following.start if following else len(paper.text), mark.after + LIMITS.read)
        yield mark, paper.text[mark.after : paper.key_start(mark.after, paper.section_end(mark.after, end))]


def _without_decimals(paper: Paper, marks: Sequence[Mark]) -> Iterator[Mark]:
    """Lines that begin with 1.8 or 5.0 between the numbers 5 and 6 are more of 5."""
    earlier: Mark | None = None
    decimals: list[Mark] = []
    for mark in marks:
        if mark.form == "line" and _DECIMAL.match(paper.text, mark.after - 1):
            decimals.append(mark)
            continue
        if not (earlier and earlier.last + 1 == mark.number):
            yield from decimals
        yield mark
        earlier, decimals = mark, []
    yield from decimals


def _is_instructed(paper: Paper, mark: Mark, stem: str, answer: str) -> bool:
    """Whether it is a formula under a heading such as 求下列极限. In a key, it needs a solution after it."""
    section = paper.section_at(mark.start)
    if not (section and section.is_typed and _FORMULA.fullmatch(stem)):
        return False
    is_result = not answer and has_place(paper.key_headings, -1, mark.start)
    return not is_result and bool(patterns.ORDERS_WORK.search(paper.text, section.start, section.end))


def _is_credible(paper: Paper, mark: Mark, own: str) -> bool:
    """A doubtful number needs a sign of its own, or a key around it."""
    if mark.form not in ("inline", "bare") or has_place(paper.key_headings, -1, mark.start):
        return True
    line = paper.text[paper.line_start(mark.start) : mark.start]
    in_row = patterns.ANSWER_MARK.match(line) or (line[:1].isdigit() and len(own) < LIMITS.sentence)
    if mark.form == "inline" and (in_row or is_answer(own)):
        return True
    stem, answer = split_at_answer(own)
    least = WEIGHTS.surely if mark.number == 1 else WEIGHTS.perhaps
    return asking(stem, answer) >= least or (mark.form == "inline" and _is_instructed(paper, mark, stem, answer))


def _weigh(paper: Paper, mark: Mark, stem: str, answer: str) -> None:
    first = stem.partition("\n")[0].strip()
    is_marked = (
        mark.is_keyed and patterns.ANSWER_MARK.match(paper.text, mark.start) and not patterns.CHOICES.search(stem)
    )
    if mark.form == "keys":
        mark.as_problem, mark.as_entry = None, WEIGHTS.answers * len(mark.cells)
    elif mark.form == "blanks":
        mark.as_problem, mark.is_explicit = WEIGHTS.choices + WEIGHTS.next * (mark.last - mark.number), True
    elif first.isalpha() and paper.is_heading(mark.start) and patterns.ANSWER_MARK.fullmatch(first):
        mark.as_problem = None  # an article's heading, such as 2. 分析
    elif answer and not stem.strip() and paper.text.startswith("\n", mark.after) and mark.form == "line":
        mark.as_entry = WEIGHTS.perhaps  # or a problem that is only a picture
    elif mark.form == "solved" or is_answer(f"{stem}\n{answer}") or is_marked:
        mark.as_problem, mark.as_entry = None, WEIGHTS.answers
    else:
        score = asking(stem, answer)
        mark.is_explicit = score == WEIGHTS.choices or bool(score and patterns.PLACE_FOR_ANSWER.search(stem))
        if patterns.FILLED_IN.search(paper.text, mark.start, paper.line_end(mark.after)):
            score = max(score, WEIGHTS.surely)
        if mark.form == "example" and not score and (answer or "$" in stem[: LIMITS.asks_within]):
            score = WEIGHTS.perhaps
        # A solved edition may have its blanks filled in, so that only the solution shows that a statement is a problem.
        is_solved = answer.startswith("【") and not patterns.PART.match(stem) and _is_statement(first)
        mark.is_instructed = mark.form != "bare" and _is_instructed(paper, mark, stem, answer)
        score = max(score, WEIGHTS.probably * (is_solved or mark.is_instructed))
        is_decimal = paper.text[mark.after - 1] in ".．" and stem[:1].isdigit() and score < WEIGHTS.surely
        is_doubtful = mark.form == "bare" or is_decimal
        mark.as_problem = score + WEIGHTS.doubtful * is_doubtful if score or mark.form != "inline" else None
        if answer and score < WEIGHTS.probably and len(stem) < LIMITS.sentence:
            mark.as_entry = WEIGHTS.perhaps


def _is_statement(line: str) -> bool:
    return len(line) > LIMITS.title and len(_HAN.findall(line)) >= LIMITS.words and "解析" not in line


def _weigh_lists(paper: Paper, marks: Sequence[Mark]) -> None:
    """A list from 1 may be the exam's instructions, or the notes or steps of a problem."""
    lists: list[list[Mark]] = []
    breaks = paper.section_starts, paper.headings
    for earlier, mark in zip([None, *marks], marks, strict=False):
        since = earlier.after if earlier else 0
        is_next = earlier and lists and lists[-1][-1] is earlier and mark.number == earlier.last + 1
        if mark.number == 1 or (mark.number == 2 and _FIRST_NOTE.search(paper.text, since, mark.start)):
            lists.append([mark])
        elif is_next and not any(has_place(each, since, mark.start) for each in breaks):
            lists[-1].append(mark)
    for items in lists:
        start = items[0].start
        lines = [paper.text[item.after : paper.line_end(item.after)] for item in items]
        instructing = sum(bool(patterns.INSTRUCTS.search(line)) for line in lines)
        above = paper.line_start(start - 1)
        section = paper.section_at(start)
        is_opened = paper.text.endswith((":", "："), 0, max(start - 1, 0)) and not (section and section.start == above)
        is_opened = (is_opened or items[0].number > 1) and not has_place(paper.key_headings, above, start)
        is_headed = (
            items[0].is_keyed
            or has_place(paper.key_headings, above, start)
            or (paper.is_heading(above) and not is_opened)
            or (section and section.end + 1 >= start)
        )
        for item in (item for item in items if item.as_problem is not None and item.as_problem < WEIGHTS.choices):
            item.is_nested = items[0] is not marks[0] and not is_headed
            if 2 * instructing > len(items) or (2 * instructing == len(items) and not item.as_problem):
                item.as_problem = None
            elif is_opened and item.as_problem is not None and (item.is_nested or item.as_problem <= 0):
                item.as_problem, item.is_listed = item.as_problem + WEIGHTS.listed, item.is_nested


def _weigh_named(paper: Paper, marks: Sequence[Mark]) -> None:
    """A text may name the problems that follow it, or say that some do."""
    starts = [mark.start for mark in marks]
    for cue in patterns.SHARES.finditer(paper.text):
        following, named = bisect_left(starts, cue.end()), named_numbers(cue)
        for n, mark in enumerate(marks[following : following + len(named) + LIMITS.look_back]):
            if mark.as_problem is not None and (mark.number in named if named else not (n or mark.is_nested)):
                mark.as_problem += WEIGHTS.named


def named_numbers(cue: re.Match[str]) -> range:
    first = cue["first"] or cue["start"]
    return range(int(first), int(cue["last"] or cue["stop"] or first) + 1) if first else range(0)


def _weigh_reprints(paper: Paper, texts: Sequence[tuple[Mark, str]]) -> None:
    """A paper with solutions prints each problem again, perhaps with its blanks filled in."""
    printed: defaultdict[str | None, list[tuple[Mark, str]]] = defaultdict(list)
    labels = Counter(mark.label for mark, _ in texts)
    for mark, own in texts:
        if mark.as_problem is None or mark.is_listed or not mark.label or labels[mark.label] < 2:
            continue
        stem = split_at_answer(own)[0]
        words = _NOT_WORDS.sub("", stem[: 4 * LIMITS.compared])
        # Where numbers start again in each section, several problems have this label.
        earlier = printed[mark.label]
        first = next((m for m, opening in earlier[: LIMITS.look_back * 4] if _is_reprint(words, opening)), None)
        is_solved = first and (
            has_place(paper.key_headings, first.start, mark.start)
            or split_at_answer(paper.text[mark.after : mark.after + LIMITS.problem])[1]
        )
        if is_solved:
            mark.reprints, mark.as_entry = first, max(mark.as_problem, 0) + WEIGHTS.reprinted
        elif stem == own:
            earlier.append((mark, words[: LIMITS.compared]))


def _is_reprint(words: str, opening: str) -> bool:
    bigrams = [opening[n : n + 2] for n in range(len(opening) - 1)]
    if len(bigrams) < LIMITS.words or opening[:2] not in words:
        return False
    digits = Counter("".join(_NUMBERS.findall(opening))) <= Counter("".join(_NUMBERS.findall(words)))
    return digits and sum(bigram in words for bigram in bigrams) >= LIMITS.alike * len(bigrams)
