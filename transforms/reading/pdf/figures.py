"""The bitmaps on a PDF's pages, and whole pages as pictures."""

import io
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from kesou.storage.reasons import Reason
from kesou.transforms.reading.document import UnreadableError, picture_name
from kesou.transforms.reading.layout_params import LAYOUT
from kesou.transforms.reading.pdf.graphics import IMAGE, MAX_FORM_DEPTH, PATH, TEXT, Bounds, Frame, Graphic, graphics

if TYPE_CHECKING:
    from PIL.Image import Image

# At 144 dots an inch, 9-point text is 18 pixels high, which OCR reads well.
PAGE_SCALE = 2
MIN_PAGE_PIXELS, MAX_PAGE_PIXELS = 1600, 3000  # along the longer side
_NO_WIDTH = 0.01  # PDFium's own, in points


class Figure(NamedTuple):
    image: pypdfium2.PdfImage
    bounds: Bounds

    @property
    def is_large(self) -> bool:
        left, bottom, right, top = self.bounds
        return min(right - left, top - bottom) >= LAYOUT.min_figure_points

    @property
    def name(self) -> str:
        return picture_name(bytes(self.image.get_data()))


def open_pdf(body: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)
        raise UnreadableError(Reason.ENCRYPTED if is_locked else Reason.CORRUPT) from None


def text_page(page: pypdfium2.PdfPage, drawn: Iterable[Graphic]) -> pypdfium2.PdfTextPage:
    """PDFium drops text that has no width, as when this machine lacks its font. Stroked, it has the pen's width."""
    for text, kind, (left, bottom, right, top), _, _ in drawn:
        is_empty = kind == TEXT and min(right - left, top - bottom) < _NO_WIDTH
        if is_empty and not pdfium.FPDFFont_GetIsEmbedded(pdfium.FPDFTextObj_GetFont(text)):
            pdfium.FPDFTextObj_SetTextRenderMode(text, pdfium.FPDF_TEXTRENDERMODE_STROKE)
            pdfium.FPDFPageObj_SetStrokeWidth(text, 1)
            pdfium.FPDFPageObj_Transform(text, 1, 0, 0, 1, 0, 0)  # measures it again
    return page.get_textpage()


def figures(page: pypdfium2.PdfPage, drawn: Iterable[Graphic]) -> list[Figure]:
    return [
        Figure(pypdfium2.PdfObject(each.handle, page, page.pdf), each.bounds) for each in drawn if each.type == IMAGE
    ]


def cropped_share(page: pypdfium2.PdfPage, drawn: Iterable[Graphic]) -> float:
    """How much of its pictures and paths lies beyond the page's edges."""
    frame = Frame(page.get_bbox())
    boxes = [frame.box(each.bounds) for each in drawn if each.type != TEXT]
    shown = sum(min(across, 0) * min(down, 0) for across, down in map(frame.extent.gaps_to, boxes))
    whole = sum(box.width * box.height for box in boxes)
    return 1 - shown / whole if whole else 0


def page_name(page: pypdfium2.PdfPage) -> str:
    """Names what the page draws, so that it has the same name in any file, and without being drawn.

    OCR's results are stored under it, so a page's name must stay the same from release to release.
    """
    # The bounds of text depend on the machine's fonts.
    places = [[round(side) for side in shape.get_bounds()] for shape in page.get_objects([PATH, IMAGE], MAX_FORM_DEPTH)]
    pictures = figures(page, drawn := list(graphics(page.raw)))
    content = [places, [figure.name for figure in pictures], "".join(text_page(page, drawn).get_text_range().split())]
    if cropped_share(page, drawn) > LAYOUT.max_cropped_share:
        content.append([round(side) for side in page.get_bbox()])
    return picture_name(ascii(tuple(content)).encode())


def pdf_image(body: bytes, name: str, page: int | None = None) -> "Image | None":
    """The figure or whole page of this name. Its page's number, if known, saves looking through the others."""
    with open_pdf(body) as pdf:
        for sheet in [pdf[page - 1]] if page and page <= len(pdf) else pdf:
            for figure in figures(sheet, graphics(sheet.raw)):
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
