"""Messages for people, which are English until they are printed. `messages.zh.toml` is their Chinese catalog.

So JSON, SQL, Python and all that is stored are the same under every locale.
"""

import os
import sys
from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

# In gettext's order.
LOCALE_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")

_SEPARATORS = {", ": "，", "; ": "；", " or ": "或", " and ": "，且"}
_prints_chinese = False


class Message(str):
    """A `str.format` template filled in with values, which may be messages too.

    `chinese` is the template to use if the catalog has none.
    """

    template: str
    values: list[object]
    chinese: str

    def __new__(cls, template: str, *values: object, chinese: str = "") -> Self:
        kept = [value if isinstance(value, int | float) else str(value) for value in values]
        self = super().__new__(cls, template.format(*kept))
        self.template, self.values, self.chinese = template, list(kept), chinese
        return self

    def __str__(self) -> str:
        """So that `str(error)` can still be translated."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Message, chinese=self.chinese), (self.template, *self.values)


def joined(parts: Iterable[object], separator: str = ", ") -> Message:
    parts = list(parts)
    fields = [f"{{{number}}}" for number in range(len(parts))]
    return Message(separator.join(fields), *parts, chinese=_SEPARATORS.get(separator, separator).join(fields))


def counted(counts: Mapping[str, int]) -> Message:
    """Such as "3 stored, 1 skipped"."""
    return joined(Message("{0:,} {1}", count, Message(name)) for name, count in counts.items())


def system_words(error: Exception) -> str:
    """Such as "Permission denied". The catalog has the common ones."""
    return Message(os.strerror(number)) if (number := getattr(error, "errno", 0) or 0) > 0 else str(error)


def as_plain_text(message: str) -> str:
    """An `enc_hook` for msgspec, which encodes no subclass of `str`."""
    return str.__str__(message)


@cache
def catalog() -> dict[str, str]:
    import tomllib

    return tomllib.loads(Path(__file__).with_suffix(".zh.toml").read_text("utf-8"))


def translated(text: str) -> str:
    """In Chinese. What is no `Message` stays as it is."""
    if not isinstance(text, Message):
        return text
    template = catalog().get(text.template) or text.chinese or text.template
    return template.format(*(translated(value) if isinstance(value, str) else value for value in text.values))


def follow_locale() -> bool:
    """For the command's processes, and not for a program that imports Kesou. Returns whether it is Chinese."""
    global _prints_chinese
    _prints_chinese = next(filter(None, map(os.environ.get, LOCALE_VARIABLES)), "").startswith("zh")
    return _prints_chinese


def localised(text: str) -> str:
    return translated(text) if _prints_chinese else text


def inform(text: str) -> None:
    print(localised(text), file=sys.stderr)
