"""Where a query's words stand in short texts, in the texts' own spelling."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kesou.search.query_terms import AnalysedQuery, has_han
from kesou.search.results import Highlights
from kesou.transforms.text.folding import fold_with_offsets
from kesou.transforms.text.normal_form import NormalForms, parts_words

SHORT_STEM = 3  # such a stem is highlighted only as a whole word
MANY_TERMS = 6  # a longer query's words are not highlighted where its whole clauses are found

_INSIDE_WORD = re.compile(r"(?<=[a-z])[a-z]|(?<=\d)\d")
_COMMAND = re.compile(r"\\[a-z]+")
_NOT_A_LETTER = re.compile("[^a-z]|$")


class Targets(NamedTuple):
    """What is worth highlighting."""

    runs: list[str]  # text in loose form, highlighted wherever it stands; the query's own clauses come first
    stems: list[str]  # the beginnings of Latin words
    fragments: list[str]  # Latin text as typed, highlighted inside longer words if nothing else is found
    is_long: bool = False

    @classmethod
    def of(cls, query: AnalysedQuery) -> "Targets":
        runs = [run for term in query.terms for run in term.runs]
        # The stem of "property" is "properti".
        stems = [re.sub("(?<=...)i$", "", word) for term in query.terms for word in term.words if word.isalnum()]
        # Single characters are highlighted only where they are much of the query.
        least = 2 if sum(len(text) > 1 for text in (*runs, *stems)) > 2 else 1
        fragments = [run for run in query.runs if run.isascii() and run.isalnum()]
        whole = [run for run in query.runs if run not in fragments and (has_han(run) or len(run) > 2)]
        return cls(
            [run for run in dict.fromkeys([*whole, *runs]) if len(run) >= least],
            [stem for stem in stems if len(stem) >= least],
            fragments,
            len(query.terms) > MANY_TERMS,
        )

    def has_signs(self) -> bool:
        return not all(run.isalnum() and not run.isascii() for run in self.runs)

    def comparable(self, folded: str) -> tuple[str, NDArray[np.intp]]:
        """A text as the runs are spelled, and each character's place in it. Chinese words need no normal form."""
        if not (self.has_signs() or parts_words(folded, self.runs)):
            return folded, np.arange(len(folded))
        form = NormalForms(folded).loose()
        return form.text, form.offsets


def highlight(texts: list[str], targets: Targets) -> list[Highlights]:
    """The highlights of each text. All are searched as one, since a call costs more than a short text does."""
    if not (targets.runs or targets.stems or targets.fragments):
        return [()] * len(texts)
    # A snippet's own ellipses would fold to three characters each, which takes a slower path.
    folded, sources = fold_with_offsets("¦".join([*texts, ""]).replace("¦…", "¦¦").replace("…¦", "¦¦"))
    loose, kept = targets.comparable(folded)
    has_signs = targets.has_signs()
    starts = list(accumulate((len(text) + 1 for text in texts), initial=0))

    def spans_of(runs: list[str]) -> list[tuple[int, int, str]]:
        found = [(at, at + len(run) - 1, run) for run in runs if run in loose for at in _places(run, loose)]
        if loose is not folded:
            found = [(kept.item(first), kept.item(last), run) for first, last, run in found]
        if "\\" not in folded or not has_signs:
            return found
        return [(_command_at(folded, first)[0], _command_at(folded, last)[1], run) for first, last, run in found]

    spans = [*spans_of(targets.runs), *(span for stem in targets.stems for span in _words_of(stem, folded))]
    found: list[list[tuple[int, int, str]]] = [[] for _ in texts]
    for first, last, run in sorted(spans or spans_of(targets.fragments)):
        number = bisect_right(starts, start := sources.item(first)) - 1
        if (end := sources.item(last) + 1 - starts[number]) <= len(texts[number]):
            found[number].append((start - starts[number], end, run))
    return [_merged(_only_longest(each) if targets.is_long else each) for each in found]


def _command_at(folded: str, place: int) -> tuple[int, int]:
    """The first and last place of the TeX command that stands here, or else this place."""
    command = _COMMAND.match(folded, max(folded.rfind("\\", 0, place + 1), 0))
    return (command.start(), command.end() - 1) if command and command.end() > place else (place, place)


def _only_longest(spans: list[tuple[int, int, str]]) -> list[tuple[int, int, str]]:
    runs = {run for _, _, run in spans}
    longest = {run for run in runs if not any(run in other for other in runs if other != run)}
    return [span for span in spans if span[2] in longest]


def _merged(spans: list[tuple[int, int, str]]) -> Highlights:
    merged: list[tuple[int, int]] = []
    for start, end, _ in spans:
        if merged and start <= merged[-1][1]:
            start, reached = merged.pop()
            end = max(end, reached)
        merged.append((start, end))
    return tuple(merged)


def _places(run: str, text: str) -> Iterator[int]:
    place = -1
    while (place := text.find(run, place + 1)) >= 0:
        yield place


def _words_of(stem: str, folded: str) -> Iterator[tuple[int, int, str]]:
    """The first and last place of each word that has this stem."""
    for start in _places(stem, folded):
        end = start + len(stem)
        if len(stem) > SHORT_STEM and (boundary := _NOT_A_LETTER.search(folded, end)):
            end = boundary.start()
        if not (_INSIDE_WORD.match(folded, start) or _INSIDE_WORD.match(folded, end)):
            yield start, end - 1, stem
