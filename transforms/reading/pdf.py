"""The text layer of a PDF, in the order that it was written, which is the reading order even in columns."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import pdf_oxide

from kesou.transforms.reading.document import Document, UnreadableError
from kesou.transforms.reading.formulas import script
from kesou.transforms.reading.symbol_font import from_symbol_font

MAX_PAGES = 1000
MIN_CHARACTERS_A_PAGE = 5
MAX_NONSENSE_SHARE = 0.08
MIN_COMMON_SHARE = 0.45
HEADING_SCALE = 1.15
MAX_HEADING_CHARACTERS = 60

# What comes out when a font has no map to Unicode: control codes, private use and accented Latin.
_NONSENSE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\xaf\xc0-\xd6\xd8-\xf6\xf8-\xff\ue000-\uf8ff\ufffd]")
_IDEOGRAPHS = re.compile("[\u3400-\u9fff]+")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_POWER = re.compile(r"[0-9A-Za-z)）][-+−]?(?:\d{1,3}|[a-z])[-+−]? ?")
_WORD = re.compile("[一-鿿]{2}|[A-Za-z]{4}")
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
    if _is_nonsense(text, characters):
        return Document(reason="the PDF's text comes out as nonsense")
    return Document(text=_UNPRINTABLE.sub("", text), headings=_headings([line for page in pages for line in page]))


def _is_nonsense(text: str, characters: int) -> bool:
    # GB 2312 has a third of all ideographs, but most of those in any real text, traditional too.
    ideographs = "".join(_IDEOGRAPHS.findall(text))
    common = len(ideographs.encode("gb2312", "ignore")) // 2
    is_random = len(ideographs) > 50 and common < MIN_COMMON_SHARE * len(ideographs)
    return is_random or len(_NONSENSE.findall(text)) > MAX_NONSENSE_SHARE * characters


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
        is_script = size < 0.85 * line.size and -0.5 < gap < 0.5
        if is_script and rise < -0.08:
            text = script("_", text)
        # The library moves most raised text down to its line, which leaves only the size to go by.
        elif is_script and (rise > 0.2 or _POWER.fullmatch(f"{line.text[-1]}{text}")):
            text = script("^", text)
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
    for above, line in pairwise(lines):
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
    counts = Counter(text for text in large if _WORD.search(text) and not _UNPRINTABLE.search(text))
    # What is large on page after page is a watermark.
    return [text for text, count in counts.items() if count <= 2]
