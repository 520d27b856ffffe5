"""The underlined and dotted words that a question asks about, which tell apart questions that have the same text."""

from collections.abc import Callable, Sequence

from kesou.transforms.reading.blocks import Run, Style
from kesou.transforms.reading.shape import Shape
from kesou.transforms.text.problem_patterns import MARK_REFERENCE

_MARKS = Style.UNDERLINE | Style.WAVY | Style.DOUBLE | Style.DOTS | Style.BOXED


def marked_words(text: str, shape: Callable[[], Shape], ranges: Sequence[tuple[int, int]]) -> str:
    """Their letters. Empty unless the ranges speak of such marks, since copies of a problem differ in others."""
    if not any(MARK_REFERENCE.search(text, start, end) for start, end in ranges):
        return ""
    inlines = (inline for place in ranges for _, block in shape().between(*place) for inline in block.inlines)
    marked = "".join(inline.characters for inline in inlines if isinstance(inline, Run) and inline.style & _MARKS)
    return "".join(filter(str.isalpha, marked))
