"""Running the spider in a child process, which stops when its standard input closes: it cannot outlive its parent."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress

import msgspec

from kesou.inputs.seeds import read_seeds, seed_address
from kesou.inputs.training_set import TrainingSet
from kesou.settings import Settings
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace
from kesou.transforms.urls import normalise_url

# Left alone, the allocators keep the buffers of every part that was written, and NumPy starts a thread a core.
_FRUGAL = {"ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_MMAP_THRESHOLD_": "1048576", "OMP_NUM_THREADS": "1"}


class CrawlProgress(msgspec.Struct):
    fetched: int = 0  # pages asked for; robots.txt, sitemaps, redirect hops and second tries are not counted
    stored: int = 0  # those with a new body
    unchanged: int = 0
    failed: int = 0
    on_topic: int = 0
    queued: int = 0
    stopped_by: str | None = None
    # Why the run as a whole failed.
    error: str | None = None


class Job(msgspec.Struct):
    """What the child is told."""

    root: str
    settings: Settings
    training_set: TrainingSet
    seeds: list[str]
    run: str
    refresh: bool


def crawl(
    workspace: Workspace,
    training_set: TrainingSet,
    urls: Iterable[str] = (),
    *,
    run: str,
    refresh: bool = False,
    on_progress: Callable[[CrawlProgress], None] | None = None,
) -> CrawlProgress:
    """Crawl from the workspace's seeds and `urls`. The caller holds the writer's lock."""
    job = Job(str(workspace.root), workspace.settings, training_set, _seeds(workspace, urls), run, refresh)
    progress = CrawlProgress()
    # -P keeps a workspace's own files, should it be the current folder, from being imported.
    command = [sys.executable, "-P", "-m", "kesou.spiders.child"]
    environment = _FRUGAL | dict(os.environ)
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=environment) as child,
    ):
        assert child.stdin and child.stdout
        try:
            with suppress(BrokenPipeError):
                child.stdin.write(msgspec.json.encode(job) + b"\n")
                child.stdin.flush()
            for line in child.stdout:
                progress = msgspec.json.decode(line, type=CrawlProgress)
                if on_progress:
                    on_progress(progress)
        finally:
            # On Ctrl-C or a cancellation this asks the spider to save its work, and waits until it has.
            with suppress(BrokenPipeError):
                child.stdin.close()
            child.wait()
        log.seek(0)
        last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
    if progress.error:
        raise KesouError(progress.error)
    if not progress.stopped_by:
        cause = last_words or f"exit status {child.returncode}"
        raise KesouError(f"The spider died ({cause}). What it stored is kept: run again to carry on.")
    return progress


def _seeds(workspace: Workspace, urls: Iterable[str]) -> list[str]:
    seeds = []
    for address in [*map(seed_address, urls), *read_seeds(workspace)]:
        if not (seed := normalise_url(address)):
            raise KesouError(f"The seed {address} is not a valid web address. Mend or remove it.")
        seeds.append(seed)
    if not seeds:
        raise KesouError(f"There are no seeds. Put addresses in {workspace.root / 'seeds.txt'}, or: kesou run URL")
    return list(dict.fromkeys(seeds))
