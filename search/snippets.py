"""The stretch of a passage that holds the most of a query."""

import re
from bisect import bisect_right
from typing import NamedTuple

from kesou.search.highlights import Targets
from kesou.transforms.text.folding import fold, fold_with_offsets
from kesou.transforms.text.normal_form import GAP, parts_words
from kesou.transforms.text.tex import find_formulas


class Snipping(NamedTuple):
    """Lengths are in characters."""

    length: int = 110
    lead_in: int = 24  # before the first word, at most
    max_formula: int = 300  # a longer one is cut
    max_probes: int = 8  # the query's longest texts, which are looked for
    max_places: int = 6  # of one probe


SNIPPING = Snipping()

_SENTENCE_END = re.compile(r"(?s).*(?:[\n。！？；]|[.!?;] )")


class Snipper:
    def __init__(self, targets: Targets) -> None:
        texts = dict.fromkeys(text.replace(GAP, " ") for text in (*targets.runs, *targets.stems, *targets.fragments))
        self._probes = sorted(texts, key=len, reverse=True)[: SNIPPING.max_probes]
        self._targets, self._has_signs = targets, targets.has_signs()
        self._has_formula = not all(probe.replace(" ", "").isalnum() for probe in self._probes)
        # The length of the query's words, without the probes that only join them.
        self._needed = sum(len(probe) for probe in self._probes if sum(other in probe for other in self._probes) == 1)

    def snippet(self, text: str) -> str:
        start, end = _whole_formulas(text, *self._window(text)) if len(text) > SNIPPING.length else (0, len(text))
        before = "…" if start and text[start - 1] != "\n" else ""
        return before + " ".join(text[start:end].split()) + ("…" if end < len(text) else "")

    def _locate(self, text: str) -> int:
        # Normalising a long text costs more than the search did, and most texts spell the words as the query does.
        best, found = self._densest(text)
        if self._has_formula or (self._probes and 3 * found <= self._needed and self._is_respelled(text)):
            folded, sources = fold_with_offsets(text)
            comparable, kept = self._targets.comparable(folded)
            best, found = self._densest(comparable.replace(GAP, " "))
            return int(sources[kept[best]]) if found else 0
        return best

    def _is_respelled(self, text: str) -> bool:
        if self._has_signs or parts_words(folded := fold(text), self._probes):
            return True
        return any(probe in folded and probe not in text for probe in self._probes)

    def _window(self, text: str) -> tuple[int, int]:
        best = self._locate(text)
        start = max(0, best - SNIPPING.lead_in)
        if start and (sentence := _SENTENCE_END.match(text, start - 1, best)):
            start = sentence.end()
        return start, min(len(text), start + SNIPPING.length)

    def _densest(self, text: str) -> tuple[int, int]:
        """Where the most of the query stands close together, and the length of all of it that the text holds."""
        places, found = [], ""
        for probe in self._probes:
            if probe not in found and (place := text.find(probe)) >= 0:
                found += probe
                places.append((place, probe))
        if len(places) < 2:
            return places[0][0] if places else 0, len(found)
        for place, probe in places.copy():
            for _ in range(SNIPPING.max_places - 1):
                if (place := text.find(probe, place + SNIPPING.length // 2)) < 0:
                    break
                places.append((place, probe))
        places.sort()
        best, best_score, end = 0, 0, 0
        for number, (start, _) in enumerate(places):
            reached, end = end, bisect_right(places, (start + SNIPPING.length - SNIPPING.lead_in, ""), end)
            # A window that reaches nothing new holds less than the one before it.
            if end > reached and (score := sum(map(len, {probe for _, probe in places[number:end]}))) > best_score:
                best, best_score = start, score
        return best, len(found)


def _whole_formulas(text: str, start: int, end: int) -> tuple[int, int]:
    """Move a snippet's edges out of formulas. Part of a very long one is shown without its dollar signs."""
    line_start, line_end = text.rfind("\n", 0, start) + 1, text.find("\n", end)
    if "$" not in (before := text[line_start:end]) and "\\" not in before:
        return start, end
    for formula in find_formulas(text, line_start, len(text) if line_end < 0 else line_end):
        if formula.start >= end:
            break
        if formula.end <= start:
            continue
        if formula.end - formula.start <= SNIPPING.max_formula:
            start, end = min(start, formula.start), max(end, formula.end)
        elif formula.start > start + SNIPPING.lead_in:
            end = formula.start
        elif formula.end - 1 <= start + SNIPPING.lead_in:
            start = formula.end
        else:
            start, end = max(start, formula.start + 1), min(end, formula.end - 1)
    return start, end
