"""The parts of an Open XML file, zipped or flat, and its XML.

Elements and attributes are matched by their local names, so that Transitional, Strict and Word 2003 XML read alike.
"""

import base64
import io
import posixpath
import struct
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from urllib.parse import unquote

import deflate
from lxml import etree
from lxml.etree import _Element as Element

from kesou.storage.reasons import Reason
from kesou.transforms.reading.document import UnreadableError

MAX_UNPACKED_BYTES = 500 * 2**20
MAX_PARTS = 20_000

_LOCAL_HEADER = struct.Struct("<26xHH")  # the lengths of the name and of the extra field, which follow it
_PARSER = etree.XMLParser(
    resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False
)


def parse_xml(xml: bytes) -> Element:
    return etree.fromstring(xml.lstrip(), _PARSER)


@lru_cache(4096)
def local_name(tag: object) -> str:
    # An entity's tag is a function.
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def name_of(element: Element) -> str:
    return local_name(element.tag)


def children(element: Element | None, name: str) -> Iterator[Element]:
    return iter(()) if element is None else element.iterchildren(f"{{*}}{name}")


def child(element: Element | None, *path: str) -> Element | None:
    for name in path:
        if element is None:
            break
        element = next(element.iterchildren("{*}" + name), None)
    return element


def descendants(element: Element | None, name: str) -> Iterator[Element]:
    return iter(()) if element is None else element.iter(f"{{*}}{name}")


def descendant(element: Element | None, name: str) -> Element | None:
    return next(descendants(element, name), None)


def attribute(element: Element | None, name: str) -> str | None:
    for key, text in () if element is None else element.items():
        if local_name(key) == name:
            return str(text)
    return None


def value(element: Element | None, *path: str) -> str | None:
    return attribute(child(element, *path), "val")


def integer(text: str | None, default: int = 0, base: int = 10) -> int:
    try:
        return int(text, base) if text else default
    except ValueError:
        return default


def is_on(element: Element | None) -> bool:
    return element is not None and attribute(element, "val") not in ("0", "false", "off", "none")


def reference(element: Element | None, name: str = "id") -> str | None:
    """The relationship that an attribute names. Some elements also have an id of their own, without a namespace."""
    return next((text for key, text in (() if element is None else element.items()) if key.endswith(f"}}{name}")), None)


class Package:
    def __init__(self, source: bytes | Element) -> None:
        """From a zip file, or from the root of a flat one."""
        self._members: dict[str, zipfile.ZipInfo | Element] = {}
        if isinstance(source, bytes):
            self._zip, self._body = zipfile.ZipFile(io.BytesIO(source)), memoryview(source)
            members = self._zip.infolist()
            if len(members) > MAX_PARTS:
                raise UnreadableError(Reason.TOO_MANY_FILES.of(MAX_PARTS))
            if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                raise UnreadableError(Reason.TOO_LARGE_UNPACKED.of(MAX_UNPACKED_BYTES >> 20))
            self._members |= {_key(member.filename): member for member in members}
        else:
            self._members |= {_key(attribute(part, "name") or ""): part for part in children(source, "part")}

    def names(self) -> list[str]:
        """In lower case."""
        return list(self._members)

    def read(self, name: str) -> bytes:
        """Empty if the part is missing or damaged."""
        member = self._members.get(_key(name))
        try:
            if isinstance(member, zipfile.ZipInfo):
                return self._unzipped(member)
            if (xml := child(member, "xmlData", "*")) is not None:
                return bytes(etree.tostring(xml))
            return b"" if (data := child(member, "binaryData")) is None else base64.b64decode(data.text or "")
        except (zipfile.BadZipFile, zlib.error, deflate.DeflateError, struct.error, EOFError, ValueError):
            return b""

    def _unzipped(self, member: zipfile.ZipInfo) -> bytes:
        """With libdeflate. A paper has a part for each formula, and `ZipFile.read` takes three times as long."""
        if member.compress_type != zipfile.ZIP_DEFLATED or not member.file_size:
            return self._zip.read(member)
        lengths = _LOCAL_HEADER.unpack_from(self._body, member.header_offset)
        start = member.header_offset + _LOCAL_HEADER.size + sum(lengths)
        data = deflate.deflate_decompress(self._body[start : start + member.compress_size], member.file_size)
        return bytes(data) if deflate.crc32(data) == member.CRC else b""

    def copy(self, changed: Mapping[str, Element], *, with_media: bool = True) -> bytes:
        """A zip file with these parts replaced, and with no links to other files. Empty if the package is flat."""
        replaced = {_key(name): root for name, root in changed.items()}
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as writer:
            for key, member in self._members.items():
                if not isinstance(member, zipfile.ZipInfo):
                    return b""
                root = replaced.get(key)
                if key.endswith(".rels") and (root := Part(self, key).xml()) is not None:
                    root[:] = [entry for entry in root if entry.get("TargetMode") != "External"]
                if root is not None:
                    writer.writestr(member.filename, etree.tostring(root, encoding="utf-8"))
                else:
                    writer.writestr(member.filename, self.read(key) if with_media or "/media/" not in key else b"")
        return stream.getvalue()

    def main(self, usual_name: str) -> "Part":
        part = next(Part(self, "").related("officeDocument"), None)
        return part if part and _key(part.name) in self._members else Part(self, usual_name)


def _key(name: str) -> str:
    return unquote(name).replace("\\", "/").lstrip("/").lower()


class Part:
    def __init__(self, package: Package, name: str) -> None:
        self.package, self.name = package, name

    def read(self) -> bytes:
        return self.package.read(self.name)

    def xml(self) -> Element | None:
        """None if the part is missing or damaged."""
        try:
            return parse_xml(self.read())
        except etree.XMLSyntaxError:
            return None

    def follow(self, identifier: str | None) -> "Part | None":
        entry = self._relationships.get(identifier)
        return None if entry is None else self._target(entry)

    def bytes_of(self, identifier: str | None) -> bytes:
        return part.read() if (part := self.follow(identifier)) else b""

    def related(self, kind: str) -> Iterator["Part"]:
        entries = self._relationships.values()
        return (self._target(entry) for entry in entries if entry.get("Type", "").rpartition("/")[2] == kind)

    def related_xml(self, kind: str) -> Element | None:
        return next((part.xml() for part in self.related(kind)), None)

    def _target(self, entry: Element) -> "Part":
        path = posixpath.join(self.name.rpartition("/")[0], entry.get("Target", ""))
        return Part(self.package, posixpath.normpath(path))

    @cached_property
    def _relationships(self) -> dict[str | None, Element]:
        folder, name = posixpath.split(self.name)
        entries = children(Part(self.package, f"{folder}/_rels/{name}.rels").xml(), "Relationship")
        return {entry.get("Id"): entry for entry in entries if entry.get("TargetMode") != "External"}
