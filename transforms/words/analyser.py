"""The one analyser of the spider, the stages and queries."""

import re
from functools import lru_cache

import rjieba
import Stemmer

from kesou.storage.word_lists import Lexicon
from kesou.transforms.words.folding import fold, fold_with_offsets

_PIECES = re.compile(r"([\u3400-\u9fff]+)|(\\[a-z]+|[a-z][a-z0-9]*|\d+(?:\.\d+)*|\S|\s+)")
_STOP = set("的 了 和 是 在 与 及 或 the of and to in is".split())


class Analyser:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._jieba = rjieba.Jieba()
        for entry in lexicon.words:
            self._jieba.add_word(fold(entry.word), entry.frequency, entry.tag)
        self._stop = _STOP | set(map(fold, lexicon.stop_words))
        self._stemmer = Stemmer.Stemmer("english")

    def __reduce__(self) -> tuple[object, tuple[Lexicon]]:
        return load_analyser, (self.lexicon,)

    def words(self, text: str) -> list[str]:
        """Folded and stemmed, without stop words or punctuation."""
        pieces = self._pieces(fold(text))
        kept = [p for p in pieces if p not in self._stop and (p[-1].isalnum() or p in "+=<>^≤≥")]
        return list(self._stemmer.stemWords(kept))

    def cut(self, text: str) -> list[str]:
        """Every word and mark, spelled as in the text."""
        folded, offsets = fold_with_offsets(text)
        starts, place = [], 0
        for piece in self._pieces(folded):
            starts.append(int(offsets[place]))
            place += len(piece)
        return [word for a, b in zip(starts, [*starts[1:], len(text)], strict=False) for word in text[a:b].split()]

    def _pieces(self, folded: str) -> list[str]:
        return [p for han, other in _PIECES.findall(folded) for p in (self._jieba.cut(han) if han else [other])]


@lru_cache(maxsize=4)
def load_analyser(lexicon: Lexicon) -> Analyser:
    return Analyser(lexicon)
