"""The typed model between readers and renderers: blocks of inline content.

Each piece knows its `text`, which is what it adds to a document's plain text. All of it is immutable.
"""

import re
from collections.abc import Iterable, Iterator
from enum import IntFlag, auto
from typing import ClassVar, Literal, NamedTuple

import msgspec

from kesou.transforms.reading.formulas import script

# What a file shows and a reader cannot read leaves one of these marks in its place in the text.
UNREAD_FORMULA = "⟦公式⟧"
UNREAD_OBJECT = "⟦对象⟧"  # an embedded object or a part of the file
UNREAD_CHARACTER = "⟦字符⟧"  # a character that only its font knows
UNREAD_PICTURE = "⟦图⟧"  # a picture inside a sentence, where it stands for words or a formula
UNREAD_PAGE = "⟦页面⟧"  # a page or slide that is only a picture, until OCR has read it
UNREAD = re.compile("|".join((UNREAD_FORMULA, UNREAD_OBJECT, UNREAD_CHARACTER, UNREAD_PICTURE, UNREAD_PAGE)))

POINTS_PER_EM = 10.5  # the usual size of a Chinese paper's text, 五号, beside which pictures have their sizes
SHAPES_DPI = 192


class Style(IntFlag):
    PLAIN = 0
    BOLD = auto()
    ITALIC = auto()
    UNDERLINE = auto()
    WAVY = auto()  # a wavy underline
    DOUBLE = auto()  # a double underline
    DOTS = auto()  # an emphasis dot under each character, 着重号
    STRIKE = auto()
    SUPERSCRIPT = auto()
    SUBSCRIPT = auto()
    BOXED = auto()  # a border around the characters


_RAISED, _LOWERED = Style.SUPERSCRIPT.value, Style.SUBSCRIPT.value


class Run(msgspec.Struct, frozen=True):
    """Text with a style. Text with none is a `str`. A superscript or subscript is one run, with no space around it."""

    characters: str
    style: Style

    @property
    def text(self) -> str:
        bits = self.style.value  # a flag's own operators are slow
        return (
            script("^" if bits & _RAISED else "_", self.characters) if bits & (_RAISED | _LOWERED) else self.characters
        )


class Formula(msgspec.Struct, frozen=True):
    tex: str

    @property
    def text(self) -> str:
        return f"${self.tex}$"


class _Symbol(msgspec.Struct, frozen=True, tag=True, omit_defaults=True):
    """Inline content whose text is not the author's."""


class Blank(_Symbol, frozen=True):
    """A line to write on."""

    width: float = 4  # in ems
    text: ClassVar[str] = "____"


class Space(_Symbol, frozen=True):
    """White space that is wider than one space, as between the brackets that take an answer."""

    width: float = 2  # in ems
    text: ClassVar[str] = " "


class Tab(_Symbol, frozen=True):
    text: ClassVar[str] = "\t"


class Break(_Symbol, frozen=True):
    """A new line inside a cell. Elsewhere a new line is a new block."""

    text: ClassVar[str] = " "


class Unread(_Symbol, frozen=True):
    text: str  # one of the marks above


class Crop(NamedTuple):
    """The shares of a picture's width and height that are cut off, and how the rest is turned."""

    left: float
    top: float
    right: float
    bottom: float
    degrees: float = 0  # clockwise


class Picture(_Symbol, frozen=True):
    name: str  # a hash of its bytes
    width: float = 0  # in points, as it is shown, after the crop; 0 if the file does not say
    height: float = 0
    crop: Crop | None = None
    is_word: bool = False  # it stands for words or a formula, so the text has a mark for it
    address: str = ""  # of a picture on the web. Its name is then a hash of this, and its bytes may not be stored.
    is_shapes: bool = False  # it is made of Office's shapes. With no size, it has its pixels' at `SHAPES_DPI`.
    mark: str = UNREAD_PICTURE  # another, if it is the preview of a formula or an object

    @property
    def text(self) -> str:
        return self.mark if self.is_word else ""


Symbol = Blank | Space | Tab | Break | Unread | Picture
Inline = str | Run | Formula | Symbol
Inlines = tuple[Inline, ...]


class Cell(msgspec.Struct, frozen=True):
    """With no columns or no rows, it is a place that another cell covers, which only keeps the text's tabs in line."""

    content: Inlines = ()
    columns: int = 1
    rows: int = 1

    @property
    def text(self) -> str:
        return text_of(self.content)


# A background is a picture under or among text, a margin holds running heads and the like,
# and a scan is the whole picture that a page's text was read from.
BoxKind = Literal["text", "figure", "background", "margin", "watermark", "scan"]


class Box(NamedTuple):
    """Where something stands on a page that is turned upright, from the top left corner."""

    left: float  # in points; for a scan, in pixels of the upright picture
    top: float
    right: float
    bottom: float
    start: int = 0  # where its text begins in its block's
    steps: tuple[int, ...] = ()  # how far each character advances: 0 in text that does not run from left to right
    size: float = 0  # of the type
    kind: BoxKind = "text"
    degrees: float = 0  # by which the page was turned anticlockwise
    page: int | None = None  # if it is not its block's

    @property
    def end(self) -> int:
        return self.start + len(self.steps)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def cut(self, start: int, end: int) -> "Box":
        """The part that shows these characters, of which it must have some."""
        first, last = max(start - self.start, 0), end - self.start
        if not any(self.steps):
            return self._replace(start=self.start + first, steps=self.steps[first:last])
        left = self.left + sum(self.steps[:first])
        right = self.left + sum(self.steps[:last]) if end < self.end else self.right
        return self._replace(left=left, right=right, start=self.start + first, steps=self.steps[first:last])

    def gaps_to(self, other: "Box") -> tuple[float, float]:
        """Across and down. A gap is negative where they overlap."""
        across = max(self.left, other.left) - min(self.right, other.right)
        return across, max(self.top, other.top) - min(self.bottom, other.bottom)

    def holds_middle_of(self, other: "Box") -> bool:
        x, y = (other.left + other.right) / 2, (other.top + other.bottom) / 2
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def scaled(self, scale: float) -> "Box":
        """Only its sides are."""
        return Box(self.left * scale, self.top * scale, self.right * scale, self.bottom * scale, *self[4:])

    def union(self, *others: "Box") -> "Box":
        left, top, right, bottom, *_ = zip(self, *others, strict=True)
        return Box(min(left), min(top), max(right), max(bottom), *self[4:])


# A transcript is what OCR read in the picture before it. It is searched, and the picture is shown in its place.
# A drawing is ink of a PDF that is neither text nor a picture, and has only boxes.
BlockType = Literal["paragraph", "heading", "row", "picture", "transcript", "drawing"]
Alignment = Literal["left", "center", "right"]


class Block(NamedTuple):
    """A paragraph, a heading, a table's row, or one picture that stands alone."""

    content: str | Inlines = ""  # a row has `cells` instead
    type: BlockType = "paragraph"
    page: int | None = None  # the page, slide or sheet, from 1
    cells: tuple[Cell, ...] = ()
    align: Alignment = "left"
    indent: float = 0  # of the first line, in ems; of a picture, the space before it
    boxes: tuple[Box, ...] = ()  # in a PDF or a scan, one for each stretch of a line
    opens_table: bool = False  # a row that does not go on from the row before it

    @classmethod
    def of_picture(cls, picture: Picture, page: int | None = None, boxes: tuple[Box, ...] = ()) -> "Block":
        return cls((picture,), "picture", page, boxes=boxes)

    @classmethod
    def of_cells(cls, cells: Iterable[Cell], page: int | None = None, boxes: tuple[Box, ...] = ()) -> "Block":
        return cls("", "row", page, tuple(cells), boxes=boxes)

    @property
    def text(self) -> str:
        """Formulas are TeX between dollar signs, and a row has a tab between its cells."""
        if self.cells:
            return "\t".join([cell.text for cell in self.cells]).rstrip("\t")
        return self.content if isinstance(self.content, str) else text_of(self.content)

    @property
    def inlines(self) -> Inlines:
        """All its content, that of its cells too."""
        if self.cells:
            return tuple(inline for cell in self.cells for inline in cell.content)
        return (self.content,) if isinstance(self.content, str) else self.content

    @property
    def pictures(self) -> list[Picture]:
        return [inline for inline in self.inlines if isinstance(inline, Picture)]

    @property
    def picture(self) -> str | None:
        """The name of a picture that stands alone."""
        return self.pictures[0].name if self.type == "picture" else None


def crop_of(*shares: float, degrees: float = 0) -> Crop | None:
    """None if it changes nothing, or leaves nothing. A margin that is added, as a share below 0, is left out."""
    left, top, right, bottom = (round(max(share, 0), 4) for share in shares)
    crop = Crop(left, top, right, bottom, round(degrees) % 360)
    return crop if any(crop) and max(left + right, top + bottom) < 1 else None


def text_of(inlines: Iterable[Inline]) -> str:
    return "".join([inline if isinstance(inline, str) else inline.text for inline in inlines])


def with_offsets(inlines: Iterable[Inline], start: int) -> Iterator[tuple[int, int, Inline]]:
    """Each piece with its range of a text in which the first begins at `start`."""
    for inline in inlines:
        end = start + len(inline if isinstance(inline, str) else inline.text)
        yield start, end, inline
        start = end
