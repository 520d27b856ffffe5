"""The words that all methods share, in jieba-rs's trie."""

import re

from kesou.inputs.word_lists import Entry, Lexicon
from kesou.transforms.text.atoms import HAN
from kesou.transforms.text.background import entries_beyond_reach, new_segmenter
from kesou.transforms.text.folding import fold
from kesou.transforms.text.matching import MATCHERS, Spans

_ALL_HAN = re.compile(f"[{HAN}]+")
# jieba suggests the least frequency that keeps a word whole when it stands alone. Among neighbours it needs more.
TERM_FREQUENCY = 1000


class Dictionary:
    """A lexicon's words, folded. It cuts runs of Chinese characters and sets aside the words that are not such runs."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._matcher = MATCHERS.get(lexicon.method)
        self._trie = new_segmenter(with_words=lexicon.base is None)
        base = _folded(entries_beyond_reach() if lexicon.base is None else list(lexicon.base))
        own = _folded(list(lexicon.words))
        self.tags = {entry.word: entry.tag for entry in base + own if entry.tag}
        self.removed = {entry.word for entry in base + own if entry.frequency == 0}
        self.own = {entry.word for entry in own} - self.removed
        self.mixed = {entry.word for entry in base + own if not _ALL_HAN.fullmatch(entry.word)} - self.removed

        for entry in base:
            if not self._trie.has_word(entry.word):
                self._trie.add_word(entry.word, 1 if entry.frequency is None else entry.frequency, entry.tag)
        # Short words come first, so that a long one is given enough to outweigh those inside it.
        for entry in sorted(own, key=lambda entry: len(entry.word)):
            if entry.word not in self.mixed:
                self._trie.add_word(entry.word, self._frequency_to_add(entry), entry.tag)

    def __contains__(self, word: str) -> bool:
        return word not in self.removed and bool(self._trie.has_word(word))

    def frequency(self, word: str) -> int:
        """The word's count in the word list, or the least that would keep it whole if that is more."""
        return int(self._trie.suggest_freq(word))

    def cut(self, runs: str) -> list[str]:
        """The words of runs of Chinese characters, one a line. Each line break comes back as a word."""
        words: list[str] = []
        if self._matcher:
            for run in runs.split("\n"):
                words += *self._matcher(run, self._spans(run)), "\n"
            words.pop()
        else:
            words = self._trie.cut(runs)
        if not self.removed or self.removed.isdisjoint(words):
            return words
        # jieba's model of unknown words can put a removed word together again.
        return [piece for word in words for piece in (word if word in self.removed else [word])]

    def _frequency_to_add(self, entry: Entry) -> int:
        if entry.frequency is not None:
            return entry.frequency
        return max(self.frequency(entry.word), TERM_FREQUENCY)

    def _spans(self, run: str) -> Spans:
        # The trie lists every word in the run by start, then by length, but does not say where each one is.
        spans, start, length = [], 0, 0
        for word in self._trie.cut_all(run):
            if len(word) > 1 and word not in self.removed:
                start, length = run.index(word, start + (len(word) <= length)), len(word)
                spans.append((start, start + length))
        return spans


def _folded(entries: list[Entry]) -> list[Entry]:
    words = fold("\n".join(entry.word.replace("\n", " ") for entry in entries)).split("\n")
    pairs = zip(words, entries, strict=False)
    return [Entry(word.strip(), entry.frequency, entry.tag) for word, entry in pairs if word.strip()]
