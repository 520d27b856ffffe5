"""The best passage of a page, and where the query's words stand in it, in the page's own spelling."""

import re
from bisect import bisect_right
from itertools import accumulate

from kesou.search.results import Marks
from kesou.search.wording import Wording, has_han
from kesou.transforms.index.characters import squeeze_with_offsets
from kesou.transforms.words.folding import fold, fold_with_offsets

LENGTH = 110
LEAD_IN = 24  # characters before the first word, at most
MAX_FORMULA = 400  # a dollar sign with no partner within this many characters is just a dollar sign
MAX_PROBES = 8
MAX_PLACES = 6  # of one probe

_SENTENCE_END = re.compile(r"(?s).*(?:[\n。！？；]|[.!?;] )")
_FORMULA = re.compile(rf"\$\$[^$]{{1,{MAX_FORMULA}}}\$\$|(?<!\\)\$[^$\n]{{1,{MAX_FORMULA}}}\$")
_PROBE = re.compile(r"[^␣]+")
_INSIDE_WORD = re.compile(r"(?<=[a-z])[a-z]|(?<=\d)\d")
_LETTERS = re.compile("[a-z]*")


class Highlighter:
    def __init__(self, wording: Wording) -> None:
        runs = [run for need in wording.needs for run in need.runs]
        stems = [need.word for need in wording.needs if need.word and need.word.isalnum()]
        whole = [run for run in wording.runs if has_han(run) or len(run) > 2]
        # Single characters are marked only where they are most of the query.
        telling = [text for text in (*runs, *stems) if len(text) > 1]
        least = 2 if len(telling) > 2 else 1
        self._runs = [run for run in dict.fromkeys([*whole, *runs]) if len(run) >= least]
        self._stems = [stem for stem in stems if len(stem) >= least]
        probes = dict.fromkeys(text.replace("␣", " ") for text in (*self._runs, *self._stems))
        self._probes = sorted(probes, key=len, reverse=True)[:MAX_PROBES]

    def snippet(self, text: str) -> str:
        start, end = _whole_formulas(text, *self._passage(text)) if len(text) > LENGTH else (0, len(text))
        before = "…" if start and text[start - 1] != "\n" else ""
        return before + " ".join(text[start:end].split()) + ("…" if end < len(text) else "")

    def marks(self, texts: list[str]) -> list[Marks]:
        """The marks of many short texts, found in one pass."""
        folded, sources = fold_with_offsets("¦".join(texts))
        squeezed, kept = squeeze_with_offsets(folded)
        spans = []
        for run in self._runs:
            place = -1
            while (place := squeezed.find(run, place + 1)) >= 0:
                spans.append((kept.item(place), kept.item(place + len(run) - 1)))
        for stem in self._stems:
            place = -1
            while (place := folded.find(stem, place + 1)) >= 0:
                end = place + len(stem)
                if len(stem) > 3:
                    end = _LETTERS.match(folded, end).end()
                if not (_INSIDE_WORD.match(folded, place) or _INSIDE_WORD.match(folded, end)):
                    spans.append((place, end - 1))

        starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
        marks: list[list[tuple[int, int]]] = [[] for _ in texts]
        for first, last in sorted(spans):
            number = bisect_right(starts, sources.item(first)) - 1
            start, end = sources.item(first) - starts[number], sources.item(last) + 1 - starts[number]
            if marks[number] and start <= marks[number][-1][1]:
                start, reached = marks[number].pop()
                end = max(end, reached)
            marks[number].append((start, min(end, len(texts[number]))))
        return list(map(tuple, marks))

    def _passage(self, text: str) -> tuple[int, int]:
        folded = fold(text)
        places = []
        for probe in self._probes:
            place = -1
            for _ in range(MAX_PLACES):
                if (place := folded.find(probe, place + 1)) < 0:
                    break
                places.append((place, probe))
        places.sort()
        best, best_score = 0, 0
        for number, (start, _) in enumerate(places):
            seen = {probe for place, probe in places[number : number + MAX_PROBES] if place < start + LENGTH - LEAD_IN}
            if (score := sum(map(len, seen))) > best_score:
                best, best_score = start, score
        if len(folded) != len(text):
            best = fold_with_offsets(text)[1].item(best)
        start = max(0, best - LEAD_IN)
        if start and (sentence := _SENTENCE_END.match(text, start - 1, best)):
            start = sentence.end()
        return start, min(len(text), start + LENGTH)


def _whole_formulas(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a passage so that it cuts no formula."""
    for formula in _FORMULA.finditer(text, text.rfind("\n", 0, start) + 1, end + MAX_FORMULA + 3):
        if formula.start() < start < formula.end():
            start = formula.start()
        if formula.start() < end < formula.end():
            end = formula.end()
    return start, end
