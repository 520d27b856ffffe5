"""What stands in a line of text and was not written with it: late values, root signs, and pictures of formulas."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from kesou.transforms.reading.blocks import Box
from kesou.transforms.reading.layout_params import LAYOUT
from kesou.transforms.reading.pdf.graphics import Paths
from kesou.transforms.reading.pdf.text_runs import Run, baseline_of

_BAND = 16  # points; lines are looked up by the band that their baseline is in
MAX_ROOT_SIGNS = 500  # on one page


def with_roots(runs: list[Run], paths: Paths) -> list[Run]:
    """A root's sign may be a glyph or a path, and its bar a rule or part of that path. The bar gives its extent."""
    rules, under = paths.rules, defaultdict(list)
    for run in runs:
        under[int(run.y // _BAND)].append(run)

    def covered(left: float, right: float, top: float, bottom: float) -> list[Run]:
        near = (run for band in range(int(top // _BAND), int(bottom // _BAND) + 1) for run in under[band])
        found = (run for run in near if top < run.y < bottom and left - 1 < run.left and run.right < right + 2)
        return sorted((run for run in found if run.text != "√" and not run.hangs), key=lambda run: run.left)

    def bar_from(x: float, top: float, bottom: float) -> tuple[float, float, float] | None:
        return next((rule for rule in rules if abs(rule[0] - x) < 2.5 and top < rule[2] < bottom), None)

    for sign in [run for run in runs if run.text.endswith("√")][:MAX_ROOT_SIGNS]:
        if bar := bar_from(sign.right, sign.y - 1.3 * sign.size, sign.y + sign.size / 4):
            _enclose(covered(*bar, bar[2] + 1.3 * sign.size), "")
    for box in [box for box in paths.curved if 6 < box.height < 2 * LAYOUT.min_figure_points][:MAX_ROOT_SIGNS]:
        if box.width < box.height / 2 and (bar := bar_from(box.right, box.top - 2, box.top + 2.5)):
            _enclose(covered(*bar, box.bottom + 1), "√", box.left - box.width)
        elif (inner := covered(*box[0:3:2], box.top, box.bottom + 1)) and _is_whole_root(box, inner):
            _enclose(inner, "√", box.left)
    return runs


def _is_whole_root(path: Box, inner: list[Run]) -> bool:
    """Unlike a ring or a triangle around text, it has room only on the left."""
    size = inner[0].size
    before, after = inner[0].left - path.left, path.right - max(run.right for run in inner)
    return 0.4 * size < before < size and after < 0.25 * size and path.height < LAYOUT.max_inline_height * size


def _enclose(radicand: list[Run], sign: str, left: float | None = None) -> None:
    if not radicand or radicand[0].text.startswith(("√", "(")):
        return
    first, last = radicand[0], radicand[-1]
    text = "".join(run.text for run in radicand)
    # A script or a fraction at either end has no run on the baseline that could take a bracket.
    if not (len(text) == 1 or text.isdigit()) and abs(first.y - last.y) < LAYOUT.min_shift * first.size:
        first.text = f"({first.text}"
        last.text += ")"
    first.text = sign + first.text
    first.left = first.left if left is None else left


def with_insertions(lines: Iterable[list[Run]], unread: list[tuple[Box, str]]) -> tuple[list[list[Run]], set[Box]]:
    """Text that was drawn later joins the line in whose gap it stands, and unread ink leaves its mark there.

    Also gives the unread ink that found a line.
    """
    kept: list[list[Run]] = []
    bands: defaultdict[int, list[tuple[list[Run], float, float]]] = defaultdict(list)

    def near(top: float, bottom: float) -> Iterator[tuple[list[Run], float, float]]:
        found = (each for band in range(int(top // _BAND), int(bottom // _BAND) + 1) for each in bands[band])
        return (each for each in found if top <= each[1] <= bottom)

    for line in lines:
        baseline, size = baseline_of(line)
        left, right = min(run.left for run in line), max(run.right for run in line)
        for earlier, _, _ in near(baseline - size / 2, baseline + size / 2):
            is_inside = min(run.left for run in earlier) < left and right < max(run.right for run in earlier)
            reach = size * (LAYOUT.max_insertion_gap if is_inside else 2 * LAYOUT.space)
            gaps = [_gap(earlier, run.left, run.right) for run in line]
            if earlier[0].turn == line[0].turn and -size / 3 < min(gaps) < reach:
                earlier += line
                break
        else:
            kept.append(line)
            bands[int(baseline // _BAND)].append((line, baseline, size))
    placed = set()
    for box, mark in unread:
        beside = near(box.top, box.bottom + 3) if box.height < 2 * LAYOUT.min_figure_points else ()
        near_by = ((each, _gap(each[0], box.left, box.right) / each[2]) for each in beside)
        hosts = [each for each, gap in near_by if -1 / 3 < gap < LAYOUT.max_insertion_gap and not each[0][0].turn]
        # Prose in two lines flows around a figure.
        if hosts and sum(sum(len(run.text) for run in line) > LAYOUT.min_wrapped_width for line, _, _ in hosts) < 2:
            line, baseline, size = max(hosts, key=lambda each: len(each[0]))
            if box.height < LAYOUT.max_inline_height * size:
                line.append(Run(mark, box.left, box.right, baseline, size, 0, False, False, ink=(box.top, box.bottom)))
                placed.add(box)
    return kept, placed


def _gap(line: list[Run], left: float, right: float) -> float:
    """To the nearest run. Negative if it overlaps one."""
    return min(max(left - run.right, run.left - right, (left - right) / 2) for run in line)
