"""Excel files. anydoc gives the cells as their number formats show them; the drawings are read here."""

import html
import io
import re
import struct
import zipfile
from collections.abc import Iterator

import anydoc
from lxml.etree import _Element as Element
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from kesou.transforms.reading.blocks import Block
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.formulas import script
from kesou.transforms.reading.office import officeart
from kesou.transforms.reading.office.composer import Composer
from kesou.transforms.reading.office.compound_file import Storage
from kesou.transforms.reading.office.package import (
    Package,
    Part,
    attribute,
    child,
    children,
    descendants,
    integer,
    reference,
)
from kesou.transforms.reading.office.pptx_reader import DrawingReader
from kesou.transforms.reading.office.slides import write_shape
from kesou.transforms.reading.office.unshown import keep_all_cells, keep_unshown_parts

MAX_COLUMNS = 256

_STRINGS = "xl/sharedStrings.xml"
_SCRIPTED_RUN = re.compile(r'(vertAlign val="su(per|b)script"(?:(?!</r>).){0,2000}?<t(?: [^>]*)?>)([^<]+)', re.S)
_DRAWING_GROUP, _CONTINUE, _TEXT_OBJECT, _BEGINNING, _END = 0xEB, 0x3C, 0x1B6, 0x809, 0x0A

_Rows = list[list[str]]


def read_xlsx(body: bytes, composer: Composer) -> None:
    package = Package(body)
    workbook = package.main("xl/workbook.xml")
    sheets = list(children(child(workbook.xml(), "sheets"), "sheet"))
    tables = _cells(_with_scripts(body, package))
    keep_all_cells(body, composer)
    keep_unshown_parts(package, composer)
    for composer.page, sheet in enumerate(sheets, 1):
        if sheet.get("state", "visible") == "visible":
            _write_sheet(sheet.get("name", ""), tables, composer)
            if part := workbook.follow(reference(sheet)):
                _write_drawings(part, composer)


def read_xls(body: bytes, storage: Storage, composer: Composer) -> None:
    try:
        sheets = CalamineWorkbook.from_filelike(io.BytesIO(body)).sheets_metadata
    except CalamineError:
        # anydoc names the cause.
        sheets = []
    tables = _cells(body)
    keep_all_cells(body, composer)
    names: list[str | None] = [sheet.name for sheet in sheets] or list(tables)
    hidden = {sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible}
    drawing_group, texts = _xls_drawings(storage.stream("Workbook"))
    for composer.page, name in enumerate(names, 1):
        if name not in hidden:
            _write_sheet(name, tables, composer)
            composer.write("\n".join(texts.get(composer.page, ())))
            composer.end_paragraph()
    # Which sheet shows a picture is not read.
    composer.page = None
    store = officeart.PictureStore(officeart.record_at(drawing_group, 0), b"")
    for number in range(1, len(store) + 1):
        if picture := store.picture(number):
            composer.add_picture(picture)
            composer.end_paragraph()


def read_spreadsheet_2003(root: Element, composer: Composer) -> None:
    """Excel 2003 XML, which school systems export under the name .xls."""
    for composer.page, sheet in enumerate(children(root, "Worksheet"), 1):
        for row in descendants(sheet, "Row"):
            cells: list[str] = []
            for cell in children(row, "Cell"):
                cells += [""] * (min(integer(attribute(cell, "Index")), MAX_COLUMNS) - 1 - len(cells))
                cells.append("".join(text for data in children(cell, "Data") for text in data.itertext()))
            composer.add_text_row(cells)


def _cells(body: bytes) -> dict[str | None, _Rows]:
    """By the name of their sheet, which anydoc gives only if several are shown."""
    try:
        model = anydoc.to_document(body)
    except anydoc.EncryptedError:
        raise UnreadableError("encrypted") from None
    except anydoc.ResourceLimitError:
        raise UnreadableError("too large or too deeply nested") from None
    except anydoc.ConvertError:
        raise UnreadableError("corrupt") from None
    tables: dict[str | None, _Rows] = {}
    name = None
    for block in model.blocks:
        if block.table is None:
            name = _text([block])
        else:
            rows = ([_text(slot.cell.blocks) if slot.cell else "" for slot in row] for row in block.table.grid)
            tables.setdefault(name, []).extend(rows)
    return tables


def _text(blocks: list[anydoc.Block]) -> str:
    return " ".join("".join(_run_texts(block.content or [])) for block in blocks)


def _run_texts(runs: list[anydoc.Inline]) -> Iterator[str]:
    for run in runs:
        yield from _run_texts(run.content) if run.content else [run.text or " "]


def _write_sheet(name: str | None, tables: dict[str | None, _Rows], composer: Composer) -> None:
    if name in tables and name:
        composer.add_blocks([Block(name, "heading", composer.page)])
    for row in tables.pop(name, None) or tables.pop(None, []):
        composer.add_text_row(row)


def _write_drawings(sheet: Part, composer: Composer) -> None:
    for drawing in sheet.related("drawing"):
        reader = DrawingReader(drawing, composer, {})
        for anchor in children(drawing.xml(), "*"):
            for shape in reader.shapes(anchor):
                write_shape(shape, composer)
    for embedded in sheet.related("oleObject"):
        composer.add_object(embedded.read(), "", bytes)
        composer.end_paragraph()
    for comment in descendants(sheet.related_xml("comments"), "comment"):
        composer.write("".join(text.text or "" for text in descendants(comment, "t")))
        composer.end_paragraph()


def _with_scripts(body: bytes, package: Package) -> bytes:
    """anydoc drops the raising of text, which turns 10³ into 103, so ^ and _ are written into the strings first."""

    def marked(run: re.Match[str]) -> str:
        return run[1] + html.escape(script("_" if run[2] == "b" else "^", html.unescape(run[3])) or " ")

    strings, count = _SCRIPTED_RUN.subn(marked, package.read(_STRINGS).decode(errors="replace"))
    if not count:
        return body
    with zipfile.ZipFile(io.BytesIO(body)) as original, zipfile.ZipFile(copy := io.BytesIO(), "w") as writer:
        for name in dict.fromkeys(original.namelist()):
            writer.writestr(name, strings if name == _STRINGS else b"" if "/media/" in name else package.read(name))
    return copy.getvalue()


def _xls_drawings(stream: bytes) -> tuple[bytes, dict[int, list[str]]]:
    """The records that hold the pictures, and each sheet's text boxes and comments: [MS-XLS]."""
    group, texts = [], dict[int, list[str]]()
    at = sheet = last = characters = depth = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        data = stream[at + 4 : (at := at + 4 + size)]
        last = last if kind == _CONTINUE else kind
        if last == _DRAWING_GROUP:
            group.append(data)
        elif kind == _TEXT_OBJECT:
            characters = int.from_bytes(data[10:12], "little")
            texts.setdefault(sheet, []).append("")
        elif last == _TEXT_OBJECT and characters > 0 and data:
            text = data[1:].decode("utf-16-le" if data[0] & 1 else "latin-1", "replace")[:characters]
            texts[sheet][-1] += text
            characters -= len(text)
        elif kind in (_BEGINNING, _END):
            # A chart's records stand inside its sheet's.
            depth += 1 if kind == _BEGINNING else -1
            sheet += not depth
    return b"".join(group), texts
