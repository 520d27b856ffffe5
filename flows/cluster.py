"""Running a stage's batches on a Dask cluster that shares the workspace's file system."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.futures import as_completed

from kesou.flows.workers import FanOut, Job
from kesou.messages import Message
from kesou.storage.errors import KesouError


@task(name="batch", task_run_name="{batch.stage} batch {number}", cache_policy=NO_CACHE, persist_result=False)
def run_batch(batch: Job, number: int) -> tuple[Path, int]:
    return batch()


@contextmanager
def dask_workers(address: str) -> Iterator[FanOut]:
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise KesouError(
            Message("build.dask_address needs Kesou's dask extra. Install it, or unset the setting.")
        ) from None

    with DaskTaskRunner(address=address) as runner:
        try:
            runner.client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise KesouError(
                Message("No Dask worker answers at {0} ({1}). Start the cluster.", address, error)
            ) from None

        # The cluster is sent the submitter's context, and a stage's holds the whole build. The flow's is small.
        submit = partial(runner.submit, run_batch)
        context = copy_context()

        def fan_out(batches: Sequence[Job]) -> Iterator[tuple[Path, int]]:
            jobs = [{"batch": batch, "number": number} for number, batch in enumerate(batches, 1)]
            return (future.result() for future in as_completed([context.run(submit, job) for job in jobs]))

        yield fan_out
