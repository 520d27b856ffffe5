"""Index: the pages that no stage has left out become searchable."""

from kesou.transforms.catalog import assign, pending
from kesou.transforms.index.writer import write_index
from kesou.transforms.stage import Corpus, Outcome, Stage


def finish(corpus: Corpus) -> Outcome:
    catalog = assign(corpus.catalog, pending(corpus.catalog), state="indexed")
    added = write_index(
        corpus.snapshot.index,
        corpus.previous.index if corpus.previous else None,
        catalog,
        corpus.results["extract"],
        corpus.results["segment"],
        list(corpus.inputs.training_set.terms),
        corpus.inputs.synonyms,
    )
    return Outcome(catalog, added)


STAGE = Stage(name="index", source="segment", finish=finish)
