"""The flows. Each stage is a task of its own."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Any

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.runtime import flow_run
from prefect.states import Cancelled

from kesou.flows.artifacts import publish_artifacts
from kesou.flows.build import Tally, build_library
from kesou.flows.notify import notify_failure
from kesou.flows.run_context import RunContext, writing
from kesou.flows.workers import FanOut, local_workers
from kesou.inputs.seeds import add_seeds
from kesou.samples import read_training_set
from kesou.spiders import process
from kesou.spiders.feedback import rescore
from kesou.storage.housekeeping import keep_house
from kesou.storage.runs import StageRecord
from kesou.storage.workspace import Workspace, WorkspaceBusy

Outcome = list[StageRecord] | State[Any]


def _run_name() -> str:
    return f"{Path(flow_run.parameters['workspace']).resolve().name} {datetime.now():%Y-%m-%d %H:%M}"


_OPTIONS: dict[str, Any] = {"flow_run_name": _run_name, "persist_result": False, "on_failure": [notify_failure]}


@flow(name="kesou-run", **_OPTIONS)
def run(
    workspace: str, urls: list[str] | None = None, refresh: bool = False, settings: list[str] | None = None
) -> Outcome:
    """Crawl, build and tidy up.

    Args:
        workspace: The workspace's folder.
        urls: Addresses to add to the seeds.
        refresh: Revisit every stored page now.
        settings: Overrides such as crawl.max_pages=500.
    """
    return _perform(workspace, settings, lambda context: _crawl(context, urls, refresh), _build, _housekeep)


@flow(name="kesou-crawl", **_OPTIONS)
def crawl(
    workspace: str, urls: list[str] | None = None, refresh: bool = False, settings: list[str] | None = None
) -> Outcome:
    """Fetch pages, and leave the library as it is."""
    return _perform(workspace, settings, lambda context: _crawl(context, urls, refresh))


@flow(name="kesou-build", **_OPTIONS)
def build(workspace: str, settings: list[str] | None = None, fresh: bool = False) -> Outcome:
    """Bring the library up to date with the stored pages, the samples and the settings.

    Args:
        workspace: The workspace's folder.
        settings: Overrides such as build.workers=4.
        fresh: Make everything again from the raw pages.
    """
    return _perform(workspace, settings, lambda context: _build(context, fresh))


@flow(name="kesou-housekeep", **_OPTIONS)
def housekeep(workspace: str, settings: list[str] | None = None) -> Outcome:
    """Merge small files and delete old snapshots."""
    return _perform(workspace, settings, _housekeep)


def _perform(folder: str, settings: list[str] | None, *steps: Callable[[RunContext], None]) -> Outcome:
    try:
        with writing(Workspace.open(folder, settings or ())) as context:
            try:
                for step in steps:
                    step(context)
            finally:
                publish_artifacts(context.workspace, context.records)
    except WorkspaceBusy as busy:
        # Meeting another run is no failure to wake anyone for.
        return Cancelled(name="Skipped", message=str(busy))
    return context.records


def _crawl(context: RunContext, urls: list[str] | None, refresh: bool) -> None:
    workspace = context.workspace

    def show(progress: process.CrawlProgress) -> None:
        detail = f", {progress.on_topic:,} on topic, {progress.queued:,} links waiting"
        context.progress("crawl", progress.fetched, workspace.settings.crawl.max_pages, detail)

    def fetch_pages() -> Tally:
        add_seeds(workspace, urls or ())
        done = process.crawl(
            workspace, read_training_set(workspace), run=context.run, refresh=refresh, on_progress=show
        )
        context.progress.say(f"crawl: stopped by {done.stopped_by}, with {done.queued:,} links waiting")
        return Tally(done.fetched, done.stored, {"failed": done.failed} if done.failed else {})

    context.stage("crawl", fetch_pages)


def _build(context: RunContext, fresh: bool = False) -> None:
    workspace = context.workspace
    if snapshot := build_library(workspace, lambda: _workers(workspace), context.stage, context.progress, fresh):
        indexed = context.records[-1].kept
        context.stage("feedback", lambda: Tally(rescore(workspace, snapshot), indexed, {}))


def _housekeep(context: RunContext) -> None:
    context.stage("housekeeping", lambda: Tally(0, keep_house(context.workspace), {}))


def _workers(workspace: Workspace) -> AbstractContextManager[FanOut]:
    if address := workspace.settings.build.dask_address:
        from kesou.flows.cluster import dask_workers

        return dask_workers(address)
    return local_workers(workspace)
