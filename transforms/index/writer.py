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

from kesou.storage.parts import Parts
from kesou.storage.word_lists import Term
from kesou.transforms.index import layout
from kesou.transforms.index.entries import FROM_CATALOG, FROM_DOCUMENTS, FROM_TOKENS, entries
from kesou.transforms.index.layout import Ids, Roster
from kesou.transforms.index.priors import priors
from kesou.transforms.index.vocabulary import collect_vocabulary

VERSION = 1

MAX_THREADS = 4
HEAP_BYTES_PER_THREAD = 200_000_000
PAGES_PER_THREAD = 1000  # each thread leaves a segment, and each segment slows every query
BATCH_CHARACTERS = 100_000  # small enough for NumPy to work in the processor's cache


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
    pages = catalog.filter(pc.match_like(catalog["state"], "indexed"))
    ids = _identify(pages)
    (folder / layout.SEGMENTS).mkdir(parents=True)
    held = _inherit(previous, folder) if previous else ids[:0]
    is_new = ~np.isin(ids, held)
    index = layout.open_for_writing(folder)
    batches = _batches(pages, np.flatnonzero(is_new), ids, documents, tokens)
    _update(index, np.setdiff1d(held, ids), batches, int(is_new.sum()))

    titles = filter(None, pages["title"].to_pylist())
    words = [*(term.word for term in terms), *(word for group in synonyms for word in group)]
    vocabulary = collect_vocabulary(index.searcher(), titles, words)
    (folder / layout.VOCABULARY).write_bytes(msgspec.msgpack.encode(vocabulary))
    (folder / layout.ROSTER).write_bytes(msgspec.msgpack.encode(_roster(catalog, pages, ids, synonyms)))
    # tantivy makes its lists of segments private, which would shut out a server that runs under another account.
    for file in (folder / layout.SEGMENTS).glob("*.json"):
        shutil.copymode(folder / layout.ROSTER, file)
    return int(is_new.sum())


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


def _batches(pages: pa.Table, rows: np.ndarray, ids: Ids, documents: Parts, tokens: Parts) -> Iterator[pa.Table]:
    """The rows' columns from all three tables, a few pages at a time."""
    keys = np.array(pages["key"].to_pylist(), np.uint64)
    rows = rows[np.argsort(keys[rows])]
    sorted_keys = keys[rows]
    for words in tokens.scan(sorted_keys, ["key", *FROM_TOKENS]):
        found = np.array(words["key"].to_pylist(), np.uint64)
        places = rows[np.searchsorted(sorted_keys, found)]
        described, texts = pages.select(FROM_CATALOG).take(places), documents.fetch(found, FROM_DOCUMENTS)
        columns = {name: table[name] for table in (words, described, texts) for name in table.column_names}
        joined = pa.table({"id": ids[places], **columns})
        sizes = np.cumsum([length or 0 for length in pc.utf8_length(words["folded_text"]).to_pylist()])
        starts = np.unique(sizes // BATCH_CHARACTERS, return_index=True)[1].tolist()
        yield from (joined[start:end] for start, end in zip(starts, [*starts[1:], len(joined)], strict=True))


def _roster(catalog: pa.Table, pages: pa.Table, ids: Ids, synonyms: list[list[str]]) -> Roster:
    def scores(name: str) -> np.ndarray:
        return np.nan_to_num(np.array(pages[name].to_pylist(), np.float64))

    copies = defaultdict(list)
    for copy in (
        catalog.select(["url", "duplicate_of"]).filter(pc.match_like(catalog["state"], "duplicate")).to_pylist()
    ):
        copies[copy["duplicate_of"]].append(copy["url"])
    return Roster(
        urls=pages["url"].to_pylist(),
        ids=ids.tobytes(),
        priors=priors(scores("pagerank"), scores("relevance")).tobytes(),
        authorities=scores("pagerank").astype(np.float32).tobytes(),
        copies=copies,
        synonyms=synonyms,
    )
