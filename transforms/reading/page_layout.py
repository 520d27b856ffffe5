"""Lines with their places on a page, to paragraphs, headings and table rows. PDF text and OCR share this."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from kesou.transforms.reading.blocks import Block, BlockType, Picture

# In ems. Word leaves one em between the texts of two full cells, and a space is at most half of one.
CELL_GAP = 0.75
MAX_ROW_PITCH = 4.5
ALIGNMENT = 0.6
MAX_ROW_INK = 0.8  # of the line's width
MAX_COLUMNS = 100
# Justified lines end together, but one may stop short by a character and the punctuation that must stay with it.
MARGIN_SLACK = 2.2
MIN_WRAPPED_WIDTH = 12
HEADING_SCALE = 1.15
MAX_HEADING_CHARACTERS = 60
# As shares of the page's height, and of the pages. Books alternate two running heads.
MARGIN = 0.12
PAGE_NUMBER_MARGIN = 0.2
MIN_RUNNING_SHARE = 0.4

_WORD = re.compile("[一-鿿]{2}|[A-Za-z]{4}")
_IDEOGRAPH = re.compile("[一-鿿]")
_OPTION = re.compile(r"[(（]?[A-H][.．、)）]")
_BULLET = re.compile(r"[(（]?\w{1,4}[.．、)）]|\W|[①-⑳]|⟦字符⟧")
_LABEL = re.compile(
    r"[(（]?(?:\d{1,3}|[A-H]|[一二三四五六七八九十]+)[.．、)）](?!\d)|[①-⑳【•]"
    r"|(?:例|例题|练习|习题|问题|变式) ?\d|第 ?[\d一二三四五六七八九十]+ ?[题章节课讲]|(?:解|证明|答案?|解析)[:：]"
)
_PAGE_NUMBER = re.compile(
    r"[-—–·•(（]*(?:\d{1,4}|[ivx]{1,5})(?:/\d{1,4})?[-—–·•)）]*|(?i:page)\d+(?:of\d+)?"
    r"|(?:[^，。？?]{0,40}?第\d+页[,，/(（]?共\d+页[)）]?)+|共\d+页[,，]?第\d+页|第\d+页"
)
_NUMBER = re.compile(r"\d{1,4}")


class Piece(NamedTuple):
    """Text with no wide gap in it."""

    text: str
    left: float
    right: float


@dataclass(slots=True)
class Line:
    pieces: list[Piece]
    y: float  # from the top of the page
    size: float
    picture: str | None = None
    cells: list[str] | None = None  # in a table's row

    @property
    def text(self) -> str:
        return "\t".join(self.cells) if self.cells else " ".join(piece.text for piece in self.pieces)

    @property
    def left(self) -> float:
        return self.pieces[0].left

    @property
    def right(self) -> float:
        return self.pieces[-1].right


@dataclass(slots=True)
class Page:
    number: int | None
    height: float
    lines: list[Line]  # in reading order

    def __post_init__(self) -> None:
        _find_rows([line for line in self.lines if len(line.pieces) > 1])


def usual_size(pages: Sequence[Page]) -> float:
    sizes: Counter[float] = Counter()
    for page in pages:
        for line in page.lines:
            sizes[round(line.size * 2) / 2] += sum(len(piece.text) for piece in line.pieces)
    return sizes.most_common(1)[0][0] if sizes else 0


def drop_running_heads(pages: Sequence[Page]) -> None:
    """Take out page numbers, and what stands at the same place in the margin of page after page."""
    largest = HEADING_SCALE * max(usual_size(pages), 1)
    marginal = [
        {
            id(line): _repeating_forms(line, number)
            for line in page.lines
            if not line.cells and line.size <= largest and not MARGIN < line.y / page.height < 1 - MARGIN
        }
        for number, page in enumerate(pages)
    ]
    counts = Counter(form for lines in marginal for form in set().union(*lines.values()))
    least = max(2, MIN_RUNNING_SHARE * len(pages))
    for page, forms in zip(pages, marginal, strict=True):
        kept = [line for line in page.lines if all(counts[form] < least for form in forms.get(id(line), ()))]
        heights = [line.y for line in page.lines] or [0]
        top, bottom = min(heights), max(heights)
        page.lines = [line for line in kept if not _is_page_number(line, top, bottom, page.height)]


def page_blocks(page: Page, body_size: float) -> Iterator[Block]:
    """The page's blocks. Lines that only broke at the margin are joined, since the break may fall inside a word."""
    text, above = "", None
    kind: BlockType = "paragraph"
    pictures: list[Block] = []
    for index, line in enumerate(page.lines):
        if line.picture:
            pictures.append(Block.of_picture(Picture(line.picture), page.number))
            continue
        if above and kind == "paragraph" and _continues(above, line, page.lines[max(0, index - 6) : index + 5]):
            text = f"{text} {line.text}" if text[-1].isascii() and line.text[0].isascii() else text + line.text
        else:
            if text:
                yield Block(text, kind, page.number)
            yield from pictures
            text, kind, pictures = line.text, _block_type(line, body_size), []
        above = line
    if text:
        yield Block(text, kind, page.number)
    yield from pictures


def _find_rows(lines: list[Line]) -> None:
    """A line is a row if most of its pieces line up with those of a line next to it."""
    lines = [line for line in lines if not _is_listed(line) and not _is_prose(line)]
    for above, below in pairwise(lines):
        fewest = min(len(above.pieces), len(below.pieces))
        if 0 < below.y - above.y < MAX_ROW_PITCH * above.size and fewest <= MAX_COLUMNS:
            aligned = sum(any(_align(a, b, ALIGNMENT * above.size) for b in below.pieces) for a in above.pieces)
            if aligned >= max(2, fewest / 2):
                above.cells, below.cells = _cells(above), _cells(below)


def _is_listed(line: Line) -> bool:
    """A problem's options, or an item whose label hangs."""
    first, second, *others = line.pieces
    return bool(
        _OPTION.match(first.text) or (_OPTION.match(second.text) or (not others and _BULLET.fullmatch(first.text)))
    )


def _is_prose(line: Line) -> bool:
    """Long pieces with short gaps, as where a blank is left or a font's widths are wrong."""
    inked = sum(piece.right - piece.left for piece in line.pieces)
    return inked > MAX_ROW_INK * (line.right - line.left) and inked > 5 * line.size * len(line.pieces)


def _align(one: Piece, other: Piece, slack: float) -> bool:
    left, right = one.left - other.left, one.right - other.right
    return min(abs(left), abs(right), abs(left + right) / 2) < slack


def _cells(line: Line) -> list[str]:
    cells = [line.pieces[0].text]
    for before, piece in pairwise(line.pieces):
        # A name of two characters is spread to the width of three.
        is_spread = _IDEOGRAPH.fullmatch(cells[-1]) and _IDEOGRAPH.fullmatch(piece.text)
        if is_spread and piece.left - before.right < 1.3 * line.size:
            cells[-1] += piece.text
        else:
            cells.append(piece.text)
    return cells


def _repeating_forms(line: Line, page: int) -> set[tuple[str, int]]:
    """The line as it is, and with each of its numbers counted from the page's."""
    text = line.picture or "".join(line.text.split())
    numbers = [] if _LABEL.match(text) else _NUMBER.finditer(text)
    forms = {text, *(f"{text[: n.start()]}\0{int(n[0]) - page}\0{text[n.end() :]}" for n in numbers)}
    return {(form, round(line.y / 8)) for form in forms}


def _is_page_number(line: Line, top: float, bottom: float, height: float) -> bool:
    is_foot = line.y > max(bottom - line.size / 2, (1 - PAGE_NUMBER_MARGIN) * height)
    is_head = line.y < min(top + line.size / 2, MARGIN * height)
    return (
        (is_foot or is_head)
        and (not line.cells or "页" in line.text)
        and bool(_PAGE_NUMBER.fullmatch("".join(line.text.split())))
    )


def _block_type(line: Line, body_size: float) -> BlockType:
    if line.cells:
        return "row"
    is_large = line.size > HEADING_SCALE * body_size and len(line.text) < MAX_HEADING_CHARACTERS
    return "heading" if is_large and _WORD.search(line.text) else "paragraph"


def _continues(above: Line, line: Line, nearby: list[Line]) -> bool:
    size = above.size
    if (
        line.cells
        or len(above.pieces) > 3
        or abs(size - line.size) > 0.2 * size
        or not 0 < line.y - above.y < 2.6 * size
    ):
        return False
    if max(above.right - above.left, line.right - line.left, abs(above.left - line.left)) < 1.5 * size:
        return bool(_IDEOGRAPH.fullmatch(above.text) and _IDEOGRAPH.match(line.text))  # written downwards
    if above.right - above.left < MIN_WRAPPED_WIDTH * size or abs(line.left - above.left) > 3.5 * size:
        return False
    if above.text[-1] in "。？！.?!;；:：{}" or _LABEL.match(line.text):
        return False
    # The margin is where the lines of this column end, but for one that may run over.
    ends = sorted(other.right for other in (above, *nearby) if abs(other.left - above.left) < 4 * size)
    return above.right > ends[-2 if len(ends) > 5 else -1] - MARGIN_SLACK * size
