"""A PDF's blocks. Each page is judged alone: one without usable text leaves its picture and a mark, for OCR."""

import ctypes
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress

import pypdfium2
import pypdfium2.raw as pdfium

from kesou.transforms.reading.blocks import UNREAD_CHARACTER, UNREAD_OBJECT, UNREAD_PAGE, Block, Picture
from kesou.transforms.reading.document import Document, UnreadableError
from kesou.transforms.reading.page_layout import Line, Page, Piece, drop_running_heads, page_blocks, usual_size
from kesou.transforms.reading.pdf.figures import Figure, count_paths, figures, open_pdf, page_name, rules, text_page
from kesou.transforms.reading.pdf.text_lines import text_lines
from kesou.transforms.reading.pdf.text_runs import text_runs
from kesou.transforms.reading.symbol_font import from_symbol_font

MAX_PAGES = 1000
# A scan may carry a scanner's stamp or a typed heading: up to this many characters if pictures fill the page.
MAX_SCAN_CHARACTERS = 120
MIN_SCAN_COVER = 0.25
# Text that was turned into outlines is a path for each character or word.
MIN_OUTLINES = 60
MAX_NONSENSE_SHARE = 0.08
MAX_UNKNOWN_RUNS = 10
MIN_COMMON_SHARE = 0.45

# What comes out when a font has no map to Unicode: control codes, private use and accented Latin.
_NONSENSE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\xaf\xc0-\xd6\xd8-\xf6\xf8-\xff\ue000-\uf8ff\ufffd]")
_IDEOGRAPHS = re.compile("[\u3400-\u9fff]+")
_UNKNOWN = re.compile("[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd-\uffff]+")
# PDFium's code for a hyphen at the end of a line.
_BROKEN_WORD = "\x02"


def read_pdf(body: bytes) -> Document:
    with open_pdf(body) as pdf:
        if not len(pdf):
            raise UnreadableError("corrupt")
        unshown: list[str] = []
        read = [_read_page(pdf, number, unshown) for number in range(1, min(len(pdf), MAX_PAGES) + 1)]
        rest = [Block(UNREAD_OBJECT, page=MAX_PAGES + 1)] if len(pdf) > MAX_PAGES else []
    pages = [page for page, _ in read]
    lines = [line for page in pages for line in page.lines]
    drop_running_heads(pages)
    kept = {id(line) for page in pages for line in page.lines}
    unshown += (line.text for line in lines if id(line) not in kept)
    size = usual_size(pages)
    blocks = [block for page, unread in read for block in (*page_blocks(page, size), *unread)]
    document = Document(unshown_text="\n".join(unshown))
    document.set_blocks([*_without_watermarks(blocks, len(pages)), *rest])
    return document


def unread_parts(pdf: pypdfium2.PdfDocument) -> Iterator[tuple[int, list[str], str]]:
    """Each page's number, the names of its pictures whose text `read_pdf` does not give, and its own text if so."""
    for number in range(1, len(pdf) + 1):
        with suppress(pypdfium2.PdfiumError), closing(pdf[number - 1]) as sheet:
            pictures, text = list(figures(sheet)), text_page(sheet)
            if _is_scan(sheet, len("".join(text.get_text_range().split())), pictures):
                names = [page_name(sheet)]
            else:
                # A scan that has been made searchable lies under its own text.
                bare = (f for f in pictures if len(text.get_text_bounded(*f.bounds)) <= MAX_SCAN_CHARACTERS)
                names = [figure.name for figure in bare if figure.is_large]
            yield number, names, text.get_text_range() if number > MAX_PAGES else ""


def _read_page(pdf: pypdfium2.PdfDocument, number: int, unshown: list[str]) -> tuple[Page, list[Block]]:
    """The page's lines, and the blocks that stand for what they lack."""
    try:
        sheet = pdf[number - 1]
    except pypdfium2.PdfiumError:
        return Page(number, 1, []), [Block(UNREAD_OBJECT, page=number)]
    with closing(sheet):
        unshown += _annotations(sheet)
        left, bottom, right, top = sheet.get_bbox()
        runs = list(text_runs(sheet))
        text = from_symbol_font("".join(run.text for run in runs)).replace(_BROKEN_WORD, "")
        is_sideways = 2 * sum(run.turn % 2 for run in runs) > len(runs)
        height = max(right - left if is_sideways else top - bottom, 1)
        lines = (
            [] if (is_nonsense := _is_nonsense(text)) else list(filter(_clean, text_lines(runs, list(rules(sheet)))))
        )
        pictures = list(figures(sheet))
        if is_nonsense or _is_scan(sheet, len(text), pictures):
            unread = [Block.of_picture(Picture(page_name(sheet)), number), Block(UNREAD_PAGE, page=number)]
            return Page(number, height, lines), unread
        for figure in pictures:
            _place(figure, lines)
        return Page(number, height, lines), []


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


def _clean(line: Line) -> bool:
    """Mark the line's unknown characters. False if it has no text."""
    texts = (from_symbol_font(piece.text.replace(_BROKEN_WORD, "-").replace("\t", " ")) for piece in line.pieces)
    pieces = zip((_UNKNOWN.sub(UNREAD_CHARACTER, text).strip() for text in texts), line.pieces, strict=True)
    line.pieces = [piece._replace(text=text) for text, piece in pieces if text]
    return bool(line.pieces)


def _is_nonsense(text: str) -> bool:
    # GB 2312 has a third of all ideographs, but most of those in any real text, traditional too.
    ideographs = "".join(_IDEOGRAPHS.findall(text))
    common = len(ideographs.encode("gb2312", "ignore")) // 2
    is_random = len(ideographs) > 50 and common < MIN_COMMON_SHARE * len(ideographs)
    # Formulas may outweigh the nonsense. A language with accents has as many odd letters, but no control codes.
    share = MAX_NONSENSE_SHARE / (3 if len(_UNKNOWN.findall(text)) > MAX_UNKNOWN_RUNS else 1)
    return is_random or len(_NONSENSE.findall(text)) > max(2, share * len(text))


def _is_scan(sheet: pypdfium2.PdfPage, characters: int, pictures: list[Figure]) -> bool:
    if characters > MAX_SCAN_CHARACTERS:
        return False
    width, height = sheet.get_size()
    cover = sum((figure.right - figure.left) * (figure.bottom - figure.top) for figure in pictures) / (width * height)
    if cover > (MIN_SCAN_COVER if characters else 0) and characters <= cover * MAX_SCAN_CHARACTERS:
        return True
    return count_paths(sheet) > max(MIN_OUTLINES, 10 * characters)


def _place(figure: Figure, lines: list[Line]) -> None:
    """After the nearest line that starts above the figure's middle and to the left of its end."""
    if not figure.is_large:
        return
    middle = (figure.top + figure.bottom) / 2
    distances = [
        (middle - line.y + max(0, figure.left - line.right), -index)
        for index, line in enumerate(lines, 1)
        if line.y <= middle and line.left < figure.right
    ]
    place = -min(distances)[1] if distances else 0
    lines.insert(place, Line([Piece("", figure.left, figure.right)], middle, 0, figure.name))


def _without_watermarks(blocks: list[Block], pages: int) -> Iterator[Block]:
    """A picture on most pages is a logo or a background. A heading on most pages is kept only once."""
    on_pages = {(block.picture or block.text, block.page) for block in blocks if block.type in ("picture", "heading")}
    counts = Counter(content for content, _ in on_pages)
    scans = {block.page for block in blocks if block.text == UNREAD_PAGE}
    seen = set()
    for block in blocks:
        content = block.picture or block.text
        if counts[content] <= max(2, pages / 2) or (block.picture and block.page in scans):
            yield block
        elif not block.picture and content not in seen:
            seen.add(content)
            yield block
