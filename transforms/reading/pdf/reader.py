"""A PDF's blocks. Each page is judged alone: one without usable text leaves its picture and a mark, for OCR."""

import ctypes
import re
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import (
    UNREAD_CHARACTER,
    UNREAD_FORMULA,
    UNREAD_OBJECT,
    UNREAD_PAGE,
    UNREAD_PICTURE,
    Block,
    Picture,
    Unread,
)
from kesou.transforms.reading.document import Document, UnreadableError
from kesou.transforms.reading.layout_params import LAYOUT
from kesou.transforms.reading.page_layout import lay_out
from kesou.transforms.reading.page_lines import Page, Piece
from kesou.transforms.reading.pdf.attachments import pinned_files
from kesou.transforms.reading.pdf.figures import Figure, cropped_share, figures, open_pdf, page_name, text_page
from kesou.transforms.reading.pdf.graphics import PATH, TEXT, Bounds, Frame, Graphic, Paths, graphics
from kesou.transforms.reading.pdf.placing import place_figures, rounded
from kesou.transforms.reading.pdf.text_lines import text_lines
from kesou.transforms.reading.pdf.text_runs import BROKEN_WORD, UNKNOWN, PageText, Run, text_runs
from kesou.transforms.reading.pdf.watermarks import watermarks
from kesou.transforms.reading.symbol_font import from_symbol_font

MAX_PAGES = 1000

# What comes out when a font has no map to Unicode: control codes, private use and accented Latin.
_NONSENSE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\xaf\xc0-\xd6\xd8-\xf6\xf8-\xff\ue000-\uf8ff\ufffd]")
# An accented vowel among letters is pinyin or French. Nonsense has them in runs.
_ACCENT = re.compile("(?<![\x7f-\xff])[àáâèéêìíòóùúü](?![\x7f-\xff])")
_IDEOGRAPHS = re.compile("[\u3400-\u9fff]+")


class _Read(NamedTuple):
    page: Page
    unread: list[Block]  # what stands for the text that its lines lack
    unshown: list[str]
    has_enclosures: bool  # a figure that is a bitmap, shown or not, or a pinned file


def read_pdf(body: bytes) -> Document:
    with open_pdf(body) as pdf:
        if not len(pdf):
            raise UnreadableError(Reason.CORRUPT)
        read = [_read_page(pdf, number) for number in range(1, min(len(pdf), MAX_PAGES) + 1)]
        rest = [Block((Unread(UNREAD_OBJECT),), page=MAX_PAGES + 1)] if len(pdf) > MAX_PAGES else []
        has_enclosures = rest or pdf.count_attachments() or any(each.unread or each.has_enclosures for each in read)
    pages = [each.page for each in read]
    blocks = [block for laid_out, each in zip(lay_out(pages), read, strict=True) for block in laid_out + each.unread]
    unshown = [text for each in read for text in each.unshown]
    unshown += (piece.text for page in pages for piece in page.left_out)
    document = Document(unshown_text="\n".join(unshown), encloses_nothing=not has_enclosures)
    document.set_blocks([*_without_watermarks(blocks, len(pages)), *rest])
    return document


def unread_parts(pdf: pypdfium2.PdfDocument) -> Iterator[tuple[int, list[str], str]]:
    """Each page's number, the names of its pictures whose text `read_pdf` does not give, and its own text if so."""
    for number in range(1, len(pdf) + 1):
        with suppress(pypdfium2.PdfiumError), closing(pdf[number - 1]) as sheet:
            drawn = list(graphics(sheet.raw))
            pictures, text = figures(sheet, drawn), text_page(sheet, drawn)
            if _is_scan(sheet, len("".join(text.get_text_bounded().split())), drawn):
                is_cropped = cropped_share(sheet, drawn) > LAYOUT.max_cropped_share
                names = [page_name(sheet), *(figure.name for figure in pictures if is_cropped)]
            else:
                # A scan that has been made searchable lies under its own text.
                bare = (f for f in pictures if len(text.get_text_bounded(*f.bounds)) <= LAYOUT.max_scan_characters)
                names = [figure.name for figure in bare if figure.is_large]
            yield number, names, text.get_text_range() if number > MAX_PAGES else ""


def _read_page(pdf: pypdfium2.PdfDocument, number: int) -> _Read:
    try:
        sheet = pdf[number - 1]
    except pypdfium2.PdfiumError:
        return _Read(Page(number, 1, []), [Block((Unread(UNREAD_OBJECT),), page=number)], [], False)
    with closing(sheet):
        unshown, drawn = list(_annotations(sheet)), list(graphics(sheet.raw))
        has_enclosures = any(each.is_large for each in figures(sheet, drawn)) or any(pinned_files(pdf, sheet))
        written, frame, owners = every = text_runs(sheet, text_page(sheet, drawn))
        marks = {each.address: each for each in watermarks(drawn, every, partial(_bounds_nearby, pdf, number))}
        runs, hidden = _shown_and_hidden(written, frame, marks)
        if hidden:
            unshown += (line.text for line in text_lines(hidden, frame, Paths([], []), [])[0])
        text = from_symbol_font("".join(run.text for run in runs)).replace(BROKEN_WORD, "")
        height = max(frame.extent.height, 1)
        if (is_nonsense := _is_nonsense(text)) or _is_scan(sheet, len(text), drawn):
            lines = [] if is_nonsense else text_lines(runs, frame, Paths([], []), [])[0]
            unread = [Block.of_picture(Picture(page_name(sheet)), number), Block((Unread(UNREAD_PAGE),), page=number)]
            return _Read(Page(number, height, lines), unread, unshown, has_enclosures)
        shown = [each for each in drawn if each.address not in marks] if marks else drawn
        page = _typeset_page(number, PageText(runs, frame, owners), shown, figures(sheet, shown))
        page.left_out += [Piece("", 0, 0, rounded(frame.box(each.bounds, "watermark"))) for each in marks.values()]
        return _Read(page, [], unshown, has_enclosures)


def _bounds_nearby(pdf: pypdfium2.PdfDocument, number: int) -> set[Bounds]:
    """Of all that the page before this one draws, or the one after the first."""
    with suppress(pypdfium2.PdfiumError), closing(pdf[abs(number - 2)]) as sheet:
        return {each.bounds for each in graphics(sheet.raw)}
    return set()


def _shown_and_hidden(runs: list[Run], frame: Frame, marks: Container[int]) -> tuple[list[Run], list[Run]]:
    """Watermarks are hidden, and text beyond the page's edges."""
    extents = [Frame(frame.page, (frame.turn + turn) % 4).extent for turn in range(4)]
    shown: list[Run] = []
    hidden: list[Run] = []
    for run in runs:
        extent = extents[run.turn]
        is_inside = run.right >= 0 and run.left < extent.right and 0 < run.y < extent.bottom + run.size / 2
        (shown if is_inside and run.owner not in marks else hidden).append(run)
    return shown, hidden


def _typeset_page(number: int, text: PageText, drawn: list[Graphic], pictures: list[Figure]) -> Page:
    runs, frame, owners = text
    extent, paths = frame.extent, Paths.of(drawn, frame)
    bitmaps = [(box, each) for each in pictures if extent.holds_middle_of(box := frame.box(each.bounds))]
    drawings = list(filter(extent.holds_middle_of, paths.drawings()))
    # A glyph that its font maps to nothing is missing from the text.
    glyphs = (frame.box(each.bounds) for each in drawn if each.type == TEXT and each.address not in owners)
    unread = [(box, UNREAD_PICTURE) for box, _ in bitmaps] + [(box, UNREAD_FORMULA) for box in drawings]
    unread += [(box, UNREAD_CHARACTER) for box in glyphs if box.width > 0.4 * box.height > 0]
    lines, in_lines = text_lines(
        runs, frame, paths, [each for each in unread if min(each[0].width, each[0].height) > 3]
    )
    page = Page(number, max(extent.height, 1), lines)
    named = [(box, figure.name) for box, figure in bitmaps if figure.is_large]
    # A picture of a formula is no figure, but it is named so that it is screened.
    named = [(box._replace(kind="background") if box in in_lines else box, name) for box, name in named]
    place_figures(page, [*named, *((box, None) for box in drawings if box not in in_lines)])
    return page


def _annotations(sheet: pypdfium2.PdfPage) -> Iterator[str]:
    """Remarks, and what was filled into a form."""
    for number in range(pdfium.FPDFPage_GetAnnotCount(sheet)):
        annotation = pdfium.FPDFPage_GetAnnot(sheet, number)
        for key in (b"Contents", b"V"):
            size = pdfium.FPDFAnnot_GetStringValue(annotation, key, None, 0)
            pdfium.FPDFAnnot_GetStringValue(annotation, key, text := (ctypes.c_ushort * (size // 2))(), size)
            if size > 2:
                yield bytes(text)[:-2].decode("utf-16-le", "replace")
        pdfium.FPDFPage_CloseAnnot(annotation)


def _is_nonsense(text: str) -> bool:
    # GB 2312 has a third of all ideographs, but most of those in any real text, traditional too.
    ideographs = "".join(_IDEOGRAPHS.findall(text))
    common = len(ideographs.encode("gb2312", "ignore")) // 2
    is_random = len(ideographs) > 50 and common < LAYOUT.min_common_share * len(ideographs)
    # Formulas may outweigh the nonsense. A language with accents has as many odd letters, but no control codes.
    share = LAYOUT.max_nonsense_share / (3 if len(UNKNOWN.findall(text)) > LAYOUT.max_unknown_runs else 1)
    return is_random or len(_NONSENSE.findall(_ACCENT.sub("a", text))) > max(2, share * len(text))


def _is_scan(sheet: pypdfium2.PdfPage, characters: int, drawn: list[Graphic]) -> bool:
    if characters > LAYOUT.max_scan_characters:
        return False
    width, height = sheet.get_size()
    bounds = [figure.bounds for figure in figures(sheet, drawn)]
    cover = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds) / (width * height)
    if cover > (LAYOUT.min_scan_cover if characters else 0) and characters <= cover * LAYOUT.max_scan_characters:
        return True
    return sum(each.type == PATH for each in drawn) > max(LAYOUT.min_outlines, 10 * characters)


def _without_watermarks(blocks: list[Block], pages: int) -> Iterator[Block]:
    """A picture on most pages is a logo or a background. A heading on most pages is kept only once."""
    on_pages = {(block.picture or block.text, block.page) for block in blocks if block.type in ("picture", "heading")}
    counts = Counter(content for content, _ in on_pages)
    scans = {block.page for block in blocks if block.text == UNREAD_PAGE}
    seen = set()
    for block in blocks:
        content = block.picture or block.text
        if not content or counts[content] <= max(2, pages / 2) or (block.picture and block.page in scans):
            yield block
        elif not block.picture and content not in seen:
            seen.add(content)
            yield block
        else:
            boxes = tuple(
                box._replace(kind="watermark" if block.picture else "margin", steps=()) for box in block.boxes
            )
            yield Block("", "drawing", block.page, boxes=boxes)
