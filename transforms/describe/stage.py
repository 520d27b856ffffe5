"""Describe: what each document and each of its passages is, and which other file answers a problem."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.storage import schemas
from kesou.storage.passage_ids import DIGITS, identity_digest
from kesou.transforms.catalog import assign, keys_of, pending, rows_where
from kesou.transforms.describe.answers import with_joined_answers
from kesou.transforms.describe.descriptions import READS, describe
from kesou.transforms.describe.facts import SOURCE, with_papers_facts
from kesou.transforms.describe.surroundings import with_surroundings
from kesou.transforms.stage import Corpus, Outcome, Stage
from kesou.transforms.text.school import Stated

_OWN = (*Stated._fields, "passage_facts")


def finish(corpus: Corpus) -> Outcome:
    rows = pending(corpus.catalog)
    own = corpus.results["describe"].fetch(keys_of(corpus.catalog, rows), schemas.DESCRIPTIONS.names)
    catalog = assign(corpus.catalog, rows, **{name: own[name] for name in _OWN})
    catalog = with_surroundings(with_joined_answers(corpus._replace(catalog=catalog), rows, own))
    catalog = assign(catalog, rows, kind=pc.coalesce(catalog["kind"].take(rows), own["likely_kind"]))
    kinds = pc.if_else(catalog["title"].is_valid(), catalog["kind"].fill_null("其他"), None)
    kinds = pc.if_else(pc.equal(catalog["state"], "list_page").fill_null(False), "列表", kinds)
    # A year or a place in the title of anything but a paper is its topic.
    is_paper = pc.or_(pc.equal(kinds, "试题"), catalog["passage_facts"].is_valid())
    exam = {name: pc.if_else(is_paper, catalog[name], None) for name in (*SOURCE, "difficulty")}
    facts = with_papers_facts(catalog["passage_facts"].combine_chunks(), pa.table(exam))
    catalog = assign(catalog, np.arange(len(catalog)), kind=kinds, passage_facts=facts, **exam)
    return Outcome(_amended(corpus, catalog))


def _amended(corpus: Corpus, catalog: pa.Table) -> pa.Table:
    """What a teacher has said of a problem outranks all else."""
    if not (amendments := corpus.inputs.amendments):
        return catalog
    rows, wanted = rows_where(catalog["passage_facts"].is_valid()), {name[:DIGITS] for name in amendments}
    identities = map(identity_digest, catalog["identity"].take(rows).to_pylist())
    pages = {row: page for row, page in zip(rows.tolist(), identities, strict=True) if page in wanted}
    rows = np.array(list(pages), np.intp)
    cuts = corpus.results["segment"].fetch(keys_of(catalog, rows), ["passages"])["passages"].to_pylist()
    cells = catalog["passage_facts"].take(rows).to_pylist()
    for page, passages, cell in zip(pages.values(), cuts, cells, strict=True):
        for passage, facts in zip(passages, cell, strict=True):
            facts.update(amendments.get(page + passage["digest"], {}))
    return assign(catalog, rows, passage_facts=cells)


STAGE = Stage(
    name="describe",
    source="segment",
    transform=describe,
    reads=READS,
    schema=schemas.DESCRIPTIONS,
    finish=finish,
    writes=[*_OWN, "passage_answers"],
)
