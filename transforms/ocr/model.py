"""Which model reads pictures, and what it gives."""

from typing import NamedTuple

from xxhash import xxh3_64_intdigest

DETECTOR, RECOGNISER = "PP-OCRv6_det_small", "PP-OCRv6_rec_small"


class TextBox(NamedTuple):
    """A piece of a line. In pixels, with y at its middle."""

    text: str
    left: float
    right: float
    y: float
    height: float


def result_key(picture: str) -> int:
    """Of the picture and the model alone: reading is too slow to repeat for any other change."""
    return xxh3_64_intdigest(f"{DETECTOR} {RECOGNISER} {picture}".encode())


def screening_key(name: str) -> int:
    """Of a verdict that is kept without the text."""
    return result_key(f"screened {name}")
