"""The index stage: a snapshot's index, made from the previous one by adding and removing only what differs."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import tantivy
from xxhash import xxh3_64_digest

from kesou.inputs.word_lists import Term
from kesou.storage.parts import Parts
from kesou.transforms.index import layout
from kesou.transforms.index.batches import joined_batches
from kesou.transforms.index.entries import FROM_CATALOG, entries
from kesou.transforms.index.layout import Ids, Roster
from kesou.transforms.index.priors import priors
from kesou.transforms.index.vocabulary import collect_vocabulary

MAX_THREADS = 4
HEAP_BYTES_PER_THREAD = 200_000_000
PAGES_PER_THREAD = 1000  # each thread leaves a segment, and each segment slows every query


def write_index(
    folder: Path,
    previous: Path | None,
    catalog: pa.Table,
    documents: Parts,
    tokens: Parts,
    terms: list[Term],
    synonyms: list[list[str]],
) -> int:
    """Write the index of the catalog's `indexed` pages into `folder`. Returns how many pages had to be added."""
    pages = catalog.filter(pc.equal(catalog["state"], "indexed"))
    ids = _identify(pages)
    (folder / layout.SEGMENTS).mkdir(parents=True)
    held = _inherit(previous, folder) if previous else ids[:0]
    is_new = ~np.isin(ids, held)
    index = layout.open_for_writing(folder)
    new = pages.select(["key", *FROM_CATALOG]).append_column("id", [ids]).filter(is_new)
    _update(index, np.setdiff1d(held, ids), joined_batches(new, documents, tokens), len(new))

    titles = filter(None, pages["title"].to_pylist())
    words = [*(term.word for term in terms), *(word for group in synonyms for word in group)]
    vocabulary = collect_vocabulary(index.searcher(), titles, words)
    (folder / layout.VOCABULARY).write_bytes(msgspec.msgpack.encode(vocabulary))
    (folder / layout.ROSTER).write_bytes(msgspec.msgpack.encode(_roster(catalog, pages, ids, synonyms)))
    # tantivy makes its lists of segments private, which would shut out a server that runs under another account.
    for file in (folder / layout.SEGMENTS).glob("*.json"):
        shutil.copymode(folder / layout.ROSTER, file)
    return len(new)


def _identify(pages: pa.Table) -> Ids:
    rows = zip(*(pages[name].to_pylist() for name in ("key", *FROM_CATALOG)), strict=True)
    return np.frombuffer(b"".join(map(xxh3_64_digest, map(msgspec.msgpack.encode, rows))), "<i8")


def _inherit(previous: Path, folder: Path) -> Ids:
    """Share the previous index's segments, which never change, and return the pages that they hold."""
    for file in layout.segment_files(previous):
        heir = folder / layout.SEGMENTS / file.name
        if file.suffix == ".json":
            shutil.copyfile(file, heir)
            continue
        try:
            heir.hardlink_to(file)
        except OSError:  # exFAT and some network file systems have no hard links
            shutil.copyfile(file, heir)
    return np.frombuffer(layout.read_roster(previous).ids, "<i8")


def _update(index: tantivy.Index, removed: Ids, batches: Iterator[pa.Table], count: int) -> None:
    threads = min(os.cpu_count() or 1, MAX_THREADS, 1 + count // PAGES_PER_THREAD)
    writer = index.writer(HEAP_BYTES_PER_THREAD * threads, threads)
    if len(removed):
        writer.delete_documents_by_query(tantivy.Query.term_set_query(index.schema, "id", removed.tolist()))
    for batch in batches:
        for entry in entries(batch):
            writer.add_document(entry)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()


def _roster(catalog: pa.Table, pages: pa.Table, ids: Ids, synonyms: list[list[str]]) -> Roster:
    def scores(name: str) -> np.ndarray:
        return np.nan_to_num(np.array(pages[name].to_pylist(), np.float64))

    copies = defaultdict(list)
    duplicates = catalog.select(["url", "duplicate_of"]).filter(pc.equal(catalog["state"], "duplicate"))
    for copy in duplicates.to_pylist():
        copies[copy["duplicate_of"]].append(copy["url"])
    return Roster(
        urls=pages["url"].to_pylist(),
        ids=ids.tobytes(),
        priors=priors(scores("pagerank"), scores("relevance")).tobytes(),
        authorities=scores("pagerank").astype(np.float32).tobytes(),
        copies=copies,
        synonyms=synonyms,
    )
