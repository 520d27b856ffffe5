"""Extract: each stored version of a page is read once, and what it says of itself goes into the catalog."""

import pyarrow as pa

from kesou.storage import schemas
from kesou.transforms.catalog import assign, pending, withhold_addresses
from kesou.transforms.documents import describe, describe_again, without_untitled
from kesou.transforms.extract.documents import extract
from kesou.transforms.extract.folders import with_folders
from kesou.transforms.extract.members import member_rows
from kesou.transforms.extract.offers import adopt_attachments
from kesou.transforms.extract.releases import read_released
from kesou.transforms.reading.formats import READER_MODULES
from kesou.transforms.stage import RAW, Corpus, Outcome, Stage


def finish(corpus: Corpus) -> Outcome:
    documents = corpus.results["extract"]
    catalog = describe(corpus.catalog, pending(corpus.catalog), documents)
    catalog = _with_releases(withhold_addresses(catalog), corpus)
    catalog = adopt_attachments(catalog, documents)
    if len(members := member_rows(catalog, documents)):
        members = withhold_addresses(describe_again(members, pending(members), documents))
        catalog = pa.concat_tables([catalog, _with_releases(members, corpus)]).sort_by("url")
    return Outcome(without_untitled(with_folders(catalog, corpus.inputs.folders)))


def _with_releases(catalog: pa.Table, corpus: Corpus) -> pa.Table:
    rows, keys = read_released(catalog, corpus.inputs.allowed, corpus.results[RAW], corpus.results["extract"])
    return describe_again(assign(catalog, rows, key=keys), rows, corpus.results["extract"]) if len(rows) else catalog


STAGE = Stage(
    name="extract",
    source=RAW,
    transform=extract,
    schema=schemas.DOCUMENTS,
    readers=READER_MODULES,
    finish=finish,
    writes=schemas.CATALOG.names,  # all, since it may add rows
)
