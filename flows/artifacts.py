"""Each run's report in the Prefect UI."""

import re
from collections.abc import Iterable, Iterator, Sequence

from prefect.artifacts import create_markdown_artifact

from kesou.flows.versions import fingerprint
from kesou.storage.runs import StageRecord
from kesou.storage.sites import FAILING_SITES, UNREACHED_SUMMARY
from kesou.storage.url_patterns import readable
from kesou.storage.views import Views
from kesou.storage.workspace import Workspace

# Key: (title, the stage after which it is reported, query).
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
        "SELECT title, url, hub FROM reported WHERE hub > 0 ORDER BY hub DESC LIMIT 10",
    ),
    "authorities": (
        "Top authorities",
        "publish",
        "SELECT title, url, authority FROM reported WHERE authority > 0 ORDER BY authority DESC LIMIT 10",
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
    for key, title, header, rows in _reports(workspace, records) if records else ():
        lines = [header, ["---"] * len(header), *([_cell(value) for value in row] for row in rows)]
        table = "\n".join(f"| {' | '.join(line)} |" for line in lines) if len(lines) > 2 else "None."
        create_markdown_artifact(
            f"## {title}\n\n{table}",
            key=f"kesou-{key}-{workspace_tag(workspace)}",
            description=f"{title}: {_cell(workspace.root.name)}",
        )


def _reports(
    workspace: Workspace, records: Sequence[StageRecord]
) -> Iterator[tuple[str, str, Sequence[str], Iterable[Sequence[object]]]]:
    stages = [(r.stage, round(r.seconds, 1), r.worked, r.kept, r.error or r.losses()) for r in records]
    yield "stages", "Time and yield of each stage", ("stage", "seconds", "worked on", "kept", "dropped"), stages
    ran = {record.stage for record in records if record.stage == "crawl" or not record.error}
    if not ran & {"crawl", "publish"}:
        return
    with Views(workspace) as views:
        if "publish" in ran:
            # The view opens every part, so it is read once.
            columns = "url, title, state, reason, course, chapter, hub, authority"
            views.sql(f"CREATE TEMP TABLE reported AS SELECT {columns} FROM pages")
        for key, (title, stage, query) in _REPORTS.items():
            if stage in ran:
                result = views.sql(query)
                yield key, title, [column.replace("_", " ") for column in result.columns], result.fetchall()


def _cell(value: object) -> str:
    """Crawled text, with nothing left in it that Markdown or HTML would act on."""
    text = "" if value is None else f"{value:.3g}" if isinstance(value, float) else readable(str(value))
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))
