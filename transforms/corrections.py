"""Corrections in the library: the pages and passages that they name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.inputs.corrections import Chapter, PassageCorrection
from kesou.storage.parts import Parts
from kesou.storage.url_patterns import UrlPatterns
from kesou.transforms.catalog import corrected_rows, keys_of, representatives, rows_of, rows_where
from kesou.transforms.text.folding import fold

# A row of the catalog and a passage's number, which is 0 for the whole page.
Places = dict[tuple[int, int], list[Chapter]]

EXCERPT_END = 60  # characters of each end of a passage. Problems that share a text differ at the end.
LEAST_LIKENESS = 0.8  # of an edited passage to its excerpt


def corrected_places(
    catalog: pa.Table,
    corrections: Mapping[str, list[Chapter]],
    passages: Sequence[PassageCorrection],
    tokens: Parts | None,
) -> Places:
    """A page's own correction outranks a pattern, and a pattern one that covers more pages."""
    by_url: dict[str, list[Chapter]] = {}
    covered = {url: rows_where(UrlPatterns([url]).mask(catalog["url"])) for url in corrections if "*" in url}
    for pattern in sorted(covered, key=lambda pattern: -len(covered[pattern])):
        by_url |= dict.fromkeys(catalog["url"].take(covered[pattern]).to_pylist(), corrections[pattern])
    rows = corrected_rows(catalog, by_url) | corrected_rows(catalog, corrections)
    places = {(row, 0): chapters for row, chapters in rows.items() if row >= 0}
    stored = rows_of(catalog, pa.array([passage.url for passage in passages], catalog["url"].type))
    stands_for = representatives(catalog) if passages else stored
    owners = np.r_[stands_for, -1][stored].tolist()
    named = {owner: np.flatnonzero(stands_for == owner).tolist() for owner in set(owners) - {-1}}
    pages = (
        {row: page for row, _, page in segmented(catalog, chain(*named.values()), tokens)} if tokens and named else {}
    )
    for owner, own_row, correction in zip(owners, stored.tolist(), passages, strict=False):
        # It holds for that passage in each copy, unless the copy has a correction of its own.
        for row in named.get(owner, ()):
            number = _number_now(correction, pages[row]["passages"] or ()) if row in pages else None
            if number and (row == own_row or (row, number) not in places):
                places[row, number] = list(correction.chapters)
    return places


def excerpt_of(text: str) -> str:
    """In brackets, so that a spreadsheet never takes it for a formula."""
    text = " ".join(fold(text).split())
    return f"「{text[:EXCERPT_END]}…{text[-EXCERPT_END:]}」" if len(text) > 2 * EXCERPT_END else f"「{text}」"


def segmented(catalog: pa.Table, wanted: Iterable[int], tokens: Parts) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """The row, address and tokens of those pages that have passages."""
    is_read = pc.is_in(catalog["state"].fill_null("indexed"), pa.array(["indexed", "off_topic", "empty"]))
    is_read = pc.and_(pc.or_(is_read, catalog["copy_rank"].is_valid()), catalog["key"].is_valid())
    rows = np.intersect1d(list(wanted), rows_where(is_read)).astype(np.intp)
    pages = tokens.fetch(keys_of(catalog, rows), ["folded_title", "passages"]).to_pylist()
    return zip(rows.tolist(), catalog["url"].take(rows).to_pylist(), pages, strict=True)


def _number_now(correction: PassageCorrection, passages: Iterable[Mapping[str, Any]]) -> int | None:
    """That of the passage most like the one that was corrected; None if it has left the document."""
    excerpts = {passage["number"]: excerpt_of(passage["folded_text"]) for passage in passages}
    if not correction.excerpt or excerpts.get(correction.number) == correction.excerpt:
        return correction.number
    likeness = {number: SequenceMatcher(None, correction.excerpt, own).ratio() for number, own in excerpts.items()}
    alike = (number for number in likeness if likeness[number] >= LEAST_LIKENESS)
    return max(alike, key=lambda number: (likeness[number], -abs(number - correction.number)), default=None)
