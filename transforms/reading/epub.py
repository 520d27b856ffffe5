"""EPUB books: the chapters in the order of the book's spine, each laid out as a web page."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from html.entities import html5
from typing import Any
from urllib.parse import unquote, urljoin

from lxml import etree

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import UNREAD_OBJECT, Block, Unread
from kesou.transforms.reading.document import Document, UnreadableError, picture_name
from kesou.transforms.reading.html.content import to_blocks
from kesou.transforms.reading.html.media import media_address, sized_picture
from kesou.transforms.reading.html.parsing import parse_tree
from kesou.transforms.reading.html.tex_source import STANDARD
from kesou.transforms.reading.html.walking import lay_out
from kesou.transforms.reading.titles import credible_title
from kesou.user_files import decode

MAX_UNPACKED_BYTES = 500 << 20

_XML = etree.XMLParser(resolve_entities=False, recover=True)
_XHTML = etree.XMLParser(resolve_entities="internal", encoding="utf-8")
_NAMED_ENTITY = re.compile(r"&(\w+;)")


class _Book:
    def __init__(self, body: bytes) -> None:
        self.files = zipfile.ZipFile(io.BytesIO(body))
        self.names = set(self.files.namelist())
        self.bytes_left = MAX_UNPACKED_BYTES
        self.name_of = cache(lambda picture: picture_name(self.read(picture)))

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
        yield Block((Unread(UNREAD_OBJECT),))
    elif body := parse_tree(_as_html(decode(book.read(name)))).find("body"):
        layout = lay_out(body)
        files = {image: unquote(urljoin(name, media_address(image))) for image in layout.images()}
        pictures = {
            image: sized_picture(image, book.name_of(file)) for image, file in files.items() if file in book.names
        }
        yield from to_blocks(layout, range(len(layout.lines)), STANDARD, pictures)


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
