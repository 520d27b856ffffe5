"""OCR: scanned pages and then figures are read as time allows, and their documents gain the text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.storage import schemas
from kesou.storage.parts import Keys, Parts
from kesou.transforms.catalog import assign, keys_of, rows_where
from kesou.transforms.documents import load_documents, without_untitled
from kesou.transforms.ocr.model import listing_key, scan_key
from kesou.transforms.ocr.recognising import Request, run_tasks
from kesou.transforms.ocr.results import (
    Results,
    file_verdict,
    load_readings,
    load_results,
    picture_keys,
    stored_key,
    unread_pictures,
)
from kesou.transforms.ocr.revision import Sources, revised, scanned_pictures
from kesou.transforms.reading.blocks import UNREAD_PAGE, Block
from kesou.transforms.reading.document import Document
from kesou.transforms.reading.formats import ARCHIVE_TYPES, BINARY_TYPES, PICTURE_TYPES
from kesou.transforms.reading.isolation import stop_children
from kesou.transforms.reading.shape import Shape
from kesou.transforms.stage import SUPERSEDED, Backlog, Corpus, Outcome, Stage, Task
from kesou.transforms.text.school import stated_by

# Every file's opening pages are read before any file's later ones, since they make it findable.
OPENING_PICTURES = 4
TEACHING_KINDS = ("试题", "教案", "课件", "讲义")
_ENTRY = ["url", "key", "raw_key", "digest", "released", "title", "filetype", "folder", "offered_as"]
# A picture file of one page is a scan, and encloses nothing else.
_ONLY_SCANS = PICTURE_TYPES - {"tiff"}


class File(NamedTuple):
    """A document that may show pictures."""

    row: int
    entry: dict[str, Any]  # its row of the catalog
    scans: list[Block]  # the pictures of its pages that have no text
    encloses_nothing: bool  # as extract found, so it need not be opened to list its pictures

    def scan_requests(self, results: Results) -> list[Request]:
        def request(name: str, page: int | None) -> Request:
            was_screened = (result := results.get(scan_key(name))) and result.redacted
            return Request("released" if was_screened and self.entry["released"] else "scan", name, page)

        return [request(block.picture or "", block.page) for block in self.scans]

    def figures(self, results: Results) -> list[str]:
        """Its other pictures, once they have been listed."""
        listing, scans = results.get(listing_key(self.entry["digest"])), {block.picture for block in self.scans}
        return [name for name in listing.pictures if name not in scans] if listing else []

    def figure_requests(self, results: Results) -> list[Request]:
        if unread_pictures(results, self.entry["digest"]) is None:
            needs_no_listing = self.encloses_nothing or self.entry["filetype"] in _ONLY_SCANS
            return [] if needs_no_listing else [Request("listing", self.entry["digest"])]
        return [Request("figure", name) for name in self.figures(results) if stored_key(results, name) is None]

    def sources(self, results: Results) -> Sources:
        scans = {request.name: request.key for request in self.scan_requests(results) if request.key in results}
        read = {name: key for name in self.figures(results) if (key := stored_key(results, name)) is not None}
        return Sources(scans, {name: key for name, key in read.items() if results[key].has_sentences is not False})


def tasks(corpus: Corpus) -> list[Task]:
    """Scans before figures. Of each, first what is called teaching material, and last what is only a picture file."""
    terms = {entry.word for entry in corpus.inputs.lexicon.words}
    files, results = _survey(corpus)
    ranked: list[tuple[tuple[int, ...], Task]] = []
    for file in files:
        entry, scans, figures = file.entry, file.scan_requests(results), file.figure_requests(results)
        if not (figures or any(request.key not in results for request in scans)):
            continue
        tier = 0 if _is_teaching(entry, terms) else 1 + (entry["filetype"] in PICTURE_TYPES)
        is_crawled = not entry["url"].startswith("file:")
        ranks = [(False, tier, number >= OPENING_PICTURES, is_crawled, len(scans)) for number in range(len(scans))]
        ranks += [(True, tier, request.kind == "listing", is_crawled, len(figures)) for request in figures]
        ranked += zip(ranks, (each.as_task(entry["raw_key"], entry["url"]) for each in scans + figures), strict=True)
    return [task for _, task in sorted(ranked, key=lambda pair: pair[0])]


def finish(corpus: Corpus) -> Outcome:
    stop_children()  # the recogniser's memory is free for the later stages
    documents, (files, results) = corpus.results["extract"], _survey(corpus)
    # Whoever hands out a file asks for its listing.
    if unlisted := {listing_key(file.entry["digest"]) for file in files if file.encloses_nothing} - results.keys():
        listings = [{"key": key, "pictures": [], "redacted": False} for key in unlisted]
        corpus.results["ocr"].append(pa.Table.from_pylist(listings, schemas.RECOGNISED))
    waiting = [file.row for file in files if any(each.key not in results for each in file.scan_requests(results))]
    held = [file.row for file in files if not file.entry["released"] and file_verdict(results, file.entry["digest"])]
    catalog = assign(corpus.catalog, np.array(waiting, np.intp), awaits_ocr=True)
    catalog = assign(catalog, np.array(held, np.intp), encloses_personal_data=True)
    gaining = [(file, sources) for file in files if any(sources := file.sources(results))]

    def revise(places: list[int]) -> Iterator[Document]:
        chosen = [gaining[at] for at in places]
        readings = load_readings(corpus.results["ocr"], (key for _, sources in chosen for key in sources.keys))
        originals = load_documents(documents, np.array([file.entry["key"] for file, _ in chosen], np.uint64))
        for (file, sources), original in zip(chosen, originals, strict=True):
            yield revised(original, sources, results, readings, file.entry["url"], file.entry["title"])

    rows = np.array([file.row for file, _ in gaining], np.intp)
    named_by = [(file.entry["key"], bool(file.entry["title"]), sources) for file, sources in gaining]
    return Outcome(without_untitled(corpus._replace(catalog=catalog).supersede("ocr", rows, named_by, revise)))


def _survey(corpus: Corpus) -> tuple[list[File], Results]:
    """The library's files, and what has been read of them."""
    catalog, store = corpus.catalog, corpus.results["ocr"]
    is_readable = pc.equal(catalog["state"].fill_null("empty"), "empty")
    is_file = pc.is_in(catalog["filetype"], pa.array(BINARY_TYPES - ARCHIVE_TYPES, schemas.TEXT))
    rows = rows_where(pc.and_(is_readable, is_file))
    documents, keys = corpus.results["extract"], keys_of(catalog, rows)
    found = documents.fetch(keys, ["unread", "encloses_nothing"])
    scans = _scans(documents, keys[found["unread"].fill_null(0).to_numpy() > 0])
    entries = catalog.select(_ENTRY).take(rows).to_pylist()
    files = [
        File(row, entry, scans.get(entry["key"], []), bool(encloses_nothing))
        for row, entry, encloses_nothing in zip(
            rows.tolist(), entries, found["encloses_nothing"].to_pylist(), strict=True
        )
    ]
    results = load_results(store, (listing_key(file.entry["digest"]) for file in files))
    names = {name for listing in results.values() for name in listing.pictures}
    names.update(block.picture or "" for file in files for block in file.scans)
    results |= load_results(store, (key for name in names for key in picture_keys(name)))
    released = (each for file in files if file.entry["released"] for each in file.scan_requests(results))
    return files, results | load_results(store, (request.key for request in released))


def _scans(documents: Parts, keys: Keys) -> dict[int, list[Block]]:
    return {
        row["key"]: scanned_pictures(Shape(row["text"], row["shape"]).blocks())
        for batch in documents.scan(keys, ["key", "text", "shape"])
        for row in batch.filter(pc.match_substring(batch["text"], UNREAD_PAGE)).to_pylist()
    }


def _is_teaching(entry: dict[str, Any], terms: set[str]) -> bool:
    title = entry["title"] or ""
    parts = (title[start:end] for start in range(len(title)) for end in range(start + 2, start + 9))
    stated = stated_by(f"{entry['folder'] or ''} {entry['offered_as'] or ''} {title}", entry["filetype"])
    return bool(stated.kind in TEACHING_KINDS or stated.grade or not terms.isdisjoint(parts))


STAGE = Stage(
    name="ocr",
    source="extract",
    enabled=lambda inputs: inputs.settings.ocr.enabled,
    backlog=Backlog(tasks, run_tasks, schemas.RECOGNISED, lambda inputs: inputs.settings.ocr.max_minutes),
    finish=finish,
    writes=["awaits_ocr", "encloses_personal_data", *SUPERSEDED],
    revises=True,
)
