"""What a PDF's page draws, object by object: where each stands, and which are rules and drawings."""

import ctypes
import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from kesou.transforms.reading.blocks import Box, BoxKind
from kesou.transforms.reading.layout_params import LAYOUT

MAX_FORM_DEPTH = 8
MAX_SEGMENTS = 64  # of a path, that are looked at
TEXT, PATH, IMAGE = pdfium.FPDF_PAGEOBJ_TEXT, pdfium.FPDF_PAGEOBJ_PATH, pdfium.FPDF_PAGEOBJ_IMAGE

Bounds = tuple[float, float, float, float]  # left, bottom, right and top in the page's own space


def unchecked(function: Any, gives: Any = ctypes.c_int) -> Any:
    """One of PDFium's that is called for each character or object. Checking its arguments takes longer than the call.

    The caller gives each its C type: a Python int is passed as an int, and what is written to needs `byref`.
    """
    quick = ctypes.PYFUNCTYPE(gives)(ctypes.cast(function, ctypes.c_void_p).value or 0)
    quick.argtypes = None  # type: ignore[assignment]
    return quick


_type_of, _bounds_of = unchecked(pdfium.FPDFPageObj_GetType), unchecked(pdfium.FPDFPageObj_GetBounds)


class Frame(NamedTuple):
    """A page, turned clockwise so that its text is upright."""

    page: Bounds
    turn: int = 0  # in quarters

    @property
    def extent(self) -> Box:
        return self.box(self.page)

    def box(self, bounds: Bounds, kind: BoxKind = "figure") -> Box:
        (left, bottom, right, top), (x0, y0, x1, y1) = self.page, bounds
        sides = x0 - left, top - y1, x1 - left, top - y0
        if self.turn:
            sides = (
                (y0 - bottom, x0 - left, y1 - bottom, x1 - left),
                (right - x1, y0 - bottom, right - x0, y1 - bottom),
                (top - y1, right - x1, top - y0, right - x0),
            )[self.turn - 1]
        return Box(*sides, 0, (), 0, kind, -90 * self.turn)

    def height(self, bounds: Bounds) -> float:
        left, bottom, right, top = bounds
        return right - left if self.turn % 2 else top - bottom

    def bounds(self, box: Box) -> Bounds:
        left, bottom, right, top = self.page
        return (
            (left + box.left, top - box.bottom, left + box.right, top - box.top),
            (left + box.top, bottom + box.left, left + box.bottom, bottom + box.right),
            (right - box.right, bottom + box.top, right - box.left, bottom + box.bottom),
            (right - box.bottom, top - box.right, right - box.top, top - box.left),
        )[self.turn]


class Graphic(NamedTuple):
    handle: Any  # PDFium's, while the page is open
    type: int
    bounds: Bounds
    is_marked: bool  # as a watermark, by the program that wrote it
    address: int  # the handle's


def graphics(parent: Any, matrix: pypdfium2.PdfMatrix | None = None, depth: int = 1) -> Iterator[Graphic]:
    """Of a page's handle. As `get_objects`, without its wrappers: a page may have an object for each character."""
    get = pdfium.FPDFFormObj_GetObject if matrix else pdfium.FPDFPage_GetObject
    left, bottom, right, top = sides = [ctypes.c_float() for _ in range(4)]
    pointers = list(map(ctypes.byref, sides))
    for number in range((pdfium.FPDFFormObj_CountObjects if matrix else pdfium.FPDFPage_CountObjects)(parent)):
        kind = _type_of(handle := get(parent, number))
        is_marked = kind != TEXT and _is_marked_as_watermark(handle)
        if kind != pdfium.FPDF_PAGEOBJ_FORM:
            _bounds_of(handle, *pointers)
            bounds = left.value, bottom.value, right.value, top.value
            if math.isfinite(sum(bounds := matrix.on_rect(*bounds) if matrix else bounds)):
                yield Graphic(handle, kind, bounds, is_marked, ctypes.addressof(handle.contents))
        elif depth < MAX_FORM_DEPTH:
            pdfium.FPDFPageObj_GetMatrix(handle, own := pdfium.FS_MATRIX())
            inner = graphics(handle, pypdfium2.PdfMatrix.from_raw(own).multiply(matrix or _IDENTITY), depth + 1)
            yield from (each._replace(is_marked=True) for each in inner) if is_marked else inner


_IDENTITY = pypdfium2.PdfMatrix()


def _is_marked_as_watermark(handle: Any) -> bool:
    for number in range(pdfium.FPDFPageObj_CountMarks(handle)):
        mark, value, size = pdfium.FPDFPageObj_GetMark(handle, number), (ctypes.c_ushort * 16)(), ctypes.c_ulong()
        if pdfium.FPDFPageObjMark_GetParamStringValue(mark, b"Subtype", value, ctypes.sizeof(value), size):
            return bytes(value).startswith("Watermark".encode("utf-16-le"))
    return False


def colour_of(handle: Any, get: Any = pdfium.FPDFPageObj_GetFillColor) -> tuple[int, ...]:
    """Red, green, blue and opacity. Black if it is a pattern."""
    channels = [ctypes.c_uint() for _ in range(4)]
    return tuple(each.value for each in channels) if get(handle, *channels) else (0, 0, 0, 255)


def darkness(colour: tuple[int, ...]) -> float:
    return (1 - min(colour[:3]) / 255) * colour[3] / 255


def quarter_turns(matrix: Any) -> int | None:
    """Anticlockwise. None for text that slants."""
    if not matrix.b and matrix.a > 0:
        return 0
    degrees = math.degrees(math.atan2(matrix.b, matrix.a))
    return round(degrees / 90) % 4 if abs(degrees - 90 * round(degrees / 90)) <= LAYOUT.max_slant_degrees else None


class Paths(NamedTuple):
    """Those that can be seen."""

    straight: list[Box]  # of level and upright lines alone
    curved: list[Box]  # with a curve or a diagonal

    @classmethod
    def of(cls, drawn: Iterable[Graphic], frame: Frame) -> "Paths":
        paths = cls([], [])
        for each in drawn:
            if each.type == PATH:
                box = frame.box(each.bounds)
                if min(box.width, box.height) < LAYOUT.max_rule_points:
                    paths.straight.append(box)
                elif _is_seen(each.handle):
                    (paths.straight if is_straight(each.handle) else paths.curved).append(box)
        return paths

    @property
    def rules(self) -> list[tuple[float, float, float]]:
        """The left, right and y of each thin level line."""
        thin = (box for box in self.straight if box.height < LAYOUT.max_rule_points)
        return [(box.left, box.right, (box.top + box.bottom) / 2) for box in thin]

    def drawings(self) -> list[Box]:
        """Paths that touch, if some of them are not those of a table."""
        if not self.curved:
            return []
        curved = set(self.curved)
        groups = clusters([*self.straight, *self.curved], LAYOUT.path_gap_points)
        return [hull for hull, members in groups if not curved.isdisjoint(members)]


def _is_seen(path: Any) -> bool:
    pdfium.FPDFPath_GetDrawMode(path, fill := ctypes.c_int(), stroke := ctypes.c_int())
    is_stroked = stroke.value and darkness(colour_of(path, pdfium.FPDFPageObj_GetStrokeColor))
    return bool(is_stroked or (fill.value and darkness(colour_of(path))))


def is_straight(path: Any) -> bool:
    def points() -> Iterator[tuple[int, float, float]]:
        for number in range(min(pdfium.FPDFPath_CountSegments(path), MAX_SEGMENTS)):
            segment = pdfium.FPDFPath_GetPathSegment(path, number)
            pdfium.FPDFPathSegment_GetPoint(segment, x := ctypes.c_float(), y := ctypes.c_float())
            yield pdfium.FPDFPathSegment_GetType(segment), x.value, y.value

    return all(
        kind == pdfium.FPDF_SEGMENT_MOVETO or (kind == pdfium.FPDF_SEGMENT_LINETO and (x == x0 or y == y0))
        for (_, x0, y0), (kind, x, y) in pairwise(points())
    )


def clusters(boxes: Iterable[Box], gap: float) -> list[tuple[Box, list[Box]]]:
    """The hull and members of each group of boxes that are this near, in one sweep down the page."""
    closed: list[tuple[Box, list[Box]]] = []
    active: list[tuple[Box, list[Box]]] = []
    for box in sorted(boxes, key=lambda box: box.top):
        hull, members, others = box, [box], []
        for group in active:
            if group[0].bottom + gap < box.top:
                closed.append(group)
            elif group[0].left - gap <= box.right and box.left <= group[0].right + gap:
                group[1].extend(members)
                hull, members = hull.union(group[0]), group[1]
            else:
                others.append(group)
        active = [*others, (hull, members)]
    return closed + active
