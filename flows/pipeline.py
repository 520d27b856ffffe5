"""The flows. Each stage is a task of its own."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import Flow, flow, get_client, get_run_logger
from prefect.client.schemas.objects import FlowRun, State
from prefect.exceptions import Abort
from prefect.runtime import deployment, flow_run
from prefect.states import Cancelled, Completed

from kesou.flows.artifacts import publish_artifacts
from kesou.flows.build import Tally, build_library
from kesou.flows.endings import CARRY_ON, close_dead_runs, is_cancelled, marked
from kesou.flows.notify import Notifier, describe, find_address
from kesou.flows.plan import plan_reading
from kesou.flows.run_context import STOPS, Launch, RunContext, current_launch
from kesou.flows.workers import FanOut, local_workers
from kesou.importing.importer import Importer, files_imported_alone
from kesou.inputs.seeds import add_seeds, read_seeds
from kesou.messages import Message
from kesou.samples import read_training_set
from kesou.spiders import process
from kesou.spiders.feedback import rescore
from kesou.storage.errors import KesouError, naming_a_full_disk
from kesou.storage.housekeeping import keep_house, sweep_litter
from kesou.storage.repair import repair
from kesou.storage.runs import StageRecord, new_run_id, save_run
from kesou.storage.sites import site_fault, sites_view_sql, worded_site
from kesou.storage.views import Views, write_views_file
from kesou.storage.workspace import Workspace, WorkspaceBusy

Outcome = list[StageRecord] | State[Any]


def _run_name() -> str:
    return f"{Path(flow_run.parameters['workspace']).resolve().name} {datetime.now():%Y-%m-%d %H:%M}"


def _on_crashed(_flow: Flow[..., Any], run: FlowRun, _state: State[Any]) -> None:
    """A worker calls this when a run's process has died."""
    root = Path(run.parameters["workspace"]).expanduser().resolve()
    notifier = Notifier(root, find_address(root, run.parameters.get("settings") or ()))
    close_dead_runs(notifier)


_OPTIONS: dict[str, Any] = {"flow_run_name": _run_name, "persist_result": False, "on_crashed": [_on_crashed]}


@flow(name="kesou-run", **_OPTIONS)
def run(
    workspace: str, urls: list[str] | None = None, refresh: bool = False, settings: list[str] | None = None
) -> Outcome:
    """Mirror the folders, crawl, build and tidy up.

    Args:
        workspace: The workspace's folder.
        urls: Addresses to add to the seeds.
        refresh: Revisit every stored page now.
        settings: Overrides such as crawl.max_pages=500.
    """

    def crawl_if_seeded(context: RunContext) -> None:
        if urls or read_seeds(context.workspace) or not context.workspace.folders:
            _crawl(context, urls, refresh)

    return _perform(workspace, settings, _mirror, crawl_if_seeded, _build, _housekeep)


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
    return _perform(workspace, settings, _mirror, lambda context: _build(context, fresh))


@flow(name="kesou-housekeep", **_OPTIONS)
def housekeep(workspace: str, settings: list[str] | None = None) -> Outcome:
    """Merge small files and delete old snapshots."""
    return _perform(workspace, settings, _housekeep)


def _perform(folder: str, settings: list[str] | None, *steps: Callable[[RunContext], None]) -> Outcome:
    root, launch = Path(folder).expanduser().resolve(), current_launch.get() or Launch()
    notifier = Notifier(root, launch.notify or find_address(root, settings or ()))
    launch.has_begun = True
    notifier.prepare()
    with marked(root, flow_run.id or new_run_id()) as mark:
        try:
            with naming_a_full_disk(root):
                context = RunContext(Workspace.open(root, settings or ()), notifier)
                launch.records = context.records
                _take_steps(context, steps)
        except STOPS as stop:
            launch.error = stop
            # Whoever presses Ctrl-C or Cancel needs no notice.
            if not (isinstance(stop, KeyboardInterrupt) or (flow_run.id and is_cancelled(UUID(flow_run.id)))):
                notifier.tell(
                    Message("a run was stopped"), Message("It was told to stop before it had finished. {0}", CARRY_ON)
                )
            return _cancelled("Cancelled", "It was told to stop.")
        except Exception as error:
            launch.error, is_busy = error, isinstance(error, WorkspaceBusy)
            # The run that is in housekeeping's way does the same at its end.
            if not (is_busy and steps == (_housekeep,)):
                notifier.tell(*describe(error))
            if is_busy:
                return _cancelled("Skipped", str(error))
            raise
        finally:
            mark.unlink(missing_ok=True)
    if warnings := context.progress.warnings:
        return Completed(name="Warnings", message=" ".join(warnings), data=context.records)
    return context.records


def _take_steps(context: RunContext, steps: Iterable[Callable[[RunContext], None]]) -> None:
    workspace = context.workspace
    with workspace.writing():
        close_dead_runs(context.notifier)
        sweep_litter(workspace)
        try:
            for note in repair(workspace):
                context.progress.say(note)
            for step in steps:
                step(context)
        except Exception:
            # The report must not hide the error.
            with suppress(Exception):
                _report(context)
            raise
        else:
            _report(context)
        finally:
            # Nor must a full disk hide the error that it caused.
            with suppress(OSError, KesouError):
                if context.records:
                    save_run(workspace, context.records)
                write_views_file(workspace)


def _cancelled(name: str, reason: str) -> State[Any]:
    state: State[Any] = Cancelled(name=name, message=reason)
    if deployment.id and not current_launch.get():
        # A worker prints a traceback for a returned Cancelled state, and one line for this.
        with get_client(sync_client=True) as client:
            client.set_flow_run_state(flow_run.id, state, force=True)
        get_run_logger().info(f"{name}: {reason}")
        raise Abort(reason)
    return state


def _report(context: RunContext) -> None:
    if any(record.stage == "crawl" for record in context.records):
        with Views(context.workspace) as views:
            failing = views.records(f"FROM ({sites_view_sql('cause')}) WHERE problem IS NOT NULL ORDER BY site")
        lines = {row["site"]: site_fault(worded_site(row)) for row in failing}
        for line in lines.values():
            context.progress.warn(line)
        context.notifier.tell_new(Message("a site is failing"), lines)
    context.progress.record(lambda: publish_artifacts(context.workspace, context.records))


def _mirror(context: RunContext) -> None:
    """A drive that is away keeps its files, and must not keep the sites from being crawled."""
    workspace = context.workspace
    folders, files = workspace.folders, files_imported_alone(workspace)
    if not (folders or files):
        return
    importer = Importer(workspace, context.progress.say)
    troubles, outcomes = importer.troubles, importer.outcomes

    def mirror() -> Tally:
        try:
            importer.add(folders, alone=files)
        except KesouError as error:
            troubles[str(workspace.root)] = str(error)
        for trouble in troubles.values():
            context.progress.warn(Message("import: {0}", trouble))
        dropped = {name: outcomes[name] for name in ("deleted", "skipped") if outcomes[name]}
        return Tally(outcomes["stored"], outcomes["stored"] + outcomes["unchanged"], dropped)

    context.stage("import", mirror)
    context.records[-1].error = " ".join(troubles.values()) or None
    context.notifier.tell_new(Message("a folder is in trouble"), troubles)


def _crawl(context: RunContext, urls: list[str] | None, refresh: bool) -> None:
    workspace = context.workspace

    def show(progress: process.CrawlProgress) -> None:
        # A crawl that is cancelled is recorded as far as it came.
        context.records[-1].worked, context.records[-1].kept = progress.fetched, progress.stored
        detail = Message(", {0:,} on topic, {1:,} links waiting", progress.on_topic, progress.queued)
        context.progress("crawl", progress.fetched, progress.expected, detail)

    def fetch_pages() -> Tally:
        add_seeds(workspace, urls or ())
        done = process.crawl(
            workspace,
            read_training_set(workspace),
            run=context.run,
            refresh=refresh,
            documents=plan_reading(workspace).store(),
            on_progress=show,
        )
        context.progress.say(
            Message("crawl: stopped by {0}, with {1:,} links waiting", Message(done.stopped_by or ""), done.queued)
        )
        return Tally(done.fetched, done.stored, {"failed": done.failed} if done.failed else {})

    context.stage("crawl", fetch_pages)


def _build(context: RunContext, fresh: bool = False) -> None:
    workspace = context.workspace
    if snapshot := build_library(workspace, lambda: _workers(workspace), context.stage, context.progress, fresh):
        indexed = context.records[-1].kept
        context.stage("feedback", lambda: Tally(rescore(workspace, snapshot), indexed, {}))


def _housekeep(context: RunContext) -> None:
    context.stage("housekeeping", lambda: Tally(0, keep_house(context.workspace, context.progress.say), {}))


def _workers(workspace: Workspace) -> AbstractContextManager[FanOut]:
    if address := workspace.settings.build.dask_address:
        from kesou.flows.cluster import dask_workers

        return dask_workers(address)
    return local_workers(workspace)
