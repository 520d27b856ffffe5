"""What tells that a problem in one paper is the same as a problem in another."""

import re
from collections.abc import Mapping
from typing import Any

from xxhash import xxh3_64_intdigest

from kesou.transforms.dedup.copies import without_phrasing
from kesou.transforms.reading.blocks import UNREAD

# Under this many characters, two problems with the same words may differ in their figures alone.
SHORT_PROBLEM = 45

# What a paper puts before a problem: its number, its marks and where it is from.
_HEADING = re.compile(
    r"\A(?:[(（【第例]{0,2}[\d一二三四五六七八九十]{1,3}题?(?:[．、:：)）】\s]|\.(?!\d)))?\s*"
    r"(?:[(（\[【](?=[^\n$)）\]】]*[一-鿿])[^\n$]{1,40}?[)）\]】]\s*){0,3}"
)
# A line such as 图（a） 图（b）, which another paper has inside the picture.
_FIGURE_LABELS = re.compile(r"^(?:[^\S\n]*图 ?[(（]?[a-z\d甲乙丙丁][)）]?)+[^\S\n]*$", re.MULTILINE)


def problem_key(page: Mapping[str, Any], passage: Mapping[str, Any]) -> int:
    """A hash of what the problem asks, however it is numbered, spelled and posed. It is never 0."""
    ranges = [(part["start"], part["end"]) for part in passage["ranges"] if part["role"] != "answer"]
    stem = "\n".join(_HEADING.sub("", page["text"][start:end]) for start, end in ranges)
    wording = without_phrasing(_FIGURE_LABELS.sub("", stem))
    if not wording or UNREAD.search(stem):
        wording = f"{page['url']} {passage['number']}"  # what could not be read may differ
    elif len(wording) < SHORT_PROBLEM:
        pictures = (span for span in page["spans"] or () if span["picture"])
        wording += "".join(span["picture"] for span in pictures for a, b in ranges if a <= span["start"] <= b)
    return xxh3_64_intdigest(wording.encode("utf-8", "surrogatepass")) >> 12 or 1  # aggregations count in floats
