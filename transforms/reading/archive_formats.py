"""Zip, 7z and RAR archives behind one interface."""

import io
import zipfile
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from kesou.storage.reasons import Reason
from kesou.transforms.reading.document import UnreadableError
from kesou.user_files import decode_name

_ZIP_ENCRYPTED, _ZIP_UTF8 = 0x1, 0x800


class Entry(NamedTuple):
    name: str
    size: int  # as stated; no more than this is unpacked
    is_encrypted: bool
    handle: Any


class Archive(NamedTuple):
    entries: list[Entry]  # its files
    # Several at once, since in a solid archive each file is unpacked from those before it.
    read: Callable[[Sequence[Entry]], list[bytes]]


def open_archive(body: bytes, filetype: str) -> Archive:
    return {"zip": _open_zip, "7z": _open_7z, "rar": _open_rar}[filetype](body)


def _open_zip(body: bytes) -> Archive:
    archive = zipfile.ZipFile(io.BytesIO(body))
    files = [info for info in archive.infolist() if not info.is_dir()]
    # zipfile reads names that are not marked as UTF-8 as code page 437.
    names = _decoded([info.filename if info.flag_bits & _ZIP_UTF8 else _unmarked(info.filename) for info in files])

    def read(entry: Entry) -> bytes:
        try:
            with archive.open(entry.handle) as file:
                return file.read(entry.size + 1)
        except NotImplementedError:
            raise UnreadableError(Reason.UNKNOWN_COMPRESSION) from None

    pairs = zip(names, files, strict=True)
    entries = [Entry(name, info.file_size, bool(info.flag_bits & _ZIP_ENCRYPTED), info) for name, info in pairs]
    return Archive(entries, lambda wanted: list(map(read, wanted)))


def _unmarked(name: str) -> bytes | str:
    try:
        return name.encode("cp437")
    except UnicodeEncodeError:  # from Python 3.12, a name that an extra field gives in Unicode
        return name


def _open_7z(body: bytes) -> Archive:
    import py7zr
    from py7zr.io import BytesIOFactory

    try:
        archive = py7zr.SevenZipFile(io.BytesIO(body))
    except py7zr.PasswordRequired:
        raise UnreadableError(Reason.ENCRYPTED) from None

    def read(wanted: Sequence[Entry]) -> list[bytes]:
        archive.reset()
        files = BytesIOFactory(max(entry.size for entry in wanted) + 1)
        archive.extract(targets=[entry.name for entry in wanted], factory=files)
        for file in files.products.values():
            file.seek(0)
        return [files.products[entry.name].read() if entry.size else b"" for entry in wanted]

    is_encrypted = archive.needs_password()
    files = (info for info in archive.list() if not info.is_directory and not info.is_symlink)
    return Archive([Entry(info.filename, info.uncompressed, is_encrypted, None) for info in files], read)


def _open_rar(body: bytes) -> Archive:
    import rars

    try:
        archive = rars.RarFile.from_bytes(body)
    except rars.PasswordRequired:
        raise UnreadableError(Reason.ENCRYPTED) from None
    files = [info for info in archive.infolist() if not info.is_dir()]

    def read(wanted: Sequence[Entry]) -> list[bytes]:
        if any(entry.handle.is_split_before or entry.handle.is_split_after for entry in wanted):
            raise UnreadableError(Reason.MULTI_VOLUME)
        try:
            return list(archive.read_many([entry.handle for entry in wanted]))
        except KeyError:
            raise UnreadableError(Reason.ARCHIVED_LINK) from None

    pairs = zip(_decoded([bytes(info.orig_filename_bytes) for info in files]), files, strict=True)
    return Archive([Entry(name, info.file_size, info.is_encrypted, info) for name, info in pairs], read)


def _decoded(names: Sequence[bytes | str]) -> list[str]:
    """As UTF-8, else GBK. All together, since a short name in GBK may happen to be valid UTF-8."""
    encoded = [name.replace(b"\n", b" ") for name in names if isinstance(name, bytes)]
    decoded = iter(decode_name(b"\n".join(encoded)).split("\n"))
    return [name if isinstance(name, str) else next(decoded, "") for name in names]
