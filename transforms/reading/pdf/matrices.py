"""Rows of cells between brackets. Without this, the columns of a matrix would read as fractions."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from kesou.transforms.reading.layout_params import LAYOUT
from kesou.transforms.reading.pdf.text_runs import Run

_CLOSERS = {"(": ")", "[": "]", "|": "|"}

Rule = tuple[float, float, float]  # its left, right and y
Linear = Callable[[list[Run], float, float], str]


def with_matrices_joined(
    line: list[Run], baseline: float, size: float, rules: Sequence[Rule], linear: Linear
) -> list[Run]:
    """The cells of each matrix become one run, such as `1 0; 0 1`. The line is sorted from left to right."""
    joined: list[Run] = []
    done = 0
    for start, end in _bracketed(line):
        inside = line[start:end]
        if start > done and (rows := _rows(inside, size, rules)):
            text = "; ".join(" ".join(linear(cell, y, size) for cell in _cells(row, size)) for y, row in rows.items())
            ink = min(rows) - LAYOUT.ascent * size, max(rows) + LAYOUT.descent * size
            joined += (
                *line[done:start],
                Run(text, line[start - 1].right, line[end].left, baseline, size, 0, False, False, ink=ink),
            )
            done = end
    return [*joined, *line[done:]]


def _bracketed(line: list[Run]) -> Iterator[tuple[int, int]]:
    """What stands between each bracket that is a run of its own and the next of its kind and size."""
    for start, opening in enumerate(line, 1):
        if opening.text[0] in _CLOSERS and len(set(opening.text)) == 1:
            for end, run in enumerate(line[start:], start):
                is_alike = run.hangs == opening.hangs and abs(run.size - opening.size) < 1
                if is_alike and run.text[0] == _CLOSERS[opening.text[0]]:
                    yield start, end
                    break


def _rows(runs: list[Run], size: float, rules: Sequence[Rule]) -> dict[float, list[Run]]:
    """By their baselines, from the top down. Nothing unless they lie whole lines apart with no bar between."""
    levels = sorted(run.y for run in runs if run.size > LAYOUT.script_scale * size and not run.hangs)
    baselines = levels[:1] + [
        lower for upper, lower in pairwise(levels) if lower - upper > LAYOUT.same_level * size / 2
    ]
    if len(baselines) < 2 or any(lower - upper < LAYOUT.min_row_pitch * size for upper, lower in pairwise(baselines)):
        return {}
    left, right = runs[0].left, max(run.right for run in runs)
    if any(start < right and end > left and baselines[0] < y < baselines[-1] for start, end, y in rules):
        return {}
    rows: dict[float, list[Run]] = {y: [] for y in baselines}
    for run in runs:
        rows[min(baselines, key=lambda y: abs(y - run.y))].append(run)
    # A page with no rule at all may draw its bars in another way, so there one column is taken for a fraction.
    return rows if rules or any(len(_cells(row, size)) > 1 for row in rows.values()) else {}


def _cells(row: list[Run], size: float) -> list[list[Run]]:
    cells = [row[:1]]
    for before, run in pairwise(row):
        if run.left - before.right > LAYOUT.min_matrix_gap * size:
            cells.append([])
        cells[-1].append(run)
    return cells
