"""The patterns of allow and deny rules."""

import re
from collections.abc import Iterable
from urllib.parse import quote


def pattern_regex(patterns: Iterable[str]) -> str | None:
    """One regular expression, valid in Python and DuckDB, that matches the start of the URLs that a pattern covers.

    `school.example` covers that host and its subdomains, `school.example/news/` all that begins so, and `*` stands
    for any run of characters, as in `*/print/*`. The scheme never matters. None if there are no patterns.
    """
    branches = [_branch(pattern.strip()) for pattern in patterns if pattern.strip()]
    return f"(?i)^[a-z]+://(?:{'|'.join(branches)})" if branches else None


def _branch(pattern: str) -> str:
    address = re.sub(r"^[a-zA-Z]+://", "", pattern).partition("#")[0]
    host, slash, path = address.partition("/")
    if address.startswith("*") and (slash or not address.startswith("*.")):
        return _wildcards(address)
    subdomains = r"(?:[^/]*\.)?" + _wildcards(host.removeprefix("*.").encode("idna").decode(), "[^/]*")
    # `*.pdf` and `*.school.example` look alike, so such a pattern may also end the URL.
    ending = f"|{_wildcards(address)}(?:$|\\?)" if address.startswith("*") else ""
    return rf"{subdomains}(?::\d+)?/{_wildcards(path)}{ending}"


def _wildcards(text: str, anything: str = ".*") -> str:
    return anything.join("".join(map(_character, piece)) for piece in text.split("*"))


def _character(character: str) -> str:
    if character.isascii() and character != " ":
        return re.escape(character)
    # Stored URLs are escaped, in the encoding of the page that linked to them.
    spellings = {character, quote(character), quote(character, encoding="gb18030")}
    return f"(?:{'|'.join(sorted(spellings))})"
