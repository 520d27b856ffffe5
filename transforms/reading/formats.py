"""A file's type, by its bytes. Servers mislabel downloads, so labels only choose among the kinds of text."""

import re
from itertools import islice

ARCHIVE_TYPES = frozenset({"zip", "7z", "rar"})
PICTURE_TYPES = frozenset({"jpg", "png", "gif", "bmp", "tiff", "webp", "heic"})
BINARY_TYPES = frozenset({"pdf", "doc", "docx", "ppt", "pptx", "xls", "xlsx", "epub"}) | ARCHIVE_TYPES | PICTURE_TYPES
TEXT_TYPES = frozenset({"html", "txt", "md"})
# Each is a function to a `Document`: from a `Source` for the types of text, else from bytes. They are named, and not
# imported, so that each has a version of its own.
READERS = {
    filetype: f"kesou.transforms.reading.{reader}"
    for reader, filetypes in {
        "html.web_page:read_web_page": ["html"],
        "html.plain_text:read_plain_text": ["txt"],
        "html.plain_text:read_markdown": ["md"],
        "latex.source_reader:read_tex": ["tex"],
        "epub:read_epub": ["epub"],
        "pdf.reader:read_pdf": ["pdf"],
        "office.office_file:read_office": ["doc", "docx", "ppt", "pptx", "xls", "xlsx"],
        "picture_files:read_picture_file": sorted(PICTURE_TYPES),
    }.items()
    for filetype in filetypes
}
_MODULES = {filetype: reader.partition(":")[0] for filetype, reader in READERS.items()}
# An archive may hold files of every type. A file of no type has the empty name.
READER_MODULES: dict[str, list[str]] = {
    **{filetype: [module] for filetype, module in _MODULES.items()},
    **dict.fromkeys(ARCHIVE_TYPES, sorted(set(_MODULES.values()))),
    "": [],
}
# The endings that a file of each type may have besides the type's name. WPS saves old and new formats under its own.
OTHER_ENDINGS = {
    "doc": ("wps", "rtf", "mht", "xml", "dot"),
    "docx": ("wps", "docm", "dotx", "dotm", "xml"),
    "ppt": ("dps", "pps", "pot"),
    "pptx": ("dps", "pptm", "ppsx", "ppsm", "potx", "potm", "xml"),
    "xls": ("et", "xlt", "xml"),
    "xlsx": ("et", "xlsm", "xlsb", "xltx", "xltm"),
    "txt": ("csv",),
    "md": ("markdown",),
    "jpg": ("jpeg",),
    "tiff": ("tif",),
    "heic": ("heif",),
}
COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
ZIP = b"PK\x03\x04"
RTF = b"{\\rtf"
MHT = re.compile(rb"\s*(?:(?:[\w-]+:|[ \t])[^\n]*\n){0,20}?Content-Type:\s*multipart/related", re.I)

_KNOWN_ENDINGS = {*BINARY_TYPES, "txt", "md", "tex", "html", "htm"}.union(*OTHER_ENDINGS.values()) - {"xml"}
_HEAD_BYTES = 2048
_MAX_NAMES, _MAX_NAME_BYTES = 20_000, 100
_XML_DECLARATION_WITHIN = 64
_DIRECTORY_ENTRY_BYTES = 128
_STREAMS = {"WordDocument": "doc", "PowerPoint Document": "ppt", "Workbook": "xls", "Book": "xls"}
_PARTS = {b"word/document": "docx", b"ppt/presentation": "pptx", b"xl/workbook": "xlsx"}
_MAIN_PART = re.compile(rb"/?(%b)\w*\.(?:xml|bin)" % b"|".join(_PARTS))
# The header before a name, with the name's length: in a zip's central directory, and before the file itself.
_CENTRAL_HEADER = re.compile(rb"PK\x01\x02.{24}(..).{16}", re.S)
_LOCAL_HEADER = re.compile(rb"PK\x03\x04.{22}(..)..", re.S)
_XML_ROOTS = {
    rb"<\w+:wordDocument\s": "doc",
    rb"<Workbook\s[^>]*urn:schemas-microsoft-com:office:spreadsheet": "xls",
}
_FLAT_PACKAGE = re.compile(rb"<\w+:package\s[^>]*/2006/xmlPackage")
# Download scripts often print a line break or a byte order mark before the file.
_STRAY_START = re.compile(rb"[\s\xef\xbb\xbf]{1,64}(?=%b)" % b"|".join(map(re.escape, (COMPOUND_FILE, ZIP, RTF))))
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_PDF = re.compile(rb"(?:\A|[\r\n])[\s\xef\xbb\xbf]{0,64}%PDF-\d")
_SIGNATURES = {
    "7z": rb"7z\xbc\xaf\x27\x1c",
    "rar": rb"Rar!\x1a\x07",
    "jpg": rb"\xff\xd8\xff",
    "png": rb"\x89PNG\r\n",
    "gif": rb"GIF8[79]a",
    "bmp": rb"BM.{4}\0{4}",
    "tiff": rb"II\*\0|MM\0\*",
    "webp": rb"RIFF.{4}WEBP",
    "heic": rb".{4}ftyp(?:hei[cxms]|mif1)",
}
_SIGNATURE = re.compile(b"|".join(b"(%b)" % signature for signature in _SIGNATURES.values()), re.S)
# Other programs' files that are zips inside.
_PACKAGE_PARTS = {b"[Content_Types].xml", b"META-INF/manifest.xml", b"geogebra.xml"}
_PACKAGE_NAME = re.compile(r"\.(?:xmind|sb[23]|jar|apk|key|pages|numbers|ofd|notebook)$", re.I)
_LATEX = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*\\documentclass\b")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_PROLOGUE = rb"[\s\xef\xbb\xbf\xfe\xff]*+(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+"
_DOCUMENT_START = re.compile(_PROLOGUE + rb"<(?:!doctype\s+html|html|head|body|datastore)[\s>]", re.I | re.S)
_TAG_START = re.compile(_PROLOGUE + rb"<(?:a|div|h[1-6]|meta|p|script|table|title|frameset)[\s>]", re.I | re.S)
_DATA_START = re.compile(_PROLOGUE + rb"<(?:rss|feed|urlset|sitemapindex|svg)[\s>]", re.I | re.S)
_UNLABELLED = ("", "text/plain", "application/octet-stream", "application/x-download", "application/force-download")
_NOT_PROSE = re.compile(r"\.(?:css|js|json|map|svg|xml)$")


def sniff(body: bytes, content_type: str, url: str) -> str | None:
    """html, txt, md, tex or one of `BINARY_TYPES`; None for anything else."""
    body = without_stray_start(body)
    if body.startswith(COMPOUND_FILE):
        return _compound_type(body)
    if body.startswith(ZIP):
        return _zip_type(body, url)
    if signature := _SIGNATURE.match(body):
        return list(_SIGNATURES)[(signature.lastindex or 1) - 1]
    head = body[:_HEAD_BYTES]
    if head.startswith(RTF) or MHT.match(head):
        return "doc"
    if head.startswith(_UTF16_MARKS):
        head = head.decode("utf-16", "ignore").encode()
    media_type = content_type.partition(";")[0].strip().lower()
    if _DOCUMENT_START.match(head):
        return "html"
    if b"<?xml" in head[:_XML_DECLARATION_WITHIN] and (filetype := _office_xml_type(head, body)):
        return filetype
    if _PDF.search(head):
        return "pdf"
    if len(_CONTROL.findall(head)) > max(2, len(head) // 50) or _DATA_START.match(head):
        return None
    return "html" if "html" in media_type else _text_type(head, media_type, url)


def has_known_ending(name: str) -> bool:
    """Whether the name promises a type that is read."""
    return name.rpartition(".")[2].lower() in _KNOWN_ENDINGS


def without_stray_start(body: bytes) -> bytes:
    return body[stray.end() :] if (stray := _STRAY_START.match(body)) else body


def _office_xml_type(head: bytes, body: bytes) -> str | None:
    if _FLAT_PACKAGE.search(head):
        return next((filetype for part, filetype in _PARTS.items() if b'name="/' + part in body), None)
    return next((filetype for root, filetype in _XML_ROOTS.items() if re.search(root, head)), None)


def _text_type(head: bytes, media_type: str, url: str) -> str | None:
    path = re.split("[?#]", url)[0].lower()
    if "markdown" in media_type or path.endswith((".md", ".markdown")):
        return "md"
    if path.endswith(".tex") or (_LATEX.search(head) and not _TAG_START.match(head)):
        return "tex"
    if path.endswith(".txt"):
        return "txt"
    if _TAG_START.match(head) or path.endswith((".html", ".htm")):
        return "html"
    if media_type not in (*_UNLABELLED, "text/csv") or _NOT_PROSE.search(path) or head.startswith(b"<?xml"):
        return None
    return "md" if re.match(rb"(?:\xef\xbb\xbf)?(?:#{1,3} \S|---\r?\n\w+:)", head) else "txt"


def _compound_type(body: bytes) -> str | None:
    """By the first main stream in the directory: those of embedded objects come after the file's own."""
    directory = (int.from_bytes(body[48:52], "little") + 1) << min(body[30:31] or b"\x09")
    found = []
    for stream, filetype in _STREAMS.items():
        for entry in re.finditer(re.escape(f"{stream}\0".encode("utf-16-le")), body):
            if entry.start() % _DIRECTORY_ENTRY_BYTES == 0:
                found.append(((entry.start() - directory) % len(body), filetype))
    return min(found)[1] if found else None


def _zip_type(body: bytes, url: str) -> str | None:
    """By whole names: a package's parts stand at its root, where an unpacked one in an archive has a folder above."""
    names = _zip_names(body)
    if main := next(filter(None, map(_MAIN_PART.fullmatch, names)), None):
        return _PARTS[main[1]]
    if b"META-INF/container.xml" in names:
        return "epub"
    return "zip" if _PACKAGE_PARTS.isdisjoint(names) and not _PACKAGE_NAME.search(url) else None


def _zip_names(body: bytes) -> list[bytes]:
    """Not by `zipfile`, since a file that is cut short, and so has no directory, must still be told by its type."""
    end = body.rfind(b"PK\x05\x06")
    directory = int.from_bytes(body[end + 16 : end + 20], "little")
    # In a Zip64 file the directory's place is not stated here.
    headers = (
        _CENTRAL_HEADER.finditer(body, directory * (directory < end)) if end >= 0 else _LOCAL_HEADER.finditer(body)
    )
    return [
        body[header.end() : header.end() + min(int.from_bytes(header[1], "little"), _MAX_NAME_BYTES)]
        for header in islice(headers, _MAX_NAMES)
    ]
