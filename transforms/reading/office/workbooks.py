"""Excel files. anydoc gives the cells as their number formats show them; the drawings are read here."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache

import anydoc
from lxml import etree
from lxml.etree import _Element as Element
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import Block, Cell, Inlines
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.office import officeart, xls_records
from kesou.transforms.reading.office.cell_formats import END, LOWERED, RAISED, DateFormats, cell_content
from kesou.transforms.reading.office.composer import DAMAGE, Composer
from kesou.transforms.reading.office.compound_file import Storage, with_one_stream
from kesou.transforms.reading.office.package import (
    Package,
    Part,
    attribute,
    child,
    children,
    descendants,
    integer,
    name_of,
    reference,
    value,
)
from kesou.transforms.reading.office.pptx_reader import DrawingReader
from kesou.transforms.reading.office.slides import write_shape
from kesou.transforms.reading.office.unshown import keep_all_cells, keep_unshown_parts

MAX_COLUMNS = 256

_SCRIPTS: dict[str | None, str] = {"superscript": RAISED, "subscript": LOWERED}

_EMPTY = Cell()

_Rows = list[list[Cell]]


def read_xlsx(body: bytes, composer: Composer) -> None:
    package = Package(body)
    workbook = package.main("xl/workbook.xml")
    sheets = list(children(child(workbook.xml(), "sheets"), "sheet"))
    tables = _cells(*_with_formats_spelled(body, workbook))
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
    stream, spelled, dates = storage.stream("Workbook"), body, DateFormats({}, set(), False)
    with suppress(*DAMAGE):
        changed, dates = xls_records.with_formats_spelled(stream)
        spelled = with_one_stream("Workbook", changed) if changed else body
    tables = _cells(spelled, dates)
    keep_all_cells(body, composer)
    names: list[str | None] = [sheet.name for sheet in sheets] or list(tables)
    hidden = {sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible}
    drawing_group, texts = xls_records.drawings(stream)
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
            cells: list[Cell] = []
            for cell in children(row, "Cell"):
                cells += [Cell()] * (min(integer(attribute(cell, "Index")), MAX_COLUMNS) - 1 - len(cells))
                for script in cell.iter("{*}Sup", "{*}Sub"):
                    script.text = (RAISED if name_of(script) == "Sup" else LOWERED) + (script.text or "")
                    script.tail = END + (script.tail or "")
                for comment in children(cell, "Comment"):
                    composer.keep_unshown("".join(comment.itertext()))
                text = "".join(text for data in children(cell, "Data") for text in data.itertext())
                cells.append(Cell(cell_content(text)))
            if any(cell.content for cell in cells):
                composer.add_blocks([Block.of_cells(cells, composer.page)])


def _cells(body: bytes, dates: DateFormats) -> dict[str | None, _Rows]:
    """By the name of their sheet, which anydoc gives only if several are shown."""
    try:
        model = anydoc.to_document(body)
    except anydoc.EncryptedError:
        raise UnreadableError(Reason.ENCRYPTED) from None
    except anydoc.ResourceLimitError:
        raise UnreadableError(Reason.TOO_DEEP) from None
    except anydoc.ConvertError:
        raise UnreadableError(Reason.CORRUPT) from None
    tables: dict[str | None, _Rows] = {}
    name, content_of = None, lru_cache(4096)(lambda text: cell_content(dates.shown(text)))
    for block in model.blocks:
        if block.table is None:
            name = _text([block])
        else:
            rows = ([_cell(slot, at, content_of) for slot in row] for at, row in enumerate(block.table.grid))
            tables.setdefault(name, []).extend(rows)
    return tables


def _cell(slot: anydoc.CellSlot, row: int, content_of: Callable[[str], Inlines]) -> Cell:
    if (cell := slot.cell) is None:
        return Cell(columns=0) if slot.origin_row == row else Cell(rows=0)
    return Cell(content_of(_text(cell.blocks)), cell.col_span, cell.row_span)


def _text(blocks: list[anydoc.Block]) -> str:
    return " ".join(["".join(_run_texts(block.content or [])) for block in blocks])


def _run_texts(runs: list[anydoc.Inline]) -> Iterator[str]:
    for run in runs:
        yield from _run_texts(run.content) if run.content else [run.text or " "]


def _write_sheet(name: str | None, tables: dict[str | None, _Rows], composer: Composer) -> None:
    if name in tables and name:
        composer.add_blocks([Block(name, "heading", composer.page)])
    rows = tables.pop(name, None) or tables.pop(None, [])
    # An empty row that a merged cell reaches into is one of the rows that it counts.
    kept = (row for row in rows if any(cell.content or not cell.rows for cell in row))
    for row in kept:
        while row[-1] == _EMPTY:
            row.pop()
        composer.add_blocks([Block.of_cells(row, composer.page)])


def _write_drawings(sheet: Part, composer: Composer) -> None:
    for drawing in sheet.related("drawing"):
        reader = DrawingReader(drawing, composer)
        for anchor in children(drawing.xml(), "*"):
            for shape in reader.shapes(anchor):
                write_shape(shape, composer)
    for embedded in sheet.related("oleObject"):
        composer.add_object(embedded.read(), "", bytes)
        composer.end_paragraph()
    for comment in descendants(sheet.related_xml("comments"), "comment"):
        composer.write("".join(text.text or "" for text in descendants(comment, "t")))
        composer.end_paragraph()


def _with_formats_spelled(body: bytes, workbook: Part) -> tuple[bytes, DateFormats]:
    """The file as `cell_formats` describes it."""
    package, changed = workbook.package, {}
    style_part = next(workbook.related("styles"), Part(package, "xl/styles.xml"))
    styles = style_part.xml()
    stated = {integer(each.get("numFmtId")): each for each in children(child(styles, "numFmts"), "numFmt")}
    dates = DateFormats(
        {number: each.get("formatCode", "") for number, each in stated.items()},
        {integer(each.get("numFmtId")) for each in children(child(styles, "cellXfs"), "xf")},
        attribute(child(workbook.xml(), "workbookPr"), "date1904") in ("1", "true"),
    )
    if styles is not None and (stand_ins := dates.stand_ins()):
        tag = styles.tag.removesuffix("styleSheet") + "numFmt"
        if (formats := child(styles, "numFmts")) is None:
            styles.insert(0, formats := etree.Element(f"{tag}s"))
        for number, code in stand_ins.items():
            entry = stated[number] if number in stated else etree.SubElement(formats, tag, numFmtId=str(number))
            entry.set("formatCode", code)
        changed[style_part.name] = styles
    for part in (*workbook.related("sharedStrings"), *workbook.related("worksheet")):
        if b"vertAlign" in part.read() and (root := part.xml()) is not None:
            changed[part.name] = root
            for run in descendants(root, "r"):
                if (sign := _SCRIPTS.get(value(run, "rPr", "vertAlign"))) and (text := child(run, "t")) is not None:
                    text.text = f"{sign}{text.text or ''}{END}"
    return package.copy(changed, with_media=False) if changed else body, dates
