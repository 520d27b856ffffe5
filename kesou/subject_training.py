"""`python -m kesou.subject_training` fits the model of subjects on the packs. Run it after editing one."""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
from xxhash import xxh3_64_hexdigest

from kesou.inputs.packs import COUNTER_EXAMPLES, course_title, pack_titles
from kesou.inputs.word_lists import Lexicon
from kesou.samples import read_training_set
from kesou.scaffold import create_workspace
from kesou.storage.workspace import Workspace
from kesou.transforms.classify.examples import course_examples, term_weights
from kesou.transforms.classify.features import AnalysedText, Vocabulary, analyse, count_features
from kesou.transforms.classify.subjects import CLASSES, MODEL_FILE
from kesou.transforms.ridge import fit_ridge, unit_rows
from kesou.transforms.text.analyser import load_analyser
from kesou.transforms.text.counter_examples import general_texts
from kesou.transforms.text.school import SUBJECTS, stated_subject
from kesou.user_files import read_table

PENALTY = 0.5
# A class's targets are scaled by this power of its rarity, or the largest would have every text that is like no other.
BALANCE, SCALES = 0.3, (0.7, 1.3)
# The texts of 语文 are about the other subjects' matter, and only their questions are its own.
CHINESE_SCALE = 1.2
# Real texts of every subject have more numbers and punctuation than the samples of any but maths.
NUMBER_WEIGHT = 0.1
# The features with the largest coefficients are kept, which keeps the file small.
FEATURES = 80_000

_NUMBERS = re.compile(r"[\d,.。、:;()?“”%_ ]+")


def labelled_texts() -> dict[str, str]:
    """Each text with its class: one of `CLASSES`, or a kind of other text."""
    with TemporaryDirectory() as folder:
        create_workspace(Path(folder), list(pack_titles()))
        packs = read_training_set(Workspace.open(folder))
    texts = {sample.text: stated_subject(course_title(sample.course or "")) or "" for sample in packs.neighbours}
    for pack in pack_titles():
        texts |= {e.text: stated_subject(course_title(pack)) or e.chapter for e in course_examples(pack, packs)}
    return texts | dict(_other_texts())


def _other_texts() -> Iterator[tuple[str, str]]:
    yield from ((sample.text, "general") for sample in general_texts())
    for table in sorted(COUNTER_EXAMPLES.glob("*.csv")):
        for _, record in read_table(table, {"text": ()}, {"subject": ()}):
            yield record["text"], record["subject"] or table.stem


def digest(texts: dict[str, str]) -> str:
    return xxh3_64_hexdigest(msgspec.json.encode(texts))


def fit(texts: dict[str, str], file: Path) -> None:
    names = [*CLASSES, *sorted(set(texts.values()) - set(CLASSES))]
    classes = np.eye(len(names), dtype=np.float32)[list(map(names.index, texts.values()))]
    analysed = analyse(load_analyser(Lexicon()), ((text, "") for text in texts))
    features = count_features(analysed)
    vocabulary = Vocabulary(features.hashes)
    vectors = vocabulary.vectors(features)
    weights = term_weights(vectors, classes)
    numbers = count_features([AnalysedText(run, run) for text in analysed for run in _NUMBERS.findall(text.text)])
    weights[np.setdiff1d(vocabulary.vectors(numbers).indices, vocabulary.size - 1)] *= NUMBER_WEIGHT
    sizes = classes.sum(axis=0)
    targets = classes * ((np.median(sizes[: len(SUBJECTS)]) / sizes) ** BALANCE).clip(*SCALES)
    targets[:, CLASSES.index("语文")] *= CHINESE_SCALE
    coefficients = fit_ridge(unit_rows(vectors, weights), targets, PENALTY).coefficients
    kept = np.sort(np.argsort(-np.abs(coefficients[:-1]).max(axis=1) * weights[:-1])[:FEATURES])
    columns, unit = np.r_[kept, -1], np.abs(coefficients).max() / 2000
    np.savez_compressed(
        file,
        steps=np.diff(vocabulary.hashes[kept], prepend=0).astype(np.uint32),
        weights=weights[columns].astype(np.float16),
        coefficients=np.asfortranarray((coefficients[columns] / unit).round().astype(np.int16)),
        unit=np.float32(unit),
        digest=digest(texts),
    )


if __name__ == "__main__":
    fit(labelled_texts(), MODEL_FILE)
