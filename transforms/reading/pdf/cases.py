"""The rows behind a tall opening brace: a system of equations, or a function that is defined in pieces.

They are found by their places alone, since TeX writes them row by row and MathType font by font.
"""

import re
from operator import attrgetter

from kesou.transforms.reading.layout_params import LAYOUT
from kesou.transforms.reading.pdf.matrices import Linear
from kesou.transforms.reading.pdf.text_runs import CHINESE, Run

NEARBY_RUNS = 200

# What stands on a row's baseline, and not in a fraction.
_ON_BASELINE = re.compile("[⺀-鿿，,=<>≤≥⩽⩾≠∈]")


def with_cases_joined(runs: list[Run], linear: Linear) -> list[Run]:
    """Each brace and its rows become one run. `linear` gives the text of a row from its runs, baseline and size."""
    taken: set[int] = set()
    for place, brace in enumerate(runs):
        if id(brace) in taken or not brace.extent:
            continue
        top, bottom = brace.extent
        nearby = runs[max(0, place - NEARBY_RUNS) : place + NEARBY_RUNS]
        beside = [run for run in nearby if top < _level(run) < bottom + run.size / 4 and id(run) not in taken]
        behind = sorted((run for run in beside if run.left > brace.left + 1), key=attrgetter("left"))
        # Word stretches a brace of any size.
        size = max((run.size for run in behind[:5]), default=bottom - top)
        if bottom - top < LAYOUT.min_brace_height * size:
            continue
        middle = (top + bottom) / 2 + LAYOUT.axis_height * size
        rows = _rows(_up_to_the_sentence(behind, brace.right, middle, size), middle, size)
        if len(rows) < 2:
            continue
        texts = [linear(row, baseline, size).rstrip(",，;；") for baseline, row in rows.items()]
        members = [run for row in rows.values() for run in row]
        pieces = [
            run for run in nearby if run.extent and abs(run.left - brace.left) < 1 and top <= run.extent[0] < bottom
        ]
        taken.update(map(id, (*members, *pieces)))
        right = max(run.right for run in members)
        runs[place] = Run(
            f"{{{'; '.join(texts)}}}", brace.left, right, middle, size, 0, brace.is_spaced, True, ink=(top, bottom)
        )
    return [run for run in runs if id(run) not in taken] if taken else runs


def _level(run: Run) -> float:
    return run.y + run.size * run.hangs


def _up_to_the_sentence(behind: list[Run], right: float, middle: float, size: float) -> list[Run]:
    """Nothing if a tall brace closes them, as it does a set."""
    for count, run in enumerate(behind):
        if run.text == "}" and run.hangs:
            return []
        goes_on = (
            run.left > right - size / 4 and abs(run.y - middle) < LAYOUT.same_level * size and CHINESE.match(run.text)
        )
        if goes_on or run.extent or run.left - right > LAYOUT.max_case_gap * size:
            return behind[:count]
        right = max(right, run.right)
    return behind


def _rows(runs: list[Run], middle: float, size: float) -> dict[float, list[Run]]:
    """By their baselines, from the top down."""
    # What follows the longest row on the brace's own line is no row, unless one begins there.
    off_middle = [run for run in runs if abs(_level(run) - middle) > LAYOUT.same_level * size]
    end = max((run.right for run in off_middle), default=0) - size / 4
    baselines: list[float] = []
    for y in sorted(
        r.y for r in runs if r.left < end and r.size > LAYOUT.script_scale * size and _ON_BASELINE.search(r.text)
    ):
        if not baselines or y - baselines[-1] > LAYOUT.min_row_pitch * size:
            baselines.append(y)
    has_middle_row = any(abs(y - middle) < LAYOUT.same_level * size for y in baselines)
    rows: dict[float, list[Run]] = {y: [] for y in baselines}
    for run in runs if rows else ():
        if has_middle_row or run.left < end:
            # Exponents and numerators rise further than indices drop.
            rows[min(baselines, key=lambda y: abs(y - _level(run) - size / 10))].append(run)
    return rows
