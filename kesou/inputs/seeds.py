"""The seeds: where a crawl starts."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from kesou.messages import Message
from kesou.storage.atomic import write_atomically
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace
from kesou.user_files import Row, read_lines, read_sheets, read_text

_HOST = r"localhost|\[[\da-f:]+\]|\d{1,3}(?:\.\d{1,3}){3}|(?:[\w-]+\.)+(?:[a-z][a-z\d-]+|中国|公司|网络)"
_ADDRESS = re.compile(rf"(?i)https?://[^\s/]\S*|(?:{_HOST})(?::\d+)?(?:[/?#]\S*)?")
_ATTEMPT = re.compile(r"(?i)^(?:[a-z]+:/|https?\b|www\b)")
_NARROW = str.maketrans("：／．？＝＆", ":/.?=&")
# A comma or semicolon may be part of a URL, so it separates only where the rest cannot be.
_BETWEEN_CELLS = re.compile(r"[\s，；、\"]+|[,;]+(?=https?:|www\.|[^!-~]|$)|(?<![!-~])[,;]+")


def read_seeds(workspace: Workspace) -> list[str]:
    """The addresses in seeds.txt, seeds.csv and seeds.xlsx, in order, each with a scheme."""
    text = workspace.root / "seeds.txt"
    files = {text: [[(number, [line.partition(" #")[0]]) for number, line in read_lines(text)]]}
    for suffix in ("csv", "xlsx", "xls"):
        if (table := workspace.root / f"seeds.{suffix}").exists():
            tables = read_sheets(table).values()
            files[table] = [[row for row in rows if not row[1][0].startswith("#")] for rows in tables]
    seeds = []
    for file, sheets in files.items():
        found = [address for rows in sheets for address in _addresses(file, rows)]
        if any(sheets) and not found:
            raise KesouError(Message("{0} holds no web address. Write one like https://www.school.example/.", file))
        seeds += found
    return list(dict.fromkeys(seeds))


def seed_address(text: str) -> str:
    if not (address := _address(text.strip())):
        raise KesouError(Message("{0} is not a web address. Write it like https://www.school.example/.", text))
    return address


def add_seeds(workspace: Workspace, urls: Iterable[str]) -> None:
    """Remember addresses in seeds.txt, so that the next run carries on with them."""
    known = read_seeds(workspace)
    if new := [url for url in dict.fromkeys(map(seed_address, urls)) if url not in known]:
        file = workspace.root / "seeds.txt"
        lines = read_text(file).splitlines() if file.exists() else []
        write_atomically(file, "".join(f"{line}\n" for line in [*lines, *new]).encode())


def _addresses(file: Path, rows: list[Row]) -> Iterator[str]:
    """Names and notes may stand beside an address, and a title or header above the first."""
    started = False
    for number, cells in rows:
        pieces = [piece for cell in cells for piece in _BETWEEN_CELLS.split(cell) if piece]
        addresses = [address for piece in pieces if (address := _address(piece))]
        is_heading = cells == rows[0][1] or not started
        if not addresses and (not is_heading or any(map(_ATTEMPT.match, pieces))):
            raise KesouError(
                Message(
                    "{0}, line {1}: no web address in “{2}”. Mend or remove the line.", file, number, " ".join(cells)
                )
            )
        started = started or bool(addresses)
        yield from addresses


def _address(text: str) -> str | None:
    text = text.translate(_NARROW)
    if not _ADDRESS.fullmatch(text):
        return None
    # Old school sites often have no HTTPS, and those that do redirect to it.
    return text if re.match("(?i)https?://", text) else f"http://{text}"
