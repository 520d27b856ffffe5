"""A passage's id: a digest of its page's identity, then one of its own content. Python and SQL both spell it."""

import re
from hashlib import md5

DIGITS = 8  # of each half, in hexadecimal

is_id = re.compile(f"[0-9a-f]{{{2 * DIGITS}}}").fullmatch


def identity_digest(text: str) -> str:
    """By MD5, which plain DuckDB has too."""
    return md5(text.encode("utf-8", "surrogatepass"), usedforsecurity=False).hexdigest()[:DIGITS]


def id_sql(identity: str, digest: str) -> str:
    return f"left(md5({identity}), {DIGITS}) || {digest}"
