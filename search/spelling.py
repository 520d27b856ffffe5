"""Did you mean: pinyin as characters, and wrong characters replaced. Only what pages hold is offered."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from heapq import nlargest
from itertools import product
from typing import NamedTuple

from kesou.search.query_terms import is_all_han
from kesou.search.retriever.retrieval import Retriever
from kesou.search.suggestions import Trie, readings
from kesou.transforms.index.fields import BODY_CHARACTERS
from kesou.transforms.text.atoms import HAN
from kesou.transforms.text.folding import fold, fold_with_offsets
from kesou.transforms.text.streams import bigrams_of


class Spelling(NamedTuple):
    likelier: int = 10  # times as many pages must hold a correction as hold what was typed
    long_word: int = 4  # characters; so many seldom sound like other text by chance
    max_wrong: int = 2  # characters in one word
    max_term: int = 6  # characters of a run that is taken for one term, which pages must hold whole
    max_syllable: int = 6  # letters
    initials: int = 3  # the fewest letters that are read as such
    max_followers: int = 200  # of one character, that may replace the next
    max_tried: int = 30  # replacements for one character, or readings of one stretch of pinyin
    max_bytes: int = 36  # 12 characters or their pinyin. A longer text finds its pages despite a wrong one.


SPELLING = Spelling()
_REMEMBERED = 1 << 14  # counts

# An operator's value is not corrected.
_CORRECTABLE = re.compile(
    rf"(?<!\S)[a-z]+: ?\S+|(?P<han>[{HAN}]{{2,}})|(?<![!-~])(?P<pinyin>[a-z][a-z' ]+[a-z])(?![!-~])"
)


class Speller:
    def __init__(self, retriever: Retriever, trie: Callable[[], Trie]) -> None:
        self._retriever, self._analyser, self._load_trie = retriever, retriever.analyser, trie
        remembering = lru_cache(_REMEMBERED)
        self.count, self._frequency = remembering(retriever.count_holding), remembering(retriever.frequency)
        self._is_rare, self._read_as = remembering(retriever.is_rare), remembering(self._commonest_read_as)
        self._runs_for = remembering(self._spell_out)

    def has_rare_bigram(self, run: str) -> bool:
        return len(run) <= SPELLING.max_term and any(map(self._is_rare, bigrams_of(run)))

    def correct(self, query: str) -> str | None:
        if not (edits := list(self._edits(fold(query)))):
            return None
        characters, (_, sources) = list(query), fold_with_offsets(query)
        for first, last, text in edits:
            characters[sources[first] : sources[last] + 1] = [text, *[""] * (sources[last] - sources[first])]
        return corrected if (corrected := "".join(characters)) != query else None

    def _edits(self, folded: str) -> Iterator[tuple[int, int, str]]:
        """The first and last place of each stretch that is to be replaced, and its replacement."""
        for found in _CORRECTABLE.finditer(folded):
            run, letters = found["han"], found["pinyin"]
            if letters and (words := self._from_pinyin(letters) or self._from_initials(letters)):
                yield found.start(), found.end() - 1, words
            elif run and (new := self._corrected(run)) != run and not self._analyser.analyse(run).is_all_names():
                yield from ((at, at, each) for at, each in enumerate(new, found.start()) if each != folded[at])

    @cached_property
    def _trie(self) -> Trie:
        return self._load_trie()

    @cached_property
    def _by_sound(self) -> dict[str, list[str]]:
        """The index's characters by their readings."""
        characters = defaultdict(list)
        for character in self._retriever.scope.index.fields[BODY_CHARACTERS].characters():
            for sound in readings(character):
                characters[sound].append(character)
                if "v" in sound:
                    characters[sound.replace("v", "u")].append(character)
        return dict(characters)

    def _commonest_read_as(self, sound: str) -> list[str]:
        return nlargest(SPELLING.max_tried, filter(self._frequency, self._by_sound.get(sound, ())), self._frequency)

    def _from_pinyin(self, typed: str) -> str | None:
        """Each word by itself, unless the spaces part syllables."""
        if self._retriever.is_word(typed):
            return None
        words = [self._runs_for(word.replace("'", "")) for word in typed.split()]
        if not all(words):
            words = [self._runs_for(re.sub("[ ']", "", typed))]
        return " ".join(run for runs in words for run in runs) or None

    def _spell_out(self, letters: str) -> tuple[str, ...]:
        """Runs that the letters spell and pages hold, one after another: known words first, and then the longest."""
        runs = (
            (self._trie.weight(run) > 0, length, self.count(run), run)
            for length, spelled in enumerate(self._spelled_by(letters))
            for run in spelled
            if len(run) > 1 and self.count(run)
        )
        for _, length, _, run in sorted(runs, reverse=True):
            if (rest := self._runs_for(letters[length:])) or length == len(letters):
                return (run, *rest)
        return ()

    def _from_initials(self, typed: str) -> str | None:
        if len(typed) < SPELLING.initials or not typed.isalpha() or self._retriever.is_word(typed):
            return None
        words = (stem for stem in self._trie.spelled_by(typed) if len(stem) == len(typed) and is_all_han(stem))
        held = (word for word in sorted(words) if self._trie.weight(word) and self.count(word))
        return max(held, key=lambda word: (self._trie.weight(word), self.count(word)), default=None)

    def _spelled_by(self, letters: str) -> list[list[str]]:
        """For each beginning of the letters, its likeliest readings: a beam search by the rarest bigram of each."""
        beams: list[dict[str, float]] = [{"": math.inf}, *({} for _ in letters)]
        best = []
        for place, beam in enumerate(beams):
            best.append(sorted(beam, key=beam.__getitem__, reverse=True)[: SPELLING.max_tried])
            for end, run in product(range(place + 1, min(place + SPELLING.max_syllable, len(letters)) + 1), best[-1]):
                for character in self._read_as(letters[place:end]):
                    if pages := self._frequency(run[-1] + character) if run else math.inf:
                        beams[end][run + character] = min(beam[run], pages)
        return best

    def _corrected(self, run: str) -> str:
        # A wrong character makes a bigram that hardly any page holds.
        doubtful = [place for place, bigram in enumerate(bigrams_of(run)) if self._is_rare(bigram)]
        corrected = run
        for start, word in self._homophones(run, doubtful):
            corrected = corrected[:start] + word + corrected[start + len(word) :]
        if not doubtful or not 2 < len(run) <= SPELLING.max_term or (corrected != run and self.count(corrected)):
            return corrected
        replaced = max(self._with_one_replaced(run, doubtful), key=self.count, default=run)
        if self.count(replaced) > SPELLING.likelier * self.count(run):
            return replaced
        return corrected if len(run) > SPELLING.long_word else run  # a short run that no page holds is no help

    def _with_one_replaced(self, run: str, doubtful: list[int]) -> Iterator[str]:
        """Whatever its sound, as 正弦定理 for 正玄定理. It must make common bigrams with both its neighbours."""
        for place in sorted({doubtful[0] + 1, doubtful[-1]} - {0}):
            if all(place - 1 <= each <= place for each in doubtful):
                followers, after = self._retriever.followers(run[place - 1]), run[place + 1 :]
                commonest = nlargest(SPELLING.max_followers, followers, followers.__getitem__)
                fitting = (character for character in commonest if self._frequency(character + after[:1]))
                runs = (run[:place] + character + after for character in fitting)
                yield from filter(self._commonness, nlargest(SPELLING.max_tried, runs, self._commonness))

    def _commonness(self, run: str) -> float:
        """How many pages hold its rarest bigram, against how many hold its characters: 正弦定 beats 正是定."""
        frequency = self._frequency
        return min(frequency(two) / max(min(map(frequency, two)), 1) for two in bigrams_of(run))

    def _homophones(self, run: str, doubtful: list[int]) -> Iterator[tuple[int, str]]:
        candidates = []
        for start in range(max(doubtful[-1] + 1 if doubtful else 0, len(run) - SPELLING.long_word + 1)):
            for word, wrong in self._sounding_like(run[start:]):
                end = start + len(word)
                if wrong == 0 or len(word) >= SPELLING.long_word or any(start <= place < end - 1 for place in doubtful):
                    candidates.append((-len(word), wrong, -self._trie.weight(word), start, word))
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
        contexts = (bigrams_of(before + each + after) for each in (run[start:end], word))
        typed, mended = (sum(map(self._is_rare, bigrams)) for bigrams in contexts)
        # Two characters sound like many a word, so such a word must fit both its neighbours.
        if len(word) < SPELLING.long_word and mended >= (typed if len(word) > 2 else 1):
            return False
        return self.count(word) > SPELLING.likelier * self.count(run[start:end])

    def _sounding_like(self, text: str) -> Iterator[tuple[str, int]]:
        """The entries that sound like a beginning of the text, each with how many of its characters differ."""
        for length in range(2, len(text) + 1):
            if not (stems := self._trie.sounding(tuple(readings(typed)[:2] for typed in text[:length]))):
                return
            for stem in filter(stems.__getitem__, stems):
                if (wrong := sum(map(str.__ne__, stem, text))) <= SPELLING.max_wrong and wrong < length:
                    yield stem, wrong
