"""What tells a document's passages apart, and what tells that a problem in one paper is the same as one in another."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from kesou.storage.passage_ids import DIGITS
from kesou.transforms.reading.blocks import UNREAD
from kesou.transforms.reading.shape import Span
from kesou.transforms.segment.passages import Passage, Range
from kesou.transforms.text.copies import REFERS_TO_FIGURE, normal_forms, without_phrasing
from kesou.transforms.text.problem_patterns import PREAMBLE, QUESTION_NUMBERS, TEXT_LABEL

# Under this many characters, two problems with the same words may differ in their figures alone.
SHORT_PROBLEM = 45
_LABEL_REACH = 16  # characters, in which a passage shows its own number

# A line such as 图（a） 图（b）, which another paper has inside the picture.
_FIGURE_LABELS = re.compile(r"^(?:[^\S\n]*图 ?[(（]?[a-z\d甲乙丙丁][)）]?)+[^\S\n]*$", re.MULTILINE)


class Fingerprint(NamedTuple):
    digest: str  # unlike that of any other passage of the document, wherever it stands and however it is numbered
    problem: int  # a hash of what a problem asks; 0 if that is not known in full, or if it is no problem
    is_whole: bool  # whether all of its stem was read, with the figure that it refers to


class _Part(NamedTuple):
    """A passage's stem or its answer."""

    texts: list[str]
    pictures: list[str]
    unnumbered: str  # both, without the numbers that depend on the passage's place


def fingerprints(text: str, spans: Sequence[Span], passages: Sequence[Passage]) -> list[Fingerprint]:
    pictures = [span for span in spans if span.picture]
    stems = [_part(text, pictures, each, (r for r in each.ranges if r.role != "answer")) for each in passages]
    answers = [_part(text, pictures, each, (r for r in each.ranges if r.role == "answer")) for each in passages]
    known = [n for n, each in enumerate(passages) if each.type == "problem" and not UNREAD.search(stems[n].unnumbered)]
    bare = (_FIGURE_LABELS.sub("", "\n".join(PREAMBLE.sub("", text) for text in stems[n].texts)) for n in known)
    forms = dict(zip(known, normal_forms(bare), strict=True))
    return [
        Fingerprint(
            digest, _problem(forms[n], stem), bool(stem.pictures or not REFERS_TO_FIGURE.search(stem.unnumbered))
        )
        if n in forms
        else Fingerprint(digest, 0, False)
        for n, (stem, digest) in enumerate(zip(stems, _digests(passages, stems, answers), strict=True))
    ]


def _part(text: str, pictures: Sequence[Span], passage: Passage, ranges: Iterable[Range]) -> _Part:
    texts, names, unnumbered = [], [], []
    for part in ranges:
        texts.append(piece := text[part.start : part.end])
        names += [span.picture or "" for span in pictures if part.start <= span.start <= part.end]
        if passage.type == "problem":
            first, _, rest = piece.partition("\n")
            piece = QUESTION_NUMBERS.sub("", rest if TEXT_LABEL.match(first) else piece)
        if passage.label and passage.type in ("problem", "section") and part.role != "context":
            piece = piece[:_LABEL_REACH].replace(passage.label, "", 1) + piece[_LABEL_REACH:]
        unnumbered.append(piece)
    return _Part(texts, names, "\n".join(unnumbered + names))


def _digests(passages: Sequence[Passage], stems: Sequence[_Part], answers: Sequence[_Part]) -> Iterator[str]:
    """Of the stem alone, so that a corrected answer changes nothing.

    But equal stems may be different problems, and one must not inherit the other's digest when that is deleted.
    """
    details, details_of = [], defaultdict(set)
    for passage, stem, answer in zip(passages, stems, answers, strict=True):
        details.append(answer.unnumbered + (f"{passage.label}" if UNREAD.search(stem.unnumbered) else ""))
        details_of[stem.unnumbered].add(details[-1])
    seen: Counter[str] = Counter()
    for (_, _, words), detail in zip(stems, details, strict=True):
        content = f"{words}\0{detail}" if len(details_of[words]) > 1 else words
        yield xxh3_64_hexdigest(content.encode("utf-8", "surrogatepass"), seen[content])[:DIGITS]
        seen[content] += 1


def _problem(form: str, stem: _Part) -> int:
    """The same however it is numbered, spelled and posed."""
    if not (wording := without_phrasing(form)):
        return 0
    wording += "".join(stem.pictures) if len(wording) < SHORT_PROBLEM else ""
    return xxh3_64_intdigest(wording.encode("utf-8", "surrogatepass"))
