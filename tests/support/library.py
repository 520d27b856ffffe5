"""Libraries made by the build's own segment, index and publish steps, from given documents and verdicts."""

from contextlib import closing
from datetime import UTC, datetime
from urllib.parse import urlsplit

import msgspec
import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from kesou.flows import build, stages
from kesou.flows.plan import plan_build, read_inputs
from kesou.flows.workers import LocalWorkers
from kesou.search.engine import Engine
from kesou.storage import schemas
from kesou.storage.parts import write_part
from kesou.storage.snapshots import Manifest, current_snapshot, new_snapshot, open_snapshot
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.blocks import Block
from kesou.transforms.reading.document import Document
from kesou.transforms.reading.linear import inlines_of
from kesou.transforms.stage import Corpus
from support.workspaces import Notes


def publish(root, pages, links=()):
    """Publish the pages as the next snapshot of the workspace at `root`. Returns how many had to be indexed.

    A page is its text, or a dict of any columns of the catalog and the documents, or of `blocks`. Its URL defaults to
    http://school.test/N, where N is its place in the list. `links` are pairs of such places.
    """
    root.mkdir(parents=True, exist_ok=True)
    workspace = Workspace.open(root, ["build.max_shrink=1.0"])
    plan = plan_build(workspace, read_inputs(workspace))
    rows = [_completed(number, page) for number, page in enumerate(pages)]
    plan.results[stages.SEGMENT.source].append(pa.Table.from_pylist(rows, schemas.DOCUMENTS))
    order = sorted(range(len(rows)), key=lambda number: rows[number]["url"])
    catalog = pa.Table.from_pylist([_as_catalogued(rows[number]) for number in order], schemas.CATALOG)
    for name in sorted({name for row in rows for name in row if name.startswith("passage_")} - {*catalog.column_names}):
        catalog = catalog.append_column(name, [[rows[number].get(name) for number in order]])

    previous, snapshot = current_snapshot(workspace), new_snapshot(workspace)
    is_reusable = previous and previous.manifest().versions == plan.versions
    place = np.argsort(order)
    edges = [{"source": place[source], "target": place[target], "weight": 1.0} for source, target in links]
    write_part(snapshot.edges, pa.Table.from_pylist(edges, schemas.EDGES))
    with closing(LocalWorkers(1)) as workers:
        for stage in (stages.SEGMENT, stages.INDEX):
            corpus = Corpus(catalog, plan.inputs, plan.results, snapshot, previous if is_reusable else None)
            catalog, added = build.run_stage(stage, corpus, plan, workers, Notes())
    manifest = Manifest(created=datetime.now(UTC), versions=plan.versions, choices="", pages="")
    build.publish(workspace, snapshot, manifest, plan, catalog)
    return added


def open_engine(root, *overrides):
    workspace = Workspace.open(root, overrides)
    return Engine(workspace, open_snapshot(workspace))


def engine_of(root, pages, links=()):
    publish(root, pages, links)
    return open_engine(root)


def _as_catalogued(row):
    """An attachment may take its title from the page that offers it."""
    return {"copy_rank": 1 if row.get("duplicate_of") else None} | row | {"title": row.get("shown_title", row["title"])}


def _completed(number, page):
    page = {"text": page} if isinstance(page, str) else page
    row = {"url": f"http://school.test/{number}", "title": "", "text": "", "filetype": "html"} | page
    if "blocks" not in row and "$" in row["text"]:
        row["blocks"] = [Block(inlines_of(line)) for line in row["text"].split("\n")]
    if "blocks" in row:
        document = Document()
        document.set_blocks(row["blocks"])
        derived = ("text", "spans", "shape", "headings", "unread")
        row |= {name: msgspec.to_builtins(getattr(document, name)) for name in derived}
    if row.get("chapters"):
        row["course"], _, row["chapter"] = row["chapters"][0].partition("/")
    elif row.get("chapter"):
        row["chapters"] = [f"{row['course']}/{row['chapter']}"]
    read = [row.get(name) for name in ("url", "title", "text", "headings", "media", "spans", "shape", "links")]
    key = xxh3_64_intdigest(repr(read).encode())
    return {"key": key, "raw_key": key, "identity": row["url"], "site": urlsplit(row["url"]).netloc, **row}
