"""What jieba knows of Chinese at large: its word list and how rare each word is."""

import re
import sys
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from kesou.inputs.word_lists import Entry

# Traditional forms that simplified writing keeps in a few words, such as 乾隆 and 哪吒.
_SURVIVORS = "乾吒徵"


def new_segmenter(with_words: bool = True) -> Any:
    """A jieba-rs segmenter for the caller to keep and add words to."""
    # Importing rjieba builds one behind its functions, which takes 0.1 s. Whoever imports it gets that one.
    is_taken = "rjieba" in sys.modules
    import rjieba

    if not with_words:
        return rjieba.Jieba.empty()
    return rjieba.Jieba() if is_taken else rjieba


@cache
def tagger() -> Any:
    """A segmenter that knows only jieba's own words, and their parts of speech."""
    return new_segmenter()


@cache
def background_idf() -> Mapping[str, float]:
    """Each word's inverse document frequency in a general corpus."""
    fields = _jieba_file("analyse/idf.txt").read_text("utf-8").split()
    return dict(zip(fields[::2], map(float, fields[1::2]), strict=True))


@cache
def entries_beyond_reach() -> list[Entry]:
    """The entries of jieba's list that never match a run of folded Chinese characters as they are written.

    These are the mixed words, such as X射线, which head the list, and those that folding changes. They are searched
    for, since parsing all 350,000 lines would take longer than a whole search may.
    """
    data = _jieba_file("dict.txt").read_bytes()
    lines = data[: data.index("\n一 ".encode())].splitlines()
    for found in (found for character in _SURVIVORS for found in re.finditer(character.encode(), data)):
        lines.append(data[data.rindex(b"\n", 0, found.start()) : data.index(b"\n", found.end())])
    return [Entry(word, int(frequency), tag) for word, frequency, tag in (line.decode().split() for line in lines)]


def _jieba_file(name: str) -> Path:
    # Importing jieba is slow, and only its data is needed.
    spec = find_spec("jieba")
    assert spec and spec.origin
    return Path(spec.origin).parent / name
