"""Printing crawled text so that it stays text."""

import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from kesou.messages import Message, as_plain_text, localised

# Control characters could drive the terminal, and the bidirectional ones reorder what it shows.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def printable(text: str) -> str:
    return _CONTROLS.sub(" ", localised(text))


def print_line(text: str) -> None:
    print(printable(text))


def print_paragraph(text: str) -> None:
    print(f"\n{printable(text)}")


def headings(*names: str) -> list[str]:
    return [Message(name) for name in names]


@contextmanager
def printable_lines() -> Iterator[TextIO]:
    """Standard output for many lines: exact into a file or pipe, and without control characters on a terminal."""
    if not sys.stdout.isatty():
        yield sys.stdout
        return
    text = io.StringIO()
    yield text
    print("\n".join(map(printable, text.getvalue().splitlines())))


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 100_000 else f"{size / 1000:.0f} kB"


def print_json(value: object) -> None:
    import msgspec

    print(msgspec.json.encode(value, enc_hook=as_plain_text).decode())


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    from rich.cells import cell_len

    cells = [list(map(localised, header)), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["─" * width for width in widths])
    lines = ("  ".join(c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True)).rstrip() for row in cells)
    heading = [f"\n{printable(title)}"] if title else []
    print("\n".join([*heading, *map(printable, lines)]))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
    return "" if value is None else printable(str(value))
