"""The members of an archive. A member's address is its archive's, then `!/`, then its path.

Archives are unpacked in a child process and in memory, so no name in them is ever used as a path.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from kesou.storage.reasons import Reason
from kesou.transforms.reading.archive_formats import Archive, Entry, open_archive
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.formats import ARCHIVE_TYPES, sniff
from kesou.transforms.reading.isolation import Limits, run_isolated
from kesou.user_files import is_litter

SEPARATOR = "!/"
# For a stored file with all the archives in it.
MAX_MEMBERS = 5000
MAX_UNPACKED_BYTES = 500 << 20
MAX_MEMBER_BYTES = 200 << 20
MAX_DEPTH = 3
MAX_NAME_CHARACTERS = 1000
LIMITS = Limits(cpu_seconds=120, wall_seconds=900, megabytes=3072)
# When reading many members at once fails, at most this many more tries find those that are sound.
MAX_RETRIES = 40

_NEVER_READ = re.compile(r"(?i)\.(?:mp[34g]|mpeg|m4[av]|wav|wm[av]|flac|avi|mov|mkv|flv|rmvb|swf|exe|dll|msi|iso|apk)$")


class Member(NamedTuple):
    path: str  # as in an address; empty for the archive itself
    body: bytes = b""
    reason: str | None = None  # why it has no body
    archive_type: str | None = None  # if it is an archive, whose members follow it


def unpack(body: bytes) -> list[Member]:
    """The archive itself, and each file in it and in the archives that it holds."""
    return run_isolated(unpack_here, body, limits=LIMITS)


def member_bytes(stored: bytes, stored_url: str, url: str) -> bytes:
    """The bytes of the document at `url`, from those of the stored file that it was read from, which it may be."""
    if url == stored_url:
        return stored
    path = url.removeprefix(stored_url + SEPARATOR)
    members = run_isolated(unpack_here, stored, path, limits=LIMITS)
    if reason := next(filter(None, (member.reason for member in members)), None):
        raise UnreadableError(reason)
    if members[-1].path != path:
        raise UnreadableError(Reason.NOT_IN_ARCHIVE)
    return members[-1].body


def unpack_here(body: bytes, wanted: str | None = None) -> list[Member]:
    """In this process, for a caller that is isolated already."""
    return list(_Unpacker(wanted).members(body, "", 1))


class _Unpacker:
    def __init__(self, wanted: str | None) -> None:
        self.wanted = wanted
        self.members_left, self.bytes_left, self.retries_left = MAX_MEMBERS, MAX_UNPACKED_BYTES, MAX_RETRIES

    def members(self, body: bytes, path: str, depth: int) -> Iterator[Member]:
        filetype = sniff(body, "", path)
        if filetype not in ARCHIVE_TYPES or path == self.wanted:
            yield Member(path, body)
            return
        try:
            if depth > MAX_DEPTH:
                raise UnreadableError(Reason.TOO_DEEP)
            archive = open_archive(body, filetype)
            entries = self._chosen(archive, path + SEPARATOR if path else "")
        except Exception as error:  # each library has errors of its own, and lets others through
            yield Member(path, reason=_reason(error), archive_type=filetype)
            return
        yield Member(path, archive_type=filetype)
        readable = {inner: entry for inner, entry in entries.items() if not _refusal(entry)}
        bodies = dict(zip(readable, self._read(archive, list(readable.values())), strict=True))
        for inner, entry in entries.items():
            found = bodies.pop(inner) if inner in readable else _refusal(entry)
            yield from (
                self.members(found, inner, depth + 1) if isinstance(found, bytes) else [Member(inner, b"", found)]
            )

    def _chosen(self, archive: Archive, prefix: str) -> dict[str, Entry]:
        """The entries to report, by path, if the limits allow them."""
        files = [entry for entry in archive.entries if not any(map(is_litter, _steps(entry.name)))]
        if len(files) > self.members_left:
            raise UnreadableError(Reason.TOO_MANY_FILES.of(f"{MAX_MEMBERS:,}"))
        entries: dict[str, Entry] = {}
        for entry in files:
            path = quote("/".join(_steps(entry.name)) or "_", errors="replace")
            # An archive may hold one name twice.
            while prefix + path in entries:
                path = f"{len(entries)}/{path}"
            entries[prefix + path] = entry
        if self.wanted is not None:
            entries = {
                path: each for path, each in entries.items() if (self.wanted + SEPARATOR).startswith(path + SEPARATOR)
            }
        if (size := sum(entry.size for entry in entries.values() if not _refusal(entry))) > self.bytes_left:
            raise UnreadableError(Reason.TOO_LARGE_UNPACKED.of(MAX_UNPACKED_BYTES >> 20))
        self.members_left -= len(files)
        self.bytes_left -= size
        return entries

    def _read(self, archive: Archive, entries: Sequence[Entry]) -> Sequence[bytes | str]:
        """Each entry's bytes, or why it has none."""
        try:
            return archive.read(entries) if entries else []
        except Exception as error:
            if len(entries) == 1 or self.retries_left <= 0:
                return [_reason(error)] * len(entries)
        self.retries_left -= 1
        half = len(entries) // 2
        return [*self._read(archive, entries[:half]), *self._read(archive, entries[half:])]


def _steps(name: str) -> list[str]:
    return [step for step in re.split(r"[/\\]", name[-MAX_NAME_CHARACTERS:]) if step.strip(".")]


def _refusal(entry: Entry) -> str | None:
    if entry.is_encrypted:
        return Reason.ENCRYPTED
    if _NEVER_READ.search(entry.name):
        return Reason.UNKNOWN_TYPE
    return Reason.TOO_LARGE.of(MAX_MEMBER_BYTES >> 20) if entry.size > MAX_MEMBER_BYTES else None


def _reason(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return Reason.READER_CRASHED.of(LIMITS.megabytes)
    return str(error) if isinstance(error, UnreadableError) else Reason.CORRUPT
