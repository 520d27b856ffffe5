"""A snapshot's index: the previous one's segments, and new ones for the pages that differ."""

import shutil
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_digest

from kesou.batching import batched_by_size
from kesou.inputs.word_lists import Term
from kesou.storage.arrays import Array, map_arrays, write_arrays
from kesou.storage.parts import Parts, is_among
from kesou.storage.schemas import TEXT
from kesou.transforms.index.doc_values import doc_values
from kesou.transforms.index.layout import DocValues, Keys, Rows, read_side_file, side_file
from kesou.transforms.index.segments import FROM_CATALOG, segment_arrays
from kesou.transforms.index.vocabulary import collect_vocabulary


class MergePolicy(NamedTuple):
    """Each segment slows every query, and merging is indexing again. Sizes are in characters of normal forms."""

    max_size: int = 32_000_000  # writing a segment takes about 25 bytes of memory a character
    factor: int = 4  # a new segment takes in the others that are not this many times as large
    least_size: int = 100_000  # and any that is smaller than this
    least_alive: float = 0.5  # the share of its pages below which a segment is written again


MERGING = MergePolicy()


def write_index(
    folder: Path,
    previous: Path | None,
    catalog: pa.Table,
    rows: Rows,
    documents: Parts,
    tokens: Parts,
    terms: Sequence[Term],
    synonyms: list[list[str]],
) -> int:
    """Write the index of these rows of the catalog into `folder`. Returns how many pages were new to it."""
    folder.mkdir(parents=True)
    pages = catalog.select(FROM_CATALOG).take(rows)
    fingerprints, keys = _fingerprints(pages), np.asarray(pages["key"].to_numpy(), np.uint64)
    sizes = tokens.fetch(keys, ["size"])["size"].to_numpy()
    files = [previous / name for name in read_side_file(previous, DocValues).segments] if previous else []
    held = {file: map_arrays(file)["pages.fingerprints"] for file in files}
    is_new = ~is_among(fingerprints, _joined(held.values()))
    kept = _kept_segments(held, fingerprints, sizes, int(sizes[is_new].sum()))
    for file in kept:
        _share(file, folder)

    names = [file.name for file in kept]
    missing = np.flatnonzero(~is_among(fingerprints, _joined(held[file] for file in kept)))
    # In the order in which they are stored, so that each segment reads few row groups.
    missing = missing[np.argsort(pc.index_in(keys[missing], pa.array(tokens.keys())).to_numpy(), kind="stable")]
    for batch in batched_by_size(missing.tolist(), sizes.item, MERGING.max_size):
        names.append(f"{uuid.uuid4().hex}.segment")
        own = pages.take(batch).append_column("fingerprint", [fingerprints[batch]])
        write_arrays(folder / names[-1], segment_arrays(own, documents, tokens))

    segments = [map_arrays(folder / name) for name in names]
    indexed = pa.array(_joined(segment["pages.fingerprints"] for segment in segments))
    by_row = pa.array(rows).take(pc.index_in(indexed, pa.array(fingerprints)))
    passage_counts = np.concatenate([np.empty(0, np.intp), *(segment["pages.passages"] for segment in segments)])
    values = doc_values(catalog, by_row, passage_counts, names, synonyms, terms)
    suggested = (word for segment in segments for word in msgspec.msgpack.decode(segment["suggested"].data))
    vocabulary = collect_vocabulary(
        suggested, [*(term.word for term in terms), *(word for group in synonyms for word in group)]
    )
    for contents in (values, vocabulary):
        side_file(folder, type(contents)).write_bytes(msgspec.msgpack.encode(contents))
    return int(is_new.sum())


def _fingerprints(pages: pa.Table) -> Keys:
    """A hash of all that a segment holds of each page."""
    columns = (column.combine_chunks().cast(TEXT) for column in pages.columns)
    lines = pc.binary_join_element_wise(*columns, pa.scalar("\x1f", TEXT), null_handling="replace")
    return np.frombuffer(b"".join(map(xxh3_64_digest, lines.cast(pa.large_binary()).to_pylist())), np.uint64)


def _kept_segments(held: dict[Path, Keys], fingerprints: Keys, sizes: Array, writing: int) -> list[Path]:
    """Those that are not merged with the new pages, whose size is `writing`."""
    alive = {file: is_among(fingerprints, own) for file, own in held.items()}
    size_of = {file: int(sizes[mask].sum()) for file, mask in alive.items()}
    kept = []
    for file in sorted(held, key=size_of.__getitem__):
        is_small = writing and size_of[file] < max(MERGING.factor * writing, MERGING.least_size)
        is_sparse = alive[file].sum() < MERGING.least_alive * len(held[file])
        if is_sparse or (is_small and writing + size_of[file] <= MERGING.max_size):
            writing += size_of[file]
        else:
            kept.append(file)
    return kept[::-1]


def _share(file: Path, folder: Path) -> None:
    try:
        (folder / file.name).hardlink_to(file)
    except OSError:  # exFAT and some network file systems have no hard links
        shutil.copyfile(file, folder / file.name)


def _joined(arrays: Iterable[Keys]) -> Keys:
    return np.concatenate([np.empty(0, np.uint64), *arrays])
