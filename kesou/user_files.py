"""Text and tables as Notepad, Excel and WPS save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from resiliparse.parse.encoding import bytes_to_str, detect_encoding

from kesou.messages import Message, system_words
from kesou.storage.errors import KesouError

SPREADSHEETS = (".xlsx", ".xls", ".et", ".ods")
HEADER_SEARCH_ROWS = 20
MAX_CELL_CHARACTERS = 10_000_000

_COMMON_CHARSETS = ("utf-8", "gb18030")
# An editor's default, which says nothing, since any bytes fit it.
_WESTERN_LABEL = re.compile(rb"""charset=["']?(?:iso-?8859|windows-125|cp125|latin|(?:us-)?ascii)""")
# Hidden files, Office's locks and temporary copies, shortcuts, and what Windows, macOS and a NAS keep for themselves.
_LITTER = re.compile(
    r"(?:\.|~\$).*|~.*\.tmp|.*\.(?:lnk|url)|thumbs\.db|desktop\.ini|__macosx"
    r"|\$recycle\.bin|recycle[rd]|[#@]recycle|network trash folder|[#@~]snapshots?|@(?:recently-|share)snap(?:shot)?"
    r"|@gmt-[\d.-]+|dfsrprivate|@eadir|@tmp|@__thumb|temporary items"
    r"|system volume information|found\.\d{3}|lost\+found",
    re.I | re.S,
)
_ACCENTED_WORD = re.compile("[A-Za-z][À-ÿ]|[À-ÿ][A-Za-z]|[0-9]°")
_END = "\uffff"

Row = tuple[int, list[str]]
Record = tuple[int, dict[str, str]]


def visible_files(folder: Path) -> list[Path]:
    """The files below a folder, without the hidden and lock files that systems and Office leave there."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(file for file in files if not any(map(is_litter, file.relative_to(folder).parts)))


def is_litter(name: str) -> bool:
    return _LITTER.fullmatch(name) is not None


def read_text(file: Path) -> str:
    try:
        body = file.read_bytes()
    except OSError as error:
        raise KesouError(Message("Cannot read {0}: {1}.", file, system_words(error))) from None
    # A settings file in GBK has too few Chinese characters for the detector, which then names a foreign charset.
    charset = charset_of(body)
    return re.sub("\r\n?", "\n", decode(body, charset if charset.startswith(("utf", "gb", "big5")) else "utf-8"))


def charset_of(data: bytes) -> str:
    has_fit_label = not _WESTERN_LABEL.search(data[:4096].lower())
    # The detector doubts a sample of a word or two, and believes the same words repeated.
    return str(detect_encoding(data * 8 if len(data) < 4096 else data, from_html_meta=has_fit_label))


def decode(data: bytes, charset: str | None = None) -> str:
    """Bytes of any page or file as text. A charset that they do not fit gives way."""
    return str(bytes_to_str(data, charset or charset_of(data), errors="replace", fallback_encodings=_COMMON_CHARSETS))


def decode_name(name: bytes) -> str:
    """A file's name in UTF-8 or GBK. A short one may fit both: 一模 in GBK is һģ in UTF-8."""
    text = decode(name, "utf-8")
    if not text.isascii() and max(text) < "\u0800" and not _ACCENTED_WORD.search(text):
        with suppress(UnicodeDecodeError):
            return name.decode("gb2312")
    return text


def read_lines(file: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a list, without blank lines and # comments. A missing file is an empty list."""
    if file.exists():
        for number, line in enumerate(read_text(file).split("\n"), 1):
            if (line := line.strip()) and not line.startswith("#"):
                yield number, line


def read_sheets(file: Path, separator: str = ",", indents: bool = False) -> dict[str, list[Row]]:
    """The numbered rows of each sheet of a workbook by its name, without the blank ones. A CSV file is one sheet."""
    sheets = _workbook_sheets(file) if file.suffix.lower() in SPREADSHEETS else [("", _csv_rows(file, separator))]
    strip = str.rstrip if indents else str.strip
    stripped = {name: [(number, list(map(strip, cells))) for number, cells in rows] for name, rows in sheets}
    return {name: [row for row in rows if any(row[1])] for name, rows in stripped.items()}


def read_table(
    file: Path,
    required: Mapping[str, Sequence[str]],
    optional: Mapping[str, Sequence[str]] | None = None,
    *,
    with_others: bool = False,
) -> list[Record]:
    """The numbered records under a table's header. Each column is given with its other names, the likeliest first."""
    columns = {**required, **(optional or {})}

    def records(rows: list[Row]) -> list[Record] | None:
        for start, (_, titles) in enumerate(rows[:HEADER_SEARCH_ROWS], 1):
            header, plain = [title if with_others else "" for title in titles], list(map(_plain_title, titles))
            for column, aliases in columns.items():
                if name := next((name for name in map(_plain_title, (column, *aliases)) if name in plain), None):
                    header[plain.index(name)] = column
            if set(required) <= set(header):
                # A header may be repeated, or merged with the row below it.
                first = header.index(next(iter(required)))
                body = (row for row in rows[start:] if row[1][first:][:1] != [titles[first]] and not _is_total(row))
                return [(number, _record(file, number, header, columns, cells)) for number, cells in body]
        return None

    # The separator is the one under which the header appears, and a sheet with no header holds notes.
    for separator in ",\t;":
        sheets = read_sheets(file, separator).values()
        if (tables := [table for table in map(records, sheets) if table is not None]) or not any(sheets):
            return [record for table in tables for record in table]
    raise KesouError(
        Message("{0}: no header row names the columns {1}. Add one above the data.", file, ", ".join(required))
    )


def _plain_title(title: str) -> str:
    """姓 名, *姓名 and 姓名（必填） are all 姓名."""
    return re.sub(r"[\s*]|[(（].*", "", title, flags=re.S).lower()


def _is_total(row: Row) -> bool:
    return _plain_title(next(filter(None, row[1]))).rstrip(":：") in ("合计", "总计")


def _record(
    file: Path, number: int, header: list[str], columns: Mapping[str, object], cells: list[str]
) -> dict[str, str]:
    if any(cells[len(header) :]):
        raise KesouError(
            Message('{0}, line {1}: more cells than the header has. Put text with a comma in "quotes".', file, number)
        )
    return dict.fromkeys(columns, "") | {name: cell for name, cell in zip(header, cells, strict=False) if name}


def _csv_rows(file: Path, separator: str) -> Iterator[Row]:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    # A quote that is never closed would swallow the rows after it, this last one too.
    reader = csv.reader(io.StringIO(f"{read_text(file)}\n{_END}"), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                raise csv.Error(Message('a " opens a cell and never closes'))
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise KesouError(Message("{0}, line {1}: {2}.", file, start, error)) from None


def _workbook_sheets(file: Path) -> Iterator[tuple[str, Iterable[Row]]]:
    from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

    def text(cell: object) -> str:
        return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)

    try:
        with file.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
            rows = [list(map(text, cells)) for cells in sheet.to_python(skip_empty_area=False)]
            # A cell that is merged downwards, such as a group beside its teachers, holds for each of their rows.
            with suppress(MergedCellsNotSupported):
                for (top, column), (bottom, _) in sheet.merged_cell_ranges:
                    for cells in filter(any, rows[top + 1 : bottom + 1]):
                        cells[column : column + 1] = rows[top][column : column + 1]
            yield name, enumerate(rows, 1)
    except (CalamineError, OSError) as error:
        raise KesouError(
            Message("{0} is not a readable workbook ({1}). Save it again as .xlsx or .csv.", file, error)
        ) from None
