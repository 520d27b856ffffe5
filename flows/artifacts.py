"""Each run's report in the Prefect UI."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

from prefect.artifacts import create_markdown_artifact

from kesou.flows.versions import fingerprint
from kesou.storage.runs import StageRecord
from kesou.storage.sites import FAILING_SITES, UNREACHED_SUMMARY
from kesou.storage.sql import Row
from kesou.storage.url_patterns import readable
from kesou.storage.views import Views
from kesou.storage.wordings import worded
from kesou.storage.workspace import Workspace

_REPORTED = """
    CREATE TEMP TABLE reported AS SELECT url, title, state, reason, course, chapter, hub, authority FROM _catalog"""
# Key: (title, the stage after which it is reported, query). The UI has no sign-in, so none names an imported file.
_REPORTS = {
    "funnel": (
        "From fetched to indexed",
        "publish",
        "SELECT state, count(*) AS pages, mode(reason) FILTER (state != 'indexed') AS commonest_reason FROM reported "
        "GROUP BY ALL ORDER BY 2 DESC",
    ),
    "chapters": (
        "Pages in each chapter",
        "publish",
        "SELECT course, coalesce(chapter, '(none)') AS chapter, count(*) AS pages FROM reported "
        "WHERE state = 'indexed' GROUP BY ALL ORDER BY ALL",
    ),
    "hubs": (
        "Top hubs",
        "publish",
        "SELECT title, url, hub FROM reported WHERE hub > 0 AND url LIKE 'http%' ORDER BY hub DESC LIMIT 10",
    ),
    "authorities": (
        "Top authorities",
        "publish",
        "SELECT title, url, authority FROM reported WHERE authority > 0 AND url LIKE 'http%' "
        "ORDER BY authority DESC LIMIT 10",
    ),
    "harvest": (
        "Harvest rate by site",
        "crawl",
        "SELECT site, pages, indexed, harvest_rate FROM sites ORDER BY pages DESC LIMIT 50",
    ),
    "failing-sites": (
        "Failing sites",
        "crawl",
        f"{FAILING_SITES} LIMIT 100",
    ),
    "unreached": ("What was not reached", "crawl", f"{UNREACHED_SUMMARY} LIMIT 200"),
}


def workspace_tag(workspace: Workspace) -> str:
    """Two workspaces may share a Prefect server, and even a folder name."""
    return fingerprint(str(workspace.root))[:4]


def publish_artifacts(workspace: Workspace, records: Sequence[StageRecord]) -> None:
    def post(key: str, title: str, rows: list[Row]) -> None:
        table = "None."
        if rows:
            header = [column.replace("_", " ") for column in rows[0]]
            lines = [header, ["---"] * len(header), *(list(map(_cell, row.values())) for row in rows)]
            table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        create_markdown_artifact(
            f"## {title}\n\n{table}",
            key=f"kesou-{key}-{workspace_tag(workspace)}",
            description=f"{title}: {_cell(workspace.root.name)}",
        )

    # A report is made while the server stores those before it.
    with ThreadPoolExecutor() as threads:
        posts = (partial(post, *report) for report in _reports(workspace, records))
        for posted in [threads.submit(copy_context().run, each) for each in posts]:
            posted.result()


def _reports(workspace: Workspace, records: Sequence[StageRecord]) -> Iterator[tuple[str, str, list[Row]]]:
    columns = ("stage", "seconds", "worked_on", "kept", "dropped")
    if stages := [(r.stage, round(r.seconds, 1), r.worked, r.kept, r.error or r.losses()) for r in records]:
        yield "stages", "Time and yield of each stage", [dict(zip(columns, row, strict=True)) for row in stages]
    ran = {record.stage for record in records if record.stage == "crawl" or not record.error}
    if ran & {"crawl", "publish"}:
        with Views(workspace) as views:
            if "publish" in ran:
                views.records(_REPORTED)
            for key, (title, stage, query) in _REPORTS.items():
                if stage in ran:
                    yield key, title, list(map(_with_worded_reason, views.records(query)))


def _with_worded_reason(row: Row) -> Row:
    """To bind the macro that does this in SQL takes longer than all the queries."""
    return row | {"commonest_reason": worded(reason)} if (reason := row.get("commonest_reason")) else row


def _cell(value: object) -> str:
    """Crawled text, with nothing left in it that Markdown or HTML would act on."""
    text = "" if value is None else f"{value:.3g}" if isinstance(value, float) else readable(str(value))
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))
