"""The slides and notes of a PowerPoint 97 file: [MS-PPT]."""

import itertools
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import UNREAD_OBJECT, Block, Style, Unread
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.office import officeart
from kesou.transforms.reading.office.composer import DAMAGE, Composer, inflate
from kesou.transforms.reading.office.compound_file import Storage
from kesou.transforms.reading.office.drawingml import in_private_font
from kesou.transforms.reading.office.numbering import SCHEMES, SlideList
from kesou.transforms.reading.office.officeart import MISSING, PictureStore, Properties, Record, record_at
from kesou.transforms.reading.office.paragraphs import Format
from kesou.transforms.reading.office.slides import DEFAULT_SIZE, Box, Deck, Paragraph, Run, Shape, write_slide
from kesou.transforms.reading.symbol_font import is_symbol_font

_DOCUMENT, _SLIDE_ATOM, _ENVIRONMENT, _SLIDE_ENTRY, _OBJECTS = 1000, 1007, 1010, 1011, 1033
_DRAWING_GROUP, _DRAWING, _LIST, _FONTS, _OBJECT_REFERENCE, _PLACEHOLDER = 1035, 1036, 2000, 2005, 3009, 3011
_TEXT_REFERENCE, _TEXT_HEADER, _WIDE_TEXT, _TEXT_STYLES, _NARROW_TEXT, _NUMBERING = 3998, 3999, 4000, 4001, 4008, 4012
_OUTLINE_NUMBERING, _OUTLINE_HEADER, _STRING, _OBJECT, _SLIDE_LIST, _USER_EDIT = 4014, 4015, 4026, 4035, 4080, 4085
_FONT_NAME, _TAGS, _BINARY_TAG, _TAG_DATA, _COMMENT = 4023, 5000, 5002, 5003, 12000
# A text that has one of these holds a * for the slide's number, the date, the header or the footer.
_STAND_INS = {4056, 4087, 4088, 4089, 4090, 4117}
_SLIDES, _NOTES = 0, 2
_RUNNING_HEADS, _TITLES = {7, 8, 9, 10}, {0, 6}
_ENCRYPTED = b"\xdf\xc4\xd1\xf3"
_UNITS_PER_POINT = 8
_FRAMES = {1, 75, 202}  # the shape types of a rectangle, a picture and a text box

# The optional fields of a run's properties, in order: the bits of the mask that announce each, and its bytes.
_BULLET, _LINE_SPACING, _TABS = 0xF, 0x1000, 0x100000
_PARAGRAPH_FIELDS = {_BULLET: 2, 0x80: 2, 0x10: 2, 0x40: 2, 0x20: 4, 0x800: 2, _LINE_SPACING: 2, 0x2000: 2, 0x4000: 2}
_PARAGRAPH_FIELDS |= {0x100: 2, 0x400: 2, 0x8000: 2, _TABS: 2, 0x10000: 2, 0xE0000: 2, 0x200000: 2}
_STYLE, _FONT, _SYMBOL_FONT, _SIZE, _POSITION = 0xFFFF, 0x10000, 0x800000, 0x20000, 0x80000
_CHARACTER_FIELDS = {_STYLE: 2, _FONT: 2, 0x200000: 2, 0x400000: 2, _SYMBOL_FONT: 2, _SIZE: 2, 0x40000: 4, _POSITION: 2}
_IS_NUMBERED, _SCHEME = 0x2000000, 0x1000000
_NUMBERING_FIELDS = ({0x800000: 2, _IS_NUMBERED: 2, _SCHEME: 4}, {0x100000: 4}, {0x20: 4, 0x40: 2})

_Fields = dict[int, int]


class _Page(NamedTuple):
    record: Record
    outline: list[list[Record]]  # the records of each placeholder's text, which are kept apart from the slide


def read_ppt(storage: Storage, composer: Composer, body: bytes = b"") -> None:
    """An embedded presentation has no bytes of its own, so its figures cannot be drawn."""
    _Reader(storage, composer).read(body)


class _Reader:
    def __init__(self, storage: Storage, composer: Composer) -> None:
        self._composer, self._stream = composer, storage.stream("PowerPoint Document")
        user = storage.stream("Current User")
        if user[12:16] == _ENCRYPTED:
            raise UnreadableError(Reason.ENCRYPTED)
        self._places: dict[int, int] = {}
        self._document = self._latest_document(int.from_bytes(user[16:20], "little"))
        self._fonts = [font.text() for font in self._document.find(_ENVIRONMENT, _FONTS).children(_FONT_NAME)]
        self._store = PictureStore(
            self._document.find(_DRAWING_GROUP, officeart.DRAWING_GROUP), storage.stream("Pictures")
        )
        self._store.keep_bitmaps(composer)
        self._objects = {entry.find(_OBJECT).number(8): entry for entry in self._document.find(_OBJECTS).children()}

    def read(self, body: bytes) -> None:
        slides, notes = self._pages(_SLIDES), self._pages(_NOTES)
        deck = Deck(lambda: body, "ppt", len(slides))
        for number, page in enumerate(slides.values(), 1):
            self._composer.page = number
            note = notes.get(page.record.find(_SLIDE_ATOM).number(16))
            if page.record is MISSING and not page.outline:
                self._composer.add_blocks([Block((Unread(UNREAD_OBJECT),), page=self._composer.page)])
            for comment in _tag_data(page.record, _COMMENT):
                self._composer.keep_unshown("\n".join(text.text() for text in comment.children(_STRING)))
            write_slide(self._page_shapes(page), self._page_shapes(note) if note else [], self._composer, deck)

    def _latest_document(self, at: int) -> Record:
        """Each save may append what changed, with a directory of its places. The latest comes first."""
        latest, seen = record_at(self._stream, at), set()
        while at not in seen and (edit := record_at(self._stream, at)).kind == _USER_EDIT:
            seen.add(at)
            directory, entry = record_at(self._stream, edit.number(12)), 0
            while entry < len(directory.data):
                count, first = divmod(directory.number(entry), 1 << 20)
                for step in range(count):
                    self._places.setdefault(first + step, directory.number(entry + 4 + 4 * step))
                entry += 4 + 4 * count
            at = edit.number(8)
        document = self._stored(latest.number(16)) if seen else record_at(self._stream, 0)
        if document.kind != _DOCUMENT:
            raise ValueError("no document")
        return document

    def _stored(self, number: int) -> Record:
        return record_at(self._stream, self._places[number]) if number in self._places else MISSING

    def _pages(self, instance: int) -> dict[int, _Page]:
        pages: dict[int, _Page] = {}
        outline: list[list[Record]] = []
        for listing in self._document.children(_SLIDE_LIST):
            for record in listing.children() if listing.instance == instance else ():
                if record.kind == _SLIDE_ENTRY:
                    pages[record.number(12)] = _Page(self._stored(record.number()), outline := [])
                elif record.kind == _TEXT_HEADER:
                    outline.append([record])
                elif outline:
                    outline[-1].append(record)
        for tags in _tag_data(self._document.find(_LIST), _OUTLINE_NUMBERING):
            for header, numbering in itertools.pairwise(tags.children()):
                if header.kind == _OUTLINE_HEADER and (page := pages.get(header.number())):
                    for text in page.outline[header.instance :][:1]:
                        text.append(numbering)
        return pages

    def _page_shapes(self, page: _Page) -> list[Shape]:
        unplaced = dict(enumerate(page.outline))
        drawing = page.record.find(_DRAWING, officeart.DRAWING)
        shapes = self._shapes(drawing.find(officeart.GROUP), unplaced, lambda box: box)
        shapes += (self._shape(background, unplaced, Box()) for background in drawing.children(officeart.SHAPE))
        return shapes + [self._text_shape(text, Box()) for text in unplaced.values()]

    def _shapes(self, group: Record, outline: dict[int, list[Record]], place: Callable[[Box], Box]) -> list[Shape]:
        # The first shape stands for the group itself.
        return [
            self._group(member, outline, place)
            if member.kind == officeart.GROUP
            else self._shape(member, outline, place(_anchor(member)))
            for member in itertools.islice(group.children(), 1, None)
        ]

    def _group(self, group: Record, outline: dict[int, list[Record]], place: Callable[[Box], Box]) -> Shape:
        own = group.find(officeart.SHAPE)
        inner, outer = _box(own.find(officeart.GROUP_BOUNDS)), place(_anchor(own))
        members = self._shapes(group, outline, lambda box: box.mapped(inner, outer))
        if not Properties(own).numbers.get(officeart.TABLE, 0) & 1:
            return Shape(outer, members=members)
        cells = sorted(
            (cell for cell in members if cell.box.width and cell.box.height), key=lambda cell: cell.box[1::-1]
        )
        return Shape(outer, rows=[list(row) for _, row in itertools.groupby(cells, lambda cell: cell.box.top)])

    def _shape(self, record: Record, outline: dict[int, list[Record]], box: Box) -> Shape:
        properties, data = Properties(record), record.find(officeart.CLIENT_DATA)
        text = list(record.find(officeart.TEXT_BOX).children())
        if text and text[0].kind == _TEXT_REFERENCE:
            text = outline.pop(text[0].number(), [])
        shape = self._text_shape([*text, *_tag_data(data, _NUMBERING)], box)
        if properties.is_hidden or data.find(_PLACEHOLDER).number(4, 1) in _RUNNING_HEADS:
            for paragraph in shape.paragraphs:
                self._composer.keep_unshown("".join(run.text for run in paragraph.runs))
            return Shape(box)
        reference = data.find(_OBJECT_REFERENCE)
        with self._composer.story() as shape.blocks:
            if reference is not MISSING and (entry := self._objects.get(reference.number())):
                program = next((name.text() for name in entry.children(_STRING) if name.instance == 2), "")
                self._composer.add_object(
                    self._object(entry), program, lambda: self._store.picture(properties.picture_number), box.frame()
                )
            else:
                properties.write(self._store.picture(properties.picture_number), box.frame(), self._composer)
        shape.is_stroke = not (shape.paragraphs or shape.blocks or properties.shape_type in _FRAMES)
        return shape

    def _object(self, entry: Record) -> bytes:
        stored = self._stored(entry.find(_OBJECT).number(16))
        with suppress(*DAMAGE):
            return inflate(bytes(stored.data[4:])) if stored.instance else bytes(stored.data)
        return b""

    def _text_shape(self, records: list[Record], box: Box) -> Shape:
        found = {record.kind: record for record in records}
        narrow, wide = found.get(_NARROW_TEXT, MISSING).data, found.get(_WIDE_TEXT, MISSING).data
        # Runs count a surrogate pair as two characters.
        text = str(narrow, "latin-1") or "".join(map(chr, struct.unpack_from(f"<{len(wide) // 2}H", wide)))
        for record in records:
            if record.kind in _STAND_INS and text.startswith("*", at := record.number()):
                text = f"{text[:at]} {text[at + 1 :]}"
        if not text:
            return Shape(box)
        paragraphs = self._paragraphs(
            text, found.get(_TEXT_STYLES, MISSING), list(_numberings(found.get(_NUMBERING, MISSING)))
        )
        return Shape(box, list(paragraphs), found.get(_TEXT_HEADER, MISSING).number() in _TITLES)

    def _paragraphs(self, text: str, styles: Record, numberings: list[_Fields]) -> Iterator[Paragraph]:
        paragraph_styles, at = _style_runs(styles, 0, len(text), _PARAGRAPH_FIELDS)
        character_styles, _ = _style_runs(styles, at, len(text), _CHARACTER_FIELDS)
        start, numbers = 0, SlideList()
        for line in text.split("\r"):
            (depth, fields), runs, at = paragraph_styles[start], [], 0
            for (_, style), same in itertools.groupby(character_styles[start : start + len(line)]):
                runs.append(self._run(line[at : (at := at + len(list(same)))], style))
            # Four bits of a character's style choose the paragraph's numbering.
            numbering = next(iter(numberings[character_styles[start][1].get(_STYLE, 0) >> 10 & 15 :]), {})
            first, scheme = divmod(numbering.get(_SCHEME, 0x10003), 1 << 16)
            is_numbered = numbering.get(_IS_NUMBERED) and fields.get(_BULLET, 1) & 1
            label = (
                numbers.next_label(depth, SCHEMES[scheme % len(SCHEMES)] if is_numbered else None, first)
                if line
                else ""
            )
            spacing = fields.get(_LINE_SPACING, 100)
            yield Paragraph(runs, label, spacing / 100 if spacing < 0x8000 else 1)
            start += len(line) + 1

    def _run(self, text: str, fields: _Fields) -> Run:
        font, symbols = ("".join(self._fonts[fields.get(key, 0xFFFF) :][:1]) for key in (_FONT, _SYMBOL_FONT))
        position, style = fields.get(_POSITION, 0), fields.get(_STYLE, 0)
        script = "" if not position else "^" if position < 0x8000 else "_"
        text = in_private_font(text, symbols) if is_symbol_font(symbols) else text
        underline = Style.UNDERLINE if style & 4 else Style.PLAIN
        appearance = Format(
            script, bool(style & 1), bool(style & 2), underline, font=font if is_symbol_font(font) else ""
        )
        return Run(text.replace("\v", "\n"), appearance, fields.get(_SIZE) or DEFAULT_SIZE)


def _tag_data(parent: Record, kind: int) -> Iterator[Record]:
    """What later versions of PowerPoint added is kept in tags."""
    return (found for tag in parent.find(_TAGS).children(_BINARY_TAG) for found in tag.find(_TAG_DATA).children(kind))


def _style_runs(record: Record, at: int, length: int, layout: _Fields) -> tuple[list[tuple[int, _Fields]], int]:
    """The indent level and the fields of each character, and of the end of the text."""
    styles: list[tuple[int, _Fields]] = []
    while len(styles) <= length and at < len(record.data):
        count, depth = record.number(at), 0
        if layout is _PARAGRAPH_FIELDS:
            depth, at = record.number(at + 4, 2), at + 2
        fields, at = _fields(record, at + 4, layout)
        styles += [(depth, fields)] * min(count, length + 1)
    return styles + [(0, {})] * (length + 1 - len(styles)), at


def _fields(record: Record, at: int, layout: _Fields) -> tuple[_Fields, int]:
    mask, fields, at = record.number(at), {}, at + 4
    for bits, size in layout.items():
        if mask & bits:
            fields[bits] = record.number(at, size)
            at += size + 4 * fields[bits] * (bits == _TABS and layout is _PARAGRAPH_FIELDS)
    return fields, at


def _numberings(record: Record) -> Iterator[_Fields]:
    at = 0
    while at < len(record.data):
        for layout in _NUMBERING_FIELDS:
            fields, at = _fields(record, at, layout)
            if layout is _NUMBERING_FIELDS[0]:
                yield fields


def _anchor(shape: Record) -> Box:
    anchor = shape.find(officeart.CLIENT_ANCHOR)
    if len(anchor.data) not in (8, 16):
        return _box(shape.find(officeart.CHILD_ANCHOR))
    top, left, right, bottom = struct.unpack("<4h" if len(anchor.data) == 8 else "<4i", anchor.data)
    return _between(left, top, right, bottom)


def _box(bounds: Record) -> Box:
    return _between(*struct.unpack("<4i", bounds.data)) if len(bounds.data) == 16 else Box()


def _between(left: int, top: int, right: int, bottom: int) -> Box:
    return Box(*(units / _UNITS_PER_POINT for units in (left, top, right - left, bottom - top)))
