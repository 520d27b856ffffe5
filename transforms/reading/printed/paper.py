"""A page of a PDF or a scan as pixels: upright, on white paper, and without its watermarks."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import cv2
import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium
from numpy.typing import NDArray
from PIL.Image import Image

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import Box
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.pdf.figures import pdf_image
from kesou.transforms.reading.pdf.graphics import Frame, graphics
from kesou.transforms.reading.picture_files import picture_pixels
from kesou.transforms.reading.printed.model import INK, Sheet

Pixels = NDArray[np.uint8]
Window = tuple[int, int, int, int]  # left, top, right and bottom, in pixels of the overview
Reach = tuple[float, float]  # top and bottom, in points
Draw = Callable[[Box, float, bool], Pixels]  # a part of the page at a scale, in RGB or else in grey
ZOOM = 2  # ink is sorted in an overview that is this much smaller than the picture
# The grain of scanned paper and what shows through it turn white, and grey print black.
_CONTRAST = np.interp(np.arange(256), (60, 228), (0, 255)).astype(np.uint8)

cv2.setNumThreads(1)


class Paper:
    def __init__(self, extent: Box, em: float, draw: Draw, is_scan: bool, reach: Reach = (0, math.inf)) -> None:
        """Only the ink within `reach` is found, if its edges are white."""
        largest = math.sqrt(INK.max_page_pixels / max(extent.width * extent.height, 1))
        self.scale = min(INK.pixels_per_em / em, largest) / ZOOM  # of the overview
        self.em, self._draw, self.is_scan = em * self.scale, draw, is_scan
        self._light: Pixels | None = None
        height = math.ceil(extent.height * self.scale)
        top, bottom = (0, height) if is_scan else (round(min(y * self.scale, height)) for y in reach)
        ink = self._ink(extent, top, bottom) if bottom > top + 1 else None
        if ink is None or (top and ink[0].any()) or (bottom < height and ink[-1].any()):
            top, ink = 0, self._ink(extent, 0, height)
        # The connected pieces of ink: which is at each place, 0 being bare paper, and their sides and middles.
        self.pieces = np.zeros((len(ink) if self.is_scan else height, ink.shape[1]), np.int32)
        _, _, stats, middles = cv2.connectedComponentsWithStats(ink, self.pieces[top : top + len(ink)], connectivity=8)
        corners = stats[:, :2] + (offset := np.array([0, top]))
        self.sides = np.hstack([corners, corners + stats[:, 2:4]])
        self.middles = np.nan_to_num(middles).astype(np.intp) + offset

    def _ink(self, extent: Box, top: int, bottom: int) -> Pixels:
        """Of these rows of the overview."""
        # PDFium's wrapper rounds up what it crops.
        rows = extent._replace(top=max(top - 0.01, 0) / self.scale, bottom=min(bottom / self.scale, extent.bottom))
        overview = self._draw(rows, self.scale, self.is_scan)
        if not self.is_scan:
            return (overview < INK.paper).view(np.uint8)
        self._light = _light(overview, self.em)
        even = cv2.cvtColor(cv2.divide(overview, self._light, scale=255), cv2.COLOR_RGB2GRAY)
        return np.asarray(even < INK.scanned_paper).view(np.uint8)

    def pixels(self, window: Window) -> Pixels:
        """In RGB, at the picture's scale."""
        left, top, right, bottom = window
        size = ZOOM * (right - left), ZOOM * (bottom - top)
        drawn = self._draw(Box(*window).scaled(1 / self.scale), ZOOM * self.scale, True)[: size[1], : size[0]]
        pixels = np.full((size[1], size[0], 3), 255, np.uint8)  # rounding may leave the drawing a pixel short
        pixels[: drawn.shape[0], : drawn.shape[1]] = drawn
        if self._light is None:
            return pixels
        even = cv2.divide(pixels, cv2.resize(self._light[top:bottom, left:right], size), scale=255)
        return np.asarray(cv2.LUT(even, _CONTRAST), np.uint8)


def grey(pixels: Pixels) -> Pixels:
    return pixels[:, :, 0] if pixels.shape[2] == 1 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)


def with_fewest_channels(pixels: Pixels) -> Pixels:
    """One, unless it has colour."""
    if pixels.shape[2] == 1:
        return pixels
    red, green, blue = cv2.split(pixels)
    has_colour = max(cv2.norm(red, green, cv2.NORM_INF), cv2.norm(blue, green, cv2.NORM_INF)) > INK.tint
    return pixels if has_colour else np.asarray(green, np.uint8)[:, :, None]


def _light(overview: Pixels, em: float) -> Pixels:
    """The colour of the bare paper at each place, which in a photo is neither white nor even."""
    height, width = overview.shape[:2]
    small = cv2.resize(overview, None, fx=min(2 / em, 1), fy=min(2 / em, 1), interpolation=cv2.INTER_NEAREST)
    bare = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)), (3, 3))
    # A dark figure is no shadow.
    bare = np.maximum(bare, (0.6 * np.median(bare, axis=(0, 1))).astype(np.uint8))
    return np.asarray(cv2.resize(bare, (width, height)), np.uint8)


@contextmanager
def opened(body: bytes, pdf: pypdfium2.PdfDocument | None, sheet: Sheet, reach: Reach) -> Iterator[Paper]:
    """`pdf` is the file, open, unless it is a picture."""
    if scan := sheet.scan:
        image = picture_pixels(body, sheet.page) if pdf is None else pdf_image(body, sheet.pictures[0], sheet.page)
        yield _scanned(image, scan, sheet.em)
        return
    if pdf is None:
        raise UnreadableError(Reason.CORRUPT)
    turn = round(-[*sheet.boxes, *(text.box for text in sheet.texts)][-1].degrees / 90) % 4
    with closing(pdf[(sheet.page or 1) - 1]) as page:
        frame = Frame(page.get_bbox(), turn)
        page.set_rotation(90 * turn)
        if marks := sheet.watermarks:
            for each in graphics(page.raw):
                box = frame.box(each.bounds)
                if any(max(abs(a - b) for a, b in zip(box[:4], mark[:4], strict=True)) < 0.2 for mark in marks):
                    pdfium.FPDFPageObj_SetIsActive(each.handle, False)
        extent = frame.extent

        def draw(box: Box, scale: float, in_colour: bool) -> Pixels:
            crop = box.left, max(extent.bottom - box.bottom, 0), max(extent.right - box.right, 0), box.top
            # Remarks and forms are not the author's, and a remark's picture has not been screened.
            options = {"draw_annots": False, "may_draw_forms": False, "rev_byteorder": in_colour}
            pixels = np.asarray(page.render(scale, crop=crop, grayscale=not in_colour, **options).to_numpy(), np.uint8)
            return pixels[:, :, :3] if in_colour else pixels.reshape(pixels.shape[:2])

        yield Paper(extent, sheet.em, draw, sheet.is_searchable_scan, reach)


def _scanned(image: Image | None, scan: Box, em: float) -> Paper:
    if not image:
        raise UnreadableError(Reason.CORRUPT)
    factor = max(1, int(em / INK.pixels_per_em))
    pixels = np.asarray(image.convert("RGB").reduce(factor))
    # From the picture to the upright frame of its boxes: both have the same middle.
    turn = cv2.getRotationMatrix2D((0, 0), scan.degrees, factor)
    turn[:, 2] = (scan.width / 2, scan.height / 2) - turn[:, :2] @ (pixels.shape[1] / 2, pixels.shape[0] / 2)

    def draw(box: Box, scale: float, _: bool) -> Pixels:
        matrix = scale * (turn - [(0, 0, box.left), (0, 0, box.top)])
        size = max(1, round(box.width * scale)), max(1, round(box.height * scale))
        return np.asarray(cv2.warpAffine(pixels, matrix, size, borderValue=(255, 255, 255)), np.uint8)

    return Paper(scan, em, draw, is_scan=True)
