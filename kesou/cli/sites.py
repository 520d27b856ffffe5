"""Commands that report on sites and URLs, take pages down, release them and roll the library back."""

import json
from itertools import groupby, islice
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kesou.cli.drive_status import print_drive_status
from kesou.cli.options import HERE, AsJson, Folder, Overrides, open_workspace
from kesou.cli.output import headings, print_line, print_paragraph, print_table, printable
from kesou.messages import Message, counted, inform
from kesou.storage.errors import KesouError

if TYPE_CHECKING:
    from kesou.storage.deny import Rule
    from kesou.storage.workspace import Workspace

app = typer.Typer()

SHOWN_PAGES = 10
SHOWN_CAUSES = 8  # for each site
UNREACHED = {
    "attachment": (Message("attachment"), Message("attachments")),
    "browser": (Message("page that needs a browser"), Message("pages that need a browser")),
    "pager": (Message("pager"), Message("pagers")),
}


@app.command()
def status(
    everything: Annotated[bool, typer.Option("--all", help="Name every file that is left out.")] = False,
    as_json: AsJson = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Show the snapshot in service, how each site and folder is doing, what is left out and what is lacking."""
    from kesou import status as report
    from kesou.storage.sites import site_fault
    from kesou.storage.views import Views, open_views

    workspace = open_workspace(folder, overrides)
    # A workspace that has only just been made has no data, and may lack the most.
    with Views(workspace) if (workspace.root / "kesou.toml").exists() else open_views(workspace) as views:
        snapshot, found = views.snapshot, report.status(views)
    if as_json:
        print(json.dumps(found._asdict(), ensure_ascii=False, default=str))
        return
    if snapshot:
        counts = counted(found.states) or Message("no pages")
        built = report.local_time(snapshot.manifest().created)
        print_line(Message("Snapshot {0}, built {1}: {2}.", snapshot.id, built, counts))
    else:
        print_line(Message("There is no snapshot yet. `kesou build` makes one."))
    if any(site["site"] for site in found.sites):
        cells = ((*_site_cells(site), report.local_time(site["last_success"])) for site in found.sites)
        print()
        print_table(headings("site", "pages", "indexed", "harvest", "waiting", "last success"), cells)
    for site in found.sites:
        if site["problem"]:
            print_paragraph(site_fault(site))
    if found.unreached:
        print_paragraph(Message("Not reached (the `unreached` view lists each):"))
    for _, rows in groupby(found.unreached, itemgetter("site")):
        for row in islice(rows, SHOWN_CAUSES):
            what = Message("{0:,} {1}", row["count"], UNREACHED[row["type"]][row["count"] > 1])
            print_line(Message("  {0}: {1}, such as {2}: {3}", row["site"], what, row["example"], row["reason"]))
    print_drive_status(found, everything)
    if found.lacks:
        print_paragraph(Message("This installation lacks:"))
    for lack in found.lacks:
        print(f"  {printable(lack['problem'])}\n      {printable(lack['command'])}")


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
        print_table(
            headings("pattern", "from"), ((readable(r.pattern), _source(r, workspace)) for r in all_rules(workspace))
        )
    elif not patterns:
        raise KesouError(Message("Name what to take down, as in `kesou deny school.example/scores/`, or give --list."))
    elif undo:
        withdrawing.undo_deny(workspace, patterns)
        inform(Message("Removed. Pages that a build has left out meanwhile come back with the next one."))
    else:
        urls, unmatched = coverage = withdrawing.deny(workspace, patterns)
        for url in urls[:SHOWN_PAGES]:
            print_line(readable(url))
        if len(unmatched) < len(set(patterns)):
            inform(Message("Pages taken down: {0:,}. `kesou deny --undo` removes a rule.", len(urls)))
        if copies := withdrawing.copies_left(workspace, urls):
            shown = " ".join(printable(readable(url)) for url in copies[:SHOWN_PAGES])
            inform(Message("Copies at other addresses stay unless you deny them too ({0:,}): {1}", len(copies), shown))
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
        print_table(headings("released as", "in the library", "SHA-256"), rows)
        return
    if not paths:
        raise KesouError(Message("Name what to release, as in `kesou allow 共享盘/历史/年表.docx`, or give --list."))
    for release in (releasing.undo_allow if undo else releasing.allow)(workspace, paths):
        print("\n".join(printable(readable(url)) for url in release.urls or [release.name]))
    if undo:
        inform(Message("Out of the library now, and screened again by the next `kesou build`."))
    else:
        inform(Message("Released from the next `kesou build`. `kesou allow --undo` takes that back."))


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
            (kept.id, kept.manifest().states.get("indexed", 0), Message("in service") if kept == current else "")
            for kept in all_snapshots(workspace)
        ]
        print_table(headings("snapshot", "indexed", ""), rows)
        return
    restored = roll_back(workspace, snapshot)
    inform(Message("Snapshot {0} is in service until the next build publishes.", restored.id))


def _source(rule: "Rule", workspace: "Workspace") -> str:
    if rule.follows:
        return Message("moved from {0}", rule.follows)
    if rule.is_erased:
        return "kesou erase"
    return "crawl.deny" if rule.pattern in workspace.settings.crawl.deny else "kesou deny"


def _site_cells(site: dict[str, Any]) -> tuple[object, ...]:
    harvest = None if site["harvest_rate"] is None else f"{site['harvest_rate']:.0%}"
    return site["site"] or Message("(files)"), site["pages"], site["indexed"], harvest, site["waiting"]
