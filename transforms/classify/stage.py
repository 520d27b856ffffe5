"""Classify: each document gets its chapters. A person's correction outranks the classifier."""

import numpy as np

from kesou.inputs.corrections import Chapter
from kesou.storage import schemas
from kesou.transforms.catalog import assign, corrected_rows, keys_of, pending
from kesou.transforms.classify.classifier import classify
from kesou.transforms.stage import Corpus, Outcome, Stage


def finish(corpus: Corpus) -> Outcome:
    catalog, rows = corpus.catalog, pending(corpus.catalog)
    lists = corpus.results["classify"].fetch(keys_of(catalog, rows), ["labels"])["labels"].combine_chunks()
    flat = lists.flatten()
    accepted = np.asarray(flat.field("accepted"), bool)
    owners = rows[np.asarray(lists.value_parent_indices())[accepted]].tolist()
    names = (flat.field(name).filter(accepted).to_pylist() for name in ("course", "chapter"))
    chapters: dict[int, list[Chapter]] = {row: [] for row in rows.tolist()}
    for row, course, chapter in zip(owners, *names, strict=True):
        chapters[row].append((course, chapter))
    given = corrected_rows(catalog, corpus.inputs.corrections)
    corrected = {row: own for row, own in given.items() if row in chapters}
    chapters |= corrected
    catalog = assign(
        catalog,
        rows,
        course=[own[0][0] if own else None for own in chapters.values()],
        chapter=[own[0][1] if own else None for own in chapters.values()],
        chapters=[["/".join(chapter) for chapter in own] for own in chapters.values()],
        corrected=[row in corrected for row in chapters],
    )
    return Outcome(catalog)


STAGE = Stage(
    name="classify",
    source="segment",
    settings=lambda inputs: (inputs.lexicon, inputs.training_set, inputs.settings.classify),
    transform=classify,
    schema=schemas.LABELS,
    finish=finish,
    writes=["course", "chapter", "chapters", "corrected"],
)
