"""A snapshot's index, made from the previous one by adding and removing only what differs."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import tantivy
from xxhash import xxh3_64_digest

from kesou.inputs.word_lists import Term
from kesou.storage.parts import Parts, is_among
from kesou.transforms.index import layout
from kesou.transforms.index.doc_values import doc_values
from kesou.transforms.index.entries import FROM_CATALOG, Row, document_and_passage_entries
from kesou.transforms.index.facets import FACETS
from kesou.transforms.index.joining import joined_batches
from kesou.transforms.index.layout import DocValues, Ids
from kesou.transforms.index.vocabulary import collect_vocabulary

MAX_THREADS = 3  # of each of the two writers
# tantivy queues 10,000 entries whatever their size, so only a commit bounds its memory: by 15 bytes a character.
# Each commit leaves a segment. It merges those of like size at eight, and takes all under 17,000 entries to be alike.
CHARACTERS_A_COMMIT = 60_000_000
HEAP_BYTES_PER_THREAD = 1_000_000_000  # not reached before a commit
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
    pages, copies = catalog.filter(pc.equal(catalog["state"], "indexed")), _copies(catalog)
    ids = _identify(pages, copies)
    for name in layout.COLLECTIONS:
        (folder / name).mkdir(parents=True)
    held = _inherit(previous, folder) if previous else ids[:0]
    new = pages.select(["key", *FROM_CATALOG, "passage_labels"]).append_column("id", [ids]).filter(~is_among(ids, held))
    indexes = [layout.open_for_writing(folder / name) for name in layout.COLLECTIONS]
    _update(indexes, held[~is_among(held, ids)], joined_batches(new, copies, documents, tokens), len(new))

    words = [*(term.word for term in terms), *(word for group in synonyms for word in group)]
    vocabulary = collect_vocabulary(indexes[0].searcher(), filter(None, pages["title"].to_pylist()), words)
    addresses = {url: [copy["url"] for copy in own] for url, own in copies.items()}
    for contents in (vocabulary, doc_values(pages, ids, addresses, synonyms)):
        layout.side_file(folder, type(contents)).write_bytes(msgspec.msgpack.encode(contents))
    # tantivy makes its lists of segments private, which would shut out a server that runs under another account.
    for file in folder.glob("*/*.json"):
        shutil.copymode(layout.side_file(folder, DocValues), file)
    return len(new)


def _copies(catalog: pa.Table) -> dict[str, list[Row]]:
    named = (facet.column for facet in FACETS.values() if facet.searchable)
    duplicates = catalog.select(["duplicate_of", "url", "key", "title", "filetype", *named])
    copies = defaultdict(list)
    for copy in duplicates.filter(pc.equal(catalog["state"], "duplicate")).to_pylist():
        copies[copy.pop("duplicate_of")].append(copy)
    return copies


def _identify(pages: pa.Table, copies: dict[str, list[Row]]) -> Ids:
    """A hash of all that each page's entries are made of. Scores are left out: any new sample moves them all."""
    labels = pages["passage_labels"].combine_chunks()
    names = (field.name for field in labels.type.value_type if field.name != "score")
    filed = (_as_text(pc.struct_field(labels.values, name)) for name in names)
    passages = pa.ListArray.from_arrays(labels.offsets, _as_line(filed))
    columns = [*(pages[name].combine_chunks() for name in ("key", *FROM_CATALOG)), passages]
    lines = _as_line(map(_as_text, columns)).cast(pa.large_binary()).to_pylist()
    for row in np.flatnonzero(pc.is_in(pages["url"], pa.array(copies, pages["url"].type))).tolist():
        lines[row] += msgspec.msgpack.encode(copies[pages["url"][row].as_py()])
    return np.frombuffer(b"".join(map(xxh3_64_digest, lines)), "<i8")


def _as_text(column: pa.Array) -> pa.Array:
    is_list = pa.types.is_list(column.type)
    return pc.binary_join(column, pa.scalar("\x1e", pa.large_string())) if is_list else column.cast(pa.large_string())


def _as_line(columns: Iterable[pa.Array]) -> pa.Array:
    return pc.binary_join_element_wise(*columns, pa.scalar("\x1f", pa.large_string()), null_handling="replace")


def _inherit(previous: Path, folder: Path) -> Ids:
    """Share the previous index's segments, which never change, and return the pages that they hold."""
    for file in (file for name in layout.COLLECTIONS for file in layout.segment_files(previous / name)):
        heir = folder / file.relative_to(previous)
        if file.suffix == ".json":
            shutil.copyfile(file, heir)
            continue
        try:
            heir.hardlink_to(file)
        except OSError:  # exFAT and some network file systems have no hard links
            shutil.copyfile(file, heir)
    return np.frombuffer(layout.read_side_file(previous, DocValues).ids, "<i8")


def _update(indexes: list[tantivy.Index], removed: Ids, batches: Iterable[list[Row]], count: int) -> None:
    threads = min(max((os.cpu_count() or 1) // 2, 1), MAX_THREADS, 1 + count // PAGES_PER_THREAD)
    writers = [index.writer(HEAP_BYTES_PER_THREAD * threads, threads) for index in indexes]
    for index, writer in zip(indexes, writers, strict=True) if len(removed) else ():
        writer.delete_documents_by_query(tantivy.Query.term_set_query(index.schema, "id", removed.tolist()))
    uncommitted = 0
    for batch in batches:
        for writer, entries in zip(writers, document_and_passage_entries(batch), strict=True):
            for entry in entries:
                writer.add_document(entry)
        uncommitted += sum(len(page["text"]) for page in batch)
        if uncommitted > CHARACTERS_A_COMMIT:
            _commit(writers)
            uncommitted = 0
    _commit(writers)
    for index, writer in zip(indexes, writers, strict=True):
        writer.wait_merging_threads()
        index.reload()


def _commit(writers: list[tantivy.IndexWriter]) -> None:
    """Side by side, since writing a segment takes a third of the time and has one thread."""
    with ThreadPoolExecutor(len(writers)) as threads:
        list(threads.map(tantivy.IndexWriter.commit, writers))
