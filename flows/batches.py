"""A stage's per-batch function as jobs for workers. Results are stored by key, so no page is worked on twice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kesou.batching import batched_by_size
from kesou.storage.parts import Keys, Parts, Slice, is_among

LEAST_BATCH_BYTES, BATCH_BYTES = 32 << 10, 32 << 20
# A paper is the work of many web pages, though not of as many as its pictures' bytes suggest.
PAGE_BYTES, PAGES_A_FILE = 32 << 10, 20
# Several batches for each worker, so that none is left working alone at the end.
LEAST_BATCHES = 24
# A deferred page is tried again in the next builds, and then only now and then, as each try may take its whole limit.
PROMPT_TRIES, RETRY_INTERVAL = 3, timedelta(days=7)


@dataclass(frozen=True)
class Work:
    """A stage's function, with all that another process needs to run it."""

    stage: str
    transform: Callable[..., pa.Table]
    settings: tuple[Any, ...]
    reads: Sequence[str] | None
    source: Parts
    results: Parts

    def __call__(self, rows: pa.Table) -> pa.Table:
        return self.transform(rows, *self.settings)

    def missing(self, keys: Keys) -> Keys:
        return missing_keys(self.results, keys)

    def due(self, keys: Keys) -> Keys:
        return due_keys(_tries(self.results), keys)

    def keyed(self, catalog: pa.Table) -> pa.Table:
        """The catalog with the keys of the results."""
        return catalog

    def batches(self, keys: Keys) -> list["Batch"]:
        """Longest first, which evens out the workers. Many small pages take longer than a few of the same bytes."""
        slices = sorted(self.source.locate(keys), key=lambda piece: -piece.weight - PAGE_BYTES * len(piece.rows))
        budget = min(max(sum(piece.weight for piece in slices) // LEAST_BATCHES, LEAST_BATCH_BYTES), BATCH_BYTES)
        return [Batch(self, group) for group in batched_by_size(slices, lambda piece: piece.weight, budget)]


@dataclass(frozen=True)
class Batch:
    """A job for a worker. It returns a draft for the writer to commit, so a lost or repeated job does no harm."""

    work: Work
    slices: Sequence[Slice]

    @property
    def stage(self) -> str:
        return self.work.stage

    @property
    def pages(self) -> int:
        """As many ordinary ones as take as long."""
        by_size = sum(piece.weight for piece in self.slices) // PAGE_BYTES
        return min(max(by_size, self._rows), PAGES_A_FILE * self._rows)

    @property
    def _rows(self) -> int:
        return sum(len(piece.rows) for piece in self.slices)

    def __call__(self) -> tuple[Path, int]:
        return self.work.results.draft(self.work(piece.read(self.work.reads)) for piece in self.slices), self._rows


def missing_keys(results: Parts, keys: Keys) -> Keys:
    """The keys that have no result yet, or a deferred one that is due."""
    return np.union1d(keys[~is_among(keys, results.keys())], due_keys(_tries(results), keys))


def _tries(results: Parts) -> pa.Table | None:
    return results.read(["key", "deferred_at"]) if "deferred_at" in results.schema.names else None


def due_keys(rows: pa.Table | None, keys: Keys) -> Keys:
    """`rows` have the `key` and `deferred_at` of each try."""
    if rows is None or not (deferred := rows["deferred_at"].is_valid().to_numpy()).any():
        return keys[:0]
    tries = rows.filter(deferred).group_by("key").aggregate([("deferred_at", "count"), ("deferred_at", "max")])
    long_ago = datetime.now(UTC) - RETRY_INTERVAL
    due = [
        row["key"]
        for row in tries.to_pylist()
        if row["deferred_at_count"] < PROMPT_TRIES or row["deferred_at_max"] < long_ago
    ]
    return np.setdiff1d(np.intersect1d(np.array(due, np.uint64), keys), rows["key"].to_numpy()[~deferred])
