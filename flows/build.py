"""One build: the stages in turn fill in a catalog, and the snapshot that they made is published."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple, Protocol

import msgspec
import pyarrow as pa

from kesou.crawl_policy.page_states import page_states, troubles
from kesou.erasing import erase_records, finish_erasure
from kesou.flows import stages
from kesou.flows.backlog import work_off
from kesou.flows.plan import Plan, plan_build, read_inputs, start_afresh
from kesou.flows.rehearsal import rehearsed
from kesou.flows.shrink_guard import check_shrinkage
from kesou.flows.versions import fingerprint
from kesou.flows.workers import FanOut
from kesou.messages import Message
from kesou.storage.deny import deny_rules
from kesou.storage.errors import DamagedError
from kesou.storage.files import imported_files, with_files
from kesou.storage.mirrors import last_import
from kesou.storage.parts import write_part
from kesou.storage.raw import request_revisits
from kesou.storage.repair import repair, set_aside
from kesou.storage.retention import pending_erasure
from kesou.storage.snapshot_files import follow_moves_since
from kesou.storage.snapshots import Manifest, Snapshot, current_snapshot, new_snapshot, open_snapshot, seal, switch_to
from kesou.storage.troubles import save_troubles
from kesou.storage.workspace import Workspace
from kesou.transforms.catalog import count_states, keys_of, mark_denied, new_catalog, pending
from kesou.transforms.stage import Corpus, Stage


class Tally(NamedTuple):
    worked: int
    kept: int
    dropped: dict[str, int]


class Progress(Protocol):
    def __call__(self, stage: str, done: int, total: int) -> None: ...

    def say(self, line: str) -> None: ...


# Runs a named step: a flow does so as a Prefect task.
RunTask = Callable[[str, Callable[[], Tally]], None]
Workers = Callable[[], AbstractContextManager[FanOut]]


def build_library(
    workspace: Workspace, workers: Workers, run_task: RunTask, progress: Progress, fresh: bool = False
) -> Snapshot | None:
    """The new snapshot; None if the one in service is up to date. The caller holds the writer's lock."""
    while True:
        for note in repair(workspace):
            progress.say(note)
        try:
            if erasure := pending_erasure(workspace):
                run_task("erase", lambda: Tally(erase_records(workspace), 0, {}))
            if fresh or erasure:
                start_afresh(workspace, erasure)
                fresh = False
            snapshot = _build(workspace, workers, run_task, progress)
            if erasure:
                finish_erasure(workspace, snapshot or open_snapshot(workspace), erasure)
            return snapshot
        except DamagedError as damage:
            # Damage inside a file shows only when it is read. Each round removes one such file.
            if not (damage.file.is_relative_to(workspace.data) and damage.file.exists()):
                raise
            progress.say(set_aside(workspace, damage.file))


def _build(workspace: Workspace, workers: Workers, run_task: RunTask, progress: Progress) -> Snapshot | None:
    imported = last_import(workspace)  # before the pages are read, which may then only be newer
    plan, states = plan_build(workspace, read_inputs(workspace)), page_states(workspace)
    states = with_files(states, imported_files(workspace))
    save_troubles(workspace, troubles(workspace))
    for note in plan.inputs.training_set.skipped:
        progress.say(note)
    pages = fingerprint(states.select(["url", "key", "reason"]).to_pydict())
    previous = current_snapshot(workspace)
    if reusable := previous if previous and previous.is_whole() else None:
        follow_moves_since(workspace, reusable)
    rules = deny_rules(workspace)
    manifest = Manifest(
        created=datetime.now(UTC),
        versions=plan.versions,
        choices=plan.choices(),
        pages=pages,
        deny=rules.patterns,
        allowed=sorted(plan.inputs.allowed),
        imported=imported,
    )
    catalog = mark_denied(new_catalog(states), rules)
    if reusable and _is_up_to_date(reusable, manifest, plan, catalog):
        request_revisits(workspace, [])
        progress.say(Message("build: nothing has changed, so the library is up to date"))
        return None

    snapshot = new_snapshot(workspace)
    made_by = reusable.manifest().versions if reusable else {}

    def advance(stage: Stage, fan_out: FanOut) -> Tally:
        nonlocal catalog
        is_same = made_by.get(stage.name) == plan.versions[stage.name]
        earlier, ahead = rehearsed(stage.name, reusable if is_same else None)
        corpus = Corpus(
            catalog,
            plan.inputs,
            plan.results,
            snapshot,
            earlier,
            plan.versions[stage.name],
            plan.versions["build"],
        )
        met = 0
        if stage.backlog and stage.enabled(plan.inputs):
            met, left = work_off(stage, stage.backlog, corpus, fan_out, progress)
            if left:
                manifest.backlogs[stage.name] = left
                progress.say(
                    Message("{0}: {1:,} left for the next run, or for a larger {0}.max_minutes", stage.name, left)
                )
        catalog, worked = run_stage(stage, corpus, plan, fan_out, progress)
        pa.default_memory_pool().release_unused()
        if len(catalog) != len(corpus.catalog):
            catalog = mark_denied(catalog, rules)
        # The first stage also reports the pages that had no body to read.
        return _tally(
            count_states(corpus.catalog) if stage is not stages.STAGES[0] else {}, catalog, ahead + met + worked
        )

    try:
        with ExitStack() as pool:
            fan_out = pool.enter_context(workers())
            for number, stage in enumerate(stages.STAGES):
                if not any(later.transform for later in stages.STAGES[number:]):
                    pool.close()  # the index needs the memory
                run_task(stage.name, partial(advance, stage, fan_out))
        run_task("publish", lambda: publish(workspace, snapshot, manifest, plan, catalog))
    finally:
        if not snapshot.manifest_file.exists():
            shutil.rmtree(snapshot.folder, ignore_errors=True)
    return snapshot


def run_stage(stage: Stage, corpus: Corpus, plan: Plan, fan_out: FanOut, progress: Progress) -> tuple[pa.Table, int]:
    """The catalog with the stage's columns, and how many pages it worked on."""
    catalog, done = corpus.catalog, 0
    if not stage.enabled(corpus.inputs):
        return catalog, done
    if work := plan.work.get(stage.name):
        keys = work.missing(keys_of(catalog, pending(catalog)))
        for draft, count in fan_out(work.batches(keys)):
            work.results.commit(draft)
            done += count
            progress(stage.name, done, len(keys))
        if done != len(keys):
            raise DamagedError(work.source.folder / "*.parquet")
        corpus = corpus._replace(catalog=work.keyed(catalog))
    if not stage.finish:
        return catalog, done
    finished, worked = stage.finish(corpus)
    own = {name: finished[name] for name in ("state", "reason", *stage.writes)}
    return pa.table(dict(zip(catalog.column_names, catalog.columns, strict=True)) | own), done + worked


def publish(workspace: Workspace, snapshot: Snapshot, manifest: Manifest, plan: Plan, catalog: pa.Table) -> Tally:
    previous = current_snapshot(workspace)
    if previous and previous.is_whole(previous.catalog):
        check_shrinkage(workspace, previous, catalog, was_edited=previous.manifest().choices != manifest.choices)
    write_part(snapshot.catalog, catalog)
    parts = {
        name: [file.relative_to(workspace.data).as_posix() for file in work.results.files()]
        for name, work in plan.work.items()
    }
    states = count_states(catalog)
    seal(
        snapshot, msgspec.structs.replace(manifest, parts=parts, states=states, columns=catalog.column_names), previous
    )
    switch_to(workspace, snapshot)
    return Tally(0, states.get("indexed", 0), {})


def _is_up_to_date(snapshot: Snapshot, wanted: Manifest, plan: Plan, catalog: pa.Table) -> bool:
    made = snapshot.manifest()
    if any(getattr(made, name) != getattr(wanted, name) for name in ("versions", "choices", "pages", "deny")):
        return False
    if any(s.backlog and s.name in made.backlogs and s.backlog.minutes(plan.inputs) for s in stages.STAGES):
        return False
    if not all(stage.is_current(snapshot, plan.inputs) for stage in stages.STAGES):
        return False
    has_results = all(file.exists() for stage in made.parts for file in snapshot.parts(stage))
    keys = keys_of(catalog, pending(catalog))
    return has_results and not any(len(work.due(keys)) for work in plan.work.values())


def _tally(before: dict[str, int], catalog: pa.Table, worked: int) -> Tally:
    counts = count_states(catalog)
    kept = catalog["state"].null_count + counts.pop("indexed", 0)
    dropped = {state: count - before.get(state, 0) for state, count in counts.items()}
    return Tally(worked, kept, {state: count for state, count in dropped.items() if count > 0})
