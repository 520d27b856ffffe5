"""Extract: each stored version of a page is read once, and what it says of itself goes into the catalog."""

from collections.abc import Sequence

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from kesou.storage import schemas
from kesou.storage.parts import Parts
from kesou.transforms.catalog import Rows, assign, keys_of, pending, rows_where, withhold_addresses
from kesou.transforms.extract.documents import documents_table, extract
from kesou.transforms.extract.folders import with_folders
from kesou.transforms.extract.members import member_rows
from kesou.transforms.extract.offers import adopt_attachments
from kesou.transforms.extract.releases import read_released
from kesou.transforms.reading.document import Document
from kesou.transforms.stage import RAW, Corpus, Outcome, Stage

# The columns that a document gives to its row of the catalog.
DESCRIBED = [name for name in schemas.CATALOG.names if name in Document.__struct_fields__]
INHERITED = ("title", "published")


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


def without_untitled(catalog: pa.Table) -> pa.Table:
    # A file whose text could not be read is found by its title, so one that no link gave a title is lost.
    unread = pc.and_(catalog["state"].is_null(), catalog["reason"].is_valid())
    untitled = rows_where(pc.and_(unread, pc.equal(catalog["title"].fill_null(""), "")))
    return assign(catalog, untitled, state="empty")


def describe(catalog: pa.Table, rows: Rows, documents: Parts) -> pa.Table:
    found = documents.fetch(keys_of(catalog, rows), [*DESCRIBED, "forwards_to"])
    forwards_to = pc.if_else(pc.equal(found["state"], "redirect"), found["forwards_to"], None)
    return assign(catalog, rows, redirects_to=forwards_to, **{name: found[name] for name in DESCRIBED})


def describe_again(catalog: pa.Table, rows: Rows, documents: Parts) -> pa.Table:
    """The same, but a row keeps what its document does not say, as it had it from its archive or a link."""
    before, catalog = catalog.take(rows), describe(catalog, rows, documents)
    kept = {}
    for name in INHERITED:
        pairs = zip(catalog[name].take(rows).to_pylist(), before[name].to_pylist(), strict=True)
        kept[name] = [earlier if own in (None, "") else own for own, earlier in pairs]
    return assign(catalog, rows, **kept)


def revise(catalog: pa.Table, rows: Rows, revisions: Sequence[Document], documents: Parts) -> pa.Table:
    """Put other documents in the place of those that were read, as when a scan has gained its text.

    Each is keyed by its content, so the later stages work on it once. The caller writes `key` and `DESCRIBED`.
    """
    urls = catalog["url"].take(rows).to_pylist()
    fields = [msgspec.to_builtins(document) | {"url": url} for url, document in zip(urls, revisions, strict=True)]
    keys = np.array([xxh3_64_intdigest(msgspec.msgpack.encode(each)) for each in fields], np.uint64)
    if len(new := np.flatnonzero(~np.isin(keys, documents.keys()))):
        documents.append(documents_table([fields[row] | {"key": keys[row]} for row in new]))
    return describe(assign(catalog, rows, key=keys), rows, documents)


STAGE = Stage(
    name="extract",
    source=RAW,
    transform=extract,
    schema=schemas.DOCUMENTS,
    finish=finish,
    writes=schemas.CATALOG.names,  # all, since it may add rows
)
