"""Classify: each passage gets its chapter, and each document those of its passages. A correction outranks both.

The per-batch function only counts features. The whole-library step fits the classifier, and files the documents that
the snapshot in service has not filed with the same one.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from kesou.inputs.training_set import TrainingSet
from kesou.storage import schemas
from kesou.storage.parts import Slice, conform, open_part, read_part, write_part
from kesou.storage.snapshots import Snapshot
from kesou.transforms.catalog import Rows, assign, keys_of, pending
from kesou.transforms.classify.classifier import fit_classifier
from kesou.transforms.classify.corrected import with_corrected
from kesou.transforms.classify.features import Documents, passage_features
from kesou.transforms.classify.learned import learn, with_learned
from kesou.transforms.corrections import Places, corrected_places
from kesou.transforms.stage import Corpus, Inputs, Outcome, Stage
from kesou.transforms.text.analyser import load_analyser
from kesou.transforms.text.folding import fold
from kesou.transforms.text.school import stated_level
from kesou.transforms.urls import step_name

FILED = ["course", "chapter", "chapters", "chapter_shares", "chapter_score", "sections", "passage_labels"]
# Few enough for their scores to stay in the processor's cache.
BATCH_DOCUMENTS = 500
THREADS = 2  # half of filing is native code that lets another thread run

_fitted = lru_cache(1)(fit_classifier)


def finish(corpus: Corpus) -> Outcome:
    catalog, inputs, rows = corpus.catalog, corpus.inputs, pending(corpus.catalog)
    places, training_set = _corrected(corpus)
    training_set = with_learned(training_set, learn(corpus, training_set, places))

    by_row: dict[int, Places] = {}
    for place, chapters in sorted(places.items()):
        by_row.setdefault(place[0], {})[place] = chapters
    model, levels = _hash(training_set, inputs.lexicon, inputs.settings.classify), _levels(catalog, rows)
    given = [[(number, own) for (_, number), own in by_row.get(row, {}).items()] for row in rows.tolist()]
    keys = keys_of(catalog, rows)
    versions = pa.array(map(_hash, [model] * len(rows), keys.tolist(), levels.tolist(), given), schemas.TEXT)

    before = _filed_before(corpus)
    is_new = ~pc.is_in(versions, before["version"].combine_chunks()).to_numpy(zero_copy_only=False)
    fresh = _file(corpus, training_set, rows[is_new], versions.filter(is_new), by_row)
    labels = pa.concat_tables([before, *fresh])
    labels = labels.take(pc.index_in(versions, labels["version"].combine_chunks()))
    write_part(corpus.snapshot.labels, labels.replace_schema_metadata({"learned": _hash(inputs.learned.read())}))

    outline = ["/".join(filter(None, (h.course, h.chapter, h.section))) for h in training_set.headings]
    corpus.snapshot.outline.write_bytes(msgspec.json.encode(list(dict.fromkeys(outline))))

    corrected = np.isin(rows, [row for row, number in places if not number])
    catalog = assign(catalog, rows, corrected=corrected, **{name: labels[name] for name in FILED})
    return Outcome(catalog, int(np.isin(keys[is_new], before["key"].to_numpy()).sum()))


def is_current(snapshot: Snapshot, inputs: Inputs) -> bool:
    """Whether the learned samples are still those that the snapshot was filed with."""
    with open_part(snapshot.labels) as labels:
        return bool(labels.schema_arrow.metadata[b"learned"].decode() == _hash(inputs.learned.read()))


def _corrected(corpus: Corpus) -> tuple[Places, TrainingSet]:
    catalog, given, tokens = corpus.catalog, corpus.inputs.training_set, corpus.results["segment"]
    places = corrected_places(catalog, corpus.inputs.corrections, given.corrected_passages, tokens)
    return places, with_corrected(given, catalog, places, tokens)


def _levels(catalog: pa.Table, rows: Rows) -> NDArray[np.int8]:
    """The school level that each page's grade states; else an imported file's name, or its nearest folder."""
    level_of = cache(lambda name: stated_level(fold(name or "")))
    levels = []
    for page in catalog.select(["grade", "folder", "url"]).take(rows).to_pylist():
        path = [*page["folder"].split("/"), step_name(page["url"].rpartition("/")[2])] if page["folder"] else []
        levels.append(next(filter(None, map(level_of, [page["grade"], *reversed(path)])), 0))
    return np.array(levels, np.int8)


def _filed_before(corpus: Corpus) -> pa.Table:
    previous = corpus.previous
    # The stage's version covers the features, and this the code that files by them.
    if previous and previous.manifest().versions["build"] == corpus.code:
        return conform(read_part(previous.labels), schemas.LABELS)
    return schemas.LABELS.empty_table()


def _file(
    corpus: Corpus, training_set: TrainingSet, rows: Rows, versions: pa.Array, by_row: dict[int, Places]
) -> list[pa.Table]:
    if not len(rows):
        return []
    catalog, inputs, keys = corpus.catalog, corpus.inputs, keys_of(corpus.catalog, rows)
    classifier = _fitted(training_set, load_analyser(inputs.lexicon), inputs.settings.classify)
    levels, order = _levels(catalog, rows), np.argsort(keys)

    def file_group(piece: Slice) -> pa.Table:
        group, tables = piece.read(), []
        for start in range(0, len(group), BATCH_DOCUMENTS):
            batch = group.slice(start, BATCH_DOCUMENTS)
            own = order[np.searchsorted(keys, batch["key"].to_numpy(), sorter=order)]
            documents = Documents.of(batch)
            stated = np.where(documents.levels > 0, documents.levels, levels[own][documents.owners])
            corrections = {
                (place, number): chapters
                for place, row in enumerate(rows[own].tolist())
                for (_, number), chapters in by_row.get(row, {}).items()
                if number <= documents.starts[place + 1] - documents.starts[place]
            }
            filed = classifier.file(documents._replace(levels=stated), corrections)
            filed = filed.append_column("key", batch["key"]).append_column("version", versions.take(own))
            tables.append(conform(filed, schemas.LABELS))
        return pa.concat_tables(tables)

    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(file_group, corpus.results["classify"].locate(keys)))


def _hash(*values: object) -> str:
    return xxh3_64_hexdigest(msgspec.msgpack.encode(values))


STAGE = Stage(
    name="classify",
    source="segment",
    transform=passage_features,
    reads=["key", "folded_title", "title_words", "passages"],
    schema=schemas.FEATURES,
    finish=finish,
    writes=[*FILED, "corrected"],
    is_current=is_current,
)
