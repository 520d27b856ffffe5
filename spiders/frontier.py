"""Every address that the crawler knows, and the links between them, in arrays: a million take a few hundred MB."""

import heapq
import itertools
import sys
import time
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike, NDArray

from kesou.spiders.scope import shape_of
from kesou.storage.frontier import frontier_parts, replace_journal
from kesou.storage.schemas import JOURNAL
from kesou.storage.workspace import Workspace
from kesou.transforms.urls import site_of

Numbers = NDArray[np.int32]
Scores = NDArray[np.float32]

WAITING, FETCHED, REFUSED, BUSY = range(4)
STATE_NAMES = ("waiting", "fetched", "refused", "waiting")
LINK_WORDS = 10
CONTEXT_WORDS = 48
FAR = 30_000  # the depth of an address that no link leads to
SHAPES = 1 << 16
_SAVED_AT_ONCE = 50_000

# Each column's type, and its value for a new address.
_COLUMNS: dict[str, tuple[Any, float]] = {
    "state": (np.int8, WAITING),
    "was_fetched": (np.bool_, False),
    "is_changed": (np.bool_, True),  # since the journal was last written
    "site_number": (np.int32, 0),
    "shape_number": (np.int32, 0),  # a hash of its template
    "form_number": (np.int8, 0),  # the look of its first anchor
    "priority": (np.float32, 0),
    "pin": (np.float32, np.nan),  # a fixed priority for this run, in place of the strategy's
    "depth": (np.int16, FAR),
    "inlinks": (np.int32, 0),
    "parent_number": (np.int32, -1),
    "forwards_to": (np.int32, -1),
    "relevance": (np.float32, np.nan),
    "hub": (np.float32, 0),  # from 0 to 1, by the last build's HITS
    "detour": (np.float32, FAR),  # the fewest off-topic pages in a row that lead here
    "likeness": (np.float32, 0),  # the highest similarity of any of its anchors to the topic
    "mentions": (np.float32, 0),  # the links to it that stand in running text
    "context": (np.float32, 0),  # the sum of the scores of the text around those
    "is_attachment": (np.bool_, False),  # whether a page offers it as a file
    "words": ((np.int32, LINK_WORDS), 0),  # of its anchors and address, hashed; 0 is none
    "context_words": ((np.uint16, CONTEXT_WORDS), 0),  # the latest from around its anchors, hashed; 0 is none
}
_WORDS = {"words": LINK_WORDS, "context_words": CONTEXT_WORDS}
_NUMERIC = [name for name in _COLUMNS if name in JOURNAL.names and name not in ("state", *_WORDS)]
_NO_LINKS = np.zeros(0, np.int32)
# The negated priority, the address's number, and whether the site's next sorted address follows it into the heap.
_Entry = tuple[float, int, bool]


class Unreached(NamedTuple):
    """What a fetched page still lacks."""

    type: str  # browser or pager
    reason: str


class Frontier:
    """An address is known by its number, which never changes. `frontier["depth"]` is a read-only column."""

    def __init__(self) -> None:
        self.urls: list[str] = []
        self.anchors: list[bytes] = []  # in UTF-8, which takes half the room
        self.numbers: dict[str, int] = {}
        self.reasons: dict[int, str] = {}
        self.unreached: dict[int, Unreached] = {}
        self.links: dict[int, Numbers] = {}
        self.sites: list[str] = []
        self._site_numbers: dict[str, int] = {}
        self._columns = {name: np.zeros(0, kind) for name, (kind, _) in _COLUMNS.items()}
        self._read_only = dict(self._columns)

    def __len__(self) -> int:
        return len(self.urls)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._read_only[column][: len(self.urls)]

    def add(self, url: str, parent: int = -1, anchor: str = "") -> int:
        """The address's number; a new one if it was not known."""
        if (number := self.numbers.get(url)) is None:
            number = len(self.urls)
            self._reserve(number + 1)
            self.numbers[url] = number
            self.urls.append(url)
            self.anchors.append(anchor.encode(errors="replace"))
            self._columns["site_number"][number] = self._site_number(site_of(url))
            self._columns["shape_number"][number] = zlib.crc32(shape_of(url).encode()) % SHAPES
            self._columns["form_number"][number] = _form_of(anchor)
            self._columns["parent_number"][number] = parent
        return number

    def set_state(self, number: int, state: int, reason: str | None = None) -> None:
        self._columns["state"][number] = state
        self._columns["is_changed"][number] = True
        if state == FETCHED:
            self._columns["was_fetched"][number] = True
        if reason:
            self.reasons[number] = reason
        else:
            self.reasons.pop(number, None)

    def pin(self, number: int, priority: float) -> None:
        """Queue an address, even one that was fetched before, at a fixed priority."""
        self.set_state(number, WAITING)
        self._columns["pin"][number] = priority

    def unpin_all(self) -> None:
        self._columns["pin"][:] = np.nan

    def forget_fetch(self, number: int) -> None:
        self._columns["was_fetched"][number] = False
        self.set_state(number, WAITING)

    def set_priorities(self, numbers: Numbers, priorities: ArrayLike) -> None:
        """A pinned address keeps its pin."""
        pins = self._columns["pin"][numbers]
        self._columns["priority"][numbers] = np.where(np.isnan(pins), priorities, pins)

    def set_relevance(self, numbers: Numbers | int, relevance: ArrayLike) -> None:
        self._columns["relevance"][numbers] = relevance

    def set_hubs(self, numbers: Numbers, hubs: ArrayLike) -> None:
        self._columns["hub"][numbers] = hubs

    def set_redirect(self, number: int, target: int) -> None:
        self._columns["forwards_to"][number] = target

    def set_links(self, number: int, targets: Numbers) -> None:
        self.links[number], self._columns["forwards_to"][number] = targets, -1

    def mark_attachment(self, number: int) -> None:
        self._columns["is_attachment"][number] = self._columns["is_changed"][number] = True

    def set_unreached(self, number: int, note: Unreached | None) -> None:
        self._columns["is_changed"][number] = True
        if note:
            self.unreached[number] = note
        else:
            self.unreached.pop(number, None)

    def set_inlinks(self, counts: ArrayLike) -> None:
        self._columns["inlinks"][: len(self)] = counts

    def reach(self, numbers: Numbers, depth: int, detour: float) -> NDArray[np.bool_]:
        """Count one more link to each address. Returns, for each, whether this is the shortest way so far."""
        depths, detours = self._columns["depth"], self._columns["detour"]
        is_nearer: NDArray[np.bool_] = (depths[numbers] > depth) | (detours[numbers] > detour)
        nearer = numbers[is_nearer]
        depths[nearer], detours[nearer] = np.minimum(depths[nearer], depth), np.minimum(detours[nearer], detour)
        self._columns["is_changed"][nearer] = True
        self._columns["inlinks"][numbers] += 1
        return is_nearer

    def clear_detours(self, numbers: Numbers | slice = slice(None)) -> None:
        self._columns["detour"][: len(self)][numbers] = 0

    def demote_seeds(self) -> None:
        self._columns["depth"][self._columns["depth"] == 0] = 1

    def add_anchors(self, numbers: Numbers, words: ArrayLike, similarities: ArrayLike) -> None:
        self._columns["words"][numbers] = words
        self._columns["likeness"][numbers] = np.maximum(self._columns["likeness"][numbers], similarities)
        self._columns["is_changed"][numbers] = True

    def add_context(self, number: int, words: list[int], similarity: float) -> None:
        """Note a link that stands in running text."""
        self._columns["context"][number] += similarity
        self._columns["mentions"][number] += 1
        row = self._columns["context_words"][number]
        row[:] = [*words, *row.tolist()][:CONTEXT_WORDS]

    def has_site(self, site: str) -> bool:
        return site in self._site_numbers

    def in_state(self, state: int) -> Numbers:
        return np.flatnonzero(self["state"] == state).astype(np.int32)

    @classmethod
    def load(cls, workspace: Workspace) -> "Frontier":
        frontier = cls()
        for file in frontier_parts(workspace).files():
            with pq.ParquetFile(file) as part:
                for batch in part.iter_batches(_SAVED_AT_ONCE, use_threads=False):
                    frontier._replay(batch)
        return frontier

    def take_changes(self) -> pa.Table:
        """The journal's rows for what has changed since the last call."""
        changed = np.flatnonzero(self["is_changed"])
        self._columns["is_changed"][changed] = False
        return self._rows(changed)

    def save(self, workspace: Workspace) -> None:
        batches = np.split(np.arange(len(self)), range(_SAVED_AT_ONCE, len(self), _SAVED_AT_ONCE))
        replace_journal(workspace, map(self._rows, batches))

    def _reserve(self, size: int) -> None:
        if size > len(self._columns["state"]):
            for name, (kind, blank) in _COLUMNS.items():
                column, spare = self._columns[name], np.zeros(size * 9 // 8 + 1024 - len(self._columns[name]), kind)
                spare[:] = blank
                self._columns[name] = np.concatenate([column, spare])
                self._read_only[name] = self._columns[name].view()
                self._read_only[name].flags.writeable = False

    def _site_number(self, site: str) -> int:
        if site not in self._site_numbers:
            self._site_numbers[site] = len(self.sites)
            self.sites.append(site)
        return self._site_numbers[site]

    def _rows(self, numbers: NDArray[np.intp]) -> pa.Table:
        listed = numbers.tolist()
        columns = {name: self[name][numbers] for name in _NUMERIC}
        # A page that waits for a revisit has been fetched all the same.
        states = self["state"][numbers]
        states = np.where(self["was_fetched"][numbers] & (states != REFUSED), FETCHED, states)
        links = [self.links.get(number, _NO_LINKS) for number in listed]
        rows = columns | {
            "url": [self.urls[number] for number in listed],
            "site": [self.sites[site] for site in self["site_number"][numbers].tolist()],
            "state": [STATE_NAMES[state] for state in states.tolist()],
            "reason": list(map(self.reasons.get, listed)),
            "unreached": [note and ": ".join(note) for note in map(self.unreached.get, listed)],
            "parent": [self.urls[parent] if parent >= 0 else None for parent in columns["parent_number"].tolist()],
            "anchor": [self.anchors[number] for number in listed],
            "relevance": pa.array(columns["relevance"], mask=np.isnan(columns["relevance"])),
            "number": numbers,
            **{name: _lists(self[name][numbers].ravel(), [size] * len(listed)) for name, size in _WORDS.items()},
            "links": _lists(np.concatenate([_NO_LINKS, *links]), list(map(len, links))),
            "written": np.full(len(listed), time.time_ns()),
        }
        return pa.table({name: rows[name] for name in JOURNAL.names}).cast(JOURNAL)

    def _replay(self, batch: pa.RecordBatch) -> None:
        numbers, names = batch["number"].to_numpy(), set(batch.schema.names)
        self._reserve(int(numbers.max()) + 1)
        # A part is in order of number, so its new addresses are its last rows.
        new = batch.slice(int(np.searchsorted(numbers, known := len(self))))
        self.urls += new["url"].to_pylist()
        self.anchors += new["anchor"].cast(pa.binary()).to_pylist()
        self.numbers.update(zip(self.urls[known:], itertools.count(known)))
        self._columns["site_number"][known : len(self)] = list(map(self._site_number, new["site"].to_pylist()))
        for number, reason in zip(numbers.tolist(), batch["reason"].to_pylist(), strict=True):
            if reason:
                self.reasons[number] = sys.intern(reason)
            elif number < known:
                self.reasons.pop(number, None)
        # A part may lack the columns that were added after it was written.
        for number, note in (
            zip(numbers.tolist(), batch["unreached"].to_pylist(), strict=True) if "unreached" in names else ()
        ):
            if note:
                self.unreached[number] = Unreached(*note.split(": ", 1))
            elif number < known:
                self.unreached.pop(number, None)
        for name in names.intersection(_NUMERIC):
            self._columns[name][numbers] = batch[name].to_numpy(zero_copy_only=False)
        self._columns["state"][numbers] = list(map(STATE_NAMES.index, batch["state"].to_pylist()))
        self._columns["was_fetched"][numbers] = self["state"][numbers] == FETCHED
        self._columns["is_changed"][numbers] = False
        for name in names.intersection(_WORDS):
            self._columns[name][numbers] = batch[name].flatten().to_numpy().reshape(-1, _WORDS[name])
        targets, starts = batch["links"].values.to_numpy().copy(), batch["links"].offsets.to_numpy()
        for row in np.flatnonzero(np.diff(starts)).tolist():
            self.links[int(numbers[row])] = targets[starts[row] : starts[row + 1]]


class Queues:
    """The waiting addresses of each site, best first: a sorted array from the last full ranking, and a heap."""

    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self._sorted: dict[int, Iterator[tuple[np.float32, np.int32]]] = {}
        self._heaps: dict[int, list[_Entry]] = {}
        self._heads: dict[int, _Entry] = {}
        self._unsettled: set[int] = set()

    def rebuild(self, waiting: Numbers) -> None:
        sites, keys = self._frontier["site_number"][waiting], -self._frontier["priority"][waiting]
        order = np.lexsort((keys, sites))
        present, starts = np.unique(sites[order], return_index=True)
        runs = map(zip, np.split(keys[order], starts)[1:], np.split(waiting[order], starts)[1:])
        self._sorted = dict(zip(present.tolist(), runs, strict=True))
        self._heaps = {site: [] for site in self._sorted}
        self._heads, self._unsettled = {}, set(self._sorted)
        for site in self._sorted:
            self._advance(site)

    def push(self, numbers: Numbers) -> None:
        """Queue addresses that are new, or whose priority has changed."""
        sites, priorities = (self._frontier[name][numbers].tolist() for name in ("site_number", "priority"))
        for number, site, priority in zip(numbers.tolist(), sites, priorities, strict=True):
            heapq.heappush(self._heaps.setdefault(site, []), (-priority, number, False))
        self._unsettled.update(sites)

    def discard(self, number: int) -> None:
        """Call this when an address stops waiting."""
        self._unsettled.add(int(self._frontier["site_number"][number]))

    def heads(self) -> list[int]:
        """Each site's best address, the best of all first."""
        state, priority = self._frontier["state"], self._frontier["priority"]
        for site in self._unsettled:
            heap = self._heaps.get(site)
            while heap and (state[heap[0][1]] != WAITING or priority[heap[0][1]] != -heap[0][0]):
                if heapq.heappop(heap)[2]:
                    self._advance(site)
            if heap:
                self._heads[site] = heap[0]
            else:
                self._heads.pop(site, None)
        self._unsettled.clear()
        return [number for _, number, _ in sorted(self._heads.values())]

    def _advance(self, site: int) -> None:
        if entry := next(self._sorted[site], None):
            heapq.heappush(self._heaps[site], (float(entry[0]), int(entry[1]), True))


def _form_of(anchor: str) -> int:
    """A class of link texts by their length: page numbers and arrows, menu items, and ever longer headlines."""
    if not any(map(str.isalpha, anchor)):
        return 0
    # Bytes make the lengths of Chinese and of English comparable.
    return 8 + min(len(anchor.encode(errors="replace")) // 15, 3)


def _lists(values: Numbers, lengths: list[int]) -> pa.ListArray:
    return pa.ListArray.from_arrays(np.cumsum([0, *lengths], dtype=np.int32), values)
