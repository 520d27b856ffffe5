"""What `data/ocr` says of pictures and files, without their text."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.storage.parts import Parts
from kesou.transforms.ocr.model import Reading, TextBox, Upright, figure_key, listing_key, scan_key

# Format 2 stored this as the error of a picture whose text was withheld.
_FORMAT_2_WITHHELD = "looks like a list of people with their marks, or their ID, student or phone numbers"
_COLUMNS = ["key", "redacted", "error", "has_sentences", "pictures", "deferred_at"]


class Result(NamedTuple):
    redacted: bool
    error: str | None
    has_sentences: bool | None  # None: unknown
    pictures: list[str]  # of a listing


Results = Mapping[int, Result]  # by key


def load_results(store: Parts, keys: Iterable[int]) -> dict[int, Result]:
    return {
        key: result
        for rows in store.scan(np.fromiter(keys, np.uint64), _COLUMNS)
        for key, result in results_of(rows).items()
    }


def load_readings(store: Parts, keys: Iterable[int]) -> dict[int, Reading]:
    """Of those keys that have text."""
    return {
        row["key"]: Reading([TextBox(**box) for box in row["boxes"]], row["upright"] and Upright(**row["upright"]))
        for rows in store.scan(np.fromiter(keys, np.uint64), ["key", "boxes", "upright"])
        for row in rows.filter(rows["boxes"].is_valid()).to_pylist()
    }


def results_of(rows: pa.Table) -> dict[int, Result]:
    """A deferred row is no result."""
    rows = rows.filter(rows["deferred_at"].is_null())
    is_withheld = pc.equal(rows["error"], _FORMAT_2_WITHHELD).fill_null(False)
    columns = (
        pc.or_(rows["redacted"].fill_null(False), is_withheld),
        pc.if_else(is_withheld, None, rows["error"]),
        rows["has_sentences"],
        rows["pictures"].fill_null([]),
    )
    return dict(zip(rows["key"].to_pylist(), map(Result, *(each.to_pylist() for each in columns)), strict=True))


def picture_keys(picture: str) -> tuple[int, int]:
    """A picture that was read as a scan need not be read as a figure."""
    return scan_key(picture), figure_key(picture)


def stored_key(results: Results, picture: str) -> int | None:
    return next((key for key in picture_keys(picture) if key in results), None)


def unread_pictures(results: Results, digest: str) -> list[str] | None:
    """None if the file's pictures have not even been listed."""
    listing = results.get(listing_key(digest))
    return None if listing is None else [name for name in listing.pictures if stored_key(results, name) is None]


def file_verdict(results: Results, digest: str) -> bool | None:
    """Whether a file's pictures or attached files hold personal data; None until that is known."""
    if (listing := results.get(listing_key(digest))) is None:
        return None
    keys = [stored_key(results, name) for name in listing.pictures]
    if listing.redacted or any(results[key].redacted for key in keys if key is not None):
        return True
    return None if None in keys else False
