"""What tells a document's passages apart, and what tells that a problem in one paper is the same as one in another."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from kesou.storage.passage_ids import DIGITS
from kesou.transforms.reading.blocks import UNREAD
from kesou.transforms.reading.marked_words import marked_words
from kesou.transforms.reading.shape import Shape, Span
from kesou.transforms.segment.passages import Passage, Range
from kesou.transforms.text.copies import normal_forms, without_phrasing
from kesou.transforms.text.problem_patterns import FIGURE_REFERENCE, PREAMBLE, TEXT_LABEL, without_question_numbers

# Under this many characters, two problems with the same words may differ in their figures alone.
SHORT_PROBLEM = 45
_LABEL_REACH = 16  # characters, in which a passage shows its own number
_START = attrgetter("start")

# A line such as 图（a） 图（b）, which another paper has inside the picture.
_FIGURE_LABELS = re.compile(r"^(?:[^\S\n]*图 ?[(（]?[a-z\d甲乙丙丁][)）]?)+[^\S\n]*$", re.MULTILINE)


class Fingerprint(NamedTuple):
    digest: str  # unlike that of any other passage of the document, wherever it stands and however it is numbered
    problem: int  # a hash of what a problem asks; 0 if that is not known in full, or if it is no problem
    is_whole: bool  # whether all of its stem was read, with the figure that it refers to


class _Part(NamedTuple):
    """A passage's stem or its answer."""

    ranges: list[Range]
    pictures: list[str]
    unnumbered: str  # its text and pictures, without the numbers that depend on the passage's place

    @property
    def has_unread(self) -> bool:
        return bool(UNREAD.search(self.unnumbered))

    @property
    def lacks_picture(self) -> bool:
        """Whether it refers to a figure of which nothing is known: one that is lost, or drawn on a PDF's page."""
        return not self.pictures and bool(FIGURE_REFERENCE.search(self.unnumbered))


def fingerprints(text: str, shape: str | None, spans: Sequence[Span], passages: Sequence[Passage]) -> list[Fingerprint]:
    pictures, blocks = [span for span in spans if span.picture], cache(lambda: Shape(text, shape))
    stems = [_part(text, pictures, each, is_answer=False) for each in passages]
    digests = _digests(passages, stems, lambda passage: _part(text, pictures, passage, is_answer=True))
    found = [Fingerprint(digest, 0, False) for digest in digests]
    known = [n for n, each in enumerate(passages) if each.type == "problem" and not stems[n].has_unread]
    bare = (
        _FIGURE_LABELS.sub("", "\n".join(PREAMBLE.sub("", text[r.start : r.end]) for r in stems[n].ranges))
        for n in known
    )
    for n, form in zip(known, normal_forms(bare), strict=True):
        is_whole = not stems[n].lacks_picture or _has_drawing(blocks(), stems[n])
        found[n] = Fingerprint(found[n].digest, _problem(form, stems[n], text, blocks), is_whole)
    return found


def _part(text: str, pictures: Sequence[Span], passage: Passage, is_answer: bool) -> _Part:
    ranges = [part for part in passage.ranges if (part.role == "answer") == is_answer]
    names, unnumbered = [], []
    for part in ranges:
        piece = text[part.start : part.end]
        own = pictures[bisect_left(pictures, part.start, key=_START) : bisect_right(pictures, part.end, key=_START)]
        names += [span.picture or "" for span in own]
        if passage.type == "problem":
            first, _, rest = piece.partition("\n")
            piece = without_question_numbers(rest if TEXT_LABEL.match(first) else piece)
        if passage.label and passage.type in ("problem", "section") and part.role != "context":
            piece = piece[:_LABEL_REACH].replace(passage.label, "", 1) + piece[_LABEL_REACH:]
        unnumbered.append(piece)
    return _Part(ranges, names, "\n".join(unnumbered + names))


def _digests(passages: Sequence[Passage], stems: Sequence[_Part], answer: Callable[[Passage], _Part]) -> Iterator[str]:
    """Of the stem alone, so that a corrected answer changes nothing.

    But equal stems may be different problems, and one must not inherit the other's digest when that is deleted.
    """
    twins = defaultdict(list)
    for number, stem in enumerate(stems):
        twins[stem.unnumbered].append(number)

    def details(number: int) -> str:
        is_unsure = stems[number].has_unread or stems[number].lacks_picture
        return answer(passages[number]).unnumbered + (f"{passages[number].label}" if is_unsure else "")

    alike = {stem for stem, own in twins.items() if len(own) == 1 or len(set(map(details, own))) == 1}
    seen: Counter[str] = Counter()
    for number, stem in enumerate(stems):
        content = stem.unnumbered if stem.unnumbered in alike else f"{stem.unnumbered}\0{details(number)}"
        yield xxh3_64_hexdigest(content.encode("utf-8", "surrogatepass"), seen[content])[:DIGITS]
        seen[content] += 1


def _problem(form: str, stem: _Part, text: str, shape: Callable[[], Shape]) -> int:
    """The same however it is numbered, spelled and posed."""
    is_short = len(wording := without_phrasing(form)) < SHORT_PROBLEM
    if not wording or (is_short and stem.lacks_picture):
        return 0
    marked = marked_words(text, shape, [(part.start, part.end) for part in stem.ranges])
    asked = "".join([wording, marked, *(stem.pictures if is_short else ())])
    return xxh3_64_intdigest(asked.encode("utf-8", "surrogatepass"))


def _has_drawing(shape: Shape, stem: _Part) -> bool:
    blocks = (block for part in stem.ranges for _, block in shape.between(part.start, part.end))
    return any(box.kind == "figure" for block in blocks for box in block.boxes)
