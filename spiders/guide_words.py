"""Guide words: how much each word of a link promises. The user's are joined by the samples' and the best pages'."""

import zlib
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from kesou.spiders.frontier import Numbers, Scores

BUCKETS = 1 << 20
# A word is taken for an ordinary one until it has been seen on about this many pages.
DOUBT = 4.0
# A sample counts as this many fetched pages that are wholly on the topic, and a term of weight 1 as this many.
SAMPLE_PAGES = 2.0
TERM_PAGES = 12.0
# What almost any school calls its teaching material, and what it calls the rest.
TEACHING_WORDS = "教案 课件 试题 试卷 讲义 学案 导学案 习题 教学设计 教学资源 教研 学科 课程"
CHORE_WORDS = "登录 注册 招标 采购 招聘 留言 版权 打印 login logout register"


@lru_cache(1 << 18)
def _bucket(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace")) % (BUCKETS - 1) + 1


def hashed(words: Iterable[str]) -> list[int]:
    """The distinct words' numbers, in order. None is 0."""
    return list(map(_bucket, dict.fromkeys(words)))


class GuideWords:
    """A word's weight is how far the pages that hold it are more relevant than pages at large."""

    def __init__(self) -> None:
        # For each word, the pages that hold it and the sum of their relevance. Row 0 counts all pages.
        self.counts = np.zeros((BUCKETS, 2), np.float32)

    def count(self, words: list[int], relevance: float, pages: float = 1) -> None:
        self.counts[words] += (pages, pages * relevance)

    def learn(self, words: list[int], relevance: float) -> None:
        self.count([0, *words], relevance)

    def weights(self, words: Numbers) -> Scores:
        """From -1 to 1."""
        pages, relevance = self.counts[0]
        usual = (relevance + 1) / (pages + 4)
        counts = self.counts[words]
        weights = (counts[..., 1] - usual * counts[..., 0]) / (counts[..., 0] + DOUBT)
        return np.where(words > 0, weights / max(usual, 1 - usual), 0).astype(np.float32)
