"""Relevance: each document is scored against the topic. Those too far from it are left out, and so are stubs."""

import numpy as np
import pyarrow.compute as pc

from kesou.inputs.training_set import TrainingSet
from kesou.inputs.word_lists import Lexicon
from kesou.storage import schemas
from kesou.transforms.catalog import Rows, assign, keys_of, pending, rows_of, rows_where
from kesou.transforms.classify.corrected import corrected_places
from kesou.transforms.relevance.model import score
from kesou.transforms.relevance.stubs import MAX_STUB_LENGTH, is_stub
from kesou.transforms.stage import Corpus, Inputs, Outcome, Stage


def settings(inputs: Inputs) -> tuple[Lexicon, TrainingSet]:
    # A correction decides its own page, and must not make every other be scored again.
    given = inputs.training_set
    topic = TrainingSet(
        given.topic,
        terms=given.terms,
        headings=given.headings,
        neighbours=given.neighbours,
        counter_examples=given.counter_examples,
    )
    return inputs.lexicon, topic


def finish(corpus: Corpus) -> Outcome:
    inputs, rows = corpus.inputs, pending(corpus.catalog)
    scores = corpus.results["relevance"].fetch(keys_of(corpus.catalog, rows), ["relevance", "threshold", "length"])
    catalog = assign(corpus.catalog, rows, relevance=scores["relevance"])
    copies = rows_where(catalog["duplicate_of"].is_valid())
    originals = rows_of(catalog, catalog["duplicate_of"].take(copies))
    catalog = assign(catalog, copies, relevance=catalog["relevance"].take(originals))
    if not inputs.training_set.filters(inputs.settings.topic.filter):
        return Outcome(catalog)

    places = corrected_places(catalog, inputs.corrections, inputs.training_set.corrected_passages)
    vouched_for = np.array([row for (row, _), chapters in places.items() if chapters], np.intp)
    # A pending page has a reason only if its text could not be read, and then its score says nothing.
    is_judged = ~np.isin(rows, np.append(rows_where(catalog["reason"].is_valid()), vouched_for))
    threshold = float(scores["threshold"].to_numpy().max(initial=0))
    # An empty topic gives no grounds to drop a page, whatever the setting.
    if threshold and inputs.settings.topic.threshold is not None:
        threshold = inputs.settings.topic.threshold
    relevance = scores["relevance"].to_numpy()
    is_off = is_judged & (relevance < threshold)
    reasons = [f"relevance {value:.3f} is under the threshold {threshold:.3f}" for value in relevance[is_off]]
    catalog = assign(catalog, rows[is_off], state="off_topic", reason=reasons)
    short = rows[is_judged & ~is_off & (scores["length"].to_numpy() <= MAX_STUB_LENGTH)]
    return Outcome(assign(catalog, _stubs(corpus, short), state="empty", reason="has a title and no content"))


def _stubs(corpus: Corpus, rows: Rows) -> Rows:
    """A page that shows a video or a picture, or offers a file, has content whatever its text."""
    catalog = corpus.catalog
    offers = pc.is_in(catalog["url"].take(rows), catalog["offered_by"].drop_null().combine_chunks())
    columns = ["title", "headings", "text", "media", "unread"]
    documents = corpus.results["extract"].fetch(keys_of(catalog, rows), columns)
    stubs = [
        not (offer or page["media"] or page["unread"]) and is_stub(page["title"], page["headings"], page["text"])
        for page, offer in zip(documents.to_pylist(), offers.to_pylist(), strict=True)
    ]
    return np.compress(stubs, rows)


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
