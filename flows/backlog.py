"""Working off a stage's backlog for as long as a run may: what is left waits for the next run."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path

import numpy as np
import pyarrow as pa

from kesou.batching import batched_by_size
from kesou.flows.batches import missing_keys
from kesou.flows.workers import WORTH_A_WORKER, FanOut
from kesou.storage.errors import DamagedError
from kesou.storage.parts import Parts
from kesou.transforms.stage import RAW, Backlog, Corpus, Stage, Task, Worker

# A job is the unit of progress, and of loss if a run is killed.
SECONDS_A_JOB = 10
# Less work than this is done before the workers could have started.
SECONDS_WORTH_A_WORKER = 6
# Jobs are handed out this many at a time, so that few are left to return empty when the time is up.
JOBS_A_ROUND = 96


@dataclass(frozen=True)
class BacklogJob:
    """Some tasks. It stops at the deadline, and returns a draft for the writer to commit."""

    stage: str
    work: Worker
    tasks: Sequence[Task]
    raw: Parts
    results: Parts
    deadline: float
    least: int  # tasks that it does even if it is late, so that every run gets somewhere

    @property
    def pages(self) -> int:
        """As many ordinary ones as take as long."""
        return round(sum(task.seconds for task in self.tasks) / SECONDS_WORTH_A_WORKER * WORTH_A_WORKER)

    def __call__(self) -> tuple[Path, int]:
        rows: list[dict[str, object]] = []
        pending = self._rows()
        while len(rows) < self.least or time.time() < self.deadline:
            if (row := next(pending, None)) is None:
                break
            rows.append(row)
        return self.results.draft([pa.Table.from_pylist(rows, self.results.schema)]), len(rows)

    def _rows(self) -> Iterator[dict[str, object]]:
        for raw_key, tasks in groupby(self.tasks, attrgetter("raw_key")):
            stored = self.raw.fetch(np.array([raw_key], np.uint64), ["url", "body"])
            if stored["body"].null_count:
                raise DamagedError(self.raw.folder / "*.parquet")
            yield from self.work(stored, list(tasks))


def work_off(
    stage: Stage, backlog: Backlog, corpus: Corpus, fan_out: FanOut, progress: Callable[[str, int, int], None]
) -> tuple[int, int]:
    """How many tasks were done, and how many are left."""
    results, minutes = corpus.results[stage.name], backlog.minutes(corpus.inputs)
    deadline, done, tried = time.time() + 60 * minutes, 0, set[int]()

    def has_time() -> bool:
        return time.time() < deadline or bool(minutes and not done)

    left = _undone(backlog.tasks(corpus), results)
    while has_time() and (tasks := [task for task in left if task.key not in tried]):
        tried.update(task.key for task in tasks)
        progress(stage.name, done, len(tried))
        jobs = (
            BacklogJob(stage.name, backlog.work, group, corpus.results[RAW], results, deadline, int(not number + done))
            for number, group in enumerate(batched_by_size(tasks, attrgetter("seconds"), SECONDS_A_JOB))
        )
        while has_time() and (some := list(islice(jobs, JOBS_A_ROUND))):
            for draft, count in fan_out(some):
                if count:
                    results.commit(draft)
                    progress(stage.name, done := done + count, len(tried))
                else:
                    draft.unlink()
        left = _undone(backlog.tasks(corpus), results)
    return done, len(left)


def _undone(tasks: Sequence[Task], results: Parts) -> list[Task]:
    """The first task of each key that has no result."""
    first: dict[int, Task] = {}
    missing = set(missing_keys(results, np.array([task.key for task in tasks], np.uint64)).tolist())
    for task in tasks:
        if task.key in missing:
            first.setdefault(task.key, task)
    return list(first.values())
