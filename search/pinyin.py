"""The toneless readings of Chinese characters."""

import re
import unicodedata
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec

MAX_READINGS = 3  # the commonest come first; later ones are archaic


@cache
def readings(character: str) -> tuple[str, ...]:
    """As they are typed, with v for ü. None if the character is not Chinese."""
    marked = unicodedata.normalize("NFD", _table().get(str(ord(character)), ""))
    plain = re.sub("[^a-z,]", "", marked.replace("u\u0308", "v"))
    return tuple(dict.fromkeys(filter(None, plain.split(","))))[:MAX_READINGS]


@cache
def _table() -> dict[str, str]:
    # Importing pypinyin loads its phrases too, which takes 0.15 s. Trying every reading makes them needless.
    spec = find_spec("pypinyin")
    assert spec and spec.origin
    return msgspec.json.decode(Path(spec.origin).with_name("pinyin_dict.json").read_bytes(), type=dict[str, str])
