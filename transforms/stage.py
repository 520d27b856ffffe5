"""The contract of a stage. Each stage's folder declares one, as `STAGE` in its `stage.py`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa

from kesou.inputs.corrections import Chapter
from kesou.inputs.training_set import LearnedStore, TrainingSet
from kesou.inputs.word_lists import Lexicon
from kesou.settings import Settings
from kesou.storage.parts import Parts
from kesou.storage.snapshots import Snapshot

RAW = "raw"  # the source of the first stage


class Inputs(msgspec.Struct, frozen=True):
    """All that the user decided, read once at the start of a build, so that an edit in mid-run cannot tear it."""

    settings: Settings
    lexicon: Lexicon
    training_set: TrainingSet
    synonyms: list[list[str]]
    corrections: dict[str, list[Chapter]]
    seeds: list[str]
    learned: LearnedStore  # the one input that a build writes too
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
    """

    name: str
    source: str
    enabled: Callable[[Inputs], bool] = lambda inputs: True
    settings: Callable[[Inputs], tuple[Any, ...]] = lambda inputs: ()

    transform: Callable[..., pa.Table] | None = None
    reads: Sequence[str] | None = None  # None: all
    schema: pa.Schema | None = None

    backlog: Backlog | None = None  # in the place of a per-batch function

    finish: Callable[[Corpus], Outcome] | None = None
    writes: Sequence[str] = ()
    # Fills the caches that `finish` will use, guessing from the snapshot in service. It must write nothing.
    warm_up: Callable[[Corpus], None] = lambda corpus: None
    # Whether a snapshot agrees with what `finish` keeps outside it.
    is_current: Callable[[Snapshot, Inputs], bool] = lambda snapshot, inputs: True
