"""Reading a stored response's header lines."""

import re
from datetime import UTC
from email.utils import parsedate_to_datetime

MAX_RETRY_AFTER_SECONDS = 7 * 86_400


def header(headers: bytes | None, name: bytes) -> bytes:
    """A header's value, undecoded, with repeats joined by commas; empty if it is absent."""
    values = re.findall(rb"(?im)^%b:[ \t]*([^\r\n]*)" % re.escape(name), headers or b"")
    return b", ".join(values)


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
