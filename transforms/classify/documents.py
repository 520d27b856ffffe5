"""Documents as the classifier reads them. None of this depends on the courses, so it is stored."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from kesou.storage.schemas import FEATURES
from kesou.transforms.classify.context import Context
from kesou.transforms.classify.features import AnalysedText, Features, Rows, count_features, starts_of
from kesou.transforms.classify.subjects import Numbers, is_subject, number_of, subject_model
from kesou.transforms.text.problem_patterns import CLOSING, FOLDED_OPTIONS, INSTRUCTION, Asking, asks
from kesou.transforms.text.school import stated_level, stated_subject

# In characters: of a problem that opens with no instruction, and of a few sentences with one that asks.
MAX_PROBLEM, MAX_QUESTION = 1500, 200
MAX_PIECES = 3  # the passages into which one long problem may be cut
LEAST_READING, MAX_INSTRUCTIONS = 600, 100

_SOURCE = re.compile(r".{0,8}?[(【\[]([^)】\]]{2,30})")  # as in: 12. (2019·北京中考)
_CHINESE_CLAUSE = re.compile("[一-鿿]{6}")
# A task of 语文 says what it is, whatever its text is about.
_CHINESE_TASK = re.compile(
    r"(?s:.{0,40}?)(?:现代文|文言文|类文本|语病|成语|病句|语意.{0,2}连贯|衔接最|仿[照写]|书面语)"
)
_TOPIC_TAG = re.compile(r"【(?:考点|知识点)】\s*([^\n【]{2,80})")
_HEADING = re.compile(r"^[^\n,。]{2,30}", re.MULTILINE)  # without the instructions that follow it


@dataclass(frozen=True)
class Documents:
    """Some rows of `FEATURES`, with an entry for each of their passages."""

    starts: Rows  # each document's first passage, then their number
    lengths: Rows
    levels: Numbers
    subjects: Numbers
    names: Sequence[str]
    features: Features

    @classmethod
    def of(cls, rows: pa.Table) -> "Documents":
        flat = {name: rows[name].combine_chunks().flatten() for name in FEATURES.names[1:-1]}
        lengths, levels, subjects, sizes = (flat[name].to_numpy() for name in flat if name != "names")
        features = Features(np.frombuffer(b"".join(rows["features"].to_pylist()), np.uint32), starts_of(sizes))
        starts = starts_of(rows["lengths"].combine_chunks().value_lengths().to_numpy())
        return cls(starts, lengths, levels, subjects, flat["names"].to_pylist(), features)

    @classmethod
    def of_texts(cls, texts: Sequence[AnalysedText]) -> "Documents":
        """Each text as a document of one passage."""
        passages = [{"type": "", "folded_heading": ""}] * len(texts)
        return cls.of_passages(np.arange(len(texts) + 1), texts, passages)

    @classmethod
    def of_passages(
        cls, starts: Rows, texts: Sequence[AnalysedText], passages: Sequence[Mapping[str, Any]]
    ) -> "Documents":
        lengths = np.array([len(text.text) for text in texts], np.intp)
        features = count_features(list(map(_with_instructions, texts, passages)))
        sources = [found[1] if (found := _SOURCE.match(text.text)) else "" for text in texts]
        titles = {title: stated_level(title) for title in {text.title for text in texts}}
        levels = [
            (source and stated_level(source)) or titles[t.title] for source, t in zip(sources, texts, strict=True)
        ]
        names = [_names(t.text, passage["folded_heading"]) for t, passage in zip(texts, passages, strict=True)]
        is_problem = np.array([passage["type"] == "problem" for passage in passages], bool)
        for first, end in pairwise(starts.tolist()):
            if 0 < end - first <= MAX_PIECES and not is_problem[first:end].any():
                is_problem[first:end] = _is_problem(" ".join(text.text for text in texts[first:end]))
        context = Context(starts, lengths)
        subjects = subject_model().judge(features, context, is_problem)
        # English that asks nothing is a lesson only if something is said of it in Chinese.
        is_prose = context.means(is_problem[:, None])[context.owners, 0] == 0
        for row in np.flatnonzero(is_prose & (subjects == number_of("英语"))).tolist():
            subjects[row] *= bool(_CHINESE_CLAUSE.search(texts[row].text))
        for row in np.flatnonzero(is_subject(subjects) & is_problem).tolist():
            source = sources[row] if re.search(r"\d{4}", sources[row]) else ""
            stated = stated_subject(source) or stated_subject(passages[row]["folded_heading"] or "")
            subjects[row] = number_of(stated) or subjects[row]
        for first, end in pairwise(starts.tolist()):
            if 0 < end - first <= MAX_PIECES and is_problem[first:end].any() and _CHINESE_TASK.match(texts[first].text):
                subjects[first:end] = number_of("语文")
        return cls(starts, lengths, np.array(levels, np.int8), subjects, names, features)

    @cached_property
    def context(self) -> Context:
        return Context(self.starts, self.lengths)

    @property
    def owners(self) -> Rows:
        return self.context.owners

    def take(self, rows: Rows) -> tuple["Documents", Rows]:
        """Some of the documents, in their order, and which passages those have."""
        own = np.flatnonzero(np.isin(self.owners, rows))
        if len(rows) == len(self.starts) - 1:
            return self, own
        columns = self.lengths[own], self.levels[own], self.subjects[own], [self.names[row] for row in own.tolist()]
        return Documents(starts_of(np.diff(self.starts)[rows]), *columns, self.features.take(own)), own


def passages_of(starts: Rows, row: int, number: int) -> slice:
    """A document's passage with that number, if it has one; for 0, all of them."""
    first, end = starts[row : row + 2].tolist()
    return slice(first + number - 1, min(first + number, end)) if number else slice(first, end)


def passage_features(tokens: pa.Table) -> pa.Table:
    """The stage's per-batch function."""
    lists = tokens["passages"].combine_chunks()
    starts, flat = starts_of(lists.value_lengths().to_numpy()), lists.flatten()
    titles = tokens.select(["folded_title", "title_words"]).take(lists.value_parent_indices()).columns
    columns = (flat.field("folded_text"), flat.field("words"), *titles)
    texts = list(map(AnalysedText, *(column.to_pylist() for column in columns)))
    passages = pa.table({name: flat.field(name) for name in ("type", "folded_heading")}).to_pylist()
    read = Documents.of_passages(starts, texts, passages)
    packed, offsets = read.features
    values = (read.lengths, read.levels, read.subjects, pa.array(read.names, pa.string()), np.diff(offsets))
    buffers = [None, pa.py_buffer(packed.itemsize * offsets[starts]), pa.py_buffer(packed)]
    features = pa.Array.from_buffers(pa.large_binary(), len(tokens), buffers)
    lists = (pa.ListArray.from_arrays(starts, own) for own in values)
    return pa.table([tokens["key"], *lists, features], FEATURES.names).cast(FEATURES)


def _with_instructions(text: AnalysedText, passage: Mapping[str, Any]) -> AnalysedText:
    """A long reading text may be about anything, so its instructions count as a title does."""
    if len(text.text) < LEAST_READING or not (passage["folded_heading"] or INSTRUCTION.match(text.text)):
        return text
    opening = INSTRUCTION.match(text.text)
    heading = (passage["folded_heading"] or "")[-MAX_INSTRUCTIONS:]
    return text._replace(title=f"{heading} {opening[0] if opening else ''} {text.title}")


def _is_problem(text: str) -> bool:
    """Of a document in which no problem is numbered, as one that was pasted without its line breaks."""
    if INSTRUCTION.match(text) or CLOSING.search(text[-MAX_QUESTION:]):
        return True
    if len(text) > MAX_PROBLEM:
        return len(FOLDED_OPTIONS.findall(text[-MAX_PROBLEM:])) > 1
    return asks(text, Asking.PROBABLY if len(text) <= MAX_QUESTION else Asking.SURELY) or bool(
        FOLDED_OPTIONS.search(text)
    )


def _names(text: str, heading: str | None) -> str:
    tags = _TOPIC_TAG.findall(text) if "点】" in text else []
    return "\n".join([*tags, *reversed(_HEADING.findall(heading or ""))])
