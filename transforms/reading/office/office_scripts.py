"""Raised and lowered text in Office files.

anydoc drops this formatting, which turns 10³ into 103, so the characters themselves are marked before it reads them.
"""

import html
import io
import re
import struct
import zipfile
from collections.abc import Iterator

import olefile

from kesou.transforms.reading.formats import COMPOUND_FILE
from kesou.transforms.reading.formulas import script

_TEXT_PARTS = re.compile(r"word/document\d*\.xml|ppt/slides/[^/]+\.xml|xl/sharedStrings\.xml")
_SCRIPTED_RUN = re.compile(
    r"""(?:vertAlign (?:w:)?val="su(?P<word>per|b)script"|<a:rPr [^>]*?baseline="(?P<slide>-?)[1-9])"""
    r"(?:(?!</(?:[wa]:)?r>|<w:r[ >]).){0,2000}?<(?:[wa]:)?t(?: [^>]*)?>(?P<text>[^<]+)",
    re.S,
)

# A binary document is changed in place, so each character can only become one other.
_RAISED = str.maketrans("0123456789+-−－＋=()abcdeikmntxy", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁺⁼⁽⁾ᵃᵇᶜᵈᵉⁱᵏᵐⁿᵗˣʸ")
_LOWERED = str.maketrans("0123456789+-−－＋=()aeijkmnptx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₊₌₍₎ₐₑᵢⱼₖₘₙₚₜₓ")
_POSITIONS = {b"\x48\x2a\x01": _RAISED, b"\x48\x2a\x02": _LOWERED}
_PAGE_BYTES = 512
_FORMATTING_INDEX_AT, _PIECES_AT = 0xFA, 0x1A2
_IS_EIGHT_BIT = 1 << 30


def mark_package_scripts(package: zipfile.ZipFile) -> bytes | None:
    """A docx, pptx or xlsx file with ^ and _ written out; None if it has no such text."""
    marked = {}
    for name in filter(_TEXT_PARTS.fullmatch, package.namelist()):
        xml, count = _SCRIPTED_RUN.subn(_mark_run, package.read(name).decode(errors="replace"))
        if count:
            marked[name] = xml
    if not marked:
        return None
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as writer:
        for name in dict.fromkeys(package.namelist()):
            writer.writestr(name, marked.get(name) or (b"" if "/media/" in name else package.read(name)))
    return copy.getvalue()


def _mark_run(run: re.Match[str]) -> str:
    mark = "_" if run["word"] == "b" or run["slide"] else "^"
    return run[0].removesuffix(run["text"]) + html.escape(script(mark, html.unescape(run["text"])) or " ")


def mark_doc_scripts(body: bytes) -> bytes:
    """A Word 97 file with Unicode's raised and lowered characters. A damaged one is left for anydoc to judge."""
    if not body.startswith(COMPOUND_FILE):
        return body
    try:
        with olefile.OleFileIO(copy := io.BytesIO(body), write_mode=True) as container:
            stream = bytearray(container.openstream("WordDocument").read())
            table = container.openstream("1Table" if stream[11] & 2 else "0Table").read()
            wide = list(_wide_pieces(stream, table))
            for start, end, characters in list(_scripted_runs(stream, table)):
                if any(first <= start and end <= last for first, last in wide):
                    text = stream[start:end].decode("utf-16-le").translate(characters)
                    stream[start:end] = text.encode("utf-16-le")
            container.write_stream("WordDocument", bytes(stream))
            return copy.getvalue()
    except (OSError, ValueError, IndexError, struct.error):
        return body


def _scripted_runs(stream: bytearray, table: bytes) -> Iterator[tuple[int, int, dict[int, int]]]:
    """The byte ranges whose character formatting has sprmCIss, from the ChpxFkp pages of [MS-DOC]."""
    at, size = struct.unpack_from("<II", stream, _FORMATTING_INDEX_AT)
    count = (size - 4) // 8
    for number in struct.unpack_from(f"<{count}I", table, at + 4 * (count + 1)):
        page = stream[number * _PAGE_BYTES : (number + 1) * _PAGE_BYTES]
        runs = page[-1]
        bounds = struct.unpack_from(f"<{runs + 1}I", page)
        for run, half_offset in enumerate(page[4 * (runs + 1) :][:runs]):
            properties = page[2 * half_offset + 1 :][: page[2 * half_offset]] if half_offset else b""
            for position, characters in _POSITIONS.items():
                if position in properties:
                    yield bounds[run], bounds[run + 1], characters


def _wide_pieces(stream: bytearray, table: bytes) -> Iterator[tuple[int, int]]:
    """The byte ranges of the text that is stored as UTF-16, from the piece table."""
    (at,) = struct.unpack_from("<I", stream, _PIECES_AT)
    while table[at] == 1:
        at += 3 + struct.unpack_from("<H", table, at + 1)[0]
    count = (struct.unpack_from("<I", table, at + 1)[0] - 4) // 12
    places = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    for piece in range(count):
        (start,) = struct.unpack_from("<I", table, at + 5 + 4 * (count + 1) + 8 * piece + 2)
        if not start & _IS_EIGHT_BIT:
            yield start, start + 2 * (places[piece + 1] - places[piece])
