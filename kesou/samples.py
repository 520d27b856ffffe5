"""Gathering the samples, corrections and terms that a workspace teaches the models with."""

from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import Any

import numpy as np

from kesou.inputs.corrections import Chapter, read_corrections
from kesou.inputs.seeds import read_seeds
from kesou.inputs.training_set import SAMPLE_COLUMNS, Sample, TrainingSet
from kesou.inputs.word_lists import Term, read_terms
from kesou.storage.errors import KesouError
from kesou.storage.page_states import page_states
from kesou.storage.raw import raw_pages
from kesou.storage.workspace import Workspace
from kesou.transforms.extract.documents import extract
from kesou.transforms.reading.extract import read_document
from kesou.transforms.urls import normalise_url, typed_addresses
from kesou.user_files import read_table, visible_files

MAX_FORWARDS = 10


def read_training_set(workspace: Workspace) -> TrainingSet:
    terms = read_terms(workspace)
    files = _SampleFiles(workspace)
    topic = files.read(workspace.root / "topic")
    chapters = [
        sample for course in _folders(workspace.root / "courses") for sample in _course(workspace, course, files)
    ]
    lessons: list[Sample | Term] = [*chapters, *terms]
    _check_chapters_are_taught(workspace, {(item.course, item.chapter) for item in lessons})
    has_samples = bool(topic or chapters)

    corrections = corrected_chapters(workspace)
    pages = _StoredPages(workspace) if corrections or not has_samples else None
    corrected, rejected = pages.corrected(corrections) if pages else ([], [])
    # Corrections teach the classifier alone, so that one does not change every page's relevance or the crawler's topic.
    topic = topic or chapters or (pages.seeds() if pages else [])
    return TrainingSet(
        tuple(topic), (*chapters, *corrected), tuple(rejected), tuple(terms), has_samples, tuple(files.skipped)
    )


def corrected_chapters(workspace: Workspace) -> dict[str, list[Chapter]]:
    """The corrections, under the addresses that the pages are stored by."""
    corrections = read_corrections(workspace).items()
    return {address: chapters for url, chapters in corrections for address in typed_addresses(url)}


class _SampleFiles:
    """A teacher's folder also holds pictures and scans. They are passed over, unless they are all that it holds."""

    def __init__(self, workspace: Workspace) -> None:
        self._root = workspace.root
        self.skipped: list[str] = []

    def read(self, folder: Path, course: str | None = None, chapter: str | None = None) -> list[Sample]:
        samples, files = [], visible_files(folder)
        for file in files:
            name = file.relative_to(self._root).as_posix()
            document = read_document(file.read_bytes(), "", file.as_uri(), origin="import")
            if document.text.strip() and not document.reason:
                samples.append(Sample(name, document.text, document.title, course, chapter))
            else:
                self.skipped.append(f"{name} is no sample: {document.reason or 'it has no text'}")
        if files and not samples:
            raise KesouError(f"{self.skipped[-1]}. Put a document with text in {folder}, or empty it.")
        return samples


def _course(workspace: Workspace, course: Path, files: _SampleFiles) -> Iterator[Sample]:
    for table in sorted(course.glob("samples.*")):
        if table.suffix.lower() not in (".csv", ".xlsx", ".xls"):
            continue
        for number, record in read_table(table, SAMPLE_COLUMNS, {"title": ("标题",)}):
            if missing := next((column for column in SAMPLE_COLUMNS if not record[column]), None):
                raise KesouError(f"{table}, line {number}: the {missing} is empty. Fill it in or remove the row.")
            name = f"{table.relative_to(workspace.root).as_posix()}:{number}"
            yield Sample(name, record["text"], record["title"], course.name, record["chapter"])
    for chapter in _folders(course):
        yield from files.read(chapter, course.name, chapter.name)


def _check_chapters_are_taught(workspace: Workspace, taught: set[tuple[str | None, str | None]]) -> None:
    for course in _folders(workspace.root / "courses"):
        for chapter in _folders(course):
            if (course.name, chapter.name) not in taught:
                raise KesouError(f"The chapter {chapter} is empty. Put sample documents in it, or remove the folder.")


def _folders(parent: Path) -> list[Path]:
    return sorted(path for path in parent.glob("[!._]*") if path.is_dir())


class _StoredPages:
    """Samples taken from the raw pages."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.states = page_states(workspace)
        self.rows = {url: row for row, url in enumerate(self.states["url"].to_pylist())}

    def seeds(self) -> list[Sample]:
        """The seed pages as first fetched, so that a home page's daily news cannot move the topic."""
        samples: list[Sample] = []
        urls = {normalise_url(seed) for seed in read_seeds(self.workspace)}
        seen: set[str | None] = set()
        for _ in range(MAX_FORWARDS):
            seen |= urls
            documents = self._documents(urls, "first_key")
            samples += [_page_sample(document) for document in documents if not document["forwards_to"]]
            unstored = (url for url in urls if not self._value(url, "first_key"))
            forwards = {self._value(url, "redirects_to") for url in unstored} | {d["forwards_to"] for d in documents}
            urls = forwards - seen - {None}
        return [sample for sample in samples if sample.title or sample.text]

    def corrected(self, corrections: Mapping[str, list[Chapter]]) -> tuple[list[Sample], list[Sample]]:
        documents = [document for document in self._documents(set(corrections), "key") if document["text"]]
        return (
            [_page_sample(document, *chapter) for document in documents for chapter in corrections[document["url"]]],
            [_page_sample(document) for document in documents if not corrections[document["url"]]],
        )

    def _value(self, url: str | None, column: str) -> Any:
        return self.states[column][self.rows[url]].as_py() if url in self.rows else None

    def _documents(self, urls: Set[str | None], key_column: str) -> list[dict[str, Any]]:
        if not (keys := [key for url in urls if (key := self._value(url, key_column))]):
            return []
        raw = raw_pages(self.workspace).scan(np.array(keys, np.uint64))
        return sorted((document for rows in raw for document in extract(rows).to_pylist()), key=lambda d: d["url"])


def _page_sample(document: dict[str, Any], course: str | None = None, chapter: str | None = None) -> Sample:
    # A home page is mostly links, and their texts say what the site is about.
    text = document["text"] or ""
    if document["state"] == "list_page" or not text:
        text = "\n".join([text, *(link["anchor"] or "" for link in document["links"] or ())])
    return Sample(document["url"], text.strip(), document["title"] or "", course, chapter)
