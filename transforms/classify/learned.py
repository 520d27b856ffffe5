"""The samples that courses have found in the library: when to look for them, and what becomes of them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_hexdigest

from kesou.inputs.packs import is_pack
from kesou.inputs.training_set import Learned, LearnedSample, Sample, TrainingSet
from kesou.transforms.catalog import pending_originals, representatives, rows_of, rows_where
from kesou.transforms.classify import tuning
from kesou.transforms.classify.classifier import Classifier
from kesou.transforms.classify.examples import Example, course_examples
from kesou.transforms.classify.features import MAX_CHARACTERS, Rows
from kesou.transforms.classify.library import Library
from kesou.transforms.classify.rivals import Rivals
from kesou.transforms.classify.self_training import Choice, choose_samples, needs_samples
from kesou.transforms.corrections import Places
from kesou.transforms.stage import Corpus
from kesou.transforms.text.school import named_level


def _source(examples: Sequence[Example]) -> str:
    """A hash of what the user gave a course."""
    return xxh3_64_hexdigest(msgspec.json.encode(sorted((e.chapter, e.text) for e in examples)))


def still_valid(stored: Mapping[str, Learned], training_set: TrainingSet) -> dict[str, Learned]:
    courses = [course for course in training_set.courses() if course in stored]
    return {c: stored[c] for c in courses if stored[c].source == _source(course_examples(c, training_set))}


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


def learn(library: Library, classifier: Classifier, places: Places) -> dict[str, Learned]:
    """What each course has learned, brought up to date and saved. The classifier has the corrected samples."""
    corpus = library.corpus
    inputs, catalog, stored = corpus.inputs, corpus.catalog, corpus.inputs.learned.read()
    courses = inputs.training_set.courses() if inputs.settings.classify.learn else {}
    originals = np.flatnonzero(np.isin(library.rows, pending_originals(catalog)))
    size, current = int(np.diff(library.starts)[originals].sum()), dict(stored)
    for course in courses:
        rivals, examples = classifier.rivals_of[course], course_examples(course, inputs.training_set)
        source = _source(examples)
        learned = stored[course] if course in stored and stored[course].source == source else Learned(source, 0, [])
        counts = Counter(sample.chapter for sample in learned.samples)
        short = {chapter for chapter in rivals.chapters[course] if counts[chapter] < tuning.ENOUGH_LEARNED}
        if short and size > tuning.GROWTH * learned.passages:
            own = np.intersect1d(originals, library.holding(rivals.takes(course, library.subjects)))
            if is_pack(course) or not needs_samples(examples):
                choices = list(_named_passages(library, own, course, rivals))
            else:
                choices = choose_samples(course, rivals, library.scan(own), learned.samples)
            found = _samples(corpus, [choice for choice in choices if choice.chapter in short])
            seen = {sample.text for sample in learned.samples}
            samples = [*learned.samples, *{s.text: s for s in found if s.text not in seen}.values()]
            learned = Learned(source, size, samples)
        if learned.samples or course in stored:
            current[course] = learned
    current = {course: without_withdrawn(learned, catalog, places) for course, learned in current.items()}
    for course in (course for course in current if current[course] != stored.get(course)):
        inputs.learned.write(course, current[course])
    return {course: current[course] for course in courses if course in current}


def _named_passages(library: Library, places: Rows, course: str, rivals: Rivals) -> Iterator[Choice]:
    """Passages of the school's own files that a name or a tag puts in one chapter, a few from each file."""
    names, counts, level = rivals.names[course], Counter[str](), named_level(course)
    places = places[library.is_file[places] & (np.isin(library.levels[places], (0, level)) | (not level))]
    places = places[np.argsort(library.keys[places], kind="stable")]
    for place, named in zip(places.tolist(), library.passage_names(places), strict=True):
        chapters = names.find(named).chapters
        is_own = rivals.takes(course, library.subjects[library.starts[place] : library.starts[place + 1]])
        for row in np.flatnonzero(is_own & (chapters.sum(axis=1) == 1))[: tuning.MAX_CORRECTED_PER_PAGE].tolist():
            counts[chapter := rivals.chapters[course][chapters[row].argmax()]] += 1
            if counts[chapter] <= tuning.ENOUGH_LEARNED:
                yield Choice(int(library.keys[place]), row + 1, chapter)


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
