"""Turning what a course teaches into the labelled passages that its classifier learns from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kesou.inputs.training_set import Sample
from kesou.inputs.word_lists import Term
from kesou.transforms.classify.features import MAX_CHARACTERS, Passage
from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.folding import fold

# A chapter with few samples gets more than their beginnings read, up to about this many passages in all.
PASSAGES_PER_CHAPTER = 40
# Terms are bundled up to this total weight, so a heavy term shares its example with few others and counts for more.
BUNDLE_WEIGHT = 20


class Example(NamedTuple):
    name: str
    chapter: str
    passage: Passage
    is_sample: bool = True


def read_passage(analyser: Analyser, text: str, title: str = "") -> Passage:
    # Words leave out punctuation and stop words, so as many characters of them cover more of the text.
    text = text[: 2 * MAX_CHARACTERS]
    return Passage(fold(text), " ".join(analyser.words(text)), fold(title), " ".join(analyser.words(title)))


def sample_examples(samples: Sequence[Sample], analyser: Analyser) -> Iterator[Example]:
    sizes = Counter(sample.chapter for sample in samples)
    for sample in samples:
        passages = max(1, min(PASSAGES_PER_CHAPTER // sizes[sample.chapter], len(sample.text) // MAX_CHARACTERS))
        for number in range(passages):
            text = sample.text[number * len(sample.text) // passages :]
            yield Example(sample.name, sample.chapter or "", read_passage(analyser, text, sample.title))


def term_examples(terms: Sequence[Term], analyser: Analyser) -> Iterator[Example]:
    bundles: dict[str, list[list[Term]]] = {}
    for term in sorted(terms, key=lambda term: -term.weight):
        if term.chapter:
            filled = bundles.setdefault(term.chapter, [[]])
            if filled[-1] and sum(member.weight for member in filled[-1]) + term.weight > BUNDLE_WEIGHT:
                filled.append([])
            filled[-1].append(term)
    for chapter, filled in bundles.items():
        for bundle in filled:
            text = " ".join(term.word for term in bundle)
            yield Example(f"terms.txt: {text}", chapter, read_passage(analyser, text), is_sample=False)
