"""What jieba knows of Chinese at large: its word list and how rare each word is."""

from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path


@cache
def background_idf() -> Mapping[str, float]:
    """Each word's inverse document frequency in a general corpus."""
    fields = _jieba_file("analyse/idf.txt").read_text("utf-8").split()
    return dict(zip(fields[::2], map(float, fields[1::2]), strict=True))


def _jieba_file(name: str) -> Path:
    # Importing jieba takes longer than a whole search may, and only its data is needed.
    spec = find_spec("jieba")
    assert spec and spec.origin
    return Path(spec.origin).parent / name
