"""Writing rows as an Excel workbook (ECMA-376, SpreadsheetML).

XlsxWriter and zipfile spend most of an export on each cell's Python calls and on zlib. Plain rows need little of the
format, so its XML is written here, and compressed by ISA-L.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from stat import S_IFREG
from typing import Any, BinaryIO

from isal import isal_zlib
from stream_zip import ZIP_32, ZipOverflowError, stream_zip

from kesou.batching import batched_by_size
from kesou.storage.errors import KesouError

SHEET_ROWS = 1_048_575  # below the header
SHEET_COLUMNS = 16_384
CELL_UNITS = 32_767  # of UTF-16
EXACT_NUMBERS = 10**15  # Excel keeps 15 digits
CHUNK_CHARACTERS = 1_000_000

_EPOCH = datetime(1899, 12, 30)
_FIRST_DAY = 61  # 1 March 1900. Excel counts a 29 February before it.
# XML cannot hold these, so the format spells them as _x0001_; and text that looks so is escaped in turn.
_CONTROLS = bytes(code for code in range(32) if chr(code) not in "\t\n")
_NEEDS_ESCAPE = re.compile(f"[{_CONTROLS.decode()}\ufffe\uffff]|_(?=x[0-9A-Fa-f]{{4}}_)")
_LOOKS_ESCAPED = re.compile(rb"_x[0-9A-Fa-f]{4}_")

_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_PROLOG = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SHEET_START = (
    f'{_PROLOG}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
    '<sheetFormatPr defaultColWidth="20" defaultRowHeight="15"/><sheetData>'
)
# Style 1 is a date's, and style 2 a time's.
_STYLES = (
    f'<styleSheet xmlns="{_MAIN}"><numFmts count="2"><numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd"/>'
    '<numFmt numFmtId="165" formatCode="yyyy\\-mm\\-dd\\ hh:mm:ss"/></numFmts>'
    '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>'
    '</fills><borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs><cellXfs count="3">'
    '<xf numFmtId="0"/><xf numFmtId="164" applyNumberFormat="1"/><xf numFmtId="165" applyNumberFormat="1"/></cellXfs>'
    "</styleSheet>"
)


def write_workbook(stream: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> int:
    """Returns the number of rows. Text that is too long for a cell continues on a second sheet."""
    if len(header) > SHEET_COLUMNS:
        raise KesouError(f"A sheet holds {SHEET_COLUMNS:,} columns, and this has more. Export it as .csv or .parquet.")
    data = _Sheet(header)

    def parts() -> Iterator[tuple[str, Iterable[bytes]]]:
        yield "xl/worksheets/sheet1.xml", _read_ahead(data.xml(rows))
        if data.rests:
            yield "xl/worksheets/sheet2.xml", _Sheet(("row", "column", "text")).xml(data.rests)
        for name, xml in _package(["data", "continued"] if data.rests else ["data"]).items():
            yield name, [(_PROLOG + xml).encode()]

    members = ((name, datetime.now(), S_IFREG | 0o644, ZIP_32, chunks) for name, chunks in parts())
    try:
        stream.writelines(stream_zip(members, 1 << 20, _deflater, extended_timestamps=False))
    except ZipOverflowError:
        raise KesouError("A sheet holds 4 GB of text, and this has more. Export it as .csv or .parquet.") from None
    return data.rows


def _deflater() -> Any:
    return isal_zlib.compressobj(1, wbits=-isal_zlib.MAX_WBITS)


class _Sheet:
    def __init__(self, header: Sequence[str]) -> None:
        self._header, self._letters = header, list(map(_column_letters, range(len(header))))
        self.rows = 0
        self.rests: list[tuple[int, str, str]] = []

    def xml(self, rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
        yield _encoded(_SHEET_START + self._row(1, self._header))
        for batch in batched_by_size(self._body(rows), len, CHUNK_CHARACTERS):
            yield _encoded("".join(batch))
        yield b"</sheetData></worksheet>"

    def _body(self, rows: Iterable[Sequence[object]]) -> Iterator[str]:
        for row in rows:
            self.rows += 1
            if self.rows > SHEET_ROWS:
                raise KesouError(
                    f"A sheet holds {SHEET_ROWS:,} rows, and this has more. Export it as .csv or .parquet."
                )
            yield self._row(self.rows + 1, row)

    def _row(self, number: int, row: Sequence[object]) -> str:
        cells = [f'<row r="{number}">']
        for letters, name, value in zip(self._letters, self._header, row, strict=True):
            if value is None:
                continue
            if not isinstance(value, str) and (typed := _typed(value)):
                cells.append(f'<c r="{letters}{number}"{typed}</v></c>')
                continue
            if len(text := str(value)) > CELL_UNITS // 2:
                text, *rest = _pieces(text)
                self.rests += [(number, name, piece) for piece in rest]
            text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
            cells.append(f'<c r="{letters}{number}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>')
        return "".join(cells) + "</row>"


def _read_ahead(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The next chunk is made while this one is compressed."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, chunks, b"")
        while chunk := coming.result():
            coming = pool.submit(next, chunks, b"")
            yield chunk


def _typed(value: object) -> str | None:
    """A cell's attributes and value, if Excel has a type that holds it exactly."""
    if isinstance(value, bool):
        return f' t="b"><v>{value:d}'
    if isinstance(value, float):
        return f"><v>{value}" if math.isfinite(value) else None
    if isinstance(value, int | Decimal):
        return f"><v>{value}" if -EXACT_NUMBERS < value < EXACT_NUMBERS else None
    if isinstance(value, datetime):
        days = ((value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value) - _EPOCH) / timedelta(1)
        return f' s="2"><v>{days}' if days >= _FIRST_DAY else None
    if isinstance(value, date) and (days := (value - _EPOCH.date()).days) >= _FIRST_DAY:
        return f' s="1"><v>{days}'
    return None


def _pieces(text: str) -> list[str]:
    size = CELL_UNITS if len(text.encode("utf-16-le")) == 2 * len(text) else CELL_UNITS // 2
    return [text[start : start + size] for start in range(0, len(text), size)]


def _encoded(xml: str) -> bytes:
    """Few texts need an escape, and bytes are searched for one much faster than text is."""
    data = xml.encode()
    is_plain = len(data.translate(None, _CONTROLS)) == len(data) and not ("\ufffe" in xml or "\uffff" in xml)
    if is_plain and not _LOOKS_ESCAPED.search(data):
        return data
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", xml).encode()


def _column_letters(column: int) -> str:
    return (_column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _package(sheets: Sequence[str]) -> dict[str, str]:
    """The parts beside the sheets."""
    parts = {f"worksheets/sheet{n}.xml": "worksheet" for n in range(1, len(sheets) + 1)} | {"styles.xml": "styles"}
    types = "".join(
        f'<Override PartName="/xl/{name}" ContentType="{_TYPE}.{kind}+xml"/>'
        for name, kind in (parts | {"workbook.xml": "sheet.main"}).items()
    )
    listed = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="rId{n}"/>' for n, name in enumerate(sheets, 1))
    return {
        "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types"><Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        "_rels/.rels": _relationships({"xl/workbook.xml": "officeDocument"}),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}"><bookViews><workbookView/></bookViews>'
        f"<sheets>{listed}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": _relationships(parts),
        "xl/styles.xml": _STYLES,
    }


def _relationships(targets: dict[str, str]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{n}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for n, (target, kind) in enumerate(targets.items(), 1)
    )
    return f'<Relationships xmlns="{_PACKAGE}/relationships">{listed}</Relationships>'
