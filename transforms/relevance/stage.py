"""Relevance: each document is scored against the topic. Those too far from it are left out, and so are stubs."""

import numpy as np
import pyarrow.compute as pc

from kesou.inputs.training_set import TrainingSet
from kesou.inputs.word_lists import Lexicon
from kesou.storage import schemas
from kesou.storage.reasons import Reason
from kesou.transforms.catalog import Rows, assign, keys_of, pending, rows_of, rows_where
from kesou.transforms.corrections import corrected_places
from kesou.transforms.relevance.model import score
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
    scores = corpus.results["relevance"].fetch(keys_of(corpus.catalog, rows), ["relevance", "threshold", "is_stub"])
    catalog = assign(corpus.catalog, rows, relevance=scores["relevance"])
    aliases = rows_where(pc.and_(catalog["duplicate_of"].is_valid(), catalog["copy_rank"].is_null()))
    originals = rows_of(catalog, catalog["duplicate_of"].take(aliases))
    catalog = assign(catalog, aliases, relevance=catalog["relevance"].take(originals))
    topic, training_set = inputs.settings.topic, inputs.training_set
    filters = training_set.filters(topic.filter)
    if topic.filter is False:
        return Outcome(catalog)

    places = corrected_places(catalog, inputs.corrections, training_set.corrected_passages, corpus.results["segment"])
    vouched_for = np.array([row for (row, _), chapters in places.items() if chapters], np.intp)
    # An original has a reason only if its text could not be read, and then its score says nothing.
    # The school's own files are the library, whatever they are about and however short.
    is_unread = pc.and_(catalog["reason"].is_valid(), catalog["copy_rank"].is_null())
    exempt = rows_where(pc.or_(is_unread, pc.starts_with(catalog["url"], "file:")))
    is_judged = ~np.isin(rows, np.append(exempt, vouched_for))
    relevance, thresholds = scores["relevance"].to_numpy(), scores["threshold"].to_numpy()
    if topic.threshold is not None:
        # An empty topic gives no grounds to drop a page, whatever the setting.
        thresholds = np.where(thresholds > 0, topic.threshold, 0)
    is_off = is_judged & (relevance < thresholds) & filters
    reasons = map(Reason.OFF_TOPIC.of, *(map("{:.3f}".format, each[is_off]) for each in (relevance, thresholds)))
    catalog = assign(catalog, rows[is_off], state="off_topic", reason=list(reasons))
    short = rows[is_judged & ~is_off & scores["is_stub"].to_numpy()]
    stubs = _without_content(corpus, short, has_topic=filters or bool(training_set.headings))
    return Outcome(assign(catalog, stubs, state="empty", reason=Reason.STUB))


def _without_content(corpus: Corpus, rows: Rows, has_topic: bool) -> Rows:
    """A page that shows a video or a picture, or offers a file, has content whatever its text.

    With no topic, a few words may be all that was meant, unless they stand in a site's template, which has links.
    """
    catalog = corpus.catalog
    offers = pc.is_in(catalog["url"].take(rows), catalog["offered_by"].drop_null().combine_chunks()).to_pylist()
    pages = (
        corpus.results["extract"].fetch(keys_of(catalog, rows), ["media", "unread", "embedded", "links"]).to_pylist()
    )
    is_stub = [
        not (offer or page["media"] or page["unread"] or page["embedded"]) and (has_topic or bool(page["links"]))
        for page, offer in zip(pages, offers, strict=True)
    ]
    return np.compress(is_stub, rows)


STAGE = Stage(
    name="relevance",
    source="segment",
    settings=settings,
    transform=score,
    reads=["key", "title_words", "heading_words", "body_words", "folded_title", "passages"],
    schema=schemas.RELEVANCE,
    finish=finish,
    writes=["relevance"],
)
