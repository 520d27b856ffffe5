"""The bridge from a subject's name to the signs and words of its problems, as notation.txt lists them."""

import re
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.normal_form import exact_form

_CUES = {
    name: line.partition(":")[2].strip()
    for line in files("kesou.search").joinpath("notation.txt").read_text("utf-8").splitlines()
    for name in line.partition(":")[0].split()
    if not line.startswith("#")
}
_ANY_NAME = re.compile("|".join(map(re.escape, _CUES)))
_FORMULA = re.compile(r"\$(.+?)\$")

# A query of so many words describes what it wants. A shorter one names it, and 空间 or 参数 may not be mathematics.
DESCRIPTION_WORDS = 6


class Subject(NamedTuple):
    words: tuple[str, ...]
    formulas: tuple[str, ...]  # pieces of them, in exact form


def subjects_named(text: str, words: int, analyser: Analyser) -> dict[Subject, float]:
    """The subjects that a query of so many words names, each with a weight up to 1."""
    weight = min(words / DESCRIPTION_WORDS, 1) ** 2
    names = list(filter(text.__contains__, _CUES)) if _ANY_NAME.search(text) else []
    longest = (name for name in names if not any(name in other for other in names if other != name))
    return {_subject(_CUES[name], analyser): weight for name in longest}


@lru_cache(maxsize=len(_CUES))
def _subject(cues: str, analyser: Analyser) -> Subject:
    words = analyser.joined_words(_FORMULA.sub("", cues).replace(" ", ",")).split()
    return Subject(tuple(words), tuple(map(exact_form, _FORMULA.findall(cues))))
