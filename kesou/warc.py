"""Raw pages to and from WARC, the web archives' format."""

import os
from base64 import b32encode
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from hashlib import sha1
from http.client import responses
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO
from uuid import uuid4

import pyarrow as pa
from isal import igzip

from kesou.storage.errors import KesouError
from kesou.storage.raw import page_row
from kesou.transforms.urls import normalise_url
from kesou.user_files import decode

GZIP_LEVEL = 1  # of ISA-L
MAX_THREADS = 8  # each holds a row group

# Bodies are stored decoded, so these would describe bytes that are no longer there.
_TRANSPORT_HEADERS = ("content-encoding", "content-length", "transfer-encoding")


def read_warc(file: Path, max_bytes: int, skip: Callable[[str, str], None]) -> Iterator[dict[str, Any]]:
    """The `RAW` rows of an archive's pages and redirects."""
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    try:
        with file.open("rb") as stream:
            for record in ArchiveIterator(stream):
                address = record.rec_headers.get_header("WARC-Target-URI", "")
                url, http = normalise_url(address) or address, record.http_headers
                is_page = record.rec_type == "resource" and not url.startswith("metadata:")
                if not (is_page or (record.rec_type == "response" and http)):
                    continue
                when = datetime.fromisoformat(record.rec_headers.get_header("WARC-Date", "")).astimezone(UTC)
                status = int(http.get_statuscode()) if http else 200
                if 300 <= status < 400 and (location := normalise_url(http.get_header("Location", ""), url)):
                    yield {"url": url, "fetched_at": when, "status": status, "location": location, "origin": "import"}
                elif status != 200:
                    skip(url, f"HTTP {status}")
                elif len(body := record.content_stream().read(max_bytes + 1)) > max_bytes:
                    skip(url, f"larger than {max_bytes >> 20} MB")
                else:
                    record.raw_stream.read()
                    if getattr(record.raw_stream, "limit", 0):
                        raise KesouError(f"{file} is cut short at {url}. Copy it again.")
                    content_type = http.get_header("Content-Type", "") if http else record.content_type or ""
                    lines = (f"{name}: {value}\r\n".encode() for name, value in (http.headers if http else ()))
                    yield page_row(url, content_type, body, b"".join(lines), "import") | {"fetched_at": when}
    except (ArchiveLoadFailed, ValueError, EOFError) as error:
        raise KesouError(f"{file} is not a readable WARC file: {' '.join(str(error).split())[:200]}") from None


def write_warc(stream: BinaryIO, batches: Iterable[Callable[[], pa.Table]], compress: bool) -> int:
    """Each of `batches` reads some `RAW` rows. Reading, hashing and compressing run on a thread for each core."""

    def encoded(read: Callable[[], pa.Table]) -> list[bytes]:
        records = map(_record, read().to_pylist())
        return [igzip.compress(record, GZIP_LEVEL) for record in records] if compress else list(records)

    count, threads, waiting = 0, min(os.cpu_count() or 1, MAX_THREADS), iter(batches)
    with ThreadPoolExecutor(threads) as pool:
        pending = deque(pool.submit(encoded, read) for read in islice(waiting, threads + 1))
        while pending:
            records = pending.popleft().result()
            pending.extend(pool.submit(encoded, read) for read in islice(waiting, 1))
            stream.writelines(records)
            count += len(records)
    return count


def _record(row: dict[str, Any]) -> bytes:
    """A WARC 1.1 record. warcio's writer takes longer than the compression does."""
    body, is_http = row["body"] or b"", row["url"].startswith(("http:", "https:"))
    head = _header_block(f"HTTP/1.1 {row['status']} {responses.get(row['status'], '')}", _headers(row)) * is_http
    content_type = "application/http; msgtype=response" if is_http else row["content_type"]
    fields = {
        "WARC-Type": "response" if is_http else "resource",
        "WARC-Record-ID": f"<{uuid4().urn}>",
        "WARC-Target-URI": row["url"],
        "WARC-Date": f"{row['fetched_at'].astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
        "WARC-Payload-Digest": f"sha1:{b32encode(sha1(body, usedforsecurity=False).digest()).decode()}",
        "Content-Type": content_type or "application/octet-stream",
        "Content-Length": str(len(head) + len(body)),
    }
    return b"".join((_header_block("WARC/1.1", fields.items()), head, body, b"\r\n\r\n"))


def _header_block(first_line: str, fields: Iterable[tuple[str, str]]) -> bytes:
    lines = (f"{name}: {' '.join(value.splitlines())}" for name, value in fields)
    return "\r\n".join([first_line, *lines, "", ""]).encode()


def _headers(row: dict[str, Any]) -> list[tuple[str, str]]:
    # Cookies belong to the crawler's visit, not to the page.
    dropped = (*_TRANSPORT_HEADERS, "content-type", "location", "set-cookie")
    lines = (decode(line, "utf-8").partition(":") for line in (row["headers"] or b"").splitlines())
    headers = [(name, value.strip()) for name, colon, value in lines if colon and name.lower() not in dropped]
    known = {
        "Content-Type": row["content_type"],
        "Location": row["location"],
        "Content-Length": len(row["body"] or b""),
    }
    return headers + [(name, " ".join(str(value).split())) for name, value in known.items() if value not in (None, "")]
