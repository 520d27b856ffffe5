"""Finding words that the dictionary lacks.

A word holds together, so its parts meet far more often than chance would have them (mutual information), and it moves
freely, so many different characters stand beside it (the entropy of its neighbours).
"""

import math
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.atoms import HAN
from kesou.transforms.text.folding import CodePoints, code_points, fold

if TYPE_CHECKING:
    from kesou.storage.views import Views

MAX_LENGTH = 8
# Counting takes about 60 bytes a character. A larger library is sampled.
MAX_CHARACTERS = 12_000_000
LEAST_COHESION, LEAST_FREEDOM = 1.0, 1.0  # in nats

# The corpus keeps only Chinese characters, with one sign for punctuation, one for all else and one between pages.
_PAUSE, _OTHER, _NEW_PAGE = " ", "#", "\f"
_PAUSES = re.compile(r"[,。、;:?!“”「」《》【】]+")
_OTHERS = re.compile(f"[^{HAN}{_PAUSE}]+")
# By jieba's tags: a term neither starts nor ends with a preposition, conjunction, pronoun, particle or measure word,
# and ends with no adverb, place word or number.
_NO_START, _NO_END = tuple("pcruyeq"), tuple("pcruyeqdfm")
_POINTERS = tuple("这那每某该此各")


class Proposal(NamedTuple):
    word: str
    occurrences: int
    pages: int
    cohesion: float  # the pointwise mutual information at its weakest joint
    freedom: float  # the entropy of the neighbours on its less varied side
    score: float


class _Grams(NamedTuple):
    """The frequent strings of one length."""

    places: NDArray[np.int32]  # every place where one starts
    ids: NDArray[np.int32]  # which one starts there
    counts: NDArray[np.intp]
    examples: NDArray[np.int32]  # one place for each


def sample_texts(views: "Views") -> Iterator[str]:
    """The texts of the indexed pages, or of an even sample that is sure to be enough, in a fixed order."""
    indexed = "FROM pages WHERE state = 'indexed'"
    [(length,)] = views.sql(f"SELECT coalesce(sum(length), 1) {indexed}").fetchall()
    # About half of a lesson is Chinese characters.
    share = 2 * MAX_CHARACTERS / max(length, 1)
    texts = views.sql(f"SELECT text {indexed} AND hash(url) / 2 ** 64 < {share} ORDER BY hash(url), url")
    for batch in texts.to_arrow_reader(100):
        yield from filter(None, batch["text"].to_pylist())


def propose_words(texts: Iterable[str], analyser: Analyser, least_count: int = 5) -> Iterator[Proposal]:
    """The strings that behave like words and that the analyser does not know, best first."""
    corpus, unwanted = _corpus(texts), analyser.dictionary.removed | analyser.stop_words
    for proposal in sorted(_candidates(corpus, least_count), key=lambda found: (-found.score, found.word)):
        word = proposal.word
        if word not in analyser.dictionary and word not in unwanted:
            parts = analyser.tag(word)
            is_phrase = len(parts) > 1 and (parts[0][1].startswith(_NO_START) or parts[-1][1].startswith(_NO_END))
            if not (is_phrase or word.startswith(_POINTERS) or any(part in analyser.stop_words for part, _ in parts)):
                yield proposal


def _corpus(texts: Iterable[str]) -> str:
    """The Chinese runs of each distinct line, so that what a site repeats on every page counts once."""
    seen: set[int] = set()
    pages, size = [], 0
    for text in texts:
        lines = []
        for line in fold(text).split("\n"):
            runs = _OTHERS.sub(_OTHER, _PAUSES.sub(_PAUSE, line.replace(" ", "")))
            if not runs.isascii() and (digest := xxh3_64_intdigest(line.encode())) not in seen:
                seen.add(digest)
                lines.append(runs)
        pages.append(_PAUSE.join(lines))
        if (size := size + len(pages[-1]) + 1) >= MAX_CHARACTERS:
            break
    return _NEW_PAGE + _NEW_PAGE.join(pages)[:MAX_CHARACTERS] + _NEW_PAGE


def _candidates(corpus: str, least_count: int) -> Iterator[Proposal]:
    points = code_points(corpus)
    places = np.flatnonzero(points > ord(_OTHER)).astype(np.int32)
    total = len(places)
    page_at = np.cumsum(points == ord(_NEW_PAGE), dtype=np.uint32)
    grams = _Grams(places, np.zeros(total, np.int32), np.array([total]), places[:1])
    counts: dict[str, int] = {}
    for length in range(1, MAX_LENGTH + 1):
        grams = _extend(grams, points, length, least_count)
        words = [corpus[place : place + length] for place in grams.examples.tolist()]
        counts.update(zip(words, grams.counts.tolist(), strict=True))
        if length == 1:
            continue
        freedom = np.minimum(*(_entropy(grams, points[grams.places + side]) for side in (-1, length)))
        pages = np.bincount(_tally(grams.ids, page_at[grams.places])[0])
        for number in np.flatnonzero(freedom >= LEAST_FREEDOM).tolist():
            word, count = words[number], int(grams.counts[number])
            by_chance = max(counts[word[:joint]] * counts[word[joint:]] for joint in range(1, length)) / total
            if (cohesion := math.log(count / by_chance)) >= LEAST_COHESION:
                spread, variety = int(pages[number]), float(freedom[number])
                # A term comes again on the page that uses it, as a turn of phrase does not. The cap keeps one long
                # page from deciding.
                repeats = min(count - 0.9 * spread, 2 * spread)
                yield Proposal(word, count, spread, cohesion, variety, repeats * cohesion * variety)


def _extend(grams: _Grams, points: CodePoints, length: int, least_count: int) -> _Grams:
    """Only a frequent string can start a longer frequent one, so each length costs less than the last."""
    last = points[grams.places + (length - 1)]
    whole = last > ord(_OTHER)
    places, codes = grams.places[whole], _paired(grams.ids[whole], last[whole])
    order = np.argsort(codes)
    places, codes = places[order], codes[order]
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    counts = np.diff(starts, append=len(codes))
    frequent = counts >= least_count
    ids = np.repeat(np.arange(frequent.sum(), dtype=np.int32), counts[frequent])
    return _Grams(places[np.repeat(frequent, counts)], ids, counts[frequent], places[starts[frequent]])


def _entropy(grams: _Grams, neighbours: CodePoints) -> NDArray[np.float64]:
    ids, neighbours, counts = _tally(grams.ids, neighbours)
    shares = counts / grams.counts[ids]
    # Punctuation is a sure boundary, so it counts as a new neighbour every time. A formula is none: n次多项式.
    surprise = -np.log(np.where(neighbours <= ord(_PAUSE), 1 / grams.counts[ids], shares))
    return np.bincount(ids, shares * surprise, len(grams.counts)).astype(np.float64)


def _tally(ids: NDArray[np.int32], values: CodePoints) -> tuple[NDArray[np.int64], CodePoints, NDArray[np.intp]]:
    """The distinct pairs of an id and a value, and how often each occurs."""
    pairs, counts = np.unique(_paired(ids, values), return_counts=True)
    return pairs >> 32, pairs.astype(np.uint32), counts


def _paired(ids: NDArray[np.int32], points: CodePoints) -> NDArray[np.int64]:
    return ids.astype(np.int64) << 32 | points
