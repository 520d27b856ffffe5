"""Working off a stage's backlog for as long as a run may: what is left waits for the next run."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path

import numpy as np
import pyarrow as pa

from kesou.flows.batches import missing_keys
from kesou.flows.workers import WORTH_A_WORKER, FanOut
from kesou.storage.errors import DamagedError
from kesou.storage.parts import Parts
from kesou.transforms.stage import RAW, Backlog, Corpus, Need, Stage, Worker

# A job is the unit of progress, and of loss if a run is killed.
NEEDS_A_JOB = 3
# Jobs are handed out this many at a time, so that few are left to return empty when the time is up.
JOBS_A_ROUND = 96


@dataclass(frozen=True)
class BacklogJob:
    """Some needs of one stored file. It stops at the deadline, and returns a draft for the writer to commit."""

    stage: str
    work: Worker
    needs: Sequence[Need]
    raw: Parts
    results: Parts
    deadline: float
    least: int  # needs that it meets even if it is late, so that every run gets somewhere

    @property
    def pages(self) -> int:
        """As many ordinary ones as take as long: two needs are worth starting the workers for."""
        return len(self.needs) * WORTH_A_WORKER // 2

    def __call__(self) -> tuple[Path, int]:
        rows: list[dict[str, object]] = []
        pending = self._rows()
        while len(rows) < self.least or time.time() < self.deadline:
            if (row := next(pending, None)) is None:
                break
            rows.append(row)
        return self.results.draft([pa.Table.from_pylist(rows, self.results.schema)]), len(rows)

    def _rows(self) -> Iterator[dict[str, object]]:
        stored = self.raw.fetch(np.array([self.needs[0].raw_key], np.uint64), ["url", "body"])
        if stored["body"].null_count:
            raise DamagedError(self.raw.folder / "*.parquet")
        yield from self.work(stored, self.needs)


def work_off(
    stage: Stage, backlog: Backlog, corpus: Corpus, fan_out: FanOut, progress: Callable[[str, int, int], None]
) -> tuple[int, int]:
    """How many needs were met, and how many are left."""
    results, minutes = corpus.results[stage.name], backlog.minutes(corpus.inputs)
    wanted = backlog.needs(corpus)
    needs = _unmet(wanted, results)
    if not needs or not minutes:
        return 0, len(needs)
    progress(stage.name, done := 0, len(needs))
    deadline = time.time() + 60 * minutes
    jobs = (
        BacklogJob(stage.name, backlog.work, group, corpus.results[RAW], results, deadline, least=int(number == 0))
        for number, group in enumerate(_groups(needs))
    )
    while (not done or time.time() < deadline) and (some := list(islice(jobs, JOBS_A_ROUND))):
        for draft, count in fan_out(some):
            if count:
                results.commit(draft)
                progress(stage.name, done := done + count, len(needs))
            else:
                draft.unlink()
    return done, len(_unmet(wanted, results))


def _unmet(needs: Sequence[Need], results: Parts) -> list[Need]:
    """The first need of each key that has no result."""
    first: dict[int, Need] = {}
    missing = set(missing_keys(results, np.array([need.key for need in needs], np.uint64)).tolist())
    for need in needs:
        if need.key in missing:
            first.setdefault(need.key, need)
    return list(first.values())


def _groups(needs: Sequence[Need]) -> Iterator[list[Need]]:
    for _, of_file in groupby(needs, attrgetter("raw_key")):
        while group := list(islice(of_file, NEEDS_A_JOB)):
            yield group
