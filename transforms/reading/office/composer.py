"""Blocks from runs of formatted text, fields, pictures and objects. Every Office reader writes to a `Composer`."""

import itertools
import re
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from kesou.transforms.reading.blocks import (
    UNREAD_CHARACTER,
    UNREAD_FORMULA,
    UNREAD_OBJECT,
    UNREAD_PICTURE,
    Block,
    BlockType,
    Picture,
)
from kesou.transforms.reading.document import UnreadableError, picture_name
from kesou.transforms.reading.formats import COMPOUND_FILE
from kesou.transforms.reading.formulas import formula, pictured_formula, script
from kesou.transforms.reading.office import metafiles
from kesou.transforms.reading.office.compound_file import Storage, attached_file, open_compound_file
from kesou.transforms.reading.office.equations import eq_field
from kesou.transforms.reading.office.equations.eq_field import Ruby
from kesou.transforms.reading.office.equations.mtef import mtef_to_tex
from kesou.transforms.reading.office.fields import shown_by, split_code
from kesou.transforms.reading.symbol_font import from_symbol_font, in_font

MAX_HEADING_CHARACTERS = 40
# A cell with several paragraphs and more text than this is a frame for a page's text, as in a lesson plan.
MAX_CELL_CHARACTERS = 120
# Heights in points. A picture in a line of text that is no taller than a fraction stands for words or a formula.
MAX_INLINE_PICTURE = 40
MIN_VISIBLE_PICTURE = 2
MIN_SCRIPT_SHIFT = 2
MAX_INFLATED_BYTES = 200 * 2**20

# What reading a binary format raises at a length or an offset that is wrong.
DAMAGE = (IndexError, KeyError, ValueError, OverflowError, struct.error, zlib.error)

_EQUATION_HEADER_BYTES = 28
_FIGURE = "\ufdd0"  # a noncharacter, which holds a figure's place until its paragraph ends
_OPENING_PICTURE = "\ufdd1"  # likewise, of a small picture before the paragraph's first word
# Before a number or a heading such a picture is an ornament. Before these it is the subject of the sentence.
_SUBJECT = re.compile(f"{_OPENING_PICTURE}(?=\\s*[，,；;=＝<>＜＞的是为时与和或中在])")
_PICTURE_PROGRAMS = re.compile("PBrush|Paint|Picture|Static|Image|Photo|ClipArt", re.I)
_ONLY_WORDS = re.compile(r"\\text\{([^{}]*)\}")
_SHIFTED_SCRIPT = re.compile(r"[A-Za-z\d+\-−－＋()]{1,5}")
_AMBIGUOUS = re.compile(r"\$[^$^]+\$_?[A-Za-z0-9{]")
_BLANK = re.compile(r"[^\S\n]{2,}|[\t\u3000]")
_UNUSUAL = re.compile("[\x00-\x08\x0b-\x1f\xad\u200b\u2011\ud800-\uf8ff\ufeff\ufffc-\uffff]")
_UNKNOWN = re.compile("[\ue000-\uf8ff\ufffd]")
# U+E5E5 is what Windows makes of a wide space that many GBK texts have.
_STAND_INS = {0x2011: "-", 0xE5E5: " "}
_INVISIBLE = dict.fromkeys([*range(9), *range(11, 32), 0xAD, 0x200B, 0xFEFF, 0xFFFC, 0xFFFE, 0xFFFF])


class Format(NamedTuple):
    script: str = ""  # ^ or _
    bold: bool = False
    underline: bool = False
    hidden: bool = False
    font: str = ""  # only if it is a symbol font
    shift: float = 0  # points above the line
    is_finished: bool = False  # a formula or a mark, which no formatting changes


PLAIN, FINISHED = Format(), Format(is_finished=True)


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
    runs: list[tuple[str, Format]] = field(default_factory=list)
    asides: list[Block] = field(default_factory=list)  # what is anchored in the open paragraph, and will follow it
    fields: list[_Field] = field(default_factory=list)
    readings: list[str] = field(default_factory=list)
    page: int | None = None  # where the open paragraph began


@dataclass
class Contents:
    """What a file and those embedded in it hold beside their blocks."""

    pictures: dict[str, bytes] = field(default_factory=dict)
    unshown: list[str] = field(default_factory=list)  # whoever downloads the file can read it, so it is screened
    attachments: list[bytes] = field(default_factory=list)  # the files inside objects that could not be read


class Composer:
    def __init__(self, read_embedded: Callable[[bytes | Storage], list[Block]], contents: Contents) -> None:
        self.page: int | None = None
        self.stated_headings: set[str] = set()
        self.read_embedded, self._contents = read_embedded, contents
        self._story = _Story()
        self._automatic_numbers = itertools.count(1)

    def finish(self) -> list[Block]:
        self.end_paragraph()
        return self._story.blocks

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
        self._story = self._story.outer or self._story

    @contextmanager
    def aside(self) -> Iterator[None]:
        """What is written inside follows the open paragraph."""
        with self.story() as blocks:
            yield
        self._story.asides += blocks

    def write(self, text: str, style: Format = PLAIN) -> None:
        """A line feed is a line break."""
        if style.hidden:
            self._contents.unshown.append(text)
        if style.hidden or not text:
            return
        story = self._story
        if style.font:
            text = in_font(text, style.font)
        if story.fields:
            if open_field := self._field_in_code():
                open_field.code += _as_code(text, style)
                return
            story.fields[-1].has_result = True
        if story.readings:
            self._write_readings()
        if not story.runs:
            story.page = self.page
        elif story.runs[-1][1].is_finished and not style.script and _AMBIGUOUS.match(story.runs[-1][0] + text):
            # Or the closing sign would be taken for that of a price or a shell variable.
            story.runs.append((" ", PLAIN))
        story.runs.append((text, style))

    def keep_unshown(self, text: str) -> None:
        self._contents.unshown.append(f"\n{text}\n")

    def write_symbol(self, character: str, style: Format) -> None:
        self.write(
            character.translate(eq_field.LITERAL) if self._field_in_code() else character, style._replace(font="")
        )

    def write_formula(self, tex: str) -> None:
        words = _ONLY_WORDS.fullmatch(tex)
        self.write(words[1] if words else formula(tex), FINISHED)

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
        else:
            self.write(shown, FINISHED if kind == "EQ" else PLAIN)

    def _field_in_code(self) -> _Field | None:
        return next((open_field for open_field in reversed(self._story.fields) if not open_field.is_in_result), None)

    def add_picture(self, picture: bytes, inline_height: float | None = None, description: str | None = None) -> None:
        """The height is given for a picture that stands in the line. The bytes are empty if it is only linked."""
        picture = _unpacked(picture)
        if inline_height is not None and inline_height < MIN_VISIBLE_PICTURE:
            return
        if (tex := metafiles.commented_equation(picture)) is not None:
            self.write_formula(tex)
        elif description and (described := pictured_formula({"alt": description})):
            self.write(described, FINISHED)
        elif inline_height is not None and (text := metafiles.drawn_text(picture)):
            self.write(text)
        elif not self._field_in_code():
            if metafiles.is_metafile(picture) and b"MathType" in picture:
                self.write(UNREAD_FORMULA, FINISHED)
            elif not picture:
                self.write(UNREAD_PICTURE, FINISHED)
            elif inline_height is not None and any(text.strip() for text, _ in self._story.runs):
                self.write(UNREAD_PICTURE if inline_height <= MAX_INLINE_PICTURE else _FIGURE, FINISHED)
            elif inline_height is not None and inline_height <= MAX_INLINE_PICTURE:
                self.write(_OPENING_PICTURE, FINISHED)
            self._place(picture, picture)

    def add_object(self, embedded: bytes | Storage, program: str, preview: Callable[[], bytes]) -> None:
        """An embedded object. Its preview is the picture that stands for it, which a formula does not need."""
        storage = embedded if isinstance(embedded, Storage) else None
        tex = None
        with suppress(*DAMAGE):
            if isinstance(embedded, bytes) and embedded.startswith(COMPOUND_FILE):
                storage = open_compound_file(embedded)
            if storage and "Equation Native" in storage:
                program = "Equation"
                tex = mtef_to_tex(storage.stream("Equation Native")[_EQUATION_HEADER_BYTES:])
        picture = _unpacked(preview()) if tex is None else b""
        if tex is not None or (tex := metafiles.commented_equation(picture)) is not None:
            self.write_formula(tex)
            return
        try:
            self.add_blocks(self.read_embedded(embedded), as_aside=True)
        except UnreadableError:
            with suppress(*DAMAGE):
                self._contents.attachments.append(attached_file(storage or embedded))
            if not _PICTURE_PROGRAMS.search(program):
                self.write(UNREAD_FORMULA if program.startswith("Equation") else UNREAD_OBJECT, FINISHED)
        contents = embedded
        with suppress(*DAMAGE):
            contents = (storage and storage.contents()) or embedded
        self._place((contents if isinstance(contents, bytes) else b"") or picture, picture)

    def _place(self, identity: bytes, picture: bytes) -> None:
        if identity:
            self._contents.pictures[name := picture_name(identity)] = picture
            self._story.asides.append(Block.of_picture(Picture(name), self.page))

    def add_blocks(self, blocks: Iterable[Block], *, as_aside: bool = False) -> None:
        if as_aside:
            self._story.asides += (block._replace(page=self.page) for block in blocks)
        else:
            self._story.blocks += blocks

    def end_paragraph(self, label: str = "", *, is_heading: bool = False) -> None:
        story = self._story
        # A field whose code never ends must not swallow the rest of the document.
        while story.fields and self._field_in_code():
            self.end_field()
        if story.readings:
            self._write_readings()
        if story.runs or label:
            lines = list(
                filter(None, map(_tidied, _cleaned(label + _with_figures_marked(_text_of(story.runs))).split("\n")))
            )
            if is_heading:
                self.stated_headings.update(lines)
            kind: BlockType = "heading" if is_heading or _looks_like_heading(story.runs, lines) else "paragraph"
            story.blocks += (Block(line, kind, story.page if story.runs else self.page) for line in lines)
        story.blocks += story.asides
        story.runs, story.asides = [], []

    def add_row(self, cells: Sequence[Sequence[Block]]) -> None:
        texts = [[block.text for block in cell if block.text] for cell in cells]
        blocks = [block for cell in cells for block in cell]
        is_frame = any(
            len(lines) > 1 and (len(cells) == 1 or sum(map(len, lines)) > MAX_CELL_CHARACTERS) for lines in texts
        )
        if is_frame or any(block.type == "row" for block in blocks):
            self.add_blocks(blocks)
            return
        if any(texts):
            # A cell that is only pictures keeps their places in the row.
            texts = [lines or [UNREAD_PICTURE * len(cell)] for lines, cell in zip(texts, cells, strict=True)]
        if row := "\t".join(" ".join(lines).replace("\t", " ") for lines in texts).rstrip("\t"):
            self.add_blocks([Block(row, "row", blocks[0].page)])
        self.add_blocks(block for block in blocks if block.picture)

    def add_text_row(self, cells: Iterable[str]) -> None:
        if row := "\t".join(" ".join(_cleaned(cell).split()) for cell in cells).rstrip("\t"):
            self.add_blocks([Block(row, "row", self.page)])


class Tables:
    """For doc and RTF files, where a table is only paragraphs that state their depth and may end a cell or a row."""

    def __init__(self, composer: Composer) -> None:
        self._composer = composer
        self._rows: list[list[list[Block]]] = []  # the open row at each depth; its last cell is open

    def enter(self, depth: int) -> None:
        while len(self._rows) < depth:
            self._composer.end_paragraph()
            self._rows.append([self._composer.begin_story()])
        while len(self._rows) > depth:
            self._composer.end_story()
            *cells, unended = self._rows.pop()
            self._composer.add_row(cells)
            self._composer.add_blocks(unended)

    def end_cell(self) -> None:
        if self._rows:
            self._composer.end_story()
            self._rows[-1].append(self._composer.begin_story())

    def end_row(self, depth: int) -> None:
        self.enter(max(0, min(depth - 1, len(self._rows))))


def inflate(data: bytes, window: int = zlib.MAX_WBITS) -> bytes:
    return zlib.decompressobj(window).decompress(data, MAX_INFLATED_BYTES)


def _unpacked(picture: bytes) -> bytes:
    """A metafile may be gzipped, as WMZ or EMZ."""
    with suppress(zlib.error):
        return inflate(picture, zlib.MAX_WBITS | 16) if picture.startswith(b"\x1f\x8b") else picture
    return picture


def _as_code(text: str, style: Format) -> str:
    if style.is_finished and text.startswith("$"):
        return eq_field.VERBATIM + text.strip("$") + eq_field.CLOSE
    text = from_symbol_font(text)
    return {"^": eq_field.RAISED, "_": eq_field.LOWERED}[style.script] + text + eq_field.CLOSE if style.script else text


def _text_of(runs: list[tuple[str, Format]]) -> str:
    pieces: list[str] = []
    for (mark, shift, underline), group in itertools.groupby(runs, _appearance):
        text = "".join([text for text, _ in group])
        if shift and not mark and _SHIFTED_SCRIPT.fullmatch(text) and pieces and _SHIFTED_SCRIPT.match(pieces[-1][-1:]):
            mark = "^" if shift > 0 else "_"
        if underline:
            # Underlined spaces are a blank to fill in.
            text = _BLANK.sub("____", text)
        if mark and text.strip("_ \u3000") and "\n" not in text:
            core = text.strip()
            text = text.replace(core, script(mark, from_symbol_font(core)), 1)
        pieces.append(text)
    return "".join(pieces)


def _with_figures_marked(text: str) -> str:
    """A figure that the sentence goes on after is a part of it, like a molecule's structure. One at the end is not."""
    if _OPENING_PICTURE in text:
        text = _SUBJECT.sub(UNREAD_PICTURE, text).replace(_OPENING_PICTURE, "")
    if _FIGURE not in text:
        return text
    goes_on = text.partition(_FIGURE)[2].partition("\n")[0].replace(_FIGURE, "").strip()
    return text.replace(_FIGURE, UNREAD_PICTURE if goes_on else "")


def _appearance(run: tuple[str, Format]) -> tuple[str, float, bool]:
    style = run[1]
    return style.script, style.shift if abs(style.shift) >= MIN_SCRIPT_SHIFT else 0, style.underline


def _cleaned(text: str) -> str:
    if not _UNUSUAL.search(text):
        return text
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return _UNKNOWN.sub(UNREAD_CHARACTER, from_symbol_font(text).translate(_STAND_INS)).translate(_INVISIBLE)


def _tidied(line: str) -> str:
    return "\t".join(filter(None, (" ".join(piece.split()) for piece in line.split("\t"))))


def _looks_like_heading(runs: list[tuple[str, Format]], lines: list[str]) -> bool:
    """Teachers make a heading by setting a short line in bold far more often than with a style."""
    if not 1 < sum(map(len, lines)) <= MAX_HEADING_CHARACTERS or lines[-1].endswith("。"):
        return False
    weights = {style.bold for text, style in runs if text.strip() and not style.is_finished}
    return weights == {True}
