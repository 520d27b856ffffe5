"""Judging a fetched page by the topic, and reading the words of its links."""

import math
import re
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import msgspec
import numpy as np
import xxhash
from w3lib.encoding import html_to_unicode

from kesou.inputs.training_set import Sample, TrainingSet
from kesou.settings import Topic
from kesou.spiders import guide_words
from kesou.spiders.frontier import Numbers
from kesou.spiders.guide_words import GuideWords, hashed, stressed, uses
from kesou.transforms.reading.document import Document
from kesou.transforms.relevance.model import fit_topic
from kesou.transforms.text.analyser import Analyser

# A page says what it is about early. Chinese says it in fewer characters.
READ_BYTES = 4500
SKIMMED_CHARACTERS = 4 * READ_BYTES
READ_LINKS = 100
CONTEXT_BYTES = 80
MAX_SAMPLES = 400
SAME_TITLE = 3
# The odds that a page is good grow with this power of its similarity, and are even at this share of a sample's.
POWER = 2
EVEN_SHARE = 0.7
# What each standard deviation of the guide words' opinion adds to the log odds.
FEEDBACK = 1.3
LEAST_DEVIATION = 0.02
RECENT_PAGES = 50
# Any page is worth more than a dead link.
LEAST_RELEVANCE = 0.03

_ADDRESS_NOISE = re.compile(r"\.\w{1,5}(?=$|\?)|\b(?:index|default)\b|[\d_\W]+")


class Verdict(NamedTuple):
    relevance: float  # from 0 to 1
    is_on_topic: bool
    words: Numbers


class Judge:
    def __init__(self, training_set: TrainingSet, analyser: Analyser, settings: Topic) -> None:
        self._teaching, self._analyser, self._settings = training_set, analyser, settings
        self._model = fit_topic(training_set, analyser)
        self._seeds: list[Sample] = []
        self._promises: deque[float] = deque(maxlen=RECENT_PAGES)
        # An anchor is read in three ways, one soon after another.
        self._analyse = lru_cache(1 << 12)(analyser.words)
        self.words = lru_cache(1 << 15)(self._words)
        self.link_words = lru_cache(1 << 15)(self._link_words)
        self._titles = {
            tuple(analyser.words(sample.title)) for sample in training_set.topic if training_set.has_samples
        }
        self.likeness = lru_cache(1 << 15)(self._likeness)
        # A topic that the seed pages gave is the same topic on the night that it is first learned.
        taught = (training_set.topic if training_set.has_samples else (), training_set.terms)
        self.topic = xxhash.xxh32_intdigest(msgspec.json.encode(taught))

    def teach(self, guide: GuideWords) -> None:
        """Start the guide words from the samples and the user's terms."""
        samples = self._teaching.topic[:: 1 + len(self._teaching.topic) // MAX_SAMPLES]
        for sample in samples:
            words = uses(self.link_words(sample.title), self._analyser.words(sample.text[:SKIMMED_CHARACTERS]))
            guide.count(words, 1, guide_words.SAMPLE_PAGES * min(1, (10 / len(samples)) ** 0.5))
        for term in self._teaching.terms:
            guide.count(stressed(self.words(term.word)), term.weight > 0, guide_words.TERM_PAGES * abs(term.weight))
        guide.count(stressed(self.words(guide_words.TEACHING_WORDS)), 1, guide_words.SAMPLE_PAGES)
        guide.count(stressed(self.words(guide_words.CHORE_WORDS)), 0, guide_words.TERM_PAGES)

    def meet_seed(self, url: str, document: Document, seeds: int) -> None:
        """With no samples, the topic is what the seed pages say."""
        if self._teaching.topic:
            return
        self._seeds.append(Sample(url, _content(document), document.title))
        # Fitting at each doubling keeps the cost linear in the seeds.
        if len(self._seeds) >= seeds or len(self._seeds).bit_count() == 1:
            self._model = fit_topic(msgspec.structs.replace(self._teaching, topic=tuple(self._seeds)), self._analyser)
            self.likeness.cache_clear()

    def read(self, url: str, document: Document, guide: GuideWords) -> Verdict:
        if document.state == "error_page":
            return Verdict(0, False, uses([], []))
        title, body = self._analyse(document.title), self._analyser.words(_head(_content(document), READ_BYTES))
        similarity = self._model.similarity(body, title)
        threshold = self._model.threshold if self._settings.threshold is None else self._settings.threshold
        even = max(self._model.threshold, EVEN_SHARE * self._model.typical, 0.01)
        # A few samples cover only part of a broad topic. Likeness to the best pages so far fills in the rest.
        words = uses([*self.link_words(document.title), *self.address_words(url)], body, self._linked_words(document))
        self._promises.append(promise := guide.promise(words))
        recent = np.array(self._promises)
        opinion = (promise - recent.mean()) / (recent.std() + LEAST_DEVIATION)
        odds = (similarity / even) ** POWER * math.exp(FEEDBACK * opinion)
        return Verdict(max(odds / (1 + odds), LEAST_RELEVANCE), similarity >= threshold, words)

    def address_words(self, url: str) -> list[int]:
        """The words of the last two steps of the path, and of the query."""
        path = "/".join(url.rstrip("/").split("/")[3:][-2:])
        if "%" in path:
            path = html_to_unicode(None, unquote_to_bytes(path), url="http://a.cn/")[1]
        steps = [_ADDRESS_NOISE.sub(" ", step) for step in reversed(path.split("/"))]
        return [word for step in steps for word in self.words(step)]

    def contexts(self, text: str, anchors: list[str]) -> Iterator[list[int]]:
        """The words around each anchor in the main text; none for one that is not in it."""
        for anchor in anchors:
            start = text.find(anchor) if len(anchor) > 1 else -1
            if start < 0:
                yield []
                continue
            end = start + len(anchor)
            before = _head(text[max(start - CONTEXT_BYTES, 0) : start][::-1], CONTEXT_BYTES)[::-1]
            after = _head(text[end : end + CONTEXT_BYTES], CONTEXT_BYTES)
            yield self._words(before.rpartition("\n")[2] + " " + after.partition("\n")[0])

    def _linked_words(self, document: Document) -> list[int]:
        """The words of the first links in the main text. A menu's say nothing of the page."""
        text = document.text[:SKIMMED_CHARACTERS]
        anchors = islice((link.anchor for link in document.links if link.anchor in text), READ_LINKS)
        return [word for anchor in anchors for word in self.words(anchor)]

    def _likeness(self, anchor: str) -> float:
        """How like the topic a link's text is, from 0 to 1; more if it is a sample's very title."""
        if not (words := self._analyse(anchor)):
            return 0
        if tuple(words) in self._titles:
            return SAME_TITLE
        return math.sqrt(min(self._model.similarity(words) / max(self._model.typical, 0.1), 1))

    def _link_words(self, name: str) -> list[int]:
        """A name's words and its ending, which often tells the kind of thing: 定理, 数列, -ium, -ism."""
        ending = name.lower()[-3:] if name.isascii() else name[-1:]
        return [*self._words(name), *hashed([f"-{ending}"] if ending.isalpha() else [])]

    def _words(self, text: str) -> list[int]:
        return hashed(self._analyse(text)) if text.strip() else []


def _content(document: Document) -> str:
    """A list page is about what it lists."""
    if document.state == "list_page" or not document.text:
        return "\n".join([document.text, *(link.anchor for link in document.links)])
    return document.text


def _head(text: str, size: int) -> str:
    return text[:size].encode(errors="ignore")[:size].decode(errors="ignore")
