"""Rows as an Excel workbook, in which text stays text and no value changes."""

import math
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, BinaryIO

from xlsxwriter import Workbook

from kesou.messages import Message
from kesou.storage.errors import KesouError

SHEET_ROWS = 1_048_575  # below the header
SHEET_COLUMNS = 16_384
CELL_UNITS = 32_767  # of UTF-16
EXACT_NUMBERS = 10**15  # Excel keeps 15 digits
FIRST_DAY = date(1900, 3, 1)  # Excel counts a 29 February before it
_OTHER_FORMATS = Message("Export it as .csv or .parquet.")


def write_workbook(stream: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> int:
    """Returns the number of rows. Text that is too long for a cell continues on a second sheet."""
    if len(header) > SHEET_COLUMNS:
        raise KesouError(Message("A sheet holds {0:,} columns, and this has more. {1}", SHEET_COLUMNS, _OTHER_FORMATS))
    with Workbook(stream, {"constant_memory": True, "use_zip64": True}) as workbook:
        data = _Sheet(workbook, "data", header, rows)
        if data.rests:
            _Sheet(workbook, "continued", ("row", "column", "text"), data.rests)
    return data.rows


class _Sheet:
    def __init__(self, workbook: Any, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self.rows = 0
        self.rests: list[tuple[int, str, str]] = []
        self._header, self._sheet = header, workbook.add_worksheet(name)
        self._day, self._time = (workbook.add_format({"num_format": f"yyyy-mm-dd{end}"}) for end in ("", " hh:mm:ss"))
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_column(0, len(header) - 1, 20)
        self._write(header)
        for self.rows, row in enumerate(rows, 1):
            if self.rows > SHEET_ROWS:
                raise KesouError(
                    Message("A sheet holds {0:,} rows, and this has more. {1}", SHEET_ROWS, _OTHER_FORMATS)
                )
            self._write(row)

    def _write(self, row: Sequence[object]) -> None:
        for column, value in enumerate(row):
            if value is not None and not self._write_typed(column, value):
                text, *rest = _pieces(str(value))
                self.rests += [(self.rows + 1, self._header[column], piece) for piece in rest]
                # XlsxWriter would take such a string for its own markup, and write it unescaped.
                if text.startswith("<r>") and text.endswith("</r>"):
                    self._sheet.write_rich_string(self.rows, column, text[0], text[1], text[2:])
                else:
                    self._sheet.write_string(self.rows, column, text)

    def _write_typed(self, column: int, value: object) -> bool:
        """False if Excel has no type that holds it exactly."""
        is_exact = isinstance(value, int | Decimal) and -EXACT_NUMBERS < value < EXACT_NUMBERS
        if isinstance(value, bool):
            self._sheet.write_boolean(self.rows, column, value)
        elif is_exact or (isinstance(value, float) and math.isfinite(value)):
            self._sheet.write_number(self.rows, column, value)
        elif isinstance(value, datetime) and value.date() >= FIRST_DAY:
            moment = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            self._sheet.write_datetime(self.rows, column, moment, self._time)
        elif type(value) is date and value >= FIRST_DAY:
            self._sheet.write_datetime(self.rows, column, value, self._day)
        else:
            return False
        return True


def _pieces(text: str) -> list[str]:
    size = CELL_UNITS if len(text.encode("utf-16-le")) == 2 * len(text) else CELL_UNITS // 2
    return [text[start : start + size] for start in range(0, len(text) or 1, size)]
