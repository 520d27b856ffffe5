"""Reading a stored response's header lines."""

import re


def header(headers: bytes | None, name: bytes) -> bytes:
    """A header's value, undecoded, with repeats joined by commas; empty if it is absent."""
    values = re.findall(rb"(?im)^%b:[ \t]*([^\r\n]*)" % re.escape(name), headers or b"")
    return b", ".join(values)
