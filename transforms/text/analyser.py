"""The one analyser of the spider, the stages and queries."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate, filterfalse, pairwise

from kesou.inputs.word_lists import Lexicon
from kesou.transforms.text.atoms import HAN, AtomWords, cut_atoms
from kesou.transforms.text.background import tagger
from kesou.transforms.text.dictionary import Dictionary
from kesou.transforms.text.folding import fold, fold_with_offsets
from kesou.transforms.text.memo import Memo
from kesou.transforms.text.mixed_words import MixedWords
from kesou.transforms.text.normal_form import close_up
from kesou.transforms.text.stop_words import STOP_WORDS

_HAN_RUNS = re.compile(f"([{HAN}]+)")
# Where only the words matter, whole paragraphs go to the dictionary with their punctuation: far fewer, longer runs.
_PUNCTUATION = ",。、;:?!“”《》「」"
_PROSE_RUNS = re.compile(f"([{HAN}][{HAN}{_PUNCTUATION}]*)")
_DIVIDER = "⨼"  # a sign that is a word, and that no lesson uses


class Analyser:
    """Folds a text, then cuts its Chinese runs with the dictionary and the rest into atoms."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon

    @cached_property
    def dictionary(self) -> Dictionary:
        """Loaded on first use, which a build that finds all its results stored never reaches."""
        return Dictionary(self.lexicon)

    @cached_property
    def stop_words(self) -> frozenset[str]:
        """A word that the user put in the dictionary is wanted, unless they also made it a stop word."""
        return frozenset(STOP_WORDS - self.dictionary.own) | set(map(fold, self.lexicon.stop_words)) - {_DIVIDER}

    @cached_property
    def atom_words(self) -> Memo[str]:
        return Memo(AtomWords(self.stop_words))

    @cached_property
    def _mixed(self) -> MixedWords:
        return MixedWords(self.dictionary)

    @cached_property
    def _dropped(self) -> frozenset[str]:
        return self.stop_words | set(_PUNCTUATION)

    def __reduce__(self) -> tuple[object, tuple[Lexicon]]:
        return load_analyser, (self.lexicon,)

    def words(self, text: str) -> list[str]:
        """The words to index or search for: folded and stemmed, without stop words or punctuation."""
        return self.joined_words(fold(text)).split()

    def joined_words(self, folded: str) -> str:
        """`words` for text that is folded already, joined by spaces."""
        words: list[str] = []
        for between, _, mixed in self._split_at_mixed(close_up(folded)):
            runs = _PROSE_RUNS.split(between)
            runs[::2] = map(self.atom_words.__getitem__, runs[::2])
            runs[1::2] = self._words_of_runs(runs[1::2])
            words += runs
            if mixed not in self.stop_words:
                words.append(mixed)
        return " ".join(filter(None, words))

    def joined_words_of_each(self, folded: Iterable[str]) -> list[str]:
        """`joined_words` for many texts in one call, since a call costs as much as 300 characters do."""
        words = self.joined_words("".join(f"{text.replace(_DIVIDER, ' ')}\n{_DIVIDER}\n" for text in folded))
        return [each.strip() for each in words.split(_DIVIDER)[:-1]]

    def cut(self, text: str) -> list[str]:
        """Every word and mark, spelled as in the text. Only white space is left out."""
        folded, offsets = fold_with_offsets(text)
        # A character that folds to several, such as ℃, goes whole to the piece that ends it.
        starts = offsets[list(accumulate(map(len, self._pieces(folded)), initial=0))[:-1]].tolist()
        return [word for start, end in pairwise([0, *starts[1:], len(text)]) for word in text[start:end].split()]

    def tag(self, text: str) -> list[tuple[str, str]]:
        """`cut`, with each word's part of speech in jieba's tag set."""
        return [(word, self._tags[fold(word)]) for word in self.cut(text)]

    def _split_at_mixed(self, folded: str) -> Iterator[tuple[str, str, str]]:
        """The text before each mixed word, the word as spelled and its dictionary form; lastly, the rest."""
        done = 0
        for start, end, word in self._mixed.find(folded):
            yield folded[done:start], folded[start:end], word
            done = end
        yield folded[done:], "", ""

    def _pieces(self, folded: str) -> Iterator[str]:
        for between, spelled, _ in self._split_at_mixed(folded):
            for number, run in enumerate(_HAN_RUNS.split(between)):
                yield from self.dictionary.cut(run) if number % 2 else cut_atoms(run)
            if spelled:
                yield spelled

    def _words_of_runs(self, runs: list[str]) -> Iterable[str]:
        # One call for all the runs of a page keeps Python out of the loop.
        words = filterfalse(self._dropped.__contains__, self.dictionary.cut("\n".join(runs)))
        return map(str.strip, " ".join(words).split("\n")) if runs else ()

    @cached_property
    def _tags(self) -> Memo[str]:
        def tag(word: str) -> str:
            if word in self.dictionary.tags:
                return self.dictionary.tags[word]
            if not _HAN_RUNS.search(word):
                return "m" if word[:1].isdigit() else "eng" if word[:1].isalpha() and word.isascii() else "x"
            if word in self.dictionary.own and not tagger().has_word(word):
                return "n"
            # A compound is what its last part is.
            return str(tagger().tag(word)[-1][1])

        return Memo(tag)


@lru_cache(maxsize=4)
def load_analyser(lexicon: Lexicon) -> Analyser:
    """The analyser for a lexicon, built once a process."""
    return Analyser(lexicon)
