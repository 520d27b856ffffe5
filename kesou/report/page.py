"""Filling in the report's template. The page loads nothing and runs no script."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import jinja2

from kesou.access.restrictions import restricted_addresses, says_secret
from kesou.access.visibility import denying
from kesou.drive_status import folders, left_out
from kesou.exporting import replacing
from kesou.inputs.packs import course_title
from kesou.messages import Message
from kesou.overview import FACTS, KINDS, NEEDED_KINDS, QUERY_DAYS, Overview, month_bounds
from kesou.report.causes import cause
from kesou.report.privacy import Screen
from kesou.restricting import rights
from kesou.search.typesetting import typeset
from kesou.storage.errors import KesouError
from kesou.storage.mirrors import imported_folders
from kesou.storage.reasons import Reason
from kesou.storage.sql import Row, records
from kesou.storage.url_patterns import site_of
from kesou.storage.views import Views
from kesou.transforms.extract.folders import folder_of
from kesou.transforms.urls import step_name

LISTED = 20  # rows of a list that can be of any length
LISTED_QUERIES = 40

_TOTALS = """
    SELECT count(*) AS documents, count(*) FILTER (chapter IS NULL) AS unfiled,
        count(*) FILTER (starts_with(url, 'file:')) AS files, count(DISTINCT nullif(site, '')) AS sites,
        (SELECT count(*) FROM passages WHERE type = 'problem') AS problems
    FROM pages WHERE state = 'indexed'"""
_BY_KIND = "SELECT kind, count(*) FROM pages WHERE state = 'indexed' GROUP BY kind"
_BY_COURSE = """
    SELECT course, count(DISTINCT url) FROM (
        SELECT url, split_part(unnest(chapters), '/', 1) AS course FROM pages WHERE state = 'indexed'
    ) GROUP BY course"""


def write_report(overview: Overview, file: Path, month: str | None = None) -> Path:
    if file.suffix.lower() not in (".html", ".htm"):
        raise KesouError(
            Message("The report is a web page, so end the name {0} with .html. A browser prints it as PDF.", file)
        )
    with replacing(file) as stream:
        stream.write(report_html(overview, month).encode())
    return file


def report_html(overview: Overview, month: str | None = None) -> str:
    """It is passed around, so it tells nothing of what is restricted."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kesou.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"course": course_title, "typeset": typeset, "number": "{:,}".format, "day": _day}
    workspace = overview.views.workspace
    restricted, rules = rights(workspace).pages, restricted_addresses(workspace)

    def is_named(url: str) -> bool:
        return url not in restricted and not (rules.covers(url) or says_secret(url))

    with Views(denying(workspace, restricted), overview.snapshot) as views:
        return environment.get_template("report.html").render(_contents(overview.through(views), month, is_named))


def _contents(overview: Overview, month: str | None, is_named: Callable[[str], bool]) -> dict[str, Any]:
    views, screen = overview.views, Screen(overview.views)
    additions, unread = records(overview.additions(month)), records(overview.unread())
    miscut = records(overview.mismatches())
    listed = {row["url"] for row in unread}
    reasons = dict(views.sql("SELECT url, reason FROM _catalog").fetchall())
    queries = records(overview.unanswered())
    printable = [row for row in queries if screen.passes(row["query"])]
    titled = (row for row in additions if screen.passes(row["title"] or ""))
    kinds: Counter[str] = Counter(dict.fromkeys(KINDS, 0))
    for kind, count in views.sql(_BY_KIND).fetchall():
        kinds[kind if kind in KINDS else KINDS[-1]] += count
    return {
        "name": views.workspace.root.name,
        "today": datetime.now(),
        "built": overview.snapshot.manifest().created,
        "month": month_bounds(month)[0],
        "listed": LISTED,
        "needed_kinds": NEEDED_KINDS,
        "totals": records(views.sql(_TOTALS))[0],
        "kinds": kinds,
        "courses": dict(views.sql(_BY_COURSE).fetchall()),
        "holdings": records(overview.holdings()),
        "problems": {by: _by_subject(records(overview.problems(by))) for by in FACTS},
        "gaps": records(overview.gaps()),
        "added": len(additions),
        "added_to": Counter(chapter for row in additions for chapter in _chapters(row)).most_common(5),
        "additions": [row | _place(row, screen) | {"chapters": _chapters(row)} for row in islice(titled, LISTED)],
        "sites": [
            row | {"cause": cause(row["problem_code"], Reason.REQUEST_FAILED)}
            for row in records(overview.failing_sites())
        ],
        "unreadable": sum(not row["searchable"] for row in unread),
        "partly_read": sum(row["searchable"] for row in unread),
        "unread": [
            row | _place(row, screen) | {"cause": cause(reasons[row["url"]] or Reason.PARTLY_READ.of(row["unread"]))}
            for row in unread[:LISTED]
        ],
        "miscut": len(miscut),
        "miscut_papers": [row | _place(row, screen) for row in miscut[:LISTED]],
        **_drive(views, screen, lambda url: is_named(url) and url not in listed),
        "query_days": QUERY_DAYS,
        "has_log": bool(views.sql("SELECT 1 FROM queries LIMIT 1").fetchall()),
        "unanswered": len(queries),
        "queries": printable[:LISTED_QUERIES],
        "withheld_queries": len(queries) - len(printable),
    }


def _by_subject(rows: list[Row]) -> dict[str | None, list[Row]]:
    subjects = defaultdict(list)
    for row in rows:
        subjects[row["subject"]].append(row)
    return subjects


def _drive(views: Views, screen: Screen, is_named: Callable[[str], bool]) -> dict[str, Any]:
    """The folders in trouble, and the files that are left out by their cause. What is taken down is only counted."""
    names, by_cause = imported_folders(views.workspace), defaultdict(list)
    files = [file for file in left_out(views) if is_named(file.url)]
    for file in files:
        if file.reason != Reason.DENIED:
            by_cause[cause(file.reason)].append(file._asdict())
    troubles = [
        folder | _place({"url": url, "folder": folder_of(url.rstrip("/"), names)}, screen) | {"cause": cause(reason)}
        for folder in folders(views)
        for url, reason in folder["troubles"].items()
        if is_named(url)
    ]
    groups = sorted(by_cause.items(), key=lambda group: len(group[1]))
    return {
        "folder_troubles": troubles,
        "left_out": [(why, len(own), [_place(file, screen) for file in own[:LISTED]]) for why, own in groups],
        "denied": sum(file.reason == Reason.DENIED for file in files),
        "denied_cause": cause(Reason.DENIED),
    }


def _chapters(document: Row) -> list[tuple[str, str]]:
    """A document counts under each of its chapters, as in the holdings."""
    return [path.partition("/")[::2] for path in document["chapters"] or ()]


def _place(document: Row, screen: Screen) -> Row:
    """A document's name, and its site or its folder below the imported one: never a path on the server."""
    url: str = document["url"]
    is_web = url.startswith(("http:", "https:"))
    name = step_name(url.rstrip("/").rpartition("/")[2])
    source = site_of(url) if is_web else document["folder"] or ""
    may_be_named = screen.passes(name)
    return {
        "name": name if may_be_named else None,
        "source": source if is_web or screen.passes(source) else "",
        "link": url.partition("!/")[0] if is_web and may_be_named else None,
    }


def _day(moment: datetime) -> str:
    local = moment.astimezone()
    return f"{local.year}年{local.month}月{local.day}日"
