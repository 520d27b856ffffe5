"""The labelled texts that a course's classifier learns from, and the vector space that they span."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kesou.inputs.training_set import Sample, TrainingSet
from kesou.inputs.word_lists import Term
from kesou.messages import Message
from kesou.storage.errors import KesouError
from kesou.transforms.classify import tuning
from kesou.transforms.classify.features import MAX_CHARACTERS, Vocabulary
from kesou.transforms.ridge import Matrix
from kesou.transforms.text.analyser import Analyser
from kesou.transforms.word_vectors import UNLISTED_IDF, word_weight

# A heading names in words what its problems write in notation.
_NOTATION = {
    "三角": r"\sin \cos \tan",
    "正弦": r"\sin",
    "余弦": r"\cos",
    "正切": r"\tan",
    "对数": r"\log \lg \ln",
    "极限": r"\lim",
    "积分": r"\int",
    "向量": r"\vec",
    "集合": r"\cap \cup \subseteq",
    "复数": "i z",
    "根式": r"\sqrt",
    "物质的量": "mol",
}


class Example(NamedTuple):
    name: str
    chapter: str
    text: str
    title: str = ""
    kind: Literal["sample", "terms", "heading"] = "sample"
    section: str | None = None


def course_examples(course: str, training_set: TrainingSet) -> list[Example]:
    samples = [sample for sample in training_set.chapters if sample.course == course]
    if len(samples) > tuning.MAX_SAMPLES:
        raise KesouError(
            Message(
                "The course {0} has {1} samples. Keep at most {2} of them.", course, len(samples), tuning.MAX_SAMPLES
            )
        )
    headings = [
        Example(f"syllabus: {h.text}", h.chapter, _with_notation(h.text), kind="heading", section=h.section)
        for h in training_set.headings
        if h.course == course
    ]
    terms = (term for term in training_set.terms if term.course == course)
    return [*sample_examples(samples), *term_examples(terms), *headings]


def sample_examples(samples: Sequence[Sample]) -> Iterator[Example]:
    sizes = Counter(sample.chapter for sample in samples)
    for sample in samples:
        count = max(1, min(tuning.EXAMPLES_PER_CHAPTER // sizes[sample.chapter], len(sample.text) // MAX_CHARACTERS))
        for number in range(count):
            name = f"{sample.name}, part {number + 1}" if number else sample.name
            text = sample.text[number * len(sample.text) // count :][: 2 * MAX_CHARACTERS]
            yield Example(name, sample.chapter or "", text, sample.title, section=sample.section)


def term_examples(terms: Iterable[Term]) -> Iterator[Example]:
    bundles: dict[tuple[str, str | None], list[list[Term]]] = {}
    for term in sorted(terms, key=lambda term: -term.weight):
        if term.chapter:
            filled = bundles.setdefault((term.chapter, term.section), [[]])
            if filled[-1] and sum(member.weight for member in filled[-1]) + term.weight > tuning.BUNDLE_WEIGHT:
                filled.append([])
            filled[-1].append(term)
    for (chapter, section), filled in bundles.items():
        for bundle in filled:
            text = " ".join(term.word for term in bundle)
            yield Example(f"terms.txt: {text}", chapter, text, kind="terms", section=section)


def _with_notation(heading: str) -> str:
    # 三角形 is a figure, and has no sines.
    name = heading if "解" in heading else heading.replace("三角形", "")
    return " ".join([heading, *(notation for word, notation in _NOTATION.items() if word in name)])


def term_weights(vectors: csr_array, classes: Matrix) -> Matrix:
    """IDF, times how concentrated a feature is in one class. `classes` has a 1 in each row's column."""
    holders = csr_array((np.ones_like(vectors.data), vectors.indices, vectors.indptr), vectors.shape).T @ classes
    frequency = holders.sum(axis=1)
    held = np.flatnonzero(frequency)
    shares = holders[held] / classes.sum(axis=0).clip(min=1) + tuning.SMOOTHING / classes.shape[1]
    shares /= shares.sum(axis=1, keepdims=True)
    concentration = 1 + (shares * np.log(shares)).sum(axis=1) / np.log(classes.shape[1])
    idf = 1 + np.log((len(classes) + 1) / (frequency[held] + 1))
    known = idf**tuning.IDF_POWER * np.sqrt(concentration.clip(min=1e-6))
    # Unknown features count in a passage's length, so that a stray known word makes no match.
    weights = np.full(len(frequency), np.median(known[frequency[held] == frequency[held].min()]), np.float32)
    weights[held] = known
    return weights


def heading_matches(
    headings: Sequence[tuple[str, int, float]], vectors: csr_array, vocabulary: Vocabulary, analyser: Analyser
) -> Matrix:
    """How strongly each row holds the words of each class's headings, which are given with their class and weight.

    A word counts by its rarity, in the rows and in the language, and by how far one class has it to itself.
    """
    analysed = [analyser.words(text) for text, _, _ in headings]
    # Problems say 棱柱 and 圆锥 where their heading says 柱体 and 锥体.
    analysed = [[*own, *(character for character in "".join(own) if character >= "㐀")] for own in analysed]
    words = list(dict.fromkeys(word for own in analysed for word in own if not word[0].isdigit()))
    uses = np.zeros((len(words), 1 + max(column for _, column, _ in headings)))
    for own, (_, column, weight) in zip(analysed, headings, strict=True):
        text = " ".join(own)
        uses[:, column] += [weight * (word in own or (len(word) > 1 and word > "~" and word in text)) for word in words]
    held = vocabulary.holders(vectors, words)
    rarity = np.log((held.shape[0] + 2) / (held.sum(axis=0) + 1))
    rarity *= [word_weight(word) / UNLISTED_IDF**2 if word >= "㐀" else 1 for word in words]
    return np.asarray(held @ (rarity[:, None] * uses**1.5 / uses.sum(axis=1, keepdims=True)))


def sharpened(scores: Matrix) -> Matrix:
    """Each row as shares that favour its highest scores."""
    powers = (scores.clip(min=0) / scores.max(axis=1, keepdims=True).clip(min=1e-9)) ** 4
    return np.asarray(powers / powers.sum(axis=1, keepdims=True).clip(min=1e-9), np.float32)
