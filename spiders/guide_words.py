"""Guide words: how much each word of a link promises. The user's are joined by the samples' and the best pages'."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from kesou.spiders.frontier import Numbers, Scores

# A word is counted apart for each use that a page makes of it: one that it repeats, or is titled with, says more.
BUCKETS = 1 << 19
USES = 3
MENTIONED, REPEATED, TITLED = range(USES)
MIN_REPEATS = 3
# A word is taken for an ordinary one until it has been seen on about this many pages.
DOUBT = {MENTIONED: 4.0, REPEATED: 3.0, TITLED: 4.0}
# A sample counts as this many fetched pages that are wholly on the topic, and a term of weight 1 as this many.
SAMPLE_PAGES = 1.5
TERM_PAGES = 12.0
# What almost any school calls its teaching material, and what it calls its chores.
TEACHING_WORDS = "教案 课件 试题 试卷 讲义 学案 导学案 习题 教研 学科"
CHORE_WORDS = "登录 注册 招标 采购 招聘 留言 版权 打印 login logout"


@lru_cache(1 << 16)
def _bucket(word: str) -> int:
    """A word's uses have consecutive numbers, so that one read of memory fetches them all."""
    return USES * (zlib.crc32(word.encode(errors="replace")) % (BUCKETS - 1) + 1)


def hashed(words: Iterable[str]) -> list[int]:
    """The distinct words' numbers, in order. None is 0."""
    return list(map(_bucket, dict.fromkeys(words)))


def uses(title: list[int], body: Sequence[str], linked: Sequence[int] = ()) -> Numbers:
    """A page's words, numbered by use. Those of its title, address and links are hashed already."""
    counts = Counter(body)
    words = np.fromiter(map(_bucket, counts), np.int32, len(counts))
    repeated = words[np.fromiter(counts.values(), np.int32, len(counts)) >= MIN_REPEATS]
    # An author who links a word stresses it as much as one who repeats it.
    marked = np.array(linked, np.int32)
    return np.concatenate([words, marked, np.union1d(repeated, marked) + REPEATED, stressed(title)])


def stressed(words: list[int]) -> Numbers:
    """Words that count in every use."""
    return np.add.outer(list(DOUBT), words).ravel().astype(np.int32)


class GuideWords:
    """A word's weight is how far the pages that use it are more relevant than pages at large."""

    def __init__(self) -> None:
        # For each use of a word, the pages that make it and the sum of their relevance. Row 0 counts all pages.
        self.counts = np.zeros((USES * BUCKETS, 2), np.float32)

    def count(self, words: Numbers, relevance: float, pages: float = 1) -> None:
        self.counts[words] += np.array([pages, pages * relevance], np.float32)

    def learn(self, words: Numbers, relevance: float) -> None:
        self.count(np.append(words, 0), relevance)

    def promise(self, words: Numbers) -> float:
        """The mean weight of the words that a page repeats."""
        repeated = words[words % USES == REPEATED] - REPEATED
        return float(self.weights(repeated, REPEATED).sum() / (len(repeated) + 5))

    def weights(self, words: Numbers, use: int = MENTIONED) -> Scores:
        """From -1 to 1."""
        pages, relevance = self.counts[0].tolist()
        usual = (relevance + 1) / (pages + 4)
        counts = self.counts.take(words + use, axis=0)
        weights = (counts[..., 1] - usual * counts[..., 0]) / (counts[..., 0] + DOUBT[use])
        return np.asarray(weights * (words > 0) / max(usual, 1 - usual))
