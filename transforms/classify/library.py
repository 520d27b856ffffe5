"""The documents to be filed, with what their names and folders state."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from kesou.storage.parts import Slice
from kesou.transforms.catalog import keys_of, pending
from kesou.transforms.classify.documents import Documents
from kesou.transforms.classify.features import Rows, starts_of
from kesou.transforms.classify.subjects import is_subject, number_of
from kesou.transforms.stage import Corpus
from kesou.transforms.text.folding import fold_each
from kesou.transforms.text.school import stated_level, stated_subject
from kesou.transforms.urls import step_name

# Few enough for their scores to stay in the processor's cache.
BATCH_DOCUMENTS = 500

_SENTENCE = re.compile("[，。？\n]")


class Library:
    """A document's *place* is its position in `rows`."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.rows, self._features = corpus, pending(corpus.catalog), corpus.results["classify"]
        self.keys = keys_of(corpus.catalog, self.rows)
        pages = corpus.catalog.select(["url", "folder", "title", "grade"]).take(self.rows)
        self.is_file = pc.starts_with(pages["url"], "file:").to_numpy()
        # A line each: the grade, the title, the file's name, then its folders from the nearest.
        self.names = fold_each(list(map(_names, pages.to_pylist())))
        lines, level_of = [names.split("\n") for names in self.names], cache(stated_level)
        self.levels = np.array([next(filter(None, map(level_of, [own[0], *own[2:]])), 0) for own in lines], np.int8)

        by_text = self._features.fetch(self.keys, ["subjects"])["subjects"].combine_chunks()
        self.starts = starts_of(by_text.value_lengths().fill_null(0).to_numpy())
        self.subjects = by_text.flatten().to_numpy().copy()
        for place, own in enumerate(lines):
            if any(map(stated_subject, own)):
                self._state_subject(place, own)

    def holding(self, is_wanted: NDArray[np.bool]) -> Rows:
        """The places of the documents that have any of these passages."""
        return np.unique(self.starts.searchsorted(np.flatnonzero(is_wanted), "right") - 1)

    def locate(self, places: Rows) -> list[Slice]:
        return self._features.locate(self.keys[places])

    def batches(self, piece: Slice, places: Rows) -> Iterator[tuple[Rows, Documents]]:
        """The piece's documents with their places. What a passage states outranks what its document does."""
        group, order = piece.read(), places[np.argsort(self.keys[places])]
        for start in range(0, len(group), BATCH_DOCUMENTS):
            batch = group.slice(start, BATCH_DOCUMENTS)
            own, documents = order[self.keys[order].searchsorted(batch["key"].to_numpy())], Documents.of(batch)
            owners = own[documents.owners]
            subjects = self.subjects[self.starts[owners] + np.arange(len(owners)) - documents.starts[documents.owners]]
            levels = np.where(documents.levels > 0, documents.levels, self.levels[owners])
            names = [f"{near}\n{self.names[p]}" for near, p in zip(documents.names, owners.tolist(), strict=True)]
            yield own, replace(documents, levels=levels, subjects=subjects, names=names)

    def scan(self, places: Rows) -> Iterator[tuple[NDArray[np.uint64], Documents]]:
        for piece in self.locate(places):
            yield from ((self.keys[own], documents) for own, documents in self.batches(piece, places))

    def passage_names(self, places: Rows) -> Iterator[list[str]]:
        stored = self._features.fetch(self.keys[places], ["names"])["names"].to_pylist()
        return ([f"{near}\n{self.names[p]}" for near in own or ()] for p, own in zip(places, stored, strict=True))

    def _state_subject(self, place: int, names: Sequence[str]) -> None:
        """A title such as 数学函数 may head any text, so it counts only if that is schoolwork."""
        own, (grade, title, *path) = self.subjects[self.starts[place] : self.starts[place + 1]], names
        is_schoolwork = is_subject(own).any() or grade or stated_level(title)
        ordered = [*path[:1], *([title] if is_schoolwork else []), *path[1:]]
        if subject := number_of(next(filter(None, map(stated_subject, ordered)), None)):
            own[:] = subject


def _names(page: Mapping[str, Any]) -> str:
    path = [*page["folder"].split("/"), step_name(page["url"].rpartition("/")[2])] if page["folder"] else []
    # A file with no heading has its first sentence for a title, which says nothing of the rest.
    title = "" if _SENTENCE.search(page["title"] or "") else page["title"] or ""
    return "\n".join([page["grade"] or "", title, *reversed(path)])
