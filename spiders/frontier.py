"""Every address that the crawler knows, and the links between them, in arrays: a million take a few hundred MB."""

import itertools
import sys
import time
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from kesou.spiders.traps import shape_of
from kesou.storage.frontier import frontier_parts
from kesou.storage.schemas import JOURNAL
from kesou.storage.workspace import Workspace
from kesou.transforms.urls import site_of

Numbers = NDArray[np.int32]
Scores = NDArray[np.float32]

WAITING, FETCHED, REFUSED, BUSY = range(4)
STATE_NAMES = ("waiting", "fetched", "refused", "waiting")
LINK_WORDS = 10
FAR = 30_000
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
    "pin": (np.float32, np.nan),  # a priority for this run that overrides the strategy's
    "depth": (np.int16, FAR),
    "inlinks": (np.int32, 0),
    "parent_number": (np.int32, -1),
    "forwards_to": (np.int32, -1),
    "relevance": (np.float32, np.nan),
    "hub": (np.float32, 0),  # from 0 to 1, by the last build's HITS
    "detour": (np.float32, FAR),  # the fewest off-topic pages in a row that lead here
    "likeness": (np.float32, 0),  # of its best anchor to the topic
    "mentions": (np.float32, 0),  # the links to it that stand in running text
    "context": (np.float32, 0),  # the sum of the scores of the text around those
    "words": ((np.int32, LINK_WORDS), 0),  # of its anchors and address, hashed; 0 is none
}
_NUMERIC = [name for name in _COLUMNS if name in JOURNAL.names and name not in ("state", "words")]


class Frontier:
    """An address is known by its number, which never changes. `frontier["depth"]` is a column of them all."""

    def __init__(self) -> None:
        self.urls: list[str] = []
        self.anchors: list[bytes] = []  # in UTF-8, which takes half the room
        self.numbers: dict[str, int] = {}
        self.reasons: dict[int, str] = {}
        self.links: dict[int, Numbers] = {}
        self.sites: list[str] = []
        self._site_numbers: dict[str, int] = {}
        self._columns = {name: np.zeros(0, kind) for name, (kind, _) in _COLUMNS.items()}

    def __len__(self) -> int:
        return len(self.urls)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: len(self.urls)]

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

    def in_state(self, state: int) -> Numbers:
        return np.flatnonzero(self["state"] == state).astype(np.int32)

    @classmethod
    def load(cls, workspace: Workspace) -> "Frontier":
        frontier = cls()
        for batch in _journal(workspace):
            frontier._replay(batch)
        frontier["is_changed"][:] = False
        return frontier

    def take_changes(self) -> pa.Table:
        """The journal's rows for what has changed since the last call."""
        changed = np.flatnonzero(self["is_changed"])
        self["is_changed"][changed] = False
        return self._rows(changed)

    def save(self, workspace: Workspace) -> None:
        """Replace the journal with one part, so that a year of nights leaves one file."""
        parts, numbers = frontier_parts(workspace), np.arange(len(self))
        tables = (self._rows(numbers[n : n + _SAVED_AT_ONCE]) for n in range(0, len(self), _SAVED_AT_ONCE))
        whole = parts.commit(parts.draft(tables), replacing=parts.files())
        with workspace.without_readers() as alone:
            for file in set(parts.folder.glob("*.parquet")) - {whole} if alone else ():
                file.unlink()

    def _reserve(self, size: int) -> None:
        if size > len(self._columns["state"]):
            for name, (kind, blank) in _COLUMNS.items():
                column, spare = self._columns[name], np.zeros(size * 9 // 8 + 1024 - len(self._columns[name]), kind)
                spare[:] = blank
                self._columns[name] = np.concatenate([column, spare])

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
            "parent": [self.urls[parent] if parent >= 0 else None for parent in columns["parent_number"].tolist()],
            "anchor": [self.anchors[number] for number in listed],
            "relevance": pa.array(columns["relevance"], mask=np.isnan(columns["relevance"])),
            "number": numbers,
            "words": _lists(self["words"][numbers].ravel(), [LINK_WORDS] * len(listed)),
            "links": _lists(np.concatenate([_NO_LINKS, *links]), list(map(len, links))),
            "written": np.full(len(listed), time.time_ns()),
        }
        return pa.table({name: rows[name] for name in JOURNAL.names}).cast(JOURNAL)

    def _replay(self, batch: pa.RecordBatch) -> None:
        numbers = batch["number"].to_numpy()
        self._reserve(int(numbers.max()) + 1)
        # A part is in order of number, so its new addresses are its last rows.
        new = batch.slice(int(np.searchsorted(numbers, known := len(self))))
        self.urls += new["url"].to_pylist()
        self.anchors += new["anchor"].cast(pa.binary()).to_pylist()
        self.numbers.update(zip(self.urls[known:], itertools.count(known)))
        self["site_number"][known:] = list(map(self._site_number, new["site"].to_pylist()))
        for number, reason in zip(numbers.tolist(), batch["reason"].to_pylist(), strict=True):
            if reason:
                self.reasons[number] = sys.intern(reason)
            elif number < known:
                self.reasons.pop(number, None)
        for name in _NUMERIC:
            self[name][numbers] = batch[name].to_numpy(zero_copy_only=False)
        self["state"][numbers] = list(map(STATE_NAMES.index, batch["state"].to_pylist()))
        self["was_fetched"][numbers] = self["state"][numbers] == FETCHED
        self["words"][numbers] = batch["words"].flatten().to_numpy().reshape(-1, LINK_WORDS)
        targets, starts = batch["links"].values.to_numpy().copy(), batch["links"].offsets.to_numpy()
        for row in np.flatnonzero(np.diff(starts)).tolist():
            self.links[int(numbers[row])] = targets[starts[row] : starts[row + 1]]


_NO_LINKS = np.zeros(0, np.int32)


def _form_of(anchor: str) -> int:
    """A class of link texts by their look: page numbers, menu items, headlines, common nouns, names."""
    if anchor.isascii():
        look = 1 if anchor.islower() else 2 if anchor[1:].islower() else 3
        return 0 if anchor.lower() == anchor.upper() else 2 * look + (" " in anchor)
    return 8 + min(len(anchor) // 5, 3)


def _lists(values: Numbers, lengths: list[int]) -> pa.ListArray:
    return pa.ListArray.from_arrays(np.cumsum([0, *lengths], dtype=np.int32), values)


def _journal(workspace: Workspace) -> Iterator[pa.RecordBatch]:
    for file in frontier_parts(workspace).files():
        with pq.ParquetFile(file) as part:
            yield from part.iter_batches(_SAVED_AT_ONCE, use_threads=False)
