"""A cache whose hits run no Python code."""

from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")

MAX_ENTRIES = 200_000
MAX_KEY_LENGTH = 40  # longer text seldom comes twice


class Memo(dict[str, Value]):
    """A function of short texts as a mapping, for `map(memo.__getitem__, ...)`. It starts afresh when it is full."""

    def __init__(self, compute: Callable[[str], Value]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> Value:
        value = self._compute(key)
        if len(key) <= MAX_KEY_LENGTH:
            if len(self) >= MAX_ENTRIES:
                self.clear()
            self[key] = value
        return value
