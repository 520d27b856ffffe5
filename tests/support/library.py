"""A real snapshot from a few documents, without the crawler or Prefect."""

from datetime import UTC, datetime
from urllib.parse import urlsplit

import msgspec
import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from kesou.inputs.word_lists import read_lexicon, read_synonyms, read_terms
from kesou.search.engine import Engine
from kesou.storage import schemas
from kesou.storage.parts import Parts, write_part
from kesou.storage.snapshots import Manifest, current_snapshot, new_snapshot, open_snapshot, seal, switch_to
from kesou.storage.workspace import Workspace
from kesou.transforms.index.writer import write_index
from kesou.transforms.segment.tokens import segment


def publish(root, pages, links=()):
    """Publish the pages as the next snapshot of the workspace at `root`. Returns how many had to be indexed.

    A page is its text, or a dict of any columns of the catalog and the documents. Its URL defaults to
    http://school.test/N, where N is its place in the list. `links` are pairs of such places.
    """
    root.mkdir(parents=True, exist_ok=True)
    workspace = Workspace.open(root)
    rows = [_completed(number, page) for number, page in enumerate(pages)]
    lexicon = read_lexicon(workspace)
    previous = current_snapshot(workspace)
    if previous and previous.lexicon.read_bytes() != msgspec.json.encode(lexicon):
        previous = None
    snapshot = new_snapshot(workspace)
    snapshot.lexicon.write_bytes(msgspec.json.encode(lexicon))

    documents = Parts(workspace.data / "derived" / snapshot.id / "documents", schemas.DOCUMENTS)
    tokens = Parts(workspace.data / "derived" / snapshot.id / "tokens", schemas.TOKENS)
    table = pa.Table.from_pylist(rows, schemas.DOCUMENTS)
    documents.append(table)
    tokens.append(segment(table, lexicon))

    order = sorted(range(len(rows)), key=lambda number: rows[number]["url"])
    catalog = pa.Table.from_pylist([rows[number] for number in order], schemas.CATALOG)
    write_part(snapshot.catalog, catalog)
    place = np.argsort(order)
    edges = [{"source": place[source], "target": place[target], "weight": 1.0} for source, target in links]
    write_part(snapshot.edges, pa.Table.from_pylist(edges, schemas.EDGES))

    terms, synonyms = read_terms(workspace), read_synonyms(workspace)
    added = write_index(snapshot.index, previous and previous.index, catalog, documents, tokens, terms, synonyms)
    seal(snapshot, Manifest(created=datetime.now(UTC), versions={}, choices="", pages=""))
    switch_to(workspace, snapshot)
    return added


def open_engine(root, *overrides):
    workspace = Workspace.open(root, overrides)
    return Engine(workspace, open_snapshot(workspace))


def engine_of(root, pages, links=()):
    publish(root, pages, links)
    return open_engine(root)


def _completed(number, page):
    page = {"text": page} if isinstance(page, str) else page
    row = {"url": f"http://school.test/{number}", "title": "", "text": "", "filetype": "html", "state": "indexed"}
    row |= page
    if row.get("chapters"):
        row["course"], _, row["chapter"] = row["chapters"][0].partition("/")
    elif row.get("chapter"):
        row["chapters"] = [f"{row['course']}/{row['chapter']}"]
    key = xxh3_64_intdigest(repr([row.get(name) for name in ("url", "title", "text", "headings", "media")]).encode())
    return {"key": key, "site": urlsplit(row["url"]).netloc, **row}
