"""Entering the stages' verdicts in the catalog. A person's correction outranks them."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.inputs.corrections import Chapter
from kesou.transforms.catalog import Rows, assign, rows_of, rows_where
from kesou.transforms.links.graph import representatives

Corrections = Mapping[str, list[Chapter]]


def mark_empty(catalog: pa.Table) -> pa.Table:
    """A file whose text could not be read is found by its title, so one that no link gave a title is lost."""
    unread = pc.and_(catalog["state"].is_null(), catalog["reason"].is_valid())
    return assign(catalog, rows_where(pc.and_(unread, pc.equal(catalog["title"].fill_null(""), ""))), state="empty")


def in_order_of_precedence(catalog: pa.Table, rows: Rows) -> Rows:
    """The original is the copy that was stored first. The catalog is sorted by URL, which breaks ties."""
    return rows[np.argsort(catalog["first_stored"].take(rows).to_numpy(), kind="stable")]


def mark_duplicates(catalog: pa.Table, rows: Rows, originals: Rows) -> pa.Table:
    copies = rows != originals
    urls = catalog["url"].take(originals[copies])
    reasons = pc.binary_join_element_wise("a copy of", urls, " ")
    return assign(catalog, rows[copies], state="duplicate", reason=reasons, duplicate_of=urls)


def mark_relevance(catalog: pa.Table, rows: Rows, relevance: pa.ChunkedArray) -> pa.Table:
    catalog = assign(catalog, rows, relevance=relevance)
    copies = rows_where(catalog["duplicate_of"].is_valid())
    originals = rows_of(catalog, catalog["duplicate_of"].take(copies))
    return assign(catalog, copies, relevance=catalog["relevance"].take(originals))


def mark_off_topic(catalog: pa.Table, rows: Rows, threshold: float, corrections: Corrections) -> pa.Table:
    vouched_for = [row for row, chapters in _corrected_rows(catalog, corrections).items() if chapters]
    # A page in the running has a reason only if its text could not be read, and then its score says nothing.
    unread = rows_where(catalog["reason"].is_valid())
    rows = np.setdiff1d(rows, np.append(unread, np.array(vouched_for, np.intp)))
    scores = catalog["relevance"].take(rows).to_pylist()
    under, alike = f"is under the threshold {threshold:.3f}", "is low, and it is more like the off-topic pages"
    reasons = [f"relevance {score:.3f} {under if score < threshold else alike}" for score in scores]
    return assign(catalog, rows, state="off_topic", reason=reasons)


def mark_chapters(catalog: pa.Table, rows: Rows, labels: pa.ChunkedArray, corrections: Corrections) -> pa.Table:
    """`labels` is the column of `LABELS` for those rows."""
    lists = labels.combine_chunks()
    flat = lists.flatten()
    accepted = np.asarray(flat.field("accepted"), bool)
    owners = rows[np.asarray(lists.value_parent_indices())[accepted]].tolist()
    names = (flat.field(name).filter(accepted).to_pylist() for name in ("course", "chapter"))
    chapters: dict[int, list[Chapter]] = {row: [] for row in rows.tolist()}
    for row, course, chapter in zip(owners, *names, strict=True):
        chapters[row].append((course, chapter))
    corrected = {row: given for row, given in _corrected_rows(catalog, corrections).items() if row in chapters}
    chapters |= corrected
    return assign(
        catalog,
        rows,
        course=[own[0][0] if own else None for own in chapters.values()],
        chapter=[own[0][1] if own else None for own in chapters.values()],
        chapters=[["/".join(chapter) for chapter in own] for own in chapters.values()],
        corrected=[row in corrected for row in chapters],
    )


def _corrected_rows(catalog: pa.Table, corrections: Corrections) -> dict[int, list[Chapter]]:
    """A correction follows its page to a new address, and from a copy to the original, unless that has its own."""
    if not corrections:
        return {}
    stands_for = representatives(catalog)
    rows = rows_of(catalog, pa.array(list(corrections), pa.string())).tolist()
    own = {row: chapters for row, chapters in zip(rows, corrections.values(), strict=True) if row >= 0}
    return {int(stands_for[row]): chapters for row, chapters in own.items()} | own
