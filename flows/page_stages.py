"""The stages that work on one page at a time. Their results are stored by page key, so no page is worked on twice."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import pyarrow as pa

from kesou.flows.inputs import Inputs, fingerprint
from kesou.inputs.training_set import TrainingSet
from kesou.inputs.word_lists import Lexicon
from kesou.settings import Classify
from kesou.storage import schemas
from kesou.storage.parts import Parts, Slice
from kesou.storage.raw import raw_pages
from kesou.storage.workspace import Workspace
from kesou.transforms.classify import classifier as classify
from kesou.transforms.dedup import signatures
from kesou.transforms.reading import extract
from kesou.transforms.relevance import model as relevance
from kesou.transforms.segment import tokens as segment
from kesou.transforms.text.analyser import load_analyser

Transform = Callable[[pa.Table], pa.Table]

LEAST_BATCH_BYTES, BATCH_BYTES = 32 << 10, 32 << 20
# Several batches for each worker, so that none is left working alone at the end.
LEAST_BATCHES = 24


@dataclass(frozen=True)
class PageStage:
    name: str
    source: Parts
    columns: Sequence[str] | None
    results: Parts  # its folder is named by a hash of all that shapes the results
    transform: Transform

    def batches(self, slices: Sequence[Slice]) -> Iterator["Batch"]:
        """Heaviest first, which evens out the workers."""
        budget = min(max(sum(piece.weight for piece in slices) // LEAST_BATCHES, LEAST_BATCH_BYTES), BATCH_BYTES)
        batch: list[Slice] = []
        for piece in sorted(slices, key=lambda piece: -piece.weight):
            if batch and sum(member.weight for member in batch) + piece.weight > budget:
                yield Batch(self, batch)
                batch = []
            batch.append(piece)
        if batch:
            yield Batch(self, batch)


@dataclass(frozen=True)
class Batch:
    """A job for a worker. It returns a draft for the writer to commit, so a lost or repeated job does no harm."""

    stage: PageStage
    slices: Sequence[Slice]

    @property
    def pages(self) -> int:
        return sum(len(piece.rows) for piece in self.slices)

    def __call__(self) -> tuple[Path, int]:
        results = (self.stage.transform(piece.read(self.stage.columns)) for piece in self.slices)
        return self.stage.results.draft(results), self.pages


def page_stages(workspace: Workspace, inputs: Inputs) -> dict[str, PageStage]:
    stages: dict[str, PageStage] = {}

    def add(
        name: str,
        source: Parts,
        columns: list[str] | None,
        schema: pa.Schema,
        version: int,
        transform: "partial[pa.Table]",
    ) -> Parts:
        folder = workspace.data / "derived" / name / fingerprint(source.folder.name, version, transform.args)
        stages[name] = PageStage(name, source, columns, Parts(folder, schema), transform)
        return stages[name].results

    lexicon, training_set, text = inputs.lexicon, inputs.training_set, ["key", "title", "text"]
    documents = add("extract", raw_pages(workspace), None, schemas.DOCUMENTS, extract.VERSION, partial(extract.extract))
    add("dedup", documents, text, schemas.SIGNATURES, signatures.VERSION, partial(signatures.sign))
    segmenting = partial(_segment, lexicon)
    tokens = add("segment", documents, [*text, "headings", "media"], schemas.TOKENS, segment.VERSION, segmenting)
    add("relevance", tokens, None, schemas.RELEVANCE, relevance.VERSION, partial(_score, lexicon, training_set))
    classifying = partial(_classify, lexicon, training_set, inputs.settings.classify)
    add("classify", tokens, None, schemas.LABELS, classify.VERSION, classifying)
    return stages


def _segment(lexicon: Lexicon, documents: pa.Table) -> pa.Table:
    return segment.segment(documents, load_analyser(lexicon))


def _score(lexicon: Lexicon, training_set: TrainingSet, tokens: pa.Table) -> pa.Table:
    return _topic(lexicon, training_set).score(tokens)


def _classify(lexicon: Lexicon, training_set: TrainingSet, options: Classify, tokens: pa.Table) -> pa.Table:
    return _classifier(lexicon, training_set, options).classify(tokens)


# Fitting is quick and deterministic, so each worker fits its own models, and no pickle is kept in a workspace.
@lru_cache(1)
def _topic(lexicon: Lexicon, training_set: TrainingSet) -> relevance.TopicModel:
    return relevance.fit_topic(training_set, load_analyser(lexicon))


@lru_cache(1)
def _classifier(lexicon: Lexicon, training_set: TrainingSet, options: Classify) -> classify.Classifier:
    return classify.fit_classifier(training_set, load_analyser(lexicon), options)
