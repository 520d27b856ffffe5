"""The objects of a PDF's page that are a watermark. Pictures that repeat are found once all pages are read."""

from collections.abc import Callable, Container
from typing import Any

import pypdfium2.raw as pdfium

from kesou.transforms.reading.layout_params import LAYOUT
from kesou.transforms.reading.page_lines import BoxIndex
from kesou.transforms.reading.pdf.graphics import (
    PATH,
    TEXT,
    Bounds,
    Graphic,
    colour_of,
    darkness,
    is_straight,
    quarter_turns,
)
from kesou.transforms.reading.pdf.text_runs import PageText


def watermarks(drawn: list[Graphic], text: PageText, on_another_page: Callable[[], Container[Bounds]]) -> list[Graphic]:
    """What is marked as one, faint outlines that another page has too, and text that slants or covers text."""
    paths = (
        each for each in drawn if each.type == PATH and text.frame.height(each.bounds) > LAYOUT.min_watermark_points
    )
    outlines = [each for each in paths if _is_faint(each.handle) and not is_straight(each.handle)]
    repeated = on_another_page() if outlines else ()
    return [
        *(each for each in drawn if each.is_marked),
        *(each for each in outlines if each.bounds in repeated),
        *_written(drawn, text),
    ]


def _written(drawn: list[Graphic], text: PageText) -> list[Graphic]:
    least, level = LAYOUT.min_watermark_points, {run.owner for run in text.runs}
    texts, frame = [each for each in drawn if each.type == TEXT], text.frame
    slanted = (each for each in texts if each.address not in level and _slants(each.handle))
    found = [each for each in slanted if _is_faint(each.handle) or frame.height(each.bounds) > 4 * least]
    if not (tall := [each for each in texts if frame.height(each.bounds) >= least]):
        return found
    # Tall brackets cover text too.
    worded = {run.owner for run in text.runs if any(map(str.isalnum, run.text))}
    large = [(each, frame.box(each.bounds)) for each in tall if each.address in worded]
    small = BoxIndex(frame.box(each.bounds) for each in texts if large and frame.height(each.bounds) < least)
    covering = [
        each
        for each, box in large
        if _is_faint(each.handle) or (box.height > 1.5 * least and box.width > 4 * least)
        if any(
            max(box.gaps_to(other)) < -other.height / 2 for other in small.with_top_between(box.top - least, box.bottom)
        )
    ]
    # Its letters may be drawn one by one, and only some of them over the text.
    colours = {colour_of(each.handle) for each in covering if _is_faint(each.handle)}
    return found + covering + [each for each, _ in large if colours and colour_of(each.handle) in colours]


def _is_faint(handle: Any) -> bool:
    colour = colour_of(handle)
    return 0 < darkness(colour) <= LAYOUT.faint or 0 < colour[3] < 255 * (1 - LAYOUT.faint / 2)


def _slants(handle: Any) -> bool:
    pdfium.FPDFPageObj_GetMatrix(handle, matrix := pdfium.FS_MATRIX())
    return quarter_turns(matrix) is None
