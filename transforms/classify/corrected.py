"""Corrections in the library: the pages and passages that they name, and the samples that those become."""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.inputs.corrections import Chapter
from kesou.inputs.training_set import PassageCorrection, Sample, TrainingSet
from kesou.storage.parts import Parts
from kesou.storage.url_patterns import UrlPatterns
from kesou.transforms.catalog import corrected_rows, keys_of, representatives, rows_of, rows_where
from kesou.transforms.classify import tuning

# A row of the catalog and a passage's number, which is 0 for the whole page.
Places = dict[tuple[int, int], list[Chapter]]


def corrected_places(
    catalog: pa.Table, corrections: Mapping[str, list[Chapter]], passages: Sequence[PassageCorrection]
) -> Places:
    """A page's own correction outranks a pattern, and a pattern one that covers more pages."""
    by_url: dict[str, list[Chapter]] = {}
    covered = {url: rows_where(UrlPatterns([url]).mask(catalog["url"])) for url in corrections if "*" in url}
    for pattern in sorted(covered, key=lambda pattern: -len(covered[pattern])):
        by_url |= dict.fromkeys(catalog["url"].take(covered[pattern]).to_pylist(), corrections[pattern])
    rows = corrected_rows(catalog, by_url) | corrected_rows(catalog, corrections)
    places = {(row, 0): chapters for row, chapters in rows.items() if row >= 0}
    stored = rows_of(catalog, pa.array([passage.url for passage in passages], catalog["url"].type))
    owners = np.where(stored < 0, -1, representatives(catalog)[stored]).tolist() if passages and len(catalog) else []
    return places | {(row, p.number): list(p.chapters) for row, p in zip(owners, passages, strict=False) if row >= 0}


def with_corrected(training_set: TrainingSet, catalog: pa.Table, places: Places, tokens: Parts) -> TrainingSet:
    """Corrected passages as samples, and a few passages of each corrected page. `tokens` are the segment stage's."""
    is_read = pc.is_in(catalog["state"].fill_null("indexed"), pa.array(["indexed", "off_topic", "empty"]))
    rows = np.intersect1d([row for row, _ in places], rows_where(pc.and_(is_read, catalog["key"].is_valid())))
    rows = rows.astype(np.intp)
    pages = tokens.fetch(keys_of(catalog, rows), ["folded_title", "passages"]).to_pylist()
    samples: dict[Chapter | None, list[Sample]] = {}
    for row, url, page in zip(rows.tolist(), catalog["url"].take(rows).to_pylist(), pages, strict=True):
        passages = sorted(page["passages"] or (), key=lambda passage: -len(passage["folded_text"]))
        for rank, passage in enumerate(passages):
            inherited = places.get((row, 0)) if rank < tuning.MAX_CORRECTED_PER_PAGE else None
            if (chapters := places.get((row, passage["number"]), inherited)) is not None:
                name = f"{url}, passage {passage['number']}" if len(passages) > 1 else url
                given: Sequence[Chapter | None] = [*chapters] or [None]
                for chapter in given:
                    sample = Sample(name, passage["folded_text"], page["folded_title"], *(chapter or ()))
                    samples.setdefault(chapter, []).append(sample)
    kept = [s for own in samples.values() for s in own[:: 1 + (len(own) - 1) // tuning.MAX_CORRECTED_PER_CHAPTER]]
    return msgspec.structs.replace(
        training_set,
        chapters=(*training_set.chapters, *(sample for sample in kept if sample.chapter)),
        rejected=tuple(sample for sample in kept if not sample.chapter),
    )
