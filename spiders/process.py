"""Running the spider in a child process, since Scrapy needs an event loop and signals of its own."""

import os
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from subprocess import PIPE

import msgspec

from kesou.crawl_policy.page_states import troubles
from kesou.inputs.seeds import read_seeds, seed_address
from kesou.inputs.training_set import TrainingSet
from kesou.messages import Message, as_plain_text
from kesou.processes import start_child
from kesou.settings import Settings
from kesou.storage.errors import KesouError
from kesou.storage.sites import next_step
from kesou.storage.troubles import save_troubles
from kesou.storage.url_patterns import site_of
from kesou.storage.wordings import worded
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
    drawn: int = 0  # pages opened in the browser, whether or not that paid
    queued: int = 0  # links that wait for their first fetch
    expected: int = 0  # what `fetched` will come to if no more links are found
    stopped_by: str | None = None
    # Why the run as a whole failed.
    error: str | None = None
    unfetched: tuple[str, str] | None = None  # a seed and its reason, if nothing at all could be fetched


class DocumentStore(msgspec.Struct):
    """Where the extract stage keeps its results. What the spider has read goes there, and is not read again."""

    folder: str
    readers: dict[str, str]


class Job(msgspec.Struct):
    """What the child is told."""

    root: str
    settings: Settings
    training_set: TrainingSet
    seeds: list[str]
    run: str
    refresh: bool
    documents: DocumentStore | None = None


def crawl(
    workspace: Workspace,
    training_set: TrainingSet,
    urls: Iterable[str] = (),
    *,
    run: str,
    refresh: bool = False,
    documents: DocumentStore | None = None,
    on_progress: Callable[[CrawlProgress], None] | None = None,
) -> CrawlProgress:
    """Crawl from the workspace's seeds and `urls`. The caller holds the writer's lock."""
    job = Job(str(workspace.root), workspace.settings, training_set, _seeds(workspace, urls), run, refresh, documents)
    progress = CrawlProgress()

    def follow(reports: Iterable[bytes]) -> None:
        nonlocal progress
        for line in reports:
            progress = msgspec.json.decode(line, type=CrawlProgress)
            if on_progress:
                on_progress(progress)

    environment = _FRUGAL | dict(os.environ)
    with (
        tempfile.TemporaryFile() as log,
        start_child("kesou.spiders.child", env=environment, stdin=PIPE, stdout=PIPE, stderr=log) as child,
    ):
        assert child.stdin and child.stdout
        try:
            with suppress(BrokenPipeError), child.stdin:
                child.stdin.write(msgspec.json.encode(job, enc_hook=as_plain_text))
            follow(child.stdout)
        finally:
            # On Ctrl-C or a cancellation the spider saves its work, and its last report says how much that was.
            child.terminate()
            follow(child.stdout.readlines()[-1:])
            child.wait()
        log.seek(0)
        last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
    # On a full disk the spider's error says more.
    with suppress(OSError):
        save_troubles(workspace, troubles(workspace))
    if progress.error:
        raise KesouError(progress.error)
    if progress.unfetched:
        url, reason = progress.unfetched
        step = next_step(reason, site_of(url))
        raise KesouError(Message("Nothing could be fetched. {0}: {1}. {2}", url, worded(reason), step))
    if not progress.stopped_by:
        cause = last_words or f"exit status {child.returncode}"
        raise KesouError(Message("The spider died ({0}). What it stored is kept: run again to carry on.", cause))
    return progress


def _seeds(workspace: Workspace, urls: Iterable[str]) -> list[str]:
    seeds = []
    for address in [*map(seed_address, urls), *read_seeds(workspace)]:
        if not (seed := normalise_url(address)):
            raise KesouError(Message("The seed {0} is not a valid web address. Mend or remove it.", address))
        seeds.append(seed)
    if not seeds:
        raise KesouError(
            Message("There are no seeds. Put addresses in {0}, or: kesou run URL", workspace.root / "seeds.txt")
        )
    return list(dict.fromkeys(seeds))
