"""Blocks from runs of formatted text, fields, pictures and objects. Every Office reader writes to a `Composer`."""

import itertools
import math
import re
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from kesou.transforms.reading.blocks import (
    UNREAD_FORMULA,
    UNREAD_OBJECT,
    UNREAD_PICTURE,
    Block,
    Cell,
    Crop,
    Formula,
    Picture,
    Unread,
)
from kesou.transforms.reading.document import UnreadableError, picture_name
from kesou.transforms.reading.formulas import formula, pictured_formula
from kesou.transforms.reading.office import metafiles
from kesou.transforms.reading.office.compound_file import Storage, attached_file, open_compound_file
from kesou.transforms.reading.office.equations import eq_field
from kesou.transforms.reading.office.equations.eq_field import Ruby
from kesou.transforms.reading.office.equations.mtef import mtef_to_tex
from kesou.transforms.reading.office.fields import shown_by, split_code
from kesou.transforms.reading.office.paragraphs import (
    BODY,
    PLAIN,
    Format,
    Layout,
    Piece,
    cleaned,
    estimated_height,
    paragraph_blocks,
)
from kesou.transforms.reading.office.tables import Merge, row_blocks, with_spans
from kesou.transforms.reading.symbol_font import from_symbol_font, in_font

MIN_VISIBLE_POINTS = 2
MAX_LABEL_CHARACTERS = 12
MAX_INFLATED_BYTES = 200 * 2**20

# What reading a binary format raises at a length or an offset that is wrong.
DAMAGE = (IndexError, KeyError, ValueError, OverflowError, struct.error, zlib.error)

_EQUATION, _EQUATION_HEADER_BYTES = "Equation Native", 28
_PICTURE_PROGRAMS = re.compile("PBrush|Paint|Picture|Static|Image|Photo|ClipArt", re.I)
_ONLY_WORDS = re.compile(r"\\text\{([^{}]*)\}")
# A paper's margin has the line that it is sealed along, and fields for the pupil to fill in.
_SEAL = re.compile("[密弥]封|封[密弥]|装订|订装|姓名.*[号级]|[号级].*姓名")
_MARGIN_WORDS = re.compile("[密弥封装订线内外请不要得准勿许答题学校院系班级年姓名准考证场号座位试室专业此卷只县市区第]")


class Frame(NamedTuple):
    """How a picture is shown."""

    width: float = 0  # in points
    height: float = 0
    crop: Crop | None = None
    is_inline: bool = False  # it stands in its line, and does not float
    drop: float = 0  # points from the top of its paragraph down to a floating picture

    def size(self) -> tuple[float, float]:
        """Of what holds the picture once it is turned."""
        angle = math.radians(self.crop.degrees if self.crop else 0)
        cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
        return round(self.width * cos + self.height * sin, 1), round(self.height * cos + self.width * sin, 1)


UNSIZED = Frame()


@dataclass
class _Field:
    code: str = ""
    is_in_result: bool = False
    has_result: bool = False


@dataclass
class _Story:
    """A stretch of paragraphs: the body, a cell, a text box or a note."""

    outer: "_Story | None" = None
    blocks: list[Block] = field(default_factory=list)
    runs: list[Piece] = field(default_factory=list)
    asides: list[Block] = field(default_factory=list)  # what is anchored in the open paragraph, and will follow it
    below: list[tuple[float, Block]] = field(default_factory=list)  # figures, by how far down they float
    fields: list[_Field] = field(default_factory=list)
    readings: list[str] = field(default_factory=list)
    page: int | None = None  # where the open paragraph began
    is_in_table: bool = False  # its last table has not ended


@dataclass
class Contents:
    """What a file and those embedded in it hold beside their blocks."""

    pictures: dict[str, bytes] = field(default_factory=dict)
    sizes: dict[str, tuple[float, float]] = field(default_factory=dict)  # of whole pictures as shown, in points
    drawings: dict[str, Callable[[], bytes]] = field(default_factory=dict)  # what draws each figure made of shapes
    unshown: list[str] = field(default_factory=list)  # whoever downloads the file can read it, so it is screened
    attachments: list[bytes] = field(default_factory=list)  # the files inside objects that could not be read
    media: list[Callable[[], bytes]] = field(default_factory=list)  # what reads each bitmap of a package, shown or not


class Composer:
    def __init__(self, read_embedded: Callable[[bytes | Storage], list[Block]], contents: Contents) -> None:
        self.page: int | None = None
        self.stated_headings: set[str] = set()
        self.read_embedded, self._contents = read_embedded, contents
        self._story = _Story()
        self._automatic_numbers = itertools.count(1)
        self._decoded = cache(mtef_to_tex)  # a paper repeats a quarter of its formulas

    def finish(self) -> list[Block]:
        self.end_story()
        return with_spans(self._story.blocks)

    @contextmanager
    def story(self) -> Iterator[list[Block]]:
        """What is written inside goes to the list that this gives."""
        yield self.begin_story()
        self.end_story()

    def begin_story(self) -> list[Block]:
        self._story = _Story(self._story)
        return self._story.blocks

    def end_story(self) -> None:
        self.end_paragraph()
        self._story.blocks += (figure for _, figure in self._story.below)
        self._story = self._story.outer or self._story

    @contextmanager
    def aside(self) -> Iterator[None]:
        """What is written inside follows the open paragraph, unless it is the paper's margin."""
        with self.story() as blocks:
            yield
        if not _is_margin(blocks):
            self._story.asides += blocks

    def write(self, text: str, style: Format = PLAIN) -> None:
        """A line feed is a line break."""
        if style.hidden:
            self._contents.unshown.append(text)
        elif text:
            self._add(in_font(text, style.font) if style.font else text, style)

    def insert(self, inline: Formula | Picture | Unread) -> None:
        self._add(inline, PLAIN)

    def _add(self, content: str | Formula | Picture | Unread, style: Format) -> None:
        story = self._story
        if story.fields:
            if open_field := self._field_in_code():
                open_field.code += _as_code(content, style)
                return
            story.fields[-1].has_result = True
        if story.readings:
            self._write_readings()
        if not story.runs:
            story.page = self.page
        story.runs.append((content, style))

    def keep_unshown(self, text: str) -> None:
        self._contents.unshown.append(f"\n{text}\n")

    def keep_medium(self, read: Callable[[], bytes]) -> None:
        self._contents.media.append(read)

    def write_symbol(self, character: str, style: Format) -> None:
        self.write(
            character.translate(eq_field.LITERAL) if self._field_in_code() else character, style._replace(font="")
        )

    def write_formula(self, tex: str) -> None:
        """TeX, with or without its dollar signs, or the mark of a formula that could not be read."""
        tex = formula(tex)[1:-1]
        if tex == UNREAD_FORMULA:
            self.insert(Unread(tex))
        elif words := _ONLY_WORDS.fullmatch(tex):
            self.write(words[1])
        elif tex:
            self.insert(Formula(cleaned(tex)))

    def write_ruby(self, ruby: Ruby) -> None:
        """Readings follow the whole phrase, since between its characters they would keep it from being found."""
        readings, self._story.readings = self._story.readings, []
        self.write(ruby.base)
        self._story.readings = [*readings, ruby.reading]

    def _write_readings(self) -> None:
        readings, self._story.readings = self._story.readings, []
        self.write(f"({' '.join(readings)})")

    def begin_field(self) -> None:
        self._story.fields.append(_Field())

    def field_code(self) -> str:
        return self._story.fields[-1].code if self._story.fields else ""

    def begin_field_result(self) -> None:
        if self._story.fields:
            self._story.fields[-1].is_in_result = True

    def end_field(self) -> None:
        if not self._story.fields or (ended := self._story.fields.pop()).has_result:
            return
        kind, rest = split_code(ended.code)
        if kind == "EQ" and (outer := self._field_in_code()):
            outer.code += rest.strip(" ")
        elif isinstance(shown := shown_by(ended.code, self._automatic_numbers), Ruby):
            self.write_ruby(shown)
        elif shown == UNREAD_FORMULA:
            self.insert(Unread(shown))
        elif kind == "EQ" and shown.startswith("$"):
            self.insert(Formula(cleaned(shown[1:-1])))
        else:
            self.write(shown)

    def _field_in_code(self) -> _Field | None:
        return next((open_field for open_field in reversed(self._story.fields) if not open_field.is_in_result), None)

    def add_picture(self, picture: bytes, frame: Frame = UNSIZED, description: str | None = None) -> None:
        """The bytes are empty if it is only linked."""
        picture = _unpacked(picture)
        if 0 < max(frame.width, frame.height) < MIN_VISIBLE_POINTS or (
            frame.is_inline and frame.height < MIN_VISIBLE_POINTS
        ):
            self._contents.pictures[picture_name(picture)] = picture  # only to be screened
        elif (tex := metafiles.commented_equation(picture)) is not None:
            self.write_formula(tex)
        elif description and (described := pictured_formula({"alt": description})):
            self.write_formula(described)
        elif frame.is_inline and (text := metafiles.drawn_text(picture)):
            self.write(text)
        elif not picture:
            self.insert(Unread(UNREAD_PICTURE))
        else:
            is_formula = metafiles.is_metafile(picture) and b"MathType" in picture
            self._place(picture, picture, frame, UNREAD_FORMULA * is_formula)

    def write_equation(self, embedded: bytes | Storage | None) -> bool:
        """Whether the object is an equation that could be decoded. It then needs neither its preview nor its frame."""
        tex = None
        with suppress(*DAMAGE):
            if storage := _storage_of(embedded):
                tex = self._decoded(storage.stream(_EQUATION)[_EQUATION_HEADER_BYTES:])
        if tex is not None:
            self.write_formula(tex)
        return tex is not None

    def add_object(
        self, embedded: bytes | Storage, program: str, preview: Callable[[], bytes], frame: Frame = UNSIZED
    ) -> None:
        """An embedded object. Its preview is the picture that stands for it, which a formula does not need."""
        storage = _storage_of(embedded)
        if self.write_equation(storage):
            return
        if (tex := metafiles.commented_equation(picture := _unpacked(preview()))) is not None:
            self.write_formula(tex)
            return
        blocks, mark = list[Block](), ""
        try:
            blocks = self.read_embedded(embedded)
        except UnreadableError:
            with suppress(*DAMAGE):
                self._contents.attachments.append(attached_file(storage or embedded))
            if storage and _EQUATION in storage:
                mark = UNREAD_FORMULA
            elif not _PICTURE_PROGRAMS.search(program):
                mark = UNREAD_FORMULA if program.startswith("Equation") else UNREAD_OBJECT
        contents = embedded
        with suppress(*DAMAGE):
            contents = (storage and storage.contents()) or embedded
        # Objects may differ where their previews do not.
        identity = (contents if isinstance(contents, bytes) else b"") + picture
        if picture and (_are_labels(blocks) or any(each.is_shapes for block in blocks for each in block.pictures)):
            self._place(identity, picture, frame, mark)
            blocks = _beside_figure(blocks)
        elif mark:
            self.insert(Unread(mark))
        self._contents.pictures[picture_name(identity)] = picture
        self.add_blocks(blocks, as_aside=True)

    def _place(self, identity: bytes, picture: bytes, frame: Frame, mark: str) -> None:
        """With a mark, the picture stands for something that the text lacks."""
        self._contents.pictures[name := picture_name(identity)] = picture
        left, top, right, bottom, _ = frame.crop or Crop(0, 0, 0, 0)
        self._contents.sizes[name] = frame.width / (1 - left - right), frame.height / (1 - top - bottom)
        shown = Picture(name, *frame.size(), frame.crop)
        if mark:
            self.insert(replace(shown, is_word=True, mark=mark))
        else:
            self._show(shown, frame)

    def _show(self, picture: Picture, frame: Frame) -> None:
        if frame.is_inline:
            self.insert(picture)
        elif frame.drop > 0:
            self._story.below.append((frame.drop, Block.of_picture(picture, self.page)))
        else:
            self._story.asides.append(Block.of_picture(picture, self.page))

    def add_figure(
        self, identity: bytes, draw: Callable[[], bytes], parts: list[Block], frame: Frame = UNSIZED
    ) -> None:
        """A figure made of shapes, with the text and the pictures that stand in it."""
        if _is_margin(parts):
            return
        inner = "".join(block.text + "".join(picture.name for picture in block.pictures) for block in parts)
        self._contents.drawings[name := picture_name(identity + inner.encode())] = draw
        self._show(Picture(name, *frame.size(), is_shapes=True), frame)
        self._story.asides += _beside_figure(parts)

    def add_blocks(self, blocks: Iterable[Block], *, as_aside: bool = False) -> None:
        if as_aside:
            self._story.asides += (block._replace(page=self.page) for block in blocks)
        else:
            self._story.blocks += blocks

    def end_paragraph(self, label: str = "", layout: Layout = BODY) -> None:
        story = self._story
        # A field whose code never ends must not swallow the rest of the document.
        while story.fields and self._field_in_code():
            self.end_field()
        if story.readings:
            self._write_readings()
        if story.runs or label:
            blocks = paragraph_blocks(label, story.runs, layout, story.page if story.runs else self.page)
            if layout.is_heading:
                self.stated_headings.update(block.text for block in blocks)
            story.blocks += blocks
        if story.below:
            # A figure follows the paragraph beside which it begins, since one may be anchored in the problem before.
            height = estimated_height(story.runs)
            story.blocks += (figure for drop, figure in story.below if drop < height)
            story.below = [(drop - height, figure) for drop, figure in story.below if drop >= height]
        story.blocks += story.asides
        story.runs, story.asides = [], []

    def end_table(self) -> None:
        self._story.is_in_table = False

    def add_row(self, cells: Sequence[Sequence[Block]], merges: Sequence[Merge] = ()) -> None:
        blocks, story = row_blocks(cells, merges, self.page), self._story
        story.blocks += (figure for _, figure in story.below)
        story.below = []
        if blocks and blocks[0].cells and not story.is_in_table and story.blocks and story.blocks[-1].cells:
            blocks[0] = blocks[0]._replace(opens_table=True)
        story.blocks += blocks
        story.is_in_table = True

    def add_text_row(self, cells: Iterable[str]) -> None:
        if any(texts := [" ".join(cleaned(cell).split()) for cell in cells]):
            self.add_blocks([Block.of_cells((Cell((text,) if text else ()) for text in texts), self.page)])


def _storage_of(embedded: bytes | Storage | None) -> Storage | None:
    with suppress(*DAMAGE):
        return open_compound_file(embedded) if isinstance(embedded, bytes) else embedded
    return None


def _is_margin(blocks: Iterable[Block]) -> bool:
    letters = "".join(filter(str.isalnum, "".join(block.text for block in blocks)))
    return not _MARGIN_WORDS.sub("", letters) and bool(_SEAL.search(letters))


def _beside_figure(blocks: list[Block]) -> list[Block]:
    """What is kept of what a figure shows. Text that is more than labels may be a problem in a frame."""
    return transcripts(blocks) if _are_labels(blocks) else [block for block in blocks if block.text]


def _are_labels(blocks: Iterable[Block]) -> bool:
    """Whether this text only names the parts of a figure."""
    return all(
        (not block.cells and len(block.text.replace(" ", "")) <= MAX_LABEL_CHARACTERS) or _is_formula(block)
        for block in blocks
    )


def _is_formula(block: Block) -> bool:
    return [type(inline) for inline in block.inlines] == [Formula]


def transcripts(blocks: Iterable[Block]) -> list[Block]:
    return [Block(text, "transcript", block.page) for block in blocks if (text := block.text)]


def inflate(data: bytes, window: int = zlib.MAX_WBITS) -> bytes:
    return zlib.decompressobj(window).decompress(data, MAX_INFLATED_BYTES)


def _unpacked(picture: bytes) -> bytes:
    """A metafile may be gzipped, as WMZ or EMZ."""
    with suppress(zlib.error):
        return inflate(picture, zlib.MAX_WBITS | 16) if picture.startswith(b"\x1f\x8b") else picture
    return picture


def _as_code(text: str | Formula | Picture | Unread, style: Format) -> str:
    if not isinstance(text, str):
        return eq_field.VERBATIM + text.tex + eq_field.CLOSE if isinstance(text, Formula) else text.text
    text = from_symbol_font(text)
    return {"^": eq_field.RAISED, "_": eq_field.LOWERED}[style.script] + text + eq_field.CLOSE if style.script else text
