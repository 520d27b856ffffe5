"""What came of one request."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kesou.spiders.politeness import Host


@dataclass(slots=True)
class Answer:
    url: str
    status: int | None = None
    content_type: str = ""
    headers: bytes = b""
    body: bytes = b""
    location: str | None = None
    error: str | None = None

    @property
    def has_body(self) -> bool:
        return self.status in (200, 203)

    @property
    def is_missing(self) -> bool:
        return self.status in (404, 410)

    @property
    def may_pass(self) -> bool:
        """Whether it failed in a way that asking again could mend."""
        if self.status is None:
            return not (self.error or "").startswith(("certificate", "TLS", "private", "larger", "undecodable"))
        return self.status >= 500 or self.status in (408, 429)

    @property
    def problem(self) -> str:
        return self.error or f"HTTP {self.status}"


# Takes the URL, its host, and the headers of a conditional request. It never raises.
Download = Callable[[str, "Host", dict[str, str]], Awaitable[Answer]]
