"""Classify: each passage gets its subject and chapter, and each document those of its passages.

The per-batch function counts features and judges the subject by them. The whole-library step adds what names and
corrections say, and files the documents that the snapshot in service has not filed with the same courses.
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_hexdigest

from kesou.inputs.training_set import TrainingSet
from kesou.messages import as_plain_text
from kesou.storage import schemas
from kesou.storage.parts import Slice, conform, open_part, read_part, write_part
from kesou.storage.snapshots import Snapshot
from kesou.transforms.catalog import Rows, assign
from kesou.transforms.classify.classifier import Classifier
from kesou.transforms.classify.corrected import with_corrected
from kesou.transforms.classify.documents import passage_features, passages_of
from kesou.transforms.classify.learned import learn, with_learned
from kesou.transforms.classify.library import Library
from kesou.transforms.classify.subjects import number_of
from kesou.transforms.corrections import Places, corrected_places
from kesou.transforms.stage import Corpus, Inputs, Outcome, Stage
from kesou.transforms.text.analyser import load_analyser

FILED = ["subject", "course", "chapter", "chapters", "chapter_shares", "chapter_score", "sections", "passage_labels"]
THREADS = 2  # half of filing is native code that lets another thread run

_classifier = lru_cache(2)(Classifier)


def finish(corpus: Corpus) -> Outcome:
    catalog, inputs, library = corpus.catalog, corpus.inputs, Library(corpus)
    rows, keys, analyser = library.rows, library.keys, load_analyser(inputs.lexicon)
    places, training_set = _corrected(corpus)
    classifier = _classifier(training_set, analyser, inputs.settings.classify)
    given: dict[int, Places] = {}  # by the document's place in the library
    for (row, number), chapters in sorted(places.items()):
        if (place := int(rows.searchsorted(row))) < len(rows) and rows[place] == row:
            given.setdefault(place, {})[place, number] = chapters
            if chapters and (subject := classifier.rivals_of[chapters[0][0]].subject or number_of(chapters[0][1])):
                library.subjects[passages_of(library.starts, place, number)] = subject
    if learned := learn(library, classifier, places):
        classifier = _classifier(with_learned(training_set, learned), analyser, inputs.settings.classify)

    versions, before = _versions(library, classifier, given), _filed_before(corpus)
    is_new = ~pc.is_in(versions, before["version"].combine_chunks()).to_numpy(zero_copy_only=False)
    fresh = _file(library, classifier, np.flatnonzero(is_new), versions, given)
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


def _filed_before(corpus: Corpus) -> pa.Table:
    previous = corpus.previous
    # The stage's version covers the features, and this the code that files by them.
    if previous and previous.manifest().versions["build"] == corpus.code:
        return conform(read_part(previous.labels), schemas.LABELS)
    return schemas.LABELS.empty_table()


def _versions(library: Library, classifier: Classifier, given: Mapping[int, Places]) -> pa.Array:
    """A hash of all that decides each document's filing. A change to one subject's courses leaves the others' alone."""
    inputs = library.corpus.inputs
    models = np.full(len(library.rows), int(_hash(inputs.lexicon, inputs.settings.classify), 16), np.uint64)
    for rivals in classifier.rivals:
        models[library.holding(rivals.wants(library.subjects))] ^= np.uint64(int(_hash(rivals.training_set), 16))
    corrections = ([(n, own) for (_, n), own in given.get(place, {}).items()] for place in range(len(models)))
    return pa.array(map(_hash, models.tolist(), library.keys.tolist(), library.names, corrections), schemas.TEXT)


def _file(
    library: Library, classifier: Classifier, places: Rows, versions: pa.Array, given: Mapping[int, Places]
) -> list[pa.Table]:
    def file_group(piece: Slice) -> pa.Table:
        tables = []
        for own, documents in library.batches(piece, places):
            corrections = {
                (row, number): chapters
                for row, place in enumerate(own.tolist())
                for (_, number), chapters in given.get(place, {}).items()
            }
            filed = classifier.file(documents, corrections).append_column("key", pa.array(library.keys[own]))
            tables.append(conform(filed.append_column("version", versions.take(own)), schemas.LABELS))
        return pa.concat_tables(tables)

    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(file_group, library.locate(places)))


def _hash(*values: object) -> str:
    return xxh3_64_hexdigest(msgspec.msgpack.encode(values, enc_hook=as_plain_text))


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
