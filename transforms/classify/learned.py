"""The samples that courses have found in the library: when to look for them, and what becomes of them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from kesou.inputs.training_set import Learned, LearnedSample, Sample, TrainingSet
from kesou.transforms.catalog import keys_of, pending_originals, representatives, rows_of, rows_where
from kesou.transforms.classify import tuning
from kesou.transforms.classify.classifier import Classifier
from kesou.transforms.classify.course_model import Training
from kesou.transforms.classify.examples import course_examples
from kesou.transforms.classify.features import MAX_CHARACTERS, Documents
from kesou.transforms.classify.self_training import Choice, choose_samples, needs_samples
from kesou.transforms.corrections import Places
from kesou.transforms.stage import Corpus
from kesou.transforms.text.analyser import load_analyser


def learners(training_set: TrainingSet) -> dict[str, str]:
    """The courses that learn from the library, each with a hash of what the user gave it."""
    examples = {course: course_examples(course, training_set) for course in training_set.courses()}
    return {
        course: xxh3_64_hexdigest(msgspec.json.encode(sorted((e.chapter, e.text) for e in own)))
        for course, own in examples.items()
        if needs_samples(own)
    }


def still_valid(stored: Mapping[str, Learned], training_set: TrainingSet) -> dict[str, Learned]:
    sources = learners(training_set)
    return {course: learned for course, learned in stored.items() if sources.get(course) == learned.source}


def with_learned(training_set: TrainingSet, learned: Mapping[str, Learned]) -> TrainingSet:
    samples = (
        Sample(f"learned: {sample.url}, passage {sample.passage}", sample.text, "", course, sample.chapter)
        for course in sorted(learned)
        for sample in learned[course].samples
    )
    return msgspec.structs.replace(training_set, chapters=(*training_set.chapters, *samples))


def without_withdrawn(learned: Learned, catalog: pa.Table, places: Places) -> Learned:
    """A sample follows its page to a new address. It goes if a person has labelled it, or the page was taken down."""
    rows = rows_of(catalog, pa.array([sample.url for sample in learned.samples], catalog["url"].type))
    has_moved = np.isin(rows, rows_where(catalog["redirects_to"].is_valid()))
    targets = np.where(has_moved, np.r_[representatives(catalog), -1][rows], -1)
    moved = catalog["url"].take(pa.array(targets, mask=targets < 0)).to_pylist()
    samples = [msgspec.structs.replace(s, url=url or s.url) for s, url in zip(learned.samples, moved, strict=True)]
    taken_down = rows_where(pc.is_in(catalog["state"], pa.array(["denied", "personal_data"])))
    urls = catalog["url"].take([*taken_down, *(row for row, _ in places)] or np.empty(0, int)).to_pylist()
    withdrawn = set(zip(urls, [0] * len(taken_down) + [number for _, number in places], strict=True))
    kept = [s for s in samples if (s.url, 0) not in withdrawn and (s.url, s.passage) not in withdrawn]
    return msgspec.structs.replace(learned, samples=kept)


def learn(corpus: Corpus, training_set: TrainingSet, places: Places) -> dict[str, Learned]:
    """What each course has learned, brought up to date and saved. `training_set` holds the corrected samples."""
    inputs, catalog = corpus.inputs, corpus.catalog
    stored, sources = inputs.learned.read(), learners(inputs.training_set) if inputs.settings.classify.learn else {}
    keys, features = keys_of(catalog, pending_originals(catalog)), corpus.results["classify"]

    @cache
    def size() -> int:
        return sum(len(rows["lengths"].combine_chunks().flatten()) for rows in features.scan(keys, ["lengths"]))

    @cache
    def fitted() -> tuple[Training, Classifier]:
        training = Training(training_set, load_analyser(inputs.lexicon))
        return training, Classifier(training, inputs.settings.classify)

    def library() -> Iterator[tuple[NDArray[np.uint64], Documents]]:
        return ((rows["key"].to_numpy(), Documents.of(rows)) for rows in features.scan(keys))

    current = dict(stored)
    for course, source in sources.items():
        learned = stored[course] if course in stored and stored[course].source == source else Learned(source, 0, [])
        counts = Counter(sample.chapter for sample in learned.samples)
        short = {chapter for chapter in training_set.courses()[course] if counts[chapter] < tuning.ENOUGH_LEARNED}
        if short and size() > tuning.GROWTH * learned.passages:
            choices = choose_samples(course, *fitted(), library, learned.samples)
            found = _samples(corpus, [choice for choice in choices if choice.chapter in short])
            seen = {sample.text for sample in learned.samples}
            samples = [*learned.samples, *{s.text: s for s in found if s.text not in seen}.values()]
            learned = Learned(source, size(), samples)
        if learned.samples or course in stored:
            current[course] = learned
    current = {course: without_withdrawn(learned, catalog, places) for course, learned in current.items()}
    for course in (course for course in current if current[course] != stored.get(course)):
        inputs.learned.write(course, current[course])
    return {course: current[course] for course in sources if course in current}


def _samples(corpus: Corpus, choices: Sequence[Choice]) -> Iterator[LearnedSample]:
    keys = np.array([choice.key for choice in choices], np.uint64)
    urls = corpus.catalog["url"].take(pc.index_in(keys, corpus.catalog["key"].combine_chunks())).to_pylist()
    numbers: dict[int, list[int]] = {}
    for choice in choices:
        numbers.setdefault(choice.key, []).append(choice.number)
    texts = {
        (key, number): passages[number - 1]["folded_text"].as_py()[:MAX_CHARACTERS]
        for rows in corpus.results["segment"].scan(keys, ["key", "passages"])
        for key, passages in zip(rows["key"].to_pylist(), rows["passages"], strict=True)
        for number in numbers[key]
    }
    for choice, url in zip(choices, urls, strict=True):
        yield LearnedSample(choice.chapter, url, choice.number, texts[choice.key, choice.number])
