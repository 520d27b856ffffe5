"""Raw pages: the record of every request, from which all else is derived."""

import hashlib
from datetime import UTC, datetime
from typing import Any

import xxhash

from kesou.storage import schemas
from kesou.storage.atomic import write_atomically
from kesou.storage.headers import header
from kesou.storage.parts import Parts
from kesou.storage.workspace import Workspace

# Beside the content type, only these headers change what a body means.
MEANINGFUL_HEADERS = (b"content-disposition", b"x-robots-tag")


def raw_pages(workspace: Workspace) -> Parts:
    return Parts(workspace.data / "raw", schemas.RAW, compression_level=6)


def recognised_pictures(workspace: Workspace) -> Parts:
    """Like the raw pages, these outlast every build."""
    return Parts(workspace.data / "ocr", schemas.RECOGNISED)


def body_digest(body: bytes) -> str:
    """Names bytes wherever they are. Takedowns and releases rest on it, so it cannot be forged."""
    return hashlib.sha256(body).hexdigest()


def page_key(url: str, content_type: str, body: bytes, headers: bytes = b"", origin: str = "crawl") -> int:
    labels = [url.encode(), content_type.encode(), origin.encode(), *(header(headers, h) for h in MEANINGFUL_HEADERS)]
    return xxhash.xxh3_64_intdigest(body, xxhash.xxh3_64_intdigest(b"\n".join(labels)))


def page_row(url: str, content_type: str, body: bytes, headers: bytes = b"", origin: str = "crawl") -> dict[str, Any]:
    """The `RAW` row of a successful answer."""
    return {
        "url": url,
        "fetched_at": datetime.now(UTC),
        "status": 200,
        "content_type": content_type,
        "size": len(body),
        "origin": origin,
        "key": page_key(url, content_type, body, headers, origin),
        "headers": headers,
        "body": body,
    }


def request_revisits(workspace: Workspace, urls: list[str]) -> None:
    """Have every crawl ask for these pages, until this is called again."""
    if urls:
        write_atomically(workspace.data / "REVISIT", "\n".join(urls).encode())
    else:
        (workspace.data / "REVISIT").unlink(missing_ok=True)


def requested_revisits(workspace: Workspace) -> set[str]:
    file = workspace.data / "REVISIT"
    return set(file.read_text("utf-8", "replace").split("\n")) if file.exists() else set()
