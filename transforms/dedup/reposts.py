"""Whether a page is a repost of another, from their signatures alone."""

from functools import lru_cache

import numpy as np
import pyarrow as pa

from kesou.transforms.dedup.minhash import Sketches, similarity

# The Jaccard similarity needed when one page only adds to the other, and when each has sentences of its own.
LEAST_SIMILARITY, LEAST_SIMILARITY_IF_EDITED = 0.75, 0.8
# What a site puts around an article: this many sentences at each end, of an article that has many more.
EDGE, LEAST_BETWEEN_EDGES = 3, 8
FEW_SENTENCES = 2
_PROSE_BITS = 0xFFFFFFFF


class Reposts:
    def __init__(self, signatures: pa.Table, sketches: Sketches) -> None:
        self._sketches = sketches
        self._substance = signatures["substance"].to_numpy()
        self._titles = signatures["title"].to_pylist()
        self._needs_title = signatures["needs_title"].to_pylist()
        sentences = signatures["sentences"].combine_chunks()
        self._sentences = lru_cache(maxsize=256)(lambda row: memoryview(sentences[row].as_py()).cast("Q").tolist())

    def match(self, row: int, other: int) -> bool:
        if self._substance[row] != self._substance[other]:
            return False
        shorter, longer = sorted((self._titles[row], self._titles[other]), key=len)
        # A repost's title may gain 转载 or a site's name, but 第1课 is not 第1课第2节.
        titles_agree = shorter in longer and not any(map(str.isdigit, longer.replace(shorter, "", 1)))
        if not titles_agree and (self._needs_title[row] or self._needs_title[other]):
            return False
        ours, theirs = self._sentences(row), self._sentences(other)
        only_ours, only_theirs = set(ours).difference(theirs), set(theirs).difference(ours)
        # The same sentence with other figures makes another exercise, timetable or result.
        if {sentence & _PROSE_BITS for sentence in only_ours} & {sentence & _PROSE_BITS for sentence in only_theirs}:
            return False
        is_edited = bool(only_ours and only_theirs)
        # Sister pages, such as those on two commands of a program, differ in their titles and here and there inside.
        is_retouched = titles_agree and max(len(only_ours), len(only_theirs)) <= FEW_SENTENCES
        if is_edited and shorter != longer and not is_retouched:
            inside = ours[EDGE:-EDGE] + theirs[EDGE:-EDGE]
            if len(inside) < 2 * LEAST_BETWEEN_EDGES or not (only_ours | only_theirs).isdisjoint(inside):
                return False
        estimate = similarity(self._sketches, np.array([row]), np.array([other]))[0]
        return bool(estimate >= (LEAST_SIMILARITY_IF_EDITED if is_edited else LEAST_SIMILARITY))
