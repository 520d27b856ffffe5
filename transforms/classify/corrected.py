"""The samples that corrections become."""

from collections.abc import Sequence

import msgspec
import numpy as np
import pyarrow as pa

from kesou.inputs.corrections import Chapter
from kesou.inputs.training_set import Sample, TrainingSet
from kesou.storage.parts import Parts
from kesou.transforms.classify import tuning
from kesou.transforms.corrections import Places, segmented


def with_corrected(training_set: TrainingSet, catalog: pa.Table, places: Places, tokens: Parts) -> TrainingSet:
    """Corrected passages as samples, and a few passages of each corrected page. `tokens` are the segment stage's."""
    samples: dict[Chapter | None, list[Sample]] = {}
    is_copy = np.asarray(catalog["copy_rank"].is_valid())
    for row, url, page in segmented(catalog, (row for row, _ in places if not is_copy[row]), tokens):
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
