"""Where a query's words stand in short texts, in the texts' own spelling."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from kesou.search.results import Marks
from kesou.search.wording import Wording, has_han
from kesou.transforms.index.characters import squeeze_with_offsets
from kesou.transforms.text.folding import fold_with_offsets

SHORT_STEM = 3  # such a stem is marked only as a whole word

_INSIDE_WORD = re.compile(r"(?<=[a-z])[a-z]|(?<=\d)\d")
_NOT_A_LETTER = re.compile("[^a-z]|$")


class Targets(NamedTuple):
    """What is worth marking."""

    runs: list[str]  # squeezed text, marked wherever it stands
    stems: list[str]  # the beginnings of Latin words
    fragments: list[str]  # Latin text as typed, marked inside longer words if nothing else is found

    @classmethod
    def of(cls, wording: Wording) -> "Targets":
        runs = [run for need in wording.needs for run in need.runs]
        # The stem of "property" is "properti".
        stems = [re.sub("(?<=...)i$", "", word) for need in wording.needs for word in need.words if word.isalnum()]
        # Single characters are marked only where they are much of the query.
        least = 2 if sum(len(text) > 1 for text in (*runs, *stems)) > 2 else 1
        fragments = [run for run in wording.runs if run.isascii() and run.isalnum()]
        whole = [run for run in wording.runs if run not in fragments and (has_han(run) or len(run) > 2)]
        return cls(
            [run for run in dict.fromkeys([*whole, *runs]) if len(run) >= least],
            [stem for stem in stems if len(stem) >= least],
            fragments,
        )


def find_marks(texts: list[str], targets: Targets) -> list[Marks]:
    """The marks of each text. All are searched as one, since a call costs more than a short text does."""
    folded, sources = fold_with_offsets("¦".join(texts))
    squeezed, kept = squeeze_with_offsets(folded)

    def spans_of(runs: list[str]) -> list[tuple[int, int]]:
        return [(kept.item(at), kept.item(at + len(run) - 1)) for run in runs for at in _places(run, squeezed)]

    spans = [*spans_of(targets.runs), *(span for stem in targets.stems for span in _words_of(stem, folded))]
    starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
    marks: list[list[tuple[int, int]]] = [[] for _ in texts]
    for first, last in sorted(spans or spans_of(targets.fragments)):
        number = bisect_right(starts, sources.item(first)) - 1
        start, end = sources.item(first) - starts[number], sources.item(last) + 1 - starts[number]
        if marks[number] and start <= marks[number][-1][1]:
            start, reached = marks[number].pop()
            end = max(end, reached)
        if end <= len(texts[number]):
            marks[number].append((start, end))
    return list(map(tuple, marks))


def _places(run: str, text: str) -> Iterator[int]:
    place = -1
    while (place := text.find(run, place + 1)) >= 0:
        yield place


def _words_of(stem: str, folded: str) -> Iterator[tuple[int, int]]:
    """The first and last place of each word that has this stem."""
    for start in _places(stem, folded):
        end = start + len(stem)
        if len(stem) > SHORT_STEM and (boundary := _NOT_A_LETTER.search(folded, end)):
            end = boundary.start()
        if not (_INSIDE_WORD.match(folded, start) or _INSIDE_WORD.match(folded, end)):
            yield start, end - 1
