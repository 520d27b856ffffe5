"""Which model reads pictures, what it gives, and the keys that its results are stored under."""

from typing import NamedTuple

from xxhash import xxh3_64_intdigest

DETECTOR, RECOGNISER = "PP-OCRv6_det_small", "PP-OCRv6_rec_small"


class TextBox(NamedTuple):
    """A piece of a line. In pixels of the upright picture, with y at its middle."""

    text: str
    left: float
    right: float
    y: float
    height: float

    def moved(self, across: float, down: float) -> "TextBox":
        return self._replace(left=self.left + across, right=self.right + across, y=self.y + down)


class Upright(NamedTuple):
    """`picture.rotate(degrees, expand=True)` has level text, and this size."""

    degrees: float
    width: int
    height: int


class Reading(NamedTuple):
    boxes: list[TextBox]
    upright: Upright | None  # format 2 did not keep it, so its boxes only place the pieces among themselves


def scan_key(picture: str) -> int:
    """Of the picture and the model alone: reading is too slow to repeat for any other change."""
    return xxh3_64_intdigest(f"{DETECTOR} {RECOGNISER} {picture}".encode())


def released_key(picture: str) -> int:
    """Of a scan's unscreened text, which is read if the screen took from it and `kesou allow` released its file."""
    return scan_key(f"released {picture}")


def figure_key(picture: str) -> int:
    """Of a quicker reading, which passes over a diagram's labels."""
    return scan_key(f"figure {picture}")


def listing_key(digest: str) -> int:
    """Of the list of a file's pictures. It outlasts builds, so change the word here when a reader finds more."""
    return scan_key(f"listing {digest}")


def verdict_key(name: str) -> int:
    """Of a verdict without text, on a figure or a whole file. Only format 2 wrote these."""
    return scan_key(f"screened {name}")
