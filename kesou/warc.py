"""Raw pages as WARC, the web archives' format."""

import os
from base64 import b32encode
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC
from hashlib import sha1
from http.client import responses
from itertools import islice
from typing import BinaryIO
from uuid import uuid4

from isal import igzip

from kesou.storage.sql import Row
from kesou.user_files import decode

GZIP_LEVEL = 1  # of ISA-L
MAX_THREADS = 8  # each holds a row group

# Bodies are stored decoded, so these would describe bytes that are no longer there.
_TRANSPORT_HEADERS = ("content-encoding", "content-length", "transfer-encoding")


def write_warc(stream: BinaryIO, batches: Iterable[Callable[[], list[Row]]], compress: bool) -> int:
    """Each of `batches` reads some `RAW` rows. Reading, hashing and compressing run on a thread for each core."""

    def encoded(read: Callable[[], list[Row]]) -> list[bytes]:
        records = map(_record, read())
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


def _record(row: Row) -> bytes:
    """A WARC 1.1 record. warcio's writer takes longer than the compression does."""
    # What was imported without headers goes back as it came.
    body, is_http = row["body"] or b"", bool(row["headers"] or row["location"])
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


def _headers(row: Row) -> list[tuple[str, str]]:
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
