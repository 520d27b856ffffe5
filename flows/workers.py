"""Running a stage's batches on this machine's cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from pathlib import Path

import loky

from kesou.flows.lifeline import live_and_die_with
from kesou.flows.page_stages import Batch

FanOut = Callable[[Sequence[Batch]], Iterator[tuple[Path, int]]]

MAX_WORKERS = 8
# Fewer pages than this are done before a worker could have started.
WORTH_A_WORKER = 400
# The cores are shared out by process, so the libraries' own threads would only fight.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class LocalWorkers:
    """Prefect's own process pool would import Prefect in every worker. loky also works from a notebook."""

    def __init__(self, count: int) -> None:
        self._count = count or min(loky.cpu_count(), MAX_WORKERS)
        self._pool: loky.ProcessPoolExecutor | None = None

    def __call__(self, batches: Sequence[Batch]) -> Iterator[tuple[Path, int]]:
        slices = [piece for batch in batches for piece in batch.slices]
        if self._count == 1 or sum(len(piece.rows) for piece in slices) < WORTH_A_WORKER:
            if slices:
                yield Batch(batches[0].stage, slices)()
            return
        try:
            for future in as_completed([self._started().submit(batch) for batch in batches]):
                yield future.result()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
            self._pool = None

    def _started(self) -> Executor:
        if not self._pool:
            self._pool = loky.ProcessPoolExecutor(
                self._count, initializer=live_and_die_with, initargs=(os.getpid(),), env=_ONE_THREAD
            )
        pool: Executor = self._pool
        return pool
