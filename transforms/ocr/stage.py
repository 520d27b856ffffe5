"""OCR: pages that are only pictures are read as time allows, and their text takes the place of their marks."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from kesou.storage import schemas
from kesou.storage.parts import Parts
from kesou.transforms.catalog import assign, keys_of, rows_where
from kesou.transforms.extract.documents import documents_table, load_documents
from kesou.transforms.extract.stage import describe_again, without_untitled
from kesou.transforms.ocr.model import TextBox, result_key
from kesou.transforms.ocr.reading_order import scan_blocks
from kesou.transforms.ocr.recognising import read_pictures
from kesou.transforms.reading.blocks import UNREAD_PAGE, Block
from kesou.transforms.reading.document import Document, Source
from kesou.transforms.reading.formats import BINARY_TYPES, PICTURE_TYPES
from kesou.transforms.reading.isolation import stop_children
from kesou.transforms.reading.personal_data import LIST_OF_PEOPLE, withheld
from kesou.transforms.stage import Backlog, Corpus, Need, Outcome, Stage

# Every file's opening pages are read before any file's later ones, since they make it findable.
OPENING_PICTURES = 4
TEACHING_KINDS = ("试题", "教案", "课件", "讲义")
TITLE_CHARACTERS = 30
_AT_ONCE = 64

Boxes = Mapping[int, list[TextBox]]  # by result key


class Scan(NamedTuple):
    """A document with pages that are only pictures."""

    row: int
    entry: dict[str, Any]  # its row of the catalog
    pictures: list[Block]


def needs(corpus: Corpus) -> list[Need]:
    """The most promising first: what is called teaching material, then other documents, then other picture files."""
    terms = {entry.word for entry in corpus.inputs.lexicon.words}
    ranked = []
    for _, entry, pictures in _scans(corpus):
        title = entry["title"] or ""
        parts = (title[start:end] for start in range(len(title)) for end in range(start + 2, start + 9))
        is_teaching = entry["kind"] in TEACHING_KINDS or entry["grade"] or not terms.isdisjoint(parts)
        tier = 0 if is_teaching else 1 + (entry["filetype"] in PICTURE_TYPES)
        for number, block in enumerate(pictures):
            details = entry["url"], entry["filetype"], block.picture, block.page
            rank = tier, number >= OPENING_PICTURES, not entry["url"].startswith("file:"), len(pictures)
            ranked.append((rank, Need(result_key(block.picture or ""), entry["raw_key"], details)))
    return [need for _, need in sorted(ranked, key=lambda pair: pair[0])]


def finish(corpus: Corpus) -> Outcome:
    stop_children()  # the recogniser's memory is free for the later stages
    documents, results = corpus.results["extract"], corpus.results["ocr"]
    stored = results.read(["key", "deferred_at"])
    done = set(stored.filter(stored["deferred_at"].is_null())["key"].to_pylist())
    # A revision is named by all that shapes it, so that it is made once and the later stages work on it once.
    revised: dict[int, Scan] = {}
    waiting = []
    for scan in _scans(corpus):
        waiting += [] if done.issuperset(_result_keys(scan)) else [scan.row]
        if read := sorted(done.intersection(_result_keys(scan))):
            revised[xxh3_64_intdigest(msgspec.msgpack.encode((corpus.version, scan.entry["key"], read)))] = scan
    catalog = assign(corpus.catalog, np.array(waiting, np.intp), awaits_ocr=True)
    if not revised:
        return Outcome(catalog)
    keys = np.array(list(revised), np.uint64)
    if new := np.setdiff1d(keys, documents.read(["key"])["key"].to_numpy()).tolist():
        groups = ({key: revised[key] for key in new[at : at + _AT_ONCE]} for at in range(0, len(new), _AT_ONCE))
        documents.commit(documents.draft(_revisions(group, documents, results) for group in groups))

    rows = np.array([scan.row for scan in revised.values()], np.intp)
    return Outcome(without_untitled(describe_again(assign(catalog, rows, key=keys), rows, documents)))


def _scans(corpus: Corpus) -> Iterator[Scan]:
    catalog, documents = corpus.catalog, corpus.results["extract"]
    is_readable = pc.equal(catalog["state"].fill_null("empty"), "empty")
    rows = rows_where(pc.and_(is_readable, pc.is_in(catalog["filetype"], pa.array(BINARY_TYPES, schemas.TEXT))))
    rows = rows[documents.fetch(keys_of(catalog, rows), ["unread"])["unread"].fill_null(0).to_numpy() > 0]
    row_of = dict(zip(keys_of(catalog, rows).tolist(), rows.tolist(), strict=True))
    pictures: dict[int, list[Block]] = {}
    for batch in documents.scan(keys_of(catalog, rows), ["key", "text", "shape"]):
        for fields in batch.filter(pc.match_substring(batch["text"], UNREAD_PAGE)).to_pylist():
            document = msgspec.convert(fields, Document)
            blocks = document.blocks()
            pages = {block.page for block in blocks if block.text == UNREAD_PAGE}
            pictures[row_of[fields["key"]]] = [block for block in blocks if block.picture and block.page in pages]
    entries = catalog.take(np.array(sorted(pictures), np.intp)).to_pylist()
    return (Scan(row, entry, pictures[row]) for row, entry in zip(sorted(pictures), entries, strict=True))


def _result_keys(scan: Scan) -> list[int]:
    return [result_key(block.picture or "") for block in scan.pictures]


def _revisions(scans: Mapping[int, Scan], documents: Parts, results: Parts) -> pa.Table:
    from kesou.transforms.reading.readers import finish_document

    wanted = np.array([key for scan in scans.values() for key in _result_keys(scan)], np.uint64)
    found = [row for batch in results.scan(wanted) for row in batch.to_pylist()]
    boxes = {row["key"]: [TextBox(**box) for box in row["boxes"]] for row in found if not row["error"]}
    errors = {row["key"]: row["error"] for row in found if row["error"]}
    masked = {row["key"] for row in found if row["redacted"]}
    originals = load_documents(documents, np.array([scan.entry["key"] for scan in scans.values()], np.uint64))
    rows = []
    for (key, scan), original in zip(scans.items(), originals, strict=True):
        revision = msgspec.structs.replace(original, reason=None)
        revision.set_blocks(_with_text(original, scan.pictures, boxes))
        revision.redacted |= not masked.isdisjoint(_result_keys(scan))
        causes = [errors[key] for key in _result_keys(scan) if key in errors]
        if causes and not revision.text.replace(UNREAD_PAGE, "").strip():
            revision.reason = f"has a picture that cannot be read: {causes[0]}"
        revision = finish_document(revision, Source(b"", "", scan.entry["url"], b"", ""), original.filetype)
        if LIST_OF_PEOPLE in causes:
            revision = withheld(revision, LIST_OF_PEOPLE)
        # A camera's name for a file says nothing.
        if not (revision.title or scan.entry["title"] or revision.reason):
            revision.title = revision.text.replace(UNREAD_PAGE, "").strip().partition("\n")[0][:TITLE_CHARACTERS]
        rows.append(msgspec.to_builtins(revision) | {"key": key, "url": scan.entry["url"]})
    return documents_table(rows)


def _with_text(document: Document, pictures: list[Block], boxes: Boxes) -> Iterator[Block]:
    """Each picture that was read is followed by its text. A page keeps its mark until all its pictures are read."""
    found = {block: boxes[key] for block in pictures if (key := result_key(block.picture or "")) in boxes}
    is_paged = document.filetype in ("pdf", "tiff")
    read = dict(zip(found, scan_blocks([(block.page, each) for block, each in found.items()], is_paged), strict=True))
    whole = {block.page for block in read} - {block.page for block in pictures if block not in read}
    for block in document.blocks():
        # A PDF's page is read as it is drawn, with the little text that it had.
        if block.picture or block.page not in whole or (block.text != UNREAD_PAGE and document.filetype != "pdf"):
            yield block
        yield from read.get(block, ())


STAGE = Stage(
    name="ocr",
    source="extract",
    enabled=lambda inputs: inputs.settings.ocr.enabled,
    backlog=Backlog(needs, read_pictures, schemas.RECOGNISED, lambda inputs: inputs.settings.ocr.max_minutes),
    finish=finish,
    writes=schemas.CATALOG.names,
)
