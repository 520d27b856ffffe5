"""Folded text between the Chinese characters: numbers, Latin words, TeX commands and symbols."""

import re
import unicodedata
from collections.abc import Iterable

import Stemmer

from kesou.transforms.text.memo import Memo
from kesou.transforms.text.tex import SAME_SYMBOL, join_scripts, meaning_of

HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"

_ATOMS = r"""
      \\(?:[a-z]+|\\)                           # a TeX command, or its line break
    | (?<=\^)[a-z]                              # an exponent, so that aⁿbⁿ is a^{n}b^{n}
    | [cf](?:\+\+|\#)(?![a-z\d])                # C++, C#, F#
    | [a-z][a-z\d]*(?:(?<=[a-z]{2})'s\b)?       # a word or variable, but 2x is a number and a variable
    | \d+(?:\.\d+)*%?
    | [^\W\d_a-zα-ω]+                           # a word in another alphabet; Greek letters are symbols
"""
_PIECES = re.compile(_ATOMS + r"| [_^]\d(?:[_^]\d)+ | \s+ | .", re.VERBOSE | re.DOTALL)
# The first alternative spares the others the commonest characters that no word holds.
_CANDIDATES = re.compile(rf"(?![ \n,.$(){{}}])(?:{_ATOMS} | (?<=[^\W_]|}})_(?=[^\W_]|[{{\\]) | [^\s_])", re.VERBOSE)
# Marks that Unicode does not class as mathematical but formulas use, and the reverse.
_SYMBOLS, _PUNCTUATION = "^_%‰°△⊙", "|~"


def cut_atoms(folded: str) -> list[str]:
    """Every atom, mark and stretch of white space; joined, they give the text back."""
    return _PIECES.findall(folded)


class AtomWords:
    """Turns atoms into words: stemmed, with commands as their symbols, and without stop words or punctuation."""

    def __init__(self, stop_words: Iterable[str]) -> None:
        self._stop_words = frozenset(stop_words)
        self._stemmer = Stemmer.Stemmer("english", 0)
        self._words = Memo(self._word)
        self._stretches = Memo(self._stretch)

    def __call__(self, folded: str) -> str:
        """The words, joined by spaces. What stands between two spaces repeats often enough to be remembered."""
        return " ".join(filter(None, map(self._stretches.__getitem__, folded.split())))

    def _stretch(self, folded: str) -> str:
        if "^" in folded or "_" in folded:
            folded = join_scripts(folded)
        return " ".join(filter(None, map(self._words.__getitem__, _CANDIDATES.findall(folded))))

    def _word(self, atom: str) -> str:
        if atom.startswith("\\"):
            atom = meaning_of(atom[1:])
        atom = atom.translate(SAME_SYMBOL)
        if not atom or atom in self._stop_words:
            return ""
        if atom[0].isalnum():
            return atom.replace("%", " %") if atom[0].isdigit() else str(self._stemmer.stemWord(atom))
        is_symbol = atom in _SYMBOLS or (unicodedata.category(atom) == "Sm" and atom not in _PUNCTUATION)
        return atom if is_symbol else ""
