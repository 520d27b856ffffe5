"""The pictures on a PDF's pages, and whole pages as pictures."""

import io
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from kesou.transforms.reading.document import UnreadableError, picture_name

if TYPE_CHECKING:
    from PIL.Image import Image

# At 144 dots an inch, 9-point text is 18 pixels high, which OCR reads well.
PAGE_SCALE = 2
MIN_PAGE_PIXELS, MAX_PAGE_PIXELS = 1600, 3000  # along the longer side
MAX_FORM_DEPTH = 8


class Figure(NamedTuple):
    """In points, from the top left of the page."""

    image: pypdfium2.PdfImage
    left: float
    top: float
    right: float
    bottom: float

    @property
    def name(self) -> str:
        return picture_name(bytes(self.image.get_data()))


def open_pdf(body: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)
        raise UnreadableError("encrypted" if is_locked else "corrupt") from None


def figures(page: pypdfium2.PdfPage) -> Iterator[Figure]:
    page_left, _, _, page_top = page.get_bbox()
    for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE], MAX_FORM_DEPTH):
        box, form = image.get_bounds(), image.container
        while form:
            box, form = form.get_matrix().on_rect(*box), form.container
        left, bottom, right, top = box
        yield Figure(image, left - page_left, page_top - top, right - page_left, page_top - bottom)


def count_paths(page: pypdfium2.PdfPage) -> int:
    return sum(1 for _ in page.get_objects([pdfium.FPDF_PAGEOBJ_PATH], MAX_FORM_DEPTH))


def page_name(page: pypdfium2.PdfPage) -> str:
    """Names what the page draws, so that it has the same name in any file, and without being drawn."""
    places = [[round(side) for side in thing.get_bounds()] for thing in page.get_objects(max_depth=MAX_FORM_DEPTH)]
    drawn = places, [figure.name for figure in figures(page)], page.get_textpage().get_text_range()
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
