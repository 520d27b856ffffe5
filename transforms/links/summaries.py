"""Summaries of all the links, which a snapshot keeps, so that a change which touches no link reads none."""

import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from kesou.storage import schemas
from kesou.storage.parts import Keys, Parts, is_among, read_part, write_part
from kesou.transforms.catalog import keys_of, linking_rows, representatives
from kesou.transforms.links.graph import INDEX_FILES, Links, resolve
from kesou.transforms.stage import Corpus

# `source` and `target` are rows of the catalog.
SUMMARY = pa.schema([*schemas.EDGES, ("anchor", schemas.TEXT)])

_INDEX_FILE = f"({'|'.join(map(re.escape, INDEX_FILES))})$"


def summarise_links(corpus: Corpus, name: str, summarise: Callable[[pa.Table, Iterable[Links]], pa.Table]) -> pa.Table:
    """`summarise(catalog, links)`, which may depend only on the pages that link or are linked to.

    The previous snapshot's serves unless such a page has come, gone, changed, or become a copy or a redirect.
    """
    catalog, documents = corpus.catalog, corpus.results["extract"]
    addresses, versions = _addresses(catalog["url"]), _versions(catalog)
    if kept := _still_true(corpus, name, addresses, versions):
        summary, linked = kept
    else:
        found = [addresses[:0]]
        summary = summarise(catalog, resolve(catalog, _noting_addresses(catalog, documents, found)))
        linked = np.unique(np.concatenate(found))
    file = corpus.snapshot.folder / name
    write_part(file.with_suffix(".parquet"), summary)
    np.savez(file, addresses=addresses, versions=versions, linked=linked)
    return summary


def _still_true(corpus: Corpus, name: str, addresses: Keys, versions: Keys) -> tuple[pa.Table, Keys] | None:
    """The summary under today's row numbers, and the addresses that link or are linked to."""
    previous = corpus.previous
    if not previous or previous.manifest().versions["build"] != corpus.code:
        return None
    if not (file := previous.folder / name).with_suffix(".npz").exists():
        return None
    with np.load(file.with_suffix(".npz")) as before:
        old_addresses, old_versions, linked = before["addresses"], before["versions"], before["linked"]
    moved_to = np.asarray(pc.index_in(old_versions, pa.array(versions)).fill_null(-1))
    is_new = np.ones(len(versions), bool)
    is_new[moved_to[moved_to >= 0]] = False
    if is_among(np.append(addresses[is_new], old_addresses[moved_to < 0]), linked).any():
        return None
    rows = linking_rows(corpus.catalog)
    for batch in corpus.results["extract"].scan(keys_of(corpus.catalog, rows[is_new[rows]]), ["links"]):
        if len(pc.list_flatten(batch["links"])):
            return None
    summary = read_part(file.with_suffix(".parquet"))
    sources, targets = (pa.array(moved_to).take(summary[end]) for end in ("source", "target"))
    return pa.table([sources, targets, *summary.columns[2:]], schema=SUMMARY), linked


def _noting_addresses(catalog: pa.Table, documents: Parts, found: list[Keys]) -> Iterator[pa.Table]:
    """The documents' `url` and dictionary-coded `links`. The addresses at both ends of each link go into `found`."""
    for piece in documents.locate(keys_of(catalog, linking_rows(catalog))):
        table = piece.read(["url", "links"], coded=True)
        found.append(_addresses(table["url"].filter(pc.greater(pc.list_value_length(table["links"]), 0))))
        found += (_addresses(chunk.flatten().field("target").dictionary) for chunk in table["links"].chunks)
        yield table


def _addresses(urls: pa.Array | pa.ChunkedArray) -> Keys:
    """A folder and its index file count as one."""
    return _hashes(pc.replace_substring_regex(urls, _INDEX_FILE, "/"))


def _versions(catalog: pa.Table) -> Keys:
    """For each row, a hash of its address, its document, and those of the page that stands for it."""
    own = _hashes(catalog["url"]) ^ np.asarray(catalog["key"].fill_null(0))
    return np.asarray(own * np.uint64(2) + np.append(own, np.uint64(0))[representatives(catalog)])


def _hashes(texts: pa.Array | pa.ChunkedArray) -> Keys:
    return np.fromiter(map(xxh3_64_intdigest, texts.cast(pa.large_binary()).to_pylist()), np.uint64, len(texts))
