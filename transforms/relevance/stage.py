"""Relevance: each document is scored against the topic, and those too far from it are left out."""

import msgspec
import numpy as np

from kesou.inputs.training_set import TrainingSet
from kesou.inputs.word_lists import Lexicon
from kesou.storage import schemas
from kesou.transforms.catalog import assign, corrected_rows, keys_of, pending, rows_of, rows_where
from kesou.transforms.relevance.model import on_topic, score
from kesou.transforms.stage import Corpus, Inputs, Outcome, Stage


def settings(inputs: Inputs) -> tuple[Lexicon, TrainingSet]:
    # A correction decides its own page, and must not make every other be scored again.
    return inputs.lexicon, msgspec.structs.replace(inputs.training_set, chapters=(), rejected=(), skipped=())


def finish(corpus: Corpus) -> Outcome:
    inputs, rows, store = corpus.inputs, pending(corpus.catalog), corpus.results["relevance"]
    keys = keys_of(corpus.catalog, rows)
    catalog = assign(corpus.catalog, rows, relevance=store.fetch(keys, ["relevance"])["relevance"])
    copies = rows_where(catalog["duplicate_of"].is_valid())
    originals = rows_of(catalog, catalog["duplicate_of"].take(copies))
    catalog = assign(catalog, copies, relevance=catalog["relevance"].take(originals))
    if not inputs.training_set.filters(inputs.settings.topic.filter):
        return Outcome(catalog)

    passes, threshold = on_topic(store.fetch(keys, store.schema.names), inputs.settings.topic)
    vouched_for = [row for row, chapters in corrected_rows(catalog, inputs.corrections).items() if chapters]
    # A pending page has a reason only if its text could not be read, and then its score says nothing.
    unread = rows_where(catalog["reason"].is_valid())
    rows = np.setdiff1d(rows[~passes], np.append(unread, np.array(vouched_for, np.intp)))
    scores = catalog["relevance"].take(rows).to_pylist()
    under, alike = f"is under the threshold {threshold:.3f}", "is low, and it is more like the off-topic pages"
    reasons = [f"relevance {score:.3f} {under if score < threshold else alike}" for score in scores]
    return Outcome(assign(catalog, rows, state="off_topic", reason=reasons))


STAGE = Stage(
    name="relevance",
    source="segment",
    settings=settings,
    transform=score,
    reads=["key", "title_words", "heading_words", "body_words"],
    schema=schemas.RELEVANCE,
    finish=finish,
    writes=["relevance"],
)
