"""Raw pages to and from WARC, the web archives' format."""

import gzip
import io
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from http.client import responses
from pathlib import Path
from typing import Any, BinaryIO

from kesou.storage.errors import KesouError
from kesou.storage.raw import page_row
from kesou.transforms.urls import normalise_url
from kesou.user_files import decode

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


def write_warc(stream: BinaryIO, rows: Iterator[dict[str, Any]], compress: bool) -> int:
    from warcio.statusandheaders import StatusAndHeaders
    from warcio.warcwriter import WARCWriter

    count = 0
    for row in rows:
        written = io.BytesIO()
        writer = WARCWriter(written, gzip=False, warc_version="1.1")
        body = row["body"] or b""
        http = None
        if row["url"].startswith(("http:", "https:")):
            http = StatusAndHeaders(f"{row['status']} {responses.get(row['status'], '')}", _headers(row), "HTTP/1.1")
        record = writer.create_warc_record(
            row["url"],
            "response" if http else "resource",
            payload=io.BytesIO(body),
            length=len(body),
            http_headers=http,
            warc_content_type="" if http else row["content_type"] or "application/octet-stream",
            warc_headers_dict={"WARC-Date": f"{row['fetched_at'].astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"},
        )
        writer.write_record(record)
        # warcio's own gzip is fixed at level 9, which takes three times as long to save a tenth.
        stream.write(gzip.compress(written.getvalue(), 4) if compress else written.getvalue())
        count += 1
    return count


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
