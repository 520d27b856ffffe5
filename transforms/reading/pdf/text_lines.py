"""Runs to lines of text, with raised and lowered text and stacked fractions in linear form."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, pairwise, takewhile
from operator import attrgetter

from kesou.transforms.reading.blocks import UNREAD_CHARACTER, Box
from kesou.transforms.reading.formulas import script
from kesou.transforms.reading.layout_params import LAYOUT
from kesou.transforms.reading.page_furniture import find_ruby
from kesou.transforms.reading.page_lines import Line, Piece, with_steps
from kesou.transforms.reading.pdf.cases import with_cases_joined
from kesou.transforms.reading.pdf.graphics import Frame, Paths
from kesou.transforms.reading.pdf.insertions import with_insertions, with_roots
from kesou.transforms.reading.pdf.matrices import Rule, with_matrices_joined
from kesou.transforms.reading.pdf.placing import rounded
from kesou.transforms.reading.pdf.text_runs import BROKEN_WORD, ON_BASELINE, UNKNOWN, Run, baseline_of
from kesou.transforms.reading.symbol_font import from_symbol_font

MAX_DEPTH = 4
MAX_LIMIT_RUNS = 12

_NUMERATOR = re.compile(r"[-−]?(?:√?[\w.′∂]|[\^_]\{[^{}]*\}|\^|\([^()]*\))+")
_DENOMINATOR = re.compile(r"[√∂]?(?:[\d.]+|\w|\([^()]*\))(?:[\^_](?:\w|\{[^{}]*\}))*!?")
_TAKES_LIMITS = re.compile(r"(?:[∑∏∫∬∮∪∩]|lim|max|min|sup|inf)$")
# A joint inside a sentence's （ B ）, given as a line break. Only its spaces tell a key from a name: 溶液（B）.
_AROUND_KEY = re.compile(r"(?![(（]?A[)）.．]).+（(?:\n[A-G ]{1,9}$| [A-G ]{1,9}\n）)|[A-G]\n）")
_REPEATED_BAR = re.compile(r"([|∥])\1+")


def text_lines(
    runs: list[Run], frame: Frame, paths: Paths, unread: list[tuple[Box, str]]
) -> tuple[list[Line], set[Box]]:
    """`unread` is ink that gave no text, with the mark that it leaves. Also gives what of it stands in a line."""
    ruby = set(find_ruby([run.text for run in runs], (_box([run], run.size) for run in runs)))
    runs = _with_roots_lowered(with_roots([run for n, run in enumerate(runs) if n not in ruby], paths))
    groups, placed = with_insertions(_group(with_cases_joined(runs, _linear), rules := paths.rules), unread)
    lines = (_line(group, rules, frame) for group in groups)
    return [line for line in lines if line.pieces], placed


def _line(line: list[Run], rules: list[Rule], frame: Frame) -> Line:
    _attach_limits(line)
    line.sort(key=attrgetter("left"))
    baseline, size = baseline_of(line)
    line = with_matrices_joined(line, baseline, size, rules, _linear)
    if blanks := list(_blanks(line, baseline, size, rules)):
        line = sorted(line + blanks, key=attrgetter("left"))
    pieces, start, right = [], 0, line[0].right
    for index, run in enumerate([*line[1:], None], 1):
        if run is None or run.left - right > LAYOUT.cell_gap * size:
            runs, start = line[start:index], index
            text = from_symbol_font(_linear(runs, baseline, size).replace(BROKEN_WORD, "-").replace("\t", " "))
            if text := UNKNOWN.sub(UNREAD_CHARACTER, text).strip():
                pieces.append(Piece(text, runs[0].left, right, _printed(text, runs, size, frame)))
        right = max(right, run.right) if run else right
    return Line(pieces, baseline, size)


def _box(runs: list[Run], size: float) -> Box:
    tops, bottoms = zip(*(run.heights for run in runs), strict=True)
    return Box(runs[0].left, min(tops), max(run.right for run in runs), max(bottoms), 0, (), round(size, 1))


def _printed(text: str, runs: list[Run], size: float, frame: Frame) -> Box:
    """The box of the runs, with the place of each character of the text that was made of them."""
    box = _box(runs, size)
    if turn := runs[0].turn:
        box = frame.box(Frame(frame.page, (frame.turn + turn) % 4).bounds(box), "text")
        return rounded(box._replace(steps=(0,) * len(text), size=round(size, 1)))
    known: list[tuple[int, float]] = []
    place = 0
    for run in runs:
        # The text has signs that no run has, and a fraction's runs in another order.
        if (found := text.find(run.text, place, place + len(run.text) + MAX_LIMIT_RUNS)) >= 0:
            place = found + len(run.text)
            known += (found, run.left), *((found + at, x) for at, x in run.edges), (place, run.right)
    return with_steps(rounded(box._replace(degrees=-90 * frame.turn)), text, known)


def _blanks(line: list[Run], baseline: float, size: float, rules: list[Rule]) -> Iterator[Run]:
    """A rule that goes on from the text, with nothing written on it, is a blank to fill in."""
    # A figure's label or a narrow cell may have a line beside it too.
    is_sentence = sum(len(run.text) for run in line) > LAYOUT.max_label_characters or any(
        "=" in run.text for run in line
    )
    ends = [run.right for run in line] if is_sentence and not line[0].turn else []
    for left, right, y in rules if ends else ():
        if (
            -LAYOUT.min_shift < (y - baseline) / size < LAYOUT.max_blank_drop
            and right - left > LAYOUT.min_blank_width * size
        ):
            is_empty = all(run.right < left + size / 2 or run.left > right - size / 2 for run in line)
            if is_empty and any(abs(left - end) < size for end in ends):
                yield Run("____", left, right, baseline, size, 0, False, False)


def _with_roots_lowered(runs: list[Run]) -> list[Run]:
    """A root sign is drawn down from its bar, but belongs on the baseline of what follows it."""
    for root, run in pairwise(runs):
        if root.text == "√" and not root.hangs and abs(run.left - root.right) < root.size:
            root.y = run.y
    return runs


def _attach_limits(line: list[Run]) -> None:
    """Move what stands over and under an operator to its right, where scripts are."""
    for index, operator in enumerate(line):
        if _TAKES_LIMITS.search(operator.text):
            for side in (line[index + 1 : index + MAX_LIMIT_RUNS], line[max(0, index - MAX_LIMIT_RUNS) : index][::-1]):
                limit = list(takewhile(partial(_is_smaller, operator), side))
                if (
                    limit
                    and min(r.left for r in limit) < operator.right
                    and max(r.right for r in limit) > operator.left
                ):
                    for run in limit:
                        run.left = run.right = operator.right - operator.size / 100


def _is_smaller(other: Run, run: Run) -> bool:
    return run.size < LAYOUT.script_scale * other.size and abs(run.y - other.y) > LAYOUT.min_shift * other.size


def _group(runs: Iterable[Run], rules: list[Rule]) -> Iterator[list[Run]]:
    line: list[Run] = []
    anchor, right = None, 0.0
    for run in runs:
        if line and (run.turn != line[0].turn or _leaves(run, anchor or line[-1], right)):
            if not _is_numerator(line, run, rules):
                yield line
                line = []
            anchor = None
        right = max(right, run.right) if line else run.right
        line.append(run)
        if not run.hangs and (not anchor or run.size > 1.1 * anchor.size or ON_BASELINE.search(run.text)):
            anchor = run
    if line:
        yield line


def _is_numerator(line: list[Run], below: Run, rules: list[Rule]) -> bool:
    """Whether a line has begun with a fraction, so that no word has yet shown where its baseline is."""
    left, right, y, size = min(run.left for run in line), max(run.right for run in line), line[-1].y, below.size
    if right - left > LAYOUT.min_wrapped_width * size or not 0 < below.y - y < 2 * size:
        return False
    return any(
        y < bar < min(y + 0.7 * size, below.y)
        and start - 1 < min(left, below.left)
        and max(right, below.right) < end + 1
        and end - start < right - left + LAYOUT.max_case_gap * size
        for start, end, bar in rules
    )


def _leaves(run: Run, anchor: Run, right: float) -> bool:
    size = max(run.size, anchor.size)
    if size > LAYOUT.max_size_ratio * min(run.size, anchor.size) and abs(run.y - anchor.y) > size / 2:
        return True
    shift, gap = abs(run.y - anchor.y) / size, (run.left - right) / size
    if gap > LAYOUT.cell_gap:
        return shift > 0.75
    if gap > -0.5 or (run.hangs and gap > -4):
        return shift > 2
    if run.size < LAYOUT.script_scale * size and gap > -4:
        return shift > 1.4
    return shift > LAYOUT.line_pitch


def _linear(runs: list[Run], baseline: float, size: float, depth: int = 0) -> str:
    def is_shifted(run: Run) -> bool:
        least = LAYOUT.min_shift if run.size < LAYOUT.script_scale * size else LAYOUT.min_full_size_shift
        return abs(run.y - baseline) > least * size and not run.hangs and depth < MAX_DEPTH

    def part(runs: list[Run]) -> str:
        return _linear(runs, *baseline_of(runs), depth + 1) if runs else ""

    text, right, is_fraction = "", runs[0].left, False
    for shifted, members in groupby(runs, is_shifted):
        group = list(members)
        if not shifted:
            for run in group:
                # A tall bar is a pile of short ones.
                if not (run.hangs and run.left < right - LAYOUT.space * size and text.endswith(run.text[0])):
                    piece = _REPEATED_BAR.sub(r"\1", run.text) if run.hangs else run.text
                    # Or it would read as part of the script or the denominator before it.
                    would_merge = (
                        run is group[0]
                        and text[-1:].isalnum()
                        and (piece[0].isalnum() if is_fraction else piece[0].isdigit())
                    )
                    text = _joined(text, piece, run.is_spaced or would_merge or run.left - right > LAYOUT.space * size)
                right = max(right, run.right)
            continue
        for stack in _stacks(group, size):
            above, below = [run for run in stack if run.y < baseline], [run for run in stack if run.y > baseline]
            upper, lower = part(above), part(below)
            is_apart = stack[0].left - right > LAYOUT.space * size
            drop = max((run.y for run in below), default=baseline) - baseline
            is_fraction = bool(upper) and drop > LAYOUT.min_denominator_drop * size and not _TAKES_LIMITS.search(text)
            if is_fraction:
                text = _joined(
                    text, f"{_term(upper, _NUMERATOR)}/{_term(lower, _DENOMINATOR)}", is_apart or text[-1:].isalnum()
                )
            elif (
                text
                and stack[0].left - right < size / 2
                and max(run.size for run in stack) < LAYOUT.script_scale * size
            ):
                text += script("_", lower) + ("°" if upper in ("◦", "∘") else script("^", upper))
            else:
                text = _joined(text, f"{upper} {lower}".strip(), is_apart)
            right = max(right, *(run.right for run in stack))
    # TeX draws ≠ as a stroke and then the sign.
    return re.sub("\u0338 ?(.)", lambda m: unicodedata.normalize("NFC", m[1] + "\u0338"), text)


def _stacks(runs: list[Run], size: float) -> Iterator[list[Run]]:
    """Shifted runs, parted where neither level has anything."""
    start, right = 0, runs[0].right
    for index, run in enumerate(runs):
        if run.left - right > size / 3:
            yield runs[start:index]
            start = index
        right = max(right, run.right)
    yield runs[start:]


def _joined(text: str, more: str, is_apart: bool) -> str:
    # Chinese has no spaces, and the widths of its glyphs are often stated wrongly.
    is_chinese = "⺀" <= text[-1:] < "\U0001d400" or "⺀" <= more[:1] < "\U0001d400"
    is_kept = is_apart and text and (not is_chinese or text[-1] in ".)" or _AROUND_KEY.match(f"{text}\n{more}"))
    return f"{text} {more}" if is_kept else text + more


def _term(text: str, whole: re.Pattern[str]) -> str:
    return text if whole.fullmatch(text) else f"({text})"
