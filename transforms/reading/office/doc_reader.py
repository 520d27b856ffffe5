"""The text of a Word 97 file, with its tables, notes, text boxes, pictures and objects: [MS-DOC]."""

import re
import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from kesou.transforms.reading.office import officeart, word_figures
from kesou.transforms.reading.office.composer import DAMAGE, UNSIZED, Composer, Frame
from kesou.transforms.reading.office.compound_file import Storage
from kesou.transforms.reading.office.doc_structures import Characters, Story, Table, WordFile
from kesou.transforms.reading.office.metafiles import commented_equation
from kesou.transforms.reading.office.numbering import Lists, format_number, note_mark
from kesou.transforms.reading.office.officeart import PictureStore, Properties, Record
from kesou.transforms.reading.office.table_paragraphs import Tables

_PICTURE, _NOTE, _COMMENT, _CELL_END, _ANCHOR, _FIELD, _FIELD_RESULT, _FIELD_END = "\x01\x02\x05\x07\x08\x13\x14\x15"
_PARAGRAPH_END = re.compile("[\r\x07\x0c]")
_FIELD_CODE = re.compile("\x13[^\x13-\x15]*")
_PIECES = re.compile("[\x01\x02\x05\x08\x13-\x15]|[^\x01\x02\x05\x08\x13-\x15]+")
# The rest of a paragraph, and the paragraphs after it that have only spaces and floating shapes.
_ROOM = re.compile(r"[^\r\x07]*(?:\r[\x08 \t\u3000]*(?=\r))*")
_CHARACTERS = str.maketrans("\x0b\x0e\x1e", "\n\n-")
_NOTES = (
    (Story.FOOTNOTES, Table.FOOTNOTE_MARKS, Table.FOOTNOTES, 2, "decimal"),
    (Story.ENDNOTES, Table.ENDNOTE_MARKS, Table.ENDNOTES, 2, "lowerRoman"),
    (Story.COMMENTS, Table.COMMENT_MARKS, Table.COMMENTS, 30, "none"),
)
_NAMED_PICTURE, _FROM_PARAGRAPH = 0x66, 2


class _Anchor(NamedTuple):
    number: int
    shape: int
    size: word_figures.Size
    drop: float


class _Note(NamedTuple):
    mark: str
    text: range


def read_doc(storage: Storage, composer: Composer, body: bytes = b"") -> None:
    """An embedded document has no bytes of its own, so its figures cannot be drawn."""
    _Reader(storage, composer, body).read()


class _Reader:
    def __init__(self, storage: Storage, composer: Composer, body: bytes) -> None:
        self._file = file = WordFile(storage)
        self._composer, self._objects = composer, storage.storage("ObjectPool")
        self._lists = Lists({})
        with suppress(*DAMAGE):
            self._lists = Lists(file.list_uses())
        self._notes = dict(self._read_notes())
        boxes = file.story(Story.TEXT_BOXES)
        # The last entry stands for no box.
        self._text_boxes = dict(enumerate((boxes[a:b] for a, b, _ in file.places(Table.TEXT_BOXES, 22)[:-1]), 1))
        anchors = ((at, *struct.unpack_from("<I4iH", entry)) for at, _, entry in file.places(Table.ANCHORS, 26))
        self._anchors = {
            at: _Anchor(number, shape, ((right - left) / 20, (bottom - top) / 20), _drop(top, flags))
            for number, (at, shape, left, top, right, bottom, flags) in enumerate(anchors)
        }
        self._figures = word_figures.OldFigures(body, [anchor.size for anchor in self._anchors.values()])
        drawings = file.table(Table.DRAWINGS)
        group = officeart.record_at(drawings, 0)
        self._store = PictureStore(group, file.stream)
        self._store.keep_bitmaps(composer)
        self._shapes = dict(_top_shapes(drawings, 8 + len(group.data)))
        self._object: tuple[int, str] | None = None  # the storage and the program of the field's object

    def read(self) -> None:
        self._write_story(self._file.story(Story.MAIN))
        # With headers and hidden and deleted text. The addresses in fields may have any digits.
        self._composer.keep_unshown(_PARAGRAPH_END.sub("\n", _FIELD_CODE.sub("", self._file.text)))

    def _read_notes(self) -> Iterator[tuple[int, _Note]]:
        for story, marks, texts, entry_bytes, number_format in _NOTES:
            whole, number = self._file.story(story), 0
            places = zip(self._file.places(marks, entry_bytes), self._file.places(texts, 0), strict=False)
            for (at, _, _), (start, end, _) in places:
                number += (is_numbered := self._file.text.startswith(_NOTE, at))
                mark = note_mark(format_number(number, number_format)) if is_numbered else ""
                yield at, _Note(mark, whole[start:end])

    def _write_story(self, story: range) -> None:
        file, composer = self._file, self._composer
        tables, start = Tables(composer), story.start
        while start < min(story.stop, len(file.text)):
            found = _PARAGRAPH_END.search(file.text, start, story.stop)
            end = found.start() if found else min(story.stop, len(file.text))
            mark = file.paragraph(file.paragraph_runs.at(end)[1])
            ends_cell = mark.ends_cell or file.text.startswith(_CELL_END, end)
            if mark.ends_row:
                tables.end_row(mark.table_depth, mark.merges)
            else:
                tables.enter(mark.table_depth)
                self._write_characters(start, end, mark.style)
                # A paragraph whose mark is deleted or hidden runs on into the next one.
                if ends_cell or not file.characters(mark.style, file.character_runs.at(end)[1]).format.hidden:
                    is_page_break = start == end and file.text.startswith("\f", end)
                    label = "" if is_page_break else self._lists.next_label(mark.list_use, mark.list_depth)
                    composer.end_paragraph(label, mark.layout)
                if ends_cell:
                    tables.end_cell()
            start = end + 1
        tables.enter(0)

    def _write_characters(self, at: int, end: int, style: int) -> None:
        file, composer = self._file, self._composer
        while at < end:
            run_end, modifiers = file.character_runs.at(at)
            characters = file.characters(style, modifiers)
            if at in self._notes and not characters.format.hidden:
                self._write_note(self._notes.pop(at))
            for piece in _PIECES.findall(file.text, at, min(run_end, end)):
                if piece == _FIELD:
                    composer.begin_field()
                elif piece == _FIELD_RESULT:
                    # Only an object's field names a storage here. Its type, EMBED, may be in any language.
                    program = "".join(composer.field_code().split()[1:2])
                    self._object = (characters.data_place, program) if characters.data_place else None
                    composer.begin_field_result()
                elif piece == _FIELD_END:
                    self._object = None
                    composer.end_field()
                elif not characters.format.hidden:
                    self._write_piece(piece, at, characters)
                at += len(piece)

    def _write_piece(self, piece: str, at: int, characters: Characters) -> None:
        if piece == _PICTURE:
            self._write_inline_picture(characters.data_place)
        elif piece == _ANCHOR:
            self._object = None
            self._write_floating(at)
        elif piece in (_NOTE, _COMMENT):
            if at in self._notes:
                self._write_note(self._notes.pop(at))
        elif characters.symbol:
            self._composer.write_symbol(characters.symbol * len(piece), characters.format)
        else:
            self._composer.write(piece.translate(_CHARACTERS), characters.format)

    def _write_floating(self, at: int) -> None:
        """A shape, with the others that make one figure with it."""
        if not (first := self._anchors.get(at)) or first.shape not in self._shapes:
            return
        room = _ROOM.match(self._file.text, at)
        near = (self._anchors.get(place) for place in range(at, room.end() if room else at))
        members = [each for each in near if each and each.shape in self._shapes and word_figures.may_be_part(each.size)]
        shapes = [self._shapes[each.shape] for each in members]
        parts = Counter(kind for shape in shapes for kind in _parts(shape))
        if first not in members or not word_figures.is_figure(parts, [each.size for each in members]):
            self._write_shape(self._shapes.pop(first.shape), Frame(*first.size, drop=first.drop))
            return
        with self._composer.story() as blocks:
            for each in members:
                self._write_shape(self._shapes.pop(each.shape, officeart.MISSING))
        draw = partial(self._figures.picture, len(self._figures.figures))
        self._figures.figures.append([each.number for each in members])
        self._composer.add_figure(
            b"".join(shape.data for shape in shapes) + repr([each.size for each in members]).encode(), draw, blocks
        )

    def _write_note(self, note: _Note) -> None:
        self._composer.write(note.mark)
        with self._composer.aside():
            self._composer.write(note.mark)
            self._write_story(note.text)

    def _write_inline_picture(self, at: int | None) -> None:
        shape, picture_record, frame = officeart.MISSING, officeart.MISSING, UNSIZED
        with suppress(*DAMAGE):
            if at is not None:
                size, start, kind, *sizes = struct.unpack_from("<IHH20x4H4h", self._file.data, at)
                data, frame = memoryview(self._file.data)[at + start : at + size], _inline_frame(*sizes)
                records = officeart.records(data[1 + data[0] :] if kind == _NAMED_PICTURE else data)
                shape, picture_record = next(records, shape), next(records, picture_record)
        picture = officeart.picture_in(picture_record)
        if not self._object:
            Properties(shape).write(picture, frame, self._composer)
        elif (tex := commented_equation(picture)) is not None:
            # WPS may give several objects one storage. Word shows their pictures, so those come first.
            self._composer.write_formula(tex)
        else:
            number, program = self._object
            self._composer.add_object(self._storage(number) or b"", program, lambda: picture, frame)

    def _storage(self, number: int) -> Storage | None:
        return self._objects.storage(f"_{(number ^ 2**31) - 2**31}") if self._objects else None

    def _write_shape(self, shape: Record, frame: Frame = UNSIZED) -> None:
        composer = self._composer
        if shape.kind == officeart.GROUP:
            with composer.aside():
                for member in shape.children():
                    self._write_shape(member)
                    composer.end_paragraph()
            return
        properties = Properties(shape)
        if properties.is_hidden:
            return
        picture = self._store.picture(properties.picture_number)
        if storage := self._storage(properties.numbers.get(officeart.OBJECT_ID, 0)):
            composer.add_object(storage, "", lambda: picture, frame)
            return
        properties.write(picture, frame, composer)
        # Linked boxes share one story.
        if text := self._text_boxes.pop(properties.numbers.get(officeart.TEXT_ID, 0) >> 16, None):
            with composer.aside():
                self._write_story(text)


def _drop(top: int, flags: int) -> float:
    return top / 20 if flags >> 3 & 3 == _FROM_PARAGRAPH else 0


def _parts(shape: Record) -> Iterator[word_figures.Kind]:
    if shape.kind == officeart.GROUP:
        # The first shape stands for the group itself.
        yield from (kind for member in list(shape.children())[1:] for kind in _parts(member))
    elif not (properties := Properties(shape)).is_hidden:
        is_label = officeart.TEXT_ID in properties.numbers or properties.is_word_art
        yield "picture" if properties.picture_number else "label" if is_label else "stroke"


def _inline_frame(
    width: int, height: int, across: int, down: int, left: int, top: int, right: int, bottom: int
) -> Frame:
    """From its size and its crop in twips, and its scale in thousandths."""
    return Frame((width - left - right) * across / 20_000, (height - top - bottom) * down / 20_000, is_inline=True)


def _top_shapes(drawings: bytes, at: int) -> Iterator[tuple[int, Record]]:
    """The shapes and groups that an anchor can name. Each drawing follows a byte that tells whose it is."""
    while at < len(drawings):
        drawing = officeart.record_at(drawings, at + 1)
        at += 9 + len(drawing.data)
        for shape in drawing.find(officeart.GROUP).children():
            yield Properties(shape.find(officeart.SHAPE) if shape.kind == officeart.GROUP else shape).shape_id, shape
