"""The spider's item: the outcome of one request."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from scrapy.http import Response

from kesou.crawl_policy.sketches import Sketch
from kesou.storage.headers import REDIRECTS, SUCCESSES, escape_bytes, without_cookies
from kesou.storage.outcomes import status_reason
from kesou.storage.reasons import Reason, code_of
from kesou.transforms.extract.documents import Read
from kesou.transforms.urls import normalise_url

_LASTING = (
    Reason.BAD_CERTIFICATE,
    Reason.TLS_FAILED,
    Reason.OLD_TLS,
    Reason.TLS_HANGUP,
    Reason.PRIVATE_ADDRESS,
    Reason.DOWNLOAD_TOO_LARGE,
    Reason.BAD_COMPRESSION,
    Reason.DROPPED,
)
_SLOW_TO_MEND = (Reason.CONNECT_TIMEOUT, Reason.READ_TIMEOUT, Reason.DOWNLOAD_TIMEOUT, Reason.CHALLENGE, Reason.CAPTCHA)


@dataclass(slots=True)
class Fetch:
    url: str
    status: int | None = None
    content_type: str = ""
    headers: bytes = b""
    body: bytes = b""
    location: str | None = None
    error: str | None = None  # a reason
    is_page: bool = False  # whether the body is to be stored
    sketch: Sketch | None = None  # of its text, if the spider has read it
    read: Read | None = None  # the body that it read, which a drawn page may have replaced since
    cookies: Sequence[str] = ()  # its Set-Cookie lines, which are never stored

    @classmethod
    def of(cls, url: str, response: Response) -> Self:
        content_type = (response.headers.get("Content-Type") or b"").decode("latin-1")
        headers = without_cookies(response.headers.to_string() + b"\r\n")
        fetch = cls(url, response.status, content_type, headers, response.body)
        fetch.cookies = [line.decode() for line in response.headers.getlist("Set-Cookie") if line.isascii()]
        if response.status in REDIRECTS and (location := response.headers.get("Location")):
            fetch.location = normalise_url(escape_bytes(location), url)
        return fetch

    @property
    def has_body(self) -> bool:
        return self.status in SUCCESSES and not self.error

    @property
    def is_missing(self) -> bool:
        return self.status in (404, 410)

    @property
    def is_transient(self) -> bool:
        """Whether it failed in a way that asking again could mend."""
        if self.status is None:
            return code_of(self.error) not in _LASTING
        return self.status >= 500 or self.status in (408, 429)

    @property
    def deserves_retry(self) -> bool:
        """Whether asking again within seconds could mend it."""
        return self.is_transient and code_of(self.error) not in _SLOW_TO_MEND

    @property
    def problem(self) -> str:
        return self.error or status_reason(self.status or 0)
