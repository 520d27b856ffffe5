"""Office files written out by hand, down to their equations, for what python-docx and python-pptx cannot make."""

import gzip
import io
import struct
import zipfile
from pathlib import Path

from PIL import Image

from kesou.transforms.reading.office.office_file import read_office

SECTOR, MINI_SECTOR, END_OF_CHAIN, NONE = 512, 64, 0xFFFFFFFE, 0xFFFFFFFF
SAVED = Path(__file__).parent / "saved"
OFFICE = "http://schemas.openxmlformats.org"
PREFIXES = {
    "w": f"{OFFICE}/wordprocessingml/2006/main",
    "r": f"{OFFICE}/officeDocument/2006/relationships",
    "m": f"{OFFICE}/officeDocument/2006/math",
    "a": f"{OFFICE}/drawingml/2006/main",
    "c": f"{OFFICE}/drawingml/2006/chart",
    "dgm": f"{OFFICE}/drawingml/2006/diagram",
    "pic": f"{OFFICE}/drawingml/2006/picture",
    "wp": f"{OFFICE}/drawingml/2006/wordprocessingDrawing",
    "mc": f"{OFFICE}/markup-compatibility/2006",
    "wps": "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
    "a14": "http://schemas.microsoft.com/office/drawing/2010/main",
    "v": "urn:schemas-microsoft-com:vml",
    "o": "urn:schemas-microsoft-com:office:office",
}
NAMESPACES = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in PREFIXES.items())


def text_of(body):
    return read_office(body).text


def saved_by_libreoffice(suffix):
    """One of the files that `save_samples.py` makes."""
    return gzip.decompress((SAVED / f"sample.{suffix}.gz").read_bytes())


def png(colour="red"):
    Image.new("RGB", (8, 8), colour).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def zipped(parts):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return stream.getvalue()


def compound_file(streams):
    """From names to bytes, or to further such dicts for storages."""
    entries, sectors, table, mini, mini_table = [], bytearray(), [], bytearray(), []

    def store(data, area, chain, size):
        start, count = len(chain), -(-len(data) // size)
        chain += [*range(start + 1, start + count), END_OF_CHAIN][:count]
        area += data.ljust(count * size, b"\0")
        return start if count else END_OF_CHAIN

    def add(name, content):
        entries.append(entry := {"name": name, "kind": 2, "next": NONE, "child": NONE, "start": 0, "size": 0})
        if isinstance(content, dict):
            entry["kind"], link, holder = 1, "child", entry
            for member in sorted(content, key=lambda member: (len(member), member.upper())):
                holder[link], link = len(entries), "next"
                holder = add(member, content[member])
        else:
            place = (mini, mini_table, MINI_SECTOR) if len(content) < 4096 else (sectors, table, SECTOR)
            entry.update(start=store(content, *place), size=len(content))
        return entry

    def numbers(values, size=SECTOR):
        packed = struct.pack(f"<{len(values)}I", *values)
        return packed + b"\xff" * (-len(packed) % size)

    root = add("Root Entry", streams)
    root.update(kind=5, start=store(bytes(mini), sectors, table, SECTOR), size=len(mini))
    mini_start = store(numbers(mini_table), sectors, table, SECTOR)
    directory = b""
    for name, kind, *rest in map(dict.values, entries):
        name = f"{name}\0".encode("utf-16-le")
        directory += struct.pack("<64sHBBIII36xIQ", name, len(name), kind, 1, NONE, *rest)
    directory_start = store(directory, sectors, table, SECTOR)
    own = range(len(table), len(table) + len(table) // 127 + 1)
    counts = (0, len(own), directory_start, 0, 4096, mini_start, -(-len(mini_table) // 128), END_OF_CHAIN, 0)
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack("<16x5H6x9I", 0x3E, 3, 0xFFFE, 9, 6, *counts)
    return header + numbers(own, 436) + bytes(sectors) + numbers([*table, *[0xFFFFFFFD] * len(own)])


class Mtef:
    """Writes the records of version 5 or 3."""

    def __init__(self, version=5):
        self.version = version

    def tag(self, kind, options=0):
        return bytes([kind, options] if self.version == 5 else [options << 4 | kind])

    def characters(self, text, typeface=3, embellishment=None):
        options, marks = 0, b""
        if embellishment:
            options = 1 if self.version == 5 else 2
            marks = self.tag(6) + bytes([embellishment]) + bytes(1 if self.version == 5 else 2)
        return b"".join(self.tag(2, options) + struct.pack("<BH", 128 + typeface, ord(c)) + marks for c in text)

    def line(self, content):
        content = self.characters(content) if isinstance(content, str) else content
        return self.tag(1) + content + b"\0" if content else self.tag(1, 1)

    def lines(self, contents):
        return b"".join(map(self.line, contents)) + b"\0"

    def template(self, selector, variation, *slots):
        return self.tag(3) + bytes([selector, variation, 0]) + self.lines(slots)

    def pile(self, *rows):
        return self.tag(4) + b"\1\1" + self.lines(rows)

    def matrix(self, rows):
        height, width = len(rows), len(rows[0])
        partitions = bytes(-(-(height + 1) // 4) - (-(width + 1) // 4))
        cells = [cell for row in rows for cell in row]
        return self.tag(5) + bytes([1, 1, 1, height, width]) + partitions + self.lines(cells)

    def equation(self, content, settings=b""):
        header = b"\5\1\0\7\0DSMT7\0\1" if self.version == 5 else b"\3\1\1\3\0"
        return header + settings + b"\x0a" + self.lines([content])


def equation_object(mtef):
    return compound_file({"Equation Native": struct.pack("<H6xI16x", 28, len(mtef)) + mtef})


def wmf(*records):
    """From pairs of a record's function and its parameters."""
    body = b"".join(
        struct.pack("<IH", 3 + (len(data) + 1) // 2, kind) + data + bytes(len(data) % 2)
        for kind, data in (*records, (0, b""))
    )
    return struct.pack("<HHHI8x", 1, 9, 0x300, 9 + len(body) // 2) + body


def equation_picture(mtef, chunk=1000):
    pieces = [mtef[start : start + chunk] for start in range(0, len(mtef), chunk)]
    comments = (
        struct.pack("<8sHII", b"AppsMFCC", 1, len(mtef), len(p)) + b"Design Science, Inc.\0" + p for p in pieces
    )
    return wmf(*((0x626, struct.pack("<HH", 15, len(comment)) + comment) for comment in comments))


def relationships(targets):
    """From identifiers to pairs of a type and a target."""
    listed = (
        f'<Relationship Id="{i}" Type="{PREFIXES["r"]}/{kind}" Target="{to}"/>' for i, (kind, to) in targets.items()
    )
    return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{"".join(listed)}</Relationships>'


def xml(root, content):
    return f"<{root} {NAMESPACES}>{content}</{root}>"


def word_parts(body, **parts):
    """Each further part is named by its identifier, which without digits is also its relationship's type."""
    names = {name: name + (".xml" if isinstance(part, str) else ".bin") for name, part in parts.items()}
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    types = f'<Override PartName="/word/document.xml" ContentType="{main}"/>'
    types += '<Default Extension="xml" ContentType="text/xml"/>'
    return {
        "[Content_Types].xml": f'<Types xmlns="{OFFICE}/package/2006/content-types">{types}</Types>',
        "_rels/.rels": relationships({"main": ("officeDocument", "word/document.xml")}),
        "word/document.xml": xml("w:document", f"<w:body>{body}</w:body>"),
        "word/_rels/document.xml.rels": relationships(
            {name: (name.rstrip("0123456789"), names[name]) for name in parts}
        ),
        **{f"word/{names[name]}": part for name, part in parts.items()},
    }


def word_file(body, **parts):
    return zipped(word_parts(body, **parts))
