"""EPUB books: the chapters in the order of the book's spine, each laid out as a web page."""

import io
import re
import zipfile
from collections.abc import Iterator
from html.entities import html5
from typing import Any
from urllib.parse import unquote, urljoin

from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import UNREAD_OBJECT, Block
from kesou.transforms.reading.document import Document, UnreadableError
from kesou.transforms.reading.html.layout import lay_out, to_blocks
from kesou.transforms.reading.titles import credible_title
from kesou.user_files import decode

MAX_UNPACKED_BYTES = 100 << 20  # of text; pictures are not unpacked

_XML = etree.XMLParser(resolve_entities=False, recover=True)
_XHTML = etree.XMLParser(resolve_entities="internal", encoding="utf-8")
_NAMED_ENTITY = re.compile(r"&(\w+;)")


class _Book:
    def __init__(self, body: bytes) -> None:
        self.files = zipfile.ZipFile(io.BytesIO(body))
        self.names = set(self.files.namelist())
        self.bytes_left = MAX_UNPACKED_BYTES

    def read(self, name: str) -> bytes:
        with self.files.open(name) as file:
            content = file.read(self.bytes_left + 1)
        self.bytes_left -= len(content)
        if self.bytes_left < 0:
            raise UnreadableError(Reason.TOO_LARGE_UNPACKED.of(MAX_UNPACKED_BYTES >> 20))
        return content

    def xml(self, name: str) -> Any:
        return etree.fromstring(self.read(name), _XML)


def read_epub(body: bytes) -> Document:
    try:
        book = _Book(body)
        path = book.xml("META-INF/container.xml").find(".//{*}rootfile").attrib["full-path"]
        package = book.xml(path)
        files = {item.get("id"): unquote(urljoin(path, item.get("href", ""))) for item in package.iter("{*}item")}
        chapters = [files.get(reference.get("idref"), "") for reference in package.iter("{*}itemref")]
        # Fonts are often listed here too, in books that are not locked.
        locks = book.xml("META-INF/encryption.xml") if "META-INF/encryption.xml" in book.names else package
        if {unquote(lock.get("URI", "")) for lock in locks.iter("{*}CipherReference")} & set(chapters):
            raise UnreadableError(Reason.ENCRYPTED)
        document = Document(title=credible_title(package.findtext(".//{*}title") or ""))
        document.author = (package.findtext(".//{*}creator") or "").strip() or None
        document.set_blocks(block for chapter in chapters for block in _chapter(book, chapter))
    except (zipfile.BadZipFile, KeyError, AttributeError, etree.XMLSyntaxError):
        raise UnreadableError(Reason.CORRUPT) from None
    return document


def _chapter(book: _Book, name: str) -> Iterator[Block]:
    if name not in book.names:
        yield Block(UNREAD_OBJECT)
    elif body := LexborHTMLParser(_as_html(decode(book.read(name)))).body:
        layout = lay_out(body)
        yield from to_blocks(layout, range(len(layout.lines)), lambda address: None)


def _as_html(chapter: str) -> str:
    """A chapter is XML, in which any element may be empty and any name may have a prefix. HTML allows neither."""

    def numbered(entity: re.Match[str]) -> str:
        return "".join(f"&#{ord(character)};" for character in html5.get(entity[1], "")) or entity[0]

    try:
        root = etree.fromstring(_NAMED_ENTITY.sub(numbered, chapter).strip().encode(), _XHTML)
    except etree.XMLSyntaxError:
        return chapter  # many books are made of plain web pages
    for switch in root.findall(".//{*}switch"):
        del switch[1:]  # the same content again, for readers that cannot show the first
    for element in root.iter(etree.Element):
        element.tag, element.text = etree.QName(element).localname, element.text or ""
    etree.cleanup_namespaces(root)
    return str(etree.tostring(root, method="html", encoding="unicode"))
