"""Raw pages as WARC, the web archives' format."""

from collections.abc import Iterable
from datetime import UTC
from http.client import responses
from io import BytesIO
from typing import BinaryIO

from warcio import StatusAndHeaders, WARCWriter

from kesou.storage.sql import Row
from kesou.user_files import decode

# Bodies are stored decoded, so these would describe bytes that are no longer there.
_TRANSPORT_HEADERS = ("content-encoding", "content-length", "transfer-encoding")


class _Headers(StatusAndHeaders):  # type: ignore[misc]
    # warcio would percent-encode a Chinese file name, and the page would come back as another version.
    to_ascii_bytes = StatusAndHeaders.to_bytes


def write_warc(stream: BinaryIO, rows: Iterable[Row], compress: bool) -> int:
    """Returns how many `RAW` rows were written."""
    writer, count = WARCWriter(stream, gzip=compress, warc_version="1.1"), 0
    for row in rows:
        # What was imported without headers goes back as it came.
        body, is_http = row["body"] or b"", bool(row["headers"] or row["location"])
        status = f"{row['status']} {responses.get(row['status'], '')}"
        record = writer.create_warc_record(
            row["url"],
            "response" if is_http else "resource",
            BytesIO(body),
            len(body),
            "" if is_http else " ".join((row["content_type"] or "application/octet-stream").split()),
            {"WARC-Date": f"{row['fetched_at'].astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"},
            http_headers=_Headers(status, _headers(row), "HTTP/1.1") if is_http else None,
        )
        writer.write_record(record)
        count += 1
    return count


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
