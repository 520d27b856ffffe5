"""The text layer of a PDF, in the order that it was written, which is the reading order even in columns."""

import re
from collections import Counter
from dataclasses import dataclass

import pdf_oxide

from kesou.transforms.reading.document import Document, UnreadableError
from kesou.transforms.reading.formulas import script
from kesou.transforms.reading.symbol_font import from_symbol_font

MAX_PAGES = 1000
MIN_CHARACTERS_A_PAGE = 5
MAX_NONSENSE_SHARE = 0.15
HEADING_SCALE = 1.15
MAX_HEADING_CHARACTERS = 60

# What comes out when a font has no map to Unicode: control codes, private use, accented Latin and rare ideographs.
_NONSENSE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\xaf\xc0-\xd6\xd8-\xf6\xf8-\xff\u3400-\u4dbf\ue000-\uf8ff\ufffd]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_WRAP = re.compile(r"[一-鿿，、]\n(?![一二三四五六七八九十]+、)[一-鿿，。、；]")


@dataclass(slots=True)
class _Line:
    text: str
    baseline: float
    size: float
    right: float


def read_pdf(body: bytes) -> Document:
    try:
        pdf = pdf_oxide.PdfDocument.from_bytes(body)
        if b"/Encrypt" in body and not pdf.authenticate(""):
            raise UnreadableError("encrypted")
        pages = [_read_page(pdf, number) for number in range(min(int(pdf.page_count()), MAX_PAGES))]
    except (OSError, RuntimeError, ValueError):
        raise UnreadableError("encrypted" if b"/Encrypt" in body else "corrupt") from None
    if not pages:
        raise UnreadableError("corrupt")

    text = from_symbol_font("\n".join(_paragraphs(page) for page in pages if page))
    characters = len("".join(text.split()))
    if characters < MIN_CHARACTERS_A_PAGE * (len(pages) - 1) or not characters:
        return Document(reason="a scanned PDF, without text")
    if len(_NONSENSE.findall(text)) > MAX_NONSENSE_SHARE * characters:
        return Document(reason="the PDF's text comes out as nonsense")
    return Document(text=_UNPRINTABLE.sub("", text), headings=_headings([line for page in pages for line in page]))


def _read_page(pdf: pdf_oxide.PdfDocument, number: int) -> list[_Line]:
    lines: list[_Line] = []
    for span in sorted(pdf.extract_spans(number), key=lambda span: span.sequence):
        text, size = span.text, span.font_size
        left, baseline, width, _ = span.bbox
        line = lines[-1] if lines else None
        if line is None or abs(baseline - line.baseline) > 0.7 * max(size, line.size):
            if text.strip():
                lines.append(_Line(text, baseline, size, left + width))
            continue
        rise, gap = (baseline - line.baseline) / (line.size or 1), (left - line.right) / (line.size or 1)
        if size < 0.85 * line.size and gap < 0.5 and not -0.08 < rise < 0.2:
            text = script("^" if rise > 0 else "_", text)
        else:
            # Chinese has no spaces, and the widths of its glyphs are often stated wrongly.
            if gap > (0.2 if text[:1].isascii() and line.text[-1].isascii() else 1.5) and line.text[-1] < "⺀":
                text = f" {text}"
            if text.strip():
                line.baseline, line.size = baseline, size
        line.text += text
        line.right = left + width
    for line in lines:
        line.text = " ".join(line.text.split())
    return lines


def _paragraphs(lines: list[_Line]) -> str:
    """Join the lines that only broke at the margin, where the break may fall inside a word."""
    full = 0.8 * sorted(len(line.text) for line in lines)[len(lines) * 4 // 5]
    pieces = [lines[0].text]
    for above, line in zip(lines, lines[1:], strict=False):
        is_full = len(above.text) >= max(full, 15) and abs(above.size - line.size) < 1
        pieces += "" if is_full and _WRAP.match(f"{above.text[-1]}\n{line.text[:4]}") else "\n", line.text
    return "".join(pieces)


def _headings(lines: list[_Line]) -> list[str]:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[round(line.size)] += len(line.text)
    usual = sizes.most_common(1)[0][0]
    large = (
        line.text for line in lines if line.size > HEADING_SCALE * usual and 1 < len(line.text) < MAX_HEADING_CHARACTERS
    )
    return [text for text in large if re.search(r"[一-鿿]{2}|[A-Za-z]{4}", text) and not _UNPRINTABLE.search(text)]
