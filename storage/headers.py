"""Reading a stored response's header lines."""

import re
from datetime import UTC
from email.utils import parsedate_to_datetime

MAX_RETRY_AFTER_SECONDS = 7 * 86_400
SUCCESSES = (200, 201, 202, 203)  # that bring a whole body
REDIRECTS = (301, 302, 303, 307, 308)


def header(headers: bytes | None, name: bytes) -> bytes:
    """A header's value, undecoded, with repeats joined by commas; empty if it is absent."""
    values = re.findall(rb"(?im)^%b:[ \t]*([^\r\n]*)" % re.escape(name), headers or b"")
    return b", ".join(values)


def without_cookies(headers: bytes) -> bytes:
    """A session cookie would let whoever reads an export act as the crawler."""
    return re.sub(rb"(?im)^set-cookie2?:.*\n", b"", headers)


def escape_bytes(address: bytes) -> str:
    """Old servers send unescaped GBK in `Location`, and expect the same bytes back."""
    return "".join(chr(byte) if byte < 128 else f"%{byte:02X}" for byte in address)


def retry_after(headers: bytes, answered_at: float) -> float:
    """The seconds that Retry-After asks for, given as a number or a date; 0 if there is none."""
    value = header(headers, b"retry-after").decode("latin-1").strip()
    try:
        if value.isdecimal():
            return min(int(value), MAX_RETRY_AFTER_SECONDS)
        # The asctime form names no zone, and is in GMT like the others.
        moment = parsedate_to_datetime(value)
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - answered_at
    except (ValueError, OverflowError):
        return 0
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)
