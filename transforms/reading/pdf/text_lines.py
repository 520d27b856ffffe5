"""Runs to lines of text, with raised and lowered text and stacked fractions in linear form."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, pairwise, takewhile
from operator import attrgetter

from kesou.transforms.reading.formulas import script
from kesou.transforms.reading.page_layout import CELL_GAP, Line, Piece
from kesou.transforms.reading.pdf.cases import with_cases_joined
from kesou.transforms.reading.pdf.matrices import Rule, with_matrices_joined
from kesou.transforms.reading.pdf.text_runs import Run

# In ems, from TeX's parameters for Computer Modern, which Word's are close to. Lines are at least 1 apart. A displayed
# fraction's parts are 0.68 off the baseline; in text the denominator is 0.34 below it, and a subscript at most 0.25.
LINE_PITCH = 0.95
MIN_SHIFT = 0.08
MIN_FULL_SIZE_SHIFT = 0.3
MIN_DENOMINATOR_DROP = 0.3
SCRIPT_SCALE = 0.85
SPACE = 0.21
MIN_BLANK_WIDTH, MAX_BLANK_DROP = 1.5, 0.35
MAX_LABEL_CHARACTERS = 4
MAX_DEPTH = 4
MAX_LIMIT_RUNS = 12

# What is surely on the line's baseline, and not in a fraction.
_ON_BASELINE = re.compile("[⺀-鿿！-～=<>≤≥]")
_NUMERATOR = re.compile(r"[-−]?(?:√?[\w.′∂]|[\^_]\{[^{}]*\}|\^|\([^()]*\))+")
_DENOMINATOR = re.compile(r"[√∂]?(?:[\d.]+|\w|\([^()]*\))(?:[\^_](?:\w|\{[^{}]*\}))*!?")
_TAKES_LIMITS = re.compile(r"(?:[∑∏∫∬∮∪∩]|lim|max|min|sup|inf)$")
_REPEATED_BAR = re.compile(r"([|∥])\1+")


def text_lines(runs: Iterable[Run], rules: list[Rule]) -> Iterator[Line]:
    for line in _group(with_cases_joined(_with_roots_lowered(list(runs)), _linear)):
        _attach_limits(line)
        line.sort(key=attrgetter("left"))
        baseline, size = _baseline(line)
        line = with_matrices_joined(line, baseline, size, rules, _linear)
        if blanks := list(_blanks(line, baseline, size, rules)):
            line = sorted(line + blanks, key=attrgetter("left"))
        pieces, start, right = [], 0, line[0].right
        for index, run in enumerate([*line[1:], None], 1):
            if run is None or run.left - right > CELL_GAP * size:
                pieces.append(Piece(_linear(line[start:index], baseline, size), line[start].left, right))
                start = index
            right = max(right, run.right) if run else right
        yield Line(pieces, baseline, size)


def _blanks(line: list[Run], baseline: float, size: float, rules: list[Rule]) -> Iterator[Run]:
    """A rule that goes on from the text, with nothing written on it, is a blank to fill in."""
    # A figure's label or a narrow cell may have a line beside it too.
    is_sentence = sum(len(run.text) for run in line) > MAX_LABEL_CHARACTERS or any("=" in run.text for run in line)
    ends = [run.right for run in line] if is_sentence and not line[0].turn else []
    for left, right, y in rules if ends else ():
        if -MIN_SHIFT < (y - baseline) / size < MAX_BLANK_DROP and right - left > MIN_BLANK_WIDTH * size:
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
    return run.size < SCRIPT_SCALE * other.size and abs(run.y - other.y) > MIN_SHIFT * other.size


def _group(runs: Iterable[Run]) -> Iterator[list[Run]]:
    line: list[Run] = []
    anchor, right = None, 0.0
    for run in runs:
        if line and (run.turn != line[0].turn or _leaves(run, anchor or line[-1], right)):
            yield line
            line, anchor = [], None
        right = max(right, run.right) if line else run.right
        line.append(run)
        if not run.hangs and (not anchor or run.size > 1.1 * anchor.size or _ON_BASELINE.search(run.text)):
            anchor = run
    if line:
        yield line


def _leaves(run: Run, anchor: Run, right: float) -> bool:
    size = max(run.size, anchor.size)
    shift, gap = abs(run.y - anchor.y) / size, (run.left - right) / size
    if gap > CELL_GAP:
        return shift > 0.75
    if gap > -0.5 or (run.hangs and gap > -4):
        return shift > 2
    if run.size < SCRIPT_SCALE * size and gap > -4:
        return shift > 1.4
    return shift > LINE_PITCH


def _baseline(runs: list[Run]) -> tuple[float, float]:
    """The baseline and size of most of the full-sized text."""
    standing = [run for run in runs if not run.hangs] or runs
    sure = [run for run in standing if _ON_BASELINE.search(run.text)] or standing
    least = SCRIPT_SCALE * max(run.size for run in sure)
    weights: dict[int, int] = {}
    best, most = sure[0], 0
    for run in sure:
        if run.size >= least:
            weights[round(run.y)] = weight = weights.get(round(run.y), 0) + len(run.text)
            if weight > most:
                best, most = run, weight
    return best.y, best.size


def _linear(runs: list[Run], baseline: float, size: float, depth: int = 0) -> str:
    def is_shifted(run: Run) -> bool:
        least = MIN_SHIFT if run.size < SCRIPT_SCALE * size else MIN_FULL_SIZE_SHIFT
        return abs(run.y - baseline) > least * size and not run.hangs and depth < MAX_DEPTH

    def part(runs: list[Run]) -> str:
        return _linear(runs, *_baseline(runs), depth + 1) if runs else ""

    text, right, is_fraction = "", runs[0].left, False
    for shifted, members in groupby(runs, is_shifted):
        group = list(members)
        if not shifted:
            for run in group:
                # A tall bar is a pile of short ones.
                if not (run.hangs and run.left < right - SPACE * size and text.endswith(run.text[0])):
                    piece = _REPEATED_BAR.sub(r"\1", run.text) if run.hangs else run.text
                    # Or it would read as part of the script or the denominator before it.
                    would_merge = (
                        run is group[0]
                        and text[-1:].isalnum()
                        and (piece[0].isalnum() if is_fraction else piece[0].isdigit())
                    )
                    text = _joined(text, piece, run.is_spaced or would_merge or run.left - right > SPACE * size)
                right = max(right, run.right)
            continue
        for stack in _stacks(group, size):
            above, below = [run for run in stack if run.y < baseline], [run for run in stack if run.y > baseline]
            upper, lower = part(above), part(below)
            is_apart = stack[0].left - right > SPACE * size
            drop = max((run.y for run in below), default=baseline) - baseline
            is_fraction = bool(upper) and drop > MIN_DENOMINATOR_DROP * size and not _TAKES_LIMITS.search(text)
            if is_fraction:
                text = _joined(
                    text, f"{_term(upper, _NUMERATOR)}/{_term(lower, _DENOMINATOR)}", is_apart or text[-1:].isalnum()
                )
            elif text and stack[0].left - right < size / 2 and max(run.size for run in stack) < SCRIPT_SCALE * size:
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
    return f"{text} {more}" if is_apart and text and (not is_chinese or text[-1] in ".)") else text + more


def _term(text: str, whole: re.Pattern[str]) -> str:
    return text if whole.fullmatch(text) else f"({text})"
