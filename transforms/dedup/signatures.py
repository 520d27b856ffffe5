"""What the search for copies needs to know of each page, so that it seldom needs the text."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from kesou.storage.schemas import SIGNATURES
from kesou.transforms.dedup import characters as kind
from kesou.transforms.dedup.characters import Mask, Places, hash_spans, read_characters
from kesou.transforms.dedup.minhash import sketch
from kesou.transforms.dedup.wording import NUMBER, without_choices, wording
from kesou.transforms.text.folding import fold

# Lengths count characters without spaces and punctuation. Below the least, a text says too little to be a copy.
LEAST_PROBLEM, LEAST_PROSE = 10, 40
# A short text that does not speak of its page's title may be a site's notice, on pages that differ in all else.
# Below the length of an article it is taken for one whatever it speaks of.
LEAST_ARTICLE, MAX_NOTICE = 150, 700
MAX_PROBLEM = 400
# A page with this many questions and answers is an exercise sheet, on which every figure counts.
SHEET_TASKS = 2
BATCH_CHARACTERS = 1 << 17  # NumPy's passes over this many stay in the processor's cache

_REQUEST = re.compile(r"求(?<![要需追请寻力]求)|多少|几[个种]")
_BLANK_OR_FORMULA = re.compile(r"__|\( *\)|\$|(?<![a-z])[a-z\d)] *[=<>≤≥^] *[-(a-z\d]")
# What no rewording changes, and what sets a problem apart from most others.
_SKELETON = re.compile(rf"{NUMBER.pattern}|[-√π∪∩]|frac|sin|cos|tan|log")


def sign(documents: pa.Table) -> pa.Table:
    signed = [_sign_batch(batch) for batch in _batches(documents.select(["key", "title", "text"]))]
    return pa.concat_tables([SIGNATURES.empty_table(), *signed]).combine_chunks()


def _batches(documents: pa.Table) -> Iterator[pa.Table]:
    start = size = 0
    for end, text in enumerate(documents["text"], 1):
        size += text.as_buffer().size // 2 if text.is_valid else 0
        if size >= BATCH_CHARACTERS or end == len(documents):
            yield documents[start:end]
            start, size = end, 0


def _sign_batch(documents: pa.Table) -> pa.Table:
    titles = [_letters(fold(title or "")) for title in documents["title"].to_pylist()]
    wordings = [wording(text or "") for text in documents["text"].to_pylist()]
    points, kinds, pages, sentences, is_task = read_characters(wordings)
    first_sentences = np.searchsorted(sentences, pages)
    lengths, sentence_lengths = np.diff(pages), np.diff(sentences)

    is_figure = kinds >= kind.VARIABLE
    has_formula = _counts(kinds == kind.OPERATOR, sentences) > 0
    tasks = _counts(is_task, first_sentences)
    is_figure |= (kinds == kind.LETTER) & np.repeat(has_formula, sentence_lengths)
    figures_count = has_formula | np.repeat(tasks >= SHEET_TASKS, np.diff(first_sentences))
    is_substance = np.repeat(is_task, sentence_lengths) | (is_figure & np.repeat(figures_count, sentence_lengths))

    skeletons = [_skeleton(*page) for page in zip(wordings, titles, lengths.tolist(), strict=True)]
    is_problem = np.array([skeleton is not None for skeleton in skeletons]) & (_counts(is_figure, pages) > 0)
    is_telling = lengths >= np.where(is_problem, LEAST_PROBLEM, LEAST_PROSE)
    needs_title = ~is_problem & (lengths <= MAX_NOTICE)
    for row in np.flatnonzero(needs_title & (lengths >= LEAST_ARTICLE)):
        needs_title[row] = not _speaks_of(wordings[row], titles[row])

    digests = [xxh3_64_intdigest(points[start:end].data) for start, end in pairwise(pages)]
    sentence_hashes = np.column_stack([hash_spans(points, part, sentences) for part in (~is_figure, is_figure)])
    sentence_bytes = (sentence_hashes >> np.uint64(32)).astype(np.uint32)

    columns = {
        "key": documents["key"],
        "title": titles,
        "needs_title": needs_title,
        "digest": (np.array(digests, np.uint64) ^ _hashes(titles) * needs_title) * is_telling,
        "substance": hash_spans(points, is_substance, pages),
        "figures": hash_spans(points, is_figure, pages),
        "problem": (_hashes([skeleton or "" for skeleton in skeletons]) | 1) * is_problem,
        "minhash": [row.tobytes() for row in sketch(points, pages)],
        "sentences": [rows.tobytes() for rows in np.split(sentence_bytes, first_sentences[1:-1])],
    }
    return pa.table(columns, SIGNATURES)


def _hashes(texts: list[str]) -> NDArray[np.uint64]:
    return np.array([xxh3_64_intdigest(text.encode()) for text in texts], np.uint64)


def _counts(mask: Mask, bounds: Places) -> NDArray[np.intp]:
    return np.diff(np.searchsorted(np.flatnonzero(mask), bounds))


def _skeleton(text: str, title: str, length: int) -> str | None:
    """The numbers and functions of a short problem; None for any other text."""
    if length > MAX_PROBLEM:
        return None
    # A stub whose only text is the title 求数列的通项（一） asks for nothing.
    is_stub = length < LEAST_PROSE and _letters(text) == title
    if _BLANK_OR_FORMULA.search(text) or (_REQUEST.search(text) and not is_stub):
        return "".join(_SKELETON.findall(without_choices(text)))
    return None


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _speaks_of(text: str, title: str) -> bool:
    """Whether the text, past a first line that may repeat the title, has a good part of the title's bigrams."""
    first_line, _, rest = text.partition("\n")
    body = rest if len(first_line) <= 2 * len(title) else text
    return sum(first + second in body for first, second in pairwise(title)) >= 0.4 * (len(title) - 1)
