"""Telling a pasted screenshot of text from a diagram, whose labels say nothing without their lines."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kesou.transforms.ocr.model import TextBox


class Thresholds(NamedTuple):
    """Lengths are in Chinese characters. A word in Latin letters counts as `latin_word`."""

    latin_word: int = 2
    sentence: int = 8  # the shortest piece of a line that is not taken for a label
    screenshot: int = 12  # what the sentences of a picture must add up to
    label: int = 3  # the most characters in a label that has no word


THRESHOLDS = Thresholds()

_HAN = re.compile("[\u4e00-\u9fff]")
# Points are named in capitals.
_LATIN_WORD = re.compile(r"\b[A-Za-z]?[a-z]{2,}\b")


def has_sentences(boxes: Sequence[TextBox]) -> bool:
    lengths = (_length(box.text) for box in boxes)
    return sum(length for length in lengths if length >= THRESHOLDS.sentence) >= THRESHOLDS.screenshot


def screenshot_text(boxes: Sequence[TextBox]) -> list[TextBox]:
    """Nothing of a diagram; of a screenshot, all but the letters and numbers of any diagram in it."""
    if not has_sentences(boxes):
        return []
    return [box for box in boxes if _length(box.text) > 1 or len(box.text.replace(" ", "")) > THRESHOLDS.label]


def _length(text: str) -> int:
    return len(_HAN.findall(text)) + THRESHOLDS.latin_word * len(_LATIN_WORD.findall(text))
