"""The extract stage: raw pages to documents."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec
import pyarrow as pa
import pyarrow.json

from kesou.storage import schemas
from kesou.transforms.reading.document import Document, File, Source, UnreadableError
from kesou.transforms.reading.formats import BINARY_TYPES, sniff
from kesou.transforms.reading.isolation import Limits, call_isolated

VERSION = 1

MAX_FILE_BYTES = 200 * 2**20
MAX_TEXT_FILE_BYTES = 32 * 2**20
TEXT_SECONDS = 4
TEXT_BYTES_A_SECOND = 2**20
# Text this short cannot cost much, however it nests, so it is not worth a child process.
HARMLESS_BYTES = 4096
BUNDLE_BYTES = 900_000  # fits in the pipe

_READER = "kesou.transforms.reading.readers:answer"
_ROWS_AT_ONCE = 64
# Arrow's JSON reader has no dates.
_AS_JSON = pa.schema(
    field.with_type(pa.timestamp("s")) if field.name == "published" else field
    for field in schemas.DOCUMENTS
    if field.name not in ("key", "url")
)


def extract(raw: pa.Table | pa.RecordBatch) -> pa.Table:
    """One `DOCUMENTS` row for each `RAW` row, in order. A bad file gets a state and a reason, and costs no other."""
    if not len(raw):
        return schemas.DOCUMENTS.empty_table()
    answers = [answer for files in _bundles(raw) for answer in _read_together(files)]
    # The answers are JSON, which Arrow reads without making a Python object of each link.
    lines = b"\n".join(answers)
    documents = pyarrow.json.read_json(
        pa.BufferReader(lines),
        pyarrow.json.ReadOptions(use_threads=False, block_size=max(2**24, *map(len, answers)) + 1),
        pyarrow.json.ParseOptions(explicit_schema=_AS_JSON),
    )
    columns = [raw["key"], raw["url"], *documents.columns]
    return pa.Table.from_arrays(columns, schema=schemas.DOCUMENTS)


def read_document(body: bytes, content_type: str, url: str, headers: bytes = b"", origin: str = "crawl") -> Document:
    """Read one file of any type, as the stage does."""
    file = _typed(Source(body, content_type, url, headers, origin))
    return msgspec.json.decode(_read_alone(file), type=Document)


def _bundles(raw: pa.Table | pa.RecordBatch) -> Iterator[list[File]]:
    """Web pages travel to the reader's process in bundles, since a round trip costs a tenth of reading one."""
    bundle: list[File] = []
    size = 0
    rows = raw.select(Source.__struct_fields__)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        for body, content_type, url, headers, origin in zip(
            *rows.slice(start, _ROWS_AT_ONCE).to_pydict().values(), strict=True
        ):
            file = _typed(Source(body or b"", content_type or "", url, headers or b"", origin or "crawl"))
            weight = len(file.source.body) + HARMLESS_BYTES if file.filetype == "html" else BUNDLE_BYTES
            if bundle and size + weight > BUNDLE_BYTES:
                yield bundle
                bundle, size = [], 0
            bundle.append(file)
            size += weight
    yield bundle


def _typed(source: Source) -> File:
    return File(source, sniff(source.body, source.content_type, source.url))


def _read_together(files: list[File]) -> list[bytes]:
    # A bundle has the time of one page. If it fails, reading each alone finds the culprit.
    if len(files) > 1:
        with suppress(UnreadableError):
            return [_ask_reader(files)]
    return list(map(_read_alone, files))


def _read_alone(file: File) -> bytes:
    limit = MAX_FILE_BYTES if file.filetype is None or file.filetype in BINARY_TYPES else MAX_TEXT_FILE_BYTES
    try:
        if len(file.source.body) > limit:
            raise UnreadableError(f"larger than {limit >> 20} MB")
        return _ask_reader([file])
    except UnreadableError as error:
        return msgspec.json.encode(Document(filetype=file.filetype, state="unreadable", reason=str(error)))


def _ask_reader(files: list[File]) -> bytes:
    request, size = msgspec.msgpack.encode(files), max(len(file.source.body) for file in files)
    if files[0].filetype in BINARY_TYPES:
        return call_isolated(_READER, request)
    if size > HARMLESS_BYTES:
        return call_isolated(_READER, request, Limits(cpu_seconds=TEXT_SECONDS + size // TEXT_BYTES_A_SECOND))
    from kesou.transforms.reading.readers import answer

    return answer(request)
