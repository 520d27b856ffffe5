"""Predicting the relevance of a link: weights for its words, its features, and a regression over them."""

import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kesou.spiders.frontier import Frontier, Numbers, Scores
from kesou.storage.atomic import write_atomically
from kesou.storage.workspace import Workspace
from kesou.transforms.text.memo import Memo

# A word is counted apart for each use that a page makes of it: one that it repeats, or is titled with, says more.
BUCKETS = 1 << 19
USES = 3
MENTIONED, REPEATED, TITLED = range(USES)
# The frontier keeps many words from around each link, so they are hashed to 16 bits: to a prime number of values.
CONTEXT_BUCKETS = 65_521 + 1

# Each feature, with its prior weight.
FEATURES = {
    "constant": 0,
    "mean word": 1,
    "best word": 1,
    "worst word": 1,
    "repeated words": 1,
    "title words": 1,
    "anchor": 1,
    "text around": 1,
    "same context": 3,  # alone it ranks links about as well as all the others do
    "parents": 1,
    "good parents": 1,
    "all parents": -1,  # what every page links to is a menu
    "endorsement": 1,
    "siblings": 1,
    "fetched siblings": 1,
    "neighbours": 1,
    "hubs": 1,
    "same look": 1,
    "same template": 1,
    "dead template": -1,
    "same site": 1,
    "detour": -1,
}
# What a page passes to each address that it links to.
_COUNT, _RELEVANCE, _SQUARED, _SHARE, _SIBLINGS, _EXPLORED, _HUB = range(7)

FILE_NAME = "link_scorer.npz"


@dataclass(frozen=True)
class LinkLearning:
    """How the link scorer and its guide words learn from fetched pages."""

    ridge: float = 2.5  # the penalty for weights that differ from the prior
    forgetting: float = 0.999  # earlier fetches count for less, as the best pages are used up
    min_repeats: int = 3  # of a word in a page, for it to count as repeated
    smoothing: tuple[float, ...] = (4.0, 3.0, 4.0)  # by use: pseudo-counts that shrink a rare word's weight
    max_contexts: int = 5000  # that are learned from


LEARNING = LinkLearning()

_PRIOR = np.array(list(FEATURES.values())) / 4


def _hash(word: str) -> int:
    """A word's uses have consecutive numbers, so that one read of memory fetches them all."""
    return USES * (zlib.crc32(word.encode(errors="replace")) % (BUCKETS - 1) + 1)


_bucket = Memo(_hash).__getitem__


def hashed(words: Iterable[str]) -> list[int]:
    """The distinct words' numbers, in order. None is 0."""
    return list(map(_bucket, dict.fromkeys(words)))


def context_hashes(words: Iterable[str]) -> list[int]:
    return [number % (CONTEXT_BUCKETS - 1) + 1 for number in hashed(words)]


def uses(title: list[int], body: Sequence[str], linked: Sequence[int] = ()) -> Numbers:
    """A page's words, numbered by use. Those of its title, address and links are hashed already."""
    counts = Counter(body)
    words = np.fromiter(map(_bucket, counts), np.int32, len(counts))
    repeated = words[np.fromiter(counts.values(), np.int32, len(counts)) >= LEARNING.min_repeats]
    # An author who links a word stresses it as much as one who repeats it.
    marked = np.array(linked, np.int32)
    return np.concatenate([words, marked, np.union1d(repeated, marked) + REPEATED, stressed(title)])


def stressed(words: list[int]) -> Numbers:
    """Words that count in every use."""
    return np.add.outer(range(USES), words).ravel().astype(np.int32)


class GuideWords:
    """A word's weight is how far the pages that use it are more relevant than pages at large."""

    def __init__(self) -> None:
        # For each use of a word, the pages that make it and the sum of their relevance. Row 0 counts all pages.
        self.counts = np.zeros((USES * BUCKETS, 2), np.float32)
        # The part of the counts that comes from the samples and terms. It is not saved, since they may change.
        self.prior = np.zeros_like(self.counts)

    def add_prior(self, words: Numbers, relevance: float, pages: float) -> None:
        for counts in (self.counts, self.prior):
            counts[words] += np.array([pages, pages * relevance], np.float32)

    def learn(self, words: Numbers, relevance: float) -> None:
        self.counts[np.append(words, np.intp(0))] += np.array([1, relevance], np.float32)

    def mean_weight(self, words: Numbers) -> float:
        """The mean weight of the words that a page repeats."""
        repeated = words[words % USES == REPEATED] - REPEATED
        return float(self.weights(repeated, REPEATED).sum() / (len(repeated) + 5))

    def weights(self, words: Numbers, use: int = MENTIONED) -> Scores:
        """From -1 to 1."""
        pages, relevance = self.counts[0].tolist()
        usual = (relevance + 1) / (pages + 4)
        counts = self.counts.take(words + use, axis=0)
        weights = (counts[..., 1] - usual * counts[..., 0]) / (counts[..., 0] + LEARNING.smoothing[use])
        return np.asarray(weights * (words > 0) / max(usual, 1 - usual))


class _Groups:
    """How the fetched pages of each group turned out."""

    def __init__(self, groups: Numbers, outcomes: NDArray[Any]) -> None:
        # The last entry stands for every group that nothing was fetched from.
        size = int(groups.max(initial=0)) + 2
        self._gained, self._tried = np.bincount(groups, outcomes, size), np.bincount(groups, minlength=size)

    def mean(self, groups: Numbers, expected: Scores | float) -> Scores:
        """Drawn towards `expected` while a group's pages are few."""
        gained, tried = self._gained.take(groups, mode="clip"), self._tried.take(groups, mode="clip")
        return np.asarray((gained + 3 * expected) / (tried + 3))


class _Contexts:
    """How the links turned out that stood among like words: a mean, weighted by the cosine of TF-IDF vectors.

    It is the apprentice of Chakrabarti, Punera and Subramanyam (2002), which learns from the crawl's own fetches.
    """

    def __init__(self, frontier: Frontier) -> None:
        mentioned = np.flatnonzero(frontier["mentions"])
        counted = frontier["context_words"][mentioned[:: 1 + len(mentioned) // LEARNING.max_contexts]]
        counts = np.bincount(counted.ravel(), minlength=CONTEXT_BUCKETS).astype(np.float32)
        self._idf = np.log((len(counted) + 1) / (counts + 1)).clip(0)
        self._idf[0] = 0
        fetched = mentioned[~np.isnan(frontier["relevance"][mentioned])]
        fetched = fetched[:: 1 + len(fetched) // LEARNING.max_contexts]
        words, relevance = frontier["context_words"][fetched], frontier["relevance"][fetched]
        vectors, residuals = self._vectors(words), relevance - relevance.sum() / max(len(fetched), 1)
        self._gained, self._tried = (
            np.bincount(words.ravel(), values.ravel(), CONTEXT_BUCKETS).astype(np.float32)
            for values in (vectors * residuals[:, None], vectors)
        )

    def mean(self, words: NDArray[np.uint16]) -> Scores:
        """As a difference from the mean of all, and drawn towards 0 while like links are few."""
        vectors = self._vectors(words)
        gained, tried = (np.einsum("ij,ij->i", vectors, sums.take(words)) for sums in (self._gained, self._tried))
        return np.asarray(gained / (tried + 0.5))

    def _vectors(self, words: NDArray[np.uint16]) -> Scores:
        values = self._idf.take(words)
        return np.asarray(values / (np.sqrt(np.einsum("ij,ij->i", values, values)) + 1)[:, None])


class LinkFeatures:
    """Sums over each address's parents. `add_parent` keeps them roughly right between calls of `recount`."""

    def __init__(self, frontier: Frontier, guide: GuideWords) -> None:
        self._frontier, self._guide = frontier, guide
        self.recount()

    def recount(self) -> None:
        frontier = self._frontier
        parents = np.fromiter(frontier.links, np.int32, len(frontier.links))
        starts = np.cumsum([0, *map(len, frontier.links.values())], dtype=np.int32)
        targets = np.concatenate([np.zeros(0, np.int32), *frontier.links.values()])
        self.parents = parents
        self.graph = csr_array((np.ones(len(targets), np.float32), targets, starts), (len(parents), len(frontier)))
        known = ~np.isnan(frontier["relevance"])
        relevance = np.nan_to_num(frontier["relevance"])
        # Pages that many link to, as a menu's targets are, count for less.
        weight = known / np.maximum(frontier["inlinks"] / 10, 1).astype(np.float32)
        outcomes = self.graph @ (weight * relevance), self.graph @ weight
        self._sums = self.graph.T @ self._passed_on(parents, np.diff(starts), *outcomes)
        frontier.set_inlinks(self._sums[:, _COUNT])
        self._site, self._template, self._look = (
            _Groups(frontier[name][known], relevance[known]) for name in ("site_number", "shape_number", "form_number")
        )
        self._dead = _Groups(frontier["shape_number"][known], relevance[known] == 0)
        self._contexts = _Contexts(frontier)
        self._usual = float(relevance.sum() / (known.sum() + 1))
        residuals, weights = (_around(values, targets) for values in (weight * (relevance - self._usual), weight))
        self._neighbours = np.append(residuals / (weights + 1), np.float64(0))

    def add_parent(self, parent: int, targets: Numbers) -> None:
        nothing = np.zeros(1, np.float32)
        self._make_room()
        self._sums[targets] += self._passed_on(np.array([parent]), np.array([len(targets)]), nothing, nothing)

    def parents_relevance(self, numbers: Numbers) -> Scores:
        self._make_room()
        sums = self._sums[numbers]
        return np.asarray(sums[:, _RELEVANCE] / np.maximum(sums[:, _COUNT], 1))

    def matrix(self, numbers: Numbers) -> Scores:
        """A row for each address, in the order of `FEATURES`."""
        self._make_room()
        frontier, sums, words = self._frontier, self._sums[numbers].T, self._frontier["words"][numbers]
        mentioned, repeated, titled = (self._guide.weights(words, use) for use in (MENTIONED, REPEATED, TITLED))
        # The square root keeps words that all of a site's addresses share from diluting the others.
        lengths = np.sqrt(np.count_nonzero(words, axis=1) + 1)
        site = self._site.mean(frontier["site_number"][numbers], self._usual)
        templates = frontier["shape_number"][numbers]
        features = [
            np.ones(len(numbers)),
            mentioned.sum(axis=1) / lengths,
            mentioned.max(axis=1),
            np.minimum(mentioned.min(axis=1), 0),
            repeated.sum(axis=1) / lengths,
            titled.sum(axis=1) / lengths,
            frontier["likeness"][numbers],
            frontier["context"][numbers] / (frontier["mentions"][numbers] + 0.5),
            self._contexts.mean(frontier["context_words"][numbers]),
            sums[_RELEVANCE] / (sums[_COUNT] + 0.5),
            np.log1p(np.minimum(sums[_SQUARED], 10)),
            np.log1p(np.minimum(sums[_COUNT], 20)),
            np.sqrt(np.minimum(sums[_SHARE], 1)),
            sums[_SIBLINGS] / (sums[_COUNT] + 0.5),
            sums[_EXPLORED] / (sums[_COUNT] + 0.5),
            self._neighbours.take(numbers, mode="clip"),
            sums[_HUB] / (sums[_COUNT] + 0.5),
            self._look.mean(frontier["form_number"][numbers], self._usual),
            self._template.mean(templates, site),
            self._dead.mean(templates, 0),
            site,
            np.minimum(frontier["detour"][numbers], 4) / 4,
        ]
        return np.array(features, np.float32).T

    def _passed_on(self, parents: Numbers, degrees: Numbers, gained: Scores, tried: Scores) -> Scores:
        relevance = np.nan_to_num(self._frontier["relevance"][parents])
        siblings = (gained + 2 * relevance) / (tried + 2)
        passed = [np.ones(len(parents)), relevance, relevance**2, relevance / np.maximum(degrees, 1), siblings]
        return np.array([*passed, tried / (degrees + 5), self._frontier["hub"][parents]], np.float32).T

    def _make_room(self) -> None:
        if (missing := len(self._frontier) - len(self._sums)) > 0:
            self._sums = np.pad(self._sums, ((0, missing + len(self._sums) // 8), (0, 0)))


def _around(values: Scores, targets: Numbers) -> Scores:
    """For each address, the sum of the values of the links that stand just before and after those to it."""
    links = np.pad(values.take(targets), 2)
    sums = np.zeros_like(values)
    np.add.at(sums, targets, links[:-4] + links[1:-3] + links[3:-1] + links[4:])
    return sums


class LinkScorer:
    """Ridge regression from a link's features to the relevance of the page that it led to."""

    def __init__(self) -> None:
        self.samples: set[int] | None = None  # hashes of the topic's samples in the last run, if they are known
        self.guide = GuideWords()
        # The normal equations: the features' products with each other and, in the last column, with the outcome.
        self._moments = np.zeros((len(_PRIOR), len(_PRIOR) + 1))
        self._spreads = np.ones(len(_PRIOR))
        self._weights: Scores | None = None

    def standardise(self, features: Scores) -> None:
        """Scale each feature by its standard deviation among these links."""
        if len(features) and (spreads := features.std(axis=0, dtype=float)).any():
            # A feature that hardly varies is not to be magnified without bound.
            spreads += spreads.mean() / 4
            self._spreads, self._weights = spreads / spreads.mean(), None

    def learn(self, features: Scores, relevance: float) -> None:
        self._moments = LEARNING.forgetting * self._moments + np.outer(
            features, np.append(features, np.float64(relevance))
        )
        self._weights = None

    def weights(self) -> Scores:
        if self._weights is None:
            products = self._moments[:, :-1] + np.diag(LEARNING.ridge * self._spreads**2)
            outcomes = self._moments[:, -1] + LEARNING.ridge * self._spreads * _PRIOR
            self._weights = np.linalg.solve(products, outcomes).astype(np.float32)
        return self._weights

    def save(self, workspace: Workspace) -> None:
        file, words = io.BytesIO(), np.flatnonzero(self.guide.counts[:, 0] > self.guide.prior[:, 0])
        counts, samples = self.guide.counts[words] - self.guide.prior[words], np.array(list(self.samples or ()), int)
        np.savez(file, samples=samples, moments=self._moments, spreads=self._spreads, words=words, counts=counts)
        write_atomically(workspace.data / FILE_NAME, file.getvalue())

    @classmethod
    def load(cls, workspace: Workspace) -> "LinkScorer":
        """What earlier runs learned. It can be learned again, so a missing or damaged file is a fresh start."""
        scorer = cls()
        with (
            suppress(FileNotFoundError, zipfile.BadZipFile, ValueError, EOFError),
            np.load(workspace.data / FILE_NAME, allow_pickle=False) as saved,
        ):
            if "spreads" in saved:
                scorer.guide.counts[saved["words"]] = saved["counts"]
                scorer.samples = set(saved["samples"].tolist()) if "samples" in saved else None
                # The words' weights outlast a change in the features.
                if saved["moments"].shape == scorer._moments.shape:
                    scorer._moments, scorer._spreads = saved["moments"], saved["spreads"]
        return scorer
