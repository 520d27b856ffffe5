"""The objects on a PDF's pages, and whole pages as pictures."""

import ctypes
import io
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from kesou.transforms.reading.document import UnreadableError, picture_name

if TYPE_CHECKING:
    from PIL.Image import Image

# At 144 dots an inch, 9-point text is 18 pixels high, which OCR reads well.
PAGE_SCALE = 2
MIN_PAGE_PIXELS, MAX_PAGE_PIXELS = 1600, 3000  # along the longer side
MAX_FORM_DEPTH = 8
MAX_RULE_POINTS, MIN_FIGURE_POINTS = 2, 24
_NO_WIDTH = 0.01  # PDFium's own, in points


class Figure(NamedTuple):
    """In points, from the top left of the page."""

    image: pypdfium2.PdfImage
    left: float
    top: float
    right: float
    bottom: float
    bounds: tuple[float, float, float, float]  # left, bottom, right and top in the page's own space

    @property
    def is_large(self) -> bool:
        return min(self.right - self.left, self.bottom - self.top) >= MIN_FIGURE_POINTS

    @property
    def name(self) -> str:
        return picture_name(bytes(self.image.get_data()))


def open_pdf(body: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)
        raise UnreadableError("encrypted" if is_locked else "corrupt") from None


def text_page(page: pypdfium2.PdfPage) -> pypdfium2.PdfTextPage:
    """PDFium drops text that has no width, as when this machine lacks its font. Stroked, it has the pen's width."""
    for text in _objects(page.raw, pdfium.FPDF_PAGEOBJ_TEXT, MAX_FORM_DEPTH):
        if not pdfium.FPDFFont_GetIsEmbedded(pdfium.FPDFTextObj_GetFont(text)):
            left, bottom, right, top = _bounds(text)
            if min(right - left, top - bottom) < _NO_WIDTH:
                pdfium.FPDFTextObj_SetTextRenderMode(text, pdfium.FPDF_TEXTRENDERMODE_STROKE)
                pdfium.FPDFPageObj_SetStrokeWidth(text, 1)
                pdfium.FPDFPageObj_Transform(text, 1, 0, 0, 1, 0, 0)  # measures it again
    return page.get_textpage()


def rules(page: pypdfium2.PdfPage) -> Iterator[tuple[float, float, float]]:
    """The left, right and y of each thin level line, from the top left of the page."""
    page_left, _, _, page_top = page.get_bbox()
    for left, bottom, right, top in map(_bounds, _objects(page.raw, pdfium.FPDF_PAGEOBJ_PATH, 1)):
        if top - bottom < MAX_RULE_POINTS:
            yield left - page_left, right - page_left, page_top - (top + bottom) / 2


def _objects(parent: Any, kind: int, depth: int) -> Iterator[Any]:
    """As `get_objects`, without its wrappers: a page may have an object for each character."""
    is_page = isinstance(parent, pdfium.FPDF_PAGE)
    get = pdfium.FPDFPage_GetObject if is_page else pdfium.FPDFFormObj_GetObject
    for number in range((pdfium.FPDFPage_CountObjects if is_page else pdfium.FPDFFormObj_CountObjects)(parent)):
        if (found := pdfium.FPDFPageObj_GetType(thing := get(parent, number))) == kind:
            yield thing
        elif found == pdfium.FPDF_PAGEOBJ_FORM and depth > 1:
            yield from _objects(thing, kind, depth - 1)


def _bounds(thing: Any) -> list[float]:
    pdfium.FPDFPageObj_GetBounds(thing, *(sides := [ctypes.c_float() for _ in range(4)]))
    return [side.value for side in sides]


def figures(page: pypdfium2.PdfPage) -> Iterator[Figure]:
    page_left, _, _, page_top = page.get_bbox()
    if not any(_objects(page.raw, pdfium.FPDF_PAGEOBJ_IMAGE, MAX_FORM_DEPTH)):
        return
    for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE], MAX_FORM_DEPTH):
        box, form = image.get_bounds(), image.container
        while form:
            box, form = form.get_matrix().on_rect(*box), form.container
        left, bottom, right, top = box
        yield Figure(image, left - page_left, page_top - top, right - page_left, page_top - bottom, box)


def count_paths(page: pypdfium2.PdfPage) -> int:
    return sum(1 for _ in _objects(page.raw, pdfium.FPDF_PAGEOBJ_PATH, MAX_FORM_DEPTH))


def page_name(page: pypdfium2.PdfPage) -> str:
    """Names what the page draws, so that it has the same name in any file, and without being drawn."""
    # The bounds of text depend on the machine's fonts.
    shapes = page.get_objects([pdfium.FPDF_PAGEOBJ_PATH, pdfium.FPDF_PAGEOBJ_IMAGE], MAX_FORM_DEPTH)
    places = [[round(side) for side in shape.get_bounds()] for shape in shapes]
    drawn = places, [figure.name for figure in figures(page)], "".join(text_page(page).get_text_range().split())
    return picture_name(ascii(drawn).encode())


def pdf_image(body: bytes, name: str, page: int | None = None) -> "Image | None":
    """The figure or whole page of this name. Its page's number, if known, saves looking through the others."""
    with open_pdf(body) as pdf:
        for sheet in [pdf[page - 1]] if page and page <= len(pdf) else pdf:
            for figure in figures(sheet):
                if figure.name == name:
                    return figure.image.get_bitmap(render=True).to_pil().copy()  # type: ignore[no-any-return]
            if page_name(sheet) == name:
                side = max(sheet.get_size())
                scale = min(max(PAGE_SCALE * side, MIN_PAGE_PIXELS), MAX_PAGE_PIXELS) / side
                return sheet.render(scale=scale).to_pil().copy()  # type: ignore[no-any-return]
    return None


def pdf_picture(body: bytes, name: str, page: int | None = None) -> bytes | None:
    """The same, as a PNG file."""
    if image := pdf_image(body, name, page):
        image.save(stream := io.BytesIO(), "PNG", compress_level=1)
        return stream.getvalue()
    return None
