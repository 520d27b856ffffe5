"""WMF and EMF pictures: their text, their equations and their pixels. [MS-WMF], [MS-EMF]."""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, starmap
from operator import itemgetter

from kesou.transforms.reading.office.equations.mtef import mtef_to_tex
from kesou.transforms.reading.symbol_font import in_font, is_symbol_font

PIXELS_PER_POINT, MAX_SIDE = 3, 2400
USUAL_POINTS = 200  # the longer side of a picture whose size nothing states

_PLACEABLE, _PLACEABLE_BYTES, _HEADER_BYTES = b"\xd7\xcd\xc6\x9a", 22, 18
_HEADERS = (b"\1\0\x09\0", b"\2\0\x09\0")
_COMMENT = re.compile(rb"AppsMFCC\x01\x00.{4}(.{4})Design Science[^\0]*\0|MathTypeUU(..)", re.S)

_MOVE_TO, _TEXT_OUT, _EXT_TEXT_OUT, _SELECT, _DELETE, _CREATE_FONT = 0x214, 0x521, 0xA32, 0x12D, 0x1F0, 0x2FB
_EMF_TEXT_OUT = 84
_CREATE = {_CREATE_FONT, 0x2FA, 0x2FC, 0x0F7, 0x142, 0x1F9, 0x6FF}
# Records that only set a mode, a colour or the window, and comments.
_SETTINGS = {0, 0x1E, 0x102, 0x103, 0x104, 0x106, 0x107, 0x127, 0x12E, 0x201, 0x209, 0x20B, 0x20C, 0x626}
_WIDE_CHARSETS = {134: "gb18030", 136: "big5"}
# Where the bitmap starts in a WMF record, and where an EMF record gives the places of its header and its bits.
_WMF_BITMAPS = {0x940: 16, 0xB41: 20, 0xD33: 18, 0xF43: 22}
_EMF_BITMAPS = {76: 76, 77: 76, 80: 40, 81: 40}


def is_metafile(picture: bytes) -> bool:
    return picture.startswith((_PLACEABLE, *_HEADERS)) or _is_emf(picture)


def _is_emf(picture: bytes) -> bool:
    return picture.startswith(b" EMF", 40)


def commented_equation(picture: bytes) -> str | None:
    """MathType keeps an equation's MTEF in comments of its picture, split if it is long."""
    if not is_metafile(picture):
        return None
    comments = _COMMENT.finditer(picture)
    chunks = [picture[found.end() :][: int.from_bytes(found[1] or found[2], "little")] for found in comments]
    return mtef_to_tex(b"".join(chunks))


def drawn_text(picture: bytes) -> str:
    """The text of a WMF that draws nothing but one run of it. Question banks put such pictures in place of words."""
    objects: list[bytes | None] = []
    font, texts = b"", []
    for kind, record in _wmf_records(picture):
        number = int.from_bytes(record[:2], "little")
        if kind in _CREATE:
            objects.append(None)
            objects[objects.index(None)] = record if kind == _CREATE_FONT else b""
        elif kind == _SELECT and number < len(objects):
            font = objects[number] or font
        elif kind == _DELETE and number < len(objects):
            objects[number] = None
        elif run := _wmf_run(kind, record):
            texts.append((font, run[1]))
        elif kind != _MOVE_TO and kind not in _SETTINGS:
            return ""
    if len(texts) != 1 or len(texts[0][0]) < 18:
        return ""
    font, text = texts[0]
    name = font[18:].partition(b"\0")[0].decode("latin-1")
    return in_font(text.decode(_WIDE_CHARSETS.get(font[13], "latin-1"), "replace"), name)


def drawn_lines(picture: bytes) -> str:
    """All of its text, as when cells were pasted as a picture: a line for each height, and tabs between runs."""
    wide = filter(None, starmap(_emf_run, _emf_records(picture)))
    narrow = filter(None, starmap(_wmf_run, _wmf_records(picture)))
    runs = [*wide, *((height, text.decode("gb18030", "replace")) for height, text in narrow)]
    return "\n".join("\t".join(text for _, text in line) for _, line in groupby(runs, itemgetter(0)))


def drawn(picture: bytes, size: tuple[float, float]) -> bytes:
    """As a bitmap, for showing at this width and height in points. Empty if it cannot be drawn."""
    from metafile_render import MetafileError
    from metafile_render.commands import DrawImageCommand, DrawTextCommand
    from metafile_render.context import ReplayContext
    from metafile_render.parser import parse_metafile
    from metafile_render.render import encode_document

    def legible(text: DrawTextCommand) -> DrawTextCommand:
        """The library would draw the π of the Symbol font as p, and Chinese in a Western font as boxes."""
        if is_symbol_font(face := text.font.face_name):
            codes = (chr(each.encode("cp1252", "replace")[0]) if each < "\uf000" else each for each in text.text)
            signs = "".join(in_font(code, face)[:1].replace("-", "−") or " " for code in codes)
            return replace(text, text=signs, font=replace(text.font, face_name="DejaVu Serif", charset=0))
        is_chinese = max(text.text, default="") > "\u2e80"
        return replace(text, font=replace(text.font, face_name="SimSun", charset=134)) if is_chinese else text

    try:
        if min(size) <= 0:
            own = parse_metafile(picture, dpi=72, size_hint=None)
            # A WMF without its optional header has only a shape, and no size.
            scale = (
                1 if _is_emf(picture) or picture.startswith(_PLACEABLE) else USUAL_POINTS / max(own.width, own.height)
            )
            size = own.width * scale, own.height * scale
        scale = min(PIXELS_PER_POINT, MAX_SIDE / max(size))
        pixels = round(size[0] * scale) or 1, round(size[1] * scale) or 1
        parsed = parse_metafile(picture, dpi=72, size_hint=pixels, context=(context := ReplayContext()))
        if [type(command) for command in parsed.commands] in ([], [DrawImageCommand]):
            return largest_bitmap(picture)  # with all its pixels
        commands = tuple(legible(each) if isinstance(each, DrawTextCommand) else each for each in parsed.commands)
        return encode_document(replace(parsed, commands=commands), "png", dpi=72 * PIXELS_PER_POINT, context=context)[0]
    except MetafileError:
        return largest_bitmap(picture)


def largest_bitmap(picture: bytes) -> bytes:
    """As a DIB. A scan or a screenshot that was pasted into a document is often a metafile around one bitmap."""
    bitmaps = [record[_WMF_BITMAPS[kind] :] for kind, record in _wmf_records(picture) if kind in _WMF_BITMAPS]
    for kind, record in _emf_records(picture):
        if kind in _EMF_BITMAPS and len(record) >= 24 + _EMF_BITMAPS[kind]:
            header, header_size, bits, bits_size = struct.unpack_from("<4I", record, 8 + _EMF_BITMAPS[kind])
            bitmaps.append(record[header : header + header_size] + record[bits : bits + bits_size])
    return max(bitmaps, key=len, default=b"")


def _wmf_run(kind: int, record: bytes) -> tuple[bytes, bytes] | None:
    """The height and the text that a record draws."""
    if kind == _TEXT_OUT:
        return record[-4:-2], record[2 : 2 + int.from_bytes(record[:2], "little")]
    if kind == _EXT_TEXT_OUT and len(record) > 8:
        return record[:2], record[16 if record[6] & 6 else 8 :][: int.from_bytes(record[4:6], "little")]
    return None


def _emf_run(kind: int, record: bytes) -> tuple[bytes, str] | None:
    if kind != _EMF_TEXT_OUT or len(record) < 52:
        return None
    length, start = struct.unpack_from("<II", record, 44)
    return record[40:44], record[start : start + 2 * length].decode("utf-16-le", "replace")


def _emf_records(picture: bytes) -> Iterator[tuple[int, bytes]]:
    """Each with its header, from which its offsets count."""
    at = 0
    while _is_emf(picture) and at + 8 <= len(picture):
        kind, size = struct.unpack_from("<II", picture, at)
        yield kind, picture[at : at + size]
        at += max(size, 8)


def _wmf_records(picture: bytes) -> Iterator[tuple[int, bytes]]:
    at = _PLACEABLE_BYTES * picture.startswith(_PLACEABLE)
    if not picture.startswith(_HEADERS, at):
        return
    at += _HEADER_BYTES
    while at + 6 <= len(picture):
        words, kind = struct.unpack_from("<IH", picture, at)
        yield kind, picture[at + 6 : at + 2 * words]
        at += 2 * max(words, 3)
