"""Describe: what each document and each of its passages is, and which other file answers a problem."""

import numpy as np
import pyarrow.compute as pc

from kesou.storage import schemas
from kesou.transforms.catalog import assign, keys_of, pending
from kesou.transforms.describe.answers import with_joined_answers
from kesou.transforms.describe.descriptions import READS, describe
from kesou.transforms.describe.surroundings import with_surroundings
from kesou.transforms.stage import Corpus, Outcome, Stage
from kesou.transforms.text.school import Stated

_OWN = (*Stated._fields, "passage_facts")


def finish(corpus: Corpus) -> Outcome:
    rows = pending(corpus.catalog)
    own = corpus.results["describe"].fetch(keys_of(corpus.catalog, rows), schemas.DESCRIPTIONS.names)
    catalog = with_joined_answers(corpus, rows, own)
    catalog = with_surroundings(assign(catalog, rows, **{name: own[name] for name in _OWN}))
    catalog = assign(catalog, rows, kind=pc.coalesce(catalog["kind"].take(rows), own["likely_kind"]))
    kinds = pc.if_else(catalog["title"].is_valid(), catalog["kind"].fill_null("其他"), None)
    kinds = pc.if_else(pc.equal(catalog["state"], "list_page").fill_null(False), "列表", kinds)
    return Outcome(assign(catalog, np.arange(len(catalog)), kind=kinds))


STAGE = Stage(
    name="describe",
    source="segment",
    transform=describe,
    reads=READS,
    schema=schemas.DESCRIPTIONS,
    finish=finish,
    writes=[*_OWN, "passage_answers"],
)
