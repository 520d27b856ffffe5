"""Running a stage's batches on this machine's cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import closing, contextmanager
from contextvars import ContextVar
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Protocol

import loky

from kesou.processes import die_with_parent, parent_pipe, spare_pandas, trim_startup
from kesou.storage.workspace import Workspace


class Job(Protocol):
    """Work for another process. It returns a draft, and how much it did."""

    @property
    def stage(self) -> str: ...

    @property
    def pages(self) -> int: ...

    def __call__(self) -> tuple[Path, int]: ...


FanOut = Callable[[Sequence[Job]], Iterator[tuple[Path, int]]]

MAX_WORKERS = 8
# Fewer pages than this are done before a worker could have started.
WORTH_A_WORKER = 400
_ENVIRONMENT = {
    # The cores are shared out by process, so the libraries' own threads would only fight.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Or glibc hands back, and then faults in again, the memory of every page's tree and every batch's arrays.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    # loky would take the dictionaries and models for a leak.
    "LOKY_MAX_MEMORY_LEAK_SIZE": str(2**30),
}


class LocalWorkers:
    """Prefect's own process pool would import Prefect in every worker. loky also works from a notebook."""

    def __init__(self, count: int) -> None:
        self._count = count or min(loky.cpu_count(), MAX_WORKERS)
        self._pool: loky.ProcessPoolExecutor | None = None

    def __call__(self, batches: Sequence[Job]) -> Iterator[tuple[Path, int]]:
        if self._count == 1 or sum(batch.pages for batch in batches) < WORTH_A_WORKER:
            yield from (batch() for batch in batches)
            return
        try:
            for future in as_completed([self._started().submit(_run, batch) for batch in batches]):
                yield future.result()
        except BaseException:
            self.close()
            raise

    def warm_up(self, workspace: Workspace) -> None:
        """Have the workers load their models and readers meanwhile. A fault will show again when there is work."""
        for _ in range(self._count if self._count > 1 else 0):
            self._started().submit(_load_models, workspace)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
            self._pool = None

    def _started(self) -> Executor:
        if not self._pool:
            self._pool = loky.ProcessPoolExecutor(
                self._count, initializer=_start_worker, initargs=(parent_pipe(),), env=_ENVIRONMENT
            )
        pool: Executor = self._pool
        return pool


_enclosing: ContextVar[LocalWorkers | None] = ContextVar("workers", default=None)


@contextmanager
def local_workers(workspace: Workspace) -> Iterator[LocalWorkers]:
    """Nested uses share one pool, so that it can be started before the flow is."""
    with closing(_enclosing.get() or LocalWorkers(workspace.settings.build.workers)) as workers:
        token = _enclosing.set(workers)
        try:
            yield workers
        finally:
            _enclosing.reset(token)


def _start_worker(parent: Connection) -> None:
    die_with_parent(parent)
    trim_startup()
    spare_pandas()


_last_stage = ""


def _run(job: Job) -> tuple[Path, int]:
    """In a worker. The readers and the recogniser that one stage started must not hold their memory in the next."""
    import pyarrow as pa

    from kesou.transforms.reading.isolation import stop_children

    global _last_stage
    if job.stage != _last_stage:
        stop_children()
        pa.default_memory_pool().release_unused()
        _last_stage = job.stage
    return job()


def _load_models(workspace: Workspace) -> None:
    from kesou.flows.plan import plan_build, read_inputs
    from kesou.flows.stages import STAGES
    from kesou.transforms.reading.extract import start_reader

    global _last_stage
    plan_build(workspace, read_inputs(workspace)).load_models()
    start_reader()
    _last_stage = STAGES[0].name  # which is to find the reader running
