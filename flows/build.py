"""One build: each method is a stage, which reads the draft snapshot's catalog, fills in its part and saves it."""

import shutil
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from kesou.flows.inputs import fingerprint, read_inputs
from kesou.flows.page_stages import page_stages
from kesou.flows.shrink_guard import check_shrinkage
from kesou.flows.workers import FanOut
from kesou.storage.errors import KesouError
from kesou.storage.page_states import page_states
from kesou.storage.parts import Keys, Parts, read_part, write_part
from kesou.storage.snapshots import Manifest, current_snapshot, new_snapshot, seal, switch_to
from kesou.storage.workspace import Workspace
from kesou.transforms import catalog as pages
from kesou.transforms import verdicts
from kesou.transforms.dedup.originals import find_originals
from kesou.transforms.index import writer
from kesou.transforms.links.analysis import analyse_links
from kesou.transforms.links.anchors import adopt_attachments
from kesou.transforms.links.graph import Links, linking_rows, resolve
from kesou.transforms.relevance.model import on_topic

# Raise it when a whole-library step changes, so that an unchanged workspace is built again.
VERSION = 1


class Tally(NamedTuple):
    worked: int
    kept: int
    dropped: dict[str, int]


class Build:
    def __init__(self, workspace: Workspace, fan_out: FanOut, on_progress: Callable[[str, int, int], None]) -> None:
        self.workspace = workspace
        self._fan_out = fan_out
        self._on_progress = on_progress
        self._inputs = read_inputs(workspace)
        self.notes = self._inputs.training_set.skipped
        self._stages = page_stages(workspace, self._inputs)
        self._states = page_states(workspace)
        self._previous = current_snapshot(workspace)
        versions = {name: stage.results.folder.name for name, stage in self._stages.items()}
        self._manifest = Manifest(
            created=datetime.now(UTC),
            versions=versions | {"index": fingerprint(versions["segment"], writer.VERSION), "build": str(VERSION)},
            choices=self._inputs.fingerprint(),
            pages=fingerprint(self._states.select(["url", "key", "reason"]).to_pydict()),
        )
        self.snapshot = new_snapshot(workspace)

    def has_news(self) -> bool:
        if not self._previous:
            return True
        old, new = self._previous.manifest(), self._manifest
        return (old.versions, old.choices, old.pages) != (new.versions, new.choices, new.pages)

    def extract(self) -> Tally:
        catalog = pages.new_catalog(self._states, self._inputs.settings.crawl.deny)
        rows, keys, worked = self._work("extract", catalog)
        catalog = pages.describe(catalog, rows, self._results("extract").fetch(keys, pages.FROM_DOCUMENTS))
        return self._save(verdicts.mark_empty(adopt_attachments(catalog, self._links(catalog))), worked)

    def dedup(self) -> Tally:
        catalog = self._catalog()
        if not self._inputs.settings.dedup.enabled:
            return self._save(catalog, 0)
        rows, _, worked = self._work("dedup", catalog)
        rows = verdicts.in_order_of_precedence(catalog, rows)
        store = self._results("dedup")
        originals = find_originals(
            store.fetch(pages.keys_of(catalog, rows), store.schema.names),
            lambda keys: self._results("extract").fetch(keys, ["text"])["text"].to_pylist(),
        )
        return self._save(verdicts.mark_duplicates(catalog, rows, rows[originals]), worked)

    def segment(self) -> Tally:
        catalog = self._catalog()
        self.snapshot.lexicon.write_bytes(msgspec.json.encode(self._inputs.lexicon))
        return self._save(catalog, self._work("segment", catalog)[2])

    def relevance(self) -> Tally:
        catalog, options = self._catalog(), self._inputs.settings.topic
        rows, keys, worked = self._work("relevance", catalog)
        store = self._results("relevance")
        catalog = verdicts.mark_relevance(catalog, rows, store.fetch(keys, ["relevance"])["relevance"])
        if self._inputs.training_set.filters(options.filter):
            passes, threshold = on_topic(store.fetch(keys, store.schema.names), options)
            catalog = verdicts.mark_off_topic(catalog, rows[~passes], threshold, self._inputs.corrections)
        return self._save(catalog, worked)

    def classify(self) -> Tally:
        catalog = self._catalog()
        rows, keys, worked = self._work("classify", catalog)
        labels = self._results("classify").fetch(keys, ["labels"])["labels"]
        return self._save(verdicts.mark_chapters(catalog, rows, labels, self._inputs.corrections), worked)

    def links(self) -> Tally:
        catalog = self._catalog()
        catalog, edges = analyse_links(catalog, self._links(catalog), self._inputs.seeds, self._inputs.settings.links)
        write_part(self.snapshot.edges, edges)
        return self._save(catalog, len(linking_rows(catalog)))

    def index(self) -> Tally:
        catalog = self._catalog()
        catalog = pages.assign(catalog, pages.running(catalog), state="indexed")
        previous = self._previous
        if previous and previous.manifest().versions["index"] != self._manifest.versions["index"]:
            previous = None
        added = writer.write_index(
            self.snapshot.index,
            previous.index if previous else None,
            catalog,
            self._results("extract"),
            self._results("segment"),
            list(self._inputs.training_set.terms),
            self._inputs.synonyms,
        )
        return self._save(catalog, added)

    def publish(self) -> Tally:
        catalog = self._catalog()
        if self._previous:
            user_chose = self._previous.manifest().choices != self._manifest.choices
            before = read_part(self._previous.catalog, ["url", "state"])
            check_shrinkage(before, catalog, self._inputs.settings.build.max_shrink, user_chose)
        parts = {
            name: [file.relative_to(self.workspace.data).as_posix() for file in stage.results.files()]
            for name, stage in self._stages.items()
        }
        states = pages.count_states(catalog)
        seal(self.snapshot, msgspec.structs.replace(self._manifest, parts=parts, states=states))
        switch_to(self.workspace, self.snapshot)
        return Tally(0, states.get("indexed", 0), {})

    def close(self) -> None:
        if not self.snapshot.manifest_file.exists():
            shutil.rmtree(self.snapshot.folder, ignore_errors=True)

    def _work(self, name: str, catalog: pa.Table) -> tuple[pages.Rows, Keys, int]:
        """Run a per-page stage on those pages in the running that it has no result for."""
        stage, rows = self._stages[name], pages.running(catalog)
        keys = pages.keys_of(catalog, rows)
        new = np.setdiff1d(keys, stage.results.read(["key"])["key"].to_numpy())
        done = 0
        for draft, count in self._fan_out(list(stage.batches(stage.source.locate(new)))):
            stage.results.commit(draft)
            done += count
            self._on_progress(name, done, len(new))
        if done != len(new):
            raise KesouError(f"{len(new) - done} pages are missing from {stage.source.folder}. Restore its files.")
        return rows, keys, done

    def _results(self, name: str) -> Parts:
        return self._stages[name].results

    def _links(self, catalog: pa.Table) -> Iterator[Links]:
        slices = self._results("extract").locate(pages.keys_of(catalog, linking_rows(catalog)))
        yield from resolve(catalog, (piece.read(["url", "links"], coded=True) for piece in slices))

    def _catalog(self) -> pa.Table:
        return read_part(self.snapshot.catalog)

    def _save(self, catalog: pa.Table, worked: int) -> Tally:
        saved = self.snapshot.catalog
        before = pages.count_states(read_part(saved, ["state"])) if saved.exists() else {}
        write_part(saved, catalog)
        counts = pages.count_states(catalog)
        kept = catalog["state"].null_count + counts.pop("indexed", 0)
        return Tally(worked, kept, {state: count for state, count in counts.items() if state not in before})
