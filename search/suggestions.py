"""Completions by prefix, pinyin or initials, and corrections of characters that sound alike.

Both walk the sorted vocabulary as a trie and try every reading of a character, so 单调 answers to dandiao although
调 is more often tiao, and no pinyin has to be stored.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice

import numpy as np

from kesou.search.pinyin import readings
from kesou.search.query_terms import HAN_RUN
from kesou.transforms.index.layout import Vocabulary
from kesou.transforms.index.ngrams import bigrams_of
from kesou.transforms.text.folding import fold, fold_with_offsets

MAX_PREFIX_LENGTH = 60
MAX_CANDIDATES = 200
LIKELIER = 10  # times as many pages must hold a correction as hold what was typed
LONG_WORD = 4  # characters; so many seldom sound like other text by chance
MAX_WRONG = 2  # characters in one word

_LAST = chr(0x10FFFF)
_PINYIN = re.compile("[a-z' ]{3,}")


class Suggester:
    def __init__(self, vocabulary: Vocabulary, count: Callable[[str], int], is_rare: Callable[[str], bool]) -> None:
        """`count` says how many visible pages hold a text: nothing is offered that would find none."""
        self._is_rare = is_rare
        self._entries = vocabulary.folded
        self._spellings = vocabulary.spellings
        self._weights = np.frombuffer(vocabulary.weights, np.float32)
        self._count = lru_cache(1 << 14)(count)
        self._following: dict[str, dict[str, list[str]]] = {}

    def complete(self, typed: str, limit: int) -> list[str]:
        prefix = " ".join(fold(typed).split()) if len(typed) <= MAX_PREFIX_LENGTH else ""
        if not prefix:
            return []
        found = list(islice(self._completions(prefix), limit))
        if not found and len(typed.split()) > 1:
            before, last = typed.rsplit(None, 1)
            found = [f"{before} {word}" for word in self.complete(last, limit)]
        return found

    def correct(self, query: str) -> str | None:
        """The query with its doubtful words replaced by commoner ones of the same sound, if there are any."""
        folded, sources = fold_with_offsets(query)
        if _PINYIN.fullmatch(folded):
            stems = [] if self._count(folded) else self._spelled_by(re.sub("[ ']", "", folded))
            rows = [row for stem in stems if self._entries[row := self._span(stem)[0]] == stem and self._count(stem)]
            return self._spelling(max(sorted(rows), key=self._weights.item)) if rows else None
        characters = list(query)
        for run in HAN_RUN.finditer(folded):
            for start, word in self._corrections(run[0]):
                for place, character in enumerate(word, run.start() + start):
                    if character != folded[place]:
                        characters[sources[place]] = character
        return corrected if (corrected := "".join(characters)) != query else None

    def _completions(self, prefix: str) -> Iterator[str]:
        stems = {prefix, *self._spelled_by(re.sub("[ ']", "", prefix))}
        spans = [np.arange(*self._span(stem)) for stem in stems]
        rows = np.unique(np.concatenate(spans))
        # What was typed in full comes before what it only begins.
        is_whole = np.isin(rows, [span[0] for span in spans if len(span) and self._entries[span[0]] in stems])
        for row in rows[np.lexsort((-self._weights[rows], ~is_whole))[:MAX_CANDIDATES]].tolist():
            if self._count(self._entries[row]):
                yield self._spelling(row)

    def _spelling(self, row: int) -> str:
        return self._spellings.get(row, self._entries[row])

    def _spelled_by(self, typed: str) -> set[str]:
        """The beginnings of entries that `typed` spells, each character as itself, its pinyin or its initial."""
        reached: list[set[str]] = [{""}, *(set() for _ in typed)]
        for place, letter in enumerate(typed):
            rest = typed[place:]
            for stem in reached[place]:
                if self._begins(stem + letter):
                    reached[place + 1].add(stem + letter)
                for sound, characters in self._next_by_sound(stem).items() if letter.isascii() else ():
                    if sound[0] == letter:
                        for length in _lengths_typed(sound, rest):
                            reached[place + length].update(stem + character for character in characters)
        return reached[-1]

    def _corrections(self, run: str) -> Iterator[tuple[int, str]]:
        # A wrong character makes a pair that hardly any page holds.
        doubtful = [place for place, pair in enumerate(bigrams_of(run)) if self._is_rare(pair)]
        candidates = []
        for start in range(max(doubtful[-1] + 1 if doubtful else 0, len(run) - LONG_WORD + 1)):
            for word, wrong in self._sounding_like(run[start:]):
                end = start + len(word)
                if wrong == 0 or len(word) >= LONG_WORD or any(start <= place < end - 1 for place in doubtful):
                    candidates.append((-len(word), wrong, -self._weights[self._span(word)[0]], start, word))
        settled: set[int] = set()
        # The longest word wins, and one that needs no change protects its characters.
        for _, wrong, _, start, word in sorted(candidates):
            places = range(start, start + len(word))
            if settled.isdisjoint(places) and (not wrong or self._is_likelier(word, run, start)):
                settled.update(places)
                yield start, word

    def _is_likelier(self, word: str, run: str, start: int) -> bool:
        end = start + len(word)
        before, after = run[:start][-1:], run[end : end + 1]
        typed, mended = (sum(map(self._is_rare, bigrams_of(before + each + after))) for each in (run[start:end], word))
        # Two characters sound like many a word, so such a word must fit both its neighbours.
        if len(word) < LONG_WORD and mended >= (typed if len(word) > 2 else 1):
            return False
        return self._count(word) > LIKELIER * self._count(run[start:end])

    def _sounding_like(self, text: str) -> Iterator[tuple[str, int]]:
        """The entries that sound like a beginning of the text, each with how many of its characters differ."""
        stems = {"": 0}
        for typed in text:
            stems = {
                stem + character: wrong + (character != typed)
                for stem, wrong in stems.items()
                for sound in readings(typed)[:2]
                for character in self._next_by_sound(stem).get(sound, ())
                if wrong + (character != typed) <= MAX_WRONG
            }
            if not stems:
                return
            for stem, wrong in stems.items():
                if wrong < len(stem) > 1 and self._entries[bisect_left(self._entries, stem)] == stem:
                    yield stem, wrong

    def _next_by_sound(self, stem: str) -> dict[str, list[str]]:
        """The characters that follow the stem in some entry, by their readings."""
        if stem in self._following:
            return self._following[stem]
        following: dict[str, list[str]] = {}
        row, end = self._span(stem)
        row += row < end and self._entries[row] == stem
        while row < end:
            character = self._entries[row][len(stem)]
            for sound in readings(character):
                following.setdefault(sound, []).append(character)
            row = bisect_left(self._entries, stem + character + _LAST, row + 1, end)
        self._following[stem] = following
        return following

    def _begins(self, stem: str) -> bool:
        start, end = self._span(stem)
        return start < end

    def _span(self, stem: str) -> tuple[int, int]:
        start = bisect_left(self._entries, stem)
        return start, bisect_left(self._entries, stem + _LAST, start)


def _lengths_typed(sound: str, rest: str) -> set[int]:
    """How much of `rest` may stand for a syllable: its initial, all of it, or as much as has been typed so far."""
    initial = sound[:2] if sound[1:2] == "h" else sound[0]
    spelled = (sound[0], initial, sound, sound.replace("v", "u"))
    return {len(form) for form in spelled if rest.startswith(form)} | ({len(rest)} if sound.startswith(rest) else set())
