"""Reading files of any type in a child process, where a bad one can cost no other."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec

from kesou.batching import batched_by_size
from kesou.storage.reasons import Reason
from kesou.transforms.reading.document import Document, File, Source, TimedOutError, UnreadableError
from kesou.transforms.reading.formats import BINARY_TYPES, sniff
from kesou.transforms.reading.isolation import Limits, call_isolated

# A `Document` as a dict, which Arrow takes as it is.
Fields = dict[str, Any]

MAX_FILE_BYTES = 200 * 2**20
MAX_TEXT_FILE_BYTES = 32 * 2**20
TEXT_SECONDS = 4
TEXT_BYTES_A_SECOND = 2**20
# Text this short cannot cost much, however it nests, so it is not worth a child process.
HARMLESS_BYTES = 4096
BUNDLE_BYTES = 900_000  # fits in the pipe

_READER = "kesou.transforms.reading.readers:answer"
_ANSWERS = msgspec.json.Decoder(list[Fields])


def read_document(body: bytes, content_type: str, url: str, headers: bytes = b"", origin: str = "crawl") -> Document:
    """Read one file of any type, as the extract stage does."""
    return msgspec.convert(read_source(Source(body, content_type, url, headers, origin)), Document)


def read_source(source: Source) -> Fields:
    return _read_alone(_typed(source))


def read_sources(sources: Iterable[Source]) -> Iterator[Fields]:
    """Web pages travel to the reader's process in bundles, since a round trip costs a tenth of reading one."""

    def weight(file: File) -> int:
        return len(file.source.body) + HARMLESS_BYTES if file.filetype == "html" else BUNDLE_BYTES

    for bundle in batched_by_size(map(_typed, sources), weight, BUNDLE_BYTES):
        yield from _read_together(bundle)


def start_reader() -> None:
    """Have a child ready for web pages. A personal name makes the screen load its dictionary."""
    read_document("<p>王伟".encode().ljust(HARMLESS_BYTES + 1), "text/html", "about:blank")


def _typed(source: Source) -> File:
    try:
        return File(source, sniff(source.body, source.content_type, source.url))
    except Exception:  # no file's bytes may stop a build
        return File(source, None)


def _read_together(files: list[File]) -> list[Fields]:
    # A bundle has the time of one page. If it fails, reading each alone finds the culprit.
    if len(files) > 1:
        with suppress(UnreadableError):
            return _ask_reader(files)
    return list(map(_read_alone, files))


def _read_alone(file: File) -> Fields:
    limit = MAX_FILE_BYTES if file.filetype is None or file.filetype in BINARY_TYPES else MAX_TEXT_FILE_BYTES
    try:
        if len(file.source.body) > limit:
            raise UnreadableError(Reason.TOO_LARGE.of(limit >> 20))
        return _ask_reader([file])[0]
    except UnreadableError as error:
        return msgspec.structs.asdict(Document(filetype=file.filetype)) | failure(error)


def failure(error: UnreadableError) -> Fields:
    """The fields of a file that could not be read. One that ran out of time is deferred, and tried again."""
    deferred_at = datetime.now(UTC) if isinstance(error, TimedOutError) else None
    return {"state": "unreadable", "reason": str(error), "deferred_at": deferred_at}


def _ask_reader(files: list[File]) -> list[Fields]:
    request, size = msgspec.msgpack.encode(files), max(len(file.source.body) for file in files)
    if files[0].filetype in BINARY_TYPES:
        answer = call_isolated(_READER, request)
    elif size > HARMLESS_BYTES:
        answer = call_isolated(_READER, request, Limits(cpu_seconds=TEXT_SECONDS + size // TEXT_BYTES_A_SECOND))
    else:
        from kesou.transforms.reading import readers

        answer = readers.answer(request)
    return _ANSWERS.decode(answer)
