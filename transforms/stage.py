"""The contract of a stage. Each stage's folder declares one, as `STAGE` in its `stage.py`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from kesou.inputs.amendments import Amendments
from kesou.inputs.corrections import Chapter
from kesou.inputs.training_set import LearnedStore, TrainingSet
from kesou.inputs.word_lists import Lexicon
from kesou.settings import Settings
from kesou.storage.parts import Parts, is_among
from kesou.storage.snapshots import Snapshot
from kesou.transforms.catalog import Rows, assign
from kesou.transforms.documents import DESCRIBED, describe_again, documents_table
from kesou.transforms.reading.document import Document

RAW = "raw"  # the source of the first stage
SUPERSEDED = ["key", *DESCRIBED]  # the columns that `Corpus.supersede` writes
_REVISIONS_AT_ONCE = 64


def revisions_of(stage: str) -> str:
    """The name of that stage's own documents among the results."""
    return f"{stage} revisions"


class Inputs(msgspec.Struct, frozen=True):
    """All that the user decided, read once at the start of a build, so that an edit in mid-run cannot tear it."""

    settings: Settings
    lexicon: Lexicon
    training_set: TrainingSet
    synonyms: list[list[str]]
    corrections: dict[str, list[Chapter]]
    seeds: list[str]
    learned: LearnedStore  # the one input that a build writes too
    amendments: Amendments
    folders: dict[str, str]  # the imported ones' names, by their URLs
    allowed: list[str]  # the digests of the files that `kesou allow` released


class Corpus(NamedTuple):
    """What a whole-library step works on."""

    catalog: pa.Table  # as the stage before left it
    inputs: Inputs
    results: Mapping[str, Parts]  # the raw pages and each stage's per-batch results, by name
    snapshot: Snapshot  # the draft, for the files that a stage adds to it
    previous: Snapshot | None  # the snapshot in service, if it is whole and this stage's version made it
    version: str = ""  # of the stage's code and settings
    code: str = ""  # a hash of the code of all the stages, their whole-library steps included

    def supersede(
        self, stage: str, rows: Rows, sources: Sequence[object], revise: Callable[[list[int]], Iterable[Document]]
    ) -> pa.Table:
        """The catalog with other documents in these rows, as when a scan has gained its text.

        Each row's `sources` are plain values that stand for all that its new document is made from. They give its key,
        so it is made once, and the later stages work on it once. `revise` makes those at some places of `rows`.
        """
        store = self.results[revisions_of(stage)]
        if not len(rows):
            return self.catalog
        keys = np.array([xxh3_64_intdigest(msgspec.msgpack.encode((self.version, s))) for s in sources], np.uint64)
        urls = self.catalog["url"].take(rows).to_pylist()

        def table(places: list[int]) -> pa.Table:
            made = zip(places, revise(places), strict=True)
            return documents_table([msgspec.to_builtins(new) | {"key": keys[at], "url": urls[at]} for at, new in made])

        if new := np.flatnonzero(~is_among(keys, store.keys())).tolist():
            starts = range(0, len(new), _REVISIONS_AT_ONCE)
            store.commit(store.draft(table(new[at : at + _REVISIONS_AT_ONCE]) for at in starts))
        return describe_again(assign(self.catalog, rows, key=keys), rows, store)


class Outcome(NamedTuple):
    catalog: pa.Table
    worked: int = 0  # pages that the step worked on, beside those of the batches


class Task(NamedTuple):
    """A row to be made from a stored file."""

    key: int
    raw_key: int
    seconds: float  # about how long it takes
    details: Any


# From a file's row of the raw pages and some tasks on it, to a row for each task, made as it is asked for.
Worker = Callable[[pa.Table, Sequence[Task]], Iterator[dict[str, Any]]]


class Backlog(NamedTuple):
    """Work too slow to repeat or to wait for. A build does what it has time for, and the next one carries on.

    Results are stored under their keys alone, and outlast every version, `--fresh` and housekeeping.
    """

    # The most urgent first. It is asked again when they are done, since a result may call for more.
    tasks: Callable[[Corpus], Sequence[Task]]
    work: Worker
    schema: pa.Schema
    minutes: Callable[[Inputs], float]


@dataclass(frozen=True, kw_only=True)
class Stage:
    """A per-batch function, a whole-library step, or both.

    `transform(batch, *settings(inputs))` is given the columns `reads` of the `source` stage's rows, for the pending
    pages that it has not seen, and returns one or more rows of `schema` for each `key`. They are stored under a hash of
    the code and libraries that `transform` imports, of its settings and of the source's hash. So it must depend on
    nothing else, and must live in a module apart from `finish`. A row with a time in `deferred_at` is made again later.

    `finish` runs in every build. Of the catalog that it returns, `state`, `reason` and the columns `writes` are kept.

    A stage that `revises` may call `Corpus.supersede`. What it makes goes into a store of its own, which the later
    stages read as part of its source's results.
    """

    name: str
    source: str
    enabled: Callable[[Inputs], bool] = lambda inputs: True
    settings: Callable[[Inputs], tuple[Any, ...]] = lambda inputs: ()

    transform: Callable[..., pa.Table] | None = None
    reads: Sequence[str] | None = None  # None: all
    schema: pa.Schema | None = None
    # Of the first stage: for each type of file, the modules that read it and that `transform` does not import.
    readers: Mapping[str, Sequence[str]] | None = None

    backlog: Backlog | None = None  # in the place of a per-batch function

    finish: Callable[[Corpus], Outcome] | None = None
    writes: Sequence[str] = ()
    revises: bool = False
    # Whether a snapshot agrees with what `finish` keeps outside it.
    is_current: Callable[[Snapshot, Inputs], bool] = lambda snapshot, inputs: True
