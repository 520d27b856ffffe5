"""Searching a snapshot that an earlier release wrote.

Its tables still read, but its index is of another layout. So it gets a second one, made once from its own documents and
verdicts, and kept in its folder.
"""

import fcntl
import os
import shutil
import tempfile
import weakref
from pathlib import Path

import msgspec

from kesou.storage.snapshots import Snapshot
from kesou.storage.workspace import FORMAT_VERSION, Workspace


def upgraded(workspace: Workspace, snapshot: Snapshot) -> Snapshot:
    """The snapshot in today's format, under the same id. It lasts as long as the one that it was made from."""
    if snapshot.manifest().format == FORMAT_VERSION:
        return snapshot
    data = snapshot.folder / f"format-{FORMAT_VERSION}"
    is_read_only = not data.exists() and not os.access(snapshot.folder, os.W_OK)
    data = Path(tempfile.mkdtemp(prefix="kesou-")) if is_read_only else data
    copy = Snapshot(data / "snapshots" / snapshot.id)
    if is_read_only:
        weakref.finalize(copy, shutil.rmtree, data, ignore_errors=True)
    with snapshot.catalog.open("rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # a server's processes all start at once
        if not copy.is_whole():
            shutil.rmtree(data, ignore_errors=True)
            _convert(workspace, snapshot, copy, data)
    return copy


def _convert(workspace: Workspace, old: Snapshot, new: Snapshot, data: Path) -> None:
    import numpy as np

    from kesou.inputs.word_lists import Lexicon, read_synonyms, read_terms
    from kesou.storage import schemas
    from kesou.storage.parts import Parts, conform, read_part, write_part
    from kesou.storage.snapshots import seal
    from kesou.transforms.catalog import assign, rows_where, withhold_addresses
    from kesou.transforms.extract.documents import documents_table
    from kesou.transforms.index.writer import write_index
    from kesou.transforms.reading.document import Document
    from kesou.transforms.reading.personal_data import screen
    from kesou.transforms.reading.shape import Span
    from kesou.transforms.segment.tokens import segment

    catalog = conform(read_part(old.catalog), schemas.CATALOG)
    catalog = assign(catalog, np.arange(len(catalog)), raw_key=catalog["key"])
    catalog = withhold_addresses(catalog)
    stored = rows_where(catalog["key"].is_valid())
    row_of = dict(zip(catalog["key"].take(stored).to_pylist(), stored.tolist(), strict=True))
    lexicon = msgspec.json.decode(old.lexicon.read_bytes(), type=Lexicon)
    documents = Parts(data / "derived" / "extract", schemas.DOCUMENTS)
    tokens = Parts(data / "derived" / "segment", schemas.TOKENS)
    redacted: dict[int, Document] = {}
    for file in old.parts("extract"):
        rows = []
        for row in read_part(file).to_pylist():
            if (place := row_of.pop(row["key"], None)) is None:
                continue
            # Today's screen finds more than the one that these documents passed.
            document = screen(msgspec.convert({k: v for k, v in row.items() if v is not None}, Document), row["url"])
            document.spans = [Span(0, len(document.text))]
            redacted |= {place: document} if document.redacted else {}
            rows.append(msgspec.to_builtins(document) | {"key": row["key"], "url": row["url"]})
        documents.append(table := documents_table(rows))
        tokens.append(segment(table, lexicon))
    for place, document in redacted.items():
        verdict = {"state": document.state, "reason": document.reason} if document.state == "personal_data" else {}
        catalog = assign(catalog, np.array([place]), title=document.title, redacted=True, **verdict)

    write_index(new.index, None, catalog, documents, tokens, read_terms(workspace), read_synonyms(workspace))
    write_part(new.catalog, catalog)
    shutil.copyfile(old.edges, new.edges)
    shutil.copyfile(old.lexicon, new.lexicon)
    parts = {
        each.folder.name: [file.relative_to(data).as_posix() for file in each.files()] for each in (documents, tokens)
    }
    seal(new, msgspec.structs.replace(old.manifest(), format=FORMAT_VERSION, parts=parts))
