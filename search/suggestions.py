"""Completions by prefix, pinyin or initials.

The sorted vocabulary is walked as a trie, trying every reading of a character, so 单调 answers to dandiao although
调 is more often tiao, and no pinyin has to be stored.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np

from kesou.search.retriever.scope import Collection
from kesou.transforms.text.folding import fold

MAX_PREFIX_LENGTH = 60
MAX_CANDIDATES = 200
MAX_SOUNDS = 1 << 14  # sequences of them whose stems are remembered
TERM_WEIGHT = 50  # a course's terms outweigh other words
MAX_READINGS = 3  # the commonest come first; later ones are archaic

_LAST = chr(0x10FFFF)


class Trie:
    """What the pages of a scope suggest. A stem is the beginning of one or more entries."""

    def __init__(self, pages: Collection) -> None:
        self._vocabulary = vocabulary = pages.index.vocabulary
        weights = pages.suggested(np.frombuffer(vocabulary.keys, np.uint64))
        weights[vocabulary.terms] = (weights[vocabulary.terms] + 1) * TERM_WEIGHT
        self._rows = weights.nonzero()[0]
        self.entries = [vocabulary.folded[row] for row in self._rows.tolist()]
        self.weights = weights[self._rows]
        self._following: dict[str, dict[str, list[str]]] = {}
        self.sounding = lru_cache(MAX_SOUNDS)(self._sounding)

    def spelling(self, row: int) -> str:
        return self._vocabulary.spellings.get(self._rows.item(row), self.entries[row])

    def weight(self, stem: str) -> float:
        """Of the entry itself; 0 if there is none."""
        row = bisect_left(self.entries, stem)
        return self.weights.item(row) if self.entries[row : row + 1] == [stem] else 0

    def span(self, stem: str) -> tuple[int, int]:
        start = bisect_left(self.entries, stem)
        return start, bisect_left(self.entries, stem + _LAST, start)

    def spelled_by(self, typed: str) -> set[str]:
        """The stems that `typed` spells, each character as itself, its pinyin or its initial."""
        reached: list[set[str]] = [{""}, *(set() for _ in typed)]
        for place, letter in enumerate(typed):
            rest = typed[place:]
            for stem in reached[place]:
                if range(*self.span(stem + letter)):
                    reached[place + 1].add(stem + letter)
                for sound, characters in self.next_by_sound(stem).items() if letter.isascii() else ():
                    if sound[0] == letter:
                        for length in _lengths_typed(sound, rest):
                            reached[place + length].update(stem + character for character in characters)
        return reached[-1]

    def next_by_sound(self, stem: str) -> dict[str, list[str]]:
        """The characters that follow the stem in some entry, by their readings."""
        if stem in self._following:
            return self._following[stem]
        following: dict[str, list[str]] = {}
        row, end = self.span(stem)
        row = bisect_right(self.entries, stem, row, end)
        while row < end:
            character = self.entries[row][len(stem)]
            for sound in readings(character):
                following.setdefault(sound, []).append(character)
            row = bisect_left(self.entries, stem + character + _LAST, row + 1, end)
        self._following[stem] = following
        return following

    def _sounding(self, sounds: tuple[tuple[str, ...], ...]) -> dict[str, bool]:
        """The stems whose characters each have one of these readings, and whether each is an entry."""
        shorter = self.sounding(sounds[:-1]) if len(sounds) > 1 else {"": False}
        stems = (
            s + next_one for s in shorter for sound in sounds[-1] for next_one in self.next_by_sound(s).get(sound, ())
        )
        return {stem: self.weight(stem) > 0 for stem in stems}


def complete(typed: str, limit: int, trie: Trie, count: Callable[[str], int]) -> list[str]:
    """`count` says how many visible pages hold a text: nothing is offered that would find none."""
    prefix = " ".join(fold(typed).split()) if len(typed) <= MAX_PREFIX_LENGTH else ""
    if not prefix:
        return []
    found = list(islice(_completions(prefix, trie, count), limit))
    if not found and len(typed.split()) > 1:
        before, last = typed.rsplit(None, 1)
        found = [f"{before} {word}" for word in complete(last, limit, trie, count)]
    return found


def _completions(prefix: str, trie: Trie, count: Callable[[str], int]) -> Iterator[str]:
    stems = {prefix, *trie.spelled_by(re.sub("[ ']", "", prefix))}
    spans = [np.arange(*trie.span(stem)) for stem in stems]
    rows = np.unique(np.concatenate(spans))
    # What was typed in full comes before what it only begins.
    is_whole = np.isin(rows, [span[0] for span in spans if len(span) and trie.entries[span[0]] in stems])
    for row in rows[np.lexsort((-trie.weights[rows], ~is_whole))[:MAX_CANDIDATES]].tolist():
        # Two spellings may fold alike.
        if trie.span(trie.entries[row])[0] == row and count(trie.entries[row]):
            yield trie.spelling(row)


def _lengths_typed(sound: str, rest: str) -> set[int]:
    """How much of `rest` may stand for a syllable: all of it, its initial, or as much as has been typed so far."""
    initial = sound[:2] if sound[1:2] == "h" else sound[0]
    spelled = (sound[0], initial, sound, sound.replace("v", "u"))
    return {len(form) for form in spelled if rest.startswith(form)} | ({len(rest)} if sound.startswith(rest) else set())


@cache
def readings(character: str) -> tuple[str, ...]:
    """Toneless and as they are typed, with v for ü. None if the character is not Chinese."""
    marked = unicodedata.normalize("NFD", _pinyin_table().get(str(ord(character)), ""))
    plain = re.sub("[^a-z,]", "", marked.replace("u\u0308", "v"))
    return tuple(dict.fromkeys(filter(None, plain.split(","))))[:MAX_READINGS]


@cache
def _pinyin_table() -> dict[str, str]:
    # Importing pypinyin loads its phrases too, which takes 0.15 s. Trying every reading makes them needless.
    spec = find_spec("pypinyin")
    assert spec and spec.origin
    return msgspec.json.decode(Path(spec.origin).with_name("pinyin_dict.json").read_bytes(), type=dict[str, str])
