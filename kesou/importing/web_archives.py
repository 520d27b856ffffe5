"""A WARC file as the raw pages that a crawl would have stored."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa

from kesou.messages import Message
from kesou.storage.errors import KesouError
from kesou.storage.headers import REDIRECTS, SUCCESSES, escape_bytes, header, without_cookies
from kesou.storage.outcomes import NOT_A_PAGE
from kesou.storage.raw import page_row
from kesou.storage.wordings import worded
from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.formats import PICTURE_TYPES, sniff
from kesou.transforms.reading.html.challenges import obstacle
from kesou.transforms.urls import normalise_url

MAX_HEADER_BYTES = 1 << 20

# Archivers keep their logs, screenshots and name lookups under `metadata://`, `urn:` and `dns:`.
_PAGE_ADDRESS = re.compile(r"(?!metadata:)[a-z][\w+.-]*:/", re.I)
_STATUS_LINE = re.compile(rb"HTTP/\S+ +(\d{3})")
# What warcio makes of an address in GBK.
_RAW_BYTES = re.compile("[\x81-\xfe]{2}[\x00-\xff]*$")


class _Unusable(Exception):
    """The reason that a record gives no page."""


class _Answer(NamedTuple):
    url: str
    when: datetime
    status: int
    content_type: str
    headers: bytes
    body: bytes

    def row(self) -> dict[str, Any]:
        return page_row(self.url, self.content_type, self.body, self.headers, "import") | {"fetched_at": self.when}


def read_warc(file: Path, max_bytes: int, skip: Callable[[str, str], None]) -> Iterator[dict[str, Any]]:
    """The `RAW` rows that a crawl of the archive's sites would have stored: no styles, scripts or illustrations."""
    pictures: set[str] = set()
    redirects: dict[str, str] = {}
    for answer in _answers(file, max_bytes, skip):
        url, when, status, content_type, headers, body = answer
        location = normalise_url(escape_bytes(header(headers, b"location")), url) if status in REDIRECTS else None
        if location and location != url:
            redirects[url] = location
            yield {"url": url, "fetched_at": when, "status": status, "location": location, "origin": "import"}
        elif headers and (found := obstacle(status, headers, body)):
            skip(url, worded(found.of(status)))
        elif status not in (*SUCCESSES, *REDIRECTS, 304):
            skip(url, f"HTTP {status}")
        elif status in SUCCESSES and (filetype := sniff(body, content_type, url)):
            if filetype in PICTURE_TYPES and headers:
                pictures.add(url)
            else:
                yield answer.row()
    if pictures and (pictures := pictures & _attachments(file, max_bytes, redirects)):
        answers = _answers(file, max_bytes, lambda *_: None)
        yield from (answer.row() for answer in answers if answer.url in pictures and answer.status in SUCCESSES)


def _attachments(file: Path, max_bytes: int, redirects: dict[str, str]) -> set[str]:
    """The addresses of the files that the archive's pages offer, and those that they lead to."""
    offered: set[str] = set()
    for url, _, status, content_type, headers, body in _answers(file, max_bytes, lambda *_: None):
        if status in SUCCESSES and sniff(body, content_type, url) == "html":
            offered.update(read_document(body, content_type, url, headers).attachments)
    while targets := {redirects[url] for url in offered & redirects.keys()} - offered:
        offered |= targets
    return offered


def _answers(file: Path, max_bytes: int, skip: Callable[[str, str], None]) -> Iterator[_Answer]:
    from warcio.exceptions import ArchiveLoadFailed

    # Where each whole body is, by its digest and by its record's id, since a revisit record only refers to one.
    offsets: dict[str | None, int] = {}
    try:
        with file.open("rb") as stream:
            records = _records(stream)
            for record in records:
                field, url = record.rec_headers.get_header, _address(record)
                if record.rec_type not in ("response", "resource", "revisit") or not url:
                    continue
                answer, reason = None, None
                try:
                    answer = _read(record, url, max_bytes)
                    if record.rec_type == "revisit" and answer.status in SUCCESSES:
                        offset = offsets.get(field("WARC-Payload-Digest", ""), offsets.get(field("WARC-Refers-To", "")))
                        answer = _revisited(answer, file, offset, max_bytes)
                except _Unusable as error:
                    answer, reason = None, str(error)
                while record.raw_stream.read(1 << 20):
                    pass
                if getattr(record.raw_stream, "limit", 0):
                    raise KesouError(Message("{0} is cut short at {1}. Copy it again.", file, url))
                if not answer:
                    skip(url, str(reason))
                    continue
                if record.rec_type != "revisit":
                    names = field("WARC-Payload-Digest"), field("WARC-Record-ID")
                    offsets.update(dict.fromkeys(names, records.get_record_offset()))
                yield answer
    except (ArchiveLoadFailed, ValueError, EOFError) as error:
        raise KesouError(
            Message("{0} is not a readable WARC file: {1}", file, " ".join(str(error).split())[:200])
        ) from None


def _records(stream: BinaryIO) -> Any:
    from warcio.archiveiterator import ArchiveIterator

    # warcio's reading of HTTP loses the bytes of a header in GBK, and knows fewer codings than the crawler.
    return ArchiveIterator(stream, no_record_parse=True)


def _address(record: Any) -> str | None:
    """None for a record that is of no page."""
    address = record.rec_headers.get_header("WARC-Target-URI", "")
    url = normalise_url(_RAW_BYTES.sub(lambda raw: escape_bytes(raw[0].encode("latin-1")), address))
    if url:
        return None if NOT_A_PAGE.search(url) else url
    return address if _PAGE_ADDRESS.match(address) and record.rec_type == "resource" else None


def _read(record: Any, url: str, max_bytes: int) -> _Answer:
    from warcio.bufferedreaders import ChunkedDataReader

    field, stream = record.rec_headers.get_header, record.raw_stream
    when = datetime.fromisoformat(field("WARC-Date", "")).astimezone(UTC)
    status, content_type, headers = 200, record.content_type or "", b""
    if record.rec_type != "resource":
        status, headers = _read_head(stream) if record.length else (200, b"")
        content_type = header(headers, b"content-type").decode("latin-1")
    if record.rec_type == "revisit" or status in REDIRECTS:
        return _Answer(url, when, status, content_type, headers, b"")
    is_chunked = b"chunked" in header(headers, b"transfer-encoding").lower()
    body = (ChunkedDataReader(stream) if is_chunked else stream).read(max_bytes + 1)
    length = header(headers, b"content-length").partition(b",")[0].strip()
    is_short = length.isdigit() and not is_chunked and status in SUCCESSES and len(body) < float(length)
    if len(body) <= max_bytes and (is_short or field("WARC-Truncated") or field("WARC-Segment-Number")):
        raise _Unusable("the archive holds only a part of it")
    for coding in reversed(header(headers, b"content-encoding").lower().replace(b",", b" ").split()):
        try:
            body = _decompress(body, coding, max_bytes + 1) if 0 < len(body) <= max_bytes else body
        except (OSError, zlib.error):
            # Some archivers decode the body and keep the header.
            if not sniff(body, "", url):
                raise _Unusable("undecodable compressed body") from None
    if len(body) > max_bytes:
        raise _Unusable(f"larger than {max_bytes >> 20} MB")
    return _Answer(url, when, status, content_type, headers, body)


def _read_head(stream: BinaryIO) -> tuple[int, bytes]:
    """The status and the header lines of the final answer."""
    while match := _STATUS_LINE.match(stream.readline(MAX_HEADER_BYTES)):
        lines = bytearray()
        while len(lines) < MAX_HEADER_BYTES and (line := stream.readline(MAX_HEADER_BYTES).rstrip()):
            lines += line + b"\r\n"
        if int(match[1]) >= 200:
            return int(match[1]), without_cookies(re.sub(rb"\r\n[ \t]+", b" ", lines))
    raise _Unusable("no valid HTTP answer")


def _decompress(body: bytes, coding: bytes, limit: int) -> bytes:
    if codec := {b"br": "brotli", b"zstd": "zstd"}.get(coding):
        with pa.CompressedInputStream(pa.BufferReader(body), codec) as stream:
            return bytes(stream.read(limit))
    if coding not in (b"gzip", b"x-gzip", b"deflate"):
        return body
    # With a header of gzip or zlib or, as old servers send it, with none.
    for bits in (32 + zlib.MAX_WBITS, -zlib.MAX_WBITS):
        with suppress(zlib.error):
            inflater = zlib.decompressobj(bits)
            if len(plain := inflater.decompress(body, limit)) == limit or inflater.eof:
                return plain
    raise zlib.error


def _revisited(revisit: _Answer, file: Path, offset: int | None, max_bytes: int) -> _Answer:
    if offset is None:
        raise _Unusable("it repeats a page that is in another archive")
    with file.open("rb") as stream:
        stream.seek(offset)
        original = _read(next(_records(stream)), revisit.url, max_bytes)
    return revisit._replace(body=original.body) if revisit.headers else original._replace(when=revisit.when)
