"""What a problem says, apart from its number, tags and layout. Problems with one wording have one answer."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from kesou.transforms.text import problem_patterns as patterns

Passage = Mapping[str, Any]  # as `schemas.PASSAGE`

# In characters: a shorter problem says too little to be known by, or too little without its figure.
LEAST_WORDING, LEAST_WITHOUT_FIGURE = 10, 45

_LAYOUT = re.compile(r"[^\w+\-=<>≤≥/^]")
_LABEL = re.compile(r"(\d{1,3})(?:-(\d{1,3}))?")


def numbers_of(label: str | None) -> range:
    """Those of a label such as 7 or 36-40; none for one such as 例1."""
    found = _LABEL.fullmatch(label or "")
    return range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)


def wording(folded: str, label: str | None = None) -> str:
    folded = folded.removeprefix(f"{label}.")  # which `PREAMBLE` leaves before a year
    return _LAYOUT.sub("", patterns.without_question_numbers(patterns.PREAMBLE.sub("", folded))).replace("_", "")


def wording_hash(passage: Passage) -> int:
    """0 for a problem that its text alone does not settle, such as a question on a recording."""
    words = _stem_wording(passage)
    least = LEAST_WORDING if passage["is_whole"] else LEAST_WITHOUT_FIGURE
    if not passage["problem"] or len(words) < least or patterns.LISTENING.search(passage["folded_heading"] or ""):
        return 0
    return xxh3_64_intdigest(words.encode("utf-8", "surrogatepass"), seed=passage["problem"])


def group_ids(passages: Sequence[Passage]) -> list[str | None]:
    """For each passage that shares a text with others, a hash of them all. A copy of the group has the same."""
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for n, passage in enumerate(passages):
        if (first := passage["ranges"][0])["role"] == "context":
            groups[first["start"]].append(n)
    ids: list[str | None] = [None] * len(passages)
    for members in (members for members in groups.values() if len(members) > 1):
        asked = " ".join(str(passages[n]["problem"] or _stem_wording(passages[n])) for n in members)
        for n in members:
            ids[n] = xxh3_64_hexdigest(asked.encode("utf-8", "surrogatepass"))
    return ids


def folded_parts(passage: Passage, *roles: str) -> Iterator[str]:
    text, start = passage["folded_text"], 0
    for part, size in zip(passage["ranges"], passage["folded_sizes"], strict=True):
        if part["role"] in roles:
            yield text[start : start + size]
        start += size + 1


def _stem_wording(passage: Passage) -> str:
    return "".join(wording(part, passage["label"]) for part in folded_parts(passage, "context", "body"))
