"""A passage of a PDF or a scan as it is printed: one picture of its own ink."""

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import msgspec
from cachetools import LRUCache
from xxhash import xxh3_128_hexdigest

from kesou.search.originals import Originals
from kesou.search.results import StoredPage, StoredRange
from kesou.transforms.reading.formats import PICTURE_TYPES
from kesou.transforms.reading.isolation import call_isolated
from kesou.transforms.reading.printed.model import Plan, Slice
from kesou.transforms.reading.printed.planning import Printed, Range
from kesou.transforms.reading.shape import Shape

PRINTED_TYPES = ("pdf", *PICTURE_TYPES)
READERS = 2  # processes that draw at once
CACHE_BYTES = 64 << 20  # in memory alone, so that erasing a file leaves no picture of it behind

_DRAWER = "kesou.transforms.reading.printed.drawing:answer"
_cache: LRUCache[str, bytes] = LRUCache(CACHE_BYTES, len)
_lock = threading.Lock()


class Drawing(NamedTuple):
    """A picture that may be shown, and is not drawn until it is asked for."""

    file: str  # a name for its file's bytes
    plan: bytes
    read: Callable[[], bytes]

    @property
    def name(self) -> str:
        """A hash of all that shapes it."""
        return xxh3_128_hexdigest(self.file.encode() + self.plan)

    def png(self) -> bytes | None:
        """None if the page cannot be drawn. Raises `UnreadableError` if that crashes or stalls the reader."""
        with _lock:
            picture = _cache.get(self.name)
        if picture is None and (drawn := draw_all([self])[0]):
            picture = drawn[0].png
            if len(picture) < CACHE_BYTES // 8:
                with _lock:
                    _cache[self.name] = picture
        return picture


def draw_all(drawings: Sequence[Drawing]) -> list[list[Slice]]:
    """Pictures of one file, which is read and opened once. Raises as `Drawing.png` does."""
    request = drawings[0].read() if drawings else b"", [msgspec.Raw(each.plan) for each in drawings]
    return msgspec.msgpack.decode(call_isolated(_DRAWER, msgspec.msgpack.encode(request)), type=list[list[Slice]])


def start_reader() -> None:
    """Have one ready. Starting it takes as long as drawing five pictures."""
    draw_all([])


def printed(page: StoredPage, ranges: Iterable[StoredRange], shape: Shape | None = None) -> Printed | None:
    """None unless these ranges of the page's text can be cut from a PDF or a scan."""
    if page.filetype not in PRINTED_TYPES:
        return None
    every = (Range(r.start, r.end, r.role, each.number, each.label) for each in page.passages for r in each.ranges)
    by_page = all(each.type == "page" for each in page.passages)
    places = [(part.start, part.end) for part in ranges]
    found = Printed(page.text, shape or Shape(page.text, page.shape), every, places, by_page)
    return found if found.is_drawable else None


def drawing(originals: Originals, url: str, plan: Plan) -> Drawing | None:
    """Raises as `Originals.check_pictures` does."""
    file = originals.for_drawing(url, plan.pictures)
    return file and Drawing(file[0], msgspec.msgpack.encode(plan), file[1])
