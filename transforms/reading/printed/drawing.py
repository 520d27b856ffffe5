"""Pictures of the ink that plans show. This runs in a reader's process."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import groupby

import msgspec
import numpy as np
import pypdfium2

from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.formats import sniff
from kesou.transforms.reading.pdf.figures import open_pdf
from kesou.transforms.reading.printed.columns import reach
from kesou.transforms.reading.printed.ink import Ink
from kesou.transforms.reading.printed.model import INK, Plan, Sheet, Slice
from kesou.transforms.reading.printed.paper import ZOOM, Paper, Pixels, Window, opened, with_fewest_channels
from kesou.transforms.reading.printed.reflow import reflowed
from kesou.transforms.reading.printed.slicing import slices, whole_picture, with_first_line
from kesou.transforms.reading.printed.strips import Region, Strip

HIGHLIGHT = (255, 232, 130)

_REQUEST = msgspec.msgpack.Decoder(tuple[bytes, list[Plan]])


def answer(request: bytes) -> bytes:
    """`draw` in MessagePack. A file that cannot be drawn gives no slices."""
    body, plans = _REQUEST.decode(request)
    try:
        return msgspec.msgpack.encode(draw(body, plans))
    except (UnreadableError, pypdfium2.PdfiumError):
        return msgspec.msgpack.encode([[]] * len(plans))


def draw(body: bytes, plans: Sequence[Plan]) -> list[list[Slice]]:
    """For each plan its slices, or its one picture; nothing if it has no ink or too much."""
    strips: list[dict[int, list[Strip]]] = [{} for _ in plans]
    for number, place, paper, ink in inked_pages(body, plans):
        strips[number][place] = list(_strips(plans[number], place, paper, ink))
    return [
        _pictures([strip for place in sorted(own) for strip in own[place]], plan)
        for plan, own in zip(plans, strips, strict=True)
    ]


def inked_pages(body: bytes, plans: Sequence[Plan]) -> Iterator[tuple[int, int, Paper, Ink]]:
    """Each plan's number and each of its sheets' places, while that page is open. A page is opened once for all."""
    alike = defaultdict(list)
    for number, plan in enumerate(plans):
        for place, sheet in enumerate(plan.sheets):
            alike[sheet.page, *sheet.watermarks].append((number, place, sheet))
    with open_pdf(body) if sniff(body, "", "") == "pdf" else nullcontext() as pdf:
        for own in alike.values():
            tops, bottoms = zip(*(reach(sheet, plans[number].parts) for number, _, sheet in own), strict=True)
            with opened(body, pdf, own[0][2], (min(tops), max(bottoms))) as paper:
                for number, place, sheet in own:
                    yield number, place, paper, Ink(paper, sheet, plans[number].parts)


def _strips(plan: Plan, place: int, paper: Paper, ink: Ink) -> Iterator[Strip]:
    """Those of each column that has some of the ink."""

    def column_of(number: int) -> int:
        return ink.columns.of(ink.units[ink.units[number].host or number].box)

    has_first_line = plan.is_sliced and not place
    for column, members in groupby(sorted(ink.shown, key=column_of), column_of):
        units = list(members)
        left, top, right, bottom = window = ink.extent(units)
        if left >= right or top >= bottom:
            continue
        region = Region(ink, units, window, _marked(paper, window, plan.sheets[place]))
        edge = ink.columns.left_of(column)
        if not (whole := region.strip(units, left if edge is None else edge)):
            continue
        limit = round(plan.width * INK.pixels_per_em) if plan.width else whole.width
        if whole.width <= limit and (as_printed := with_first_line(region, whole) if has_first_line else whole):
            yield as_printed
        else:
            yield from (strip._replace(indent=whole.indent) for strip in reflowed(region, limit))
        has_first_line = False


def _marked(paper: Paper, window: Window, sheet: Sheet) -> Pixels:
    pixels = paper.pixels(window)
    for mark in (box.scaled(paper.scale) for box in sheet.marks):
        left, top, right, bottom = (
            max(round(ZOOM * (a - b)), 0) for a, b in zip(mark[:4], window[:2] * 2, strict=True)
        )
        # A line with a fraction is higher than its words.
        if len(rows := np.flatnonzero((pixels[top:bottom, left:right] < INK.scanned_paper).any(axis=(1, 2)))):
            spare = max(INK.pixels_per_em + 2 - (rows[-1] - rows[0]), 0) // 2
            area = pixels[max(top + rows[0] - spare, top) : min(top + rows[-1] + spare, bottom), left:right]
            np.minimum(area, np.array(HIGHLIGHT, np.uint8), out=area)
    return with_fewest_channels(pixels)


def _pictures(strips: list[Strip], plan: Plan) -> list[Slice]:
    if not strips:
        return []
    padding, limit = round(INK.padding * INK.pixels_per_em), (plan.width or np.inf) * INK.pixels_per_em
    edge = min(strip.indent for strip in strips)
    lefts = [padding + round(min(strip.indent - edge, max(limit - strip.width, 0))) for strip in strips]
    width = max(left + strip.width for left, strip in zip(lefts, strips, strict=True)) + padding
    height = sum(len(strip.pixels) + 2 * padding for strip in strips)
    if width * height > INK.max_picture_pixels:
        return []
    picture, top = np.full((height, width, max(strip.pixels.shape[2] for strip in strips)), 255, np.uint8), padding
    for left, strip in zip(lefts, strips, strict=True):
        picture[top : top + len(strip.pixels), left : left + strip.width] = strip.pixels
        top += len(strip.pixels) + 2 * padding
    return list(slices(picture, padding + strips[0].middle)) if plan.is_sliced else [whole_picture(picture)]
