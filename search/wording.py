"""What a stretch of query text asks for: its words, formulas, literal runs and synonyms."""

import math
import re
from collections import Counter
from typing import NamedTuple

from kesou.search.formulas import signs_named_in, spellings, split_formulas
from kesou.transforms.index.characters import GAP, squeeze
from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.atoms import HAN
from kesou.transforms.text.folding import fold

SIGN_WEIGHT = 1.5
LEAST_IMPORTANCE = 0.1
# In jieba's word counts: their sum, and the count up to which a word has full weight.
GENERAL_WORDS, RARE_WORD = 60_000_000, 400

# The wording of a lesson's aims and of a request, as opposed to their subject.
_FRAMING = """
    了解 理解 掌握 知道 认识 体会 经历 学会 能够 熟练 初步 运用 利用 应用 解决 求解 根据 通过 进行
    问题 概念 方法 过程 简单 具体 有关 相关 请问
"""
FRAMING_WORDS = frozenset(_FRAMING.split())

HAN_RUN = re.compile(f"[{HAN}]+")
has_han, is_all_han = HAN_RUN.search, HAN_RUN.fullmatch
_RUN_BREAKS = re.compile(rf"(?<![a-z\d]){GAP}|[,;?!。、]|\.$")


class Need(NamedTuple):
    """One thing that a full match holds, in any of these forms."""

    words: tuple[str, ...]  # terms of the word fields
    runs: tuple[str, ...]  # squeezed text

    def or_else(self, other: "Need") -> "Need":
        return Need(self.words + other.words, self.runs + other.runs)


class Wording(NamedTuple):
    words: dict[str, float]  # with how much each matters
    related: dict[str, float]  # Latin synonyms, and the notation that the words name
    runs: list[str]  # the squeezed text between spaces and punctuation
    formulas: list[str]  # in every spelling
    synonyms: list[str]  # as squeezed text
    needs: list[Need]


class Interpreter:
    def __init__(self, analyser: Analyser, synonyms: list[list[str]]) -> None:
        self.analyser = analyser
        self._synonyms: dict[str, list[str]] = {}
        # One call for all; the bars keep the words apart.
        lines = squeeze(fold("‖".join("¦".join(group) for group in synonyms))).split("‖")
        for group in (line.split("¦") for line in lines):
            for word in filter(None, group):
                self._synonyms.setdefault(word, []).extend(other for other in group if other and other != word)

    def read(self, text: str) -> Wording:
        folded = fold(text)
        squeezed = squeeze(folded)
        words = self._words(folded)
        rest, typed = split_formulas(folded)
        formulas = list(map(spellings, typed))
        prose = self._words(rest) if formulas else words
        runs = list(dict.fromkeys(filter(None, _RUN_BREAKS.split(squeezed))))
        needs = {word: Need((), (word,)) if has_han(word) else Need((word,), ()) for word in prose}
        synonyms = self._add_synonyms(squeezed, needs)
        signs = {sign: SIGN_WEIGHT / math.sqrt(len(named)) for named in signs_named_in(squeezed) for sign in named}
        every_need = [*needs.values(), *(Need((), forms) for forms in formulas)]
        return Wording(
            {word: self._importance(word) * math.sqrt(count) for word, count in words.items()},
            signs | dict.fromkeys(synonyms.words, 1.0),
            runs,
            [form for forms in formulas for form in forms],
            list(dict.fromkeys(synonyms.runs)),
            # Text that is all stop words or punctuation is looked for as it stands.
            every_need or [Need((), (run,)) for run in runs or filter(None, [squeezed])],
        )

    def _words(self, folded: str) -> Counter[str]:
        return Counter(self.analyser.joined_words(folded).split())

    def _importance(self, word: str) -> float:
        """Less for everyday words. 知道 is rare among maths problems, so BM25 alone would take it for the subject."""
        dictionary = self.analyser.dictionary
        if word in dictionary.own or word not in dictionary:
            return 1
        if word in FRAMING_WORDS:
            return LEAST_IMPORTANCE
        rarity = math.log(GENERAL_WORDS / dictionary.frequency(word)) / math.log(GENERAL_WORDS / RARE_WORD)
        return math.pow(min(max(rarity, LEAST_IMPORTANCE), 1), 1.5)

    def _add_synonyms(self, squeezed: str, needs: dict[str, Need]) -> Need:
        """Let a synonym meet the needs of the words that it stands for, and return the synonyms that apply."""
        added = Need((), ())
        for typed in filter(squeezed.__contains__, self._synonyms):
            covered = self._words(typed.replace(GAP, " "))
            for word, need in needs.items():
                if word in covered and set(covered) <= set(needs):
                    others = self._synonyms[typed]
                elif typed in word and len(typed) > 1 and has_han(typed):  # 图象 in 函数图象
                    others = [word.replace(typed, other) for other in self._synonyms[typed]]
                else:
                    continue
                # As a run, AI would be found in "train".
                latin = [other for other in others if other.isascii() and other.isalnum()]
                forms = Need(
                    tuple(self._words(" ".join(latin))), tuple(other for other in others if other not in latin)
                )
                needs[word], added = need.or_else(forms), added.or_else(forms)
        return added
