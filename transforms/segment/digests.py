"""The digests that tell a document's passages apart, wherever each stands and however it is numbered."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from kesou.storage.passage_ids import short_digest
from kesou.transforms.reading.blocks import UNREAD
from kesou.transforms.reading.shape import Span
from kesou.transforms.segment.passages import Passage

# The numbers in a shared text that change when a problem is inserted before it: 完成4～5题, and the blank __36__.
_QUESTION_NUMBERS = re.compile(r"\d+(?: ?[-~～〜—–－至到、,，] ?第?\d+)* ?(?=小?题)|(?<=_) ?\d+ ?(?=_)")
_LABEL_REACH = 16  # characters, in which a passage shows its own number


def passage_digests(text: str, spans: Sequence[Span], passages: Sequence[Passage]) -> list[str]:
    """A different one for each, from its stem and the stem's pictures. A corrected answer leaves it as it is."""
    pictures = [span for span in spans if span.picture]
    stems = [_content(text, pictures, passage, ("context", "body")) for passage in passages]
    # Equal stems may still be different problems, and one must not inherit the other's digest when that is deleted.
    endings = [
        _content(text, pictures, passage, ("answer",)) + (f"{passage.label}" if UNREAD.search(stem) else "")
        for passage, stem in zip(passages, stems, strict=True)
    ]
    endings_of = defaultdict(set)
    for stem, ending in zip(stems, endings, strict=True):
        endings_of[stem].add(ending)
    contents = (f"{s}\0{ending}" if len(endings_of[s]) > 1 else s for s, ending in zip(stems, endings, strict=True))
    return list(map(short_digest, _numbered_repeats(contents)))


def pictures_in(pictures: Sequence[Span], start: int, end: int) -> list[str]:
    return [span.picture or "" for span in pictures if start <= span.start <= end]


def _content(text: str, pictures: Sequence[Span], passage: Passage, roles: tuple[str, ...]) -> str:
    pieces = []
    for part in (part for part in passage.ranges if part.role in roles):
        piece = text[part.start : part.end]
        if passage.type == "problem":
            piece = _QUESTION_NUMBERS.sub("", piece)
        if passage.label and passage.type in ("problem", "section") and part.role != "context":
            piece = piece[:_LABEL_REACH].replace(passage.label, "", 1) + piece[_LABEL_REACH:]
        pieces += [piece, *pictures_in(pictures, part.start, part.end)]
    return "\n".join(pieces)


def _numbered_repeats(contents: Iterator[str]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for content in contents:
        yield f"{content}\0{seen[content]}"
        seen[content] += 1
