"""The relevance of a fetched page to the topic, and the words of its links."""

import math
import re
import zlib
from collections import deque
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import msgspec
import numpy as np

from kesou.inputs.training_set import Sample, TrainingSet
from kesou.settings import Topic
from kesou.spiders.frontier import Numbers
from kesou.spiders.link_scorer import GuideWords, context_hashes, hashed, stressed, uses
from kesou.transforms.reading.document import Document
from kesou.transforms.relevance.model import fit_topic
from kesou.transforms.text.analyser import Analyser
from kesou.user_files import decode_name


@dataclass(frozen=True)
class PageScoring:
    """How a fetched page's relevance is estimated, and how much of it is read for that."""

    read_bytes: int = 4500  # of its beginning; counting bytes gives Chinese, which is denser, fewer characters
    skimmed_characters: int = 18_000  # of a sample, and of a page that is searched for its links' texts
    read_links: int = 100
    context_bytes: int = 80  # on each side of a link
    beside_tokens: int = 2  # next to a link, which count as features of their own
    max_samples: int = 400
    same_title: int = 3  # the likeness, otherwise at most 1, of a link whose text is a sample's title
    # The odds that a page is good grow with this power of its similarity, and are even at this share of a sample's.
    power: int = 2
    even_share: float = 0.7
    feedback: float = 1.3  # what each standard deviation of the page's mean word weight adds to the log odds
    least_deviation: float = 0.02
    recent_pages: int = 50
    least_relevance: float = 0.03  # any page is worth more than a dead link
    sample_pages: float = 1.5  # a sample counts as this many fetched pages that are wholly on the topic
    term_pages: float = 12.0  # and a term of weight 1 as this many


SCORING = PageScoring()

# Words in the links to teaching material, and to administrative pages, on almost any school site.
TEACHING_WORDS = "教案 课件 试题 试卷 讲义 学案 导学案 习题 教研 学科"
ADMINISTRATIVE_WORDS = "登录 注册 招标 采购 招聘 留言 版权 打印 login logout"

_TOKENS = re.compile(r"[A-Za-z]+|\d+|\S")
_ADDRESS_NOISE = re.compile(r"\.\w{1,5}(?=$|\?)|\b(?:index|default)\b|[\d_\W]+")


class PageScore(NamedTuple):
    relevance: float  # from 0 to 1
    is_on_topic: bool
    words: Numbers


class PageScorer:
    def __init__(self, training_set: TrainingSet, analyser: Analyser, settings: Topic) -> None:
        self._training_set, self._analyser, self._settings = training_set, analyser, settings
        self._model = fit_topic(training_set, analyser)
        self.filters = training_set.filters(settings.filter)
        self._seeds: list[Sample] = []
        self._recent_weights: deque[float] = deque(maxlen=SCORING.recent_pages)
        # An anchor is read in three ways, one soon after another.
        self._analyse = lru_cache(1 << 12)(analyser.words)
        self.words = lru_cache(1 << 15)(self._words)
        self._titles = {
            tuple(analyser.words(sample.title)) for sample in training_set.topic if training_set.has_samples
        }
        self.anchor_similarity = lru_cache(1 << 15)(self._anchor_similarity)
        # Seed pages and corrected pages, which are named by URL, refine the topic but do not define it.
        written = (sample for sample in training_set.topic if "://" not in sample.name)
        self.samples = {zlib.crc32(sample.text.encode(errors="replace")) for sample in written}

    def prime(self, guide: GuideWords) -> None:
        """Start the guide words from the samples and the user's terms."""
        samples = self._training_set.topic[:: 1 + len(self._training_set.topic) // SCORING.max_samples]
        for sample in samples:
            words = uses(self.words(sample.title), self._analyser.words(sample.text[: SCORING.skimmed_characters]))
            guide.add_prior(words, 1, SCORING.sample_pages * min(1, (10 / len(samples)) ** 0.5))
        for term in self._training_set.terms:
            guide.add_prior(stressed(self.words(term.word)), term.weight > 0, SCORING.term_pages * abs(term.weight))
        guide.add_prior(stressed(self.words(TEACHING_WORDS)), 1, SCORING.sample_pages)
        guide.add_prior(stressed(self.words(ADMINISTRATIVE_WORDS)), 0, SCORING.term_pages)

    def add_seed(self, url: str, document: Document, seeds: int) -> None:
        """With no samples, the topic is what the seed pages say."""
        if self._training_set.topic:
            return
        self._seeds.append(Sample(url, _content(document), document.title))
        # Fitting at each doubling keeps the cost linear in the seeds.
        if len(self._seeds) >= seeds or len(self._seeds).bit_count() == 1:
            self._model = fit_topic(
                msgspec.structs.replace(self._training_set, topic=tuple(self._seeds)), self._analyser
            )
            self.anchor_similarity.cache_clear()

    def score(self, url: str, document: Document, guide: GuideWords) -> PageScore:
        if document.state == "error_page":
            return PageScore(0, False, uses([], []))
        title, body = self._analyse(document.title), self._analyser.words(_head(_content(document), SCORING.read_bytes))
        similarity = self._model.similarity(body, title)
        threshold = self._model.threshold if self._settings.threshold is None else self._settings.threshold
        even = max(self._model.threshold, SCORING.even_share * self._model.typical, 0.01)
        # A few samples cover only part of a broad topic. The guide words of the best pages cover the rest.
        words = uses([*self.words(document.title), *self.address_words(url)], body, self._linked_words(document))
        self._recent_weights.append(weight := guide.mean_weight(words))
        recent = np.array(self._recent_weights)
        z_score = (weight - recent.mean()) / (recent.std() + SCORING.least_deviation)
        odds = (similarity / even) ** SCORING.power * math.exp(SCORING.feedback * z_score)
        return PageScore(max(odds / (1 + odds), SCORING.least_relevance), similarity >= threshold, words)

    def address_words(self, url: str) -> list[int]:
        """The words of the last two steps of the path, and of the query."""
        path = "/".join(url.rstrip("/").split("/")[3:][-2:])
        if "%" in path:
            path = decode_name(unquote_to_bytes(path))
        steps = [_ADDRESS_NOISE.sub(" ", step) for step in reversed(path.split("/"))]
        return [word for step in steps for word in self.words(step)]

    def context(self, text: str, anchor: str) -> tuple[list[int], float] | None:
        """The words around an anchor in its line of the main text, and their similarity to the topic."""
        if len(anchor) < 2 or (start := text.find(anchor)) < 0:
            return None
        end = start + len(anchor)
        before = _head(
            text[max(start - SCORING.context_bytes, 0) : start].rpartition("\n")[2][::-1], SCORING.context_bytes
        )[::-1]
        after = _head(text[end : end + SCORING.context_bytes].partition("\n")[0], SCORING.context_bytes)
        if not (words := self._analyser.words(f"{before} {after}") if before or after else []):
            return None
        # What stands right beside a link tells its role, and stop words and marks tell most: 见…, …（教案）.
        beside = [f"<{token}" for token in _TOKENS.findall(before)[-SCORING.beside_tokens :]]
        beside += [f">{token}" for token in _TOKENS.findall(after)[: SCORING.beside_tokens]]
        return context_hashes([*beside, *words]), self._typicality(words)

    def _linked_words(self, document: Document) -> list[int]:
        """The words of the first links in the main text. A menu's say nothing of the page."""
        text = document.text[: SCORING.skimmed_characters]
        anchors = islice((link.anchor for link in document.links if link.anchor in text), SCORING.read_links)
        return [word for anchor in anchors for word in self.words(anchor)]

    def _anchor_similarity(self, anchor: str) -> float:
        """How like the topic a link's text is, from 0 to 1; more if it is a sample's very title."""
        if not (words := self._analyse(anchor)):
            return 0
        if tuple(words) in self._titles:
            return SCORING.same_title
        return self._typicality(words)

    def _typicality(self, words: list[str]) -> float:
        return math.sqrt(min(self._model.similarity(words) / max(self._model.typical, 0.1), 1))

    def _words(self, text: str) -> list[int]:
        return hashed(self._analyse(text)) if text.strip() else []


def _content(document: Document) -> str:
    """A list page is about what it lists."""
    if document.state == "list_page" or not document.text:
        return "\n".join([document.text, *(link.anchor for link in document.links)])
    return document.text


def _head(text: str, size: int) -> str:
    return text[:size].encode(errors="ignore")[:size].decode(errors="ignore")
