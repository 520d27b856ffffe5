"""A passage of a PDF or a scan as it is printed: one picture of its own ink."""

import threading
from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec
from cachetools import LRUCache
from xxhash import xxh3_128_hexdigest

from kesou.search.originals import Originals
from kesou.search.results import Highlights, StoredPage, StoredRange
from kesou.transforms.reading.formats import PICTURE_TYPES
from kesou.transforms.reading.isolation import call_isolated
from kesou.transforms.reading.printed.planning import Printed, Range
from kesou.transforms.reading.shape import Shape

PRINTED_TYPES = ("pdf", *PICTURE_TYPES)
CACHE_BYTES = 64 << 20  # in memory alone, so that erasing a file leaves no picture of it behind

_DRAWER = "kesou.transforms.reading.printed.drawing:answer"
_cache: LRUCache[str, bytes] = LRUCache(CACHE_BYTES, len)
_lock = threading.Lock()


class Drawing(NamedTuple):
    """A picture that may be shown, and is not drawn until it is asked for."""

    name: str  # a hash of all that shapes it
    plan: bytes
    read: Callable[[], bytes]

    def png(self) -> bytes | None:
        """None if the page cannot be drawn. Raises `UnreadableError` if that crashes or stalls the reader."""
        with _lock:
            picture = _cache.get(self.name)
        if picture is None:
            picture = call_isolated(_DRAWER, msgspec.msgpack.encode((self.read(), self.plan)))
            if 0 < len(picture) < CACHE_BYTES // 8:
                with _lock:
                    _cache[self.name] = picture
        return picture or None


def start_reader() -> None:
    """Have one ready. Starting it takes as long as drawing five pictures."""
    call_isolated(_DRAWER, b"")


def printed(page: StoredPage, ranges: Iterable[StoredRange], shape: Shape | None = None) -> Printed | None:
    """None unless these ranges of the page's text can be cut from a PDF or a scan."""
    if page.filetype not in PRINTED_TYPES:
        return None
    every = (Range(r.start, r.end, r.role, each.number, each.label) for each in page.passages for r in each.ranges)
    by_page = all(each.type == "page" for each in page.passages)
    places = [(part.start, part.end) for part in ranges]
    found = Printed(page.text, shape or Shape(page.text, page.shape), every, places, by_page)
    return found if found.is_drawable else None


def drawing(
    originals: Originals, url: str, passage: Printed, marks: Highlights = (), width: float | None = None
) -> Drawing | None:
    """Raises as `Originals.check_pictures` does. `width` is in ems, and has wider lines broken."""
    plan = passage.plan(marks, width)
    if not (file := originals.for_drawing(url, [(name, each.page) for each in plan.sheets for name in each.pictures])):
        return None
    request = msgspec.msgpack.encode(plan)
    return Drawing(xxh3_128_hexdigest(file[0].encode() + request), request, file[1])
