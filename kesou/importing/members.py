"""Knowing a file's bytes inside an archive, and an archive's members outside it."""

from contextlib import suppress

from kesou.storage.raw import body_digest
from kesou.transforms.reading.archives import SEPARATOR, unpack
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.formats import ARCHIVE_TYPES, sniff


def names_archive(url: str) -> bool:
    return url.rpartition(".")[2].lower() in ARCHIVE_TYPES


def held_digests(body: bytes | None) -> dict[str, str]:
    """Of a file and of its members, by what each adds to the file's address."""
    digests = {"": body_digest(body)} if body else {}
    if body and sniff(body, "", "") in ARCHIVE_TYPES:
        with suppress(UnreadableError):
            digests |= {SEPARATOR + member.path: body_digest(member.body) for member in unpack(body) if member.body}
    return digests
