"""Commands that report on sites and URLs, take pages down, release them and roll the library back."""

import json
import sys
from itertools import groupby, islice
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kesou.cli.drive_status import print_drive_status
from kesou.cli.options import HERE, AsJson, Folder, Overrides, open_workspace
from kesou.cli.output import print_table, printable
from kesou.storage.errors import KesouError

if TYPE_CHECKING:
    from kesou.storage.deny import Rule
    from kesou.storage.workspace import Workspace

app = typer.Typer()

SHOWN_PAGES = 10
SHOWN_CAUSES = 8  # for each site
UNREACHED = {
    "attachment": ("attachment", "attachments"),
    "browser": ("page that needs a browser", "pages that need a browser"),
    "pager": ("pager", "pagers"),
}


@app.command()
def status(
    everything: Annotated[bool, typer.Option("--all", help="Name every file that is left out.")] = False,
    as_json: AsJson = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Show the snapshot in service, how each site and folder is doing, and what is left out."""
    from kesou import status as report
    from kesou.storage.views import open_views

    with open_views(open_workspace(folder, overrides)) as views:
        snapshot, found = views.snapshot, report.status(views)
    if as_json:
        print(json.dumps(found._asdict(), ensure_ascii=False, default=str))
        return
    if snapshot:
        counts = ", ".join(f"{count:,} {state}" for state, count in found.states.items())
        built = report.local_time(snapshot.manifest().created)
        print(f"Snapshot {snapshot.id}, built {built}: {counts or 'no pages'}.\n")
    else:
        print("There is no snapshot yet. `kesou build` makes one.\n")
    cells = ((*_site_cells(site), report.local_time(site["last_success"])) for site in found.sites)
    print_table(("site", "pages", "indexed", "harvest", "waiting", "last success"), cells)
    for site in found.sites:
        if site["problem"]:
            print("\n" + printable(f"{site['site']}: {site['problem']}. {site['next_step']}"))
    if found.unreached:
        print("\nNot reached (the `unreached` view lists each):")
    for _, rows in groupby(found.unreached, itemgetter("site")):
        for row in islice(rows, SHOWN_CAUSES):
            what = f"{row['count']:,} {UNREACHED[row['type']][row['count'] > 1]}"
            print(printable(f"  {row['site']}: {what}, such as {row['example']}: {row['reason']}"))
    print_drive_status(found, everything)


@app.command()
def why(
    url: Annotated[str, typer.Argument(help="The address, or an imported file.")],
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Tell why an address is or is not in the index."""
    from kesou.status import explain
    from kesou.storage.views import open_views

    with open_views(open_workspace(folder, overrides)) as views:
        print("\n".join(map(printable, explain(views, url).lines())))


@app.command()
def deny(
    patterns: Annotated[
        list[str] | None,
        typer.Argument(help="A host, the start of a URL, a file, a folder or a link to one. * stands for anything."),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Remove these rules.")] = False,
    ahead: Annotated[bool, typer.Option("--ahead", help="Succeed even if a pattern matches nothing yet.")] = False,
    list_only: Annotated[bool, typer.Option("--list", help="List the rules and change nothing.")] = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Take pages down at once, even during a run."""
    from kesou import withdrawing
    from kesou.storage.deny import all_rules
    from kesou.storage.url_patterns import readable

    workspace = withdrawing.open_even_if_broken(folder, overrides or ())
    if list_only:
        print_table(("pattern", "from"), ((readable(r.pattern), _source(r, workspace)) for r in all_rules(workspace)))
    elif not patterns:
        raise KesouError("Name what to take down, as in `kesou deny school.example/scores/`, or give --list.")
    elif undo:
        withdrawing.undo_deny(workspace, patterns)
        print("Removed. Pages that a build has left out meanwhile come back with the next one.", file=sys.stderr)
    else:
        urls, unmatched = coverage = withdrawing.deny(workspace, patterns)
        for url in urls[:SHOWN_PAGES]:
            print(printable(readable(url)))
        if len(unmatched) < len(set(patterns)):
            print(f"Pages taken down: {len(urls):,}. `kesou deny --undo` removes a rule.", file=sys.stderr)
        if copies := withdrawing.copies_left(workspace, urls):
            shown = " ".join(printable(readable(url)) for url in copies[:SHOWN_PAGES])
            print(
                f"Copies at other addresses stay unless you deny them too ({len(copies):,}): {shown}", file=sys.stderr
            )
        if not ahead:
            coverage.insist()


@app.command()
def allow(
    paths: Annotated[
        list[str] | None, typer.Argument(help="A file, a URL or a link to one; a folder or archive with such files.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Screen these files again.")] = False,
    list_only: Annotated[bool, typer.Option("--list", help="List the released files and change nothing.")] = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Release what the screen for personal data withheld, from the next build. A later edit is screened again."""
    from kesou import releasing
    from kesou.storage.url_patterns import readable

    workspace = open_workspace(folder, overrides)
    if list_only:
        rows = ((each.name, len(each.urls), each.digest) for each in releasing.releases(workspace))
        print_table(("released as", "in the library", "SHA-256"), rows)
        return
    if not paths:
        raise KesouError("Name what to release, as in `kesou allow 共享盘/历史/年表.docx`, or give --list.")
    for release in (releasing.undo_allow if undo else releasing.allow)(workspace, paths):
        print("\n".join(printable(readable(url)) for url in release.urls or [release.name]))
    if undo:
        print("Screened again from the next `kesou build`. `kesou deny` takes a file down at once.", file=sys.stderr)
    else:
        print("Released from the next `kesou build`. `kesou allow --undo` takes that back.", file=sys.stderr)


@app.command()
def rollback(
    snapshot: Annotated[str | None, typer.Argument(help="A snapshot's id.", show_default="the one before")] = None,
    list_only: Annotated[bool, typer.Option("--list", help="List the snapshots and change nothing.")] = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Put an earlier snapshot back in service, even during a run."""
    from kesou.storage.snapshots import all_snapshots, current_snapshot, open_snapshot
    from kesou.withdrawing import roll_back

    workspace = open_workspace(folder, overrides)
    if list_only:
        current = current_snapshot(workspace) or open_snapshot(workspace)
        rows = [
            (kept.id, kept.manifest().states.get("indexed", 0), "in service" * (kept == current))
            for kept in all_snapshots(workspace)
        ]
        print_table(("snapshot", "indexed", ""), rows)
        return
    restored = roll_back(workspace, snapshot)
    print(f"Snapshot {restored.id} is in service until the next build publishes.", file=sys.stderr)


def _source(rule: "Rule", workspace: "Workspace") -> str:
    if rule.follows:
        return f"moved from {rule.follows}"
    return (
        "kesou erase"
        if rule.is_erased
        else "crawl.deny"
        if rule.pattern in workspace.settings.crawl.deny
        else "kesou deny"
    )


def _site_cells(site: dict[str, Any]) -> tuple[object, ...]:
    harvest = None if site["harvest_rate"] is None else f"{site['harvest_rate']:.0%}"
    return site["site"] or "(files)", site["pages"], site["indexed"], harvest, site["waiting"]
