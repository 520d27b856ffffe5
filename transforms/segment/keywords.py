"""A page's keywords, by TF-IDF, and the sentences that hold most of them. Both depend on the page alone."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.background import background_idf
from kesou.transforms.text.memo import Memo
from kesou.transforms.text.tex import find_formulas


class KeywordChoice(NamedTuple):
    most: int = 8
    candidates: int = 32  # only the most frequent words are weighed
    title_weight: int = 4
    term_weight: float = 1.5
    # The background corpus lacks Latin words, and what the segmenter guesses to be a word is often none.
    unknown_idf: float = 7.0
    latin_idf: float = 4.0
    abstract_length: int = 160
    # In characters. A lesson says early what it is about, and a book should cost no more than a lesson.
    reach: int = 3000
    abstract_reach: int = 1000


KEYWORDS = KeywordChoice()

_SENTENCES = re.compile(r"[^\s。！？](?:[^\n。！？.]+|\.(?! [A-Z]))*[。！？.]?[”’」）]?")
_LATIN_WORD = re.compile("[a-z0-9]+")


class Keywords:
    def __init__(self, analyser: Analyser) -> None:
        self._analyser = analyser
        self._idf = background_idf()
        self._weights = Memo(self._weight)

    def __call__(self, title_words: str, body_words: str, folded: str) -> list[str]:
        """The most telling words of a page whose folded title and text are `folded`, best first and unstemmed."""
        counts = Counter(title_words.split() * KEYWORDS.title_weight + body_words[: KEYWORDS.reach].split())
        frequent = sorted([word for word in counts if len(word) > 1], key=counts.__getitem__, reverse=True)
        scores = {word: counts[word] * self._weights[word] for word in frequent[: KEYWORDS.candidates]}
        best = sorted(scores, key=scores.__getitem__, reverse=True)
        spelled = (self._unstemmed(word, folded) if word.isascii() else word for word in best if scores[word])
        return list(islice(filter(None, spelled), KEYWORDS.most))

    def _weight(self, word: str) -> float:
        if word in self._analyser.dictionary.own:
            return KEYWORDS.term_weight * self._idf.get(word, 2 * KEYWORDS.unknown_idf)
        if word.isascii():
            return KEYWORDS.latin_idf if len(word) > 2 and word[0].isalpha() else 0
        return self._idf.get(word, KEYWORDS.unknown_idf)

    def _unstemmed(self, stem: str, folded: str) -> str | None:
        """The first word that has this stem; None if that is a TeX command."""
        # Stemming may change a last letter: study becomes studi.
        for start in islice(_occurrences(stem[:-1], folded), 50):
            before = folded[start - 1 : start]
            if not (before.isascii() and before.isalpha()) and (word := _LATIN_WORD.match(folded, start)):
                if folded.startswith(stem, start) and before in ("\\", "{"):
                    return None
                if self._analyser.atom_words[word[0]] == stem:
                    return word[0]
        return stem if stem in self._analyser.dictionary.mixed else None


def abstract(text: str, keywords: list[str]) -> str:
    """The sentences of prose that hold the best keywords, in the page's order. `keywords` are spelled as in `text`."""
    sentences = list(dict.fromkeys(_SENTENCES.findall(text, 0, KEYWORDS.abstract_reach)))[:15]

    def worth(number: int) -> float:
        sentence = sentences[number]
        prose = len(sentence)
        if "$" in sentence:
            prose -= sum(end - start for start, end, _ in find_formulas(sentence))
        held = 1 + sum([1 - rank / (2 * KEYWORDS.most) for rank, word in enumerate(keywords) if word in sentence])
        whole = 1 if sentence[-1] in "。！？.”’」" else 0.4  # not a heading or a table row
        return held * whole * min(prose, 25) * (prose / len(sentence)) ** 2 / (1 + number / 10)

    chosen: list[int] = []
    room = KEYWORDS.abstract_length
    for number in sorted(range(len(sentences)), key=worth, reverse=True)[:3]:
        if len(sentences[number]) <= room or not chosen:
            chosen.append(number)
            room -= len(sentences[number]) + 1
    summary = " ".join(sentences[number].strip() for number in sorted(chosen))
    return summary if len(summary) <= KEYWORDS.abstract_length else summary[: KEYWORDS.abstract_length - 1] + "…"


def _occurrences(part: str, text: str) -> Iterator[int]:
    place = -1
    while (place := text.find(part, place + 1)) >= 0:
        yield place
